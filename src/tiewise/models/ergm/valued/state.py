"""The compiled state of a chain over graphs with values, and the Metropolis-Hastings rule that its moves share.

A move writes its changes into the ``plan``, and calls ``attempt``.
"""

from math import exp
from typing import Any

import numpy as np

from tiewise.engine.compile import inline, inner
from tiewise.engine.graph import Graph
from tiewise.engine.random import uniform
from tiewise.engine.record import Floats, Ints, IntTable, Longs, Record, Words
from tiewise.models.ergm.valued.changes import ValuedChanges, needs_room, set_value, weigh
from tiewise.models.ergm.valued.graph import cell
from tiewise.sampling.state import DRAWN, HALT, FreePairs
from tiewise.sampling.target import TargetState, penalty, restore, save

SIZE = DRAWN + 1
"""The counter of the sum of all values, after those of a binary chain."""
NO_ROOM, RAN_AWAY = 1, 2


class ValuedState(Record):
    """The fields that a ChainState has too mean the same, so compiled code for binary chains can read them."""

    changes: ValuedChanges
    graph: Graph
    """The ties, if the valued graph is ``linked``."""
    target: TargetState
    free: FreePairs
    rng: Words
    counters: Longs
    ties: IntTable
    queue: IntTable
    fixed: int
    fewest: int
    most: int
    slots: Ints
    """By cell of the graph, a tie's place in ``ties``."""
    plan: IntTable
    """The changes of a move: a pair, its old and its new step."""
    log_weights: Floats
    returns: int
    closes: int
    """Whether the model may favour returned ties, and closed two-paths."""


@inline
def in_order(c: ValuedState, i: int, j: int) -> tuple[Any, Any]:
    return (j, i) if j < i and not c.graph.back else (i, j)


@inner
def seat(c: ValuedState, slot: int, i: int, j: int) -> None:
    c.ties[np.uint64(slot), 0], c.ties[np.uint64(slot), 1] = i, j
    c.slots[cell(c.changes.graph, i, j)] = slot


@inline
def plan(c: ValuedState, row: int, i: int, j: int, old: int, new: int) -> None:
    at = np.uint64(row)
    c.plan[at, 0], c.plan[at, 1], c.plan[at, 2], c.plan[at, 3] = i, j, old, new


@inline
def planned(c: ValuedState, row: int) -> tuple[Any, Any, Any, Any]:
    at = np.uint64(row)
    return np.int64(c.plan[at, 0]), np.int64(c.plan[at, 1]), np.int64(c.plan[at, 2]), np.int64(c.plan[at, 3])


@inner
def attempt(c: ValuedState, rows: int, ratio: float) -> bool:
    """Make the first ``rows`` of the plan in the graph, or none. The caller keeps the list of ties right.

    ``ratio`` is the chance of proposing the reverse over that of this move.
    """
    zero, gain, c.changes.ledger.count[0] = c.changes.graph.zero, 0.0, 0
    for row in range(rows):
        i, j, old, new = planned(c, row)
        gain += c.log_weights[np.uint64(new + zero)] - c.log_weights[np.uint64(old + zero)]
        weigh(c.changes, i, j, old, new)
        if row < rows - 1:
            set_value(c.changes, i, j, old, new)
    accepted = _accepts(c, gain, ratio)
    if accepted:
        set_value(c.changes, i, j, old, new)
    else:
        for row in range(rows - 2, -1, -1):
            i, j, old, new = planned(c, row)
            set_value(c.changes, i, j, new, old)
    if needs_room(c.changes):
        c.counters[HALT] = NO_ROOM
    return accepted


@inner
def _accepts(c: ValuedState, gain: float, ratio: float) -> bool:
    """Weigh the ledger, with a ``gain`` in the reference's log-weight and the proposal's ``ratio``."""
    t, ledger = c.target, c.changes.ledger
    for k in range(ledger.count[0]):
        gain += t.theta[np.uint32(ledger.places[k])] * ledger.amounts[k]
    if len(t.taper):
        save(t)
    elif not uniform(c.rng) < ratio * exp(gain):
        return False
    for k in range(ledger.count[0]):
        t.statistics[np.uint32(ledger.places[k])] += ledger.amounts[k]
    if len(t.taper):
        after = penalty(t)
        if not uniform(c.rng) < ratio * exp(gain + t.penalty[0] - after):
            restore(t)
            return False
        t.penalty[0] = after
    return True
