"""The changing graph that compiled samplers work on.

It is a set of rows. Row ``i`` lists the nodes that ``i`` sends ties to, and row ``j + g.back`` the nodes that send
ties to ``j``. In an undirected graph ``back`` is 0, so one code serves both kinds. Small or dense graphs also keep
each row as a bitset; large sparse ones do not, and take memory in proportion to nodes plus ties.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.bits import BLOCK, count_ones, lowest_one, matches
from tiewise.engine.compile import inline, inner
from tiewise.engine.dispatch import call
from tiewise.engine.prefetch import prefetch
from tiewise.engine.record import Bytes, Ints, IntTable, Longs, Record, WordTable

_START, _DEGREE, _CAPACITY, _SIGNATURE = range(4)
"""A row's numbers. Without bitsets, its signature has the bit ``node & 31`` of each member, and maybe more."""
_LOWEST = _SIGNATURE
"""With bitsets, that place has the lowest node of the row's group, by which a bit names its node."""
_SHORT = 16
"""A row up to this length is read without looking for a shorter way."""
_TOP = np.uint64(1 << 63)
_BITSET_BYTES = 4_000_000


class Graph(Record):
    n: int
    back: int
    mask: int
    """Node ``j`` has bit ``j & mask``. Separate groups share bits, so only pairs within a group may be looked up."""
    rows: IntTable
    pool: Ints
    """The rows' members, in no order. A full row moves to the end of the pool, with twice the room."""
    spare: Longs
    """Where the pool's unused end begins, and how far that may go before the graph is ``crowded``."""
    bits: WordTable
    marks: Bytes
    found: Ints
    """Where ``common`` leaves its answer."""
    followers: Longs
    """Empty, or a function to call after every toggle, and then the records of the derived graphs that it keeps up."""


def empty_graph(
    n: int, directed: bool, expected: NDArray[np.int32], groups: NDArray[Any] | None = None, followers: int = 0
) -> Graph:
    """Return a graph without ties, with room for the ``expected`` ones and as many again.

    No tie may join two ``groups``. ``followers`` leaves room for that many.
    """
    back, lowest = n * directed, np.zeros(n, np.int32)
    degrees = np.bincount(expected[:, 0], minlength=n + back) + np.bincount(expected[:, 1] + back, minlength=n + back)
    rows = np.zeros((n + back, 4), np.int32)
    rows[:, _CAPACITY] = capacity = degrees + 4
    rows[:, _START] = np.cumsum(capacity) - capacity
    used = int(capacity.sum())
    limit = 4 * used + 20_000
    if groups is not None and groups.any():
        lowest[:] = np.unique(groups, return_index=True)[1][groups]
    mask = (1 << int((np.arange(n) - lowest).max(initial=0)).bit_length()) - 1
    words = min(n, mask) // 64 + 1
    small = 8 * words * len(rows) <= max(_BITSET_BYTES, 32 * used)
    rows.reshape(-1, n, 4)[:, :, _LOWEST] = lowest * small
    return Graph(
        n=n,
        back=back,
        mask=mask,
        rows=rows,
        pool=np.empty(limit + 32 * n + BLOCK, np.int32),
        spare=[used, limit],
        bits=np.zeros((len(rows), words * small), np.uint64),
        marks=np.zeros(n, np.uint8),
        found=np.empty(n + 1, np.int32),
        followers=np.zeros(followers and 1 + followers, np.int64),
    )


@inline
def crowded(g: Graph) -> Any:
    """Say whether the graph must be built anew before it grows by more than eight ties."""
    return g.spare[0] > g.spare[1]


@inline
def degree(g: Graph, row: int) -> Any:
    return np.int64(g.rows[np.uint64(row), _DEGREE])


@inline
def member(g: Graph, row: int, place: int) -> Any:
    """Return the node at a place in a row, from 0 to the row's degree."""
    return np.int64(np.uint32(g.pool[np.uint64(g.rows[np.uint64(row), _START] + place)]))


@inline
def first_place(g: Graph, row: int) -> Any:
    """Return where a row's nodes begin in ``g.pool``, until the graph changes."""
    return np.int64(g.rows[np.uint64(row), _START])


@inline
def expect_members(g: Graph, row: int) -> None:
    prefetch(g.pool, np.int64(g.rows[np.uint64(row), _START]))
    prefetch(g.pool, np.int64(g.rows[np.uint64(row), _START] + BLOCK - 1))


@inline
def _bit(g: Graph, row: int, node: int) -> Any:
    column = np.uint64(node & g.mask)
    return np.int64(g.bits[np.uint64(row), column >> np.uint64(6)] >> (column & np.uint64(63))) & 1


@inline
def has(g: Graph, row: int, node: int) -> Any:
    """Return 1 if the row holds the node, else 0. ``has(g, i, j)`` is the tie from i to j."""
    if g.bits.shape[1]:
        return _bit(g, row, node)
    if g.rows[np.uint64(row), _SIGNATURE] >> (node & 31) & 1 == 0:
        return np.int64(0)
    return _listed(g, row, node)


@inner
def _listed(g: Graph, row: int, node: int) -> Any:
    if degree(g, row) > _SHORT and degree(g, _mirror(g, row, node)) < degree(g, row):
        row, node = _mirror(g, row, node), row % g.n
    return np.int64(_place(g, row, node) < degree(g, row))


