"""From what a model predicts to the features that the next level reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

# Below this, a probability says little more than "no", and its log would be an outlier.
SMALLEST_PROBABILITY = 1e-7


@dataclass(frozen=True)
class Output:
    """What kind of predictions a model gives."""

    method: str
    n_classes: int  # 0 for a regressor.

    def predict(self, estimator: Any, X: Any, present: np.ndarray) -> np.ndarray:
        """A 2-D array with the stack's columns, from a model that knows the ``present`` classes.

        Predicted classes come as one indicator column each, so that they can be averaged.
        """
        n_classes = self.n_classes
        present = self._known(estimator, present)
        if n_classes and len(present) == 1:
            values = np.asarray(estimator.predict_proba(X), dtype=np.float64)
        else:
            values = np.asarray(getattr(estimator, self.method)(X))
        if n_classes and self.method == "predict":
            codes = self.read_classes(estimator, values, present) if len(present) > 1 else present
            indicators = np.zeros((len(values), n_classes))
            indicators[np.arange(len(values)), codes] = 1
            return indicators
        values = values.reshape(len(values), -1)
        if values.dtype.kind != "f":
            values = values.astype(np.float64)
        if not np.isfinite(values).all():
            raise ValueError(f"{self.method} returned NaN or infinity.")
        return self._widen(values, present) if len(present) < n_classes else values

    def read_classes(self, estimator: Any, predicted: Any, present: np.ndarray) -> np.ndarray:
        """The stack's code for each class that ``estimator.predict`` returned."""
        if isinstance(estimator, FrozenEstimator):  # It answers in the user's labels.
            predicted = np.searchsorted(estimator.classes_, predicted)
        return self._known(estimator, present)[np.ravel(predicted).astype(np.intp)]

    def _known(self, estimator: Any, present: np.ndarray) -> np.ndarray:
        """The classes that a model knows: those of its fold or, if it is frozen, all."""
        if not (self.n_classes and isinstance(estimator, FrozenEstimator)):
            return present
        if len(estimator.classes_) != self.n_classes:
            raise ValueError(
                f"The frozen model knows {len(estimator.classes_)} classes, and y has "
                f"{self.n_classes}. Fit it on the same classes."
            )
        return np.arange(self.n_classes)

    def features(self, values: np.ndarray, *, log_proba: bool) -> np.ndarray:
        """One fold model's predictions on the scale on which they are averaged."""
        if self.method == "predict_proba" and log_proba:
            return np.log(np.clip(values, SMALLEST_PROBABILITY, 1, dtype=np.float64))
        if self.method != "decision_function" and self.n_classes == 2:
            return values[:, 1:]
        return values

    def finish(self, mean: np.ndarray) -> np.ndarray:
        """The mean of several class numbers would mean nothing, so those are put to a vote."""
        if self.method == "predict" and self.n_classes > 2:
            return np.where(np.isnan(mean[:, 0]), np.nan, mean.argmax(axis=1))[:, None]
        return mean

    def codes(self, values: np.ndarray) -> np.ndarray:
        """The class that a classifier's predictions favour."""
        return (values[:, 0] > 0).astype(np.intp) if values.shape[1] == 1 else values.argmax(axis=1)

    def _widen(self, values: np.ndarray, present: np.ndarray) -> np.ndarray:
        """Add a column for each absent class: probability 0, or a score below all the others."""
        wide = np.zeros((len(values), self.n_classes), dtype=values.dtype)
        if self.method == "decision_function":
            if len(present) == 2 and values.shape[1] == 1:
                values = np.hstack([-values, values])
            wide += np.minimum(values.min(axis=1, keepdims=True), 0) - 1
        if values.shape[1] != len(present):
            raise ValueError(
                f"{self.method} returned {values.shape[1]} columns for {len(present)} classes, so "
                "the classes that this fold lacks cannot be filled in."
            )
        wide[:, present] = values
        return wide[:, 1:] if self.method == "decision_function" and self.n_classes == 2 else wide


def average(parts: list[tuple[np.ndarray, np.ndarray]], n_rows: int) -> np.ndarray:
    """Each row's mean over the ``(rows, values)`` parts that hold it, or NaN if none does."""
    dtype = np.result_type(*(values.dtype for _, values in parts))
    total = np.zeros((n_rows, parts[0][1].shape[1]), dtype=dtype)
    count = np.zeros((n_rows, 1), dtype=dtype)
    for rows, values in parts:
        total[rows] += values
        count[rows] += 1
    return total / np.where(count > 0, count, np.nan)
