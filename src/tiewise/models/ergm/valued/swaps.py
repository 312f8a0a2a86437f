"""The moves that exchange values between pairs, and so keep the number of ties of each value."""

from typing import Any

import numpy as np

from tiewise.engine.compile import inline, inner
from tiewise.engine.random import below
from tiewise.engine.record import Ints, IntTable, Record
from tiewise.models.ergm.valued.graph import Ties, cell, step
from tiewise.models.ergm.valued.state import ValuedState, attempt, in_order, plan, planned, seat
from tiewise.sampling.constraints import IN, KEPT_DEGREES, OUT
from tiewise.sampling.space import Space
from tiewise.sampling.state import CLOCK, HALT, TIES, is_free, random_member, tie_at


class Swaps(Record):
    kept: int
    """The ends whose numbers are kept too: OUT, IN, both or neither."""
    flips: int
    """Whether the two ends of a tie are of one kind."""
    peers: IntTable
    nodes: Ints
    """For each node, where those of its group and mode start in ``nodes``, and their number."""
    alike: IntTable
    """For each free tie, where those of its group and value start among them, and their number."""


def new_swaps(space: Space, ties: Ties) -> tuple[Swaps, Ties]:
    """Return the tables for a chain from these free ties, and the ties in the order that it needs."""
    net, groups = space.net, space.net.group_codes[ties[:, 0]].astype(np.int64)
    kinds = (groups << 32) + ties[:, 2]
    swaps = Swaps(
        kept=KEPT_DEGREES.get(space.constraints.fixed, 0),
        flips=net.kind == "undirected",
        peers=_runs(net.cells, net.cells),
        nodes=np.argsort(net.cells, kind="stable"),
        alike=_runs(kinds, np.sort(kinds)),
    )
    return swaps, ties[np.argsort(kinds, kind="stable")]


def _runs(values: Any, wanted: Any) -> Any:
    """Return where the sorted values start to be each wanted one, and how often they are."""
    starts = np.searchsorted(ordered := np.sort(values), wanted)
    return np.column_stack([starts, np.searchsorted(ordered, wanted, "right") - starts])


def swap_steps(c: ValuedState, s: Swaps, until: int) -> None:
    """Every move is its own reverse, and is as likely to be proposed. Each two rows of its plan exchange values."""
    count = c.counters[TIES] - c.fixed
    while count and c.counters[CLOCK] < until and not c.counters[HALT]:
        c.counters[CLOCK] += 1
        place = below(c.rng, count)
        a, b = _either_way(c, s, place)
        if s.kept != OUT | IN:
            p, q = a if s.kept == OUT else _peer(c, s, a), b if s.kept == IN else _peer(c, s, b)
            if _plan_exchange(c, np.int64(0), a, b, p, q) and c.plan[0, 2] != c.plan[0, 3]:
                _exchange(c, np.int64(2))
        elif c.closes and below(c.rng, 2):  # two partners of one node trade partners, which keeps ties near
            b, q = random_member(c, a), random_member(c, a)
            one, other = random_member(c, b + c.graph.back), random_member(c, q + c.graph.back)
            if one != a and other != a:
                _cross(c, one, b, other, q)
        else:
            p, q = _either_way(c, s, s.alike[place, 0] + below(c.rng, s.alike[place, 1]))
            _cross(c, a, b, p, q)


@inline
def _either_way(c: ValuedState, s: Swaps, place: int) -> tuple[Any, Any]:
    i, j = tie_at(c, c.fixed + place)
    return (j, i) if s.flips and below(c.rng, 2) else (i, j)


@inline
def _peer(c: ValuedState, s: Swaps, node: int) -> Any:
    return np.int64(s.nodes[s.peers[node, 0] + below(c.rng, s.peers[node, 1])])


@inner
def _cross(c: ValuedState, a: int, b: int, p: int, q: int) -> None:
    """Let (a, b) and (p, q), which have one value, exchange it with (a, q) and (p, b), which have another."""
    v = c.changes.graph
    value, other = step(v, a, b), step(v, a, q)
    if value == other or step(v, p, q) != value or step(v, p, b) != other:
        return
    if _plan_exchange(c, np.int64(0), a, b, a, q) and _plan_exchange(c, np.int64(2), p, q, p, b):
        both = c.returns and step(v, b, a) == step(v, q, p) != step(v, q, a) == step(v, b, p) and below(c.rng, 4) > 0
        both = both and _plan_exchange(c, np.int64(4), b, a, q, a) and _plan_exchange(c, np.int64(6), q, p, b, p)
        _exchange(c, 8 if both else 4)


@inner
def _plan_exchange(c: ValuedState, row: int, a: int, b: int, p: int, q: int) -> bool:
    """Write down an exchange between two pairs, if both are free."""
    (a, b), (p, q) = in_order(c, a, b), in_order(c, p, q)
    if not (is_free(c, a, b) and is_free(c, p, q)):
        return False
    one, other = step(c.changes.graph, a, b), step(c.changes.graph, p, q)
    plan(c, row, a, b, one, other)
    plan(c, row + 1, p, q, other, one)
    return True


@inner
def _exchange(c: ValuedState, rows: int) -> None:
    v = c.changes.graph
    for row in range(0, rows if attempt(c, rows, 1.0) else 0, 2):  # a slot goes with its value
        (a, b, one, other), (p, q, _, _) = planned(c, row), planned(c, row + 1)
        first, second = np.int64(c.slots[cell(v, a, b)]), np.int64(c.slots[cell(v, p, q)])
        if one:
            seat(c, first, p, q)
        if other:
            seat(c, second, a, b)
