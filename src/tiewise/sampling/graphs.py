"""The Sampler of binary graphs, which every ERGM uses."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tiewise.engine.arrays import Mask, Vector
from tiewise.engine.random import Stream, generator
from tiewise.network import pairs as sets
from tiewise.network.pairs import Pairs
from tiewise.sampling.chain import GraphChain
from tiewise.sampling.constraints import row_degrees
from tiewise.sampling.controls import ControlPlan, PairControls
from tiewise.sampling.sampler import UNBOUNDED, Bounds, Sampler, room_to_grow
from tiewise.sampling.space import Space
from tiewise.sampling.target import Target, is_finite
from tiewise.terms.design import Design

_CELLS = 2_000_000
"""The most cells of change statistics that are computed to learn about all ties, or about all pairs."""
_LOOKS_PER_PAIR = 20
"""So many draws with replacement for each pair leave out next to none."""
_CLIQUE_NODES = 60, 200
"""The least and the most nodes of a planted clique. Between them, it has about twice the observed ties."""


@dataclass(frozen=True, eq=False)
class GraphSampler(Sampler):
    """A state is the array of a graph's free ties, and its size counts the fixed ties too."""

    space: Space
    aim: Vector | None = None
    """Statistics that stand for the data, in place of the network's own."""

    states_name, size_name = "networks", "ties"

    @property
    def names(self) -> list[str]:
        return self.space.design.names

    @property
    def start(self) -> Pairs:
        return self.space.free_ties

    @cached_property
    def observed(self) -> Vector:
        return self.space.design.statistics(self.space.net.pairs) if self.aim is None else self.aim

    @property
    def observed_size(self) -> int:
        return self.space.net.n_ties

    @property
    def n_units(self) -> int:
        return self.space.n_pairs

    @property
    def sweep(self) -> int:
        return self.space.sweep

    @property
    def simulated(self) -> Mask:
        return self.space.simulated

    @property
    def bounds(self) -> Bounds:
        space, missing = self.space, self.space.net.n_missing
        most = space.n_pairs if space.only and missing else room_to_grow(space.sweep // 2, space.n_pairs, missing)
        return 0, len(space.fixed_ties) + most

    def chain(self, target: Target, state: Pairs, rng: Stream, bounds: Bounds = UNBOUNDED) -> GraphChain:
        return GraphChain(self.space, target, state, rng, bounds)

    def changes(self) -> tuple[Vector, int]:
        stride = 1 + len(self.start) * (20 + len(self.names)) // _CELLS
        return self.space.design.rows(self.start[::stride]), stride

    def given_observed(self) -> Self | None:
        space = self.space.given_observed()
        return None if space is None else replace(self, space=space)

    def remedy(self, column: int) -> str:
        if form := self.space.design.owners[column].stable_form:
            return f"Replace it with its geometrically weighted form, {form}"
        return "Try a geometrically weighted form with another decay, or add terms for the attributes that group ties"

    @property
    def count_units(self) -> Vector:
        return np.array([term.statistics.unit for term in self.space.design.owners])

    @property
    def numeric(self) -> Mask:
        return self.space.design.numeric

    @property
    def unstable(self) -> Mask:
        return np.array([bool(term.stable_form) for term in self.space.design.owners])

    @property
    def size_is_fixed(self) -> bool:
        return bool(self.space.constraints.fixed)

    def distant_starts(self, target: Target) -> list[tuple[Pairs, int]]:
        emptied = [sets.no_pairs()] * (not self.space.constraints.floors.any())
        starts = [] if self.size_is_fixed else [*emptied, self._planted(target)]
        return [(ties, len(self.space.fixed_ties) + len(ties)) for ties in starts]

    def _planted(self, target: Target) -> Pairs:
        """Return the observed ties with a clique among the best-tied nodes of one group, as far as the space allows."""
        space, net = self.space, self.space.net
        degrees = np.bincount(net.pairs.ravel(), minlength=net.n_nodes)
        clique = space.clique(degrees, int(np.clip((2 * space.sweep) ** 0.5, *_CLIQUE_NODES)))
        clique = np.concatenate([space.listed[: len(space.listed) * space.only], clique])
        log_odds = space.strata.log_odds(target.theta, False)[space.strata.of(clique)]
        ties = sets.union(space.free_ties, clique[is_finite(log_odds) | (log_odds > 0)])
        caps = space.constraints.caps
        over = len(caps) and (row_degrees(net, np.concatenate([ties, space.fixed_ties])) > caps).any()
        return space.free_ties if over else ties

    def pseudo_likelihood(self, target: Target, state: Pairs) -> tuple[Vector, float]:
        space = self.space
        ties = np.concatenate([space.fixed_ties, state])
        rate = min(_LOOKS_PER_PAIR, _CELLS / space.strata.sizes.sum() / (10 + len(target.theta)))
        others = space.random_untied(ties, rate, generator(0))
        statistics = space.design.statistics(ties)
        tied, untied = (space.design.rows(pairs, ties) @ target.slope(statistics) for pairs in (state, others))
        return statistics, -np.logaddexp(0, -tied).sum() - np.logaddexp(0, untied).sum() / rate

    def controls(self, target: Target, along: Vector) -> PairControls | None:
        return self._control_plan.controls(target, along)

    @cached_property
    def _control_plan(self) -> ControlPlan:
        return ControlPlan(self.space)

    @property
    def decays(self) -> dict[int, float]:
        return self.space.design.decays

    def with_decays(self, decays: Mapping[int, float]) -> Self:
        return self._with_design(self.space.design.with_decays(decays))

    def with_probes(self, shift: float) -> Self:
        design = self.space.design
        shifted = design.with_decays({column: decay + shift for column, decay in design.decays.items()})
        probes = [
            replace(term, statistics=replace(term.statistics, decay=None), offset=True, start=len(self.names) + 2 * k)
            for k, term in enumerate(term for term in shifted.terms if term.statistics.decay is not None)
        ]
        return self._with_design(Design(design.net, (*design.terms, *probes)))

    def _with_design(self, design: Design) -> Self:
        return replace(self, space=replace(self.space, design=design))
