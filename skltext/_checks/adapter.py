"""A text estimator dressed as a numeric one, so that scikit-learn's checks run through its code."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import Tags, TransformerTags, check_array

_WORDS = (
    *("good", "bad", "great", "awful", "love", "hated", "running", "dogs", "was", "not", "happy"),
    *("sad", "movies", "better", "don't", "Amazing", "WORST", "plays", "won", "lost", ":)", ":("),
    *("!", "#fun", "@ann", "42", "😂", "well-known", "http://t.co/Ab"),
)
_METHODS = (
    *("transform", "predict", "predict_proba", "predict_log_proba", "decision_function"),
    *("score", "score_samples"),
)
_FITS = ("fit", "fit_transform", "partial_fit")
_WIDTH = 53  # A sparse result is folded to this many columns: some checks make it dense.


def on_numbers(estimator: Any) -> Any:
    """A clone of ``estimator`` that turns numeric rows into documents and its output into numbers.

    It is an instance of a subclass, so that checks of ``__init__`` and ``__dict__`` see the real
    ones.
    """
    names = tuple(name for name in (*_FITS, *_METHODS) if hasattr(estimator, name))
    adapted = _blank(type(estimator), names)
    adapted.__dict__ = clone(estimator).__dict__
    return adapted


def _blank(cls: type, names: tuple[str, ...]) -> Any:
    return object.__new__(_subclass(cls, names))


@cache
def _subclass(cls: Any, names: tuple[str, ...]) -> type:
    def real(self: Any) -> Any:
        """The same state without the adapter, for methods that call one another."""
        inner = object.__new__(cls)
        inner.__dict__ = self.__dict__
        return inner

    def tags(self: Any) -> Tags:
        tags = real(self).__sklearn_tags__()
        tags._skip_test = False  # TfidfVectorizer opts out, because the checks feed numbers.
        takes = tags.input_tags
        takes.two_d_array = True
        takes.one_d_array = takes.string = takes.allow_nan = takes.sparse = False
        takes.positive_only = False
        if "transform" in names:
            tags.transformer_tags = TransformerTags(preserves_dtype=[])
        for scored in filter(None, (tags.classifier_tags, tags.regressor_tags)):
            scored.poor_score = True  # The words keep only part of what the numbers say.
        return tags

    def n_features_in(self: Any) -> int:
        return self._n_columns

    members = {
        "__sklearn_tags__": tags,
        "__reduce_ex__": lambda self, _: (_blank, (cls, names), real(self).__getstate__()),
        "n_features_in_": property(n_features_in),
        **{name: _method(name, real) for name in names},
    }
    return type(cls)(cls.__name__, (cls,), members)


def _method(name: str, real: Callable[[Any], Any]) -> Callable[..., Any]:
    def documents(self: Any, X: Any, reset: bool) -> tuple[list[str], int]:
        X = check_array(X, dtype=np.float64, estimator=self, input_name="X")
        expected = X.shape[1] if reset else getattr(self, "_n_columns", X.shape[1])
        if X.shape[1] != expected:
            raise ValueError(
                f"X has {X.shape[1]} features, but {type(self).__name__} is expecting {expected} "
                "features as input."
            )
        choices = (np.floor(3 * X) + 7 * np.arange(X.shape[1])) % len(_WORDS)
        rows = choices.astype(int).tolist()
        return [" ".join(["the", "film", *(_WORDS[i] for i in row)]) for row in rows], expected

    def fitting(self: Any, X: Any, y: Any = None, **options: Any) -> Any:
        texts, n_columns = documents(self, X, reset=name != "partial_fit")
        inner = real(self)
        result = getattr(inner, name)(texts, y, **options)
        self._n_columns = n_columns
        if name == "fit_transform":
            return _numeric(result)
        return self if result is inner else result

    def applying(self: Any, X: Any) -> Any:
        result = getattr(real(self), name)(documents(self, X, reset=False)[0])
        return _numeric(result) if name == "transform" else result

    def scoring(self: Any, X: Any, y: Any = None, **options: Any) -> Any:
        return real(self).score(documents(self, X, reset=False)[0], y, **options)

    method = fitting if name in _FITS else scoring if name == "score" else applying
    method.__name__ = name
    return method


def _numeric(output: Any) -> np.ndarray:
    if sparse.issparse(output):
        entries = sparse.coo_array(output)
        folded = np.zeros((output.shape[0], _WIDTH))
        np.add.at(folded, (entries.row, entries.col % _WIDTH), entries.data)
        return folded
    if len(getattr(output, "shape", ())) == 2:
        return np.asarray(output)
    return np.array([[zlib.crc32(ascii(document).encode())] for document in output], dtype=float)
