"""Parameters, containers, columns, the report and scikit-learn's checks."""

import pickle
import warnings
from datetime import date

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.datasets import load_wine
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from sklearn.utils.estimator_checks import check_estimator

from skltext import StackingEnsembler
from skltext._utils.columns import resolve_columns, select_columns

X, Y = load_wine(return_X_y=True)
TEXTS = ["good fun film", "dull bad film", "so good", "bad", "great fun", "dull plot"] * 5
LABELS = ["pos", "neg"] * 15
CLASSIFIERS = [("nb", GaussianNB()), ("tree", DecisionTreeClassifier(max_depth=3))]
REGRESSORS = [("ridge", Ridge(tol=1e-10)), ("tree", DecisionTreeRegressor(max_depth=3))]
SCALED = make_pipeline(MaxAbsScaler(), LogisticRegression())


def text_model(**options):
    return make_pipeline(CountVectorizer(**options), MultinomialNB())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "stack",
    [
        StackingEnsembler(CLASSIFIERS),
        StackingEnsembler(REGRESSORS),
        StackingEnsembler(
            [[("lr", SCALED)], CLASSIFIERS[1:]], cv=2, test_predictions="refit", log_proba=False
        ),
        StackingEnsembler([REGRESSORS[1:], REGRESSORS[:1]], cv=2, passthrough=True),
    ],
    ids=["classifier", "regressor", "two-level classifier", "two-level regressor"],
)
def test_check_estimator(stack):
    results = check_estimator(stack, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


def test_the_kind_follows_the_final_estimator_or_else_the_first_level():
    mixed = [CLASSIFIERS[0], REGRESSORS[0]]
    assert is_classifier(StackingEnsembler([CLASSIFIERS, REGRESSORS[:1]]))
    assert is_regressor(StackingEnsembler(REGRESSORS))
    assert StackingEnsembler(mixed, Ridge()).fit(X, Y).score(X, Y) > 0.8
    names = np.array(["a", "b", "c"])[Y]
    assert StackingEnsembler(mixed, GaussianNB()).fit(X, names).score(X, names) > 0.9
    assert not hasattr(StackingEnsembler(mixed, SVC()), "predict_proba")


def test_models_are_reached_by_name_in_every_level():
    levels = [[("nb", GaussianNB(), [0, 1]), ("svm", LinearSVC())], [("lr", LogisticRegression())]]
    stack = StackingEnsembler(levels)
    stack.set_params(nb=DecisionTreeClassifier(), nb__max_depth=2, svm="drop", lr__C=0.3)
    assert stack.get_params()["lr__C"] == 0.3
    assert isinstance(levels[0][0][1], GaussianNB)
    fitted = clone(stack).fit(X, Y).estimators_
    assert list(fitted) == ["nb", "lr"]
    assert (fitted["nb"][0].max_depth, fitted["nb"][0].n_features_in_) == (2, 2)
    assert list(stack.set_params(lr="drop").fit(X, Y).estimators_) == ["nb"]


@pytest.mark.parametrize(("models", "name"), [(CLASSIFIERS, "C"), (REGRESSORS, "alpha")])
def test_a_grid_tunes_the_default_final_estimator(models, name):
    stack = StackingEnsembler(models, cv=2)
    assert stack.set_params(**stack.get_params()).final_estimator is None
    search = GridSearchCV(stack, {f"final_estimator__{name}": [1e-6, 1e4]}, cv=2)
    search.fit(X[::-1], Y[::-1])
    assert len(set(search.cv_results_["mean_test_score"])) == 2
    [best] = search.best_params_.values()
    assert getattr(search.best_estimator_.final_estimator_, name) == best
    assert stack.final_estimator is None


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("models", [CLASSIFIERS[1:], REGRESSORS[1:]])
def test_the_default_final_estimator_converges_on_columns_in_any_units(models, container):
    wide = container(np.c_[X * 10.0 ** np.arange(13), 1.7e9 + np.arange(len(X)) % 7])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert StackingEnsembler(models, passthrough=True).fit(wide, Y).score(wide, Y) > 0.9


def test_the_default_final_estimators_are_the_stock_ones_on_ordinary_columns():
    stack = StackingEnsembler(CLASSIFIERS).set_params(final_estimator__tol=1e-10).fit(X, Y)
    features = np.hstack(list(stack.oof_predictions_.values()))
    stock = LogisticRegression(solver="newton-cg", tol=1e-10).fit(features, Y)
    ours = stack.final_estimator_
    assert_allclose(ours.predict_proba(features), stock.predict_proba(features), atol=1e-6)


@pytest.mark.parametrize("unit", [1e-6, 1e9])
def test_regression_works_in_any_unit_of_the_target(unit):
    stack = StackingEnsembler([REGRESSORS[0], ("knn", KNeighborsRegressor())])
    assert_allclose(stack.fit(X, Y * unit).predict(X) / unit, stack.fit(X, Y).predict(X), atol=0.1)


@pytest.mark.parametrize("container", ["tuple", "generator", "array", "pandas", "polars"])
def test_raw_text_in_any_container(container):
    def wrap(values):
        if container == "pandas":
            return pytest.importorskip("pandas").Series(values, index=range(99, 69, -1))
        if container == "polars":
            return pytest.importorskip("polars").Series(values)
        return {"tuple": tuple, "generator": iter, "array": np.array}[container](values)

    stack = StackingEnsembler([("nb", text_model())])
    expected = clone(stack).fit(TEXTS, LABELS).predict_proba(TEXTS)
    stack.fit(wrap(TEXTS), LABELS if container == "generator" else wrap(LABELS))
    assert_array_equal(stack.predict_proba(wrap(TEXTS)), expected)


def test_token_lists_are_not_taken_for_a_table():
    stack = StackingEnsembler([("nb", text_model(analyzer=list))])
    stack.fit([text.split() for text in TEXTS], LABELS)
    assert stack.predict([["good"], ["dull", "bad", "plot", "film"]]).tolist() == ["pos", "neg"]
    assert not hasattr(stack, "n_features_in_")


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_models_share_one_table(library):
    module = pytest.importorskip(library)
    data = {"text": TEXTS, "length": list(map(len, TEXTS)), "noise": np.arange(30.0) % 7}
    table = module.DataFrame(data)
    models = [("text", text_model(), "text"), ("numbers", GaussianNB(), ["length", "noise"])]
    stack = StackingEnsembler(models, passthrough=["length"]).fit(table, LABELS)
    alone = StackingEnsembler([("text", text_model())]).fit(TEXTS, LABELS)
    assert_array_equal(stack.oof_predictions_["text"], alone.oof_predictions_["text"])
    assert stack.n_features_in_ == 3
    assert library == "polars" or stack.feature_names_in_.tolist() == list(data)
    assert stack.final_estimator_.n_features_in_ == 5
    shuffled = module.DataFrame({"extra": TEXTS, **dict(reversed(data.items()))})
    restored = pickle.loads(pickle.dumps(stack))
    assert_array_equal(restored.predict_proba(shuffled), stack.predict_proba(table))
    with pytest.raises(ValueError, match=r"'numbers'.*lacks the columns \['noise'\]"):
        stack.predict(table[["text", "length"]])
    with pytest.raises(ValueError, match=r"raw text.*passthrough=\['length'\]"):
        stack.set_params(passthrough=True).fit(table, LABELS)


@pytest.mark.parametrize(
    "key",
    [
        *("b", 1, -1, ["c", "a"], [2, 0], (0, -1), np.array(["b"]), [True, False, True]),
        *(slice("a", "b"), slice("b", None), slice(1)),
        pytest.param(make_column_selector("[bc]"), id="selector"),
    ],
    ids=str,
)
def test_columns_follow_column_transformer(key):
    table = pytest.importorskip("pandas").DataFrame(X[:5, :3], columns=["a", "b", "c"])
    seen = []
    note = FunctionTransformer(lambda part: seen.append(part) or np.zeros((5, 1)))
    ColumnTransformer([("note", note, list(key) if isinstance(key, tuple) else key)]).fit(table)
    columns = resolve_columns(table, key)
    assert select_columns(table, columns).equals(seen[0])
    for other in X[:5, :3], X[:5, :3].tolist():
        assert_array_equal(select_columns(other, columns), seen[0])
    part = select_columns(sparse.csr_array(X[:5, :3]), columns)
    assert_array_equal(part.toarray(), np.reshape(seen[0], (5, -1)))


@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "lil"])
def test_ready_made_matrices_side_by_side(layout):
    counts = CountVectorizer().fit_transform(TEXTS)
    both = sparse.hstack([counts, X[:30]], format=layout)
    width = counts.shape[1]
    models = [("nb", MultinomialNB(), slice(width)), ("lr", SCALED, slice(width, None))]
    stack = StackingEnsembler(models, passthrough=True).fit(both, LABELS)
    alone = StackingEnsembler([("nb", MultinomialNB())]).fit(counts, LABELS)
    assert_allclose(stack.predict_each(both)["nb"], alone.predict_each(counts)["nb"])
    assert stack.final_estimator_.n_features_in_ == 4 + both.shape[1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"estimators": []}, "non-empty list"),
        ({"estimators": [GaussianNB()]}, "non-empty list"),
        ({"estimators": [CLASSIFIERS, []]}, "non-empty list"),
        ({"estimators": [CLASSIFIERS, CLASSIFIERS]}, "unique across all levels"),
        ({"estimators": [("a__b", GaussianNB())]}, "Rename"),
        ({"estimators": [("cv", GaussianNB())]}, "Rename"),
        ({"estimators": [("nb", "drop")]}, "dropped"),
        ({"estimators": [("nb", GaussianNB)]}, "estimator instance"),
        ({"estimators": [CLASSIFIERS[0], REGRESSORS[0]]}, "Pass a final_estimator"),
        ({"estimators": [("nb", GaussianNB(), "name")]}, "'nb'.*no column names"),
        ({"estimators": [("nb", GaussianNB(), [13])]}, "has 13 columns"),
        ({"estimators": [("nb", GaussianNB(), [True])]}, "mask with one entry"),
        ({"estimators": [("nb", GaussianNB(), [])]}, "selects no column"),
        ({"final_estimator": StandardScaler()}, "classifier or a regressor"),
        ({"stack_method": "decision_function"}, "'nb'.*does not implement"),
        ({"stack_method": "transform"}, "stack_method must be one of"),
        ({"test_predictions": "mean"}, "test_predictions must be one of"),
        ({"log_proba": "False"}, "True or False"),
        ({"passthrough": "yes"}, "passthrough must be"),
        ({"scoring": ["accuracy"]}, "scoring must be"),
        ({"scoring": "acuracy"}, "acuracy"),
        ({"validation_fraction": 1}, "validation_fraction"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"memory": 3}, "memory"),
        ({"cv": 1}, "n_splits"),
        ({"cv": KFold}, "cv must be"),
    ],
)
def test_bad_parameters_name_the_cause(options, message):
    stack = StackingEnsembler(**{"estimators": CLASSIFIERS, **options})
    with pytest.raises((ValueError, TypeError), match=message):
        stack.fit(X, Y)
    with pytest.raises(NotFittedError):
        stack.predict(X)


