"""The log-likelihood, by path sampling from the dyadic model, whose likelihood is exact.

Along a path of laws, the log-likelihood's derivative is a difference of two expectations. Gauss-Legendre quadrature
integrates it, and each node gets draws in proportion to its share of the error.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tiewise.engine import progress
from tiewise.engine.work import Runner
from tiewise.errors import EstimationError
from tiewise.models.discrete import HUGE, Vector, invert
from tiewise.models.ergm.chain import Law
from tiewise.models.ergm.ensemble import runaway_bounds, walk
from tiewise.models.ergm.problem import Problem
from tiewise.models.ergm.series import variance_of_mean
from tiewise.network.pairs import Pairs

TOLERANCE = 0.25
BUDGET = 4e8
"""The steps after which the default search for that tolerance ends."""
_DRAWS = 1024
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


def _measure(node: _Node, ties: Pairs, path: tuple[int, ...], burn: float, steps: float) -> tuple[Vector, Pairs] | None:
    """The unit of work: return the integrand's mean, that mean's variance and the steps behind it, and the last ties."""
    space = node.law.space
    interval = max(int(steps / _DRAWS), space.sweep // 16, 1)
    skipped, count = int(burn / interval), max(int(steps / interval), 32)
    bounds = (0, space.n_pairs) if space.constraints.dependent else runaway_bounds(space)
    series, ties = walk(node.law, ties, path, skipped + count, interval, (0, 2 * bounds[1]))
    if len(series) < skipped + count:
        return None
    values = node.integrand(series[skipped:, :-1])
    return np.array([values.mean(), variance_of_mean(values[None, :, None])[0], count * interval]), ties


def _integrate(
    nodes: list[_Node], memory: float, seed: int, runner: Runner, tolerance: float | None
) -> tuple[float, float] | None:
    """Return the sum of the nodes' means and its error, or None if a chain runs away."""
    states, sweeps = [node.law.space.free_ties for node in nodes], np.array([node.law.space.sweep for node in nodes])
    memories = memory * sweeps / sweeps.max(initial=1)
    burn, wanted = np.maximum(12 * sweeps, 1.5 * memories), np.maximum(np.maximum(20 * sweeps, 4 * memories), 10_000)
    sums, noises, done = np.zeros((3, len(nodes)))
    goal, budget = (0.96 * (tolerance or TOLERANCE)) ** 2, np.inf if tolerance else BUDGET
    for turn in range(100):
        chosen = [k for k in np.argsort(-wanted, kind="stable") if wanted[k] > 0]
        units = [(nodes[k], states[k], (seed, 2, turn, k), burn[k] * (turn == 0), wanted[k]) for k in chosen]
        for k, result in zip(chosen, runner.map(_measure, units), strict=True):
            if result is None:
                return None
            (mean, variance, steps), states[k] = result
            sums[k], noises[k], done[k] = sums[k] + mean * steps, noises[k] + variance * steps**2, done[k] + steps
        variance = (noises / done**2).sum()
        if DEBUG:
            print(
                "  ll",
                (sums / done).sum(),
                variance**0.5,
                (done / sweeps).round(),
                np.sqrt(noises / done / sweeps).round(1),
            )
        progress.report(f"log-likelihood within {variance**0.5:.2f}")
        if variance <= goal or done.sum() > 0.9 * budget:
            break
        spreads = np.sqrt(noises / done)
        total = min(1.05 * spreads.sum() ** 2 / goal, budget, 8 * done.sum())
        wanted = np.maximum(total * spreads / spreads.sum() - done, 0)
        wanted = np.where(wanted > 0, np.maximum(wanted, done / 4), 0) if wanted.any() else done / 4
    return float((sums / done).sum()), float(np.sqrt(variance))
