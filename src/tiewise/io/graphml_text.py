"""A network as GraphML."""

from xml.sax.saxutils import escape, quoteattr

import numpy as np
import pandas as pd

from tiewise.io import extras
from tiewise.io.exporting import with_modes
from tiewise.io.formats.common import EXTRAS, plain
from tiewise.network import Network

_TYPES = {"b": "boolean", "i": "long", "u": "long", "f": "double"}


def graphml_text(net: Network) -> str:
    """Return the nodes and ties with their attributes, and everything else in an attribute of the graph."""
    ids = np.array([quoteattr(str(label)) for label in net.labels.tolist()], object)
    node_keys, node_data = _data(with_modes(net, "bipartite", int), "node")
    edge_keys, edge_data = _data(net.tie_attributes, "edge")
    lines = [
        '<?xml version="1.0" encoding="utf-8"?>',
        '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">',
        f'<key id="{EXTRAS}" for="graph" attr.name="{EXTRAS}" attr.type="string"/>',
        *node_keys,
        *edge_keys,
        f'<graph edgedefault="{"directed" if net.directed else "undirected"}">',
        f'<data key="{EXTRAS}">{escape(extras.dumped(net))}</data>',
        *("<node id=" + ids + ">" + node_data + "</node>"),
        *("<edge source=" + ids[net.pairs[:, 0]] + " target=" + ids[net.pairs[:, 1]] + ">" + edge_data + "</edge>"),
        "</graph>\n</graphml>\n",
    ]
    return "\n".join(lines)


def _data(table: pd.DataFrame, domain: str) -> tuple[list[str], np.ndarray]:
    """Return the keys of a table's columns, and the data elements of each row's known values."""
    keys, rows = [], np.full(len(table), "", object)
    for number, (name, column) in enumerate(table.items()):
        values = column if pd.api.types.is_numeric_dtype(column.dtype) else plain(column.astype(object))
        key, kind, (codes, found) = f"{domain}{number}", _TYPES.get(values.dtype.kind, "string"), pd.factorize(values)
        texts = [escape(x, {"\r": "&#13;"}) if kind == "string" else str(x).lower() for x in found.tolist()]
        keys.append(f'<key id="{key}" for="{domain}" attr.name={quoteattr(str(name))} attr.type="{kind}"/>')
        rows += np.array([*(f'<data key="{key}">{text}</data>' for text in texts), ""], object)[codes]
    return keys, rows
