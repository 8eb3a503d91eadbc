"""The folds that all levels use, and the rows that a model holds out to stop early."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import KFold, PredefinedSplit, StratifiedKFold, check_cv
from sklearn.utils.metadata_routing import get_routing_for_object

from skltext.ensemble._target import Target


@dataclass
class Fold:
    """Rows to fit on and rows to predict. The fit on all rows has no number and predicts none."""

    number: int | None
    train: np.ndarray
    test: np.ndarray

    def __str__(self) -> str:
        return "the fit on all rows" if self.number is None else f"fold {self.number}"


@dataclass
class HoldOut:
    """Cuts validation rows from training rows."""

    time: np.ndarray | None  # Each row's rank in time, if the folds are ordered in time.
    seed: int

    def cut(self, rows: np.ndarray, target: Target, fraction: float) -> np.ndarray:
        """A mask over ``rows``: the latest, or whole groups, or a share of every class."""
        random = np.random.default_rng(self.seed)
        rank = random.permutation(len(rows)) if self.time is None else self.time[rows]
        held = np.zeros(len(rows), dtype=bool)
        size = max(1, round(fraction * len(rows)))
        if target.groups is not None:
            _, group, counts = np.unique(
                target.groups[rows], return_inverse=True, return_counts=True
            )
            order, spare = random.permutation(len(counts)), len(counts) - 1
            if self.time is not None:
                latest = np.zeros(len(counts), dtype=rank.dtype)
                np.maximum.at(latest, group, rank)
                order = np.argsort(-latest)
            elif target.is_classes:  # Each class keeps its last group, or it could not be learnt.
                last = np.zeros(len(target.classes), dtype=np.intp)
                np.maximum.at(last, target.codes[rows], np.argsort(order)[group])
                needed = np.unique(last[target.present(rows)])
                order = np.r_[np.delete(order, needed), order[needed]]
                spare = len(counts) - len(needed)
            distance = np.abs(np.cumsum(counts[order]) - size)
            return np.isin(group, order[: min(distance.argmin() + 1, spare)])
        if self.time is None and target.is_classes:
            codes = target.codes[rows]
            order = np.lexsort((rank, codes))
            counts = np.bincount(codes)
            shares = np.clip(np.round(fraction * counts), 1, counts - 1)
            place = np.arange(len(rows)) - (np.cumsum(counts) - counts)[codes[order]]
            held[order] = place < shares[codes[order]]
        else:
            held[np.argsort(rank)[max(1, len(rows) - size) :]] = True
        return held


def make_folds(cv: Any, X: Any, target: Target, groups: Any, seed: int) -> list[Fold]:
    """Split once, and refuse folds that leak."""
    splitter = _splitter(cv, target, seed)
    wants_groups = needs_groups(splitter)
    if wants_groups and groups is None:
        raise ValueError(
            f"cv={type(cv).__name__} needs groups, but fit got none. Call fit(X, y, groups=...). "
            "Inside GridSearchCV, cross_validate or a Pipeline, groups only reach the stack with "
            "metadata routing: call sklearn.set_config(enable_metadata_routing=True) first."
        )
    is_stock = hasattr(cv, "split") and type(cv).__module__.startswith("sklearn.")
    is_fixed = isinstance(cv, PredefinedSplit)
    ignores_groups = cv is None or isinstance(cv, Integral) or (is_stock and not is_fixed)
    if groups is not None and ignores_groups and not wants_groups:
        raise ValueError(
            f"fit got groups, but cv={cv!r} ignores them, so a group would leak between folds. "
            "Pass a group splitter, such as cv=GroupKFold(5) or cv=StratifiedGroupKFold(5)."
        )
    everything = np.arange(len(target.values))
    y = target.classes[target.codes] if target.is_classes else target.values
    extra = {} if groups is None or is_fixed else {"groups": groups}
    folds = [
        Fold(number, _positions(train, everything), _positions(test, everything))
        for number, (train, test) in enumerate(splitter.split(X, y, **extra))
    ]
    if not folds:
        raise ValueError("cv gave no folds. A generator is used up by one fit: pass a list.")
    for fold in folds:
        _check_fold(fold, None if wants_groups else target.groups)
    return folds


def needs_groups(splitter: Any) -> bool:
    return bool(get_routing_for_object(splitter).consumes("split", ["groups"]))


def restrict(folds: list[Fold], usable: np.ndarray) -> list[Fold]:
    """Keep the rows that the level below predicted, and the folds that still have some."""
    if usable.all():
        return folds
    kept = [replace(f, train=f.train[usable[f.train]], test=f.test[usable[f.test]]) for f in folds]
    kept = [fold for fold in kept if len(fold.train) and len(fold.test)]
    if not kept:
        raise ValueError(
            "No fold has rows left for this level, which can only use rows that the level below "
            "predicted. Give cv more splits than there are levels, or use fewer levels."
        )
    return kept


def time_ranks(folds: list[Fold], n_rows: int) -> np.ndarray | None:
    """Each row's rank in time if the folds only ever predict forwards, else None."""
    if all(fold.train.max() < fold.test.min() for fold in folds):
        return np.arange(n_rows)
    # The rows need not be sorted: forward folds also show in that what one fold predicts is new
    # to all folds before it, and is trained on by the next.
    seen = np.zeros(n_rows, dtype=bool)
    period = np.zeros(n_rows, dtype=int)
    for number, fold in enumerate(folds, start=1):
        if seen[fold.test].any() or (number > 1 and not period[fold.train].any()):
            return None
        seen[fold.train] = True
        period[fold.test] = number
    return np.argsort(np.argsort(period, kind="stable")) if len(folds) > 1 else None


def _splitter(cv: Any, target: Target, seed: int) -> Any:
    if isinstance(cv, str | type):
        raise ValueError(f"cv must be a number, a splitter or a list of splits; got {cv!r}.")
    if cv is not None and not isinstance(cv, Integral):
        return check_cv(cv)
    n_splits = 5 if cv is None else int(cv)
    stratify = target.is_classes and np.bincount(target.codes).max() >= n_splits
    return (StratifiedKFold if stratify else KFold)(n_splits, shuffle=True, random_state=seed)


def _positions(rows: Any, everything: np.ndarray) -> np.ndarray:
    try:
        return everything[np.asarray(rows)] if len(rows) else everything[:0]
    except IndexError as error:
        raise ValueError(
            f"cv must give positions among the {len(everything)} rows of X."
        ) from error


def _check_fold(fold: Fold, groups: np.ndarray | None) -> None:
    if not (len(fold.train) and len(fold.test)):
        raise ValueError(f"In {fold} of cv, the training rows or the test rows are empty.")
    if np.isin(fold.test, fold.train, kind="table").any():
        raise ValueError(f"In {fold} of cv, rows are both trained on and predicted, which leaks.")
    if groups is not None and np.isin(groups[fold.test], groups[fold.train], kind="table").any():
        raise ValueError(
            f"In {fold} of cv, groups are both trained on and predicted, which leaks. Pass a "
            "group splitter, such as cv=GroupKFold(5)."
        )
