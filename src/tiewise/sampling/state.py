"""The compiled state that every chain over graphs has, whatever its proposal: a graph, its ties and its statistics."""

from typing import Any

import numpy as np

from tiewise.engine.compile import inline, inner
from tiewise.engine.graph import Graph, add, crowded, degree, expect_members, has, member, remove
from tiewise.engine.prefetch import prefetch
from tiewise.engine.random import below
from tiewise.engine.record import Bytes, Floats, FloatTable, Ints, IntTable, Longs, Record, Words
from tiewise.sampling.target import TargetState
from tiewise.terms.changes import Changes
from tiewise.terms.products import search

CLOCK, TIES, HALT, PLACE, REMOVING, DRAWN = range(6)
"""The counters: steps, ties, whether to stop, the place among the free ties, the direction, and pairs drawn ahead."""
AHEAD = 4
"""A pair's memory is asked for so many pairs before it is read, which is about the time that it takes to come."""
LONE, BACK = range(2)


class FreePairs(Record):
    """Which pairs may change, as in a Space."""

    grid: Ints
    rows: Ints
    columns: Ints
    """As in Strata, with -1 in the grid for strata that are not open."""
    only: Bytes
    """For each stratum, whether just its listed pairs are free."""
    list_starts: Longs
    list_heads: Ints
    """The space's listed pairs by tail. Both are empty if there are none."""
    caps: Ints


class StratumTerms(Record):
    """What a tie adds by its stratum alone, as in Strata."""

    log_odds: FloatTable
    """For each stratum, those of a LONE tie, and what a tie BACK adds."""
    places: IntTable
    values: FloatTable
    reciprocal: Bytes
    returns: int
    """Whether any product is reciprocal."""


class Move(Record):
    """The change that is being weighed."""

    gain: Floats
    """One number: its gain in log-probability, before any taper."""
    toggled: IntTable
    """The pairs to toggle back if it is refused. Row 0 has their number."""


class ChainState(Record):
    graph: Graph
    changes: Changes
    target: TargetState
    free: FreePairs
    strata: StratumTerms
    move: Move
    rng: Words
    counters: Longs
    ties: IntTable
    """Every tie, in random order, but with the ``fixed`` ones first. A proposal leaves it right when it returns."""
    queue: IntTable
    """Pairs that have been drawn ahead. It is empty unless the graph is too large for the processor's cache."""
    fixed: int
    fewest: int
    most: int
    """The chain halts when its number of ties passes these."""


@inline
def stratum_of(c: ChainState, i: int, j: int) -> Any:
    f = c.free
    return np.int64(f.grid[np.uint64(f.rows[np.uint64(i)] + f.columns[np.uint64(j)])])


@inline
def is_free(c: ChainState, i: int, j: int) -> bool:
    """Say whether the space lets a pair within a group change. An undirected pair has its smaller end first."""
    f = c.free
    if i == j or stratum_of(c, i, j) < 0:
        return False
    if len(f.list_heads) == 0:
        return True
    return (search(f.list_heads, f.list_starts[i], f.list_starts[i + 1], j) >= 0) == f.only[stratum_of(c, i, j)]


@inline
def can_add(c: ChainState, i: int, j: int) -> bool:
    g, caps = c.graph, c.free.caps
    if stratum_of(c, i, j) < 0 or has(g, i, j) or not is_free(c, i, j):
        return False
    return len(caps) == 0 or (degree(g, i) < caps[i] and degree(g, j + g.back) < caps[j + g.back])


@inline
def random_member(c: ChainState, row: int) -> Any:
    return member(c.graph, row, below(c.rng, degree(c.graph, row)))


@inline
def tie_at(c: ChainState, slot: int) -> tuple[Any, Any]:
    return np.int64(np.uint32(c.ties[np.uint64(slot), 0])), np.int64(np.uint32(c.ties[np.uint64(slot), 1]))


@inline
def expect(c: ChainState, later: tuple[Any, Any], soon: tuple[Any, Any]) -> None:
    """Ask for the memory of two pairs that are to be weighed. The one that comes ``soon`` was asked for ``later``."""
    prefetch(c.free.rows, later[0])
    prefetch(c.free.columns, later[1])
    prefetch(c.graph.rows, later[0])
    prefetch(c.graph.rows, later[1] + c.graph.back)
    expect_members(c.graph, soon[0])
    expect_members(c.graph, soon[1] + c.graph.back)


@inline
def put_tie(c: ChainState, slot: int, i: int, j: int) -> None:
    """Undo ``drop_tie``."""
    add(c.graph, i, j)
    _insert(c, slot, i, j)


@inline
def _insert(c: ChainState, slot: int, i: int, j: int) -> None:
    end = np.uint64(c.counters[TIES])
    c.ties[end, 0], c.ties[end, 1] = tie_at(c, slot)
    c.ties[np.uint64(slot), 0], c.ties[np.uint64(slot), 1] = i, j
    c.counters[TIES] += 1


@inline
def drop_tie(c: ChainState, slot: int) -> None:
    """Remove a tie from the graph and from the list, where the last tie takes its place."""
    i, j = tie_at(c, slot)
    remove(c.graph, i, j)
    c.counters[TIES] -= 1
    c.ties[np.uint64(slot), 0], c.ties[np.uint64(slot), 1] = tie_at(c, c.counters[TIES])


@inner
def set_tie(c: ChainState, i: int, j: int, tied: int) -> None:
    """Add or remove a tie in the graph alone. ``list_ties`` brings the list up to date."""
    if tied:
        add(c.graph, i, j)
    else:
        remove(c.graph, i, j)


@inner
def list_ties(c: ChainState) -> None:
    """List the graph's free ties anew, in random order."""
    g, c.counters[TIES] = c.graph, c.fixed
    for i in range(g.n):
        for place in range(degree(g, i)):
            j = member(g, i, place)
            if (g.back or i < j) and (c.fixed == 0 or is_free(c, i, j)):
                _insert(c, c.fixed + below(c.rng, c.counters[TIES] - c.fixed + 1), i, j)
    c.counters[PLACE] = below(c.rng, c.counters[TIES] - c.fixed + 1)


@inline
def halts(c: ChainState) -> bool:
    """Say, after a step, whether the chain has run away or out of room."""
    count = c.counters[TIES]
    if count < c.fewest or count > c.most or count + 2 > len(c.ties) or crowded(c.graph):
        c.counters[HALT] = 1
        return True
    return False
