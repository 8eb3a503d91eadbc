"""From a raw table to rows: a column is a field, and a value or a knot is a feature."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from skltext._utils.state import VersionedState
from skltext.ffm._cells import (
    LIST_TYPES,
    Cells,
    as_text,
    has_long_ids,
    holds_floats,
    holds_number,
    objects,
    to_keys,
    to_lists,
    to_numbers,
    to_seconds,
)
from skltext.ffm._frames import Table, category_columns, column_names
from skltext.ffm._kinds import choose_kind, choose_knots, parse_kinds
from skltext.ffm._rows import Rows

# The fields of a datetime column, and the knots of those that count in whole units.
_TIME_PARTS = {"": None, ":hour": np.arange(24.0), ":weekday": np.arange(7.0)}
# Strings that do not survive being read as numbers.
_LOSSY = re.compile(r"^(-?0\d+|\+\d+|\d+\.\d+0|\d+[eE]\d+)$", re.MULTILINE)


class Tally(NamedTuple):
    """The distinct keys of a column in order, with the count and one original value of each."""

    keys: np.ndarray
    counts: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, cells: Cells) -> "Tally":
        values, counts = cells.values, None
        if cells.codes is not None:
            counts = np.roll(np.bincount(cells.codes + 1, minlength=len(values) + 1), -1)
            values = objects([*values, None])[counts > 0]
            counts = counts[counts > 0]
        elif values.dtype.kind in "biuf":
            values, counts = np.unique(values, return_counts=True)
        return cls._grouped(to_keys(Cells(values)), counts, values)

    @classmethod
    def merged(cls, tallies: Sequence["Tally"]) -> "Tally":
        parts = [(keys, counts, values.astype(object)) for keys, counts, values in tallies]
        return cls._grouped(*map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def _grouped(cls, keys: np.ndarray, counts: np.ndarray | None, values: np.ndarray) -> "Tally":
        keys, codes = np.unique(keys, return_inverse=True)
        examples = np.empty(len(keys), np.intp)
        examples[codes] = np.arange(len(codes))
        return cls(keys, np.bincount(codes, counts), values[examples])


def _time_part(seconds: np.ndarray, part: str) -> np.ndarray:
    if not part:
        return seconds
    with np.errstate(invalid="ignore"):
        return seconds // 3600 % 24 if part == ":hour" else (seconds // 86400 + 3) % 7


def _unpadded(value: Any) -> Any:
    if not (isinstance(value, str) and _LOSSY.fullmatch(value)):
        return value
    return int(value) if value.lstrip("+-").isdecimal() else float(value)


class TableEncoder(VersionedState):
    """Encodes some columns of a table. Construct it on a sample, then call ``finish``.

    The features are first the values (or the buckets), then the knots. Each categorical field's
    values begin with the one that stands for all rare and unseen values.
    """

    def __init__(
        self,
        X: Any,
        weights: np.ndarray,
        *,
        column_kinds: Any,
        n_bins: int,
        n_buckets: int | None,
        positions: Sequence[int] | None = None,
        whole: bool = True,
    ) -> None:
        """Choose kinds and knots from ``X``, which is all the data if ``whole``."""
        table = Table(X)
        self.labels = column_names(X) or list(range(table.n_columns))
        self.n_buckets = n_buckets or 0
        self.kinds: dict[int, str] = {}
        self.separators: dict[int, str | None] = {}
        self.knots: dict[tuple[int, str], np.ndarray] = {}
        # Columns fitted on strings, and whether some of those look like numbers but are not.
        self.lossy: dict[int, bool] = {}
        # Categorical columns fitted on numbers alone.
        self.numbered: list[int] = []
        # Columns of ids too long for a float, and whether they came rounded to floats.
        self.rounded: dict[int, bool] = {}
        chosen: dict[int, tuple[str, str | None]]
        chosen = dict.fromkeys(category_columns(X), ("categorical", None))
        chosen |= parse_kinds(column_kinds, self.labels)
        for position in range(table.n_columns) if positions is None else positions:
            kind, self.separators[position] = chosen.get(position, ("", None))
            if kind != "drop":
                with self._blaming(position):
                    cells = table.column(position)
                    kind = kind or choose_kind(self.labels[position], cells)
                    kind = self._plan(position, kind, cells, weights, n_bins, whole)
            self.kinds[position] = kind

    def _plan(
        self, position: int, kind: str, cells: Cells, weights: np.ndarray, n_bins: int, whole: bool
    ) -> str:
        if kind == "categorical":
            items = cells.values.tolist() if cells.values.dtype.kind in "OUT" else []
            texts = [text for text in items if isinstance(text, str) and text]
            has_numbers = holds_number(cells).any()
            if texts and not has_numbers:
                self.lossy[position] = bool(_LOSSY.search("\n".join(texts)))
            elif has_numbers and not texts:
                self.numbered.append(position)
            if has_long_ids(cells):
                self.rounded[position] = holds_floats(cells)
        if kind == "multi-valued" and self.separators[position] is None:
            types = set(map(type, cells.values.tolist()))
            if str in types and not any(issubclass(each, LIST_TYPES) for each in types):
                raise ValueError(
                    "the cells are strings, so the kind needs their separator, as in "
                    "('multi-valued', '|')"
                )
        if kind not in ("numeric", "datetime"):
            return kind
        numbers = to_numbers(cells) if kind == "numeric" else to_seconds(cells)
        for part in [""] if kind == "numeric" else _TIME_PARTS:
            values, knots = _time_part(numbers, part), _TIME_PARTS[part]
            if not whole or not ((values == values[0]).all() or np.isnan(values).all()):
                self.knots[position, part] = (
                    choose_knots(values, weights, n_bins) if knots is None else knots
                )
        return kind if (position, "") in self.knots else "drop"

    @contextmanager
    def _blaming(self, position: int) -> Iterator[None]:
        try:
            yield
        except (ValueError, OverflowError) as error:
            raise ValueError(f"In column {self.labels[position]!r}, {error}.") from None

    def _of_kind(self, *kinds: str) -> list[int]:
        return [position for position, kind in self.kinds.items() if kind in kinds]

    def tally(self, X: Any) -> dict[int, Tally]:
        """Count the values of the categorical and multi-valued columns."""
        table, tallies = Table(X), {}
        for position in self._of_kind("categorical", "multi-valued"):
            with self._blaming(position):
                cells = table.column(position)
                if self.kinds[position] == "multi-valued":
                    cells = to_lists(cells, self.separators[position])[1]
                tallies[position] = Tally.of(cells)
        return tallies

    def finish(self, tallies: dict[int, Tally] | None, min_frequency: int) -> "TableEncoder":
        """Number the fields and features, given the counts of all data (or none, if hashing)."""
        from skltext.ffm._row_kernels import insert_keys

        kept = {}
        for position, tally in (tallies or {}).items():
            if len(tally.keys) < 2:
                self.kinds[position] = "drop"
            elif not self.n_buckets:
                frequent = tally.counts >= min_frequency
                kept[position] = tally.keys[frequent], tally.values[frequent]
        n_values = sum(len(keys) for keys, _ in kept.values())
        self.table = np.zeros((1 << (3 * n_values // 2).bit_length(), 2), np.uint64)
        self.vocabularies: dict[int, list[str]] = {}
        self.rare = np.zeros(len(self.labels), np.int32)
        self.first_knot = self.n_buckets if self._of_kind("categorical", "multi-valued") else 0
        for position, (keys, values) in kept.items():
            self.rare[position] = self.first_knot
            insert_keys(self.table, keys, position, self.first_knot + 1)
            self.vocabularies[position] = list(map(as_text, values))
            self.first_knot += 1 + len(keys)

        self.categorical = np.array(self._of_kind("categorical"), np.int64)
        self.numeric = np.array(self._of_kind("numeric"), np.int64)
        self.multi_valued = self._of_kind("multi-valued")
        self.textual = np.flatnonzero(np.isin(self.categorical, list(self.lossy)))
        # The kernel takes the fields by kind; their numbers follow the table's columns.
        self.knots = dict(
            sorted(self.knots.items(), key=lambda x: self.kinds[x[0][0]] != "numeric")
        )
        by_kind = [(position, "") for position in self.categorical.tolist()]
        by_kind += [*self.knots, *((position, "") for position in self.multi_valued)]
        self.fields = sorted(by_kind)
        self.field_order = np.argsort(sorted(range(len(by_kind)), key=by_kind.__getitem__))
        padded = [np.append(knots, np.nan) for knots in self.knots.values()]
        self.all_knots = np.concatenate([np.empty(0), *padded])
        self.knot_starts = np.cumsum([0, *map(len, padded)])
        return self

    @property
    def n_features(self) -> int:
        return self.first_knot + len(self.all_knots)

    @property
    def field_names(self) -> list[str]:
        return [self._name(position) + part for position, part in self.fields]

    @property
    def column_kinds(self) -> dict[Any, Any]:
        """The kinds in the form of the ``column_kinds`` parameter."""
        return {
            self.labels[i]: (kind, self.separators[i])
            if self.separators[i] and kind != "drop"
            else kind
            for i, kind in self.kinds.items()
        }

    def _name(self, position: int) -> str:
        label = self.labels[position]
        return label if isinstance(label, str) else f"x{position}"

    def feature_names(self) -> list[str]:
        names = [f"<bucket {i}>" for i in range(self.first_knot if self.n_buckets else 0)]
        for position, texts in self.vocabularies.items():
            name = self._name(position)
            names += [f"{name}={text or '<missing>'}" for text in ["<rare>", *texts]]
        for (position, part), knots in self.knots.items():
            texts = [*map(as_text, knots), "<missing>"]
            names += [f"{self._name(position)}{part}={text}" for text in texts]
        return names

    def _read(self, table: Table, positions: np.ndarray, convert: Callable[..., Any]) -> np.ndarray:
        try:
            return table.read(positions, convert)
        except (ValueError, OverflowError):
            for position in positions:
                with self._blaming(position):
                    convert(table.column(position))
            raise

    def _find(self, keys: np.ndarray, positions: np.ndarray) -> np.ndarray:
        from skltext.ffm._row_kernels import find_keys

        ids = np.empty(keys.shape, np.int32)
        find_keys(self.table, self.n_buckets, keys, positions, self.rare[positions], ids)
        return ids

    def transform(self, X: Any) -> Rows:
        from skltext.ffm._row_kernels import table_rows

        table = Table(X)
        n_rows = table.n_rows
        ids = np.empty((0, n_rows), np.int32)
        if len(self.categorical):
            keys = self._read(table, self.categorical, to_keys)
            for position in table.may_hold_strings(self.numbered):
                if self.kinds[position] != "drop":
                    self._parse_numbers(table, position, keys)
            for position in self.rounded:
                if self.kinds[position] != "drop":
                    self._align_long_ids(table, position, keys)
            ids = self._find(keys, self.categorical)
            if len(self.textual):
                self._check_strings(table, ids)

        numbers = np.empty((len(self.knots), n_rows))
        if len(self.numeric):
            numbers[: len(self.numeric)] = self._read(table, self.numeric, to_numbers)
        for i, (position, part) in enumerate(self.knots):
            if i >= len(self.numeric):
                if not part:
                    seconds = self._read(table, np.array([position]), to_seconds)[0]
                numbers[i] = _time_part(seconds, part)

        list_starts = np.zeros((len(self.multi_valued), n_rows + 1), np.int64)
        list_ids = np.empty(0, np.int32)
        for starts, position in zip(list_starts, self.multi_valued, strict=True):
            with self._blaming(position):
                lengths, items = to_lists(table.column(position), self.separators[position])
                found = self._find(to_keys(items)[None], np.array([position]))[0]
            starts[1:] = lengths.cumsum()
            starts += len(list_ids)
            list_ids = np.concatenate([list_ids, found])

        rows = Rows.allocate(n_rows, ids.size + 2 * numbers.size + len(list_ids))
        layout = self.field_order, self.all_knots, self.knot_starts, self.first_knot
        table_rows(ids, numbers, list_starts, list_ids, *layout, *rows)
        return rows.trim()

    def _parse_numbers(self, table: Table, position: int, keys: np.ndarray) -> None:
        """In a column that was fitted on numbers, "007" is 7: so it was read at fit."""
        cells = table.column(position)
        with self._blaming(position):
            values = objects(map(_unpadded, cells.values.tolist()))
            keys[self.categorical == position] = to_keys(Cells(values, cells.codes))

    def _align_long_ids(self, table: Table, position: int, keys: np.ndarray) -> None:
        """One gap turns a column of integers into floats, which keep only 15 of their digits."""
        cells = table.column(position)
        with self._blaming(position):
            if self.rounded[position]:
                keys[self.categorical == position] = to_keys(Cells(to_numbers(cells)))
            elif holds_floats(cells) and has_long_ids(cells):
                raise ValueError(
                    "long ids have been read as floats and have lost their last digits. Read the "
                    "column with dtype=str, or as nullable integers"
                )

    def _check_strings(self, table: Table, ids: np.ndarray) -> None:
        """Notice a column of strings that has been read as numbers."""
        for i in self.textual[table.may_hold_numbers(self.categorical[self.textual])]:
            position = int(self.categorical[i])
            found = ids[i][holds_number(table.column(position))]
            unknown = (found == self.rare[position]) | bool(self.n_buckets)
            message = (
                f"Column {self.labels[position]!r} held strings at fit, and now holds numbers that "
                "match none of them. Reading a string such as '007' as a number changes it: read "
                "the column with dtype=str."
            )
            if self.lossy[position] and unknown.any():
                raise ValueError(message)
            if len(found) and unknown.all() and not self.n_buckets:
                warnings.warn(message, UserWarning, stacklevel=2)
