"""The changing graph with values, on which compiled code works. Its memory follows the ties that are not 0.

A value is held as its *step*: its place among the possible ``levels``, counted from that of 0. Whole values without
gaps are their own steps. Rows are as in ``engine.graph``, so that one code serves both directions.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.arrays import Vector
from tiewise.engine.compile import inline, inner
from tiewise.engine.graph import Graph, add, crowded, empty_graph, remove
from tiewise.engine.record import Floats, FloatTable, Ints, Longs, Record
from tiewise.network import Network

Ties = NDArray[np.int32]
"""A row for each tie: its two ends and its step. An undirected tie has its smaller end first."""
PLAIN, ROOT = range(2)
"""How a value enters a sum: as it is, or as its square root."""
_DENSE_CELLS, _CELLS_EACH = 300_000, 16
"""Every pair has a cell of its own if that takes at most so many in all, or for each tie."""
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class ValuedGraph(Record):
    n: int
    back: int
    keys: Longs
    """Empty if every pair has a cell from each end. Or a hash table, where a pair that falls to 0 keeps its cell."""
    steps: Ints
    filled: Longs
    """One number: the cells of the hash table that have a key."""
    zero: int
    levels: Floats
    roots: Floats
    linked: int
    """Whether ``support`` lists the ties, for those who walk from a node to its partners."""
    support: Graph
    groups: Ints
    strengths: FloatTable
    totals: FloatTable
    """The PLAIN and the ROOT sums of each row, and of each group, if they are kept."""


def empty_valued_graph(
    net: Network, expected: Ties, levels: Vector, roots: Vector, linked: bool, summed: bool
) -> ValuedGraph:
    """Return a graph without ties, with room for the ``expected`` ones and as many again."""
    n, back = net.n_nodes, net.n_nodes * net.directed
    dense = (n + back) * n <= max(_DENSE_CELLS, _CELLS_EACH * len(expected))
    cells = (n + back) * n if dense else 1 << (8 * len(expected) + 20_000).bit_length()
    return ValuedGraph(
        n=n,
        back=back,
        keys=np.full(0 if dense else cells, -1),
        steps=np.zeros(cells, np.int32),
        filled=[0],
        zero=np.searchsorted(levels, 0),
        levels=levels,
        roots=roots,
        linked=linked,
        support=empty_graph(n if linked else 1, net.directed, expected[: len(expected) * linked, :2]),
        groups=net.group_codes,
        strengths=np.zeros(((n + back) * summed, 2)),
        totals=np.zeros((net.group_codes.max() + 1, 2)),
    )


@inline
def cell(v: ValuedGraph, row: int, node: int) -> Any:
    """Return where a pair's step is, or would be put."""
    if len(v.keys) == 0:
        return np.uint64(row * v.n + node)
    return _hashed(v, _key(v, row, node))


@inline
def _key(v: ValuedGraph, row: int, node: int) -> Any:
    """Return the same number from both ends of a pair."""
    return min(row * v.n + node, (node + v.back * (row < v.n)) * v.n + row - v.back * (row >= v.n))


@inner
def _hashed(v: ValuedGraph, key: int) -> Any:
    last = np.uint64(len(v.keys) - 1)
    place = (np.uint64(key) * _SCRAMBLE >> np.uint64(32)) & last
    while v.keys[place] != key and v.keys[place] >= 0:
        place = (place + np.uint64(1)) & last
    return place


@inline
def step(v: ValuedGraph, row: int, node: int) -> Any:
    return np.int64(v.steps[cell(v, row, node)])


@inline
def amount(v: ValuedGraph, at: int, transform: int) -> float:
    """Return the value of a step, PLAIN or as its ROOT."""
    return v.roots[np.uint64(at + v.zero)] if transform else v.levels[np.uint64(at + v.zero)]


@inline
def is_full(v: ValuedGraph) -> Any:
    """Say whether the graph must be built anew before it gains more than eight ties."""
    return 2 * v.filled[0] > len(v.keys) or crowded(v.support)


@inner
def put(v: ValuedGraph, i: int, j: int, old: int, new: int) -> None:
    place = cell(v, i, j)
    v.steps[place] = new
    if len(v.keys) == 0:
        v.steps[cell(v, j + v.back, i)] = new
    elif v.keys[place] < 0:
        v.keys[place] = _key(v, i, j)
        v.filled[0] += 1
    for transform in range(2 if len(v.strengths) else 0):
        gain = amount(v, new, transform) - amount(v, old, transform)
        v.strengths[i, transform] += gain
        v.strengths[j + v.back, transform] += gain
        v.totals[v.groups[i], transform] += gain
    if v.linked and old == 0 and new != 0:
        add(v.support, i, j)
    elif v.linked and old != 0 and new == 0:
        remove(v.support, i, j)
