"""A path of laws from the reference model to a fitted one, and Gauss-Legendre quadrature along it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.polynomial import legendre

from tiewise.models.discrete import HUGE, Vector, invert
from tiewise.models.ergm.law import Law
from tiewise.models.ergm.problem import Problem

_NONE = np.zeros(0)


@dataclass(frozen=True, eq=False)
class Point:
    """A law on the path, and how fast its coefficients and its taper change there."""

    law: Law
    along: Vector
    tightening: Vector

    def integrand(self, statistics: Vector) -> Vector:
        """Return the derivative of the log-weight of graphs with these statistics."""
        linear = statistics @ self.along
        return linear - (statistics - self.law.centre) ** 2 @ self.tightening if len(self.tightening) else linear


@dataclass(frozen=True, eq=False)
class Stretch:
    """A part of one leg of the path, which runs from 0 to 1."""

    leg: Callable[[float], Point]
    order: int
    start: float = 0.0
    stop: float = 1.0
    last: float | None = None
    """The integrand at ``stop``, where that is known."""

    @property
    def points(self) -> list[Point]:
        return [self.leg(self.start + (x + 1) / 2 * (self.stop - self.start)) for x in legendre.leggauss(self.order)[0]]

    @property
    def weights(self) -> Vector:
        return legendre.leggauss(self.order)[1] / 2 * (self.stop - self.start)

    def halves(self) -> list["Stretch"]:
        middle = (self.start + self.stop) / 2
        return [replace(self, stop=middle, last=None), replace(self, start=middle)]

    def roughness(self, values: Vector, variances: Vector) -> float:
        """Return about the error of the quadrature, from what noise cannot explain.

        A smooth integrand has Legendre coefficients that fall fast, and extrapolates to its known last value.
        """
        nodes, weights = legendre.leggauss(self.order)
        transform = legendre.legvander(nodes, self.order - 1).T * weights * (np.arange(self.order)[:, None] + 0.5)
        sizes = np.maximum(np.abs(transform @ values) - 3.5 * np.sqrt(transform**2 @ variances), 0)
        tail, middle = sizes[-2:].sum(), sizes[self.order // 2 - 1 :][:2].sum()
        error = 0.3 * tail * min(tail / middle if middle else 1, 1) ** 2
        if self.last is not None:
            end = transform.sum(axis=0)
            miss = abs(end @ values - self.last) - 3.5 * np.sqrt(end**2 @ variances) - 2 * tail
            error += max(miss, 0) * (1 - nodes[-1]) / 4
        return float(error * (self.stop - self.start))


def path(problem: Problem, law: Law, trace: Vector, bent: bool) -> Iterator[Stretch]:
    """Go from the reference: send infinite coefficients on their way, tighten any taper, then move the rest.

    ``trace`` has rows of the fitted law's statistics less the data's, or no rows.
    """
    space, order, escape = law.space, 10 if law.space.sweep < 100_000 else 6, problem.escape / HUGE
    first = np.zeros(len(law.theta)) if problem.reference is None else problem.reference.theta
    if escape.any():
        yield Stretch(lambda t: Point(Law(space, first - escape * np.log1p(-t)), escape / (1 - t), _NONE), order)
    start = first + problem.escape
    if len(law.taper):  # most of a taper's effect comes early, so it grows as t squared
        yield Stretch(
            lambda t: Point(Law(space, start, t**2 * law.taper, law.centre), 0 * start, 2 * t * law.taper), order
        )
    whole, bend = law.theta - start, np.zeros(len(start))
    if bent and problem.reference is not None and len(trace):
        # End in the direction that keeps the dyadic statistics' means, where the integrand varies least.
        held, cov = problem.free & ~space.simulated, np.atleast_2d(np.cov(trace.T))
        bend[held] = invert(cov[np.ix_(held, held)]) @ (cov @ whole)[held]

    def leg(t: float) -> Point:
        return Point(replace(law, theta=start + t * whole + t * (1 - t) * bend), whole + (1 - 2 * t) * bend, _NONE)

    if whole.any():
        yield Stretch(leg, order, last=-trace.mean(axis=0) @ (whole - bend) if len(trace) else None)
