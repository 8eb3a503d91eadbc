"""The interned corpus: what every text step works on."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise

import numpy as np

from skltext.text import _kinds as kinds
from skltext.text._reading import (
    intern_chunks,
    kinds_of,
    offsets_of,
    refuse_white_space,
    scan_strings,
    spell_lists,
)

# Composing sorts each run of marks in quadratic time, and no real word is this long.
_MAX_COMPOSED = 256


@dataclass(eq=False)
class Corpus:
    """A batch of documents, in which each distinct token is spelled once.

    Document ``d`` is ``vocabulary[i] for i in ids[offsets[d]:offsets[d + 1]]``. Methods return a
    new corpus and may share arrays with this one, so nothing is changed in place.

    As read, the vocabulary holds each token of the batch once. After a change it may hold a token
    twice, or one that no document uses; ``compact`` mends both.
    """

    vocabulary: list[str]
    ids: np.ndarray  # int32
    offsets: np.ndarray  # int64
    supplied: bool = False  # Whether the user gave tokens, which need not obey the grammar.

    @classmethod
    def from_strings(cls, documents: Sequence[str]) -> Corpus:
        """Read strings with the grammar."""
        corpus = cls(*intern_chunks(scan_strings(documents)))
        if all(map(_is_composed, _non_ascii(corpus.vocabulary))):
            return corpus
        tokens = [
            token
            if kind == kinds.URL or _is_composed(token)
            else unicodedata.normalize("NFC", token)
            for token, kind in zip(corpus.vocabulary, corpus.kinds.tolist(), strict=True)
        ]
        return corpus.replace(tokens).compact()

    @classmethod
    def from_lists(cls, documents: Sequence[Sequence[str]]) -> Corpus:
        """Take lists of tokens as they are, but for empty tokens."""
        corpus = cls(*intern_chunks(spell_lists(documents)))
        refuse_white_space(corpus.vocabulary)
        if not all(corpus.vocabulary):
            corpus = corpus.keep(np.array(list(map(bool, corpus.vocabulary)))).compact()
        corpus.supplied = True
        return corpus

    @classmethod
    def of_tokens(cls, tokens: list[str]) -> Corpus:
        """A corpus with each of these tokens as a document of its own."""
        return cls(tokens, np.arange(len(tokens), dtype=np.int32), np.arange(len(tokens) + 1))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def kinds(self) -> np.ndarray:
        """The kind of each vocabulary entry: a constant of ``_kinds``, as uint8."""
        return kinds_of(self.vocabulary)

    def select(self, mask: np.ndarray) -> list[str]:
        """The vocabulary entries where ``mask`` is true."""
        return list(compress(self.vocabulary, mask.tolist()))

    def lower_vocabulary(self) -> list[str]:
        """The vocabulary in lower case, but for URLs and emoticons."""
        lowered = list(map(str.lower, self.vocabulary))
        cased = (self.kinds == kinds.URL) | (self.kinds == kinds.EMOTICON)
        for index in cased.nonzero()[0].tolist():
            lowered[index] = self.vocabulary[index]
        return lowered

    def replace(self, tokens: list[str]) -> Corpus:
        """Put ``tokens[i]`` in place of vocabulary entry ``i``."""
        return Corpus(tokens, self.ids, self.offsets)

    def replace_where(self, mask: np.ndarray, function: Callable[[list[str]], list[str]]) -> Corpus:
        """Pass the vocabulary entries where ``mask`` is true through ``function``, in one call."""
        tokens = np.array(self.vocabulary, dtype=object)
        tokens[mask] = np.array(function(self.select(mask)), dtype=object)
        return self.replace(tokens.tolist())

    def keep(self, mask: np.ndarray) -> Corpus:
        """Keep the tokens whose vocabulary entry is true in ``mask``."""
        return self.keep_positions(mask[self.ids])

    def keep_positions(self, mask: np.ndarray) -> Corpus:
        """Keep the tokens whose position in ``ids`` is true in ``mask``."""
        return Corpus(self.vocabulary, self.ids[mask], offsets_of(mask)[self.offsets])

    def expand(self, pieces: Corpus) -> Corpus:
        """Put the tokens of document ``i`` of ``pieces`` in place of vocabulary entry ``i``."""
        ids, offsets = gather(pieces.ids, pieces.offsets, self.ids)
        return Corpus(pieces.vocabulary, ids, offsets[self.offsets])

    def compact(self) -> Corpus:
        """The same documents, with a vocabulary that holds each of their tokens once."""
        used = np.zeros(len(self.vocabulary), dtype=bool)
        used[self.ids] = True
        vocabulary, merged, _ = intern_chunks(spell_lists([self.select(used)]))
        new_ids = np.zeros(len(used), dtype=np.int32)
        new_ids[used] = merged
        return Corpus(vocabulary, new_ids[self.ids], self.offsets)

    def to_lists(self) -> list[list[str]]:
        """Each document as a list of tokens."""
        tokens = self._tokens()
        return [tokens[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def to_strings(self) -> list[str]:
        """Each document as its tokens joined by single spaces."""
        tokens = self._tokens()
        return [" ".join(tokens[start:stop]) for start, stop in pairwise(self.offsets.tolist())]

    def _tokens(self) -> list[str]:
        return np.array(self.vocabulary, dtype=object).take(self.ids).tolist()


def gather(
    values: np.ndarray, bounds: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Join ``values[bounds[r]:bounds[r + 1]]`` for ``r`` in ``rows``; also give the new bounds."""
    starts = bounds[rows]
    counts = bounds[1:][rows] - starts
    new_bounds = offsets_of(counts)
    positions = (starts - new_bounds[:-1]).repeat(counts)
    positions += np.arange(len(positions))
    return values[positions], new_bounds


def _non_ascii(tokens: list[str]) -> list[str]:
    return [token for token in tokens if not token.isascii()]


def _is_composed(token: str) -> bool:
    return len(token) > _MAX_COMPOSED or unicodedata.is_normalized("NFC", token)
