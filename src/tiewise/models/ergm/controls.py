"""Control variates: functions of a graph whose mean under the model is 0, and which move with its statistics.

Let p be a free pair's probability of a tie given all other pairs, and h any function of those others. Then h (y - p)
has mean 0. Pairs that a two-path or a returned tie joins are *near*, and are summed one by one. The others are too
many for that, so they use h (y (1 - q) exp(-d) - (1 - y) q), which also has mean 0. Here q is the probability by the
pair's kind alone and d is the rest of its log-odds, so the sum over untied pairs is a constant less a short sum.
Where h is a function of the degree of one end, it is a sum over nodes less a short sum.
"""

from math import exp
from typing import Any

import numpy as np
from scipy.special import expit

from tiewise.engine.compile import inline, inner, kernel
from tiewise.engine.graph import degree, has, member
from tiewise.engine.record import Floats, FloatTable, Ints, Record
from tiewise.models.discrete import HUGE, Vector
from tiewise.models.ergm.chain import Walker
from tiewise.models.ergm.constraints import row_degrees
from tiewise.models.ergm.law import Law
from tiewise.models.ergm.series import correlation_time
from tiewise.models.ergm.space import Space
from tiewise.models.ergm.state import LONE, Chain, is_free, kind_of, log_odds

_FOLDS = 5


class _Sums(Record):
    out: Floats
    """Three sums for each statistic, then one more."""
    by_degree: FloatTable
    """For tails and for heads, a sum for each column of ``shapes``."""
    shapes: FloatTable
    """Functions of a degree, by degree."""
    chances: Floats
    expected: Floats
    """Each kind's q, and the sum of q over the free pairs of each of the graph's rows."""
    stamps: Ints
    near: Ints


