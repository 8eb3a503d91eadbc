"""From a stack's parameters and the arguments of ``fit`` to its training.

Everything that can be checked is checked before the first model is fitted.
"""

import os
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import get_config
from sklearn.base import is_classifier
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_memory

from skltext._utils.columns import Columns, resolve_columns
from skltext._utils.params import check_flags, check_option
from skltext._utils.progress import progress_bar
from skltext.ensemble._composition import (
    FINAL,
    Entry,
    check_estimator_type,
    check_levels,
    final_or_default,
)
from skltext.ensemble._final import ScaledLogisticRegression, ScaledRidge
from skltext.ensemble._fitted import ALL_COLUMNS, model_input
from skltext.ensemble._folds import HoldOut, make_folds, time_ranks
from skltext.ensemble._plan import STACK_METHODS, Model, Planner
from skltext.ensemble._rows import count_rows
from skltext.ensemble._scores import Scoreboard
from skltext.ensemble._target import read_target
from skltext.ensemble._training import Training, schedule


def fit_stack(
    stack: Any, X: Any, y: Any, weights: Any, groups: Any, metadata: dict[str, Any]
) -> Training:
    """Fit all levels and the final estimator. The stack itself is left as it is."""
    entries = check_levels(stack.estimators, reserved=stack.get_params(deep=False))
    _check_parameters(stack)
    if not (n_rows := count_rows(X)):
        raise ValueError("X has 0 samples, but a stack needs enough rows for its folds.")
    target = read_target(
        y,
        weights,
        groups,
        n_rows=n_rows,
        is_classes=check_estimator_type(stack) == "classifier",
        needs_classes=any(is_classifier(e.estimator) for level in entries for e in level),
    )
    metadata = _check_metadata(
        stack, {**metadata, "sample_weight": target.weights, "groups": groups}
    )
    memory, seed = _check_memory(stack.memory), _draw_seed(stack.random_state)
    scoreboard = Scoreboard(stack.scoring, target)

    planner = Planner(
        X,
        target,
        metadata,
        stack.stack_method,
        stack.validation_fraction,
        seed=None if stack.random_state is None else seed,
        watch_files=memory is not None,
    )
    passthrough = _resolve_passthrough(stack.passthrough, X)
    entries.append([Entry(FINAL, final_or_default(stack))])
    levels = [
        [planner.plan(entry, number, passthrough) for entry in level]
        for number, level in enumerate(entries)
        if level
    ]
    _check_passed_columns(X, [model for level in levels[1:] for model in level])

    folds = make_folds(stack.cv, X, target, groups, seed)
    time = time_ranks(folds, n_rows)
    refit = (
        time is not None if stack.test_predictions == "auto" else stack.test_predictions == "refit"
    )
    stages = schedule(levels, folds, n_rows, refit=refit, score_final=stack.score_final)
    if target.is_classes and len(target.present(stages[-1].kept[0].train)) < 2:
        raise ValueError(
            "The rows that cv predicts all have one class, so the final estimator has nothing to "
            "learn from. Choose folds whose test rows cover more of the data."
        )

    # Without a seed any validation rows will do, and fixed ones let the cache recognise them.
    hold_out = HoldOut(time, planner.seed or 0)
    training = Training(
        X, target, hold_out, scoreboard, memory, bool(stack.log_proba), stack.n_jobs
    )
    total = sum(len(stage.models) * len(stage.folds) for stage in stages)
    with progress_bar("Stacking", total=total, show=bool(stack.verbose), unit="fit") as progress:
        for stage in stages:
            training.fit(stage, progress)
    return training


def _check_parameters(stack: Any) -> None:
    check_option("test_predictions", stack.test_predictions, ("auto", "fold_average", "refit"))
    check_option("stack_method", stack.stack_method, ("auto", *STACK_METHODS))
    check_flags(stack, "log_proba", "score_final")
    bounds: dict[str, Any] = {"min_val": 0, "max_val": 1, "include_boundaries": "neither"}
    check_scalar(stack.validation_fraction, "validation_fraction", Real, **bounds)
    check_scalar(stack.verbose, "verbose", (Integral, np.bool_))
    if stack.n_jobs is not None and (not isinstance(stack.n_jobs, Integral) or stack.n_jobs == 0):
        raise ValueError(f"n_jobs must be None or an integer other than 0; got {stack.n_jobs!r}.")


def _check_metadata(stack: Any, metadata: dict[str, Any]) -> dict[str, Any]:
    metadata = {name: value for name, value in metadata.items() if value is not None}
    if others := {k: v for k, v in metadata.items() if k not in ("sample_weight", "groups")}:
        if not get_config()["enable_metadata_routing"]:
            raise ValueError(
                f"fit got {sorted(others)}, which can only reach a model with metadata routing. "
                "Call sklearn.set_config(enable_metadata_routing=True) and the model's "
                "set_fit_request."
            )
        stack.get_metadata_routing().validate_metadata(method="fit", params=others)
    return metadata


def _check_passed_columns(X: Any, later_models: list[Model]) -> None:
    final = later_models[-1]
    needs_finite = isinstance(final.template, ScaledLogisticRegression | ScaledRidge)
    for columns in {model.columns for model in later_models} - {None}:
        values = model_input(X, columns, {"": np.empty((count_rows(X), 0))})  # Refuses raw text.
        values = values.data if sparse.issparse(values) else values
        if needs_finite and columns == final.columns and not np.isfinite(values).all():
            raise ValueError(
                "The passthrough columns contain NaN or infinity, which the default final "
                "estimator cannot use. Name other columns, fill the gaps, or pass a "
                "final_estimator that takes them, such as a Pipeline with a SimpleImputer."
            )


def _check_memory(memory: Any) -> Any:
    if isinstance(memory, str | os.PathLike):
        memory = os.path.abspath(os.path.expanduser(memory))
    memory = check_memory(memory)
    return None if getattr(memory, "location", "") is None else memory


def _draw_seed(random_state: Any) -> int:
    random = check_random_state(random_state)
    return int(random_state if isinstance(random_state, Integral) else random.randint(2**31))


def _resolve_passthrough(passthrough: Any, X: Any) -> Columns | None:
    if passthrough is None or isinstance(passthrough, bool | np.bool_):
        return ALL_COLUMNS if passthrough else None
    try:
        columns = resolve_columns(X, passthrough)
    except ValueError as error:
        raise ValueError(f"passthrough must be True, False or columns of X. {error}") from None
    return None if columns.positions == () else columns
