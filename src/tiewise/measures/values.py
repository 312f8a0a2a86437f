"""Measures of a graph whose ties have values."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.scientific import sparse
from tiewise.measures.catalogue import ANY, DIRECTED, ONE_MODE
from tiewise.measures.graph import EdgeList, ValuedTies
from tiewise.measures.profile import Profile, Tally, distribution

_DENSE = 80
"""Up to so many nodes, dense products take less time than setting up sparse ones."""


def strengths(ends: slice, graph: EdgeList, ties: ValuedTies) -> NDArray[np.float64]:
    """Return each node's sum of values, over the ties in which it is one of these ends."""
    return np.sum([np.bincount(end, ties.values, graph.n) for end in ties.pairs.T[ends]], axis=0)


def _matrix(graph: EdgeList, ties: ValuedTies, power: float) -> Any:
    rows = sparse.coo_array((np.abs(ties.values) ** power, tuple(ties.pairs.T)), (graph.n, graph.n))
    rows = rows.toarray() if graph.n <= _DENSE else rows.tocsr()
    return rows if graph.directed else rows + rows.T


def _reciprocity(graph: EdgeList, ties: ValuedTies) -> float:
    values = _matrix(graph, ties, 1)
    return float(1 - abs(values - values.T).sum() / 2 / values.sum()) if len(ties.values) else np.nan


def _transitivity(graph: EdgeList, ties: ValuedTies) -> float:
    roots = _matrix(graph, ties, 0.5)
    paths = roots @ roots
    total = paths.sum() - paths.trace()
    return float((paths * (roots > 0)).sum() / total) if total > 1e-9 * paths.trace() else np.nan


def _clustering(graph: EdgeList, ties: ValuedTies) -> float:
    roots = _matrix(graph, ties, 1 / 3)
    either, tied = roots + roots.T, 1.0 * (roots > 0)
    degrees = (tied + tied.T).sum(axis=1)
    triples = 2 * (degrees * (degrees - 1) - 2 * (tied * tied.T).sum(axis=1))
    closed = ((either @ either) * either).sum(axis=1)
    return float((closed / triples.clip(1)).mean() / np.abs(ties.values).max()) if len(ties.values) else np.nan


def _spread(ends: slice, graph: EdgeList, ties: ValuedTies) -> float:
    return float(strengths(ends, graph, ties).std())


class ValuedMeasure(NamedTuple):
    find: Callable[[EdgeList, ValuedTies], float]
    meaning: str
    graphs: tuple[str, ...] = ANY
    signed: bool = True
    """Whether it is defined for negative values."""


_STRENGTHS = {"strength": slice(2), "outstrength": slice(1), "instrength": slice(1, 2)}
VALUED_MEASURES = {
    "value_sd": ValuedMeasure(lambda _, ties: ties.values.std(), "standard deviation of the ties' values"),
    "strength_sd": ValuedMeasure(partial(_spread, _STRENGTHS["strength"]), "standard deviation of the nodes' totals"),
    "outstrength_sd": ValuedMeasure(
        partial(_spread, _STRENGTHS["outstrength"]), "standard deviation of the totals sent", DIRECTED
    ),
    "instrength_sd": ValuedMeasure(
        partial(_spread, _STRENGTHS["instrength"]), "standard deviation of the totals received", DIRECTED
    ),
    "weighted_reciprocity": ValuedMeasure(_reciprocity, "share of all value that is returned", DIRECTED, False),
    "weighted_transitivity": ValuedMeasure(
        _transitivity, "share of two-paths that are closed, by strength", ONE_MODE, False
    ),
    "weighted_clustering": ValuedMeasure(_clustering, "mean intensity of a node's triangles", ONE_MODE, False),
}
"""The last three are from Squartini and others (2013), Opsahl and Panzarasa (2009), and Onnela and others (2005)."""


def value_profile(graph: EdgeList, ties: ValuedTies, signed: bool) -> Profile:
    """Return what goodness of fit compares of whole values, beside the profile of the ties that have one."""
    sizes, values = ValuedTies(ties.pairs, np.abs(ties.values)), ties.values.astype(np.int64)
    found = {"values": distribution(values[values > 0], "Values of ties")}
    if signed:
        found["negative_values"] = distribution(-values[values < 0], "Sizes of negative values")
    sides = (
        {"outstrength": "sent by each node", "instrength": "received by each node"}
        if graph.directed
        else {"strength": "of each node"}
    )
    for name, words in sides.items():
        found[name] = distribution(strengths(_STRENGTHS[name], graph, sizes).astype(np.int64), f"Total value {words}")
    if not graph.first_mode:
        measures = [
            VALUED_MEASURES[f"weighted_{x}"]
            for x in ("transitivity", "clustering", "reciprocity")[: 2 + graph.directed]
        ]
        numbers = np.nan_to_num([each.find(graph, sizes) for each in measures])
        found["value_structure"] = Tally(
            numbers,
            "Closure and reciprocity of values" if graph.directed else "Closure of values",
            "statistics",
            [x.meaning for x in measures],
        )
    return found
