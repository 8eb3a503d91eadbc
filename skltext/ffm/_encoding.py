"""Choosing the encoder for an input, and the encoder that runs a ColumnTransformer."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import clone, config_context

from skltext._utils.state import VersionedState
from skltext.ffm._frames import column_names, take_rows
from skltext.ffm._matrix import MatrixEncoder
from skltext.ffm._rows import Rows, join_rows, stack_rows
from skltext.ffm._table import TableEncoder, Tally

# The number of buckets where values must be hashed and the user has chosen none.
STREAM_BUCKETS = 2**18
# Encoding works through so many cells at a time, which bounds its scratch memory.
_BLOCK_CELLS = 1 << 20


def _positions(columns: Any, labels: list[Any]) -> list[int]:
    """The positions that a ColumnTransformer's selection stands for."""
    if isinstance(columns, slice):
        start = labels.index(columns.start) if isinstance(columns.start, str) else columns.start
        stop = labels.index(columns.stop) + 1 if isinstance(columns.stop, str) else columns.stop
        return list(range(len(labels))[start : stop : columns.step])
    chosen = np.atleast_1d(columns)
    if chosen.dtype.kind == "b":
        return np.flatnonzero(chosen).tolist()
    return [labels.index(c) if isinstance(c, str) else c % len(labels) for c in chosen.tolist()]


class TransformerEncoder(VersionedState):
    """Passed-through columns are raw fields; after them, each transformer's output is one field."""

    table: TableEncoder  # Set by ``fit_encoder``.

    def __init__(self, transformer: Any) -> None:
        # Raw columns cannot be stacked beside sparse output, so the clone leaves them out.
        self.transformer = clone(transformer).set_params(sparse_threshold=1.0)
        steps = [*transformer.transformers, ("remainder", transformer.remainder, None)]
        self.passed = [name for name, step, _ in steps if step == "passthrough"]
        self.transformer.set_params(**dict.fromkeys(self.passed, "drop"))

    def fit_outputs(self, X: Any, y: np.ndarray, weights: np.ndarray, **options: Any) -> Any:
        """Fit the transformers, and return their output for these rows."""
        with config_context(transform_output="default"):
            outputs = self.transformer.fit_transform(X, y)
        self.slices = {
            name: where
            # A ColumnTransformer that drops everything lacks this attribute.
            for name, where in getattr(self.transformer, "output_indices_", {}).items()
            if where.stop > where.start
        }
        self.matrix = None
        if self.slices:
            widths = [where.stop - where.start for where in self.slices.values()]
            fields = np.repeat(np.arange(len(widths)), widths)
            self.matrix = MatrixEncoder(outputs, weights, fields=fields, **options)
            for name, weight in (self.transformer.transformer_weights or {}).items():
                self.matrix.columns["scale"][self.slices.get(name, slice(0))] *= weight
        return outputs

    def raw_positions(self, X: Any) -> list[int]:
        labels = column_names(X) or list(range(X.shape[1]))
        steps = [step for step in self.transformer.transformers_ if step[0] != "remainder"]
        found = {name: set(_positions(columns, labels)) for name, _, columns in steps}
        found["remainder"] = set(range(len(labels))).difference(*found.values())
        return sorted({position for name in self.passed for position in found[name]})

    @property
    def n_features(self) -> int:
        return self.table.n_features + (self.matrix.n_features if self.matrix else 0)

    @property
    def field_names(self) -> list[str]:
        return [*self.table.field_names, *self.slices]

    @property
    def column_kinds(self) -> dict[Any, Any]:
        return self.table.column_kinds

    def feature_names(self) -> list[str]:
        names = self.matrix.feature_names() if self.matrix else []
        if self.matrix and not self.matrix.n_buckets:
            for name, where in self.slices.items():
                step = self.transformer.named_transformers_[name]
                try:
                    outputs = step.get_feature_names_out()
                except AttributeError:  # Not every transformer names its output.
                    outputs = range(where.stop - where.start)
                names[where] = [f"{name}={output}" for output in outputs]
        return self.table.feature_names() + names

    def transform(self, X: Any, outputs: Any = None) -> Rows:
        rows = self.table.transform(X)
        if self.matrix is None:
            return rows
        if outputs is None:
            with config_context(transform_output="default"):
                outputs = self.transformer.transform(X)
        transformed = self.matrix.transform(outputs)
        return join_rows(rows, transformed, self.table.n_features, len(self.table.fields))


