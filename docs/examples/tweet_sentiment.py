"""Sentiment of short texts: a lexicon, naive Bayes and a linear model, and what they learned.

    python tweet_sentiment.py
    python tweet_sentiment.py tweets.csv text label --lexicon AFINN-111.txt

Without a file it uses the bundled film review sentences, which are about as long as tweets.
"""

import argparse
import csv
from collections import Counter

import numpy as np
from sklearn.feature_selection import SelectPercentile, chi2
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, learning_curve, train_test_split
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import MaxAbsScaler

from skltext import LexiconScorer, Stemmer, StopWordFilter, TokenVectorizer, TweetTokenizer
from skltext.datasets import load_sentence_polarity

# A toy lexicon. A published one, such as AFINN, has thousands of entries and does better.
POSITIVE = """good, great, best, love, fun, funny, beautiful, wonderful, excellent, brilliant,
    enjoyable, charming, moving, smart, happy, thanks, well done, :), :-), :D, <3, ❤, 😍, 👍"""
NEGATIVE = """bad, worst, worse, hate, dull, boring, stupid, awful, terrible, mess, fails, flat,
    tired, silly, sad, sorry, too long, waste of time, fed up, :(, :-(, 😡, 😢, 👎"""
TOY_LEXICON = dict.fromkeys(POSITIVE.split(","), 1) | dict.fromkeys(NEGATIVE.split(","), -1)

FOLDS = StratifiedKFold(3, shuffle=True, random_state=0)
FEWEST_ROWS = 10  # of each label


def read_csv(path, text_column, label_column):
    """The texts and labels of the rows that have a label."""
    csv.field_size_limit(10**8)
    with open(path, encoding="utf-8-sig", newline="") as file:
        separator = max(",;\t", key=next(filter(str.strip, file), "").count)
        file.seek(0)
        reader = csv.DictReader(
            file, restval="", delimiter=separator, skipinitialspace=True, strict=True
        )
        reader.fieldnames = [name.strip() for name in next(filter(None, reader.reader), [])]
        for column in (text_column, label_column):
            if column not in reader.fieldnames:
                raise ValueError(
                    f"{path} has no column {column!r}. Its first line has {reader.fieldnames}."
                )
        rows = []
        for row in reader:
            if None in row:
                raise ValueError(f"{path}, line {reader.line_num}: quote texts with {separator!r}.")
            rows.append((row[text_column], row[label_column].strip()))
    counts = Counter(label for _, label in rows)
    if unlabelled := counts.pop("", 0):
        print(f"Rows left out for having no label: {unlabelled}")
    if len(counts) < 2 or min(counts.values()) < FEWEST_ROWS:
        raise ValueError(
            f"Column {label_column!r} needs two or more labels with {FEWEST_ROWS} rows each; "
            f"the rarest are {counts.most_common()[-3:]}."
        )
    return [text for text, label in rows if label], np.array([label for _, label in rows if label])


def stem_ngrams():
    return make_pipeline(Stemmer(), TokenVectorizer(ngram_range=(1, 2), sublinear_tf=True))


def linear_model():
    return LogisticRegression(C=10, class_weight="balanced", max_iter=1000)


def compare_models(lexicon, train, test):
    def scores(**options):
        return make_pipeline(LexiconScorer(lexicon, negation=True, **options), MaxAbsScaler())

    models = {
        "lexicon alone": (scores(), linear_model()),
        "naive Bayes": (stem_ngrams(), MultinomialNB(alpha=0.3, fit_prior=False)),
        "naive Bayes with the lexicon": (
            make_union(stem_ngrams(), scores(non_negative=True)),
            MultinomialNB(alpha=0.3, fit_prior=False),
        ),
        "linear model": (stem_ngrams(), linear_model()),
        "linear model with the lexicon": (make_union(stem_ngrams(), scores()), linear_model()),
    }
    print("\nMacro-F1 on the held-out fifth")
    for name, steps in models.items():
        predicted = make_pipeline(*steps).fit(*train).predict(test[0])
        print(f"  {name:30} {f1_score(test[1], predicted, average='macro'):.3f}")


