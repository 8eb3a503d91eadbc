"""The compiled loops of MeanEmbedding."""

import numpy as np

from skltext._utils.jit import kernel
from skltext.embedding import _table

search = kernel(_table.search)


@kernel(fastmath={"reassoc"})
def average(
    matrix: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
    ids: np.ndarray,
    offsets: np.ndarray,
    by_count: bool,
    components: np.ndarray,
    unit: bool,
    total: np.ndarray,
    out: np.ndarray,
) -> None:
    """Write each document's weighted mean to ``out``, using ``total`` as scratch.

    Token ``i`` has the vector ``matrix[rows[i]]``, or none if that row is negative. The sum is
    divided by the number of vectors if ``by_count``, else by their weights; loses its projection
    on each of the orthonormal ``components``; and is scaled to length 1 if ``unit``.
    """
    size = len(total)
    for document in range(len(out)):
        for column in range(size):
            total[column] = 0.0
        divisor = 0.0
        held, held_weight = -1, 0.0  # Adding two rows at a time halves the traffic on total.
        for position in range(offsets[document], offsets[document + 1]):
            row, weight = rows[ids[position]], weights[ids[position]]
            if row < 0:
                continue
            divisor += 1.0 if by_count else weight
            if held < 0:
                held, held_weight = row, weight
                continue
            for column in range(size):
                total[column] += held_weight * matrix[held, column] + weight * matrix[row, column]
            held = -1
        if held >= 0:
            for column in range(size):
                total[column] += held_weight * matrix[held, column]
        removed = 0.0
        for component in range(len(components)):
            along = 0.0
            for column in range(size):
                along += total[column] * components[component, column]
            for column in range(size):
                total[column] -= along * components[component, column]
            removed += along * along
        left = 0.0
        if unit or len(components):
            for column in range(size):
                left += total[column] * total[column]
        elif divisor:
            left = 1.0
        scale = 0.0
        if left > 1e-12 * removed:  # Less is rounding noise, which must not become a unit vector.
            scale = 1.0 / (np.sqrt(left) if unit else divisor)
        for column in range(size):
            out[document, column] = total[column] * scale


@kernel
def count_documents(
    ids: np.ndarray, offsets: np.ndarray, last: np.ndarray, out: np.ndarray
) -> None:
    """Add to ``out`` the number of documents that hold each id. ``last`` starts below zero."""
    for document in range(len(offsets) - 1):
        for position in range(offsets[document], offsets[document + 1]):
            if last[ids[position]] != document:
                last[ids[position]] = document
                out[ids[position]] += 1
