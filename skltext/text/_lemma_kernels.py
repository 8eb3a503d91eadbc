"""What a word's spelling and neighbours say: that it is shouted, a name, an initial or a verb."""

import numpy as np

from skltext._utils.jit import helper, kernel
from skltext.text import _lemma_codes as codes
from skltext.text._pointers import char

_LETTER = codes.IN_INITIALS | codes.IS_WORD
_CAPITAL = _LETTER | codes.HAS_CAPITAL


@kernel
def add_spelling_flags(spelled: np.ndarray, flags: np.ndarray) -> None:
    """Add what the letters of each token say to its flags. A space follows each token."""
    token = start = capitals = small = informal = 0
    for i in range(len(spelled)):
        code = spelled[i]
        if code != 32:
            capitals += 65 <= code <= 90
            small += 97 <= code <= 122
            stretched = i >= start + 2 and code | 32 == spelled[i - 1] | 32 == spelled[i - 2] | 32
            informal |= stretched or code == 0x27 or code == 0x2019
            continue
        first = spelled[start]
        if flags[token] & codes.IS_WORD:
            if capitals or first > 127:  # A word in another script is left alone, as a name is.
                flags[token] |= codes.HAS_CAPITAL
            if capitals > 1 and not small:
                flags[token] |= codes.IS_SHOUTED
            dropped_g = (
                i > start + 2 and spelled[i - 2] == char("i") and spelled[i - 1] == char("n")
            )
            if (informal or dropped_g) and not flags[token] & codes.IS_COMMON:
                flags[token] |= codes.IS_INFORMAL
            if capitals > 1 and small == 1 and spelled[i - 1] == char("s"):  # DVDs
                flags[token] |= codes.IS_INFORMAL
        elif i == start + 1 and (first == char(",") or first == char("&") or first == char("@")):
            flags[token] |= codes.IS_LINK
        if i == start + 1 and (capitals or small or first == char(".")):
            flags[token] |= codes.IN_INITIALS
        token, start, capitals, small, informal = token + 1, i + 1, 0, 0, 0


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
            in_shouting = (before | after) & codes.IS_SHOUTED or before & _CAPITAL == _CAPITAL
            is_acronym = flags[token] & codes.IS_ACRONYM and not in_shouting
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
        return not opens and (known or ((continues or continued) and column < codes.VERB))
    if known or continues:
        return True
    if continued:  # "United Airlines", but "Called John"
        return not (opens and inflected) or flags & codes.IS_NAME_OPENER != 0
    if opens:  # "Apple", but "Great" and "Dogs"
        return flags & codes.IS_MOSTLY_NOUN != 0 and not (frequent or inflected)
    return not (inflected and frequent)


@helper
def _are_initials(ids: np.ndarray, flags: np.ndarray, i: int, stop: int) -> bool:
    """Whether "u.s." or "U.S" starts at ``i``. In "miss u. I do" they are words."""
    if i + 2 >= stop or flags[ids[i + 1]] & _LETTER != codes.IN_INITIALS:
        return False
    both = flags[ids[i]] & flags[ids[i + 2]]
    closed = i + 3 < stop and flags[ids[i + 3]] & _LETTER == codes.IN_INITIALS
    return both & _LETTER == _LETTER and (closed or both & codes.HAS_CAPITAL != 0)


@kernel
def correct_columns(
    ids: np.ndarray, offsets: np.ndarray, flags: np.ndarray, columns: np.ndarray, fallback: int
) -> None:
    """Give ``columns`` the value NAME for names alone; a word that loses it gets ``fallback``.

    A supposed noun or adjective with an object, as in "stop playing me", is taken for a verb.
    """
    for document in range(len(offsets) - 1):
        start, stop = offsets[document], offsets[document + 1]
        continues, last_initial = False, -1
        for i in range(start, stop):
            own = flags[ids[i]]
            before = flags[ids[i - 1]] if i > start else 0
            after = flags[ids[i + 1]] if i + 1 < stop else 0
            if own & after & codes.IN_INITIALS and _are_initials(ids, flags, i, stop):
                last_initial = i + 2
            is_name = False
            if own & codes.HAS_CAPITAL:
                opens = before & (codes.IS_WORD | codes.IS_LINK) == 0
                continued = (
                    after & (codes.HAS_CAPITAL | codes.IS_FUNCTION_WORD) == codes.HAS_CAPITAL
                )
                is_name = _is_name(own, columns[i], opens, continues, continued)
            if is_name or i <= last_initial or not own & codes.IS_WORD:
                columns[i] = codes.NAME
            elif columns[i] == codes.NAME:
                columns[i] = fallback
            elif after & ~before & codes.OPENS_OBJECT:
                modified = i > start and columns[i - 1] == codes.ADJECTIVE
                if (columns[i] == codes.NOUN or columns[i] == codes.ADJECTIVE) and not modified:
                    columns[i] = codes.GERUND
            continues = is_name
