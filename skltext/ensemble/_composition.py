"""The models of a stack as parameters: their names, their tags and the default final estimator."""

from collections import Counter
from collections.abc import Collection
from typing import Any, NamedTuple, Self

from sklearn.base import is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import ClassifierTags, RegressorTags, Tags, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping

from skltext.ensemble._final import default_final_estimator

FINAL = "final_estimator"


class Entry(NamedTuple):
    name: str
    estimator: Any
    columns: Any = None


class NamedModelsMixin:
    """Lets parameters, tags and metadata requests reach the models of a stack."""

    estimators: Any
    final_estimator: Any
    passthrough: Any

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Get the parameters of the stack.

        Parameters
        ----------
        deep : bool, default=True
            Also list each model by its name, and its parameters as ``name__parameter``.

        Returns
        -------
        params : dict
            The values by name.
        """
        params = super().get_params(deep=False)  # type: ignore[misc]
        if deep:
            named = {e.name: e.estimator for level in listed_levels(self.estimators) for e in level}
            for name, model in {**named, FINAL: final_or_default(self)}.items():
                params.setdefault(name, model)
                if hasattr(model, "get_params") and not isinstance(model, type):
                    params |= {f"{name}__{key}": v for key, v in model.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Set parameters of the stack or its models, or replace a model by its name.

        Parameters
        ----------
        **params : dict
            The values, by the names that ``get_params`` lists.

        Returns
        -------
        self : StackingEnsembler
            The stack.
        """
        self.estimators = params.pop("estimators", self.estimators)
        names = {entry.name for level in listed_levels(self.estimators) for entry in level}
        for name in (names & params.keys()) - self.get_params(deep=False).keys():
            self.estimators = _replace_estimator(self.estimators, name, params.pop(name))
        asks_for_default = params.get(FINAL, "") is None
        self.final_estimator = params.pop(FINAL, self.final_estimator)
        tuned = [key for key in params if key.startswith(f"{FINAL}__")]
        if tuned and self.final_estimator is None:
            defaults = self.get_params()
            if asks_for_default and all(k in defaults and params[k] == defaults[k] for k in tuned):
                params = {key: value for key, value in params.items() if key not in tuned}
            else:
                check_estimator_type(self)
                self.final_estimator = final_or_default(self)
        return super().set_params(**params)  # type: ignore[misc]

    def get_metadata_routing(self) -> MetadataRouter:
        """Say which metadata the stack and its models request.

        Returns
        -------
        routing : MetadataRouter
            The stack itself requests ``groups`` and ``sample_weight`` by default.
        """
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        models = {e.name: e.estimator for level in active_levels(self.estimators) for e in level}
        if self.final_estimator is not None:
            models[FINAL] = self.final_estimator
        return router.add(**models, method_mapping=MethodMapping().add(caller="fit", callee="fit"))

    def __sklearn_tags__(self) -> Tags:
        return _fill_tags(super().__sklearn_tags__(), self)  # type: ignore[misc]


def listed_levels(estimators: Any) -> list[list[Entry]]:
    """Every entry by level, or nothing if ``estimators`` is malformed. This never raises."""
    if not isinstance(estimators, list | tuple):
        return []
    levels = [estimators] if all(map(_is_entry, estimators)) else estimators
    if all(isinstance(level, list | tuple) and all(map(_is_entry, level)) for level in levels):
        return [[Entry(*entry) for entry in level] for level in levels]
    return []


def active_levels(estimators: Any) -> list[list[Entry]]:
    """The entries that are not dropped."""
    levels = listed_levels(estimators)
    return [[entry for entry in level if not _is_drop(entry.estimator)] for level in levels]


def check_levels(estimators: Any, reserved: Collection[str]) -> list[list[Entry]]:
    """The entries that are not dropped, by level. A later level may be empty."""
    listed = listed_levels(estimators)
    if not listed or not all(listed):
        raise ValueError(
            "estimators must be a non-empty list of (name, estimator) or (name, estimator, "
            f"columns) tuples, or a list of such lists, one for each level; got {estimators!r}."
        )
    for name, count in Counter(entry.name for level in listed for entry in level).items():
        if count > 1:
            raise ValueError(f"Names must be unique across all levels, but {name!r} is repeated.")
        if "__" in name or name in reserved:
            raise ValueError(
                f"Rename the model {name!r}: a name cannot contain '__' or be one of the stack's "
                "parameters."
            )
    levels = active_levels(estimators)
    if not levels[0]:
        raise ValueError("All models of the first level are dropped. Keep at least one.")
    for level in levels:
        for entry in level:
            check_is_estimator(entry.name, entry.estimator)
    return levels


