"""Reading a source into a table, through a cache of memory-mappable files.

An entry is a table's arrays, each aligned to 64 bytes, followed by a JSON description, its length
and a checksum. It gets its name only once it is whole and on disk. The name holds the state of the
source, so a name never changes its content: joblib's workers open entries by name.
"""

import hashlib
import io
import json
import os
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple
from zlib import crc32

import numpy as np

from skltext.embedding._convert import to_table
from skltext.embedding._files import Source, read_rows, undecodable
from skltext.embedding._gensim import load_saved
from skltext.embedding._table import Table, index

_LAYOUT = 2  # Raise it when entries, or the result of reading a file, change.
_PAGE, _SAMPLED_PAGES = 4096, 64
_ABANDONED_SECONDS = 3600


class Loaded(NamedTuple):
    table: Table
    undecodable: list[str]
    fingerprint: str | None = None


def cache_folder(cache: bool | str | os.PathLike[str]) -> Path | None:
    """The folder that the ``cache`` argument and the environment choose, if any."""
    from platformdirs import user_cache_dir

    if not isinstance(cache, bool | np.bool_ | str | os.PathLike):
        raise ValueError(f"cache must be True, False or a folder; got {cache!r}.")
    given = cache if isinstance(cache, str | os.PathLike) else None
    folder = given or os.environ.get("SKLTEXT_CACHE_DIR")
    if not cache or folder == "off":
        return None
    try:
        root = Path(folder or user_cache_dir("skltext", appauthor=False)).expanduser().absolute()
    except RuntimeError:  # The user has no home folder, as in many containers.
        return None
    return root if given else root / "vectors"


def stamp(path: Path) -> str:
    """A string that changes when the file does, even if its size and date are kept."""
    with path.open("rb") as file:
        status = os.fstat(file.fileno())
        sample = _sample(file, status.st_size)
    return _hash(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino, sample)


class _Reserved:
    """Room for all the rows that a plain binary file can hold: far faster than a growing buffer."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._matrix = np.empty((0, 0), np.float32)
        self._n_rows = 0

    def write(self, rows: np.ndarray) -> None:
        if not self._n_rows:
            most = self._source.path.stat().st_size // (4 * rows.shape[1])
            self._matrix = np.empty((min(most, self._source.limit or most), rows.shape[1]), "f4")
        self._matrix[self._n_rows : self._n_rows + len(rows)] = rows
        self._n_rows += len(rows)

    def getbuffer(self) -> memoryview:
        return self._matrix[: self._n_rows].data


def read_in_memory(source: Source, verbose: bool) -> Loaded:
    if source.format in ("gensim", "fasttext"):
        return Loaded(to_table(load_saved(source), copy=False, limit=source.limit), [])
    bounded = source.format == "binary" and not source.is_compressed
    buffer = _Reserved(source) if bounded else io.BytesIO()
    keys, size = read_rows(source, buffer.write, verbose)
    matrix = np.frombuffer(buffer.getbuffer(), np.float32).reshape(-1, size)
    return Loaded(Table(matrix, **index(keys)), undecodable(keys))


def read_through(folder: Path, source: Source, verbose: bool) -> Loaded:
    """Map the source's entry, writing it first if need be. If that fails, read into memory."""
    state = stamp(source.path)
    family = _hash(_LAYOUT, source)
    entry = folder / f"{family}-{state}.vectors"
    with suppress(OSError, ValueError):
        return _map(entry)
    draft = folder / f"{family}-{uuid.uuid4().hex}.part"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with draft.open("x+b") as file:
            _write(file, source, verbose)
        if stamp(source.path) == state:
            draft.replace(entry)
            _remove_stale(entry, family)
            with suppress(ValueError):
                return _map(entry)
    except OSError:
        pass  # The folder is read-only or full. A fault of the source is raised again below.
    finally:
        with suppress(OSError):
            draft.unlink()
    return read_in_memory(source, verbose)


def _write(file: IO[bytes], source: Source, verbose: bool) -> None:
    matrix_hash = hashlib.sha256()

    def write(rows: np.ndarray) -> None:
        matrix_hash.update(rows.reshape(-1).data)
        file.write(rows.reshape(-1).data)

    if source.format == "fasttext":
        fields, examples = read_in_memory(source, verbose).table.fields(), []
        shape = fields["matrix"].shape
        write(fields.pop("matrix"))
    else:
        keys, size = read_rows(source, write, verbose)
        fields, examples, shape = index(keys), undecodable(keys), (len(keys), size)
        del keys
    layout = {
        "arrays": {"matrix": (np.dtype(np.float32).str, shape, 0)},
        "ngram_range": fields.pop("ngram_range", (0, 0)),
    }
    for name, array in fields.items():
        if array is not None:
            file.write(bytes(-file.tell() % 64))
            layout["arrays"][name] = (array.dtype.str, array.shape, file.tell())
            file.write(array.data)
    del fields
    file.flush()
    fingerprint = _view(np.memmap(file, mode="r"), layout).digest(matrix_hash)
    about = json.dumps({**layout, "undecodable": examples, "fingerprint": fingerprint})
    sample = _sample(file, file.seek(0, os.SEEK_END))
    file.seek(0, os.SEEK_END)
    file.write(about.encode())
    file.write(np.array([len(about), crc32(about.encode(), sample)], "<u4").data)
    file.flush()
    os.fsync(file.fileno())


def _map(entry: Path) -> Loaded:
    with entry.open("rb") as file:
        data = np.memmap(file, mode="r")
        length, checksum = np.frombuffer(data[-8:].tobytes(), "<u4").tolist()
        end = len(data) - 8 - length
        if end < 0 or crc32(data[end:-8].data, _sample(file, end)) != checksum:
            raise ValueError(f"{entry} is damaged.")
    about = json.loads(data[end:-8].tobytes())
    return Loaded(_view(data, about), about["undecodable"], about["fingerprint"])


def _view(data: np.ndarray, layout: dict[str, Any]) -> Table:
    views: dict[str, Any] = {
        name: np.ndarray(shape, dtype, data, offset)
        for name, (dtype, shape, offset) in layout["arrays"].items()
    }
    return Table(**views, ngram_range=tuple(layout["ngram_range"]))


def _sample(file: IO[bytes], size: int) -> int:
    """A checksum of pages spread over the first ``size`` bytes: of all of them, if they are few."""
    checksum = 0
    step = max(_PAGE, size // _SAMPLED_PAGES)
    for start in [*range(0, size, step), max(size - _PAGE, 0)]:
        file.seek(start)
        checksum = crc32(file.read(min(_PAGE, size - start)), checksum)
    return checksum


def _remove_stale(entry: Path, family: str) -> None:
    """Remove the entries of the source's earlier states, and drafts that a crash left behind."""
    for path in entry.parent.glob(f"{family}-*"):
        with suppress(OSError):
            idle = time.time() - path.stat().st_mtime
            if path != entry and (path.suffix == ".vectors" or idle > _ABANDONED_SECONDS):
                path.unlink()


def _hash(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:20]
