"""What the classifier and the regressor share: parameters, fitting and scoring."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from skltext._utils.cores import count_threads
from skltext._utils.params import check_flags
from skltext._utils.state import VersionedState
from skltext.ffm._encoding import (
    encode,
    encode_block,
    fit_encoder,
    is_transformer,
    row_blocks,
)
from skltext.ffm._frames import as_input, column_names, is_dask, take_rows
from skltext.ffm._holdout import MIN_ROWS_TO_SPLIT, held_shares, hold_out
from skltext.ffm._inspection import InspectionMixin
from skltext.ffm._model import Model, aligned_copy
from skltext.ffm._targets import Targets, check_some_weight, check_targets
from skltext.ffm._threads import thread_team
from skltext.ffm._training import (
    MAX_REPEATS,
    Examples,
    Learner,
    LocalLearner,
    Optimizer,
    run_epochs,
)

# The epochs for data too small to stop early on.
_EPOCHS_WITHOUT_SPLIT = 30
# With validation_fraction="auto", small data holds out up to so many rows.
_ROWS_TO_VALIDATE = 3000
# X, y and the sample weights.
_Data = tuple[Any, Any, Any]


class BaseFFM(InspectionMixin, VersionedState, BaseEstimator):
    """See ``FFMClassifier``. A subclass says what its targets are."""

    _target_type: type[Targets]

    def __init__(
        self,
        n_components: int = 4,
        *,
        learning_rate: float = 0.08,
        alpha: float = 0.007,
        max_iter: int = 100,
        early_stopping: bool = True,
        validation_fraction: float | str = "auto",
        n_iter_no_change: int | str = "auto",
        tol: float = 1e-4,
        refit: bool = True,
        fields: Any = None,
        column_kinds: Mapping[Any, Any] | None = None,
        min_frequency: int = 2,
        n_bins: int | str = "auto",
        n_buckets: int | None = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.max_iter = max_iter
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.n_iter_no_change = n_iter_no_change
        self.tol = tol
        self.refit = refit
        self.fields = fields
        self.column_kinds = column_kinds
        self.min_frequency = min_frequency
        self.n_bins = n_bins
        self.n_buckets = n_buckets
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _fit_targets(self, y: np.ndarray, weights: np.ndarray, classes: Any) -> Targets:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        reads_table = self.fields is None or is_transformer(self.fields)
        tags.input_tags.sparse = not is_transformer(self.fields)
        tags.input_tags.allow_nan = tags.input_tags.string = reads_table
        tags.non_deterministic = self.n_jobs not in (None, 1)
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _check_params(self) -> None:
        integers = ["n_components", "max_iter", "min_frequency"]
        integers += [
            name for name in ("n_iter_no_change", "n_bins") if getattr(self, name) != "auto"
        ]
        for name in integers + ["n_buckets"] * (self.n_buckets is not None):
            check_scalar(getattr(self, name), name, Integral, min_val=1, max_val=2**31 - 2)
        for name, top, ends in (
            ("learning_rate", 1e30, "neither"),
            ("alpha", 1e30, "left"),
            ("tol", 1, "left"),
            ("validation_fraction", 1, "neither"),
        ):
            value = getattr(self, name)
            if (name, value) == ("validation_fraction", "auto"):
                continue
            check_scalar(value, name, Real, min_val=0, max_val=top, include_boundaries=ends)
            if np.isnan(value):
                raise ValueError(f"{name} must be a number; got NaN.")
        check_flags(self, "early_stopping", "refit", "warm_start")
        if self.n_jobs is not None and (not isinstance(self.n_jobs, Integral) or self.n_jobs == 0):
            raise ValueError(f"n_jobs must be None or a non-zero integer; got {self.n_jobs!r}.")

    @contextmanager
    def _fitting(self, *, resume: bool) -> Iterator[np.random.Generator]:
        """Begin a fit. If it fails or is interrupted, the attributes are put back as they were."""
        self._check_params()
        before = dict(self.__dict__)
        try:
            if not resume:
                self._seed = check_random_state(self.random_state).randint(2**31 - 1)
                self._n_calls = 0
                self.__dict__.pop("_model", None)
            elif self.n_components != self._model.k:
                raise ValueError(
                    f"n_components is {self.n_components}, but the model to continue has "
                    f"{self._model.k}. Call fit with warm_start=False to begin a new one."
                )
            self._n_calls += 1
            yield np.random.default_rng([self._seed, self._n_calls])
        except BaseException:
            self.__dict__ = before
            raise

    def _check_input(self, X: Any, *, reset: bool = False) -> Any:
        if is_dask(X):
            raise TypeError("A Dask DataFrame is taken only by fit, as X, and by the predictions.")
        X = as_input(X)
        self._check_names(X, reset=reset)
        return X

    def _check_names(self, X: Any, *, reset: bool = False) -> None:
        names = column_names(X)
        # scikit-learn's check takes longer than scoring a row, so it runs only if it may object.
        if reset or X.shape[1] != self.n_features_in_ or names != self._column_names:
            validate_data(self, X, reset=reset, skip_check_array=True)
            # It compares only labels that are strings.
            if not reset and names and set(names) == set(self._column_names or ()):
                raise ValueError("The columns of X must be in the same order as they were in fit.")
        if reset:
            self._column_names: list[Any] | None = names

    def _optimizer(self) -> Optimizer:
        return Optimizer(self.learning_rate, self.alpha, count_threads(self.n_jobs))

    def _examples(self, X: Any, y: Any, weights: Any, suffix: str, unit: float | None) -> Examples:
        """Encode more rows for a model whose encoder is fitted."""
        X = self._check_input(X)
        targets, weights = self._targets.encode(*check_targets(y, weights, X.shape[0], suffix))
        if unit is None:
            check_some_weight(weights)
        return Examples.of(encode(self._encoder, X), targets, weights / (unit or weights.mean()))

    def _prepare(
        self,
        X: Any,
        y: Any,
        weights: Any,
        *,
        split: bool = False,
        whole: bool = True,
        classes: Any = None,
    ) -> tuple[Examples, np.ndarray]:
        """Fit the encoders unless there is a model; return the examples and held-out shares."""
        new = not hasattr(self, "_model")
        X = self._check_input(X, reset=new)
        y, given = check_targets(y, weights, X.shape[0])
        check_some_weight(given)
        if new:
            self._targets = self._fit_targets(y, given, classes)
        targets, weights = self._targets.encode(y, given)
        check_some_weight(weights)

        kept = np.flatnonzero(weights)
        held, fraction = np.zeros(len(kept)), self._held_fraction(len(kept))
        # The same in every call, so that a warm start holds out the same rows of the same data.
        rng = np.random.default_rng([self._seed, 0])
        enough = split and len(kept) >= MIN_ROWS_TO_SPLIT
        if enough and is_transformer(self.fields):  # It must not see them, so they go last.
            mask = hold_out(self._targets.strata(targets[kept]), fraction, rng)
            kept, held = np.r_[kept[~mask], kept[mask]], np.sort(mask).astype(float)
        if len(kept) < len(y) or held.any():
            X, y, targets = take_rows(X, kept), y[kept], targets[kept]
            given, weights = given[kept], weights[kept]
        # Small whole weights are repeats. Others only compare rows, and are given a mean of one.
        mean = weights.max() * (weights / weights.max()).mean()
        repeats = mean <= MAX_REPEATS and not enough and (weights == weights.round()).all()
        unit = 1.0 if repeats else mean

        if new:
            n_train = int((held == 0).sum())
            self._encoder, rows = fit_encoder(X, y, weights / unit, n_train, self, whole=whole)
        else:
            rows = encode(self._encoder, X)
        if split and not is_transformer(self.fields):
            held = held_shares(rows, targets, self._targets.strata(targets), given, fraction, rng)
            if (held != held.round()).any():  # The weights count events.
                unit = mean / min(given.mean(), MAX_REPEATS)
        self._weight_unit = unit
        return Examples.of(rows, targets, weights / unit), held

    @property
    def _refits(self) -> bool:
        # A later call could not validate on rows that a refit has trained on.
        return self.refit and not self.warm_start

    def _held_fraction(self, n_rows: float = np.inf) -> float:
        if self.validation_fraction != "auto":
            return float(self.validation_fraction)
        # Few rows choose an epoch by chance. The refit wins back what is held out, except for a
        # transformer.
        most = 0.3 if self._refits and not is_transformer(self.fields) else 0.1
        return float(np.clip(_ROWS_TO_VALIDATE / n_rows, 0.1, most))

    def _starting_model(self) -> Model:
        if hasattr(self, "_model"):
            return self._model.with_weights(aligned_copy(self._model.weights))
        encoder, targets = self._encoder, self._targets
        shape = encoder.n_features, len(encoder.field_names), self.n_components
        return Model(*shape, targets.bias, squared=targets.squared)

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        X_val: Any = None,
        y_val: Any = None,
        sample_weight_val: Any = None,
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : table, array or sparse matrix of shape (n_samples, n_features)
            A pandas, polars or Dask table, or a matrix; see `fields`.
        y : array-like of shape (n_samples,)
            The targets. With a Dask DataFrame, a Dask Series of the same partitions.
        sample_weight : array-like of shape (n_samples,), default=None
            The weight of each row.
        X_val : like X, default=None
            Rows to stop early on. Without them, a share of `X` is held out.
        y_val : like y, default=None
            The targets of `X_val`.
        sample_weight_val : like sample_weight, default=None
            The weights of `X_val`.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        if (X_val is None) != (y_val is None):
            raise ValueError("X_val and y_val must be given together.")
        if X_val is None and sample_weight_val is not None:
            raise ValueError("sample_weight_val was given without X_val and y_val.")
        validation = None if X_val is None else (X_val, y_val, sample_weight_val)
        with self._fitting(resume=bool(self.warm_start) and hasattr(self, "_model")) as rng:
            if is_dask(X):
                from skltext.ffm._dask import fit_dask

                fit_dask(self, (X, y, sample_weight), validation, rng)
            else:
                self._fit_in_memory((X, y, sample_weight), validation, rng)
        return self

    def _fit_in_memory(
        self, data: _Data, validation: _Data | None, rng: np.random.Generator
    ) -> None:
        split = self.early_stopping and validation is None
        examples, held = self._prepare(*data, split=split)
        given = None if validation is None else self._examples(*validation, "_val", None)

        def learner(spare: bool) -> Learner:
            train, check = examples, given
            if spare:
                train, check = examples.scaled(1 - held), examples.scaled(held)
            model = self._starting_model()
            return LocalLearner(model, train.sorted_by_content(), check, self._optimizer(), rng)

        self._train(learner, len(held), own_split=bool(held.any()), given=given is not None)

    def _train(
        self, learner: Callable[[bool], Learner], n_rows: int, *, own_split: bool, given: bool
    ) -> None:
        """Run the epochs. ``learner(spare)`` trains on all rows, or spares the held-out ones."""
        n_epochs, patience = self.max_iter, None
        if self.early_stopping and not (own_split or given):
            n_epochs = min(n_epochs, _EPOCHS_WITHOUT_SPLIT)
        elif self.early_stopping:
            # Short epochs say little: it can take thousands of steps to find an interaction.
            auto = int(np.clip(20_000 // n_rows, 4, 20))
            patience = auto if self.n_iter_no_change == "auto" else int(self.n_iter_no_change)
        options: Any = {"tol": self.tol, "verbose": bool(self.verbose)}
        options |= {"report": self._targets.report, "warm": hasattr(self, "_model")}
        name = type(self).__name__
        model, history = run_epochs(learner(own_split), n_epochs, patience, name, **options)
        if own_split and self._refits:
            del model
            history.best = history.epochs_to_refit(n_rows * self._held_fraction(n_rows))
            model = run_epochs(learner(False), history.best, None, f"{name} refit", **options)[0]
        self._model = model
        self.n_iter_, self.best_iter_ = len(history.train), history.best
        self.train_loss_, self.validation_loss_ = history.train, history.validation

    def _partial_fit(self, X: Any, y: Any, sample_weight: Any, classes: Any) -> Self:
        resume = hasattr(self, "_model")
        with self._fitting(resume=resume) as rng:
            if resume:
                if self._targets.constant:
                    self._find_scale(X, y, sample_weight)
                examples = self._examples(X, y, sample_weight, "", self._weight_unit)
                model: Any = getattr(self, "_model", None)
                # An unpickled model may be read-only, or out of line.
                if not model or not model.weights.flags.writeable or model.weights.ctypes.data % 32:
                    model = self._starting_model()
            else:
                examples = self._prepare(X, y, sample_weight, whole=False, classes=classes)[0]
                model = self._starting_model()
                self.n_iter_, self.train_loss_, self.validation_loss_ = 0, [], []
            if len(examples.chosen):
                learner = LocalLearner(model, examples, None, self._optimizer(), rng, average=False)
                self.train_loss_.append(self._targets.report(learner.run_epoch()))
                self.n_iter_ = self.best_iter_ = self.n_iter_ + 1
            self._model = model
        return self

    def _find_scale(self, X: Any, y: Any, weights: Any) -> None:
        """Equal targets gave no scale, and taught nothing else. Begin again when they vary."""
        y, weights = check_targets(y, weights, self._check_input(X).shape[0])
        y, weights = np.append(y, self._targets.offset), np.append(weights, self._weight_unit)
        targets = self._fit_targets(y, weights, None)
        if not targets.constant:
            self._targets = targets
            del self._model

    def _predict(self, X: Any, method: str) -> Any:
        """Score the rows, and finish with the method of that name of the targets."""
        if not hasattr(self, "_model"):
            check_is_fitted(self)
        if is_dask(X):
            from skltext.ffm._dask import predict_lazily

            return predict_lazily(self, X, method)
        X = self._check_input(X)

        def score(block: slice, thread: int = 0) -> np.ndarray:
            return self._model.predict(encode_block(self._encoder, X, block))

        blocks = row_blocks(X)
        if len(blocks) == 1:
            scores = score(blocks[0])
        else:
            with thread_team(count_threads(self.n_jobs)) as run:
                scores = np.concatenate(run(score, blocks))
        return getattr(self._targets, method)(scores)
