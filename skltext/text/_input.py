"""The input rule: what every text step accepts, and the container that it answers in."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from functools import cached_property
from numbers import Number
from typing import Any, TypeVar

import numpy as np
from joblib import Parallel, delayed
from narwhals import dependencies as frames
from scipy import sparse

from skltext._utils.cores import count_threads
from skltext.text._corpus import Corpus
from skltext.text._spelling import gather, lengths_of, offsets_of, spans

T = TypeVar("T")

_BLOCK = 1 << 24  # Characters, or tokens, that are worked on at a time.
_SMALLEST_THREAD_BLOCK = 1 << 16
_EXPECTED = "Pass one column of documents: a list or Series of strings, or of token lists."


class Documents:
    """One column of documents, checked against the input rule.

    Attributes
    ----------
    items : list
        A string or a sequence of tokens for each row.
    is_list : bool or ndarray of bool
        Whether the documents are token lists; one flag a row where there are both forms.
    """

    def __init__(self, X: Any) -> None:
        self._column = _only_column(X)
        self.items = _cells(self._column)
        forms = set(map(type, self.items))
        self.is_list: bool | np.ndarray = forms == {list}
        if not (forms <= {str} or self.is_list):
            cells = [_document(cell, row) for row, cell in enumerate(self.items)]
            forms = set(map(type, cells))
            self.is_list = list in forms
            self.items = [([] if self.is_list else "") if c is None else c for c in cells]
            if self.is_list and str in forms:
                self.is_list = np.array([type(item) is list for item in self.items])

    def __len__(self) -> int:
        return len(self.items)

    @cached_property
    def corpus(self) -> Corpus:
        """All the documents as one corpus. Once this is read, ``map`` reuses it."""
        return self._read(0, len(self))

    def map(self, function: Callable[[Corpus, slice], T], n_jobs: int | None = None) -> list[T]:
        """Call ``function`` with each block of documents and its rows, on ``n_jobs`` threads."""
        if "corpus" in self.__dict__:
            return [function(self.corpus, slice(0, len(self)))]
        if len(self) == 1:
            return [function(self._read(0, 1), slice(0, 1))]
        offsets = offsets_of(lengths_of(self.items))
        threads = count_threads(n_jobs)
        share = max((int(offsets[-1]) + len(self)) // threads + 1, _SMALLEST_THREAD_BLOCK)
        blocks = spans(offsets, min(_BLOCK, share))

        def run(start: int, stop: int) -> T:
            return function(self._read(start, stop), slice(start, stop))

        if threads == 1 or len(blocks) == 1:
            return [run(*block) for block in blocks]
        return Parallel(threads, require="sharedmem")(delayed(run)(*block) for block in blocks)

    def wrap(self, documents: Iterable) -> Any:
        """Output documents, one a row: a Series if the input was one, else an object array."""
        column = self._column
        if frames.is_polars_series(column):
            polars, documents = frames.get_polars(), list(documents)
            forms = set(map(type, documents))
            dtype = polars.List(polars.String) if list in forms else polars.String
            return polars.Series(column.name, documents, polars.Object if len(forms) > 1 else dtype)
        values = np.fromiter(documents, dtype=object, count=len(self))
        if frames.is_pandas_series(column):
            return frames.get_pandas().Series(values, column.index, object, column.name)
        return values

    def _read(self, start: int, stop: int) -> Corpus:
        items = self.items[start:stop]
        if not isinstance(self.is_list, np.ndarray):
            return _read_lists(items, start) if self.is_list else Corpus.from_strings(items)
        lists = _read_lists([item if type(item) is list else [] for item in items], start)
        strings = Corpus.from_strings([item if type(item) is str else "" for item in items])
        ids, offsets = gather(
            np.concatenate([lists.ids, strings.ids + len(lists.vocabulary)]),
            np.concatenate([lists.offsets[:-1], strings.offsets + len(lists.ids)]),
            (np.arange(len(items)) + len(items) * ~self.is_list[start:stop]).astype(np.int32),
        )
        both = Corpus(lists.spelling.followed_by(strings.spelling), ids, offsets).compact()
        both.supplied = True
        return both


def _only_column(X: Any) -> Any:
    if isinstance(X, list):
        return X
    if isinstance(X, str | bytes):
        form = "a single string" if isinstance(X, str) else "bytes"
        remedy = "[text]" if isinstance(X, str) else "[data.decode()]"
        raise ValueError(f"X is {form}. {_EXPECTED} For one document, pass the list {remedy}.")
    if sparse.issparse(X):
        raise ValueError(f"X is a sparse matrix. {_EXPECTED} Text steps go before the vectorizer.")
    if frames.is_polars_lazyframe(X):
        raise ValueError(f"X is a LazyFrame. {_EXPECTED} Call collect() on it first.")
    if frames.is_pyarrow_table(X) and X.num_columns == 1:
        return X.column(0)
    if not hasattr(X, "shape") and hasattr(X, "__array__"):
        X = np.asarray(X)
    shape: Any = getattr(X, "shape", (None,))
    if isinstance(X, Mapping | Set) or not (isinstance(X, Iterable) or shape[1:]) or not shape:
        raise ValueError(f"X is of type {type(X).__name__}, which has no rows. {_EXPECTED}")
    if len(shape) == 1:
        return X
    if len(shape) > 2 or shape[1] != 1:
        raise ValueError(
            f"X is a table of shape {tuple(shape)}, and a text step reads one column. Pass that "
            'column, or choose it with ColumnTransformer([("text", step, "column_name")]).'
        )
    if hasattr(X, "iloc"):
        return X.iloc[:, 0]
    return X.to_series() if frames.is_polars_dataframe(X) else np.asarray(X)[:, 0]


def _cells(column: Any) -> list:
    if isinstance(column, list):
        return column
    if frames.is_pandas_series(column):
        column = column.to_numpy(None if column.dtype.kind == "f" else object)
    if isinstance(column, np.ndarray) and column.dtype.kind in "OUT":
        return column.tolist()
    if frames.is_polars_series(column):
        return list(column.to_numpy()) if column.dtype.is_float() else column.to_list()
    return column.to_pylist() if hasattr(column, "to_pylist") else list(column)


def _document(cell: Any, row: int) -> str | list | None:
    if isinstance(cell, str):
        return str.__str__(cell)  # A plain str, also for a subclass such as numpy.str_.
    if isinstance(cell, np.ndarray) and cell.ndim == 1:
        return cell.tolist()
    if frames.is_polars_series(cell):  # What iterating over a polars column of lists gives.
        return cell.to_list()
    if isinstance(cell, Sequence) and not isinstance(cell, bytes | bytearray):
        return list(cell)
    return _text(cell, row)


def _text(value: Any, row: int) -> str | None:
    """The text of a single value, or None if it is missing."""
    pandas = frames.get_pandas()
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return None
    if isinstance(value, float | np.floating):
        # One gap turns a column of integers into floats, so 5.0 must read as 5.
        return None if value != value else np.format_float_positional(value, trim="-")
    if isinstance(value, str | Number | np.bool_):
        return str(value)
    if isinstance(value, bytes | bytearray):
        raise ValueError(f"Row {row} of X holds bytes. Decode them to a string: data.decode().")
    raise TypeError(f"Row {row} of X holds a {type(value).__name__}, not text. {_EXPECTED}")


def _read_lists(items: list, first_row: int) -> Corpus:
    try:
        return Corpus.from_lists(items)
    except TypeError:  # Some token is not a string. Looking for one up front would cost a pass.
        rows = enumerate(items, first_row)
        return Corpus.from_lists([[_text(t, row) or "" for t in tokens] for row, tokens in rows])
