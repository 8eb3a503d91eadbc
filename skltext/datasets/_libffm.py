"""Files in libffm's format: ``label field:index:value field:index:value ...`` on each line."""

import codecs
import os
from collections.abc import Iterable, Iterator
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, check_consistent_length, check_scalar, column_or_1d

_BLOCK_BYTES = 1 << 20
# The array of fields has an entry for each column, which takes a gigabyte at this width.
MAX_COLUMNS = 2**28
_USE_BUCKETS = "Pass n_fields and n_buckets, which give each field a range of columns of its own."

Path = str | os.PathLike[str]
Data = tuple[sparse.csr_array, np.ndarray, np.ndarray]


def _open(path: Path, mode: str) -> Any:
    """A local file, compressed if its name says so."""
    from smart_open.compression import compression_wrapper

    path = os.path.expanduser(path)
    return compression_wrapper(open(path, mode), mode, filename=path)


class _Block(NamedTuple):
    """The rows parsed from a piece of a file."""

    path: Path
    labels: np.ndarray
    lines: np.ndarray
    ends: np.ndarray
    fields: np.ndarray
    indices: np.ndarray
    values: np.ndarray

    def refuse(self, bad: np.ndarray, problem: str) -> None:
        """Raise for the first entry that is ``bad``, if there is one."""
        if bad.any():
            entry = bad.argmax()
            line = self.lines[np.searchsorted(self.ends, entry, side="right")]
            where = f"{self.path}, line {line}, entry {self.fields[entry]}:{self.indices[entry]}"
            raise ValueError(f"{where}: {problem}")


def _read_lines(path: Path) -> Iterator[bytes]:
    """Many whole lines at a time, each ending in LF."""
    with _open(path, "rb") as file:
        rest = file.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
        while rest := rest + (more := file.read(max(_BLOCK_BYTES, len(rest)))):
            # A last CR may be half of a CRLF.
            end = max(rest.rfind(b"\n"), rest.rfind(b"\r", 0, -1)) + 1
            text, rest = (rest[:end], rest[end:]) if more else (rest + b"\n", b"")
            yield text.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in text else text


