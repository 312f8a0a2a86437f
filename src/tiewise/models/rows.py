"""The rows of a regression on pairs: all of them, or on a large network all ties and a weighted sample of the rest."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from tiewise.engine.arrays import Vector
from tiewise.engine.random import Stream, generator, stream
from tiewise.engine.scientific import is_sparse
from tiewise.errors import InputError, some
from tiewise.estimation.exact import Choices, Solution, maximise
from tiewise.formula.calls import mentioned
from tiewise.limits import MAX_REGRESSION_CELLS
from tiewise.measures.blocks import free_ties, listed_fixed
from tiewise.measures.graph import EdgeList, neighbours
from tiewise.models.random.space import PairBlocks
from tiewise.network import Network
from tiewise.network.listing import column, find_column
from tiewise.network.masks import exists, missing_among
from tiewise.network.pairs import Pairs, both_ways, canonical, contains, no_pairs, orient, union
from tiewise.network.transitions import earlier, earlier_ties, lags, without_held
from tiewise.terms.definition import Generation
from tiewise.terms.design import Design, build

ALL_PAIRS, ALL_CELLS = 5_000_000, 60_000_000
"""Up to so many pairs, and so many pairs times coefficients, every pair gets a row."""
SAMPLE = 2_000_000
_LEAST_KNOWN = 0.25
_WORTH_POOLING = 20_000
_SAMPLING = 1 << 20  # the path of the streams that choose rows, apart from those of any unit of work


@dataclass(frozen=True)
class Rows:
    """A row for each of some free pairs."""

    pairs: Pairs
    tied: NDArray[np.bool_]
    x: Vector
    weights: Vector
    """The number of pairs that each row stands for."""

    @property
    def sampled(self) -> bool:
        return bool((self.weights != 1).any())

    @property
    def n_pairs(self) -> int:
        return round(self.weights.sum())

    def take(self, order: NDArray[np.intp]) -> "Rows":
        return Rows(self.pairs[order], self.tied[order], self.x[order], self.weights[order])

    def fit(self, names: list[str], start: Vector | None = None, free: NDArray[np.bool_] | None = None) -> Solution:
        """Fit the logistic regression, with like rows pooled."""
        if len(self.x) < _WORTH_POOLING:
            return maximise(Choices.binary(self.x, self.tied, self.weights), names, start, free)
        pooled = self.pooled()[0]
        return maximise(Choices.binary(pooled.x, pooled.tied, pooled.weights), names, start, free)

    def pooled(self) -> tuple["Rows", NDArray[np.intp]]:
        """Return one row for all that are alike, and which of those stands for each of these."""
        key = self.tied.astype(np.uint64)
        for values in self.x.T:
            key = pd.util.hash_array(key) ^ pd.util.hash_array(values)
        kind, distinct = pd.factorize(key)
        first = np.empty(len(distinct), np.int64)
        first[kind] = np.arange(len(kind))
        return replace(self.take(first), weights=np.bincount(kind, self.weights).astype(float)), kind


def read_offsets(design: Design, given: ArrayLike | None) -> Vector:
    """Return each offset's coefficient by column, and 0 for the others."""
    names, given = np.array(design.names)[design.offsets], design.with_own_offsets(given)
    try:
        values = np.array([] if given is None else given, float).ravel()
    except (TypeError, ValueError):
        values = np.full(1, np.nan)
    if len(values) != len(names) or np.isnan(values).any():
        wanted = f"one number for each of {some(names)}" if len(names) else "no numbers, as the formula has no offset()"
        raise InputError(f"offset_coef must have {wanted}.")
    offsets = np.zeros(len(design.names))
    offsets[design.offsets] = values
    return offsets


def beyond_dyads(design: Design) -> bool:
    """Say whether a pair's predictors depend on the ties of other dyads."""
    return any(term.generation in (Generation.MARKOV, Generation.CIRCUIT) for term in design.terms)


