"""Text steps on Dask collections."""

import pytest
from numpy.testing import assert_allclose
from sklearn.pipeline import make_pipeline

from skltext import HashingTokenVectorizer, LexiconScorer, Stemmer, TokenVectorizer, TweetTokenizer

dd = pytest.importorskip("dask.dataframe")
pd = pytest.importorskip("pandas")

SERIES = pd.Series(["Dogs ran :)", None, "not good!", "good dogs"], [3, 4, 5, 6], name="tweet")


@pytest.fixture
def lazy():
    return dd.from_pandas(SERIES, npartitions=2)


@pytest.mark.parametrize("output", ["text", "tokens"])
def test_documents_keep_their_form_and_index(lazy, output):
    model = make_pipeline(TweetTokenizer(output=output), Stemmer())
    expected = model.fit_transform(SERIES).to_dict()
    for X in (lazy, lazy.to_frame()):
        result = model.fit_transform(X)
        assert result.divisions == lazy.divisions
        assert result.compute().to_dict() == expected
    assert lazy.map_partitions(model.transform).compute().to_dict() == expected


def test_a_vectorizer_fits_on_token_lists(lazy):
    model = make_pipeline(TweetTokenizer(output="tokens"), TokenVectorizer())
    found = model.fit_transform(lazy).compute()
    assert_allclose(found.toarray(), model.fit_transform(SERIES).toarray())


@pytest.mark.parametrize("step", [Stemmer(), HashingTokenVectorizer(), LexiconScorer({"good": 1})])
def test_a_step_that_learns_nothing_computes_nothing(lazy, step):
    def fail(partition):
        raise RuntimeError("computed")

    result = step.fit_transform(lazy.map_partitions(fail, meta=SERIES[:0]))
    with pytest.raises(RuntimeError, match="computed"):
        result.compute()
    with pytest.raises(ValueError, match="ColumnTransformer"):
        step.fit(lazy.to_frame().assign(label=1))


def test_a_later_fit_leaves_a_lazy_result_alone(lazy):
    vectorizer = TokenVectorizer().fit(SERIES)
    expected, result = vectorizer.transform(SERIES), vectorizer.transform(lazy)
    vectorizer.fit(["other words"])
    assert_allclose(result.compute().toarray(), expected.toarray())


def test_features_in_a_data_frame(lazy):
    scorer = LexiconScorer({"good": 1}).set_output(transform="pandas")
    with pytest.raises(ValueError, match="map_partitions"):
        scorer.fit_transform(lazy)
    found = lazy.to_frame().map_partitions(scorer.transform).compute()
    pd.testing.assert_frame_equal(found, scorer.transform(SERIES).set_axis(SERIES.index))
