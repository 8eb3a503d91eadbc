"""Access to the columns of a pandas or polars table, an array or a list of rows."""

import copy
import sys
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from scipy import sparse

from skltext.ffm._cells import Cells, holds_number, objects

# Up to so many rows, fetching a frame's cells at once is faster than fetching each column.
_FEW_ROWS = 24


def _is_instance(X: Any, module: str, name: str) -> bool:
    """``isinstance``, for a library that may not be installed."""
    return isinstance(X, getattr(sys.modules.get(module), name, ()))


def is_pandas(X: Any) -> bool:
    return _is_instance(X, "pandas", "DataFrame")


def is_dask(X: Any) -> bool:
    return _is_instance(X, "dask.dataframe", "DataFrame")


def _as_frame(X: Any) -> Any:
    import narwhals.stable.v2 as nw

    return nw.from_native(X, eager_only=True)


def _as_csr(X: Any) -> Any:
    """The kernels check a matrix's column indices as they go, but trust its offsets."""
    try:  # SciPy's conversions trust everything.
        if X.format in ("csc", "bsr"):
            copy.copy(X).check_format()
        elif X.format == "coo":
            X = sparse.coo_array((X.data, X.coords), X.shape)
    except ValueError as error:
        raise ValueError(f"X is not a valid {X.format.upper()} matrix: {error}.") from None
    X = X.tocsr()
    offsets = X.indptr
    if X.ndim == 2 and (
        len(offsets) != X.shape[0] + 1
        or offsets[0] != 0
        or offsets[-1] > min(len(X.indices), len(X.data))
        or (offsets[1:] < offsets[:-1]).any()
    ):
        raise ValueError("X is not a valid CSR matrix: its indptr does not match its entries.")
    return X


def as_input(X: Any) -> Any:
    """``X`` as a data frame, a CSR matrix or a 2-D array, with at least one row and one column."""
    if sparse.issparse(X):
        X = _as_csr(X)
    elif _is_instance(X, "polars", "LazyFrame"):
        raise TypeError("X is a LazyFrame. Collect it, or give its batches to partial_fit.")
    elif isinstance(X, list | tuple) and X and all(isinstance(row, list | tuple) for row in X):
        if len(set(map(len, X))) > 1:
            raise ValueError("The rows of X differ in length. Put None where a value is missing.")
        X = objects(cell for row in X for cell in row).reshape(len(X), len(X[0]))
    elif not hasattr(X, "columns"):
        X = np.asarray(X)
    if len(X.shape) != 2:
        raise ValueError(
            f"Expected a 2D table, got {len(X.shape)}D input. Reshape your data: pass df[[name]] "
            "or array.reshape(-1, 1) for one column, and array.reshape(1, -1) for one row."
        )
    for size, what in zip(X.shape, ("sample(s)", "feature(s)"), strict=True):
        if size == 0:
            raise ValueError(f"X has 0 {what} (shape={X.shape}) while a minimum of 1 is required.")
    if not hasattr(X, "columns") and X.dtype.kind == "c":
        raise ValueError("Complex data not supported.")
    return X


def column_names(X: Any) -> list[Any] | None:
    """The labels of a frame's columns."""
    if is_pandas(X):
        return np.asarray(X.columns).tolist()
    return getattr(X, "column_names", None) or getattr(X, "columns", None)


def category_columns(X: Any) -> set[int]:
    """The positions of the columns whose dtype says that they are categories."""
    if isinstance(X, np.ndarray):
        return set()
    dtypes = X.dtypes if is_pandas(X) else _as_frame(X).schema.dtypes()
    return {i for i, dtype in enumerate(dtypes) if str(dtype).lower().startswith(("categ", "enum"))}


def take_rows(X: Any, rows: np.ndarray | slice) -> Any:
    if is_pandas(X):
        return X.iloc[rows]
    if sparse.issparse(X) and isinstance(rows, slice):
        start, stop, _ = rows.indices(X.shape[0])
        entries = slice(X.indptr[start], X.indptr[stop])
        part = sparse.csr_array((stop - start, X.shape[1]))  # Views, where SciPy would copy.
        part.indptr = X.indptr[start : stop + 1] - entries.start
        part.indices, part.data = X.indices[entries], X.data[entries]
        return part
    return _as_frame(X)[rows].to_native() if hasattr(X, "columns") else X[rows]


