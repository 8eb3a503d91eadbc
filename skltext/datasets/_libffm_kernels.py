"""Compiled parsing and printing of libffm's lines."""

from typing import Any

import numpy as np

from skltext._utils.jit import helper, kernel

_NEWLINE, _SPACE, _HASH, _COLON = 10, 32, 35, 58
_ONE = np.uint64(1)
# Up to here a power of ten is exact, and so is the result of one division by it.
_POWERS = 10.0 ** np.arange(23)


@helper(forceinline=True)
def _digits(text: Any, at: Any) -> tuple[int, Any]:
    """The integer that begins at ``at``, or -1 if none or too long a one does, and its end."""
    start, number = at, 0
    while 48 <= text[at] <= 57:
        number = 10 * number + (text[at] - 48)
        at += _ONE
    return (number if np.uint64(0) < at - start <= np.uint64(18) else -1), at


@helper(forceinline=True)
def _real(text: Any, at: Any) -> tuple[float, Any]:
    """The decimal number that begins at ``at``, or NaN, and its end."""
    negative = text[at] == 45
    at += np.uint64(negative or text[at] == 43)
    mantissa, exponent, n_digits, after_point = 0, 0, 0, 0
    while 48 <= text[at] <= 57 or (text[at] == 46 and not after_point):
        if text[at] == 46:
            after_point = 1
        elif mantissa < 10**17:
            mantissa = 10 * mantissa + (text[at] - 48)
            exponent, n_digits = exponent - after_point, n_digits + 1
        else:
            exponent += 1 - after_point
        at += _ONE
    if text[at] | 32 == 101:
        down = text[at + _ONE] == 45
        power, at = _digits(text, at + _ONE + np.uint64(down or text[at + _ONE] == 43))
        n_digits *= power >= 0
        exponent += -power if down else power
    value = float(mantissa) if n_digits else np.nan
    if -23 < exponent < 0:
        value /= _POWERS[-exponent]
    elif exponent and mantissa:
        value *= 10.0 ** float(exponent)
    return (-value if negative else value), at


@helper(forceinline=True)
def _skip_blanks(text: Any, at: Any) -> Any:
    while text[at] == _SPACE or text[at] == 9:
        at += _ONE
    return at


@kernel
def parse(
    text: Any, labels: Any, lines: Any, ends: Any, fields: Any, indices: Any, values: Any
) -> tuple[int, int, bool]:
    """Parse lines that end in a newline. Return the rows, the lines read, and whether all were.

    ``lines`` gets each row's line, counted from zero, and ``ends`` the end of its entries.
    """
    at, entry, row, line = np.uint64(0), np.uint64(0), 0, 0
    while at < np.uint64(len(text)):
        at = _skip_blanks(text, at)
        if text[at] != _NEWLINE and text[at] != _HASH:
            labels[row], at = _real(text, at)
            if labels[row] - labels[row] != 0:
                return row, line, False
            while True:
                after = at
                at = _skip_blanks(text, at)
                if text[at] == _NEWLINE or text[at] == _HASH:
                    break
                field, end = _digits(text, at)
                if at == after or not 0 <= field < 2**31 or text[end] != _COLON:
                    return row, line, False
                index, end = _digits(text, end + _ONE)
                if index < 0 or text[end] != _COLON:
                    return row, line, False
                value, at = _real(text, end + _ONE)
                if value - value != 0:
                    return row, line, False
                fields[entry], indices[entry], values[entry] = field, index, value
                entry += _ONE
            lines[row], ends[row] = line, entry
            row += 1
        while text[at] != _NEWLINE:
            at += _ONE
        at += _ONE
        line += 1
    return row, line, True


@helper(forceinline=True)
def _put_integer(out: Any, at: int, number: int, after: int) -> int:
    end, rest = at + 1, number // 10
    while rest:
        end, rest = end + 1, rest // 10
    for place in range(end - 1, at - 1, -1):
        out[place], number = 48 + number % 10, number // 10
    out[end] = after
    return end + 1


@helper(forceinline=True)
def _put_text(out: Any, at: int, texts: Any, code: int) -> int:
    for place in range(texts.shape[1]):
        if texts[code, place] == 0:
            break
        out[at] = texts[code, place]
        at += 1
    return at


@kernel
def print_rows(
    indptr: Any, fields: Any, indices: Any, label_codes: Any, codes: Any, texts: Any, out: Any
) -> int:
    """Write lines into ``out``, and return their length. Numbers come as rows of ``texts``."""
    at = 0
    for row in range(len(label_codes)):
        at = _put_text(out, at, texts, label_codes[row])
        for entry in range(indptr[row], indptr[row + 1]):
            out[at] = _SPACE
            at = _put_integer(out, at + 1, fields[entry], _COLON)
            at = _put_integer(out, at, indices[entry], _COLON)
            at = _put_text(out, at, texts, codes[entry])
        out[at] = _NEWLINE
        at += 1
    return at
