"""Terms of ties in a row: trails of three, what follows from them about the degrees of tied nodes, and cycles."""

from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.engine.compile import inline
from tiewise.engine.graph import Graph, count_common, degree, has, member
from tiewise.errors import InputError
from tiewise.formula import arguments as check
from tiewise.limits import MAX_CYCLE_LENGTH, MAX_CYCLE_PATHS
from tiewise.network import Network
from tiewise.network.pairs import as_matrix
from tiewise.terms.changes import Link
from tiewise.terms.closure import closed_cycles
from tiewise.terms.definition import ANY, SYMMETRIC, Generation, Part, Statistics, Workspace, define
from tiewise.terms.degrees import degree_powers
from tiewise.terms.derived import alone, combined, of_totals
from tiewise.terms.products import Product
from tiewise.terms.subgraphs import on_symmetrized

CIRCUIT = Generation.CIRCUIT
_STABLE = "gwdsp(0.5, fixed=TRUE)"
_TRAILS = {"RRR": (1, 0), "RRL": (1, 1), "LRR": (0, 0), "LRL": (0, 1)}
"""Whether the outer tie comes in to the middle tie's sender, and whether the other comes in to its receiver."""
_DRAWN = {"RRR": "a→b→c→d", "RRL": "a→b→c←d", "LRR": "a←b→c→d", "LRL": "a←b→c←d"}


@inline
def _other_ties(g: Graph, row: int, i: int, j: int, present: int) -> Any:
    """Return a row's degree without the tie from i to j."""
    return degree(g, row) - present * (row == i or row == j + g.back)


def _trail_change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    """Each tie is the middle of as many trails as the product of the other ties at its two ends."""
    for k in range(len(t.out)):
        before, after = t.options[2 * k], t.options[2 * k + 1]
        total = _other_ties(g, i + before * g.back, i, j, present) * _other_ties(g, j + after * g.back, i, j, present)
        sender, receiver = j if before else i, j if after else i
        for place in range(degree(g, sender)):
            far = member(g, sender, place)
            if before or far != j:
                total += _other_ties(g, far + after * g.back, i, j, present) - after
        for place in range(degree(g, receiver + g.back)):
            far = member(g, receiver + g.back, place)
            if not after or far != i:
                total += _other_ties(g, far + before * g.back, i, j, present) - (1 - before)
        t.out[k] = total - (has(g, j, i) if before and not after else 0)


@define("threetrail threepath", ANY, CIRCUIT, stable_form=_STABLE)
def threetrail(net: Network, keep: Any = None, levels: Any = None) -> Statistics:
    """Three different ties in a row. If directed, by whether each points right or left: RRR, RRL, LRR and LRL."""
    if not net.directed:
        return Statistics(
            ["threetrail"], ["trails of three ties"], parts=[Part(_trail_change, _TRAILS["LRL"])], trend=1
        )
    kinds = [list(_TRAILS)[k] for k in check.select(list(_TRAILS), check.older(levels, None, keep=keep))]
    check.width(len(kinds))
    part = Part(_trail_change, [flag for kind in kinds for flag in _TRAILS[kind]])
    return Statistics([f"threetrail.{x}" for x in kinds], [f"trails {_DRAWN[x]}" for x in kinds], (), [part], trend=1)


def _correlation(link: Link, t: Workspace, sign: float) -> None:
    """The totals are the sums of three powers of the degrees, and the trails."""
    ends, squares, cubes, trails = link.trial[0], link.trial[1], link.trial[2], link.trial[3]
    products, spread = 2 * (trails + squares) - ends, cubes * ends - squares**2
    if spread > 0:
        t.out[0] += sign * (products * ends - squares**2) / spread


@define("degcor", SYMMETRIC, CIRCUIT)
def degcor(net: Network) -> Statistics:
    """The correlation of the degrees of tied nodes, or 0 where they do not vary."""
    terms = [alone(degree_powers(net, 3)), alone(threetrail(net))]
    return replace(of_totals(net, terms, _correlation, ["degcor"]), words=["correlation of tied nodes' degrees"])


