"""Text steps: the input rule, the grammar, and one module for each transformer."""

from skltext.text._hashing import HashingTokenVectorizer
from skltext.text._lemmatizer import Lemmatizer
from skltext.text._lexicon import LexiconScorer
from skltext.text._pos_tagger import PosTagger
from skltext.text._stemmer import Stemmer
from skltext.text._stop_words import StopWordFilter
from skltext.text._tokenizer import TweetTokenizer
from skltext.text._vectorizer import TokenVectorizer

__all__ = [
    "HashingTokenVectorizer",
    "Lemmatizer",
    "LexiconScorer",
    "PosTagger",
    "Stemmer",
    "StopWordFilter",
    "TokenVectorizer",
    "TweetTokenizer",
]
