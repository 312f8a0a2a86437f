"""The graphs of NetworkX and igraph."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.io.formats import common
from tiewise.io.formats.common import EXTRAS
from tiewise.network.labels import as_labels, distinct
from tiewise.network.listing import VALUE, Listing
from tiewise.network.settle import VALUE_COLUMNS


def from_networkx(graph: Any) -> Listing:
    """The node attribute ``bipartite`` gives two modes, as in NetworkX."""
    position = {node: k for k, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    node_default, edge_default = (graph.graph.get(f"{kind}_default", {}) for kind in ("node", "edge"))
    nodes = common.frame(({**node_default, **data} for _, data in graph.nodes(data=True)), len(position))
    ties = common.frame(({**edge_default, **data} for *_, data in edges), len(edges))
    ends = np.array([(position[u], position[v]) for u, v, _ in edges], np.int32).reshape(-1, 2)
    nodes = nodes.set_axis(distinct(as_labels(pd.Series(list(position), dtype=object)), "The graph"))
    listing = Listing(nodes, ends, ties, graph.is_directed(), extras=common.extras(graph.graph.get(EXTRAS)))
    return finished(listing, "bipartite")


def from_igraph(graph: Any) -> Listing:
    """The vertex attribute ``name`` gives the labels and a true-or-false ``type`` two modes, as in igraph."""
    nodes = common.frame((vertex.attributes() for vertex in graph.vs), graph.vcount())
    ties = common.frame((edge.attributes() for edge in graph.es), graph.ecount())
    ends = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2)
    extras = common.extras(graph[EXTRAS] if EXTRAS in graph.attributes() else None)
    names = nodes.pop("name") if "name" in nodes else pd.Series()
    listing = Listing(nodes, ends, ties, graph.is_directed(), labelled=False, extras=extras)
    return finished(common.named(listing, names), "type")


def finished(listing: Listing, mode: str) -> Listing:
    """Give ties without a weight the usual weight of 1, and set two modes where the attribute and the ties agree."""
    ties = listing.ties
    if ties is not None and not listing.extras:
        weights = [name for name in ties.select_dtypes("number") if name.casefold() in (VALUE, *VALUE_COLUMNS[2:3])]
        ties = ties.fillna(dict.fromkeys(weights, 1))
    listing = replace(listing, ties=ties if ties is not None and ties.shape[1] else None)
    kinds = listing.nodes.get(mode)
    if kinds is None or listing.extras.get("two_mode") is False or set(kinds.unique()) != {0, 1}:
        return listing
    second = kinds.to_numpy(bool)
    if (second[listing.ends[:, 0]] == second[listing.ends[:, 1]]).any():
        return listing
    return replace(listing, nodes=listing.nodes.drop(columns=mode)).in_modes(second)