def check_is_estimator(name: str, estimator: Any) -> None:
    if isinstance(estimator, type) or not hasattr(estimator, "fit"):
        raise TypeError(f"{name!r} must be an estimator instance; got {estimator!r}.")


def _replace_estimator(estimators: Any, name: str, estimator: Any) -> list[Any]:
    """A copy of ``estimators`` in which the named entry has another estimator."""
    return [
        _replace_estimator(item, name, estimator)
        if not _is_entry(item)
        else ((name, estimator, *item[2:]) if item[0] == name else item)
        for item in estimators
    ]


def estimator_type(stack: Any) -> str | None:
    """Whichever the final estimator is, or else the whole first level. None if that is unclear."""
    final = stack.final_estimator
    deciding = _first_level(stack.estimators) if final is None else [final]
    kinds = {get_tags(model).estimator_type if has_tags(model) else None for model in deciding}
    return kinds.pop() if kinds in ({"classifier"}, {"regressor"}) else None


def check_estimator_type(stack: Any) -> str:
    if kind := estimator_type(stack):
        return kind
    if stack.final_estimator is None:
        raise ValueError(
            "The first level is neither all classifiers nor all regressors, so it is unclear "
            "which the stack is. Pass a final_estimator."
        )
    raise ValueError(
        f"final_estimator must be a classifier or a regressor; got {stack.final_estimator!r}."
    )


def final_or_default(stack: Any) -> Any:
    if stack.final_estimator is not None:
        return stack.final_estimator
    return default_final_estimator(estimator_type(stack))


def flatten(estimator: Any) -> list[Any]:
    """The steps of a Pipeline, also of nested ones. A subclass may do more, so it stays whole."""
    if type(estimator) is not Pipeline:
        return [] if estimator is None or isinstance(estimator, str) else [estimator]
    return [leaf for _, step in estimator.steps for leaf in flatten(step)]


def unflatten(template: Any, fitted: list[Any]) -> Any:
    """Put fitted steps into the shape of ``template``. This consumes the list."""
    if type(template) is not Pipeline:
        return fitted.pop(0) if flatten(template) else template
    return Pipeline([(name, unflatten(step, fitted)) for name, step in template.steps])


def _fill_tags(tags: Tags, stack: Any) -> Tags:
    """The stack accepts what all the models that read X accept."""
    tags.estimator_type = estimator_type(stack)
    tags.target_tags.required = True
    models = [entry.estimator for level in active_levels(stack.estimators) for entry in level]
    models = [model for model in (*models, final_or_default(stack)) if has_tags(model)]
    if tags.estimator_type == "classifier":
        multi_class = all(
            getattr(get_tags(model).classifier_tags, "multi_class", True)
            for model in filter(is_classifier, models)
        )
        tags.classifier_tags = ClassifierTags(multi_class=multi_class)
    elif tags.estimator_type == "regressor":
        tags.regressor_tags = RegressorTags()
    tags.non_deterministic = any(get_tags(model).non_deterministic for model in models)

    readers = _first_level(stack.estimators) if stack.passthrough is False else models
    chains = [[get_tags(s).input_tags for s in flatten(r) if has_tags(s)] for r in readers]
    if chains and all(chains):
        inputs = tags.input_tags
        inputs.sparse = all(step.sparse for chain in chains for step in chain)
        inputs.allow_nan = all(step.allow_nan for chain in chains for step in chain)
        inputs.positive_only = any(chain[0].positive_only for chain in chains)
        for name in ("one_d_array", "two_d_array", "string", "categorical", "dict"):
            setattr(inputs, name, all(getattr(chain[0], name) for chain in chains))
    return tags


def _first_level(estimators: Any) -> list[Any]:
    return [entry.estimator for level in active_levels(estimators)[:1] for entry in level]


def has_tags(estimator: Any) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)


def _is_entry(item: Any) -> bool:
    return isinstance(item, list | tuple) and len(item) in (2, 3) and isinstance(item[0], str)


def _is_drop(estimator: Any) -> bool:
    return isinstance(estimator, str) and estimator == "drop"
