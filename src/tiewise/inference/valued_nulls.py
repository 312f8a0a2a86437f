"""What chance means for ties with values."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine import progress
from tiewise.engine.compile import inline, kernel
from tiewise.engine.random import below, generator, stream
from tiewise.engine.work import split
from tiewise.errors import InputError
from tiewise.limits import MAX_SHUFFLED_UNITS
from tiewise.measures.graph import ValuedTies
from tiewise.models.base import Model, ValuedModel
from tiewise.models.random.configuration import Configuration
from tiewise.models.random.fixed import FixedDyads, FixedTies
from tiewise.network import Network
from tiewise.network import pairs as sets
from tiewise.results import Summary
from tiewise.terms.products import search

_SHUFFLED = "The ties' values are dealt at random"
_DEALING = 1 << 20
"""The path of the streams that deal values, apart from those that draw the ties."""
_SWEEPS = 10
"""Between two draws, each unit of value is offered twice so many swaps."""


@dataclass(frozen=True, eq=False, repr=False)
class _ValuedNull(ValuedModel):
    network: Network
    said: str

    @property
    def description(self) -> str:
        return self.said

    @property
    def template(self) -> Network:
        return self.network

    def summary(self) -> Summary:
        return Summary("Random networks with values", [self.description])

    def to_frame(self) -> pd.DataFrame:
        return self.network.ties

    @property
    def held(self) -> sets.Pairs:
        """The ties that keep their values."""
        return self.network.forced

    @property
    def free(self) -> ValuedTies:
        return ValuedTies.of(self.network).without(self.held)

    def with_held(self, pairs: sets.Pairs, values: Any) -> ValuedTies:
        own = self.network.tie_values[sets.find(self.network.pairs, self.held)]
        return ValuedTies(np.concatenate([self.held, pairs]), np.concatenate([own, values]))


@dataclass(frozen=True, eq=False, repr=False)
class DealtValues(_ValuedNull):
    """The observed values, dealt to the ties of a binary model's draws, or to the observed ties."""

    ties: Model | None = None
    by_dyad: bool = False
    """Whether the two values of a mutual dyad stay together."""
    pooled: bool = False
    """Whether ties move between groups, and so their values too."""

    @cached_property
    def held(self) -> sets.Pairs:
        net = self.network
        masked = sets.both_ways(sets.union(net.impossible, net.forced)) if self.by_dyad else net.forced
        unanswered = net.unseen.holds(net.pairs[:, ::-1]) & self.by_dyad
        return net.pairs[sets.contains(masked, net.pairs) | unanswered]

    def units(self, count: int) -> list[int]:
        return super().units(count) if self.ties is None else self.ties.units(count)

    def valued_draws(self, count: int, seed: int, unit: int) -> Iterator[ValuedTies]:
        net, free, rng = self.network, self.free, generator(seed, unit, _DEALING)
        drawn = (net.pairs for _ in range(count)) if self.ties is None else self.ties.draws(count, seed, unit)
        for ties in drawn:
            pairs = sets.without(sets.canonical(ties, net.directed), self.held)
            values = np.empty(len(pairs))
            values[self._order(pairs, rng)] = free.values[self._order(free.pairs, rng)]
            yield self.with_held(pairs, values)

    def _order(self, pairs: sets.Pairs, rng: np.random.Generator) -> Any:
        """Return the ties by group in random order, with those of mutual dyads last and side by side."""
        back = sets.find(pairs, pairs[:, ::-1]) if self.by_dyad else np.full(len(pairs), -1)
        own, groups = rng.random(len(pairs)), self.network.group_codes[pairs[:, 0]] * (not self.pooled)
        return np.lexsort((own, np.where(back < 0, own, 1 + (own + own[back])), groups))


@dataclass(frozen=True, eq=False, repr=False)
class FixedStrengths(_ValuedNull):
    """Counts with each node's totals as observed. Independent Poisson counts with any actor effects give just this."""

    def __post_init__(self) -> None:
        values = self.free.values
        if (values % 1).any() or (values < 0).any() or values.sum() > MAX_SHUFFLED_UNITS:
            raise InputError(
                f"To hold the strengths, the values must be counts that sum to at most {MAX_SHUFFLED_UNITS:,}. Give "
                "another null, such as given='skeleton'."
            )

    def units(self, count: int) -> list[int]:
        return split(count, most_units=8, least_each=12)

    def valued_draws(self, count: int, seed: int, unit: int) -> Iterator[ValuedTies]:
        net, free, rng = self.network, self.free, stream(seed, unit)
        ends = np.repeat(free.pairs, free.values.astype(np.int64), axis=0)
        ends = ends[np.argsort(net.group_codes[ends[:, 0]], kind="stable")]
        bounds = np.searchsorted(net.group_codes[ends[:, 0]], np.arange(net.group_codes.max() + 2))
        barred = sets.union(net.listed_missing, net.impossible, net.forced)  # a non-respondent has no units to send
        barred_keys = sets.keys(barred if net.directed else sets.both_ways(barred))
        for draw in range(count):
            for _ in range(_SWEEPS * (1 if draw else 3)):
                progress.check()
                _swap_heads(ends, bounds, barred_keys, net.kind == "undirected", rng)
            found, counts = np.unique(sets.keys(sets.orient(ends, net.directed)), return_counts=True)
            yield self.with_held(sets.from_keys(found), counts)


@inline
def _is_open(barred: Any, i: int, j: int) -> bool:
    return i != j and search(barred, np.int64(0), len(barred), np.int64(i) << 32 | j) < 0


@kernel
def _swap_heads(ends: Any, bounds: Any, barred: Any, flips: bool, rng: Any) -> None:
    for group in range(len(bounds) - 1):
        for one in range(bounds[group], bounds[group + 1]):
            other = bounds[group] + below(rng, bounds[group + 1] - bounds[group])
            side = below(rng, 2) if flips else 1
            a, b, c, d = ends[one, 0], ends[one, 1], ends[other, 1 - side], ends[other, side]
            if one != other and _is_open(barred, a, d) and _is_open(barred, c, b):
                ends[one, 1], ends[other, side] = d, b


def _dealt(kind: Any, said: str) -> Callable[[Network], ValuedModel]:
    by_dyad, pooled = kind is FixedDyads, kind in (FixedTies, FixedDyads)
    return lambda net: DealtValues(net, said, kind and kind.fit(replace(net, valued=None)), by_dyad, pooled)


VALUED_NULLS: dict[str, Callable[[Network], ValuedModel]] = {
    "ties": _dealt(FixedTies, f"{_SHUFFLED} to all pairs."),
    "dyads": _dealt(FixedDyads, "The dyads, each with its two values, are dealt at random to all pairs of nodes."),
    "degrees": _dealt(Configuration, f"Each node keeps its number of ties. {_SHUFFLED} to the rewired ties."),
    "skeleton": _dealt(None, f"{_SHUFFLED} to the same ties."),
    "strengths": lambda net: FixedStrengths(net, "Each node keeps its totals, and each unit of them goes at random."),
}
