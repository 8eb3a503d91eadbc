"""The token grammar: one compiled matcher for each kind of token.

A matcher takes pointers to code points (``text``) and to their classes (``cls``), and a position.
It returns the end of its match, or 0. Each document stands between two zeros, which match nothing,
so a matcher that steps one character at a time stays inside the arrays.

Two properties bind every rule. A token that stands alone reads as itself. And a failed match looks
only a bounded way ahead, or over characters that cannot start the same match again, so that time
is linear.
"""

import numpy as np

from skltext._utils.jit import helper
from skltext.text import _kinds as kinds
from skltext.text._characters import (
    DIGIT,
    FLAG_LETTER,
    FLAG_TAG,
    HAN,
    JOINER,
    LETTER,
    LINK_START,
    MARK,
    PICTURE,
    SELECTOR,
    SKIN_TONE,
    SPACE,
    SYMBOL,
    encode,
)
from skltext.text._pointers import Pointer, char

Array = np.ndarray
rule = helper(_nrt=False)  # Rules allocate nothing, so reference counting would only slow them.

_MAX_ADDRESS = 128  # Characters searched for the end of a mailbox or of a host without a scheme.
_MAX_LABELS = 8

# Sets of ASCII characters, one bit each in _SETS.
_MEMBERS = (
    ".,:/",  # _IN_NUMBER
    ".+-_%",  # _IN_MAILBOX
    '<>"`{}|\\^',  # _ENDS_URL
    "/=-_+",  # _MAY_END_URL
    ":;=",  # _EYES
    "DdPpOoSsXx3",  # _LETTER_MOUTH
    "/\\|*$@",  # _SYMBOL_MOUTH
    "^-TtOo0Xx;*@><=uU",  # _EASTERN_EYE
)
(
    _IN_NUMBER,
    _IN_MAILBOX,
    _ENDS_URL,
    _MAY_END_URL,
    _EYES,
    _LETTER_MOUTH,
    _SYMBOL_MOUTH,
    _EASTERN_EYE,
) = (1 << bit for bit in range(len(_MEMBERS)))
_SETS = np.array(
    [sum(1 << bit for bit, chars in enumerate(_MEMBERS) if chr(c) in chars) for c in range(128)],
    dtype=np.uint8,
)

# Lists of lower-case strings, each followed by a space.
_DOMAINS = encode("com org net edu gov info biz io co.uk ac.uk org.uk gov.uk com.au com.br com.cn ")
_FACES = encode("^^ ^-^ \\o/ \\m/ 8-) b-) ಠ_ಠ ಥ_ಥ ¬_¬ ¯\\_(ツ)_/¯ ")
_SCHEMES = encode("http:// https:// ")
_WWW = encode("www. ")


@rule
def is_alnum(character_class: int) -> bool:
    return LETTER <= character_class <= MARK


@rule
def is_apostrophe(code: int) -> bool:
    return code == 0x27 or code == 0x2019 or code == 0x2018 or code == 0x60 or code == 0xB4


@rule
def ascii_lower(code: int) -> int:
    return code + 32 if 65 <= code <= 90 else code + 0


@rule
def _among(code: int, members: int) -> bool:
    return code < 128 and _SETS[code] & members != 0


@rule
def _skip(text: Pointer, i: int, code: int) -> int:
    while text[i] == code:
        i += 1
    return i


@rule
def _listed(text: Pointer, i: int, entries: Array) -> int:
    """The longest of the entries that stands at ``i``, in any case."""
    end, j = 0, i
    for code in entries:
        if code == 32:
            end, j = max(end, j), i
        elif j:
            j = j + 1 if ascii_lower(text[j]) == code else 0
    return end


@rule
def starts_link(text: Pointer, cls: Pointer, i: int) -> bool:
    end = _listed(text, i, _SCHEMES)
    return end > 0 and is_alnum(cls[end])


@rule
def _is_initials(text: Pointer, cls: Pointer, i: int) -> bool:
    """Whether one or two ASCII letters, and no more, stand at ``i``."""
    j = i
    while j < i + 2 and cls[j] == LETTER and text[j] < 128:
        j += 1
    return j > i and cls[j] != LETTER and cls[j] != MARK


