"""Taking, copying and joining rows of X, whatever container it comes in."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse

_MUTABLE_CELLS = (list, dict, set, np.ndarray)
# The usual readers of large text matrices, which are known never to write to X.
_READERS = ("ComplementNB", "MultinomialNB", "LinearSVC", "LinearSVR", "LogisticRegression")
_ONLY_NUMBERS = (
    "Only numbers can be passed through to a later level, but X holds raw text or other values "
    "there. Name the numeric columns, as in passthrough=['length'], or put a vectorizer such as "
    "TokenVectorizer before the stack in a Pipeline, or set passthrough=False."
)


def as_rows(X: Any) -> Any:
    """Return X as it is, or converted as little as it takes to pick rows from it."""
    if sparse.issparse(X):
        return X if X.format in ("csr", "csc") else X.tocsr()
    if isinstance(X, list | tuple | np.ndarray) or _is_frame_or_series(X):
        return X
    if isinstance(X, Iterator | range):
        return list(X)
    if hasattr(X, "collect") or hasattr(X, "compute"):
        raise TypeError("X is a lazy table. Call its collect() or compute() method first.")
    if hasattr(X, "__array__"):
        return np.asarray(X)
    if isinstance(X, str | bytes | Mapping | set) or not hasattr(X, "__iter__"):
        raise ValueError(
            f"X must hold one row per sample, but it is a single {type(X).__name__}. Pass a list "
            "of documents, an array, a sparse matrix or a DataFrame."
        )
    return list(X)


def count_rows(X: Any) -> int:
    return X.shape[0] if hasattr(X, "shape") else len(X)


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """The given rows, in the same kind of container. Token lists in it are still those of X."""
    if isinstance(X, list | tuple):
        return [X[row] for row in rows.tolist()]
    if hasattr(X, "iloc"):
        return X.take(rows)
    if _is_frame_or_series(X):
        return nw.from_native(X, eager_only=True, allow_series=True)[rows].to_native()
    return (X.tocsr() if sparse.issparse(X) and X.format not in ("csr", "csc") else X)[rows]


def may_overwrite(step: Any) -> bool:
    """Whether a step might work in place. Unless it is known not to, it might."""
    return not (type(step).__module__.startswith("sklearn.") and type(step).__name__ in _READERS)


def arrange_for_sparse_rows(model: Any) -> None:
    """Store a reader's weights by feature, or SciPy copies them all for each prediction."""
    for name in () if may_overwrite(model) else ("coef_", "feature_log_prob_"):
        if isinstance(weights := vars(model).get(name), np.ndarray):
            setattr(model, name, np.asfortranarray(weights))


def private_copy(X: Any) -> Any:
    """A copy that a step may overwrite, down to the token lists in it."""
    if isinstance(X, np.ndarray):
        return detach_cells(X.copy(order="K"))
    if isinstance(X, list):
        return detach_cells(list(X))
    if sparse.issparse(X) or hasattr(X, "iloc"):
        return detach_cells(X.copy())
    return copy.deepcopy(X)


def detach_cells(X: Any) -> Any:
    """Replace the token lists and dicts in X by copies, in place."""
    if isinstance(X, list):
        if _has_mutable_cells(X):
            X[:] = map(copy.copy, X)
    elif isinstance(X, np.ndarray):
        if X.dtype == object and _has_mutable_cells(X.flat):
            X[...] = _copy_each(X)
    elif hasattr(X, "iloc") and X.ndim == 1:
        if X.dtype == object and _has_mutable_cells(X.to_numpy()):
            X.iloc[:] = _copy_each(X.to_numpy())
    elif hasattr(X, "iloc"):
        for position, dtype in enumerate(X.dtypes):
            if dtype == np.dtype(object) and _has_mutable_cells(X.iloc[:, position].to_numpy()):
                X.isetitem(position, _copy_each(X.iloc[:, position].to_numpy()))
    return X


def as_numbers(X: Any) -> Any:
    """The part of X that is passed through to a later level, as a 2-D matrix."""
    if sparse.issparse(X):
        return X
    values = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
    if values.dtype == object and hasattr(X, "iloc"):
        values = X.to_numpy(dtype=object, na_value=np.nan)
    if values.dtype == object:
        text = (str, bytes, list, tuple, np.ndarray)
        if not any(issubclass(kind, text) for kind in set(map(type, values.flat))):
            try:
                values = values.astype(np.float64)
            except TypeError as error:  # Dates, dicts and the like.
                raise TypeError(f"{_ONLY_NUMBERS} ({error})") from None
    if values.dtype.kind not in "biuf":
        raise ValueError(_ONLY_NUMBERS)
    return values.reshape(len(values), -1)


def join_columns(blocks: list[Any]) -> Any:
    """Put matrices side by side. The result is sparse if one of them is."""
    if any(map(sparse.issparse, blocks)):
        return sparse.hstack(blocks, format="csr")
    return np.hstack(blocks)


def _is_frame_or_series(X: Any) -> bool:
    return nw.dependencies.is_into_dataframe(X) or nw.dependencies.is_into_series(X)


def _has_mutable_cells(cells: Any) -> bool:
    return any(issubclass(kind, _MUTABLE_CELLS) for kind in set(map(type, cells)))


_copy_each = np.frompyfunc(copy.copy, 1, 1)
