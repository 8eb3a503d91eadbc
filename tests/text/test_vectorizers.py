import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer, TfidfVectorizer

from skltext import HashingTokenVectorizer, TokenVectorizer, TweetTokenizer
from skltext.datasets import load_sentence_polarity
from skltext.text import _analyzer, _input, _ngram_index, _reading, _weighting

SAME_TOKENS = {"tokenizer": str.split, "token_pattern": None}
TOKENS = ["a", "A", "ab", "abc", "b", "the", "not", "The", "café", "CAFÉ", "ß", "İ", "!", "´", "…"]
TOKENS += [":)", "😂", "很好", "1,000", "it's", "#Tag"]

documents = st.lists(
    st.lists(st.sampled_from([*TOKENS, "a\x01"]), max_size=9), min_size=1, max_size=7
)
analysis = st.fixed_dictionaries(
    {
        "analyzer": st.sampled_from(["word", "char", "char_wb"]),
        "ngram_range": st.tuples(st.integers(1, 5), st.integers(1, 5)).map(sorted).map(tuple)
        | st.just((1, 1)),
        "lowercase": st.booleans(),
        "strip_accents": st.sampled_from([None, "ascii", "unicode"]),
        "stop_words": st.sampled_from([None, "english", ["!", "ab"]]),
        "binary": st.booleans(),
    }
)
pruning = st.fixed_dictionaries(
    {},
    optional={
        "min_df": st.sampled_from([2, 0.3]),
        "max_df": st.sampled_from([3, 0.7]),
        "max_features": st.integers(1, 25),
        "vocabulary": st.lists(
            st.sampled_from([*TOKENS, "a b", "a b the", " a ", "b a", ""]), min_size=1, unique=True
        ),
    },
)
norms = st.sampled_from([None, "l1", "l2"])
tfidf = st.fixed_dictionaries(
    {"norm": norms, "sublinear_tf": st.booleans(), "use_idf": st.booleans()},
    optional={"dtype": st.just(np.float32), "smooth_idf": st.just(False)},
)


def joined(token_lists):
    return [" ".join(tokens) for tokens in token_lists]


def assert_same_matrix(ours, theirs):
    assert (ours.shape, ours.dtype, ours.format) == (theirs.shape, theirs.dtype, "csr")
    assert ours.has_canonical_format
    theirs = theirs.sorted_indices()
    assert_array_equal(ours.indptr, theirs.indptr)
    assert_array_equal(ours.indices, theirs.indices)
    assert_allclose(ours.data, theirs.data, rtol=1e-5 if ours.dtype == np.float32 else 1e-12)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=600)
@given(documents, documents, analysis, pruning, st.none() | tfidf)
def test_equals_scikit_learn_on_the_same_tokens(train, test, analysis, pruning, tfidf):
    params = {**analysis, **pruning, **(tfidf or {})}
    ours = TokenVectorizer(weighting="tfidf" if tfidf else "count", **params)
    theirs = (TfidfVectorizer if tfidf else CountVectorizer)(**SAME_TOKENS, **params)
    try:
        expected = theirs.fit_transform(joined(train))
    except ValueError:
        with pytest.raises(ValueError, match=r"empty vocabulary|No terms remain"):
            ours.fit(train)
        return
    assert_same_matrix(ours.fit_transform(train), expected)
    assert ours.vocabulary_ == theirs.vocabulary_
    assert_array_equal(ours.get_feature_names_out(), theirs.get_feature_names_out())
    assert hasattr(ours, "idf_") == hasattr(theirs, "idf_")
    if hasattr(ours, "idf_"):
        assert_allclose(ours.idf_, theirs.idf_, rtol=1e-6)
        if not np.isfinite(ours.idf_).all():
            return
    X = pickle.loads(pickle.dumps(ours)).transform(test)
    assert_same_matrix(X, theirs.transform(joined(test)))
    for found, wanted in zip(ours.inverse_transform(X), theirs.inverse_transform(X), strict=True):
        assert_array_equal(found, wanted)


@pytest.mark.filterwarnings("ignore")
@settings(max_examples=300)
@given(documents, analysis, norms, st.booleans(), st.sampled_from([1, 7, 2**20, 2**31 - 2]))
def test_hashing_equals_scikit_learn_on_the_same_tokens(docs, analysis, norm, signed, n_features):
    params = {**analysis, "norm": norm, "alternate_sign": signed, "n_features": n_features}
    expected = HashingVectorizer(**SAME_TOKENS, **params).transform(joined(docs))
    assert_same_matrix(HashingTokenVectorizer(**params).transform(docs), expected)


def test_hashing_sublinear_counts_keep_their_sign():
    docs = ["a a a b b c d d e e e"]
    counts = HashingTokenVectorizer(norm=None, alternate_sign=True).transform(docs).data
    assert counts.min() < -1 and counts.max() > 1
    vectorizer = HashingTokenVectorizer(norm=None, alternate_sign=True, sublinear_tf=True)
    assert_allclose(vectorizer.transform(docs).data, np.sign(counts) * (1 + np.log(abs(counts))))


