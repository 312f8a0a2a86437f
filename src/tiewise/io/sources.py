"""Telling what a source is, and handing it to its reader."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.engine.collection import without_collection
from tiewise.errors import InputError
from tiewise.io import files
from tiewise.io.formats import dl, gml, graphs, market, markup, pajek, times
from tiewise.io.options import LAYOUTS, ReadOptions, choose
from tiewise.io.r import serialized
from tiewise.io.r.workspace import RWorkspace
from tiewise.io.tables import arrow, delimited, edges, grid, labelled, layout, nodes, relations, ties, workbook
from tiewise.io.tables.grid import Grid
from tiewise.network.frames import as_pandas
from tiewise.network.join import has_own_index
from tiewise.network.listing import Listing, from_matrix, named_columns

_BY_SUFFIX = {".net": "pajek", ".paj": "pajek", ".dl": "dl", ".gml": "gml", ".graphml": "graphml", ".gexf": "gexf"}
_BY_SUFFIX |= {".mtx": "mtx", ".rdata": "rdata", ".rda": "rdata", ".rds": "rdata"}
_SPREADSHEETS = (".csv", ".tsv")
_TABLE_OPTIONS = ("header", "columns", "decimal", "wave")

Relations = Mapping[str, Callable[[], Listing]]
Opened = RWorkspace | dict[str, Grid] | list[bytes]
"""Plain bytes come in a list, from which their reader takes them so as to free them early."""


@without_collection()
def listings(source: Any, options: ReadOptions, table: pd.DataFrame | None = None) -> dict[Any, Listing]:
    """Return what the source lists: each wave by its name, or the one network under the key None."""
    if not files.is_path(source):
        return _listed(_from_memory(as_pandas(source), options), options, table)
    opened, member = _open(source, options)
    if not isinstance(opened, RWorkspace):
        return _listed(_from_file(opened, source, options), options, table)
    options.refuse("a file that is no workbook", "sheet")
    # relation= names the object, unless the file has just one or its name follows the file's.
    inner = member is not None or (len(opened.held) == 1 and options.relation not in opened.held)
    found = opened.ties(member if inner else options.relation, options.modes_by_axis, options.panel)
    options = options if inner else replace(options, relation=None)
    each = {
        name: _listed(_one(lambda x: x, own) if isinstance(own, Listing) else _from_frame(own, options), options, table)
        for name, own in found.items()
    }
    if None not in each and any(len(own) > 1 for own in each.values()):
        raise InputError("These tables each have a column of waves. Pick one with relation= (--relation).")
    note = f"The {len(each)} networks in the R file were read as waves. If they are not, pick one with relation=."
    said = () if options.panel else (note,)
    return each.get(None) or {name: next(iter(own.values())).noting(*said) for name, own in each.items()}


def _listed(found: Grid | Relations, options: ReadOptions, table: pd.DataFrame | None) -> dict[Any, Listing]:
    if isinstance(found, Grid):
        options.refuse("a table, whose column of waves is named by wave=", "time")
        by_group = table is None or layout.find(list(table.columns), options.group) is not None
        return ties.listings(found, options, cache(partial(_labels_in, table)), by_group)
    options.refuse("this format", *_TABLE_OPTIONS)
    wanted = options.relation
    if len(found) == 1 and str(wanted).casefold() not in (next(iter(found)).casefold(), "1"):
        read = next(iter(found.values()))
    else:
        read, wanted = found[choose(list(found), wanted, "relation")], None
    return {None: relations.one_relation(times.one_time(read(), options.time), wanted, options.values)[0]}


def _open(source: files.FilePath, options: ReadOptions) -> tuple[Opened, str | None]:
    """Return a workspace, a workbook's sheets or a file's bytes, and the R object named after a colon, if any."""
    path, colon, member = str(source).rpartition(":")
    if not (colon and _BY_SUFFIX.get(files.suffix(path)) == "rdata" and not os.path.lexists(files.as_path(source))):
        path, member = str(source), ""
    if path not in options.opened:
        data, suffix = files.contents(path), files.suffix(path)
        files.refuse_unread(data, suffix)
        if workbook.is_workbook(data):
            options.opened[path] = workbook.sheets(data, options.decimal)
        elif data.startswith(serialized.MAGIC) or _BY_SUFFIX.get(suffix) == "rdata":
            options.opened[path] = RWorkspace(data)
        else:
            return [data], None
    return options.opened[path], member or None


def covariate_options(source: files.FilePath, name: str, options: ReadOptions) -> ReadOptions:
    """Return the options that pick a covariate's object from a workspace, where that is needed."""
    if _BY_SUFFIX.get(files.suffix(source)) != "rdata":
        return options
    opened, member = _open(source, options)
    return replace(options, relation=opened.covariate(member, name)) if isinstance(opened, RWorkspace) else options


