"""How raw tables become fields and features."""

import datetime
import io
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from skltext import FFMClassifier, FFMRegressor
from skltext.ffm._cells import Cells, objects, to_keys

pd = pytest.importorskip("pandas")


def keys(*values):
    return to_keys(Cells(objects(values))).tolist()


def fit(X, y=None, **params):
    y = np.arange(len(X)) % 3 if y is None else y
    return FFMRegressor(**{"max_iter": 3, "random_state": 0, **params}).fit(X, y)


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    n = 5000
    X = pd.DataFrame(
        {
            "site": rng.choice(["news", "shop", "新闻", None], n),
            "userId": rng.geometric(0.05, n),
            "big": rng.choice([2**60 + 1, 2**60 + 2], n),
            "mobile": rng.random(n) < 0.5,
            "price": np.where(rng.random(n) < 0.1, np.nan, rng.lognormal(size=n)),
            "visits": rng.lognormal(2, 1.5, n).astype(int),
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(10**7, size=n), "s"),
            "tags": [rng.choice(list("abcd"), size).tolist() for size in rng.integers(4, size=n)],
            "empty": np.nan,
            "constant": "x",
        }
    )
    return X, fit(X, rng.normal(size=n))


def test_kinds_follow_the_values(table):
    assert table[1].column_kinds_ == {
        **dict.fromkeys(["site", "userId", "big", "mobile"], "categorical"),
        **dict.fromkeys(["price", "visits"], "numeric"),
        **dict.fromkeys(["empty", "constant"], "drop"),
        "when": "datetime",
        "tags": "multi-valued",
    }
    assert table[1].field_names_.tolist()[-4:] == ["when", "when:hour", "when:weekday", "tags"]


@pytest.mark.parametrize("gap", [False, True])
@pytest.mark.parametrize(
    ("draw", "kind"),
    [
        (lambda rng, n: rng.integers(1000, size=n), "categorical"),
        (lambda rng, n: rng.integers(2**40, size=n), "categorical"),
        (lambda rng, n: (1000 ** rng.random(n)).astype(int), "categorical"),
        (lambda rng, n: rng.permutation(5000)[rng.zipf(1.3, n) % 5000], "categorical"),
        (lambda rng, n: rng.integers(5, size=n), "categorical"),
        (lambda rng, n: rng.geometric(0.02, n), "numeric"),
        (lambda rng, n: rng.lognormal(8, 1, n).round(), "numeric"),
        (lambda rng, n: rng.integers(5, size=n) / 2, "numeric"),
    ],
)
def test_ids_are_told_from_counts_whatever_the_dtype(draw, kind, gap):
    column = draw(np.random.default_rng(0), 10_000)
    column = np.r_[column, np.nan] if gap else column
    assert fit(column[:, None], max_iter=1).column_kinds_ == {0: kind}


@pytest.mark.parametrize(
    "same",
    [
        (5, 5.0, "5", "5.0", np.int8(5), np.float32(5), Decimal(5), b"5"),
        (None, np.nan, pd.NA, pd.NaT, "", "NaN", np.float32("nan"), np.datetime64("NaT", "s")),
        (True, 1, "True", "true", np.True_),
        (0.1, "0.1", np.float32(0.1)),
        (datetime.date(2024, 1, 2), pd.Timestamp("2024-01-02"), "2024-01-02"),
    ],
)
def test_spellings_of_one_value(same):
    assert len(set(keys(*same))) == 1


def test_different_values_have_different_keys():
    values = ["7", "007", "7.5", "-7", "7 ", "a", "A", "a\0", "NA", "", "0", "-", "\ud800", "1e3"]
    values += ["Nan"]
    assert len(set(keys(*values))) == len(values)


@given(st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1))
def test_an_integer_and_its_digits_agree(numbers):
    assert to_keys(Cells(np.array(numbers))).tolist() == keys(*map(str, numbers))


