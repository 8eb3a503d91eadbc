"""StackingEnsembler against StackingClassifier: four text models on the Spooky authors."""

import tempfile

import pandas as pd
from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier, StackingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from skltext import StackingEnsembler, TokenVectorizer

from .harness import Row, data_path, race, seconds

PEER = "StackingClassifier"
NOTEBOOK_LOG_LOSS = 0.424
GRID_ROWS = 2000


def spooky():
    """Training texts, held-out texts, and the authors of each, split as the notebook does."""
    table = pd.read_csv(data_path("text/spooky.csv.gz"))
    texts, authors = table["text"].tolist(), table["author"].to_numpy(dtype=str)
    return train_test_split(texts, authors, test_size=0.1, stratify=authors, random_state=42)


def four_models(vectorizer):
    """A linear SVM and naive Bayes, each on word 1-2-grams and on character 1-5-grams."""
    common = {"lowercase": False, "sublinear_tf": True}
    # Like our tokens, this pattern keeps punctuation.
    pattern = {"token_pattern": r"\w+|[^\w\s]"} if vectorizer is TfidfVectorizer else {}
    features = {
        "words": vectorizer(ngram_range=(1, 2), **common, **pattern),
        "chars": vectorizer(analyzer="char", ngram_range=(1, 5), **common),
    }
    models = {"svm": LinearSVC(C=0.5), "nb": MultinomialNB(alpha=0.005)}
    return [
        (f"{kind}_{unit}", make_pipeline(features[unit], models[kind]))
        for unit in features
        for kind in models
    ]


def peer_stack():
    return StackingClassifier(four_models(TfidfVectorizer), LogisticRegression(max_iter=1000))


def compile_kernels(texts, authors):
    StackingEnsembler(four_models(TokenVectorizer)).fit(texts[:100], authors[:100]).predict(texts)


def compare_spooky():
    train, test, authors, test_authors = spooky()
    compile_kernels(train[:200], authors)
    peer = peer_stack()
    peer_fit = seconds(lambda: peer.fit(train, authors))
    for vectorizer in TfidfVectorizer, TokenVectorizer:
        stack = StackingEnsembler(four_models(vectorizer))
        ours = seconds(lambda stack=stack: stack.fit(train, authors))
        yield Row(f"Fit a four-model text stack, {vectorizer.__name__}", PEER, ours, peer_fit)
    averaged = log_loss(test_authors, stack.predict_proba(test))

    stack.set_params(test_predictions="refit").fit(train, authors)
    for rows, job in (test, f"{len(test):,} sentences"), (test[:1], "one sentence"):
        yield race(
            f'Predict {job} with it, "refit"',
            PEER,
            lambda rows=rows: stack.predict_proba(rows),
            lambda rows=rows: peer.predict_proba(rows),
        )
    refitted = log_loss(test_authors, stack.predict_proba(test))
    theirs = log_loss(test_authors, peer.predict_proba(test))
    job = 'Spooky authors, that stack, "refit"'
    yield Row(job, "the Kaggle notebook's stack", refitted, NOTEBOOK_LOG_LOSS, "log-loss")
    yield Row(job, PEER, refitted, theirs, "log-loss")
    yield Row('Spooky authors, that stack, "fold_average"', PEER, averaged, theirs, "log-loss")


def compare_grid():
    train, _, authors, _ = spooky()
    compile_kernels(train[:200], authors)

    def search(stack):
        grid = {"final_estimator__C": [0.01, 0.1, 1, 10, 100]}
        search = GridSearchCV(stack, grid, cv=3, scoring="neg_log_loss")
        search.fit(train[:GRID_ROWS], authors[:GRID_ROWS])

    with tempfile.TemporaryDirectory() as folder:
        yield race(
            f"A 5 × 3 grid over its final estimator, {GRID_ROWS:,} sentences, memory=",
            PEER,
            lambda: search(StackingEnsembler(four_models(TokenVectorizer), memory=folder)),
            lambda: search(peer_stack()),
            repeat=1,
        )


def compare_numbers():
    """With nothing costly to share, the models' own fits are nearly all of the time."""
    X, y = make_classification(5000, 20, random_state=0)
    models = [
        ("linear", make_pipeline(StandardScaler(), LogisticRegression())),
        ("forest", RandomForestClassifier(10, random_state=0)),
    ]
    yield race(
        "Fit a stack of a linear model and a forest on 5,000 × 20 numbers",
        PEER,
        lambda: StackingEnsembler(models).fit(X, y),
        lambda: StackingClassifier(models).fit(X, y),
    )
