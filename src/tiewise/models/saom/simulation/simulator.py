"""Run a period's plan in compiled code."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.random import Stream
from tiewise.estimation.moments.diagnosis import RunawayError
from tiewise.models.saom.data.transitions import DEGREES, degrees
from tiewise.models.saom.objective.dependent import MEET_FORCE
from tiewise.models.saom.simulation import lists, ministeps
from tiewise.models.saom.simulation.plan import Plan
from tiewise.models.saom.simulation.process import make_process
from tiewise.models.saom.simulation.state import CROWDED, PARTS
from tiewise.network.pairs import Pairs

_TURNS_PER_SLICE = 300_000
_STILL = -1e300
"""The log of a rate of 0, kept finite."""


class State(NamedTuple):
    """The ties of each network, and the values of each behaviour by actor."""

    ties: Sequence[Pairs]
    values: Vector


class PeriodDraws(NamedTuple):
    """Each array has a row for each simulation."""

    statistics: Vector
    parts: Vector
    """By part of the period, the parameters' scores and then that of each variable's distance from the start."""
    values: Vector
    """The final values, by behaviour and then by actor."""
    scores: Vector


class Simulator:
    """Simulates a period from its observed start, or from another state."""

    def __init__(self, plan: Plan, start: State | None = None) -> None:
        self.plan, self._n_behaviors = plan, len(plan.dependents) - len(plan.start)
        self._ties, self._values = plan.start if start is None else start.ties, list(plan.variables.values())
        if start is not None:
            changed = [*(degrees(x, plan.n_nodes, kind) for x in start.ties for kind in DEGREES), *start.values]
            self._values[: len(changed)] = changed
        self._build(self._ties)

    def _build(self, room: Sequence[Pairs]) -> None:
        self._room, self._process = room, make_process(self.plan, self._ties, self._values, room)

    def run(self, theta: Vector, rng: Stream) -> PeriodDraws:
        """Simulate once for each row of ``theta``, in which basic rates are on the log scale."""
        plan, count, theta = self.plan, len(theta), np.maximum(theta, _STILL, order="C")
        statistics, parts = np.zeros((count, plan.n_statistics)), np.zeros((count, PARTS, len(self._process.score)))
        values, turns = (
            np.zeros((count, self._n_behaviors, plan.n_actors)),
            int(expected_turns(plan, theta.max(axis=0))),
        )
        done, most_turns = 0, 100 * turns + 1000 * plan.n_actors
        while done < count:
            progress.check()
            own = slice(done, min(count, done + 1 + _TURNS_PER_SLICE // (turns + plan.n_actors)))
            self._process.rng[:] = rng
            done += ministeps.simulate(self._process, theta[own], most_turns, parts[own], statistics[own], values[own])
            rng[:] = self._process.rng
            if self._process.options.answers[CROWDED]:
                parts[done] = 0
                self._build([np.concatenate([old, old, new]) for old, new in zip(self._room, self._end(), strict=True)])
            elif done < own.stop:
                raise RunawayError("Actors' rates of change grow without bound. Remove a rate effect, or lower it.")
        return PeriodDraws(statistics, parts, values, parts.sum(axis=1)[:, : plan.n_parameters])

    def unchanged(self) -> PeriodDraws:
        """Return one draw that ends in the state that the simulator starts from."""
        theta = np.zeros((1, self.plan.n_parameters))
        theta[0, self.plan.dependents["first_rate"]] = -np.inf
        return self.run(theta, np.ones(4, np.uint64))

    def _end(self) -> list[Pairs]:
        """Return each network's ties as they are now."""
        o, networks = self._process.options, self.plan.dependents[: len(self.plan.start)]
        if o.everyone:
            cells = (o.frame[first : first + o.n * o.width].reshape(o.n, o.width) for first in networks["sent"])
            return [np.argwhere(each).astype(np.int32) for each in cells]
        counts = [int(o.frame[first : first + o.n].sum()) for first in networks["values"]]
        lists.list_ties(o.lists.graph, ties := np.empty((sum(counts), 2), np.int32))
        return np.split(ties % o.n, np.cumsum(counts)[:-1])

    def step(self, theta: Vector, rng: Stream) -> State:
        """Simulate once, and return the end after the plan's masks."""
        return self.end_of(self.run(theta[None], rng))

    def end_of(self, latest: PeriodDraws) -> State:
        """Return the state in which the latest simulation ended."""
        return State(self._end(), latest.values[-1])

    def survey(self, program: tuple[int, int], columns: Sequence[int], egos: Iterable[int]) -> Iterator[Vector]:
        """Run a program at the start for each ego, and yield the columns' values by option, for at least three."""
        o, places = self._process.options, self.plan.columns[np.array(columns, np.intp)]
        frame, rows, by_ego = o.frame.reshape(-1, o.width), places["row"] // o.width, places["by_ego"] // o.width
        for k, ego in enumerate(egos):
            size = ministeps.survey(self._process, *program, int(ego), k == 0)
            yield frame[rows + ego * by_ego, : max(size, 3)]

    def places(self, alters: NDArray[np.integer]) -> NDArray[np.integer]:
        """Return the options that stand for some alters of the ego who was last surveyed."""
        if self.plan.everyone:
            return alters
        own = self._process.options.lists
        return np.where(own.place_of[alters] < 0, own.class_of[alters], own.place_of[alters])


def expected_turns(plan: Plan, theta: Vector) -> float:
    """Return about how many turns a simulation takes."""
    table = np.asarray(plan.dependents)
    totals = plan.n_actors * np.exp(theta[table["first_rate"]])
    return float(np.where(table["turn"] >= MEET_FORCE, plan.spare_meetings * totals**2, totals).sum())


def with_losses(plan: Plan, observed: State) -> Plan:
    """Weigh the ties at risk for each endowment effect, in the ``observed`` networks at the start."""
    losses, ties, simulator = plan.losses.copy(), plan.masks.at_risk, Simulator(plan, observed)
    positions, columns, networks = zip(*plan.lost, strict=True)
    order = np.argsort(ties[:, 1], kind="stable")
    by_ego = np.split(order, np.searchsorted(ties[order, 1], np.arange(1, plan.n_actors)))
    for own, values in zip(by_ego, simulator.survey(plan.losing, columns, range(plan.n_actors)), strict=True):
        losses[np.ix_(own, positions)] = values[:, simulator.places(ties[own, 2])].T * (ties[own, :1] == networks)
    return replace(plan, losses=losses)