@pytest.mark.parametrize("n_rows", [1, 20, 100, 5000])
def test_every_container_and_batch_size_gives_the_same_predictions(table, n_rows):
    pl = pytest.importorskip("polars")
    X, model = table
    expected = model.predict(X)[:n_rows]
    X = X[:n_rows]
    as_objects = X.astype(object).where(X.notna(), None)
    in_polars = pl.DataFrame(as_objects.to_dict("list"), strict=False)
    others = [
        X,
        as_objects,
        X.convert_dtypes(),
        X.astype({"site": "category", "userId": float, "visits": str, "when": str}),
        X.assign(when=X["when"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")),
        in_polars,
        in_polars.with_columns(pl.col("site").cast(pl.String).cast(pl.Categorical)),
    ]
    for other in others:
        assert_allclose(model.predict(other), expected, rtol=1e-6)
    with pytest.warns(UserWarning, match="feature names"):
        assert_allclose(model.predict(as_objects.to_numpy().tolist()), expected, rtol=1e-6)


def test_a_table_read_again_gives_the_same_model(table):
    pl = pytest.importorskip("polars")
    X = table[0].drop(columns="tags")
    text = X.to_csv(index=False)
    expected = fit(X).predict(X)
    for again in pd.read_csv(io.StringIO(text)), pl.read_csv(text.encode()):
        assert_allclose(fit(again).predict(again), expected, atol=1e-5)


def test_rare_and_unseen_values_share_a_trained_feature():
    X = pd.DataFrame({"site": ["usual"] * 500 + [f"once{i}" for i in range(300)] + [None] * 200})
    model = fit(X, [0] * 500 + [10] * 300 + [5] * 200, max_iter=30)
    assert set(model.feature_names_) == {"site=<rare>", "site=usual", "site=<missing>"}
    rare, unseen, missing = model.predict(pd.DataFrame({"site": ["once1", "never", np.nan]}))
    assert rare == unseen == pytest.approx(10, abs=0.3)
    assert missing == pytest.approx(5, abs=0.3)


def test_bins_are_never_rare_and_extremes_are_clipped():
    x = np.random.default_rng(0).normal(size=(2000, 1))
    model = fit(x, np.sin(x[:, 0]), min_frequency=10_000, max_iter=30)
    assert model.score(x, np.sin(x[:, 0])) > 0.99
    assert_array_equal(model.predict([[1e308], [np.inf]]), model.predict([[x.max()]] * 2))


def test_a_separator_gives_the_same_as_lists(table):
    lists = table[0][["site", "tags"]]
    joined = lists.assign(tags=lists["tags"].map(" | ".join))
    model = fit(joined, column_kinds={"tags": ("multi-valued", "|")})
    assert model.column_kinds_["tags"] == ("multi-valued", "|")
    assert_array_equal(model.predict(joined), fit(lists).predict(lists))


def test_hours_and_weekdays_are_learned(table):
    X = table[0][["when"]]
    y = (X["when"].dt.hour == 3) + 2.0 * (X["when"].dt.day_of_week == 6)
    model = fit(X, y, max_iter=20)
    assert model.score(X, y) > 0.98
    strongest = model.feature_names_[model.linear_weights_.argsort()[-2:]]
    assert set(strongest) == {"when:hour=3", "when:weekday=6"}


def test_a_category_dtype_is_categorical_whatever_it_holds(table):
    X = table[0][["visits", "price"]].astype("category")
    assert set(fit(X).column_kinds_.values()) == {"categorical"}


def test_a_column_of_strings_and_numbers_can_be_fitted():
    X = pd.DataFrame({"code": ["007", "007", 7, "7", 12]})
    assert set(fit(X).feature_names_) == {"code=<rare>", "code=007", "code=7"}


def test_column_kinds_override(table):
    kinds = {"userId": "numeric", "visits": "categorical", 0: "drop"}
    chosen = fit(table[0], column_kinds=kinds).column_kinds_
    assert (chosen["userId"], chosen["visits"], chosen["site"]) == (
        "numeric",
        "categorical",
        "drop",
    )
    assert fit(table[0], column_kinds=chosen).column_kinds_ == chosen


@pytest.mark.parametrize(
    ("kinds", "message"),
    [
        ({"sight": "drop"}, "'sight', which is not a column"),
        ({"site": "text"}, "must be one of"),
        (["drop"], "must be a dict"),
        ({"site": "numeric"}, "column 'site', a number is expected"),
        ({"site": "datetime"}, "column 'site', a time is expected"),
        ({"site": "multi-valued"}, "column 'site'.*needs their separator"),
        ({"tags": "categorical"}, "column 'tags'.*multi-valued"),
    ],
)
def test_bad_kinds(table, kinds, message):
    with pytest.raises(ValueError, match=message):
        fit(table[0], column_kinds=kinds)


@pytest.mark.parametrize("n_rows", [1, 100])
def test_text_in_a_numeric_column_names_the_column(table, n_rows):
    with pytest.raises(ValueError, match=r"column 'price'.*'cheap'"):
        table[1].predict(table[0][:n_rows].assign(price="cheap"))


@pytest.mark.parametrize("n_rows", [1, 100])
def test_strings_that_were_read_as_numbers(n_rows):
    X = pd.DataFrame({"zip": ["00123", "00456", "78900"] * 50})
    for n_buckets in (None, 64):
        with pytest.raises(ValueError, match=r"'zip'.*dtype=str"):
            fit(X, n_buckets=n_buckets).predict(X[:n_rows].astype(int))
    with pytest.warns(UserWarning, match=r"'zip'.*dtype=str"):
        fit("z" + X).predict(X[:n_rows].astype(int))


@pytest.mark.parametrize("n_rows", [1, 100])
@pytest.mark.parametrize("n_buckets", [None, 64])
@pytest.mark.parametrize("form", ["pandas", "polars", "array"])
def test_numbers_that_arrive_as_padded_strings(n_rows, n_buckets, form):
    numbers = {"zip": [123, 456, 78900] * 50, "version": [1.5, 2.0, 3.25] * 50}
    strings = {"zip": ["00123", "00456", "78900"] * 50, "version": ["1.50", "2.00", "3.25"] * 50}
    frame = pytest.importorskip("polars" if form == "polars" else "pandas").DataFrame
    X, later = (frame(t).to_numpy() if form == "array" else frame(t) for t in (numbers, strings))
    model = fit(X, n_buckets=n_buckets, column_kinds={0: "categorical", 1: "categorical"})
    assert_array_equal(model.predict(later[:n_rows]), model.predict(X[:n_rows]))


@pytest.mark.filterwarnings("error")
def test_numbers_that_match_strings_and_all_missing_columns_are_quiet():
    X = pd.DataFrame({"code": ["1", "2", "other"] * 50})
    model = fit(X)
    assert_array_equal(model.predict(X[:2].astype(int)), model.predict(X[:2]))
    assert np.isfinite(model.predict(X.assign(code=np.nan))).all()


def test_a_table_with_nothing_to_learn_from_predicts_the_prior():
    X = pd.DataFrame({"a": [1] * 1000, "b": None})
    model = FFMClassifier(random_state=0).fit(X, np.arange(1000) % 4 == 0)
    assert_allclose(model.predict_proba(X[:1]), [[0.75, 0.25]], atol=0.02)
    assert model.field_interactions(X).shape == (0, 0)


def test_columns_in_another_order_are_refused(table):
    with pytest.raises(ValueError, match="same order"):
        table[1].predict(table[0].iloc[:, ::-1])


def test_columns_labelled_by_numbers_in_another_order_are_refused():
    X = pd.DataFrame([[1, 2], [3, 4]])
    with pytest.raises(ValueError, match="same order"):
        fit(X).predict(X[[1, 0]])


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        *[(name, "categorical") for name in ("movieid", "USERID", "uid", "adID", "ad id", "ID")],
        *[(name, "numeric") for name in ("paid", "bid", "minutesIdle", "width")],
    ],
)
def test_names_of_ids(name, kind):
    X = pd.DataFrame({name: np.random.default_rng(0).geometric(0.02, 2000)})
    assert fit(X, max_iter=1).column_kinds_ == {name: kind}


