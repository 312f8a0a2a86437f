"""Tapers: penalties on the squared distance of the statistics from the observed ones (Fellows and Handcock)."""

from dataclasses import dataclass

import numpy as np

from tiewise.models.discrete import Vector
from tiewise.models.ergm.problem import Problem


@dataclass(frozen=True, eq=False)
class Scales:
    """How much the observed ties change each statistic. These carry the statistics' units."""

    rows: Vector
    """The changes of the ties, or of an even sample of them."""
    total: Vector
    """The sum of all ties' squared changes."""
    typical: Vector
    """The squared change of the ties that make up most of that sum."""

    @classmethod
    def of(cls, problem: Problem) -> "Scales":
        ties = problem.space.free_ties
        stride = 1 + len(ties) * (20 + len(problem.free)) // 2_000_000
        rows = problem.design.rows(ties[::stride])
        total = (rows**2).sum(axis=0)
        typical = np.divide((rows**4).sum(axis=0), total, out=np.ones(len(total)), where=total > 0)
        return cls(rows, np.maximum(total * stride, typical), typical)


def published(problem: Problem, scales: Scales) -> Vector:
    """Return 1 / (4 max(1, |g|)) for each free statistic g.

    That rule ignores units: with a covariate in large ones, a single tie would move the penalty so far that no
    network but the observed one is possible. Such a statistic gets the rule's value for ties of typical size 1.
    """
    strength = 1 / (4 * np.maximum(1, np.abs(problem.observed)))
    covariate = np.array([not term.statistics.parts for term in problem.design.owners])
    return np.where(covariate & (strength * scales.typical > 0.25), 1 / (4 * scales.total), strength) * problem.free


def centred(cov: Vector, strength: Vector, statistics_cov: Vector) -> Vector:
    """Return the coefficients' covariance, given the one under a fixed taper, when its centre moves with the data.

    That holds to first order only and can cancel to 0, so it may shrink a standard error at most threefold.
    """
    derivative = np.eye(len(cov)) - 2 * strength[:, None] * statistics_cov
    moving = derivative @ cov @ derivative.T
    return moving + np.diag(np.maximum(np.diag(cov / 9 - moving), 0))


def guiding(problem: Problem, scales: Scales, per_tie: float, least: float) -> Vector:
    """Return a taper that holds chains near the data while the coefficients are still far off.

    It is free of units: a typical tie moves the penalty by ``per_tie``, and all ties' noise by at least ``least``.
    """
    return np.maximum(per_tie / scales.typical, least / scales.total) * problem.free
