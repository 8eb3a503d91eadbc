"""Compiled passes from code points to token ids.

Between passes, tokens are *spelled*: an array of code points in which one space follows each
token, and ``bounds``, where token ``t`` and its space are ``bounds[t]:bounds[t + 1]``.
"""

import numpy as np

from skltext._utils.jit import kernel
from skltext.text import _kinds as kinds
from skltext.text._characters import FLAG_TAG, INVISIBLE, LINK_START, PICTURE, SPACE
from skltext.text._grammar import ascii_lower, is_apostrophe, match, starts_link, tag_name

Array = np.ndarray


@kernel(_nrt=False)
def clean(
    raw: Array,
    lengths: Array,
    entities: Array,
    table: Array,
    text: Array,
    cls: Array,
    origin: Array,
) -> None:
    """Lay documents out for the grammar: entities decoded, invisible characters gone.

    In ``raw``, one character separates the documents. A row of ``entities`` is a start, an end and
    a code point; the last row starts nowhere. ``origin`` maps ``text`` back to ``raw``.
    """
    text[0], cls[0] = 0, SPACE
    i, n, entity = 0, 1, 0
    for length in lengths:
        stop, first = i + length, n
        while i < stop:
            origin[n], code = i, np.int64(raw[i])
            if i == entities[entity, 0]:
                i, code = entities[entity, 1], entities[entity, 2]
                entity += 1
            else:
                i += 1
            character_class = table[code]
            if character_class == INVISIBLE:
                continue
            if code == 0x20E3:  # A keycap makes an emoji of the digit, # or * before it.
                key = n - 2 if text[n - 1] == 0xFE0F else n - 1
                if 48 <= text[key] <= 57 or text[key] == 35 or text[key] == 42:
                    cls[key] = PICTURE
            text[n], cls[n] = 32 if character_class == SPACE else code, character_class
            n += 1
        text[n], cls[n], origin[n] = 0, SPACE, i
        for j in range(first, n - 7):
            if text[j + 6] == 47 and text[j] | 32 == 104 and starts_link(text, cls, j):  # h.....//
                cls[j] = LINK_START
        i, n = i + 1, n + 1


@kernel(_nrt=False)
def scan(
    raw: Array,
    text: Array,
    cls: Array,
    origin: Array,
    spelled: Array,
    bounds: Array,
    offsets: Array,
    top_kinds: Array,
) -> None:
    """Spell the tokens of cleaned documents, and note the highest kind in each document."""
    i, n, n_tokens = 1, 0, 0
    bounds[0] = offsets[0] = 0
    for document in range(len(top_kinds)):
        top = kinds.PUNCTUATION
        while text[i] != 0:
            if cls[i] <= FLAG_TAG:
                i += 1
                continue
            end, kind = match(text, cls, i)
            if kind == kinds.URL:  # As written, entities and all.
                stop = origin[end]
                if raw[origin[end - 1]] != 38:
                    stop = origin[end - 1] + 1
                for j in range(origin[i], stop):
                    spelled[n] = raw[j]
                    n += 1
            elif kind == kinds.TAG:  # Its name alone.
                for j in range(i, tag_name(text, i + 2 if text[i + 1] == 47 else i + 1)):
                    spelled[n] = ascii_lower(text[j])
                    n += 1
                spelled[n] = 62
                n += 1
            else:
                for j in range(i, end):
                    straighten = kind != kinds.PUNCTUATION and is_apostrophe(text[j])
                    spelled[n] = 39 if straighten else text[j]
                    n += 1
            spelled[n] = 32
            n, n_tokens, i, top = n + 1, n_tokens + 1, end, max(top, kind)
            bounds[n_tokens] = n
        i += 1
        offsets[document + 1], top_kinds[document] = n_tokens, top


@kernel(_nrt=False)
def intern(
    spelled: Array,
    bounds: Array,
    slots: Array,
    known: Array,
    known_bounds: Array,
    n_known: int,
    ids: Array,
) -> int:
    """Find the id of each token, adding new ones to the known ones; return their new number.

    ``slots`` is an open-addressing table of id + 1, a power of two in size and never full.
    """
    mask = np.uint64(len(slots) - 1)
    for token in range(len(ids)):
        start, stop = np.uint64(bounds[token]), np.uint64(bounds[token + 1])
        digest = np.uint64(0)
        for i in range(start, stop):
            digest = (digest + spelled[i]) * np.uint64(0x9E3779B97F4A7C15)
            digest ^= digest >> np.uint64(29)
        while True:
            slot = digest & mask
            found = slots[slot] - 1
            if found < 0:
                j = known_bounds[n_known]
                for i in range(start, stop):
                    known[j] = spelled[i]
                    j += 1
                found, n_known = n_known, n_known + 1
                slots[slot], known_bounds[n_known] = n_known, j
                break
            # The space after each token ends this comparison inside both of them.
            i, k = start, np.uint64(known_bounds[found])
            while i < stop and spelled[i] == known[k]:
                i, k = i + np.uint64(1), k + np.uint64(1)
            if i == stop:
                break
            digest += np.uint64(1)
        ids[token] = found
    return n_known
