"""Early stopping on rows that the estimator holds out itself."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_diabetes
from sklearn.linear_model import RidgeCV
from sklearn.metrics import log_loss
from sklearn.model_selection import ShuffleSplit, cross_val_score

from skltext import FFMClassifier, FFMRegressor
from skltext.datasets import make_clicks
from skltext.ffm._training import History

X, y = make_clicks(3000, random_state=0)
X_TEST, Y_TEST = make_clicks(5000, first_row=3000, random_state=0)


def loss(*data, test=(X_TEST, Y_TEST), **params):
    model = FFMClassifier(random_state=0, **params).fit(*data)
    return log_loss(test[1], model.predict_proba(test[0]))


def test_copies_of_rows_do_not_hide_overfitting():
    assert loss(X.repeat(3, axis=0), y.repeat(3)) < 1.02 * loss(X, y)


def test_oversampling_is_about_as_good_as_weighting():
    oversampled = loss(X.repeat(1 + y, axis=0), y.repeat(1 + y), min_frequency=1)
    assert oversampled < 1.04 * loss(X, y, 1 + y, min_frequency=1)


def test_repeated_measurements_with_little_noise_are_not_copies():
    rng = np.random.default_rng(0)
    users = rng.integers(300, size=3000)
    ids, target = np.c_[users, users % 7], rng.normal(size=300)[users] + rng.normal(0, 0.1, 3000)
    assert FFMRegressor(random_state=0).fit(ids, target).score(ids, target) > 0.98


@pytest.mark.parametrize(("n_fields", "n_values"), [(2, 6), (2, 20), (3, 15)])
def test_a_log_of_counts_is_as_good_as_its_events(n_fields, n_values):
    ids, clicks = make_clicks(60_000, n_fields=n_fields, n_values=n_values, random_state=0)
    test = ids[40_000:], clicks[40_000:]
    rows, counts = np.unique(np.c_[ids, clicks][:40_000], axis=0, return_counts=True)
    from_events = loss(ids[:40_000], clicks[:40_000], test=test)
    assert loss(rows[:, :-1], rows[:, -1], counts, test=test) < 1.005 * from_events


def test_a_table_of_all_combinations_is_learned_by_heart():
    rng = np.random.default_rng(0)
    ids = rng.integers(12, size=(10_000, 2))
    target = rng.normal(size=(12, 12))[ids[:, 0], ids[:, 1]]
    assert FFMRegressor(12, random_state=0).fit(ids, target).score(ids, target) > 0.95


def test_small_data_is_about_as_good_as_ridge():
    data, splits = load_diabetes(return_X_y=True), ShuffleSplit(12, test_size=0.25, random_state=0)
    ours, ridge = (
        cross_val_score(model, *data, cv=splits).mean()
        for model in (FFMRegressor(random_state=0), RidgeCV())
    )
    assert ours > ridge - 0.05


def test_warm_starts_on_the_same_rows_do_not_overfit():
    model = FFMClassifier(warm_start=True, random_state=0)
    losses = [log_loss(Y_TEST, model.fit(X, y).predict_proba(X_TEST)) for _ in range(5)]
    assert losses[-1] < 1.005 * losses[0]


def test_a_warm_start_keeps_its_weights_unless_an_epoch_is_better():
    model = FFMClassifier(max_iter=1, warm_start=True, random_state=0)
    assert [model.fit(X, y).best_iter_ for _ in range(2)] == [1, 1]
    best = model.set_params(max_iter=50).fit(X, y, X_val=X_TEST, y_val=Y_TEST).predict_proba(X)
    assert model.fit(X, y, X_val=X_TEST, y_val=Y_TEST).best_iter_ == 0
    assert_array_equal(model.predict_proba(X), best)


@pytest.mark.parametrize(
    ("losses", "n_held", "expected"),
    [
        ([0.5, 0.480, 0.481, 0.482, 0.481, 0.482, 0.5], 1000, 4),
        ([0.5, 0.480, 0.481, 0.482, 0.481, 0.482, 0.5], 10**6, 2),
        ([0.483, 0.482, 0.481, 0.480], 1000, 4),
    ],
)
def test_the_refit_aims_for_the_middle_of_a_flat_valley(losses, n_held, expected):
    history = History(validation=losses, best=int(np.argmin(losses)) + 1)
    assert history.epochs_to_refit(n_held) == expected
