"""The steps of ``Lemmatizer(strategy="best")``: respell, tag, find the names, look up."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from itertools import compress, repeat

import numpy as np

from skltext.text import _contractions as contractions
from skltext.text import _kinds as kinds
from skltext.text import _lemma_codes as codes
from skltext.text._characters import encode
from skltext.text._corpus import Corpus
from skltext.text._lemma_table import LemmaTable, load_lemma_table
from skltext.text._tagger import label_pairs, load_tagger

_LISTED = {
    **dict.fromkeys(contractions.RUN_TOGETHER, codes.IS_WORD | codes.IS_INFORMAL),
    **dict.fromkeys(contractions.NEED_CONTEXT, codes.IS_WORD | codes.NEEDS_CONTEXT),
}
_LISTED |= {
    word: _LISTED.get(word, codes.IS_WORD) | codes.OPENS_OBJECT
    for word in contractions.OBJECT_OPENERS
}


def best_lemmas(corpus: Corpus, pos: str, split_contractions: bool) -> Corpus:
    """The corpus with each word replaced by its lemma."""
    from skltext.text._lemma_kernels import correct_columns

    table = load_lemma_table()
    words = _Words(table, corpus)
    ids, offsets = _respell(words, corpus.ids, corpus.offsets, split_contractions)
    ids = _lower_shouting(words, ids, offsets)
    if pos == "auto":
        tags = load_tagger().tag(words.tokens, ids, offsets, words.lowered)
        columns, fallback = _column_of_tag().take(tags), codes.UNSURE
    else:
        tags = None
        columns, fallback = np.full(len(ids), codes.NAME, np.uint8), codes.COLUMN_OF_POS[pos]
    correct_columns(ids, offsets, words.flags, columns, fallback)

    entries, entry_columns, lemma_ids = label_pairs(
        ids, columns, len(words.tokens), codes.N_COLUMNS
    )
    lemmas = _look_up(words, entries, entry_columns)
    in_context = words.flags & (codes.NEEDS_CONTEXT | codes.IS_SHOUTED) == codes.NEEDS_CONTEXT
    positions = in_context.take(ids).nonzero()[0]
    names = [""] * len(positions) if tags is None else load_tagger().names(tags[positions])
    found = map(
        contractions.lemma_in_context, *words.around(ids, offsets, positions, -1, 0, 1), names
    )
    for position, lemma in zip(positions.tolist(), found, strict=True):
        if lemma:
            lemma_ids[position] = len(lemmas)
            lemmas.append(lemma)
    return Corpus(lemmas, lemma_ids, offsets)


class _Words:
    """A vocabulary that can grow, with the table's row and the flags of each entry."""

    def __init__(self, table: LemmaTable, corpus: Corpus) -> None:
        self.table = table
        self.tokens: list[str] = []
        self.lowered: list[str] = []
        self.rows, self.flags = np.empty(0, np.int32), np.empty(0, np.uint16)
        self.add(corpus.vocabulary, corpus.kinds == kinds.WORD)

    def add(self, tokens: list[str], is_word: np.ndarray | None = None) -> np.ndarray:
        """Append entries, by default words, and return their ids."""
        from skltext.text._lemma_kernels import add_spelling_flags

        lowered = list(map(str.lower, tokens))
        is_word = np.ones(len(tokens), dtype=bool) if is_word is None else is_word
        words = list(compress(lowered, is_word.tolist()))
        rows, flags = np.full(len(tokens), -1, np.int32), np.zeros(len(tokens), np.uint16)
        rows[is_word] = found = self.table.rows(words)
        listed = np.fromiter(map(_LISTED.get, words, repeat(codes.IS_WORD)), np.uint16, len(words))
        flags[is_word] = self.table.flags[found] | listed
        add_spelling_flags(encode(" ".join([*tokens, ""])), flags)
        self.tokens += tokens
        self.lowered += lowered
        self.rows = np.concatenate([self.rows, rows])
        self.flags = np.concatenate([self.flags, flags])
        return np.arange(len(self.tokens) - len(tokens), len(self.tokens), dtype=np.int32)

    def around(
        self, ids: np.ndarray, offsets: np.ndarray, positions: np.ndarray, *steps: int
    ) -> Iterator[list[str]]:
        """For each step, the lower-case token that far from each position; "" past its document."""
        after = offsets.searchsorted(positions, "right")
        starts, stops = offsets[after - 1], offsets[after]
        for step in steps:
            moved = positions + step
            inside = (starts <= moved) & (moved < stops)
            entries = np.where(inside, ids.take(moved, mode="clip"), -1).tolist()
            yield [self.lowered[entry] if entry >= 0 else "" for entry in entries]


