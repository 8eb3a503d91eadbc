"""Models laid out as chains of steps, with keys that show which steps they can share."""

import zlib
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

from sklearn.base import clone, is_classifier
from sklearn.preprocessing import TargetEncoder
from sklearn.utils import get_tags

from skltext._utils.columns import Columns, resolve_columns
from skltext.ensemble._composition import FINAL, Entry, flatten, has_tags
from skltext.ensemble._fingerprint import file_state, fingerprint
from skltext.ensemble._metadata import Stopping, find_stopping, route
from skltext.ensemble._outputs import Output
from skltext.ensemble._target import Target, renumber_classes

STACK_METHODS = ("predict_proba", "decision_function", "predict")
# In these libraries random_state=None is a fixed seed, which must stay.
_SEEDED_LIBRARIES = ("xgboost", "lightgbm", "catboost")

T = TypeVar("T")


@dataclass
class Step:
    estimator: Any  # Never fitted: each fold fits a clone.
    params: dict[str, Any]  # For its fit method, with values for all rows.
    key: str  # Equal for steps that, given equal input, do the same.
    known: dict[str, Any]  # The handles and local code in it, by their digests.
    files: dict[str, Any]  # With a cache, the state of each file that it might name, or None.


@dataclass
class Model:
    name: str
    level: int
    template: Any
    steps: list[Step]
    columns: Columns | None
    output: Output
    stopping: Stopping | None

    def branch(self, depth: int) -> Hashable:
        """Models that agree up to ``depth`` and have equal branches there share that step."""
        if depth == len(self.steps) - 1:
            return self.name
        stopping = self.stopping if self.stopping and self.stopping.before_step == depth else None
        return stopping, self.steps[depth].key, id(type(self.steps[depth].estimator))


@dataclass
class Planner:
    """Checks and lays out each model before anything is fitted."""

    X: Any
    target: Target
    metadata: dict[str, Any]
    stack_method: str
    validation_fraction: float
    seed: int | None
    watch_files: bool

    def plan(self, entry: Entry, level: int, passthrough: Columns | None) -> Model:
        with blame([entry.name], level):
            template = clone(entry.estimator)
            steps = flatten(template)
            output = self._output(template, "auto" if entry.name == FINAL else self.stack_method)
            for step in steps[:-1]:
                if not hasattr(step, "transform"):
                    raise TypeError(f"{step!r} is not a transformer, so it must be the last step.")
            columns = passthrough if level else None
            if entry.columns is not None:
                columns = resolve_columns(self.X, entry.columns)
                if columns.positions == ():
                    if not level:
                        raise ValueError(f"{entry.columns!r} selects no column of X.")
                    columns = None
            routed = route(steps, self.metadata, is_final=entry.name == FINAL)
            planned = [
                self._step(step, params, f"{entry.name}/{position}")
                for position, (step, params) in enumerate(zip(steps, routed, strict=True))
            ]
            stopping = find_stopping(steps, self.validation_fraction)
        return Model(entry.name, level, template, planned, columns, output, stopping)

    def _output(self, estimator: Any, stack_method: str) -> Output:
        classifies = is_classifier(estimator)
        # Beside classifiers, a regressor uses predict whatever the classifiers use.
        free = stack_method == "auto" or (not classifies and len(self.target.classes))
        wanted = (STACK_METHODS if classifies else ("predict",)) if free else (stack_method,)
        for method in wanted:
            if hasattr(estimator, method):
                return Output(method, len(self.target.classes) if classifies else 0)
        raise ValueError(
            f"{type(estimator).__name__} does not implement the method {' or '.join(wanted)}. "
            "Every model must be a classifier or a regressor that has the stack_method."
        )

    def _step(self, estimator: Any, params: dict[str, Any], place: str) -> Step:
        renumber_classes(estimator, self.target.classes, self.target.classes)
        is_random = has_tags(estimator) and get_tags(estimator).non_deterministic
        settings = estimator.get_params()
        for name, value in settings.items():
            path, _, parameter = name.rpartition("__")
            owner = settings.get(path, estimator)
            if value is None and parameter in ("random_state", "seed") and _uses_seed(owner):
                is_random = True
                if self.seed is not None:
                    # It depends on the model's name alone, so adding a model changes no other.
                    seed = zlib.crc32(f"{self.seed}/{place}/{name}".encode()) >> 1
                    estimator.set_params(**{name: seed})
        parts = (estimator, params, place if is_random else None)
        known: dict[str, Any] = {}
        paths: set[str] = set()
        key = fingerprint(parts, paths=paths if self.watch_files else None, known=known)
        return Step(estimator, params, key, known, {p: file_state(p) for p in sorted(paths)})


def _uses_seed(estimator: Any) -> bool:
    """Whether ``random_state=None`` makes this estimator differ from one fit to the next."""
    libraries = {base.__module__.partition(".")[0] for base in type(estimator).__mro__}
    if isinstance(estimator, TargetEncoder):  # It even refuses a seed if it does not shuffle.
        return estimator.shuffle is not False
    if "skltext" in libraries and hasattr(estimator, "vectors"):
        return estimator.vectors is None  # MeanEmbedding needs a seed only to train vectors.
    return libraries.isdisjoint(_SEEDED_LIBRARIES)


def group_by(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Items with equal keys together, in the order in which they first appear."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


@contextmanager
def blame(names: list[str], level: int, fold: object = None) -> Iterator[None]:
    """Say in an error where it arose. It keeps its type, so that callers can still catch it."""
    try:
        yield
    except Exception as error:
        place = f"In model {' and '.join(map(repr, names))} (level {level}"
        place += f", {fold})" if fold is not None else ")"
        if len(error.args) <= 1 and all(isinstance(arg, str) for arg in error.args):
            error.args = (": ".join([place, *error.args]),)
        if place not in str(error):
            error.add_note(place)
        raise
