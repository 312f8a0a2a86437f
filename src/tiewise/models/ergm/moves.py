"""Metropolis-Hastings moves, one for each kind of sample space. Each steps until the chain's clock says ``until``."""

from typing import Any

import numpy as np

from tiewise.engine.compile import inner
from tiewise.engine.graph import degree, has
from tiewise.engine.random import below, uniform
from tiewise.models.ergm.constraints import IN, OUT
from tiewise.models.ergm.state import (
    CLOCK,
    PLACE,
    TIES,
    Chain,
    accepts,
    can_add,
    copy,
    drop_tie,
    halts,
    kind_of,
    list_ties,
    log_odds,
    penalty,
    proposal_chance,
    propose_pair,
    put_tie,
    random_member,
    record,
    set_tie,
    tie_at,
    weigh,
)


def toggle_ties(c: Chain, until: int) -> None:
    """Go round the list of free ties. At each place, remove the tie or, as often, put a proposed one there.

    Going in order mixes faster than drawing places. It is exact, because the list stays in uniformly random order and
    the place uniform over the list and its end: the acceptance ratio counts those places.
    """
    tapered, old_penalty = len(c.taper), penalty(c)
    while c.counters[CLOCK] < until:
        c.counters[CLOCK] += 1
        u, free = 2 * uniform(c.rng), c.counters[TIES] - c.fixed
        c.counters[PLACE] = c.counters[PLACE] + 1 if c.counters[PLACE] < free else 0
        slot = c.fixed + c.counters[PLACE]
        present = np.int64(u >= 1)
        if present:
            if slot == c.counters[TIES]:
                continue
            i, j = tie_at(c, slot)
        else:
            i, j = propose_pair(c, u)
            if not can_add(c, i, j):
                continue
        kind, sign = kind_of(c, i, j), 1.0 - 2 * present
        gain, new_penalty = sign * log_odds(c, i, j, kind, present), 0.0
        if tapered:
            record(c, i, j, kind, sign)
            new_penalty = penalty(c)
        birth = proposal_chance(c, i, j, kind, present) * (free + 2 - present)
        if accepts(c, gain + old_penalty - new_penalty, 1.0 if present else birth, birth if present else 1.0):
            old_penalty = new_penalty
            if not tapered:
                record(c, i, j, kind, sign)
            if present:
                drop_tie(c, slot)
            else:
                put_tie(c, slot, i, j)
            if halts(c):
                return
        elif tapered:
            record(c, i, j, kind, -sign)


def move_ties(c: Chain, until: int) -> None:
    """Keep the number of ties: remove a random free one, then add one proposed in the graph without it."""
    yes, no = np.int64(1), np.int64(0)
    while c.counters[CLOCK] < until and c.counters[TIES] > c.fixed:
        c.counters[CLOCK] += 2
        slot = c.fixed + below(c.rng, c.counters[TIES] - c.fixed)
        a, b = tie_at(c, slot)
        copy(c.statistics, c.saved)
        gain = penalty(c) + weigh(c, a, b, yes)
        drop_tie(c, slot)
        i, j = propose_pair(c, uniform(c.rng))
        moved = can_add(c, i, j)
        if moved:
            gain += weigh(c, i, j, no)
            forward = proposal_chance(c, i, j, kind_of(c, i, j), no)
            moved = accepts(c, gain - penalty(c), forward, proposal_chance(c, a, b, kind_of(c, a, b), no))
        if not moved:
            i, j = a, b
            copy(c.saved, c.statistics)
        put_tie(c, slot, i, j)
        if halts(c):
            return


def exchange_ties(c: Chain, until: int) -> None:
    """Keep degrees: add a proposed a→d in place of some a→b, or of some e→d, or of both and with e→b added too.

    Where b and e are one node of a directed 3-cycle, reverse that cycle: without this, some graphs are out of reach.
    """
    g, pending = c.graph, c.pending
    while c.counters[CLOCK] < until and not halts(c):
        c.counters[CLOCK] += 4
        a, d = propose_pair(c, uniform(c.rng))
        if not can_add(c, a, d) or _replaceable(c, a, d) == 0:
            continue
        b = random_member(c, a) if c.kept & OUT else d
        e = random_member(c, d + g.back) if c.kept & IN else a
        pending[0, 0], pending[0, 1], pending[1, 0], pending[1, 1] = a, b, e, d
        if c.kept != OUT | IN:
            pending[0, 0], pending[1, 0] = e, a
            _try_exchange(c, np.int64(1))
        elif b != e and not has(g, e, b):
            pending[2, 0], pending[2, 1], pending[3, 0], pending[3, 1] = a, d, e, b
            _try_exchange(c, np.int64(2))
        elif b == e and g.back and has(g, d, a) and not has(g, b, a) and not has(g, d, b):
            pending[2, 0], pending[2, 1] = d, a
            for k in range(3):
                pending[3 + k, 0], pending[3 + k, 1] = pending[k, 1], pending[k, 0]
            _try_exchange(c, np.int64(3))
    list_ties(c)


@inner
def _try_exchange(c: Chain, count: int) -> None:
    """Propose to replace the first ``count`` pending pairs, which are ties, by the next ``count``."""
    copy(c.statistics, c.saved)
    gain, forward = penalty(c), _exchange_chance(c, count, count)
    for k in range(2 * count):
        i, j = _pending(c, k)
        gain += weigh(c, i, j, np.int64(k < count))
        set_tie(c, i, j, np.int64(k >= count))
    if not accepts(c, gain - penalty(c), forward, _exchange_chance(c, np.int64(0), count)):
        copy(c.saved, c.statistics)
        for k in range(2 * count - 1, -1, -1):
            i, j = _pending(c, k)
            set_tie(c, i, j, np.int64(k < count))


@inner
def _exchange_chance(c: Chain, first: int, count: int) -> float:
    """Return the chance of proposing to add these pending pairs: any of them can start the exchange."""
    chance = 0.0
    for k in range(first, first + count):
        i, j = _pending(c, k)
        chance += proposal_chance(c, i, j, kind_of(c, i, j), np.int64(0)) / _replaceable(c, i, j)
    return chance


@inner
def _replaceable(c: Chain, i: int, j: int) -> Any:
    """Return the number of ways to choose the ties that a new one replaces."""
    g = c.graph
    return (degree(g, i) if c.kept & OUT else 1) * (degree(g, j + g.back) if c.kept & IN else 1)


@inner
def _pending(c: Chain, k: int) -> tuple[Any, Any]:
    i, j = np.int64(c.pending[k, 0]), np.int64(c.pending[k, 1])
    return (i, j) if c.graph.back else (min(i, j), max(i, j))
