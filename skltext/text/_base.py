"""What all text steps share."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from numbers import Integral
from typing import Any, Self

import numpy as np
from narwhals import dependencies as frames
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skltext._utils.params import check_option
from skltext._utils.state import VersionedState
from skltext.text import _partitions
from skltext.text._corpus import Corpus
from skltext.text._input import Documents


class TextEstimator(TransformerMixin, VersionedState, BaseEstimator):
    """A transformer of one column of documents into a matrix.

    A subclass implements ``_transform_corpus`` and ``get_feature_names_out``, and may implement
    ``_check_params``. One that learns from data, or reads a file at fit, sets ``_stateless`` to
    False and implements ``_fit``. A parameter named ``n_jobs`` spreads blocks over threads.
    """

    _stateless = True

    @property
    def _learns_from_documents(self) -> bool:
        return not self._stateless

    def fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and the input, and learn what this step learns.

        Parameters
        ----------
        X : one column of documents
            Strings or token lists, in a list, array, Series or one-column DataFrame.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted step.
        """
        self._check_all_params()
        # A step that learns nothing has no reason to use up a generator or compute partitions.
        if _is_dask(X):
            X = X.compute() if self._learns_from_documents else _partitions.no_rows(X)
        elif isinstance(X, Iterator) and not self._learns_from_documents:
            X = []
        self._fit(Documents(X))
        return self

    def transform(self, X: Any) -> Any:
        """Transform each document.

        Parameters
        ----------
        X : one column of documents
            Strings or token lists, in a list, array, Series or one-column DataFrame. A Dask
            Series is transformed lazily, by partition.

        Returns
        -------
        array, sparse matrix or Series
            One row for each document, in the same order.
        """
        if self._stateless:
            self._check_all_params()
        else:
            check_is_fitted(self)
        if _is_dask(X):
            return _partitions.map_partitions(self, X)
        return self._transform(Documents(X))

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit and transform, reading the documents once.

        Parameters
        ----------
        X : one column of documents
            Strings or token lists, in a list, array, Series or one-column DataFrame.
        y : None
            Ignored.

        Returns
        -------
        array, sparse matrix or Series
            What ``fit(X).transform(X)`` returns.
        """
        if _is_dask(X):
            return self.fit(X).transform(X)
        self._check_all_params()
        return self._fit_transform(Documents(X))

    def _check_all_params(self) -> None:
        n_jobs = getattr(self, "n_jobs", None)
        if n_jobs is not None and not (isinstance(n_jobs, Integral) and n_jobs):
            raise ValueError(
                f"n_jobs must be None, a number of threads, or -1 for every core; got {n_jobs!r}."
            )
        self._check_params()

    def _check_params(self) -> None:
        """Raise on bad parameters. A stateless step runs this at each call: keep it quick."""

    def _fit(self, documents: Documents) -> None:
        """Learn, usually from ``documents.corpus``."""

    def _fit_transform(self, documents: Documents) -> Any:
        self._fit(documents)
        return self._transform(documents)

    def _transform_corpus(self, corpus: Corpus) -> Any:
        """The rows for one block of documents."""
        raise NotImplementedError

    def _transform(self, documents: Documents) -> Any:
        n_jobs = getattr(self, "n_jobs", None)
        blocks = documents.map(lambda corpus, _: self._transform_corpus(corpus), n_jobs)
        if len(blocks) == 1:
            return blocks[0]
        return sparse.vstack(blocks, "csr") if sparse.issparse(blocks[0]) else np.vstack(blocks)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = tags.input_tags.allow_nan = True
        tags.input_tags.two_d_array = False
        tags.transformer_tags.preserves_dtype = []
        tags.requires_fit = not self._stateless
        return tags


class FixedOutput(TextEstimator):
    """A step whose output is never put in a DataFrame: it is documents, or it is sparse.

    A vectorizer of scikit-learn's would read a DataFrame's column name as its only document.
    """

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(auto_wrap_output_keys=None, **options)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Accept an output container and change nothing, so that a Pipeline can be configured.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, default=None
            Ignored.

        Returns
        -------
        self
            This step.
        """
        check_option("transform", transform, (None, "default", "pandas", "polars"))
        return self


class TokenTransformer(FixedOutput):
    """A step from documents to documents: its ``_transform_corpus`` returns a corpus.

    Each token of that corpus must read as itself, so that strings and token lists stay equivalent.
    """

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the one output column.

        Parameters
        ----------
        input_features : array-like of one str, default=None
            The name of the input column.

        Returns
        -------
        ndarray of one str
            That name, or ``"text"``.
        """
        names = np.asarray(["text"] if input_features is None else input_features, dtype=object)
        if names.size != 1:
            raise ValueError(f"input_features must name one column; got {input_features!r}.")
        return names.reshape(1)

    def _returns_lists(self, documents: Documents) -> bool | np.ndarray:
        return documents.is_list

    def _transform(self, documents: Documents) -> Any:
        as_lists = self._returns_lists(documents)

        def render(corpus: Corpus, rows: slice) -> list:
            corpus = self._transform_corpus(corpus)
            if isinstance(as_lists, np.ndarray):
                pairs = zip(corpus.to_lists(), as_lists[rows], strict=True)
                return [tokens if as_list else " ".join(tokens) for tokens, as_list in pairs]
            return corpus.to_lists() if as_lists else corpus.to_strings()

        blocks = documents.map(render, getattr(self, "n_jobs", None))
        return documents.wrap(chain.from_iterable(blocks))


def _is_dask(X: Any) -> bool:
    dask = frames.get_dask_dataframe()
    return dask is not None and isinstance(X, dask.Series | dask.DataFrame)
