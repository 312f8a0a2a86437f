"""Monte Carlo maximum likelihood, in three steps.

1. Approach. From the exact dyadic fit, take Newton steps on tapered models, with ever less taper. A tapered chain
   cannot run away, and its estimate is close to the untapered one, so no starting values are needed.
2. Settle. Draw from the model itself, pooling rounds by reweighting, until the Monte Carlo errors are small.
3. Confirm. Check the estimate on fresh draws, and on chains started from a far emptier and a far denser network.
"""

from dataclasses import dataclass, field

import numpy as np

from tiewise.engine.work import Runner
from tiewise.models.discrete import Mask, Vector, invert, null_space
from tiewise.models.ergm import failures, taper
from tiewise.models.ergm.chain import Law
from tiewise.models.ergm.checkpoint import Journal
from tiewise.models.ergm.ensemble import Ensemble, RanAway, TooSlow
from tiewise.models.ergm.modes import check_modes
from tiewise.models.ergm.problem import Problem
from tiewise.models.ergm.reweight import Evidence, Score
from tiewise.models.ergm.series import r_hat
from tiewise.terms.weights import MAX_DECAY

import os

DEBUG = os.environ.get("DEBUG")
LARGE = 100_000
"""From this many nodes, the Monte Carlo error may pass 0.05 standard errors."""
_NO_TAPER = np.zeros(0)


@dataclass(frozen=True, eq=False)
class Estimate:
    """A confirmed estimate. Covariances and errors are those of the free coefficients, decays included."""

    problem: Problem
    law: Law
    cov: Vector
    mc_error: Vector
    fresh: Evidence
    """The draws that confirmed it."""
    memory: float
    """The chains' longest correlation time, in steps."""


def estimate(problem: Problem, tapered: bool, runner: Runner, journal: Journal) -> Estimate:
    """Return the maximum likelihood estimate, or raise an error that says why there is none."""
    search = _Search(problem, runner, journal)
    strength = taper.published(problem, search.scales) if tapered else _NO_TAPER
    try:
        for attempt in range(3):
            try:
                search.approach(0.5 / 4**attempt, strength)
                return search.settle(strength)
            except RanAway as runaway:
                if DEBUG:
                    print("ran away", runaway.ties)
                last = runaway
    except TooSlow as slow:
        raise failures.too_slow(search.problem, slow.column, tapered) from None
    raise failures.degenerate(search.problem, last.theta, last.statistics, last.ties, tapered) from None


