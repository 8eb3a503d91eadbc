"""The exact map from n-grams to columns: a trie over symbol numbers (see ``_ngram_kernels``)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, compress, repeat
from typing import Any

import numpy as np

from skltext.text._analyzer import GAP, Symbols, hit_buffer
from skltext.text._characters import encode
from skltext.text._corpus import Corpus
from skltext.text._spelling import lengths_of, offsets_of

_LOW = 0xFFFFFFFF
_WINDOW = 1 << 17  # New nodes that one kernel call may add.


class NgramIndex:
    """N-grams and their columns. Their names are spelled out only when someone asks.

    Parameters
    ----------
    symbols : list of str
        The first nodes of the trie.
    keys : ndarray of int64
        For each node after those, its parent and last symbol.
    columns : ndarray of int32
        Each node's column, or -1 where a node only leads to longer n-grams.
    separator : str
        What stands between symbols in a name.
    """

    def __init__(
        self, symbols: list[str], keys: np.ndarray, columns: np.ndarray, separator: str
    ) -> None:
        self.symbols, self.separator = symbols, separator
        self.keys, self.columns = np.require(keys, None, "W"), np.require(columns, None, "W")
        self.n_columns = int(columns.max()) + 1

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.symbols, self.keys, self.columns, self.separator)

    @classmethod
    def from_terms(cls, terms: Sequence[str], separator: str) -> NgramIndex:
        """Give each of these distinct n-grams the column of its position."""
        parts = [term.split(separator) if separator else list(term) or [""] for term in terms]
        flat = list(chain.from_iterable(parts))
        symbols = sorted(set(flat))
        numbers, lengths = _look_up(_numbered(symbols), flat), lengths_of(parts)
        starts = offsets_of(lengths)[:-1]
        nodes, keys = numbers[starts].astype(np.int64), [np.zeros(len(symbols), np.int64)]
        longer, n_nodes = np.arange(len(terms)), len(symbols)
        for depth in range(1, lengths.max()):
            longer = longer[lengths[longer] > depth]
            level = nodes[longer] << 32 | numbers[starts[longer] + depth]
            level, inverse = np.unique(level, return_inverse=True)
            nodes[longer] = n_nodes + inverse
            keys.append(level)
            n_nodes += len(level)
        columns = np.full(n_nodes, -1, dtype=np.int32)
        columns[nodes] = np.arange(len(terms))
        return cls(symbols, np.concatenate(keys), columns, separator)

    @cached_property
    def numbers(self) -> dict[str, int]:
        """Each symbol's node."""
        return _numbered(self.symbols)

    @cached_property
    def slots(self) -> np.ndarray:
        """The hash table of the nodes that have a key."""
        return _slots(self.keys, len(self.symbols), len(self.keys), len(self.keys))

    @cached_property
    def names(self) -> np.ndarray:
        """Each column's n-gram."""
        names, keys = list(self.symbols), self.keys[len(self.symbols) :]
        endings = [self.separator + symbol for symbol in self.symbols]
        for parent, symbol in zip((keys >> 32).tolist(), (keys & _LOW).tolist(), strict=True):
            names.append(names[parent] + endings[symbol])
        by_column = np.empty(self.n_columns + 1, dtype=object)
        by_column[self.columns] = names
        return by_column[:-1]

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """Each n-gram's column."""
        return _numbered(self.names.tolist())

    def look_up(self, symbols: Symbols) -> np.ndarray:
        """The node of each of a corpus's symbols, or a gap."""
        return _look_up(self.numbers, symbols.names)

    def hits(self, symbols: Symbols, numbers: np.ndarray) -> Iterator[tuple[np.ndarray, int]]:
        """The hits of known n-grams and the number of rows, a few documents at a time."""
        from skltext.text._ngram_kernels import walk

        for stream, n_rows, shape in symbols.streams(numbers):
            hits = hit_buffer(len(stream), shape)
            trie = self.slots, self.keys, len(self.keys), self.columns
            n_hits, _, _ = walk(stream, len(stream), 0, shape, *trie, hits)
            yield hits[:n_hits], n_rows

    def document_counts(self, symbols: Symbols, numbers: np.ndarray) -> np.ndarray:
        """In how many documents each column occurs."""
        from skltext.text._ngram_kernels import tally

        totals, row = np.zeros((self.n_columns, 3), dtype=np.int64), 0
        for hits, n_rows in self.hits(symbols, numbers):
            tally(hits + (row << 32), totals)
            row += n_rows
        return totals[:, 0]


