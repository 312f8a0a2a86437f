"""Telling what a source is, and handing it to its reader."""

import gc
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import InputError
from tiewise.io import files
from tiewise.io.formats import dl, gml, graphs, market, markup, pajek, statnet
from tiewise.io.options import LAYOUTS, Options, choose
from tiewise.io.tables import delimited, grid, nodes, ties, workbook
from tiewise.network.join import LABEL_COLUMNS, has_own_index
from tiewise.network.listing import Listing, from_matrix, named_columns

_BY_SUFFIX = {".net": "pajek", ".paj": "pajek", ".dl": "dl", ".gml": "gml", ".graphml": "graphml", ".gexf": "gexf"}
_BY_SUFFIX |= {".mtx": "mtx", ".rdata": "rdata", ".rda": "rdata", ".rds": "rdata"}
_SPREADSHEETS = (".csv", ".tsv")
_TABLE_OPTIONS = ("header", "columns", "decimal", "wave")

Relations = Mapping[str, Callable[[], Listing]]


@contextmanager
def _without_collection() -> Iterator[None]:
    """Pause the search for reference cycles. Parsers make none, and it would take half of their time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


@_without_collection()
def listings(source: Any, options: Options, table: pd.DataFrame | None = None) -> dict[Any, Listing]:
    """Return what the source lists: each wave by its name, or the one network under the key None."""
    found = _from_file(source, options) if files.is_path(source) else _from_memory(source, options)
    if isinstance(found, grid.Grid):
        is_node = None if table is None else partial(_has_label, table)
        by_group = table is None or ties.find(list(table.columns), options.group) is not None
        return ties.listings(found, options, is_node, by_group)
    options.refuse("this format", *_TABLE_OPTIONS)
    return {None: found[choose(list(found), options.relation, "relation")]()}


def _has_label(table: pd.DataFrame, label: str) -> bool:
    called = [table[name] for k, name in enumerate(table.columns) if not k or name.casefold() in LABEL_COLUMNS]
    return any((values.astype(str) == label).any() for values in (table.index, *called))


def _one(read: Callable[..., Listing], *arguments: Any) -> Relations:
    return {"": lambda: read(*arguments)}


def _from_file(path: files.FilePath, options: Options) -> grid.Grid | Relations:
    data, suffix = files.contents(path), files.suffix(path)
    if workbook.is_workbook(data):
        return workbook.tie_sheet(workbook.sheets(data, options.decimal), options.sheet)
    options.refuse("a file that is no workbook", "sheet")
    head = data[:10_000].replace(b"\0", b"").decode("ascii", "ignore")
    kind = options.format or markup.xml_kind(head) or ("rdata" if statnet.is_rdata(data) else None)
    if kind is None and _BY_SUFFIX.get(suffix) in ("graphml", "gexf", "rdata"):
        kind = _BY_SUFFIX[suffix]
    if kind == "rdata":
        return statnet.read(data, options.modes_by_axis)
    if kind in ("graphml", "gexf"):
        return markup.read_graphml(data) if kind == "graphml" else _one(markup.read_gexf, data)
    text, notes = files.decode(data, options.encoding)
    del data
    tests = {"pajek": pajek.is_pajek, "dl": dl.is_dl, "mtx": market.is_market, "gml": gml.is_gml}
    kind = kind or next((name for name, test in tests.items() if test(text)), _BY_SUFFIX.get(suffix))
    # Siena and PNet users also call a plain matrix .net.
    if kind in (None, *LAYOUTS) or (suffix == ".net" and "*" not in text):
        return delimited.from_text(text, suffix in _SPREADSHEETS, options.decimal).noting(*notes)
    readers: dict[Any, Callable[[], Relations]] = {
        "pajek": lambda: pajek.read(text),
        "dl": lambda: dl.read(text, options.modes_by_axis),
        "mtx": lambda: _one(market.read, text, options.modes_by_axis),
        "gml": lambda: _one(gml.read, text),
    }
    return {name: lambda read=read: read().noting(*notes) for name, read in readers[kind]().items()}


def _from_memory(source: Any, options: Options) -> grid.Grid | Relations:
    options.refuse("data in memory", "sheet")
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, options)
    libraries = {kind.__module__.partition(".")[0] for kind in type(source).__mro__}
    if "networkx" in libraries and hasattr(source, "is_directed"):
        return _one(graphs.from_networkx, source)
    if "igraph" in libraries and hasattr(source, "is_directed"):
        return _one(graphs.from_igraph, source)
    if isinstance(source, np.ndarray) and source.ndim == 2 and options.format == "edges":
        return _from_frame(pd.DataFrame(source), options)
    if isinstance(source, np.ndarray) or hasattr(source, "tocoo"):
        return _one(from_matrix, source, None, None, options.modes_by_axis)
    hint = "For waves use tiewise.read_panel; for a list of pairs, Network.from_ties." * isinstance(
        source, list | tuple
    )
    raise InputError(
        f"Expected a file's path, a DataFrame, an array, a sparse matrix, or a NetworkX or igraph graph, not a "
        f"{type(source).__name__}. {hint}".strip()
    )


def _from_frame(frame: pd.DataFrame, options: Options) -> grid.Grid | Relations:
    numeric = frame.shape[1] > 0 and frame.select_dtypes(["number", "bool", "boolean"]).shape == frame.shape
    same = frame.shape[0] == frame.shape[1] and set(frame.index.astype(str)) == set(frame.columns.astype(str))
    unnamed = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    plain = options.format is None and options.columns is None
    wide = has_own_index(frame) or (unnamed and frame.shape[1] > 3)
    if (options.format == "matrix" and numeric) or (
        plain and numeric and (same or all(axis.name for axis in frame.axes) or (wide and not frame.index.name))
    ):
        return _one(from_matrix, frame, None, None, options.modes_by_axis)
    if unnamed:
        frame = frame.rename(columns={0: "from", 1: "to", 2: "weight"})
    return grid.from_frame(frame.reset_index() if frame.index.name and frame.index.name not in frame else frame)


def node_tables(given: Any, options: Options) -> list[pd.DataFrame]:
    """Return the node tables: one or a list of frames and files, or a dict that names files without a header."""
    if given is None:
        options.refuse("a network without a node table", "node_sheet", "join")
        return []
    if isinstance(given, Mapping):
        return [node_table(source, options, str(name)) for name, source in given.items()]
    return [node_table(source, options) for source in (given if isinstance(given, list | tuple) else [given])]


def node_table(source: Any, options: Options, name: str | None = None) -> pd.DataFrame:
    """Return one node table. ``name`` is for columns without one, and is by default the file's."""
    if isinstance(source, pd.DataFrame):
        return named_columns(source, "The node table")
    with files.naming(source):
        data, stem = files.contents(source), name or files.as_path(source).name.partition(".")[0]
        if workbook.is_workbook(data):
            cells = workbook.node_sheet(workbook.sheets(data, options.decimal), options.node_sheet)
        else:
            text, notes = files.decode(data, options.encoding)
            if pajek.is_pajek(text) or files.suffix(source) in (".clu", ".vec"):
                return nodes.bare(pajek.read_attribute(text, stem))
            cells = delimited.from_text(text, files.suffix(source) in _SPREADSHEETS, options.decimal).noting(*notes)
        strata = {name.casefold() for name in (options.group, options.wave or "wave") if name}
        table = nodes.node_table(cells, stem, strata)
    table.attrs["file"] = source
    return table
