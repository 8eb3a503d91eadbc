"""The default final estimators: linear models that converge whatever the units of a column.

Both fit on rescaled columns and convert the coefficients back, so they predict as their parents
do. Columns are shrunk but not standardised: blowing up a nearly constant one, such as a weak
model's predictions, would let the model learn from which fold a row came.
"""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils import check_array

from skltext._utils.state import VersionedState

_WIDEST_SPREAD = 10.0  # Clipped logs of probabilities stay below it, and are left as they are.


class ScaledLogisticRegression(VersionedState, LogisticRegression):
    """Logistic regression that first shrinks very wide columns, such as prices or timestamps."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, centre, scale = _rescale(X, sample_weight, 1.0, self.fit_intercept)
        return _convert_back(super().fit(X, y, sample_weight), centre, scale)


class ScaledRidge(VersionedState, Ridge):
    """Ridge regression whose penalty does not flatten the predictions of a tiny target."""

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        deviations = y - np.average(y, weights=sample_weight)
        spread = np.sqrt(np.average(deviations**2, weights=sample_weight))
        unit = spread if 0 < spread < 1 else 1.0
        X, centre, scale = _rescale(X, sample_weight, unit, self.fit_intercept)
        return _convert_back(super().fit(X, y, sample_weight), centre, scale)


def default_final_estimator(kind: str | None) -> Any:
    if kind == "classifier":
        # The models' outputs are nearly collinear, which takes L-BFGS hundreds of iterations.
        return ScaledLogisticRegression(solver="newton-cg", max_iter=1000)
    return ScaledRidge(tol=1e-10) if kind == "regressor" else None


def _rescale(
    X: Any, weights: Any, unit: float, may_centre: bool
) -> tuple[Any, np.ndarray, np.ndarray]:
    """Divide each column by ``unit``, or by more if it is wide. Sparse ones are not centred."""
    X = check_array(X, accept_sparse="csr", dtype=np.float64, input_name="X")
    shares = np.ones(X.shape[0]) if weights is None else np.asarray(weights, dtype=np.float64)
    shares = shares / shares.sum()
    if sparse.issparse(X):
        floor = np.where((X != 0).T @ shares > 0.5, unit, 1.0)  # Token counts are not in y's units.
        scale = np.maximum(floor, np.sqrt(X.multiply(X).T @ shares) / _WIDEST_SPREAD)
        return X @ sparse.diags(1 / scale), np.zeros(X.shape[1]), scale
    centre = shares @ X if may_centre else np.zeros(X.shape[1])
    X = X - centre
    scale = np.maximum(unit, np.sqrt(shares @ X**2) / _WIDEST_SPREAD)
    return X / scale, centre, scale


def _convert_back(model: Any, centre: np.ndarray, scale: np.ndarray) -> Any:
    model.coef_ = model.coef_ / scale
    model.intercept_ = model.intercept_ - model.coef_ @ centre
    return model
