"""The log-likelihood, by path sampling from the dyadic model, whose likelihood is exact.

Along a path of laws, the log-likelihood's derivative is an expectation given the data less one under the model. Each
point of the quadrature gets draws in proportion to its share of the error, and a rough stretch is cut in two.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from tiewise.engine import progress
from tiewise.engine.blas import serial_blas
from tiewise.engine.random import stream
from tiewise.engine.work import Runner
from tiewise.errors import EstimationError
from tiewise.models.discrete import Vector
from tiewise.models.ergm.chain import Walker
from tiewise.models.ergm.controls import control_interval, run_with_controls, without_controls
from tiewise.models.ergm.ensemble import runaway_bounds
from tiewise.models.ergm.law import Law
from tiewise.models.ergm.path import Point, Stretch, path
from tiewise.models.ergm.problem import Problem
from tiewise.models.ergm.series import variance_of_mean
from tiewise.network.pairs import Pairs

TOLERANCE = 0.25
_CHEAP = 4e6
"""The steps that are spent on a smaller error than the tolerance, down to 0.1."""
_BUDGET = 4e8
"""The most steps that are spent to reach the tolerance. Where they would not do, a quarter as many are."""
_MOST_STRETCHES = 12


@serial_blas()
def log_likelihood(
    problem: Problem, law: Law, trace: Vector, memory: float, seed: int, runner: Runner, tolerance: float | None
) -> tuple[float, float]:
    """Return the log-likelihood of a law and its error. Without a reference, it is relative to the uniform law."""
    base = 0.0 if problem.reference is None else problem.reference.loglik
    for bent in (True, False):
        integral = _Integral(problem, memory, seed, runner, tolerance)
        if found := integral.along(list(path(problem, law, trace, bent))):
            return base + found[0], found[1]
    raise EstimationError(
        "The log-likelihood cannot be found, because the models between the dyadic one and this one are degenerate. "
        "Compare models by Wald tests and goodness of fit."
    )


def _measure(
    point: Point, ties: Pairs, stream_path: tuple[int, ...], burn: int, count: int, interval: int, controlled: bool
) -> tuple[Vector, Pairs] | None:
    """The unit of work: return rows of the integrand and any controls, and the last ties; None if they run away."""
    space = point.law.space
    most = space.n_pairs if space.constraints.dependent else 2 * runaway_bounds(space)[1]
    walker = Walker(point.law, ties, stream(*stream_path), (0, most))
    walker.run(int(burn > 0), burn)
    series, *controls = run_with_controls(walker, count, interval) if controlled else [walker.run(count, interval)]
    if walker.ran_away:
        return None
    return np.column_stack([point.integrand(series[:, :-1]), *controls]), walker.free_ties


class _Tally:
    """The chain at one point, and what it has drawn so far."""

    def __init__(self, point: Point, weight: float, memory: float, affordable: float) -> None:
        sweep, interval = point.law.space.sweep, control_interval(point.law)
        enough_for_controls = (20 + 12 * len(point.along)) * interval
        self.point, self.weight, self.ties = point, weight, point.law.space.free_ties
        self.controlled = 0 < enough_for_controls < affordable
        self.interval, self.burn = interval if self.controlled else sweep // 2, int(max(12 * sweep, 1.5 * memory))
        # The first run must be long enough to measure its own error.
        self.wanted = max(20 * sweep, 4 * memory, 10_000, self.controlled * enough_for_controls)
        self.rows, self.mean, self.variance = np.zeros(0), 0.0, 0.0

    @property
    def steps(self) -> int:
        return len(self.rows) * self.interval

    def add(self, rows: Vector, ties: Pairs) -> None:
        self.rows = np.concatenate([self.rows.reshape(-1, rows.shape[1]), rows])
        self.ties, self.burn, self.wanted = ties, 0, 0
        values = without_controls(self.rows[:, 0], self.rows[:, 1:]) if self.controlled else self.rows[:, 0]
        self.mean, self.variance = values.mean(), variance_of_mean(values[None, :, None])[0]


@dataclass(frozen=True, eq=False)
class _Panel:
    """A stretch with its chains: under the model and, where pairs are missing, given the observed ones."""

    stretch: Stretch
    observed: Vector
    model: list[_Tally]
    given: list[_Tally]

    @property
    def values(self) -> Vector:
        return (np.array([t.mean for t in self.given]) if self.given else self.observed) - [t.mean for t in self.model]

    @property
    def roughness(self) -> float:
        variances = np.reshape([t.variance for t in self.model + self.given], (-1, len(self.model))).sum(axis=0)
        return self.stretch.roughness(self.values, variances)


@dataclass(frozen=True, eq=False)
class _Integral:
    problem: Problem
    memory: float
    seed: int
    runner: Runner
    tolerance: float | None

    def along(self, stretches: list[Stretch]) -> tuple[float, float] | None:
        """Return the integral and its error, or None if a chain runs away."""
        panels = [self.panel(stretch) for stretch in stretches]
        for turn in itertools.count():
            tallies = [tally for panel in panels for tally in panel.model + panel.given]
            if not self.draw(tallies, turn):
                return None
            done = np.array([tally.steps for tally in tallies])
            variances = np.array([tally.variance * tally.weight**2 for tally in tallies])
            spreads, error = np.sqrt(variances * done), float(np.sqrt(variances.sum()))
            progress.report(f"log-likelihood within {error:.2f}")
            goal = self.tolerance or float(np.clip(spreads.sum() / _CHEAP**0.5, 0.4 * TOLERANCE, TOLERANCE))
            needed = (1.04 * spreads.sum() / goal) ** 2
            budget = np.inf if self.tolerance else _BUDGET if needed < 1.5 * _BUDGET else _BUDGET / 4
            bearable = max(goal, spreads.sum() / budget**0.5) / 4
            if len(panels) < _MOST_STRETCHES and (rough := [p for p in panels if p.roughness > bearable]):
                panels = [p for p in panels if p not in rough] + [
                    self.panel(s) for p in rough for s in p.stretch.halves()
                ]
                continue
            if error <= goal or done.sum() > 0.9 * budget:
                break
            wanted = np.maximum(min(needed, budget, 8 * done.sum()) * spreads / spreads.sum() - done, 0)
            if wanted.sum() < 0.1 * done.sum():
                wanted = 0.1 * done.sum() * spreads / spreads.sum()
            for tally, steps in zip(tallies, wanted, strict=True):
                tally.wanted = steps
        unresolved = sum(panel.roughness for panel in panels if panel.roughness > bearable)
        return float(sum(panel.stretch.weights @ panel.values for panel in panels)), float(np.hypot(error, unresolved))

    def panel(self, stretch: Stretch) -> _Panel:
        problem, points = self.problem, stretch.points
        affordable = np.inf if self.tolerance else _BUDGET / 4 / len(points)
        model, given = (
            [
                _Tally(
                    replace(p, law=replace(p.law, space=space)),
                    w,
                    self.memory * space.sweep / problem.space.sweep,
                    affordable,
                )
                for p, w in zip(points, stretch.weights, strict=True)
                if space is not None
            ]
            for space in (problem.space, problem.given)
        )
        return _Panel(stretch, np.array([point.integrand(problem.observed) for point in points]), model, given)

    def draw(self, tallies: list[_Tally], turn: int) -> bool:
        """Run each chain for as long as it wants, the longest first. Say whether none ran away."""
        chosen = sorted((tally for tally in tallies if tally.wanted), key=lambda tally: -tally.wanted)
        units = [
            (t.point, t.ties, (self.seed, 2, turn, k), t.burn, int(t.wanted / t.interval) + 1, t.interval, t.controlled)
            for k, t in enumerate(chosen)
        ]
        for tally, result in zip(chosen, self.runner.map(_measure, units), strict=True):
            if result is None:
                return False
            tally.add(*result)
        return True
