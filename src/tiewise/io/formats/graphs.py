"""Graphs whose nodes and ties carry attributes by name, such as those of NetworkX and igraph."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import InputError, some
from tiewise.io.formats import common
from tiewise.io.formats.common import EXTRAS
from tiewise.network.labels import as_labels, distinct
from tiewise.network.listing import VALUE, Listing
from tiewise.network.meaning import VALUE_COLUMNS

Values = dict[str, Any]


def from_records(ids: list[Any], ends: list[Any], nodes: Iterable[Values], ties: Iterable[Values]) -> Listing:
    """List nodes by their ids, and ties by the ids of their ends, which stand in one flat list."""
    index, wanted = (pd.Index(given, dtype=object, tupleize_cols=False) for given in (ids, ends))
    if len(repeated := index[index.duplicated() | index.isna()].unique()):
        raise InputError(f"Node ids are missing or repeated: {some(repeated)}. Give each node an id of its own.")
    positions = index.get_indexer(wanted)
    if len(unknown := wanted[positions < 0]):
        raise InputError(
            f"Some edges lead to nodes that are not declared: {some(unknown)}. Add them, or correct the ids."
        )
    table = common.frame(nodes, len(ids)).set_axis(distinct(as_labels(index), "The graph"))
    return Listing(table, positions.astype(np.int32).reshape(-1, 2), common.frame(ties, len(ends) // 2))


def from_networkx(graph: Any) -> Listing:
    """The node attribute ``bipartite`` gives two modes, as in NetworkX."""
    node_default, edge_default = (graph.graph.get(f"{kind}_default", {}) for kind in ("node", "edge"))
    nodes = ({**node_default, **data} for _, data in graph.nodes(data=True))
    ends: list[Any] = []
    ties = []
    for sender, receiver, data in graph.edges(data=True):
        ends += sender, receiver
        ties.append({**edge_default, **data} if edge_default else data)
    listing, extras = from_records(list(graph), ends, nodes, ties), common.extras(graph.graph.get(EXTRAS))
    return finished(replace(listing, directed=graph.is_directed(), extras=extras), "bipartite", "type")


def from_igraph(graph: Any) -> Listing:
    """The vertex attribute ``name`` gives the labels and a true-or-false ``type`` two modes, as in igraph."""
    nodes, ties = (
        common.frame({name: part[name] for name in part.attribute_names()}, len(part)) for part in (graph.vs, graph.es)
    )
    ends = np.array(graph.get_edgelist(), np.int32).reshape(-1, 2)
    extras = common.extras(graph[EXTRAS] if EXTRAS in graph.attributes() else None)
    names = nodes.pop("name") if "name" in nodes else pd.Series()
    listing = Listing(nodes, ends, ties, graph.is_directed(), labelled=False, extras=extras)
    return finished(common.named(listing, names), "type")


def finished(listing: Listing, *modes: str) -> Listing:
    """Give ties without a weight the usual weight of 1, and set two modes where an attribute tells them."""
    ties = listing.ties
    if ties is not None and not listing.extras:
        weights = [name for name in ties.select_dtypes("number") if name.casefold() in (VALUE, *VALUE_COLUMNS[2:3])]
        ties = ties.fillna(dict.fromkeys(weights, 1))
    listing = replace(listing, ties=ties if ties is not None and ties.shape[1] else None)
    return in_modes(listing, next((mode for mode in modes if mode in listing.nodes), modes[0]))


def in_modes(listing: Listing, mode: str) -> Listing:
    """Set two modes if the attribute is true or false, and every tie joins a node of each."""
    kinds = listing.nodes.get(mode)
    if kinds is None or listing.extras.get("two_mode") is False or kinds.hasnans or set(kinds.unique()) != {0, 1}:
        return listing
    second = kinds.to_numpy(bool)
    if (second[listing.ends[:, 0]] == second[listing.ends[:, 1]]).any():
        return listing
    return replace(listing, nodes=listing.nodes.drop(columns=mode)).in_modes(second)


def as_igraph_wrote(listing: Listing) -> Listing:
    """R's igraph writes a missing text as ``NA``, and a missing whole number as the least that there is."""

    def mended(table: pd.DataFrame) -> pd.DataFrame:
        gaps = {name: values.isin(["NA", -(2**31)]) for name, values in table.items() if name != "name"}
        return table.assign(**{name: table[name].mask(found) for name, found in gaps.items() if found.any()})

    return replace(listing, nodes=mended(listing.nodes), ties=None if listing.ties is None else mended(listing.ties))
