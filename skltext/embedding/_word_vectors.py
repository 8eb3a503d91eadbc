"""WordVectors: one shared, read-only copy of a vocabulary's vectors."""

import os
import weakref
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar

from skltext._utils.params import check_option
from skltext._utils.state import VersionedState
from skltext.embedding import _cache, _cluster
from skltext.embedding._convert import to_table
from skltext.embedding._files import Source, check_encoding, warn_undecodable
from skltext.embedding._table import Table, read_only

# By fingerprint, so that the models that come back from workers share one copy again.
_alive: weakref.WeakValueDictionary[str, "WordVectors"] = weakref.WeakValueDictionary()


class WordVectors(VersionedState):
    """Read-only word vectors that clones and workers share.

    Read a file with :meth:`load`, or copy vectors that are in memory. ``len(v)``, ``word in v``,
    ``v[word]`` and iteration over the words work as on a dict. With fastText's subwords every
    string is ``in`` the vectors, as in gensim.

    Parameters
    ----------
    vectors : dict, gensim KeyedVectors or gensim model
        The words and their vectors.

    Attributes
    ----------
    matrix : ndarray of shape (n_words, vector_size)
        The vectors as float32, in the order of iteration.
    vector_size : int
        The length of a vector.
    fingerprint : str
        A hash of the words and vectors. It is computed once, and stored in the cache.

    Examples
    --------
    >>> from skltext import WordVectors
    >>> vectors = WordVectors({"cat": [1, 0], "dog": [0.5, 0.5]})
    >>> len(vectors), "cat" in vectors, vectors["dog"]
    (2, True, array([0.5, 0.5], dtype=float32))
    """

    _fingerprint: str | None = None
    _dataset: str | None = None  # The name under which these vectors came from a Dask cluster.

    def __init__(self, vectors: Any) -> None:
        self._table = (
            vectors._table if isinstance(vectors, WordVectors) else to_table(vectors, copy=True)
        )

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str],
        *,
        format: str = "auto",
        member: str | None = None,
        limit: int | None = None,
        encoding: str = "utf-8",
        cache: bool | str | os.PathLike[str] = True,
        verbose: bool = True,
    ) -> Self:
        """Read GloVe, word2vec, fastText or gensim vectors from a file.

        Parameters
        ----------
        path : str or path
            The file: plain, or ending in ``.gz``, ``.bz2``, ``.xz`` or ``.zip``.
        format : {"auto", "text", "binary", "fasttext", "gensim"}, default="auto"
            ``"auto"`` tells text, word2vec's binary format and fastText models apart by their
            content. ``"gensim"`` reads what gensim's ``save`` wrote. That is a pickle, which can
            run any code, so it is never chosen for you.
        member : str, default=None
            The file to read from a zip that holds several.
        limit : int, default=None
            Read only this many words, from the start of the file.
        encoding : str, default="utf-8"
            The encoding of the words.
        cache : bool or path, default=True
            Whether, or in which folder, to keep a memory-mappable copy of a text file, a fastText
            model or a compressed binary file. True means the folder in ``SKLTEXT_CACHE_DIR``
            (none if that is ``off``), else the user's cache folder.
        verbose : bool, default=True
            Show a progress bar once a load has taken two seconds.

        Returns
        -------
        WordVectors
            The vectors. Of a repeated word, the first vector is kept.
        """
        check_option("format", format, ("auto", "text", "binary", "fasttext", "gensim"))
        if limit is not None:
            limit = int(check_scalar(limit, "limit", Integral, min_val=1))
        source = Source(existing_file(path), format, member, limit, check_encoding(encoding))
        return cls._read(source, _cache.cache_folder(cache), verbose)

    @classmethod
    def _read(
        cls, source: Source, folder: Path | None, verbose: bool, cache_binary: bool = False
    ) -> Self:
        source = replace(source, format=source.detect_format())
        # A plain binary file is read as fast as a cache could be written, and gensim's saves keep
        # their arrays in other files, whose changes would go unseen.
        quick = source.format == "binary" and not (source.is_compressed or cache_binary)
        if folder and not quick and source.format != "gensim":
            loaded = _cache.read_through(folder, source, verbose)
        else:
            loaded = _cache.read_in_memory(source, verbose)
        warn_undecodable(source, loaded.undecodable)
        return cls._of(loaded.table, _fingerprint=loaded.fingerprint)

    @classmethod
    def _of(cls, table: Table, **attributes: Any) -> Self:
        self = cls.__new__(cls)
        vars(self).update(_table=table, **attributes)
        return self

    @cached_property
    def _table(self) -> Table:
        assert self._dataset is not None  # Every other way to get an instance sets the table.
        return _cluster.fetch(self._dataset)

    @property
    def matrix(self) -> np.ndarray:
        """The vectors, a row for each word."""
        return read_only(self._table.matrix)

    @property
    def vector_size(self) -> int:
        """The length of a vector."""
        return self._table.matrix.shape[1]

    @property
    def fingerprint(self) -> str:
        """A hash of the words and vectors."""
        if self._fingerprint is None:
            self._fingerprint = self._table.digest()
        return self._fingerprint

    def __len__(self) -> int:
        return len(self._table.matrix)

    def __iter__(self) -> Iterator[str]:
        return (key.decode(errors="replace") for key in self._table.encoded())

    def __contains__(self, word: object) -> bool:
        table = self._table
        return isinstance(word, str) and (table.ngrams is not None or table.find(word) >= 0)

    def __getitem__(self, word: str) -> np.ndarray:
        table = self._table
        if isinstance(word, str):
            if (row := table.find(word)) >= 0:
                return np.array(table.matrix[row])
            if table.ngrams is not None:
                return table.compose([word])[0]
        raise KeyError(word)

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        # One object, not a sequence. A search puts its grid's values in an array, where NumPy
        # would spell out every word for every candidate, each padded to the longest.
        holder = np.empty((), object)
        holder[()] = self
        return holder

    def __repr__(self) -> str:
        if "_table" not in vars(self):
            return "WordVectors(on a Dask cluster)"
        return f"WordVectors({len(self):,} words, {self.vector_size} dimensions)"

    def __sklearn_clone__(self) -> Self:
        return self

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: Any) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        state = self.__getstate__()
        state["_dataset"] = _cluster.name_for_pickle(state.pop("_table", None), self._dataset)
        if state["_dataset"]:
            return restore, (state,)
        state["_table"] = self._table.shareable().fields()
        fingerprint = state["_fingerprint"] = self.fingerprint
        _alive.setdefault(fingerprint, self)
        return restore, (_Sealed.around(state, fingerprint),)


