"""The input rule, beyond what check_text_estimator covers."""

from decimal import Decimal

import numpy as np
import pytest
from sklearn import config_context
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from skltext import HashingTokenVectorizer, TokenVectorizer, TweetTokenizer
from skltext.datasets import load_sentence_polarity
from skltext.text import _input


def tokenize(X, **options):
    return list(TweetTokenizer(**options).transform(X))


def test_numbers_are_their_digits():
    values = [5, 5.0, np.float32(0.1), 1e20, Decimal("1.50"), np.int8(3), True]
    assert tokenize(values) == ["5", "5", "0.1", "1" + "0" * 20, "1.50", "3", "True"]
    assert tokenize(np.array([0.1, np.nan], dtype=np.float32)) == ["0.1", ""]


def test_any_sequence_is_a_token_list():
    X = [("a", "b"), np.array(["c"]), ["d", "", None, 7], None, []]
    assert tokenize(X) == [["a", "b"], ["c"], ["d", "7"], [], []]


def test_each_row_keeps_its_form_in_a_mixed_batch():
    X = ["a,b", ["b", "c"], None, "c"]
    assert tokenize(X) == ["a , b", ["b", "c"], [], "c"]
    counts = TokenVectorizer(weighting="count").fit_transform(X).toarray()
    assert counts.tolist() == [[1, 1, 1, 0], [0, 0, 1, 1], [0, 0, 0, 0], [0, 0, 0, 1]]


def test_an_empty_batch():
    assert TweetTokenizer(reduce_len=True, urls="mask").transform([]).shape == (0,)
    assert TokenVectorizer(analyzer="char").fit(["ab"]).transform([]).shape == (0, 2)
    assert HashingTokenVectorizer(n_features=4).transform([]).shape == (0, 4)


def test_fit_leaves_a_generator_for_transform():
    documents = (text for text in ["a!"])
    assert list(TweetTokenizer().fit(documents).transform(documents)) == ["a !"]


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ("text", ValueError, r"single string.*\[text\]"),
        (b"text", ValueError, "decode"),
        (np.array([b"text"]), ValueError, "Row 0.*Decode"),
        ([["a", b"b"]], ValueError, "Row 0.*Decode"),
        (None, ValueError, "NoneType.*list or Series"),
        ({"text": ["a"]}, ValueError, "dict.*list or Series"),
        ({"a", "b"}, ValueError, "set.*list or Series"),
        (["a", {"b": 1}], TypeError, "Row 1 of X holds a dict"),
        ([[["a"]]], TypeError, "Row 0 of X holds a list"),
        ([["a", "b c"]], ValueError, "'b c' has white space"),
        ([["a\u00a0"]], ValueError, "has white space"),
        ([["a", "\n"]], ValueError, "has white space"),
        (np.zeros((2, 1, 1)), ValueError, "ColumnTransformer"),
    ],
)
def test_errors_say_what_to_pass(X, error, message):
    with pytest.raises(error, match=message):
        TweetTokenizer().transform(X)


def test_pandas():
    pd = pytest.importorskip("pandas")
    for dtype in ("string", "category", object):
        series = pd.Series(["a!", None], index=[5, 5], name="tweet", dtype=dtype)
        expected = pd.Series(["a !", ""], index=[5, 5], name="tweet", dtype=object)
        pd.testing.assert_series_equal(TweetTokenizer().transform(series), expected)
    assert tokenize(pd.Series([2**60 + 1, None], dtype="Int64")) == [str(2**60 + 1), ""]
    assert tokenize(pd.Series([1.5, None], dtype="Float64")) == ["1.5", ""]
    assert tokenize(pd.Series([["a"], ["b"]])) == [["a"], ["b"]]
    with pytest.raises(ValueError, match="ColumnTransformer"):
        tokenize(pd.DataFrame({"a": ["x"], "b": ["y"]}))


def test_polars():
    pl = pytest.importorskip("polars")
    tokens = TweetTokenizer(output="tokens").transform(pl.DataFrame({"tweet": [None, "a!"]}))
    assert (tokens.name, tokens.to_list()) == ("tweet", [[], ["a", "!"]])
    assert TokenVectorizer().fit_transform(tokens).shape == (2, 2)
    assert tokenize(list(tokens)) == [[], ["a", "!"]]
    with pytest.raises(ValueError, match="collect"):
        tokenize(pl.LazyFrame({"tweet": ["a"]}))


def test_arrow():
    pa = pytest.importorskip("pyarrow")
    assert tokenize(pa.table({"tweet": [None, "a!"]})) == ["", "a !"]
    with pytest.raises(ValueError, match="ColumnTransformer"):
        tokenize(pa.table({"a": ["x"], "b": ["y"]}))


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_bad_n_jobs_is_an_error_at_fit(n_jobs):
    with pytest.raises(ValueError, match="n_jobs must be"):
        HashingTokenVectorizer(n_jobs=n_jobs).fit(["a"])


def test_a_stock_vectorizer_can_follow_under_pandas_output():
    pd = pytest.importorskip("pandas")
    model = make_pipeline(TweetTokenizer(), TfidfVectorizer())
    with config_context(transform_output="pandas"):
        assert model.fit_transform(pd.DataFrame({"text": ["aa bb", "cc"]})).shape == (2, 3)
    assert list(model.get_feature_names_out()) == ["aa", "bb", "cc"]


def test_blocks_and_threads_change_nothing(monkeypatch):
    texts = load_sentence_polarity().data[:2000]
    mixed = [text.split() if row % 3 else text for row, text in enumerate(texts)]
    tokens, hashed = tokenize(mixed), HashingTokenVectorizer().transform(texts)
    monkeypatch.setattr(_input, "_BLOCK", 10_000)
    assert tokenize(mixed) == tokens
    assert (HashingTokenVectorizer(n_jobs=2).transform(texts) != hashed).nnz == 0
