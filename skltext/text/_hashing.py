"""HashingTokenVectorizer."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar

from skltext._utils.params import check_flags, check_option
from skltext.text._analyzer import Analyzer, Symbols, hit_buffer
from skltext.text._base import FixedOutput
from skltext.text._corpus import Corpus
from skltext.text._weighting import NORMS, Weighting, checked_dtype


class HashingTokenVectorizer(FixedOutput):
    """The n-grams of :class:`TokenVectorizer`, hashed to columns, for text that comes in chunks.

    Nothing is learned, so ``transform`` works without ``fit`` and gives the same columns in every
    process. Given the same tokens and ``alternate_sign``, they are ``HashingVectorizer``'s columns.

    Parameters
    ----------
    n_features : int, default=2**20
        The number of columns. With few of them, more n-grams share one.
    analyzer : {"word", "char", "char_wb"}, default="word"
        N-grams of tokens or of characters, as in :class:`TokenVectorizer`.
    ngram_range : tuple (min_n, max_n), default=(1, 1)
        The shortest and longest n-grams.
    lowercase : bool, default=True
        Lower-case everything but URLs and emoticons.
    stop_words : "english" or list of str, default=None
        Tokens to remove before word n-grams are made.
    strip_accents : {"ascii", "unicode"}, default=None
        Remove accents.
    binary : bool, default=False
        Set every count to 1.
    sublinear_tf : bool, default=False
        Replace each count by 1 + log(count), keeping its sign.
    norm : {"l1", "l2"} or None, default="l2"
        Scale each row to this norm.
    alternate_sign : bool, default=False
        Count half of all n-grams as negative, so that collisions tend to cancel. It is off because
        naive Bayes and chi-squared selection refuse negative values.
    dtype : dtype, default=numpy.float64
        The type of the values.
    n_jobs : int, default=None
        Threads for a large input. None is one, and -1 is every core. The result is the same.

    Examples
    --------
    >>> from sklearn.linear_model import SGDClassifier
    >>> from skltext import HashingTokenVectorizer
    >>> vectorizer, model = HashingTokenVectorizer(), SGDClassifier(random_state=0)
    >>> for texts, labels in [(["fine :)", "late :("], [1, 0]), (["yay :)", "no :("], [1, 0])]:
    ...     model = model.partial_fit(vectorizer.transform(texts), labels, classes=[0, 1])
    >>> model.predict(vectorizer.transform(["well :)"]))
    array([1])
    """

    def __init__(
        self,
        *,
        n_features: int = 2**20,
        analyzer: str = "word",
        ngram_range: tuple[int, int] = (1, 1),
        lowercase: bool = True,
        stop_words: str | Collection[str] | None = None,
        strip_accents: str | None = None,
        binary: bool = False,
        sublinear_tf: bool = False,
        norm: str | None = "l2",
        alternate_sign: bool = False,
        dtype: Any = np.float64,
        n_jobs: int | None = None,
    ) -> None:
        self.n_features = n_features
        self.analyzer = analyzer
        self.ngram_range = ngram_range
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.strip_accents = strip_accents
        self.binary = binary
        self.sublinear_tf = sublinear_tf
        self.norm = norm
        self.alternate_sign = alternate_sign
        self.dtype = dtype
        self.n_jobs = n_jobs

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Check the parameters and the input, as ``fit`` does.

        Parameters
        ----------
        X : one column of documents
            Strings or token lists.
        y : None
            Ignored.

        Returns
        -------
        self
            This step.
        """
        return self.fit(X)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Ignored.

        Returns
        -------
        ndarray of str
            "hash0", "hash1" and so on.
        """
        return np.array([f"hash{column}" for column in range(self.n_features)], dtype=object)

    def _check_params(self) -> None:
        self._settings()

    def _settings(self) -> tuple[Analyzer, Weighting]:
        check_scalar(self.n_features, "n_features", Integral, min_val=1, max_val=2**31 - 1)
        check_option("norm", self.norm, NORMS)
        check_flags(self, "binary", "sublinear_tf", "alternate_sign")
        dtype = checked_dtype(self.dtype, whole_numbers=not (self.norm or self.sublinear_tf))
        weighting = Weighting(dtype, bool(self.binary), bool(self.sublinear_tf), self.norm)
        return Analyzer.of(self), weighting

    def _transform_corpus(self, corpus: Corpus) -> Any:
        analyzer, weighting = self._settings()
        return weighting.matrix(self._hits(analyzer.analyze(corpus)), self.n_features)

    def _hits(self, symbols: Symbols) -> Iterator[tuple[np.ndarray, int]]:
        from skltext.text._ngram_kernels import hash_ngrams

        # A space stands before each word. Characters include the space, so they get a line feed.
        spaced = symbols.analyzer.unit == "word"
        mark = " " if spaced else "\n"
        joined = mark.join(["", *symbols.names, "..."]).encode("utf-8", "surrogatepass")
        spelling = np.frombuffer(joined, dtype=np.uint8)
        bounds = (spelling == ord(mark)).nonzero()[0].copy()
        hashing = spelling, bounds, spaced, int(self.n_features), bool(self.alternate_sign)
        for stream, n_rows, shape in symbols.streams(np.arange(len(symbols.names), dtype=np.int32)):
            hits = hit_buffer(len(stream), shape)
            yield hits[: hash_ngrams(stream, shape, *hashing, hits)], n_rows
