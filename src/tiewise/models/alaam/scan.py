"""A Gibbs sampler that visits the actors in turn. On a large network it far outruns the chain of the outcome graph."""

from math import exp

import numpy as np

from tiewise.engine import progress
from tiewise.engine.compile import kernel
from tiewise.engine.graph import Graph, add, remove
from tiewise.engine.random import Stream, below, uniform
from tiewise.engine.record import Bytes, Floats, IntTable, Longs, Record, Words
from tiewise.models.discrete import Vector
from tiewise.models.ergm.law import Law
from tiewise.network import Network
from tiewise.network.pairs import Pairs
from tiewise.terms.changes import Changes, find_changes, new_changes, new_graph, visit

_LEAST_ACTORS, _LEAST_SHARE = 1_000, 0.1
_SLICE = 1_000_000


def suits_scan(graph: Network) -> bool:
    """Say whether a scan repays its compilation, and beats a chain whose work is in proportion to the cases alone."""
    actors = graph.first_mode
    return actors >= _LEAST_ACTORS and graph.n_ties >= _LEAST_SHARE * (actors - len(graph.missing))


class _State(Record):
    graph: Graph
    changes: Changes
    rng: Words
    pairs: IntTable
    """Each actor whose outcome is free, and its twin."""
    outcomes: Bytes
    cases: Longs
    """One number: how many of them have the outcome."""
    theta: Floats
    taper: Floats
    centre: Floats
    statistics: Floats


class Scanner:
    """Stands in for a Walker on an outcome graph. As many steps as make its sweep visit each free actor once."""

    def __init__(self, law: Law, ties: Pairs, rng: Stream, bounds: tuple[int, int]) -> None:
        self.space, self.bounds, self.ran_away = law.space, bounds, False
        tables, statistics = self.space.design.all_tables, self.space.design.empty[None].copy()
        graph = new_graph(tables, ties[:0])
        visit(graph, tables, np.concatenate([self.space.fixed_ties, ties]), statistics, insert=True)
        self.chain = _State(
            graph=graph,
            changes=new_changes(tables),
            rng=rng,
            pairs=self.space.listed,
            outcomes=np.bincount(ties[:, 0], minlength=self.space.net.first_mode)[self.space.listed[:, 0]],
            cases=[len(ties)],
            theta=law.theta,
            taper=law.taper,
            centre=law.centre,
            statistics=statistics[0],
        )

    @property
    def free_ties(self) -> Pairs:
        return self.chain.pairs[self.chain.outcomes > 0]

    @property
    def ties(self) -> Pairs:
        return np.concatenate([self.space.fixed_ties, self.free_ties])

    def run(self, count: int, interval: int) -> Vector:
        """Return the statistics, and then the number of cases, after each of ``count`` intervals of steps."""
        state, place, out = self.chain, -1, np.empty((count, len(self.chain.statistics) + 1))
        visits = -(-interval * len(state.pairs) // self.space.sweep)
        for done in range(count):
            for start in range(0, visits, _SLICE):
                progress.check()
                place = _scan(state, place, min(visits - start, _SLICE), *self.bounds)
                if not self.bounds[0] <= state.cases[0] <= self.bounds[1]:
                    self.ran_away = True
                    return out[:done]
            out[done, :-1], out[done, -1] = state.statistics, state.cases[0] + len(self.space.fixed_ties)
        return out


@kernel
def _scan(s: _State, start: int, visits: int, fewest: int, most: int) -> int:
    """Visit actors from a place, or a random one, while the cases stay within bounds. Return the next place."""
    c, row = s.changes, below(s.rng, len(s.pairs)) if start < 0 else start
    for _ in range(visits):
        actor, twin = np.int64(s.pairs[row, 0]), np.int64(s.pairs[row, 1])
        had, odds = np.int64(s.outcomes[row]), 0.0
        find_changes(c, s.graph, actor, twin, had)
        for k in range(len(c.values)):
            place, change = np.uint32(c.places[k]), c.values[k]
            odds += s.theta[place] * change
            if len(s.taper):
                odds -= s.taper[place] * change * (2 * (s.statistics[place] - s.centre[place]) + (1 - 2 * had) * change)
        gain = (1 if uniform(s.rng) * (1 + exp(min(-odds, 700.0))) < 1 else 0) - had
        if gain:
            for k in range(len(c.values)):
                s.statistics[np.uint32(c.places[k])] += gain * c.values[k]
            if had:
                remove(s.graph, actor, twin)
            else:
                add(s.graph, actor, twin)
            s.outcomes[row] = had + gain
            s.cases[0] += gain
            if not fewest <= s.cases[0] <= most:
                break
        row = row + 1 if row + 1 < len(s.pairs) else 0
    return row
