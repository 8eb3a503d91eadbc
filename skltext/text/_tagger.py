"""NLTK's English part-of-speech tagger, with its string features looked up once per token."""

from functools import cache
from itertools import repeat

import numpy as np

from skltext.text._characters import encode
from skltext.text._tables import load_arrays, unpack_strings

_MARKERS = ["-START-", "-START2-", "-END-", "-END2-"]
_ROW_TABLES = ("word_rows", "word_tag_rows", "suffix_rows", "tag_rows", "tag_pair_rows")


class Tagger:
    """The averaged perceptron. It is read-only, so threads can share it."""

    def __init__(self) -> None:
        tables = load_arrays("tagger.npz")
        self.tags = unpack_strings(tables["tags"])
        known, words = unpack_strings(tables["known_words"]), unpack_strings(tables["words"])
        self._fixed = dict(zip(known, tables["known_tags"].tolist(), strict=True))
        self._words = dict(zip(words, range(len(words)), strict=True))
        # The model's suffixes and initials are ASCII, so their codes can index arrays.
        suffixes, initials = (unpack_strings(tables[name]) for name in ("suffixes", "initials"))
        self._suffixes, self._initials = np.zeros(1 << 21, np.int16), np.zeros(1 << 7, np.int32)
        self._suffixes[_spelling(suffixes)[1]] = np.arange(len(suffixes))
        self._initials[_spelling(initials)[0]] = tables["initial_rows"]
        counts = tables["weight_counts"]
        weights = np.zeros(
            (len(counts), 48), dtype=np.int32
        )  # 45 tags, padded to whole SIMD registers.
        rows = np.repeat(np.arange(len(counts)), counts)
        weights[rows, tables["weight_tags"]] = tables["weight_thousandths"]
        weights[tables["bias_row"], len(self.tags) :] = -(10**6)  # The padding never wins.
        self._model = (weights, int(tables["bias_row"]), *(tables[name] for name in _ROW_TABLES))

    def tag(
        self,
        vocabulary: list[str],
        ids: np.ndarray,
        offsets: np.ndarray,
        lowered: list[str] | None = None,
    ) -> np.ndarray:
        """For each token, the position in ``tags`` of what ``nltk.pos_tag`` gives it.

        A caller that has the vocabulary in lower case can save time by passing it.
        """
        from skltext.text._tagger_kernels import tag_documents

        features = self._features(vocabulary, lowered or list(map(str.lower, vocabulary)))
        tags = np.empty(len(ids), dtype=np.uint8)
        tag_documents(ids, offsets, features, *self._model, tags)
        return tags

    def names(self, tags: np.ndarray) -> list[str]:
        """The names of the tags that ``tag`` returned."""
        return [self.tags[tag] for tag in tags.tolist()]

    def _features(self, vocabulary: list[str], lowered: list[str]) -> np.ndarray:
        tokens, words = _MARKERS + vocabulary, _MARKERS + lowered
        features = np.empty((5, len(tokens)), dtype=np.int32)
        initials, suffixes, unusual = _spelling(tokens)
        for entry in unusual.nonzero()[0].tolist()[len(_MARKERS) :]:
            words[entry] = _normal_form(tokens[entry])
        features[0] = np.fromiter(map(self._fixed.get, tokens, repeat(-1)), np.int32, len(tokens))
        features[1] = np.fromiter(map(self._words.get, words, repeat(0)), np.int32, len(tokens))
        features[2] = self._suffixes[_spelling(words)[1]]
        features[3] = self._suffixes[suffixes]
        features[4] = self._initials[initials]
        return features


def _spelling(tokens: list[str]) -> np.ndarray:
    from skltext.text._tagger_kernels import describe_tokens

    described = np.empty((3, len(tokens)), dtype=np.int32)
    describe_tokens(encode(" ".join([*tokens, ""])), described)
    return described


def _normal_form(token: str) -> str:
    if "-" in token and token[0] != "-":
        return "!HYPHEN"
    if token[:1].isdigit():
        return "!YEAR" if len(token) == 4 and token.isdigit() else "!DIGITS"
    return token.lower()


@cache
def load_tagger() -> Tagger:
    """The tagger of this process."""
    return Tagger()


def label_pairs(
    ids: np.ndarray, labels: np.ndarray, n_entries: int, n_labels: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The entry and the label of each distinct pair of the two, and each token's pair."""
    from skltext.text._tagger_kernels import number_pairs

    numbers = np.zeros((n_labels, n_entries), dtype=np.int32)
    pair_ids, firsts = np.empty_like(ids), np.empty(len(ids), dtype=np.int64)
    firsts = firsts[: number_pairs(ids, labels, numbers, pair_ids, firsts)]
    return ids[firsts], labels[firsts], pair_ids
