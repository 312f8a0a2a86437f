"""Weighted sums of the squares and products of a matrix's columns."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiewise.engine.compile import kernel

_BLOCK = 200_000


def weighted_square(rows: Any, weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return ``rows.T @ diag(weights) @ rows`` of a dense or CSR array, without a copy of it."""
    total = np.zeros((rows.shape[1],) * 2)
    if sparse.issparse(rows):
        _add_rows(rows.indptr, rows.indices, rows.data, weights, total)
        return total
    height = max(_BLOCK // max(rows.shape[1], 1), 1000)
    for start in range(0, len(rows), height):
        block = rows[start : start + height]
        total += np.multiply(block.T, weights[start : start + height], order="C") @ block
    return total


@kernel
def _add_rows(starts: Any, columns: Any, values: Any, weights: Any, total: Any) -> None:
    for row in range(len(weights)):
        first, last = np.uint64(starts[row]), np.uint64(starts[row + 1])
        for a in range(first, last):
            column, scaled = np.uint64(columns[a]), weights[row] * values[a]
            for b in range(first, last):
                total[column, np.uint64(columns[b])] += scaled * values[b]
