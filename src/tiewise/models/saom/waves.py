"""Simulate whole waves, across all groups: to hand them out, and to check goodness of fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from tiewise.engine.random import Stream, stream
from tiewise.engine.work import Runner, split
from tiewise.measures.graph import Graph
from tiewise.measures.paths import choose_sources
from tiewise.measures.profile import Profile, Tally, pool, profile
from tiewise.models.saom.covariates import Values, observed_values
from tiewise.models.saom.periods import Period, conforming
from tiewise.models.saom.simulator import Simulator
from tiewise.models.saom.specification import Specification
from tiewise.network import Network, Panel
from tiewise.network.pairs import Pairs, no_pairs


class Wave(NamedTuple):
    """Ties and behaviours, by position in one group or in the whole panel."""

    ties: Pairs
    values: Values


def last_waves(spec: Specification, theta: Values, count: int, seed: int, unit: int) -> Iterator[Network]:
    """Yield last waves, each simulated from the observed wave before it."""
    rng, number = stream(seed, unit), len(spec.panel) - 1
    own = [k for k, period in enumerate(spec.periods) if period.number == number]
    simulators = [Simulator(spec.plans[k].unmasked()) for k in own]
    for _ in range(count):
        ends = [_step(simulator, theta[spec.index[k]], rng) for k, simulator in zip(own, simulators, strict=True)]
        yield _network(spec, number, _joined(spec, [spec.periods[k] for k in own], ends))


def sampled_waves(spec: Specification, theta: Values, count: int, seed: int, unit: int) -> list[Network]:
    return list(last_waves(spec, theta, count, seed, unit))


def sampled_panels(spec: Specification, theta: Values, count: int, seed: int, unit: int) -> list[Panel]:
    """Return panels that share the observed first wave, in which each later wave is simulated from the one before."""
    rng, length, panels = stream(seed, unit), len(spec.panel) - 1, []
    for _ in range(count):
        ends: list[Wave] = []
        for period, plan, at in zip(spec.periods, spec.plans, spec.index, strict=True):
            start = () if period.number == 1 else (conforming(ends[-1].ties, period.before), ends[-1].values)
            ends.append(_step(Simulator(plan.unmasked(), *start), theta[at], rng))
        waves = [_network(spec, k + 1, _joined(spec, spec.periods[k::length], ends[k::length])) for k in range(length)]
        panels.append(replace(spec.panel, waves=(spec.panel.waves[0], *waves), notes=()))
    return panels


def profiles(
    spec: Specification, theta: Values, draws: int, seed: int, runner: Runner
) -> tuple[Profile, list[Profile]]:
    """Return the profile of the periods' observed ends, and those of simulated ends. Both are masked alike."""
    ends = [Wave(period.comparable(period.end), spec.end_values(period)) for period in spec.periods]
    units = [(spec, theta, size, seed, unit) for unit, size in enumerate(split(draws, least_each=25))]
    return _Profiler(spec)(ends), [each for part in runner.map(_drawn_profiles, units) for each in part]


def _drawn_profiles(spec: Specification, theta: Values, count: int, seed: int, unit: int) -> list[Profile]:
    rng, measure = stream(seed, unit), _Profiler(spec)
    steps = [(Simulator(plan.unmeasured()), theta[at]) for plan, at in zip(spec.plans, spec.index, strict=True)]
    return [measure([_step(*step, rng) for step in steps]) for _ in range(count)]


class _Profiler:
    def __init__(self, spec: Specification) -> None:
        self.spec, self.graph = spec, Graph.of(spec.panel.waves[0])._replace(unknown=no_pairs())
        self.sources = choose_sources(self.graph)
        seen = [observed_values(spec.panel, name) for name in spec.behavior]
        self.measured = [~np.isnan(np.diff(values, axis=0)) for values in seen]
        self.levels = [range(int(np.nanmin(values)), int(np.nanmax(values)) + 1) for values in seen]

    def __call__(self, ends: Sequence[Wave]) -> Profile:
        spec, length, found = self.spec, len(self.spec.panel) - 1, []
        for k in range(length):
            wave = _joined(spec, spec.periods[k::length], ends[k::length])
            found.append(profile(self.graph.with_ties(wave.ties), self.sources))
            for name, values, measured, levels in zip(
                spec.behavior, wave.values, self.measured, self.levels, strict=True
            ):
                counts = np.bincount(values[measured[k]].astype(int) - levels[0], minlength=len(levels))
                found[-1][f"behavior {name}"] = Tally(counts, f"Values of {name}", "counts", list(levels))
        return pool(found)


def _step(simulator: Simulator, theta: Values, rng: Stream) -> Wave:
    values = simulator.run(theta[None], rng).values[0]
    return Wave(simulator.ties(), values)


def _joined(spec: Specification, periods: Sequence[Period], parts: Sequence[Wave]) -> Wave:
    if len(parts) == 1:
        return parts[0]
    values = np.empty((len(spec.behavior), spec.panel.n_nodes))
    values[:, np.concatenate([period.actors for period in periods])] = np.hstack([part.values for part in parts])
    ties = np.concatenate([period.actors[part.ties] for period, part in zip(periods, parts, strict=True)])
    return Wave(ties.astype(np.int32), values)


def _network(spec: Specification, number: int, wave: Wave) -> Network:
    """Return the wave that ends a period, with its absent actors and structural pairs as they were observed."""
    template = spec.panel.waves[number]
    table = template.nodes
    for name, values in zip(spec.behavior, wave.values, strict=True):
        table[name] = pd.Series(values.astype(int), table.index).where(template.present)
    return replace(template.with_pairs(conforming(wave.ties, template)), node_table=table)
