"""What holds for every estimator."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from instances import NUMERIC, TEXT, TEXT_TO_MATRIX, TEXT_TO_TEXT, label
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline, make_union
from sklearn.utils.estimator_checks import check_estimator

import skltext
from skltext import TokenVectorizer, TweetTokenizer
from skltext.datasets import load_sentence_polarity
from skltext.testing import check_text_estimator

pytestmark = [
    pytest.mark.filterwarnings("ignore:Low coverage"),
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning"),
]

CORPUS = load_sentence_polarity()
MESSY = ["RT @ann: LOVED it's sooo good :D http://t.co/Ab #BestDay", "don’t 😂😂 <br/>3.5", None]
TEXTS, LABELS = [*CORPUS.data[:150], *MESSY], [*CORPUS.target[:150], 1, 0, 0]
STEPS = TEXT_TO_TEXT + TEXT_TO_MATRIX


def to_matrix(step):
    """The step, with a vectorizer after it if it needs one."""
    return make_pipeline(clone(step), *[TokenVectorizer()] * (step in TEXT_TO_TEXT))


def dense(X):
    return X.toarray() if sparse.issparse(X) else np.asarray(X)


def test_every_public_estimator_is_listed():
    public = [getattr(skltext, name) for name in skltext.__all__]
    classes = {c for c in public if isinstance(c, type) and issubclass(c, BaseEstimator)}
    assert classes == {type(estimator) for estimator in TEXT + NUMERIC}


@pytest.mark.parametrize("estimator", STEPS + NUMERIC, ids=label)
def test_check_estimator(estimator):
    assert "passed" in {result["status"] for result in check_estimator(estimator)}


@pytest.mark.parametrize("estimator", TEXT, ids=label)
def test_check_text_estimator(estimator):
    assert len(check_text_estimator(estimator)) > 40


@pytest.mark.parametrize("step", STEPS, ids=label)
def test_strings_and_token_lists_end_in_the_same_matrix(step):
    strings, lists = (
        make_pipeline(TweetTokenizer(output=output), to_matrix(step)).fit_transform(TEXTS)
        for output in ("text", "tokens")
    )
    assert_allclose(dense(strings), dense(lists))
    assert_allclose(dense(strings), dense(to_matrix(step).fit_transform(TEXTS)))


@pytest.mark.parametrize("step", STEPS, ids=label)
@pytest.mark.parametrize("columns", ["text", ["text"]], ids=str)
def test_in_a_column_transformer_and_a_feature_union(step, columns):
    pd = pytest.importorskip("pandas")
    from sklearn.compose import ColumnTransformer

    union = make_union(to_matrix(step), TokenVectorizer(max_features=5))
    table = ColumnTransformer([("text", union, columns)], remainder="passthrough")
    X = table.fit_transform(pd.DataFrame({"text": TEXTS, "number": 1.0}))
    alone = dense(to_matrix(step).fit_transform(TEXTS))
    assert X.shape[1] == alone.shape[1] + 6 == len(table.get_feature_names_out())
    assert_allclose(dense(X)[:, :-6], alone)


def test_a_grid_search_over_the_steps_in_two_processes():
    model = Pipeline([("features", "passthrough"), ("model", LogisticRegression())])
    grid = {"features": [to_matrix(step) for step in STEPS]}
    here, workers = (
        GridSearchCV(model, grid, cv=2, n_jobs=n_jobs, error_score="raise").fit(TEXTS, LABELS)
        for n_jobs in (1, 2)
    )
    assert_allclose(workers.cv_results_["mean_test_score"], here.cv_results_["mean_test_score"])


@pytest.mark.parametrize("step", STEPS, ids=label)
def test_one_fitted_step_serves_several_threads(step):
    model = to_matrix(step).fit(TEXTS)
    batches = [CORPUS.data[start : start + 50] for start in range(0, 800, 50)]
    fresh = pickle.loads(pickle.dumps(model))
    with ThreadPoolExecutor(4) as pool:
        for batch, result in zip(batches, pool.map(fresh.transform, batches), strict=True):
            assert_allclose(dense(result), dense(model.transform(batch)))


@pytest.mark.parametrize("step", STEPS, ids=label)
def test_a_dask_series_is_transformed_lazily_by_partition(step):
    dd = pytest.importorskip("dask.dataframe")
    import pandas as pd

    model = to_matrix(step).fit(TEXTS)
    lazy = model.transform(dd.from_pandas(pd.Series(TEXTS, name="text"), npartitions=3))
    assert lazy.npartitions == 3
    assert_allclose(dense(lazy.compute(scheduler="sync")), dense(model.transform(TEXTS)))