def _pandas_cells(column: Any) -> Cells:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind != "O":
        return Cells(column.to_numpy())
    if getattr(column.dtype, "tz", None) is not None:
        return Cells(column.dt.tz_convert(None).to_numpy())
    try:
        codes, values = column.factorize()
    except (TypeError, NotImplementedError):  # Lists cannot be hashed.
        return Cells(column.to_numpy(dtype=object))
    return Cells(np.asarray(values), codes)


def _polars_strings(column: Any) -> Cells:
    import polars as pl

    column = column.cast(pl.String)
    values = column.unique().drop_nulls()
    codes = column.cast(pl.Enum(values)).to_physical().cast(pl.Int64).fill_null(-1)
    return Cells(values.to_numpy(), codes.to_numpy())


def _frame_cells(column: Any) -> Cells:
    textual = str(column.dtype).startswith(("String", "Categorical", "Enum"))
    if textual and len(column) > 4000 and column.implementation.is_polars():
        return _polars_strings(column.to_native())
    codes = None
    if column.null_count():  # Taken out first, or large integers would be rounded to floats.
        present = ~column.is_null().to_numpy()
        codes, column = np.where(present, present.cumsum() - 1, -1), column.drop_nulls()
    boxed = column.dtype.is_nested() or str(column.dtype).endswith("Int128")  # NumPy has neither.
    return Cells(objects(column.to_list()) if boxed else column.to_numpy(), codes)


class Table:
    """The columns of what ``as_input`` returned, by position."""

    def __init__(self, X: Any) -> None:
        if sparse.issparse(X):
            raise TypeError(
                "X is a sparse matrix, but the model reads a table. Pass the same kind of input as "
                "to fit, or use fields= to say which field each column of a matrix belongs to."
            )
        self.n_rows, self.n_columns = X.shape
        if not isinstance(X, np.ndarray) and not is_pandas(X):
            X = _as_frame(X)
            if self.n_rows <= _FEW_ROWS:
                X = objects(cell for row in X.rows() for cell in row).reshape(self.n_rows, -1)
        elif is_pandas(X) and self.n_rows <= _FEW_ROWS:
            X = X.to_numpy(dtype=object)
        self._data = X

    def column(self, position: int) -> Cells:
        data = self._data
        if isinstance(data, np.ndarray):
            return Cells(data[:, position])
        if is_pandas(data):
            return _pandas_cells(data.iloc[:, position])
        return _frame_cells(data[:, int(position)])

    def read(self, positions: np.ndarray, convert: Callable[[Cells], np.ndarray]) -> np.ndarray:
        """Convert some columns, into an array with a row for each."""
        if isinstance(self._data, np.ndarray):
            cells = Cells(self._data.T[positions].ravel())
            return convert(cells).reshape(len(positions), self.n_rows)
        return np.stack([convert(self.column(position)) for position in positions])

    def may_hold_numbers(self, positions: np.ndarray) -> list[int]:
        """Which of these columns are not sure to be free of numbers. This is quick to tell."""
        data = self._data
        if isinstance(data, np.ndarray):
            found = self.read(positions, holds_number)
            return np.flatnonzero(found.any(axis=1)).tolist() if found.any() else []
        names = self._dtype_names(positions)
        return [i for i, name in enumerate(names) if not name.startswith("str")]

    def may_hold_strings(self, positions: list[int]) -> list[int]:
        """Those of these positions whose columns are not sure to be free of strings."""
        data = self._data
        if not positions:
            return []
        if isinstance(data, np.ndarray):
            cells = data.take(positions, 1).ravel().tolist() if data.dtype.kind in "OUT" else ()
            return positions if any(issubclass(t, str) for t in set(map(type, cells))) else []
        pairs = zip(positions, self._dtype_names(positions), strict=True)
        return [i for i, name in pairs if not name.startswith(("int", "uint", "float"))]

    def _dtype_names(self, positions: Iterable[int]) -> list[str]:
        data = self._data
        dtypes = list(data.dtypes) if is_pandas(data) else data.schema.dtypes()
        return [str(dtypes[position]).lower() for position in positions]
