"""What holds for every step that works on words."""

import csv
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone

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


@pytest.mark.parametrize("step", [*STEPS, SCORER], ids=str)
def test_n_jobs_changes_nothing(step):
    texts = load_sentence_polarity().data[:2000]
    threaded = clone(step).set_params(n_jobs=2)
    np.testing.assert_array_equal(threaded.fit_transform(texts), step.transform(texts))


def test_the_sentiment_example_runs_on_a_users_files(tmp_path):
    corpus = load_sentence_polarity()
    with open(tmp_path / "own.csv", "w", encoding="utf-8-sig", newline="") as file:
        rows = zip(corpus.data[:600], corpus.target[:600], strict=True)
        csv.writer(file).writerows([("tweet", "mood"), *rows, ("no label", "")])
    (tmp_path / "own.tsv").write_text("good\t2\nbad\t-2\n")
    script = Path(__file__).parents[2] / "docs" / "examples" / "tweet_sentiment.py"
    arguments = ["own.csv", "tweet", "mood", "--lexicon", "own.tsv"]
    output = subprocess.check_output([sys.executable, script, *arguments], cwd=tmp_path)
    assert b"600 texts, 2 labels, 2 lexicon entries" in output
    assert b"most similar" in output


def test_lemmas_need_no_nltk():
    code = (
        "import sys; sys.modules['nltk'] = None; from skltext import Lemmatizer;"
        "print(Lemmatizer().transform(['dogs'])[0], Lemmatizer('v', 'nltk').transform(['ran'])[0])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == [
        "dog",
        "run",
    ]
