"""Pajek networks (.net) and projects (.paj)."""

import math
import re
from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import InputError
from tiewise.io.formats import common, times
from tiewise.io.formats.common import EXTRAS, tokens, whole
from tiewise.io.tables.words import as_number, is_cell, whole_if_possible
from tiewise.limits import MAX_NODES
from tiewise.network.listing import VALUE, Listing, check_cells

_TIES = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_ATTRIBUTES = ("partition", "vector")
_SKIPPED = ("permutation", "cluster", "hierarchy", "description")
_HEADING = re.compile(r"\*\s*([A-Za-z]*)\s*(.*)")
_RELATION = re.compile(r':\s*(\d{1,9})\s*(?:"([^"]*)"|(\S.*))?')
_PREFIX = re.compile(r"(\d{1,9})\s*:\s*(.*)")
_TIMED = re.compile(r'\S++\s++\S.*\s\[([\d,*\s-]++)\][^"\[]*+')
_PLAIN = [re.compile(rf"(?:[0-9]++[ \t]++[0-9]++{value}\n)++") for value in ("", r"[ \t]++-?[0-9]++(?:\.[0-9]++)?+")]

Lines = list[tuple[int, str]]


@dataclass
class _Rows:
    """The ties of one relation, as five numbers each: sender, receiver, value, is undirected, line."""

    numbers: "array[float]" = field(default_factory=lambda: array("d"))
    name: str = ""
    kinds: set[str] = field(default_factory=set)

    def add(self, *columns: Any) -> None:
        self.numbers.frombytes(np.column_stack(np.broadcast_arrays(*columns)).astype(float).tobytes())


@dataclass
class _Network:
    name: str
    listing: Listing
    stays: dict[int, str]
    """The times of the vertices that have them, by position."""
    spells: dict[int, str] = field(default_factory=dict)
    """Those of the ties, by line."""
    relations: dict[int, _Rows] = field(default_factory=dict)


def is_pajek(text: str) -> bool:
    return (
        re.match(r"(?:[ \t]*(?:%.*)?\n)*[ \t]*\*\s*(?:network|vertices)\b", text[:200_000], re.IGNORECASE) is not None
    )


def _sections(text: str) -> Iterator[tuple[int, str, str, Lines]]:
    """Yield each heading's line, keyword and remainder, and the lines below it. Text above the first is a title."""
    section: tuple[int, str, str, Lines] | None = None
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if not line or line[0] == "%":
            continue
        if line.startswith("**"):  # PNet's counts follow such a line.
            if section:
                yield section
            section = None
        elif line[0] == "*" and (heading := _HEADING.match(line)):
            if section:
                yield section
            section = (number, heading[1].lower(), heading[2], [])
        elif section:
            section[3].append((number, line))
    if section:
        yield section


def read(text: str) -> dict[str, Any]:
    """Return each network or relation by name. Partitions and vectors become node attributes."""
    networks: list[_Network] = []
    attributes: dict[str, pd.Series] = {}
    block, title, notes = "network", "", []
    for number, keyword, rest, lines in _sections(text):
        if keyword in ("network", *_ATTRIBUTES, *_SKIPPED):
            block, title = keyword, rest.strip('"')
        elif keyword == "vertices" and block == "network":
            listing, vertex = _vertices(number, rest, lines), dict(lines)
            stays = {int(as_number(tokens(vertex[at], at)[0])) - 1: own for at, own in _times(lines).items()}
            networks.append(_Network(title, listing, stays))
        elif keyword == "vertices" and block in _ATTRIBUTES:
            name = re.sub(r"\.(clu|vec)\b.*", "", title) or block
            attributes[common.unique_name(name, attributes)] = _attribute(number, rest, lines)
        elif keyword in _TIES and networks and block == "network":
            notes += _add_ties(networks[-1], keyword, number, rest, lines)
            networks[-1].spells |= _times(lines)
        elif block not in _SKIPPED:
            raise InputError(f"Line {number}: *{keyword:.40} is unknown or out of place. Ties must follow *Vertices.")
    if not networks:
        raise InputError("There is no network: no *Vertices line. Give a partition or vector file as nodes= (--nodes).")
    stored = re.search(rf"^% {EXTRAS} (.*)", text, re.MULTILINE)
    extras = common.extras(stored and stored[1])
    found: dict[str, Any] = {}
    for network in networks:
        for key, rows in (network.relations or {0: _Rows()}).items():
            own = rows.name or str(key) if len(network.relations) > 1 else ""
            name = "/".join(filter(None, [network.name * (len(networks) > 1), own])) or rows.name or network.name
            listing = replace(network.listing, extras=extras, notes=(*network.listing.notes, *notes))
            found[common.unique_name(name or str(len(found) + 1) * (len(networks) > 1), found)] = partial(
                _over_time, network, listing, rows, attributes
            )
    return found


