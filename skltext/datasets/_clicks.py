"""Generated click logs."""

from numbers import Integral
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.utils import check_random_state, check_scalar

_RANK = 2
_PAIRS_PER_FIELD = 2


def make_clicks(
    n_samples: int = 10_000,
    *,
    n_fields: int = 8,
    n_values: int = 1_000,
    first_row: int = 0,
    as_frame: bool = False,
    random_state: Any = None,
) -> tuple[Any, Any]:
    """Generate a table of ids, and clicks that depend on pairs of them.

    Ids follow Zipf's law, so a few are frequent and most are rare, and their numbers mean nothing.
    The log-odds of a click are the sum of an effect of each id and of planted interactions of rank
    two between some pairs of fields. About a third of the rows are clicks.

    Parameters
    ----------
    n_samples : int, default=10_000
        The number of rows.
    n_fields : int, default=8
        The number of columns.
    n_values : int, default=1_000
        The number of possible ids in the last column. The first has ten, or `n_values` if that is
        smaller, and those between grow geometrically.
    first_row : int, default=0
        Calls with the same integer `random_state` and different `first_row` draw different rows
        from the same population. Use it to make a large set chunk by chunk.
    as_frame : bool, default=False
        Return a pandas DataFrame, with columns ``field0``, ``field1``, ..., and a Series.
    random_state : int, RandomState instance or None, default=None
        Decides the planted effects and the rows.

    Returns
    -------
    X : ndarray or DataFrame of shape (n_samples, n_fields)
        The ids, as integers.
    y : ndarray or Series of shape (n_samples,)
        1 for a click, otherwise 0.

    Examples
    --------
    >>> from skltext.datasets import make_clicks
    >>> X, y = make_clicks(1000, n_fields=4, random_state=0)
    >>> X.shape, sorted(set(y.tolist()))
    ((1000, 4), [0, 1])
    """
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(n_fields, "n_fields", Integral, min_val=2)
    check_scalar(n_values, "n_values", Integral, min_val=2)
    check_scalar(first_row, "first_row", Integral, min_val=0)
    seed = check_random_state(random_state).randint(2**31 - 1)
    world, draws = np.random.default_rng([seed, 0]), np.random.default_rng([seed, 1, first_row])

    sizes = np.geomspace(min(10, n_values), n_values, n_fields).round().astype(int)
    X = np.empty((n_samples, n_fields), np.int64, order="F")
    log_odds = np.full(n_samples, -1.0)
    for field, size in enumerate(sizes):
        # A log-uniform rank r has a probability of about 1 / r.
        ranks = ((size + 1.0) ** draws.random(n_samples)).astype(np.int64) - 1
        X[:, field] = world.permutation(size)[ranks]
        log_odds += world.normal(0, 0.8 / np.sqrt(n_fields), size)[X[:, field]]

    pairs = world.permutation(np.transpose(np.triu_indices(n_fields, 1)))
    pairs = pairs[: _PAIRS_PER_FIELD * n_fields]
    for a, b in np.repeat(pairs, _RANK, axis=0):
        left, right = world.normal(size=sizes[a]), world.normal(size=sizes[b])
        log_odds += 1.5 / np.sqrt(_RANK * len(pairs)) * left[X[:, a]] * right[X[:, b]]
    y = (draws.random(n_samples) < expit(log_odds)).astype(np.int64)

    if as_frame:
        import pandas as pd

        index = pd.RangeIndex(first_row, first_row + n_samples)
        names = [f"field{field}" for field in range(n_fields)]
        return pd.DataFrame(X, index, names), pd.Series(y, index, name="click")
    return X, y
