"""Fitting and predicting on Dask DataFrames, also on a cluster of worker processes."""

import os
import signal

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import ColumnTransformer
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV

from skltext import FFMClassifier, FFMRegressor, TokenVectorizer
from skltext.datasets import make_clicks

dd = pytest.importorskip("dask.dataframe")
distributed = pytest.importorskip("distributed")
pd = pytest.importorskip("pandas")

X, y = make_clicks(80_000, n_fields=6, n_values=300, as_frame=True, random_state=0)
X["field0"] = "site" + X["field0"].astype(str)
X, y, X_TEST, Y_TEST = X[:50_000], y[:50_000], X[50_000:], y[50_000:]


def lazy(X, y, n_partitions):
    frame = dd.from_pandas(X.assign(target=y), npartitions=n_partitions)
    return frame.drop(columns="target"), frame["target"]


def loss(model):
    return log_loss(Y_TEST, model.predict_proba(X_TEST))


@pytest.fixture(scope="module")
def local():
    return FFMClassifier(random_state=0).fit(X, y)


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2, timeout=60)
        yield client


def test_a_cluster_fits_without_collecting(client, local):
    def read(start, caller):
        assert os.getpid() != caller
        frame, clicks = make_clicks(80_000, n_fields=6, n_values=300, as_frame=True, random_state=0)
        frame["field0"] = "site" + frame["field0"].astype(str)
        return frame.assign(target=clicks)[start : start + 12_500]

    meta = X.assign(target=y)[:0]
    frame = dd.from_map(read, range(0, 50_000, 12_500), args=[os.getpid()], meta=meta)
    model = FFMClassifier(n_iter_no_change=1, random_state=0)
    model.fit(frame.drop(columns="target"), frame["target"])
    assert loss(model) < 1.005 * loss(local)
    assert_array_equal(model.feature_names_, local.feature_names_)
    assert model.best_iter_ < model.n_iter_ == len(model.validation_loss_)
    found = model.predict_proba(frame.drop(columns="target")).compute()
    assert_allclose(found, model.predict_proba(X))


def test_a_search_under_the_dask_backend_gives_the_local_result(client):
    search = GridSearchCV(FFMClassifier(max_iter=2, random_state=0), {"alpha": [0, 0.1]}, cv=2)
    expected = search.fit(X[:5000], y[:5000]).cv_results_["mean_test_score"]
    with joblib.parallel_config(backend="dask"):
        search.set_params(n_jobs=2).fit(X[:5000], y[:5000])
    assert_array_equal(search.cv_results_["mean_test_score"], expected)


def test_killing_a_worker_loses_nothing(client, local, monkeypatch):
    from skltext.ffm._rounds import DaskLearner

    run_epoch, epochs = DaskLearner.run_epoch, []
    pids = client.run(os.getpid)

    def kill_in_the_third_epoch(learner):
        epochs.append(learner)
        if len(epochs) == 3:  # The worker that holds the model.
            (holders,) = client.who_has(distributed.futures_of(learner.state)).values()
            os.kill(pids[holders[0]], getattr(signal, "SIGKILL", signal.SIGTERM))
        return run_epoch(learner)

    monkeypatch.setattr(DaskLearner, "run_epoch", kill_in_the_third_epoch)
    model = FFMClassifier(n_iter_no_change=1, random_state=0).fit(*lazy(X, y, 4))
    assert set(client.run(os.getpid).values()) != set(pids.values())
    assert loss(model) < 1.005 * loss(local)


@pytest.mark.parametrize("lazy_validation", [False, True])
def test_without_a_cluster_and_with_x_val(lazy_validation):
    X_val, y_val = lazy(X_TEST, Y_TEST, 2) if lazy_validation else (X_TEST, Y_TEST)
    model = FFMClassifier(max_iter=2, n_buckets=2**14, random_state=0)
    model.fit(*lazy(X[:8000], y[:8000], 2), X_val=X_val, y_val=y_val)
    assert loss(model) == pytest.approx(min(model.validation_loss_))


def test_many_replicas_of_correlated_fields_do_not_overshoot(shared, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 16)
    table = pd.read_csv(shared / "data/ctr/criteo39.csv.gz")
    model = FFMClassifier(max_iter=5, early_stopping=False, random_state=0)
    model.fit(*lazy(table[:14_000].drop(columns="label"), table["label"][:14_000], 16))
    assert model.train_loss_ == sorted(model.train_loss_, reverse=True)
    rest = table[14_000:]
    prior = log_loss(rest["label"], np.full(len(rest), rest["label"].mean()))
    assert log_loss(rest["label"], model.predict_proba(rest.drop(columns="label"))) < 0.9 * prior


def test_weights_empty_partitions_and_regression():
    frame = pd.DataFrame({"a": ["x", "y"] * 3000, "w": [1, 1, 0] * 2000})
    frame["y"] = np.where(frame["w"], np.where(frame["a"] == "x", 100, 200), -5000)
    frame = dd.from_pandas(frame, npartitions=3).map_partitions(lambda f: f[f.index >= 2000])
    model = FFMRegressor(max_iter=6, random_state=0).fit(frame[["a"]], frame["y"], frame["w"])
    assert_allclose(model.predict(frame[["a"]]).compute(), [100, 200] * 2000, atol=2)


def test_text_and_classes_that_only_some_partitions_have():
    frame = pd.DataFrame({"title": np.repeat(["red car", "blue car", "green car"], 1000)})
    labels = frame["title"].str[0]
    fields = ColumnTransformer([("words", TokenVectorizer(), "title")])
    model = FFMClassifier(fields=fields, max_iter=3, random_state=0).fit(*lazy(frame, labels, 3))
    assert model.predict(dd.from_pandas(frame, npartitions=2)).compute().tolist() == labels.tolist()


def test_prediction_is_lazy_and_keeps_the_index(local):
    calls = []

    def read(start):
        calls.append(start)
        return X_TEST[start : start + 100]

    frame = dd.from_map(read, [0, 100], meta=X_TEST[:0])
    scores = local.decision_function(frame)
    assert not calls
    expected = pd.Series(local.decision_function(X_TEST[:200]), X_TEST.index[:200])
    pd.testing.assert_series_equal(scores.compute(), expected)


def test_targets_must_be_lazy_too():
    with pytest.raises(TypeError, match="y must be a Dask Series"):
        FFMClassifier().fit(lazy(X, y, 2)[0], y)


def test_validation_rows_in_memory_are_checked_as_without_dask():
    model, data = FFMClassifier(max_iter=1), lazy(X[:500], y[:500], 2)
    with pytest.warns(UserWarning, match="feature names"):
        model.fit(*data, X_val=X_TEST[:50].to_numpy().tolist(), y_val=Y_TEST[:50])
    expected = log_loss(Y_TEST[:50], model.predict_proba(X_TEST[:50]))
    assert model.validation_loss_ == [pytest.approx(expected)]
    with pytest.raises(ValueError, match="weight is zero"):
        model.fit(*data, X_val=X_TEST, y_val=Y_TEST, sample_weight_val=0 * Y_TEST)
