"""Are tied nodes more alike than chance would make them? Shuffle the attribute over the nodes, and compare."""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from math import log
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.arrays import Mask, Vector
from tiewise.engine.compile import kernel
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import InputError, choice
from tiewise.inference.chance import ALTERNATIVES, ChanceTest
from tiewise.inference.shuffle import Orders, Shuffler
from tiewise.measures import blocks
from tiewise.measures.graph import Counts, EdgeList, frozen, neighbours
from tiewise.network import Network, analysable
from tiewise.network.pairs import Pairs
from tiewise.network.prepare import take

_DRAWS, _FEWER_DRAWS, _LARGE = 10_000, 1_000, 100_000
"""By default, and from so many nodes plus ties."""


def homophily_test(
    net: Network,
    attribute: str,
    *,
    kind: str | None = None,
    strata: str | Sequence[str] | None = None,
    mode: int | None = None,
    alternative: str = "two-sided",
    draws: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> ChanceTest:
    """Test whether ties follow an attribute, keeping the network as it is and shuffling the attribute.

    Args:
        net: The network.
        attribute: The node attribute to shuffle.
        kind: ``"categorical"`` compares the density within categories with that between them. ``"numeric"`` compares
            the mean similarity of ties with that of all pairs. By default text, and whole numbers with at most 12
            distinct values, are categories.
        strata: Attributes to hold fixed: values are shuffled only among nodes that agree on them.
        mode: In a two-mode network, 1 or 2 to ask whether alike nodes of that mode share more partners. That is the
            default if only one mode has the attribute.
        alternative: ``"two-sided"``, ``"greater"`` or ``"less"``.
        draws: By default 10,000, and 1,000 on large networks. If the arrangements are no more than that, all are listed
            and the test is exact.
        seed: The same seed gives the same result, on any number of threads.
        threads, executor: Where the work runs: by default on every core; or on a process pool or a Dask cluster.

    Returns:
        The difference as ``observed``, with its ``draws`` and ``p_value``.

    Example:
        >>> import tiewise as tw
        >>> monks = tw.datasets.load("sampson").wave(3)
        >>> tw.homophily_test(monks, "group", seed=1).p_value < 0.001
        True
    """
    net, seed, runner = analysable(net), fix_seed(seed), Runner(threads, executor)
    alternative, mode = choice(alternative, "alternative", ALTERNATIVES), _mode(net, attribute, mode)
    net, ties = _one_mode(net, mode) if mode else (net, _Pairs(blocks.free_ties(net)))
    guess = "categorical" if blocks.looks_categorical(net.attribute(attribute)) else "numeric"
    categorical = choice(guess if kind is None else kind, "kind", ["categorical", "numeric"]) == "categorical"
    values = net.categories(attribute)[0].astype(float) if categorical else net.numbers(attribute)
    if not np.ptp(values):
        raise InputError(f"Every node has the same {attribute!r}, so there is nothing to shuffle. Choose another.")
    values = values if categorical else (values - values.min()) / np.ptp(values)
    statistic, shuffler = _Alikeness.of(net, ties, values, categorical), Shuffler.of(net, strata)
    if np.isnan(observed := statistic(shuffler.identity)[0]):
        lacking = "observed pairs both within and between its categories" if categorical else "at least one free tie"
        raise InputError(f"A test of {attribute!r} needs {lacking}. Check the attribute, and the network's ties.")
    cost = ties.cost + sum(part.cost for _, part in statistic.unobserved)
    draws = (_DRAWS if cost + net.n_nodes < _LARGE else _FEWER_DRAWS) if draws is None else whole(draws, "draws")
    if exact := shuffler.log_arrangements(values) <= log(draws + 0.5):
        drawn = np.concatenate([statistic.of_values(batch) for batch in shuffler.arrangements(values)])
    else:
        drawn = shuffler.apply(statistic, cost, draws, seed, runner)
    return ChanceTest.of(
        observed,
        drawn,
        _notes(net, attribute, categorical, guessed=kind is None),
        title=f"Permutation test of homophily by {attribute}",
        methods="Homophily was tested by permuting the attribute over the actors (Hubert and Schultz, 1976).",
        statistic=_STATISTICS[categorical, bool(mode)].format(attribute),
        null=f"The network stays as it is, and {attribute} is shuffled over the nodes{shuffler.within}.",
        alternative=alternative,
        exact=exact,
        seed=seed,
    )


_STATISTICS = {
    (True, False): "density within {} less between",
    (True, True): "shared partners within {} less between",
    (False, False): "similarity in {} of ties less of all pairs",
    (False, True): "similarity in {} of nodes that share a partner less of all",
}


@dataclass(frozen=True)
class _Pairs:
    """Listed pairs."""

    pairs: Pairs

    @property
    def count(self) -> int:
        return len(self.pairs)

    cost = count

    def gaps(self, rows: Vector, categorical: bool) -> Vector:
        """Return the sum of the pairs' gaps under each row of values."""
        sums = np.empty(len(rows))
        _sum_gaps(rows, frozen(self.pairs), sums)
        return sums


@dataclass(frozen=True)
class _Sharing:
    """The pairs of one mode, once for each partner that they share. They can be far too many to list."""

    starts: Counts
    partners: NDArray[np.int32]
    """Those of node ``i`` are ``partners[starts[i]:starts[i + 1]]``."""

    @cached_property
    def count(self) -> float:
        sizes = np.bincount(self.partners)
        return float(sizes @ (sizes - 1) / 2)

    @property
    def cost(self) -> int:
        return len(self.partners)

    def gaps(self, rows: Vector, categorical: bool) -> Vector:
        sums, met = np.empty(len(rows)), np.empty((self.partners.max(initial=0) + 1, 3))
        _sum_shared_gaps(rows, np.argsort(rows, axis=1), self.starts, self.partners, categorical, met, sums)
        return sums


@dataclass(frozen=True)
class _Alikeness:
    """The statistic, from sums of a pair's gap: 1 between categories, or the absolute difference of numbers."""

    values: Vector
    categorical: bool
    ties: _Pairs | _Sharing
    unobserved: list[tuple[int, _Pairs | _Sharing]]
    """Sets of pairs, each with a sign, that add up to those that were not observed and free."""
    n_pairs: int
    all_gaps: float
    """The sum over all pairs, unobserved ones included, which no permutation changes."""

    @classmethod
    def of(cls, net: Network, ties: _Pairs | _Sharing, values: Vector, categorical: bool) -> "_Alikeness":
        total = _gaps_within(net.group_codes, values, categorical) * (1 + net.directed)
        total -= _gaps_within(net.cells, values, categorical) if net.two_mode else 0
        unobserved = [(1, _Pairs(blocks.listed_fixed(net))), *_unanswered(net)]
        return cls(values, categorical, ties, unobserved, net.n_pairs, total)

    def __call__(self, orders: Orders) -> Vector:
        return self.of_values(self.values[orders])

    def of_values(self, rows: Vector) -> Vector:
        tied = self.ties.gaps(rows, self.categorical)
        apart = self.all_gaps - sum(sign * part.gaps(rows, self.categorical) for sign, part in self.unobserved)
        with np.errstate(divide="ignore", invalid="ignore"):
            if self.categorical:
                return (self.ties.count - tied) / (self.n_pairs - apart) - tied / apart
            return apart / self.n_pairs - tied / self.ties.count


def _unanswered(net: Network) -> list[tuple[int, _Pairs | _Sharing]]:
    """Return the pairs that non-respondents send, as sums and differences of all the pairs inside sets of nodes."""
    if not len(net.nonrespondents):
        return []
    silent, everyone = net.unseen.silent, net.present

    def inside(nodes: Mask, cells: NDArray[np.integer] = net.group_codes) -> _Sharing:
        return _Sharing(np.append(0, np.cumsum(nodes)), cells[nodes].astype(np.int32))

    within_modes = [(-1, inside(everyone, net.cells)), (1, inside(~silent, net.cells))] if net.two_mode else []
    return [(1, inside(everyone)), (-1, inside(~silent)), *[(1, inside(silent))] * net.directed, *within_modes]


def _gaps_within(cells: NDArray[np.integer], values: Vector, categorical: bool) -> float:
    """Sum the gaps of the unordered pairs inside each cell, by sorting."""
    order = np.lexsort((values, cells))
    cells, values = cells[order], values[order]
    below = np.arange(1, len(cells) + 1) - np.searchsorted(cells, cells)
    above, steps = np.bincount(cells)[cells] - below, np.diff(values, append=0)
    if not categorical:
        return float((below * above) @ steps)
    ends = np.flatnonzero((steps != 0) | (above == 0))
    return float(np.diff(ends, prepend=-1) @ above[ends])


def _mode(net: Network, attribute: str, mode: int | None) -> int | None:
    if not net.two_mode:
        if mode is not None:
            raise InputError("mode is for two-mode networks. Leave it out.")
        return None
    known = [part.any() for part in np.split(blocks.known_values(net, attribute).notna().to_numpy(), [net.first_mode])]
    return whole(mode, "mode", 1, 2) if mode is not None else None if all(known) else 1 + int(known[1])


def _one_mode(net: Network, mode: int) -> tuple[Network, _Sharing]:
    """Return one mode's nodes, and their partners."""
    if blocks.is_masked(net):
        raise InputError(
            "Shared partners cannot be counted with missing, impossible or forced pairs. Drop the nodes concerned, or "
            f"use cug_test with b{mode}nodematch."
        )
    low, high = (0, net.first_mode) if mode == 1 else (net.first_mode, net.n_nodes)
    starts, ends = neighbours(EdgeList.of(net))
    partners = ends[starts[low] : starts[high]] - np.int32(net.first_mode * (mode == 1))
    return take(replace(net, first_mode=0), np.arange(low, high)), _Sharing(
        starts[low : high + 1] - starts[low], partners
    )


def _notes(net: Network, attribute: str, categorical: bool, guessed: bool) -> list[str]:
    notes = [] if categorical else ["Similarity is 1 less the absolute difference over the attribute's range."]
    if guessed and net.attribute(attribute).dtype.kind in "iuf":
        treated, other = ("categories", "numeric") if categorical else ("a number", "categorical")
        notes.append(f"{attribute} is treated as {treated}. To change that, give kind={other!r}.")
    if blocks.is_masked(net):
        notes.append("Missing, impossible and forced pairs are left out, and stay where they are in the network.")
    return notes


@kernel
def _sum_gaps(rows: Any, pairs: Any, sums: Any) -> None:
    """Codes of different categories lie at least 1 apart, and numbers come scaled to a range of 1."""
    for row in range(len(rows)):
        values, total = rows[row], 0.0
        for pair in range(len(pairs)):
            total += min(1.0, abs(values[np.uint32(pairs[pair, 0])] - values[np.uint32(pairs[pair, 1])]))
        sums[row] = total


@kernel
def _sum_shared_gaps(
    rows: Any, rising: Any, starts: Any, partners: Any, categorical: bool, met: Any, sums: Any
) -> None:
    """Take the nodes by rising value, so that a partner need only keep the gaps from its latest node to the rest."""
    count, latest, gaps = 0, 1, 2
    for row in range(len(rows)):
        total = 0.0
        for partner in range(len(met)):
            met[partner, count] = met[partner, latest] = met[partner, gaps] = 0.0
        for node in rising[row]:
            value = rows[row, node]
            for tie in range(starts[node], starts[node + 1]):
                own = met[partners[tie]]
                if not categorical:
                    own[gaps] += own[count] * (value - own[latest])
                elif value != own[latest]:
                    own[gaps] = own[count]
                total += own[gaps]
                own[count], own[latest] = own[count] + 1, value
        sums[row] = total
