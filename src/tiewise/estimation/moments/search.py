"""The method of moments, by Newton's method on batches of simulations.

The approach takes damped steps on small batches, which grow as it nears the root. Then batches near the root are
pooled into an estimate, and a fresh batch at that estimate must confirm it. Among many periods some rate nearly always
fails that check by chance. Periods are independent, so only those are then solved and checked again.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from math import ceil, sqrt
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.engine import progress
from tiewise.engine.arrays import Mask, Vector
from tiewise.engine.blas import serial_blas
from tiewise.engine.scientific import normal_quantile
from tiewise.estimation.moments import diagnosis, limits
from tiewise.estimation.moments.covariances import MomentBlock, Moments, spread
from tiewise.estimation.moments.equations import Equations

MAX_RATIO, MAX_T_RATIO, MAX_MC_ERROR = 0.25, 0.1, 0.1
SE_ERROR = 0.06
"""The Monte Carlo error of the effects' standard errors, as a share of them, at which simulation stops."""
MC_ERROR = 0.032
"""The estimates' typical Monte Carlo error, in standard errors, at which they are put to the check."""
_FIRST_SHARE = 0.3
"""Of the simulations that an estimate needs, so many show where to spend the rest."""
_APPROACHES, _CONFIRMATIONS, _DRIFT = 60, 16, 8
_DOUBTFUL, _MOST_DOUBTFUL, _REPAIRS = 0.8 * MAX_T_RATIO, 0.25, 3
"""After a failed check, the periods with a rate's t-ratio beyond the first are repaired, if they are at most that share
of all, and up to so many times."""
_SMALLEST, _LEAST_BATCH, _MOST_FOR_SE = 40, 250, 12_000
_MOST_BATCH = 6_000
"""Five times what an estimate takes without any control variate. Only equations that are all but singular ask for more,
by their noise, and then without bound."""
_CONVINCING = 300
"""The size of a batch that can show that a parameter diverges."""
_LAST_WORD = 1000
"""The size of a batch that confirms a small one before a model is refused. A t-ratio then has an error of 0.03."""
_GROWTH = 9
"""A step from a batch that is close to the root is accurate enough for a batch this many times as large."""
_REACH, _RATE_REACH = 1.0, 0.5
_DAMPING = 0.4
"""Times the noise of a derivative, how far that is drawn towards a safe one."""
_PROBE, _PROBE_REACH = 0.35, 0.5
"""How far to either side a derivative is probed, in standard errors and in reaches: its bias stays near 1%."""
_FAR = 5.0
"""The length of the vector of t-ratios beyond which noise plays no part."""
_LARGEST_EFFECT, _LARGEST_SE = 25.0, 20.0
"""Both are in log-odds for a typical contribution. Beyond them, choices are as good as determined."""
_BEYOND = (3.0, 6.0)
"""So many standard errors further on, a count with a mean of 1/16 no longer occurs. The second catches a stray one."""


class MomentSampler(Protocol):
    total: int

    def draw(self, theta: Vector, count: int) -> list[MomentBlock]:
        """Simulate ``count`` times at ``theta``, from random streams that no other block has, and add to ``total``."""

    def redraw(self, blocks: Sequence[MomentBlock], theta: Vector, periods: Mask) -> list[MomentBlock]:
        """Simulate some periods of the blocks anew, at a ``theta`` that has changed only for those."""


class ParameterSpace(NamedTuple):
    labels: pd.Index
    places: NDArray[np.intp]
    """For each period, where its parameters stand among all."""
    is_rate: Mask
    """Which parameters are logs of rates."""
    units: Vector
    """The typical size of each parameter's contributions, by which steps and divergence are judged."""
    ceiling: Vector
    """Past this, a rate diverges."""
    grouped: bool


class Root(NamedTuple):
    theta: Vector
    mc_error: Vector
    confirmed: Equations
    """From simulations at ``theta`` that had no part in finding it."""
    pooled: Equations
    """From all simulations close to ``theta``, for standard errors."""


