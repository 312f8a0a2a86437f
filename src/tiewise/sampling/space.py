"""A sample space: which pairs may change, and the tables by which a sampler reaches them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.formula.calls import Call
from tiewise.network import Network
from tiewise.network import pairs as sets
from tiewise.network.masks import exists
from tiewise.network.pairs import Pairs
from tiewise.sampling.constraints import Constraints
from tiewise.sampling.strata import Strata, sort_pairs
from tiewise.terms.changes import Tables
from tiewise.terms.definition import Generation
from tiewise.terms.design import Design, Term, build
from tiewise.terms.products import Product, entries, pack

SAMPLER_STRATA = 250_000
"""The most strata of a chain: their tables are made anew for every target."""
_MARKED_EACH = 20
"""The most marked pairs for each node and tie, which keeps memory in proportion to the network."""


@dataclass(frozen=True, eq=False)
class Space:
    """A design, and the graphs over which it is a distribution.

    The free pairs are those of open strata: either all but the ``listed`` ones, or ``only`` those and the strata of
    non-respondents.
    """

    design: Design
    constraints: Constraints
    strata: Strata
    listed: Pairs
    only: bool

    @classmethod
    def of(cls, design: Design, constraints: Constraints, most_strata: int = SAMPLER_STRATA) -> "Space":
        strata, net = sort_pairs(design, constraints.blocks, most_strata), design.net
        # What is held fixed is not known for the missing pairs, so then they are left out, and count as no ties.
        masked = sets.union(net.impossible, net.forced, *[net.listed_missing] * bool(constraints.fixed))
        if constraints.fixed:
            strata = replace(strata, open=strata.open & ~strata.unseen)
        listed = masked if constraints.only is None else sets.without(constraints.only, masked)
        return cls(design, constraints, strata, listed[strata.open[strata.of(listed)]], constraints.only is not None)

    @property
    def net(self) -> Network:
        return self.design.net

    @cached_property
    def whole(self) -> NDArray[np.bool_]:
        """Which strata are free but for their listed pairs."""
        return self.strata.open & (self.strata.unseen | (not self.only))

    def is_free(self, pairs: Pairs) -> NDArray[np.bool_]:
        strata = self.strata.of(pairs)
        return (strata >= 0) & self.strata.open[strata] & (sets.contains(self.listed, pairs) != self.whole[strata])

    @cached_property
    def listed_free(self) -> Pairs:
        """The free pairs outside whole strata."""
        return self.listed[~self.whole[self.strata.of(self.listed)]]

    def given_observed(self) -> "Space | None":
        """Return the graphs that agree with every observed pair, or None if there is just one."""
        missing = self.net.listed_missing[self.is_free(self.net.listed_missing)]
        used = self.strata.unseen | (np.bincount(self.strata.of(missing), minlength=len(self.sizes)) > 0)
        strata = replace(self.strata, open=self.strata.open & used)
        listed = sets.union(missing, self.listed[strata.unseen[strata.of(self.listed)]])
        return replace(self, strata=strata, listed=listed, only=True) if self.n_missing else None

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """The number of free pairs of each stratum."""
        listed = np.bincount(self.strata.of(self.listed), minlength=len(self.strata.sizes))
        return np.where(self.whole, self.strata.sizes - listed, listed)

    @cached_property
    def n_missing(self) -> int:
        """The number of free pairs that were not observed."""
        return int(self.is_free(self.net.listed_missing).sum() + self.sizes[self.strata.unseen].sum())

    @cached_property
    def n_pairs(self) -> int:
        return int(self.sizes.sum())

    @cached_property
    def fixed_ties(self) -> Pairs:
        return self.net.pairs[~self.is_free(self.net.pairs)]

    @cached_property
    def free_ties(self) -> Pairs:
        return self.net.pairs[self.is_free(self.net.pairs)]

    @property
    def sweep(self) -> int:
        """The steps in which each free tie is proposed for removal about once: the unit of a chain's length."""
        ties = len(self.free_ties) or min(self.n_pairs, self.n_pairs * self.net.n_ties // max(self.net.n_pairs, 1))
        return 2 * ties + 20

    def clique(self, scores: NDArray[Any], size: int) -> Pairs:
        """Return the free pairs among so many nodes of the largest group, those with the highest scores."""
        net = self.net
        nodes = np.flatnonzero(net.group_codes == np.bincount(net.group_codes).argmax())
        nodes = nodes[np.argsort(-scores[nodes], kind="stable")]
        if net.two_mode:
            nodes = np.concatenate([nodes[nodes < net.first_mode][: size // 2], nodes[nodes >= net.first_mode]])
        tails, heads = np.meshgrid(nodes[:size], nodes[:size])
        pairs = sets.canonical(np.column_stack([tails[tails != heads], heads[tails != heads]]), net.directed)
        return pairs[self.is_free(pairs)]

    def random_untied(self, ties: Pairs, rate: float, rng: np.random.Generator) -> Pairs:
        """Return each free pair that is none of the ties a Poisson number of times, with this mean."""
        pairs = sets.orient(self.strata.random_pairs(rng.poisson(rate * self.strata.sizes), rng), self.net.directed)
        return sets.without(pairs[self.is_free(pairs)], sets.canonical(ties, directed=True))

    @cached_property
    def tables(self) -> Tables:
        """What the sampler computes pair by pair."""
        return self.design.tables([product for term in self.strata.left_out for product in self.design.products(term)])

    @cached_property
    def simulated(self) -> NDArray[np.bool_]:
        """Which statistics are left out of the dyadic model that has an exact likelihood."""
        hard = {term.start for term in self.strata.left_out if term not in self.sparse_terms}
        return np.array([bool(term.statistics.parts) or term.start in hard for term in self.design.owners])

    @cached_property
    def sparse_terms(self) -> dict[Term, list[Any]]:
        """The left-out terms that are 0 outside lists of pairs: sparse covariates, and matches in small categories."""
        most = _MARKED_EACH * (self.net.n_nodes + self.net.n_ties)
        lists = {term: [each.support(most) for each in term.statistics.products] for term in self.strata.left_out}
        return {term: found for term, found in lists.items() if all(pairs is not None for pairs in found)}

    @cached_property
    def sparse_products(self) -> list[Product]:
        return [product for term in self.sparse_terms for product in self.design.products(term)]

    @cached_property
    def marked(self) -> Pairs:
        """The pairs on those lists, which differ from the rest of their strata."""
        listed = np.concatenate([sets.no_pairs(), *(pairs for found in self.sparse_terms.values() for pairs in found)])
        pairs = sets.canonical(listed, self.net.directed)
        return pairs[exists(self.net, pairs)]

    def sparse_entries(self, pairs: Pairs) -> tuple[NDArray[np.int32], NDArray[np.float64]]:
        """Return, for each pair and sparse product, the statistic and what a tie adds to it."""
        return entries(pack(self.sparse_products, self.net.n_nodes), pairs)

    @cached_property
    def structure(self) -> tuple[float, float]:
        """The shares of ties that close a two-path and that are returned, where the model may favour that.

        They are the observed ones, but not so small that a chain could not find more.
        """
        net, ties = self.net, self.free_ties[:: 1 + len(self.free_ties) // 5000]
        if not self.whole.any() or net.two_mode or self.constraints.fixed == "idegrees":
            return 0.0, 0.0
        closing = any(term.generation is Generation.CIRCUIT or term.triadic for term in self.design.terms)
        closed = np.count_nonzero(_two_paths(net, ties)) if closing else 0
        returned = np.count_nonzero(sets.contains(net.pairs, ties[:, ::-1]))
        shares = np.maximum(np.array([closed, returned]) / max(len(ties), 1), [0.1, 0.2])
        return shares[0] * closing, shares[1] * self.strata.reciprocal.any()


def _two_paths(net: Network, pairs: Pairs) -> NDArray[np.float64]:
    return build(net, (Call("shared_partners"),), predictors=True).rows(pairs)[:, 0]
