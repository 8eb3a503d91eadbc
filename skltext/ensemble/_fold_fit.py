"""Fitting models on one fold, each shared step once. This is what a worker runs."""

import inspect
import random
import time
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin, clone
from sklearn.dummy import DummyClassifier

from skltext.ensemble._cache import Cache, NotStored
from skltext.ensemble._fingerprint import fingerprint
from skltext.ensemble._folds import Fold, HoldOut
from skltext.ensemble._metadata import is_per_row
from skltext.ensemble._packing import Parcel
from skltext.ensemble._plan import Model, Step, blame, group_by
from skltext.ensemble._rows import (
    arrange_for_sparse_rows,
    as_rows,
    detach_cells,
    may_overwrite,
    private_copy,
    take_rows,
)
from skltext.ensemble._target import Target, renumber_classes


@dataclass(repr=False, eq=False)
class Job:
    """What all tasks of a level need."""

    models: dict[str, Model]
    target: Target
    hold_out: HoldOut
    memory: Any  # None without a cache.
    known: dict[str, Any]


@dataclass
class FoldResult:
    """One model, fitted on one fold."""

    steps: list[Any]  # Empty if the model is not needed for new rows.
    present: np.ndarray  # The classes that it was fitted on.
    values: np.ndarray | None  # Its predictions for the fold's test rows.
    seconds: float
    digests: list[str]  # The steps' names in the cache, if there is one.


@dataclass
class _Batch:
    """A fold's rows, as far as they have come through the steps."""

    X: dict[str, Any]  # "train", and where there are such rows, "validation" and "test".
    rows: np.ndarray
    validation_rows: np.ndarray | None = None
    steps: tuple[Any, ...] = ()
    seconds: float = 0.0
    key: str | None = None  # Names the training data in the cache, while that is repeatable.

    def copy(self) -> "_Batch":
        return replace(self, X={part: private_copy(X) for part, X in self.X.items()})


def fit_fold(
    job: Job, X: Any, names: list[str], fold: Fold, data_key: str | None, keep: bool
) -> Parcel:
    """Fit the named models, which read the same X, and return their results by name."""
    fitter = _FoldFitter(job, fold, data_key, keep)
    parts = {"train": fold.train, "test": fold.test} if len(fold.test) else {"train": fold.train}
    batch = _Batch({p: detach_cells(take_rows(X, rows)) for p, rows in parts.items()}, fold.train)
    fitter.descend([job.models[name] for name in names], 0, replace(batch, key=data_key))
    return Parcel(fitter.results, job.known)


