"""Encoded rows: what the encoders produce and the model consumes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

MAX_FIELDS = 2**16 - 1
MAX_FEATURES = 2**31 - 2


class Rows(NamedTuple):
    """Rows in CSR form. Each entry has a feature, a field and a value, as in libffm."""

    starts: np.ndarray  # int64
    features: np.ndarray  # int32
    fields: np.ndarray  # uint16
    values: np.ndarray  # float32

    @property
    def n_rows(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def allocate(cls, n_rows: int, n_entries: int) -> "Rows":
        """Room for a kernel to fill. Call ``trim`` afterwards."""
        entries = (np.empty(n_entries, dtype) for dtype in (np.int32, np.uint16, np.float32))
        return cls(np.zeros(n_rows + 1, np.int64), *entries)

    def take(self, order: np.ndarray) -> "Rows":
        lengths = self.starts[order + 1] - self.starts[order]
        starts = np.r_[0, lengths.cumsum()]
        entries = np.repeat(self.starts[order] - starts[:-1], lengths) + np.arange(starts[-1])
        return Rows(starts, *(array[entries] for array in self[1:]))

    def hashes(self, seeds: np.ndarray) -> np.ndarray:
        """A key for each row, the same for rows of the same content and seed."""
        from skltext.ffm._row_kernels import hash_rows

        keys = seeds.astype(np.uint64)
        hash_rows(self.starts, self.features, self.values.view(np.uint32), keys)
        return keys

    def trim(self) -> "Rows":
        end = self.starts[-1]
        return Rows(self.starts, self.features[:end], self.fields[:end], self.values[:end])


def stack_rows(parts: Sequence[Rows]) -> Rows:
    """The rows of each part, one part after another."""
    if len(parts) == 1:
        return parts[0]
    lengths = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
    entries = zip(*(part[1:] for part in parts), strict=True)
    return Rows(lengths.cumsum(), *map(np.concatenate, entries))


def join_rows(left: Rows, right: Rows, n_features: int, n_fields: int) -> Rows:
    """Put ``right`` beside ``left``, which has so many features and fields."""
    starts = left.starts + right.starts
    lengths = np.column_stack([np.diff(left.starts), np.diff(right.starts)]).ravel()
    from_right = np.repeat(np.tile([False, True], left.n_rows), lengths)
    joined = Rows.allocate(0, starts[-1])._replace(starts=starts)
    for out, a, b, shift in zip(
        joined[1:], left[1:], right[1:], (n_features, n_fields, 0), strict=True
    ):
        out[~from_right], out[from_right] = a, b + shift
    return joined
