"""Stemmer, Lemmatizer, PosTagger, StopWordFilter and LexiconScorer against their peers.

Unless a row says otherwise, both sides start from strings and end in strings, and the peer is
spared real tokenizing: it gets TweetTokenizer's output and only splits it at spaces. The NLTK rows
need NLTK_DATA to name a folder with WordNet and the English tagger.
"""

import csv
import gzip
import subprocess
import sys
from functools import cache

from skltext import (
    Lemmatizer,
    LexiconScorer,
    PosTagger,
    Stemmer,
    StopWordFilter,
    TokenVectorizer,
    TweetTokenizer,
)
from skltext.text._stemmer import _nltk_stemmer

from .harness import Row, data_path, race

CORPORA = {"45,000 tweets": "tweeteval_emoji", "2,000 reviews": "movie_reviews"}
POS_OF_INITIAL = {"V": "v", "J": "a", "R": "r"}


def read(name):
    with gzip.open(data_path(f"text/{name}.csv.gz"), "rt", encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


@cache
def tokenized(name):
    return TweetTokenizer().transform(read(name)[0]).tolist()


def first_pass(step, documents):
    """A function that transforms the documents with no stem remembered, and with code compiled."""
    step.fit_transform(documents[:100])

    def run():
        _nltk_stemmer.cache_clear()
        return step.transform(documents)

    return run


def race_corpora(step, peer, process, *, share=1, tokenize=None):
    """Race on each corpus. A slow peer that remembers nothing is timed on one row in ``share``."""
    split = tokenize or str.split
    for label, name in CORPORA.items():
        documents = read(name)[0] if tokenize else tokenized(name)
        process(documents[0].split())
        sample = documents[::share]
        row = race(
            f"{name_of(step)}, {label}",
            peer if share == 1 else f"{peer}, scaled from every {share}th row",
            first_pass(step, documents),
            lambda sample=sample: [process(split(document)) for document in sample],
        )
        row.theirs *= sum(map(len, documents)) / sum(map(len, sample))
        yield row


def race_token_lists(step, peer, process):
    """Race on each corpus, given as token lists."""
    for label, name in CORPORA.items():
        lists = [document.split() for document in tokenized(name)]
        job = f"{name_of(step)}, {label} as token lists"
        yield race(job, peer, first_pass(step, lists), lambda lists=lists: [*map(process, lists)])


def name_of(step):
    return f"`{type(step).__name__ if hasattr(step, 'lexicon') else step}`"


def nltk_lemmas(tokens):
    import nltk

    lemmatize = nltk.WordNetLemmatizer().lemmatize
    return [lemmatize(word, POS_OF_INITIAL.get(tag[0], "n")) for word, tag in nltk.pos_tag(tokens)]


def compare_stemmer():
    import Stemmer as pystemmer
    from nltk.stem import SnowballStemmer

    stem = SnowballStemmer("english").stem
    yield from race_corpora(
        Stemmer(), "NLTK's Snowball", lambda tokens: " ".join(map(stem, tokens)), share=10
    )
    stem_words = pystemmer.Stemmer("english").stemWords
    yield from race_corpora(
        Stemmer(backend="pystemmer"),
        "PyStemmer's `stemWords`",
        lambda tokens: " ".join(stem_words(map(str.lower, tokens))),
    )
    yield from race_token_lists(Stemmer(backend="pystemmer"), "PyStemmer's `stemWords`", stem_words)


def compare_lemmatizer():
    import nltk

    yield from race_corpora(
        Lemmatizer(),
        "`nltk.pos_tag`, `WordNetLemmatizer`",
        lambda tokens: " ".join(nltk_lemmas(tokens)),
        share=20,
    )
    yield from race_corpora(
        PosTagger(),
        "`nltk.pos_tag`",
        lambda tokens: " ".join(tag for _, tag in nltk.pos_tag(tokens)),
        share=20,
    )


def compare_first_call():
    def first_call(setup, call):
        clock = "time.perf_counter()"
        code = f"import time; {setup}; start = {clock}; {call}; print({clock} - start)"
        runs = [subprocess.check_output([sys.executable, "-c", code]) for _ in range(2)]
        return min(map(float, runs))

    ours = first_call("from skltext import Lemmatizer", "Lemmatizer().transform(['Dogs RAN'])")
    theirs = first_call(
        "import nltk",
        "[nltk.WordNetLemmatizer().lemmatize(w) for w, _ in nltk.pos_tag(['Dogs', 'RAN'])]",
    )
    yield Row("`Lemmatizer()`, first call in a new process", "NLTK", ours, theirs)


def compare_one_document():
    import nltk

    documents = read("tweeteval_emoji")[0][:1000]
    tokenize, stem = nltk.TweetTokenizer().tokenize, nltk.SnowballStemmer("english").stem
    peers = {Stemmer(): lambda tokens: list(map(stem, tokens)), Lemmatizer(): nltk_lemmas}
    for step, process in peers.items():
        step.transform(documents), process(["warm"])

        def ours(step=step):
            _nltk_stemmer.cache_clear()
            return [step.transform([document]) for document in documents]

        yield race(
            f"`{step}`, one raw tweet",
            "NLTK, with its tokenizer",
            ours,
            lambda process=process: [process(tokenize(document)) for document in documents],
            calls=len(documents),
        )


def compare_filter_and_lexicon():
    import nltk
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    scorer = LexiconScorer(data_path("text/AFINN-111.txt")).fit([])
    lexicon, tokenize = scorer.lexicon_, nltk.TweetTokenizer().tokenize

    def content_words(tokens):
        return " ".join([token for token in tokens if token.lower() not in ENGLISH_STOP_WORDS])

    def features(tokens):
        scores = [lexicon[word] for word in map(str.lower, tokens) if word in lexicon]
        total, positive = sum(scores), sum(score for score in scores if score > 0)
        return total, total / max(len(scores), 1), positive, total - positive

    for step, process in ((StopWordFilter(), content_words), (scorer, features)):
        peer = "NLTK's tokenizer and a loop, on raw text"
        yield from race_corpora(step, peer, process, share=10, tokenize=tokenize)
        yield from race_corpora(step, "`str.split` and a loop, on tokenized text", process)

    def content_tokens(tokens):
        return [token for token in tokens if token.lower() not in ENGLISH_STOP_WORDS]

    yield from race_token_lists(StopWordFilter(), "a list comprehension", content_tokens)
    yield from race_token_lists(scorer, "a loop", features)


def compare_lemma_accuracy():
    with gzip.open(data_path("text/en_ewt-ud-dev.conllu.gz"), "rt", encoding="utf-8") as file:
        blocks = [[line.split("\t") for line in b.splitlines()] for b in file.read().split("\n\n")]
    sentences = [[fields for fields in block if fields[0].isdigit()] for block in blocks]
    documents = [[fields[1] for fields in sentence] for sentence in sentences]
    gold = [fields[2].lower() for sentence in sentences for fields in sentence]

    def accuracy(lemmas):
        found = [lemma.lower() for sentence in lemmas for lemma in sentence]
        return sum(a == b for a, b in zip(found, gold, strict=True)) / len(gold)

    ours = accuracy(Lemmatizer(split_contractions=False).transform(documents))
    job = "Lemmas of UD English EWT, dev part"
    yield Row(job, "NLTK, with tags", ours, accuracy(map(nltk_lemmas, documents)), "accuracy")


def compare_tweet_classification():
    import nltk
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import f1_score
    from sklearn.model_selection import StratifiedKFold
    from sklearn.pipeline import make_pipeline

    tokenize, stem = nltk.TweetTokenizer().tokenize, cache(nltk.SnowballStemmer("english").stem)

    def macro_f1(vectorizer, documents, labels, folds):
        scores = []
        for train, test in folds:
            model = make_pipeline(vectorizer, LogisticRegression(max_iter=1000))
            model.fit([documents[i] for i in train], [labels[i] for i in train])
            predicted = model.predict([documents[i] for i in test])
            scores.append(f1_score([labels[i] for i in test], predicted, average="macro"))
        return sum(scores) / len(scores)

    for task, n_folds in (("irony", 5), ("offensive", 5), ("emoji", 1)):
        texts, labels = read(f"tweeteval_{task}")
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(texts, labels))[
            :n_folds
        ]
        stems = make_pipeline(TweetTokenizer(), Stemmer()).fit_transform(texts)
        ours = macro_f1(TokenVectorizer(), stems, labels, folds)
        nltk_stems = [list(map(stem, tokenize(text))) for text in texts]
        for peer, vectorizer, documents in (
            ("`TfidfVectorizer`", TfidfVectorizer(), texts),
            ("NLTK's tokenizer and stemmer", TfidfVectorizer(analyzer=list), nltk_stems),
        ):
            theirs = macro_f1(vectorizer, documents, labels, folds)
            yield Row(
                f"TweetEval {task}, stems and logistic regression", peer, ours, theirs, "macro-F1"
            )