def control_interval(law: Law) -> int:
    """Return the steps between draws at which controls repay their cost, or 0 where they are invalid or do not."""
    space = law.space
    restricted = space.constraints.dependent or space.only or np.abs(law.theta).max() > HUGE / 1e3
    if restricted or len(law.taper) or len(law.theta) > 16 or space.sweep < 800:
        return 0
    degrees = row_degrees(space.net, space.net.pairs).reshape(-1, space.net.n_nodes).sum(axis=0)
    sizes = np.bincount(space.net.group_codes)
    near = min(degrees @ (degrees - 1) * 0.5, sizes @ sizes / (2 - space.net.directed)) * (not space.net.two_mode)
    ties = space.free_ties[:: 1 + len(space.free_ties) // 2000]
    own = space.kinds.log_odds(law.theta, False)[space.kinds.of(ties)]
    # Far ties are weighted by the inverse of their dependent odds, whose tail must not be heavy.
    light = (space.design.rows(ties) @ law.theta - own).min(initial=0) > -4
    return int(max(space.sweep, near / 2)) if light and near < 15 * space.sweep else 0


def run_with_controls(walker: Walker, count: int, interval: int) -> tuple[Vector, Vector]:
    """Return a chain's statistics and its controls. A chain that runs away returns fewer rows."""
    law, n = walker.law, walker.law.space.net.n_nodes
    kinds, width = law.space.kinds, len(law.theta)
    q = expit(kinds.log_odds(law.theta, False))
    weights = (q * law.space.sizes)[:, None] * kinds.values * ~kinds.reciprocal
    start = np.zeros(3 * width + 1)
    start[:width] = -np.bincount(kinds.places.ravel(), weights.ravel(), width)
    sums = _Sums(
        out=start.copy(),
        by_degree=np.zeros((2, 2)),
        shapes=np.column_stack([0.5 ** np.arange(n), np.arange(n)]),
        chances=q,
        expected=_expected_degrees(law.space, q),
        stamps=np.zeros(n),
        near=np.zeros(n),
    )
    series, controls = np.empty((count, width + 1)), np.empty((count, len(start) + sums.by_degree.size))
    for row in range(count):
        drawn = walker.run(1, interval)
        if not len(drawn):
            return series[:row], controls[:row]
        sums.out[:], sums.by_degree[:], sums.stamps[:] = start, 0, -1
        _sum_controls(walker.chain, sums)
        series[row], controls[row] = drawn[0], np.append(sums.out, sums.by_degree)
    return series, controls


def _expected_degrees(space: Space, q: Vector) -> Vector:
    kinds, n = space.kinds, space.net.n_nodes
    out = np.zeros((2, n))
    for side, (starts, counts) in enumerate(kinds.spans.T.reshape(2, 2, -1)):
        each = q * kinds.open * kinds.sizes / counts  # for each node of the kind's span
        jumps = np.bincount(starts, each, n + 1) - np.bincount(starts + counts, each, n + 1)
        out[side, kinds.members] = np.cumsum(jumps[:n])
        out[side] -= np.bincount(space.listed[:, side], q[kinds.of(space.listed)], n)
    return out.ravel() if space.net.directed else out.sum(axis=0)


def without_controls(values: Vector, controls: Vector) -> Vector:
    """Take from a series what its controls explain over a correlation time.

    Each stretch uses weights fitted on the others, so the mean stays unbiased and the variance honest.
    """
    window = min(round(correlation_time(values[None, :, None])[0]), len(values) // 20 + 1)
    both = np.column_stack([controls[:, controls.std(axis=0) > 1e-9 * np.abs(controls).max(axis=0)], values])
    totals = np.cumsum((both - both.mean(axis=0)) / np.maximum(both.std(axis=0), 1e-300), axis=0)
    moving, scale = totals[window:] - totals[:-window], both[:, -1].std() / both[:, :-1].std(axis=0)
    adjusted = values.copy()
    for fold in np.array_split(np.arange(len(values)), _FOLDS):
        others = np.delete(moving, slice(max(fold[0] - window, 0), fold[-1]), axis=0)
        square = others.T @ others
        weights = np.linalg.solve(square[:-1, :-1] + 1e-4 * len(others) * np.eye(len(scale)), square[:-1, -1])
        adjusted[fold] -= both[fold, :-1] @ (weights * scale)
    return adjusted


@inner
def _gather(c: Chain, s: _Sums, i: int, row: int, count: int) -> Any:
    """Add to the nodes near i the members of a row that are not yet among them."""
    for place in range(degree(c.graph, row)):
        j = member(c.graph, row, place)
        if s.stamps[j] != i and (c.graph.back or j > i):
            s.stamps[j], s.near[count] = i, j
            count += 1
    return count


@inline
def _add_shapes(c: Chain, s: _Sums, row: Any, present: int, weight: float) -> None:
    side, count = np.uint64(row >= c.graph.n), np.uint64(degree(c.graph, row) - present)
    for k in range(2):
        s.by_degree[side, k] += weight * s.shapes[count, k]


@kernel
def _sum_controls(c: Chain, s: _Sums) -> None:
    g, width = c.graph, len(c.theta)
    for row in range(len(s.expected)):
        _add_shapes(c, s, row, 0, -s.expected[row])
    for i in range(g.n):
        s.stamps[i], near = i, np.int64(0)
        for place in range(degree(g, i)):
            near = _gather(c, s, i, member(g, i, place), near)
        if g.back:
            near = _gather(c, s, i, i + g.back, near)
            for place in range(degree(g, i)):
                near = _gather(c, s, i, member(g, i, place) + g.back, near)
            for place in range(degree(g, i + g.back)):
                near = _gather(c, s, i, member(g, i + g.back, place), near)
        for place in range(_gather(c, s, i, i, near)):
            j = np.int64(s.near[place])
            if not is_free(c, i, j):
                continue
            kind, tied = kind_of(c, i, j), has(g, i, j)
            extra, q = log_odds(c, i, j, kind, tied) - c.kinds[kind, LONE], s.chances[kind]
            total = q + (1 - q) * exp(-extra)
            p = q / total
            residual, far = (tied - p, q) if place < near else (0.0, total)
            for end in (np.int64(i), j + g.back):
                _add_shapes(c, s, end, 0, q)
                if place >= near:
                    _add_shapes(c, s, end, 1, far - q)
            s.out[3 * width] += residual * p * extra
            for k in range(len(c.changes.values) if residual else 0):
                s.out[width + c.changes.places[k]] += residual * c.changes.values[k]
                s.out[2 * width + c.changes.places[k]] += residual * extra * c.changes.values[k]
            returned = has(g, j, i) if c.returns else 0
            for k in range(len(c.reciprocal)):
                column, value = c.places[kind, k], c.values[kind, k]
                if not c.reciprocal[k]:
                    s.out[column] += far * value
                if residual and (returned or not c.reciprocal[k]):
                    s.out[width + column] += residual * value
                    s.out[2 * width + column] += residual * extra * value