@dataclass(eq=False)
class _Search:
    problem: Problem
    runner: Runner
    journal: Journal
    theta: Vector = field(init=False)
    centre: Vector = field(init=False)
    """The observed statistics, or their expected values given the observed pairs."""

    def __post_init__(self) -> None:
        problem, seed, sweep = self.problem, self.journal.seed, self.problem.space.sweep
        budget = max(min(max(4e5 * sweep, 1e8), 6e8), 2000 * sweep)
        spaces = [problem.space] if problem.given is None else [problem.space, problem.given]
        self.chains = [Ensemble(space, self.runner, self.journal, (seed, k), budget) for k, space in enumerate(spaces)]
        self.theta, self.centre, self.scales = problem.start, problem.observed, taper.Scales.of(problem)
        self.first = True
        count, ties = int(problem.free.sum()), problem.space.net.n_ties
        self.tolerance = 0.05 if problem.space.net.n_nodes < LARGE else min(max(0.05 * (ties / 3e4) ** 0.5, 0.05), 0.2)
        self.least_size = max(0.3 / self.tolerance**2, 5 * count, 30)

    def draw(
        self, strength: Vector, free: Mask, size: float, steps: float = 0, *, settled: bool = True, trial: bool = False
    ) -> Evidence:
        """Draw at the present theta. A ``trial`` ends early if that is plainly far off."""
        problem, given, aim = self.problem, [], self.problem.observed
        if problem.given is not None:
            law = Law(problem.given, self.theta, strength * settled, self.centre)
            enough = max(2 * size, 4 * steps / max(self.chains[0].memory, 1))
            given = [self.chains[1].draw(law, free, enough, settled=settled, aim=None)]
            aim = given[0].series.mean(axis=(0, 1))
            self.centre = self.centre if settled else aim
        law = Law(problem.space, self.theta, strength, self.centre)
        model = self.chains[0].draw(law, free, size, steps, settled=settled, aim=aim if trial else None)
        evidence = Evidence(free, problem.observed, [model], given)
        if DEBUG:
            print(
                f"  size {size:.0f} got {evidence.model[0].sizes.min():.0f} sweeps {evidence.model[0].steps / problem.space.sweep:.0f} tau {self.chains[0].memory / problem.space.sweep:.1f} d {evidence.at(self.theta).distance:.2f} rounds {self.chains[0].rounds}",
                self.theta.round(3)[:8],
            )
        return evidence

    def approach(self, least: float, floor: Vector) -> None:
        """Bring theta near the estimate, under tapers that weaken down to ``least`` but stay above ``floor``."""
        for chains in self.chains:
            chains.restart()
        free, ties = self.problem.free.copy(), len(self.problem.space.free_ties)
        free[list(self.problem.design.decays)] = not self.first
        per_tie, size = 0.02 if self.first else 0.0, 12.0 + 2 * free.sum()
        self.first = False
        for _ in range(60):
            strength = np.maximum(taper.guiding(self.problem, self.scales, per_tie, least), floor if len(floor) else 0)
            evidence = self.draw(strength * free, free, size / (2 * least) ** 0.5, settled=False, trial=True)
            score = evidence.at(self.theta)
            step, damped = _trusted_step(score, self.scales, free)
            self.move(step, free)
            if not damped and score.distance**2 < 1 + 3 * free.sum() / score.model.size:
                if per_tie * ties <= least and (free == self.problem.free).all():
                    return
                per_tie, free = per_tie / 16, self.problem.free
        self.informative(score, evidence.free)
        raise TooSlow(int(np.flatnonzero(evidence.free)[np.abs(score.step * np.diag(score.model.cov) ** 0.5).argmax()]))

    def settle(self, strength: Vector) -> Estimate:
        """Draw until the estimate is precise enough, and fresh draws agree with it."""
        free, strays = self.problem.free, 0
        self.chains[0].memory = 0.0
        first_size = min(20.0 + 3 * free.sum(), self.least_size)
        pool = self.draw(strength, free, first_size, trial=True)
        for _ in range(60):
            self.informative(pool.at(self.theta), free)
            score, at_top = pool.maximum(self.theta)
            if not at_top and (strays := strays + 1) > 10:
                break
            problem, errors = self.problem, score.error_variance(score.inverse_information)
            errors /= np.diag(_covariance(score, strength[free] if len(strength) else 0))
            short = max(errors.max() / (0.96 * self.tolerance) ** 2, self.least_size / score.model.size)
            if DEBUG:
                print("  settle", at_top, errors.round(4) ** 0.5, f"short {short:.2f}")
            self.move((score.theta - self.theta)[free], free, slack=0.02)
            if not at_top or self.problem is not problem:
                pool = self.draw(
                    strength, free, first_size * (1 + strays / 2) if not at_top else 1.5 * score.model.size
                )
            elif short > 1:
                steps = sum(draws.steps for draws in pool.model) * min(max(1.1 * short - 1, 0.2), 5)
                pool = pool.plus(self.draw(strength, free, 8, steps))
            else:
                fresh = self.draw(strength, free, self.least_size / 3, sum(draws.steps for draws in pool.model) / 4)
                if _agree(score, fresh):
                    return self.finish(score, strength, fresh)
                pool = pool.plus(fresh)
                pool = pool.plus(self.draw(strength, free, self.least_size))
        raise failures.no_maximum(self.problem, score, free)

    def finish(self, score: Score, strength: Vector, fresh: Evidence) -> Estimate:
        free = self.problem.free
        self.move(np.zeros(free.sum()), free)
        if score.retained.min() < 0.03:
            raise failures.too_much_missing(self.problem, score)
        if len(strength):  # the same law, written with its centre at the data's expected statistics
            shift = np.zeros(len(free))
            shift[free] = score.data.mean - self.centre[free]
            self.theta, self.centre = self.theta - 2 * strength * shift, self.centre + shift
        units = np.ones(len(free))
        for column in self.problem.design.decays:
            units[column] = 1 / self.theta[column - 1]
        cov = _covariance(score, strength[free] if len(strength) else 0) * np.outer(units[free], units[free])
        noise = score.error_variance(score.inverse_information * units[free])
        law = Law(self.problem.space, self.theta, strength, self.centre if len(strength) else _NO_TAPER)
        if not len(strength):
            check_modes(law, fresh.model[0], self.chains[0])
        return Estimate(self.problem, law, cov + np.diag(noise), np.sqrt(noise), fresh, self.chains[0].memory)

    def move(self, step: Vector, free: Mask, slack: float = 0.0) -> None:
        """Take a step, and turn the coefficients of derivatives into changes of decay once they pass ``slack``."""
        whole, decays = np.zeros(len(free)), self.problem.design.decays
        whole[free] = step
        target = self.theta + whole
        changes = {column: target[column] / target[column - 1] for column in decays if target[column]}
        largest = max(map(abs, changes.values()), default=0.0)
        if largest <= slack:
            self.theta = target
            return
        share = min(1.0, 0.4 / largest)
        for column, change in changes.items():
            moved = decays[column] + share * change
            if moved > MAX_DECAY / 2 or (moved < 0 and decays[column] < 0.01):
                raise failures.decay_at_limit(self.problem, column, moved > 0)
            share = min(share, -0.9 * decays[column] / change) if moved < 0 else share
        self.theta = self.theta + share * whole
        self.theta[list(decays)] = 0
        self.problem = self.problem.with_decays({k: a + share * changes.get(k, 0) for k, a in decays.items()})
        self.centre = self.problem.observed if self.problem.given is None else self.centre

    def informative(self, score: Score, free: Mask) -> Score:
        if null_space(score.model.cov).any():
            raise failures.no_maximum(self.problem, score, free)
        return score


