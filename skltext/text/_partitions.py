"""Text steps on a Dask Series: lazily, one task for each partition."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import TransformerMixin


def map_partitions(step: TransformerMixin, X: Any) -> Any:
    """A Dask Series of documents, a Dask DataFrame, or a Dask array of dense or sparse blocks."""
    import dask
    import dask.array
    import dask.dataframe
    from dask.dataframe.utils import make_meta

    meta = step.transform(make_meta(X))
    shared = dask.delayed(step, traverse=False)  # One key, so a worker receives the step once.
    parts = [shared.transform(partition) for partition in X.to_delayed()]
    if isinstance(meta, np.ndarray) or sparse.issparse(meta):
        shape = (np.nan, meta.shape[1])
        blocks = [dask.array.from_delayed(part, shape, meta=meta) for part in parts]
        return dask.array.concatenate(blocks)
    # Dask would otherwise turn token lists, being objects, into their printed form.
    with dask.config.set({"dataframe.convert-string": False}):
        divisions = X.divisions if X.known_divisions else None
        return dask.dataframe.from_delayed(parts, meta, divisions)
