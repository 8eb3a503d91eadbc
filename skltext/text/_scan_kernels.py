"""Compiled passes from code points to token ids. See ``Spelling`` for ``codes`` and ``bounds``.

The hottest loops index with unsigned integers, which spares numba's test for a negative index.
"""

import numpy as np
from numpy import uint64 as u64

from skltext._utils.jit import helper, kernel
from skltext.text import _kinds as kinds
from skltext.text._blocks import block_copy, block_difference, block_digest
from skltext.text._characters import (
    FLAG_TAG,
    INVISIBLE,
    LETTER,
    LINK_START,
    PICTURE,
    SELECTOR,
    SPACE,
)
from skltext.text._grammar import ascii_lower, is_apostrophe, match, starts_link, tag_name
from skltext.text._pointers import pointer
from skltext.text._spelling import SPARE

Array = np.ndarray
_ONE = u64(1)
_MIX = u64(0x9E3779B97F4A7C15)
_BLOCK = u64(SPARE)


@helper(_nrt=False)
def _clean(
    raw: Array, starts: Array, entities: Array, table: Array, text: Array, cls: Array, origin: Array
) -> None:
    """Lay documents out for the grammar: entities decoded, invisible characters gone.

    ``origin`` maps positions in ``text`` back to ``raw``.
    """
    text[0], cls[0] = 0, SPACE
    n, entity = _ONE, 0
    for document in range(len(starts) - 1):
        i, stop, first = u64(starts[document]), u64(starts[document + 1] - 1), np.int64(n)
        next_entity, has_link = u64(entities[entity, 0]), False
        while i < stop:
            origin[n], code = i, raw[i]
            if i == next_entity:
                i, code = u64(entities[entity, 1]), np.uint32(entities[entity, 2])
                entity += 1
                next_entity = u64(entities[entity, 0])
            else:
                i += _ONE
            character_class = table[code]
            if character_class >= SELECTOR:
                if character_class == INVISIBLE:
                    continue
                if code == 0x20E3:  # A keycap makes an emoji of the digit, # or * before it.
                    key = n - _ONE - u64(text[n - _ONE] == 0xFE0F)
                    if 48 <= text[key] <= 57 or text[key] == 35 or text[key] == 42:
                        cls[key] = PICTURE
            text[n], cls[n] = np.uint32(32) if character_class == SPACE else code, character_class
            has_link |= code == 47
            n += _ONE
        text[n], cls[n], origin[n] = 0, SPACE, i
        for j in range(first, np.int64(n) - 7 if has_link else 0):
            likely = text[j + 6] == 47 and text[j] | 32 == 104  # h...../
            if likely and starts_link(pointer(text), pointer(cls), j):
                cls[j] = LINK_START
        n += _ONE


@helper(_nrt=False)
def _spell(
    raw: Array, text: Array, origin: Array, i: int, end: int, kind: int, codes: Array, n: int
) -> int:
    """Write the token ``text[i:end]`` to ``codes[n:]``, and return where it ends there."""
    if kind == kinds.URL:  # As written, entities and all.
        stop = origin[end] if raw[origin[end - 1]] == 38 else origin[end - 1] + 1
        for j in range(origin[i], stop):
            codes[n] = raw[j]
            n += 1
    elif kind == kinds.TAG:  # Its name alone.
        for j in range(i, tag_name(pointer(text), i + 2 if text[i + 1] == 47 else i + 1)):
            codes[n] = ascii_lower(text[j])
            n += 1
        codes[n] = 62
        n += 1
    else:
        for j in range(u64(i), u64(end)):
            straighten = kind != kinds.PUNCTUATION and is_apostrophe(text[j])
            codes[u64(n)] = 39 if straighten else text[j]
            n += 1
    return n


