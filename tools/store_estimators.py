"""Add a generation of stored estimators: python tools/store_estimators.py tests/stored/NAME.pkl.gz

The file holds a list of (fitted estimator, method, input, output). Only skltext's own estimators go
in, since scikit-learn does not promise to open the pickles of its other versions.
"""

import gzip
import pickle
import sys

import numpy as np
from scipy import sparse

import skltext
from skltext.datasets import make_clicks

TEXTS = ["The dogs were running :)", "not good, NOT fun! #fail", "we love it http://t.co/Ab", ""]
VECTORS = {"the": [1.0, 0.0], "dogs": [0.5, 2.0], "love": [-1.0, 1.0], "not": [0.0, 3.0]}
VECTORS |= dict.fromkeys(["were", "good", "fun", "we", "it"], (1.0, 1.0))


def cases():
    for step in (
        skltext.TweetTokenizer(lowercase=True, urls="mask"),
        skltext.Stemmer(),
        skltext.Lemmatizer(),
        skltext.PosTagger(),
        skltext.StopWordFilter(),
        skltext.LexiconScorer({"love": 3, "not good": -2, ":)": 1}, negation=True),
        skltext.TokenVectorizer(ngram_range=(1, 2)),
        skltext.TokenVectorizer(analyzer="char_wb", ngram_range=(2, 3), weighting="count"),
        skltext.HashingTokenVectorizer(n_features=16),
        skltext.MeanEmbedding(skltext.WordVectors(VECTORS), weighting="sif"),
        skltext.MeanEmbedding(vector_size=4, random_state=0),
    ):
        yield step.fit(TEXTS), "transform", TEXTS

    ids, y = make_clicks(150, n_fields=3, n_values=5, random_state=0)
    table = np.empty((len(y), 4), dtype=object)
    table[:, 0] = [f"site{value}" for value in ids[:, 0]]
    table[:, 1] = np.linspace(0, 1, len(y))
    table[:, 2] = [f"{a}|{b}" for a, b in ids[:, 1:]]
    table[:, 3] = [f"2020-01-{1 + row % 28:02} {row % 24:02}:00" for row in range(len(y))]
    kinds = {2: ("multi-valued", "|"), 3: "datetime"}
    small = {"random_state": 0, "max_iter": 3}
    yield (
        skltext.FFMClassifier(column_kinds=kinds, **small).fit(table, y),
        "predict_proba",
        table[:5],
    )
    yield skltext.FFMRegressor(n_buckets=16, **small).partial_fit(ids, y), "predict", ids[:5]
    yield skltext.FFMRegressor(fields=[0, 0, 1], **small).fit(ids, y), "predict", ids[:5]

    levels = [[("a", skltext.FFMClassifier(**small))], [("b", skltext.FFMClassifier(**small), [0])]]
    stack = skltext.StackingEnsembler(levels, skltext.FFMClassifier(n_bins=4, **small), cv=2)
    yield stack.fit(ids, y), "predict_proba", ids[:5]


def main(path):
    stored = []
    for estimator, method, X in cases():
        output = getattr(estimator, method)(X)
        stored.append(
            (estimator, method, X, output.toarray() if sparse.issparse(output) else output)
        )
    with open(path, "xb") as file:
        file.write(gzip.compress(pickle.dumps(stored, protocol=5), mtime=0))


if __name__ == "__main__":
    main(sys.argv[1])
