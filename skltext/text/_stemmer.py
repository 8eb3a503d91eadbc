"""Stemmer."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, lru_cache
from itertools import compress
from types import ModuleType

from skltext._utils.extras import import_extra
from skltext._utils.params import check_option
from skltext.text import _kinds as kinds
from skltext.text._base import TokenTransformer
from skltext.text._corpus import Corpus

# Some of NLTK's stemmers take quadratic time, and no real word is this long.
_LONGEST_WORD = 200
_CACHED_STEMS = 1 << 17
# Every suffix that English Snowball acts on ends in one of these. The names that fill tweets mostly
# do not, and NLTK takes longest over the words that it leaves alone.
_ENGLISH_ENDINGS = (
    "s", "e", "y", "i", "ed", "ing", "er", "ator", "al", "ful", "ll", "ion", "ic", "nt", "ism",
)  # fmt: skip


class Stemmer(TokenTransformer):
    """Replace each word by its stem, in lower case.

    URLs, mentions, hashtags, numbers and other tokens that are not words stay as they are. Nothing
    is learned, so ``transform`` works without ``fit``.

    Parameters
    ----------
    algorithm : {"snowball", "porter", "lancaster"}, default="snowball"
        Porter and Lancaster are for English only.
    language : str, default="english"
        With NLTK: arabic, danish, dutch, english, finnish, french, german, hungarian, italian,
        norwegian, portuguese, romanian, russian, spanish or swedish. PyStemmer has more.
    backend : {"nltk", "pystemmer"}, default="nltk"
        The library whose stems are returned. PyStemmer is faster, has no Lancaster, follows a newer
        version of Snowball, and needs the ``pystemmer`` extra.
    n_jobs : int, default=None
        Threads for a large input. None is one, and -1 is every core. The result is the same.

    See Also
    --------
    Lemmatizer : Returns dictionary forms, for English.

    Examples
    --------
    >>> from skltext import Stemmer
    >>> Stemmer().transform(["Loving these #movies :D"])
    array(['love these #movies :D'], dtype=object)
    >>> Stemmer(language="german").transform([["die", "Autobahnen"]])[0]
    ['die', 'autobahn']
    """

    def __init__(
        self,
        algorithm: str = "snowball",
        language: str = "english",
        backend: str = "nltk",
        *,
        n_jobs: int | None = None,
    ) -> None:
        self.algorithm = algorithm
        self.language = language
        self.backend = backend
        self.n_jobs = n_jobs

    def _check_params(self) -> None:
        check_option("backend", self.backend, ("nltk", "pystemmer"))
        algorithms = ("snowball", "porter", "lancaster")[: 3 if self.backend == "nltk" else 2]
        check_option(f"With backend={self.backend!r}, algorithm", self.algorithm, algorithms)
        languages = _snowball_languages(self.backend)  # This also reports a missing extra.
        check_option(
            f"With algorithm={self.algorithm!r} and backend={self.backend!r}, language",
            self.language,
            languages if self.algorithm == "snowball" else ("english",),
        )

    def _transform_corpus(self, corpus: Corpus) -> Corpus:
        return corpus.replace_where(corpus.kinds == kinds.WORD, self._stem)

    def _stem(self, words: list[str]) -> list[str]:
        if max(map(len, words), default=0) > _LONGEST_WORD:
            short = iter(self._stem([word for word in words if len(word) <= _LONGEST_WORD]))
            return [next(short) if len(word) <= _LONGEST_WORD else word for word in words]
        lowered = map(str.lower, words)
        if self.backend == "nltk":
            stems = list(map(_nltk_stemmer(self.algorithm, self.language), lowered))
        else:
            # Its objects neither pickle nor serve two threads, and are cheap to make. The 0 turns
            # off its cache, which would only slow a pass over distinct words.
            name = self.language if self.algorithm == "snowball" else "porter"
            stems = _pystemmer().Stemmer(name, 0).stemWords(lowered)
        return _trim(stems, words)


def _trim(stems: list[str], words: list[str]) -> list[str]:
    """Make each stem read as one token, if its word does: Porter's "it'" becomes "it"."""
    odd = [i for i, stem in enumerate(stems) if not (stem.isalnum() and stem.isascii())]
    if odd:
        readings = Corpus.from_strings([stems[i] for i in odd]).to_lists()
        is_one = Corpus.from_strings([words[i] for i in odd]).offsets
        for i, pieces in compress(zip(odd, readings, strict=True), is_one[1:] - is_one[:-1] == 1):
            stems[i] = max(pieces, key=_letters, default="")
        for i in odd:
            stems[i] = stems[i] or words[i]
    return stems


def _letters(token: str) -> int:
    return sum(map(str.isalnum, token))


def _pystemmer() -> ModuleType:
    return import_extra("Stemmer", extra="pystemmer", needed_by='backend="pystemmer"')


@cache
def _snowball_languages(backend: str) -> tuple[str, ...]:
    if backend == "nltk":
        from nltk.stem import SnowballStemmer

        names = SnowballStemmer.languages
    else:
        names = _pystemmer().algorithms()
    return tuple(name for name in names if name != "porter")


@lru_cache(maxsize=4)
def _nltk_stemmer(algorithm: str, language: str) -> Callable[[str], str]:
    """NLTK's stemmer, safe for threads. It remembers recent words, for the next fold or request."""
    from nltk.stem import LancasterStemmer, PorterStemmer, SnowballStemmer

    if language == "arabic":  # This one keeps flags from word to word, which change its stems.
        return lru_cache(_CACHED_STEMS)(lambda word: SnowballStemmer("arabic").stem(word))
    if algorithm == "snowball":
        stem = SnowballStemmer(language).stem
    else:
        stem = (PorterStemmer if algorithm == "porter" else LancasterStemmer)().stem
    stem("words")  # Lancaster parses its rules at the first word: do so before threads share it.

    def stem_english(word: str) -> str:
        return stem(word) if word.endswith(_ENGLISH_ENDINGS) or not word.isalpha() else word

    is_english_snowball = (algorithm, language) == ("snowball", "english")
    return lru_cache(_CACHED_STEMS)(stem_english if is_english_snowball else stem)
