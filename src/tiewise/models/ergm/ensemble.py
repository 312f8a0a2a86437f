"""Several chains, run in rounds of units of work."""

from dataclasses import dataclass, field

import numpy as np

from tiewise.engine import progress
from tiewise.engine.random import stream
from tiewise.engine.work import Runner
from tiewise.models.checkpoint import Journal
from tiewise.models.discrete import Mask, Vector
from tiewise.models.ergm.chain import Walker
from tiewise.models.ergm.law import Law
from tiewise.models.ergm.series import correlation_time
from tiewise.models.ergm.space import Space
from tiewise.network.pairs import Pairs

_SMALL_ROUND = 40_000
_DRAWS = 512
_LEAST_SIZE = 8
_LONG_TRIAL = 25
"""In sweeps."""
_GROSS = 5
"""In standard deviations."""
_LONG_STAY = 100_000
"""In steps. Chains that stay apart for fewer can be averaged at little cost."""


class RanAway(Exception):
    """A chain left the observed network for good. ``statistics`` and ``ties`` say where it went.

    ``log_odds`` are the least that such networks have against ones like the data, where they were weighed.
    """

    def __init__(self, theta: Vector, statistics: Vector, ties: int, log_odds: float = 0.0) -> None:
        self.theta, self.statistics, self.ties, self.log_odds = theta, statistics, ties, log_odds


class TooSlow(Exception):
    """The chains would need more steps than their budget. ``column`` is the statistic that mixes worst."""

    def __init__(self, column: int) -> None:
        self.column = column


def walk(
    law: Law, ties: Pairs, path: tuple[int, ...], count: int, interval: int, bounds: tuple[int, int]
) -> tuple[Vector, Pairs]:
    """The unit of work: return a chain's statistics, and the free ties that it ends with.

    A chain that runs away returns fewer rows, and last the place where it stopped.
    """
    walker = (law.space.constraints.walker or Walker)(law, ties, stream(*path), bounds)
    series = walker.run(count, interval)
    if walker.ran_away:
        series = np.append(walker.chain.statistics, len(walker.ties))[None]
    return series, walker.free_ties


def runaway_bounds(space: Space) -> tuple[int, int]:
    """Return the numbers of free ties past which a chain has left the observed network behind."""
    ties, room = space.sweep // 2, space.n_pairs - space.sweep // 2
    if space.only and len(space.net.missing):
        return 0, space.n_pairs
    missing = len(space.net.missing) * (ties / max(space.n_pairs - len(space.net.missing), 1))
    return 0, int(ties + 2 * missing + max(min(max(1.5 * ties, 10 * ties**0.5), 0.75 * room), 5 * ties**0.5))


@dataclass(frozen=True, eq=False)
class Draws:
    """Statistics drawn under one law, with the axes chain, draw and statistic."""

    theta: Vector
    series: Vector
    ties: Vector
    steps: int
    """How many steps the draws span, over all chains."""
    sizes: Vector
    """The effective sample size of each free statistic."""