def _read_blocks(path: Path) -> Iterator[_Block]:
    from skltext.datasets._libffm_kernels import parse

    first_line = 1
    for text in _read_lines(path):
        # A row takes at least two bytes, and an entry six.
        rows = [np.empty(len(text) // 2, dtype) for dtype in (np.float64, np.int64, np.int64)]
        entries = [np.empty(len(text) // 6, dtype) for dtype in (np.int32, np.int64, np.float64)]
        n_rows, n_lines, good = parse(np.frombuffer(text, np.uint8), *rows, *entries)
        if not good:
            line = text.split(b"\n", n_lines + 1)[n_lines].decode(errors="replace")
            raise ValueError(
                f"{path}, line {first_line + n_lines}: expected 'label field:index:value ...' in "
                "UTF-8, with finite numbers, whole and not negative for field and index; got "
                f"{line[:200]!r}."
            )
        if n_rows:
            labels, lines, ends = (array[:n_rows].copy() for array in rows)
            filled = (array[: ends[-1]] for array in entries)
            yield _Block(path, labels, lines + first_line, ends, *filled)
        first_line += n_lines


class _Layout:
    """Which column an entry goes to, and each column's field."""

    def __init__(self, n_features: int | None, n_fields: int | None, n_buckets: int | None) -> None:
        sizes = {"n_features": n_features, "n_fields": n_fields, "n_buckets": n_buckets}
        for name, size in sizes.items():
            if size is not None:
                check_scalar(size, name, Integral, min_val=1, max_val=MAX_COLUMNS)
        if (n_fields is None) != (n_buckets is None) or (n_features and n_buckets):
            raise ValueError("Pass n_fields and n_buckets together, and then no n_features.")
        self.n_features, self.n_fields, self.n_buckets = n_features, n_fields or 0, n_buckets or 0
        if int(self.n_fields) * int(self.n_buckets) > MAX_COLUMNS:
            raise ValueError(f"n_fields times n_buckets must be at most {MAX_COLUMNS:,}.")
        self.owners = np.full(n_features or 0, -1, np.int32)
        self.width = n_features or self.n_fields * self.n_buckets

    def columns(self, block: _Block) -> np.ndarray:
        fields, indices = block.fields, block.indices
        if self.n_buckets:
            block.refuse(
                fields >= self.n_fields, f"the field is not below n_fields={self.n_fields}."
            )
            within = indices - indices // self.n_buckets * self.n_buckets  # Faster than %.
            return within.astype(np.int32) + fields * np.int32(self.n_buckets)
        if self.n_features:
            problem = f"the index is not below n_features={self.n_features}."
            block.refuse(indices >= self.n_features, problem)
        block.refuse(
            indices >= MAX_COLUMNS, f"the limit is {MAX_COLUMNS:,} columns. {_USE_BUCKETS}"
        )
        self.width = max(self.width, int(indices.max(initial=-1)) + 1)
        if self.width > len(self.owners):
            self.owners = np.pad(self.owners, (0, self.width), constant_values=-1)
        owners = self.owners[indices]
        if (owners != fields).any():
            new = np.flatnonzero(owners < 0)[::-1]
            self.owners[indices[new]] = fields[new]
            problem = f"this index was in another field before. {_USE_BUCKETS}"
            block.refuse(self.owners[indices] != fields, problem)
        return indices.astype(np.int32)

    def fields(self) -> np.ndarray:
        if self.n_buckets:
            return np.repeat(np.arange(self.n_fields, dtype=np.int32), self.n_buckets)
        # A column that is never used goes with the used one before it, or else with the first.
        owners = self.owners[: self.width]
        used = np.flatnonzero(owners >= 0)
        if not len(used):
            return np.zeros(self.width, np.int32)
        return np.repeat(owners[used], np.diff(used[1:], prepend=0, append=self.width))


class _Piece(NamedTuple):
    """Rows on their way into a matrix."""

    labels: np.ndarray
    lengths: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    def cut(self, n_rows: int) -> tuple["_Piece", "_Piece"]:
        n_entries = self.lengths[:n_rows].sum()
        cuts = list(zip(self, (n_rows, n_rows, n_entries, n_entries), strict=True))
        return _Piece(*(a[:at] for a, at in cuts)), _Piece(*(a[at:] for a, at in cuts))


def _read_pieces(path: Path, layout: _Layout) -> Iterator[_Piece]:
    for block in _read_blocks(path):
        lengths = np.diff(block.ends, prepend=0)
        yield _Piece(block.labels, lengths, layout.columns(block), block.values.copy())


def _assemble(pieces: list[_Piece], fields: np.ndarray) -> Data:
    """Join the pieces, and empty their list."""
    labels, lengths, columns, values = map(np.concatenate, zip(*pieces, strict=True))
    pieces.clear()
    indptr = np.r_[0, lengths.cumsum()].astype(np.int32 if len(values) < 2**31 else np.int64)
    X = sparse.csr_array((values, columns, indptr), (len(labels), len(fields)))
    X.sum_duplicates()
    return X, labels, fields


def load_libffm(
    path: Path | Iterable[Path],
    *,
    n_features: int | None = None,
    n_fields: int | None = None,
    n_buckets: int | None = None,
) -> Any:
    """Read a file in libffm's format, or several that share their columns.

    Parameters
    ----------
    path : path or list of paths
        A local file, which may be compressed (``.gz``, ``.bz2``, ``.xz``). Give training and test
        files in one list, so that they get the same columns and fields.
    n_features : int, default=None
        The number of columns. By default, one more than the largest index.
    n_fields : int, default=None
        The number of fields; see `n_buckets`.
    n_buckets : int, default=None
        With `n_fields`, an entry goes to column ``field * n_buckets + index % n_buckets``. Use this
        if indices are huge, or if one index occurs in several fields.

    Returns
    -------
    X : csr_array of shape (n_samples, n_features)
        The values. Those of an index that is repeated in a line are added.
    y : ndarray of shape (n_samples,)
        The labels, as floats.
    fields : ndarray of shape (n_features,)
        The field of each column, for the estimators' `fields` parameter. For a list of paths, the
        result is a list of such triples.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skltext.datasets import load_libffm
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "clicks.ffm")
    ...     _ = path.write_text("1 0:0:1 1:2:0.5\\n0 0:1:1 1:2:2\\n")
    ...     X, y, fields = load_libffm(path)
    >>> X.toarray()
    array([[1. , 0. , 0.5],
           [0. , 1. , 2. ]])
    >>> y.tolist(), fields.tolist()
    ([1.0, 0.0], [0, 0, 1])
    """
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    layout = _Layout(n_features, n_fields, n_buckets)
    files = [list(_read_pieces(each, layout)) for each in paths]
    for each, pieces in zip(paths, files, strict=True):
        if not pieces:
            raise ValueError(f"{each} holds no rows.")
    fields = layout.fields()
    loaded = [_assemble(pieces, fields) for pieces in files]
    return loaded[0] if isinstance(path, str | os.PathLike) else loaded


def iter_libffm(
    path: Path,
    chunk_size: int = 50_000,
    *,
    n_features: int | None = None,
    n_fields: int | None = None,
    n_buckets: int | None = None,
) -> Iterator[Data]:
    """Read a file in libffm's format chunk by chunk, in constant memory.

    All chunks have the same columns and fields. Without `n_fields` and `n_buckets`, the file is
    read once beforehand to find them.

    Parameters
    ----------
    path : path
        A local file, which may be compressed.
    chunk_size : int, default=50_000
        The number of rows in each chunk but the last.
    n_features : int, default=None
        As for :func:`load_libffm`.
    n_fields : int, default=None
        As for :func:`load_libffm`.
    n_buckets : int, default=None
        As for :func:`load_libffm`.

    Yields
    ------
    X : csr_array of shape (chunk_size, n_features)
        The values.
    y : ndarray of shape (chunk_size,)
        The labels.
    fields : ndarray of shape (n_features,)
        The field of each column.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skltext.datasets import iter_libffm
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "clicks.ffm")
    ...     _ = path.write_text("1 0:0:1 1:2:1\\n" * 5)
    ...     [X.shape for X, y, fields in iter_libffm(path, chunk_size=3)]
    [(3, 3), (2, 3)]
    """
    check_scalar(chunk_size, "chunk_size", Integral, min_val=1)
    layout = _Layout(n_features, n_fields, n_buckets)
    if n_buckets is None:
        if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
            raise ValueError(f"{path} cannot be read twice. {_USE_BUCKETS}")
        for block in _read_blocks(path):
            layout.columns(block)
    fields, waiting, room = layout.fields(), [], chunk_size
    for piece in _read_pieces(path, layout):
        while len(piece.labels) >= room:
            head, piece = piece.cut(room)
            waiting.append(head)
            del head
            yield _assemble(waiting, fields)
            room = chunk_size
        waiting.append(piece)
        room -= len(piece.labels)
    if room < chunk_size:
        yield _assemble(waiting, fields)


def dump_libffm(X: Any, y: Any, path: Path, fields: Any = None) -> None:
    """Write a matrix in libffm's format. Zeros are left out.

    Parameters
    ----------
    X : array or sparse matrix of shape (n_samples, n_features)
        The values. A column's position is its index in the file.
    y : array-like of shape (n_samples,)
        The labels, as numbers.
    path : path
        A local file, compressed if its name ends in ``.gz``, ``.bz2`` or ``.xz``.
    fields : array-like of shape (n_features,), default=None
        The field of each column, as integers from zero. By default, each column of a dense array is
        a field, and a sparse matrix is one field.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skltext.datasets import dump_libffm
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "clicks.ffm")
    ...     dump_libffm([[1, 0, 0.5], [0, 1, 2]], [1, 0], path, fields=[0, 0, 1])
    ...     print(path.read_text(), end="")
    1 0:0:1 1:2:0.5
    0 0:1:1 1:2:2
    """
    from skltext.datasets._libffm_kernels import print_rows

    if not isinstance(path, str | os.PathLike):
        raise TypeError("The third argument is the path: dump_libffm(X, y, path, fields).")
    X = check_array(X, accept_sparse="csr", dtype=(np.float64, np.float32), input_name="X")
    y = column_or_1d(check_array(y, ensure_2d=False, dtype=np.float64, input_name="y"))
    check_consistent_length(X, y)
    if fields is None:
        fields = np.zeros(X.shape[1], int) if sparse.issparse(X) else np.arange(X.shape[1])
    fields = np.asarray(fields)
    if fields.shape != X.shape[1:] or fields.dtype.kind not in "iu" or fields.min() < 0:
        raise ValueError(f"fields must be {X.shape[1]} integers from zero, one for each column.")
    fields, X = fields.astype(np.int64), sparse.csr_array(X)
    X.check_format()
    step = max(1, X.shape[0] * 2**18 // (X.nnz + X.shape[0]))
    with _open(path, "wb") as file:
        for start in range(0, X.shape[0], step):
            part, labels = X[start : start + step].copy(), y[start : start + step]
            part.eliminate_zeros()
            distinct = [np.unique(numbers) for numbers in (labels, part.data)]
            texts = [str(number).removesuffix(".0") for some in distinct for number in some]
            spelled = np.array(texts, "S").view(np.uint8).reshape(len(texts), -1)
            out = np.empty((part.nnz + len(labels)) * (spelled.shape[1] + 42), np.uint8)
            size = print_rows(
                part.indptr.astype(np.int64),
                fields[part.indices],
                part.indices.astype(np.int64),
                np.searchsorted(distinct[0], labels),
                np.searchsorted(distinct[1], part.data) + len(distinct[0]),
                spelled,
                out,
            )
            file.write(out[:size].data)
