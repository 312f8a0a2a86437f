"""Simulate a model of waves forward in time."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from tiewise.engine import progress
from tiewise.engine.random import generator
from tiewise.engine.work import Runner, split, whole
from tiewise.errors import InputError
from tiewise.models.base import Model
from tiewise.network import Network, Panel
from tiewise.network import pairs as sets
from tiewise.network.transitions import Transitions, among_all, filled_waves, lags

_MOST_WAVES = 100_000


def forward(
    model_on: Callable[[Network], Model],
    net: Network,
    start: Panel | Network | None,
    waves: int,
    count: int,
    seed: int,
    runner: Runner,
) -> list[Panel]:
    """Return panels that go on from the ``start``, or else from the waves of ``net``, by a model of each next wave."""
    if not isinstance(net, Transitions):
        raise InputError(
            "Only a model of waves goes forward in time. Fit one to a Panel, or fit it again if it was saved without "
            "its waves. To draw networks from this model, use sample()."
        )
    if not isinstance(start, Panel | Network | None):
        raise InputError(f"start must be a Panel or a Network, not a {type(start).__name__}.")
    panel = net.panel if start is None else start if isinstance(start, Panel) else Panel((start,))
    if len(panel) < (lag := lags(net)):
        raise InputError(f"The model looks {lag} waves back, so start needs as many, and not {len(panel)}.")
    if panel.waves[0].kind != net.kind:
        raise InputError(f"The model is of {net.kind} ties, and start is {panel.waves[0].kind}. Give the same kind.")
    known = replace(panel, waves=tuple(filled_waves(panel)), stays=panel.stays[:0], notes=())
    waves, count = whole(waves, "waves", most=_MOST_WAVES), whole(count, "count")
    runs = np.array_split(np.arange(count), len(split(count)))
    with progress.task("Simulating waves"):
        units = runner.map(_runs, [(model_on, known, lag, waves, seed, each.tolist()) for each in runs])
    return [panel for unit in units for panel in unit]


def _runs(
    model_on: Callable[[Network], Model], known: Panel, lag: int, waves: int, seed: int, runs: list[int]
) -> list[Panel]:
    """The unit of work. Each wave of each run has its own stream."""
    first, panels = model_on(Transitions.following(known, lag)), []
    for run in runs:
        panel = known
        for step, own in enumerate(generator(seed, run).integers(2**62, size=waves).tolist()):
            progress.check()
            model = model_on(Transitions.following(panel, lag)) if step else first
            there, last = among_all(panel.waves[-max(lag, 1) :]), panel.waves[-1]
            ties = sets.canonical(np.flatnonzero(there)[next(model.draws(1, own, 0))], last.directed)
            wave = (last if there[last.present].all() else last.mark(absent=last.labels[~there])).with_pairs(ties)
            panel = replace(panel, waves=(*panel.waves, wave))
        panels.append(replace(panel, waves=panel.waves[len(known) - 1 :]))
    return panels
