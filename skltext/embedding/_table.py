"""Words, their vectors and a hash index, all in flat arrays that can be memory-mapped."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import pairwise
from typing import Any
from zlib import crc32

import numpy as np

MAX_WORDS = 10**9  # The index has two buckets a word, and counts in int32.

# The table of the CRC-32 that zlib computes.
_CRC_LIST = [crc32(bytes([byte]), 0xFFFFFFFF) ^ 0xFFFFFFFF for byte in range(256)]
_CRC = np.array(_CRC_LIST, np.int64)


def search(
    data: bytes,
    separator: int,
    found: Any,
    crc: Any,
    text: Any,
    offsets: Any,
    buckets: Any,
    rows: Any,
) -> None:
    """Write the row of each word of ``data``, or -1, to ``found``.

    Runs compiled for a batch, and as it stands for one word, which so need not wait for numba.
    """
    start = 0
    for word in range(len(found)):
        end, state = start, 0xFFFFFFFF
        while end < len(data) and data[end] != separator:
            state = crc[(state ^ data[end]) & 255] ^ (state >> 8)
            end += 1
        bucket = (state ^ 0xFFFFFFFF) % (len(buckets) - 1)
        found[word] = -1
        for place in range(buckets[bucket], buckets[bucket + 1]):
            row = rows[place]
            at, shift = start, offsets[row] - start
            if offsets[row + 1] - shift == end:
                while at < end and text[at + shift] == data[at]:
                    at += 1
                if at == end:
                    found[word] = row
        start = end + 1


@cache
def _compiled_search() -> Any:
    from skltext.embedding._kernels import search

    return search


@dataclass(frozen=True, eq=False)
class Table:
    """Distinct words and their vectors. The layout and the hash function are stored in pickles."""

    matrix: np.ndarray  # float32, a row per word
    text: np.ndarray  # uint8: the words in UTF-8, end to end
    offsets: np.ndarray  # int64: word i is text[offsets[i]:offsets[i + 1]]
    buckets: np.ndarray  # int32: the words of hash h are rows[buckets[h]:buckets[h + 1]]
    rows: np.ndarray  # int32
    ngrams: np.ndarray | None = None  # float32: fastText's vectors of hashed character n-grams
    ngram_range: tuple[int, int] = (0, 0)

    @cached_property
    def _views(self) -> list[Any]:
        # Python reads single items from a memoryview several times faster than from an array.
        arrays = self.text, self.offsets, self.buckets, self.rows
        return [np.require(array, requirements="A").data for array in arrays]

    @cached_property
    def _arrays(self) -> list[np.ndarray]:
        return [read_only(np.asarray(view)) for view in self._views]

    def find(self, word: str) -> int:
        """The row of a word, or -1."""
        found = [-1]
        search(word.encode("utf-8", "surrogatepass"), -1, found, _CRC_LIST, *self._views)
        return found[0]

    def find_tokens(self, text: str, n_tokens: int) -> np.ndarray:
        """The row of each of the tokens that spaces separate, or -1."""
        found = np.empty(n_tokens, np.int64)
        _compiled_search()(text.encode("utf-8", "surrogatepass"), 32, found, _CRC, *self._arrays)
        return found

    def encoded(self, rows: Iterable[int] | None = None) -> Iterator[bytes]:
        """The encoded words of the given rows, or of all."""
        text, offsets = self._views[:2]
        spans = pairwise(offsets) if rows is None else ((offsets[i], offsets[i + 1]) for i in rows)
        return (bytes(text[start:end]) for start, end in spans)

    def compose(self, words: Sequence[str]) -> np.ndarray:
        """The mean vector of each word's character n-grams, as fastText computes it."""
        from gensim.models.fasttext import ft_ngram_hashes
        from scipy.sparse import csr_array

        assert self.ngrams is not None
        hashes = [
            ft_ngram_hashes(
                word.encode(errors="replace").decode(), *self.ngram_range, len(self.ngrams)
            )
            for word in words
        ]
        sizes = np.array([len(row) for row in hashes], np.int64)
        shares = np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
        columns = np.array([value for row in hashes for value in row], np.int64)
        starts = np.concatenate([[0], sizes.cumsum()])
        return csr_array((shares, columns, starts), (len(words), len(self.ngrams))) @ self.ngrams

    def fields(self) -> dict[str, Any]:
        """The arguments that build this table again."""
        return {name: getattr(self, name) for name in self.__dataclass_fields__}

    def equals(self, other: "Table") -> bool:
        """Whether both hold the same. Compares a piece at a time, to need little memory."""
        for ours, theirs in zip(self.fields().values(), other.fields().values(), strict=True):
            if np.shape(ours) != np.shape(theirs):
                return False
            pieces = (np.array_split(np.ravel(v), np.size(v) // 2**20 + 1) for v in (ours, theirs))
            if not all(map(np.array_equal, *pieces)):
                return False
        return True

    @property
    def nbytes(self) -> int:
        return sum(getattr(value, "nbytes", 0) for value in self.fields().values())

    @property
    def mapped_file(self) -> np.memmap | None:
        """The mapping that the matrix lies in, if any."""
        array: Any = self.matrix
        while isinstance(array.base, np.ndarray):
            array = array.base
        return array if isinstance(array, np.memmap) and array.filename else None

    def is_intact(self) -> bool:
        """False if the matrix is mapped from a file that has since been removed or cut."""
        mapped = self.mapped_file
        try:
            return mapped is None or os.path.getsize(str(mapped.filename)) >= mapped.nbytes
        except OSError:
            return False

    def shareable(self) -> "Table":
        """This table, safe to hand to joblib, which sends a mapped array as its file's name."""
        return self if self.is_intact() else self._nameless

    @cached_property
    def _nameless(self) -> "Table":
        # A view through the buffer protocol no longer shows which file it maps.
        arrays = {k: v for k, v in self.fields().items() if isinstance(v, np.ndarray)}
        views: dict[str, Any] = {name: np.asarray(array.data) for name, array in arrays.items()}
        return replace(self, **views)

    def __reduce__(self) -> tuple[Any, ...]:
        return Table, tuple(self.fields().values())

    def digest(self, matrix_hash: Any = None) -> str:
        """A hash of the whole content. Pass the SHA-256 object of the matrix, if there is one."""
        digest = matrix_hash or hashlib.sha256(self.matrix.reshape(-1).data)
        digest.update(repr((self.matrix.shape, self.ngram_range)).encode())
        for array in self.text, self.offsets, self.ngrams:
            if array is not None:
                digest.update(array.reshape(-1).data)
        return digest.hexdigest()[:32]


def encode(words: Iterable[str]) -> list[bytes]:
    """Words as a table stores them."""
    try:
        return [str.encode(word, "utf-8", "surrogatepass") for word in words]
    except TypeError as error:
        raise TypeError(f"The words of word vectors must be strings: {error}.") from None


def index(keys: Sequence[bytes]) -> dict[str, Any]:
    """The index arrays of a table with these distinct, encoded words."""
    if len(keys) > MAX_WORDS:
        raise ValueError(
            f"The vectors have {len(keys):,} words, and at most {MAX_WORDS:,} can be held. Keep "
            "fewer, as with WordVectors.load(path, limit=...)."
        )
    n_buckets = 2 * len(keys) + 1
    hashes = np.fromiter(map(crc32, keys), np.int64, len(keys)) % n_buckets
    offsets = np.zeros(len(keys) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, keys), np.int64, len(keys)), out=offsets[1:])
    buckets = np.zeros(n_buckets + 1, np.int32)
    np.cumsum(np.bincount(hashes, minlength=n_buckets), out=buckets[1:])
    # Sorting hash and row as one number is a stable argsort at a fraction of the cost.
    rows = (np.sort(hashes << 31 | np.arange(len(keys))) & (2**31 - 1)).astype(np.int32)
    text = bytearray()
    for start in range(0, len(keys), 65536):  # join() needs 80 bytes of scratch for each piece.
        text += b"".join(keys[start : start + 65536])
    return {
        "text": np.frombuffer(text, np.uint8),
        "offsets": offsets,
        "buckets": buckets,
        "rows": rows,
    }


def read_only(array: np.ndarray) -> np.ndarray:
    """A view of one type for mapped and ordinary arrays, so that a kernel compiles once."""
    view = array.view(np.ndarray)
    view.setflags(write=False)
    return view


def first_bad_row(matrix: np.ndarray) -> int | None:
    """The first row that holds NaN or infinity."""
    for start in range(0, len(matrix), 1024):
        finite = np.isfinite(matrix[start : start + 1024])
        if not finite.all():
            return start + int(finite.all(axis=1).argmin())
    return None


def show(key: bytes) -> str:
    """An encoded word or line, for an error message."""
    return repr(key[:60].decode(errors="replace") + ("..." if len(key) > 60 else ""))
