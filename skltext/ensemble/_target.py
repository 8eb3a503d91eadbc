"""The target, and the form in which each model receives it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils import assert_all_finite, check_array, column_or_1d
from sklearn.utils.multiclass import check_classification_targets


@dataclass
class Target:
    """What is known about each training row, apart from X."""

    is_classes: bool  # Whether the stack as a whole classifies.
    values: np.ndarray  # What regressors learn: y, or the codes if the stack classifies.
    classes: np.ndarray  # The sorted labels. Empty if no model classifies.
    codes: np.ndarray  # Each row's position in ``classes``.
    weights: np.ndarray | None
    groups: np.ndarray | None  # Numbered from 0.

    def present(self, rows: np.ndarray) -> np.ndarray:
        """The codes of the classes that occur in these rows."""
        return np.flatnonzero(np.bincount(self.codes[rows])) if len(self.classes) else self.codes

    def labels(self, rows: np.ndarray, present: np.ndarray, *, classify: bool) -> np.ndarray:
        """The ``y`` to fit on. Classes are numbered without gaps, as XGBoost demands."""
        return np.searchsorted(present, self.codes[rows]) if classify else self.values[rows]


def read_target(
    y: Any, weights: Any, groups: Any, *, n_rows: int, is_classes: bool, needs_classes: bool
) -> Target:
    """Check the arguments of ``fit`` other than X."""
    if y is None:
        raise ValueError("StackingEnsembler requires y to be passed, but the target y is None.")
    y = _as_labels(y)
    if y.ndim == 2 and y.shape[1] > 1:
        raise ValueError(
            f"y should be a 1d array, but has shape {y.shape}. For several targets, wrap the "
            "stack in MultiOutputClassifier or MultiOutputRegressor."
        )
    y = _one_per_row("y", column_or_1d(y, warn=True), n_rows)
    _check_complete("y", y)
    classes = codes = np.empty(0, dtype=np.intp)
    if is_classes or needs_classes:
        check_classification_targets(y)
        classes, codes = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"y has only one class, {classes[0]}; a classifier needs two or more.")
    values = codes if is_classes else check_array(y, ensure_2d=False, input_name="y")
    if weights is not None:
        weights = np.full(n_rows, weights) if np.isscalar(weights) else np.asarray(weights)
        weights = _one_per_row("sample_weight", weights.astype(np.float64), n_rows)
        assert_all_finite(weights, input_name="sample_weight")
        if not weights.any():
            raise ValueError("sample_weight is zero for all rows. Give some a non-zero weight.")
    if groups is not None:
        groups = _one_per_row("groups", _as_labels(groups), n_rows)
        _check_complete("groups", groups)
        groups = np.unique(groups, return_inverse=True)[1]
    return Target(is_classes, values, classes, codes, weights, groups)


def renumber_classes(estimator: Any, old: np.ndarray, kept: np.ndarray) -> None:
    """Make parameters that name ``old`` labels, or count them, follow the numbering of ``kept``."""
    known = set(old.tolist())
    number = {label: position for position, label in enumerate(kept.tolist())}
    settings = estimator.get_params()
    for name, value in settings.items():
        if name.endswith("class_weight") and isinstance(value, dict) and known >= set(value):
            rekeyed = {number[label]: value[label] for label in value if label in number}
            estimator.set_params(**{name: rekeyed})
        elif name.endswith("pos_label") and np.isscalar(value) and value in number:
            estimator.set_params(**{name: number[value]})
    is_xgboost = hasattr(estimator, "get_xgb_params") and not callable(estimator.objective)
    if is_xgboost and len(kept) == 2 < len(old):
        # Given two classes, XGBoost turns binary, and then refuses its multiclass settings.
        asked = str([settings.get("objective"), settings.get("eval_metric")])
        if any(word in asked for word in ("multi:", "mlogloss", "merror")):
            estimator.set_params(objective="multi:softmax", num_class=2)


def _as_labels(values: Any) -> np.ndarray:
    # NumPy would turn a NaN in a list of strings into the label "nan".
    is_mixed = isinstance(values, list | tuple) and {str, float} <= set(map(type, values))
    return np.asarray(values, dtype=object if is_mixed else None)


def _check_complete(name: str, values: np.ndarray) -> None:
    kinds = set(map(type, values)) if values.dtype == object else set()
    if type(None) in kinds or len({issubclass(kind, str) for kind in kinds}) > 1:
        raise ValueError(
            f"{name} has missing values, or mixes strings with others. Drop or fill those rows."
        )
    assert_all_finite(values, input_name=name)


def _one_per_row(name: str, values: np.ndarray, n_rows: int) -> np.ndarray:
    if values.shape != (n_rows,):
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, but {name} has shape "
            f"{values.shape}."
        )
    return values
