"""What capitals mean where they stand: shouting, the start of a sentence, or a name."""

import numpy as np

from skltext._utils.jit import helper, kernel
from skltext.text import _lemma_codes as codes


@kernel
def lower_shouting(
    ids: np.ndarray, offsets: np.ndarray, flags: np.ndarray, lowered: np.ndarray, out: np.ndarray
) -> None:
    """Copy ``ids``, with the ``lowered`` id for a shouted word. A lone "AIDS" is not shouted."""
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        for i in range(start, stop):
            token = ids[i]
            before = flags[ids[i - 1]] if i > start else 0
            after = flags[ids[i + 1]] if i + 1 < stop else 0
            is_acronym = flags[token] & codes.IS_ACRONYM and not (before | after) & codes.IS_SHOUTED
            out[i] = token if is_acronym else lowered[token]


@helper
def _is_name(flags: int, column: int, opens: bool, continues: bool, continued: bool) -> bool:
    """Whether a word with a capital is a name.

    It ``opens`` a sentence, ``continues`` a name, or is ``continued`` by another such word.
    """
    if flags & codes.IS_SHOUTED or not flags & codes.IS_COMMON:
        return True
    if flags & codes.IS_FUNCTION_WORD:
        return False
    known, frequent = flags & codes.IS_NAME != 0, flags & codes.IS_FREQUENT != 0
    inflected = flags & codes.IS_INFLECTED != 0
    if known and not frequent:  # Wales
        return True
    if column != codes.NAME:  # The tagger takes few names for other words, and fewer for verbs.
        return not opens and (continues or continued or known) and column < codes.VERB
    if known or continues:
        return True
    if continued:  # "United Airlines", but "Called John"
        return not (opens and inflected) or flags & codes.IS_NAME_OPENER != 0
    if opens:  # "Apple", but "Great" and "Dogs"
        return flags & codes.IS_MOSTLY_NOUN != 0 and not (frequent or inflected)
    return not (inflected and frequent)


@kernel
def find_names(
    ids: np.ndarray, offsets: np.ndarray, flags: np.ndarray, columns: np.ndarray, fallback: int
) -> None:
    """Give ``columns`` the value NAME for names alone; a word that loses it gets ``fallback``."""
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        continues = False
        for i in range(start, stop):
            own = flags[ids[i]]
            is_name = False
            if own & codes.HAS_CAPITAL:
                before = flags[ids[i - 1]] if i > start else 0
                after = flags[ids[i + 1]] if i + 1 < stop else 0
                opens = before & (codes.IS_WORD | codes.IS_COMMA) == 0
                continued = (
                    after & (codes.HAS_CAPITAL | codes.IS_FUNCTION_WORD) == codes.HAS_CAPITAL
                )
                is_name = _is_name(own, columns[i], opens, continues, continued)
            if is_name or not own & codes.IS_WORD:
                columns[i] = codes.NAME
            elif columns[i] == codes.NAME:
                columns[i] = fallback
            continues = is_name
