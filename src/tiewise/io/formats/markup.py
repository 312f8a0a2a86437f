"""GraphML, GEXF and GML. NetworkX parses them, once what it would refuse or lose in real files is mended."""

import io
import re
import warnings
from collections import Counter
from dataclasses import replace
from functools import partial
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from tiewise.errors import InputError, some
from tiewise.io.files import check_expanded, parsing
from tiewise.io.formats import common
from tiewise.io.formats.graphs import from_networkx
from tiewise.network.labels import from_text
from tiewise.network.listing import Listing

GRAPHML = "http://graphml.graphdrawing.org/xmlns"
_GEXF = "http://www.gexf.net/1.2draft"
_GEXF_TYPES = ("integer", "long", "float", "double", "boolean")
_GML_GRAPH = re.compile(r"^[ \t]*graph\s*\[", re.MULTILINE)


def xml_kind(head: str) -> str | None:
    found = re.search(r"<(?:\w+:)?(graphml|gexf)[\s>]", head)
    return found[1] if found and head.lstrip().startswith("<") else None


def is_gml(text: str) -> bool:
    return _GML_GRAPH.search(text[:10_000]) is not None


class _Builder(ElementTree.TreeBuilder):
    """Drops namespaces, which vary between programs, and refuses the declarations that let a small file swell."""

    def start(self, tag: str, attributes: dict[str, str], /) -> Element:
        return super().start(tag if "yworks" in tag else tag.rpartition("}")[2], attributes)

    def end(self, tag: str, /) -> Element:
        return super().end(tag if "yworks" in tag else tag.rpartition("}")[2])


def _tree(data: bytes) -> Element:
    check_expanded(len(data))
    if re.search(rb"<!(?:ENTITY|ATTLIST)", data.replace(b"\0", b"")):
        raise InputError("The XML declares entities, which can expand without limit. Remove its DOCTYPE.")
    with parsing("XML"):
        return ElementTree.fromstring(data.lstrip(), ElementTree.XMLParser(target=_Builder()))


def _mend(graph: Element, undirected: list[bool]) -> tuple[list[Element], list[Element], bool, tuple[str, ...]]:
    """Return the graph's nodes and edges with those of nested graphs, its direction, and a note if that is mixed."""
    nodes, edges = list(graph.iter("node")), list(graph.iter("edge"))
    ids = Counter(node.get("id") for node in nodes)
    if repeated := [name for name, count in ids.items() if count > 1 or name is None]:
        raise InputError(f"Node ids are missing or repeated: {some(repeated)}. Give each node an id of its own.")
    if unknown := [end for edge in edges for end in (edge.get("source"), edge.get("target")) if end not in ids]:
        raise InputError(
            f"Some edges lead to nodes that are not declared: {some(unknown)}. Add them, or correct the ids."
        )
    for node in nodes:
        node[:] = [child for child in node if child.tag in ("data", "attvalues")]
    for edge in edges:
        edge.attrib = {key: edge.attrib[key] for key in ("source", "target", "weight", "label") if key in edge.attrib}
    if all(undirected) or not any(undirected):
        return nodes, edges, not any(undirected), ()
    for edge in [edge for edge, both in zip(edges, undirected, strict=True) if both]:
        edges.append(Element("edge", edge.attrib, source=edge.attrib["target"], target=edge.attrib["source"]))
        edges[-1].extend(edge)
    return nodes, edges, True, ("Some ties have a direction, so each one without was read as two.",)


def _parsed(root: Element, namespace: str, reader: Any, what: str) -> Listing:
    root.attrib = {"xmlns": namespace}
    with parsing(what), warnings.catch_warnings(action="ignore"):
        listing = from_networkx(reader(io.BytesIO(ElementTree.tostring(root))))
    return replace(listing, nodes=listing.nodes.set_axis(from_text(listing.nodes.index)))


