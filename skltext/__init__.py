"""Fast scikit-learn estimators for short, messy text and click prediction."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from skltext import datasets, testing
    from skltext.embedding import MeanEmbedding, WordVectors
    from skltext.ensemble import StackingEnsembler
    from skltext.ffm import FFMClassifier, FFMRegressor
    from skltext.text import (
        HashingTokenVectorizer,
        Lemmatizer,
        LexiconScorer,
        PosTagger,
        Stemmer,
        StopWordFilter,
        TokenVectorizer,
        TweetTokenizer,
    )

__version__ = "0.1.0"

__all__ = [
    "FFMClassifier",
    "FFMRegressor",
    "HashingTokenVectorizer",
    "Lemmatizer",
    "LexiconScorer",
    "MeanEmbedding",
    "PosTagger",
    "StackingEnsembler",
    "Stemmer",
    "StopWordFilter",
    "TokenVectorizer",
    "TweetTokenizer",
    "WordVectors",
    "datasets",
    "testing",
]

# A package loads when one of its names is first used. Names not listed here are in ``text``.
_PACKAGES = {
    "FFMClassifier": "ffm",
    "FFMRegressor": "ffm",
    "MeanEmbedding": "embedding",
    "StackingEnsembler": "ensemble",
    "WordVectors": "embedding",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'skltext' has no attribute {name!r}")
    if name.islower():
        return import_module(f"skltext.{name}")
    return getattr(import_module(f"skltext.{_PACKAGES.get(name, 'text')}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
