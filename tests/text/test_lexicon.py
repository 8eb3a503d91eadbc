import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.exceptions import NotFittedError
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union

from skltext import LexiconScorer, TokenVectorizer, TweetTokenizer

LEXICON = {"good": 3, "bad": -2, "not good": -1, "fed up": -3, ":(": -2, "meh": 0}


def sums(lexicon, documents, **params):
    return LexiconScorer(lexicon, **params).fit_transform(documents)[:, 0].tolist()


def test_features():
    documents = ["GOOD good, bad and meh", "nothing here", None]
    assert LexiconScorer(LEXICON).fit_transform(documents).tolist() == [
        [4, 1, 6, -2],
        [0, 0, 0, 0],
        [0, 0, 0, 0],
    ]
    scorer = LexiconScorer(LEXICON, non_negative=True)
    assert scorer.fit_transform(documents)[0].tolist() == [6, 2]
    assert list(scorer.get_feature_names_out()) == ["positive", "negative"]


phrases = st.lists(st.sampled_from("abc"), min_size=1, max_size=4).map(" ".join)


@given(
    st.dictionaries(phrases, st.integers(-5, 5), min_size=1),
    st.lists(st.lists(st.sampled_from("abcd"), max_size=12), min_size=1, max_size=4),
)
def test_longest_match_against_a_plain_loop(lexicon, documents):
    expected = []
    for tokens in documents:
        scores = []
        while tokens:
            size = max(n for n in range(5) if n == 0 or " ".join(tokens[:n]) in lexicon)
            scores += [lexicon[" ".join(tokens[:size])]] if size else []
            tokens = tokens[size or 1 :]
        totals = sum(s for s in scores if s > 0), sum(s for s in scores if s < 0)
        expected.append([sum(scores), sum(scores) / max(len(scores), 1), *totals])
    np.testing.assert_allclose(LexiconScorer(lexicon).fit_transform(documents), expected)


def test_emoticons_and_emoji():
    lexicon = {":D": 1, ":d": 10, "❤️": 100, "👍": 1000, "👍🏿": 5000, "Can’t Stand": -7}
    documents = ["ha:D", ":d", "❤", "❤️❤️", "👍🏽", "👍🏿", "CAN'T stand"]
    assert sums(lexicon, documents) == [1, 10, 100, 200, 1000, 5000, -7]


def test_case_is_ignored_where_lower_casing_changes_a_length():
    lexicon = {"İyi": 1, "good": 10, ":D": 100, "http://a.io/X": 1000}
    assert sums(lexicon, ["İİİ İYI GOOD :D :d http://a.io/X http://a.io/x"]) == [1111]


def test_chinese_entries_match_however_the_text_was_cut():
    lexicon, text = {"好吃": 2, "不好吃": -3}, "很好吃，但是面不好吃"
    documents = [text, TweetTokenizer().transform([text])[0], ["很", "好吃", "不", "好吃"]]
    assert sums(lexicon, documents) == [-1, -1, -1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("not bad", 2),
        ("it isn’t really very good", -3),
        ("never was it all good", 3),
        ("not now, good", 3),
        ("not now... good", 3),
        ("not cheap but good", 3),
        ("not good bad", -3),
        ("not fed up", 3),
        ("not again :(", -2),
    ],
)
def test_negation(text, expected):
    assert sums(LEXICON, [text], negation=True) == [expected]


def test_negation_is_optional_and_bounded():
    assert sums(LEXICON, ["not bad"]) == [-2]
    documents = ["not bad", "not so bad", "not", "bad"]
    assert sums(LEXICON, documents, negation=True, negation_window=1) == [2, -2, 0, -2]