@define("degcrossprod", SYMMETRIC, CIRCUIT, stable_form=_STABLE)
def degcrossprod(net: Network) -> Statistics:
    """The sum over ties of the product of the ends' degrees, over twice the observed number of ties."""
    if not net.n_ties:
        raise InputError("degcrossprod divides by the observed number of ties, and there are none. Use threetrail.")
    terms, weights = [alone(degree_powers(net, 2)), alone(threetrail(net))], np.array([[-0.5, 1, 1]]) / (2 * net.n_ties)
    found = combined(net, terms, weights, ["degcrossprod"])
    return replace(found, words=["product of tied nodes' degrees"], counts=True, trend=1, unit=0.5 / net.n_ties)


def _isolated_change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    t.out[0] = degree(g, i) + degree(g, j) == 2 * present
    for side in range(2):
        node, end = (j, i) if side else (i, j)
        if degree(g, node) == 1 + present:
            other = member(g, node, np.int64(member(g, node, 0) == end))
            t.out[0] -= degree(g, other) == 1


@define("isolatededges", SYMMETRIC, CIRCUIT)
def isolatededges(net: Network) -> Statistics:
    """Ties whose two ends have no other."""
    return Statistics(["isolatededges"], ["ties apart from all others"], parts=[Part(_isolated_change)])


def _four_cycles(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    for place in range(degree(g, j)):
        k = member(g, j, place)
        if k != i:
            t.out[t.options[0]] += count_common(g, k, i + g.back) - (has(g, k, j) & has(g, j, i))


def _long_cycles(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    """Walk every path from j that stops two ties short of i.

    The options are the statistic and that number of ties, and then room for each step's node and its next neighbour.
    """
    steps, depth, path, tried = t.options[1], 0, t.options[2::2], t.options[3::2]
    path[0], tried[0] = j, 0
    while depth >= 0:
        node = path[depth]
        if depth == steps:
            t.out[t.options[0]] += count_common(g, node, i + g.back)
            for earlier in range(depth):
                t.out[t.options[0]] -= has(g, node, path[earlier]) & has(g, path[earlier], i)
        if depth == steps or tried[depth] == degree(g, node):
            depth -= 1
            continue
        far = member(g, node, tried[depth])
        tried[depth] += 1
        fresh = far != i
        for earlier in range(depth):
            fresh &= far != path[earlier]
        if fresh:
            depth += 1
            path[depth], tried[depth] = far, 0


def _cycles(place: int, k: int) -> Part:
    if k == 3:
        return closed_cycles(place)
    return Part(_four_cycles, (place,)) if k == 4 else Part(_long_cycles, (place, k - 3, *[0] * (2 * k)))


@define("cycle", ANY, CIRCUIT, stable_form=_STABLE)
def cycle(net: Network, k: Any, semi: Any = False) -> Statistics:
    """Cycles of k ties; with `semi=TRUE`, whatever their directions."""
    semi = check.flag(semi, "semi") and net.directed
    shortest, name = 2 if net.directed and not semi else 3, "semi" * semi + "cycle"
    lengths = [length for length in check.counts(k, "The cycle lengths") if length >= shortest]
    if not lengths or max(lengths) > MAX_CYCLE_LENGTH:
        raise InputError(
            f"In this network, cycles of {shortest} to {MAX_CYCLE_LENGTH} ties can be counted. Choose some."
        )
    ties, walks = as_matrix(net.pairs, net.n_nodes, float), np.ones(net.n_nodes)
    for _ in range(max(lengths) - 2 if max(lengths) > 4 else 0):
        walks = ties @ walks + (ties.T @ walks if shortest == 3 else 0)
    if walks.sum() > MAX_CYCLE_PATHS:
        raise InputError(f"Cycles this long take more than the limit of {MAX_CYCLE_PATHS:,} paths here. Count shorter.")
    found = Statistics(
        [f"{name}{k}" for k in lengths],
        [f"{name}s of {k} ties" for k in lengths],
        [Product(reciprocal=True, first=place) for place, k in enumerate(lengths) if k == 2],
        [_cycles(place, k) for place, k in enumerate(lengths) if k > 2],
        trend=1,
    )
    return on_symmetrized(net, "weak", found) if semi else found
