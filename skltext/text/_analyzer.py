"""From tokens to the streams of symbols whose n-grams both vectorizers count."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np

from skltext._utils.params import check_flags, check_option
from skltext.text._characters import decode, encode
from skltext.text._corpus import Corpus
from skltext.text._spelling import gather, lengths_of, offsets_of, spans

# In a stream, what is not a symbol: a gap that no n-gram crosses, and the end of a document.
GAP, END = -1, -2

_CHUNK = 1 << 16  # N-grams at a time: their hits are sorted within the processor's cache.


@dataclass(frozen=True)
class Analyzer:
    """The checked parameters that say which n-grams a document has."""

    unit: str
    min_n: int
    max_n: int
    lowercase: bool
    strip_accents: str | None
    stop_words: frozenset[str]

    @classmethod
    def of(cls, vectorizer: Any) -> Analyzer:
        """Check a vectorizer's parameters."""
        check_option("analyzer", vectorizer.analyzer, ("word", "char", "char_wb"))
        check_option("strip_accents", vectorizer.strip_accents, (None, "ascii", "unicode"))
        check_flags(vectorizer, "lowercase")
        sizes = vectorizer.ngram_range
        if not (
            isinstance(sizes, tuple | list)
            and len(sizes) == 2
            and all(isinstance(size, Integral) for size in sizes)
            and 1 <= sizes[0] <= sizes[1]
        ):
            raise ValueError(
                f"ngram_range must be (min_n, max_n) with 1 <= min_n <= max_n; got {sizes!r}."
            )
        stop_words = _stop_words(vectorizer.stop_words)
        if stop_words and vectorizer.analyzer != "word":
            warnings.warn(
                'stop_words applies to analyzer="word" only. Put a StopWordFilter first.',
                stacklevel=2,
            )
            stop_words = frozenset()
        return cls(
            vectorizer.analyzer,
            int(sizes[0]),
            int(sizes[1]),
            bool(vectorizer.lowercase),
            vectorizer.strip_accents,
            stop_words,
        )

    @property
    def separator(self) -> str:
        """What stands between the symbols in the name of an n-gram."""
        return " " if self.unit == "word" else ""

    def analyze(self, corpus: Corpus) -> Symbols:
        """Prepare the tokens as scikit-learn would: lower case, accents, then stop words."""
        tokens = corpus.lower_vocabulary() if self.lowercase else corpus.vocabulary
        if self.strip_accents:
            from sklearn.feature_extraction.text import strip_accents_ascii, strip_accents_unicode

            strip = strip_accents_ascii if self.strip_accents == "ascii" else strip_accents_unicode
            tokens = [token if token.isascii() else strip(token) for token in tokens]
        corpus = corpus.replace(tokens)
        # Stripping can empty a token or put spaces in it.
        irregular = self.strip_accents and (not all(tokens) or " " in "".join(tokens))
        if irregular and self.unit != "char":
            corpus = corpus.expand(Corpus.from_lists([token.split() for token in tokens]))
        if self.stop_words:
            stopped = map(self.stop_words.__contains__, corpus.vocabulary)
            corpus = corpus.keep(~np.fromiter(stopped, bool, len(corpus.vocabulary)))
        return Symbols(self, corpus)


class Symbols:
    """An analyzed corpus. ``names`` spells its symbols, perhaps some of them twice."""

    def __init__(self, analyzer: Analyzer, corpus: Corpus) -> None:
        self.analyzer, self._corpus = analyzer, corpus
        self.names = corpus.vocabulary
        if analyzer.unit != "word":
            # Each token is spelled " token" for "char", and " token \n" for "char_wb". The line
            # feed, which no token holds, becomes a gap.
            tail = " \n" if analyzer.unit == "char_wb" else ""
            codes = encode(" " + f"{tail} ".join(corpus.vocabulary) + tail)
            present = np.zeros(codes.max() + 1, dtype=bool)
            present[codes], present[10] = True, False
            distinct = present.nonzero()[0]
            numbers = np.full(len(present), GAP, dtype=np.int32)
            numbers[distinct] = np.arange(len(distinct))
            self.names = list(decode(distinct.astype(np.uint32)))
            self._spelling, self._space = numbers[codes], int(numbers[32])
            self._bounds = offsets_of(lengths_of(corpus.vocabulary) + 1 + len(tail))

    def streams(
        self, numbers: np.ndarray
    ) -> Iterator[tuple[np.ndarray, int, tuple[int, int, int]]]:
        """Yield a few documents at a time, with symbol ``i`` written as ``numbers[i]``.

        Each item is a stream, its number of documents, and the kernels' ``shape``: the least and
        greatest n, and the symbol that pads a word.
        """
        analyzer, ids, offsets = self.analyzer, self._corpus.ids, self._corpus.offsets
        padding = int(numbers[self._space]) if analyzer.unit == "char_wb" else GAP
        numbers = np.concatenate([numbers, np.array([END, GAP], dtype=np.int32)])
        per_token = (analyzer.max_n - analyzer.min_n + 1) * (1 if analyzer.unit == "word" else 5)
        for start, stop in spans(offsets, max(_CHUNK // per_token, 1)):
            symbols, bounds = ids[offsets[start] : offsets[stop]], offsets[start : stop + 1]
            bounds = bounds - bounds[0]
            if analyzer.unit != "word":
                symbols, token_bounds = gather(self._spelling, self._bounds, symbols)
                bounds = token_bounds[bounds]
            if analyzer.unit == "char":
                symbols, bounds = self._single_spaced(symbols, bounds)
            stream = np.full(len(symbols) + stop - start, END, dtype=np.int32)
            inside = np.ones(len(stream), dtype=bool)
            inside[bounds[1:] + np.arange(stop - start)] = False
            stream[inside] = numbers[symbols]
            longest = int((bounds[1:] - bounds[:-1]).max(initial=1))
            yield stream, stop - start, (analyzer.min_n, min(analyzer.max_n, longest), padding)

    def _single_spaced(self, symbols: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, ...]:
        """Drop the space before each document, and then each space that follows another."""
        space = np.append(symbols == self._space, False)
        space[bounds] = False
        kept = np.ones(len(space), dtype=bool)
        kept[1:] = ~(space[1:] & space[:-1])
        kept[bounds] = False
        return symbols[kept[:-1]], offsets_of(kept)[bounds]


def hit_buffer(n_starts: int, shape: tuple[int, int, int]) -> np.ndarray:
    """Room for every n-gram that begins at one of so many positions."""
    min_n, max_n, _ = shape
    return np.empty(n_starts * max(max_n - min_n + 1, 1), dtype=np.int64)


def _stop_words(stop_words: Any) -> frozenset[str]:
    if stop_words is None:
        return frozenset()
    if isinstance(stop_words, str):
        if stop_words == "english":
            from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

            return ENGLISH_STOP_WORDS
    elif isinstance(stop_words, Collection) and all(isinstance(w, str) for w in stop_words):
        return frozenset(stop_words)
    raise ValueError(
        f'stop_words must be "english", a list of words or None; got {stop_words!r}. For other '
        "languages, put a StopWordFilter before this step."
    )