@pytest.mark.parametrize(
    "content",
    [
        "good\t3\nfed up\t-2.5\n#fail\t-1\n",
        "\ufeffgood\t3\r\n\r\nfed up\t-2.5 \r\n#fail\t-1",
        '# A comment\nWord,Score\ngood,+3\n"fed up", -2.5\n,\n#fail,-1,\n',
        "Score,Word\n3,good\n−2.5,fed up\n-1,#fail\n",
        "good;3\rfed up;-2.5\r#fail;-1\r",
        "good 3\nfed up   -2.5\n#fail -1\n",
        '"good"\t3\n"fed up"\t-2.5\n"#fail"\t-1\n',
        "good\t3\t0.5\t[3, 3]\nfed up\t-2.5\t0.1\t[-2, -3]\n#fail\t-1\t0\t[-1, -1]\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "lexicon").write_bytes(content.encode())
    scorer = LexiconScorer(str(tmp_path / "lexicon")).fit(["text"])
    assert scorer.lexicon_ == {"good": 3, "fed up": -2.5, "#fail": -1}


@pytest.mark.parametrize(
    ("content", "number"),
    [
        (b"good\tthree\nbad\t-1\n", 1),
        (b"good\t3\n\nbad\n", 3),
        (b"good\t3\nbad\tnan\n", 2),
        (b"good\t3\nbad\t-inf\n", 2),
        (b"good\t3\n\t2\n", 2),
        (b"good,3\nbad,-1,5\n", 2),
        (b"good,3,5\nbad,-1,5\n", 1),
        (b"good;3\nbad;-1,5\n", 2),
        (b"good\t3\nna\xefve\t-2\n", 2),
    ],
)
def test_a_bad_line_gives_its_number(tmp_path, content, number):
    (tmp_path / "lexicon").write_bytes(content)
    with pytest.raises(ValueError, match=f"lexicon, line {number}:"):
        LexiconScorer(tmp_path / "lexicon").fit(["text"])


def test_a_decimal_comma_is_named(tmp_path):
    (tmp_path / "lexicon").write_text("good;3\nbad;-1,5\n")
    with pytest.raises(ValueError, match="needs a decimal point"):
        LexiconScorer(tmp_path / "lexicon").fit(["text"])


def test_the_file_is_not_needed_after_fit(tmp_path):
    (tmp_path / "lexicon").write_text("fed up\t-3\n")
    stored = pickle.dumps(LexiconScorer(tmp_path / "lexicon").fit(["text"]))
    (tmp_path / "lexicon").unlink()
    assert pickle.loads(stored).transform(["so fed up"])[0, 0] == -3


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"lexicon": {}}, "empty"),
        ({"lexicon": ["good"]}, "mapping"),
        ({"lexicon": {"good": "3"}}, "finite numbers"),
        ({"lexicon": {"good": np.nan}}, "finite numbers"),
        ({"lexicon": {" ": 1}}, "has 0 tokens"),
        ({"lexicon": {"a " * 101: 1}}, "has 101 tokens"),
        ({"lexicon": LEXICON, "negation_window": 0}, "negation_window"),
    ],
)
def test_bad_parameters(params, message):
    with pytest.raises(ValueError, match=message):
        LexiconScorer(**params).fit(["text"])


def test_needs_fit():
    with pytest.raises(NotFittedError):
        LexiconScorer(LEXICON).transform(["good"])


def test_beside_a_vectorizer_under_naive_bayes():
    features = make_union(TokenVectorizer(), LexiconScorer(LEXICON, non_negative=True))
    model = make_pipeline(features, MultinomialNB()).fit(["good film", "bad film"], [1, 0])
    assert model.predict(["fed up"]).tolist() == [0]
    assert features.get_feature_names_out()[-1] == "lexiconscorer__negative"


@pytest.mark.parametrize(("container", "needs"), [("DataFrame", None), ("Series", "1.7.1")])
def test_pandas_in_and_out(container, needs):
    pandas = pytest.importorskip("pandas")
    pytest.importorskip("sklearn", needs)  # An older set_output drops the index of a Series.
    scorer = LexiconScorer(pandas.Series(LEXICON)).set_output(transform="pandas")
    frame = scorer.fit_transform(getattr(pandas, container)(["good"], index=[7]))
    assert frame.loc[7].to_dict() == {"sum": 3, "mean": 3, "positive": 3, "negative": 0}
