"""From a dense or sparse matrix to rows: a column is a feature, in the field given for it."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skltext._utils.state import VersionedState
from skltext.ffm._frames import as_input, column_names
from skltext.ffm._model import check_size, memory_limit
from skltext.ffm._rows import MAX_FEATURES, MAX_FIELDS, Rows

_COLUMN = np.dtype([("scale", np.float64), ("feature", np.int32), ("field", np.uint16)], align=True)
# What finding the scales takes at its peak.
_BYTES_PER_COLUMN = 100


def _csr_arrays(X: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The arrays of ``X`` in CSR form."""
    if not sparse.issparse(X) and not (isinstance(X, np.ndarray) and X.dtype.kind in "biuf"):
        try:
            X = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False)
        except (TypeError, ValueError) as error:
            raise ValueError(
                f"With a field for each column, X must hold numbers only ({error}). For a raw "
                "table, leave fields=None."
            ) from None
    if not sparse.issparse(X):
        present = X != 0
        places = np.flatnonzero(present)
        indptr = np.searchsorted(places, np.arange(0, X.size + 1, X.shape[1]))
        return indptr, places % X.shape[1], X[present].astype(np.float64, copy=False)
    X = as_input(X)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    data = X.data if X.dtype == np.float32 else X.data.astype(np.float64, copy=False)
    return X.indptr.astype(np.int64), np.ascontiguousarray(X.indices), np.ascontiguousarray(data)


def _field_names(fields: Any, n_columns: int) -> np.ndarray:
    if hasattr(fields, "fit") or np.shape(fields) != (n_columns,):
        raise ValueError(
            f"fields must be a ColumnTransformer, or give one field for each of the {n_columns} "
            f"columns of X; got {fields!r:.80}."
        )
    try:
        names = np.unique(fields)
    except TypeError:
        raise ValueError("The labels in fields must be all integers or all strings.") from None
    if len(names) > MAX_FIELDS:
        raise ValueError(f"There are {len(names):,} fields; the limit is {MAX_FIELDS:,}.")
    return names


class MatrixEncoder(VersionedState):
    """Scales the values so that a field's norm is about one, as that of a single id is."""

    def __init__(
        self, X: Any, weights: np.ndarray, *, fields: Any, n_buckets: int | None, k: int
    ) -> None:
        """``k`` is the number of components of the model to come, which must fit in memory."""
        from skltext.ffm._row_kernels import find_keys, matrix_moments

        n_columns = X.shape[1]
        names = np.zeros(1, int) if fields is None else _field_names(fields, n_columns)
        check_size(n_buckets or n_columns, len(names), k, 1)
        if n_columns > (most := int(min(MAX_FEATURES, memory_limit() / _BYTES_PER_COLUMN))):
            raise MemoryError(
                f"X has {n_columns:,} columns, and even with n_buckets the limit on this machine "
                f"is {most:,}. Hash them into fewer beforehand."
            )
        codes = np.zeros(n_columns, np.intp) if fields is None else np.searchsorted(names, fields)
        self.field_names = list(map(str, names.tolist()))
        self.labels = column_names(X)
        self.n_buckets = n_buckets or 0
        self.n_features = n_buckets or n_columns

        moments, presence = np.zeros((n_columns, 2)), np.zeros(len(names))
        matrix_moments(*_csr_arrays(X), codes, weights, moments, presence, np.full(len(names), -1))
        # A column of large values is first brought down to one, or it would silence its field.
        mass, squares = moments.T
        shrink = np.maximum(1, np.divide(squares, mass, out=np.ones(n_columns), where=mass > 0))
        norms = np.bincount(codes, squares / shrink, len(names))
        norms = np.divide(norms, presence, out=np.ones(len(names)), where=norms > 0)
        # Rounded, so that the order in which the rows were summed does not show.
        mantissas, exponents = np.frexp(np.sqrt(shrink * norms[codes]))
        self.columns = np.zeros(n_columns, _COLUMN)
        self.columns["scale"] = 1 / np.ldexp(mantissas.astype(np.float32).astype(float), exponents)
        self.columns["field"] = codes
        features = np.arange(n_columns, dtype=np.int32)[None]
        if n_buckets:
            keys, table = features.astype(np.uint64), np.zeros((1, 2), np.uint64)
            find_keys(table, n_buckets, keys, np.zeros(1, np.int64), features[0], features)
        self.columns["feature"] = features[0]

    @property
    def column_kinds(self) -> dict[Any, Any]:
        return {}

    def feature_names(self) -> list[str]:
        if self.n_buckets:
            return [f"<bucket {i}>" for i in range(self.n_buckets)]
        return list(map(str, self.labels or (f"x{i}" for i in range(self.n_features))))

    def transform(self, X: Any) -> Rows:
        from skltext.ffm._row_kernels import matrix_rows

        indptr, indices, data = _csr_arrays(X)
        rows = Rows.allocate(X.shape[0], indptr[-1])
        bad = matrix_rows(indptr, indices, data, self.columns, *rows)
        if bad >= 0 and np.isfinite(data[indptr[bad] : indptr[bad + 1]]).all():
            raise ValueError("X is not a valid CSR matrix: a column index is out of range.")
        if bad >= 0:
            raise ValueError(
                "X contains NaN or infinity. In a matrix, or the output of a transformer in "
                "fields, write an absent value as zero. Raw columns may have missing values."
            )
        return rows.trim()
