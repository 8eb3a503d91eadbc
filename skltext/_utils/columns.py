"""Choosing columns of a table by the rules of ``ColumnTransformer``."""

from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse


class Columns(NamedTuple):
    """A resolved choice. Two spellings of the same columns compare equal."""

    positions: int | range | tuple[int, ...]  # A lone integer selects a 1-D column.
    names: tuple[str, ...] | None  # Known if the table's columns had names.


def column_names(X: Any) -> list[str] | None:
    """The column names of a DataFrame, if they are all strings."""
    names = list(getattr(X, "column_names" if hasattr(X, "num_rows") else "columns", ()))
    return names if names and all(isinstance(name, str) for name in names) else None


def resolve_columns(X: Any, key: Any) -> Columns:
    """Resolve a name, a position, a list or slice of either, a mask, or a callable giving one."""
    X = _as_table(X)
    key = key(X) if callable(key) else key
    names, width = column_names(X), X.shape[1]
    if isinstance(key, slice):
        start, stop = key.start, key.stop
        if isinstance(start, str):
            [start] = _find([start], names)
        if isinstance(stop, str):
            stop = _find([stop], names)[0] + 1  # A slice of names includes its end.
        positions = np.arange(width)[start : stop : key.step]
    else:
        positions = _listed_positions([key] if np.ndim(key) == 0 else list(key), names, width)
    chosen = None if names is None else tuple(names[position] for position in positions)
    if not isinstance(key, slice) and np.ndim(key) == 0:
        return Columns(int(positions[0]), chosen)
    if len(positions) and (np.diff(positions) == 1).all():
        return Columns(range(positions[0], positions[-1] + 1), chosen)
    return Columns(tuple(positions.tolist()), chosen)


def select_columns(X: Any, columns: Columns) -> Any:
    """Take the columns, by name where both tables have names. The result may be a view."""
    X = _as_table(X)
    key: Any = columns.positions
    if columns.names is not None and (names := column_names(X)) is not None:
        found = _find(list(columns.names), names)
        key = found[0] if isinstance(key, int) else found
    elif isinstance(key, range):
        key = slice(key.start, key.stop)
    elif isinstance(key, tuple):
        key = list(key)
    if sparse.issparse(X):
        return X[:, [key] if isinstance(key, int) else key]
    if hasattr(X, "iloc"):
        return X.iloc[:, key]
    if nw.dependencies.is_into_dataframe(X):
        return nw.from_native(X, eager_only=True)[:, key].to_native()
    return X[:, key]


def _as_table(X: Any) -> Any:
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)
        if all(issubclass(kind, int | float | np.number) for kind in set(map(type, X.flat))):
            X = np.array(X.tolist())
    if len(X.shape) != 2:
        raise ValueError(
            f"Columns can only be chosen from a table, but X has shape {X.shape}. Reshape your "
            "data, or pass a DataFrame."
        )
    return X


def _listed_positions(keys: list[Any], names: list[str] | None, width: int) -> np.ndarray:
    if all(isinstance(key, str) for key in keys):
        return np.array(_find(keys, names) if keys else [], dtype=int)
    array = np.asarray(keys)
    if array.dtype == bool and array.shape == (width,):
        return np.flatnonzero(array)
    if array.dtype.kind not in "iu" or array.ndim != 1:
        raise ValueError(
            "Choose columns by a name, a position, a list or slice of either, a mask with one "
            f"entry for each of the {width} columns, or a callable; got {keys[:10]}."
        )
    if array.min() < -width or array.max() >= width:
        raise ValueError(f"X has {width} columns, so not all of the positions {keys[:10]} exist.")
    return array % width


def _find(wanted: list[str], names: list[str] | None) -> list[int]:
    if names is None:
        raise ValueError(
            f"The columns {wanted[:10]} are chosen by name, but X has no column names. Pass a "
            "DataFrame, or choose by position."
        )
    position = {name: index for index, name in enumerate(names)}
    if missing := [name for name in wanted if name not in position]:
        raise ValueError(f"X lacks the columns {missing[:10]}. It has {names[:50]}.")
    if len(position) < len(names) and (twice := [n for n in wanted if names.count(n) > 1]):
        raise ValueError(f"X has several columns named {twice[0]!r}. Rename them.")
    return [position[name] for name in wanted]