def _respell(
    words: _Words, ids: np.ndarray, offsets: np.ndarray, split: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Put standard spellings in place of others, and two tokens in place of a contraction."""
    table, tokens, lowered = words.table, words.tokens, words.lowered
    entries = (words.flags & codes.IS_INFORMAL).nonzero()[0].tolist()
    if not entries:
        return ids, offsets
    spellings = [contractions.respell(tokens[entry], table, split) for entry in entries]
    first, second = np.arange(len(tokens), dtype=np.int32), np.zeros(len(tokens), np.int32)
    doubtful = np.zeros(len(tokens), dtype=bool)
    doubtful[entries] = [lowered[entry] in contractions.OFTEN_MISSPELT for entry in entries]

    pieces = list(dict.fromkeys(piece for spelling in spellings for piece in spelling))
    id_of = dict(zip(pieces, words.add(pieces).tolist(), strict=True))
    first[entries] = [id_of[spelling[0]] for spelling in spellings]
    second[entries] = [id_of[spelling[1]] if spelling[1:] else 0 for spelling in spellings]

    new_ids = first.take(ids)
    positions = second.take(ids).nonzero()[0]
    whole = doubtful[ids[positions]]
    neighbours = zip(*words.around(ids, offsets, positions[whole], -1, 0, 1, 2), strict=True)
    whole[whole.nonzero()] = [contractions.looks_misspelt(table, *near) for near in neighbours]
    new_ids[positions[whole]] = ids[positions[whole]]
    positions = positions[~whole]
    new_ids = np.insert(new_ids, positions + 1, second[ids[positions]])
    return new_ids, offsets + positions.searchsorted(offsets)


def _lower_shouting(words: _Words, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Put common words that are shouted in lower case, or the tagger would take them for names."""
    from skltext.text._lemma_kernels import lower_shouting

    wanted = codes.IS_SHOUTED | codes.IS_COMMON
    shouted = (words.flags & wanted == wanted).nonzero()[0].tolist()
    shouted = [entry for entry in shouted if words.tokens[entry] != "US"]
    if not shouted:
        return ids
    lowered = np.arange(len(words.tokens), dtype=np.int32)
    lowered[shouted] = words.add([words.lowered[entry] for entry in shouted])
    new_ids = np.empty_like(ids)
    lower_shouting(ids, offsets, words.flags, lowered, new_ids)
    return new_ids


def _look_up(words: _Words, entries: np.ndarray, columns: np.ndarray) -> list[str]:
    """The lemma of each pair of a vocabulary entry and a column."""
    lemmas = np.array(words.tokens, dtype=object)[entries]
    rows = words.rows[entries]
    found, known_lemmas = words.table.lemmas(rows, columns)
    lemmas[found] = known_lemmas
    informal = words.flags[entries] & codes.IS_INFORMAL != 0  # "shes", left whole, is no plural.
    unknown = (rows < 0) & (columns != codes.NAME) & ~informal
    lemmas[unknown] = list(map(words.table.guess, lemmas[unknown], columns[unknown].tolist()))
    return lemmas.tolist()


@cache
def _column_of_tag() -> np.ndarray:
    columns = [codes.COLUMN_OF_TAG.get(tag, codes.UNSURE) for tag in load_tagger().tags]
    return np.array(columns, dtype=np.uint8)
