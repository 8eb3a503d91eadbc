"""Vectors from gensim: its objects, its files, its named downloads and its word2vec."""

import os
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from skltext.embedding._files import Source
from skltext.text._corpus import Corpus

_DATA_NAME = re.compile(r"(glove|word2vec|fasttext|conceptnet|__testing_word2vec)(-[a-z0-9]+)+")
_LONGEST_SENTENCE = 10_000  # gensim drops the tokens after these.


def keyed_vectors(candidate: Any) -> Any:
    """The KeyedVectors that a gensim object is or holds, else None."""
    module = sys.modules.get("gensim.models.keyedvectors")
    vectors = getattr(candidate, "wv", candidate)
    return vectors if module and isinstance(vectors, module.KeyedVectors) else None


def load_saved(source: Source) -> Any:
    """Read a fastText model, or unpickle what gensim saved."""
    from gensim.models.fasttext import load_facebook_vectors
    from gensim.utils import SaveLoad

    with tempfile.TemporaryDirectory() as folder, source.open():
        path = str(source.path)
        if source.is_zip:
            with zipfile.ZipFile(path) as archive:
                member = source.choose_member(archive)
                # gensim puts large arrays in files beside the main one.
                parts = [name for name in archive.namelist() if name.startswith(member + ".")]
                path = [archive.extract(name, folder) for name in [member, *parts]][0]  # noqa: RUF015
        try:
            if source.format == "gensim":
                saved = SaveLoad.load(path)
            else:
                saved = load_facebook_vectors(path, encoding=source.encoding)
        except (FileNotFoundError, MemoryError):
            raise
        except Exception as error:  # Both readers fail in many ways on a file that is not theirs.
            raise ValueError(
                f"Cannot read {source.path} as format={source.format!r}: it is cut off or in "
                f"another format ({type(error).__name__}: {error})."
            ) from error
    if keyed_vectors(saved) is None:
        raise ValueError(f"{source.path} holds a {type(saved).__name__}, not word vectors.")
    return keyed_vectors(saved)


def locate(name: str | os.PathLike[str]) -> Any:
    """The file that a path or a gensim-data name stands for, downloaded if need be."""
    # Only what looks like one of gensim-data's models is tried, so a mistyped path stays offline.
    if not isinstance(name, str) or os.path.isfile(name) or not _DATA_NAME.fullmatch(name):
        return name
    from gensim import downloader

    path = Path(downloader.BASE_DIR, name, f"{name}.gz")
    if path.is_file():  # gensim would fetch its index first, even so.
        return path
    try:
        return downloader.load(name, return_path=True)
    except (OSError, ValueError) as error:
        raise ValueError(
            f"{name!r} is not a file, and gensim-data could not supply it ({error}). Check the "
            "name and the connection, or pass the path of a file of vectors."
        ) from error


@dataclass
class _Sentences:
    """A corpus as gensim reads it, once per epoch, with long documents in pieces."""

    corpus: Corpus

    def __iter__(self) -> Iterator[list[str]]:
        words = np.array(self.corpus.vocabulary, dtype=object)
        for start, stop in pairwise(self.corpus.offsets.tolist()):
            for at in range(start, stop, _LONGEST_SENTENCE):
                yield words[self.corpus.ids[at : min(at + _LONGEST_SENTENCE, stop)]].tolist()


def train_word2vec(corpus: Corpus, *, min_count: int, **options: Any) -> Any:
    """KeyedVectors trained on the corpus. If no word reaches ``min_count``, all are kept."""
    from gensim.models import KeyedVectors, Word2Vec

    if not len(corpus.ids):
        return KeyedVectors(options["vector_size"])
    counts = np.bincount(corpus.ids, minlength=len(corpus.vocabulary))
    model = Word2Vec(min_count=min_count if counts.max() >= min_count else 1, **options)
    model.build_vocab_from_freq(dict(zip(corpus.vocabulary, counts.tolist(), strict=True)))
    # A lone word has nothing to learn, and in hierarchical softmax it makes gensim wait for ever.
    if len(model.wv) > 1:
        model.train(_Sentences(corpus), total_words=len(corpus.ids), epochs=model.epochs)
    return model.wv
