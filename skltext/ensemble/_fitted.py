"""What a fitted stack stores, and how new rows pass through it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.utils.parallel import Parallel, delayed

from skltext._utils.columns import Columns, select_columns
from skltext._utils.cores import count_jobs
from skltext.ensemble._outputs import Output
from skltext.ensemble._plan import blame, group_by
from skltext.ensemble._rows import as_numbers, count_rows, join_columns, may_overwrite, private_copy

# In place of resolved columns: all of X, whatever its shape.
ALL_COLUMNS = Columns(-1, None)
_FEWEST_ROWS_FOR_THREADS = 1000


@dataclass
class FittedModel:
    """A model with one fit for each fold, or a single one. Shared steps are the same object."""

    name: str
    level: int
    columns: Columns | None
    output: Output
    folds: list[int | None]
    steps: list[list[Any]]
    present: list[np.ndarray]

    def branch(self, fit: int, depth: int) -> int | str:
        """Models that agree up to ``depth`` and have equal branches there share that step."""
        steps = self.steps[fit]
        return self.name if depth == len(steps) - 1 else id(steps[depth])


def model_input(X: Any, columns: Columns | None, below: dict[str, np.ndarray]) -> Any:
    """The first level reads columns of X; a later one reads the level below, and those columns."""
    part = X if columns is None or columns == ALL_COLUMNS else select_columns(X, columns)
    if not below:
        return part
    return join_columns([*below.values(), *([] if columns is None else [as_numbers(part)])])


def predict_level(
    models: list[FittedModel],
    X: Any,
    below: dict[str, np.ndarray],
    *,
    log_proba: bool,
    n_jobs: int | None,
) -> dict[str, np.ndarray]:
    """Each model's features for new rows: the mean over its fits."""
    tasks = []
    for group in group_by(models, lambda model: model.columns):
        with blame([model.name for model in group], group[0].level):
            part = model_input(X, group[0].columns, below)
        tasks += [(group, fit, part) for fit in range(len(group[0].folds))]
    if n_jobs in (None, 1) or count_rows(X) < _FEWEST_ROWS_FOR_THREADS:
        outputs: Any = (_predict(*task) for task in tasks)
    else:  # Threads, since sending the fitted models to processes costs more than predicting.
        parallel = Parallel(count_jobs(n_jobs), require="sharedmem", return_as="generator")
        outputs = parallel(delayed(_predict)(*task) for task in tasks)
    totals: dict[str, Any] = {model.name: 0 for model in models}
    for output in outputs:
        for model, values in output:
            totals[model.name] += model.output.features(values, log_proba=log_proba)
    return {m.name: m.output.finish(totals[m.name] / len(m.folds)) for m in models}


def _predict(
    models: list[FittedModel], fit: int, X: Any, depth: int = 0
) -> list[tuple[FittedModel, np.ndarray]]:
    """Take models that share their first ``depth`` steps through the rest of them."""
    outputs = []
    groups = group_by(models, lambda model: model.branch(fit, depth))
    for group in groups:
        model = group[0]
        step, number = model.steps[fit][depth], model.folds[fit]
        needed_again = depth == 0 or group is not groups[-1]
        own = private_copy(X) if needed_again and may_overwrite(step) else X
        fold = None if number is None else f"fold {number}"
        with blame([member.name for member in group], model.level, fold):
            if depth == len(model.steps[fit]) - 1:
                outputs.append((model, model.output.predict(step, own, model.present[fit])))
                continue
            own = step.transform(own)
        outputs += _predict(group, fit, own, depth + 1)
    return outputs
