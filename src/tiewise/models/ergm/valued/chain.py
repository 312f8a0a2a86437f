"""Run one Markov chain over graphs with values."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.compile import kernel
from tiewise.engine.dispatch import address
from tiewise.engine.random import Stream
from tiewise.models.ergm.valued.changes import MOST_CHANGED
from tiewise.models.ergm.valued.graph import Ties, step
from tiewise.models.ergm.valued.margins import Margins
from tiewise.models.ergm.valued.moves import free_steps
from tiewise.models.ergm.valued.pools import Pools
from tiewise.models.ergm.valued.state import NO_ROOM, RAN_AWAY, SIZE, ValuedState, seat
from tiewise.models.ergm.valued.swaps import new_swaps, swap_steps
from tiewise.sampling.chain import empty_queue, free_pairs, run_slice
from tiewise.sampling.sampler import Bounds, Chain
from tiewise.sampling.space import Space
from tiewise.sampling.state import CLOCK, HALT, TIES, FreePairs, tie_at
from tiewise.sampling.target import Target
from tiewise.terms.definition import Generation


@dataclass(frozen=True, eq=False)
class ChainTables:
    """What all chains on a space share."""

    pools: Pools
    fixed_ties: Ties
    free: dict[str, Any]

    @classmethod
    def of(cls, margins: Margins, space: Space, typical: Ties, tied: Vector) -> "ChainTables":
        net, terms = space.net, margins.design.whole.terms
        closing = any(term.generation is Generation.CIRCUIT or term.triadic for term in terms)
        returns = net.directed and any(term.generation is Generation.DYADIC for term in terms)
        closes = closing and (not net.two_mode or space.constraints.fixed == "degrees")
        fixed_ties = margins.design.ties_of(net)[~space.is_free(net.pairs)]
        return cls(Pools(margins, space, typical, tied, returns, closes), fixed_ties, free_pairs(space))


class ValuedChain(Chain):
    """A chain that starts from the space's fixed ties and the free ``ties`` given."""

    def __init__(self, tables: ChainTables, target: Target, ties: Ties, rng: Stream, bounds: Bounds) -> None:
        self.tables, self.target, self.rng, self.bounds = tables, target, rng, bounds
        self._load(ties, 0)

    def _load(self, ties: Ties, clock: int) -> None:
        tables, pools, target = self.tables, self.tables.pools, self.target
        if swapping := bool(pools.space.constraints.fixed):
            self._own, ties = new_swaps(pools.space, ties)
        else:
            if tables not in target.tables:
                target.tables[tables] = pools.toggles(target.theta)
            self._own = target.tables[tables]
        self._steps = address(swap_steps if swapping else free_steps, ValuedState, type(self._own), int)
        every = np.concatenate([tables.fixed_ties, ties], dtype=np.int32)
        changes, statistics = pools.margins.design.holding(every, pools.closes or (pools.returns and not swapping))
        counters = np.zeros(SIZE + 1)
        counters[[CLOCK, TIES, SIZE]] = clock, len(every), np.abs(every[:, 2]).sum()
        self.compiled = ValuedState(
            changes=changes,
            graph=changes.graph.support,
            target=target.tracking(statistics),
            free=FreePairs(**tables.free),
            rng=self.rng,
            counters=counters,
            ties=np.empty((2 * len(every) + 5000, 2), np.int32),
            queue=empty_queue(changes.graph.support.n),
            fixed=len(tables.fixed_ties),
            fewest=self.bounds[0],
            most=self.bounds[1],
            slots=np.empty(len(changes.graph.steps), np.int32),
            plan=np.zeros((MOST_CHANGED, 4), np.int32),
            log_weights=pools.margins.log_weights,
            returns=pools.returns,
            closes=pools.closes,
        )
        _copy_ties(self.compiled, np.ascontiguousarray(every), True)

    @property
    def ties(self) -> Ties:
        _copy_ties(self.compiled, ties := np.empty((self.compiled.counters[TIES], 3), np.int32), False)
        return ties

    @property
    def state(self) -> Ties:
        return self.ties[self.compiled.fixed :]

    @property
    def latest(self) -> Vector:
        return np.append(self.compiled.target.statistics, self.compiled.counters[SIZE])

    @property
    def ran_away(self) -> bool:
        return bool(self.compiled.counters[HALT] == RAN_AWAY)

    def run(self, count: int, interval: int) -> Vector:
        out, done = np.empty((count, len(self.target.theta) + 1)), 0
        self.compiled.counters[CLOCK] = 0
        while done < count and not self.ran_away:
            progress.check()
            done = run_slice(c := self.compiled, self._steps, self._own.address, out, done, interval, SIZE, (0, 0, 0))
            if c.counters[HALT] == NO_ROOM:
                self._load(self.state, c.counters[CLOCK])
        return out[:done]


@kernel
def _copy_ties(c: ValuedState, ties: Ties, inward: bool) -> None:
    for slot in range(len(ties)):
        if inward:
            seat(c, slot, np.int64(ties[slot, 0]), np.int64(ties[slot, 1]))
        else:
            i, j = tie_at(c, slot)
            ties[slot, 0], ties[slot, 1], ties[slot, 2] = i, j, step(c.changes.graph, i, j)