def _times(lines: Lines) -> dict[int, str]:
    """Return by line the times such as ``[1-3,5,7-*]``."""
    return {at: found[1] for at, line in lines if "]" in line and (found := _TIMED.fullmatch(line))}


def _holds(spells: str, time: float) -> bool:
    spans = re.findall(r"(\d+)(?:\s*-\s*(\d+|\*))?", spells)
    return any(float(start) <= time and (end == "*" or time <= float(end or start)) for start, end in spans)


def _over_time(network: _Network, base: Listing, relation: _Rows, attributes: dict[str, pd.Series]) -> Listing:
    rows = np.array(relation.numbers).reshape(-1, 5)

    def at(time: float) -> Listing:
        over = np.isin(rows[:, 4], [line for line, spells in network.spells.items() if not _holds(spells, time)])
        absent = [position for position, stay in network.stays.items() if not _holds(stay, time)]
        return times.without_actors(_listing(base, rows[~over], relation.kinds, attributes), absent)

    return replace(_listing(base, rows, relation.kinds, attributes), at=at if network.spells or network.stays else None)


def read_attribute(text: str, name: str) -> pd.DataFrame:
    """Return a partition (.clu) or vector (.vec) file as a node table."""
    for number, keyword, rest, lines in _sections(text):
        if keyword == "vertices":
            return pd.DataFrame({name: _attribute(number, rest, lines)})
    raise InputError("There is no *Vertices line. Check that this is a Pajek partition or vector.")


def _count(number: int, rest: str) -> int:
    return whole(next(iter(rest.split()), ""), number, "the number of vertices", 0, MAX_NODES)


def _vertices(number: int, rest: str, lines: Lines) -> Listing:
    count, sizes = _count(number, rest), rest.split()
    first_mode = whole(sizes[1], number, "the size of the first mode", 0, max(count - 1, 0)) if len(sizes) > 1 else 0
    described: dict[int, tuple[Any, ...]] = {}
    for at, line in lines:
        vertex, *fields = tokens(line.removesuffix('"') if line.count('"') == 3 else line, at)
        position = whole(vertex, at, "a vertex", 1, count) - 1
        if position in described:
            raise InputError(f"Line {at} describes vertex {vertex} again. Is an *Arcs or *Edges line missing above it?")
        place = [as_number(word) for word in fields[1:3]]
        x, y, *_ = *(place if math.isfinite(sum(place)) else []), math.nan, math.nan
        described[position] = fields[0] if fields else "", x, y
    table = pd.DataFrame(list(described.values()), list(described), ["label", "x", "y"])
    nodes = common.unlabelled(count)
    if table["y"].notna().any():
        nodes = table[["x", "y"]].reindex(pd.RangeIndex(count)).set_axis(nodes.index)
    listing = Listing(nodes, np.empty((0, 2), np.int32), first_mode=first_mode, labelled=False)
    return common.named(listing, table["label"].sort_index())


def _words(lines: Lines) -> tuple[list[str], np.ndarray]:
    """Return the words of some lines, and the line of each."""
    split = [line.split() for _, line in lines]
    at = np.repeat([at for at, _ in lines], [len(words) for words in split]).astype(int)
    return [word for words in split for word in words], at


def _attribute(number: int, rest: str, lines: Lines) -> pd.Series:
    count, values = _count(number, rest), common.values(*_words(lines))
    if len(values) != count:
        raise InputError(f"Line {number} announces {count:,} values, but {len(values):,} follow. Correct the list.")
    return whole_if_possible(pd.Series(values, dtype=float))


