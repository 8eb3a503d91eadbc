"""Fast scikit-learn estimators for short, messy text and click prediction."""

from skltext import datasets

__version__ = "0.1.0"

__all__ = [
    "datasets",
]
