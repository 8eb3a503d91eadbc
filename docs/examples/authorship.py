"""Who wrote this sentence? From single models to a two-level stack, compared by log-loss.

Without arguments this runs on part of the bundled film reviews, whose two classes stand in for
authors. For your own data, such as Kaggle's Spooky Author Identification (needs pandas):

    python authorship.py train.csv --text text --label author --vectors glove.6B.300d.txt

The boosted models need the xgboost extra, and are left out without it.
"""

import argparse
import importlib.util
import tempfile

import numpy as np
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.decomposition import TruncatedSVD
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from skltext import (
    Lemmatizer,
    MeanEmbedding,
    PosTagger,
    StackingEnsembler,
    Stemmer,
    TokenVectorizer,
    TweetTokenizer,
)
from skltext.datasets import load_sentence_polarity

# Case and punctuation say much about an author, so the stacks keep both.
CASED = {"lowercase": False, "sublinear_tf": True}


def single_models(vectors, cache):
    """The models of the best-known Kaggle notebook for this task, with its settings."""
    words = TweetTokenizer(punctuation="drop")
    classic = {"ngram_range": (1, 3), "stop_words": "english"}
    tfidf = TokenVectorizer(min_df=3, sublinear_tf=True, strip_accents="unicode", **classic)
    counts = TokenVectorizer(weighting="count", **classic)
    mean = MeanEmbedding(vectors, norm="l2", epochs=10, min_count=2, random_state=0)
    logistic = LogisticRegression(solver="newton-cg")
    svd = TruncatedSVD(120, random_state=0)
    # With several classes an SVC's scores rise in steps, which a sigmoid fits badly.
    svc = CalibratedClassifierCV(SVC(), method="isotonic", cv=2, ensemble=False)
    network = MLPClassifier((300, 300), early_stopping=True, n_iter_no_change=3, random_state=0)
    steps = {
        "logistic regression on TF-IDF": [words, tfidf, logistic],
        "logistic regression on counts": [words, counts, logistic],
        "naive Bayes on TF-IDF": [words, tfidf, MultinomialNB()],
        "naive Bayes on counts": [words, counts, MultinomialNB()],
        "calibrated SVC on an SVD": [words, tfidf, svd, StandardScaler(), svc],
        "dense network on mean vectors": [mean, StandardScaler(), network],
    }
    if importlib.util.find_spec("xgboost"):
        from xgboost import XGBClassifier

        trees = {"n_estimators": 200, "max_depth": 7, "learning_rate": 0.1, "max_bin": 32}
        booster = XGBClassifier(subsample=0.8, colsample_bytree=0.8, **trees)
        steps["XGBoost on TF-IDF"] = [words, tfidf, booster]
        steps["XGBoost on mean vectors"] = [mean, booster]
    # With a cache, the word vectors are trained once for both models that use them.
    return {
        name: clone(make_pipeline(*chain, memory=cache if chain[0] is mean else None))
        for name, chain in steps.items()
    }


def grid_search():
    model = make_pipeline(TokenVectorizer(**CASED), MultinomialNB())
    grid = {
        "tokenvectorizer__ngram_range": [(1, 1), (1, 2)],
        "multinomialnb__alpha": [0.003, 0.01, 0.03, 0.1, 0.3, 1],
    }
    return GridSearchCV(model, grid, scoring="neg_log_loss", cv=3)


