"""Processes, threads and a Dask cluster all give the local result."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import ExtraTreeClassifier

from skltext import MeanEmbedding, StackingEnsembler

X, Y = make_classification(1200, 6, random_state=0)


def make_stack(**options):
    """A stack with unseeded models, shared steps, a lambda and a handle like word vectors.

    Its classes are local, so that workers get their code and need not import this file.
    """

    class Handle:
        fingerprint = "vectors"

        def __sklearn_clone__(self):
            return self

    class Where(TransformerMixin, BaseEstimator):
        def __init__(self, handle):
            self.handle = handle

        def fit(self, X, y=None):
            self.process_, self.thread_ = os.getpid(), threading.current_thread().name
            return self

        def transform(self, X):
            return X

    first = [Where(Handle()), FunctionTransformer(lambda X: X + 1), StandardScaler(copy=False)]
    models = [
        ("lr", make_pipeline(*first, LogisticRegression())),
        ("tree", make_pipeline(*first, ExtraTreeClassifier(max_depth=4))),
        ("part", make_pipeline(*first, ExtraTreeClassifier(max_depth=4)), [0, 1, 2]),
    ]
    return StackingEnsembler([models, [("top", LogisticRegression())]], cv=3, **options)


def assert_gives_the_local_result(stack):
    local = clone(stack).set_params(n_jobs=None, memory=None)
    with joblib.parallel_config(backend="sequential"):
        expected = local.fit(X, Y).predict_proba(X)
    assert_array_equal(stack.predict_proba(X), expected)
    for lr, tree in zip(stack.estimators_["lr"], stack.estimators_["tree"], strict=True):
        assert lr[2] is tree[2]
        assert lr[0].handle is stack.get_params()["lr__where__handle"]


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_give_the_local_result_and_fill_the_cache(backend, tmp_path):
    stack = make_stack(n_jobs=2, memory=tmp_path)
    with joblib.parallel_config(backend=backend):
        assert_gives_the_local_result(stack.fit(X, Y))
    assert (stack.estimators_["lr"][0][0].process_ != os.getpid()) == (backend == "loky")
    times = stack.scores_["fit_time"]
    assert_gives_the_local_result(stack.set_params(n_jobs=None).fit(X, Y))
    assert_array_equal(stack.scores_["fit_time"], times)


def test_a_stack_inside_a_parallel_search_keeps_to_its_share_of_the_cores(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "1")

    def on_one_thread(stack, X, y):
        threads = {fit[0].thread_ for fit in stack.estimators_["lr"]}
        return threads == {threading.current_thread().name} and stack.score(X, y)

    grid = {"final_estimator__C": [0.001, 1]}
    options = {"cv": 2, "refit": False, "error_score": "raise"}
    nested = GridSearchCV(make_stack(n_jobs=-1), grid, scoring=on_one_thread, n_jobs=2, **options)
    plain = GridSearchCV(make_stack(), grid, **options)
    scores = [search.fit(X, Y).cv_results_["mean_test_score"] for search in (nested, plain)]
    assert_array_equal(*scores)


def test_threads_share_one_fitted_stack():
    stack = make_stack().fit(X, Y)
    batches = np.array_split(X, 24)
    expected = [stack.predict_proba(batch) for batch in batches]
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(list(pool.map(stack.predict_proba, batches)), expected)


def test_a_dask_cluster_gives_the_local_result(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    stack = make_stack(n_jobs=-1)
    search = GridSearchCV(make_stack(n_jobs=-1), {"top__C": [0.001, 1]}, cv=2, n_jobs=-1)
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster), joblib.parallel_config(backend="dask"):
        assert_gives_the_local_result(stack.fit(X, Y))
        scores = search.fit(X, Y).cv_results_["mean_test_score"]
        # The workers stay in the old folder, so this path means nothing to them.
        monkeypatch.chdir(tmp_path)
        monkeypatch.setenv("SKLTEXT_CACHE_DIR", str(tmp_path))
        Path("vectors.txt").write_text("good 1 0\nbad 0 1\n")
        model = make_pipeline(MeanEmbedding("vectors.txt"), LogisticRegression())
        texts, labels = ["good", "bad"] * 9, [1, 0] * 9
        embedded = StackingEnsembler([("mean", model)], cv=2, n_jobs=-1).fit(texts, labels)
    assert embedded.predict(texts).tolist() == labels
    assert stack.estimators_["lr"][0][0].process_ != os.getpid()
    local = GridSearchCV(make_stack(), search.param_grid, cv=2).fit(X, Y)
    assert_array_equal(scores, local.cv_results_["mean_test_score"])
