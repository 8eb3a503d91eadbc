"""Training in rounds: partitions train replicas of the model in parallel, which are then merged."""

import math
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import dask
import joblib
import numpy as np

from skltext.ffm._model import Model, aligned_copy
from skltext.ffm._training import (
    Examples,
    LocalLearner,
    Optimizer,
    check_finite,
    fold_into_average,
    hot_features,
)

# Replicas that train long apart settle on different rotations of the latent vectors, and cannot be
# merged. So an epoch has this many rounds, if each replica then still gets so many rows.
_MIN_ROUNDS, _MIN_ROWS = 8, 200


def task(value: Any) -> Any:
    """A lazy function, or a value that stands once in the graph. Dask does not look inside."""
    return dask.delayed(value, pure=False, traverse=False)


def cluster_client() -> Any:
    """The distributed client that Dask would use, if any."""
    client = getattr(dask.base.get_scheduler(), "__self__", None)
    return (
        client
        if isinstance(client, getattr(sys.modules.get("distributed"), "Client", ()))
        else None
    )


def reduce_tree(function: Callable[..., Any], items: Sequence[Any]) -> Any:
    """Combine lazy items a few at a time, so that no task holds them all."""
    while len(items) > 1:
        items = [task(function)(*items[start : start + 4]) for start in range(0, len(items), 4)]
    return items[0]


class Part:
    """An encoded partition, and which of its chosen rows are held out."""

    def __init__(self, examples: Examples, held: np.ndarray) -> None:
        self.examples, self.held = examples, held

    def __sizeof__(self) -> int:  # Dask moves and spills by size.
        return sum(array.nbytes for array in (*self.examples.rows, *self.examples[1:]))

    def select(self, held: bool | None) -> Examples:
        """The held-out rows, the others, or with None all."""
        chosen = self.examples.chosen
        return self.examples._replace(chosen=chosen if held is None else chosen[self.held == held])


class _State:
    """The model between rounds, with the moving average of its hot features."""

    def __init__(self, model: Model, hot: np.ndarray, average: np.ndarray, epochs: float) -> None:
        self.model, self.hot, self.average, self.epochs = model, hot, average, epochs

    def __sizeof__(self) -> int:
        return self.model.weights.nbytes

    def averaged(self) -> "_State":
        weights = aligned_copy(self.model.weights)
        weights[self.hot] = self.average
        return _State(self.model.with_weights(weights), self.hot, self.average, self.epochs)


class _Replica(NamedTuple):
    features: np.ndarray
    weights: np.ndarray
    loss: np.ndarray


def _count(part: Part, n_features: int, held: bool | None) -> np.ndarray:
    return part.select(held).count_features(n_features)


def _add(*arrays: np.ndarray) -> np.ndarray:
    return sum(arrays[1:], arrays[0])


def _train_replica(
    state: _State, part: Part, held: bool | None, piece: slice, optimizer: Optimizer, seed: Any
) -> _Replica:
    """Train a copy of just the features that a piece of the partition uses."""
    model, examples = state.model, part.select(held)
    chosen = examples.chosen[piece]
    if not len(chosen):
        return _Replica(chosen, model.weights[:0], np.zeros(2))
    examples = examples._replace(chosen=chosen)
    features = np.append(
        np.flatnonzero(examples.count_features(model.n_features)), model.n_features
    )
    numbers = np.zeros(model.n_features + 1, np.int32)
    numbers[features[:-1]] = np.arange(len(features) - 1)
    rows = examples.rows.take(chosen)
    rows = rows._replace(features=numbers[rows.features])
    examples = Examples.of(rows, examples.targets[chosen], examples.weights[chosen])
    replica = model.with_weights(aligned_copy(model.weights[features]))
    rng = np.random.default_rng(seed)
    learner = LocalLearner(replica, examples, None, optimizer, rng, average=False)
    loss = learner.run_epoch()
    return _Replica(features, replica.weights, learner.total_weight * np.array([loss, 1]))


def _merge(state: _State, learning_rate: float, epochs: float, *replicas: _Replica) -> _State:
    model = state.model.with_weights(state.model.weights.copy())
    features = np.unique(np.concatenate([replica.features for replica in replicas]))
    base = model.weights[features]
    changes = [(np.searchsorted(features, each.features), each.weights) for each in replicas]
    model.merge(base, changes, learning_rate)
    model.weights[features] = base
    loss, weight = _add(*(replica.loss for replica in replicas))
    model.recent_loss = loss / weight if weight else model.recent_loss
    average = state.average.copy()
    fold_into_average(average, model.weights[state.hot], epochs, state.epochs + epochs)
    return _State(model, state.hot, average, state.epochs + epochs)


def _validate(state: _State, part: Part | None, held: bool | None) -> np.ndarray:
    return np.zeros(2) if part is None else part.select(held).loss(state.model)


class DaskLearner:
    """A ``Learner`` whose model lives where the tasks run."""

    def __init__(
        self,
        model: Model,
        parts: Sequence[Any],
        sizes: Sequence[int],
        validation: Sequence[Any],
        optimizer: Optimizer,
        rng: np.random.Generator,
        *,
        spare: bool,
    ) -> None:
        """With ``spare``, validate on the parts' held-out rows, otherwise on ``validation``."""
        self.parts, self.rng = parts, rng
        self.optimizer = Optimizer(optimizer.learning_rate, optimizer.alpha)
        self.train_on = False if spare else None
        self.checks = [(part, spare or None) for part in (parts if spare else validation)]
        client = cluster_client()
        n_slots = sum(client.nthreads().values()) if client else joblib.cpu_count()
        self.width = max(1, min(n_slots, len(parts)))
        wanted = math.ceil(_MIN_ROUNDS * self.width / len(parts))
        self.n_pieces = max(1, min(wanted, sum(sizes) // len(parts) // _MIN_ROWS))

        counts = [task(_count)(part, model.n_features, self.train_on) for part in parts]
        counts = reduce_tree(_add, counts).compute()
        model.wake(np.flatnonzero(counts), rng)
        hot = hot_features(counts, sum(sizes))
        with warnings.catch_warnings():
            # The first weights must be in the graph: scattered data would die with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            self.state = task(_State(model, hot, model.weights[hot], 0.0)).persist()
        self.latest, self.best = self.state, None

    def run_epoch(self) -> float:
        jobs = [
            (self.parts[i], slice(piece, None, self.n_pieces))
            for piece in self.rng.permutation(self.n_pieces)
            for i in self.rng.permutation(len(self.parts))
        ]
        total = np.zeros(2)
        for start in range(0, len(jobs), self.width):
            replicas = [
                task(_train_replica)(
                    self.state, part, self.train_on, piece, self.optimizer, self.rng.integers(2**63)
                )
                for part, piece in jobs[start : start + self.width]
            ]
            share = len(replicas) / len(jobs)
            state = task(_merge)(self.state, self.optimizer.learning_rate, share, *replicas)
            loss = task(_add)(*(replica.loss for replica in replicas))
            self.state, loss = dask.persist(state, loss)
            total += loss.compute()
        self.latest = self.state.averaged().persist()
        return check_finite(total[0] / total[1])

    def validate(self) -> float | None:
        losses = [task(_validate)(self.latest, part, held) for part, held in self.checks]
        loss, weight = reduce_tree(_add, losses).compute() if losses else (0, 0)
        return loss / weight if weight else None

    def remember(self) -> None:
        self.best = self.latest

    def result(self) -> Model:
        model = (self.latest if self.best is None else self.best).compute().model
        return model.with_weights(aligned_copy(model.weights))
