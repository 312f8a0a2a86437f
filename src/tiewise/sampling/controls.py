"""Control variates: functions of a graph whose mean under the model is 0, and which move with its statistics.

Let p be a free pair's probability of a tie given all other pairs, and h any function of those others. Then h (y - p)
has mean 0. Where pairs are few, all are *near*: they are summed one by one. Otherwise only those are near that a
two-path or a returned tie joins. The *far* ones use h (y (1 - q) exp(-d) - (1 - y) q), which also has mean 0. Here q is
the probability by the pair's stratum alone and d is the rest of its log-odds. So where h is a function of the stratum
or of one end, the sum over untied pairs is a sum over strata or nodes, less a short sum.

The best h is all that a tie adds to the quantity in question, by itself and through the ties that it makes likelier.
The functions here were chosen for how well they span that on real networks.
"""

from dataclasses import dataclass
from functools import cached_property
from math import exp
from typing import Any

import numpy as np

from tiewise.engine.arrays import Vector
from tiewise.engine.compile import inner
from tiewise.engine.graph import degree, has, member
from tiewise.engine.record import Floats, FloatTable, Ints, IntTable, Record
from tiewise.engine.scientific import expit
from tiewise.network import pairs as sets
from tiewise.network.pairs import Pairs
from tiewise.sampling.constraints import row_degrees
from tiewise.sampling.metropolis import log_odds
from tiewise.sampling.sampler import Controls
from tiewise.sampling.space import Space
from tiewise.sampling.state import BACK, LONE, ChainState, can_add, stratum_of
from tiewise.sampling.target import Target, is_finite

_PAIR_COST = 0.5
"""In steps of a chain: what it takes to sum one near pair."""
_MOST_NEAR = 15
"""In sweeps: with more near pairs, summing over them costs more than the controls save."""
_LEAST_EXTRA = -4
"""Far ties are weighted by the inverse of their dependent odds, whose tail is heavy from these log-odds down."""
_ROUNDING = 1e-8
"""Smaller log-odds may be what is left of a sum, and that can differ with the pair's own tie."""
_NEAR_SUMS, _FAR_SUMS = 15, 6


class ControlSums(Record):
    out: FloatTable
    """A row for each draw: the sums over near pairs, then any over far ones."""
    pairs: IntTable
    """All free pairs, or none if only some are near."""
    along: Floats
    strata_along: FloatTable
    """The direction in question, by statistic and as the strata's ``log_odds`` are."""
    chances: Floats
    expected: Floats
    """Each stratum's q, and the sum of q over the free pairs of each of the graph's rows."""
    untied: Floats
    tied: Floats
    """For each row, the weights of its far pairs without a tie and with one, in the graph that is being summed."""
    stamps: Ints
    near: Ints


@dataclass(frozen=True, eq=False)
class PairControls(Controls):
    space: Space
    target: Target
    along: Vector
    pairs: Pairs

    def sums(self, count: int) -> ControlSums:
        """Return the room for so many draws, which ``sum_controls`` fills."""
        space, strata, far = self.space, self.space.strata, not len(self.pairs)
        lone, along = strata.log_odds(self.target.theta, False), strata.both_log_odds(self.along)
        q, out = expit(lone), np.zeros((count, self.width))
        if far:
            out[:, _NEAR_SUMS:][:, :3] = -(q * space.sizes) @ np.column_stack([np.ones(len(q)), lone, along[:, LONE]])
        return ControlSums(
            out=out,
            pairs=self.pairs,
            along=self.along,
            strata_along=along,
            chances=q,
            expected=_expected_degrees(space, q) if far else [],
            untied=np.zeros(2 * space.net.n_nodes),
            tied=np.zeros(2 * space.net.n_nodes),
            stamps=np.zeros(space.net.n_nodes),
            near=np.zeros(space.net.n_nodes),
        )


