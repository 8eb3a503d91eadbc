"""Unicode as the grammar sees it: code point arrays, and a class for every code point."""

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

# Later rules override earlier ones. What no rule names is a SYMBOL.
_RULES = (
    (LETTER, r"[\p{L}\p{Nl}]"),
    (DIGIT, r"\p{Nd}"),
    (MARK, r"\p{M}"),
    (HAN, r"[\p{Script=Han}&&[\p{L}\p{Nl}]]"),
    (PICTURE, r"[\p{Extended_Pictographic}[\p{So}&&[\u2600-\u275a\U0001f300-\U0001faff]]]"),
    (SKIN_TONE, r"\p{Emoji_Modifier}"),
    (FLAG_LETTER, r"\p{Regional_Indicator}"),
    (INVISIBLE, r"[\p{Cf}\p{Variation_Selector}]"),
    (SELECTOR, r"[\ufe0e\ufe0f\u20e3]"),
    (FLAG_TAG, r"[\U000e0020-\U000e007f]"),
    (JOINER, r"[\u200c\u200d]"),
    (SPACE, r"[\p{Z}\p{Cc}\u200b]"),
)
_ASSIGNED_PLANES = ((0, 0x34000), (0xE0000, 0xE0200))


def encode(text: str) -> np.ndarray:
    """The code points of ``text``, as a read-only uint32 array."""
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), dtype=np.uint32)


def decode(codes: np.ndarray) -> str:
    """The string of a contiguous uint32 array of code points."""
    return str(codes.data, "utf-32-le", "surrogatepass")


@cache
def class_table() -> np.ndarray:
    """The class of each code point."""
    import regex

    table = np.full(0x110000, SYMBOL, dtype=np.uint8)
    for first, stop in _ASSIGNED_PLANES:
        characters = decode(np.arange(first, stop, dtype=np.uint32))
        for character_class, pattern in _RULES:
            for run in regex.finditer(pattern + "+", characters, regex.V1):
                table[first + run.start() : first + run.end()] = character_class
    return table
