"""The compiled state of one Markov chain, and the steps that all its moves share."""

from math import exp
from typing import Any

import numpy as np

from tiewise.engine.compile import inline, inner
from tiewise.engine.graph import Graph, add, common, crowded, degree, has, member, remove
from tiewise.engine.random import below, uniform
from tiewise.engine.record import Bytes, Floats, FloatTable, Ints, IntTable, Longs, Record, Words
from tiewise.terms.changes import Changes, find_changes
from tiewise.terms.products import search

CLOCK, TIES, HALT, PLACE = range(4)
"""The counters: steps taken, ties present, whether the chain must stop, and its place among the free ties."""
LONE, BACK, CHANCE = range(3)
"""A kind's numbers: the log-odds of a lone tie, what a tie back adds, and the chance of drawing one such pair."""


class Chain(Record):
    graph: Graph
    changes: Changes
    rng: Words
    counters: Longs
    ties: IntTable
    """Every tie, in no order, but with the ``fixed`` ones first."""
    fixed: int
    kept: int
    """Which ends keep their degrees. If any, ``ties`` lags behind the graph, and is right only in those ends."""
    pending: IntTable
    fewest: int
    most: int
    """The chain halts when its number of ties passes these."""
    caps: Ints

    theta: Floats
    statistics: Floats
    saved: Floats
    taper: Floats
    """Empty, or the weight of each statistic's squared distance from its centre."""
    centre: Floats

    grid: Ints
    rows: Ints
    columns: Ints
    kinds: FloatTable
    places: IntTable
    values: FloatTable
    reciprocal: Bytes
    """As in Kinds, with -1 in the grid for kinds that are not open."""
    returns: int
    """Whether any product is reciprocal."""
    only: int
    list_starts: Longs
    list_heads: Ints
    """The space's listed pairs by tail. Both are empty if there are none."""

    members: Ints
    spans: IntTable
    """Sets of pairs to draw from, as in Kinds."""
    totals: Floats
    guide: Ints
    """The cumulative chances of the spans, and where to start looking in them."""
    mark_starts: Longs
    mark_heads: Ints
    mark_chances: Floats
    """The space's free marked pairs by tail. Each is also a span by itself, with this chance."""
    closing: float
    returning: float
    """The shares of proposed pairs that close a two-path and that return a tie."""
    sweep: int
    paces: Floats
    """By degree, the steps that a node of the fringe gets to itself."""


@inline
def kind_of(c: Chain, i: int, j: int) -> Any:
    return np.int64(c.grid[np.uint64(c.rows[np.uint64(i)] + c.columns[np.uint64(j)])])


@inline
def tie_at(c: Chain, slot: int) -> tuple[Any, Any]:
    return np.int64(np.uint32(c.ties[np.uint64(slot), 0])), np.int64(np.uint32(c.ties[np.uint64(slot), 1]))


@inline
def is_free(c: Chain, i: int, j: int) -> bool:
    """Say whether the space lets a pair within a group change."""
    if i == j or kind_of(c, i, j) < 0:
        return False
    return len(c.list_heads) == 0 or (search(c.list_heads, c.list_starts[i], c.list_starts[i + 1], j) >= 0) == c.only


@inline
def can_add(c: Chain, i: int, j: int) -> bool:
    g = c.graph
    if not is_free(c, i, j) or has(g, i, j):
        return False
    return len(c.caps) == 0 or (degree(g, i) < c.caps[i] and degree(g, j + g.back) < c.caps[j + g.back])


@inline
def draw_by_odds(c: Chain) -> tuple[Any, Any]:
    """Draw a pair with its kind's CHANCE, and any of its own."""
    u = uniform(c.rng)
    span = np.uint64(c.guide[np.uint64(u * len(c.guide))])
    while c.totals[span] <= u:
        span += np.uint64(1)
    same = np.int64(c.spans[span, 0] == c.spans[span, 2])
    a = c.spans[span, 0] + below(c.rng, np.int64(c.spans[span, 1]))
    b = c.spans[span, 2] + below(c.rng, c.spans[span, 3] - same)
    return np.int64(c.members[np.uint64(a)]), np.int64(c.members[np.uint64(b + (same & np.int64(b >= a)))])


@inline
def random_member(c: Chain, row: int) -> Any:
    return member(c.graph, row, below(c.rng, degree(c.graph, row)))


@inline
def propose_pair(c: Chain, u: float) -> tuple[Any, Any]:
    """Draw a pair to tie, by the way that a uniform ``u`` selects. A failed draw has equal ends."""
    g, count = c.graph, c.counters[TIES]
    i = j = np.int64(0)
    if u >= c.closing + c.returning:
        i, j = draw_by_odds(c)
    elif count:
        end = below(c.rng, 2 * count)
        side = np.uint64(0 if g.back else end & 1)
        i = np.int64(c.ties[np.uint64(end >> 1), side])
        k = random_member(c, i) if c.kept else np.int64(c.ties[np.uint64(end >> 1), np.uint64(1) - side])
        others = degree(g, k) - (g.back == 0)
        if u >= c.closing:
            i, j = k, i
        elif others:
            j = member(g, k, below(c.rng, others))
            j = member(g, k, others) if j == i and g.back == 0 else j
        else:
            j = i
    return (i, j) if g.back else (min(i, j), max(i, j))