@rule
def _word(text: Pointer, cls: Pointer, i: int) -> int:
    """A word or a number: letters and digits, with what may stand between them."""
    start = i
    while True:
        while is_alnum(cls[i]):
            i += 1
        code, j = text[i], i + 1
        if code <= 32:
            return i
        if code == char("_"):
            j = _skip(text, i, code)
            joins = cls[j] == LETTER or cls[j] == DIGIT
        elif code == char("-") or code == 0x2010 or code == 0x2011 or is_apostrophe(code):
            joins = cls[j] == LETTER or cls[j] == DIGIT
        elif code == char("&"):  # AT&T and M&Ms, but not fish&chips
            joins = (
                i - start <= 2 and text[start] | text[i - 1] < 128 and _is_initials(text, cls, j)
            )
        elif code == char("$"):  # A$AP and PRP$, but not US$5
            after_letter = cls[i - 1] == LETTER or cls[i - 1] == MARK
            joins = after_letter and cls[j] != DIGIT and text[j] != code
        elif _among(code, _IN_NUMBER):
            joins = cls[i - 1] == DIGIT and cls[j] == DIGIT
        else:
            joins = cls[i] == JOINER and is_alnum(cls[j])
        if not joins:
            return i
        i = j


@rule
def _url_rest(text: Pointer, cls: Pointer, i: int) -> int:
    """The rest of a URL, short of the sentence's punctuation and of brackets it did not open."""
    end, depth = i, 0
    while True:
        code, character_class = text[i], cls[i]
        after_separator = text[i - 1] == char("/") or text[i - 1] == char("=")
        if is_alnum(character_class):
            end = i + 1
        elif character_class == HAN or character_class == LINK_START:
            if not (after_separator or cls[i - 1] == character_class):
                return end
            end = i + 1
        elif character_class != SYMBOL or code >= 128 or _among(code, _ENDS_URL):
            return end
        elif code == char("(") or code == char("["):
            depth += 1
        elif code == char(")") or code == char("]"):
            if depth == 0:
                return end
            depth, end = depth - 1, i + 1
        elif end == i and _among(code, _MAY_END_URL):
            end = i + 1
        i += 1


@rule
def _label(text: Pointer, cls: Pointer, i: int, limit: int) -> int:
    """One dot-separated part of a host name; ``i`` if there is none."""
    while i < limit and (is_alnum(cls[i]) or (text[i] == char("-") and is_alnum(cls[i + 1]))):
        i += 1
    return i


@rule
def _url(text: Pointer, cls: Pointer, i: int) -> int:
    limit = i + _MAX_ADDRESS
    j = _label(text, cls, i, limit)
    if text[j] == char(":") and text[j + 1] == char("/") and text[j + 2] == char("/"):
        return _url_rest(text, cls, j + 3) if cls[i] == LETTER and is_alnum(cls[j + 3]) else 0
    if text[j] != char("."):
        return 0
    if _listed(text, i, _WWW) and is_alnum(cls[j + 1]):
        return _url_rest(text, cls, j + 1)
    # Without a scheme it takes a common domain, or a path: "so.it" is two words, "bit.ly/a" a URL.
    end = 0
    for _ in range(_MAX_LABELS):
        if text[j] != char(".") or not is_alnum(cls[j + 1]):
            break
        first, j = j + 1, _label(text, cls, j + 1, limit)
        known = _listed(text, first, _DOMAINS)
        if known and known < limit and _label(text, cls, known, limit) == known:
            end = max(end, known)
        has_path = text[j] == char("/") and (end == j or is_alnum(cls[j + 1]))
        if has_path and (end == j or (j - first == 2 and 97 <= text[first] <= 122)):
            return _url_rest(text, cls, j)
    return end