@pytest.mark.filterwarnings("ignore:The parameter 'tokenizer'")
@pytest.mark.parametrize(
    "params",
    [
        {"ngram_range": (1, 3), "min_df": 2},
        {"ngram_range": (2, 2), "max_features": 500},
        {"analyzer": "char", "ngram_range": (1, 5)},
        {"analyzer": "char_wb", "ngram_range": (4, 5)},
    ],
)
def test_chunks_and_growing_tables_change_nothing(params, monkeypatch):
    for module, name in [
        (_reading, "_CHUNK_CHARACTERS"),
        (_analyzer, "_CHUNK"),
        (_ngram_index, "_WINDOW"),
    ]:
        monkeypatch.setattr(module, name, 500)
    monkeypatch.setattr(_input, "_BLOCK", 20_000)
    texts = load_sentence_polarity().data[:600]
    texts = [*texts, " ".join(texts[:100]), ""]
    tokens = TweetTokenizer().transform(texts)
    ours, theirs = TokenVectorizer(**params), TfidfVectorizer(**SAME_TOKENS, **params)
    expected = theirs.fit_transform(tokens)
    assert_same_matrix(ours.fit_transform(texts), expected)
    assert_same_matrix(ours.transform(texts), expected)


def test_lower_casing_spares_urls_and_emoticons():
    vectorizer = TokenVectorizer().fit(["WOW :D :P http://t.co/AbC #Win"])
    assert list(vectorizer.vocabulary_) == ["#win", ":D", ":P", "http://t.co/AbC", "wow"]
    assert "D" in TokenVectorizer(analyzer="char").fit(["Dad :D"]).vocabulary_


def test_a_mapping_or_a_set_fixes_the_columns():
    counts = TokenVectorizer(weighting="count", vocabulary={"b": 0, "a": 1}).fit_transform(
        ["a a b"]
    )
    assert counts.toarray().tolist() == [[1, 2]]
    assert TokenVectorizer(vocabulary={"b", "a"}).fit(["c"]).vocabulary_ == {"a": 0, "b": 1}


def test_a_huge_max_n_costs_no_more_than_the_document_needs():
    assert TokenVectorizer(ngram_range=(1, 10**9)).fit_transform(["a b c"]).shape == (1, 6)


def test_a_pickle_holds_no_lookup_table_and_no_pruned_word():
    vectorizer = TokenVectorizer(ngram_range=(1, 2), min_df=2).fit(["a b secret", "a b"])
    fresh = pickle.dumps(vectorizer)
    assert vectorizer.transform(["a b"]).nnz == len(vectorizer.vocabulary_) == 3
    assert pickle.dumps(vectorizer) == fresh
    assert b"secret" not in fresh


def test_indices_widen_beyond_32_bits(monkeypatch):
    assert _weighting.index_dtype(2**31 - 1) is np.int32
    assert _weighting.index_dtype(2**31) is np.int64
    narrow = TokenVectorizer().fit_transform(["a b", "b"])
    assert narrow.indices.dtype == narrow.indptr.dtype == np.int32
    monkeypatch.setattr(_weighting, "index_dtype", lambda n: np.int64)
    assert_same_matrix(TokenVectorizer().fit_transform(["a b", "b"]), narrow)


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"weighting": "bm25"}, "'tfidf', 'count'"),
        ({"analyzer": str.split}, "'word', 'char', 'char_wb'"),
        ({"ngram_range": (2, 1)}, "min_n <= max_n"),
        ({"ngram_range": 2}, "min_n <= max_n"),
        ({"stop_words": "german"}, "StopWordFilter"),
        ({"min_df": 1.5}, "min_df"),
        ({"min_df": 3}, "Lower min_df"),
        ({"max_features": 0}, "max_features"),
        ({"dtype": np.int64}, "float32, float64"),
        ({"dtype": "nonsense"}, "float32, float64"),
        ({"lowercase": "False"}, "True or False"),
        ({"vocabulary": ["a", "a"]}, "twice"),
        ({"vocabulary": {"a": 1}}, "from 0 to 0"),
        ({"vocabulary": []}, "one or more strings"),
    ],
)
def test_bad_parameters_name_the_remedy(params, message):
    with pytest.raises(ValueError, match=message):
        TokenVectorizer(**params).fit(["a b", "b c"])


def test_words_that_can_never_match_are_reported():
    with pytest.warns(UserWarning, match=r"vocabulary holds \['Good'\]"):
        TokenVectorizer(vocabulary=["Good", ":D"]).fit(["Good :D"])
    with pytest.warns(UserWarning, match=r"stop_words holds \['The'\]"):
        TokenVectorizer(stop_words=["The"]).fit(["The end"])
    with warnings.catch_warnings(action="error"):
        TokenVectorizer(vocabulary=["Good"], lowercase=False).fit(["Good"])


@pytest.mark.parametrize("name", ["tweets_raw", "waimai"])
def test_equals_scikit_learn_on_real_text(shared, name):
    pd = pytest.importorskip("pandas")
    tokens = TweetTokenizer().transform(pd.read_csv(shared / f"data/text/{name}.csv.gz")["text"])
    params = {"ngram_range": (1, 2), "lowercase": False}
    expected = TfidfVectorizer(**SAME_TOKENS, **params).fit_transform(tokens)
    assert_same_matrix(TokenVectorizer(**params).fit_transform(tokens), expected)