@pytest.mark.parametrize(
    ("data", "y", "options", "message"),
    [
        ("one document", LABELS, {}, "single str"),
        ([], [], {}, "0 samples"),
        (TEXTS, LABELS[1:], {}, "inconsistent numbers"),
        (TEXTS, ["pos"] * 30, {}, "one class"),
        (TEXTS, [None, *LABELS[1:]], {}, "missing"),
        (TEXTS, [np.nan, *LABELS[1:]], {}, "missing"),
        (TEXTS, np.eye(30)[:, :2], {}, "MultiOutputClassifier"),
        (TEXTS, LABELS, {"passthrough": True}, "raw text.*vectorizer"),
        ([text.split() for text in TEXTS], LABELS, {"passthrough": True}, "raw text"),
        (np.full((30, 1), np.nan), LABELS, {"passthrough": True}, "passthrough columns.*NaN"),
        (["12"] * 30, LABELS, {"passthrough": True}, "raw text"),
    ],
)
def test_bad_data_names_the_cause(data, y, options, message):
    with pytest.raises(ValueError, match=message):
        StackingEnsembler([("nb", text_model())], **options).fit(data, y)


@pytest.mark.parametrize("fitted_on", [X, X.tolist()], ids=["array", "list"])
@pytest.mark.parametrize("wide", [np.c_[Y, X], np.c_[Y, X].tolist()], ids=["array", "list"])
def test_columns_are_not_picked_from_a_table_of_another_width(fitted_on, wide):
    stack = StackingEnsembler([("nb", GaussianNB(), [0, 1])]).fit(fitted_on, Y)
    assert_array_equal(stack.predict(X.tolist()), stack.predict(X))
    with pytest.raises(ValueError, match="14 features"):
        stack.predict(wide)


