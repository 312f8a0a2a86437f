"""Run one Markov chain. Its whole state is its ties and its random stream, so a run can go to any worker."""

import numpy as np

from tiewise.engine import progress
from tiewise.engine.compile import kernel
from tiewise.engine.dispatch import address, call
from tiewise.engine.random import Stream
from tiewise.models.discrete import Vector
from tiewise.models.ergm.law import Law
from tiewise.models.ergm.state import CLOCK, HALT, TIES, Chain
from tiewise.network.pairs import Pairs
from tiewise.terms.changes import new_changes, new_graph, visit

_SLICE = 200_000


class Walker:
    """A chain in this process. It stops for good if its number of free ties leaves ``bounds``."""

    def __init__(self, law: Law, ties: Pairs, rng: Stream, bounds: tuple[int, int] = (0, 2**62)) -> None:
        self.law, self.rng, self.bounds = law, rng, bounds
        self.move = address(law.move, Chain, int)
        self._load(np.concatenate([law.space.fixed_ties, ties]), 0)

    def _load(self, ties: Pairs, clock: int) -> None:
        space = self.law.space
        graph, statistics = new_graph(space.tables, ties), space.design.empty[None].copy()
        visit(graph, space.design.all_tables, ties, statistics, insert=True)
        room = np.empty((2 * len(ties) + 5000, 2), np.int32)
        room[: len(ties)] = ties
        place = int(self.rng[0]) % (len(ties) - len(space.fixed_ties) + 1)
        self.chain = Chain(
            **self.law.fields,
            graph=graph,
            changes=new_changes(space.tables),
            rng=self.rng,
            counters=[clock, len(ties), 0, place],
            ties=room,
            pending=np.zeros((6, 2)),
            fewest=len(space.fixed_ties) + self.bounds[0],
            most=len(space.fixed_ties) + self.bounds[1],
            statistics=statistics[0],
            saved=np.zeros(statistics.size),
        )

    @property
    def ties(self) -> Pairs:
        """All ties. The array changes as the chain goes on."""
        return self.chain.ties[: self.chain.counters[TIES]]

    @property
    def free_ties(self) -> Pairs:
        return self.ties[self.chain.fixed :].copy()

    @property
    def ran_away(self) -> bool:
        return bool(self.chain.counters[HALT])

    def run(self, count: int, interval: int) -> Vector:
        """Return the statistics, and then the number of ties, after each of ``count`` intervals of steps."""
        out, done = np.empty((count, len(self.chain.statistics) + 1)), 0
        self.chain.counters[CLOCK] = 0
        while done < count and not self.ran_away:
            progress.check()
            done = _run(self.chain, self.move, out, done, interval, self.chain.counters[CLOCK] + _SLICE)
            if self.ran_away and self.chain.fewest <= len(self.ties) <= self.chain.most:  # it only needs more room
                self._load(self.ties, self.chain.counters[CLOCK])
        return out[:done]


@kernel
def _run(c: Chain, move: int, out: Vector, done: int, interval: int, pause: int) -> int:
    while done < len(out) and c.counters[CLOCK] < pause:
        due = (done + 1) * interval
        call(move, (c, min(due, pause)))
        if c.counters[HALT]:
            break
        c.counters[CLOCK] = max(c.counters[CLOCK], min(due, pause))
        if c.counters[CLOCK] >= due:
            for k in range(len(c.statistics)):
                out[done, k] = c.statistics[k]
            out[done, len(c.statistics)] = c.counters[TIES]
            done += 1
    return done
