"""The log-likelihood, by path sampling from the dyadic model, whose likelihood is exact.

Along a path of laws, the log-likelihood's derivative is a difference of two expectations. Gauss-Legendre quadrature
integrates it, and each node gets draws in proportion to its share of the error.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from tiewise.engine import progress
from tiewise.engine.random import stream
from tiewise.engine.work import Runner
from tiewise.errors import EstimationError
from tiewise.models.discrete import HUGE, Vector, invert
from tiewise.models.ergm.chain import Law, Walker
from tiewise.models.ergm.controls import control_interval, run_with_controls, without_controls
from tiewise.models.ergm.ensemble import runaway_bounds
from tiewise.models.ergm.problem import Problem
from tiewise.models.ergm.series import variance_of_mean
from tiewise.network.pairs import Pairs

TOLERANCE = 0.25
_CHEAP = 4e6
"""The steps that are spent on a smaller error than the tolerance, down to 0.1."""
_BUDGET = 4e8
"""The steps after which the default search for the tolerance ends."""
import os

DEBUG = os.environ.get("DEBUG")


@dataclass(frozen=True, eq=False)
class _Node:
    """A point on the path, and the direction there times its quadrature weight."""

    law: Law
    along: Vector
    tightening: Vector

    def integrand(self, statistics: Vector) -> Vector:
        linear = statistics @ self.along
        return linear - (statistics - self.law.centre) ** 2 @ self.tightening if len(self.tightening) else linear


def log_likelihood(
    problem: Problem, law: Law, cov: Vector, memory: float, seed: int, runner: Runner, tolerance: float | None
) -> tuple[float, float]:
    """Return the log-likelihood of a law and its Monte Carlo error.

    Without an exact reference, it is relative to the uniform law. ``cov`` is the statistics' covariance.
    """
    base = 0.0 if problem.reference is None else problem.reference.loglik
    for bent in (True, False):
        nodes = list(_path(problem, law, cov, bent))
        if problem.given is None:
            total = sum(float(node.integrand(problem.observed)) for node in nodes)
        else:
            total, given = 0.0, problem.given
            nodes += [_Node(replace(n.law, space=given), -n.along, -n.tightening) for n in nodes]
        if found := _integrate(nodes, memory, seed, runner, tolerance):
            return base + total - found[0], found[1]
    raise EstimationError(
        "The log-likelihood cannot be found, because the models between the dyadic one and this one are degenerate. "
        "Compare models by Wald tests and goodness of fit."
    )


def _path(problem: Problem, law: Law, cov: Vector, bent: bool) -> Iterator[_Node]:
    """Go from the reference: send infinite coefficients on their way, tighten any taper, then move the rest."""
    space, none = law.space, np.zeros(0)
    points, weights = np.polynomial.legendre.leggauss(10 if space.sweep < 100_000 else 6)
    rule = list(zip((points + 1) / 2, weights / 2, strict=True))
    start = np.zeros(len(law.theta)) if problem.reference is None else problem.reference.theta
    if (escape := problem.escape / HUGE).any():
        yield from (_Node(Law(space, start - escape * np.log1p(-t)), w * escape / (1 - t), none) for t, w in rule)
    start = start + problem.escape
    if len(law.taper):  # most of a taper's effect comes early, so it grows as t squared
        for t, w in rule:
            yield _Node(Law(space, start, t**2 * law.taper, law.centre), 0 * start, 2 * t * w * law.taper)
    whole, bend = law.theta - start, np.zeros(len(start))
    if bent and problem.reference is not None and len(cov):
        # End in the direction that keeps the dyadic statistics' means, where the integrand varies least.
        held = problem.free & ~space.simulated
        bend[held] = invert(cov[np.ix_(held, held)]) @ (cov @ whole)[held]
    for t, w in rule if whole.any() else ():
        theta = start + t * whole + t * (1 - t) * bend
        yield _Node(replace(law, theta=theta), w * (whole + (1 - 2 * t) * bend), none)


def _measure(
    node: _Node, ties: Pairs, path: tuple[int, ...], burn: int, count: int, interval: int, controlled: bool
) -> tuple[Vector, Pairs] | None:
    """The unit of work: return rows of the integrand and any controls, and the last ties; or None if they run away."""
    space = node.law.space
    most = space.n_pairs if space.constraints.dependent else 2 * runaway_bounds(space)[1]
    walker = Walker(node.law, ties, stream(*path), (0, most))
    walker.run(int(burn > 0), burn)
    series, *controls = run_with_controls(walker, count, interval) if controlled else [walker.run(count, interval)]
    if walker.ran_away:
        return None
    return np.column_stack([node.integrand(series[:, :-1]), *controls]), walker.free_ties


@dataclass(eq=False)
class _Tally:
    """A node's chain, and what it has drawn so far."""

    node: _Node
    ties: Pairs
    burn: int
    interval: int
    controlled: bool
    rows: Vector = field(default_factory=lambda: np.zeros(0))
    mean: float = 0.0
    variance: float = 0.0

    @property
    def steps(self) -> int:
        return len(self.rows) * self.interval

    def add(self, rows: Vector, ties: Pairs) -> None:
        self.rows, self.ties, self.burn = np.concatenate([self.rows.reshape(-1, rows.shape[1]), rows]), ties, 0
        values = without_controls(self.rows[:, 0], self.rows[:, 1:]) if self.controlled else self.rows[:, 0]
        self.mean, self.variance = values.mean(), variance_of_mean(values[None, :, None])[0]