def test_a_prediction_does_not_copy_the_weights_of_a_sparse_model():
    stack = StackingEnsembler([("nb", text_model())], test_predictions="refit", log_proba=False)
    stack.fit(TEXTS, LABELS)
    assert stack.estimators_["nb"][0][-1].feature_log_prob_.T.flags.c_contiguous
    alone = text_model().fit(TEXTS, LABELS).predict_proba(TEXTS)
    assert_array_equal(stack.predict_each(TEXTS)["nb"], alone[:, 1:])


@pytest.mark.parametrize("models", [CLASSIFIERS, REGRESSORS])
def test_a_scorer_may_call_score(models):
    stack = StackingEnsembler(models, scoring=lambda model, X, y: model.score(X, y)).fit(X, Y)
    default = StackingEnsembler(models).fit(X, Y)
    assert_allclose(stack.scores_["score"], default.scores_["score"], equal_nan=False)


def test_dates_cannot_be_passed_through():
    with pytest.raises(TypeError, match="Name the numeric columns"):
        StackingEnsembler(CLASSIFIERS, passthrough=True).fit([[1, date(2020, 1, 1)]] * 30, LABELS)


def test_a_scorer_gets_the_real_labels_and_rows():
    def scorer(model, rows, y):
        return np.mean(model.predict(rows) == y) + set(rows).issubset(TEXTS) + ("pos" in y)

    stack = StackingEnsembler([("nb", text_model())], scoring=scorer).fit(TEXTS, LABELS)
    assert_array_equal(stack.scores_["score"], 3)
    with pytest.warns(UserWarning, match="score of 'nb' in fold . is NaN.*pos_label"):
        stack.set_params(scoring="f1").fit(TEXTS, LABELS)


@pytest.mark.parametrize("verbose", [False, True])
def test_progress_bar(verbose, capsys):
    StackingEnsembler(CLASSIFIERS, cv=3, verbose=verbose).fit(X, Y)
    shown = capsys.readouterr().err
    assert "7/7" in shown if verbose else not shown


def test_plot_shows_every_score_and_correlation_under_the_users_names(tmp_path):
    pytest.importorskip("matplotlib").use("Agg")
    names = ["nb", "tree", r"$\costs$"]
    stack = StackingEnsembler([CLASSIFIERS, [(names[2], LinearSVC())]], scoring="neg_log_loss")
    figure = stack.fit(X, Y).plot()
    figure.savefig(tmp_path / "stack.png")
    scores, errors = figure.axes[:2]
    assert [label.get_text() for label in scores.get_yticklabels()] == names
    assert_array_equal(scores.lines[0].get_xdata(), stack.scores_["score"][:5])
    assert [text.get_text() for text in scores.texts] == ["no score"]
    assert_array_equal(errors.images[0].get_array(), stack.error_correlation_)
