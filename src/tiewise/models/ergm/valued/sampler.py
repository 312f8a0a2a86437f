"""The Sampler of graphs with values."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from tiewise.engine.arrays import Mask, Vector
from tiewise.engine.random import Stream, generator
from tiewise.engine.scientific import logsumexp
from tiewise.models.ergm.valued.chain import ChainTables, ValuedChain
from tiewise.models.ergm.valued.changes import at_every_step, differences
from tiewise.models.ergm.valued.design import ValuedDesign
from tiewise.models.ergm.valued.graph import Ties
from tiewise.models.ergm.valued.margins import NEGLIGIBLE, Margins
from tiewise.network import pairs as sets
from tiewise.network.pairs import Pairs
from tiewise.sampling.sampler import UNBOUNDED, Bounds, Sampler
from tiewise.sampling.space import Space
from tiewise.sampling.target import Target

_CELLS = 2_000_000
"""The most changes that are computed to learn about all ties, or about all pairs."""
_CLIQUE_NODES = 60


@dataclass(frozen=True, eq=False)
class ValuedSampler(Sampler):
    """A state is the array of a graph's free ties with their steps. Its size is the sum of all ties' values."""

    margins: Margins
    space: Space
    guide: Vector
    """Coefficients at which the independent part is about as dense as the model, stratum by stratum."""

    states_name, size_name = "networks", "units of value"

    @property
    def design(self) -> ValuedDesign:
        return self.margins.design

    @property
    def names(self) -> list[str]:
        return self.design.names

    @cached_property
    def ties(self) -> Ties:
        """All observed ties. Where the reference lacks 0, free missing pairs have the value nearest to it."""
        net, reference = self.space.net, self.margins.reference
        filler = np.clip(0, reference.low, reference.high)
        unseen = net.missing if filler else sets.no_pairs()  # then every observed pair is listed too, as a tie
        filled = at_every_step(unseen[self.space.is_free(unseen)], [filler])
        return np.concatenate([self.design.ties_of(net), filled]).astype(np.int32)

    @cached_property
    def start(self) -> Ties:
        return self.ties[self.space.is_free(self.ties)]

    @cached_property
    def observed(self) -> Vector:
        return self.design.statistics(self.ties)

    @cached_property
    def observed_size(self) -> int:
        return int(np.abs(self.ties[:, 2]).sum())

    @property
    def n_units(self) -> int:
        return self.space.n_pairs

    @property
    def sweep(self) -> int:
        return self.space.sweep * (1 if self.size_is_fixed else 2)

    @property
    def simulated(self) -> Mask:
        return ~self.margins.exact

    @cached_property
    def bounds(self) -> Bounds:
        """2.5 times the data's total and ten standard deviations, of all pairs if as many more are missing."""
        net, values = self.space.net, np.abs(self.ties[:, 2]).astype(float)
        whole = 1 + 2 * net.n_missing / max(net.n_pairs, 1)
        return 0, int(whole * (2.5 * values.sum() + 10 * np.sqrt(values @ values + 1)))

    @cached_property
    def tables(self) -> ChainTables:
        return ChainTables.of(self.margins, self.space, self.ties, self.margins.tied(self.guide))

    def chain(self, target: Target, state: Ties, rng: Stream, bounds: Bounds = UNBOUNDED) -> ValuedChain:
        return ValuedChain(self.tables, target, state, rng, bounds)

    def changes(self) -> tuple[Vector, int]:
        """A count varies by about its square root, so each tie's part is divided by that."""
        ties = self.start[:: (stride := 1 + len(self.start) * (20 + len(self.names)) // _CELLS)]
        gains = -self.design.rows(self.ties, at_every_step(ties[:, :2], [0]))
        return gains / np.sqrt(np.abs(ties[:, 2:])), stride

    def given_observed(self) -> Self | None:
        space = self.space.given_observed()
        return None if space is None else replace(self, space=space)

    def _remedy(self, column: int) -> str:
        form = self.design.whole.owners[column].stable_form
        return getattr(self.design.roles[column], "remedy", form and f"Replace it with {form}, inside B()")

    def remedy(self, column: int) -> str:
        return self._remedy(column) or "Try another form of the term, or add terms for the attributes that group ties"

    @property
    def numeric(self) -> Mask:
        return self.design.whole.numeric

    @property
    def unstable(self) -> Mask:
        return np.array([bool(self._remedy(column)) for column in range(len(self.names))])

    @property
    def size_is_fixed(self) -> bool:
        return bool(self.space.constraints.fixed)

    def clique(self) -> Pairs:
        """Return the free pairs among the best-tied nodes of the largest group."""
        ends, values = self.ties[:, :2].ravel(), np.repeat(np.abs(self.ties[:, 2]), 2)
        return self.space.clique(np.bincount(ends, values, self.space.net.n_nodes), _CLIQUE_NODES)

    def distant_starts(self, target: Target) -> list[tuple[Ties, int]]:
        if self.size_is_fixed or self.margins.reference.low or not len(self.start):
            return []
        clique = self.clique()
        strong = at_every_step(clique, [int(np.quantile(self.start[:, 2], 0.9))])
        planted = np.concatenate([self.start[~sets.contains(clique, self.start)], strong]).astype(np.int32)
        fixed = self.observed_size - int(self.start[:, 2].sum())
        return [(ties, fixed + int(ties[:, 2].sum())) for ties in (planted[:0], planted)]

    def log_weight(self, state: Ties) -> float:
        return float(self.margins.log_weights[state[:, 2] + self.design.zero].sum())

    def pseudo_likelihood(self, target: Target, state: Ties) -> tuple[Vector, float]:
        space, ties = self.space, np.concatenate([self.tables.fixed_ties, state])
        statistics, most = self.design.statistics(ties), _CELLS // (100 + 10 * state[:, 2].max(initial=0))
        rate, stride = min(4, most / space.strata.sizes.sum()), 1 + len(state) // most
        others = space.random_untied(ties[:, :2], rate, generator(0))
        asked = np.concatenate([state[::stride], at_every_step(others, [0])])
        weights = np.where(asked[:, 2] != 0, stride, 1 / rate)
        log_chances = self.conditionals(target.slope(statistics), ties, asked[:, :2])
        return statistics, float(weights @ log_chances[np.arange(len(asked)), asked[:, 2] + self.design.zero])

    def conditionals(self, theta: Vector, ties: Ties, pairs: Pairs) -> Vector:
        """Return the log-probability of each level, as far as any matters, for each pair given all other ties."""
        design, log_weights = self.design, self.margins.log_weights
        count = min(max(self.margins.settled, 2 * ties[:, 2].max(initial=0) + 20), len(log_weights))
        changes, scores = design.holding(ties)[0], np.zeros((len(pairs), 0))
        while True:
            steps = np.arange(scores.shape[1], count) - design.zero
            more = differences(changes, at_every_step(pairs, steps), len(theta), theta).reshape(len(pairs), len(steps))
            scores = np.hstack([scores, more + log_weights[steps + design.zero]])
            if count == len(log_weights) or (scores[:, -1] < scores.max(axis=1) - NEGLIGIBLE / 2).all():
                return scores - logsumexp(scores, axis=1, keepdims=True)
            count = min(2 * count, len(log_weights))
