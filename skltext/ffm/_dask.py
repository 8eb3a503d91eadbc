"""Fitting on a Dask DataFrame without collecting it, and predicting by partition.

Everything is an ordinary task, and a pure function of its arguments, so the scheduler can repeat
whatever a lost worker held. Only a sample, counts of values and the final model reach the client.
"""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd

from skltext.ffm._encoding import Encoder, encode, fit_encoder
from skltext.ffm._frames import is_dask
from skltext.ffm._holdout import MIN_ROWS_TO_SPLIT, hold_out
from skltext.ffm._model import Model
from skltext.ffm._rounds import DaskLearner, Part, cluster_client, reduce_tree, task
from skltext.ffm._table import TableEncoder, Tally
from skltext.ffm._targets import Targets, check_some_weight, check_targets
from skltext.ffm._training import Examples

# The kinds and bins of columns, and a ColumnTransformer, are fitted on about so many rows.
_SAMPLE_ROWS = 100_000
_TARGET, _WEIGHT = "__skltext_target__", "__skltext_weight__"


class _Split(NamedTuple):
    """How one partition's validation rows are drawn."""

    fraction: float
    seed: tuple[int, int]

    def held(self, n_rows: int) -> np.ndarray:
        rng = np.random.default_rng(self.seed)
        return hold_out(np.zeros(n_rows, np.uint8), self.fraction, rng)


def _partitions(X: Any, y: Any, weights: Any, suffix: str = "") -> list[Any]:
    """Lazy frames that hold the targets and weights as columns, so that the rows stay aligned."""
    if not is_dask(X):
        y, weights = check_targets(y, weights, len(X), suffix)
        check_some_weight(weights)
        return [task(pd.DataFrame(X).assign(**{_TARGET: y, _WEIGHT: weights}))]
    columns = {_TARGET: y, _WEIGHT: 1.0 if weights is None else weights}
    for name, column in ((f"y{suffix}", y), (f"sample_weight{suffix}", weights)):
        if (column is not None or name[0] == "y") and not (
            isinstance(column, dd.Series) and column.npartitions == X.npartitions
        ):
            raise TypeError(
                f"With a Dask DataFrame, {name} must be a Dask Series with the same partitions, "
                f"such as a column of the same frame; got {type(column).__name__}."
            )
    return list(X.assign(**columns).to_delayed())


def _unpack(frame: Any) -> tuple[Any, np.ndarray, np.ndarray]:
    """The table, targets and weights of the rows that have a weight."""
    frame = frame[frame[_WEIGHT] != 0] if (frame[_WEIGHT] == 0).any() else frame
    X = frame.drop(columns=[_TARGET, _WEIGHT])
    if not len(X):
        return X, np.empty(0), np.empty(0)
    y, weights = check_targets(frame[_TARGET], frame[_WEIGHT], len(X))
    return X, y, weights


def _survey(frame: Any, summarize: Callable[..., Any], split: _Split, n_rows: int) -> Any:
    """The size of a partition, a summary of its targets, and a sample of its training rows."""
    X, y, weights = _unpack(frame)
    if not len(X):
        return None
    rows = np.flatnonzero(~split.held(len(X)))
    rows = np.random.default_rng([*split.seed, 1]).permutation(rows)[:n_rows]
    return len(X), summarize(y, weights), (X.iloc[rows], y[rows], weights[rows])


def _tally(encoder: TableEncoder, frame: Any) -> dict[int, Tally]:
    return encoder.tally(_unpack(frame)[0])


def _merge_tallies(*tallies: dict[int, Tally]) -> dict[int, Tally]:
    return {column: Tally.merged([each[column] for each in tallies]) for column in tallies[0]}


def _encode(frame: Any, encoders: tuple[Encoder, Targets, float], split: _Split) -> Part | None:
    encoder, targets, unit = encoders
    X, y, weights = _unpack(frame)
    if not len(X):
        return None
    y, weights = targets.encode(y, weights)
    examples = Examples.of(encode(encoder, X), y, weights / unit)
    return Part(examples, split.held(len(X))[examples.chosen])