@dataclass(eq=False)
class RootSearch:
    space: ParameterSpace
    sampler: MomentSampler
    free: Mask

    def __post_init__(self) -> None:
        self.labels, self.index, self.is_rate, self.units, self.ceiling, _ = self.space
        self.reach = (np.where(self.is_rate, _RATE_REACH, _REACH) / self.units)[self.free]
        self.smallest = max(_SMALLEST, 3 * self.index.shape[1])
        self.strides: list[tuple[float, Vector]] = []
        self.trust = 1.0
        """The share of its reach that a parameter may move now."""
        self.start: Moments

    @serial_blas()
    def solve(self, theta: Vector, se_error: float = SE_ERROR) -> Root:
        """Return confirmed estimates, or raise an error that says why there are none."""
        blocks = list(self.approach(theta, _FIRST_SHARE).moments.blocks)
        for attempt in range(_CONFIRMATIONS):
            basis = self._equations(blocks)
            theta = self._advance(basis, damping=0.0)[0]
            mc_error = basis.mc_error(np.where(self.free, theta, 0) - np.where(self.free, basis.moments.theta, 0))
            precise = _typical(mc_error, basis) <= MC_ERROR * (1 + attempt / 20)
            blocks = self._near(blocks, theta, basis)
            lacking = self._estimating_size(basis) - sum(block.size for block in blocks)
            size = self._confirming_size(basis) * (1 + attempt / 10) if precise else max(lacking, _LEAST_BATCH / 2)
            fresh = self._simulate(theta, ceil(size))
            if precise:
                theta, fresh = self._repair(blocks, theta, fresh)
            if precise and _converged(fresh):
                pooled = self._sharpen([*blocks, *fresh.moments.blocks], theta, se_error)
                if (mc_error <= MAX_MC_ERROR * pooled.se).all():
                    self._check_estimate(pooled)
                    return Root(theta, mc_error, fresh, pooled)
            blocks += fresh.moments.blocks
        self._check_limits(last := self._equations(blocks))
        raise self._failure(last)

    @serial_blas()
    def approach(self, theta: Vector, share: float, least: int = 0) -> Equations:
        """Step to a batch near the root, with a ``share`` of the simulations for an estimate, or about ``least``."""
        size = self.smallest
        last: Equations | None = None
        held_back = False
        for _ in range(_APPROACHES):
            try:
                equations = self._simulate(theta, size)
            except diagnosis.RunawayError:
                if last is None:
                    raise
                theta = (theta + last.moments.theta) / 2
                continue
            if last is None:
                self._check_identified(equations)
                self.start = equations.moments
            elif _overshot(last, equations):
                theta, last = self._between(last, theta), self._simulate(last.moments.theta, size)
                continue
            needed = max(least, ceil(share * self._estimating_size(equations)))
            close = equations.ratio < (MAX_RATIO if held_back else 0.5) + 2 * equations.ratio_noise
            if close and size >= 0.7 * needed:
                return equations
            self.trust = self.trust / 2 if last and _swung(last, equations) else min(1.0, 1.3 * self.trust)
            theta, held_back = self._advance(equations, _DAMPING * sqrt(self.index.shape[1] / size))
            size, last = max(self.smallest, _next_size(equations, last, held_back, needed)), equations
        assert last is not None
        raise self._failure(last)

    def _repair(self, blocks: list[MomentBlock], theta: Vector, fresh: Equations) -> tuple[Vector, Equations]:
        """Where a few rates alone fail the check, improve them from all that is known, and check their periods anew."""
        for _ in range(_REPAIRS):
            ratios = np.abs(self._spread(fresh.t_ratios))
            rates = self.is_rate & (ratios > _DOUBTFUL)
            periods = np.count_nonzero(rates[self.index], axis=1) > 0
            if _converged(fresh) or (ratios[~rates] >= MAX_T_RATIO).any() or not 0 < periods.mean() <= _MOST_DOUBTFUL:
                break
            pooled = self._equations([*blocks, *fresh.moments.blocks])
            root = pooled.moments.theta + self._spread(pooled.step(0.0, self.reach)[0])
            theta = np.where(rates, np.minimum(root, self.ceiling), theta)
            fresh = self._equations(self.sampler.redraw(fresh.moments.blocks, theta, periods))
        return theta, fresh

    def _between(self, last: Equations, theta: Vector) -> Vector:
        return np.where(self.free, 0.6 * last.moments.theta + 0.4 * theta, theta)

    def _advance(self, equations: Equations, damping: float) -> tuple[Vector, bool]:
        """Take a step, unless the parameters are running away."""
        before = equations.moments.theta
        step, held_back = equations.step(damping, self.trust * self.reach)
        theta = before + self._spread(step)
        lost = self.free & ~self.is_rate & (np.abs(theta) * self.units > _LARGEST_EFFECT)
        if equations.moments.size >= _CONVINCING:
            if (stuck := self.free & (before > self.ceiling - 0.02) & (theta > self.ceiling)).any():
                raise diagnosis.unbounded_rates(self.labels, stuck, np.minimum(before, self.ceiling))
            met = np.abs(self._spread(equations.t_ratios)) < 0.3
            self._check_room(equations.moments, met)
            lost |= diagnosis.pinned(equations.moments, self.free & ~self.is_rate)
            extreme = equations.moments.one_sided & met
            lost |= self.free & (extreme | (self._drifting(equations.ratio, step) & ~self.is_rate))
        if lost.any():
            raise diagnosis.diverging(self.labels, lost)
        return np.where(self.free, np.minimum(theta, self.ceiling), theta), held_back

    def _drifting(self, ratio: float, step: Vector) -> Mask:
        """Say which parameters have kept striding one way, while the targets came no closer."""
        self.strides.append((ratio, self._spread(step / self.reach)))
        ratios, strides = zip(*self.strides[-_DRIFT:], strict=True)
        stalled = len(ratios) == _DRIFT and ratio > max(MAX_RATIO, 0.6 * ratios[0])
        return stalled & (np.abs(np.mean(strides, axis=0)) > 0.6)

    def _confirming_size(self, equations: Equations) -> int:
        """Return the size of batch at which noise, in the estimate and in its check, seldom fails a set's check."""
        together, size = max(len(own) for own, _ in equations.checked), equations.moments.periods.worth
        overall = equations.ratio_noise**2 * (1 + 2.2 / sqrt(together)) / MAX_RATIO**2
        single = (equations.t_noise * normal_quantile(1 - 0.15 / together) / MAX_T_RATIO) ** 2
        return max(_LEAST_BATCH, ceil(min(_MOST_BATCH, 2 * size * max(overall, single))))

    def _estimating_size(self, equations: Equations) -> int:
        """Return the number of simulations that make an estimate precise, with some to spare."""
        size = equations.moments.periods.worth * (1.1 * _typical(equations.mc_error(), equations) / MC_ERROR) ** 2
        return max(ceil(min(_MOST_BATCH, size)), self._confirming_size(equations))

    def _sharpen(self, blocks: list[MomentBlock], theta: Vector, se_error: float) -> Equations:
        """Simulate further until the effects' standard errors are steady.

        The least steady is that of a weakly determined effect, along which the scores say little of the derivative.
        The difference between simulations on either side of the estimate says much more.
        """
        probes, effects = list[MomentBlock](), ~self.is_rate[self.free]
        while True:
            pooled = Equations(Moments([*blocks, *probes], self.index, probes), self.free)
            size, errors = pooled.moments.size, pooled.se_error(effects)
            if errors.max(initial=0) <= se_error or size >= _MOST_FOR_SE:
                return pooled
            weakest = np.flatnonzero(effects)[errors.argmax()]
            step = _PROBE * pooled.parameter_cov[weakest] / pooled.se[weakest]
            step = self._spread(step / max(1, np.abs(step / (_PROBE_REACH * self.reach)).max()))
            count = int(np.clip(size * ((errors.max() / se_error) ** 2 - 1) / 8, _LEAST_BATCH / 2, size / 8))
            probes += [block for side in (step, -step) for block in self.sampler.draw(theta + side, count)]

    def _near(self, blocks: list[MomentBlock], theta: Vector, basis: Equations) -> list[MomentBlock]:
        """Return the blocks so close to ``theta`` that the equations are linear between them."""
        radius = np.minimum(0.25 * basis.se, 0.3 * self.reach)
        return [block for block in blocks if (np.abs(block.theta[self.free] - theta[self.free]) <= radius).all()]

    def _check_identified(self, equations: Equations) -> None:
        """A rare configuration can look constant in a small batch, so a large one has the last word."""
        if diagnosis.unidentified(self.labels, equations):
            larger = self._simulate(equations.moments.theta, max(_LAST_WORD, equations.moments.size))
            if error := diagnosis.unidentified(self.labels, larger):
                raise error

    def _check_room(self, moments: Moments, met: Mask) -> None:
        """A rate has no finite estimate if the observed change is the most that can happen, as when all adopt."""
        if (full := self.free & self.is_rate & met & moments.never_above).any():
            raise diagnosis.unbounded_rates(self.labels, full, np.where(full, self.ceiling, moments.theta))

    def _check_estimate(self, pooled: Equations) -> None:
        self._check_room(pooled.moments, self.free)
        if error := diagnosis.unidentified(self.labels, pooled):  # it was at the start, so choices have become certain
            certain = self.labels.isin(error.terms) & ~self.is_rate
            raise diagnosis.diverging(self.labels, certain) if certain.any() else error
        loose = self._spread(pooled.se) * self.units > _LARGEST_SE
        if (effects := (loose & ~self.is_rate) | (pooled.moments.one_sided & self.free)).any():
            raise diagnosis.diverging(self.labels, effects)
        if loose.any():
            raise diagnosis.unbounded_rates(self.labels, loose, pooled.moments.theta)
        self._check_limits(pooled)

    def _check_limits(self, pooled: Equations) -> None:
        end, effects = pooled.moments, self.free & ~self.is_rate
        for step, distance in product(limits.suspects(self.start, pooled, self.units, effects), _BEYOND):
            with suppress(diagnosis.RunawayError):
                far = self._simulate(end.theta + distance * step, self.smallest).moments
                if limits.unpassed(combination := limits.certain(end, far, effects), end, far, MAX_T_RATIO).any():
                    far = self._simulate(far.theta, _LAST_WORD).moments
                    if (stuck := limits.unpassed(combination, end, far, MAX_T_RATIO)).any():
                        raise diagnosis.diverging(self.labels, stuck)

    def _failure(self, equations: Equations) -> Exception:
        return diagnosis.unconverged(self.labels, equations, self.units, self.sampler.total)

    def _spread(self, values: Vector) -> Vector:
        """Return values for all parameters, given those of the free ones."""
        full = np.zeros(len(self.free))
        full[self.free] = values
        return full

    def _simulate(self, theta: Vector, size: int) -> Equations:
        equations = self._equations(self.sampler.draw(theta, size))
        progress.report(f"{self.sampler.total:,} simulations, convergence ratio {equations.ratio:.2f}")
        return equations

    def _equations(self, blocks: list[MomentBlock]) -> Equations:
        return Equations(Moments(blocks, self.index), self.free)