class NgramCounts:
    """Every n-gram of a corpus, alphabetically, with its ``documents`` and ``occurrences``."""

    def __init__(self, symbols: Symbols) -> None:
        self._separator = symbols.analyzer.separator
        distinct = Corpus.of_tokens(symbols.names).compact() if self._separator else None
        names = symbols.names if distinct is None else distinct.vocabulary
        order = sorted(range(len(names)), key=names.__getitem__)
        self._symbols = [names[i] for i in order]
        ranks = np.empty(len(names), dtype=np.int32)
        ranks[order] = np.arange(len(names))
        self._numbers = ranks if distinct is None else ranks[distinct.ids]
        self._keys, totals = self._count(symbols)
        nodes = self._alphabetical()
        self._nodes = nodes[totals[nodes, 0] > 0]
        self.documents, self.occurrences = totals[self._nodes, 0], totals[self._nodes, 1]

    def index(self, kept: np.ndarray) -> tuple[NgramIndex, np.ndarray]:
        """An index of the n-grams where ``kept`` is true, and its ``look_up`` of the corpus."""
        nodes, n_symbols = self._nodes[kept], len(self._symbols)
        columns = np.full(len(self._keys), -1, dtype=np.int32)
        columns[nodes] = np.arange(len(nodes))
        needed = columns >= 0
        while len(nodes):
            keys = self._keys[nodes[nodes >= n_symbols]]
            needed[keys & _LOW] = True
            nodes = keys >> 32
            nodes = nodes[~needed[nodes]]
            needed[nodes] = True
        renumbered, keys = needed.cumsum() - 1, self._keys[needed]
        symbols = list(compress(self._symbols, needed[:n_symbols].tolist()))
        keys = renumbered[keys >> 32] << 32 | renumbered[keys & _LOW]
        index = NgramIndex(symbols, keys, columns[needed], self._separator)
        numbers = np.where(needed[self._numbers], renumbered[self._numbers], GAP)
        return index, numbers.astype(np.int32)

    def _count(self, symbols: Symbols) -> tuple[np.ndarray, np.ndarray]:
        from skltext.text._ngram_kernels import tally, walk

        n_nodes = n_symbols = len(self._symbols)
        keys, totals = np.zeros(n_nodes, np.int64), np.zeros((n_nodes, 3), np.int64)
        slots, no_columns, row = np.zeros(1, np.int32), np.zeros(0, np.int32), 0
        for stream, _, shape in symbols.streams(self._numbers):
            window = max(_WINDOW // shape[1], 1)
            for start in range(0, len(stream), window):
                n_starts = min(window, len(stream) - start)
                most = n_nodes + n_starts * (shape[1] - 1)
                if most > len(keys):
                    keys.resize(most + most // 4, refcheck=False)
                    totals.resize((len(keys), 3), refcheck=False)
                if 2 * (most - n_symbols) > len(slots):
                    slots = _slots(keys, n_symbols, n_nodes, most)
                hits = hit_buffer(n_starts, shape)
                n_hits, n_nodes, row = walk(
                    stream[start:], n_starts, row, shape, slots, keys, n_nodes, no_columns, hits
                )
                tally(hits[:n_hits], totals)
        return keys[:n_nodes], totals[:n_nodes]

    def _alphabetical(self) -> np.ndarray:
        from skltext.text._ngram_kernels import rank_nodes

        keys, n_symbols = self._keys, len(self._symbols)
        if len(keys) == n_symbols:
            return np.arange(n_symbols)
        if self._separator and encode("".join(self._symbols)).min() < 32:
            # A control character in a supplied token sorts before the space between words.
            every_node = np.arange(len(keys), dtype=np.int32)
            return NgramIndex(self._symbols, keys, every_node, " ").names.argsort()
        ranks, nodes = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
        by_key = keys[n_symbols:].argsort() + n_symbols
        rank_nodes(keys, by_key, np.ones(len(keys), np.int32), ranks)
        nodes[ranks] = np.arange(len(keys))
        return nodes


def _numbered(names: list[str]) -> dict[str, int]:
    return dict(zip(names, range(len(names)), strict=True))


def _look_up(numbers: dict[str, int], names: list[str]) -> np.ndarray:
    return np.fromiter(map(numbers.get, names, repeat(GAP)), np.int32, len(names))


def _slots(keys: np.ndarray, n_symbols: int, n_nodes: int, most_nodes: int) -> np.ndarray:
    from skltext.text._ngram_kernels import fill_slots

    slots = np.zeros(2 << (most_nodes - n_symbols).bit_length(), dtype=np.int32)
    fill_slots(slots, keys, n_symbols, n_nodes)
    return slots
