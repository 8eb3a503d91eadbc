import json

import numpy as np
import pytest
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from skltext import StopWordFilter
from skltext.text._negations import NEGATING_STOP_WORDS
from skltext.text._tables import DATA

LISTS = json.loads((DATA / "stop_words.json").read_bytes())


def filtered(text, *args, **params):
    return StopWordFilter(*args, **params).transform([text])[0]


@pytest.mark.parametrize("language", LISTS)
def test_a_bundled_list_removes_its_words_but_for_negations(language):
    words = LISTS[language].upper().split()
    assert filtered([*words, "xyzzy"], language, keep_negations=False) == ["xyzzy"]
    kept = {word.lower() for word in filtered(words, language)}
    assert kept
    assert {w for w in kept if not w.endswith("n't")} <= set(NEGATING_STOP_WORDS[language].split())


@pytest.mark.parametrize(
    ("language", "text", "kept", "dropped"),
    [
        (
            "english",
            "I'm not sad, it isn’t bad, we can't",
            "not sad , isn't bad , can't",
            "sad , bad ,",
        ),
        ("english", "No, I don't want Ann's", "No , don't want Ann's", ", want Ann's"),
        ("french", "Ce n'est pas bon, c'est l'eau", "n'est pas bon , l'eau", "bon , l'eau"),
        ("german", "Das ist NICHT gut", "NICHT gut", "gut"),
        ("russian", "Он не спит", "не спит", "спит"),
        ("hungarian", "ők nem esznek", "nem esznek", "esznek"),
    ],
)
def test_negations(language, text, kept, dropped):
    assert filtered(text, language) == kept
    assert filtered(text, language, keep_negations=False) == dropped


def test_supplied_clitics():
    tokens = ["it", "’s", "DO", "n't", "You’re", "cats"]
    assert filtered(tokens) == ["n't", "cats"]
    assert filtered(tokens, keep_negations=False) == ["cats"]
    assert filtered(["l’", "eau", "qu'", "n'", "'"], "french") == ["eau", "n'", "'"]


@pytest.mark.parametrize("container", [list, set, tuple, np.array])
def test_own_words_ignore_case_apostrophes_and_composition(container):
    words = container(["RT", "y’all", "<url>", "cafe\u0301", "not"])
    text = "rt Y'ALL <url> CAFÉ not the rest"
    assert filtered(text, words) == "not the rest"
    assert filtered(text, words, keep_negations=False) == "the rest"


def test_scikit_learns_list_keeps_negations():
    assert filtered("never the best", ENGLISH_STOP_WORDS) == "never best"


def test_a_document_of_stop_words_becomes_empty():
    assert list(StopWordFilter().transform(["the", "cat", None])) == ["", "cat", ""]
    assert filtered("the cat", []) == "the cat"


@pytest.mark.parametrize(
    ("stop_words", "message"),
    [
        ("klingon", "'danish', 'dutch'"),
        (None, "list or set of strings"),
        (["a", 1], "list or set of strings"),
        (iter(["a"]), "list or set of strings"),
        (["new york"], "'new york' has white space"),
    ],
)
def test_bad_stop_words(stop_words, message):
    with pytest.raises(ValueError, match=message):
        StopWordFilter(stop_words).fit(["text"])