@inline
def proposal_chance(c: Chain, i: int, j: int, kind: int, present: int) -> float:
    """Return the chance that ``propose_pair`` draws a pair, in the graph without that pair's tie."""
    g, through_ties = c.graph, 0.0
    if c.closing:
        for place in range(common(g, i, j + g.back)):
            through_ties += c.closing / (degree(g, np.int64(g.found[place])) - (g.back == 0))
    if c.returning:
        through_ties += c.returning * has(g, j, i)
    by_odds = c.kinds[np.uint64(kind), CHANCE]
    if len(c.mark_heads):
        mark = search(c.mark_heads, c.mark_starts[i], c.mark_starts[i + 1], j)
        by_odds += c.mark_chances[mark] if mark >= 0 else 0.0
    return (1 - c.closing - c.returning) * by_odds + through_ties / max(c.counters[TIES] - present, 1)


@inline
def log_odds(c: Chain, i: int, j: int, kind: int, present: int) -> float:
    """Find a pair's changes, and return its log-odds of a tie given all other pairs, before any taper."""
    changes, total = c.changes, c.kinds[np.uint64(kind), LONE]
    if c.returns:
        total += c.kinds[np.uint64(kind), BACK] * has(c.graph, j, i)
    find_changes(changes, c.graph, i, j, present)
    for k in range(len(changes.values)):
        total += c.theta[np.uint32(changes.places[k])] * changes.values[k]
    return total


@inner
def record(c: Chain, i: int, j: int, kind: int, sign: float) -> None:
    """Add the changes last found to the statistics, or with a sign of -1 take them away."""
    changes, back = c.changes, sign * has(c.graph, j, i) if c.returns else 0.0
    for k in range(len(changes.values)):
        c.statistics[np.uint32(changes.places[k])] += sign * changes.values[k]
    for k in range(len(c.reciprocal)):
        value = c.values[np.uint64(kind), k]
        c.statistics[np.uint32(c.places[np.uint64(kind), k])] += value * (back if c.reciprocal[k] else sign)


@inner
def weigh(c: Chain, i: int, j: int, present: int) -> float:
    """Record a pair's toggle in the statistics, but not in the graph, and return the gain in log-probability."""
    kind, sign = kind_of(c, i, j), 1.0 - 2 * present
    gain = sign * log_odds(c, i, j, kind, present)
    record(c, i, j, kind, sign)
    return gain


@inner
def penalty(c: Chain) -> float:
    total = 0.0
    for k in range(len(c.taper)):
        total += c.taper[k] * (c.statistics[k] - c.centre[k]) ** 2
    return total


@inner
def copy(source: Floats, target: Floats) -> None:
    for k in range(len(source)):
        target[k] = source[k]


@inline
def accepts(c: Chain, log_ratio: float, forward: float, backward: float) -> bool:
    """Metropolis-Hastings, given the chances of proposing the move and its reverse."""
    return uniform(c.rng) * forward < exp(min(log_ratio, 700.0)) * backward


@inline
def put_tie(c: Chain, slot: int, i: int, j: int) -> None:
    """Undo ``drop_tie``."""
    add(c.graph, i, j)
    _insert(c, slot, i, j)


@inline
def _insert(c: Chain, slot: int, i: int, j: int) -> None:
    end = np.uint64(c.counters[TIES])
    c.ties[end, 0], c.ties[end, 1] = tie_at(c, slot)
    c.ties[np.uint64(slot), 0], c.ties[np.uint64(slot), 1] = i, j
    c.counters[TIES] += 1


@inline
def drop_tie(c: Chain, slot: int) -> None:
    i, j = tie_at(c, slot)
    remove(c.graph, i, j)
    c.counters[TIES] -= 1
    c.ties[np.uint64(slot), 0], c.ties[np.uint64(slot), 1] = tie_at(c, c.counters[TIES])


@inner
def set_tie(c: Chain, i: int, j: int, tied: int) -> None:
    """Add or remove a tie in the graph alone. ``list_ties`` brings the list up to date."""
    if tied:
        add(c.graph, i, j)
    else:
        remove(c.graph, i, j)


@inner
def list_ties(c: Chain) -> None:
    """List the graph's free ties anew, in random order."""
    g, c.counters[TIES] = c.graph, c.fixed
    for i in range(g.n):
        for place in range(degree(g, i)):
            j = member(g, i, place)
            if (g.back or i < j) and (c.fixed == 0 or is_free(c, i, j)):
                _insert(c, c.fixed + below(c.rng, c.counters[TIES] - c.fixed + 1), i, j)
    c.counters[PLACE] = below(c.rng, c.counters[TIES] - c.fixed + 1)


@inline
def halts(c: Chain) -> bool:
    """Say, after a step, whether the chain has run away or out of room."""
    count = c.counters[TIES]
    if count < c.fewest or count > c.most or count + 2 > len(c.ties) or crowded(c.graph):
        c.counters[HALT] = 1
        return True
    return False
