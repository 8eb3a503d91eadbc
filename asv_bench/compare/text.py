"""TweetTokenizer and the vectorizers, against NLTK and scikit-learn."""

import tracemalloc
from functools import cache, partial
from itertools import cycle

import pandas as pd
import polars as pl
from nltk.tokenize import TweetTokenizer as NltkTokenizer
from sklearn.feature_extraction.text import HashingVectorizer, TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline

from skltext import HashingTokenVectorizer, TokenVectorizer, TweetTokenizer

from .harness import Row, data_path, race

FILES = {"tweets": "tweeteval_emoji", "reviews": "movie_reviews", "Chinese reviews": "waimai"}
NGRAMS = {
    "words": {},
    "word 1–3-grams": {"ngram_range": (1, 3)},
    "character 1–5-grams": {"analyzer": "char", "ngram_range": (1, 5)},
}


@cache
def texts(kind):
    """The documents, after a first call of each step so that no timing includes compilation."""
    TokenVectorizer(ngram_range=(1, 2)).fit_transform(["a b"])
    HashingTokenVectorizer().transform(TweetTokenizer().transform(["a b"]))
    return pd.read_csv(data_path(f"text/{FILES[kind]}.csv.gz"))["text"].fillna("").tolist()


def many_tweets(count):
    """The tweets repeated. Every tenth gains a new word and mention, so the vocabulary grows."""
    rows = zip(range(count), cycle(texts("tweets")))
    return [text if row % 10 else f"{text} w{row}s @u{row}" for row, text in rows]


def fit_transform(vectorizer, documents, **params):
    return lambda: vectorizer(**params).fit_transform(documents)


def one_by_one(transform, documents):
    return lambda: [transform([document]) for document in documents]


def peak_megabytes(function):
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def compare_tokenizer():
    for kind in FILES:
        documents = texts(kind)
        yield race(
            f"TweetTokenizer, {len(documents):,} {kind}",
            "NLTK",
            partial(TweetTokenizer().transform, documents),
            partial(NltkTokenizer().tokenize_sents, documents),
            repeat=2,
        )


def compare_vectorizer():
    for kind in ("tweets", "reviews"):
        for name, params in NGRAMS.items():
            yield race(
                f"TokenVectorizer, {name}, {kind}",
                "TfidfVectorizer",
                fit_transform(TokenVectorizer, texts(kind), **params),
                fit_transform(TfidfVectorizer, texts(kind), **params),
                repeat=1 if params else 5,
            )


def compare_memory():
    for name in list(NGRAMS)[1:]:
        ours, theirs = (
            peak_megabytes(fit_transform(vectorizer, texts("tweets")[:15_000], **NGRAMS[name]))
            for vectorizer in (TokenVectorizer, TfidfVectorizer)
        )
        job = f"TokenVectorizer, {name}, 15,000 tweets, peak memory"
        yield Row(job, "TfidfVectorizer", ours, theirs, "MB")


def compare_hashing():
    for kind in ("tweets", "reviews"):
        yield race(
            f"HashingTokenVectorizer, word 1–2-grams, {kind}",
            "HashingVectorizer",
            fit_transform(HashingTokenVectorizer, texts(kind), ngram_range=(1, 2)),
            fit_transform(HashingVectorizer, texts(kind), ngram_range=(1, 2)),
        )


def compare_ways_in():
    tweets = texts("tweets")
    for way, column in (("pandas", pd.Series(tweets)), ("polars", pl.Series(tweets))):
        yield race(
            f"TokenVectorizer, words, tweets in {way}",
            "TfidfVectorizer",
            fit_transform(TokenVectorizer, column),
            fit_transform(TfidfVectorizer, column),
        )
    lists = list(TweetTokenizer(output="tokens").transform(tweets))
    yield race(
        "TokenVectorizer, words, tweets as token lists",
        "TfidfVectorizer",
        fit_transform(TokenVectorizer, lists),
        fit_transform(TfidfVectorizer, lists, analyzer=lambda row: [t.lower() for t in row]),
    )
    by_character = {"analyzer": "char", "ngram_range": (1, 2)}
    yield race(
        "TokenVectorizer, character 1–2-grams, Chinese reviews",
        "TfidfVectorizer",
        fit_transform(TokenVectorizer, texts("Chinese reviews"), **by_character),
        fit_transform(TfidfVectorizer, texts("Chinese reviews"), **by_character),
    )


def compare_sizes():
    seen, unseen = texts("tweets")[:20_000], texts("tweets")[20_000:]
    ours, theirs = TokenVectorizer().fit(seen), TfidfVectorizer().fit(seen)
    ours.transform([""])
    for size, documents in (("25,000", unseen), ("100", unseen[:100])):
        yield race(
            f"TokenVectorizer.transform, words, {size} unseen tweets",
            "TfidfVectorizer",
            partial(ours.transform, documents),
            partial(theirs.transform, documents),
            repeat=5,
        )
    nltk = NltkTokenizer()
    for job, peer, our_step, their_step in (
        ("TokenVectorizer", "TfidfVectorizer", ours.transform, theirs.transform),
        (
            "HashingTokenVectorizer",
            "HashingVectorizer",
            HashingTokenVectorizer().transform,
            HashingVectorizer().transform,
        ),
        ("TweetTokenizer", "NLTK", TweetTokenizer().transform, nltk.tokenize_sents),
    ):
        calls = (one_by_one(step, unseen[:500]) for step in (our_step, their_step))
        yield race(f"{job}, one tweet", peer, *calls, calls=500)


def compare_million():
    documents = many_tweets(1_000_000)
    for ours, theirs in (
        (TokenVectorizer, TfidfVectorizer),
        (HashingTokenVectorizer, HashingVectorizer),
    ):
        calls = (fit_transform(vectorizer, documents) for vectorizer in (ours, theirs))
        yield race(f"{ours.__name__}, words, a million tweets", theirs.__name__, *calls, repeat=1)


def compare_search():
    table = pd.read_csv(data_path("text/tweeteval_offensive.csv.gz"))
    texts("tweets")

    def search(vectorizer):
        model = Pipeline([("words", vectorizer), ("bayes", MultinomialNB())])
        grid = {"words__ngram_range": [(1, 1), (1, 2)], "bayes__alpha": [0.1, 1]}
        return lambda: GridSearchCV(model, grid, cv=3).fit(table["text"], table["label"])

    job = f"A 4 × 3 grid over TokenVectorizer and naive Bayes, {len(table):,} tweets"
    yield race(
        job, "TfidfVectorizer", search(TokenVectorizer()), search(TfidfVectorizer()), repeat=2
    )
