"""The moves that give a pair a value, change it or take it away.

In a large sparse network, a model can only favour returned ties or triangles by making their values large. Such ties
hold each other too firmly to go one at a time. So a move may shift the values of a pair's *legs* with its own: the tie
back, or the two ties of a two-path that it closes.
"""

from math import sqrt
from typing import Any

import numpy as np

from tiewise.engine.compile import inline, inner
from tiewise.engine.graph import common, has
from tiewise.engine.random import below, uniform
from tiewise.engine.record import FloatTable, IntTable, Record
from tiewise.models.ergm.valued.graph import cell, step
from tiewise.models.ergm.valued.state import (
    NO_ROOM,
    RAN_AWAY,
    SIZE,
    ValuedState,
    attempt,
    in_order,
    plan,
    planned,
    seat,
)
from tiewise.sampling.proposals.candidates import CandidatePairs, candidate_chance, draw_candidate
from tiewise.sampling.state import CLOCK, HALT, TIES, is_free, stratum_of, tie_at

POOL = 256
"""The runs of values in a pool."""
_USUAL, _RETURNED = 0, 1
"""The pools for a lone tie, and for one with its tie back."""


class Toggles(Record):
    """How a pair and a value for it are proposed."""

    candidates: CandidatePairs
    dyads: CandidatePairs
    """The same for a pair that comes with its tie back, and so returns none."""
    births: float
    """The share of steps that give a pair a value, and as many take one away."""
    paired: float
    """The share of births and deaths that take a tie back with them."""
    shifting: float
    """The share of moves that take a pair's legs with them, if it has just one choice of legs."""
    runs: IntTable
    """Pools of equally likely runs of steps: the first, and how many. Pool k is for the least of a tie and k legs."""
    shares: FloatTable
    """By pool and level, the chance of that value."""
    last: int
    """The step past which values have run away."""


def free_steps(c: ValuedState, t: Toggles, until: int) -> None:
    """A birth is the reverse of a death, and a change of value that of another."""
    v = c.changes.graph
    while c.counters[CLOCK] < until and not c.counters[HALT]:
        c.counters[CLOCK] += 1
        kind, count = uniform(c.rng), c.counters[TIES] - c.fixed
        birth, toggle = kind < t.births, kind < 2 * t.births
        paired = np.int64(toggle and t.paired > 0 and uniform(c.rng) < t.paired)
        candidates, pool = (t.dyads, np.int64(_RETURNED)) if paired else (t.candidates, np.int64(_USUAL))
        if birth:
            i, j = draw_candidate(c, candidates, kind / t.births)
        elif count:
            i, j = tie_at(c, c.fixed + below(c.rng, count))
        else:
            continue
        old = step(v, i, j)
        if birth and (old != 0 or not is_free(c, i, j)):
            continue
        if toggle:
            new = _random_value(c, t, pool) if birth else np.int64(0)
            chance = candidate_chance(c, candidates, i, j, stratum_of(c, i, j), (not birth) * (1 + paired))
            chance *= count + birth * (1 + paired)
            ratio = 1 / (chance * _value_chance(c, t, pool, new)) if birth else chance
        else:
            new, ratio = _another_value(c, t, old)
        if new == old or ratio == 0:
            continue
        plan(c, 0, i, j, old, new)
        rows = np.int64(1)
        if paired:
            rows, ratio = rows + 1, ratio * _take_tie_back(c, t)
        elif t.shifting and uniform(c.rng) < t.shifting:
            rows += _plan_legs(c)
            ratio *= _shift(c, t, rows) if rows > 1 else 1.0
        if new == 0 and (paired or rows == 1):
            ratio *= _value_chance(c, t, pool, old)
        if ratio > 0 and attempt(c, rows, ratio):
            _record(c, t, rows)


@inner
def _random_value(c: ValuedState, t: Toggles, pool: int) -> Any:
    run = np.uint64(pool * POOL + below(c.rng, POOL))
    return np.int64(t.runs[run, 0]) + below(c.rng, t.runs[run, 1])


@inline
def _value_chance(c: ValuedState, t: Toggles, pool: int, at: int) -> float:
    return t.shares[pool, np.uint64(at + c.changes.graph.zero)]


@inline
def _is_tie(c: ValuedState, at: int) -> Any:
    return at != 0 and np.uint64(at + c.changes.graph.zero) < np.uint64(len(c.log_weights))


@inline
def _reach(at: int, far: int) -> Any:
    """A near step suits a Poisson count, and a far one a geometric."""
    return max(abs(at) >> 1 if far else np.int64(1.5 * sqrt(abs(at))), 1)


