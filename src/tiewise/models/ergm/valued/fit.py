"""A fitted valued ERGM."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine.arrays import Vector
from tiewise.engine.random import generator, stream
from tiewise.errors import InputError, some
from tiewise.estimation.problem import Problem
from tiewise.models import prediction
from tiewise.models.ergm.fit import constraint_space, missing_note
from tiewise.models.ergm.nesting import contains_rows
from tiewise.models.ergm.valued.changes import at_every_step, differences
from tiewise.models.ergm.valued.design import build_valued
from tiewise.models.ergm.valued.model import DrawsValues, ValuedDistribution
from tiewise.models.ergm.valued.posing import pose_values
from tiewise.models.ergm.valued.reference import read_reference
from tiewise.models.ergm.valued.sampler import ValuedSampler
from tiewise.models.ergm.valued.terms import SUM
from tiewise.models.fit import require_same_statistics, wald_frame
from tiewise.models.likelihood import LikelihoodFit, graph_space
from tiewise.models.random.space import PairBlocks
from tiewise.models.scale import Scale
from tiewise.network import Network
from tiewise.network import pairs as sets
from tiewise.network.masks import exists
from tiewise.network.pairs import Pairs
from tiewise.sampling.target import Target

_CELLS = 5_000_000
"""The most changes of statistics that are held at once."""
_ALL_PAIRS = 50_000
"""Past so many untied pairs, a sample of that size stands for them."""


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ValuedFit(LikelihoodFit, DrawsValues):
    """A valued ERGM at its maximum likelihood estimate, as ``tiewise.ergm`` returns it given a ``reference``.

    >>> import tiewise as tw
    >>> net = tw.Network.from_ties([("a", "b", 4), ("b", "c", 2)], directed=False)
    >>> tw.ergm(net, "sum", reference="Poisson").predict()["expected"].round(6).tolist()
    [2.0, 2.0, 2.0]

    Krivitsky (2012), Exponential-family random graph models for valued networks.
    """

    network: Network
    reference: str
    constraints: str | None
    observed: pd.Series
    """The observed statistics, with missing pairs at the possible value nearest to 0."""
    target: Target

    odds_ratios = prediction.odds_ratios
    probability = prediction.probability

    @cached_property
    def problem(self) -> Problem[ValuedSampler]:
        net, reference = self.network, read_reference(self.reference)
        offsets = build_valued(net, self.formula, reference.levels(net.tie_values.max(initial=0))).offsets
        problem = pose_values(net, self.formula, reference, self.constraints, self.coef[offsets])
        require_same_statistics(self.observed, problem.sampler.names, problem.observed)
        return problem

    @cached_property
    def distribution(self) -> ValuedDistribution:
        return ValuedDistribution(self.problem.sampler, self.target, self.correlation_steps)

    @property
    def title(self) -> str:
        return f"Valued ERGM with the reference {self.reference}"

    @property
    def notes(self) -> list[str]:
        notes = [f"Constraints: {self.constraints}, for the ties of each value."] * bool(self.constraints)
        if len(infinite := self.coef.index[np.isinf(self.coef)]):
            notes.append(
                f"There is no finite estimate for {some(infinite, 12)}: the data are as extreme in these terms as any "
                "network can be. The rest is fitted to the values that they leave open."
            )
        return notes + missing_note(self.network, self.constraints) + super().notes

    @property
    def methods(self) -> str:
        held = f" and the constraints {self.constraints}" * bool(self.constraints)
        model = f"A valued exponential random graph model (Krivitsky, 2012) with the reference {self.reference}{held}"
        return f"{model} was {self.estimation_methods}"

    def scale_of(self, term: str) -> Scale | None:
        """Only where pairs are plain Poisson counts is a coefficient a change in the log of the expected value."""
        plain = self.reference == "Poisson" and set(self.problem.sampler.design.roles) == {SUM}
        return Scale.of_family("poisson", None) if plain and self.exact else None

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {name: getattr(self, name) for name in ["reference", "constraints", "observed"]}

    def sample_space(self) -> dict[str, Any]:
        return graph_space(self.network) | constraint_space(self.constraints) | {"values": self.network.tie_values}

    def contains(self, other: "ValuedFit") -> bool:
        if self.reference != other.reference:
            return False
        sampler, rng = self.problem.sampler, generator(0)
        pairs, levels = self._rows()[0], np.flatnonzero(np.isfinite(sampler.margins.log_weights))
        pairs = np.tile(pairs, (1 + 1000 // len(pairs), 1))
        steps = rng.choice(levels[: sampler.margins.settled + 2 * sampler.ties[:, 2].max(initial=0) + 10], len(pairs))
        changed = np.column_stack([pairs, steps - sampler.design.zero])
        sides = [(fit.problem.sampler.design, fit.coef) for fit in (other, self)]
        inner, outer = ((x.rows(sampler.ties, changed), np.where(x.offsets, coef, np.nan)) for x, coef in sides)
        return contains_rows(*inner, *outer)

    # A pair's value, given all others

    def predict(self, pairs: Any = None) -> pd.DataFrame:
        """Return the ``expected`` value, and the ``probability`` of one other than 0, for some or all pairs.

        Each is conditional on all other pairs as observed. ``tie`` has the observed value, or NaN if it is missing.
        """
        net, sampler = self.network, self.problem.sampler
        ends = prediction.every_pair(net) if pairs is None else net.pair_positions(pairs)
        known = sets.orient(ends, net.directed)
        values = np.append(net.tie_values, 0)[sets.find(net.pairs, known)]
        free = np.flatnonzero(exists(net, known))
        free, expected, tied = free[sampler.space.is_free(known[free])], values.copy(), 1.0 * (values != 0)
        for part, chances in self._chances(known[free], 1):
            expected[free[part]] = chances @ sampler.design.levels[: chances.shape[1]]
            tied[free[part]] = np.delete(chances, sampler.design.zero, axis=1).sum(axis=1)
        values[net.unseen.holds(known)] = np.nan
        labels = {"from": net.labels[ends[:, 0]], "to": net.labels[ends[:, 1]]}
        return pd.DataFrame(labels | {"tie": values, "expected": expected, "probability": tied})

    def marginal_effects(self, level: float = 0.95) -> pd.DataFrame:
        """Return the slope of a pair's conditional expected value in each term, averaged over the observed pairs.

        For a term with a form, the slope is in the covariate that multiplies the form. For one that joins values, it is
        in what each unit of the pair's value adds to the statistic. Errors come from the delta method.
        """
        sampler, theta, (pairs, weights) = self.problem.sampler, self.target.theta, self._rows()
        design, changes = sampler.design, sampler.design.holding(sampler.ties)[0]
        kinds = [role if callable(role) else None for role in design.roles]
        forms, place = list(dict.fromkeys(kinds)), np.array([list(dict.fromkeys(kinds)).index(x) for x in kinds])
        slopes, curvatures = np.zeros(len(forms)), np.zeros((len(forms), len(theta)))
        for part, chances in self._chances(pairs, len(theta)):
            values, share = design.levels[: chances.shape[1]], weights[part, None] / weights.sum()
            rows = differences(changes, at_every_step(pairs[part], values), len(theta))
            for f, shape in enumerate(values if form is None else form(values) for form in forms):
                products = (values - (chances @ values)[:, None]) * (shape - (chances @ shape)[:, None])
                covariances = (chances * products).sum(axis=1, keepdims=True)
                slopes[f] += (share * covariances).sum()
                curvatures[f] += (share * chances * (products - covariances)).ravel() @ rows
        estimated = (self.se > 0).to_numpy()
        gradient = (np.diag(slopes[place]) + theta[:, None] * curvatures[place])[np.ix_(estimated, estimated)]
        variances = (gradient @ self.cov.to_numpy()[np.ix_(estimated, estimated)] * gradient).sum(axis=1)
        effects = pd.Series(slopes[place] * theta, self.coef.index, name="effect")[estimated]
        return wald_frame(effects, np.sqrt(variances), self.df[estimated], level)

    def _rows(self) -> tuple[Pairs, Vector]:
        """Return the observed free pairs, or the ties and a sample of the rest, with how many each stands for."""
        net = self.network
        untied = PairBlocks.of(net, net.pairs, net.listed_missing, net.impossible, answered=True)
        chance = min(_ALL_PAIRS / max(untied.size, 1), 1)
        pairs = np.concatenate([net.pairs, untied.scatter(chance, stream(self.seed or 0))])
        free = self.problem.sampler.space.is_free(pairs)
        return pairs[free], np.where(np.arange(len(pairs)) < net.n_ties, 1, 1 / chance)[free]

    def _chances(self, pairs: Pairs, width: int) -> Iterator[tuple[slice, Vector]]:
        """Yield stretches of some free pairs, each with its pairs' chances by level."""
        sampler = self.problem.sampler
        if sampler.size_is_fixed:
            raise InputError(
                f"With {self.constraints} fixed, the other pairs decide a pair's value, so it has no conditional "
                "distribution. Read the odds_ratios(), or average the pair's values in fit.sample(n)."
            )
        levels = max(sampler.margins.settled, 4 * sampler.ties[:, 2].max(initial=0) + 40)
        theta, size = self.target.slope(self.observed.to_numpy()), 1 + _CELLS // (levels * (width + 4))
        for part in (slice(start, start + size) for start in range(0, len(pairs), size)):
            yield part, np.exp(sampler.conditionals(theta, sampler.ties, pairs[part]))