@inline
def _mirror(g: Graph, row: int, node: int) -> Any:
    """Return the node's row that shows the same tie from its other end."""
    return node if row >= g.n else node + g.back


@inline
def _place(g: Graph, row: int, node: int) -> Any:
    """Return where a row holds a node, or else a place past its end."""
    start, place = np.int64(g.rows[np.uint64(row), _START]), 0
    while True:
        equal = matches(g.pool, start + place, node)
        if equal or place + BLOCK >= degree(g, row):
            return place + lowest_one(equal | np.uint64(1 << BLOCK))
        place += BLOCK


@inline
def common(g: Graph, first: int, second: int) -> Any:
    """Put the nodes that two rows share at the start of ``g.found``, and return their number."""
    words, count = g.bits.shape[1], 0
    if words == 0 and _apart(g, first, second):
        return np.int64(0)
    if words == 0 or words > 4 + degree(g, first) // 2:
        return _intersect(g, first, second, np.int64(1))
    lowest = g.rows[np.uint64(first), _LOWEST]
    for word in range(words):
        both = g.bits[np.uint64(first), word] & g.bits[np.uint64(second), word]
        while True:  # most words share one bit or none, and then there is no branch to guess
            g.found[np.uint64(count)] = lowest + ((64 * word + lowest_one(both | _TOP) - lowest) & g.mask)
            count += both != 0
            both &= both - np.uint64(1)
            if not both:
                break
    return count


@inline
def count_common(g: Graph, first: int, second: int) -> Any:
    """Return the number of nodes that two rows share, and leave ``g.found`` as it is."""
    words = g.bits.shape[1]
    if words == 0 and _apart(g, first, second):
        return np.int64(0)
    if words == 0 or words > 4 + degree(g, first):
        return _intersect(g, first, second, np.int64(0))
    count, word = 0, np.uint64(0)
    while word < np.uint64(words):
        count += count_ones(g.bits[np.uint64(first), word] & g.bits[np.uint64(second), word])
        word += np.uint64(1)
    return count


@inline
def _apart(g: Graph, first: int, second: int) -> Any:
    return g.rows[np.uint64(first), _SIGNATURE] & g.rows[np.uint64(second), _SIGNATURE] == 0


@inner
def _intersect(g: Graph, first: int, second: int, keep: int) -> Any:
    if degree(g, second) < degree(g, first):
        first, second = second, first
    count, size, ignored = 0, degree(g, first), g.n * (1 - keep)
    if g.bits.shape[1] or degree(g, second) <= 2 * BLOCK or _few_lookups(g, first, second):
        for place in range(size):
            node = member(g, first, place)
            g.found[np.uint64(count * keep + ignored)] = node
            count += has(g, second, node)
        return count
    for place in range(size):
        g.marks[member(g, first, place)] = 1
    for place in range(degree(g, second) if size else 0):
        node = member(g, second, place)
        g.found[np.uint64(count * keep + ignored)] = node
        count += g.marks[node]
    for place in range(size):
        g.marks[member(g, first, place)] = 0
    return count


@inline
def _few_lookups(g: Graph, first: int, second: int) -> Any:
    """Say whether to look each member of a row up in a longer one, which spares a hub's row from being read."""
    if degree(g, second) <= _SHORT + 4 * degree(g, first):
        return False
    reading = 0
    for place in range(degree(g, first)):
        reading += degree(g, _mirror(g, second, member(g, first, place)))
    return reading < degree(g, second)


@inner
def add(g: Graph, i: int, j: int) -> None:
    """Add the tie from i to j, which must be absent."""
    _append(g, i, j)
    _append(g, j + g.back, i)
    if len(g.followers):
        call(g.followers[0], (g, i, j))


@inner
def remove(g: Graph, i: int, j: int) -> None:
    """Remove the tie from i to j, which must be present."""
    _discard(g, i, j)
    _discard(g, j + g.back, i)
    if len(g.followers):
        call(g.followers[0], (g, i, j))


@inline
def _append(g: Graph, row: int, node: int) -> None:
    size, numbers = degree(g, row), g.rows[np.uint64(row)]
    if size == numbers[_CAPACITY]:
        _make_room(g, row)
    g.pool[np.uint64(numbers[_START] + size)] = node
    numbers[_DEGREE] = size + 1
    if g.bits.shape[1]:
        _flip(g, row, node)
    else:
        numbers[_SIGNATURE] |= 1 << (node & 31)


@inner
def _make_room(g: Graph, row: int) -> None:
    start, size = g.spare[0], degree(g, row)
    for place in range(size):
        g.pool[start + place] = member(g, row, place)
    g.rows[row, _START], g.rows[row, _CAPACITY] = start, 2 * size
    g.spare[0] += 2 * size


@inline
def _discard(g: Graph, row: int, node: int) -> None:
    last, numbers = degree(g, row) - 1, g.rows[np.uint64(row)]
    g.pool[np.uint64(numbers[_START] + _place(g, row, node))] = member(g, row, last)
    numbers[_DEGREE] = last
    if g.bits.shape[1]:
        _flip(g, row, node)
    elif last < _SHORT:
        signature = 0
        for place in range(last):
            signature |= 1 << (member(g, row, place) & 31)
        numbers[_SIGNATURE] = signature


@inline
def _flip(g: Graph, row: int, node: int) -> None:
    column = np.uint64(node & g.mask)
    g.bits[np.uint64(row), column >> np.uint64(6)] ^= np.uint64(1) << (column & np.uint64(63))