@inner
def _another_value(c: ValuedState, t: Toggles, old: int) -> tuple[Any, float]:
    """Return a step for a tie, and the proposal's ratio."""
    kind = below(c.rng, 4)
    if kind >= 2:
        new = _random_value(c, t, np.int64(_USUAL))
        ratio = _value_chance(c, t, _USUAL, old) / _value_chance(c, t, _USUAL, new)
    else:
        distance = 1 + below(c.rng, _reach(old, kind))
        new = old + distance * (2 * below(c.rng, 2) - 1)
        ratio = _reach(old, kind) / _reach(new, kind) * (distance <= _reach(new, kind))
    return new, ratio * _is_tie(c, new)


@inner
def _take_tie_back(c: ValuedState, t: Toggles) -> float:
    """Plan the same birth or death for the reverse pair, half the time with the same value. Return its ratio."""
    i, j, old, new = planned(c, 0)
    old_back = step(c.changes.graph, j, i)
    new_back = _random_value(c, t, np.int64(_RETURNED)) if new and below(c.rng, 2) else new
    if (old_back == 0) != (old == 0) or new_back == old_back or not is_free(c, j, i):
        return 0.0
    plan(c, 1, j, i, old_back, new_back)
    chance = (_value_chance(c, t, _RETURNED, old_back + new_back) + (old_back + new_back == old + new)) / 2
    return 1 / chance if new else chance


@inner
def _plan_legs(c: ValuedState) -> Any:
    """Add one choice of the planned pair's legs to the plan, and return their number.

    The choice does not depend on any value that the move changes. Ties with many choices are held by many others, which
    a shift would upset, so they mostly get none.
    """
    g, (i, j, _, _) = c.graph, planned(c, 0)
    paths = common(g, i, j + g.back) if c.closes else 0
    choices = paths + (has(g, j, i) if c.returns else 0)
    choice = below(c.rng, choices**3)
    if choice >= choices:
        return 0
    legs, via = (2, np.int64(g.found[choice])) if choice < paths else (1, j)
    for leg in range(legs):
        a, b = in_order(c, i, via) if leg else in_order(c, via, j if legs == 2 else i)
        if not is_free(c, a, b):
            return 0
        at = step(c.changes.graph, a, b)
        plan(c, 1 + leg, a, b, at, at)
    return legs


@inner
def _shift(c: ValuedState, t: Toggles, rows: int) -> float:
    """Move the values of all planned ties by one amount, and return what that does to the ratio.

    In a change of value, that is the pair's own change. A birth draws the least value anew from the pool for such
    ties, and a death from the usual pool, so that it leaves the legs with the values of lone ties.
    """
    _, _, old, new = planned(c, 0)
    distance, ratio = new - old, 1.0
    if old == 0 or new == 0:
        least, (before, after) = old + new, (_USUAL, rows - 1) if new else (rows - 1, _USUAL)
        for row in range(1, rows):
            least = min(least, np.int64(c.plan[row, 2]))
        distance = _random_value(c, t, np.int64(after)) - least
        if not _is_tie(c, old + new + distance):
            return 0.0
        ratio = _value_chance(c, t, before, least) / _value_chance(c, t, after, least + distance)
        if new:
            c.plan[0, 3] += distance
        else:
            ratio *= _value_chance(c, t, _USUAL, old + distance)
    for row in range(1, rows):
        c.plan[row, 3] += distance
        ratio *= _is_tie(c, np.int64(c.plan[row, 3]))
    return ratio


@inner
def _record(c: ValuedState, t: Toggles, rows: int) -> None:
    """Bring the list of ties and the size up to date with the plan, and halt if the chain must."""
    for row in range(rows):
        i, j, old, new = planned(c, row)
        if old == 0:
            seat(c, c.counters[TIES], i, j)
            c.counters[TIES] += 1
        elif new == 0:
            c.counters[TIES] -= 1
            last_i, last_j = tie_at(c, c.counters[TIES])
            seat(c, np.int64(c.slots[cell(c.changes.graph, i, j)]), last_i, last_j)
        c.counters[SIZE] += abs(new) - abs(old)
        if new > t.last:
            c.counters[HALT] = RAN_AWAY
    if not c.fewest <= c.counters[SIZE] <= c.most:
        c.counters[HALT] = RAN_AWAY
    elif c.counters[TIES] + 2 > len(c.ties):
        c.counters[HALT] = max(c.counters[HALT], NO_ROOM)