def stacks(cache):
    """Three stacks that grow from one another. Through the cache, each model is fitted once."""
    words = TokenVectorizer(ngram_range=(1, 2), **CASED)
    chars = TokenVectorizer(analyzer="char", ngram_range=(1, 5), **CASED)
    four = {
        "word_svm": [words, LinearSVC(C=0.5)],
        "word_nb": [words, MultinomialNB(alpha=0.005)],
        "char_svm": [chars, LinearSVC(C=0.5)],
        "char_nb": [chars, MultinomialNB(alpha=0.005)],
    }
    # A weak model earns its place by making different mistakes from the others.
    tags = TokenVectorizer(ngram_range=(1, 4), min_df=2, **CASED)
    topics = TokenVectorizer(ngram_range=(1, 2), stop_words="english", sublinear_tf=True)
    letters = TokenVectorizer(
        weighting="count", analyzer="char", ngram_range=(1, 3), lowercase=False
    )
    more = {
        "char_sharp_nb": [chars, MultinomialNB(alpha=0.001)],
        "letter_nb": [letters, MultinomialNB(alpha=0.1)],
        "trigram_nb": [TokenVectorizer(ngram_range=(1, 3), **CASED), MultinomialNB(alpha=0.01)],
        "common_svm": [TokenVectorizer(max_features=300, **CASED), LinearSVC(C=0.3)],
        "stem_nb": [Stemmer(), TokenVectorizer(sublinear_tf=True), MultinomialNB(alpha=0.02)],
        "lemma_nb": [Lemmatizer(), topics, MultinomialNB(alpha=0.02)],
        "tag_svm": [PosTagger(), tags, LinearSVC(C=0.1)],
    }
    first = [(name, make_pipeline(*steps)) for name, steps in (four | more).items()]
    network = MLPClassifier((32,), learning_rate_init=0.003, early_stopping=True)
    second = [
        ("linear", LogisticRegression(solver="newton-cholesky")),
        ("network", make_pipeline(StandardScaler(), network)),
    ]
    options = {"test_predictions": "refit", "scoring": "neg_log_loss", "score_final": True}
    levels = {"four models": first[:4], "eleven models": first, "two levels": [first, second]}
    return {name: StackingEnsembler(m, memory=cache, **options) for name, m in levels.items()}


def out_of_fold_loss(stack):
    return -stack.scores_["score"][stack.scores_["model"] == "final_estimator"].mean()


def split(texts, labels):
    """Hold out a tenth. Labels become numbers, which XGBoost needs outside a stack."""
    y = np.unique(labels, return_inverse=True)[1]
    return train_test_split(texts, y, test_size=0.1, stratify=y, random_state=42)


def read_data(parser, args):
    if args.csv is None:
        texts, labels = load_sentence_polarity(return_X_y=True)
        return texts[:3000], labels[:3000]
    import pandas as pd

    try:
        table = pd.read_csv(args.csv, usecols=[args.text, args.label], dtype=str, na_filter=False)
    except (OSError, ValueError) as error:
        parser.error(f"cannot read --text and --label from {args.csv}: {error}")
    table = table[table[args.label] != ""]
    return table[args.text].tolist(), table[args.label].tolist()


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("csv", nargs="?", help="a CSV file with a header")
    parser.add_argument("--text", default="text", help="the column of documents (default: text)")
    parser.add_argument("--label", default="author", help="the column of labels (default: author)")
    parser.add_argument("--vectors", help="a file of word vectors; without one they are trained")
    args = parser.parse_args()
    train, test, y_train, y_test = split(*read_data(parser, args))

    def held_out_loss(model):
        return log_loss(y_test, model.predict_proba(test), labels=np.unique(y_train))

    with tempfile.TemporaryDirectory() as cache:
        print(f"Log-loss on {len(test):,} held-out documents (lower is better)")
        for name, model in single_models(args.vectors, cache).items():
            print(f"  {name:32}{held_out_loss(model.fit(train, y_train)):.3f}", flush=True)
        search = grid_search().fit(train, y_train)
        print(f"  {'naive Bayes, tuned':32}{held_out_loss(search):.3f}  {search.best_params_}")

        print("Out-of-fold log-loss of the stacks")
        candidates = stacks(cache)
        for name, stack in candidates.items():
            print(f"  {name:32}{out_of_fold_loss(stack.fit(train, y_train)):.3f}", flush=True)

    # The held-out documents take no part in the choice, so they can still judge it.
    best = min(candidates, key=lambda name: out_of_fold_loss(candidates[name]))
    print(f"Chosen: {best}. Held-out log-loss: {held_out_loss(candidates[best]):.3f}")


if __name__ == "__main__":
    main()
