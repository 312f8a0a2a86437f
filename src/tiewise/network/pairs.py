"""Sets of node pairs, held as sorted ``(count, 2)`` int32 arrays of node positions.

An undirected pair has the smaller position first.
"""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Pairs = NDArray[np.int32]


def no_pairs() -> Pairs:
    """Return the empty set of pairs."""
    return np.empty((0, 2), np.int32)


def keys(pairs: NDArray[np.integer]) -> NDArray[np.int64]:
    """Return one integer per pair, ordered as the pairs are."""
    packed = pairs[:, 0].astype(np.int64)
    packed <<= 32
    packed |= pairs[:, 1]
    return packed


def from_keys(packed: NDArray[np.int64]) -> Pairs:
    """Invert :func:`keys`."""
    pairs = np.empty((len(packed), 2), np.int32)
    np.right_shift(packed, 32, out=pairs[:, 0], casting="unsafe")
    pairs[:, 1] = packed
    return pairs


def orient(pairs: ArrayLike, directed: bool) -> Pairs:
    """Return the pairs in their given order, each undirected one with its smaller end first."""
    ends = np.asarray(pairs, np.int32).reshape(-1, 2)
    if directed:
        return ends
    return np.column_stack([np.minimum(ends[:, 0], ends[:, 1]), np.maximum(ends[:, 0], ends[:, 1])])


def canonical(pairs: ArrayLike, directed: bool) -> Pairs:
    """Return the pairs oriented, sorted and without repeats."""
    packed = keys(orient(pairs, directed))
    packed.sort()
    first = np.ones(len(packed), bool)
    first[1:] = packed[1:] != packed[:-1]
    return from_keys(packed[first])


def contains(among: Pairs, pairs: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Say for each of ``pairs`` whether the canonical set ``among`` holds it."""
    if not len(among) or not len(pairs):
        return np.zeros(len(pairs), bool)
    known, wanted = keys(among), keys(pairs)
    return known[np.minimum(np.searchsorted(known, wanted), len(known) - 1)] == wanted


def union(*sets: Pairs) -> Pairs:
    """Return the pairs that any of the canonical sets holds."""
    return canonical(np.concatenate(sets), directed=True)


def without(pairs: Pairs, removed: Pairs) -> Pairs:
    """Return ``pairs`` less the canonical set ``removed``."""
    return pairs[~contains(removed, pairs)]


def find(among: Pairs, pairs: NDArray[np.integer]) -> NDArray[np.intp]:
    """Return the row of each of ``pairs`` in the canonical set ``among``, or -1."""
    return np.where(contains(among, pairs), np.searchsorted(keys(among), keys(pairs)), -1)


def both_ways(pairs: Pairs) -> Pairs:
    """Return the pairs together with their reverses, as a directed set."""
    return union(pairs, pairs[:, ::-1])


def as_matrix(pairs: NDArray[np.integer], n: int, dtype: DTypeLike = float) -> Any:
    """Return the n by n CSR array with a 1 for each pair, as it is ordered."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(pairs), dtype), tuple(pairs.T)), shape=(n, n))
