"""Monte Carlo maximum likelihood, in three steps.

1. Approach. From the exact dyadic fit, take Newton steps on tapered models, with ever less taper. A tapered chain
   cannot run away, and its estimate is close to the untapered one, so no starting values are needed.
2. Settle. Draw from the model itself, pooling rounds by reweighting, until the Monte Carlo errors are small.
3. Confirm. Check the estimate on fresh draws, and on chains started from a far emptier and a far denser network.
"""

from dataclasses import dataclass, replace

import numpy as np

from tiewise.engine.work import Runner
from tiewise.models.checkpoint import Journal
from tiewise.models.discrete import Mask, Vector, invert, null_space
from tiewise.models.ergm import curved, failures, taper
from tiewise.models.ergm.ensemble import Draws, Ensemble, RanAway, TooSlow
from tiewise.models.ergm.law import Law
from tiewise.models.ergm.modes import check_modes
from tiewise.models.ergm.problem import Problem
from tiewise.models.ergm.reweight import Evidence, Score
from tiewise.models.ergm.series import r_hat
from tiewise.models.ergm.stride import Stride

TOLERANCE = 0.05
"""The largest Monte Carlo error, in standard errors."""
_LARGE = 100_000
"""From this many nodes, the tolerance grows with the number of ties, up to 0.2."""
_CHEAP = 400_000
"""So few steps take next to no time, so even the smallest fit gets them."""
_COSTLY = 2e7
"""So many steps are not spent before it is known that they may pay."""
_NO_TAPER = np.zeros(0)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A confirmed estimate. Covariances and errors are those of the free coefficients, decays included."""

    problem: Problem
    law: Law
    cov: Vector
    mc_error: Vector
    draws: Draws
    check: Score
    """The fresh draws that confirmed it, and how they compare with the data."""
    memory: float
    """The chains' longest correlation time, in steps."""


def estimate(problem: Problem, tapered: bool, runner: Runner, journal: Journal) -> Estimate:
    """Return the maximum likelihood estimate, or raise an error that says why there is none."""
    search, runaway = _Search(problem, tapered, runner, journal), None
    for attempt in range(3):
        try:
            search.approach(attempt)
            return search.settle(attempt)
        except RanAway as found:
            runaway = found
            if found.log_odds > 10:  # a closer approach cannot change that
                break
        except TooSlow as slow:
            if runaway is None:
                raise failures.too_slow(search.problem, slow.column, search.chains[0].means, tapered) from None
            break
    assert runaway is not None
    raise failures.degenerate(search.problem, runaway, tapered)