Encoder = TableEncoder | MatrixEncoder | TransformerEncoder


def row_blocks(X: Any) -> list[slice]:
    """Slices of the rows of ``X``, of bounded size."""
    n_rows = X.shape[0]
    cells = X.nnz if sparse.issparse(X) else n_rows * X.shape[1]
    if cells < _BLOCK_CELLS:
        return [slice(None)]
    step = math.ceil(n_rows / math.ceil(cells / _BLOCK_CELLS))
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def encode_block(encoder: Encoder, X: Any, block: slice) -> Rows:
    return encoder.transform(X if block == slice(None) else take_rows(X, block))


def encode(encoder: Encoder, X: Any) -> Rows:
    if sparse.issparse(X):  # This takes no scratch memory.
        return encoder.transform(X)
    return stack_rows([encode_block(encoder, X, block) for block in row_blocks(X)])


def is_transformer(fields: Any) -> bool:
    return hasattr(fields, "transformers")


def fit_encoder(
    X: Any,
    y: np.ndarray,
    weights: np.ndarray,
    n_train: int,
    params: Any,
    *,
    whole: bool = True,
    tally_all: Callable[[TableEncoder], dict[int, Tally]] | None = None,
) -> tuple[Encoder, Rows]:
    """Fit the encoder that the estimator ``params`` asks for, and encode ``X``.

    Only the first ``n_train`` rows are shown to a transformer, which may look at ``y``. If ``X`` is
    not the ``whole`` data, values are counted by ``tally_all`` or, without that, hashed.
    """

    def fit_table(positions: list[int] | None) -> TableEncoder:
        n_bins = params.n_bins
        if n_bins == "auto":
            n_bins = int(np.clip(weights.sum() ** (1 / 3) / 2, 3, 32))
        table = TableEncoder(
            X,
            weights,
            column_kinds=params.column_kinds,
            n_bins=n_bins,
            n_buckets=params.n_buckets or (None if whole or tally_all else STREAM_BUCKETS),
            positions=positions,
            whole=whole,
        )
        tallies = table.tally(X) if whole else None
        if tally_all and not params.n_buckets:
            tallies = tally_all(table)
        return table.finish(tallies, params.min_frequency)

    encoder: Encoder
    options = {"n_buckets": params.n_buckets, "k": params.n_components}
    if is_transformer(params.fields):
        if sparse.issparse(X):
            raise TypeError("With a ColumnTransformer as fields, X must be a table, not sparse.")
        encoder = TransformerEncoder(params.fields)
        train = take_rows(X, slice(n_train))
        outputs = encoder.fit_outputs(train, y[:n_train], weights[:n_train], **options)
        encoder.table = fit_table(encoder.raw_positions(X))
        parts = [encoder.transform(train, outputs)]
        if n_train < X.shape[0]:
            try:
                parts.append(encode(encoder, take_rows(X, slice(n_train, None))))
            except ValueError as error:
                error.add_note(
                    "This is about the rows held out for early stopping, which the transformers "
                    "in fields were not fitted on. An encoder needs handle_unknown for them."
                )
                raise
        return encoder, stack_rows(parts)
    if params.fields is None and not sparse.issparse(X):
        encoder = fit_table(None)
    elif params.column_kinds:
        raise ValueError(
            "column_kinds is for raw tables. It has no meaning for a sparse matrix, or with a "
            "field for each column."
        )
    else:
        encoder = MatrixEncoder(X, weights, fields=params.fields, **options)
    return encoder, encode(encoder, X)
