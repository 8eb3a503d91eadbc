"""Tables from vectors that are already in memory."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skltext.embedding._gensim import keyed_vectors
from skltext.embedding._table import Table, encode, first_bad_row, index, show


def to_table(vectors: Any, *, copy: bool, limit: int | None = None) -> Table:
    """The table of a mapping or a gensim object. Without ``copy`` it borrows gensim's arrays."""
    subwords: dict[str, Any] = {}
    if (keyed := keyed_vectors(vectors)) is not None:
        words, matrix = keyed.index_to_key, keyed.vectors
        if len(keyed.key_to_index) < len(words):  # gensim leaves unused rows for repeated words.
            words = list(keyed.key_to_index)
            matrix = matrix[list(keyed.key_to_index.values())]
        if limit is not None:
            words, matrix = words[:limit], matrix[:limit].copy()
        matrix = _float32(matrix, copy)
        if getattr(keyed, "bucket", 0):
            subwords["ngrams"] = _float32(keyed.vectors_ngrams, copy)
            subwords["ngram_range"] = int(keyed.min_n), int(keyed.max_n)
    elif isinstance(vectors, Mapping):
        words, matrix = list(vectors), _stack(vectors)
    else:
        raise TypeError(
            "vectors must be a dict from words to vectors, or a gensim KeyedVectors or model; got "
            f"{type(vectors).__name__}. To read a file, use WordVectors.load(path)."
        )
    keys = encode(words)
    if (bad := first_bad_row(matrix)) is not None:
        raise ValueError(f"The vector of {show(keys[bad])} holds NaN or infinity.")
    return Table(matrix, **index(keys), **subwords)


def _float32(array: np.ndarray, copy: bool) -> np.ndarray:
    # An array that cannot change, such as one that gensim has mapped, is as good as a copy.
    return np.array(array, np.float32, order="C", copy=(copy and array.flags.writeable) or None)


def _stack(vectors: Mapping[str, Any]) -> np.ndarray:
    if not vectors:
        raise ValueError("vectors is empty: it needs at least one word and its vector.")
    size = np.size(next(iter(vectors.values())))
    matrix = np.empty((len(vectors), size), np.float32)
    for row, (word, vector) in enumerate(vectors.items()):
        try:
            values = np.asarray(vector, np.float32)
        except (TypeError, ValueError) as error:
            raise ValueError(f"The vector of {word!r} is not a row of numbers: {error}.") from None
        if values.shape != (size,) or not size:
            raise ValueError(
                f"The vector of {word!r} has shape {values.shape}. All vectors must be rows of "
                f"numbers of one length, and the first has {size}."
            )
        matrix[row] = values
    return matrix