class _FoldFitter:
    def __init__(self, job: Job, fold: Fold, data_key: str | None, keep: bool) -> None:
        self.hold_out = job.hold_out
        self.target = job.target
        self.fold = fold
        self.data_key = data_key
        self.keep = keep
        self.cache = None if data_key is None else Cache(job.memory, dict(job.known))
        self.results: dict[str, FoldResult] = {}

    def descend(self, models: list[Model], depth: int, batch: _Batch) -> None:
        """Take models that share their first ``depth`` steps through the rest of them."""
        waiting = group_by(models, lambda model: model.branch(depth))
        while waiting:
            group = waiting.pop(0)
            model = group[0]
            needed_again = waiting or len(group) > 1
            may_write = may_overwrite(model.steps[depth].estimator)
            own = batch.copy() if needed_again and may_write else batch
            with blame([member.name for member in group], model.level, self.fold):
                if model.stopping and model.stopping.before_step == depth:
                    own = self.cut_validation_rows(model, own)
                if depth == len(model.steps) - 1:
                    self.finish(model, own)
                    continue
                before = _global_random_state()
                own = self.fit_transformer(model.steps[depth], own)
            if len(group) > 1 and _global_random_state() != before:
                # The step is random without saying so. Each model gets a draw of its own.
                waiting.append(group[1:])
                group = group[:1]
            self.descend(group, depth + 1, own)

    def cut_validation_rows(self, model: Model, batch: _Batch) -> _Batch:
        stopping, target, rows = model.stopping, self.target, batch.rows
        assert stopping is not None
        held = self.hold_out.cut(rows, target, stopping.fraction)
        train, validation = np.flatnonzero(~held), np.flatnonzero(held)
        if model.output.n_classes:
            # A class that only the validation rows have cannot be scored.
            unseen = ~np.isin(target.codes[rows[validation]], target.present(rows[train]))
            validation = validation[~unseen]
        if not len(validation) and stopping.uses_eval_set:
            raise ValueError(
                "The training rows are too few, or in too few groups, to spare some for early "
                "stopping. Set early_stopping_rounds=None."
            )
        if not len(validation) or len(train) <= stopping.min_rows:
            return batch
        X = as_rows(batch.X["train"])
        parts = {**batch.X, "train": take_rows(X, train), "validation": take_rows(X, validation)}
        key = batch.key and fingerprint((batch.key, train))
        return replace(batch, X=parts, rows=rows[train], validation_rows=rows[validation], key=key)

    def fit_transformer(self, step: Step, batch: _Batch) -> _Batch:
        start, before = time.perf_counter(), _global_random_state()
        cache, fitted, train = self.cache, None, batch.X["train"]
        if cache and batch.key and _fit_transform_is_plain(step.estimator):
            with suppress(NotStored):
                fitted = cache.get_step(cache.get(cache.step_key(batch.key, step)))
        with cache.watch(step) if cache else nullcontext():
            if fitted is not None:
                train = fitted.transform(train)
            else:
                fitted, y, params = self.prepare(step, batch.rows, self.target.is_classes)
                if hasattr(fitted, "fit_transform"):
                    train = fitted.fit_transform(train, y, **params)
                else:
                    train = fitted.fit(train, y, **params).transform(train)
            seconds = batch.seconds + time.perf_counter() - start
            parts = {p: train if p == "train" else fitted.transform(X) for p, X in batch.X.items()}
        key = None
        if cache and batch.key and _global_random_state() == before:
            key, digest = cache.step_key(batch.key, step), cache.put_step(fitted)
            cache.put(key, digest)
            key = fingerprint((key, digest))  # Later steps are only reused behind this very fit.
        return replace(batch, X=parts, steps=(*batch.steps, fitted), seconds=seconds, key=key)

    def finish(self, model: Model, batch: _Batch) -> None:
        start = time.perf_counter()
        step, classify = model.steps[-1], model.output.n_classes > 0
        present = self.target.present(batch.rows)
        estimator, y, params = self.prepare(step, batch.rows, classify)
        if classify and len(present) == 1:
            estimator, params = DummyClassifier(), {}  # Most classifiers refuse a single class.
        elif model.stopping and (rows := batch.validation_rows) is not None:
            labels = self.target.labels(rows, present, classify=classify)
            weights = self.take_params(step, rows).get("sample_weight")
            params |= model.stopping.fit_params(estimator, batch.X["validation"], labels, weights)
        cache, values = self.cache, None
        with cache.watch(step) if cache else nullcontext():
            estimator.fit(batch.X["train"], y, **params)
            seconds = batch.seconds + time.perf_counter() - start
            if sparse.issparse(batch.X["train"]):
                arrange_for_sparse_rows(estimator)
            if "test" in batch.X:
                values = model.output.predict(estimator, batch.X["test"], present)
        steps, digests = [*batch.steps, estimator], []
        if cache and self.data_key:
            digests = [cache.put_step(fitted) for fitted in steps]
            cache.put(cache.result_key(self.data_key, model), (present, values, seconds, digests))
        self.results[model.name] = FoldResult(
            steps if self.keep else [], present, values, seconds, digests
        )

    def prepare(self, step: Step, rows: np.ndarray, classify: bool) -> tuple[Any, Any, Any]:
        """A fresh estimator, with the ``y`` and the metadata to fit it on."""
        estimator, target = clone(step.estimator), self.target
        present = target.present(rows)
        if classify and len(present) < len(target.classes):
            renumber_classes(estimator, np.arange(len(target.classes)), present)
        y = target.labels(rows, present, classify=classify)
        return estimator, y, self.take_params(step, rows)

    def take_params(self, step: Step, rows: np.ndarray) -> dict[str, Any]:
        n_rows = len(self.target.values)
        return {
            name: take_rows(value, rows) if is_per_row(value, n_rows) else value
            for name, value in step.params.items()
        }


def _fit_transform_is_plain(transformer: Any) -> bool:
    """Whether ``fit_transform`` is ``fit`` and then ``transform``, so a stored fit can stand in."""
    plain = inspect.unwrap(TransformerMixin.fit_transform)
    return inspect.unwrap(getattr(type(transformer), "fit_transform", plain)) is plain


def _global_random_state() -> tuple[Any, ...]:
    state: Any = np.random.get_state(legacy=False)  # noqa: NPY002
    return random.getstate(), *(np.asarray(part).tobytes() for part in state["state"].values())
