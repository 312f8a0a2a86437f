"""QAP correlation (Hubert and Schultz, 1976): do two relations on the same nodes go together?"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import sparse

from tiewise.engine.arrays import Mask, Vector
from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import InputError, choice
from tiewise.inference.chance import ALTERNATIVES, ChanceTest
from tiewise.inference.shuffle import Orders, Shuffler
from tiewise.measures.blocks import free_ties, listed_fixed
from tiewise.network import Network, analysable
from tiewise.network.base import with_missing
from tiewise.network.masks import exists, with_ties
from tiewise.network.pairs import Pairs, contains, no_pairs

_DENSE_CELLS = 4_000_000


def qap_correlation(
    net: Network,
    other: Any,
    *,
    strata: str | Sequence[str] | None = None,
    alternative: str = "two-sided",
    draws: int = 1000,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> ChanceTest:
    """Test the correlation over pairs between a network and another relation, by permuting the other's nodes.

    Pairs that are missing, impossible or forced in either are left out, and the other's follow their nodes.

    Args:
        net: The network. Its ties may have values.
        other: A Network on the same labels, the name of a dyadic covariate, or a matrix.
        strata: Attributes to hold fixed: nodes are shuffled only among those that agree on them.
        alternative: ``"two-sided"``, ``"greater"`` or ``"less"``.
        draws: The number of permutations.
        seed: The same seed gives the same result, on any number of threads.
        threads, executor: Where the work runs: by default on every core; or on a process pool or a Dask cluster.

    Returns:
        The correlation as ``observed``, with its ``draws`` and ``p_value``.

    Example:
        >>> import tiewise as tw
        >>> waves = tw.datasets.load("sampson")
        >>> round(tw.qap_correlation(waves.wave(1), waves.wave(3), seed=1).observed, 2)
        0.55

    References:
        Hubert and Schultz (1976), Quadratic assignment as a general data analysis strategy, British Journal of
        Mathematical and Statistical Psychology 29.
    """
    seed, runner, draws = fix_seed(seed), Runner(threads, executor), whole(draws, "draws")
    alternative = choice(alternative, "alternative", ALTERNATIVES)
    joined = _joined(net, other)
    net, values = with_values(joined)
    unasked = other.labels[other.nonrespondents] if isinstance(other, Network) else []
    silent = net.labels.isin(joined.labels[joined.positions(unasked)])
    statistic = _Correlation.of(net, values, net.covariates["other"], silent)
    shuffler = Shuffler.of(net, strata)
    if not np.isfinite(observed := statistic(shuffler.identity)[0]):
        raise InputError("One relation is the same on all pairs observed in both, so they have no correlation.")
    return ChanceTest.of(
        observed,
        shuffler.apply(statistic, len(statistic.pairs), draws, seed, runner),
        title="QAP correlation",
        methods="The correlation was tested by the quadratic assignment procedure (Hubert and Schultz, 1976).",
        statistic="correlation over pairs",
        null=f"Both relations keep their structure, and the nodes of one are shuffled{shuffler.within}.",
        alternative=alternative,
        seed=seed,
    )


def with_values(net: Network) -> tuple[Network, Vector]:
    """Return a network that may be valued as a binary one, and each tie's value."""
    net = analysable(net, valued=True)
    return replace(net, valued=None), net.tie_values


def _joined(net: Network, other: Any) -> Network:
    """Return the network with the other relation as its only covariate, NaN where a respondent's pair is unknown."""
    if not isinstance(net, Network):
        return analysable(net)
    if isinstance(other, str):
        return replace(net, covariates={"other": net.covariates[choice(other, "The covariate", net.covariates)]})
    if isinstance(other, Network):
        if (other.kind, other.n_nodes) != (net.kind, net.n_nodes):
            raise InputError(
                f"One network is {net.kind} with {net.n_nodes:,} nodes, the other {other.kind} with {other.n_nodes:,}. "
                "Make them agree with symmetrise or subset."
            )
        if not np.array_equal(*(_first_of_cell(each, net) for each in (net, other))):
            raise InputError("The two networks differ in their groups or modes. Give both the same.")
        net = net.mark(absent=~net.present | np.isin(np.arange(net.n_nodes), net.positions(other.labels[other.absent])))
        other = with_missing(with_ties(other, free_ties(other)), listed_fixed(other))
    return replace(net, covariates={}).with_covariates(other=other)


def _first_of_cell(net: Network, like: Network) -> Any:
    """Name each node's group and mode by its first member, in the node order of ``like``."""
    _, first, cell = np.unique(net.cells[net.positions(like.labels)], return_index=True, return_inverse=True)
    return first[cell]


