"""Many tokens in one array, for work that needs no Python string for each."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import chain, pairwise
from types import ModuleType
from typing import NamedTuple

import numpy as np

from skltext.text._characters import decode, encode

SPARE = 16  # Kernels read code points in blocks of this many, past the end of a token.


class Spelling(NamedTuple):
    """Tokens as code points: token ``t`` and a space are ``codes[bounds[t]:bounds[t + 1]]``.

    At least ``SPARE`` code points of any value follow the last one.
    """

    codes: np.ndarray  # uint32
    bounds: np.ndarray  # int64

    @classmethod
    def of(cls, tokens: Iterable[str]) -> Spelling:
        """Spell tokens, or runs of tokens that are already joined by spaces."""
        return cls.of_text(" ".join(chain(tokens, [""])))

    @classmethod
    def of_text(cls, text: str) -> Spelling:
        """Spell the tokens of a text in which a space follows each."""
        codes = encode(text + "." * SPARE)
        return cls(codes, kernels().find_bounds(codes))

    @property
    def size(self) -> int:
        """The number of tokens."""
        return len(self.bounds) - 1

    def text(self) -> str:
        """Each token and a space."""
        return decode(self.codes[: self.bounds[-1]])

    def holding(self, chosen: np.ndarray) -> np.ndarray:
        """The tokens that hold a code point which is true in the table ``chosen``."""
        return kernels().find_holders(*self, chosen)

    def take(self, rows: np.ndarray) -> Spelling:
        """These tokens, in this order."""
        return Spelling(*kernels().gather(*self, rows, SPARE))

    def strings(self, rows: np.ndarray) -> list[str]:
        """These tokens, as strings."""
        return split_tokens(self.take(rows.astype(np.int32)).text()) if len(rows) else []

    def replace(self, rows: np.ndarray, tokens: list[str]) -> Spelling:
        """Put ``tokens[i]`` in place of token ``rows[i]``."""
        if not tokens:
            return self
        order = np.arange(self.size, dtype=np.int32)
        order[rows] = np.arange(self.size, self.size + len(rows))
        return self.followed_by(Spelling.of(tokens)).take(order)

    def followed_by(self, other: Spelling) -> Spelling:
        """The tokens of both."""
        end = self.bounds[-1]
        codes = np.concatenate([self.codes[:end], other.codes])
        return Spelling(codes, np.concatenate([self.bounds[:-1], other.bounds + end]))


def gather(values: np.ndarray, bounds: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Join ``values[bounds[r]:bounds[r + 1]]`` for ``r`` in ``rows``; also give the new bounds."""
    joined, new_bounds = kernels().gather(values.view(np.uint32), bounds, rows, 0)
    return joined.view(values.dtype), new_bounds


def split_tokens(text: str) -> list[str]:
    """The tokens of a text in which a space follows each."""
    tokens = text.split(" ")
    tokens.pop()
    return tokens


def lengths_of(items: Sequence) -> np.ndarray:
    """The length of each item."""
    return np.fromiter(map(len, items), np.int64, len(items))


def offsets_of(counts: np.ndarray) -> np.ndarray:
    """Where each of consecutive runs of these lengths starts, and where the last ends."""
    offsets = np.zeros(len(counts) + 1, dtype=np.int64)
    np.add.accumulate(counts, dtype=np.int64, out=offsets[1:])
    return offsets


def spans(offsets: np.ndarray, target: int) -> list[tuple[int, int]]:
    """Cut the items between ``offsets`` into one or more spans of about ``target`` in size."""
    n_items = len(offsets) - 1
    if n_items <= 1 or offsets[-1] + n_items <= target:
        return [(0, n_items)]
    groups = (offsets[1:] + np.arange(n_items)) // target
    return list(pairwise([0, *(np.flatnonzero(groups[1:] != groups[:-1]) + 1).tolist(), n_items]))


@cache
def kernels() -> ModuleType:
    """The compiled passes, which load numba when first needed."""
    from skltext.text import _scan_kernels

    return _scan_kernels