def _begin(node: _Node, memory: float, affordable: float) -> tuple[_Tally, float]:
    """Return a node's tally and the length of its first run, which must be long enough to measure its own error."""
    sweep, interval = node.law.space.sweep, control_interval(node.law)
    controlled_steps = (40 + 20 * len(node.along)) * interval
    controlled = 0 < controlled_steps < affordable
    steps = max(20 * sweep, 4 * memory, 10_000, controlled * controlled_steps)
    burn = int(max(12 * sweep, 1.5 * memory))
    return _Tally(node, node.law.space.free_ties, burn, interval if controlled else sweep // 2, controlled), steps


def _integrate(
    nodes: list[_Node], memory: float, seed: int, runner: Runner, tolerance: float | None
) -> tuple[float, float] | None:
    """Return the sum of the nodes' means and its error, or None if a chain runs away."""
    budget = np.inf if tolerance else _BUDGET
    begun = [_begin(n, memory * n.law.space.sweep / nodes[0].law.space.sweep, budget / len(nodes)) for n in nodes]
    tallies, wanted = [tally for tally, _ in begun], np.array([steps for _, steps in begun])
    for turn in itertools.count():
        chosen = [(k, tallies[k]) for k in np.argsort(-wanted, kind="stable") if wanted[k] > 0]
        units = [
            (t.node, t.ties, (seed, 2, turn, k), t.burn, int(wanted[k] / t.interval) + 1, t.interval, t.controlled)
            for k, t in chosen
        ]
        for (_, tally), result in zip(chosen, runner.map(_measure, units), strict=True):
            if result is None:
                return None
            tally.add(*result)
        done, variances = np.array([t.steps for t in tallies]), np.array([t.variance for t in tallies])
        spreads, error = np.sqrt(variances * done), float(np.sqrt(variances.sum()))
        if DEBUG:
            print(
                "  ll",
                sum(t.mean for t in tallies),
                error,
                (done / nodes[0].law.space.sweep).round(),
                (spreads / nodes[0].law.space.sweep ** 0.5).round(1),
                [t.interval * t.controlled for t in tallies][::4],
            )
        progress.report(f"log-likelihood within {error:.2f}")
        goal = tolerance or float(np.clip(spreads.sum() / _CHEAP**0.5, 0.4 * TOLERANCE, TOLERANCE))
        if error <= goal or done.sum() > 0.9 * budget:
            break
        total = min((1.04 * spreads.sum() / goal) ** 2, budget, 8 * done.sum())
        wanted = np.maximum(total * spreads / spreads.sum() - done, 0)
        if wanted.sum() < 0.1 * done.sum():
            wanted = 0.1 * done.sum() * spreads / spreads.sum()
    return float(sum(tally.mean for tally in tallies)), error
