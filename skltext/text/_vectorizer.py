"""TokenVectorizer."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Mapping, Set
from itertools import pairwise
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skltext._utils.params import check_flags, check_option
from skltext.text._analyzer import Analyzer, Symbols
from skltext.text._base import FixedOutput
from skltext.text._corpus import Corpus
from skltext.text._input import Documents
from skltext.text._ngram_index import NgramCounts, NgramIndex
from skltext.text._weighting import NORMS, Weighting, checked_dtype


class TokenVectorizer(FixedOutput):
    """Counts or TF-IDF of word or character n-grams, in which ":)" and "!" are features.

    Given the same tokens, the result is that of scikit-learn's ``TfidfVectorizer`` or
    ``CountVectorizer``, except that URLs and emoticons are never lower-cased.

    Parameters
    ----------
    weighting : {"tfidf", "count"}, default="tfidf"
        "count" gives plain counts, and ignores ``norm``, ``sublinear_tf`` and the IDF parameters.
    analyzer : {"word", "char", "char_wb"}, default="word"
        N-grams of tokens, of the characters of the tokens joined by single spaces, or of the
        characters of each token with a space on either side.
    ngram_range : tuple (min_n, max_n), default=(1, 1)
        The shortest and longest n-grams.
    lowercase : bool, default=True
        Lower-case everything but URLs and emoticons.
    stop_words : "english" or list of str, default=None
        Tokens to remove before word n-grams are made. "english" is scikit-learn's list, which
        holds "not"; :class:`StopWordFilter` keeps negations.
    strip_accents : {"ascii", "unicode"}, default=None
        Remove accents. "ascii" also removes all else that has no ASCII form, such as emoji.
    vocabulary : mapping or list of str, default=None
        The n-grams to count, in place of learning them: in column order, or mapped to columns.
    min_df : int or float, default=1
        Leave out n-grams that are in fewer documents than this number or share.
    max_df : int or float, default=1.0
        Leave out n-grams that are in more documents than this number or share.
    max_features : int, default=None
        Keep only so many of the most frequent n-grams.
    binary : bool, default=False
        Count an n-gram at most once in a document.
    sublinear_tf : bool, default=False
        Replace each count by 1 + log(count).
    norm : {"l1", "l2"} or None, default="l2"
        Scale each row to this norm.
    use_idf : bool, default=True
        Multiply by the inverse document frequency.
    smooth_idf : bool, default=True
        Compute it as if one more document held every n-gram.
    dtype : dtype, default=None
        The type of the values. None means float64 for "tfidf" and int64 for "count".

    Attributes
    ----------
    vocabulary_ : dict
        Each n-gram's column. It is built when first read, and changing it has no effect.
    idf_ : ndarray of shape (n_features,)
        The inverse document frequencies, where they are used.
    fixed_vocabulary_ : bool
        Whether ``vocabulary`` was given.

    Examples
    --------
    >>> from skltext import TokenVectorizer
    >>> vectorizer = TokenVectorizer(weighting="count")
    >>> vectorizer.fit_transform(["Great :D", "great, GREAT!"]).toarray()
    array([[0, 0, 1, 1],
           [1, 1, 0, 2]])
    >>> vectorizer.get_feature_names_out()
    array(['!', ',', ':D', 'great'], dtype=object)
    """

    _stateless = False

    def __init__(
        self,
        *,
        weighting: str = "tfidf",
        analyzer: str = "word",
        ngram_range: tuple[int, int] = (1, 1),
        lowercase: bool = True,
        stop_words: str | Collection[str] | None = None,
        strip_accents: str | None = None,
        vocabulary: Mapping[str, int] | Collection[str] | None = None,
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        binary: bool = False,
        sublinear_tf: bool = False,
        norm: str | None = "l2",
        use_idf: bool = True,
        smooth_idf: bool = True,
        dtype: Any = None,
    ) -> None:
        self.weighting = weighting
        self.analyzer = analyzer
        self.ngram_range = ngram_range
        self.lowercase = lowercase
        self.stop_words = stop_words
        self.strip_accents = strip_accents
        self.vocabulary = vocabulary
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.binary = binary
        self.sublinear_tf = sublinear_tf
        self.norm = norm
        self.use_idf = use_idf
        self.smooth_idf = smooth_idf
        self.dtype = dtype

    @property
    def vocabulary_(self) -> dict[str, int]:
        """Each n-gram's column."""
        check_is_fitted(self)
        return self._index.vocabulary

    @property
    def idf_(self) -> np.ndarray:
        """The inverse document frequencies."""
        check_is_fitted(self)
        if not len(self._weighting.idf):
            raise AttributeError('idf_ exists only with weighting="tfidf" and use_idf=True.')
        return self._weighting.idf

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Ignored.

        Returns
        -------
        ndarray of str
            Each column's n-gram.
        """
        check_is_fitted(self)
        return self._index.names.copy()

    def inverse_transform(self, X: Any) -> list[np.ndarray]:
        """List the n-grams of each row.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_documents, n_features)
            What ``transform`` returned.

        Returns
        -------
        list of ndarray
            For each row, the n-grams of its non-zero columns.
        """
        check_is_fitted(self)
        names, X = self._index.names, sparse.csr_array(X)
        if X.ndim != 2 or X.shape[1] != len(names):
            raise ValueError(f"X has shape {X.shape}; it needs {len(names)} columns.")
        rows = (slice(*bounds) for bounds in pairwise(X.indptr.tolist()))
        return [names[X.indices[row][X.data[row] != 0]].astype(str) for row in rows]

    def _check_params(self) -> None:
        check_option("weighting", self.weighting, ("tfidf", "count"))
        check_option("norm", self.norm, NORMS)
        check_flags(self, "binary", "sublinear_tf", "use_idf", "smooth_idf")
        for name, limit in (("min_df", self.min_df), ("max_df", self.max_df)):
            if isinstance(limit, Integral):
                check_scalar(limit, name, Integral, min_val=1)
            else:
                check_scalar(limit, name, Real, min_val=0.0, max_val=1.0)
        if self.max_features is not None:
            check_scalar(self.max_features, "max_features", Integral, min_val=1)

    def _fit(self, documents: Documents) -> None:
        self._learn(documents)

    def _fit_transform(self, documents: Documents) -> Any:
        return self._matrix(*self._learn(documents))

    def _transform_corpus(self, corpus: Corpus) -> Any:
        symbols = self._analyzer.analyze(corpus)
        return self._matrix(symbols, self._index.look_up(symbols))

    def _matrix(self, symbols: Symbols, numbers: np.ndarray) -> Any:
        return self._weighting.matrix(self._index.hits(symbols, numbers), self._index.n_columns)

    def _learn(self, documents: Documents) -> tuple[Symbols, np.ndarray]:
        analyzer, counting = Analyzer.of(self), self.weighting == "count"
        default = np.int64 if counting else np.float64
        dtype = checked_dtype(default if self.dtype is None else self.dtype, whole_numbers=counting)
        symbols = analyzer.analyze(documents.corpus)
        if self.vocabulary is None:
            counts = NgramCounts(symbols)
            kept = self._select(counts, len(documents), dtype)
            (index, numbers), frequencies = counts.index(kept), counts.documents[kept]
        else:
            index = NgramIndex.from_terms(_terms(self.vocabulary), analyzer.separator)
            numbers = index.look_up(symbols)
            frequencies = index.document_counts(symbols, numbers)
            if analyzer.unit == "word":
                _warn_of_capitals(analyzer, "vocabulary", index.symbols)
        if not isinstance(self.stop_words, str):
            _warn_of_capitals(analyzer, "stop_words", sorted(analyzer.stop_words))

        idf = np.zeros(0)
        if self.use_idf and not counting:
            smooth = int(self.smooth_idf)
            idf = np.log((len(documents) + smooth) / (frequencies + smooth), dtype=dtype) + 1
        sublinear, norm = (False, None) if counting else (bool(self.sublinear_tf), self.norm)
        self._analyzer, self._index = analyzer, index
        self._weighting = Weighting(dtype, bool(self.binary), sublinear, norm, idf)
        self.fixed_vocabulary_ = self.vocabulary is not None
        return symbols, numbers

    def _select(self, counts: NgramCounts, n_documents: int, dtype: np.dtype) -> np.ndarray:
        if not len(counts.documents):
            raise ValueError(
                f"Found an empty vocabulary in {n_documents} sample(s): the documents are empty, "
                "shorter than ngram_range, or hold only stop words. Check the column passed as X."
            )
        low, high = (
            limit if isinstance(limit, Integral) else limit * n_documents
            for limit in (self.min_df, self.max_df)
        )
        kept = (counts.documents >= low) & (counts.documents <= high)
        if not kept.any():
            raise ValueError(
                f"No terms remain: none is in at least {low:g} and at most {high:g} of the "
                f"{n_documents} sample(s). Lower min_df or raise max_df."
            )
        if self.max_features is not None and kept.sum() > self.max_features:
            totals = (counts.documents if self.binary else counts.occurrences)[kept]
            # The same sort on the same type as scikit-learn's, so that ties fall the same way.
            losers = (-totals.astype(dtype)).argsort()[self.max_features :]
            kept[kept.nonzero()[0][losers]] = False
        return kept


def _terms(vocabulary: Any) -> list[str]:
    """A given vocabulary in column order."""
    if isinstance(vocabulary, str) or not isinstance(vocabulary, Collection):
        raise ValueError(f"vocabulary must be a list or a dict of n-grams; got {vocabulary!r}.")
    terms = list(vocabulary)
    if not terms or not all(isinstance(term, str) for term in terms):
        raise ValueError("vocabulary must hold one or more strings, and nothing else.")
    if isinstance(vocabulary, Mapping):
        if set(vocabulary.values()) != set(range(len(terms))):
            raise ValueError(f"vocabulary must use each column from 0 to {len(terms) - 1} once.")
        return sorted(terms, key=vocabulary.__getitem__)
    if len(set(terms)) < len(terms):
        raise ValueError("vocabulary holds a term twice. Pass list(dict.fromkeys(terms)).")
    return sorted(terms) if isinstance(vocabulary, Set) else terms


def _warn_of_capitals(analyzer: Analyzer, parameter: str, words: list[str]) -> None:
    if analyzer.lowercase and words:
        lowered = Corpus.of_tokens(words).lower_vocabulary()
        missed = [word for word, lower in zip(words, lowered, strict=True) if word != lower]
        if missed:
            warnings.warn(
                f"{parameter} holds {missed[:5]}, which lower-cased text never matches. Write "
                "them in lower case, or set lowercase=False.",
                stacklevel=2,
            )
