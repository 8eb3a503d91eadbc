"""scikit-learn's stackers and plain loops over the folds are the oracles."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_classification, make_regression
from sklearn.ensemble import RandomForestClassifier, StackingClassifier, StackingRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.metrics import get_scorer
from sklearn.model_selection import (
    KFold,
    RepeatedKFold,
    StratifiedKFold,
    cross_val_predict,
    cross_val_score,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skltext import StackingEnsembler

CV = KFold(3, shuffle=True, random_state=1)
LIKE_SKLEARN = {"cv": CV, "test_predictions": "refit", "log_proba": False}


def classes(n_classes=3):
    X, y = make_classification(150, 8, n_informative=5, n_classes=n_classes, random_state=0)
    return X, np.array(["cat", "dog", "eel", "fox"])[y]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("stack_method", ["auto", "predict"])
@pytest.mark.parametrize("passthrough", [False, "dense", "sparse"])
def test_equals_stacking_classifier(n_classes, stack_method, passthrough):
    X, y = classes(n_classes)
    X = sparse.csr_array(X) if passthrough == "sparse" else X
    models = [
        ("lr", make_pipeline(MaxAbsScaler(), LogisticRegression())),
        ("svm", make_pipeline(MaxAbsScaler(), SVC())),
        ("off", "drop"),
        ("forest", RandomForestClassifier(3, random_state=0)),
    ]
    final = LogisticRegression(solver="newton-cg")
    options = {"stack_method": stack_method, "passthrough": bool(passthrough)}
    ours = StackingEnsembler(models, final, **LIKE_SKLEARN, **options).fit(X, y)
    theirs = StackingClassifier(models, final, cv=CV, **options).fit(X, y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-8)
    assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=1e-8)
    assert_array_equal(ours.predict(X), theirs.predict(X))
    assert ours.score(X, y) == theirs.score(X, y)


@pytest.mark.parametrize("passthrough", [False, True])
def test_equals_stacking_regressor_with_weights(passthrough):
    X, y = make_regression(90, 5, noise=5, random_state=0)
    weights = np.random.default_rng(0).uniform(0, 3, 90)
    models = [("ridge", Ridge()), ("tree", DecisionTreeRegressor(max_depth=3, random_state=0))]
    ours = StackingEnsembler(models, Ridge(), passthrough=passthrough, **LIKE_SKLEARN)
    theirs = StackingRegressor(models, Ridge(), passthrough=passthrough, cv=CV)
    expected = theirs.fit(X, y, sample_weight=weights).predict(X)
    assert_allclose(ours.fit(X, y, sample_weight=weights).predict(X), expected, atol=1e-8)
    assert not hasattr(ours, "predict_proba")


def test_equals_stacking_classifier_on_single_precision_xgboost():
    xgboost = pytest.importorskip("xgboost")
    X, y = classes()
    models = [("xgb", xgboost.XGBClassifier(n_estimators=5, subsample=0.7, n_jobs=1))]
    ours = StackingEnsembler(models, LogisticRegression(), **LIKE_SKLEARN).fit(X, y)
    theirs = StackingClassifier(models, LogisticRegression(), cv=CV).fit(X, y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-8)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_fold_average_is_the_mean_of_clipped_logs(n_classes):
    X, y = classes(n_classes)
    tree = DecisionTreeClassifier(max_depth=3, random_state=0)
    stack = StackingEnsembler([("tree", tree)], cv=CV).fit(X, y)
    fits = [clone(tree).fit(X[train], y[train]) for train, _ in CV.split(X)]
    logs = [np.log(np.clip(fit.predict_proba(X), 1e-7, 1)) for fit in fits]
    assert stack.test_predictions_ == "fold_average"
    assert_allclose(stack.predict_each(X)["tree"], np.mean(logs, axis=0))
    assert_allclose(stack.predict_proba(X), stack.final_estimator_.predict_proba(np.mean(logs, 0)))
    for ours, theirs in zip(stack.estimators_["tree"], fits, strict=True):
        assert_array_equal(ours.predict_proba(X), theirs.predict_proba(X))


def test_predicted_classes_are_put_to_a_vote():
    X, y = classes(4)
    stack = StackingEnsembler([("t", DecisionTreeClassifier())], stack_method="predict").fit(X, y)
    new = np.random.default_rng(0).normal(size=(50, 8))
    votes = np.array([fit.predict(new) for fit in stack.estimators_["t"]]).T
    assert_array_equal(stack.predict_each(new)["t"][:, 0], [np.bincount(v).argmax() for v in votes])


def test_an_integer_cv_is_shuffled_and_stratified():
    X, y = classes()
    stack = StackingEnsembler([("nb", GaussianNB())], cv=4, log_proba=False).fit(X, y)
    folds = StratifiedKFold(4, shuffle=True, random_state=0)
    expected = cross_val_predict(GaussianNB(), X, y, cv=folds, method="predict_proba")
    assert_allclose(stack.oof_predictions_["nb"], expected)
    assert not np.allclose(
        stack.set_params(random_state=1).fit(X, y).oof_predictions_["nb"], expected
    )


def test_repeated_folds_are_averaged():
    X, y = make_regression(60, 4, noise=9, random_state=0)
    cv = RepeatedKFold(n_splits=3, n_repeats=2, random_state=0)
    splits = list(cv.split(X))
    repeats = [cross_val_predict(Ridge(), X, y, cv=half) for half in (splits[:3], splits[3:])]
    stack = StackingEnsembler([("ridge", Ridge())], cv=cv).fit(X, y)
    assert_allclose(stack.oof_predictions_["ridge"][:, 0], np.mean(repeats, axis=0))


def test_two_levels_equal_a_loop_over_the_same_folds():
    X, y = make_regression(90, 5, noise=5, random_state=0)
    tree = DecisionTreeRegressor(max_depth=3, random_state=0)
    levels = [[("a", Ridge()), ("b", tree)], [("c", Ridge(50)), ("d", Ridge(), [0])]]
    stack = StackingEnsembler(levels, Ridge(), passthrough=[3, 4], **LIKE_SKLEARN).fit(X, y)

    def level(*parts):
        oof = [cross_val_predict(model, train, y, cv=CV) for model, train, _ in parts]
        new = [clone(model).fit(train, y).predict(new) for model, train, new in parts]
        return np.transpose(oof), np.transpose(new)

    oof, new = level((Ridge(), X, X), (tree, X, X))
    oof, new = level(
        (Ridge(50), np.c_[oof, X[:, 3:]], np.c_[new, X[:, 3:]]),
        (Ridge(), np.c_[oof, X[:, 0]], np.c_[new, X[:, 0]]),
    )
    assert list(stack.oof_predictions_) == list(stack.predict_each(X)) == ["a", "b", "c", "d"]
    expected = Ridge().fit(np.c_[oof, X[:, 3:]], y).predict(np.c_[new, X[:, 3:]])
    assert_allclose(stack.predict(X), expected)


@pytest.mark.parametrize("scoring", [None, "neg_log_loss", "roc_auc", "f1_macro"])
def test_scores_equal_cross_val_score(scoring):
    X, y = classes(2)
    models = {"nb": GaussianNB(), "ridge": RidgeClassifier()}
    scores = StackingEnsembler(list(models.items()), cv=CV, scoring=scoring).fit(X, y).scores_
    assert list(scores) == ["model", "level", "fold", "score", "fit_time"]
    assert scores["fold"].tolist() == [0, 1, 2] * 2
    assert (scores["fit_time"] > 0).all()
    for name, model in models.items():
        ours = scores["score"][scores["model"] == name]
        if (name, scoring) == ("ridge", "neg_log_loss"):
            assert np.isnan(ours).all()
        else:
            assert_allclose(ours, cross_val_score(model, X, y, cv=CV, scoring=scoring))


def test_scores_are_weighted_and_can_include_the_final_estimator():
    X, y = make_regression(60, 4, noise=30, random_state=0)
    weights = np.arange(60.0)
    stack = StackingEnsembler([("ridge", Ridge())], Ridge(), cv=CV, score_final=True)
    stack.fit(X, y, sample_weight=weights)
    expected = []
    for features in X, stack.oof_predictions_["ridge"]:
        for train, test in CV.split(X):
            fit = Ridge().fit(features[train], y[train], weights[train])
            expected.append(
                get_scorer("r2")(fit, features[test], y[test], sample_weight=weights[test])
            )
    assert_allclose(stack.scores_["score"], expected)
    assert stack.scores_["model"].tolist() == ["ridge"] * 3 + ["final_estimator"] * 3
    assert stack.scores_["level"].tolist() == [0] * 3 + [1] * 3


def test_error_correlation_is_that_of_the_residuals():
    X, y = make_regression(60, 4, noise=30, random_state=0)
    stack = StackingEnsembler([("a", Ridge()), ("b", DecisionTreeRegressor())]).fit(X, y)
    residuals = np.hstack(list(stack.oof_predictions_.values())).T - y
    assert_allclose(stack.error_correlation_, np.corrcoef(residuals))
