"""Fitting, stopping, weights and inspection."""

import _thread
import itertools
import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import clone, config_context
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, mean_squared_error, root_mean_squared_error
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder
from sklearn.utils.estimator_checks import check_estimator

from skltext import FFMClassifier, FFMRegressor
from skltext.datasets import load_libffm, make_clicks

X_ALL, Y_ALL = make_clicks(15_000, n_fields=5, n_values=100, random_state=0)
X, y, X_VAL, Y_VAL = X_ALL[:10_000], Y_ALL[:10_000], X_ALL[10_000:], Y_ALL[10_000:]


def classifier(**params):
    return FFMClassifier(**{"random_state": 0, **params})


def loss(model):
    return log_loss(Y_VAL, model.predict_proba(X_VAL))


@pytest.mark.parametrize("estimator", [FFMClassifier(), FFMRegressor()], ids=repr)
def test_scikit_learn_checks(estimator):
    passed = {r["check_name"] for r in check_estimator(estimator, on_skip=None)}
    assert "check_sample_weight_equivalence_on_dense_data" in passed


def test_interactions_beat_a_linear_model():
    linear = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression(C=0.3))
    assert loss(classifier().fit(X, y)) < loss(linear.fit(X, y)) - 0.03


def test_multiclass():
    ids = np.random.default_rng(0).integers(6, size=(3000, 3))
    labels = np.array(["a", "b", "c"])[(ids[:, 0] + ids[:, 1]) % 3]
    model = classifier(max_iter=10).fit(ids, labels)
    assert model.score(ids, labels) == 1
    assert model.decision_function(ids).shape == (3000, 3)
    assert_allclose(model.predict_proba(ids).sum(axis=1), 1)
    assert model.latent_vectors_.shape == (21, 3, 3, 4)
    assert model.get_weights("x0=1").latent["x1"].shape == (3, 4)


@pytest.mark.parametrize(("scale", "offset"), [(1e-150, 0), (1e150, 0), (1, 1e9)])
def test_regression_on_any_scale(scale, offset):
    model = FFMRegressor(max_iter=3, random_state=0)
    expected = mean_squared_error(Y_VAL, model.fit(X, y).predict(X_VAL))
    found = (model.fit(X, y * scale + offset).predict(X_VAL) - offset) / scale
    assert mean_squared_error(Y_VAL, found) == pytest.approx(expected, rel=0.02)
    assert expected < 0.85 * Y_VAL.var()


def test_a_constant_target():
    assert_allclose(FFMRegressor(random_state=0).fit(X, y * 0 + 7).predict(X), 7, atol=0.05)


def test_early_stopping_keeps_the_best_epoch():
    model = classifier(n_iter_no_change=2).fit(X, y, X_val=X_VAL, y_val=Y_VAL)
    assert model.n_iter_ == len(model.train_loss_) == len(model.validation_loss_) < 100
    assert model.best_iter_ == np.argmin(model.validation_loss_) + 1 < model.n_iter_
    assert loss(model) == pytest.approx(min(model.validation_loss_))
    exact = classifier(early_stopping=False, max_iter=model.best_iter_).fit(X, y)
    assert_array_equal(exact.predict_proba(X), model.predict_proba(X))


def test_without_early_stopping_all_epochs_run():
    model = FFMRegressor(early_stopping=False, max_iter=25).fit(
        X, 9 * y, X_val=X_VAL, y_val=9 * Y_VAL
    )
    assert model.n_iter_ == model.best_iter_ == 25
    error = mean_squared_error(9 * Y_VAL, model.predict(X_VAL))
    assert model.validation_loss_[-1] == pytest.approx(error)


def test_the_refit_learns_from_the_held_out_rows():
    losses = [loss(classifier(validation_fraction=0.6, refit=r).fit(X, y)) for r in (True, False)]
    assert losses[0] < losses[1] - 0.005


def test_a_pipeline_transforms_x_val():
    steps = [("shift", FunctionTransformer(lambda X: X + 1000))]
    with config_context(enable_metadata_routing=True):
        steps.append(("ffm", classifier().set_fit_request(X_val=True, y_val=True)))
        pipeline = Pipeline(steps, transform_input=["X_val"]).fit(X, y, X_val=X_VAL, y_val=Y_VAL)
    assert loss(pipeline) == pytest.approx(min(pipeline[-1].validation_loss_))


