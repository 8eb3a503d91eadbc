"""From a corpus's tokens to the words and vectors that serve them."""

from itertools import compress
from typing import NamedTuple

import numpy as np

from skltext.embedding._table import Table, encode, index
from skltext.text._corpus import Corpus


class Matches(NamedTuple):
    """For each entry of a corpus's vocabulary, the word that serves it and its row, or -1."""

    words: list[str]
    rows: np.ndarray
    matrix: np.ndarray


def match(table: Table, corpus: Corpus) -> Matches:
    """Look each token up as written, then in lower case, then by its subwords."""
    words = list(corpus.vocabulary)
    lines = "\n".join(words)  # No token holds white space.
    found = table.find_lines(f"{lines}\n{lines.lower()}", 2 * len(words))
    rows, lower_rows = found[: len(words)], found[len(words) :]
    if hits := ((rows < 0) & (lower_rows >= 0)).nonzero()[0].tolist():
        # ":D" is not ":d". The corpus knows which tokens keep their case; none is all letters.
        odd = [words[i] for i in hits if not words[i].isalpha()]
        kept = set(corpus.replace(odd).lower_vocabulary()) if odd else ()
        for i in hits:
            if words[i] not in kept:
                words[i], rows[i] = words[i].lower(), lower_rows[i]
    if table.ngrams is None or (rows >= 0).all():
        return Matches(words, rows, table.matrix)
    missing = rows < 0
    matrix = np.empty((len(rows), table.matrix.shape[1]), np.float32)
    matrix[~missing] = table.matrix[rows[~missing]]
    matrix[missing] = table.compose(list(compress(words, missing.tolist())))
    return Matches(words, np.arange(len(rows)), matrix)


def reduce_table(table: Table, n_first: int, matches: Matches) -> Table:
    """A table of the first ``n_first`` words and the matched ones, without subwords."""
    n_first = min(n_first, len(table.matrix))
    keys = list(table.encoded(range(n_first)))
    first = set(keys)
    pairs = zip(encode(matches.words), matches.rows.tolist(), strict=True)
    later = {key: row for key, row in pairs if row >= 0 and key not in first}
    matrix = np.concatenate([table.matrix[:n_first], matches.matrix[list(later.values())]])
    return Table(matrix, **index([*keys, *later]))