def _trusted_step(score: Score, scales: taper.Scales, free: Mask) -> tuple[Vector, bool]:
    """Return Newton's step, damped until it changes no observed tie's log-odds by much, and whether it was damped."""
    rows = np.vstack([scales.rows[:, free], np.diag(np.sqrt(scales.typical[free]) / 2)])
    information, ridge = score.information, rows.T @ rows * scales.total[free].max() / (rows**2).sum(axis=0).max()
    for damping in [1e-9, *(1e-3 * 2.0 ** np.arange(60))]:
        step = invert(information + damping * ridge) @ score.gap
        if np.abs(rows @ step).max() <= 3:
            break
    return step, damping > 1e-9


def _covariance(score: Score, strength: Vector | float) -> Vector:
    """Return the sampling covariance. A taper is centred on the data and moves with them, so theta moves less."""
    derivative = np.eye(len(score.gap)) - 2 * np.reshape(strength, (-1, 1)) * score.model.cov
    return derivative @ score.inverse_information @ derivative.T


def _agree(score: Score, fresh: Evidence) -> bool:
    """Say whether fresh draws match the data as closely as the two Monte Carlo errors allow, and agree among chains."""
    check = fresh.at(fresh.model[0].theta)
    directions = np.hstack([np.eye(len(score.gap)), score.inverse_information])
    allowed = (3 + 0.25 * np.log(len(score.gap))) ** 2 * sum(x.error_variance(directions) for x in (score, check))
    mixed = r_hat(fresh.model[0].series[:, :, fresh.free]).max() < 1.1 + 4 / check.model.size
    return bool(mixed and ((check.gap @ directions) ** 2 <= allowed).all())
