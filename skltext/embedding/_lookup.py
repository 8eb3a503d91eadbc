"""From a corpus's tokens to the words and vectors that serve them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from skltext.embedding._table import Table, encode, index
from skltext.text._corpus import Corpus


@dataclass
class Matches:
    """For each entry of a corpus's vocabulary, its row of ``matrix``, or -1."""

    corpus: Corpus
    lowered: list[int]  # the entries that were found in lower case
    rows: np.ndarray
    matrix: np.ndarray

    @cached_property
    def words(self) -> list[str]:
        """The word that serves each entry. A plain mean does without these strings."""
        words = list(self.corpus.vocabulary)
        for entry in self.lowered:
            words[entry] = words[entry].lower()
        return words


def match(table: Table, corpus: Corpus) -> Matches:
    """Look each token up as written, then in lower case, then by its subwords."""
    text, size = corpus.spelling.text(), corpus.spelling.size
    found = table.find_tokens(text + text.lower(), 2 * size)
    rows, lower_rows = found[:size], found[size:]
    lowered = ((rows < 0) & (lower_rows >= 0)).nonzero()[0].tolist()
    if lowered:
        # ":D" is not ":d". The corpus knows which tokens keep their case; none is all letters.
        bounds = corpus.spelling.bounds.data
        tokens = [text[bounds[entry] : bounds[entry + 1] - 1] for entry in lowered]
        if odd := [token for token in tokens if not token.isalpha()]:
            kept = set(corpus.replace(odd).lower_vocabulary())
            lowered = list(compress(lowered, (token not in kept for token in tokens)))
        entries = np.array(lowered, np.int64)
        rows[entries] = lower_rows[entries]
    matches = Matches(corpus, lowered, rows, table.matrix)
    if table.ngrams is not None and (missing := rows < 0).any():
        matches.rows = np.arange(size)
        matches.matrix = np.empty((size, table.matrix.shape[1]), np.float32)
        matches.matrix[~missing] = table.matrix[rows[~missing]]
        matches.matrix[missing] = table.compose(list(compress(matches.words, missing.tolist())))
    return matches


def reduce_table(table: Table, n_first: int, matches: Matches) -> Table:
    """A table of the first ``n_first`` words and the matched ones, without subwords."""
    n_first = min(n_first, len(table.matrix))
    keys = list(table.encoded(range(n_first)))
    first = set(keys)
    pairs = zip(encode(matches.words), matches.rows.tolist(), strict=True)
    later = {key: row for key, row in pairs if row >= 0 and key not in first}
    matrix = np.concatenate([table.matrix[:n_first], matches.matrix[list(later.values())]])
    return Table(matrix, **index([*keys, *later]))
