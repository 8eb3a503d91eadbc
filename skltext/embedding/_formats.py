"""The text and binary formats of word vectors, read from chunks of bytes."""

import codecs
import re
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from statistics import median_low

import numpy as np

from skltext.embedding._table import MAX_WORDS, first_bad_row, show

Block = tuple[list[bytes], np.ndarray]  # words and their vectors

MAX_ROW_BYTES = 1 << 24

_HEADER = re.compile(rb"\s*(\d{1,18})[ \t]+(\d{1,18})[ \t\r]*[\r\n]")
_NUMBER = re.compile(rb"[-+]?(?:\d+(?:\.(\d*))?|\.(\d+))(?:[eE][-+]?\d+)?")
_BLANKS = b" \t\r\n"
# A magic number or, in early models, six small integers and the codes of the loss and the model.
_FASTTEXT = re.compile(rb"\xba\x16\x4f\x2f|(?:..\0\0){6}(?:[\x01-\x03]\0\0\0){2}", re.DOTALL)
_OTHER_FORMATS = {
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "it is a pickle, and opening a pickle can run any code. If gensim saved it and you trust "
        'it, use WordVectors.load(path, format="gensim")'
    ),
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "it is in UTF-16 or UTF-32; save it as UTF-8",
    (b"\x1f\x8b", b"BZh91AY", b"PK\x03\x04"): (
        "it is compressed; give its name the matching ending, .gz, .bz2 or .zip"
    ),
    (b"\x93NUMPY",): (
        "it is a NumPy array, which holds no words. Pass the file that gensim saved beside it, or "
        "use WordVectors(dict(zip(words, array)))"
    ),
    (b"version https://git-lfs",): "it is a Git LFS pointer; fetch the file with git lfs pull",
}


class FormatError(ValueError):
    """A file does not hold what its format requires."""


def detect_format(head: bytes) -> str:
    """The format of a file that starts with these bytes."""
    if _FASTTEXT.match(head):
        return "fasttext"
    for starts, problem in _OTHER_FORMATS.items():
        if head.startswith(starts):
            raise FormatError(problem)
    if head.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise FormatError("it is a tar archive; unpack it and pass the file of vectors")
    header = _HEADER.match(head)
    return "binary" if header and not _is_text(head[header.end() :], int(header[2])) else "text"


def read_blocks(chunks: Iterator[bytes], format: str) -> Iterator[Block]:
    """Yield a file's rows. Those before a fault come first, so a caller may stop short of it."""
    head = next(chunks, b"").removeprefix(codecs.BOM_UTF8)
    if format == "text":
        return _read_text(chunks, head)
    if not (header := _HEADER.match(head)):
        raise FormatError("the binary format starts with the number of words and their size")
    return _read_binary(chunks, head[header.end() :], *_stated_shape(header))


def _stated_shape(header: re.Match[bytes]) -> tuple[int, int]:
    if not 0 < int(header[2]) <= MAX_ROW_BYTES // 4:
        raise FormatError(f"its header gives {int(header[2])} as the size of a vector")
    if int(header[1]) > MAX_WORDS:
        raise FormatError(
            f"its header gives {int(header[1]):,} words, and at most {MAX_WORDS:,} can be held"
        )
    return int(header[1]), int(header[2])


def _is_text(body: bytes, size: int) -> bool:
    """Whether what follows a header is text. Words can hold any byte, so go by the values."""
    if not body.partition(b" ")[2][: 4 * size].strip(b"0123456789+-.,eE" + _BLANKS):
        return True
    ends = [line.rsplit(None, 1) for line in body.split(b"\n", 50)[:50] if line.strip()]
    return 2 * sum(len(end) == 2 and bool(_NUMBER.fullmatch(end[1])) for end in ends) >= len(ends)


