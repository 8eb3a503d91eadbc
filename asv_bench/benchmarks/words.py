"""Stemmer, Lemmatizer, PosTagger, StopWordFilter and LexiconScorer, on the bundled corpus."""

from skltext import Lemmatizer, LexiconScorer, PosTagger, Stemmer, StopWordFilter, TweetTokenizer
from skltext.datasets import load_sentence_polarity
from skltext.text._stemmer import _nltk_stemmer

LEXICON = {"good": 3, "great": 3, "bad": -3, "dull": -2, "not good": -2, "waste of time": -3}
STEPS = {
    "stemmer": Stemmer(),
    "pystemmer": Stemmer(backend="pystemmer"),
    "lemmatizer": Lemmatizer(),
    "lemmatizer_nltk": Lemmatizer(strategy="nltk"),
    "lemmatizer_nouns": Lemmatizer("n"),
    "tags": PosTagger(),
    "tag_pairs": PosTagger("pairs"),
    "stop_words": StopWordFilter(),
    "lexicon": LexiconScorer(LEXICON, negation=True),
}


class Transform:
    params = (list(STEPS), [1, 10_000, 100_000], ["text", "tokens"])
    param_names = ("step", "documents", "form")

    def setup(self, step, n_documents, form):
        texts = (load_sentence_polarity().data * 10)[:n_documents]
        self.documents = TweetTokenizer(output=form).transform(texts)
        try:
            STEPS[step].fit_transform(["It's SO good"])
        except ImportError as error:
            raise NotImplementedError from error  # asv then skips the case.

    def time_transform(self, step, n_documents, form):
        _nltk_stemmer.cache_clear()
        STEPS[step].transform(self.documents)

    def peakmem_transform(self, step, n_documents, form):
        STEPS[step].transform(self.documents)


class FitLexicon:
    def setup(self):
        self.scorer = LexiconScorer({f"word{i} other{i % 7}": i % 5 - 2 for i in range(50_000)})
        LexiconScorer(LEXICON).fit([])

    def time_fit(self):
        self.scorer.fit([])

    def peakmem_fit(self):
        self.scorer.fit([])


def timeraw_first_lemma():
    return "Lemmatizer().transform(['Dogs RAN'])", "from skltext import Lemmatizer"
