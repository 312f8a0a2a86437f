"""Terms that look at the attributes of each node's neighbours."""

from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.graph import Graph, degree, member
from tiewise.engine.scientific import comb
from tiewise.errors import InputError
from tiewise.formula import arguments as check
from tiewise.formula.levels import shown
from tiewise.limits import MAX_MIXING_CELLS
from tiewise.network import Network
from tiewise.network.pairs import as_matrix
from tiewise.terms.definition import ANY, DIRECTED, TWO_MODE, Generation, Part, Statistics, Workspace, define
from tiewise.terms.weights import counts_up_to

MARKOV = Generation.MARKOV
Codes = NDArray[np.int64]


def _variety_change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    """The options are the two ends, and 1 for the range of the table's values or 0 for their number. NaN is none."""
    rows = 2 if g.back and t.options[0] and t.options[1] and not t.options[2] else 1
    for side in range(2):
        node, leaf = (j, i) if side else (i, j)
        value, low, high, new = t.table[leaf, 0], np.inf, -np.inf, 1.0
        if t.options[side] and value == value:
            for way in range(rows):
                row = node + (side ^ way) * g.back
                for place in range(degree(g, row)):
                    other = member(g, row, place)
                    if way or other != leaf:
                        low, high = min(low, t.table[other, 0]), max(high, t.table[other, 0])
                        new *= t.table[other, 0] != value
            if not t.options[2]:
                t.out[0] += new
            elif low <= high:
                t.out[0] += max(low - value, value - high, 0.0)


def _leaves(net: Network, prefix: str) -> check.Mask:
    return check.mode_mask(net, 2 if prefix == "b1" else 1) if prefix[0] == "b" else None


def _covrange(prefix: str, ends: tuple[int, int], who: str, net: Network, attr: Any) -> Statistics:
    name, x = check.numbers(net, attr, _leaves(net, prefix))
    part = Part(_variety_change, (*ends, 1), x[:, None])
    return Statistics([f"{prefix}covrange.{name}"], [f"range of {name} among {who}"], parts=[part], trend=1)


def _distinct(prefix: str, ends: tuple[int, int], who: str, net: Network, attr: Any, levels: Any = None) -> Statistics:
    name, codes, _ = check.by_level(net, attr, levels, _leaves(net, prefix))
    part = Part(_variety_change, (*ends, 0), np.where(codes < 0, np.nan, codes)[:, None])
    return Statistics([f"{prefix}factordistinct.{name}"], [f"variety of {name} among {who}"], parts=[part], trend=1)


for _prefix, _ends, _graphs, _who in [
    ("node", (1, 1), ANY, "a node's neighbours"),
    ("nodeo", (1, 0), (DIRECTED,), "those whom a node names"),
    ("nodei", (0, 1), (DIRECTED,), "those who name a node"),
    ("b1", (1, 0), (TWO_MODE,), "a first-mode node's neighbours"),
    ("b2", (0, 1), (TWO_MODE,), "a second-mode node's neighbours"),
]:
    _apart = " If directed, `nodeicovrange` plus `nodeocovrange`." * all(_ends)
    define(f"{_prefix}covrange", _graphs, MARKOV, f"The range of the number among {_who}, summed over nodes.{_apart}")(
        partial(_covrange, _prefix, _ends, _who)
    )
    define(f"{_prefix}factordistinct", _graphs, MARKOV, f"The number of different values among {_who}, summed.")(
        partial(_distinct, _prefix, _ends, _who)
    )


