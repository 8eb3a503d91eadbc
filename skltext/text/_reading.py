"""From documents to a vocabulary and token ids, a cache-sized chunk at a time."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from html.entities import html5
from itertools import chain

import numpy as np

from skltext.text._characters import class_table, encode
from skltext.text._spelling import SPARE, Spelling, kernels, lengths_of, offsets_of, spans

MAX_DOCUMENT = 100_000_000  # characters

# The tokens of some documents, and the offset of each document among them.
Chunk = tuple[Spelling, np.ndarray]

_CHUNK_CHARACTERS = 1 << 16
_CHUNK_TOKENS = 1 << 14
_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)")
_NO_ENTITIES = np.array([(-1, -1, 0)], dtype=np.int64)


def scan_strings(documents: Sequence[str]) -> Iterator[Chunk]:
    """Read strings with the grammar."""
    lengths = lengths_of(documents)
    starts = offsets_of(lengths + 1)
    if starts[-1] > MAX_DOCUMENT and lengths.max() > MAX_DOCUMENT:
        raise ValueError(
            f"A document has {lengths.max():,} characters, and the limit is {MAX_DOCUMENT:,}. "
            "Split it into several documents."
        )
    for first, stop in spans(starts, _CHUNK_CHARACTERS):
        text = "\n".join(documents[first:stop])
        codes, bounds, offsets, _ = _scan(text, _window(starts, first, stop))
        yield Spelling(codes, bounds), offsets


def kinds_of(tokens: Spelling) -> np.ndarray:
    """The kind of each token, from ``_kinds``."""
    text, bounds = tokens.text(), tokens.bounds
    return np.concatenate(
        [
            _scan(text[bounds[first] : bounds[stop]], _window(bounds, first, stop))[-1]
            for first, stop in spans(bounds, _CHUNK_CHARACTERS)
        ]
    )


def spell_lists(documents: Sequence[Sequence[str]]) -> Iterator[Chunk]:
    """Take token lists as they are."""
    all_offsets = offsets_of(lengths_of(documents))
    for first, stop in spans(all_offsets, _CHUNK_TOKENS):
        chunk, offsets = documents[first:stop], _window(all_offsets, first, stop)
        tokens = Spelling.of(map(" ".join, filter(len, chunk)))
        if tokens.size != offsets[-1]:
            refuse_white_space(chain.from_iterable(chunk))
        yield tokens, offsets


def refuse_white_space(tokens: Iterable[str]) -> None:
    """Raise for the first of the supplied tokens that holds white space."""
    for token in tokens:
        if token and token.split() != [token]:
            raise ValueError(
                f"The token {token[:60]!r} has white space in it. A list inside X is read as the "
                "tokens of one document: pass each document as a plain string instead, or join "
                "the parts of a phrase with '_'."
            )


def intern_chunks(chunks: Iterable[Chunk]) -> tuple[Spelling, np.ndarray, np.ndarray]:
    """The distinct tokens in order of appearance, each token's id, and the document offsets."""
    intern = kernels().intern
    slots = known = known_bounds = _NO_ENTITIES[:0]
    n_known = n_codes = n_tokens = 0
    all_ids: list[np.ndarray] = []
    all_offsets: list[np.ndarray] = []
    for (codes, bounds), offsets in chunks:
        most_tokens, most_codes = n_known + len(bounds), n_codes + bounds[-1] + SPARE
        if 2 * most_tokens > len(slots) or most_codes > len(known):
            old = known, known_bounds[: n_known + 1]
            slots = np.zeros(4 << most_tokens.bit_length(), np.int32)
            known, known_bounds = (
                np.empty(4 * most_codes, np.uint32),
                np.empty(len(slots), np.int64),
            )
            known_bounds[0] = 0
            if n_known:
                intern(*old, slots, known, known_bounds, 0, np.empty(n_known, np.int32), True)
        ids = np.empty(len(bounds) - 1, np.int32)
        n_known = intern(codes, bounds, slots, known, known_bounds, n_known, ids, True)
        all_offsets.append(offsets[1:] + n_tokens if all_ids else offsets)
        all_ids.append(ids)
        n_codes, n_tokens = known_bounds[n_known], n_tokens + len(ids)
    if len(all_ids) > 1:
        ids, offsets = np.concatenate(all_ids), np.concatenate(all_offsets)
    return Spelling(known[: n_codes + SPARE], known_bounds[: n_known + 1]), ids, offsets


def positions_in(listed: str, tokens: Spelling) -> np.ndarray:
    """Each token's position in ``listed``, or -1. That is distinct tokens, joined by spaces."""
    ids = np.empty(tokens.size, np.int32)
    kernels().intern(*tokens, *_hash_table(listed), 0, ids, False)
    return ids


@lru_cache(maxsize=16)
def _hash_table(listed: str) -> tuple[np.ndarray, ...]:
    tokens = Spelling.of(listed.split())
    slots = np.zeros(4 << tokens.size.bit_length(), np.int32)
    table = slots, np.zeros_like(tokens.codes), np.zeros_like(tokens.bounds)
    kernels().intern(*tokens, *table, 0, np.empty(tokens.size, np.int32), True)
    return table


def _window(offsets: np.ndarray, first: int, stop: int) -> np.ndarray:
    return offsets[first : stop + 1] - offsets[first] if first else offsets[: stop + 1]


def _scan(text: str, starts: np.ndarray) -> tuple[np.ndarray, ...]:
    entities = _find_entities(text) if "&" in text else _NO_ENTITIES
    return kernels().scan(encode(text), starts, entities, class_table())


def _find_entities(text: str) -> np.ndarray:
    rows = []
    for found in _ENTITY.finditer(text):
        name = found[1]
        character = html.unescape(found[0]) or " " if name[0] == "#" else html5.get(name, "")
        if len(character) == 1:
            rows.append((*found.span(), ord(character)))
    return np.array([*rows, *_NO_ENTITIES], dtype=np.int64)