class _Sealed(np.ndarray):
    """A dict to pickle, and a fingerprint to ``joblib.hash``.

    joblib hashes an array by its bytes, whatever its class, while pickling asks the class.
    """

    state: dict[str, Any]

    @classmethod
    def around(cls, state: dict[str, Any], fingerprint: str) -> "_Sealed":
        sealed = np.frombuffer(fingerprint.encode(), np.uint8).view(cls)
        sealed.state = state
        return sealed

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return dict, (self.state,)


def restore(state: dict[str, Any]) -> WordVectors:
    """Unpickle vectors. Pickles name this function, so it stays where it is."""
    vectors = WordVectors.__new__(WordVectors)
    vectors.__setstate__(state)
    if vectors._dataset:
        if table := _cluster.at_hand(vectors._dataset):
            vectors._table = table
        return vectors
    vectors._table = Table(**vars(vectors)["_table"])
    if vectors._table.mapped_file is not None:  # No other load may come to depend on that file.
        return vectors
    twin = _alive.setdefault(vectors.fingerprint, vectors)
    return twin if twin._table.is_intact() else vectors


def existing_file(path: str | os.PathLike[str]) -> Path:
    file = Path(path).expanduser().resolve()
    if not file.is_file():
        raise FileNotFoundError(
            f"There is no file {file}. Pass the path of a file of word vectors, such as "
            "glove.6B.100d.txt."
        )
    return file
