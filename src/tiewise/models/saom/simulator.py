"""Run a period's plan in compiled code."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.engine import progress
from tiewise.engine.graph import empty_graph
from tiewise.engine.lanes import WIDTH, aligned_zeros, padded
from tiewise.engine.random import Stream
from tiewise.errors import EstimationError
from tiewise.models.saom import ministeps
from tiewise.models.saom.covariates import Layer, Values
from tiewise.models.saom.periods import degrees
from tiewise.models.saom.plan import Plan
from tiewise.models.saom.program import Program
from tiewise.models.saom.state import (
    FIRST_EFFECT,
    FIRST_NEAR,
    FIRST_RATE,
    OP,
    RESULT,
    SIGN,
    SOURCE,
    Ending,
    Op,
    Options,
    Process,
)
from tiewise.network.pairs import Pairs, no_pairs

_TURNS_PER_SLICE = 100_000
_STILL = -1e300
"""The log of a rate of 0, kept finite."""


class RunawayError(EstimationError):
    """A simulation did not reach the end of its period."""


class Draws(NamedTuple):
    """Each array has a row for each simulation."""

    statistics: Values
    scores: Values
    values: Values
    """The final values, by behaviour and then by actor."""


class Simulator:
    """Simulates a period from its observed start, or from other ``ties`` and behaviour ``values``."""

    def __init__(self, plan: Plan, ties: Pairs | None = None, values: Iterable[Values] | None = None) -> None:
        self.plan, self.start = plan, plan.start if ties is None else ties
        first_values = list(plan.variables.values())[2 : 1 + len(plan.dependents)] if values is None else values
        self._values = np.array([degrees(self.start, plan.n, 0), degrees(self.start, plan.n, 1), *first_values])
        self._build(self.start)

    def _build(self, room: Pairs) -> None:
        self._room, self._process = room, _process(self.plan, self.start, room, self._values)
        self._ending = _ending(self.plan, self._process.options.width)

    def run(self, theta: Values, rng: Stream) -> Draws:
        """Simulate once for each row of ``theta``, in which basic rates are on the log scale."""
        plan, count, theta = self.plan, len(theta), np.maximum(theta, _STILL, order="C")
        shapes = plan.n_statistics, theta.shape[1], (len(plan.dependents) - 1) * plan.n
        statistics, scores, values = (np.zeros((count, size)) for size in shapes)
        turns = int(expected_turns(plan, theta.max(axis=0)))
        done, most_turns = 0, 100 * turns + 1000 * plan.n
        while done < count:
            progress.check()
            part = slice(done, done + 1 + _TURNS_PER_SLICE // (turns + plan.n))
            finished, status = ministeps.simulate(
                self._process, self._ending, theta[part], most_turns, rng, scores[part], statistics[part], values[part]
            )
            part, done = slice(done, done + finished), done + finished
            for k, behavior in enumerate(plan.behaviors):
                behavior.take(values[part, k * plan.n : (k + 1) * plan.n], statistics[part])
            if status == ministeps.CROWDED:
                self._build(np.concatenate([self._room, self.ties()]))
            elif status == ministeps.RUNAWAY:
                raise RunawayError("Actors' rates of change grow without bound. Remove outRate or RateX, or lower it.")
        return Draws(statistics, scores, values.reshape(count, len(plan.dependents) - 1, plan.n))

    def unchanged(self) -> Draws:
        """Return one draw that ends in the state that the simulator starts from."""
        theta = np.zeros((1, len(self.plan.columns)))
        theta[0, self.plan.dependents[:, FIRST_RATE]] = -np.inf
        return self.run(theta, np.ones(4, np.uint64))

    def ties(self) -> Pairs:
        """Return the ties at the end of the last simulation, after the plan's masks."""
        options = self._process.options
        ties = np.empty((int(options.frame[: self.plan.n].sum()), 2), np.int32)
        ministeps.list_ties(options.graph, ties)
        return ties

    def survey(
        self, program: Program, rows: Sequence[int], egos: Iterable[int], steps: int = 0
    ) -> Iterator[tuple[NDArray[np.int32], Values]]:
        """Run a program at the start for each ego. Yield the option of each alter, and the rows' values by option.

        A behaviour's program has 3 ``steps`` for its options.
        """
        options, n = self._process.options, self.plan.n
        frame = options.frame.reshape(-1, options.width)
        for k, actor in enumerate(egos):
            size = ministeps.survey(self._process, *program, int(actor), steps, k == 0)
            far = options.class_of if options.extent[FIRST_NEAR] else 0
            yield np.where(options.place_of[:n] < 0, far, options.place_of[:n]), frame[list(rows), :size]


