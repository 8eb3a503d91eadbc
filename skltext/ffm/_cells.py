"""What a cell means, whatever type it came in: a category's key, a number, a time or a list."""

import datetime
import itertools
import math
from collections.abc import Callable
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

LIST_TYPES = (list, tuple, set, frozenset, np.ndarray)
NUMBER_TYPES: Any = (Real, Decimal, np.bool_)
TIME_TYPES = (datetime.date, np.datetime64)
_EPOCH = datetime.datetime(1970, 1, 1, tzinfo=datetime.UTC)
_LAST_SECOND = 2.6e11  # Just after the year 9999.


class Cells(NamedTuple):
    """A column: ``values[codes]``, where code -1 is a missing value, or ``values`` themselves."""

    values: np.ndarray
    codes: np.ndarray | None = None

    def spread(self, results: np.ndarray, missing: Any) -> np.ndarray:
        """Turn one result per value into one per row."""
        return results if self.codes is None else np.append(results, missing)[self.codes]


def objects(items: Any, count: int = -1) -> np.ndarray:
    """A 1-D array of objects, even if they are lists of one length."""
    return np.fromiter(items, object, count)


def is_missing(value: Any) -> bool:
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return True
    if isinstance(value, str):
        return value in ("", "nan", "NaN")
    return isinstance(value, float | np.generic | Decimal) and bool(value != value)


def as_text(value: Any) -> str:
    """The spelling of a category. A missing value is the empty string."""
    if isinstance(value, str):
        return value
    if type(value) is int:
        return str(value)
    if is_missing(value):
        return ""
    if isinstance(value, datetime.timedelta | np.timedelta64):
        value = _as_number(value)
    if isinstance(value, NUMBER_TYPES):
        if math.isfinite(value) and value == int(value):
            return str(int(value))
        value = float(value)
        # A float32 that was widened is spelled as it was before.
        narrow = np.float32(value) if abs(value) < 1e38 else value
        return repr(float(str(narrow)) if float(narrow) == value else value)
    if isinstance(value, TIME_TYPES):
        moment = _EPOCH + datetime.timedelta(seconds=_as_seconds(value))
        return str(moment.replace(tzinfo=None)).removesuffix(" 00:00:00")
    if isinstance(value, LIST_TYPES):
        raise ValueError(
            f"a single value is expected, but a cell holds {value!r:.60}. For lists, give the "
            "column the kind 'multi-valued' in column_kinds"
        )
    return value.decode("utf-8", "backslashreplace") if isinstance(value, bytes) else str(value)


def to_keys(cells: Cells) -> np.ndarray:
    """A 64-bit key for each cell, the same for 5, 5.0 and "5", and in every process."""
    from skltext.ffm._row_kernels import MISSING_KEY, text_keys

    values = cells.values
    if values.dtype.kind in "biu":
        keys = values.astype(np.uint64)
    elif values.dtype.kind == "f":
        values = values.astype(np.float64, copy=False)
        whole = (np.trunc(values) == values) & (np.abs(values) < 2.0**63)
        keys = np.where(whole, values, 0).astype(np.int64).view(np.uint64)
        if not whole.all():
            others, codes = np.unique(values[~whole], return_inverse=True)
            keys[~whole] = to_keys(Cells(others.astype(object), codes))
    else:
        texts = list(values) if values.dtype.kind in "mM" else values.tolist()
        try:
            joined = "".join(texts)
        except TypeError:
            texts = [text if type(text) is str else as_text(text) for text in texts]
            joined = "".join(texts)
        characters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
        keys = np.empty(len(texts), np.uint64)
        text_keys(characters, np.fromiter(map(len, texts), np.int64, len(texts)), keys)
    return cells.spread(keys, MISSING_KEY)


def _as_number(value: Any) -> float:
    if is_missing(value):
        return math.nan
    if isinstance(value, datetime.timedelta | np.timedelta64):
        return float(np.timedelta64(value, "us") / np.timedelta64(1, "s"))
    try:
        return float(value)
    except (TypeError, ValueError):
        raise ValueError(
            f"a number is expected, but a cell holds {value!r:.60}. Correct it, or give the column "
            "the kind 'categorical' in column_kinds"
        ) from None