def test_a_seed_gives_one_model():
    a, b, c = (classifier(random_state=seed).fit(X, y).predict_proba(X) for seed in (1, 1, 2))
    assert_array_equal(a, b)
    assert not np.array_equal(a, c)


def test_whole_weights_are_repeats():
    weights = np.random.default_rng(0).integers(4, size=len(y))
    model = classifier(early_stopping=False, max_iter=2, min_frequency=1)
    weighted = model.fit(X, y, weights).predict_proba(X_VAL)
    repeated = model.fit(X.repeat(weights, axis=0), y.repeat(weights)).predict_proba(X_VAL)
    assert_array_equal(weighted, repeated)


@pytest.mark.parametrize("unit", [1e-20, 3, 1e20])
def test_the_unit_of_the_weights_does_not_matter(unit):
    weighted = classifier().fit(X, y, np.full(len(y), unit))
    assert loss(weighted) == pytest.approx(loss(classifier().fit(X, y)), rel=1e-3)


def test_weights_undo_down_sampling():
    kept = (y == 1) | (np.arange(len(y)) % 4 == 0)
    model = classifier().fit(X[kept], y[kept], np.where(y[kept], 1, 4))
    assert model.predict_proba(X_VAL)[:, 1].mean() == pytest.approx(Y_VAL.mean(), abs=0.04)


def test_class_weight():
    by_class = classifier(class_weight={1: 2.5}).fit(X, y).predict_proba(X)
    assert_allclose(by_class, classifier().fit(X, y, 1 + 1.5 * y).predict_proba(X), atol=1e-4)
    balanced = classifier(class_weight="balanced").fit(X, y).predict_proba(X)[:, 1]
    assert balanced[y == 0].mean() + balanced[y == 1].mean() == pytest.approx(1, abs=0.05)


def test_many_repeated_rows_cost_no_log_loss():
    rng = np.random.default_rng(0)
    ids, rates = rng.integers(3, size=(20_000, 2)), rng.uniform(0.1, 0.9, (3, 3))
    truth = rates[ids[:, 0], ids[:, 1]]
    clicks = np.sort(rng.random(len(ids))) < truth  # The clicks come first.
    found = classifier().fit(ids, clicks).predict_proba(ids)
    assert log_loss(clicks, found) < log_loss(clicks, truth) * 1.002


def test_warm_start_continues():
    model = classifier(max_iter=1, early_stopping=False, warm_start=True)
    losses = [loss(model.fit(X, y)) for _ in range(3)]
    assert losses[0] > losses[1] > losses[2]
    with pytest.raises(ValueError, match="warm_start=False"):
        model.set_params(n_components=8).fit(X, y)


def test_verbose(capsys):
    classifier(max_iter=2).fit(X, y)
    assert capsys.readouterr() == ("", "")
    classifier(max_iter=2, verbose=1).fit(X, y)
    assert "validation=" in capsys.readouterr().err


@pytest.mark.parametrize("estimator", [FFMClassifier, FFMRegressor])
def test_the_named_weights_add_up_to_the_score(estimator):
    model = estimator(max_iter=3, random_state=0).fit(X, 5 * y)
    named = {f"x{i}": model.get_weights(f"x{i}={value}") for i, value in enumerate(X[0])}
    score = model.intercept_ + sum(weights.linear for weights in named.values())
    score += sum(
        named[f].latent[g] @ named[g].latent[f] for f, g in itertools.combinations(named, 2)
    )
    expected = getattr(model, "decision_function", model.predict)(X[:1])[0]
    assert score == pytest.approx(expected, abs=1e-5)
    with pytest.raises(KeyError, match="feature_names_"):
        model.get_weights("x0=nothing")


def test_field_interactions_find_the_planted_pair():
    pd = pytest.importorskip("pandas")
    ids = pd.DataFrame(np.random.default_rng(0).integers(4, size=(5000, 4)), columns=list("abcd"))
    target = 3 * (-1.0) ** (ids["a"] + ids["c"]) + 2 * ids["b"]
    table = FFMRegressor(max_iter=20, random_state=0).fit(ids, target).field_interactions(ids)
    expected = pd.DataFrame(0.0, ids.columns, ids.columns)
    expected.loc["a", "c"] = expected.loc["c", "a"] = 3
    assert_allclose(table.loc[ids.columns, ids.columns], expected, atol=0.15)


