"""Strata of pairs: all pairs between two classes of like nodes have the same dyadic statistics.

Working by stratum makes the exact likelihood cost nothing like n squared, takes attribute terms out of the sampler's
loop, and lets it propose pairs in proportion to their odds.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.network.pairs import Pairs, canonical
from tiewise.network.transitions import held_nodes, is_held
from tiewise.terms.design import Design, Term
from tiewise.terms.products import Product, entries, pack

Ints = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Strata:
    grid: Ints
    """The pair (i, j) is of the stratum ``grid[rows[i] + columns[j]]``, or -1 if it does not exist."""
    rows: Ints
    columns: Ints
    members: Ints
    """The nodes, class by class."""
    spans: Ints
    """For each stratum, where its tails and its heads lie in ``members``: start, count, start, count."""
    sizes: NDArray[np.int64]
    """The number of pairs of each stratum."""
    examples: Pairs
    places: Ints
    values: NDArray[np.float64]
    """For each stratum and product: the statistic, and what a tie adds to it."""
    reciprocal: NDArray[np.bool_]
    """Which products count only where the tie is returned."""
    open: NDArray[np.bool_]
    """Which strata the blocks constraint and any held nodes leave free."""
    unseen: NDArray[np.bool_]
    """Which strata non-respondents send."""
    left_out: tuple[Term, ...]
    """Terms that tell too many nodes apart, and are computed pair by pair."""

    def of(self, pairs: NDArray[np.integer]) -> Ints:
        return self.grid[self.rows[pairs[:, 0]] + self.columns[pairs[:, 1]]]

    def random_pairs(self, counts: NDArray[np.int64], rng: np.random.Generator) -> Pairs:
        """Return this many pairs of each stratum, drawn with replacement."""
        a, tails, b, heads = np.repeat(self.spans, counts, axis=0).T
        i, j = a + rng.integers(tails), b + rng.integers(heads - (a == b))
        return self.members[np.column_stack([i, j + ((a == b) & (j >= i))])]

    def pairs(self, chosen: NDArray[np.bool_], directed: bool) -> Pairs:
        """Return all pairs of the chosen strata."""
        spans = self.spans[chosen].astype(np.int64)
        cells = spans[:, 1] * spans[:, 3]
        a, _, b, heads = np.repeat(spans, cells, axis=0).T
        i, j = np.divmod(np.arange(len(a)) - np.repeat(np.cumsum(cells) - cells, cells), heads)
        return canonical(self.members[np.column_stack([a + i, b + j])[a + i != b + j]], directed)

    def both_log_odds(self, theta: NDArray[np.float64]) -> NDArray[np.float64]:
        """Return a row for each stratum: the log-odds of a lone tie, and what a tie back adds to them."""
        return (theta[self.places] * self.values) @ (self.reciprocal[:, None] == (False, True))

    def log_odds(self, theta: NDArray[np.float64], reciprocal: bool) -> NDArray[np.float64]:
        """Return each stratum's log-odds of a lone tie, or what a tie back adds to them."""
        return self.both_log_odds(theta)[:, int(reciprocal)]


def sort_pairs(design: Design, blocks: Sequence[Product], most: int) -> Strata:
    """Sort a design's pairs into strata, by as many terms as give at most about ``most`` strata."""
    net = design.net
    groups, second = net.group_codes.astype(np.int64), np.arange(net.n_nodes) >= net.first_mode
    gaps = net.unseen.silent + 2 * held_nodes(net)
    classes = refine(_joint(2 * groups + second, gaps) if gaps.any() else 2 * groups + second, blocks)
    most = max(most, 4 * _cells(classes, groups))
    kept: list[Product] = []
    left_out = []
    pieces = [piece for term in design.terms for piece in _pieces(term)]
    options = [(refine(classes, products), term) for term in pieces if (products := design.products(term))]
    for own, term in sorted(options, key=lambda option: option[0].max()):
        finer = _joint(classes, own)
        if _cells(finer, groups) <= most:
            classes, kept = finer, kept + design.products(term)
        else:
            left_out.append(term)

    classes = np.unique((2 * groups + second) * net.n_nodes + classes, return_inverse=True)[1]
    members, counts = np.argsort(classes, kind="stable"), np.bincount(classes)
    starts = np.cumsum(counts) - counts
    widths = np.bincount(groups[members[starts]])
    firsts, offsets = np.cumsum(widths) - widths, np.cumsum(widths**2) - widths**2
    group = np.repeat(np.arange(len(widths)), widths**2)
    a, b = np.divmod(np.arange(len(group)) - offsets[group], widths[group])
    mirror, a, b = offsets[group] + b * widths[group] + a, a + firsts[group], b + firsts[group]
    sizes = counts[a] * (counts[b] - (a == b)) // (1 if net.directed else 1 + (a == b))
    exists = (sizes > 0) & (net.directed | (a <= b))
    if net.two_mode:
        exists &= second[members[starts[a]]] != second[members[starts[b]]]
    grid = np.where(exists, np.cumsum(exists) - 1, -1)
    a, b = a[exists], b[exists]
    examples = np.column_stack([members[starts[a]], members[starts[b] + (a == b)]]).astype(np.int32)
    columns = classes - firsts[groups]
    places, values = entries(pack(kept, net.n_nodes), examples)
    return Strata(
        (grid if net.directed else np.maximum(grid, grid[mirror])).astype(np.int32),
        (offsets[groups] + columns * widths[groups]).astype(np.int32),
        columns.astype(np.int32),
        members.astype(np.int32),
        np.column_stack([starts[a], counts[a], starts[b], counts[b]]).astype(np.int32),
        sizes[exists],
        examples,
        places,
        values,
        np.array([product.reciprocal for product in kept], bool),
        ~entries(pack(blocks, net.n_nodes), examples)[1].any(axis=1) & ~is_held(net, examples),
        net.unseen.unanswered(examples),
        tuple(left_out),
    )


def _pieces(term: Term) -> list[Term]:
    """Set apart a term's products that are 0 outside a sparse matrix, so that its others can stay in the strata."""
    products = term.statistics.products
    listed = [product for product in products if len(products) > 1 and product.support(0) is not None]
    if len(listed) in (0, len(products)):
        return [term]
    rest = [product for product in products if product not in listed]
    return [replace(term, statistics=replace(term.statistics, products=each)) for each in (rest, listed)]


def _joint(classes: NDArray[np.int64], values: NDArray[np.generic]) -> NDArray[np.int64]:
    return pd.factorize(classes * len(classes) + pd.factorize(values)[0])[0]


def refine(classes: NDArray[np.int64], products: Iterable[Product]) -> NDArray[np.int64]:
    """Split classes until the products cannot tell the nodes of a class apart."""
    for end in (end for product in products for factor in product.factors for end in (factor.tail, factor.head)):
        if np.ndim(end):
            classes = _joint(classes, np.asarray(end))
    return classes


def _cells(classes: NDArray[np.int64], groups: NDArray[np.int64]) -> int:
    group_of = np.full(classes.max() + 1, -1)
    group_of[classes] = groups
    return int((np.bincount(group_of[group_of >= 0]) ** 2).sum())
