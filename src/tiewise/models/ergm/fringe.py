"""Extra moves for nodes with few ties, where closure is so strong that hardly any tie stands outside a triangle.

Single toggles then all but never take a node from no ties to two, and they seldom reach the few ties of a node on its
way between isolation and the rest. So each such node gets a burst of steps of its own, in which it can also join or
leave a triangle at once. A burst is one unit of continuous time. Its steps come at a rate that depends on the graph,
and the Hastings ratio allows for that.
"""

from math import log
from typing import Any

import numpy as np

from tiewise.engine.compile import inline, inner
from tiewise.engine.graph import common, degree, has, member
from tiewise.engine.random import below, uniform
from tiewise.models.discrete import Vector
from tiewise.models.ergm.moves import toggle_ties
from tiewise.models.ergm.state import (
    CLOCK,
    HALT,
    TIES,
    Chain,
    accepts,
    can_add,
    copy,
    halts,
    is_free,
    list_ties,
    penalty,
    random_member,
    set_tie,
    weigh,
)

_toggle_ties = inner(toggle_ties)


def paces(mean_degree: float) -> Vector:
    """Return the steps in a burst, by degree: most where a node is rarely found, and none from the last degree on."""
    top = max(round(0.6 * mean_degree), 3)
    return np.array([top**2 / 2, 0, *np.minimum(top * (top / np.arange(2, top + 1)) ** 4, 15 * top**2), 0])


def toggle_ties_and_fringe(c: Chain, until: int) -> None:
    """Toggle ties and, about twice a sweep, give each node its burst."""
    while c.counters[CLOCK] < until and not c.counters[HALT]:
        steps = min(until - c.counters[CLOCK], c.sweep // 2)
        _toggle_ties(c, c.counters[CLOCK] + steps)
        if below(c.rng, c.sweep // 2) < steps:
            _bursts(c)
            list_ties(c)


@inner
def _bursts(c: Chain) -> None:
    """All paces are divided by a ``load`` that grows with their sum, so the bursts take at most about a sweep."""
    load = 1.0
    for v in range(c.graph.n):
        load += _pace(c, v, 0) / c.sweep
    for v in range(c.graph.n):
        time = 0.0
        while not halts(c) and _pace(c, v, 0):
            time -= log(1 - uniform(c.rng)) * load / _pace(c, v, 0)
            if time >= 1:
                break
            load = _step(c, v, load)


@inline
def _pace(c: Chain, v: int, more: int) -> Any:
    return c.paces[min(degree(c.graph, v) + more, len(c.paces) - 1)]


@inner
def _step(c: Chain, v: int, load: float) -> float:
    """Propose one more partner or one fewer, or between the degrees 0 and 2 two of them. Return the new load."""
    g, size, leaving, other = c.graph, degree(c.graph, v), below(c.rng, np.int64(2)), np.int64(-1)
    if size:
        j = random_member(c, v) if leaving else random_member(c, random_member(c, v))
        if leaving and size == 2:
            other = member(g, v, 0) + member(g, v, 1) - j
    else:
        j = below(c.rng, g.n)
        if leaving or degree(g, j) == 0 or c.changes.groups[j] != c.changes.groups[v]:
            return load
        other = random_member(c, j)
    if _may_toggle(c, v, j, leaving) and (other < 0 or (has(g, j, other) and _may_toggle(c, v, other, leaving))):
        return _try_partners(c, v, j, other, load)
    return load


@inner
def _may_toggle(c: Chain, v: int, j: int, present: int) -> Any:
    a, b = min(v, j), max(v, j)
    return is_free(c, a, b) if present else can_add(c, a, b) and (len(c.caps) == 0 or c.caps[v] > 1)


@inner
def _try_partners(c: Chain, v: int, j: int, other: int, load: float) -> float:
    """Toggle the ties from v to j and to any ``other``, or leave them, by Metropolis-Hastings."""
    g, present, birth = c.graph, has(c.graph, v, j), 0.0
    sign, count = 1 - 2 * present, 1 + (other >= 0)
    more = _pace(c, v, sign * count) - _pace(c, v, 0) + _pace(c, j, sign) - _pace(c, j, 0)
    copy(c.statistics, c.saved)
    gain = penalty(c) + weigh(c, min(v, j), max(v, j), present)
    if other >= 0:
        more += _pace(c, other, sign) - _pace(c, other, 0)
        birth = (1 / (degree(g, j) - present) + 1 / (degree(g, other) - present)) / g.n
        set_tie(c, v, j, 1 - present)
        gain += weigh(c, min(v, other), max(v, other), present)
        set_tie(c, v, j, present)
    else:
        for place in range(common(g, v, j)):
            birth += 1 / degree(g, np.int64(g.found[place]))
        birth *= (degree(g, v) + 1 - present) / (degree(g, v) - present)
    new_load = load + more / c.sweep
    forward = _pace(c, v, 0) / load * (1.0 if present else birth)
    backward = _pace(c, v, sign * count) / new_load * (birth if present else 1.0)
    if not accepts(c, gain - penalty(c), forward, backward):
        copy(c.saved, c.statistics)
        return load
    set_tie(c, v, j, 1 - present)
    if other >= 0:
        set_tie(c, v, other, 1 - present)
    c.counters[TIES] += sign * count
    return new_load
