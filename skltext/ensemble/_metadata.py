"""Which step's ``fit`` gets which metadata: weights, groups and validation rows."""

import inspect
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.validation import has_fit_parameter

from skltext.ensemble._composition import has_tags
from skltext.ensemble._folds import needs_groups

# With early_stopping="auto", scikit-learn's boosters only stop early on more rows than this.
_AUTO_STOPPING_ROWS = 10_000
# The FFM itself spares no validation rows from fewer rows than this.
_FFM_STOPPING_ROWS = 100


@dataclass(frozen=True)
class Stopping:
    """How a model wants its validation rows."""

    uses_eval_set: bool  # Or else X_val and y_val.
    fraction: float
    min_rows: int  # If no more rows than this would be left to train on, none are cut.
    before_step: int  # This step and the later ones are not fitted on the validation rows.

    def fit_params(self, estimator: Any, X: Any, y: Any, weights: Any) -> dict[str, Any]:
        params: dict[str, Any] = {"X_val": X, "y_val": y}
        optional: dict[str, Any] = {} if weights is None else {"sample_weight_val": weights}
        if self.uses_eval_set:
            params, optional = {"eval_set": [(X, y)]}, {"verbose": False}
            if weights is not None:  # XGBoost's name and LightGBM's.
                optional |= {"sample_weight_eval_set": [weights], "eval_sample_weight": [weights]}
        return params | {k: v for k, v in optional.items() if has_fit_parameter(estimator, k)}


def find_stopping(steps: list[Any], fraction: float) -> Stopping | None:
    """How the last step stops early, if it does and takes validation rows for that."""
    last = steps[-1]
    params = last.get_params(deep=False)
    callbacks = [type(callback).__name__ for callback in params.get("callbacks") or ()]
    rounds = params.get("early_stopping_rounds") or params.get("early_stopping_round")
    has_rounds = bool(rounds or "EarlyStopping" in callbacks)
    uses_eval_set = has_rounds and accepts(last.fit, "eval_set")
    stops = has_rounds or params.get("early_stopping")
    if not (uses_eval_set or (stops and has_fit_parameter(last, "X_val"))):
        return None
    if isinstance(own := params.get("validation_fraction"), float) and 0 < own < 1:
        fraction = own
    min_rows = _AUTO_STOPPING_ROWS if params.get("early_stopping") == "auto" else 0
    if type(last).__module__.startswith("skltext."):
        min_rows = round(_FFM_STOPPING_ROWS * (1 - fraction)) - 1
    # A step that learns from y would flatter the validation score if it saw those rows.
    supervised = (position for position, step in enumerate(steps) if _learns_from_y(step))
    return Stopping(uses_eval_set, fraction, min_rows, next(supervised, len(steps) - 1))


def route(steps: list[Any], metadata: dict[str, Any], *, is_final: bool) -> list[dict[str, Any]]:
    """The metadata for each step of one model."""
    if metadata and get_config()["enable_metadata_routing"]:
        try:
            methods = [_fit_method(step) for step in steps[:-1]] + ["fit"]
            return [_requested(*pair, metadata) for pair in zip(steps, methods, strict=True)]
        except UnsetMetadataPassedError:
            if not is_final:  # As in StackingClassifier, the final estimator need not ask.
                raise
    return [{} for _ in steps[:-1]] + [_unrouted(steps[-1], metadata)]


def is_per_row(value: Any, n_rows: int) -> bool:
    """Whether a piece of metadata has to be split with the rows."""
    if isinstance(value, list | tuple):
        return len(value) == n_rows
    return hasattr(value, "shape") and np.shape(value)[:1] == (n_rows,)


def _fit_method(transformer: Any) -> str:
    return "fit_transform" if hasattr(transformer, "fit_transform") else "fit"


def _requested(step: Any, method: str, metadata: dict[str, Any]) -> dict[str, Any]:
    mapping = MethodMapping().add(caller="fit", callee=method)
    router = MetadataRouter(owner="StackingEnsembler").add(step=step, method_mapping=mapping)
    return dict(router.route_params(caller="fit", params=metadata)["step"][method])


def _unrouted(last: Any, metadata: dict[str, Any]) -> dict[str, Any]:
    if isinstance(last, Pipeline):
        name, inner = last.steps[-1]
        return {f"{name}__{key}": value for key, value in _unrouted(inner, metadata).items()}
    params = {}
    # A search with a group splitter of its own takes groups without naming them.
    splits_groups = needs_groups(getattr(last, "cv", None)) and accepts(last.fit, "groups")
    if "groups" in metadata and (has_fit_parameter(last, "groups") or splits_groups):
        params["groups"] = metadata["groups"]
    if "sample_weight" in metadata:
        if not accepts(last.fit, "sample_weight"):
            raise TypeError(
                f"{type(last).__name__} does not support sample weights. Drop the model, or call "
                "sklearn.set_config(enable_metadata_routing=True) and request the weights for "
                "the other models with set_fit_request(sample_weight=True)."
            )
        params["sample_weight"] = metadata["sample_weight"]
    return params


def accepts(function: Any, name: str) -> bool:
    """Whether a function can be given this keyword."""
    parameters = inspect.signature(function).parameters.values()
    return any(p.name == name or p.kind is p.VAR_KEYWORD for p in parameters)


def _learns_from_y(step: Any) -> bool:
    """Whether a step, or one inside it, says so in its tags or cannot be fitted without ``y``."""
    for part in filter(has_tags, (step, *step.get_params().values())):
        y = inspect.signature(part.fit).parameters.get("y") if hasattr(part, "fit") else None
        if get_tags(part).target_tags.required or (y is not None and y.default is y.empty):
            return True
    return False
