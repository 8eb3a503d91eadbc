"""Matching a lexicon's phrases in documents of token ids."""

from typing import Any

import numpy as np

from skltext._utils.jit import kernel

NEGATION, CLAUSE_END = 1, 2


@kernel
def score_documents(
    ids: np.ndarray,
    offsets: np.ndarray,
    symbols: np.ndarray,
    roles: np.ndarray,
    edges: np.ndarray,
    scores: np.ndarray,
    window: int,
    out: np.ndarray,
) -> None:
    """Add each document's positive total, negative total and number of matches to ``out``.

    The entries form a trie over symbols, which number the lexicon's tokens from 1. A symbol is
    also the node for that token alone. The columns of ``edges`` are sorted pairs of a key,
    ``node << 32 | symbol``, and the node that it leads to. ``scores`` is NaN where no entry ends.
    """
    for document in range(len(offsets) - 1):
        i, stop = offsets[document], offsets[document + 1]
        negated_before = 0
        while i < stop:
            node: Any = np.int64(symbols[ids[i]])
            j = i + 1
            score, end = np.nan, j
            while node:
                if not np.isnan(scores[node]):
                    score, end = scores[node], j
                if j == stop or symbols[ids[j]] == 0:
                    break
                key, low, high = node << 32 | symbols[ids[j]], 0, edges.shape[1] - 1
                while low < high:
                    middle = (low + high) >> 1
                    low, high = (middle + 1, high) if edges[0, middle] < key else (low, middle)
                node, j = edges[1, low] if edges[0, low] == key else 0, j + 1
            if not np.isnan(score):
                score = -score if i < negated_before and roles[ids[i]] != CLAUSE_END else score
                out[document, 0 if score > 0 else 1] += score
                out[document, 2] += 1
            if end == i + 1 and roles[ids[i]]:  # A negation inside a phrase has done its work.
                negated_before = end + window if roles[ids[i]] == NEGATION else 0
            i = end
