"""Valued ERGMs as distributions to draw from."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine.random import generator, stream
from tiewise.engine.work import split
from tiewise.errors import DegenerateModelError, InputError
from tiewise.limits import MAX_TIE_VALUE
from tiewise.measures.graph import ValuedTies
from tiewise.models.advice import Trial
from tiewise.models.base import ValuedModel
from tiewise.models.ergm.valued.divergence import divergence
from tiewise.models.ergm.valued.graph import Ties
from tiewise.models.ergm.valued.posing import margins_of
from tiewise.models.ergm.valued.reference import read_reference
from tiewise.models.ergm.valued.sampler import ValuedSampler
from tiewise.models.ergm.valued.trial import valued_trial
from tiewise.models.random.ergm import read_coefficients
from tiewise.network import Network, analysable
from tiewise.results import Summary, Table
from tiewise.sampling.drawing import settle
from tiewise.sampling.target import Target

_GAP_STEPS = 8
"""The least steps for each tie between two draws. Where pairs change one at a time, they are twice as many."""
_RUNAWAY = "At these coefficients the values grow without limit, so the model is degenerate. Use weaker dependence."


@dataclass(frozen=True, eq=False)
class ValuedDistribution:
    """Draws graphs from a Target: directly where pairs are independent, and otherwise from chains."""

    sampler: ValuedSampler
    target: Target
    correlation_steps: float = 0.0
    """Given where the observed network is known to be typical of the target, so that chains need no warming up."""

    @property
    def is_direct(self) -> bool:
        return not (self.sampler.simulated.any() or self.sampler.size_is_fixed or self.target.tapered)

    @cached_property
    def chain_start(self) -> tuple[Ties, float]:
        sampler = self.sampler
        if self.correlation_steps:
            return sampler.start, self.correlation_steps
        chain = sampler.chain(self.target, sampler.start, stream(0))
        steps = settle(chain, max(sampler.sweep, sampler.space.net.n_nodes), _RUNAWAY)
        return chain.state, steps

    def draws(self, count: int, seed: int, unit: int) -> Iterator[Ties]:
        sampler = self.sampler
        if self.is_direct:
            fixed = sampler.ties[~sampler.space.is_free(sampler.ties)]
            for ties in sampler.margins.draws(self.target.theta, count, generator(seed, unit)):
                yield np.concatenate([fixed, ties])
            return
        start, steps = self.chain_start
        chain = sampler.chain(self.target, start, stream(seed, unit))
        gap = _GAP_STEPS * len(start) * (1 if sampler.size_is_fixed else 2) + 200
        for draw in range(count):
            chain.run(1 if draw else 3, int(max(steps, gap)))
            if chain.ran_away:
                raise DegenerateModelError(_RUNAWAY)
            yield chain.ties


class DrawsValues(ValuedModel):
    """What a fit and a model with given coefficients share."""

    network: Network

    @property
    @abstractmethod
    def distribution(self) -> ValuedDistribution: ...

    @property
    def template(self) -> Network:
        return self.network

    @property
    def signed(self) -> bool:
        return self.distribution.sampler.margins.reference.low < 0

    def units(self, count: int) -> list[int]:
        if self.distribution.is_direct:
            return super().units(count)
        _ = self.distribution.chain_start  # found once, here, and not by every unit
        return split(count, most_units=8, least_each=min(12, max(1, count // 2)))

    def valued_draws(self, count: int, seed: int, unit: int) -> Iterator[ValuedTies]:
        for ties in self.distribution.draws(count, seed, unit):
            yield ValuedTies(np.ascontiguousarray(ties[:, :2]), ties[:, 2].astype(float))

    def trial(self, terms: Sequence[str] | None) -> Trial:
        """Return the model's statistics together with those of further terms, for goodness of fit to try out."""
        return valued_trial(self.distribution.sampler.design, terms)


@dataclass(frozen=True, eq=False, repr=False)
class ValuedERGM(DrawsValues):
    """A valued exponential random graph model with given coefficients, on the nodes of a network.

    Args:
        network: Gives the nodes, and the values that any constraint holds.
        formula: The terms, as for ``tiewise.ergm`` with a reference.
        coef: A number for each coefficient in the formula's order, or a mapping by label.
        reference: As for ``tiewise.ergm``.
        constraints: As for ``tiewise.ergm``.

    >>> import tiewise as tw
    >>> model = tw.ValuedERGM(tw.Network.empty(20, directed=True), "sum + mutual", [-1, 1], "Poisson")
    >>> [net.valued for net in model.sample(2, seed=1)]
    ['weight', 'weight']

    Krivitsky (2012), Exponential-family random graph models for valued networks.
    """

    network: Network
    formula: str
    coef: Any
    reference: str = "Poisson"
    constraints: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "network", analysable(self.network, valued=True))
        sampler = self.distribution.sampler
        object.__setattr__(self, "coef", pd.Series(self.distribution.target.theta, sampler.names))

    @cached_property
    def distribution(self) -> ValuedDistribution:
        """Find room for the values, and start chains from a draw of the independent part."""
        net, reference = self.network, read_reference(self.reference)
        bind, largest = (
            partial(margins_of, formula=self.formula, reference=reference, constraints=self.constraints),
            100,
        )
        if self.constraints or len(net.forced):
            reference.check(net)
        margins = bind(net, largest=max(largest, net.tie_values.max(initial=0)))
        theta = read_coefficients(self.coef, margins.design.names).to_numpy()
        if not np.isfinite(theta).all() or not margins.space.n_pairs:
            raise InputError("A valued ERGM needs finite coefficients, and some pair that is free to vary.")
        if error := divergence(sampler := ValuedSampler(margins, margins.space, theta), theta):
            raise error
        if sampler.size_is_fixed:
            return ValuedDistribution(sampler, Target(theta))
        if sampler.simulated.any() and divergence(sampler, guide := theta * margins.exact):
            guide = -np.abs(guide) * np.array([role.growth > 0 for role in margins.design.roles])
        else:
            guide = theta * margins.exact
        while margins.overflows(guide):
            if (largest := 10 * largest) > MAX_TIE_VALUE:
                raise InputError(f"At these coefficients values pass the limit of {MAX_TIE_VALUE:,}. Lower them.")
            margins = bind(net, largest=largest)
        held = margins.design.ties_of(net)[~margins.space.is_free(net.pairs)]
        ties = np.concatenate([held, next(margins.draws(guide, 1, generator(0)))])
        drawn = net.with_values(ties[:, :2], ties[:, 2])
        margins = bind(drawn, largest=max(largest, ties[:, 2].max(initial=0)))
        return ValuedDistribution(ValuedSampler(margins, margins.space, guide), Target(theta))

    def to_frame(self) -> pd.DataFrame:
        words = self.distribution.sampler.design.words
        return pd.DataFrame({"meaning": words, "coefficient": self.coef}).rename_axis("term")

    def summary(self) -> Summary:
        constraints = [f"Constraints: {self.constraints}"] if self.constraints else []
        title = f"Valued ERGM with the reference {read_reference(self.reference)} and given coefficients"
        return Summary(title, [Table(self.to_frame()), *constraints])
