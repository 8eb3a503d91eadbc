"""Passes over rows in memory, and the loop over epochs that stops early."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from skltext._utils.progress import progress_bar
from skltext.ffm._model import Model, aligned_copy
from skltext.ffm._rows import Rows
from skltext.ffm._threads import thread_team

# Integer weights up to this mean are numbers of repeats. No epoch has more steps per row.
MAX_REPEATS = 5
# A feature is hot if one row in so many has it.
_HOT_ROWS = 256
# An epoch has at least so many blocks, and a thread's share of one so many pieces.
_MIN_BLOCKS, _PIECES = 8, 16


class Examples(NamedTuple):
    """Rows with their targets and weights (float32), of which those in ``chosen`` count."""

    rows: Rows
    targets: np.ndarray
    weights: np.ndarray
    chosen: np.ndarray

    @classmethod
    def of(cls, rows: Rows, targets: np.ndarray, weights: np.ndarray) -> "Examples":
        """All the rows that have a weight."""
        weights = np.where(weights > 0, weights.clip(1e-30, 1e12), 0).astype(np.float32)
        return cls(rows, targets, weights, np.flatnonzero(weights))

    def scaled(self, factors: np.ndarray) -> "Examples":
        """The same rows, with their weights multiplied."""
        return self.of(self.rows, self.targets, self.weights * factors)

    def loss(self, model: Model) -> np.ndarray:
        """The sum of the weighted losses, and that of the weights."""
        scores, weights = model.score(self.rows, self.chosen), self.weights[self.chosen]
        loss = model.loss(scores, self.targets[self.chosen], weights)
        return np.array([loss, weights.sum(dtype=np.float64)])

    def count_features(self, n_features: int) -> np.ndarray:
        from skltext.ffm._row_kernels import count_features

        counts = np.zeros(n_features, np.int64)
        count_features(self.rows.starts, self.rows.features, np.sort(self.chosen), counts)
        return counts

    def sorted_by_content(self) -> "Examples":
        """The same examples, in an order that does not depend on the order they came in."""
        keys = self.rows.hashes(self.targets.view(np.uint32))
        return self._replace(chosen=self.chosen[np.argsort(keys[self.chosen], kind="stable")])

    def as_steps(self) -> "Examples":
        """A row of weight w as ceil(w) light steps, just like so many copies of it."""
        weights = self.weights[self.chosen].astype(np.float64)
        repeats = np.ceil(weights / max(1.0, weights.mean() / MAX_REPEATS)).astype(np.int64)
        light = np.zeros_like(self.weights)
        light[self.chosen] = weights / np.maximum(repeats, 1)
        return self._replace(weights=light, chosen=np.repeat(self.chosen, repeats))


@dataclass(frozen=True)
class Optimizer:
    learning_rate: float
    alpha: float
    n_threads: int = 1


class Learner(Protocol):
    """What ``run_epochs`` drives."""

    def run_epoch(self) -> float:
        """Train on every row once, and return the mean loss met on the way."""

    def validate(self) -> float | None:
        """The mean loss on the validation rows, if there are any."""

    def remember(self) -> None:
        """Make the present weights those that ``result`` returns."""

    def result(self) -> Model:
        """The model as last remembered, or else as it is."""


def hot_features(counts: np.ndarray, n_rows: int) -> np.ndarray:
    """The frequent features, then the bias: most of the noise and contention is in these."""
    return np.append(np.flatnonzero(counts >= max(16, n_rows / _HOT_ROWS)), len(counts))


def fold_into_average(average: np.ndarray, weights: np.ndarray, epochs: float, of: float) -> None:
    """Update a moving average with the weights after ``epochs`` more, ``of`` so many in all."""
    memory = min(1.0, of / 4)
    average += np.float32(-math.expm1(-epochs / memory)) * (weights - average)


class LocalLearner:
    """Trains a model in place, on threads that share its weights without locks.

    Each thread has its own copy of the hot features, and the copies are merged every few
    milliseconds: cores that wrote to the same rows would spend their time passing cache lines. The
    model itself gets the moving average of those weights, or the latest if ``average`` is false.
    """

    def __init__(
        self,
        model: Model,
        train: Examples,
        validation: Examples | None,
        optimizer: Optimizer,
        rng: np.random.Generator,
        *,
        average: bool = True,
    ) -> None:
        self.model, self.validation, self.optimizer, self.rng = model, validation, optimizer, rng
        self.steps = steps = train.as_steps()
        self.total_weight = steps.weights[steps.chosen].sum(dtype=np.float64)
        model.check(steps.rows)
        counts = steps.count_features(model.n_features)
        model.wake(np.flatnonzero(counts), rng)
        self.changing = np.append(np.flatnonzero(counts), model.n_features)
        self.hot = hot_features(counts, len(steps.chosen))
        numbers = np.arange(model.n_features + 1, dtype=np.int32)
        numbers[self.hot] = -1 - np.arange(len(self.hot))
        self.rows = steps.rows._replace(features=numbers[steps.rows.features])

        n_steps = len(steps.chosen)
        worthwhile = n_steps // (_MIN_BLOCKS * model.rows_per_block(steps.rows, 0.5))
        n_threads = max(1, min(optimizer.n_threads, worthwhile))
        per_block = n_threads * model.rows_per_block(steps.rows, 40)
        self.n_blocks = max(math.ceil(n_steps / per_block), min(_MIN_BLOCKS, n_steps // 64))
        self.merged = model.weights[self.hot]
        self.copies = [aligned_copy(self.merged) for _ in range(n_threads)]
        self.average = self.merged.copy() if average else None
        self.epochs = 0.0
        self.best: np.ndarray | None = None

    def _train(self, order: np.ndarray, thread: int) -> float:
        return self.model.train(
            self.rows,
            order,
            self.steps.targets,
            self.steps.weights,
            self.copies[thread],
            learning_rate=self.optimizer.learning_rate,
            alpha=self.optimizer.alpha,
            contended=len(self.copies) > 1,
        )

    def run_epoch(self) -> float:
        model, copies, order, loss = self.model, self.copies, self.steps.chosen, 0.0
        self.rng.shuffle(order)
        with thread_team(len(copies)) as run, np.errstate(all="ignore"):
            for block in np.array_split(order, self.n_blocks):
                pieces = np.array_split(block, 1 if len(copies) == 1 else _PIECES * len(copies))
                loss += sum(run(self._train, pieces))
                if len(copies) > 1:
                    replicas = [(slice(None), copy) for copy in copies]
                    model.merge(self.merged, replicas, self.optimizer.learning_rate)
                    for copy in copies:
                        copy[...] = self.merged
                else:
                    self.merged = copies[0]
                self.epochs += 1 / self.n_blocks
                if self.average is not None:
                    fold_into_average(self.average, self.merged, 1 / self.n_blocks, self.epochs)
        model.weights[self.hot] = self.merged if self.average is None else self.average
        model.recent_loss = check_finite(loss / self.total_weight)
        return model.recent_loss

    def validate(self) -> float | None:
        if self.validation is None:
            return None
        loss, weight = self.validation.loss(self.model)
        return loss / weight

    def remember(self) -> None:
        self.best = self.model.weights.take(self.changing, 0, self.best, mode="clip")

    def result(self) -> Model:
        if self.best is not None:
            self.model.weights[self.changing] = self.best
        return self.model


def check_finite(loss: float) -> float:
    if not math.isfinite(loss):
        raise ValueError("Training diverged: the loss is no longer finite. Lower learning_rate.")
    return float(loss)


@dataclass
class History:
    """The losses after each epoch, and the number of the epoch that was kept."""

    train: list[float] = field(default_factory=list)
    validation: list[float] = field(default_factory=list)
    best: int = 0

    def epochs_to_refit(self, n_held: float) -> int:
        """The middle of the epochs that so many rows cannot tell from the best, if that is later.

        The lowest point of a flat valley is chance, and more rows overfit later.
        """
        losses = np.array(self.validation)
        close = np.flatnonzero(losses <= losses.min(initial=np.inf) * (1 + 0.25 / n_held**0.5))
        return max(self.best, math.ceil(close.mean()) + 1) if len(close) else self.best


def run_epochs(
    learner: Learner,
    n_epochs: int,
    patience: int | None,
    title: str,
    *,
    tol: float,
    verbose: bool,
    report: Callable[[float], float],
    warm: bool,
) -> tuple[Model, History]:
    """Train for ``n_epochs`` or, given ``patience``, until the validation loss stops falling.

    The weights that a ``warm`` learner begins with compete as epoch 0.
    """
    history, lowest, to_beat, waited = History(), math.inf, math.inf, 0
    if warm and patience is not None and (loss := learner.validate()) is not None:
        lowest = to_beat = loss
        learner.remember()
    with progress_bar(title, total=n_epochs, show=verbose, unit="epoch") as bar:
        for epoch in range(1, n_epochs + 1):
            history.train.append(report(learner.run_epoch()))
            shown = {"loss": history.train[-1]}
            loss = learner.validate()
            if loss is not None:
                history.validation.append(report(check_finite(loss)))
                shown["validation"] = history.validation[-1]
            bar.set_postfix(shown, refresh=False)
            bar.update()
            if patience is None or loss is None:
                history.best = epoch
                continue
            if loss < lowest:
                lowest, history.best = loss, epoch
                learner.remember()
            to_beat, waited = (loss * (1 - tol), 0) if loss < to_beat else (to_beat, waited + 1)
            if waited >= patience:
                break
    return learner.result(), history
