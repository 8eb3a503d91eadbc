"""Field-aware factorization machines."""

from skltext.ffm._classifier import FFMClassifier
from skltext.ffm._regressor import FFMRegressor

__all__ = ["FFMClassifier", "FFMRegressor"]
