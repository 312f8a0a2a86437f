"""Estimate, from blocks of simulations, the moments that the method of moments needs.

Given their observed starts, periods are independent. So each covariance is summed over periods, which leaves out
the noise of the products across them.

Control variates take out more. They are sums over a simulation's turns with a known mean of 0: the scores first, and
any others after them. Their parts in different stretches of time are uncorrelated, so their own covariance is known
more precisely than a sample of their sums would give it. Regression carries both advantages over to the statistics.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.arrays import Vector

_DRAWS_FOR_ALL, _DRAWS_FOR_HALF = 4, 2.2
"""With so many simulations for each control, a regression gains more than it costs. The first half does the most."""


class MomentBlock(NamedTuple):
    """Simulations at one ``theta``. Per period, the statistics less their targets are followed by the controls."""

    theta: Vector
    size: int
    mean: Vector
    scatter: Vector
    within: Vector
    """The scatter of the controls, without products between different stretches of time."""
    low: Vector
    high: Vector
    """The extremes of each parameter's statistic less its target, over all periods."""

    def with_periods(self, periods: NDArray[np.bool_], other: "MomentBlock") -> "MomentBlock":
        """Take ``theta`` and some periods from a block of just those. The extremes stay."""
        parts = {name: getattr(self, name).copy() for name in ("mean", "scatter", "within")}
        for name, part in parts.items():
            part[periods] = getattr(other, name)
        return self._replace(theta=other.theta, **parts)


class PeriodMoments(NamedTuple):
    """Each array has an entry for each period."""

    deviation: Vector
    cov: Vector
    derivative: Vector
    information: Vector
    blur: Vector
    """How the noise of the derivative varies across parameters. Without probes, it is the information."""
    residual: Vector
    """The covariance of the statistics that the controls leave."""
    worth: int
    """The number of simulations, less those that the regression uses up."""