@rule
def _email(text: Pointer, cls: Pointer, i: int) -> int:
    limit = i + _MAX_ADDRESS
    while i < limit and (
        is_alnum(cls[i]) or (_among(text[i], _IN_MAILBOX) and is_alnum(cls[i + 1]))
    ):
        i += 1
    if text[i] != char("@") or not is_alnum(cls[i + 1]):
        return 0
    limit = i + _MAX_ADDRESS
    end, i = 0, _label(text, cls, i + 1, limit)
    while i < limit and text[i] == char(".") and is_alnum(cls[i + 1]):
        first, i = i + 1, _label(text, cls, i + 1, limit)
        if i - first >= 2 and cls[first] == LETTER and i < limit:
            end = i
    return end


@rule
def _name(text: Pointer, cls: Pointer, i: int) -> int:
    """A mention or a hashtag. A hashtag needs a letter, since "#1" is a rank."""
    j, named = i + 1, False
    takes_han = cls[j] == HAN
    while is_alnum(cls[j]) or text[j] == char("_") or (takes_han and cls[j] == HAN):
        named |= cls[j] == LETTER or cls[j] == HAN or (cls[j] == DIGIT and text[i] == char("@"))
        j += 1
        if cls[j] == JOINER and is_alnum(cls[j + 1]):
            j += 1
    return j if named else 0


@rule
def tag_name(text: Pointer, i: int) -> int:
    """The name of a tag or attribute; ``i`` if there is none."""
    if not 97 <= ascii_lower(text[i]) <= 122:
        return i
    while True:
        i += 1
        code = ascii_lower(text[i])
        inner = (code == char("-") or code == char(":")) and 97 <= ascii_lower(text[i + 1]) <= 122
        if not (inner or 97 <= code <= 122 or 48 <= code <= 57):
            return i


@rule
def _tag(text: Pointer, cls: Pointer, i: int) -> int:
    """An HTML tag. If it has attributes, one needs a value: "a <b and c> d" holds no tag."""
    start = i + 2 if text[i + 1] == char("/") else i + 1
    i = tag_name(text, start)
    if i == start:
        return 0
    bare = valued = False
    while text[i] == 32:
        start = _skip(text, i, 32)
        i = tag_name(text, start)
        if i == start:
            break
        bare = True
        j = _skip(text, i, 32)
        if text[j] == char("="):
            valued, i = True, _skip(text, j + 1, 32)
            quote = text[i]
            if quote == char('"') or quote == char("'"):
                i += 1
                while text[i] != quote or not (cls[i + 1] == SPACE or text[i + 1] in (47, 62)):
                    if text[i] == 0 or text[i] == char("<"):
                        return 0
                    i += 1
                i += 1
            else:
                while cls[i] != SPACE and text[i] != char(">") and text[i] != char("<"):
                    i += 1
    if text[i] == char("/"):
        i += 1
    return i + 1 if text[i] == char(">") and (valued or not bare) else 0


@rule
def _western_face(text: Pointer, cls: Pointer, i: int) -> int:
    """Eyes, perhaps a brow, tear or nose, and a mouth. What is glued to it may rule it out."""
    glued = is_alnum(cls[i - 1])
    if text[i] == char(">") and not glued:
        i += 1
    eyes = text[i]
    if not _among(eyes, _EYES):
        return 0
    i += 2 if text[i + 1] == char("'") or text[i + 1] == 0x2019 else 1
    if text[i] in (45, 94) or (text[i] == char("o") and text[i + 1] in (40, 41)):  # - ^ o) o(
        i += 1
    mouth, end = text[i], i + 1
    if mouth == char(")") or mouth == char("]"):
        return end
    if mouth == char("(") or mouth == char("["):  # not f(x)=(a+b) or see:(this)
        return 0 if is_alnum(cls[end]) and (glued or eyes == char("=")) else end
    if _among(mouth, _LETTER_MOUTH):
        end = _skip(text, i, mouth) if mouth != char("3") else end
        if glued and (eyes != char(":") or ascii_lower(mouth) not in (100, 112)):  # d p
            return 0
        return end if _word(text, cls, i) == end else 0
    if _among(mouth, _SYMBOL_MOUTH) and not is_alnum(cls[end]):
        path = mouth != char("*") and (text[end] == mouth or text[end] == char("_")) and glued
        return 0 if path else end
    return 0


