"""What holds for every step that works on words."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skltext import Lemmatizer, LexiconScorer, PosTagger, Stemmer, StopWordFilter, TweetTokenizer
from skltext.datasets import load_sentence_polarity

KEEP_NON_WORDS = [
    Stemmer(),
    Stemmer("lancaster"),
    Lemmatizer(),
    Lemmatizer("v"),
    Lemmatizer(strategy="nltk"),
    PosTagger("pairs"),
    StopWordFilter(),
]
STEPS = [*KEEP_NON_WORDS, PosTagger(), Lemmatizer(split_contractions=False)]
SCORER = LexiconScorer({"dogs": 1, "it's": 2, "not good": -1, ":D": 3}, negation=True).fit([])

PIECES = [
    *["Dogs", "WERE", "it", "I", "don", "not", "good", "us", "ca", "goin", "sooo", "let", "US"],
    *["'s", "’m", "n't", "s", "ing", "ed", "-", "_", "'", "$", "&", ".", ",", "1", "İ", "é", ":D"],
    *[" "] * 12,
]
documents = st.lists(st.lists(st.sampled_from(PIECES)).map("".join), min_size=10, max_size=10)
tokenize = TweetTokenizer(output="tokens").transform


@pytest.mark.parametrize("step", KEEP_NON_WORDS, ids=str)
def test_non_words_stay(step):
    text = "#Dogs @Running http://t.co/Cats Cats@Dogs.org :D XD 1,000 <a> 👍🏽 ! ' ..."
    assert step.transform([text])[0] == text


@pytest.mark.parametrize("step", STEPS, ids=str)
@settings(max_examples=25)
@given(documents)
def test_routes_and_batches_agree(step, texts):
    lists = list(step.transform(tokenize(texts)))
    assert list(tokenize(step.transform(texts))) == lists
    assert [step.transform([text])[0].split() for text in texts] == lists


@settings(max_examples=25)
@given(documents)
def test_scores_agree_between_routes(texts):
    np.testing.assert_array_equal(SCORER.transform(tokenize(texts)), SCORER.transform(texts))


@pytest.mark.parametrize("step", [*STEPS, SCORER], ids=str)
def test_threads_share_a_step(step):
    texts = load_sentence_polarity().data[:800]
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(step.transform, [texts[i : i + 50] for i in range(0, 800, 50)]))
    np.testing.assert_array_equal(np.concatenate(parts), step.transform(texts))


@pytest.mark.parametrize("step", [*STEPS, SCORER], ids=str)
def test_nothing_to_do(step):
    assert len(step.transform([])) == 0
    assert len(step.transform(["", None])) == len(step.transform([[], []])) == 2


def test_lemmas_need_no_nltk():
    code = (
        "import sys; sys.modules['nltk'] = None; from skltext import Lemmatizer;"
        "print(Lemmatizer().transform(['dogs'])[0], Lemmatizer('v', 'nltk').transform(['ran'])[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "dog",
        "run",
    ]
