"""How the vectors of a document's tokens become one row, and how that is learned."""

from typing import NamedTuple

import numpy as np

from skltext.embedding._lookup import Matches
from skltext.embedding._table import read_only
from skltext.text._corpus import Corpus

_ROWS_AT_A_TIME = 4096


class Pooling(NamedTuple):
    """A weighted mean, less its projection on some directions."""

    word_weights: dict[str, float]
    unseen_weight: float
    by_count: bool  # Divide by the number of vectors, and not by the sum of their weights.
    components: np.ndarray

    def weights(self, matches: Matches) -> np.ndarray:
        """The weight of each entry of the matched vocabulary."""
        if not self.word_weights:
            return np.full(len(matches.rows), self.unseen_weight)
        weight, unseen = self.word_weights.get, self.unseen_weight
        return np.array([weight(word, unseen) for word in matches.words], np.float64)

    def average(
        self,
        matches: Matches,
        weights: np.ndarray,
        ids: np.ndarray,
        offsets: np.ndarray,
        unit: bool,
        out: np.ndarray,
    ) -> None:
        """Write a row for each document to ``out``, of length 1 if ``unit``."""
        from skltext.embedding._kernels import average

        matrix, components = read_only(matches.matrix), read_only(self.components)
        total = np.empty(out.shape[1])
        rows, by_count = matches.rows, self.by_count
        average(matrix, rows, weights, ids, offsets, by_count, components, unit, total, out)


def learn_pooling(
    corpus: Corpus, matches: Matches, weighting: str, sif_alpha: float, sif_components: int
) -> Pooling:
    size = matches.matrix.shape[1]
    if weighting == "uniform":
        return Pooling({}, 1.0, False, np.empty((0, size)))
    # Tokens that one word serves, such as "The" and "the", are counted together.
    known: dict[str, int] = {}
    word_ids = np.array([known.setdefault(word, len(known)) for word in matches.words], np.int32)
    ids = word_ids[corpus.ids]
    if weighting == "tfidf":
        from skltext.embedding._kernels import count_documents

        frequency = np.zeros(len(known), np.int64)
        count_documents(ids, corpus.offsets, frequency - 1, frequency)
        unseen = float(np.log(1 + len(corpus)) + 1)
        weights = unseen - np.log1p(frequency)
    else:
        shares = np.bincount(ids, minlength=len(known)) / max(len(ids), 1)
        unseen, weights = 1.0, sif_alpha / (sif_alpha + shares)
    rows = zip(matches.words, weights[word_ids].tolist(), matches.rows.tolist(), strict=True)
    word_weights = {word: weight for word, weight, row in rows if row >= 0}
    pooling = Pooling(word_weights, unseen, weighting == "sif", np.empty((0, size)))
    if weighting == "sif" and sif_components:
        return pooling._replace(components=_directions(pooling, corpus, matches, sif_components))
    return pooling


def _directions(pooling: Pooling, corpus: Corpus, matches: Matches, count: int) -> np.ndarray:
    """The leading right singular vectors of the corpus's rows."""
    size = matches.matrix.shape[1]
    if count >= size:
        raise ValueError(
            f"sif_components={count} would remove all {size} dimensions of the vectors. Choose a "
            "smaller number."
        )
    weights = pooling.weights(matches)
    gram = np.zeros((size, size))
    for start in range(0, len(corpus), _ROWS_AT_A_TIME):
        offsets = corpus.offsets[start : start + _ROWS_AT_A_TIME + 1]
        means = np.empty((len(offsets) - 1, size), np.float32)
        pooling.average(matches, weights, corpus.ids, offsets, False, means)
        wide = means.astype(np.float64)
        gram += wide.T @ wide
    strengths, directions = np.linalg.eigh(gram)
    present = directions.T[strengths > 1e-10 * strengths[-1]]
    return np.ascontiguousarray(present[::-1][:count])
