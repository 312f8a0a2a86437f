"""Run one Markov chain over graphs. Its whole state is its ties and its random stream, so it can go to any worker."""

from typing import Any

import numpy as np

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.compile import kernel
from tiewise.engine.dispatch import address, call
from tiewise.engine.random import Stream
from tiewise.network.pairs import Pairs
from tiewise.sampling.controls import ControlSums, PairControls, sum_controls
from tiewise.sampling.metropolis import MOST_TOGGLES
from tiewise.sampling.proposals import choose_proposal
from tiewise.sampling.sampler import UNBOUNDED, Bounds, Chain
from tiewise.sampling.space import Space
from tiewise.sampling.state import AHEAD, CLOCK, HALT, TIES, ChainState, FreePairs, Move, StratumTerms
from tiewise.sampling.target import Target
from tiewise.terms.changes import new_changes, new_graph, visit

_SLICE = 200_000
"""The steps between two looks at whether the user has interrupted."""
_LARGE_NODES = 15_000
"""From here on a step mostly waits for memory, unless it has asked ahead."""


class GraphChain(Chain):
    """A chain that starts from the space's fixed ties and the free ``ties`` given."""

    def __init__(self, space: Space, target: Target, ties: Pairs, rng: Stream, bounds: Bounds = UNBOUNDED) -> None:
        self.space, self.target, self.rng, self.bounds = space, target, rng, bounds
        if space not in target.tables:
            free = FreePairs(**free_pairs(space))
            target.tables[space] = choose_proposal(space, target), free, _stratum_terms(space, target)
        self._load(np.concatenate([space.fixed_ties, ties]), 0)

    def _load(self, ties: Pairs, clock: int) -> None:
        space = self.space
        proposal, free, strata = self.target.tables[space]
        graph, statistics = new_graph(space.tables, ties), space.design.empty[None].copy()
        visit(graph, space.design.all_tables, ties, statistics, insert=True)
        room = np.empty((2 * len(ties) + 5000, 2), np.int32)
        room[: len(ties)] = ties
        place = int(self.rng[0]) % (len(ties) - len(space.fixed_ties) + 1)
        self.compiled = ChainState(
            graph=graph,
            changes=new_changes(space.tables),
            target=self.target.tracking(statistics[0]),
            free=free,
            strata=strata,
            move=Move(gain=[0], toggled=np.zeros((1 + MOST_TOGGLES, 3), np.int32)),
            rng=self.rng,
            counters=[clock, len(ties), 0, place, int(self.rng[1]) % 2, 0],
            ties=room,
            queue=empty_queue(space.net.n_nodes),
            fixed=len(space.fixed_ties),
            fewest=self.bounds[0],
            most=self.bounds[1],
        )
        self._own = proposal.new_state(self.compiled)
        self._steps = address(proposal.steps, ChainState, type(self._own), int)

    @property
    def ties(self) -> Pairs:
        """All ties. The array changes as the chain goes on."""
        return self.compiled.ties[: self.compiled.counters[TIES]]

    @property
    def state(self) -> Pairs:
        """The free ties."""
        return self.ties[self.compiled.fixed :].copy()

    @property
    def latest(self) -> Vector:
        return np.append(self.compiled.target.statistics, len(self.ties))

    @property
    def ran_away(self) -> bool:
        return bool(self.compiled.counters[HALT])

    def run(self, count: int, interval: int) -> Vector:
        return self._draw(count, interval, (0, 0, 0))

    def run_with_controls(self, count: int, interval: int, controls: PairControls, every: int) -> tuple[Vector, Vector]:
        sums = controls.sums(count // every)
        return self._draw(
            count, interval, (address(sum_controls, ChainState, ControlSums, int), sums.address, every)
        ), sums.out

    def _draw(self, count: int, interval: int, measure: tuple[int, int, int]) -> Vector:
        out, done = np.empty((count, len(self.target.theta) + 1)), 0
        self.compiled.counters[CLOCK] = 0
        while done < count and not self.ran_away:
            progress.check()
            c = self.compiled
            done = run_slice(c, self._steps, self._own.address, out, done, interval, TIES, measure)
            if self.ran_away and c.fewest <= len(self.ties) <= c.most:  # it only needs more room
                self._load(self.ties, c.counters[CLOCK])
        return out[:done]


def empty_queue(n_nodes: int) -> Pairs:
    return np.zeros((4 * AHEAD * (n_nodes >= _LARGE_NODES), 2), np.int32)


def free_pairs(space: Space) -> dict[str, Any]:
    strata, listed = space.strata, space.listed
    return {
        "grid": np.where(strata.open[strata.grid], strata.grid, -1),
        "rows": strata.rows,
        "columns": strata.columns,
        "only": ~space.whole,
        "list_starts": np.searchsorted(listed[:, 0], np.arange(space.net.n_nodes + 1 if len(listed) else 0)),
        "list_heads": listed[:, 1],
        "caps": space.constraints.caps,
    }


def _stratum_terms(space: Space, target: Target) -> StratumTerms:
    strata = space.strata
    return StratumTerms(
        log_odds=strata.both_log_odds(target.theta),
        places=strata.places,
        values=strata.values,
        reciprocal=strata.reciprocal,
        returns=strata.reciprocal.any(),
    )


@kernel
def run_slice(
    c: ChainState, steps: int, own: int, out: Vector, done: int, interval: int, size: int, measuring: Any
) -> int:
    """Go on for one slice, and return the rows that are done. Each ends with the counter of the ``size``.

    ``measuring`` has a function or 0, its sums, and at every how many rows to call it.
    """
    (measure, sums, every), statistics, pause = measuring, c.target.statistics, c.counters[CLOCK] + _SLICE
    while done < len(out) and c.counters[CLOCK] < pause:
        due = (done + 1) * interval
        call(steps, (c, own, min(due, pause)))
        if c.counters[HALT]:
            break
        c.counters[CLOCK] = max(c.counters[CLOCK], min(due, pause))
        if c.counters[CLOCK] >= due:
            for k in range(len(statistics)):
                out[done, k] = statistics[k]
            out[done, len(statistics)] = c.counters[size]
            done += 1
            if measure and done % every == 0:
                call(measure, (c, sums, done // every - 1))
    return done
