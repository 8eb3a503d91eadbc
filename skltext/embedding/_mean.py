"""MeanEmbedding: a document as the mean of its words' vectors."""

import os
import warnings
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from skltext._utils.params import check_option
from skltext.embedding import _resolve
from skltext.embedding._convert import to_table
from skltext.embedding._gensim import train_word2vec
from skltext.embedding._lookup import match, reduce_table
from skltext.embedding._pooling import Pooling, learn_pooling
from skltext.embedding._word_vectors import WordVectors
from skltext.text._base import TextEstimator
from skltext.text._corpus import Corpus
from skltext.text._input import Documents

_LOW_COVERAGE = 0.5


class MeanEmbedding(TextEstimator):
    """Turn each document into the mean of its tokens' word vectors.

    A token is looked up as written, then in lower case, then by its subwords if the vectors are
    fastText's. Unknown tokens are skipped, and a document without a known one gives zeros.

    Parameters
    ----------
    vectors : path, str, WordVectors, gensim KeyedVectors or model, or dict, default=None
        The word vectors, or their file, or their name in gensim-data. Clones share them. None
        trains word2vec on the training text.
    weighting : {"uniform", "tfidf", "sif"}, default="uniform"
        ``"tfidf"`` weights each token by its smoothed inverse document frequency. ``"sif"`` is
        smooth inverse frequency: the weight is ``sif_alpha / (sif_alpha + p)`` for a word that
        makes up the share ``p`` of the training tokens, and common directions are removed.
    norm : {"l2"} or None, default=None
        ``"l2"`` scales each row to length 1.
    max_words : int, default=None
        Keep only the first ``max_words`` words of the vectors (in the usual files, the most
        frequent) and those of the training text. This keeps a pickle small. None keeps all.
    sif_alpha : float, default=1e-3
        The smoothing of ``"sif"``. Smaller values weigh frequent words less.
    sif_components : int, default=1
        How many leading singular vectors of the training rows ``"sif"`` removes.
    vector_size : int, default=100
        For word2vec: the length of a vector.
    window : int, default=5
        For word2vec: the greatest distance between a word and its context.
    min_count : int, default=1
        For word2vec: rarer words get no vector, unless that would leave none.
    sg : {0, 1}, default=1
        For word2vec: skip-gram if 1, continuous bag of words if 0.
    negative : int, default=5
        For word2vec: the number of negative samples. 0 uses hierarchical softmax instead.
    sample : float, default=1e-3
        For word2vec: words more frequent than this are down-sampled.
    learning_rate : float, default=0.025
        For word2vec: the initial learning rate, gensim's ``alpha``.
    epochs : int, default=5
        For word2vec: the number of passes over the text.
    workers : int, default=1
        For word2vec: the number of threads. With more than one, training is not repeatable.
    n_jobs : int, default=None
        The number of threads in ``transform``. Results do not depend on it.
    random_state : int, RandomState or None, default=None
        The seed of word2vec. An integer gives the same vectors in every process.

    Attributes
    ----------
    vectors_ : WordVectors
        The vectors in use.
    coverage_ : float
        The share of the training tokens that have a vector. Under one half, ``fit`` warns.
    word_weights_ : dict
        The weight of each word of the training text; empty for ``"uniform"``.
    unseen_weight_ : float
        The weight of every other word.
    components_ : ndarray of shape (n_components, vector_size)
        The directions that ``"sif"`` removes; otherwise it has no rows.

    Examples
    --------
    >>> from skltext import MeanEmbedding
    >>> vectors = {"good": [1, 0], "film": [0, 1], "bad": [-1, 0]}
    >>> embedding = MeanEmbedding(vectors).fit(["a good film", "good"])
    >>> embedding.transform(["Bad film", "meh"])
    array([[-0.5,  0.5],
           [ 0. ,  0. ]], dtype=float32)
    >>> embedding.coverage_
    0.75
    """

    _stateless = False

    def __init__(
        self,
        vectors: Any = None,
        *,
        weighting: str = "uniform",
        norm: str | None = None,
        max_words: int | None = None,
        sif_alpha: float = 1e-3,
        sif_components: int = 1,
        vector_size: int = 100,
        window: int = 5,
        min_count: int = 1,
        sg: int = 1,
        negative: int = 5,
        sample: float = 1e-3,
        learning_rate: float = 0.025,
        epochs: int = 5,
        workers: int = 1,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.vectors = vectors
        self.weighting = weighting
        self.norm = norm
        self.max_words = max_words
        self.sif_alpha = sif_alpha
        self.sif_components = sif_components
        self.vector_size = vector_size
        self.window = window
        self.min_count = min_count
        self.sg = sg
        self.negative = negative
        self.sample = sample
        self.learning_rate = learning_rate
        self.epochs = epochs
        self.workers = workers
        self.n_jobs = n_jobs
        self.random_state = random_state

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Ignored.

        Returns
        -------
        ndarray of str
            ``meanembedding0``, ``meanembedding1`` and so on.
        """
        check_is_fitted(self)
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{i}" for i in range(self.vectors_.vector_size)], dtype=object)

    def _check_params(self) -> None:
        _resolve.check_vectors(self.vectors)
        check_option("weighting", self.weighting, ("uniform", "tfidf", "sif"))
        check_option("norm", self.norm, (None, "l2"))
        for name in "vector_size", "window", "epochs", "workers":
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        for name in "sif_components", "min_count", "negative":
            check_scalar(getattr(self, name), name, Integral, min_val=0)
        if self.max_words is not None:
            check_scalar(self.max_words, "max_words", Integral, min_val=0)
        check_scalar(self.sg, "sg", Integral, min_val=0, max_val=1)
        if not 0 <= check_scalar(self.sample, "sample", Real) < np.inf:
            raise ValueError(f"sample must be finite and at least 0; got {self.sample!r}.")
        for name in "sif_alpha", "learning_rate":
            value = check_scalar(getattr(self, name), name, Real)
            if not 0 < value < np.inf:
                raise ValueError(f"{name} must be positive and finite; got {value!r}.")

    def _fit(self, documents: Documents) -> None:
        corpus = documents.corpus
        if self.vectors is None:
            vectors = self._train(corpus)
        else:
            vectors = _resolve.resolve(self.vectors, self)
        matches = match(vectors._table, corpus)
        if self.max_words is not None:
            vectors = WordVectors._of(reduce_table(vectors._table, self.max_words, matches))
        pooling = learn_pooling(
            corpus, matches, self.weighting, self.sif_alpha, self.sif_components
        )
        # Set last, so that a fit that fails or is interrupted leaves the earlier one whole.
        self.coverage_ = _coverage(corpus, matches.rows >= 0)
        self.vectors_, self._made_from = vectors, self.vectors
        self.word_weights_, self.unseen_weight_, self._by_count, self.components_ = pooling

    def _train(self, corpus: Corpus) -> WordVectors:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        names = "vector_size", "window", "min_count", "sg", "negative", "epochs", "workers"
        trained = train_word2vec(
            corpus,
            **{name: int(getattr(self, name)) for name in names},
            hs=int(self.negative == 0),
            sample=self.sample,
            alpha=self.learning_rate,
            min_alpha=min(self.learning_rate, 1e-4),
            seed=int(seed),
        )
        return WordVectors._of(to_table(trained, copy=False))

    def _transform(self, documents: Documents) -> np.ndarray:
        table = self.vectors_._table
        out = np.empty((len(documents), table.matrix.shape[1]), np.float32)
        pooling = Pooling(self.word_weights_, self.unseen_weight_, self._by_count, self.components_)

        def fill(corpus: Corpus, rows: slice) -> None:
            matches = match(table, corpus)
            weights, unit = pooling.weights(matches), self.norm == "l2"
            pooling.average(matches, weights, corpus.ids, corpus.offsets, unit, out[rows])

        documents.map(fill, self.n_jobs)
        return out

    def __sklearn_clone__(self) -> Self:
        # scikit-learn would deep-copy a dict or a gensim object, so it clones a twin without one.
        twin = object.__new__(type(self))
        twin.__dict__ = {**vars(self), "vectors": None}
        clone = super(MeanEmbedding, twin).__sklearn_clone__()
        clone.vectors = self.vectors
        _resolve.join_family(self, clone)
        return clone

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        given, made_from = self.vectors, state.pop("_made_from", None)
        state.pop("_file_state", None)
        if "vectors_" not in state:
            # Pipeline(memory=...) goes by a hash of this state, and must see a changed file.
            state["_file_state"] = _resolve.file_state(given)
            state["vectors"] = _resolve.for_worker(given, self)
        elif _resolve.is_name(given):
            state["vectors"] = os.fspath(given)  # A PosixPath cannot be unpickled on Windows.
        elif given is not None and given is made_from:
            # The vectors are stored once, as plain data, and no more of them than max_words kept.
            state["vectors"] = self.vectors_
        return state


def _coverage(corpus: Corpus, found: np.ndarray) -> float:
    """The share of tokens that were found. Warns if it is low."""
    counts = np.bincount(corpus.ids, minlength=len(found))
    share = float(counts[found].sum() / max(len(corpus.ids), 1))
    if not len(corpus.ids):
        warnings.warn("The training documents hold no tokens.", UserWarning, stacklevel=4)
    elif share < _LOW_COVERAGE:
        commonest = np.argsort(np.where(found, 0, -counts), kind="stable")[:8]
        examples = ", ".join(repr(corpus.vocabulary[i][:40]) for i in commonest if not found[i])
        warnings.warn(
            f"Low coverage: only {share:.1%} of the training tokens have a vector. The most "
            f"frequent without one: {examples}. Check that the vectors suit the language, and "
            "that no earlier step stems the words.",
            UserWarning,
            stacklevel=4,
        )
    return share