def _as_seconds(value: Any) -> float:
    """Seconds since 1970 in UTC. A time without a zone is taken as it stands."""
    if is_missing(value):
        return math.nan
    if isinstance(value, np.datetime64):
        return float(value.astype("datetime64[us]").astype(np.int64) / 1e6)
    try:
        if isinstance(value, str):
            value = datetime.datetime.fromisoformat(value.strip())
        if not isinstance(value, datetime.date):
            return float(value)
    except (TypeError, ValueError):
        raise ValueError(
            f"a time is expected, but a cell holds {value!r:.60}. Write it as in "
            "'2024-01-31 18:30', or parse the column first"
        ) from None
    if not isinstance(value, datetime.datetime):
        value = datetime.datetime(value.year, value.month, value.day)
    return value.replace(tzinfo=value.tzinfo or datetime.UTC).timestamp()


def _to_floats(cells: Cells, convert: Callable[[Any], float]) -> np.ndarray:
    values = cells.values
    if values.dtype.kind in "biuf":
        floats = values.astype(np.float64, copy=False)
    elif values.dtype.kind in "mM":
        origin: Any = (
            np.datetime64(0, "us") if values.dtype.kind == "M" else np.timedelta64(0, "us")
        )
        floats = (values.astype(origin.dtype) - origin) / np.timedelta64(1, "s")
    else:
        items = values.tolist()
        floats = np.array([x if type(x) in (float, int) else convert(x) for x in items], np.float64)
    return cells.spread(floats, np.nan)


def to_numbers(cells: Cells) -> np.ndarray:
    """A float for each cell; NaN where it is missing."""
    return _to_floats(cells, _as_number)


def to_seconds(cells: Cells) -> np.ndarray:
    """The time of each cell in seconds since 1970; NaN where it is missing."""
    seconds = _to_floats(cells, _as_seconds)
    if (np.abs(seconds) > _LAST_SECOND).any():
        raise ValueError(
            "a number stands for seconds since 1970, but some are too large for that. Convert the "
            "column first, as with pandas.to_datetime(column, unit='ms')"
        )
    return seconds


def has_long_ids(cells: Cells) -> bool:
    """Whether the cells are numbers, or their digits, and some are too long for a float."""
    try:
        numbers = np.abs(to_numbers(Cells(cells.values)))
    except (ValueError, OverflowError):
        return False
    return bool(((numbers > 2**53) & (numbers < 2**65)).any())


def holds_floats(cells: Cells) -> bool:
    """Whether some cell that is not missing is a float."""
    if cells.values.dtype.kind != "O":
        return cells.values.dtype.kind == "f" and not np.isnan(cells.values).all()
    return any(isinstance(x, float | np.floating) and x == x for x in cells.values.tolist())


def holds_number(cells: Cells) -> np.ndarray:
    """Whether each cell is a number, rather than a string or a missing value."""
    values = cells.values
    if values.dtype.kind == "O":
        items = values.tolist()
        found = [type(x) is not str and isinstance(x, NUMBER_TYPES) and x == x for x in items]
        return cells.spread(np.array(found, bool), False)
    return cells.spread((values == values) & (values.dtype.kind in "iuf"), False)


def _as_list(value: Any, separator: str | None) -> list[Any]:
    if isinstance(value, str) and separator is not None:
        items = [item for item in map(str.strip, value.split(separator)) if item]
    elif isinstance(value, str) and value[:1] + value[-1:] in ("[]", "()", "{}"):
        raise ValueError(
            f"a list is expected, but a cell holds the text {value!r:.60}. Parse it, or store the "
            "table in a format that keeps lists, such as Parquet"
        )
    elif isinstance(value, set | frozenset):
        items = sorted(value, key=as_text)
    elif isinstance(value, np.ndarray):
        items = value.ravel().tolist()
    else:
        items = list(value) if isinstance(value, LIST_TYPES) else [value]
    return items or [""]


def to_lists(cells: Cells, separator: str | None) -> tuple[np.ndarray, Cells]:
    """The length of each cell's list, and all their items. An empty list is one missing value."""
    lists = [_as_list(value, separator) for value in [*cells.values.tolist(), None]]
    lengths = np.fromiter(map(len, lists), np.int64, len(lists))
    items = objects(itertools.chain.from_iterable(lists))
    if cells.codes is None:
        return lengths[:-1], Cells(items[:-1])
    ends, lengths = lengths.cumsum()[cells.codes], lengths[cells.codes]
    return lengths, Cells(
        items, np.repeat(ends - lengths.cumsum(), lengths) + np.arange(lengths.sum())
    )