def _read_binary(chunks: Iterator[bytes], data: bytes, n_words: int, size: int) -> Iterator[Block]:
    width, seen, last = 4 * size, 0, b""
    while True:
        words, vectors, at = [], [], 0
        view, stop = memoryview(data), max(len(data) - width, 0)
        for _ in range(n_words - seen):
            space = data.find(b" ", at, stop)
            if space < 0:
                break
            words.append(data[at:space].lstrip(b"\n"))
            at = space + 1 + width
            vectors.append(view[space + 1 : at])
        matrix = np.frombuffer(b"".join(vectors), "<f4").reshape(-1, size)
        bad = first_bad_row(matrix)
        yield words[:bad], matrix[:bad]
        if bad is not None:
            raise FormatError(f"the vector of {show(words[bad])} holds NaN or infinity")
        seen += len(words)
        last = words[-1] if words else last
        more = next(chunks, b"")
        data = data[at:] + more
        if seen == n_words:
            if data.strip():
                raise FormatError(
                    f"more follows the {n_words:,} words of its header, after {show(last)}. "
                    "Either the header is wrong or a word holds a space, which this format forbids"
                )
            return
        if not more or len(data) > 2 * MAX_ROW_BYTES:
            word, space_found, _ = data.lstrip(b"\n").partition(b" ")
            where = f"in the vector of {show(word)}" if space_found else f"after {show(last)}"
            raise FormatError(_cut_off(where, seen, n_words))


def _cut_off(where: str, seen: int, n_words: int) -> str:
    return (
        f"it is cut off {where}, with {seen:,} of the {n_words:,} words of its header. Fetch it "
        "again, or pass a limit to read only the words that are there"
    )


