"""From documents to a vocabulary and token ids, a cache-sized chunk at a time."""

import html
import re
from collections.abc import Iterator, Sequence
from html.entities import html5
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from skltext.text._characters import class_table, decode, encode

MAX_DOCUMENT = 100_000_000  # characters

_CHUNK_CHARACTERS = 1 << 17
_CHUNK_TOKENS = 1 << 15
_ENTITY = re.compile(r"&(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[A-Za-z][A-Za-z0-9]{1,31};)")


class Chunk(NamedTuple):
    """Spelled tokens (see ``_scan_kernels``) of some documents."""

    spelled: np.ndarray
    bounds: np.ndarray
    counts: np.ndarray  # tokens in each document
    top_kinds: np.ndarray | None = None


def lengths_of(items: Sequence) -> np.ndarray:
    """The length of each item."""
    return np.fromiter(map(len, items), dtype=np.int64, count=len(items))


def offsets_of(counts: np.ndarray) -> np.ndarray:
    """Where each of consecutive runs of these lengths starts, and where the last ends."""
    offsets = np.zeros(len(counts) + 1, dtype=np.int64)
    counts.cumsum(out=offsets[1:])
    return offsets


def spans(sizes: np.ndarray, target: int) -> list[tuple[int, int]]:
    """Cut consecutive items into spans whose sizes add up to about ``target``; at least one."""
    if len(sizes) <= 1 or sizes.sum() + len(sizes) <= target:
        return [(0, len(sizes))]
    groups = (sizes + 1).cumsum() // target
    cuts = np.flatnonzero(groups[1:] != groups[:-1]) + 1
    return list(pairwise([0, *cuts.tolist(), len(sizes)]))


def _find_entities(text: str) -> np.ndarray:
    rows = []
    for found in _ENTITY.finditer(text):
        name = found[1]
        character = html.unescape(found[0]) or " " if name[0] == "#" else html5.get(name, "")
        if len(character) == 1:
            rows.append((*found.span(), ord(character)))
    return np.array([*rows, (-1, -1, 0)], dtype=np.int64)


def scan_strings(documents: Sequence[str]) -> Iterator[Chunk]:
    """Read strings with the grammar."""
    from skltext.text._scan_kernels import clean, scan

    all_lengths = lengths_of(documents)
    for start, stop in spans(all_lengths, _CHUNK_CHARACTERS):
        lengths = all_lengths[start:stop]
        joined = "\n".join(documents[start:stop])
        if len(joined) > MAX_DOCUMENT and lengths.max() > MAX_DOCUMENT:
            raise ValueError(
                f"A document has {lengths.max():,} characters, and the limit is {MAX_DOCUMENT:,}. "
                "Split it into several documents."
            )
        raw = encode(joined)
        size = len(raw) + 2
        text, cls = np.empty(size, np.uint32), np.empty(size, np.uint8)
        origin = np.empty(size, np.int32)
        clean(raw, lengths, _find_entities(joined), class_table(), text, cls, origin)
        spelled, bounds = np.empty(2 * size, np.uint32), np.empty(size, np.int64)
        offsets, top_kinds = np.empty(len(lengths) + 1, np.int64), np.empty(len(lengths), np.uint8)
        scan(raw, text, cls, origin, spelled, bounds, offsets, top_kinds)
        spelled.flags.writeable = False  # As from encode(), so that intern() compiles once.
        yield Chunk(spelled, bounds[: offsets[-1] + 1], offsets[1:] - offsets[:-1], top_kinds)


def spell_lists(documents: Sequence[Sequence[str]]) -> Iterator[Chunk]:
    """Take token lists as they are."""
    all_counts = lengths_of(documents)
    for start, stop in spans(all_counts, _CHUNK_TOKENS):
        counts, chunk = all_counts[start:stop], documents[start:stop]
        spelled = encode(" ".join(chain(map(" ".join, filter(len, chunk)), [""])))
        ends = (spelled == 32).nonzero()[0]
        if len(ends) != counts.sum():
            refuse_white_space(list(chain.from_iterable(chunk)))
        bounds = np.zeros(len(ends) + 1, np.int64)
        np.add(ends, 1, out=bounds[1:])
        yield Chunk(spelled, bounds, counts)


def refuse_white_space(tokens: Sequence[str]) -> None:
    """Raise if one of the supplied tokens holds white space."""
    joined = "".join(tokens)
    if joined and joined.split(maxsplit=1) != [joined]:
        token = next(token for token in tokens if token and token.split() != [token])
        raise ValueError(
            f"The token {token[:60]!r} has white space in it. A list inside X is read as the "
            "tokens of one document: pass each document as a plain string instead, or join the "
            "parts of a phrase with '_'."
        )


def intern_chunks(chunks: Iterator[Chunk]) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The distinct tokens in order of appearance, each token's id, and the document offsets."""
    from skltext.text._scan_kernels import intern

    slots, known, known_bounds = (
        np.zeros(0, np.int32),
        np.zeros(0, np.uint32),
        np.zeros(1, np.int64),
    )
    n_known, all_ids, all_counts = 0, [], []
    for spelled, bounds, counts, _ in chunks:
        most_tokens, most_codes = n_known + len(bounds), known_bounds[n_known] + bounds[-1]
        if 2 * most_tokens > len(slots) or most_codes > len(known):
            old, old_bounds = known, known_bounds[: n_known + 1]
            slots = np.zeros(4 << most_tokens.bit_length(), np.int32)
            known, known_bounds = (
                np.empty(2 * most_codes, np.uint32),
                np.empty(len(slots), np.int64),
            )
            known_bounds[0] = 0
            if n_known:
                old.flags.writeable = False
                intern(old, old_bounds, slots, known, known_bounds, 0, np.empty(n_known, np.int32))
        ids = np.empty(len(bounds) - 1, np.int32)
        n_known = intern(spelled, bounds, slots, known, known_bounds, n_known, ids)
        all_ids.append(ids)
        all_counts.append(counts)
    vocabulary = decode(known[: known_bounds[n_known]]).split(" ")
    vocabulary.pop()
    return vocabulary, np.concatenate(all_ids), offsets_of(np.concatenate(all_counts))


def kinds_of(tokens: Sequence[str]) -> np.ndarray:
    """The kind of each token, from ``_kinds``."""
    return np.concatenate([chunk.top_kinds for chunk in scan_strings(tokens)])  # type: ignore[misc]
