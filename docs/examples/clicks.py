"""Will this ad be clicked? Four models on one table, a stack split by time, and down-sampling.

This needs pandas. Without arguments it runs on a generated click log. For your own:

    python clicks.py log.csv --label click --time hour --text title --numeric price position

Every other column is taken as an id. Without --time, the rows must be in the order of time.
"""

import argparse

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, TargetEncoder

from skltext import FFMClassifier, StackingEnsembler, TokenVectorizer
from skltext.datasets import make_clicks

NEGATIVES_KEPT = 0.25


def table_models(ids, numeric):
    """Each takes the id and numeric columns as they come."""
    one_hot = OneHotEncoder(min_frequency=2, handle_unknown="infrequent_if_exist")
    curve = make_pipeline(
        SimpleImputer(strategy="median"), SplineTransformer(knots="quantile", degree=1)
    )
    sparse = make_column_transformer((one_hot, ids), (curve, numeric), sparse_threshold=1)
    rates = make_column_transformer((TargetEncoder(), ids), ("passthrough", numeric))
    trees = HistGradientBoostingClassifier(early_stopping=True, random_state=0)
    kinds = dict.fromkeys(ids, "categorical") | dict.fromkeys(numeric, "numeric")
    return {
        "logistic": make_pipeline(sparse, LogisticRegression(C=0.1, max_iter=1000)),
        "trees": make_pipeline(rates, trees),
        # A sparse matrix is a single field, which makes the FFM a plain factorization machine.
        "fm": make_pipeline(sparse, FFMClassifier(n_components=8, random_state=0)),
        "ffm": FFMClassifier(column_kinds=kinds, random_state=0),
    }


def make_stack(models, columns, text):
    """Every fold predicts later rows than it is fitted on, and stops early on its latest ones."""
    entries = [(name, model, columns) for name, model in models.items()]
    if text:
        entries.append(("text", make_pipeline(TokenVectorizer(), LogisticRegression()), text))
    return StackingEnsembler(entries, cv=TimeSeriesSplit(4), scoring="neg_log_loss")


def undo_downsampling(probability, kept):
    """Keeping a share of the negatives divides the odds by that share, so multiply them back."""
    return probability / (probability + (1 - probability) / kept)


def generate():
    table, clicks = make_clicks(40_000, n_fields=6, n_values=300, as_frame=True, random_state=0)
    random = np.random.default_rng(0)
    words = np.array(["free", "new", "sale", "today", "shoes", "phone", "terms", "insurance"])
    appeal = np.linspace(1.5, 0.5, len(words)) / len(words)
    clicked, ignored = (random.choice(words, (len(table), 3), p=p) for p in (appeal, appeal[::-1]))
    titles = np.where(clicks.to_numpy()[:, None] == 1, clicked, ignored)
    return table.assign(title=[" ".join(title) for title in titles]), clicks.to_numpy()


def read(parser, args):
    try:
        table = pd.read_csv(args.csv, dtype=str, na_filter=False)
        named = [name for name in (args.label, args.time, args.text, *args.numeric) if name]
        if missing := [name for name in named if name not in table]:
            raise ValueError(f"it has no column {missing[0]!r}, only {list(table)}")
        table = table[table[args.label] != ""]
        if args.time:
            times = table.pop(args.time)
            is_number = pd.to_numeric(times, errors="coerce").notna().all()
            times = pd.to_numeric(times) if is_number else pd.to_datetime(times, utc=True)
            table = table.loc[times.sort_values(kind="stable").index]
        for name in args.numeric:
            table[name] = pd.to_numeric(table[name])
        labels = table.pop(args.label)
        if labels.nunique() != 2:
            raise ValueError(f"{args.label!r} must have two values, such as 0 and 1")
    except (OSError, ValueError) as error:
        parser.error(f"cannot use {args.csv}: {error}")
    return table, (labels == labels.max()).to_numpy(dtype=int)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("csv", nargs="?", help="a CSV file with a header")
    parser.add_argument("--label", default="click", help="the column of clicks (default: click)")
    parser.add_argument("--time", help="a column of dates or numbers by which to sort the rows")
    parser.add_argument("--text", help="a column of free text")
    parser.add_argument("--numeric", nargs="*", default=[], help="columns of numbers, not ids")
    args = parser.parse_args()
    table, y = read(parser, args) if args.csv else generate()
    text, numeric = (args.text, args.numeric) if args.csv else ("title", [])
    ids = [name for name in table if name != text and name not in numeric]
    columns = ids + numeric

    cut = int(0.8 * len(table))  # Learn from the past, and test on the future.
    past, future, y_past, y_future = table[:cut], table[cut:], y[:cut], y[cut:]

    def report(name, probability):
        loss, auc = log_loss(y_future, probability), roc_auc_score(y_future, probability)
        print(f"{name:28}{loss:9.4f}{auc:8.4f}{probability.mean():12.4f}", flush=True)

    print(f"The last {len(future):,} rows, of which {y_future.mean():.4f} are clicks")
    print(f"{'':28}{'log-loss':>9}{'AUC':>8}{'predicted':>12}")
    models = table_models(ids, numeric)
    for name, model in models.items():
        fitted = clone(model).fit(past[columns], y_past)
        report(name, fitted.predict_proba(future[columns])[:, 1])

    stack = make_stack(models, columns, text).fit(past, y_past)
    report("stack", stack.predict_proba(future)[:, 1])

    kept = (y_past == 1) | (np.random.default_rng(0).random(cut) < NEGATIVES_KEPT)
    fitted = clone(models["ffm"]).fit(past[columns][kept], y_past[kept])
    inflated = fitted.predict_proba(future[columns])[:, 1]
    report(f"ffm, {NEGATIVES_KEPT:.0%} of the negatives", inflated)
    report("the same, corrected", undo_downsampling(inflated, NEGATIVES_KEPT))

    print("\nInside the stack, log-loss by fold")
    scores = pd.DataFrame(stack.scores_).pivot(index="model", columns="fold", values="score")
    print((-scores).round(4).to_string())


if __name__ == "__main__":
    main()
