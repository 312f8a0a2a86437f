"""Add or remove one tie, where layers depend on each other within a dyad.

In a sparse network, a pair that is drawn by its odds is all but never one that another layer ties. So a share of the
candidates copy a tie to another layer, in either direction.
"""

from functools import cached_property
from typing import Any

import numpy as np

from tiewise.engine.compile import inline
from tiewise.engine.graph import has
from tiewise.engine.random import below, uniform
from tiewise.engine.record import Record
from tiewise.network import pairs as sets
from tiewise.network.interleaved import Interleaved
from tiewise.sampling.proposals.candidates import CandidatePairs, CandidateProposal, candidate_chance, draw_candidate
from tiewise.sampling.proposals.toggle import next_direction, next_tie, try_toggle
from tiewise.sampling.state import CLOCK, TIES, ChainState, can_add, stratum_of, tie_at
from tiewise.terms.definition import Generation

_SHARE, _LEAST_SHARE = 0.75, 0.05
"""Of the candidates, for each share of the observed ties that another layer has too; and at the least."""
_LEAST_WAY = 0.1
"""The least share of the copies that go either way."""


class OverlapState(Record):
    candidates: CandidatePairs
    layers: int
    copying: float
    reversing: float
    """The share of the candidates that are copies, and the share of those that go the other way."""


class ToggleAcrossLayers(CandidateProposal):
    """Go round the free ties as ``Toggle`` does, with those further candidates."""

    def suits(self) -> bool:
        space = self.space
        joined = any(term.generation is Generation.DYADIC and term.statistics.parts for term in space.design.terms)
        return isinstance(space.net, Interleaved) and joined and not space.constraints.fixed and not space.only

    @cached_property
    def _copying(self) -> float:
        net: Any = self.space.net
        ties = sets.union(sets.orient(net.pairs // net.n_layers, False) * net.n_layers + net.pairs % net.n_layers)
        counts = np.unique(sets.keys(ties // net.n_layers), return_counts=True)[1]
        return max(_SHARE * counts[counts > 1].sum() / max(len(ties), 1), _LEAST_SHARE)

    @cached_property
    def _reversing(self) -> float:
        """As in the data, where layers mostly agree in direction or mostly answer each other."""
        net: Any = self.space.net
        shifts = np.arange(1, net.n_layers)[:, None, None] + net.pairs % net.n_layers
        copies = (net.pairs - net.pairs % net.n_layers + shifts % net.n_layers).reshape(-1, 2)
        same, back = (1 + sets.contains(net.pairs, each).sum() for each in (copies, copies[:, ::-1]))
        return net.directed * float(np.clip(back / (same + back), _LEAST_WAY, 1 - _LEAST_WAY))

    def new_state(self, chain: ChainState) -> Record:
        net: Any = self.space.net
        shares = {"copying": self._copying, "reversing": self._reversing}
        return OverlapState(candidates=self.candidates, layers=net.n_layers, **shares)

    @staticmethod
    def steps(c: ChainState, own: OverlapState, until: int) -> None:
        while c.counters[CLOCK] < until:
            u = uniform(c.rng)
            present = next_direction(c)
            if present:
                i, j = next_tie(c)
            elif u < own.copying:
                i, j = _draw_copy(c, own)
            else:
                i, j = draw_candidate(c, own.candidates, (u - own.copying) / (1 - own.copying))
            if i != j and (present or can_add(c, i, j)):
                stratum = stratum_of(c, i, j)
                chance = candidate_chance(c, own.candidates, i, j, stratum, present)
                chance += own.copying * (_copy_chance(c, own, i, j, present) - chance)
                if try_toggle(c, i, j, stratum, present, chance):
                    return


@inline
def _draw_copy(c: ChainState, own: OverlapState) -> tuple[Any, Any]:
    """Draw a tie, another layer and any direction. Without a tie, the ends are equal."""
    if c.counters[TIES] == 0:
        return np.int64(0), np.int64(0)
    i, j = tie_at(c, below(c.rng, c.counters[TIES]))
    layer, other = i % own.layers, below(c.rng, own.layers - 1)
    shift = other + (other >= layer) - layer
    return (j + shift, i + shift) if uniform(c.rng) < own.reversing else (i + shift, j + shift)


@inline
def _copy_chance(c: ChainState, own: OverlapState, i: int, j: int, present: int) -> float:
    """Return the chance that ``_draw_copy`` draws a pair, in the graph without that pair's tie."""
    g, layer, ways = c.graph, i % own.layers, 0.0
    for shift in range(-layer, own.layers - layer):
        if shift:
            ways += (1 - own.reversing) * has(g, i + shift, j + shift) + own.reversing * has(g, j + shift, i + shift)
    return ways / (own.layers - 1) / max(c.counters[TIES] - present, 1)
