"""The compiled parser of lines that end in numbers."""

import numpy as np

from skltext._utils.jit import kernel

POWERS = np.array([float(f"1e{exponent}") for exponent in range(309)])


@kernel
def parse_lines(data: np.ndarray, powers: np.ndarray, values: np.ndarray, lines: np.ndarray) -> int:
    """Read the run of numbers that ends each line of ``data``, whose last byte is a line feed.

    Stops when ``values`` is full and returns the number of lines. For each, ``lines`` gets where
    the text before the numbers ends, how many numbers follow, where the next line starts, and
    where its first field ends. A run longer than a row of ``values`` wraps around in it.
    """
    # Unsigned positions spare every access the test for a negative index.
    one = np.uint64(1)
    at = np.uint64(0)
    row = 0
    while at < np.uint64(len(data)) and row < len(values):
        byte = data[at]
        while byte != 32 and byte != 9 and byte != 10:  # The first field is never a value.
            at += one
            byte = data[at]
        lines[row, 3] = at
        word_end = at
        count = 0
        column = 0
        while True:
            while byte == 32 or byte == 9 or byte == 13:
                at += one
                byte = data[at]
            if byte == 10:
                break
            negative = byte == 45
            at += np.uint64(negative | (byte == 43))
            byte = data[at]
            start = at
            mantissa = 0
            exponent = 0
            while 48 <= byte <= 57:
                if mantissa < 10**17:
                    mantissa = mantissa * 10 + (byte - 48)
                else:
                    exponent += 1
                at += one
                byte = data[at]
            if byte == 46:
                start += one
                at += one
                byte = data[at]
                while 48 <= byte <= 57:
                    if mantissa < 10**17:
                        mantissa = mantissa * 10 + (byte - 48)
                        exponent -= 1
                    at += one
                    byte = data[at]
            valid = at > start
            if byte == 101 or byte == 69:
                at += one
                sign = -1 if data[at] == 45 else 1
                at += np.uint64((data[at] == 45) | (data[at] == 43))
                byte = data[at]
                valid &= 48 <= byte <= 57
                written = 0
                while 48 <= byte <= 57:
                    if written < 10**6:
                        written = written * 10 + (byte - 48)
                    at += one
                    byte = data[at]
                exponent += sign * written
            if valid and (byte == 32 or byte == 10 or byte == 9 or byte == 13):
                if exponent < 0:
                    value = mantissa / powers[-exponent if exponent > -308 else 308]
                else:
                    value = mantissa * powers[exponent if exponent < 308 else 308]
                values[row, column] = value * (1 - 2 * negative)
                count += 1
                column = column + 1 if column + 1 < values.shape[1] else 0
            else:
                while byte != 32 and byte != 9 and byte != 10:
                    at += one
                    byte = data[at]
                word_end = at
                count = 0
                column = 0
        at += one
        lines[row, 0] = word_end
        lines[row, 1] = count
        lines[row, 2] = at
        row += 1
    return row