def read_graphml(data: bytes) -> dict[str, Any]:
    """Return each graph by its id."""
    root = _tree(data)
    keys = [key for key in root.findall("key") if not key.get("yfiles.type") or key.get("for") in ("node", "edge")]
    for key in keys:
        key.set("attr.name", key.get("attr.name") or key.get("id", ""))
    for key in [key for key in keys if key.get("for", "all") == "all" and key.find("default") is not None]:
        key.set("for", "node")
    typed = {key.get("id") for key in keys if key.get("attr.type", "string") != "string"}
    for parent in root.iter():
        values = [child for child in parent if child.tag == "data" and child.get("key") in typed and not len(child)]
        for value in values:
            value.text = (value.text or "").strip()
        if blank := {value for value in values if not value.text}:
            parent[:] = [child for child in parent if child not in blank]
    found: dict[str, Any] = {}
    for graph in root.findall("graph"):
        found[common.unique_name(graph.get("id", ""), found)] = partial(_graphml, graph, keys)
    if not found:
        raise InputError("There is no <graph> element. Check that this is GraphML.")
    return found


def _graphml(graph: Element, keys: list[Element]) -> Listing:
    import networkx as nx

    if next(graph.iter("hyperedge"), None) is not None:
        raise InputError("The graph has hyperedges. Give them as a two-mode network of nodes and hyperedges.")
    default = graph.get("edgedefault")
    stated = [
        edge.get("directed", {"directed": "true", "undirected": "false"}.get(default or ""))
        for edge in graph.iter("edge")
    ]
    nodes, edges, directed, notes = _mend(graph, [kind in ("false", "0") for kind in stated] or [default != "directed"])
    flat = Element("graph", edgedefault="directed" if directed else "undirected")
    flat.extend([*graph.findall("data"), *nodes, *edges])
    root = Element("graphml")
    root.extend([*keys, flat])
    listing = _parsed(root, GRAPHML, partial(nx.read_graphml, force_multigraph=True), "GraphML").noting(*notes)
    listing = replace(listing, directed=None) if None in stated else listing
    generated = listing.nodes.index.astype(str).str.fullmatch(r"n\d+").all()
    name = next((name for name in ("name", "label") if name in listing.nodes), None)
    return _named_by(listing, name) if generated and not listing.extras else listing


def _named_by(listing: Listing, name: str | None) -> Listing:
    return common.named(listing, listing.nodes[name].reset_index(drop=True)) if name in listing.nodes else listing


def read_gexf(data: bytes) -> Listing:
    import networkx as nx

    graph = _tree(data).find("graph")
    if graph is None:
        raise InputError("There is no <graph> element. Check that this is GEXF.")
    default = graph.get("defaultedgetype", "undirected")
    kinds = [edge.get("type", default) for edge in graph.iter("edge")] or [default]
    nodes, edges, directed, notes = _mend(graph, [kind != "directed" for kind in kinds])
    if graph.get("mode") == "dynamic":
        notes += ("The file's times were ignored: every tie counts, and an attribute has its last value.",)
    flat = Element("graph", defaultedgetype="directed" if directed else "undirected")
    for declared in graph.findall("attributes"):
        declared.set("mode", "static")
        flat.append(declared)
        for attribute in declared:
            attribute.set("title", attribute.get("title") or attribute.get("id", ""))
            attribute.set("type", kind if (kind := attribute.get("type")) in _GEXF_TYPES else "string")
    ElementTree.SubElement(flat, "nodes").extend(nodes)
    ElementTree.SubElement(flat, "edges").extend(edges)
    root = Element("gexf")
    root.append(flat)
    listing = _parsed(root, _GEXF, nx.read_gexf, "GEXF").noting(*notes)
    return _named_by(replace(listing, nodes=listing.nodes.dropna(axis=1, how="all")), "label")


def read_gml(text: str) -> Listing:
    import networkx as nx

    check_expanded(len(text))
    # Without this flag NetworkX refuses a repeated edge, and few files have it.
    if not re.search(r"\bmultigraph\s+1", text):
        text = _GML_GRAPH.sub(r"\g<0> multigraph 1 ", re.sub(r"\bmultigraph\s+0", "", text), count=1)
    # It reads 1e-05 as a 1 followed by a key, and knows igraph's NaN and Inf only in capitals.
    text = re.sub(r"(?m)^([ \t]*\w+[ \t]+[+-]?\d+)([eE][+-]?\d+)[ \t]*$", r"\1.0\2", text)
    text = re.sub(r"(?m)^([ \t]*\w+[ \t]+-?)(NaN|Inf)[ \t]*$", lambda found: found[1] + found[2].upper(), text)
    with parsing("GML"):
        graph = nx.parse_gml(text.split("\n"), label=None)
        for _, data in graph.nodes(data=True):
            data.pop("graphics", None)
        return _named_by(from_networkx(graph), "label")
