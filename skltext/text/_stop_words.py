"""StopWordFilter."""

from __future__ import annotations

import json
import unicodedata
from collections.abc import Collection
from functools import cache, lru_cache

from skltext._utils.params import check_flags, check_option
from skltext.text._base import TokenTransformer
from skltext.text._characters import table_of
from skltext.text._corpus import Corpus
from skltext.text._negations import NEGATING_STOP_WORDS, is_english_negation
from skltext.text._reading import positions_in
from skltext.text._spelling import Spelling
from skltext.text._tables import DATA


class StopWordFilter(TokenTransformer):
    """Remove the commonest words of a language, or words of your choice.

    Matching ignores case and the kind of apostrophe. Nothing is learned, so ``transform`` works
    without ``fit``.

    Parameters
    ----------
    stop_words : str or collection of str, default="english"
        A bundled Snowball list: danish, dutch, english, finnish, french, german, hungarian,
        italian, norwegian, portuguese, russian, spanish or swedish. With these, a contraction of
        stop words, such as "I'm" or "c'est", goes too. Or your own tokens, of any kind.
    keep_negations : bool, default=True
        Keep "not", "no", "don't" and the like, without which "not good" reads as "good". Each
        bundled list keeps its language's negations; your own collection keeps the English ones.
    n_jobs : int, default=None
        Threads for a large input. None is one, and -1 is every core. The result is the same.

    Examples
    --------
    >>> from skltext import StopWordFilter
    >>> documents = ["This is NOT a good film, and I don’t like it"]
    >>> StopWordFilter().transform(documents)
    array(["NOT good film , don't like"], dtype=object)
    >>> StopWordFilter(keep_negations=False).transform(documents)
    array(['good film , like'], dtype=object)
    """

    def __init__(
        self,
        stop_words: str | Collection[str] = "english",
        *,
        keep_negations: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.stop_words = stop_words
        self.keep_negations = keep_negations
        self.n_jobs = n_jobs

    def _check_params(self) -> None:
        check_flags(self, "keep_negations")
        self._words()

    def _words(self) -> frozenset[str]:
        words = self.stop_words
        if isinstance(words, str):
            check_option("stop_words, unless it is a collection,", words, NEGATING_STOP_WORDS)
            return _bundled_words(words, self.keep_negations)
        if not isinstance(words, Collection) or not all(isinstance(word, str) for word in words):
            raise ValueError(
                "stop_words must be a language's name, or a list or set of strings; "
                f"got {words!r:.100}."
            )
        return _own_words(tuple(words), self.keep_negations)

    def _transform_corpus(self, corpus: Corpus) -> Corpus:
        words, keys = self._words(), Spelling.of_text(_fold(corpus.spelling.text()))
        kept = positions_in(_joined(words), keys) < 0
        if isinstance(self.stop_words, str):
            entries = keys.holding(table_of("'"))
            for entry, key in zip(entries.tolist(), keys.strings(entries), strict=True):
                if words.issuperset(key.strip("'").split("'")):
                    kept[entry] = False
        return corpus.keep(kept)


def _fold(text: str) -> str:
    text = text.casefold()
    for apostrophe in "’‘‛ʼ`´＇":
        text = text.replace(apostrophe, "'")
    return text


@lru_cache(maxsize=8)
def _joined(words: frozenset[str]) -> str:
    return " ".join(words)


@cache
def _bundled_words(language: str, keep_negations: bool) -> frozenset[str]:
    words = _fold(json.loads((DATA / "stop_words.json").read_bytes())[language]).split()
    if not keep_negations:
        return frozenset([*words, "n't"] if language == "english" else words)
    negations = NEGATING_STOP_WORDS[language].split()
    return frozenset(word for word in words if not (word in negations or word.endswith("n't")))


@lru_cache(maxsize=8)
def _own_words(words: tuple[str, ...], keep_negations: bool) -> frozenset[str]:
    for word in words:
        if len(word.split()) > 1:
            raise ValueError(
                f"The stop word {word!r:.100} has white space in it, so it matches no token. "
                "List its words separately."
            )
    folded = _fold(unicodedata.normalize("NFC", " ".join(words))).split()
    return frozenset(word for word in folded if not (keep_negations and is_english_negation(word)))
