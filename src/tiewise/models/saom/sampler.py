"""Simulate the periods in blocks, for the method of moments."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.arrays import Mask, Vector
from tiewise.engine.blas import serial_blas
from tiewise.engine.random import stream
from tiewise.engine.work import Runner, split
from tiewise.estimation.moments.covariances import MomentBlock
from tiewise.models.checkpoint import Journal
from tiewise.models.saom.simulation.plan import Plan
from tiewise.models.saom.simulation.simulator import Simulator, expected_turns
from tiewise.models.saom.simulation.state import PARTS
from tiewise.models.saom.specification import Specification

_TURNS_PER_UNIT = 60_000
_TURNS_PER_PERIOD = 30_000
"""A unit sums up each period by itself, which takes as long as a thousand turns or two."""
_VALUES_PER_RUN = 1_000_000
_LATENESS = np.exp(2.5 * (np.arange(PARTS) + 0.5) / PARTS - 2.5)
"""A weight for each part of a period. A late choice tells more about the end, as less can undo it, so the scores serve
as controls twice: as they are, and with these weights."""


class _Idle(list[list[Simulator | None]]):
    """Each entry has a simulator for every period, ready for the next unit. They stay behind when a unit travels."""

    def __reduce__(self) -> Any:
        return _Idle, ()


@dataclass(eq=False)
class PeriodSampler:
    """Draws blocks, each from random streams that no other has."""

    spec: Specification
    journal: Journal
    runner: Runner
    total: int = 0
    idle: _Idle = field(default_factory=_Idle)

    def draw(self, theta: Vector, count: int, least_blocks: int = 2) -> list[MomentBlock]:
        spec = self.spec
        turns = sum(
            expected_turns(plan, theta[at]) + plan.n_actors for plan, at in zip(spec.plans, spec.index, strict=True)
        )
        worth = count * turns // max(_TURNS_PER_UNIT, _TURNS_PER_PERIOD * len(spec.plans))
        sizes = split(count, int(np.clip(worth // 2 * 2, least_blocks, 16)), least_each=8)
        shared = spec.plans, self.idle, spec.index, spec.period_targets, theta
        return self._run(shared, sizes, count, small=count * turns < _TURNS_PER_UNIT // 4)

    def redraw(self, blocks: Sequence[MomentBlock], theta: Vector, periods: Mask) -> list[MomentBlock]:
        """They count towards the total by their share of the periods."""
        spec, sizes = self.spec, [block.size for block in blocks]
        shared = list(compress(spec.plans, periods)), _Idle(), spec.index[periods], spec.period_targets[periods], theta
        drawn = self._run(shared, sizes, max(len(sizes), round(sum(sizes) * periods.mean())))
        return [old.with_periods(periods, new) for old, new in zip(blocks, drawn, strict=True)]

    def _run(self, shared: tuple[Any, ...], sizes: Sequence[int], count: int, small: bool = False) -> list[MomentBlock]:
        units = [(*shared, size, self.journal.seed, self.total + k) for k, size in enumerate(sizes)]
        self.total += count
        done = self.journal.recall(self.total, lambda: self.runner.map(_block, units, small=small))
        return [MomentBlock(*block) for block in done]


@serial_blas()
def _block(
    plans: Sequence[Plan],
    idle: _Idle,
    index: NDArray[np.intp],
    targets: Vector,
    theta: Vector,
    size: int,
    seed: int,
    unit: int,
) -> MomentBlock:
    rng, totals, q, found = stream(seed, unit), np.zeros((size, len(theta))), index.shape[1], []
    try:
        kept = idle.pop()
    except IndexError:
        # The order of lists depends on their past, so a simulator with lists is not kept.
        kept = [Simulator(plan) if plan.everyone else None for plan in plans]
    for plan, ready, at, target in zip(plans, kept, index, targets, strict=True):
        simulator, runs = ready or Simulator(plan), split(size, size, max(1, _VALUES_PER_RUN // plan.n_actors))
        done = [simulator.run(np.broadcast_to(theta[at], (run, q)), rng)[:2] for run in runs]
        deviations, parts = (np.concatenate(each) for each in zip(*done, strict=True))
        deviations -= target
        deviations[np.abs(deviations) <= 1e-10 * np.abs(target)] = 0
        totals[:, at] += deviations
        controls = np.concatenate([parts, parts * _LATENESS[:, None]], axis=2)
        draws = np.hstack([deviations, controls.sum(axis=1)])
        mean, controls = draws.mean(axis=0), (controls - controls.mean(axis=0)).reshape(size * PARTS, -1)
        draws -= mean
        found.append((mean, draws.T @ draws, controls.T @ controls))
    idle.append(kept)
    means, scatters, within = map(np.array, zip(*found, strict=True))
    return MomentBlock(theta, size, means, scatters, within, totals.min(axis=0), totals.max(axis=0))
