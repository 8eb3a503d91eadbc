"""Raw text to a stacked prediction, tuned by a grid search.

python quickstart.py                          # the bundled film review sentences
python quickstart.py tweets.csv text label    # your own file; needs pandas
"""

import argparse
import sys

import numpy as np
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

from skltext import StackingEnsembler, TokenVectorizer, TweetTokenizer
from skltext.datasets import load_sentence_polarity


def read_csv(path, text, label):
    try:
        import pandas as pd
    except ImportError:
        sys.exit("Reading a CSV file needs pandas: pip install pandas")
    try:
        # As strings, so that a tweet that says "NA" or a label such as "01" stays what it is. With
        # no header, so that a comma too many is an error and does not shift the columns.
        options = {"dtype": str, "keep_default_na": False, "header": None, "skipinitialspace": True}
        separator = max(",;\t", key=lambda sep: pd.read_csv(path, sep=sep, nrows=1, **options).size)
        table = pd.read_csv(path, sep=separator, **options).fillna("")
    except (OSError, ValueError) as error:
        sys.exit(f"Cannot read {path}: {error}\nIt must be CSV in UTF-8, with texts in quotes.")
    table = table[1:].set_axis(table.iloc[0].str.strip(), axis=1)
    if not list(table.columns).count(text) == list(table.columns).count(label) == 1:
        sys.exit(
            f"{path} needs the columns {text!r} and {label!r}, but has {list(table.columns)}. "
            "Its first line must name the columns, and these two once each."
        )
    labels = table[label].str.strip()
    labelled = labels != ""
    if not labelled.all():
        print(f"Leaving out {(~labelled).sum()} rows that have no label.")
    counts = labels[labelled].value_counts()
    if len(counts) < 2 or counts.min() < 10:
        sys.exit(
            f"{label!r} needs two or more classes with at least 10 rows each. Its rarest are "
            f"{counts.tail(5).to_dict()}: merge or remove them."
        )
    return table[text][labelled], labels[labelled]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("csv", nargs="?", help="a CSV file with a header")
    parser.add_argument("text", nargs="?", default="text", help="the column of documents")
    parser.add_argument("label", nargs="?", default="label", help="the column of classes")
    args = parser.parse_args()
    if args.csv:
        X, y = read_csv(args.csv, args.text, args.label)
    else:
        X, y = load_sentence_polarity(return_X_y=True)
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.2, stratify=y, random_state=0
    )

    words = TokenVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    characters = TokenVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    stack = StackingEnsembler(
        [
            ("word_bayes", make_pipeline(words, MultinomialNB(alpha=0.3))),
            ("word_svm", make_pipeline(words, LinearSVC(C=0.5))),
            ("char_bayes", make_pipeline(characters, MultinomialNB(alpha=0.3))),
        ]
    )
    model = Pipeline([("tokens", TweetTokenizer(urls="mask")), ("stack", stack)])
    grid = {"tokens__punctuation": ["keep", "drop"], "stack__final_estimator__C": [0.01, 1.0]}

    print(f"Training on {len(y_train):,} documents. The first run also compiles for a few seconds.")
    search = GridSearchCV(model, grid, cv=3, verbose=2, error_score="raise").fit(X_train, y_train)

    scores = search.best_estimator_["stack"].scores_
    print("\nOut-of-fold accuracy")
    for name in dict.fromkeys(scores["model"]):
        print(f"  {name:<12}{np.mean(scores['score'][scores['model'] == name]):.3f}")
    print("Best parameters:", search.best_params_)
    print(f"Held-out accuracy of the stack: {search.score(X_test, y_test):.3f}")


if __name__ == "__main__":
    main()
