"""Splitters, groups, weights and early stopping, and that none of them leaks."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, TransformerMixin
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    GroupKFold,
    GroupShuffleSplit,
    KFold,
    LeaveOneGroupOut,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedGroupKFold,
    TimeSeriesSplit,
)
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from skltext import StackingEnsembler

N = 600
ROWS = np.arange(N)
GROUPS = ROWS // 3
X = np.c_[ROWS, np.random.default_rng(0).normal(size=(N, 3))]  # Column 0 names the row.
Y = np.random.default_rng(1).integers(0, 2, N)
SPLITTERS = [
    (5, None),
    (KFold(4), None),
    (RepeatedStratifiedKFold(n_splits=3, n_repeats=2, random_state=0), None),
    (ShuffleSplit(5, test_size=0.4, random_state=0), None),
    (TimeSeriesSplit(6), None),
    (GroupKFold(4), GROUPS),
    (StratifiedGroupKFold(4), GROUPS),
    (GroupShuffleSplit(5, test_size=0.4, random_state=0), GROUPS),
]


class Spy(ClassifierMixin, BaseEstimator):
    """Notes which rows it is fitted on, stops on and predicts."""

    def __init__(self, column=0, early_stopping=False):
        self.column = column
        self.early_stopping = early_stopping

    def fit(self, X, y, sample_weight=None, X_val=None, y_val=None, sample_weight_val=None):
        self.classes_ = np.unique(y)
        self.rows_, self.y_, self.weights_ = self._rows(X), y, sample_weight
        self.held_ = None if X_val is None else self._rows(X_val)
        self.held_y_, self.held_weights_ = y_val, sample_weight_val
        self.predicted_ = []
        return self

    def predict_proba(self, X):
        self.predicted_.extend(self._rows(X))
        return np.full((len(X), len(self.classes_)), 1 / len(self.classes_))

    def _rows(self, X):
        return X[:, self.column].astype(int)


class SpyStep(TransformerMixin, BaseEstimator):
    def __init__(self, supervised=False):
        self.supervised = supervised

    def fit(self, X, y=None, sample_weight=None):
        self.rows_, self.weights_ = X[:, 0].astype(int), sample_weight
        return self

    def transform(self, X):
        return X

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.supervised
        return tags


@pytest.mark.parametrize(("cv", "groups"), SPLITTERS, ids=lambda value: type(value).__name__)
def test_random_labels_score_at_chance_at_every_level(cv, groups):
    features, y = X[:, 1:], Y
    if groups is not None:  # The rows of a group are copies, so a split group would score 1.
        features, y = features[groups], y[groups]
    levels = [
        [(f"knn{level}", KNeighborsClassifier(1)), (f"tree{level}", DecisionTreeClassifier())]
        for level in range(3)
    ]
    stack = StackingEnsembler(levels, cv=cv, passthrough=True, score_final=True)
    scores = stack.fit(features, y, groups=groups).scores_
    assert set(scores["level"]) == {0, 1, 2, 3}
    for name in set(scores["model"]):
        assert 0.38 < scores["score"][scores["model"] == name].mean() < 0.62


@pytest.mark.parametrize("stops", [False, True])
@pytest.mark.parametrize(("cv", "groups"), SPLITTERS, ids=lambda value: type(value).__name__)
def test_no_model_predicts_a_row_or_group_that_it_saw(cv, groups, stops):
    levels = [[("first", Spy(0, stops))], [("second", Spy(-1, stops), [0])]]
    stack = StackingEnsembler(levels, cv=cv, test_predictions="fold_average")
    stack.fit(X, Y, groups=groups)
    unit = ROWS if groups is None else groups
    for name, spies in stack.estimators_.items():
        for spy in spies:
            train, test = set(unit[spy.rows_]), set(unit[spy.predicted_])
            assert train and test and not train & test
            assert_array_equal(spy.y_, Y[spy.rows_])
            assert (spy.held_ is not None) == stops
            if stops:
                assert not set(unit[spy.held_]) & (train | test)
                assert 0.07 < len(spy.held_) / (len(spy.held_) + len(spy.rows_)) < 0.13
                assert_array_equal(spy.held_y_, Y[spy.held_])
            if stops and isinstance(cv, TimeSeriesSplit):
                assert max(spy.rows_) < min(spy.held_) <= max(spy.held_) < min(spy.predicted_)
        predicted = np.isin(ROWS, np.concatenate([spy.predicted_ for spy in spies]))
        assert_array_equal(~np.isnan(stack.oof_predictions_[name]).any(axis=1), predicted)


def test_rows_that_no_fold_predicts_train_no_later_level():
    levels = [[("first", Spy())], [("second", Spy(-1))]]
    stack = StackingEnsembler(levels, Spy(-1), cv=TimeSeriesSplit(5), passthrough=[0]).fit(X, Y)
    assert stack.test_predictions_ == "refit"
    assert_array_equal(stack.estimators_["first"][0].rows_, ROWS)
    assert_array_equal(stack.estimators_["second"][0].rows_, ROWS[100:])
    assert_array_equal(stack.final_estimator_.rows_, ROWS[200:])
    assert stack.scores_["fold"].tolist() == [0, 1, 2, 3, 4, 1, 2, 3, 4]
    with pytest.raises(ValueError, match="more splits than there are levels"):
        stack.set_params(cv=[(ROWS[:300], ROWS[300:])]).fit(X, Y)


def test_time_order_is_recognised_in_unsorted_rows():
    by_time = np.random.default_rng(0).permutation(N)
    cv = [(by_time[train], by_time[test]) for train, test in TimeSeriesSplit(5).split(X)]
    stack = StackingEnsembler([("spy", Spy(early_stopping=True))], cv=cv).fit(X, Y)
    assert stack.test_predictions_ == "refit"
    assert set(stack.estimators_["spy"][0].held_) <= set(by_time[500:])


@pytest.mark.parametrize(
    ("cv", "groups", "message"),
    [
        (5, GROUPS, "ignores them.*GroupKFold"),
        (KFold(4), GROUPS, "ignores them"),
        (GroupKFold(4), None, "needs groups.*metadata routing"),
        ([(ROWS[::2], ROWS[1::2])], GROUPS, "groups are both trained on and predicted"),
        ([(ROWS, ROWS[:5])], None, "rows are both trained on and predicted"),
        ([(ROWS, [])], None, "empty"),
        ([(ROWS[:5], [N])], None, "positions among the 600 rows"),
        ([], None, "no folds"),
        ("prefit", None, "a number, a splitter or a list"),
        (GroupKFold(4), GROUPS[1:], "groups has shape"),
    ],
)
def test_folds_that_would_leak_or_lose_groups_are_refused(cv, groups, message):
    with pytest.raises(ValueError, match=message):
        StackingEnsembler([("spy", Spy())], cv=cv).fit(X, Y, groups=groups)


def test_groups_reach_the_stack_through_a_grid_search_and_a_pipeline():
    stack = StackingEnsembler([("spy", Spy())], cv=GroupKFold(3))
    grid = {"stackingensembler__final_estimator__C": [0.1, 1]}
    search = GridSearchCV(
        make_pipeline(SpyStep(), stack), grid, cv=GroupKFold(2), error_score="raise"
    )
    with pytest.raises(ValueError, match="metadata routing"):
        search.fit(X, Y, groups=GROUPS)
    with config_context(enable_metadata_routing=True):
        search.fit(X, Y, groups=GROUPS)
    for spy in search.best_estimator_[-1].estimators_["spy"]:
        assert not set(GROUPS[spy.rows_]) & set(GROUPS[spy.predicted_])


def test_weights_reach_the_last_step_of_each_pipeline():
    model = make_pipeline(SpyStep(), make_pipeline(SpyStep(), Spy(early_stopping=True)))
    stack = StackingEnsembler([("spy", model)], Spy(-1), passthrough=[0])
    stack.fit(X, Y, sample_weight=ROWS + 1)
    fitted = stack.estimators_["spy"][0]
    assert fitted[0].weights_ is None
    assert_array_equal(fitted[1][1].weights_, fitted[1][1].rows_ + 1)
    assert_array_equal(fitted[1][1].held_weights_, fitted[1][1].held_ + 1)
    assert_array_equal(stack.final_estimator_.weights_, ROWS + 1)
    with pytest.raises(TypeError, match=r"'knn'.*does not support sample weights"):
        StackingEnsembler([("knn", KNeighborsClassifier())]).fit(X, Y, sample_weight=ROWS)


def test_weights_follow_the_requests_when_routing_is_on():
    with config_context(enable_metadata_routing=True):
        asks = SpyStep().set_fit_request(sample_weight=True)
        declines = SpyStep().set_fit_request(sample_weight=False)
        models = [
            ("a", make_pipeline(asks, Spy().set_fit_request(sample_weight=False))),
            ("b", make_pipeline(declines, Spy().set_fit_request(sample_weight="other"))),
            ("knn", KNeighborsClassifier()),
        ]
        stack = StackingEnsembler(models, Spy(-1), passthrough=[0])
        stack.fit(X, Y, sample_weight=ROWS + 1, other=ROWS + 2)
        a, b = stack.estimators_["a"][0], stack.estimators_["b"][0]
        assert_array_equal(a[0].weights_, a[0].rows_ + 1)
        assert_array_equal(b[1].weights_, b[1].rows_ + 2)
        assert a[1].weights_ is b[0].weights_ is None
        assert_array_equal(stack.final_estimator_.weights_, ROWS + 1)
        with pytest.raises(TypeError, match="unexpected"):
            stack.fit(X, Y, typo=ROWS)
        with pytest.raises(UnsetMetadataPassedError):
            StackingEnsembler([("spy", Spy())]).fit(X, Y, sample_weight=ROWS)
    with pytest.raises(ValueError, match="metadata routing"):
        stack.fit(X, Y, other=ROWS)


def test_supervised_steps_do_not_see_the_rows_for_early_stopping():
    stopping = make_pipeline(SpyStep(), SpyStep(supervised=True), Spy(early_stopping=True))
    plain = make_pipeline(SpyStep(), SpyStep(supervised=True), Spy())
    fits = StackingEnsembler([("stops", stopping), ("plain", plain)]).fit(X, Y).estimators_
    stops, plain = fits["stops"][0], fits["plain"][0]
    assert stops[0] is plain[0]
    assert_array_equal(stops[1].rows_, stops[2].rows_)
    assert set(plain[1].rows_) == set(stops[1].rows_) | set(stops[2].held_)


@pytest.mark.parametrize("as_final", [False, True])
def test_xgboost_stops_early_at_the_end_of_a_pipeline(as_final, capsys):
    xgboost = pytest.importorskip("xgboost")
    booster = xgboost.XGBClassifier(n_estimators=300, early_stopping_rounds=3, n_jobs=1)
    model = make_pipeline(StandardScaler(), booster)
    y = np.where(X[:, 1] + X[:, 2] * Y > 0, "yes", "no")
    stack = StackingEnsembler([("xgb", model)], booster if as_final else None, cv=3)
    stack.fit(X, y, sample_weight=1 + ROWS % 2)
    boosters = [stack.final_estimator_] if as_final else [m[-1] for m in stack.estimators_["xgb"]]
    assert all(fitted.best_iteration < 100 for fitted in boosters)
    assert stack.score(X, y) > 0.8
    assert capsys.readouterr().out == ""
    with pytest.raises(ValueError, match="too few groups"):
        stack.set_params(cv=GroupKFold(2)).fit(X, y, groups=ROWS % 2)


def test_histogram_boosters_get_validation_rows_only_when_they_stop_early():
    models = [
        (str(setting), HistGradientBoostingClassifier(max_iter=3, early_stopping=setting))
        for setting in (True, False, "auto")
    ]
    fits = StackingEnsembler(models, cv=2).fit(X, Y).estimators_
    assert [fits[name][0].do_early_stopping_ for name, _ in models] == [True, False, False]
    # "auto" does not stop on so few rows, so none of them may be taken from it.
    assert_allclose(fits["auto"][0].predict_proba(X), fits["False"][0].predict_proba(X))


@pytest.mark.parametrize("absent", ["a", "b", "c"])
@pytest.mark.parametrize("kind", ["probabilities", "scores", "xgboost"])
def test_a_class_that_a_fold_lacks_keeps_its_column(absent, kind):
    model = LogisticRegression() if kind == "probabilities" else RidgeClassifier()
    if kind == "xgboost":
        model = pytest.importorskip("xgboost").XGBClassifier(early_stopping_rounds=2, n_jobs=1)
    labels = np.array(["a", "b", "c"])
    y = np.r_[np.repeat(absent, 20), np.tile(labels[labels != absent], 50)]
    features = (y[:, None] == labels).astype(float)
    stack = StackingEnsembler([("m", model)], cv=KFold(3), scoring="neg_log_loss").fit(features, y)
    oof = stack.oof_predictions_["m"]
    assert np.isfinite(oof).all()
    assert_array_equal(labels[oof[20:].argmax(axis=1)], y[20:])
    assert (labels[oof[:40].argmin(axis=1)] == absent).all()
    assert_array_equal(labels[stack.predict_each(features)["m"][20:].argmax(axis=1)], y[20:])
    assert np.isfinite(stack.scores_["score"]).all() == (kind != "scores")


@pytest.mark.parametrize("method", ["predict_proba", "decision_function", "predict"])
def test_a_fold_with_one_class_predicts_that_class(method):
    y = np.r_[np.ones(150, int), Y[150:]]
    stack = StackingEnsembler(
        [("lr", LogisticRegression())], cv=TimeSeriesSplit(3), stack_method=method, log_proba=False
    )
    assert_array_equal(stack.fit(X[:, 1:], y).oof_predictions_["lr"][150:300], 1)


def test_the_final_estimator_may_lack_a_class():
    y = np.r_[np.zeros(20, int), Y[20:] + 1]
    stack = StackingEnsembler([("t", DecisionTreeClassifier())], cv=TimeSeriesSplit(3))
    probabilities = stack.fit(y[:, None], y).predict_proba(y[:, None])
    assert_array_equal(probabilities[:, 0], 0)
    assert_array_equal(stack.predict(y[20:, None]), y[20:])


@pytest.mark.parametrize("labels", [("ham", "spam"), (1, 2), (-1, 1)])
def test_class_weights_are_keyed_by_the_users_labels(labels):
    model = LogisticRegression(class_weight={labels[0]: 9})
    y = np.array(labels)[Y]
    stack = StackingEnsembler([("lr", model)], test_predictions="refit").fit(X[:, 1:], y)
    assert_allclose(
        stack.predict_each(X[:, 1:])["lr"], model.fit(X[:, 1:], y).predict_log_proba(X[:, 1:])
    )


class NotFinite(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.sees_last_row_ = N - 1 in X[:, 0]
        return self

    def predict(self, X):
        return np.full(len(X), 0.0 if self.sees_last_row_ else np.nan)


@pytest.mark.parametrize("n_jobs", [None, 2])
def test_an_error_names_the_model_level_and_fold(n_jobs):
    levels = [[("ridge", Ridge())], [("bad", make_pipeline(StandardScaler(), Ridge(alpha=-1)))]]
    with pytest.raises(ValueError) as caught:
        StackingEnsembler(levels, n_jobs=n_jobs).fit(X, X[:, 1])
    assert "In model 'bad' (level 1, fold " in str(caught.value)
    assert "alpha" in str(caught.value)


def test_predictions_that_are_not_finite_are_an_error():
    with pytest.raises(ValueError, match=r"'nan' \(level 0, fold 2\): predict returned NaN"):
        StackingEnsembler([("nan", NotFinite())], cv=KFold(3)).fit(X, X[:, 1])


@pytest.mark.parametrize("method", ["predict_proba", "predict"])
@pytest.mark.parametrize(
    "options",
    [
        {"eval_metric": "mlogloss", "early_stopping_rounds": 2},
        {"objective": "multi:softprob"},
        {"objective": "multi:softprob", "num_class": 3},
    ],
    ids=str,
)
def test_multiclass_xgboost_takes_a_fold_with_two_classes(options, method):
    booster = pytest.importorskip("xgboost").XGBClassifier(n_estimators=20, n_jobs=1, **options)
    y = np.r_[np.ones(20, int), np.tile([0, 2], 50)]
    stack = StackingEnsembler([("xgb", booster)], cv=KFold(3), stack_method=method, log_proba=False)
    oof = stack.fit(y[:, None], y).oof_predictions_["xgb"]
    if method == "predict":
        assert_array_equal(oof[20:, 0], y[20:])
    else:
        assert_allclose(oof[20:], np.eye(3)[y[20:]], atol=0.1)
        assert_array_equal(oof[:40, 1], 0)


@pytest.mark.parametrize("labels", [("ham", "spam"), (1, 2)])
def test_the_positive_label_is_the_users(labels):
    eager = FixedThresholdClassifier(LogisticRegression(), threshold=0.01, pos_label=labels[0])
    stack = StackingEnsembler([("lr", LogisticRegression())], eager).fit(X, np.array(labels)[Y])
    assert set(stack.predict(X)) == {labels[0]}


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_a_search_among_the_models(routing):
    search = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=LeaveOneGroupOut())
    stack = StackingEnsembler([("search", search)], cv=GroupKFold(2))
    with config_context(enable_metadata_routing=routing):
        stack.fit(X[:, 1:], Y, groups=ROWS % 6)
    assert [fitted.n_splits_ for fitted in stack.estimators_["search"]] == [3, 3]


@pytest.mark.parametrize("gap", [None, np.nan])
def test_missing_groups_are_refused(gap):
    stack = StackingEnsembler([("lr", LogisticRegression())], cv=GroupKFold(2))
    with pytest.raises(ValueError, match="groups has missing values"):
        stack.fit(X, Y, groups=[gap, *map(str, GROUPS[1:])])


@pytest.mark.parametrize("seed", range(5))
def test_early_stopping_never_takes_the_only_group_of_a_class(seed):
    booster = pytest.importorskip("xgboost").XGBClassifier(n_estimators=2, early_stopping_rounds=1)
    groups = ROWS % 6
    y = np.array([0, 0, 0, 1, 2, 3])[groups]
    splits = [
        (np.flatnonzero(groups != group), np.flatnonzero(groups == group)) for group in (0, 3)
    ]
    stack = StackingEnsembler(
        [("xgb", booster)], cv=splits, test_predictions="refit", random_state=seed
    )
    assert stack.fit(X, y, groups=groups).estimators_["xgb"][0].n_classes_ == 4


def test_a_home_made_encoder_does_not_see_the_rows_for_early_stopping():
    class Encoder(TransformerMixin, BaseEstimator):
        def fit(self, X, y):
            self.n_rows_ = len(y)
            return self

        def transform(self, X):
            return X

    booster = pytest.importorskip("xgboost").XGBClassifier(n_estimators=2, early_stopping_rounds=1)
    stack = StackingEnsembler([("xgb", make_pipeline(Encoder(), booster))], cv=2).fit(X, Y)
    assert stack.estimators_["xgb"][0][0].n_rows_ == pytest.approx(0.9 * N / 2, abs=1)