def _like_leaves(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    """The options are the two ends, the number of levels, each node's level, and a statistic for each two levels."""
    for side in range(2):
        centre, leaf = (j, i) if side else (i, j)
        level = t.options[3 + leaf]
        column = t.options[3 + g.n + t.options[3 + centre] * t.options[2] + level]
        if t.options[side] and column >= 0:
            count = -present
            for place in range(degree(g, centre)):
                count += t.options[3 + member(g, centre, place)] == level
            t.out[column] += t.table[count, 0]


def like_stars(net: Network, ends: tuple[int, int], size: int, codes: Codes, columns: Codes) -> Part:
    """Count stars whose leaves share a level, each in the statistic ``columns[centre's level, leaves' level]``."""
    options = (*ends, columns.shape[1], *codes.tolist(), *columns.ravel().tolist())
    return Part(_like_leaves, options, comb(counts_up_to(net), size - 1))


def require_few(cells: float) -> None:
    if cells > MAX_MIXING_CELLS:
        raise InputError(f"This term tells more than the limit of {MAX_MIXING_CELLS:,} kinds of star apart. Use fewer.")


def _star_mix(mode: int, net: Network, k: Any, attr: Any, base: Any = None, diff: Any = True) -> Statistics:
    size, (name, codes, levels) = int(check.number(k, "k", 1, 30)), check.categories(net, attr)
    require_few(len(levels) ** 2)
    first, second = (np.unique(codes[check.mode_mask(net, each)]).tolist() for each in (1, 2))
    centres = first if mode == 1 else second
    pairs = [(a, b) if mode == 1 else (b, a) for b in second for a in first]
    kinds: list[Any] = pairs if check.flag(diff, "diff") else [(a,) for a in centres]
    kinds = [kinds[place] for place in check.select(range(len(kinds)), check.older(None, None, base=base))]
    columns = np.full((len(levels), len(levels)), -1)
    check.width(len(kinds))
    for place, kind in enumerate(kinds):
        columns[kind] = place
    values = [[shown(levels[code]) for code in kind] for kind in kinds]
    return Statistics(
        [".".join([f"b{mode}starmix.{size}.{name}", *each]) for each in values],
        [f"mode {mode} stars of {size} like nodes, {name} {' with '.join(each)}" for each in values],
        parts=[like_stars(net, (2 - mode, mode - 1), size, codes, columns)],
        trend=1,
    )


def _two_star_change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    """The options are the centres' mode, the leaves' number of levels, and each node's level or -1.

    The table has a statistic for the centre's level and those of two leaves.
    """
    centre, leaf = (i, j) if t.options[0] == 1 else (j, i)
    row, start = t.options[2 + centre], t.options[2 + leaf] * t.options[1]
    if row >= 0 and start >= 0:
        for place in range(degree(g, centre)):
            other = member(g, centre, place)
            if other != leaf and t.options[2 + other] >= 0 and t.table[row, start + t.options[2 + other]] >= 0:
                t.out[np.int64(t.table[row, start + t.options[2 + other]])] += 1


def _two_stars(mode: int, codes: Codes, shape: tuple[int, int], kinds: list[tuple[int, int, int]]) -> Part:
    table = np.full((*shape, shape[1]), -1.0)
    centre, a, b = np.transpose(kinds)
    table[centre, a, b] = table[centre, b, a] = np.arange(len(kinds))
    return Part(_two_star_change, (mode, shape[1], *codes.tolist()), table.reshape(shape[0], -1))


def _two_star(
    mode: int,
    net: Network,
    b1attr: Any,
    b2attr: Any = None,
    base: Any = None,
    b1levels: Any = None,
    b2levels: Any = None,
    levels2: Any = None,
) -> Statistics:
    given = [(b1attr, b1levels, check.mode_mask(net, 1)), (b2attr or b1attr, b2levels, check.mode_mask(net, 2))]
    sides = [check.by_level(net, *each) for each in given]
    (name, centres, rows), (other, leaves, columns) = sides if mode == 1 else sides[::-1]
    require_few(len(rows) * len(columns) ** 2)
    kinds = [(row, a, b) for b in range(len(columns)) for a in range(b + 1) for row in range(len(rows))]
    labels = [f"{rows[row]}.{other}.{columns[a]}.{columns[b]}" for row, a, b in kinds]
    chosen = check.select(labels, check.older(levels2, None, base=base), "levels2")
    check.width(len(chosen))
    kinds = [kinds[k] for k in chosen]
    return Statistics(
        [f"b{mode}twostar.{name}.{labels[k]}" for k in chosen],
        [f"mode {mode} {name} {rows[row]} with {other} {columns[a]} and {columns[b]}" for row, a, b in kinds],
        parts=[_two_stars(mode, np.maximum(centres, leaves), (len(rows), len(columns)), kinds)],
        trend=1,
    )


for _mode, _ordinal in [(1, "first"), (2, "second")]:
    _meaning = f"Stars of k ties from a {_ordinal}-mode node to nodes that share a value, for each pair of values."
    define(f"b{_mode}starmix", (TWO_MODE,), MARKOV, _meaning)(partial(_star_mix, _mode))
    _meaning = f"Pairs of ties at a {_ordinal}-mode node, for each value of that node and of its two partners."
    define(f"b{_mode}twostar", (TWO_MODE,), MARKOV, _meaning)(partial(_two_star, _mode))


@define("coincidence", (TWO_MODE,), MARKOV)
def coincidence(net: Network, levels: Any = None, active: Any = 0) -> Statistics:
    """For each two second-mode nodes, the partners that they share; with `active`, if they are seen to share more."""
    require_few((count := net.n_nodes - net.first_mode) ** 2)
    pairs, least = list(combinations(range(count), 2)), check.number(active, "active", 0, np.inf)
    chosen = sorted(check.select([f"{a + 1}.{b + 1}" for a, b in pairs], levels))
    if least and levels is None:
        ties = as_matrix(net.pairs, net.n_nodes, float)[:, net.first_mode :]
        shared = (ties.T @ ties).toarray()
        chosen = [k for k in chosen if shared[pairs[k]] > least]
    check.width(len(chosen))
    kinds, who = [(0, *pairs[k]) for k in chosen], net.labels[net.first_mode :]
    return Statistics(
        [f"coincidence.{a + 1}.{b + 1}" for _, a, b in kinds],
        [f"partners of both {who[a]} and {who[b]}" for _, a, b in kinds],
        parts=[_two_stars(1, (np.arange(net.n_nodes) - net.first_mode).clip(0), (1, count), kinds)],
        trend=1,
    )
