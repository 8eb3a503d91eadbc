"""One fit of a stack: the levels in turn, then the final estimator."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skltext.ensemble._composition import FINAL, unflatten
from skltext.ensemble._fitted import FittedModel, model_input
from skltext.ensemble._fold_fit import Job
from skltext.ensemble._folds import Fold, HoldOut, restrict
from skltext.ensemble._level import LevelFitter, Results
from skltext.ensemble._outputs import average
from skltext.ensemble._plan import Model
from skltext.ensemble._scores import Scoreboard
from skltext.ensemble._target import Target


@dataclass
class Stage:
    """A level, with the folds on which it is scored and those whose fits predict new rows."""

    models: list[Model]
    scored: list[Fold]
    kept: list[Fold]

    @property
    def folds(self) -> list[Fold]:
        return self.scored + [fold for fold in self.kept if fold.number is None]


def schedule(
    levels: list[list[Model]], folds: list[Fold], n_rows: int, *, refit: bool, score_final: bool
) -> list[Stage]:
    """Settle which rows each level uses. The last level is the final estimator."""
    stages = []
    usable = np.ones(n_rows, dtype=bool)
    for models in levels:
        is_final = models is levels[-1]
        scored = [] if is_final and not score_final else restrict(folds, usable)
        whole = Fold(None, np.flatnonzero(usable), np.empty(0, dtype=np.intp))
        stages.append(Stage(models, scored, [whole] if refit or is_final else scored))
        usable = np.zeros(n_rows, dtype=bool)
        for fold in scored:
            usable[fold.test] = True
    return stages


@dataclass
class Training:
    """Fits stages one after another, and gathers what the stack keeps of them."""

    X: Any
    target: Target
    hold_out: HoldOut
    scoreboard: Scoreboard
    memory: Any
    log_proba: bool
    n_jobs: int | None
    levels: list[list[FittedModel]] = field(default_factory=list)
    estimators: dict[str, list[Any]] = field(default_factory=dict)
    oof_predictions: dict[str, np.ndarray] = field(default_factory=dict)

    def fit(self, stage: Stage, progress: Any) -> None:
        below = {m.name: self.oof_predictions[m.name] for level in self.levels[-1:] for m in level}
        choices = dict.fromkeys(model.columns for model in stage.models)
        inputs = {columns: model_input(self.X, columns, below) for columns in choices}
        models = {model.name: model for model in stage.models}
        memory = None if FINAL in models else self.memory
        known = {k: v for m in stage.models for step in m.steps for k, v in step.known.items()}
        job = Job(models, self.target, self.hold_out, memory, known)
        results = LevelFitter(job, inputs, self.n_jobs, progress).fit(stage.folds, stage.kept)
        self.levels.append([self._keep(model, stage.kept, results) for model in stage.models])
        for model in stage.models if stage.scored else ():
            self._record(model, inputs[model.columns], stage.scored, results)

    def _keep(self, model: Model, folds: list[Fold], results: Results) -> FittedModel:
        numbers = [fold.number for fold in folds]
        steps = [results[model.name, number].steps for number in numbers]
        present = [results[model.name, number].present for number in numbers]
        self.estimators[model.name] = [unflatten(model.template, list(fit)) for fit in steps]
        return FittedModel(
            model.name, model.level, model.columns, model.output, numbers, steps, present
        )

    def _record(self, model: Model, X: Any, folds: list[Fold], results: Results) -> None:
        own = [results[model.name, fold.number] for fold in folds]
        scored: list[tuple[Fold, Any, float]] = [
            (fold, result.values, result.seconds) for fold, result in zip(folds, own, strict=True)
        ]
        self.scoreboard.add(model, X, scored)
        if model.name != FINAL:
            output, log = model.output, self.log_proba
            parts = [(f.test, output.features(values, log_proba=log)) for f, values, _ in scored]
            self.oof_predictions[model.name] = output.finish(
                average(parts, len(self.target.values))
            )
