"""Matrices with fields, and text beside ids."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.compose import ColumnTransformer, make_column_selector
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skltext import FFMClassifier, FFMRegressor, TokenVectorizer

FIELDS = [0, 0, 1, 1, 2, 2]


@pytest.fixture
def matrix():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 6)) * (rng.random((2000, 6)) < 0.6)
    return X, X[:, 0] * X[:, 2] + X[:, 5]


def fit(X, y, **params):
    return FFMRegressor(**{"fields": FIELDS, "max_iter": 15, "random_state": 0, **params}).fit(X, y)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array])
def test_sparse_and_dense_agree(matrix, form):
    X, y = matrix
    assert_array_equal(fit(form(X), y).predict(form(X)), fit(X, y).predict(X))


@pytest.mark.parametrize("scales", [1, 1e-12, 1e30, [1e6, 1, 1, 1e3, 1, 1]])
def test_values_of_any_scale(matrix, scales):
    X, y = matrix
    assert fit(X * scales, y).score(X * scales, y) > 0.97


def test_a_sparse_matrix_alone_is_a_factorization_machine(matrix):
    X, y = sparse.csr_array(matrix[0]), matrix[1]
    model = fit(X, y, fields=None)
    assert model.latent_vectors_.shape == (6, 1, 4)
    assert model.score(X, y) > 0.95


def test_repeated_and_unsorted_entries_are_added_without_changing_x(matrix):
    model = fit(*matrix)
    X = sparse.csr_array(([1.0, 2.0, 0.5], [2, 0, 2], [0, 3]), (1, 6))
    assert_array_equal(model.predict(X), model.predict([[2, 0, 1.5, 0, 0, 0]]))
    assert X.indices.tolist() == [2, 0, 2]


def test_empty_rows_and_huge_values_stay_finite(matrix):
    X, y = matrix
    X[:50], X[50] = 0, 1e300
    model = fit(X, y)
    assert np.isfinite(model.predict(X)).all()
    assert model.predict(X[:1])[0] == pytest.approx(model.intercept_)


def test_blocks_of_a_large_matrix_give_the_same_scores(matrix):
    X, y = matrix
    model = fit(X, y, n_jobs=2)
    large = sparse.csr_array(np.tile(X, (200, 1)))
    assert_array_equal(model.predict(large), np.tile(model.predict(X), 200))


@pytest.mark.parametrize(
    ("array", "value", "message"),
    [
        ("indices", 6, "not a valid CSR"),
        ("indices", -1, "not a valid CSR"),
        ("indptr", 10**6, "not a valid CSR"),
        ("data", np.nan, "NaN or infinity"),
    ],
)
def test_damaged_matrices(matrix, array, value, message):
    X, y = sparse.csr_array(matrix[0]), matrix[1]
    model = fit(X, y)
    getattr(X, array)[5] = value
    for call in (lambda: model.predict(X), lambda: fit(X, y)):
        with pytest.raises(ValueError, match=message):
            call()


@pytest.mark.parametrize(("form", "array"), [("csc", "indices"), ("csc", "indptr"), ("coo", "row")])
def test_damaged_matrices_never_reach_scipys_conversion(matrix, form, array):
    X = sparse.csr_array(matrix[0]).asformat(form)
    getattr(X, array)[3] = 10**9
    with pytest.raises(ValueError, match=f"not a valid {form.upper()}"):
        fit(X, matrix[1])


def test_too_many_columns_are_refused_before_any_work_on_them():
    X = sparse.csr_array(([1.0, 1.0], [0, 5], [0, 1, 2]), (2, 2**40))
    with pytest.raises(MemoryError, match=r"takes [\d,.]+ GB.*n_buckets"):
        fit(X, [0, 1], fields=None)
    with pytest.raises(MemoryError, match="Hash them into fewer"):
        fit(X, [0, 1], fields=None, n_buckets=64)


def test_bad_fields(matrix):
    with pytest.raises(ValueError, match="all integers or all strings"):
        fit(*matrix, fields=[0, None] * 3)
    with pytest.raises(ValueError, match="must be a ColumnTransformer"):
        fit(matrix[0][:, :1], matrix[1], fields=make_pipeline(StandardScaler()))
    with pytest.raises(ValueError, match="each of the 6 columns"):
        fit(*matrix, fields=[0, 1])
    with pytest.raises(ValueError, match="column_kinds is for raw tables"):
        fit(*matrix, column_kinds={0: "drop"})
    with pytest.raises(ValueError, match="leave fields=None"):
        fit([["a"] * 6] * 2, [0, 1])
    with pytest.raises(TypeError, match="same kind of input"):
        fit(*matrix, fields=None).predict(sparse.csr_array(matrix[0]))


@pytest.fixture
def ads():
    pd = pytest.importorskip("pandas")
    rng = np.random.default_rng(0)
    user, topic = rng.integers(2, size=(2, 1000))
    title = [f"{['red', 'blue'][t]} offer word{i}" for i, t in enumerate(topic)]
    X = pd.DataFrame(
        {"title": title, "user": np.array(["ann", "bo"])[user], "age": rng.random(1000)}
    )
    return X, user ^ topic


@pytest.mark.parametrize(
    "passed", [["user"], [1], slice("user", "user"), [False, True, False], "remainder", "selector"]
)
def test_text_interacts_with_a_raw_column(ads, passed):
    X, y = ads
    steps = [("words", TokenVectorizer(), "title"), ("age", StandardScaler(), ["age"])]
    if passed == "remainder":
        fields = ColumnTransformer(steps, remainder="passthrough")
    else:
        passed = make_column_selector("user") if passed == "selector" else passed
        fields = ColumnTransformer([*steps, ("raw", "passthrough", passed)])
    with config_context(transform_output="pandas"):
        model = FFMClassifier(fields=fields, max_iter=20, random_state=0).fit(X[:800], y[:800])
        assert model.score(X[800:], y[800:]) > 0.98
    assert model.field_names_.tolist() == ["user", "words", "age"]
    assert {"user=ann", "words=red", "age=age"} <= set(model.feature_names_)
    assert not hasattr(fields, "transformers_")


def test_the_transformer_never_sees_validation_rows(ads):
    X, y = ads
    model = FFMClassifier(fields=ColumnTransformer([("words", CountVectorizer(), "title")]))

    def n_rows_seen():
        return len(model.fields_.named_transformers_["words"].vocabulary_) - 3

    model.fit(X, y)
    assert n_rows_seen() == pytest.approx(900, abs=2)
    model.fit(X[:700], y[:700], X_val=X[700:], y_val=y[700:])
    assert n_rows_seen() == 700


def test_a_transformer_that_only_passes_columns_through(ads):
    fields = ColumnTransformer([("raw", "passthrough", ["age", "user"])])
    assert FFMClassifier(fields=fields).fit(*ads).field_names_.tolist() == ["user", "age"]


def test_transformers_on_polars(ads):
    pl = pytest.importorskip("polars")
    X, y = ads
    fields = ColumnTransformer([("words", TokenVectorizer(), 0)], remainder="passthrough")
    model = FFMClassifier(fields=fields, max_iter=3, random_state=0)
    other = pl.DataFrame(X.to_dict("list"))
    assert_allclose(model.fit(other, y).predict_proba(other), model.fit(X, y).predict_proba(X))


def test_an_encoder_that_fails_on_held_out_rows_gets_a_note(ads):
    fields = ColumnTransformer([("ids", OneHotEncoder(), ["title"])])
    with pytest.raises(ValueError, match="held out for early stopping"):
        FFMClassifier(fields=fields).fit(*ads)
