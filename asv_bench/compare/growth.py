"""Ten times the input: the peer here is ten runs at the smaller size, so 1× is linear."""

import tracemalloc
from functools import partial

import numpy as np
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import skltext
from skltext.datasets import make_clicks
from skltext.text._stemmer import _nltk_stemmer

from .harness import Row, seconds
from .text import many_tweets

PEER = "10 × ours on a tenth"


def measure(job):
    _nltk_stemmer.cache_clear()
    elapsed = seconds(job)
    _nltk_stemmer.cache_clear()
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return elapsed, peak / 1e6


def rows(name, job, small, large):
    job(*(part[:500] for part in small))
    (time, memory), (time_10, memory_10) = (measure(partial(job, *data)) for data in (small, large))
    name = f"{name}, {len(large[0]):,} rows"
    yield Row(name, PEER, time_10, 10 * time)
    yield Row(f"{name}, peak memory", PEER, memory_10, 10 * memory, "MB")


def compare_text():
    small, large = many_tweets(45_000), many_tweets(450_000)
    words = dict.fromkeys(" ".join(small[:10_000]).split())
    vectors = dict(zip(words, np.random.default_rng(0).random((len(words), 100)), strict=True))
    for step in (
        skltext.TweetTokenizer(),
        skltext.Stemmer(),
        skltext.Lemmatizer(),
        skltext.PosTagger(),
        skltext.StopWordFilter(),
        skltext.LexiconScorer({"love": 3, "not good": -2}),
        skltext.TokenVectorizer(ngram_range=(1, 2)),
        skltext.HashingTokenVectorizer(ngram_range=(1, 2)),
        skltext.MeanEmbedding(skltext.WordVectors(vectors)),
    ):
        yield from rows(type(step).__name__, step.fit_transform, [small], [large])


def compare_models():
    small, large = (make_clicks(n, as_frame=True, random_state=0) for n in (100_000, 1_000_000))
    for model in (skltext.FFMClassifier, skltext.FFMRegressor):
        fit = model(early_stopping=False, max_iter=3).fit
        yield from rows(model.__name__, fit, small, large)
    stack = skltext.StackingEnsembler(
        [("bayes", make_pipeline(skltext.TokenVectorizer(), MultinomialNB()))]
    )
    small, large = (
        (X, np.array([len(text) % 2 for text in X]))
        for X in (many_tweets(45_000), many_tweets(450_000))
    )
    yield from rows("StackingEnsembler", stack.fit, small, large)