def expected_turns(plan: Plan, theta: Values) -> float:
    """Return about how many turns a simulation takes."""
    return plan.n * float(np.exp(theta[plan.dependents[:, FIRST_RATE]]).sum())


def with_losses(plan: Plan, observed: Pairs) -> Plan:
    """Weigh the ties at risk for each endowment effect, in the ``observed`` network at the start."""
    if not plan.lost:
        return plan
    losses, ties = plan.losses.copy(), plan.masks.at_risk
    positions, rows = zip(*plan.lost, strict=True)
    bounds = np.searchsorted(ties[:, 0], np.arange(plan.n + 1))
    for ego, (places, values) in enumerate(Simulator(plan, observed).survey(plan.losing, rows, range(plan.n))):
        own = slice(bounds[ego], bounds[ego + 1])
        losses[own, positions] = values[:, places[ties[own, 1]]].T
    return replace(plan, losses=losses)


def _process(plan: Plan, start: Pairs, room: Pairs, values: Values) -> Process:
    options, rows = _options(plan, room), plan.programs.rows
    first = empty_graph(options.graph.n, True, room, max(plan.n - 1, 1))
    ministeps.add_ties(first, np.array(start))
    dependents = plan.dependents.copy()
    dependents[:, SIGN:] *= options.width
    rate_rows = [row for first, end in dependents[:, [FIRST_RATE, FIRST_EFFECT]] for row in plan.columns[first:end]]
    return Process(
        options=options,
        start=first,
        start_values=values,
        outdegree=rows["outdegree"] * options.width,
        indegree=rows["indegree"] * options.width,
        present=rows["present"] * options.width,
        scratch=plan.programs.height * options.width,
        variables=dependents,
        columns=np.array(plan.columns) * options.width,
        shifts=plan.shifts,
        changing_rates=min(rate_rows) < len(values),
        rates=np.zeros((len(dependents), plan.n)),
        totals=np.zeros(len(dependents)),
        bounds=np.zeros(len(dependents)),
        loads=np.zeros(len(plan.columns)),
    )


def _options(plan: Plan, room: Pairs) -> Options:
    n, programs = plan.n, plan.programs
    width = padded(n) if programs.everyone else 2 * padded(n) + 3 * WIDTH
    frame = aligned_zeros((programs.height + 2) * width)
    for row, values in zip(frame.reshape(-1, width), plan.variables.values(), strict=False):
        row[: len(values)] = values
    code = np.array(programs.code)
    code[:, RESULT:SOURCE] *= width
    code[code[:, OP] != Op.LAYER, SOURCE] *= width
    # All actors begin in one class, whose key is none of theirs.
    sizes, members = np.zeros(padded(n) + 2 * WIDTH), np.zeros(n + 1, np.int64)
    sizes[0], members[0] = n, np.bitwise_xor.reduce(np.arange(n))
    return Options(
        graph=empty_graph(padded(n), True, room, max(n - 1, 1)),
        n=n,
        everyone=programs.everyone,
        frame=frame,
        width=width,
        n_variables=len(programs.rows),
        n_counted=programs.counted,
        code=code,
        weights=programs.weights,
        **_layers(plan.layers or [Layer(no_pairs())], n),
        extent=[0, 0, n] if programs.everyone else [1, 0, 0],
        actor_at=np.arange(width),
        place_of=np.arange(n) if programs.everyone else np.full(n, -1),
        keyed=np.array(plan.keyed) * width,
        class_of=np.zeros(n),
        class_keys=np.full(n + 1, np.iinfo(np.int64).min),
        class_sizes=sizes,
        class_members=members,
    )


def _layers(layers: Sequence[Layer], n: int) -> dict[str, NDArray[np.generic]]:
    offsets = np.cumsum([0, *(len(layer.pairs) for layer in layers)])
    starts = [np.searchsorted(layer.pairs[:, 0], np.arange(n + 1)) for layer in layers]
    return {
        "layer_starts": starts + offsets[:-1, None],
        "layer_alters": np.concatenate([layer.pairs[:, 1] for layer in layers]),
        "layer_values": np.concatenate([np.broadcast_to(layer.values, len(layer.pairs)) for layer in layers]),
    }


def _ending(plan: Plan, width: int) -> Ending:
    return Ending(
        **plan.masks._asdict(),
        losses=plan.losses,
        first_op=plan.ending[0],
        end_op=plan.ending[1],
        columns=np.reshape(plan.summed, (-1, 2)) * [1, width],
        count=plan.count_row * width,
    )
