"""From n-gram hits to a weighted sparse matrix."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config

_POWERS = {None: 0, "l1": 1, "l2": 2}
NORMS = tuple(_POWERS)


@dataclass(frozen=True)
class Weighting:
    """How counts become values."""

    dtype: np.dtype
    binary: bool = False
    sublinear: bool = False
    norm: str | None = None
    idf: np.ndarray = field(default_factory=lambda: np.zeros(0))

    def matrix(self, chunks: Iterable[tuple[np.ndarray, int]], n_columns: int) -> Any:
        """Build a CSR matrix from each chunk's hits (see ``_ngram_kernels``) and number of rows."""
        from skltext.text._ngram_kernels import weigh

        indices, data = np.empty(0, np.int32), np.empty(0, self.dtype)
        # A copy only if the array was mapped read-only, which would need a kernel of its own.
        idf, power = np.require(self.idf, np.float64, "W"), _POWERS[self.norm]
        n, all_ends = 0, [np.zeros(1, np.int64)]
        for hits, n_rows in chunks:
            hits.sort()
            if n + len(hits) > len(data):
                _resize(indices, data, n + n // 4 + len(hits))
            values, ends = np.empty(len(hits)), np.empty(n_rows, np.int64)
            added = weigh(hits, self.binary, self.sublinear, idf, power, indices[n:], values, ends)
            data[n : n + added] = values[:added]
            all_ends.append(ends + n)
            n += added
        _resize(indices, data, n)
        indptr: np.ndarray = np.concatenate(all_ends, dtype=index_dtype(n))
        container = (
            sparse.csr_array
            if get_config().get("sparse_interface") == "sparray"
            else sparse.csr_matrix
        )
        indices = indices.astype(indptr.dtype, copy=False)
        return container((data, indices, indptr), shape=(len(indptr) - 1, n_columns))


def index_dtype(n_entries: int) -> type:
    """32-bit indices where they suffice, since liblinear and libsvm take no others."""
    return np.int32 if n_entries <= np.iinfo(np.int32).max else np.int64


def checked_dtype(dtype: Any, *, whole_numbers: bool) -> np.dtype:
    """Raise unless ``dtype`` can hold the values."""
    allowed = ("float32", "float64", *(("int32", "int64") if whole_numbers else ()))
    if not any(np.dtype(name) == dtype for name in allowed):
        raise ValueError(f"dtype must be one of {', '.join(allowed)} here; got {dtype!r}.")
    return np.dtype(dtype)


def _resize(indices: np.ndarray, data: np.ndarray, size: int) -> None:
    """In place, so that the allocator can extend a large result without holding it twice."""
    indices.resize(size, refcheck=False)
    data.resize(size, refcheck=False)
