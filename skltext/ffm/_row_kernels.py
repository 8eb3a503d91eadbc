"""Compiled loops that build, check and summarize rows."""

import math
from typing import Any

import numpy as np

from skltext._utils.jit import helper, kernel

# Keys, and the hash that turns them into buckets, are stored in fitted models: never change them.
MISSING_KEY = np.uint64(0x9E3779B97F4A7C15)
_TRUE, _FALSE, _NAN = (int.from_bytes(word) for word in (b"true", b"false", b"nan"))
# A scaled value of a matrix is at most this large, so that no product overflows.
VALUE_LIMIT = 100.0


@helper(forceinline=True)
def _mix(x: Any) -> Any:
    """SplitMix64's finalizer: a one-to-one scrambling of 64 bits."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel
def text_keys(characters: Any, lengths: Any, out: Any) -> None:
    """A key for each text. That of an integer as Python prints it, or with ".0", is the integer."""
    end = 0
    for i in range(len(lengths)):
        start, end = end, end + lengths[i]
        key, word = MISSING_KEY, 0
        for at in range(start, end):
            key = (key ^ np.uint64(characters[at])) * np.uint64(0xBF58476D1CE4E5B9)
            key ^= key >> np.uint64(32)
            word = (word << 8) | (characters[at] | 32 if 64 < characters[at] < 128 else 255)
        if end - start <= 5 and (word == _TRUE or word == _FALSE):  # noqa: SIM109
            key = np.uint64(word == _TRUE)
        elif end - start == 3 and word == _NAN and characters[start + 1] == 97:
            key = MISSING_KEY if characters[start] == characters[end - 1] else key  # Not "Nan".

        stop = end
        if stop - start > 2 and characters[stop - 2] == 46 and characters[stop - 1] == 48:
            stop -= 2
        negative = stop > start and characters[start] == 45
        at = start + negative
        if 0 < stop - at <= 20 and (characters[at] != 48 or stop - at == 1):
            number = np.uint64(0)
            while at < stop and 48 <= characters[at] <= 57:
                number = number * np.uint64(10) + np.uint64(characters[at] - 48)
                at += 1
            if at == stop:
                key = np.uint64(0) - number if negative else number
        out[i] = key


@helper(forceinline=True)
def _salted(key: Any, column: int) -> Any:
    return _mix(key + np.uint64(column + 1) * np.uint64(0xD6E8FEB86659FD93))


@helper(forceinline=True)
def _slot(table: Any, key: Any) -> Any:
    """Where ``key`` is or belongs in a table of (key, feature + 1), a power of two long."""
    mask = np.uint64(len(table) - 1)
    slot = key & mask
    while table[slot, 1] != 0 and table[slot, 0] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel
def insert_keys(table: Any, keys: Any, column: int, first: int) -> None:
    """Give the keys of one column the features from ``first`` on."""
    for i in range(len(keys)):
        key = _salted(keys[i], column)
        slot = _slot(table, key)
        table[slot, 0], table[slot, 1] = key, first + i + 1


@kernel
def find_keys(table: Any, n_buckets: int, keys: Any, columns: Any, rare: Any, out: Any) -> None:
    """The feature of ``keys[i, j]``: its bucket, or else its entry in the table, or ``rare[i]``."""
    for i in range(keys.shape[0]):
        for j in range(keys.shape[1]):
            key = _salted(keys[i, j], columns[i])
            if n_buckets:
                out[i, j] = ((key >> np.uint64(32)) * np.uint64(n_buckets)) >> np.uint64(32)
            else:
                found = np.int64(table[_slot(table, key), 1])
                out[i, j] = found - 1 if found else rare[i]


@kernel
def table_rows(
    ids: Any,
    numbers: Any,
    list_starts: Any,
    list_ids: Any,
    field_order: Any,
    knots: Any,
    knot_starts: Any,
    first_knot: int,
    starts: Any,
    features: Any,
    fields: Any,
    values: Any,
) -> None:
    """Fill rows from the categorical, then the numeric, then the multi-valued fields.

    A number is shared between the two knots around it. Each field's last knot stands for NaN.
    """
    end = 0
    for row in range(len(starts) - 1):
        for i in range(len(ids)):
            features[end], fields[end], values[end] = ids[i, row], field_order[i], 1
            end += 1
        for i in range(len(numbers)):
            x, field = numbers[i, row], field_order[len(ids) + i]
            low, high, share = knot_starts[i], knot_starts[i + 1] - 1, 0.0
            if math.isnan(x):
                low = high
            else:
                width = high - low
                while width > 1:
                    low += (width >> 1) * (knots[low + (width >> 1)] <= x)
                    width -= width >> 1
                if low + 1 < high and x > knots[low]:
                    share = (x / 2 - knots[low] / 2) / (knots[low + 1] / 2 - knots[low] / 2)
            features[end], fields[end], values[end] = first_knot + low, field, 1
            end += 1
            if share > 0:
                values[end - 1] = 1 - share
                features[end], fields[end], values[end] = first_knot + low + 1, field, share
                end += 1
        for i in range(len(list_starts)):
            field = field_order[len(ids) + len(numbers) + i]
            value = 1 / math.sqrt(list_starts[i, row + 1] - list_starts[i, row])
            for at in range(list_starts[i, row], list_starts[i, row + 1]):
                features[end], fields[end], values[end] = list_ids[at], field, value
                end += 1
        starts[row + 1] = end


@kernel
def matrix_rows(
    indptr: Any,
    indices: Any,
    data: Any,
    columns: Any,
    starts: Any,
    features: Any,
    fields: Any,
    values: Any,
) -> int:
    """Fill rows from a CSR matrix. Return -1, or the first row with a bad index or value."""
    end = np.uint64(0)
    for row in range(len(starts) - 1):
        for at in range(np.uint64(indptr[row]), np.uint64(indptr[row + 1])):
            index, x = np.uint64(indices[at]), data[at]
            if index >= np.uint64(len(columns)) or x - x != 0:
                return row
            column = columns[index]
            x = x * column.scale
            x = VALUE_LIMIT if x > VALUE_LIMIT else -VALUE_LIMIT if x < -VALUE_LIMIT else x
            features[end], fields[end], values[end] = column.feature, column.field, x
            end += np.uint64(x != 0)
        starts[row + 1] = end
    return -1


@kernel
def matrix_moments(
    indptr: Any,
    indices: Any,
    data: Any,
    fields: Any,
    weights: Any,
    moments: Any,
    presence: Any,
    last_row: Any,
) -> None:
    """Add up each column's weight and weighted squares, and the weight of each field's rows."""
    for row in range(len(weights)):
        for at in range(indptr[row], indptr[row + 1]):
            index, x = indices[at], abs(1.0 * data[at])
            if 0 <= index < len(fields) and x > 0:
                x = x if x < 1e100 else 1e100
                moments[index, 0] += weights[row]
                moments[index, 1] += weights[row] * x * x
                if last_row[fields[index]] != row:
                    last_row[fields[index]] = row
                    presence[fields[index]] += weights[row]


@kernel
def within_bounds(starts: Any, features: Any, fields: Any, n_features: int, n_fields: int) -> bool:
    """Whether the rows can be given to a model of this size."""
    good = starts[0] == 0 and starts[-1] == len(features) == len(fields)
    for row in range(len(starts) - 1):
        good &= starts[row] <= starts[row + 1]
    for at in range(len(features) if good else 0):
        good &= (np.uint32(features[at]) < np.uint32(n_features)) & (fields[at] < n_fields)
    return good


@kernel
def count_features(starts: Any, features: Any, order: Any, counts: Any) -> None:
    """Count the uses of each feature by the rows in ``order``."""
    for row in order:
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            if np.uint32(features[at]) < len(counts):
                counts[np.uint32(features[at])] += 1


@kernel
def hash_rows(starts: Any, features: Any, value_bits: Any, out: Any) -> None:
    """Mix each row's content into ``out``."""
    for row in range(len(out)):
        key = _mix(out[row])
        for at in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            key += _mix(np.uint64(features[at]) << np.uint64(32) | np.uint64(value_bits[at]))
        out[row] = key
