"""Scores and errors of out-of-fold predictions, computed without predicting again."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.metrics import accuracy_score, get_scorer, log_loss, make_scorer, r2_score
from sklearn.utils import Tags
from sklearn.utils.metaestimators import available_if

from skltext.ensemble._folds import Fold
from skltext.ensemble._metadata import accepts
from skltext.ensemble._outputs import Output, average
from skltext.ensemble._plan import Model
from skltext.ensemble._rows import take_rows
from skltext.ensemble._target import Target

SCORE_COLUMNS = ("model", "level", "fold", "score", "fit_time")


class Scoreboard:
    """Collects ``scores_`` and each model's error on each row."""

    def __init__(self, scoring: Any, target: Target) -> None:
        if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
            raise ValueError(f"scoring must be None, a name or a callable; got {scoring!r}.")
        self.reads_rows = callable(scoring)
        self.target = target
        scoring = scoring or ("accuracy" if target.is_classes else "r2")
        self.metric = scoring if isinstance(scoring, str) else "score"
        self.scorer = get_scorer(scoring)
        if scoring == "neg_log_loss":  # The stock scorer fails on a fold that lacks a class.
            self.scorer = make_scorer(
                log_loss,
                greater_is_better=False,
                response_method="predict_proba",
                labels=target.classes,
            )
        self.rows: list[tuple[Any, ...]] = []
        self.errors: dict[str, np.ndarray] = {}

    def add(self, model: Model, X: Any, results: list[tuple[Fold, Any, float]]) -> None:
        """Enter a model's predictions and fit time for each fold."""
        for fold, values, seconds in results:
            score = self._score(model, X, fold, values)
            self.rows.append((model.name, model.level, fold.number, score, seconds))
        parts = [(f.test, self._errors(model.output, f.test, values)) for f, values, _ in results]
        self.errors[model.name] = average(parts, len(self.target.values))[:, 0]

    def table(self) -> dict[str, np.ndarray]:
        return dict(zip(SCORE_COLUMNS, map(np.array, zip(*self.rows, strict=True)), strict=True))

    def error_correlation(self) -> np.ndarray:
        """Over the rows that all models predicted. NaN for a model whose error never varies."""
        errors = np.array(list(self.errors.values()))
        errors = errors[:, ~np.isnan(errors).any(axis=0)]
        errors -= errors.mean(axis=1, keepdims=True)
        norms = np.linalg.norm(errors, axis=1, keepdims=True)
        errors /= np.where(norms > 0, norms, np.nan)
        return np.clip(errors @ errors.T, -1, 1)

    def _score(self, model: Model, X: Any, fold: Fold, values: np.ndarray) -> float:
        target, rows = self.target, fold.test
        weights = {}
        if target.weights is not None and accepts(self.scorer, "sample_weight"):
            weights["sample_weight"] = target.weights[rows]
        is_weightless = target.weights is not None and not target.weights[rows].any()
        if is_weightless or (self.metric == "r2" and len(rows) < 2) or not self._can_score(model):
            return np.nan
        y = target.classes[target.codes[rows]] if target.is_classes else target.values[rows]
        replay = _Replay(model.output, values, target.classes)
        X = take_rows(X, rows) if self.reads_rows else rows
        try:
            return float(self.scorer(replay, X, y, **weights))
        except AttributeError as error:
            if _Replay.__name__ not in str(error):
                raise
            return np.nan  # The model lacks the method that the scorer needs.
        except ValueError as error:
            warnings.warn(f"The score of {model.name!r} in {fold} is NaN: {error}", stacklevel=2)
            return np.nan

    def _can_score(self, model: Model) -> bool:
        output = model.output
        if output.method == "decision_function" and output.n_classes > 2:
            # One-against-one scores have a column for each pair of classes.
            shape = getattr(model.steps[-1].estimator, "decision_function_shape", None)
            return self.target.is_classes and shape != "ovo"
        return (output.n_classes > 0) == self.target.is_classes

    def _errors(self, output: Output, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
        target = self.target
        if not output.n_classes:
            residuals = values[:, :1] - target.values[rows, None]
            return np.abs(residuals) if target.is_classes else residuals
        if output.method == "predict_proba":
            return 1.0 - np.take_along_axis(values, target.codes[rows, None], axis=1)
        return (output.codes(values) != target.codes[rows]).astype(np.float64)[:, None]


class _Replay(BaseEstimator):
    """Shows stored predictions to a scorer as if a model made them."""

    def __init__(self, output: Output, values: np.ndarray, classes: np.ndarray) -> None:
        self.output = output
        self.values = values
        self.classes = self.classes_ = classes

    def predict(self, X: Any) -> np.ndarray:
        if self.output.n_classes:
            return self.classes[self.output.codes(self.values)]
        return self.values[:, 0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        metric = accuracy_score if self.output.n_classes else r2_score
        return metric(y, self.predict(X), sample_weight=sample_weight)

    @available_if(lambda self: self.output.method == "predict_proba")
    def predict_proba(self, X: Any) -> np.ndarray:
        return self.values

    @available_if(lambda self: self.output.method == "decision_function")
    def decision_function(self, X: Any) -> np.ndarray:
        return self.values[:, 0] if self.values.shape[1] == 1 else self.values

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "classifier" if self.output.n_classes else "regressor"
        return tags
