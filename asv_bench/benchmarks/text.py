"""TweetTokenizer, the vectorizers and the text helpers."""

import pandas as pd
import polars as pl

from skltext import HashingTokenVectorizer, TokenVectorizer, TweetTokenizer
from skltext.datasets import load_sentence_polarity
from skltext.testing import check_text_estimator

STEPS = {
    "tokenizer": TweetTokenizer,
    "tokenizer with options": lambda: TweetTokenizer(lowercase=True, numbers="mask"),
    "words": TokenVectorizer,
    "word 1-3-grams": lambda: TokenVectorizer(ngram_range=(1, 3)),
    "character 1-5-grams": lambda: TokenVectorizer(analyzer="char", ngram_range=(1, 5)),
    "hashed word 1-2-grams": lambda: HashingTokenVectorizer(ngram_range=(1, 2)),
}
WAYS_IN = {
    "list": list,
    "pandas": pd.Series,
    "polars": pl.Series,
    "token lists": lambda texts: [text.split() for text in texts],
}


def sentences(count):
    """Bundled sentences, each with a token of its own, so that the vocabulary grows with them."""
    texts = load_sentence_polarity().data
    return [f"{texts[row % len(texts)]} @user{row}" for row in range(count)]


class TextSteps:
    params = (list(STEPS), list(WAYS_IN), [1, 100, 100_000])
    param_names = ("step", "way in", "documents")

    def setup(self, step, way, count):
        self.X = WAYS_IN[way](sentences(count))
        self.fitted = STEPS[step]().fit(sentences(5_000))
        self.fitted.transform(["compile first"])

    def time_fit_transform(self, step, way, count):
        STEPS[step]().fit_transform(self.X)

    def time_transform(self, step, way, count):
        self.fitted.transform(self.X)

    def peakmem_fit_transform(self, step, way, count):
        STEPS[step]().fit_transform(self.X)


class Helpers:
    def setup(self):
        TweetTokenizer().transform(["compile first"])

    def time_load_sentence_polarity(self):
        load_sentence_polarity()

    def peakmem_load_sentence_polarity(self):
        load_sentence_polarity()

    def time_check_text_estimator(self):
        check_text_estimator(TweetTokenizer())

    def peakmem_check_text_estimator(self):
        check_text_estimator(TweetTokenizer())

    def timeraw_import(self):
        return "from skltext import FFMClassifier, MeanEmbedding, StackingEnsembler, Stemmer"
