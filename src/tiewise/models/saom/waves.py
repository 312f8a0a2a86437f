"""Simulate whole waves, across all groups."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine.arrays import Vector
from tiewise.engine.random import stream
from tiewise.models.saom.data.periods import Period
from tiewise.models.saom.data.relations import PanelData
from tiewise.models.saom.data.transitions import conforming
from tiewise.models.saom.simulation.simulator import Simulator, State
from tiewise.models.saom.specification import Specification
from tiewise.network import Network


def last_waves(spec: Specification, theta: Vector, count: int, seed: int, unit: int) -> Iterator[dict[Any, Network]]:
    """Yield the last waves of all relations, each simulated from the observed wave before it."""
    rng, number = stream(seed, unit), spec.data.actors.n_waves - 1
    own = [k for k, period in enumerate(spec.periods) if period.number == number]
    simulators = [Simulator(spec.plans[k].unmasked()) for k in own]
    for _ in range(count):
        ends = [simulator.step(theta[spec.index[k]], rng) for k, simulator in zip(own, simulators, strict=True)]
        yield _networks(spec, number, joined(spec, [spec.periods[k] for k in own], ends))


def sampled_waves(spec: Specification, theta: Vector, count: int, seed: int, unit: int) -> list[Any]:
    waves = last_waves(spec, theta, count, seed, unit)
    return [wave if len(wave) > 1 else next(iter(wave.values())) for wave in waves]


def sampled_panels(spec: Specification, theta: Vector, count: int, seed: int, unit: int) -> list[PanelData]:
    """Return panels that share the observed first wave, in which each later wave is simulated from the one before."""
    rng, length, panels = stream(seed, unit), spec.data.actors.n_waves - 1, []
    for _ in range(count):
        ends: list[State] = []
        for period, plan, at in zip(spec.periods, spec.plans, spec.index, strict=True):
            start = None if period.number == 1 else _conforming(spec, period, ends[-1])
            ends.append(Simulator(plan.unmasked(), start).step(theta[at], rng))
        waves = [_networks(spec, k + 1, joined(spec, spec.periods[k::length], ends[k::length])) for k in range(length)]
        relations = {
            name: replace(panel, waves=(panel.waves[0], *(wave[name] for wave in waves)), notes=())
            for name, panel in spec.data.panels.items()
        }
        panels.append(spec.data.with_panels(relations))
    return panels


def _conforming(spec: Specification, period: Period, state: State) -> State:
    ends = zip(state.ties, spec.networks, strict=True)
    return State([conforming(ties, period.networks[name].before) for ties, name in ends], state.values)


def joined(spec: Specification, periods: Sequence[Period], parts: Sequence[State]) -> State:
    """Return the groups' states as one, by position in the whole panels."""
    values = np.empty((len(spec.behavior), spec.data.actors.n_nodes))
    for period, part in zip(periods, parts, strict=True):
        values[:, period.actors] = part.values
    ties = [
        np.concatenate(
            [period.networks[name].in_panel(part.ties[k]) for period, part in zip(periods, parts, strict=True)]
        )
        for k, name in enumerate(spec.networks)
    ]
    return State(ties, values)


def _networks(spec: Specification, number: int, wave: State) -> dict[Any, Network]:
    """Return the waves that end a period, with their absent actors and structural pairs as they were observed."""
    found, simulated = {}, dict(zip(spec.networks, wave.ties, strict=True))
    for name, panel in spec.data.panels.items():
        net, table = panel.waves[number], panel.waves[number].nodes
        for behavior, values in zip(spec.behavior, wave.values, strict=True):
            own = pd.Series(values.astype(int), table.index[: len(values)])
            table[behavior] = own.where(net.present[: len(values)]).reindex(table.index)
        found[name] = replace(
            net.with_pairs(conforming(simulated[name], net)) if name in simulated else net, node_table=table
        )
    return found
