"""Stacking: models that learn from other models' out-of-fold predictions."""

from skltext.ensemble._stacking import StackingEnsembler

__all__ = ["StackingEnsembler"]
