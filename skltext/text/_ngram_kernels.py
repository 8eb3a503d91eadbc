"""Compiled loops over n-grams.

A *stream* is an array of symbols (words or characters) in which a negative number ends every
n-gram, and ``END`` also ends the document. A *hit* is one occurrence of an n-gram, packed as
``row << 32 | column << 1 | is_negative``, so that sorting hits puts them in CSR order.

In the trie, node ``s`` is the single symbol ``s``. Every later node has a key, ``parent << 32 |
symbol``, and comes after its parent. ``slots`` is an open-addressing table of those nodes.
"""

import math

import numpy as np

from skltext._utils.jit import helper, kernel
from skltext.text._analyzer import END

Array = np.ndarray
_LOW = 0xFFFFFFFF


@helper(_nrt=False)
def _wanted(stream: Array, first: int, last: int, min_n: int, padding: int) -> bool:
    """Whether an n-gram is long enough. A whole padded word always is, as in scikit-learn."""
    whole_word = last > first and stream[first] == padding and stream[last] == padding
    return last - first + 1 >= min_n or whole_word


@helper(_nrt=False)
def _slot(slots: Array, keys: Array, key: int) -> np.int64:
    """Where ``key`` is, or else the empty slot in which it belongs."""
    mask = len(slots) - 1
    slot = np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) & mask
    while slots[slot] != 0 and keys[slots[slot]] != key:
        slot = (slot + 1) & mask
    return slot


@kernel(_nrt=False)
def fill_slots(slots: Array, keys: Array, first: int, stop: int) -> None:
    """Enter a range of nodes in the table."""
    for node in range(first, stop):
        slots[_slot(slots, keys, keys[node])] = node


@kernel(_nrt=False)
def walk(
    stream: Array,
    n_starts: int,
    row: int,
    shape: tuple[int, int, int],
    slots: Array,
    keys: Array,
    n_nodes: int,
    columns: Array,
    hits: Array,
) -> tuple[int, int, int]:
    """Find the n-grams that start in ``stream[:n_starts]``. Return hits, nodes and the next row.

    With ``columns`` empty, a new n-gram joins the trie and a hit holds its node. Otherwise it holds
    the node's column, and nodes with a negative column give no hit.
    """
    min_n, max_n, padding = shape
    growing, n_hits = len(columns) == 0, 0
    for first in range(n_starts):
        node, last = np.int64(stream[first]), first
        if node == END:
            row += 1
        while node >= 0:
            column = node if growing else columns[node]
            if column >= 0 and _wanted(stream, first, last, min_n, padding):
                hits[n_hits] = row << 32 | column << 1
                n_hits += 1
            last += 1
            if last - first == max_n or stream[last] < 0:
                break
            key = node << 32 | stream[last]
            slot = _slot(slots, keys, key)
            if slots[slot] == 0:
                if not growing:
                    break
                slots[slot], keys[n_nodes] = n_nodes, key
                n_nodes += 1
            node = np.int64(slots[slot])
    return n_hits, n_nodes, row


@kernel(_nrt=False)
def tally(hits: Array, totals: Array) -> None:
    """Add up, for each column: its documents, its occurrences, and the last row + 1."""
    for hit in hits:
        row, column = (hit >> 32) + 1, (hit & _LOW) >> 1
        totals[column, 0] += totals[column, 2] != row
        totals[column, 1] += 1
        totals[column, 2] = row


@kernel(_nrt=False)
def rank_nodes(keys: Array, by_key: Array, sizes: Array, ranks: Array) -> None:
    """Number the nodes depth first, which is alphabetical if the symbols are.

    ``by_key`` lists the nodes that have a parent, by key. ``sizes`` starts as ones.
    """
    n_symbols = len(keys) - len(by_key)
    for node in range(len(keys) - 1, n_symbols - 1, -1):
        sizes[keys[node] >> 32] += sizes[node]
    rank = 0
    for node in range(n_symbols):
        ranks[node] = rank
        rank += sizes[node]
    parent = -1
    for node in by_key:
        if keys[node] >> 32 != parent:
            parent = keys[node] >> 32
            rank = ranks[parent] + 1
        ranks[node] = rank
        rank += sizes[node]


@helper
def _scramble(block: int) -> int:
    block = block * 0xCC9E2D51 & _LOW
    return (block << 15 | block >> 17) * 0x1B873593 & _LOW


@kernel(_nrt=False)
def hash_ngrams(
    stream: Array,
    shape: tuple[int, int, int],
    spelling: Array,
    bounds: Array,
    spaced: bool,
    n_features: int,
    signed: bool,
    hits: Array,
) -> int:
    """Place each n-gram by the 32-bit MurmurHash3 of its UTF-8, as scikit-learn does.

    A symbol's bytes, ``spelling[bounds[s]:bounds[s + 1]]``, begin with a separator, which counts
    between symbols if ``spaced``; three spare bytes follow the last. The hash of an n-gram
    continues that of the one before it.
    """
    min_n, max_n, padding = shape
    n_hits = row = 0
    for first in range(len(stream)):
        if stream[first] == END:
            row += 1
        state = block = size = 0
        last = first
        while last - first < max_n and stream[last] >= 0:
            symbol = np.uint32(stream[last])
            i, stop = bounds[symbol] + (not spaced or last == first), bounds[symbol + 1]
            while i < stop:  # Up to four bytes at a time; the state takes only whole blocks.
                taken, four = min(stop - i, 4), 0
                for k in range(4):
                    four |= spelling[np.uint64(i + k)] * (1 << 8 * k)
                block |= (four & (1 << 8 * taken) - 1) << 8 * (size & 3)
                mixed = state ^ _scramble(block & _LOW)
                mixed = (mixed << 13 | mixed >> 19) * 5 + 0xE6546B64 & _LOW
                whole = (size & 3) + taken >= 4
                state, block = mixed if whole else state, block >> 32 * whole
                i, size = i + 4, size + taken
            if _wanted(stream, first, last, min_n, padding):
                digest = state ^ _scramble(block) ^ size
                digest = (digest ^ digest >> 16) * 0x85EBCA6B & _LOW
                digest = (digest ^ digest >> 13) * 0xC2B2AE35 & _LOW
                digest = np.int64(np.int32(digest ^ digest >> 16))
                column = np.int64(np.uint32(abs(digest)) % np.uint32(n_features))
                hits[n_hits] = row << 32 | column << 1 | (signed and digest < 0)
                n_hits += 1
            last += 1
    return n_hits


@kernel(_nrt=False)
def weigh(
    hits: Array,
    binary: bool,
    sublinear: bool,
    idf: Array,
    power: int,
    indices: Array,
    data: Array,
    ends: Array,
) -> int:
    """Turn sorted hits into CSR rows, normed by the L1 or L2 ``power`` if it is not zero."""
    i = n = 0
    for row in range(len(ends)):
        start, total = n, 0.0
        while i < len(hits) and hits[i] >> 32 == row:
            cell, count = hits[i] >> 1, 0
            while i < len(hits) and hits[i] >> 1 == cell:
                count += 1 - 2 * (hits[i] & 1)
                i += 1
            value = 1.0 if binary else float(count)
            if sublinear and abs(value) > 1:
                value = math.copysign(math.log(abs(value)) + 1.0, value)
            indices[n] = cell & 0x7FFFFFFF
            if len(idf):
                value *= idf[indices[n]]
            total += value * value if power == 2 else abs(value)
            data[n] = value
            n += 1
        if power and total:
            norm = math.sqrt(total) if power == 2 else total
            for j in range(start, n):
                data[j] /= norm
        ends[row] = n
    return n