@dataclass(frozen=True)
class _Unanswered:
    """The pairs that a non-respondent of either relation sends, which are summed by nodes and never listed."""

    net: Network
    silent: Mask
    """The other relation's non-respondents."""
    tables: list[Any]
    """Of the other relation, with each pair once: where it is unknown, its values, and their squares."""
    margins: Vector
    """The sums of those tables over the pairs that each node sends."""

    @classmethod
    def of(cls, net: Network, silent: Mask, ends: Pairs, cells: Vector) -> "_Unanswered":
        layers = np.isnan(cells) * 1.0, np.nan_to_num(cells), np.nan_to_num(cells) ** 2
        tables = [sparse.csr_array((x[x != 0], tuple(ends[x != 0].T)), (net.n_nodes,) * 2) for x in layers]
        margins = np.column_stack([x.sum(axis=1) + (not net.directed) * x.sum(axis=0) for x in tables])
        return cls(replace(net, covariates={}), silent, tables, margins)

    def under(self, orders: Orders, pairs: Pairs) -> tuple[Any, Vector]:
        """Say which of some pairs those are under each order, and return their part in a correlation's ``totals``."""
        net, mute = self.net, self.net.unseen.silent | self.silent[orders]
        rows, nodes = np.nonzero(mute)
        moved = sparse.csr_array((np.ones(len(rows)), (rows, orders[rows, nodes])), orders.shape)
        count, sums, sent = moved @ net.partner_counts, moved @ self.margins, mute[:, pairs[:, 0]]
        if not net.directed:  # A pair of two non-respondents was counted from both ends.
            cells = 2 * net.n_nodes * rows + net.cells[nodes]
            facing = np.bincount(cells, minlength=2 * mute.size)[cells ^ net.two_mode] - (not net.two_mode)
            count -= np.bincount(rows, facing, len(orders)) / 2
            sums -= np.column_stack([(moved @ table).multiply(moved).sum(axis=1) for table in self.tables])
            sent |= mute[:, pairs[:, 1]]
        return sent, np.array([count - sums[:, 0], sums[:, 1], sums[:, 2]])


@dataclass(frozen=True)
class _Correlation:
    """Pearson's correlation, from the first relation's ties and masked pairs alone: the other pairs hold 0."""

    pairs: Pairs
    moments: Vector
    """For each of ``pairs``: whether it is masked, and else its value and that squared."""
    other: Any
    totals: Vector
    """Over all pairs where the other relation is known: their number, and the sums of its values and their squares."""
    unanswered: _Unanswered | None

    @classmethod
    def of(cls, net: Network, values: Vector, other: Any, silent: Mask) -> "_Correlation":
        cells = sparse.coo_array(other)
        ends = np.column_stack([cells.row, cells.col])
        used = exists(net, ends) & ((cells.row < cells.col) | net.directed)
        if net.kind == "undirected" and not _symmetric(cells):
            raise InputError("The network is undirected but the other relation is not symmetric. Symmetrise it.")
        fixed, free = listed_fixed(net), ~contains(net.forced, net.pairs)
        whole = with_missing(net, no_pairs(), forced=no_pairs(), impossible=no_pairs())
        # Where no pair is an unlisted 0, a distant origin would drown the spread in rounding.
        if used.sum() == replace(whole, nonrespondents=np.flatnonzero(silent).astype(np.int32)).n_pairs:
            cells = sparse.coo_array((_from_least(cells.data, used), cells.coords), cells.shape)
        if free.sum() == net.n_pairs:
            values = _from_least(values, free)
        known = cells.data[used][~np.isnan(cells.data[used])]
        totals = np.array([whole.n_pairs - used.sum() + len(known), known.sum(), known @ known])
        values = np.concatenate([values[free], np.zeros(len(fixed))])
        moments = np.column_stack([np.arange(len(values)) >= free.sum(), values, values**2])
        table = cells.toarray() if net.n_nodes**2 <= max(_DENSE_CELLS, 4 * cells.nnz) else cells.tocsr()
        gaps = _Unanswered.of(net, silent, ends[used], cells.data[used]) if (silent | net.unseen.silent).any() else None
        return cls(np.concatenate([net.pairs[free], fixed]), moments, table, totals, gaps)

    def __call__(self, orders: Orders) -> Vector:
        senders, receivers = (orders[:, ends].ravel() for ends in self.pairs.T)
        met = self.other[senders, receivers].reshape(len(orders), -1) if len(senders) else np.empty((len(orders), 0))
        known, totals = ~np.isnan(met), self.totals
        if self.unanswered:
            sent, lost = self.unanswered.under(orders, self.pairs)
            known, totals = known & ~sent, totals[:, None] - lost
        met = np.where(known, met, 0)
        (masked, x, xx), (y_masked, xy, _) = (known @ self.moments).T, (met @ self.moments).T
        count, y, yy = totals[0] - masked, totals[1] - y_masked, totals[2] - met**2 @ self.moments[:, 0]
        spreads = np.array([count * xx - x**2, count * yy - y**2])
        spreads[spreads <= 1e-12 * count * np.array([xx, yy])] = np.nan
        return (count * xy - x * y) / np.sqrt(spreads.prod(axis=0))


def _from_least(values: Vector, among: Any) -> Vector:
    return values - np.nanmin(values[among], initial=np.finfo(float).max)


def _symmetric(cells: Any) -> bool:
    marked = sparse.csr_array((np.nan_to_num(cells.data, nan=np.pi * 1e100), cells.coords), cells.shape)
    return bool((abs(marked - marked.T) > 1e-9 * abs(marked)).nnz == 0)