@dataclass(frozen=True, eq=False)
class ControlPlan:
    """Chooses the near pairs of a space."""

    space: Space

    def controls(self, target: Target, along: Vector) -> PairControls | None:
        space, allowed = self.space, self.space.constraints
        if target.tapered or allowed.fixed or allowed.floors.any():
            return None
        some = self._near_count if self._may_be_far(target) else np.inf
        if (near := min(some, space.n_pairs)) > _MOST_NEAR * space.sweep:
            return None
        pairs = sets.no_pairs() if near < space.n_pairs else self._free_pairs
        width = _NEAR_SUMS + _FAR_SUMS * (not len(pairs))
        return PairControls(int(_PAIR_COST * near), width, space, target, along, pairs)

    def _may_be_far(self, target: Target) -> bool:
        space, odds = self.space, self.space.strata.both_log_odds(target.theta)
        if space.constraints.dependent or space.only or not is_finite(np.append(odds, target.theta)).all():
            return False
        rows, strata = self._some_ties
        return bool((rows @ target.theta - odds[strata, LONE]).min(initial=0) > _LEAST_EXTRA)

    @cached_property
    def _some_ties(self) -> tuple[Vector, Any]:
        ties = self.space.free_ties[:: 1 + len(self.space.free_ties) // 2000]
        return self.space.design.rows(ties), self.space.strata.of(ties)

    @cached_property
    def _near_count(self) -> float:
        """At most so many pairs of the data are tied, or joined by a two-path."""
        net = self.space.net
        degrees = row_degrees(net, net.pairs).reshape(-1, net.n_nodes).sum(axis=0)
        return float(degrees @ (degrees - 1) * 0.5 + net.n_ties)

    @cached_property
    def _free_pairs(self) -> Pairs:
        space = self.space
        pairs = sets.union(space.listed, space.strata.pairs(space.whole, space.net.directed))
        return pairs[space.is_free(pairs)]


def _expected_degrees(space: Space, q: Vector) -> Vector:
    strata, n = space.strata, space.net.n_nodes
    out = np.zeros((2, n))
    for side, (starts, counts) in enumerate(strata.spans.T.reshape(2, 2, -1)):
        each = q * strata.open * strata.sizes / counts  # for each node of the stratum's span
        jumps = np.bincount(starts, each, n + 1) - np.bincount(starts + counts, each, n + 1)
        out[side, strata.members] = np.cumsum(jumps[:n])
        out[side] -= np.bincount(space.listed[:, side], q[strata.of(space.listed)], n)
    return out.ravel() if space.net.directed else out.sum(axis=0)


def sum_controls(c: ChainState, s: ControlSums, draw: int) -> None:
    """Add the present graph's controls to a row. Numba compiles this function."""
    g, f = c.graph, c.free
    for row in range(len(s.pairs)):
        tail, head = np.int64(s.pairs[row, 0]), np.int64(s.pairs[row, 1])
        if len(c.free.caps) == 0 or has(g, tail, head) or can_add(c, tail, head):
            _add_pair(c, s, draw, tail, head, True)
    if len(s.pairs):
        return
    for row in range(len(s.expected)):
        s.untied[row], s.tied[row] = -s.expected[row], 0.0
    for i in range(g.n):
        s.stamps[i] = -1
    for i in range(g.n):
        s.stamps[i], near = i, 0
        for place in range(f.list_starts[i], f.list_starts[i + 1]) if len(f.list_heads) else range(0, 0):
            s.stamps[f.list_heads[place]] = i  # far pairs are summed only where the listed ones are not free
        for place in range(degree(g, i)):
            near = _gather(c, s, i, member(g, i, place), near)
        if g.back:
            near = _gather(c, s, i, i + g.back, near)
            for place in range(degree(g, i)):
                near = _gather(c, s, i, member(g, i, place) + g.back, near)
            for place in range(degree(g, i + g.back)):
                near = _gather(c, s, i, member(g, i + g.back, place), near)
        for place in range(_gather(c, s, i, i, near)):
            if stratum_of(c, i, np.int64(s.near[place])) >= 0:
                _add_pair(c, s, draw, i, np.int64(s.near[place]), place < near)
    for row in range(len(s.expected)):
        _add_end(c, s, draw, row, np.int64(0), s.untied[row])
        if s.tied[row]:
            _add_end(c, s, draw, row, np.int64(1), s.tied[row])


@inner
def _gather(c: ChainState, s: ControlSums, i: int, row: int, count: int) -> Any:
    """Add to the nodes near i the members of a row that are not yet among them."""
    for place in range(degree(c.graph, row)):
        j = member(c.graph, row, place)
        new = (s.stamps[np.uint64(j)] != i) & (c.graph.back + j > i)
        s.stamps[np.uint64(j)], s.near[np.uint64(count)] = i, j
        count += new
    return count


@inner
def _add_end(c: ChainState, s: ControlSums, draw: int, row: int, tied: int, weight: float) -> None:
    """Add to the far sums the functions of one end: of its degree, and in a directed graph of its other degree."""
    g, out = c.graph, s.out[np.uint64(draw)]
    own = degree(g, row) - tied
    out[_NEAR_SUMS + 3] += weight * own
    out[_NEAR_SUMS + 4] += weight / (1 + own)
    out[_NEAR_SUMS + 5] += weight * (degree(g, row + g.back if row < g.n else row - g.n) if g.back else own * own)


@inner
def _add_pair(c: ChainState, s: ControlSums, draw: int, i: int, j: int, near: bool) -> None:
    g, out, stratum = c.graph, s.out[np.uint64(draw)], np.uint64(stratum_of(c, i, j))
    tied, back = has(g, i, j), has(g, j, i) if g.back else 0
    lone, along = c.strata.log_odds[stratum, LONE], s.strata_along[stratum, LONE]
    extra = log_odds(c, i, j, stratum, tied) - lone
    if len(s.expected):  # take the pair out of the sums over all pairs, and put a far tie in
        q = s.chances[stratum]
        far = 0.0 if near else (1 - q) * exp(-extra)
        for k, value in enumerate((1.0, lone, along)):
            out[_NEAR_SUMS + k] += (q + far) * value
        for row in (np.uint64(i), np.uint64(j + g.back)):
            s.untied[row] += q
            s.tied[row] += far
    if near:
        along += back * s.strata_along[stratum, BACK]
        for k in range(len(c.changes.values)):
            along += s.along[np.uint32(c.changes.places[k])] * c.changes.values[k]
        p = 1 / (1 + exp(-lone - extra))
        residual, a, b = tied - p, degree(g, i) - tied, degree(g, j + g.back) - tied
        paths = degree(g, j) + degree(g, i + g.back) - 2 * back if g.back else a * b
        for k, value in enumerate((1.0, along, 1.0 * (a + b), 1.0 * paths)):
            out[k] += residual * value
            out[4 + k] += residual * value * extra
        joined = 1.0 * (abs(extra) > _ROUNDING)
        for k, value in enumerate((lone, 1.0 * back, (a + b + 2) / (a * b + a + b + 1), p, p * along, joined)):
            out[8 + k] += residual * value
        out[14] += residual * joined * along