def select_features(train, test):
    """The selection is a step of the pipeline, so no fold is scored on labels that it has seen."""
    model = make_pipeline(stem_ngrams(), SelectPercentile(chi2), linear_model())
    percents = [2, 10, 50, 100]
    grid = {"selectpercentile__percentile": percents}
    search = GridSearchCV(model, grid, scoring="f1_macro", cv=FOLDS).fit(*train)
    print("\nFeature selection by chi-squared: cross-validated macro-F1")
    for percent, score in zip(percents, search.cv_results_["mean_test_score"], strict=True):
        print(f"  {percent:3}% of the features {score:.3f}")
    print(f"  the best of these, on the held-out fifth: {search.score(*test):.3f}")
    return search.best_estimator_


def show_telling_tokens(model):
    names, classifier = model[:-1].get_feature_names_out(), model[-1]
    weights = classifier.coef_
    if len(weights) == 1:  # Two labels share one row, which speaks for the second.
        weights = np.vstack([-weights, weights])
    print("\nThe most telling tokens")
    for label, row in zip(classifier.classes_, weights, strict=True):
        print(f"  {label}: {names[np.argsort(-row)[:10]].tolist()}")


def show_learning_curve(train):
    model = make_pipeline(stem_ngrams(), linear_model())
    n_rows, rarest = len(train[1]), min(Counter(train[1]).values())
    shares = [share for share in (0.1, 0.25, 0.5) if share * rarest >= 2 * FEWEST_ROWS] + [1.0]
    sizes, _, scores = learning_curve(
        model, *train, train_sizes=shares, scoring="f1_macro", cv=FOLDS
    )
    print(f"\nLearning curve on {n_rows:,} texts: if it still climbs, more labels will help")
    for size, score in zip(sizes, scores.mean(axis=1), strict=True):
        print(f"  {size:7,} texts {score:.3f} {'#' * round(40 * score)}")


def show_similar(queries, texts):
    """TF-IDF rows have length one, so their dot product is their cosine."""
    encoder = make_pipeline(StopWordFilter(), Stemmer(), TokenVectorizer())
    matrix = encoder.fit_transform(texts)
    cosines = (encoder.transform(queries) @ matrix.T).toarray()
    print("\nThe most similar texts by cosine")
    for query, row in zip(queries, cosines, strict=True):
        print(f"  {query[:90]}")
        for index in np.argsort(-row)[:3]:
            print(f"    {row[index]:.2f} {texts[index][:83]}")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("csv", nargs="?", help="a UTF-8 CSV file with a header")
    parser.add_argument("text_column", nargs="?", default="text", help="default: text")
    parser.add_argument("label_column", nargs="?", default="label", help="default: label")
    parser.add_argument("--lexicon", help="a file with an entry and a score on each line")
    arguments = parser.parse_args()
    try:
        lexicon = LexiconScorer(arguments.lexicon or TOY_LEXICON).fit([]).lexicon_
        if arguments.csv:
            texts, labels = read_csv(arguments.csv, arguments.text_column, arguments.label_column)
        else:
            corpus = load_sentence_polarity()
            texts, labels = corpus.data, np.array(corpus.target_names)[corpus.target]
    except csv.Error as error:
        parser.error(f"{arguments.csv} has a stray quote ({error}). Write a text's quotes twice.")
    except (OSError, ValueError) as error:
        parser.error(str(error))

    # The tokenizer learns nothing, so it can run once, before the split.
    tokenizer = TweetTokenizer(reduce_len=True, urls="mask", mentions="mask", hashtags="split")
    texts = tokenizer.transform(texts)
    parts = train_test_split(texts, labels, test_size=0.2, stratify=labels, random_state=0)
    train, test = parts[0::2], parts[1::2]
    print(f"{len(texts):,} texts, {len(set(labels))} labels, {len(lexicon):,} lexicon entries")

    compare_models(lexicon, train, test)
    show_telling_tokens(select_features(train, test))
    show_learning_curve(train)
    show_similar(test[0][:2], train[0])


if __name__ == "__main__":
    main()