def fit_dask(estimator: Any, data: Sequence[Any], validation: Any, rng: Any) -> None:
    """Fit the estimator on ``(X, y, sample_weight)``, stopping early on ``validation`` if given."""
    new = not hasattr(estimator, "_model")
    estimator._check_names(data[0]._meta, reset=new)
    frames = _partitions(*data)
    own_split = estimator.early_stopping and validation is None
    fraction = estimator._held_fraction() * own_split
    splits = [_Split(fraction, (estimator._seed, i)) for i in range(len(frames))]

    summarize, share = estimator._target_type.summarize, math.ceil(_SAMPLE_ROWS / len(frames))
    found = zip(frames, splits, strict=True)
    surveys = dask.compute(*(task(_survey)(f, summarize, split, share) for f, split in found))
    filled = [i for i, survey in enumerate(surveys) if survey]
    if not filled:
        raise ValueError("X has no rows, or every row's weight is zero.")
    sizes, summaries, samples = zip(*(surveys[i] for i in filled), strict=True)
    frames, splits = [frames[i] for i in filled], [splits[i] for i in filled]
    y, weights = map(np.concatenate, zip(*summaries, strict=True))
    if new:
        estimator._targets = estimator._fit_targets(y, weights, None)
    weights = estimator._targets.encode(y, weights)[1]
    check_some_weight(weights)
    unit = estimator._weight_unit = weights.sum() / sum(sizes)

    def tally_all(encoder: TableEncoder) -> dict[int, Tally]:
        lazy = task(encoder)
        return reduce_tree(_merge_tallies, [task(_tally)(lazy, f) for f in frames]).compute()

    if new:
        sample = pd.concat([table for table, _, _ in samples])
        y, weights = (np.concatenate([each[i] for each in samples]) for i in (1, 2))
        estimator._encoder, _ = fit_encoder(
            sample, y, weights / weights.mean(), len(y), estimator, whole=False, tally_all=tally_all
        )

    encoders = task((estimator._encoder, estimator._targets, unit))
    parts = [task(_encode)(f, encoders, split) for f, split in zip(frames, splits, strict=True)]
    given = []
    if validation is not None:
        X_val, y_val, weights_val = validation
        if is_dask(X_val):
            estimator._check_names(X_val._meta)
        else:
            X_val = estimator._check_input(X_val)
        checks = _partitions(X_val, y_val, weights_val, "_val")
        given = [task(_encode)(frame, encoders, _Split(0, (0, 0))) for frame in checks]
    if cluster_client():
        # Workers keep the encoded rows, and spill them to disk if they must. Without a cluster
        # that would fill this process's memory, so partitions are then read again in each epoch.
        parts, given = dask.persist(parts, given)

    def learner(spare: bool) -> DaskLearner:
        model, optimizer = estimator._starting_model(), estimator._optimizer()
        return DaskLearner(model, parts, sizes, given, optimizer, rng, spare=spare)

    own_split = own_split and sum(sizes) >= MIN_ROWS_TO_SPLIT
    estimator._train(learner, sum(sizes), own_split=own_split, given=bool(given))


def _predict(frame: Any, fitted: tuple[Encoder, Model, Targets], method: str, empty: Any) -> Any:
    if not len(frame):
        return empty
    encoder, model, targets = fitted
    result = getattr(targets, method)(model.predict(encode(encoder, frame)))
    if result.ndim == 1:
        return pd.Series(result, frame.index, empty.dtype)
    return pd.DataFrame(result, frame.index, empty.columns)


def predict_lazily(estimator: Any, X: Any, method: str) -> Any:
    """A Dask Series, or a DataFrame with a column for each class, with the index of ``X``."""
    estimator._check_names(X._meta)
    model, targets, index = estimator._model, estimator._targets, X._meta.index
    empty = getattr(targets, method)(np.zeros((0, model.n_outputs), np.float32))
    if empty.ndim == 1:
        empty = pd.Series(empty, index)
    else:
        empty = pd.DataFrame(empty, index, targets.classes)
    # A copy, so that a later partial_fit does not change what is yet to be computed.
    fitted = task((estimator._encoder, model.with_weights(model.weights.copy()), targets))
    frames = [task(_predict)(frame, fitted, method, task(empty)) for frame in X.to_delayed()]
    return dd.from_delayed(
        frames, empty, X.divisions if X.known_divisions else None, verify_meta=False
    )
