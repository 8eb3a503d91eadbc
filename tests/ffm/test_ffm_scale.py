"""Threads and streams."""

import multiprocessing
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import OneHotEncoder

from skltext import FFMClassifier, FFMRegressor
from skltext._utils.cores import count_threads
from skltext.datasets import dump_libffm, iter_libffm, make_clicks
from skltext.ffm._threads import thread_team

X, y = make_clicks(120_000, n_fields=12, random_state=0)
X_TEST, Y_TEST = make_clicks(40_000, n_fields=12, first_row=len(y), random_state=0)


def loss(model, X=X_TEST):
    return log_loss(Y_TEST, model.predict_proba(X))


@pytest.fixture(scope="module")
def single():
    return FFMClassifier(random_state=0).fit(X, y)


@pytest.mark.parametrize(("n_jobs", "margin"), [(2, 1.003), (6, 1.006)])
def test_threads_give_the_same_quality(single, n_jobs, margin, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 6)
    before = threading.active_count()
    model = FFMClassifier(n_jobs=n_jobs, random_state=0).fit(X, y)
    assert loss(model) != loss(single)
    assert loss(model) < margin * loss(single)
    assert threading.active_count() <= before


def test_an_error_in_another_thread_reaches_the_caller():
    both = threading.Barrier(2)

    def work(item, thread):
        both.wait()
        return 1 / (1 - thread)

    with thread_team(2) as run, pytest.raises(ZeroDivisionError):
        run(work, [0, 1])


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_nested_jobs_do_not_oversubscribe(backend, monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    cores = joblib.cpu_count()
    assert count_threads(-1) == count_threads(1000) == cores
    inner = joblib.Parallel(2, backend)(joblib.delayed(count_threads)(-1) for _ in range(2))
    assert max(inner) <= max(1, cores // 2)


def test_inside_a_parallel_search():
    model = FFMClassifier(max_iter=2, n_jobs=-1)
    search = GridSearchCV(model, {"alpha": [0.01, 10]}, cv=2, n_jobs=2, error_score="raise")
    assert search.fit(X[:40_000], y[:40_000]).best_params_ == {"alpha": 0.01}


@pytest.mark.skipif(sys.platform != "linux", reason="fork is safe only on Linux")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_threads_work_after_a_fork():
    model = FFMClassifier(max_iter=1, n_jobs=2).fit(X, y)
    child = multiprocessing.get_context("fork").Process(target=model.fit, args=(X, y), daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_one_model_serves_several_threads(single):
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(single.predict_proba, np.split(X_TEST, 100)))
    assert_array_equal(np.vstack(parts), single.predict_proba(X_TEST))


def test_a_stream_learns_in_constant_memory(single):
    model, sizes = FFMClassifier(n_buckets=2**16, random_state=0), []
    for _ in range(6):
        for rows in np.split(np.arange(len(y)), 6):
            sizes.append(len(pickle.dumps(model.partial_fit(X[rows], y[rows], classes=[0, 1]))))
    assert max(sizes) - min(sizes) < 1000
    assert model.n_iter_ == len(model.train_loss_) == 36
    assert loss(model) < 1.02 * loss(single)


def test_values_and_columns_that_appear_late_are_learned():
    model = FFMClassifier(random_state=0).partial_fit(
        [["old", None]] * 50, [0] * 50, classes=[0, 1]
    )
    rows = [["new", "a"], ["newer", "a"], ["old", "b"], ["old", "c"]]
    model.partial_fit(rows * 500, [0, 1, 0, 1] * 500)
    assert model.predict(rows).tolist() == [0, 1, 0, 1]


def test_one_row_at_a_time():
    model = FFMRegressor(n_buckets=64, random_state=0)
    for _ in range(200):
        model.partial_fit([["a"]], [10]).partial_fit([["b"]], [20], sample_weight=[2])
    model.partial_fit([["a"]], [1000], sample_weight=[0])
    assert model.predict([["a"], ["b"]]).round().tolist() == [10, 20]


def test_buckets_are_the_same_in_every_process():
    code = (
        "from skltext import FFMRegressor\n"
        "model = FFMRegressor(n_buckets=1000).partial_fit([['news', 7], ['新闻', 8]], [0, 1])\n"
        "print(model.latent_vectors_.any(axis=(1, 2)).nonzero()[0].tolist())"
    )
    assert (
        subprocess.check_output([sys.executable, "-c", code], text=True).strip()
        == "[161, 617, 837, 928]"
    )


@pytest.mark.parametrize("n_buckets", [None, 2**16])
def test_streaming_a_libffm_file(tmp_path, single, n_buckets):
    encoder = OneHotEncoder(handle_unknown="ignore").fit(X)
    fields = np.repeat(np.arange(12), list(map(len, encoder.categories_)))
    dump_libffm(encoder.transform(X), y, tmp_path / "train.ffm", fields)
    model = FFMClassifier(n_buckets=n_buckets, random_state=0)
    for _ in range(6):
        for chunk, labels, fields in iter_libffm(tmp_path / "train.ffm", 20_000):
            model.set_params(fields=fields).partial_fit(chunk, labels, classes=[0, 1])
    assert loss(model, encoder.transform(X_TEST)) < 1.02 * loss(single)


def test_partial_fit_checks_its_classes():
    with pytest.raises(ValueError, match="first call"):
        FFMClassifier().partial_fit(X[:9], y[:9])
    with pytest.raises(ValueError, match="Give a dict"):
        FFMClassifier(class_weight="balanced").partial_fit(X[:9], y[:9], classes=[0, 1])
    model = FFMClassifier(n_buckets=64).partial_fit(X[:9], y[:9], classes=[0, 1])
    with pytest.raises(ValueError, match="differs"):
        model.partial_fit(X[:9], y[:9], classes=[0, 1, 2])
