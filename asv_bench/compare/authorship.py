"""The authorship example on Spooky, beside the published figures of the Kaggle notebook."""

import runpy
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.metrics import log_loss

from .harness import Row, data_path

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "authorship.py"
NOTEBOOK = "the Kaggle notebook"
ON_GLOVE = f"{NOTEBOOK}'s XGBoost on GloVe 6B"  # Ours trains its vectors on the training text.
# Where copies of the notebook differ, this is the best figure.
PUBLISHED = {
    "logistic regression on TF-IDF": (NOTEBOOK, 0.572),
    "logistic regression on counts": (NOTEBOOK, 0.527),
    "naive Bayes on TF-IDF": (NOTEBOOK, 0.578),
    "naive Bayes on counts": (NOTEBOOK, 0.485),
    "calibrated SVC on an SVD": (NOTEBOOK, 0.731),
    "XGBoost on TF-IDF": (NOTEBOOK, 0.782),
    "XGBoost on mean vectors": (ON_GLOVE, 0.764),
    "dense network on mean vectors": (ON_GLOVE, 0.764),
}
PUBLISHED_STACK = (f"{NOTEBOOK}'s stack", 0.424)


def load():
    example = runpy.run_path(str(EXAMPLE))
    table = pd.read_csv(data_path("text/spooky.csv.gz"))
    return example, example["split"](table["text"].tolist(), table["author"].tolist())


def row(name, model, texts, authors, peer, published):
    ours = log_loss(authors, model.predict_proba(texts))
    return Row(f"Spooky authors, {name}", peer, ours, published, "log-loss")


def compare_models():
    example, (train, test, y_train, y_test) = load()
    with tempfile.TemporaryDirectory() as cache:
        for name, model in example["single_models"](None, cache).items():
            yield row(name, model.fit(train, y_train), test, y_test, *PUBLISHED[name])


def compare_best_stack():
    example, (train, test, y_train, y_test) = load()
    with tempfile.TemporaryDirectory() as cache:
        stacks = {name: s.fit(train, y_train) for name, s in example["stacks"](cache).items()}
    best = min(stacks, key=lambda name: example["out_of_fold_loss"](stacks[name]))
    name = f"the stack with the best out-of-fold score ({best})"
    yield row(name, stacks[best], test, y_test, *PUBLISHED_STACK)
