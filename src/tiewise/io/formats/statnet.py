"""statnet's ``network`` objects, and matrices, in R's data files."""

import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import InputError
from tiewise.io.files import parsing
from tiewise.io.formats import common
from tiewise.limits import MAX_NODES
from tiewise.network.labels import from_text
from tiewise.network.listing import Listing, from_matrix

_MAGIC = (b"RDX2\n", b"RDX3\n", b"RDA2\n", b"RDA3\n", b"RDB2\n", b"RDB3\n", b"X\n\0\0\0")


@dataclass(frozen=True)
class _RNetwork:
    parts: Mapping[str, Any]


def is_rdata(data: bytes) -> bool:
    return data.startswith(_MAGIC)


def read(data: bytes, two_mode: bool | None) -> dict[str, Any]:
    """Return each network by the name of its object, or each matrix where there is no network."""
    import rdata

    expanders = {
        name: partial(_bounded, expand) for name, expand in rdata.parser.DEFAULT_ALTREP_MAP.items() if b"seq" in name
    }
    classes = {**rdata.conversion.DEFAULT_CLASS_MAP, "network": lambda parts, _: _RNetwork(parts)}
    with parsing("R data"), warnings.catch_warnings(action="ignore"):
        parsed = rdata.parser.parse_data(data, altrep_constructor_dict={**rdata.parser.DEFAULT_ALTREP_MAP, **expanders})
        objects = dict(_walk("", rdata.conversion.convert(parsed, classes, default_encoding="utf-8")))
    networks = {name: partial(_network, found.parts) for name, found in objects.items() if isinstance(found, _RNetwork)}
    matrices = {name: partial(_matrix, found, two_mode) for name, found in objects.items()}
    if not objects:
        raise InputError("There is no statnet network and no matrix here. Convert the object in R with as.network.")
    return networks or matrices


def _bounded(expand: Any, state: Any) -> Any:
    """R stores ``1:n`` as three numbers, whatever n."""
    if state.value[0] > MAX_NODES // 10:
        raise InputError(f"The file declares a sequence of {state.value[0]:,.0f} numbers. Save the network alone.")
    return expand(state)


def _walk(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, _RNetwork) or (
        getattr(value, "ndim", 0) == 2 and getattr(value, "dtype", np.dtype(object)).kind in "biuf"
    ):
        yield name, value
    elif getattr(value, "ndim", 0) == 3:  # sna stacks its matrices along the first axis.
        yield from _walk(name, list(value))
    elif isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
            yield from _walk(f"{name}${key}" if name else str(key), item)


def _matrix(matrix: Any, two_mode: bool | None) -> Listing:
    names = [
        from_text(matrix.coords[dim].values) if dim in matrix.coords else None for dim in getattr(matrix, "dims", ())
    ]
    rows, columns = names or (None, None)
    return from_matrix(matrix.data if names else matrix, rows, columns, two_mode)


def _scalars(attributes: Any) -> dict[str, Any]:
    """R has no scalars. Attributes of another length than 1 are left out."""
    plain = {name: value[0] for name, value in (attributes or {}).items() if getattr(value, "shape", None) == (1,)}
    return {
        str(name): None if x is np.ma.masked else x.item() if hasattr(x, "item") else x for name, x in plain.items()
    }


def _network(parts: Mapping[str, Any]) -> Listing:
    with parsing("a statnet network"):
        whole, edges = _scalars(parts["gal"]), [edge for edge in parts["mel"] or [] if edge]
        if whole.get("hyper"):
            raise InputError("This network has hyperedges. Give them as a two-mode network of nodes and hyperedges.")
        count, first_mode = len(parts["val"]), int(whole.get("bipartite") or 0)
        nodes = common.frame(map(_scalars, parts["val"]), count).drop(columns="na", errors="ignore")
        ties = common.frame((_scalars(edge["atl"]) for edge in edges), len(edges))
        ends = np.array([(edge["outl"][0], edge["inl"][0]) for edge in edges], np.int64).reshape(-1, 2) - 1
        if count != whole["n"] or ((ends < 0) | (ends >= count)).any() or not 0 <= first_mode < max(count, 1):
            raise ValueError("its edges, nodes and size disagree")
        unseen = ties.pop("na").fillna(False).to_numpy(bool) if "na" in ties else np.zeros(len(ends), bool)
        directed = bool(whole["directed"])
    names = nodes.get("vertex.names", pd.Series())
    table = nodes.set_axis(common.unlabelled(count).index)
    listing = Listing(table, ends, ties if ties.shape[1] else None, directed, first_mode=first_mode, labelled=False)
    listing = listing if names.tolist() == table.index.tolist() else common.named(listing, names)
    if any("active" in edge["atl"] for edge in edges):
        listing = listing.noting("The ties' spells of activity were ignored: every tie that was ever active counts.")
    missing = listing.nodes.index.to_numpy()[ends[unseen]].tolist()
    covariates = {
        str(name): _matrix(value, False)
        for name, value in parts["gal"].items()
        if getattr(value, "shape", None) == (count, count) and value.dtype.kind in "biuf"
    }
    labels = listing.nodes.index.to_numpy()
    cells = {
        name: [
            [*pair, None if np.isnan(x) else x]
            for pair, x in zip(labels[found.ends].tolist(), found.ties.iloc[:, 0], strict=True)
        ]
        for name, found in covariates.items()
        if found.ties is not None
    }
    return replace(listing.rows(np.flatnonzero(~unseen)), extras={"missing": missing, "covariates": cells})