def regression_rows(design: Design, seed: int, most: int = ALL_PAIRS, sample: int = SAMPLE) -> Rows:
    """Return a row for every free pair if they are at ``most`` so many, and else sample the untied ones."""
    net, width = without_held(design.net), len(design.names)
    ties = free_ties(net)
    if not net.n_pairs:
        raise InputError("The network has no observed pair that is free to vary, so there is nothing to fit.")
    wanted = max(2 * len(ties), min(sample, ALL_CELLS // width))
    whole = net.n_pairs <= max(min(most, ALL_CELLS // width), len(ties) + 2 * wanted)
    if (net.n_pairs if whole else len(ties) + wanted) * width > MAX_REGRESSION_CELLS:
        raise InputError(
            f"{width:,} coefficients on this network are past the limit of {MAX_REGRESSION_CELLS:,} cells for a "
            "regression on pairs. Use fewer terms, or tiewise.ergm."
        )
    space, rng = PairBlocks.of(net, ties, listed_fixed(net), answered=True), stream(seed, _SAMPLING)
    if whole:
        untied, weights = space.scatter(1.0, rng), np.ones(space.size)
    else:
        untied, weights = _sample(design, space, wanted, rng, generator(seed, _SAMPLING, 1))
    pairs = np.concatenate([ties, untied])
    return Rows(pairs, np.arange(len(pairs)) < len(ties), design.rows(pairs), np.append(np.ones(len(ties)), weights))


def known_rows(design: Design, seed: int, most: int = ALL_PAIRS, sample: int = SAMPLE) -> Rows:
    """Return the rows of :func:`regression_rows` whose predictors are the same if all missing pairs are ties.

    Which rows those are depends on other ties alone, so leaving the rest out biases nothing. Among waves, only
    a pair whose tie back is missing is left out, and the others' predictors take missing ties from the wave before.
    """
    net, rows = design.net, regression_rows(design, seed, most, sample)
    if not net.n_missing or design.independent.all():
        return rows
    if lags(net):
        rows = rows.take(np.flatnonzero(~net.unseen.holds(rows.pairs[:, ::-1])))
        lasting = missing_among(net, earlier_ties(net))
        return replace(rows, x=design.rows(rows.pairs, np.concatenate([net.pairs, lasting])))
    filled = design.rows(rows.pairs, np.concatenate([net.pairs, net.missing]))
    known = np.isclose(rows.x, filled, rtol=1e-9, atol=1e-12).all(axis=1)
    if (share := rows.weights @ known / net.n_pairs) < _LEAST_KNOWN:
        raise InputError(
            f"For {1 - share:.0%} of the observed pairs, a predictor from the network depends on missing pairs. Use "
            "tiewise.ergm, which models those; or drop the nodes that did not respond, with net.drop(...)."
        )
    return rows.take(np.flatnonzero(known))


def _sample(
    design: Design, space: PairBlocks, wanted: int, rng: Stream, picks: np.random.Generator
) -> tuple[Pairs, Vector]:
    """Sample untied pairs, favouring those that predictors single out, and weight each by its inverse chance.

    A uniform sample of a sparse network would hold almost no pair that returns a tie, shares a partner or lies in a
    small category, and those pairs carry nearly all the information on such terms.
    """
    net = design.net
    closing = not net.two_mode and beyond_dyads(design)
    named = sorted({name for term in design.terms for name in mentioned(term.call)})
    cells = [space, *filter(None, (_same_category(net, name, space) for name in named))]
    each = wanted / (len(cells) + closing)
    chances = [min(1.0, each / cell.size) for cell in cells]
    certain = union(no_pairs(), *_singled_out(design, named, wanted))
    found = [cell.scatter(chance, rng) for cell, chance in zip(cells, chances, strict=True)]
    closed, rate = _two_paths(net, each, picks) if closing else (no_pairs(), 0.0)
    pairs = union(*found, certain, closed)
    pairs = space.excluded.removed_from(pairs[exists(net, pairs) & space.holds(pairs)])
    missed = 1.0 * ~contains(certain, pairs)
    for cell, chance in zip(cells, chances, strict=True):
        missed *= 1 - chance * cell.holds(pairs)
    if rate:
        missed *= np.exp(
            -rate * build(_skeleton(net), "shared_partners", predictors=True).rows(orient(pairs, False))[:, 0]
        )
    extra = missed / (1 - missed)
    return pairs, 1 + extra * (space.size - len(pairs)) / extra.sum()


def _same_category(net: Network, name: str, everywhere: PairBlocks) -> PairBlocks | None:
    """Return the pairs that agree on an attribute, if they are a small part of all."""
    if find_column(net.node_table, name) is None:
        return None
    codes = pd.factorize(net.node_table[column(net.node_table, name)], use_na_sentinel=False)[0]
    cells = pd.DataFrame({"cell": codes * (net.group_codes.max() + 1) + net.group_codes})
    space = PairBlocks.of(replace(net, node_table=cells, group="cell"), answered=True)
    return space if 0 < space.size < everywhere.size / 10 else None


def _singled_out(design: Design, named: list[str], most: int) -> Iterator[Pairs]:
    net = design.net
    if net.directed and not design.independent.all():
        yield net.pairs[:, ::-1]
    for layer, count in ((each.number, each.among) for each in net.relations_held().values() if each.among > 1):
        ties = net.pairs // count * count + layer
        yield both_ways(ties) if net.directed else ties
    for lag in range(1, lags(net) + 1):
        yield orient(both_ways(np.column_stack(earlier(net, lag).nonzero())), net.directed)
    for name in named:
        if name in net.covariates and is_sparse(matrix := net.covariates[name]) and matrix.nnz <= 4 * most:
            yield orient(np.column_stack(matrix.nonzero()), net.directed)


def _skeleton(net: Network) -> Network:
    return replace(net.with_pairs([]), directed=False, pairs=canonical(net.pairs, directed=False))


def _two_paths(net: Network, expected: float, picks: np.random.Generator) -> tuple[Pairs, float]:
    """Return the ends of a Poisson number of two-paths, ignoring direction, and the mean count for a given path."""
    starts, ends = neighbours(EdgeList.of(_skeleton(net)))
    degrees = np.diff(starts)
    paths = degrees * (degrees - 1.0)
    if not paths.any():
        return no_pairs(), 0.0
    middles = np.repeat(np.arange(net.n_nodes), picks.poisson(paths * expected / paths.sum()))
    first = picks.integers(degrees[middles])
    second = (first + 1 + picks.integers(degrees[middles] - 1)) % degrees[middles]
    pairs = orient(ends[starts[middles, None] + np.column_stack([first, second])], net.directed)
    return pairs, expected / paths.sum() * (1 if net.directed else 2)
