"""Lemmatizer."""

from __future__ import annotations

import numpy as np

from skltext._utils.params import check_flags, check_option
from skltext.text import _kinds as kinds
from skltext.text._base import TokenTransformer
from skltext.text._best_lemmas import best_lemmas
from skltext.text._corpus import Corpus
from skltext.text._tagger import label_pairs, load_tagger
from skltext.text._wordnet import load_wordnet

_PARTS_OF_SPEECH = ("n", "v", "a", "r")
_POS_OF_TAG_INITIAL = {"V": 1, "J": 2, "R": 3}  # Every other tag counts as a noun.


class Lemmatizer(TokenTransformer):
    """Replace each English word by its dictionary form, using WordNet and the part of speech.

    The tables are bundled, so nothing is downloaded. URLs, mentions, hashtags, numbers and other
    tokens that are not words stay as they are. Nothing is learned, so ``transform`` works without
    ``fit``.

    Parameters
    ----------
    pos : {"auto", "n", "v", "a", "r"}, default="auto"
        "auto" tags each document with NLTK's averaged perceptron. The others skip the tagger, and
        take every word for a noun, a verb, an adjective or an adverb.
    strategy : {"best", "nltk"}, default="best"
        "best" chooses among a word's lemmas by its tag and by how common each is. It also knows
        pronouns, contractions, SHOUTING and streeetched words, and returns lower case except for
        names and "I". "nltk" returns exactly what NLTK's ``WordNetLemmatizer`` returns, where tags
        that start with V, J and R are verbs, adjectives and adverbs, and the rest are nouns.
    split_contractions : bool, default=True
        With ``strategy="best"``, turn "don't" into "do not" and "I'm" into "I be". If False,
        contractions stay as they are, and each token gives exactly one lemma.
    n_jobs : int, default=None
        Threads for a large input. None is one, and -1 is every core. The result is the same.

    See Also
    --------
    Stemmer : Cuts endings off by rule, in many languages.

    Examples
    --------
    >>> from skltext import Lemmatizer
    >>> documents = ["Dogs were hoping for larger doses", "I'm LOVING Paris :D"]
    >>> Lemmatizer().transform(documents)
    array(['dog be hope for large dose', 'I be love Paris :D'], dtype=object)
    >>> Lemmatizer(strategy="nltk").transform(documents[:1])
    array(['Dogs be hop for large dos'], dtype=object)
    """

    def __init__(
        self,
        pos: str = "auto",
        strategy: str = "best",
        *,
        split_contractions: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.pos = pos
        self.strategy = strategy
        self.split_contractions = split_contractions
        self.n_jobs = n_jobs

    def _check_params(self) -> None:
        check_option("pos", self.pos, ("auto", *_PARTS_OF_SPEECH))
        check_option("strategy", self.strategy, ("best", "nltk"))
        check_flags(self, "split_contractions")

    def _transform_corpus(self, corpus: Corpus) -> Corpus:
        if self.strategy == "best":
            return best_lemmas(corpus, self.pos, self.split_contractions)
        return _nltk_lemmas(corpus, self.pos)


def _nltk_lemmas(corpus: Corpus, pos: str) -> Corpus:
    wordnet, is_word = load_wordnet(), corpus.kinds == kinds.WORD
    if pos != "auto":
        return corpus.replace_where(is_word, lambda words: list(map(wordnet[pos].lemmatize, words)))
    tagger = load_tagger()
    pos_of_tag = np.array([_POS_OF_TAG_INITIAL.get(tag[0], 0) for tag in tagger.tags], np.uint8)
    labels = pos_of_tag.take(tagger.tag(corpus.vocabulary, corpus.ids, corpus.offsets))
    entries, labels, ids = label_pairs(corpus.ids, labels, len(is_word), len(_PARTS_OF_SPEECH))
    lemmas = np.array(corpus.vocabulary, dtype=object)[entries]
    for label, name in enumerate(_PARTS_OF_SPEECH):
        chosen = is_word[entries] & (labels == label)
        lemmas[chosen] = list(map(wordnet[name].lemmatize, lemmas[chosen]))
    return Corpus(lemmas.tolist(), ids, corpus.offsets)
