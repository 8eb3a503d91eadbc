"""LexiconScorer."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from numbers import Integral, Real
from os import PathLike
from typing import Any

import numpy as np
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skltext._utils.params import check_flags
from skltext.text import _kinds as kinds
from skltext.text._base import TextEstimator
from skltext.text._characters import table_of
from skltext.text._corpus import Corpus
from skltext.text._input import Documents
from skltext.text._lexicon_file import read_lexicon
from skltext.text._negations import ENGLISH_NEGATIONS, is_english_negation
from skltext.text._reading import positions_in
from skltext.text._spelling import Spelling

_LONGEST_PHRASE = 100  # tokens
_SELECTORS = re.compile("(?<=.)[\ufe0e\ufe0f]")
_SKIN_TONES = re.compile("(?<=.)[\U0001f3fb-\U0001f3ff]")
_CLAUSE_ENDS = ". , ; : ! ? … – — 。 ， ； ！ ？ but however"
_NEGATIONS = " ".join(ENGLISH_NEGATIONS)


class LexiconScorer(TextEstimator):
    """Score each document by the words, phrases, emoticons and emoji of a lexicon.

    The features are ``sum``, ``mean`` (the sum over the number of matches, or 0), ``positive``
    (the total of the scores above zero) and ``negative`` (the total of those below).

    Matching goes from left to right, takes the longest entry at each place, and uses a token once.
    It ignores case, except in emoticons and URLs. An emoji with a skin tone that is not listed
    scores as the plain one.

    Parameters
    ----------
    lexicon : mapping of str to float, or path
        Entries and their scores. A file is UTF-8, with an entry and then a score on each line,
        separated by a tab, a comma, a semicolon or spaces, as in AFINN and VADER. It is read at
        ``fit`` and not needed afterwards. Of entries that match the same tokens, the last counts.
    negation : bool, default=False
        Reverse the sign of a match that follows an English negation, such as "not" or "didn't", in
        the same clause.
    negation_window : int, default=3
        How many tokens after the negation such a match may start.
    non_negative : bool, default=False
        Return only ``positive`` and the absolute value of ``negative``, as naive Bayes and ``chi2``
        need.
    n_jobs : int, default=None
        Threads for a large input. None is one, and -1 is every core. The result is the same.

    Attributes
    ----------
    lexicon_ : dict of str to float
        The entries and their scores.

    Examples
    --------
    >>> from skltext import LexiconScorer
    >>> scorer = LexiconScorer({"good": 3, "fed up": -3, ":(": -2}, negation=True)
    >>> scorer.fit_transform(["Good, but I'm fed up :(", "not very good"]).round(2)
    array([[-2.  , -0.67,  3.  , -5.  ],
           [-3.  , -3.  ,  0.  , -3.  ]])
    >>> scorer.get_feature_names_out()
    array(['sum', 'mean', 'positive', 'negative'], dtype=object)
    """

    _stateless = False
    _learns_from_documents = False

    def __init__(
        self,
        lexicon: Mapping[str, float] | str | PathLike,
        *,
        negation: bool = False,
        negation_window: int = 3,
        non_negative: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.lexicon = lexicon
        self.negation = negation
        self.negation_window = negation_window
        self.non_negative = non_negative
        self.n_jobs = n_jobs

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the output columns.

        Parameters
        ----------
        input_features : array-like of one str, default=None
            Ignored.

        Returns
        -------
        ndarray of str
            The name of each feature.
        """
        check_is_fitted(self)
        names = ["sum", "mean", "positive", "negative"]
        return np.array(names[2:] if self.non_negative else names, dtype=object)

    def _check_params(self) -> None:
        check_flags(self, "negation", "non_negative")
        check_scalar(self.negation_window, "negation_window", Integral, min_val=1, max_val=2**31)

    def _fit(self, documents: Documents) -> None:
        lexicon = _entries(self.lexicon)
        entries = Corpus.from_strings(list(lexicon)).cut_chinese()
        phrases = Corpus(_keys(entries), entries.ids, entries.offsets).to_lists()
        symbols: dict[str, int] = {}
        for entry, phrase in zip(lexicon, phrases, strict=True):
            if not 1 <= len(phrase) <= _LONGEST_PHRASE:
                raise ValueError(
                    f"The lexicon entry {entry[:60]!r} has {len(phrase)} tokens, and must have "
                    f"from 1 to {_LONGEST_PHRASE}. Change or remove it."
                )
            for token in phrase:
                symbols.setdefault(token, len(symbols) + 1)
        edges, ends = {0: 0}, {}  # The trie that score_documents describes.
        for phrase, score in zip(phrases, lexicon.values(), strict=True):
            node = symbols[phrase[0]]
            for token in phrase[1:]:
                node = edges.setdefault(node << 32 | symbols[token], len(symbols) + len(edges))
            ends[node] = score
        scores = np.full(len(symbols) + len(edges), np.nan)
        scores[list(ends)] = list(ends.values())
        self._symbols, self._scores = " ".join(symbols), scores
        self._edges = np.array(sorted(edges.items()), dtype=np.int64).T.copy()
        self.lexicon_ = lexicon

    def _transform_corpus(self, corpus: Corpus) -> np.ndarray:
        from skltext.text._lexicon_kernels import score_documents

        # Entries and documents are cut alike.
        corpus = corpus.by_grammar().cut_chinese()
        keys = _keys(corpus)
        symbols = positions_in(self._symbols, keys) + 1
        unlisted = ((corpus.kinds == kinds.EMOJI) & (symbols == 0)).nonzero()[0]
        if len(unlisted):
            plain = Spelling.of(_SKIN_TONES.sub("", emoji) for emoji in keys.strings(unlisted))
            symbols[unlisted] = positions_in(self._symbols, plain) + 1
        roles = _roles(keys, corpus.kinds) if self.negation else np.zeros(keys.size, np.uint8)
        totals = np.zeros((len(corpus), 3))
        trie = _read_only(self._edges), _read_only(self._scores)
        window = int(self.negation_window)
        score_documents(corpus.ids, corpus.offsets, symbols, roles, *trie, window, totals)
        if self.non_negative:
            return np.abs(totals[:, :2])
        features = np.empty((len(corpus), 4))
        features[:, 0] = totals[:, 0] + totals[:, 1]
        features[:, 1] = features[:, 0] / np.maximum(totals[:, 2], 1)
        features[:, 2:] = totals[:, :2]
        return features


