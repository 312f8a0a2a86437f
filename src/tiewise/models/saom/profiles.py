"""What goodness of fit compares: the profiles of the periods' ends, observed and simulated."""

from collections.abc import Sequence

import numpy as np

from tiewise.engine.arrays import Vector
from tiewise.engine.random import stream
from tiewise.engine.work import Runner, split
from tiewise.measures.graph import EdgeList
from tiewise.measures.paths import choose_sources
from tiewise.measures.profile import Profile, Tally, pool, profile
from tiewise.models.saom.objective.terms import EffectTerm
from tiewise.models.saom.simulation.plan import Plan
from tiewise.models.saom.simulation.simulator import Simulator, State
from tiewise.models.saom.specification import Specification
from tiewise.models.saom.waves import joined


def profiles(
    spec: Specification, theta: Vector, tried: Sequence[EffectTerm], draws: int, seed: int, runner: Runner
) -> tuple[Profile, list[Profile], Vector, Vector]:
    """Return the profile of the periods' observed ends, and those of simulated ends. Both are masked alike.

    Then come, by period and draw, the observed less the simulated statistics with the ``tried`` last, and the scores.
    """
    plans = [spec.plan(period, tried=tried) for period in spec.periods]
    targets = np.array([end.statistics for end in spec.observed_ends(plans)])
    ends = [spec.observed(period, "comparable_end") for period in spec.periods]
    units = [(spec, plans, theta, size, seed, unit) for unit, size in enumerate(split(draws, least_each=25))]
    drawn, moments = zip(*runner.map(_drawn_profiles, units), strict=True)
    statistics, scores = np.split(np.concatenate(moments, axis=1), [targets.shape[2]], axis=2)
    return _StateProfiler(spec)(ends), [each for part in drawn for each in part], targets - statistics, scores


def _drawn_profiles(
    spec: Specification, plans: Sequence[Plan], theta: Vector, count: int, seed: int, unit: int
) -> tuple[list[Profile], Vector]:
    rng, measure, simulators = stream(seed, unit), _StateProfiler(spec), [Simulator(plan) for plan in plans]
    found, moments = [], []
    for _ in range(count):
        runs = [each.run(theta[None, at], rng) for each, at in zip(simulators, spec.index, strict=True)]
        found.append(measure([each.end_of(run) for each, run in zip(simulators, runs, strict=True)]))
        moments.append([np.r_[run.statistics[0], run.scores[0]] for run in runs])
    return found, np.swapaxes(moments, 0, 1)


class _StateProfiler:
    def __init__(self, spec: Specification) -> None:
        self.spec = spec
        self.graphs = {name: EdgeList.of(spec.data.panels[name].waves[0]).as_whole() for name in spec.networks}
        self.sources = {name: choose_sources(graph) for name, graph in self.graphs.items()}
        seen = [spec.covariates.observed(name) for name in spec.behavior]
        self.measured = [~np.isnan(np.diff(values, axis=0)) for values in seen]
        self.levels = [range(int(np.nanmin(values)), int(np.nanmax(values)) + 1) for values in seen]

    def __call__(self, ends: Sequence[State]) -> Profile:
        spec, length = self.spec, self.spec.data.actors.n_waves - 1
        return pool([self._wave(k, joined(spec, spec.periods[k::length], ends[k::length])) for k in range(length)])

    def _wave(self, k: int, wave: State) -> Profile:
        found: Profile = {}
        for (name, graph), ties in zip(self.graphs.items(), wave.ties, strict=True):
            own = profile(graph.with_ties(ties), self.sources[name])
            named = {
                f"{name} {family}": tally._replace(title=f"{name}: {tally.title}") for family, tally in own.items()
            }
            found |= named if len(self.graphs) > 1 else own
        for name, values, measured, levels in zip(
            self.spec.behavior, wave.values, self.measured, self.levels, strict=True
        ):
            counts = np.bincount(values[measured[k]].astype(int) - levels[0], minlength=len(levels))
            found[f"behavior {name}"] = Tally(counts, f"Values of {name}", "counts", list(levels))
        return found
