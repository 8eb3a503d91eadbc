"""From a file, plain or compressed, to rows of vectors."""

import bz2
import codecs
import gzip
import lzma
import warnings
import zipfile
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count, filterfalse, islice
from pathlib import Path
from typing import IO, Any

import numpy as np

from skltext._utils.progress import progress_bar
from skltext.embedding._formats import FormatError, detect_format, read_blocks
from skltext.embedding._table import show

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_CHUNK_BYTES = 1 << 20
_SNIFFED_BYTES = 1 << 16
_QUIET_SECONDS = 2


@dataclass(frozen=True)
class Source:
    """A file, and the options that decide what is read from it."""

    path: Path
    format: str = "auto"
    member: str | None = None
    limit: int | None = None
    encoding: str = "utf-8"

    @property
    def is_zip(self) -> bool:
        return self.path.suffix.lower() == ".zip"

    @property
    def is_compressed(self) -> bool:
        return self.is_zip or self.path.suffix.lower() in _OPENERS

    @contextmanager
    def open(self) -> Iterator[tuple[IO[bytes], IO[bytes]]]:
        """The decompressed stream and the file under it. Damage raises a ValueError."""
        with ExitStack() as stack:
            file = stack.enter_context(self.path.open("rb"))
            stream: IO[bytes] = file
            name = self.path.name
            try:
                if self.is_zip:
                    archive = stack.enter_context(zipfile.ZipFile(file))
                    name = self.choose_member(archive)
                    stream = stack.enter_context(archive.open(name))
                elif self.member is not None:
                    raise FormatError("member names a file in a .zip, and this is not one")
                if opener := _OPENERS.get(Path(name).suffix.lower()):
                    stream = stack.enter_context(opener(stream))
                yield stream, file
            except FormatError as error:
                raise ValueError(f"Cannot read vectors from {self.path}: {error}.") from None
            except (EOFError, OSError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
                if getattr(error, "errno", None):  # The system failed, not the decompressor.
                    raise
                raise ValueError(
                    f"Cannot read vectors from {self.path}: it is cut off, damaged or not "
                    f"compressed as its name says ({error}). Fetch it again."
                ) from error

    def choose_member(self, archive: zipfile.ZipFile) -> str:
        names = [name for name in archive.namelist() if not name.endswith("/")]
        names = [name for name in names if not name.startswith("__MACOSX/")]
        chosen = [name for name in names if self.member in (None, name, Path(name).name)]
        if self.member in names:
            return str(self.member)
        if len(chosen) != 1:
            raise FormatError(
                f"choose one of its files with WordVectors.load(path, member=...): {names}"
            )
        return chosen[0]

    def detect_format(self) -> str:
        """The format that was named, else the one that the first bytes show."""
        if self.format != "auto":
            return self.format
        with self.open() as (stream, _):
            return detect_format(stream.read(_SNIFFED_BYTES))


def read_rows(
    source: Source, write: Callable[[Any], Any], verbose: bool
) -> tuple[list[bytes], int]:
    """Hand the vectors of the distinct words to ``write``; return the words and the size."""
    keys: dict[bytes, int] = {}  # the row at which each word first stood
    size = seen = 0
    total = source.path.stat().st_size
    options = {"unit": "B", "unit_scale": True, "delay": _QUIET_SECONDS, "leave": False}
    with (
        source.open() as (stream, file),
        progress_bar(source.path.name, total=total, show=verbose, **options) as bar,
        ThreadPoolExecutor(1) as reader,
    ):
        try:
            for words, matrix in read_blocks(_read_ahead(stream, reader), source.format):
                if source.encoding != "utf-8":
                    words = [_recode(word, source.encoding) for word in words]
                room = source.limit and source.limit - len(keys)
                firsts = np.fromiter(map(keys.setdefault, words, count(seen)), np.int64, len(words))
                fresh = (firsts == np.arange(seen, seen + len(words))).nonzero()[0][:room]
                write(matrix if len(fresh) == len(matrix) else matrix[fresh])
                seen += len(words)
                size = matrix.shape[1]
                bar.update(file.tell() - bar.n)
                if source.limit and len(keys) >= source.limit:
                    break
        except EOFError as error:
            if not keys:
                raise
            raise EOFError(f"the last word read is {show(next(reversed(keys)))}") from error
        if not keys:
            raise FormatError("it holds no vectors")
    return list(islice(keys, source.limit)), size


def _read_ahead(stream: IO[bytes], reader: Executor) -> Iterator[bytes]:
    """The stream's chunks. Each is read and decompressed while the one before is parsed."""
    coming = reader.submit(stream.read, _CHUNK_BYTES)
    while chunk := coming.result():
        coming = reader.submit(stream.read, _CHUNK_BYTES)
        yield chunk


def _recode(word: bytes, encoding: str) -> bytes:
    try:
        return word.decode(encoding).encode()
    except UnicodeError:
        raise FormatError(f"the word {word!r} is not in {encoding}; pass its encoding") from None


def undecodable(keys: list[bytes]) -> list[str]:
    """Up to three words that are not UTF-8."""
    wide = filterfalse(bytes.isascii, keys)
    broken = (key for key in wide if key.decode(errors="ignore").encode() != key)
    return [repr(key[:40]) for key in islice(broken, 3)]


def warn_undecodable(source: Source, examples: list[str]) -> None:
    # Not an error: the original word2vec cuts long words in the middle of a character.
    if examples:
        warnings.warn(
            f"Some words of {source.path} are not UTF-8, so no token will match them: "
            f"{', '.join(examples)}. If the file has another encoding, name it: "
            'WordVectors.load(path, encoding="latin-1").',
            UnicodeWarning,
            stacklevel=4,
        )


def check_encoding(encoding: str) -> str:
    """The canonical name of an encoding that agrees with ASCII."""
    name = codecs.lookup(encoding).name.removesuffix("-sig")
    if "0 \n".encode(name) != b"0 \n":
        raise ValueError(f"Vectors in {encoding} cannot be read; save the file as UTF-8.")
    return name