def _read_text(chunks: Iterator[bytes], head: bytes) -> Iterator[Block]:
    size = n_words = seen = line = 0
    last = b""
    for data, unfinished in _whole_lines(chunks, head):
        if not size:
            if not data.strip():
                line += data.count(b"\n")
                continue
            n_words, size, start = _layout(data)
            line += data.count(b"\n", 0, start)
            data = data[start:]
        while data:
            values, lines = _parse(data, size, len(data) // (2 * size) + 1)
            words, values, fault = _name_rows(data, values, lines, line)
            data = data[lines[-1, 2] :]
            line += len(lines)
            ends_open = unfinished and words and not (fault or data)
            if ends_open and _lacks_digits(head, unfinished, size):
                fault = f"it is cut off in the last value of line {line:,} ({show(words.pop())})"
            yield words, values[: len(words)]
            if fault:
                raise FormatError(fault)
            seen += len(words)
            last = words[-1] if words else last
    if seen < n_words:
        raise FormatError(_cut_off(f"after line {line:,} ({show(last)})", seen, n_words))


def _whole_lines(chunks: Iterator[bytes], data: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yield blocks that end in a line feed, each with its last line if the file left that open."""
    # Elsewhere only a line feed ends a line: real words hold every other separator.
    separator = b"\r" if b"\r" in data and b"\n" not in data.rstrip() else b"\n"
    while True:
        more = next(chunks, b"")
        data = data.replace(separator, b"\n")
        end = data.rfind(b"\n") + 1
        if not more:
            yield (data + b"\n", data[end:]) if data[end:].strip() else (data[:end], b"")
            return
        if len(data) - end > MAX_ROW_BYTES:
            raise FormatError(f"the line {show(data[end:])} is over {MAX_ROW_BYTES >> 20} MB long")
        yield data[:end], b""
        data = data[end:] + more


def _parse(data: bytes, size: int, max_lines: int) -> tuple[np.ndarray, np.ndarray]:
    from skltext.embedding._parse import POWERS, parse_lines

    values = np.zeros((max_lines, size), np.float32)
    lines = np.empty((max_lines, 4), np.int64)
    n_lines = parse_lines(np.frombuffer(data, np.uint8), POWERS, values, lines)
    return values[:n_lines], lines[:n_lines]


def _layout(data: bytes) -> tuple[int, int, int]:
    """The number of words (0 if not stated), the size of a vector and where the rows start."""
    header = _HEADER.match(data)
    start = header.end() if header else len(data) - len(data.lstrip(b"\r\n"))
    start += data.startswith(b"\n", start)
    counts = Counter(filter(None, _parse(data[start:], 1, 1000)[1][:, 1].tolist()))
    usual = counts.most_common(1)[0][0] if counts else 0
    if header and (usual != 1 or int(header[2]) == 1 or counts[1] != counts.total()):
        return *_stated_shape(header), start
    if not usual:
        raise FormatError(
            f"it starts with {show(data.strip().splitlines()[0])}, where a word and its values "
            "should stand, with spaces or tabs between them and a point before decimals"
        )
    return 0, usual, 0


def _name_rows(
    data: bytes, values: np.ndarray, lines: np.ndarray, lines_before: int
) -> tuple[list[bytes], np.ndarray, str]:
    """The words and vectors of the parsed lines up to the first fault, and that fault."""
    size = values.shape[1]
    word_ends, counts, ends, field_ends = lines.T
    starts = [0, *ends[:-1].tolist()]
    words = [data[start:end] for start, end in zip(starts, word_ends.tolist(), strict=True)]
    kept = (counts == size) & (word_ends == field_ends)  # A plain word and its values.
    if (bad := first_bad_row(values)) is not None:
        kept[bad] = False
    fault = ""
    for row in (~kept).nonzero()[0].tolist():
        line, count = data[starts[row] : ends[row]].strip(_BLANKS), int(counts[row])
        if not line:
            continue
        if count > size:  # The word ends in a number, as in "route 66".
            words[row] = line.rsplit(None, size)[0]
            values[row] = np.roll(values[row], size - count)
        words[row] = words[row].strip(b" \t")
        if problem := _problem(line, words[row], count, size, row == bad):
            fault = f"line {lines_before + row + 1:,} ({show(line)}) {problem}"
            kept[row:] = False
            break
        kept[row] = True
    if not kept.all():
        words, values = list(compress(words, kept.tolist())), values[kept]
    return words, values, fault


def _problem(line: bytes, word: bytes, count: int, size: int, overflows: bool) -> str:
    """What is wrong with a line that is more than a plain word and its values, if anything."""
    if count < size:
        fields = line.split()[1:]
        for field in fields[-size:] if len(fields) >= size else ():
            if not _NUMBER.fullmatch(field):
                return f"has {show(field)} where a finite number should stand"
        return f"has only {count} of {size} values: the row is short or the file is cut off"
    if overflows:
        return "has a value too large for float32"
    numbers = [piece for piece in word.split()[1:] if _NUMBER.fullmatch(piece)]
    rest = line[len(word) :]
    if numbers and not (rest.startswith(b"\t") and b"\t" not in word):
        # "web 2.0" is a word, but a number written like the values is one value too many.
        usual = min(3, median_low(map(_decimals, rest.split())))
        if max(map(_decimals, numbers)) >= usual:
            return (
                f"has more than {size} values. If its word is {show(word)}, put a tab between "
                "the word and the values"
            )
    return ""


def _decimals(field: bytes) -> int:
    number = _NUMBER.fullmatch(field)
    return len(number[1] or number[2] or b"") if number else 0


def _lacks_digits(head: bytes, last_line: bytes, size: int) -> bool:
    """Whether the last value ends at its point, or is shorter than the file pads its values to."""
    rows = [line.split() for line in [*head.split(b"\n", 1 + 1000 // size)[:-1], last_line]]
    *others, last = [value for row in rows if len(row) > size for value in row[-size:]] or [b""]
    widths = set(map(_decimals, others))
    padded = len(widths) == 1 and any(re.search(rb"\.\d+0$", value) for value in others)
    shorter = bool(widths) and _decimals(last) < min(widths)
    return shorter and (padded or last.endswith(b"."))