@dataclass(eq=False)
class Ensemble:
    """The chains of one space. They go on from round to round, and learn how long they take to forget."""

    space: Space
    runner: Runner
    journal: Journal
    path: tuple[int, ...]
    least_size: float = 0.0
    """The effective sample size that they must reach in the end."""
    budget: float = 0.0
    """The steps that are left."""
    rounds: int = 0
    memory: float = 0.0
    """The longest correlation time, in steps."""
    means: Vector | None = None
    """The statistics in the latest round."""
    states: list[Pairs] = field(default_factory=list)

    def restart(self) -> None:
        self.states, self.memory = [self.space.free_ties] * (4 if self.space.sweep < 100_000 else 2), 0.0

    def allow(self, sweeps: float, least: float, most: float) -> None:
        """Set the budget to ``most`` steps: less on a small network, but at least ``least`` steps and some sweeps."""
        sweep = self.space.sweep
        self.budget = max(min(max(most * sweep / 1500, least), most), sweeps * sweep)

    def latest_ties(self) -> Pairs:
        """Return the free ties of one chain. They are kept on their own, as a checkpoint drops those of past rounds."""
        return self.journal.recall((self.path, "ties"), lambda: self.states[:1])[0]

    def advance(self, law: Law, count: int, interval: int) -> Vector:
        """Run every chain for ``count`` intervals."""
        self.rounds += 1
        steps, bounds = count * interval * len(self.states), runaway_bounds(self.space)
        self.budget -= steps
        units = [
            (law, ties, (*self.path, self.rounds, k), count, interval, bounds) for k, ties in enumerate(self.states)
        ]
        results = self.journal.recall(
            self.path,
            lambda: self.runner.map(walk, units, small=steps < _SMALL_ROUND),
            lighten=lambda done: [(series, ties[:0].copy()) for series, ties in done],
        )
        self.states = [ties for _, ties in results]
        for series, _ in results:
            if len(series) < count:
                raise RanAway(law.theta, series[-1, :-1], int(series[-1, -1]))
        self.means = np.mean([series[:, :-1].mean(axis=0) for series, _ in results], axis=0)
        return np.stack([series for series, _ in results])

    def draw(self, law: Law, free: Mask, size: float, steps: float = 0, *, settled: bool, aim: Vector | None) -> Draws:
        """Draw for at least ``steps`` in all, and until every free statistic has this effective sample size.

        The start of the run is dropped: one correlation time, or a third if the chains have not ``settled``. It ends
        early if the statistics plainly miss their ``aim``.
        """
        chains, most = len(self.states), _DRAWS + 8 * int(free.sum() + size / 8)
        planned = size * self.memory * (1.15 if aim is None else 0.5)
        length = max(max(steps, planned) / chains + self.memory, 3 * self.space.sweep, 2000)
        most = max(most, min(int(length / self.space.sweep / 4), 8 * _DRAWS))  # fast statistics need no more thinning
        interval = max(int(length / most), self.space.sweep // 16, 1)
        series, slowest = np.zeros((chains, 0, len(free) + 1)), 0
        while True:
            if (wanted := max(int(length / interval) - series.shape[1], 16)) * interval * chains > self.budget:
                raise TooSlow(slowest)
            while series.shape[1] + wanted > 2 * most:
                series, interval, wanted = series[:, 1 - series.shape[1] % 2 :: 2], 2 * interval, wanted // 2 + 1
            series = np.concatenate([series, self.advance(law, wanted, interval)], axis=1)
            dropped = series.shape[1] // 3
            kept = series[:, min(dropped, int(self.memory / interval) + 1) if settled and self.memory else dropped :]
            if kept.shape[1] * interval > _LONG_STAY:
                _refuse_stragglers(law, kept)
            times = correlation_time(kept[:, :, :-1][:, :, free])
            self.memory, sizes = interval * times.max(), chains * kept.shape[1] / times
            slowest = int(np.flatnonzero(free)[times.argmax()])
            progress.report(f"round {self.rounds}, effective sample size {sizes.min():.0f} of {size:.0f}")
            long = series.shape[1] * interval > _LONG_TRIAL * self.space.sweep
            gaps = np.zeros(1) if aim is None else _gaps((kept[:, :, :-1] - aim)[:, :, free])
            if sizes.min() >= size or _misses(gaps, sizes, long):
                # Too few draws, or a long drift far from the aim, say nothing about how long the next run must be.
                self.memory *= bool(sizes.min() >= _LEAST_SIZE and not (long and gaps.max() > _GROSS))
                return Draws(law.theta, kept[:, :, :-1], kept[:, :, -1], chains * kept.shape[1] * interval, sizes)
            spent = chains * series.shape[1] * interval
            if settled and min(16 * spent, self.least_size * self.memory) > self.budget:
                raise TooSlow(slowest)
            length = series.shape[1] * interval * min(max(1.15 * size / sizes.min(), 1.3), 3)


def _gaps(series: Vector) -> Vector:
    """Return how far each statistic's mean is from 0, in standard deviations."""
    return np.abs(series.mean(axis=(0, 1))) / (series.std(axis=(0, 1)) + 1e-100)


def _misses(gaps: Vector, sizes: Vector, long: bool) -> bool:
    """Say whether some statistic is plainly off. After a ``long`` run, a gross miss counts even if chains are stuck."""
    if sizes.min() < _LEAST_SIZE:
        return long and bool(gaps.max() > _GROSS)
    return bool((gaps > 0.5 + 3 / np.sqrt(sizes)).any())


def _refuse_stragglers(law: Law, series: Vector) -> None:
    """Raise RanAway if chains that each mix well have settled on quite different numbers of ties."""
    ties = series[:, series.shape[1] // 2 :, -1]
    means, spreads = ties.mean(axis=1), ties.std(axis=1)
    high, low = means.argmax(), means.argmin()
    apart = means[high] - means[low] > 2 * (spreads[high] + spreads[low]) > 0
    if apart and all(ties.shape[1] > 15 * correlation_time(ties[k, None, :, None])[0] for k in (high, low)):
        far = series[np.abs(means - law.space.net.n_ties).argmax(), -1]
        raise RanAway(law.theta, far[:-1], int(far[-1]))