@dataclass(frozen=True, eq=False)
class Moments:
    """What blocks at one ``theta``, or at several close together, say about the statistics there."""

    blocks: Sequence[MomentBlock]
    index: NDArray[np.intp]
    """For each period, where its statistics and scores stand among all."""
    probes: Sequence[MomentBlock] = ()
    """Those of the blocks that lie in mirrored pairs around one ``theta``. They tell more of the derivative."""

    @cached_property
    def size(self) -> int:
        return sum(block.size for block in self.blocks)

    @cached_property
    def theta(self) -> Vector:
        return self._average("theta")

    def _average(self, name: str) -> Any:
        return sum(getattr(block, name) * (block.size / self.size) for block in self.blocks)

    @cached_property
    def periods(self) -> PeriodMoments:
        """Regress the statistics on all controls, on the first half or on none, as the number of simulations allows."""
        q, freedom = self.index.shape[1], self.size - len(self.blocks)
        full, within = (np.sum([getattr(b, name) for b in self.blocks], 0) / freedom for name in ("scatter", "within"))
        mean, c = self._average("mean"), within.shape[1]
        used = c if freedom >= _DRAWS_FOR_ALL * c else c // 2 if freedom >= _DRAWS_FOR_HALF * (c // 2) else 0
        statistics, cross, controls = full[:, :q, :q], full[:, :q, q:], full[:, q:, q:]
        slopes = np.zeros_like(cross)
        slopes[:, :, :used] = cross[:, :, :used] @ inverse(controls[:, :used, :used])
        back, shift = slopes.transpose(0, 2, 1), slopes @ (within - controls)
        derivative, information = (cross + shift)[:, :, :q], within[:, :q, :q]
        blur = information

        def controlled(mean: Vector) -> Any:
            return mean[:, :q] - (slopes @ mean[:, q:, None])[:, :, 0]

        if self.probes:  # weigh the two estimates of the derivative by their precisions
            thetas = np.nan_to_num([each.theta[self.index] for each in self.probes], neginf=0)
            shares = np.array([each.size / self.size for each in self.probes])
            steps, rises = thetas - np.average(thetas, 0, shares), [controlled(each.mean) for each in self.probes]
            rise, run = (np.einsum("b,bmi,bmj->mij", shares, each, steps) @ information for each in (rises, steps))
            shrinking = np.linalg.inv(np.eye(q) + run)
            derivative, blur = (derivative + rise) @ shrinking, information @ shrinking
        return PeriodMoments(
            deviation=controlled(mean),
            cov=statistics + shift @ back,
            derivative=derivative,
            information=information,
            blur=blur,
            residual=(statistics - cross @ back) * freedom / (freedom - used),
            worth=self.size - used,
        )

    @cached_property
    def deviation(self) -> Vector:
        """The statistics' means less their targets."""
        return add_up(self.index, self.periods.deviation)

    @property
    def plain_deviation(self) -> Vector:
        """The same without the controls, which mislead where a rare choice was never made."""
        return add_up(self.index, self._average("mean")[:, : self.index.shape[1]])

    @cached_property
    def cov(self) -> Vector:
        """The covariance of the statistics."""
        return self._sum(self.periods.cov)

    @cached_property
    def derivative(self) -> Vector:
        """The derivative of each statistic's mean, a row, by each parameter."""
        return self._sum(self.periods.derivative)

    @cached_property
    def information(self) -> Vector:
        """The covariance of the scores."""
        return self._sum(self.periods.information)

    @cached_property
    def noise(self) -> Vector:
        """The Monte Carlo covariance of ``deviation``."""
        return self._sum(self.periods.residual) / self.periods.worth

    def noise_after(self, step: Vector) -> Vector:
        """The same for its extrapolation by a step, to which the noise of the derivative adds."""
        step = step[self.index]
        leverage = np.einsum("mi,mij,mj->m", step, self.periods.information, step)
        return self._sum(self.periods.residual * (1 + leverage)[:, None, None]) / self.periods.worth

    @property
    def never_above(self) -> NDArray[np.bool_]:
        """Whether no simulation exceeded the target."""
        return np.max([block.high for block in self.blocks], axis=0) <= 0

    @property
    def one_sided(self) -> NDArray[np.bool_]:
        """Whether no simulation passed the target on one of its sides."""
        return self.never_above | (np.min([block.low for block in self.blocks], axis=0) >= 0)

    def _sum(self, periods: Vector) -> Vector:
        size = self.index.max() + 1
        cells = self.index[:, :, None] * size + self.index[:, None, :]
        return add_up(cells, periods).reshape(size, size)

    def jackknife(self) -> Iterator["Moments"]:
        """Yield the moments without each of up to 16 sets of blocks in turn."""
        sets = min(len(self.blocks), 16)
        for left_out in range(sets):
            yield Moments([block for k, block in enumerate(self.blocks) if k % sets != left_out], self.index)


def add_up(index: NDArray[np.intp], values: Vector) -> Any:
    """Return the sum of the values at each position."""
    return np.bincount(index.ravel(), values.ravel())


def jackknife_error(values: Sequence[Any]) -> Any:
    """Return the Monte Carlo error of something, given its values over :meth:`Moments.jackknife`."""
    return np.sqrt(np.var(values, axis=0) * (len(values) - 1))


def spread(cov: Vector) -> Vector:
    """Return the standard deviations of one covariance matrix or of a stack, with 1 in place of 0."""
    variances = np.diagonal(cov, axis1=-2, axis2=-1)
    return np.sqrt(np.where(variances > 0, variances, 1.0))


def inverse(cov: Vector) -> Vector:
    """Return a generalised inverse of one covariance matrix or of a stack, whatever the units of its variables."""
    scale = spread(cov)[..., :, None] * spread(cov)[..., None, :]
    return np.linalg.pinv(cov / scale, rtol=1e-10, hermitian=True) / scale
