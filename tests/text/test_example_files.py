"""The examples' CSV readers, on files as people save them."""

import csv
import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"
ROWS = [(f"film {row}, NA; fine", "ab"[row % 2]) for row in range(20)]


@pytest.fixture(params=["quickstart.py", "tweet_sentiment.py"])
def read(request, tmp_path):
    if request.param == "quickstart.py":
        pytest.importorskip("pandas")
    read_csv = runpy.run_path(str(EXAMPLES / request.param))["read_csv"]

    def read(*lines):
        (tmp_path / "own.csv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        return list(zip(*read_csv(tmp_path / "own.csv", "text", "label"), strict=True))

    return read


@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
def test_separators(read, separator):
    lines = [f'"{text}"{separator}{label}' for text, label in ROWS]
    assert read("", f"text {separator}label", *lines, "") == ROWS


def test_an_open_quote_swallows_no_rows(read):
    lines = [f"film {label},{label}" for _, label in ROWS]
    with pytest.raises((csv.Error, SystemExit)):
        read("text,label", *lines, '"well,a', *lines)


def test_a_short_row_has_no_label(read):
    assert read("text,label", "short", *(f'"{text}",{label}' for text, label in ROWS)) == ROWS


def test_an_unquoted_comma_does_not_shift_the_columns(read):
    lines = [f'"{text}",{label}' for text, label in ROWS]
    with pytest.raises((ValueError, SystemExit), match="line 2"):
        read("text,label", "good, really,a", *lines)
