"""Reading a lexicon from a file."""

import csv
import math
import re
from os import PathLike
from pathlib import Path

_SCORE_HEADINGS = {"score", "value", "sentiment", "polarity", "valence", "weight", "rating", "mean"}
_ENTRY_HEADINGS = {"word", "term", "token", "entry", "phrase"}
_COMMA_NUMBER = re.compile(r"[-+−]?\d+,\d+")


def read_lexicon(path: str | PathLike) -> dict[str, float]:
    """The entries of a UTF-8 file whose lines hold an entry and then its score."""
    data = Path(path).read_bytes()
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path}, line {number}: not UTF-8. Save the file as UTF-8.") from None
    lines = {
        number: line
        for number, line in enumerate(text.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1)
        if line.strip(" \t,;") and not line.startswith("# ")
    }
    separator = next(
        (mark for mark in "\t;," if 2 * sum(mark in line for line in lines.values()) >= len(lines)),
        None,
    )
    lexicon: dict[str, float] = {}
    width, has_header, score_first = 0, False, False
    for number, line in lines.items():
        cells = _cells(line, separator)
        is_first, width = not width, width or len(cells)
        if is_first and len(cells) > 1:
            first, second = cells[0].lower(), cells[1].lower()
            score_first = bool(separator) and first in _SCORE_HEADINGS and second in _ENTRY_HEADINGS
            has_header = score_first or second in _SCORE_HEADINGS
            if has_header:
                continue
        if score_first:
            cells[:2] = cells[1::-1]
        score = _number(cells[1]) if len(cells) > 1 and cells[0] else math.nan
        if separator == "," and len(cells) == 3 and not has_header and cells[2].isdigit():
            problem = "may have a decimal comma (if not, add a header such as word,score,count)"
        elif len(cells) != width and len(cells) > 1:
            problem = f"has {len(cells)} columns, and the first line has {width}"
        elif len(cells) > 1 and _COMMA_NUMBER.fullmatch(cells[1]):
            problem = "has a comma in its score, which needs a decimal point"
        elif not math.isfinite(score):
            problem = "is not an entry and then a number"
        else:
            lexicon[cells[0]] = score
            continue
        raise ValueError(
            f"{path}, line {number}: {line[:80]!r} {problem}. Write each line like "
            f"{'very good' + (separator or ' ') + '2.5'!r}, or start it with '# ' to skip it."
        )
    return lexicon


def _cells(line: str, separator: str | None) -> list[str]:
    if separator is None:
        cells = line.rsplit(maxsplit=1)
    elif '"' in line and (separator != "\t" or line.partition("\t")[0].count('"') > 1):
        cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
    else:
        cells = line.split(separator)
    while len(cells) > 1 and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def _number(text: str) -> float:
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return math.nan
