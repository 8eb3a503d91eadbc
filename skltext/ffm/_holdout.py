"""Choosing the validation rows, when rows may repeat.

Equal rows are either separate events, such as impressions of one ad on one site, or copies of one
event, as after oversampling or a careless join. Events must be split one by one, even those that a
weight counts in a single row. Copies must stay together, or validation would reward memorizing.
The targets tell which they are: copies agree, and events differ about as much as any two rows do.
"""

import numpy as np

from skltext.ffm._rows import Rows

# Fewer rows than this cannot spare any for validation.
MIN_ROWS_TO_SPLIT = 100
# Equal rows are events if their targets differ at least this often, relative to any two rows.
_DISAGREEMENT = 0.4


def hold_out(strata: np.ndarray, fraction: float, rng: np.random.Generator) -> np.ndarray:
    """A mask of a random share of the rows of each stratum, never all of them."""
    order = rng.permutation(len(strata))
    order = order[np.argsort(strata[order], kind="stable")]
    held = np.zeros(len(strata), bool)
    ticks = np.floor(np.arange(len(strata) + 1) * fraction + rng.random())
    held[order] = np.diff(ticks) > 0
    held[order[np.r_[True, np.diff(strata[order]) != 0]]] = False
    return held


def _as_counts(weights: np.ndarray) -> np.ndarray:
    """How many events each row may stand for: its weight if all are whole, or else one."""
    if 1 < weights.max() < 2**40 and (weights == weights.round()).all():
        counts = weights.astype(np.int64)
        return counts // np.gcd.reduce(counts)
    return np.ones(len(weights), np.int64)


def _are_events(groups: np.ndarray, targets: np.ndarray, counts: np.ndarray) -> bool:
    """Whether two rows of the typical group of equal rows often differ in their targets."""
    labels, codes = np.unique(targets, return_inverse=True)
    cells, places = np.unique(groups * len(labels) + codes, return_inverse=True)
    alike = np.bincount(cells // len(labels), np.bincount(places, counts) ** 2)
    sizes = np.bincount(groups, counts)
    alike, sizes = alike[sizes > 1], sizes[sizes > 1]
    within = (sizes**2 - alike) / (sizes**2 - sizes)
    overall = 1 - ((np.bincount(codes, counts) / counts.sum()) ** 2).sum()
    return bool(within.mean() > _DISAGREEMENT * overall)


def _log_combinations(rows: Rows) -> float:
    """About how many different rows these features could make, as a logarithm."""
    owners = np.full(rows.features.max(initial=0) + 1, -1, np.int32)
    owners[rows.features] = rows.fields
    entries = np.bincount(rows.fields)
    choices = np.bincount(owners[owners >= 0], minlength=len(entries))
    return float(entries @ np.log(np.maximum(choices, 1))) / rows.n_rows


def held_shares(
    rows: Rows,
    targets: np.ndarray,
    strata: np.ndarray,
    weights: np.ndarray,
    fraction: float,
    rng: np.random.Generator,
) -> np.ndarray:
    """The share of each row's weight to hold out: 0 or 1, unless the weights count events."""
    keys = rows.hashes(np.zeros(rows.n_rows, np.uint64))
    held = hold_out(strata, fraction, rng) & (rows.n_rows >= MIN_ROWS_TO_SPLIT)
    if np.diff(np.sort(keys)).all():
        return held.astype(float)
    _, first, groups, sizes = np.unique(keys, True, True, True)
    counts = _as_counts(weights)
    if _are_events(groups, targets, counts):
        if counts.max() > 1 and counts.sum() >= MIN_ROWS_TO_SPLIT:
            drawn = rng.binomial(counts, fraction)
            drawn[counts.argmax()] %= counts.max()  # Something is left to train on.
            return drawn / counts
    # Rows that exhaust the combinations repeat by necessity, as those to come will.
    elif len(first) >= MIN_ROWS_TO_SPLIT and np.log(2 * len(first)) < _log_combinations(
        rows.take(first[:: len(first) // 10_000 + 1])
    ):
        # A very common row would outweigh the rest of the validation rows.
        together = sizes[groups] <= rows.n_rows / MIN_ROWS_TO_SPLIT
        held[together] = hold_out(strata[first], fraction, rng)[groups[together]]
    return held.astype(float)