def estimate(
    space: ParameterSpace, sampler: MomentSampler, theta: Vector, free: Mask, se_error: float = SE_ERROR
) -> Root:
    """Solve for the free parameters, from a start at ``theta``.

    Among many groups, some period nearly always holds more change than any rate explains. Such rates are held high,
    so that the rest can be estimated, unless they are most of a variable's. The solution says which stayed free.
    """
    while True:
        try:
            return RootSearch(space, sampler, free).solve(theta, se_error)
        except diagnosis.UnboundedRatesError as error:
            left = free & ~error.rates
            shares = left[space.places].mean(axis=0)[error.rates[space.places].any(axis=0)]
            if not space.grouped or (shares < 0.5).any():
                raise
            theta, free = np.where(free, error.theta, theta), left


def _next_size(now: Equations, last: Equations | None, held_back: bool, needed: int) -> int:
    """Grow the batch where noise is what hinders progress, but keep it modest while parameters have far to go."""
    close = now.ratio < 1 + 2.5 * now.ratio_noise
    if close and not held_back and _GROWTH * now.moments.size >= needed:
        return needed
    stalled = last is not None and 0.8 * last.ratio < now.ratio < 15
    size = now.moments.size * (8 if close and not held_back else 4 if close else 3 if stalled else 2) // 2
    return min(
        size,
        _CONVINCING if held_back and now.ratio > MAX_RATIO + 2 * now.ratio_noise else size,
        max(needed, _CONVINCING),
    )


def _typical(mc_error: Vector, equations: Equations) -> float:
    """Return the root mean square of the Monte Carlo errors, in standard errors."""
    return sqrt(np.mean((mc_error / spread(equations.parameter_cov)) ** 2))


def _converged(equations: Equations) -> bool:
    return equations.ratio < MAX_RATIO and bool((np.abs(equations.t_ratios) < MAX_T_RATIO).all())


def _swung(last: Equations, now: Equations) -> bool:
    """Say whether a step crossed the targets, and ended far beyond them."""
    before, after = last.t_ratios, now.t_ratios
    return bool(before @ after < 0 and np.linalg.norm(after) > max(np.linalg.norm(before) / 2, _FAR))


def _overshot(last: Equations, now: Equations) -> bool:
    """Say whether a step led further from the targets, as measured both where it began and where it ended."""
    slack = 1 + 3 * now.ratio_noise
    return all(e.distance(now.deviation) > 1.3 * e.distance(last.deviation) + slack for e in (last, now))