def _labels_in(table: pd.DataFrame | None) -> frozenset[str]:
    """Return what may be labels in a node table."""
    if table is None:
        return frozenset()
    called = [table[name] for k, name in enumerate(table.columns) if not k or layout.names_node(name)]
    columns = [table.index] * has_own_index(table) + called
    return frozenset().union(*(values.dropna().astype(str).tolist() for values in columns))


def _one(read: Callable[..., Listing], *arguments: Any) -> Relations:
    return {"": lambda: read(*arguments)}


def _from_file(opened: dict[str, Grid] | list[bytes], path: files.FilePath, options: ReadOptions) -> Grid | Relations:
    if isinstance(opened, dict):
        return workbook.tie_sheet(opened, options.sheet)
    options.refuse("a file that is no workbook", "sheet")
    data, suffix = opened.pop(), files.suffix(path)
    if data.startswith(arrow.MAGIC):
        return _from_frame(arrow.read(data), options)
    if program := labelled.kind_of(data, suffix):
        return _from_frame(labelled.read(data, program, options.encoding, of_nodes=False), options)
    head = data[:10_000].replace(b"\0", b"").decode("ascii", "ignore")
    kind = options.format or markup.xml_kind(head)
    if kind is None and _BY_SUFFIX.get(suffix) in ("graphml", "gexf"):
        kind = _BY_SUFFIX[suffix]
    if kind == "rdata":
        raise InputError("This is not R data. Leave format= out.")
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


def _from_memory(source: Any, options: ReadOptions) -> Grid | Relations:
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


def _from_frame(frame: pd.DataFrame, options: ReadOptions) -> Grid | Relations:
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
        head = (
            grid.from_frame(frame.iloc[:5_000])[1:, :]
            if frame.shape[1] == 3 and plain and not options.two_mode
            else None
        )
        timed = head is not None and head.height > 3 and head.width == 3 and edges.starts_with_times(head, [0, 1, 2])
        frame = frame.rename(columns=dict(enumerate(["time", "from", "to"] if timed else ["from", "to", "weight"])))
    cells = grid.from_frame(frame.reset_index() if frame.index.name and frame.index.name not in frame else frame)
    return cells.noting(*frame.attrs.get("notes", ()))


def node_tables(given: Any, options: ReadOptions) -> list[pd.DataFrame]:
    """Return the node tables: one or a list of frames and files, or a dict that names files without a header."""
    if given is None:
        options.refuse("a network without a node table", "node_sheet", "join")
        return []
    if isinstance(given, Mapping):
        return [node_table(source, options, str(name)) for name, source in given.items()]
    return [node_table(source, options) for source in (given if isinstance(given, list | tuple) else [given])]


def node_table(source: Any, options: ReadOptions, name: str | None = None) -> pd.DataFrame:
    """Return one node table. ``name`` is for columns without one, and is by default the file's."""
    if isinstance(source := as_pandas(source), pd.DataFrame):
        return named_columns(source, "The node table")
    with files.naming(source):
        table = _node_file(source, options, name)
    table.attrs["file"] = source
    return table


def _node_file(path: files.FilePath, options: ReadOptions, name: str | None) -> pd.DataFrame:
    (opened, member), suffix = _open(path, options), files.suffix(path)
    stem = name or files.as_path(path).name.partition(".")[0]
    if isinstance(opened, RWorkspace):
        return opened.table(member or (None if name else options.node_sheet), name)
    if isinstance(opened, dict):
        cells = workbook.node_sheet(opened, options.node_sheet)
    elif opened[0].startswith(arrow.MAGIC):
        return named_columns(arrow.read(opened[0]), "The node table")
    elif program := labelled.kind_of(opened[0], suffix):
        return labelled.read(opened[0], program, options.encoding, of_nodes=True)
    else:
        text, notes = files.decode(opened[0], options.encoding)
        if pajek.is_pajek(text) or suffix in (".clu", ".vec"):
            return nodes.bare(pajek.read_attribute(text, stem))
        cells = delimited.from_text(text, suffix in _SPREADSHEETS, options.decimal).noting(*notes)
    strata = {column.casefold() for column in (options.group, options.wave or "wave") if column}
    return nodes.node_table(cells, stem, strata)