@kernel
def scan(raw: Array, starts: Array, entities: Array, table: Array) -> tuple[Array, ...]:
    """Read documents: return codes and bounds, token offsets, and each document's highest kind.

    In ``raw``, one character follows each document. A row of ``entities`` is a start, an end and
    a code point; the last row starts nowhere.
    """
    size, n_documents = starts[-1] + 1, len(starts) - 1
    text, cls, origin = (
        np.empty(size, np.uint32),
        np.empty(size, np.uint8),
        np.empty(size, np.int64),
    )
    codes, bounds = np.empty(2 * size + SPARE, np.uint32), np.empty(size, np.int64)
    offsets, top_kinds = np.empty(n_documents + 1, np.int64), np.empty(n_documents, np.uint8)
    _clean(raw, starts, entities, table, text, cls, origin)
    i, n, n_tokens = _ONE, u64(0), u64(0)
    bounds[0] = offsets[0] = 0
    for document in range(n_documents):
        top = kinds.PUNCTUATION
        while text[i] != 0:
            if cls[i] <= FLAG_TAG:
                i += _ONE
                continue
            # Most tokens are letters up to a space. Of those, only "xD" is not simply a word.
            end, stop, kind = i, n, kinds.WORD
            while cls[end] == LETTER:
                codes[stop] = text[end]
                end, stop = end + _ONE, stop + _ONE
            if cls[end] != SPACE or text[i + _ONE] == 68:
                found, kind = match(pointer(text), pointer(cls), np.int64(i))
                spelled = _spell(raw, text, origin, np.int64(i), found, kind, codes, np.int64(n))
                end, stop = u64(found), u64(spelled)
            codes[stop] = 32
            i, n, n_tokens = end + u64(text[end] == 32), stop + _ONE, n_tokens + _ONE
            bounds[n_tokens], top = n, max(top, kind)
        i += _ONE
        offsets[document + 1], top_kinds[document] = n_tokens, top
    return codes, bounds[: np.int64(n_tokens) + 1], offsets, top_kinds


@kernel
def find_bounds(codes: Array) -> Array:
    """The bounds of the tokens that spaces end."""
    bounds, n = np.empty(len(codes) + 1, np.int64), _ONE
    bounds[0] = 0
    for i in range(u64(len(codes))):
        bounds[n] = i + _ONE
        n += u64(codes[i] == 32)
    return bounds[: np.int64(n)]


@kernel
def find_holders(codes: Array, bounds: Array, chosen: Array) -> Array:
    """The tokens with a code point that is true in ``chosen``."""
    holders, n, token = np.empty(len(bounds), np.int32), 0, 0
    for i in range(u64(bounds[-1])):
        if chosen[codes[i]] and (n == 0 or holders[n - 1] != token):
            holders[n] = token
            n += 1
        token += codes[i] == 32
    return holders[:n]


@kernel
def gather(values: Array, bounds: Array, rows: Array, spare: int) -> tuple[Array, Array]:
    """Join the given rows of a ragged array, with spare room after them; give their bounds too."""
    new_bounds = np.empty(len(rows) + 1, np.int64)
    new_bounds[0] = total = 0
    for i in range(len(rows)):
        total += bounds[u64(rows[i]) + _ONE] - bounds[u64(rows[i])]
        new_bounds[i + 1] = total
    joined = np.empty(total + SPARE, np.uint32)
    for i in range(len(rows)):
        source, target, stop = u64(bounds[u64(rows[i])]), u64(new_bounds[i]), u64(new_bounds[i + 1])
        # The next row overwrites what a block copies in excess.
        while target < stop and source + _BLOCK <= u64(len(values)):
            block_copy(values, source, joined, target)
            source, target = source + _BLOCK, target + _BLOCK
        while target < stop:
            joined[target] = values[source]
            source, target = source + _ONE, target + _ONE
    return joined[: total + spare], new_bounds


@kernel(_nrt=False)
def intern(
    codes: Array,
    bounds: Array,
    slots: Array,
    known: Array,
    known_bounds: Array,
    n_known: int,
    ids: Array,
    growing: bool,
) -> int:
    """Find the id of each token; return the number of known ones. A new one joins them, or gets -1.

    ``slots`` is an open-addressing table of id + 1, a power of two in size and never full.
    """
    mask = u64(len(slots) - 1)
    for token in range(len(ids)):
        start, stop, digest = u64(bounds[token]), u64(bounds[token + 1]), u64(0)
        while start < stop:
            digest = (digest + block_digest(codes, start, stop - start)) * _MIX
            start += _BLOCK
        ids[token] = (digest >> u64(32)) & mask
    for token in range(len(ids)):
        start, stop, slot = u64(bounds[token]), u64(bounds[token + 1]), u64(ids[token])
        while slots[slot] != 0:
            # The space after each token makes a shorter one differ before the end of its block.
            i, j = start, u64(known_bounds[u64(slots[slot] - 1)])
            while i < stop and block_difference(codes, i, known, j, stop - i) == 0:
                i, j = i + _BLOCK, j + _BLOCK
            if i >= stop:
                break
            slot = (slot + _ONE) & mask
        if slots[slot] == 0 and growing:
            i, j = start, u64(known_bounds[n_known])
            n_known += 1
            slots[slot], known_bounds[n_known] = n_known, j + stop - start
            while i < stop:
                block_copy(codes, i, known, j)
                i, j = i + _BLOCK, j + _BLOCK
        ids[token] = slots[slot] - 1
    return n_known