class _Search:
    """The state of one estimation. ``problem`` is ``plain`` with probes for any estimated decays."""

    def __init__(self, plain: Problem, tapered: bool, runner: Runner, journal: Journal) -> None:
        self.plain, self.width = plain, len(plain.free)
        self.problem = problem = curved.with_probes(plain)
        self.theta, self.free, self.scales = problem.start, problem.free, taper.Scales.of(problem)
        self.approached = self.theta  # the last theta that suited a tapered model
        self.tapered = tapered
        self.strength = taper.published(problem, self.scales) if tapered else _NO_TAPER
        self.centre = problem.observed  # with missing pairs, their expected values given the observed pairs
        net = problem.space.net
        self.tolerance = TOLERANCE * (1 if net.n_nodes < _LARGE else np.clip((net.n_ties / 3e4) ** 0.5, 1, 4))
        self.least_size = max(0.3 / self.tolerance**2, 5 * self.free.sum(), 40)
        spaces = enumerate([problem.space] if problem.given is None else [problem.space, problem.given])
        self.chains = [Ensemble(space, runner, journal, (journal.seed, k), self.least_size) for k, space in spaces]

    def approach(self, attempt: int) -> None:
        """Bring theta near the estimate. Each attempt ends with a weaker taper than the one before."""
        self.restart()
        most = min(max(8000 * self.problem.space.sweep, 1e8), 4e8)
        self.allow(sweeps=1000, least=3e7, most=most)
        free, ties, least = self.free.copy(), len(self.problem.space.free_ties), 0.5 / 4**attempt
        free[list(self.problem.design.decays)] = attempt > 0
        per_tie, size = 0.0 if attempt else 0.02, (12.0 + 2 * free.sum()) * 1.5**attempt
        stride, self.theta = Stride(self.scales), self.approached
        for _ in range(12 if attempt else 60):
            guide = taper.guiding(self.problem, self.scales, per_tie, least)
            strength = np.maximum(guide, self.strength) if self.tapered else guide
            try:
                steps = stride.wait(self.problem.space.sweep)
                drawn = self.draw(size, steps, trial=True, guide=(strength * free, free))
            except RanAway:
                if attempt or stride.swings > 3:
                    raise
                self.move(self.theta + stride.back())
                self.restart()
                continue
            score = drawn.at(self.theta)
            self.move(self.theta + stride.forward(score, free))
            if stride.arrived:
                weakest = per_tie * ties <= least and (free == self.free).all()
                self.approached = self.theta
                brisk = ties > 500 and self.chains[0].memory < 3 * self.problem.space.sweep
                if weakest and (size >= self.least_size or self.tapered or brisk):
                    if not brisk and self.chains[0].memory / self.tolerance**2 > _COSTLY:
                        self.check_modes(drawn.model[0], reach=10)
                    return
                # An error here grows once the taper is gone, so unless chains are brisk, end with more tapered draws.
                per_tie, free, size = per_tie / 16, self.free, max(size, self.least_size) if weakest else size
                self.allow(sweeps=1000, least=3e7, most=most)
        if null_space(score.model.cov).any() and len(score.gap) == free.sum():
            raise failures.no_maximum(self.problem, score, free)
        raise TooSlow(stride.longest)

    def settle(self, attempt: int) -> Estimate:
        """Draw until the estimate is precise enough, and fresh draws agree with it."""
        # Long runs are likelier to pay under a taper, and less likely once a chain has run away.
        self.allow(sweeps=2000, least=1e8, most=1.2e9 if self.tapered else 1e8 if attempt else 4e8)
        first_size, strays = min(20.0 + 3 * self.free.sum(), self.least_size), 0.0
        pool = self.draw(first_size, trial=True)
        for _ in range(60):
            score = pool.at(self.theta)
            if null_space(score.model.cov).any():
                break
            if not self.tapered and (np.abs(score.gap) > 5 * np.diag(score.model.cov) ** 0.5).any():
                latest = pool.model[-1]  # it settled, but far from where the taper held it
                raise RanAway(self.theta, latest.series.mean(axis=(0, 1)), int(latest.ties.mean()))
            bends = curved.curvature(self.problem.design.decays, self.theta, pool.gap)[self.free]
            score, at_top = replace(pool, bends=bends).maximum(self.theta)
            errors = score.error_variance(score.response) / np.diag(self.covariance(score))
            steps = sum(draws.steps for draws in pool.model)
            short = max(errors.max() / (0.96 * self.tolerance) ** 2, self.least_size / score.model.size, _CHEAP / steps)
            if self.move(score.theta, slack=0.04) or not at_top:
                if (strays := strays + (0.5 if at_top else 1)) > 12:
                    break
                pool = self.draw(first_size * (1 + strays / 3), trial=True)
            elif short > 1:
                if steps * (short - 1) > 2 * self.chains[0].budget:
                    raise TooSlow(int(np.flatnonzero(self.free)[errors.argmax()]))
                most = min(5 * steps, max(5 * _COSTLY, steps / 2))  # a long run stops to learn what it still needs
                pool = pool.plus(self.draw(8, min(steps * max(1.1 * short - 1, 0.2), most)))
            else:
                fresh = replace(self.draw(self.least_size / 3, steps / 4), bends=bends)
                if _agree(score, fresh.at(self.theta), fresh):
                    return self.finish(score, fresh)
                pool = pool.plus(fresh).plus(self.draw(self.least_size))
        raise failures.no_maximum(self.problem, score, self.free)

    def draw(
        self, size: float, steps: float = 0, *, trial: bool = False, guide: tuple[Vector, Mask] | None = None
    ) -> Evidence:
        """Draw at the present theta. A ``trial`` ends early if that is plainly far off.

        A ``guide`` is a taper to use for now, with the statistics that it covers.
        """
        problem, (strength, free), settled = self.problem, guide or (self.strength, self.free), guide is None
        aim, given = problem.observed, []
        if problem.given is not None:
            law = Law(problem.given, self.theta, strength if settled else _NO_TAPER, self.centre)
            share = min(4 * problem.given.sweep / problem.space.sweep, 1)
            given = [self.chains[1].draw(law, free, 2 * size, share * steps, settled=settled, aim=None)]
            aim = given[0].series.mean(axis=(0, 1))
        if not settled:
            self.centre = aim
        law = Law(problem.space, self.theta, strength, self.centre)
        model = self.chains[0].draw(law, free, size, steps, settled=settled, aim=aim if trial else None)
        return Evidence(free, problem.observed, [model], given)

    def restart(self) -> None:
        for chains in self.chains:
            chains.restart()

    def allow(self, sweeps: float, least: float, most: float) -> None:
        for chains in self.chains:
            chains.allow(sweeps, least, most)

    def check_modes(self, draws: Draws, reach: float = 3) -> None:
        law = Law(self.plain.space, self.theta[: self.width], self.strength, self.centre[: self.width])
        check_modes(self.plain, law, self.without_probes(draws), self.chains[0], reach)

    def without_probes(self, draws: Draws) -> Draws:
        return replace(draws, series=draws.series[:, :, : self.width])

    def move(self, target: Vector, slack: float = 0.0) -> bool:
        """Go to a target. Say whether a decay moved, which it does once its change would pass ``slack``."""
        if max(map(abs, curved.decay_changes(self.problem, target).values()), default=0) <= slack:
            self.theta = target
            return False
        self.theta, decays = curved.move_decays(self.problem, self.theta, target)
        self.plain = self.plain.with_decays(decays)
        self.problem = curved.with_probes(self.plain)
        return True

    def covariance(self, score: Score) -> Vector:
        cov = invert(score.information)
        return taper.centred(cov, self.strength[self.free], score.model.cov) if self.tapered else cov

    def finish(self, score: Score, fresh: Evidence) -> Estimate:
        if score.missing_share > 0.95:
            raise failures.too_much_missing(self.problem, score)
        self.check_modes(fresh.model[0])
        check, units = fresh.at(self.theta), np.ones(len(self.free))
        for column in self.problem.design.decays:
            units[column] = 1 / self.theta[column - 1]
        units = units[self.free]
        noise = score.error_variance(score.response * units)
        cov = self.covariance(score) * np.outer(units, units) + np.diag(noise)
        self.move(self.theta.copy())
        law = Law(self.plain.space, self.theta[: self.width])
        if self.tapered:  # the same law, written with its centre at the data's expected statistics
            shift = np.zeros(self.width)
            shift[self.free] = score.data.mean - self.centre[self.free]
            law = Law(law.space, law.theta - 2 * self.strength * shift, self.strength, self.centre + shift)
        draws = self.without_probes(fresh.model[0])
        return Estimate(self.plain, law, cov, np.sqrt(noise), draws, check, self.chains[0].memory)


def _agree(score: Score, check: Score, fresh: Evidence) -> bool:
    """Say whether fresh draws match the data as closely as the two Monte Carlo errors allow, and agree among chains."""
    directions = np.hstack([np.eye(len(score.gap)), score.response])
    allowed = (3 + 0.25 * np.log(len(score.gap))) ** 2 * sum(x.error_variance(directions) for x in (score, check))
    mixed = r_hat(fresh.model[0].series[:, :, fresh.free]).max() < 1.1 + 4 / check.model.size
    return bool(mixed and ((check.gap @ directions) ** 2 <= allowed).all())
