import numpy as np
import pytest
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_is_fitted

from skltext import TokenVectorizer, TweetTokenizer
from skltext.testing import check_text_estimator


class Lengths(TransformerMixin, BaseEstimator):
    """Somebody else's transformer, which takes only strings."""

    def fit(self, X, y=None):
        self.mean_ = np.mean([len(text) for text in X])
        return self

    def transform(self, X):
        check_is_fitted(self)
        return np.array([[len(text) / self.mean_] for text in X])

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags


class FitRaises(TweetTokenizer):
    def fit(self, X, y=None):
        raise RuntimeError("broken")


class FitReturnsNothing(TweetTokenizer):
    def fit(self, X, y=None):
        super().fit(X)


class ChangesAParameter(TokenVectorizer):
    def fit(self, X, y=None):
        self.min_df = 0.0
        return super().fit(X)


class LearnsInTransform(TokenVectorizer):
    def transform(self, X):
        self.calls_ = getattr(self, "calls_", 0) + 1
        return super().transform(X)


class ScalesByTheBatch(TokenVectorizer):
    def transform(self, X):
        return super().transform(X) / len(X)

    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X)


class ForgetsInAPickle(Lengths):
    def __getstate__(self):
        return {"mean_": 1.0}


class SortsRows(TweetTokenizer):
    def transform(self, X):
        return np.sort(super().transform(X))

    fit_transform = TransformerMixin.fit_transform


class DropsEmptyRows(TweetTokenizer):
    def transform(self, X):
        output = super().transform(X)
        return output[output != ""]


class SpellsOutNone(TweetTokenizer):
    def transform(self, X):
        return super().transform([x or str(x) for x in X] if isinstance(X, list) else X)


class ReadsAGeneratorTwice(TokenVectorizer):
    def fit_transform(self, X, y=None):
        return self.fit(X).transform(X)


class AcceptsABareString(TweetTokenizer):
    def transform(self, X):
        return super().transform(list(X) if isinstance(X, str) else X)


class JoinsTokenLists(TweetTokenizer):
    def _returns_lists(self, documents):
        return False


@pytest.mark.parametrize(
    ("bug", "check"),
    [
        (FitRaises, "check_"),
        (FitReturnsNothing, "check_"),
        (ChangesAParameter, "check_estimators_overwrite_params"),
        (LearnsInTransform, "check_dict_unchanged"),
        (ScalesByTheBatch, "check_methods_subset_invariance"),
        (ForgetsInAPickle, "check_estimators_pickle"),
        (SortsRows, "check_methods_sample_order_invariance"),
        (DropsEmptyRows, "check_containers"),
        (SpellsOutNone, "check_missing_values_and_numbers"),
        (ReadsAGeneratorTwice, "check_containers"),
        (AcceptsABareString, "check_bad_input"),
        (JoinsTokenLists, "check_token_lists"),
    ],
)
def test_finds_a_planted_bug(bug, check):
    with pytest.raises(AssertionError, match=f"{bug.__name__} failed {check}"):
        check_text_estimator(bug())


@pytest.mark.filterwarnings("ignore:Can't test estimator")
def test_runs_the_checks_that_check_estimator_skips():
    assert len(check_estimator(FitRaises())) < 3
    assert len(check_text_estimator(TweetTokenizer())) > 40


@pytest.mark.parametrize("transformer", [Lengths(), TfidfVectorizer()], ids=repr)
def test_serves_other_transformers(transformer):
    assert "check_transformer_general" in check_text_estimator(transformer, input_rule=False)
    with pytest.raises(AssertionError, match=r"(?s)check_containers.*input_rule=False"):
        check_text_estimator(transformer)


def test_serves_a_pipeline_but_for_the_checks_that_every_pipeline_fails():
    model = make_pipeline(TokenVectorizer(), MultinomialNB())
    known = ["check_estimators_overwrite_params", "check_dont_overwrite_parameters"]
    passed = check_text_estimator(model, expected_failed_checks=known)
    assert "check_fit_score_takes_y" in passed and not set(known) & set(passed)


def test_a_class_is_refused():
    with pytest.raises(TypeError, match=r"TweetTokenizer\(\)"):
        check_text_estimator(TweetTokenizer)