@rule
def _emoticon(text: Pointer, cls: Pointer, i: int) -> int:
    first, second = text[i], text[i + 1]
    if first == char("<") and (second == char("3") or (second == char("/") and text[i + 2] == 51)):
        end = _skip(text, i + 2, char("3"))
        number = cls[end] == DIGIT or (_among(text[end], _IN_NUMBER) and cls[end + 1] == DIGIT)
        return 0 if number else end
    if ascii_lower(first) == char("x") and second == char("D"):
        return _skip(text, i + 1, second)
    if _among(first, _EASTERN_EYE) and (second == char("_") or second == char(".")):
        j = _skip(text, i + 1, second) if second == char("_") else i + 2
        eye = ascii_lower(text[j])
        pair = eye == ascii_lower(first) or (first == char(">") and eye == char("<"))
        digits = first == char("0") and second == char(".")
        if pair and not digits and not (is_alnum(cls[j]) and is_alnum(cls[j + 1])):
            return j + 1
    if (first == char("(") or first == char(")")) and cls[i - 1] == SPACE:  # mirrored, as in (-:
        j = i + 2 if second == char("-") else i + 1
        if _among(text[j], _EYES) and not is_alnum(cls[j + 1]) and not _western_face(text, cls, j):
            return j + 1
    return max(_western_face(text, cls, i), _listed(text, i, _FACES))


@rule
def _emoji(text: Pointer, cls: Pointer, i: int) -> int:
    if cls[i] == FLAG_LETTER:
        return i + 2 if cls[i + 1] == FLAG_LETTER else i + 1
    if cls[i] == SELECTOR:  # What is left where an emoji was stripped.
        return i + 1
    while True:
        i += 1
        for follower in (SELECTOR, SKIN_TONE, SELECTOR):
            if cls[i] == follower:
                i += 1
        while cls[i] == FLAG_TAG:
            i += 1
        if not (text[i] == 0x200D and cls[i + 1] == PICTURE):
            return i
        i += 1


@rule
def _from_alnum(text: Pointer, cls: Pointer, i: int) -> tuple[int, int]:
    end = _word(text, cls, i)
    if cls[end] == SYMBOL and (is_alnum(cls[end + 1]) or text[end] == char(":")):
        found = _email(text, cls, i)
        if found:
            return found, kinds.EMAIL
        found = _url(text, cls, i)
        if found:
            return found, kinds.URL
    second = text[i + 1]
    if second == char("D") or (second > 32 and cls[i + 1] == SYMBOL):
        found = _emoticon(text, cls, i)
        if found >= end:
            return found, kinds.EMOTICON
    for j in range(i, end):
        if cls[j] == LETTER:
            return end, kinds.WORD
    return end, kinds.NUMBER


@rule
def _from_symbol(text: Pointer, cls: Pointer, i: int) -> tuple[int, int]:
    code = text[i]
    if cls[i + 1] == SPACE:
        return i + 1, kinds.PUNCTUATION
    if code == char("@") or code == char("#"):
        end = _name(text, cls, i)
        if end:
            return end, kinds.MENTION if code == char("@") else kinds.HASHTAG
    elif code == char("<"):
        end = _tag(text, cls, i)
        if end:
            return end, kinds.TAG
    if code == char(".") or code == char("_"):
        end = _skip(text, i, code)
    else:
        end = _emoticon(text, cls, i)
        if end:
            return end, kinds.EMOTICON
        treebank_quote = (code == char("'") or code == char("`")) and text[i + 1] == code
        end = i + 2 if treebank_quote else i + 1
    while cls[end] == MARK:
        end += 1
    return end, kinds.PUNCTUATION


@rule
def match(text: Pointer, cls: Pointer, i: int) -> tuple[int, int]:
    """The end and kind of the token at ``i``, where there is no separator."""
    first = cls[i]
    if first == LETTER or first == DIGIT:
        return _from_alnum(text, cls, i)
    if first == SYMBOL or first == MARK:
        return _from_symbol(text, cls, i)
    if first == LINK_START:
        return _url_rest(text, cls, _listed(text, i, _SCHEMES)), kinds.URL
    if first == HAN:
        while cls[i] == HAN:
            i += 1
        return i, kinds.WORD
    return _emoji(text, cls, i), kinds.EMOJI
