"""What most formats have no place for, as plain data by label: masks, groups, covariates and text attributes."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from tiewise.io.files import parsing
from tiewise.io.formats.common import plain
from tiewise.network import Network
from tiewise.network import pairs as sets
from tiewise.network.listing import VALUE, Listing, cells_of
from tiewise.network.meaning import Meaning

MARKS = {"missing": "listed_missing"} | {name: name for name in ("impossible", "forced", "absent", "nonrespondents")}
"""The network's field for each argument of ``mark``."""


def dumped(net: Network, **more: Any) -> str:
    """Return the network's extras as one line of JSON."""
    labels = net.labels.to_numpy(object)
    extras: dict[str, Any] = {name: labels[getattr(net, field)].tolist() for name, field in MARKS.items()}
    extras |= {"group": net.group, "covariates": {}, **more}
    for name, matrix in net.covariates.items():
        ends, values, _ = cells_of(matrix)
        extras["covariates"][name] = np.column_stack([labels[ends], np.ma.masked_invalid(values).tolist()]).tolist()
    always = {"values": net.valued or False, "two_mode": net.two_mode}
    return json.dumps(always | {name: value for name, value in extras.items() if value}, default=str)


def before(listing: Listing, meaning: Meaning) -> tuple[Listing, Meaning]:
    """Restore what must be known before the ties are settled."""
    with parsing("a file written by tiewise"):
        nodes = listing.nodes.copy(deep=False)
        for name, levels in listing.extras.get("levels", {}).items():
            nodes[name] = plain(pd.Series([None, *levels], dtype=object).take(nodes[name])).array
        values, ties = listing.extras.get("values"), listing.ties
        if name := listing.extras.get("weights"):
            ties = pd.DataFrame({str(name): 1 if ties is None else ties[VALUE]}, pd.RangeIndex(len(listing.ends)))
        stated = meaning.values is None and (values is False or (ties is not None and values in ties))
    return replace(listing, nodes=nodes, ties=ties), replace(meaning, values=values) if stated else meaning


def after(net: Network, listing: Listing, labels: pd.Index) -> Network:
    """Restore the masks, groups and covariates. ``labels`` are the source's own for the network's nodes."""
    extras: Mapping[str, Any] = listing.extras
    if not any(extras.get(name) for name in (*MARKS, "group", "covariates")):
        return net
    own = replace(net, node_table=net.node_table.set_axis(labels))
    with parsing("a file written by tiewise"):
        marks = {name: [tuple(pair) for pair in extras.get(name, [])] for name in ("missing", "impossible", "forced")}
        silent = extras.get("nonrespondents", [])
        if net.directed and listing.directed is False:
            marks["missing"] += [(other, label) for label in silent for other in labels]
            marks = {name: pairs + [pair[::-1] for pair in pairs] for name, pairs in marks.items()}
        own = own if own.group else own.with_groups(extras.get("group"))
        own = replace(own.mark(**marks, absent=extras.get("absent", []), nonrespondents=silent), notes=own.notes)
        given = extras.get("covariates", {})
        own = own.with_covariates(**{name: _matrix(own, cells, listing) for name, cells in given.items()})
    return replace(own, node_table=own.node_table.set_axis(net.labels))


def _matrix(net: Network, cells: Any, listing: Listing) -> Any:
    """Put in the network's order a list of pairs with a value, or a sparse matrix in the listing's order."""
    from scipy.sparse import coo_array

    if hasattr(cells, "tocsr"):
        order = np.argsort(net.positions(listing.nodes.index))
        return cells.tocsr()[order][:, order]
    ends = np.column_stack([net.positions([cell[k] for cell in cells]) for k in range(2)]) if cells else sets.no_pairs()
    return coo_array((np.array([cell[2] for cell in cells], float), tuple(ends.T)), shape=(net.n_nodes,) * 2)
