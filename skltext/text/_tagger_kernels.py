"""The averaged perceptron's greedy loop over feature ids, and the passes before and after it."""

import numpy as np

from skltext._utils.jit import helper, kernel

_WIDTH = 48


@helper(inline="always")
def _best_tag(weights: np.ndarray, rows: tuple[np.uint32, ...]) -> int:
    """The column with the highest sum over ``rows``."""
    # With the column in the low bits of its sum, plain maxima, which compile to SIMD code, give the
    # last and the first of the best columns.
    last = first = np.int32(-(2**31))
    for t in range(_WIDTH):
        total = np.int32(0)
        for r in range(14):
            total = np.int32(total + weights[rows[r], t])
        last = max(last, np.int32(total * 64 + t))
        first = max(first, np.int32(total * 64 + 63 - t))
    tag = int(last) & 63
    if 63 - (first & 63) != tag:
        # NLTK adds floats in this order. Rounding breaks most ties, and the later tag wins others.
        best = -np.inf
        for t in range(_WIDTH):
            score = 0.0
            for r in range(14):
                score += weights[rows[r], t] / 1000
            if score >= best:
                best, tag = score, t
    return tag


@kernel
def tag_documents(
    ids: np.ndarray,
    offsets: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    bias: int,
    word_rows: np.ndarray,
    word_tag_rows: np.ndarray,
    suffix_rows: np.ndarray,
    tag_rows: np.ndarray,
    tag_pair_rows: np.ndarray,
    tags: np.ndarray,
) -> None:
    """Write the tag of every token to ``tags``.

    ``features`` has a column for each of the four markers around a document and then one for each
    distinct token. Its rows are: the token's fixed tag or -1, its normal form, that form's suffix,
    the token's own suffix, and the row of weights for its first character.
    """
    fixed, word, word_suffix = features[0], features[1], features[2]
    suffix, initial = features[3], features[4]
    n_tags = tag_rows.shape[0] - 2
    for document in range(offsets.shape[0] - 1):
        start, stop = offsets[document], offsets[document + 1]
        tag1, tag2 = n_tags, n_tags + 1
        for i in range(start, stop):
            token = ids[i] + 4
            tag = np.int64(fixed[token])
            if tag < 0:
                before2 = ids[i - 2] + 4 if i - 2 >= start else i - start
                before1 = ids[i - 1] + 4 if i - 1 >= start else 1
                after1 = ids[i + 1] + 4 if i + 1 < stop else 2
                after2 = ids[i + 2] + 4 if i + 2 < stop else i + 4 - stop
                rows = (
                    np.uint32(bias),
                    np.uint32(suffix_rows[suffix[token], 1]),
                    np.uint32(initial[token]),
                    np.uint32(tag_rows[tag1, 0]),
                    np.uint32(tag_rows[tag2, 1]),
                    np.uint32(tag_pair_rows[tag1, tag2]),
                    np.uint32(word_rows[word[token], 2]),
                    np.uint32(word_tag_rows[word[token], tag1]),
                    np.uint32(word_rows[word[before1], 1]),
                    np.uint32(suffix_rows[word_suffix[before1], 0]),
                    np.uint32(word_rows[word[before2], 0]),
                    np.uint32(word_rows[word[after1], 3]),
                    np.uint32(suffix_rows[word_suffix[after1], 2]),
                    np.uint32(word_rows[word[after2], 4]),
                )
                tag = _best_tag(weights, rows)
            tags[i] = tag
            tag1, tag2 = tag, tag1


@kernel
def describe_tokens(spelled: np.ndarray, out: np.ndarray) -> None:
    """Describe tokens, each followed by a space, in the three rows of ``out``.

    They are its first character and its last three, at seven bits each, and whether it has a
    hyphen or may start with a digit. Characters beyond ASCII become 127, and zero becomes 1.
    """
    token = initial = suffix = unusual = 0
    for character in spelled:
        code = min(max(int(character), 1), 127)
        if code == 32:
            out[0, token], out[1, token], out[2, token] = initial, suffix, unusual
            token, initial, suffix, unusual = token + 1, 0, 0, 0
            continue
        if initial == 0:
            initial, unusual = code, 48 <= code <= 57 or code == 127
        suffix = (suffix << 7 | code) & 0x1FFFFF
        unusual |= code == 45


@kernel
def number_pairs(
    ids: np.ndarray, labels: np.ndarray, numbers: np.ndarray, out: np.ndarray, firsts: np.ndarray
) -> int:
    """Number the distinct pairs of an id and a label, note where each first occurs, count them."""
    count = 0
    for i in range(len(ids)):
        if numbers[labels[i], ids[i]] == 0:
            firsts[count] = i
            count += 1
            numbers[labels[i], ids[i]] = count
        out[i] = numbers[labels[i], ids[i]] - 1
    return count
