"""From MeanEmbedding's ``vectors`` parameter to WordVectors."""

import os
import threading
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from skltext.embedding import _cache, _cluster
from skltext.embedding._convert import to_table
from skltext.embedding._files import Source
from skltext.embedding._gensim import keyed_vectors, locate
from skltext.embedding._word_vectors import WordVectors, existing_file

# An estimator and its clones remember the files that no cache could take, so that a search reads
# each once. This is kept beside the estimators, to stay out of their pickles and hashes.
_families: weakref.WeakKeyDictionary[Any, dict[Any, Any]] = weakref.WeakKeyDictionary()
# The copy that fitted models hold of a dict or a gensim object, by that object's id.
_copies: weakref.WeakValueDictionary[int, WordVectors] = weakref.WeakValueDictionary()
_copying = threading.Lock()


def is_name(given: Any) -> bool:
    """Whether ``given`` is a path or a gensim-data name."""
    return isinstance(given, str | os.PathLike)


def check_vectors(given: Any) -> None:
    known = given is None or is_name(given) or isinstance(given, WordVectors | Mapping)
    if not known and keyed_vectors(given) is None:
        raise TypeError(
            "vectors must be a path, a gensim-data name, a WordVectors, a gensim KeyedVectors or "
            f"model, a dict from words to vectors, or None; got {type(given).__name__}."
        )


def join_family(estimator: Any, clone: Any) -> None:
    _families[clone] = _families.setdefault(estimator, {})


def resolve(given: Any, estimator: Any) -> WordVectors:
    if is_name(given):
        given = locate(given)
    if isinstance(given, WordVectors):
        return given
    return _read(existing_file(given), estimator) if is_name(given) else _shared_copy(given)


def _shared_copy(given: Any) -> WordVectors:
    """A copy, since the owner may change the original. Fits share it until that happens."""
    with _copying:
        vectors = _copies.get(id(given))
        if vectors is None or not vectors._table.equals(to_table(given, copy=False)):
            vectors = _copies[id(given)] = WordVectors(given)
        return vectors


def _read(path: Path, estimator: Any) -> WordVectors:
    family = _families.get(estimator, {})
    state = _cache.stamp(path)
    known_state, vectors = family.get(path, (None, None))
    if known_state != state:
        # Even a binary file is cached here: every fit, in every worker, then maps one copy.
        folder = _cache.cache_folder(True)
        vectors = WordVectors._read(Source(path), folder, verbose=True, cache_binary=True)
        if vectors._table.mapped_file is None:
            family[path] = state, vectors
    return vectors


def file_state(given: Any) -> str | None:
    """The stamp of the file, if ``given`` names one."""
    try:
        return _cache.stamp(existing_file(given)) if is_name(given) else None
    except (OSError, ValueError, RuntimeError):  # For fit to report.
        return None


def for_worker(given: Any, estimator: Any) -> Any:
    """What to pickle for ``given``: its WordVectors if bound for a Dask worker, else itself."""
    if given is None or not (shipment := _cluster.current_shipment()):
        return given
    key = os.fspath(given) if is_name(given) else id(given)
    if key not in shipment.held:
        try:
            shipment.held[key] = given, resolve(given, estimator)
        except Exception:
            # joblib would hang on an error raised here. The worker's fit raises it instead, or
            # finds a file that only the workers have.
            shipment.held[key] = given, given
    return shipment.held[key][1]
