"""Text steps on a Dask Series: lazily, one task for each partition."""

from typing import Any

import numpy as np
from narwhals import dependencies as frames
from scipy import sparse
from sklearn.base import TransformerMixin


def no_rows(X: Any) -> Any:
    """An empty pandas object with the columns of a Dask one."""
    from dask.dataframe.utils import make_meta

    return make_meta(X)


def map_partitions(step: TransformerMixin, X: Any) -> Any:
    """A Dask Series of documents, or a Dask array of dense or sparse blocks."""
    import dask
    import dask.array
    import dask.dataframe

    meta = step.transform(no_rows(X))
    if frames.is_pandas_dataframe(meta) or frames.is_polars_dataframe(meta):
        raise ValueError(
            "With set_output, scikit-learn would collect every partition and lose the index. Call "
            'set_output(transform="default") on this step for a Dask array or, with pandas output, '
            'table[["text"]].map_partitions(step.transform) for a Dask DataFrame.'
        )
    # The step as it is now, since it may be refitted before the result is computed.
    frozen = object.__new__(type(step))
    vars(frozen).update(vars(step))
    shared = dask.delayed(frozen, traverse=False)  # One key, so a worker receives the step once.
    parts = [shared.transform(partition) for partition in X.to_delayed()]
    if isinstance(meta, np.ndarray) or sparse.issparse(meta):
        shape = (np.nan, meta.shape[1])
        blocks = [dask.array.from_delayed(part, shape, meta=meta) for part in parts]
        return dask.array.concatenate(blocks)
    # Dask would otherwise turn token lists, being objects, into their printed form.
    with dask.config.set({"dataframe.convert-string": False}):
        divisions = X.divisions if X.known_divisions else None
        return dask.dataframe.from_delayed(parts, meta, divisions)