def _entries(lexicon: Any) -> dict[str, float]:
    if isinstance(lexicon, str | PathLike):
        entries = read_lexicon(lexicon)
    elif hasattr(lexicon, "items"):
        entries = dict(lexicon.items())
        for entry, score in entries.items():
            if not (isinstance(entry, str) and isinstance(score, Real) and math.isfinite(score)):
                raise ValueError(
                    f"lexicon must map strings to finite numbers; got {entry!r}: {score!r:.60}."
                )
    else:
        raise ValueError(
            "lexicon must be a mapping from words to scores, or the path of a file; "
            f"got {lexicon!r:.60}."
        )
    if not entries:
        raise ValueError("The lexicon is empty: it needs at least one entry with a score.")
    return {str(entry): float(score) for entry, score in entries.items()}


def _keys(corpus: Corpus) -> Spelling:
    """The vocabulary as it is matched: in lower case, and emoji without their style selectors."""
    keys = Spelling.of_text(corpus.spelling.text().lower())
    entries = (corpus.keeps_case | (corpus.kinds == kinds.EMOJI)).nonzero()[0]
    written = corpus.spelling.strings(entries)
    return keys.replace(entries, [t if t.isascii() else _SELECTORS.sub("", t) for t in written])


def _roles(keys: Spelling, key_kinds: np.ndarray) -> np.ndarray:
    """Which of the keys start a negation, and which end one."""
    from skltext.text._lexicon_kernels import CLAUSE_END, NEGATION

    roles = np.zeros(keys.size, dtype=np.uint8)
    # An emoticon or an emoji speaks for itself: "not again :(" is no happier for the "not".
    roles[(key_kinds == kinds.EMOTICON) | (key_kinds == kinds.EMOJI)] = CLAUSE_END
    roles[positions_in(_CLAUSE_ENDS, keys) >= 0] = CLAUSE_END
    roles[positions_in(_NEGATIONS, keys) >= 0] = NEGATION
    entries = keys.holding(table_of("[.']"))
    for entry, key in zip(entries.tolist(), keys.strings(entries), strict=True):
        if key.startswith(".."):
            roles[entry] = CLAUSE_END
        elif is_english_negation(key):
            roles[entry] = NEGATION
    return roles


def _read_only(array: np.ndarray) -> np.ndarray:
    """A view with the type of an array that joblib has mapped, so that one compilation serves."""
    view = array.view(np.ndarray)
    view.flags.writeable = False
    return view
