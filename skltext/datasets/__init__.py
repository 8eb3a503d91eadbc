"""The bundled corpus, and files in libffm's format."""

from skltext.datasets._sentence_polarity import load_sentence_polarity

__all__ = [
    "load_sentence_polarity",
]
