"""The stack over skltext's own estimators."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from skltext import (
    FFMClassifier,
    FFMRegressor,
    LexiconScorer,
    MeanEmbedding,
    StackingEnsembler,
    TokenVectorizer,
    TweetTokenizer,
    WordVectors,
)
from skltext.datasets import load_sentence_polarity, make_clicks
from skltext.testing import check_text_estimator

TEXTS = ["good fun film", "dull bad film", "so good", "bad", "good plot", "bad plot"] * 5
LABELS = ["pos", "neg"] * 15
pytestmark = pytest.mark.filterwarnings("ignore:Low coverage")


@pytest.fixture(autouse=True)
def _private_vector_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SKLTEXT_CACHE_DIR", str(tmp_path / "vectors"))


def two_models(*steps):
    return [
        ("lr", make_pipeline(*steps, LogisticRegression())),
        ("svm", make_pipeline(*steps, LinearSVC())),
    ]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", [LogisticRegression(), Ridge(tol=1e-10)], ids=str)
def test_check_text_estimator(model):
    stack = StackingEnsembler(
        [("m", make_pipeline(TokenVectorizer(weighting="count"), model))], cv=2
    )
    assert len(check_text_estimator(stack)) > 30


def test_raw_text_to_a_tuned_stack():
    texts, labels = load_sentence_polarity(return_X_y=True)
    train, test, y_train, y_test = train_test_split(texts, labels, train_size=3000, random_state=0)
    models = [
        *two_models(TokenVectorizer()),
        ("nb", make_pipeline(TokenVectorizer(), MultinomialNB())),
    ]
    model = make_pipeline(TweetTokenizer(), StackingEnsembler(models, cv=3))
    grid = {"stackingensembler__test_predictions": ["fold_average", "refit"]}
    search = GridSearchCV(model, grid, cv=2, n_jobs=2).fit(train, y_train)
    assert search.score(test, y_test) > 0.71


@pytest.mark.parametrize("memory", [False, True])
def test_given_vectors_are_shared_by_pipelines_and_never_copied(tmp_path, memory):
    vectors = WordVectors({"good": [1, 0], "bad": [0, 1]})
    stack = StackingEnsembler(
        two_models(MeanEmbedding(vectors)), memory=tmp_path if memory else None
    )
    fits = stack.fit(TEXTS, LABELS).fit(TEXTS, LABELS).estimators_
    assert fits["lr"][0][0] is fits["svm"][0][0]
    assert all(fit[0].vectors_ is vectors for fit in fits["lr"])
    assert pickle.loads(pickle.dumps(stack)).predict(TEXTS).tolist() == LABELS


def test_trained_vectors_come_back_from_the_cache(tmp_path):
    stack = StackingEnsembler(two_models(MeanEmbedding(vector_size=4)), cv=2, memory=tmp_path)
    first, second = clone(stack).fit(TEXTS, LABELS), clone(stack).fit(TEXTS, LABELS)
    assert_array_equal(first.scores_["fit_time"], second.scores_["fit_time"])
    assert_array_equal(first.predict_proba(TEXTS), second.predict_proba(TEXTS))


@pytest.mark.parametrize(
    ("step", "before", "after"),
    [
        (MeanEmbedding, "good 1 0\nbad 0 1\n", "good 1 0\nbad 1 0\n"),
        (LexiconScorer, "good\t3\nbad\t-3\n", "good\t3\nbad\t+3\n"),
    ],
)
def test_the_cache_notices_a_changed_file(tmp_path, step, before, after):
    path = tmp_path / "words.txt"
    stack = StackingEnsembler(two_models(step(path)), cv=2, memory=tmp_path / "memory")
    for content in before, before, after:
        if not path.exists() or path.read_text() != content:
            path.write_text(content)
        expected = clone(stack).set_params(memory=None).fit(TEXTS, LABELS).predict_proba(TEXTS)
        assert_allclose(stack.fit(TEXTS, LABELS).predict_proba(TEXTS), expected)
        assert (np.ptp(expected[:, 0]) > 0.5) == (content == before)


def test_the_ffm_stops_early_on_the_latest_training_rows():
    X, y = make_clicks(3000, n_fields=4, n_values=20, random_state=0)
    ffm = FFMClassifier(random_state=0)
    stack = StackingEnsembler([("ffm", ffm)], cv=TimeSeriesSplit(2), log_proba=False).fit(X, y)
    alone = clone(ffm).fit(X[:900], y[:900], X_val=X[900:1000], y_val=y[900:1000])
    expected = alone.predict_proba(X[1000:2000])[:, 1:]
    assert_allclose(stack.oof_predictions_["ffm"][1000:2000], expected)


def test_a_threaded_ffm_in_a_parallel_stack_in_a_parallel_search():
    X, y = make_clicks(3000, n_fields=4, n_values=20, random_state=0)
    stack = StackingEnsembler([("ffm", FFMClassifier(n_jobs=-1))], cv=2, n_jobs=-1)
    search = GridSearchCV(stack, {"ffm__n_components": [2, 4]}, cv=2, scoring="roc_auc", n_jobs=2)
    assert (search.fit(X, y).cv_results_["mean_test_score"] > 0.65).all()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", [FFMClassifier, FFMRegressor])
def test_check_estimator_over_an_ffm(kind):
    assert len(check_estimator(StackingEnsembler([("ffm", kind())], cv=2), on_skip=None)) > 50


def test_spooky_authors(shared):
    table = pytest.importorskip("pandas").read_csv(shared / "data/text/spooky.csv.gz")
    train, test = train_test_split(table, test_size=0.1, stratify=table["author"], random_state=42)
    options = {"lowercase": False, "sublinear_tf": True}
    words = TokenVectorizer(ngram_range=(1, 2), **options)
    chars = TokenVectorizer(analyzer="char", ngram_range=(1, 5), **options)
    models = [
        (f"{unit} {name}", make_pipeline(vectorizer, model), "text")
        for unit, vectorizer in {"word": words, "char": chars}.items()
        for name, model in {"svm": LinearSVC(C=0.5), "nb": MultinomialNB(alpha=0.005)}.items()
    ]
    stack = StackingEnsembler(models, test_predictions="refit").fit(train, train["author"])
    assert log_loss(test["author"], stack.predict_proba(test)) <= 0.29
