"""The bundled corpus, and files in libffm's format."""

from skltext.datasets._clicks import make_clicks
from skltext.datasets._libffm import dump_libffm, iter_libffm, load_libffm
from skltext.datasets._sentence_polarity import load_sentence_polarity

__all__ = [
    "dump_libffm",
    "iter_libffm",
    "load_libffm",
    "load_sentence_polarity",
    "make_clicks",
]