def _add_ties(network: _Network, keyword: str, number: int, rest: str, lines: Lines) -> list[str]:
    """Add the ties of one section, and return notes on it."""
    count, undirected = len(network.listing.nodes), keyword.startswith("edges")
    heading = _RELATION.match(rest)
    key = int(heading[1]) if heading else 0

    def relation(key: int) -> _Rows:
        rows = network.relations.get(key) or network.relations.setdefault(key, _Rows())
        rows.kinds.add(keyword)
        return rows

    if heading or not any(_PREFIX.match(line) for _, line in lines[:1]):
        relation(key).name = (heading and (heading[2] or heading[3])) or relation(key).name
    if keyword == "matrix":
        relation(key).add(*_matrix(network.listing, number, lines))
        return []
    if not keyword.endswith("list") and (plain := _plain_ties(lines, count)):
        relation(key).add(*plain, undirected, [at for at, _ in lines])
        return []
    for index, (at, line) in enumerate(lines):
        if index and line[0].isalpha() and not any(later[0].isdecimal() for _, later in lines[index:]):
            return [f"Skipped the text from line {at} on, which lists no ties."]
        prefix = _PREFIX.match(line) if ":" in line else None
        sender, *others = (prefix[2] if prefix else line).split() or [""]
        value = 1.0
        if not keyword.endswith("list"):
            # Words after the value only say how the tie is drawn.
            value = common.value(others[1], at) if len(others) > 1 and not _is_parameter(others[1]) else 1.0
            others = others[:1] or [""]
        rows, start = relation(int(prefix[1]) if prefix else key).numbers, whole(sender, at, "a vertex", 1, count) - 1
        for end in others:
            rows.extend((start, whole(end, at, "a vertex", 1, count) - 1, value, undirected, at))
    return []


def _plain_ties(lines: Lines, count: int) -> list[Any]:
    """Return the ends and values of a section whose lines all hold two vertices, or all also a value; else nothing."""
    text = "".join([line + "\n" for _, line in lines])
    if not any(pattern.fullmatch(text) for pattern in _PLAIN):
        return []
    cells = np.fromstring(text, sep=" ").reshape(len(lines), -1)
    if cells[:, :2].min() < 1 or cells[:, :2].max() > count or not np.isfinite(cells).all():
        return []
    return [*(cells[:, :2].T - 1), cells[:, 2] if cells.shape[1] > 2 else 1.0]


def _is_parameter(word: str) -> bool:
    return word[0] == "[" or word.lower() in ("c", "w", "p", "s", "a", "ap", "l", "lp", "lc", "lr", "la", "fos")


def _matrix(listing: Listing, number: int, lines: Lines) -> list[Any]:
    first, count = listing.first_mode, len(listing.nodes)
    height, width = (first, count - first) if first else (count, count)
    check_cells(height, width)
    words, at = _words(lines)
    if (
        len(at) > (size := height * width) > 0 and at[size] > at[size - 1] and not is_cell(words[size])
    ):  # MPNet's counts.
        words, at = words[:size], at[:size]
    if len(at) != size:
        raise InputError(
            f"The matrix below line {number} needs {height:,} by {width:,} cells, but has {len(at):,}. Complete it."
        )
    cells = common.values(words, at)
    used = np.flatnonzero(cells)
    return [used // max(width, 1), used % max(width, 1) + first, cells[used], False, at[used]]


def _listing(base: Listing, rows: np.ndarray, kinds: set[str], attributes: dict[str, pd.Series]) -> Listing:
    fitting = {name: values.to_numpy() for name, values in attributes.items() if len(values) == len(base.nodes)}
    listing = replace(
        base,
        nodes=base.nodes.assign(**fitting),
        ends=rows[:, :2].astype(np.int32),
        ties=pd.DataFrame({VALUE: rows[:, 2]}) if (rows[:, 2] != 1).any() else None,
        place=lambda k: f"line {int(rows[k, 4])}",
    )
    if len(fitting) < len(attributes):
        listing = listing.noting("Left out the partitions and vectors whose length is not the number of nodes.")
    if kinds == {"matrix"}:
        return replace(listing, matrix=True)
    if not len(rows):
        return replace(listing, directed=bool(kinds - {"edges", "edgeslist"}) and "edges" not in kinds)
    return listing.directed_except(rows[:, 3] == 1)