def test_a_high_learning_rate_never_gives_nan():
    assert np.isfinite(classifier(learning_rate=1e3).fit(X, y).predict_proba(X)).all()
    with pytest.raises(ValueError, match="Lower learning_rate"):
        classifier(learning_rate=1e25).fit(X, y)


def test_a_model_too_large_is_refused():
    model = classifier(n_buckets=2**30, n_components=4000)
    with pytest.raises(MemoryError, match=r"takes [\d,.]+ GB.*n_buckets"):
        model.fit(X, y)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_ctrl_c_stops_a_fit_and_keeps_the_old_model(n_jobs):
    model = classifier(max_iter=1, early_stopping=False, n_jobs=n_jobs).fit(X, y)
    before = model.predict_proba(X)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        model.set_params(max_iter=10**9, n_components=64).fit(X_ALL, Y_ALL)
    assert_array_equal(model.predict_proba(X), before)


@pytest.mark.parametrize(
    "params",
    [
        {"n_components": 0},
        {"learning_rate": np.nan},
        {"alpha": -1},
        {"max_iter": 2.5},
        {"early_stopping": "no"},
        {"validation_fraction": 1},
        {"n_bins": "many"},
        {"n_buckets": 0},
        {"n_jobs": 0},
        {"class_weight": "even"},
        {"class_weight": {"yes": 2}},
    ],
    ids=str,
)
def test_bad_parameters_are_named(params):
    with pytest.raises((TypeError, ValueError), match=next(iter(params))):
        classifier(**params).fit(X, y)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"X_val": X_VAL}, "given together"),
        ({"X_val": X_VAL, "y_val": Y_VAL[1:]}, "X_val and y_val have inconsistent"),
        ({"X_val": X_VAL, "y_val": Y_VAL + 1}, "label 2 is not among"),
        ({"X_val": X_VAL[:, 1:], "y_val": Y_VAL}, "4 features"),
        ({"sample_weight": -y}, "Negative"),
    ],
)
def test_bad_fit_arguments(arguments, message):
    with pytest.raises(ValueError, match=message):
        classifier().fit(X, y, **arguments)


def test_a_pickle_is_plain_data_and_can_train_on():
    model = classifier(max_iter=2).fit(X, y)
    stored = pickle.dumps(model)
    assert b"numba" not in stored
    copies = [model, pickle.loads(stored)]
    assert_array_equal(*(each.partial_fit(X, y).predict_proba(X_VAL) for each in copies))
    assert not hasattr(clone(model), "classes_")


@pytest.mark.parametrize(
    ("name", "peer"),
    [("criteo39", 0.4623), ("avazu", 0.4404), ("adult", 0.276), ("phishing", 0.1141)],
)
def test_log_loss_against_libffm_and_xlearn(shared, name, peer):
    paths = [shared / f"data/ctr/{name}.{part}.ffm.gz" for part in ("train", "valid", "test")]
    train, valid, test = load_libffm(paths)
    model = classifier(fields=train[2]).fit(*train[:2], X_val=valid[0], y_val=valid[1])
    assert log_loss(test[1], model.predict_proba(test[0])) <= 1.003 * peer


@pytest.mark.parametrize(
    ("name", "goal"), [("criteo39", 0.46), ("avazu", 0.438), ("movielens", 0.87)]
)
def test_raw_tables_against_linear_models(shared, name, goal):
    table = pytest.importorskip("pandas").read_csv(shared / f"data/ctr/{name}.csv.gz")
    table = table.iloc[np.random.default_rng(0).permutation(len(table))]
    cut = int(0.85 * len(table))
    if name == "movielens":
        target, table = table["rating"], table[["userId", "movieId", "genres"]]
        model = FFMRegressor(random_state=0).fit(table[:cut], target[:cut])
        assert root_mean_squared_error(target[cut:], model.predict(table[cut:])) <= goal
    else:
        target = table.pop("label")
        model = classifier().fit(table[:cut], target[:cut])
        assert log_loss(target[cut:], model.predict_proba(table[cut:])) <= goal


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_a_stream_that_begins_with_equal_targets_finds_its_scale(scale):
    model, target = FFMRegressor(random_state=0), scale * X[:, 0]
    for _ in range(2):
        model.partial_fit(X[:500], np.zeros(500))
    assert model.partial_fit(X, target).score(X, target) > 0.95
