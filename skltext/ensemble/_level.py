"""Fitting one level on all folds, from the cache or in parallel."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import joblib
from sklearn import get_config
from sklearn.utils.parallel import Parallel, delayed

from skltext import __version__
from skltext._utils.columns import Columns
from skltext._utils.cores import count_jobs
from skltext.ensemble._cache import Cache, NotStored
from skltext.ensemble._fingerprint import file_state, fingerprint
from skltext.ensemble._fold_fit import FoldResult, Job, fit_fold
from skltext.ensemble._folds import Fold
from skltext.ensemble._packing import unpack
from skltext.ensemble._plan import Model, group_by

Results = dict[tuple[str, int | None], FoldResult]  # By the model's name and the fold's number.


@dataclass
class LevelFitter:
    """Runs a level's job: one task for each fold and set of models with a common first step."""

    job: Job
    inputs: dict[Columns | None, Any]
    n_jobs: int | None
    progress: Any

    def fit(self, folds: list[Fold], kept: list[Fold]) -> Results:
        """Fit every model on every fold. The fitted steps are returned for the ``kept`` folds."""
        job = self.job
        results: Results = {}
        tasks = []
        known = dict(job.known)
        kept_numbers = {fold.number for fold in kept}
        for models in group_by(job.models.values(), lambda model: model.columns):
            X = self.inputs[models[0].columns]
            input_key = None if job.memory is None else self._input_key(X, models)
            for fold in folds:
                keep = fold.number in kept_numbers
                key = input_key and fingerprint((input_key, fold.train, fold.test))
                if key:
                    results |= _load(Cache(job.memory, known), key, models, fold, keep)
                missing = [model for model in models if (model.name, fold.number) not in results]
                for branch in group_by(missing, lambda model: model.branch(0)):
                    tasks.append((X, [model.name for model in branch], fold, key, keep))
        self.progress.update(len(results))

        streams = joblib.parallel.get_active_backend()[0].supports_return_generator
        n_jobs = count_jobs(self.n_jobs) if len(tasks) > 1 else 1
        parallel = Parallel(n_jobs, return_as="generator" if streams else "list")
        parcels = parallel(delayed(fit_fold)(job, *task) for task in tasks)
        for parcel, (_, names, fold, *_) in zip(parcels, tasks, strict=True):
            results |= {(name, fold.number): r for name, r in unpack(parcel, known).items()}
            self.progress.update(len(names))
        _share_equal_steps(results)
        return results

    def _input_key(self, X: Any, models: list[Model]) -> str:
        """A digest of everything but the fold and the model that a result depends on."""
        target, hold_out = self.job.target, self.job.hold_out
        settings = [item for model in models for item in model.template.get_params().items()]
        reads_files = any(
            name.rpartition("__")[2] == "input" and value == "filename" for name, value in settings
        )
        files = [file_state(name) for name in X] if reads_files else None
        config = [get_config()[name] for name in ("transform_output", "enable_metadata_routing")]
        return fingerprint((__version__, config, X, files, target, hold_out))


def _share_equal_steps(results: Results) -> None:
    """Let a model that was just fitted share its steps with those that came from the cache."""
    steps: dict[tuple[int | None, str], Any] = {}
    for (_, fold), result in results.items():
        for position, digest in enumerate(result.digests[: len(result.steps)]):
            result.steps[position] = steps.setdefault((fold, digest), result.steps[position])


def _load(cache: Cache, key: str, models: list[Model], fold: Fold, keep: bool) -> Results:
    results: Results = {}
    for model in models:
        with suppress(NotStored):
            result = FoldResult([], *cache.get(cache.result_key(key, model)))
            result.steps = [cache.get_step(digest) for digest in result.digests] if keep else []
            results[model.name, fold.number] = result
    return results