@pytest.mark.parametrize("n_rows", [1, 200])
@pytest.mark.parametrize("n_buckets", [None, 64])
def test_long_ids_that_a_gap_turned_into_floats(n_rows, n_buckets):
    X = pd.DataFrame({"ad": np.random.default_rng(0).integers(2**62, size=3)[np.arange(200) % 3]})
    floats = X.astype(float)
    for exact in X, X.astype(str):
        model = fit(floats, n_buckets=n_buckets)
        assert_array_equal(model.predict(exact[:n_rows]), model.predict(floats[:n_rows]))
        with pytest.raises(ValueError, match=r"'ad'.*dtype=str"):
            fit(exact, n_buckets=n_buckets).predict(floats[:n_rows])
    assert np.isfinite(fit(X).predict(floats[:n_rows] * np.nan)).all()


def test_ids_of_128_bits():
    pl = pytest.importorskip("polars")
    X = pl.DataFrame({"ad": pl.Series([2**64 - 1, 2**63, 5] * 50, dtype=pl.Int128)})
    model = fit(X)
    assert_array_equal(model.predict(X), model.predict(X.cast(pl.String)))


def test_lists_and_times_that_a_file_turned_into_something_else(table):
    X, model = table
    with pytest.raises(ValueError, match=r"'tags'.*a list is expected"):
        model.predict(X.assign(tags=X["tags"].map(str)))
    with pytest.raises(ValueError, match=r"'when'.*unit='ms'"):
        model.predict(X.assign(when=1_704_067_200_000))
