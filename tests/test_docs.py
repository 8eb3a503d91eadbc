"""Every snippet of the manual and every example runs."""

import csv
import doctest
import re
import runpy
import sys
from pathlib import Path

import pytest
from sklearn import config_context

from skltext.datasets import load_sentence_polarity

ROOT = Path(__file__).parents[1]
SNIPPET = re.compile(r"^```(python|pycon)\n(.*?)^```", re.DOTALL | re.MULTILINE)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    if SNIPPET.search(page.read_text(encoding="utf-8"))
]
EXTRAS = {"pandas", "polars", "xgboost", "matplotlib", "dask", "distributed", "rjieba", "Stemmer"}


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    with config_context():
        yield


def unless_an_extra_is_missing(function):
    try:
        return function()
    except (ImportError, doctest.UnexpectedException) as caught:
        error = caught if isinstance(caught, ImportError) else caught.exc_info[1]
        name = getattr(error.__cause__ or error, "name", None) or ""
        if name.split(".")[0] in EXTRAS:
            pytest.skip(f"needs {name}")
        raise


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_snippets(page):
    namespace = {"__name__": "__main__"}

    def run():
        for language, code in SNIPPET.findall(page.read_text(encoding="utf-8")):
            if language == "python":
                exec(compile(code, page.name, "exec"), namespace)
            else:
                test = doctest.DocTestParser().get_doctest(code, namespace, page.name, None, 0)
                doctest.DebugRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(
                    test, clear_globs=False
                )
                namespace.update(test.globs)

    unless_an_extra_is_missing(run)


@pytest.fixture
def example(monkeypatch, capsys):
    def run(name, *arguments):
        script = str(ROOT / "docs/examples" / name)
        monkeypatch.setattr(sys, "argv", [script, *arguments])
        unless_an_extra_is_missing(lambda: runpy.run_path(script, run_name="__main__"))
        return capsys.readouterr().out

    return run


@pytest.fixture
def reviews():
    """A file as a spreadsheet saves it, with an empty document and a row without a label."""
    corpus = load_sentence_polarity()
    rows = zip(corpus.data[:400], (corpus.target_names[i] for i in corpus.target), strict=False)
    with open("reviews.csv", "w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("review", "mood"), *rows, ("", "negative"), ("fine", "")])
    pytest.importorskip("pandas")
    return "reviews.csv", "review", "mood"


def test_quickstart(example):
    output = example("quickstart.py")
    *models, stack = map(float, re.findall(r" (0\.\d{3})$", output, re.MULTILINE))
    assert len(models) == 3 and stack > 0.77
    assert "Best parameters" in output


def test_quickstart_on_a_file(example, reviews):
    output = example("quickstart.py", *reviews)
    assert "Leaving out 1 rows" in output and "Held-out accuracy" in output
    with pytest.raises(SystemExit, match=r"has \['review', 'mood'\]"):
        example("quickstart.py", reviews[0], "text", "label")


def test_chinese_reviews(example, reviews):
    assert float(re.search(r"up to 3: accuracy (\S+)", example("chinese_reviews.py"))[1]) > 0.8
    assert "By char" in example("chinese_reviews.py", *reviews)


def test_authorship(example, reviews):
    output = example("authorship.py", reviews[0], "--text", "review", "--label", "mood")
    assert "stack" in output and "nan" not in output


def test_clicks(example):
    output = example("clicks.py")
    actual = float(re.search(r"of which (\S+) are clicks", output)[1])
    inflated, corrected = (
        float(re.search(rf"{row}.* (\S+)$", output, re.MULTILINE)[1])
        for row in ("of the negatives", "corrected")
    )
    assert abs(corrected - actual) < 0.03 < inflated - actual


def test_tweet_sentiment(example):
    assert "most similar" in example("tweet_sentiment.py")
