"""Every public estimator in its main configurations."""

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skltext import (
    FFMClassifier,
    FFMRegressor,
    HashingTokenVectorizer,
    Lemmatizer,
    LexiconScorer,
    MeanEmbedding,
    PosTagger,
    StackingEnsembler,
    Stemmer,
    StopWordFilter,
    TokenVectorizer,
    TweetTokenizer,
    WordVectors,
)

LEXICON = {"good": 2, "not good": -1, "bad": -2, "love": 3, ":)": 1}
VECTORS = {
    word: np.arange(3, dtype=np.float32) * number - 1
    for number, word in enumerate("the film good bad love we it a was and".split())
}

TEXT_TO_TEXT = [
    TweetTokenizer(),
    TweetTokenizer(lowercase=True, reduce_len=True, urls="mask", hashtags="split", output="tokens"),
    Stemmer(),
    Stemmer(algorithm="porter"),
    Lemmatizer(),
    Lemmatizer(pos="v", strategy="nltk"),
    PosTagger(),
    PosTagger(output="pairs"),
    StopWordFilter(),
    StopWordFilter(stop_words=["the", "film"]),
]
TEXT_TO_MATRIX = [
    TokenVectorizer(),
    TokenVectorizer(weighting="count", analyzer="char_wb", ngram_range=(1, 3), max_features=50),
    HashingTokenVectorizer(n_features=64),
    LexiconScorer(LEXICON),
    LexiconScorer(LEXICON, negation=True, non_negative=True),
    MeanEmbedding(vector_size=8, random_state=0),
    MeanEmbedding(VECTORS, weighting="tfidf", norm="l2"),
    MeanEmbedding(WordVectors(VECTORS), weighting="sif"),
]
TEXT_PREDICTORS = [
    StackingEnsembler([("nb", make_pipeline(TokenVectorizer(), MultinomialNB()))], cv=2),
]
_CLASSIFIERS = [("linear", LogisticRegression()), ("tree", DecisionTreeClassifier(max_depth=3))]
NUMERIC = [
    FFMClassifier(),
    FFMClassifier(early_stopping=False, max_iter=20, n_components=5),
    FFMRegressor(),
    StackingEnsembler(_CLASSIFIERS),
    StackingEnsembler([_CLASSIFIERS, [("bayes", GaussianNB())]], test_predictions="refit", cv=3),
    StackingEnsembler([("ridge", Ridge()), ("tree", DecisionTreeRegressor(max_depth=3))]),
]
TEXT = TEXT_TO_TEXT + TEXT_TO_MATRIX + TEXT_PREDICTORS


def label(estimator):
    return type(estimator).__name__
