"""Targets and sample weights: their checks, and the float32 form that the kernel takes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.utils import check_array, column_or_1d
from sklearn.utils.multiclass import type_of_target

from skltext._utils.state import VersionedState

# A standardized target is at most this large. Only rows that come after the scale was set can be.
_TARGET_LIMIT = 1e6


def check_targets(y: Any, weights: Any, n_rows: int, suffix: str = "") -> tuple[np.ndarray, ...]:
    """``y`` and its weights as 1-D arrays of ``n_rows``. ``suffix`` completes their names."""
    if y is None:
        raise ValueError(f"fit requires y{suffix} to be passed, but the target y{suffix} is None.")
    y = check_array(y, ensure_2d=False, dtype=None, input_name=f"y{suffix}")
    y = column_or_1d(y, warn=True)
    if len(y) != n_rows:
        raise ValueError(
            f"X{suffix} and y{suffix} have inconsistent numbers of samples: {n_rows} and {len(y)}."
        )
    name = f"sample_weight{suffix}"
    if weights is None or np.isscalar(weights):
        weights = np.full(n_rows, 1.0 if weights is None else weights)
    weights = check_array(weights, ensure_2d=False, dtype=np.float64, input_name=name)
    if weights.shape != (n_rows,):
        raise ValueError(f"{name} must have the shape ({n_rows},); got {weights.shape}.")
    if (weights < 0).any():
        raise ValueError(f"Negative values in {name} are not allowed.")
    return y, weights


def check_some_weight(weights: np.ndarray) -> None:
    if not weights.any():
        raise ValueError("Every row's weight is zero. At least one must be non-zero.")


class Classes(VersionedState):
    """Class labels as 0, 1, ..., with a weight for each class."""

    squared = constant = False
    offset, scale = 0.0, 1.0

    def __init__(self, y: np.ndarray, weights: np.ndarray, class_weight: Any, classes: Any) -> None:
        self.classes = self.summarize(y, weights)[0] if classes is None else np.unique(classes)
        if len(self.classes) < 2:
            raise ValueError("y holds 1 class; a classifier needs at least two.")
        mass: np.ndarray = np.bincount(self._codes(y), weights / weights.max(), len(self.classes))
        self.factors = np.ones(len(mass))
        if isinstance(class_weight, Mapping):
            labels = self.classes.tolist()
            if set(class_weight) - set(labels) and set(labels) - set(class_weight):
                raise ValueError(
                    f"class_weight names {list(class_weight)}; the classes are {labels}."
                )
            self.factors = np.array([class_weight.get(label, 1) for label in labels], float)
            if not (np.isfinite(self.factors) & (self.factors >= 0)).all():
                raise ValueError(
                    f"class_weight must be finite and not negative; got {class_weight}."
                )
        elif class_weight == "balanced":
            np.divide(mass.mean(), mass, out=self.factors, where=mass > 0)
        mass *= self.factors
        check_some_weight(mass)
        logs = np.log(mass / mass.sum() + 0.01 / max(len(mass), 100))
        # Without rows of each class, as in a stream's first chunk, the shares say little.
        logs = logs if classes is None or mass.all() else np.zeros(len(mass))
        self.bias = logs[1:] - logs[0] if len(logs) == 2 else logs - logs.mean()

    @staticmethod
    def summarize(y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A few weighted targets that stand for all of these."""
        try:
            labels, codes = np.unique(y, return_inverse=True)
        except TypeError:
            raise ValueError(
                "y mixes types, or has missing labels. Use labels of one type."
            ) from None
        kind = type_of_target(np.repeat(labels, 3), input_name="y")
        if kind not in ("binary", "multiclass"):
            raise ValueError(
                f"Unknown label type: {kind}. A classifier needs discrete classes; for a "
                "continuous target, use FFMRegressor."
            )
        return labels, np.bincount(codes, weights)

    def _codes(self, y: np.ndarray) -> np.ndarray:
        try:
            codes = np.minimum(np.searchsorted(self.classes, y), len(self.classes) - 1)
            unknown = y[self.classes[codes] != y]
        except TypeError:
            unknown = y
        if len(unknown):
            raise ValueError(
                f"The label {unknown[:1].tolist()[0]!r} is not among the classes "
                f"{self.classes.tolist()[:20]}."
            )
        return codes

    def encode(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The kernel's targets, and the weights with those of the classes multiplied in."""
        codes = self._codes(y)
        return codes.astype(np.float32), weights * self.factors[codes]

    def report(self, loss: float) -> float:
        return loss

    def strata(self, targets: np.ndarray) -> np.ndarray:
        return targets.astype(np.min_scalar_type(len(self.classes)))

    def decision_function(self, scores: np.ndarray) -> np.ndarray:
        return (scores[:, 0] if scores.shape[1] == 1 else scores).astype(np.float64)

    def predict_proba(self, scores: np.ndarray) -> np.ndarray:
        if scores.shape[1] == 1:
            return expit(scores * np.array([-1.0, 1.0]))
        return softmax(scores.astype(np.float64), axis=1)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        codes = (
            (scores[:, 0] > 0).astype(np.intp) if scores.shape[1] == 1 else scores.argmax(axis=1)
        )
        return self.classes[codes]


class Quantity(VersionedState):
    """A real target, centred and scaled to the spread that log-odds typically have."""

    squared = True
    bias = np.zeros(1)

    def __init__(self, y: np.ndarray, weights: np.ndarray) -> None:
        low, high = self.summarize(y, weights)[0]
        self.offset = float(low / 2 + high / 2)
        self.scale = float(high / 4 - low / 4)
        self.constant = self.scale <= 1e-15 * abs(self.offset)
        if self.constant:
            self.scale = abs(self.offset) / 2 or 1.0

    @staticmethod
    def _numbers(y: np.ndarray) -> np.ndarray:
        return check_array(y, ensure_2d=False, dtype=np.float64, input_name="y")

    @classmethod
    def summarize(cls, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Two weighted targets with the mean and variance of these."""
        y, shares = cls._numbers(y)[weights > 0], weights[weights > 0] / weights.max()
        unit = np.abs(y).max() or 1.0
        mean = np.average(y / unit, weights=shares)
        deviation = np.sqrt(np.average((y / unit - mean) ** 2, weights=shares))
        return unit * np.array([mean - deviation, mean + deviation]), np.full(2, weights.sum() / 2)

    def encode(self, y: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        targets = ((self._numbers(y) - self.offset) / self.scale).clip(
            -_TARGET_LIMIT, _TARGET_LIMIT
        )
        # Adding zero removes the sign of a zero, which would change the order by content.
        return targets.round(9).astype(np.float32) + np.float32(0), weights

    def report(self, loss: float) -> float:
        return loss * self.scale * self.scale

    def strata(self, targets: np.ndarray) -> np.ndarray:
        return np.zeros(len(targets), np.uint8)

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return self.offset + self.scale * scores[:, 0].astype(np.float64)


Targets = Classes | Quantity
