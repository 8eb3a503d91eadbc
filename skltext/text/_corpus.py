"""The interned corpus: what every text step works on."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from skltext.text import _kinds as kinds
from skltext.text._characters import CHINESE, COMPOSING, WHITE_SPACE, table_of
from skltext.text._reading import (
    intern_chunks,
    kinds_of,
    refuse_white_space,
    scan_strings,
    spell_lists,
)
from skltext.text._spelling import Spelling, gather, offsets_of, spans, split_tokens

# Composing sorts each run of marks in quadratic time, and no real word is this long.
_MAX_COMPOSED = 256
_CHUNK_TOKENS = 1 << 14


class Corpus:
    """A batch of documents, in which each distinct token is spelled once.

    Document ``d`` is ``vocabulary[i] for i in ids[offsets[d]:offsets[d + 1]]``. Methods return a
    new corpus and may share arrays with this one, so nothing is changed in place.

    As read, the vocabulary holds each token of the batch once. After a change it may hold a token
    twice, or one that no document uses; ``compact`` mends both. It is given as strings or as a
    ``Spelling``, and the other form is made when first needed.
    """

    supplied = False  # Whether the user gave the tokens, which then need not obey the grammar.

    def __init__(self, tokens: list[str] | Spelling, ids: np.ndarray, offsets: np.ndarray) -> None:
        self._tokens = tokens
        self.ids = ids  # int32
        self.offsets = offsets  # int64

    @classmethod
    def from_strings(cls, documents: Sequence[str]) -> Corpus:
        """Read strings with the grammar."""
        corpus = cls(*intern_chunks(scan_strings(documents)))
        suspects = corpus.spelling.holding(table_of(COMPOSING))
        if not len(suspects):
            return corpus
        spelled = corpus.spelling.take(suspects)
        composed = [
            unicodedata.normalize("NFC", token)
            if kind != kinds.URL and len(token) <= _MAX_COMPOSED
            else token
            for token, kind in zip(split_tokens(spelled.text()), kinds_of(spelled), strict=True)
        ]
        return corpus._respell(suspects, composed).compact()

    @classmethod
    def from_lists(cls, documents: Sequence[Sequence[str]]) -> Corpus:
        """Take lists of tokens as they are, but for empty tokens."""
        corpus = cls(*intern_chunks(spell_lists(documents)))
        if len(corpus.spelling.holding(table_of(WHITE_SPACE))):
            refuse_white_space(corpus.vocabulary)
        bounds = corpus.spelling.bounds
        filled = bounds[1:] - bounds[:-1] > 1
        if np.count_nonzero(filled) < len(filled):
            corpus = corpus.keep(filled).compact()
        corpus.supplied = True
        return corpus

    @classmethod
    def of_tokens(cls, tokens: list[str]) -> Corpus:
        """A corpus with each of these tokens as a document of its own."""
        return cls(tokens, np.arange(len(tokens), dtype=np.int32), np.arange(len(tokens) + 1))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def vocabulary(self) -> list[str]:
        """The tokens that ``ids`` stand for."""
        tokens = self._tokens
        return tokens if isinstance(tokens, list) else split_tokens(tokens.text())

    @cached_property
    def spelling(self) -> Spelling:
        """The vocabulary as arrays."""
        return Spelling.of(self._tokens) if isinstance(self._tokens, list) else self._tokens

    @cached_property
    def kinds(self) -> np.ndarray:
        """The kind of each vocabulary entry: a constant of ``_kinds``, as uint8."""
        return kinds_of(self.spelling)

    @property
    def keeps_case(self) -> np.ndarray:
        """Which vocabulary entries are never lower-cased: URLs and emoticons."""
        return (self.kinds == kinds.URL) | (self.kinds == kinds.EMOTICON)

    def lower_vocabulary(self) -> list[str]:
        """The vocabulary in lower case, but for URLs and emoticons."""
        text, bounds = self.spelling.text(), self.spelling.bounds
        lower_text = text.lower()
        lowered = split_tokens(lower_text)
        if lower_text != text:
            for index in self.keeps_case.nonzero()[0].tolist():
                lowered[index] = text[bounds[index] : bounds[index + 1] - 1]
        return lowered

    def replace(self, tokens: list[str]) -> Corpus:
        """Put ``tokens[i]`` in place of vocabulary entry ``i``."""
        return Corpus(tokens, self.ids, self.offsets)

    def replace_where(self, mask: np.ndarray, function: Callable[[list[str]], list[str]]) -> Corpus:
        """Pass the vocabulary entries where ``mask`` is true through ``function``, in one call."""
        entries = mask.nonzero()[0]
        return self._respell(entries, function(self.spelling.strings(entries)))

    def _respell(self, entries: np.ndarray, tokens: list[str]) -> Corpus:
        return Corpus(self.spelling.replace(entries, tokens), self.ids, self.offsets)

    def keep(self, mask: np.ndarray) -> Corpus:
        """Keep the tokens whose vocabulary entry is true in ``mask``."""
        return self.keep_positions(mask[self.ids])

    def keep_positions(self, mask: np.ndarray) -> Corpus:
        """Keep the tokens whose position in ``ids`` is true in ``mask``."""
        return Corpus(self._tokens, self.ids[mask], offsets_of(mask)[self.offsets])

    def expand(self, pieces: Corpus) -> Corpus:
        """Put the tokens of document ``i`` of ``pieces`` in place of vocabulary entry ``i``."""
        ids, offsets = gather(pieces.ids, pieces.offsets, self.ids)
        return Corpus(pieces._tokens, ids, offsets[self.offsets])

    def substitute(self, entries: np.ndarray, pieces: Corpus) -> Corpus:
        """Put the tokens of document ``i`` of ``pieces`` in place of entry ``entries[i]``."""
        size = self.spelling.size
        rows = np.arange(size, dtype=np.int32)
        ids = np.concatenate([rows, pieces.ids + size])
        offsets = np.concatenate([rows, pieces.offsets + size])
        rows[entries] = np.arange(size, size + len(entries))
        tokens = self.spelling.followed_by(pieces.spelling)
        return self.expand(Corpus(tokens, *gather(ids, offsets, rows)))

    def rewrite(self, entries: np.ndarray, function: Callable[[str], str]) -> Corpus:
        """Put what ``function`` makes of these vocabulary entries, read anew, in their place."""
        if not len(entries):
            return self
        texts = list(map(function, self.spelling.strings(entries)))
        return self.substitute(entries, Corpus.from_strings(texts))

    def by_grammar(self) -> Corpus:
        """The same documents, with supplied tokens read as strings would be."""
        return self.expand(Corpus.from_strings(self.vocabulary)) if self.supplied else self

    def cut_chinese(self, cut: Callable[[str], Iterable[str]] = iter) -> Corpus:
        """Cut each run of Chinese, by default into characters."""
        entries = self.spelling.holding(table_of(CHINESE))
        if len(entries):
            entries = entries[kinds_of(self.spelling.take(entries)) == kinds.WORD]
        return self.rewrite(entries, lambda run: " ".join(cut(run)))

    def compact(self) -> Corpus:
        """The same documents, with a vocabulary that holds each of their tokens once."""
        used = np.zeros(self.spelling.size, dtype=bool)
        used[self.ids] = True
        entries = used.nonzero()[0].astype(np.int32)
        tokens, merged, _ = intern_chunks([(self.spelling.take(entries), self.offsets)])
        new_ids = np.zeros(len(used), dtype=np.int32)
        new_ids[entries] = merged
        return Corpus(tokens, new_ids[self.ids], self.offsets)

    def to_lists(self) -> list[list[str]]:
        """Each document as a list of tokens."""
        tokens = np.fromiter(self.vocabulary, object, len(self.vocabulary)).take(self.ids).tolist()
        return [tokens[start:stop] for start, stop in pairwise(self.offsets.tolist())]

    def to_strings(self) -> list[str]:
        """Each document as its tokens joined by single spaces."""
        strings: list[str] = []
        for first, stop in spans(self.offsets, _CHUNK_TOKENS):
            offsets = self.offsets[first : stop + 1]
            tokens = self.spelling.take(self.ids[offsets[0] : offsets[-1]])
            text, ends = tokens.text(), tokens.bounds[offsets - offsets[0]].tolist()
            strings += [text[start : end - 1] if end else "" for start, end in pairwise(ends)]
        return strings
