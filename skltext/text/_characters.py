"""Unicode as the grammar sees it: code point arrays, and a class for every code point."""

from collections.abc import Iterator
from functools import cache

import numpy as np

# The first three separate tokens. LETTER to MARK continue a word.
(
    SPACE,
    JOINER,
    FLAG_TAG,
    LETTER,
    DIGIT,
    MARK,
    HAN,
    SYMBOL,
    PICTURE,
    SKIN_TONE,
    SELECTOR,
    FLAG_LETTER,
    INVISIBLE,
    LINK_START,  # Never in the table: the "h" of "http://", which ends whatever stands before it.
) = range(14)

CHINESE = r"[\p{Script=Han}&&[\p{L}\p{Nl}]]"
COMPOSING = r"[\P{NFC_QC=Y}\P{ccc=0}]"  # What Unicode's composition may change.
WHITE_SPACE = r"[[\p{White_Space}\x1c-\x1f]--\x20]"  # What str.split cuts at, but for the space.

# Later rules override earlier ones. What no rule names is a SYMBOL.
_RULES = (
    (LETTER, r"[\p{L}\p{Nl}]"),
    (DIGIT, r"\p{Nd}"),
    (MARK, r"\p{M}"),
    (HAN, CHINESE),
    (PICTURE, r"[\p{Extended_Pictographic}[\p{So}&&[\u2600-\u275a\U0001f300-\U0001faff]]]"),
    (SKIN_TONE, r"\p{Emoji_Modifier}"),
    (FLAG_LETTER, r"\p{Regional_Indicator}"),
    (INVISIBLE, r"[\p{Cf}\p{Variation_Selector}]"),
    (SELECTOR, r"[\ufe0e\ufe0f\u20e3]"),
    (FLAG_TAG, r"[\U000e0020-\U000e007f]"),
    (JOINER, r"[\u200c\u200d]"),
    (SPACE, r"[\p{Z}\p{Cc}\u200b]"),
)
_N_CODES = 0x110000
_ASSIGNED_PLANES = ((0, 0x34000), (0xE0000, 0xE0200))


def encode(text: str) -> np.ndarray:
    """The code points of ``text``, as uint32. Writable, since numba compiles read-only apart."""
    return np.frombuffer(bytearray(text, "utf-32-le", "surrogatepass"), np.uint32)


def decode(codes: np.ndarray) -> str:
    """The string of a contiguous uint32 array of code points."""
    return str(codes.data, "utf-32-le", "surrogatepass")


@cache
def class_table() -> np.ndarray:
    """The class of each code point."""
    table = np.full(_N_CODES, SYMBOL, dtype=np.uint8)
    for character_class, pattern in _RULES:
        for run in _runs(pattern):
            table[run] = character_class
    return table


@cache
def table_of(pattern: str) -> np.ndarray:
    """Whether each code point is in a set, written as for the ``regex`` module."""
    table = np.zeros(_N_CODES, dtype=bool)
    for run in _runs(pattern):
        table[run] = True
    return table


def _runs(pattern: str) -> Iterator[slice]:
    import regex

    for first, stop in _ASSIGNED_PLANES:
        characters = decode(np.arange(first, stop, dtype=np.uint32))
        for run in regex.finditer(pattern + "+", characters, regex.V1):
            yield slice(first + run.start(), first + run.end())
