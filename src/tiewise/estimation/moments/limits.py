"""Tell a root from a point on the way to infinity.

When something was never observed, such as a tie from one category to another, the equations are met ever more closely
as a combination of effects grows. The check of convergence passes once the count's mean is under 1/16. So the search
looks further on, where choices along that combination are certain. A true root has left its target behind by then.
"""

from collections.abc import Iterator

import numpy as np

from tiewise.engine.arrays import Mask, Vector
from tiewise.estimation.moments.covariances import Moments, spread
from tiewise.estimation.moments.equations import Equations, correlation

_FADED = 4.0
"""A count that fades from 1/4 or more to 1/16 takes so many times the information with it."""
_LOOSE = 1.5
"""In log-odds for a typical contribution. A count that was rare from the start leaves errors of 2 or more."""
_CERTAIN = 1e-3
"""Of the information at the estimate. Less is left only where no simulation made the rare choice."""
_PART = 0.02
"""Of the largest part in a combination. Less is noise in its direction."""


def suspects(start: Moments, pooled: Equations, units: Vector, among: Mask) -> Iterator[Vector]:
    """Yield steps of about a standard error from the estimate, in the directions in which effects may run away."""
    end = pooled.moments
    falls, directions = _relative(start, end, among)
    for direction in directions[falls > _FADED]:
        travel = direction[among] @ _information(start, among) @ (end.theta[among] - start.theta[among])
        yield direction * np.sign(travel)
    looseness = pooled.se * (units * among)[pooled.free]
    if looseness.max() > _LOOSE:
        loosest, step = looseness.argmax(), np.zeros(len(among))
        step[pooled.free] = pooled.parameter_cov[loosest] / pooled.se[loosest]
        yield from (step * among, -step * among)


def certain(end: Moments, far: Moments, among: Mask) -> Vector:
    """Return the part of the way from ``end`` to ``far`` along which choices have become certain. It may be 0."""
    left, directions = _relative(far, end, among)
    spent = directions[left < _CERTAIN]
    return spent[:, among] @ _information(end, among) @ (far.theta[among] - end.theta[among]) @ spent


def unpassed(combination: Vector, end: Moments, far: Moments, t_ratio: float) -> Mask:
    """Say which effects make up a combination, unless its statistic has passed its target by a ``t_ratio``."""
    short = combination @ far.plain_deviation < t_ratio * np.sqrt(abs(combination @ end.cov @ combination))
    parts = np.abs(combination) * spread(end.information)
    return short & (parts > _PART * parts.max())


def _information(moments: Moments, among: Mask) -> Vector:
    return moments.information[np.ix_(among, among)]


def _relative(moments: Moments, base: Moments, among: Mask) -> tuple[Vector, Vector]:
    """Return one information as multiples of another, and a row for each direction, along which the other is 1."""
    information = _information(base, among)
    values, vectors = np.linalg.eigh(correlation(information))
    whiten = (vectors / np.sqrt(np.maximum(values, np.finfo(float).eps))).T / spread(information)
    ratios, turned = np.linalg.eigh(whiten @ _information(moments, among) @ whiten.T)
    directions = np.zeros((len(ratios), len(among)))
    directions[:, among] = turned.T @ whiten
    return ratios, directions
