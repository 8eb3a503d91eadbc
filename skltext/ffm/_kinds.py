"""Which kind a column is, and where a numeric column's knots go."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from skltext.ffm._cells import (
    LIST_TYPES,
    NUMBER_TYPES,
    TIME_TYPES,
    Cells,
    is_missing,
    to_numbers,
    to_seconds,
)

KINDS = ("categorical", "numeric", "datetime", "multi-valued", "drop")
# A final "id" alone would also match "paid" and "bid".
_ID_NAME = re.compile(
    r"[a-z]I[dD]s?(?![a-z])|(?i:(?<![a-z])(u|ad|app)?ids?(?![a-z])|"
    r"(user|item|movie|product|customer|session|device|site|campaign|query|shop|store)id)"
)
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d.*)?")
# A column with no more distinct integers than this loses nothing by being categorical.
_FEW_VALUES = 12
# A value that fills so many rows gets a knot of its own, up to so many such knots.
_OWN_KNOT_ROWS, _MAX_OWN_KNOTS = 200, 256


def parse_kinds(column_kinds: Any, labels: list[Any]) -> dict[int, tuple[str, str | None]]:
    """The user's choices as {position: (kind, separator)}."""
    if column_kinds is None:
        return {}
    if not isinstance(column_kinds, Mapping):
        raise ValueError(f"column_kinds must be a dict from column to kind; got {column_kinds!r}.")
    positions = {label: position for position, label in enumerate(labels)}
    parsed: dict[int, tuple[str, str | None]] = {}
    for column, kind in column_kinds.items():
        position: Any = positions.get(column, column)
        if position not in range(len(labels)):
            raise ValueError(
                f"column_kinds names {column!r}, which is not a column of X. Use a position or one "
                f"of {labels[:50]}."
            )
        match kind:
            case ("multi-valued", str(separator)) if separator:
                parsed[position] = "multi-valued", separator
            case str() if kind in KINDS:
                parsed[position] = kind, None
            case _:
                raise ValueError(
                    f"The kind of column {column!r} must be one of {KINDS}, or "
                    f"('multi-valued', separator); got {kind!r}."
                )
    return parsed


def choose_kind(label: Any, cells: Cells) -> str:
    """Decide from a column's values. Its name only serves to recognize ids."""
    values = cells.values
    if values.dtype.kind in "mM":
        return "numeric" if values.dtype.kind == "m" else "datetime"
    if values.dtype.kind not in "biuf":
        items = values.tolist()
        types = set(map(type, items))
        if any(issubclass(kind, LIST_TYPES) for kind in types):
            return "multi-valued"
        first = next((item for item in items if not is_missing(item)), None)
        if isinstance(first, TIME_TYPES) or (isinstance(first, str) and _ISO_TIME.fullmatch(first)):
            return "datetime" if _converts(cells, to_seconds) else "categorical"
        if not _converts(cells, to_numbers):
            return "categorical"
        if not isinstance(first, NUMBER_TYPES) and isinstance(first, str | bytes):
            # Digits kept as text are codes, unless they are many and have fractions.
            numbers = np.unique(to_numbers(cells))
            fractions = np.count_nonzero(np.abs(numbers - np.trunc(numbers)) > 0)
            return "numeric" if fractions > 4 * _FEW_VALUES else "categorical"
    numbers = to_numbers(cells)
    numbers, counts = np.unique(numbers[np.isfinite(numbers)], return_counts=True)
    if len(numbers) > 1 and (np.trunc(numbers) != numbers).any():
        return "numeric"
    if len(numbers) <= _FEW_VALUES or _ID_NAME.search(str(label)):
        return "categorical"
    return "numeric" if _is_count(numbers, counts) else "categorical"


def _converts(cells: Cells, convert: Any) -> bool:
    try:
        convert(cells)
    except (ValueError, OverflowError):
        return False
    return True


def _is_count(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Whether integers thin out towards the top, and neighbours are about equally frequent.

    Ids fill their range up to the last one, and a popular id says nothing about the next.
    """
    n_rows = counts.sum()
    in_top_tenth = counts[numbers > 0.1 * numbers[0] + 0.9 * numbers[-1]].sum()
    in_top_half = counts[numbers > 0.5 * numbers[0] + 0.5 * numbers[-1]].sum()
    if in_top_tenth > max(5, n_rows / 2000) or in_top_half > n_rows / 5:
        return False
    adjacent = np.diff(numbers) == 1
    neighbours = np.maximum(np.r_[0, counts[:-1] * adjacent], np.r_[counts[1:] * adjacent, 0])
    # The lowest values are exempt: counts pile up at zero, or at a code for "unknown".
    spikes = np.maximum(counts - 3 * neighbours - 3, 0)[3:].sum()
    return bool(spikes < 0.05 * counts[3:].sum() and numbers[-1] - numbers[0] < 2**53)


def choose_knots(numbers: np.ndarray, weights: np.ndarray, n_bins: int) -> np.ndarray:
    """Quantiles that cut the numbers into ``n_bins``, and the values that are frequent."""
    finite = np.isfinite(numbers)
    if not finite.any():
        return np.zeros(1)
    values, codes = np.unique(numbers[finite], return_inverse=True)
    mass = np.bincount(codes, weights[finite])
    # The outer bins are cut again, so that a far outlier does not flatten them.
    levels = np.r_[np.linspace(0, 1, n_bins + 1), 0.25 / n_bins, 1 - 0.25 / n_bins]
    cumulative = mass.cumsum()
    quantiles = np.searchsorted(cumulative, levels * cumulative[-1])
    frequent = np.flatnonzero(mass >= _OWN_KNOT_ROWS)
    frequent = frequent[np.argsort(-mass[frequent], kind="stable")[:_MAX_OWN_KNOTS]]
    return values[np.union1d(quantiles, frequent)]
