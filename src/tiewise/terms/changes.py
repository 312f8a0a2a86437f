"""Find, in compiled code, how a model's statistics change when a tie is added."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.compile import inline, inner, intrinsic, kernel, types
from tiewise.engine.dispatch import address, call
from tiewise.engine.graph import Graph, add, crowded, empty_graph, has, remove
from tiewise.engine.prefetch import prefetch
from tiewise.engine.record import Floats, FloatTable, Ints, IntTable, Longs, Record
from tiewise.network import Network
from tiewise.network.pairs import Pairs
from tiewise.terms.definition import Derivation, Inner, Part, Workspace
from tiewise.terms.products import Product, Products, entry, pack

_SLICE, _AHEAD = 100_000, 8
MOST_MARKED = 64
"""The derived pairs that one tie may change."""
_THREAD = threading.local()


@dataclass(frozen=True, eq=False)
class Tables:
    """The data of a Changes record, free of addresses."""

    directed: bool
    groups: NDArray[np.int32]
    parts: list[tuple[Part, int]]
    """Each part, and its number of statistics."""
    places: NDArray[np.int32]
    scales: NDArray[np.float64]
    products: dict[str, Any]
    derived: list[tuple[Derivation, "Tables"]]
    """Each derived graph, and what is counted on it."""


Placed = tuple[Part, Sequence[int], Any]
"""A part, its term's columns, and any multiplier by group."""


def tabulate(net: Network, parts: Sequence[Placed], products: Sequence[Product]) -> Tables:
    """Lay out parts and products."""
    passes: dict[Any, list[Placed]] = {}
    for number, (part, columns, scale) in enumerate(parts):
        key = part.inner.derivation if part.inner else (part.change, *part.options) if part.by_count else number
        passes.setdefault(key, []).append(
            (part, columns if part.columns is None else [columns[k] for k in part.columns], scale)
        )
    parts = [each for alike in passes.values() for each in alike]
    groups, places = net.group_codes, [column for _, columns, _ in parts for column in columns]
    scales = np.zeros((0, len(places)))
    if any(scale is not None or part.weights is not None for part, _, scale in parts):
        scales = np.hstack([multipliers(net, part, len(columns), scale) for part, columns, scale in parts])
    sized, derived = [], list[tuple[Derivation, Tables]]()
    for key, alike in passes.items():
        if isinstance(key, Derivation):
            joined = replace(alike[0][0], options=(len(derived),))
            derived.append((key, _inner_tables(key, [part.inner for part, _, _ in alike if part.inner])))
        else:
            joined = _joined([part for part, _, _ in alike])
        sized.append((joined, sum(len(columns) for _, columns, _ in alike)))
    slots = np.array(places + [0] * len(products), np.int32)
    return Tables(net.directed, groups, sized, slots, scales, pack(products, net.n_nodes), derived)


def multipliers(net: Network, part: Part, width: int, scale: Vector | None) -> NDArray[np.float64]:
    """Return, for each group, what each of a part's values is multiplied by."""
    by_group = np.ones(net.group_codes.max() + 1) if scale is None else scale
    return by_group[:, None] * (np.ones(width) if part.weights is None else part.weights)


def _joined(parts: list[Part]) -> Part:
    """Set the tables of weights side by side. The last row of each repeats."""
    if len(parts) == 1:
        return parts[0]
    rows = max(len(part.table) for part in parts)
    tables = [np.pad(part.table, [(0, rows - len(part.table)), (0, 0)], "edge") for part in parts]
    return replace(parts[0], table=np.hstack(tables))


def _inner_tables(derivation: Derivation, inners: list[Inner]) -> Tables:
    """Set all that is counted on one derived graph side by side."""
    starts = list(zip(inners, np.cumsum([0, *(x.width for x in inners)]).tolist(), strict=False))
    parts = [(part, np.add(columns, k).tolist(), scale) for x, k in starts for part, columns, scale in x.parts]
    return tabulate(derivation.net, parts, [replace(p, first=p.first + k) for x, k in starts for p in x.products])


class Changes(Record):
    """After ``find_changes``, the statistic ``places[k]`` gains ``values[k]``. A statistic may stand several times."""

    places: Ints
    values: Floats
    functions: Longs
    workspaces: Longs
    groups: Ints
    scales: FloatTable
    products: Products


def new_changes(tables: Tables) -> Changes:
    """Compile the parts in use, if need be, and give each its stretch of the values."""
    values, spaces, start = np.zeros(len(tables.places)), [], 0
    for part, width in tables.parts:
        spaces.append(Workspace(out=values[start : start + width], options=part.options, table=part.table))
        start += width
    changes = Changes(
        places=tables.places.copy(),
        values=values,
        functions=[address(part.change, Graph, Workspace, int, int, int) for part, _ in tables.parts],
        workspaces=[space.address for space in spaces],
        groups=tables.groups,
        scales=tables.scales,
        products=Products(**tables.products),
    )
    changes.keep(spaces)
    return changes


class Link(Record):
    """A derived graph as it is now, and the data of its Derivation."""

    graph: Graph
    changes: Changes
    differ: int
    nodes: Ints
    options: Longs
    table: FloatTable
    products: Products
    marked: IntTable
    """The derived pairs that differ. Row 0 has their number."""
    function: int
    totals: Floats
    trial: Floats
    """Empty, unless there is a function: the inner statistics, and the values to apply it to."""


def new_graph(tables: Tables, expected: Pairs) -> Graph:
    """Return a graph without ties, which keeps the tables' derived graphs up as ties come and go."""
    graph = empty_graph(len(tables.groups), tables.directed, expected, tables.groups, len(tables.derived))
    if links := [_new_link(*each, expected) for each in tables.derived]:
        graph.followers[:] = address(_follow, Graph, int, int), *(link.address for link in links)
        graph.keep(links)
    return graph


def _new_link(derivation: Derivation, tables: Tables, expected: Pairs) -> Link:
    ends = np.asarray(derivation.nodes)[expected].reshape(-1, 2)
    ends = np.where(ends < 0, ends[:, ::-1], ends)[ends.max(axis=1) >= 0]  # a trade can move a tie to any partner
    ends = np.vstack([ends + k for k in range(derivation.copies)])
    graph = new_graph(tables, np.vstack([derivation.start, ends, *[ends[:, ::-1]] * tables.directed]))
    visit(graph, tables, derivation.start, np.zeros((0, 0)), insert=True)
    return Link(
        graph=graph,
        changes=new_changes(tables),
        differ=address(derivation.differ, Graph, Link, int, int),
        nodes=derivation.nodes,
        options=derivation.options,
        table=derivation.table,
        products=Products(**pack(derivation.products, len(derivation.nodes))),
        marked=np.zeros((1 + MOST_MARKED, 2)),
        function=address(derivation.function, Link, Workspace, float) if derivation.function else 0,
        totals=np.array(derivation.totals, float),
        trial=np.array(derivation.totals, float),
    )


@intrinsic
def _link_at(typing: Any, place: Any) -> Any:
    return Link._numba_type_(types.int64), lambda context, builder, signature, values: values[0]


@inline
def mark(link: Link, a: int, b: int) -> None:
    """Say that a derived pair differs. Its ends may come in either order if it has no direction."""
    link.marked[0, 0] += 1
    row, turned = link.marked[0, 0], link.graph.back == 0 and a > b
    link.marked[row, 0], link.marked[row, 1] = (b, a) if turned else (a, b)


@inline
def _differing(g: Graph, link: Link, i: int, j: int) -> Any:
    link.marked[0, 0] = 0
    call(link.differ, (g, link, i, j))
    return np.int64(link.marked[0, 0])


@inner
def _toggle(g: Graph, link: Link, row: int) -> None:
    a, b = np.int64(link.marked[row, 0]), np.int64(link.marked[row, 1])
    if has(link.graph, a, b):
        remove(link.graph, a, b)
    else:
        add(link.graph, a, b)
    if crowded(link.graph):
        g.spare[1] = -1


@inner
def _count_toggle(link: Link, row: int, out: Floats, sign: float) -> None:
    """Add what toggling a marked pair would do to the inner statistics."""
    a, b, c = np.int64(link.marked[row, 0]), np.int64(link.marked[row, 1]), link.changes
    present = has(link.graph, a, b)
    find_changes(c, link.graph, a, b, present)
    for k in range(len(c.values)):
        out[c.places[k]] += sign * (1 - 2 * present) * c.values[k]


def _follow(g: Graph, i: int, j: int) -> None:
    for k in range(1, len(g.followers)):
        link = _link_at(g.followers[k])
        for row in range(1, _differing(g, link, i, j) + 1):
            if link.function:
                _count_toggle(link, row, link.totals, 1.0)
            _toggle(g, link, row)


def derived_change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    """Toggle the derived pairs that differ one after the other, count each, and put them back."""
    link, sign = _link_at(g.followers[1 + t.options[0]]), 1.0 - 2 * present
    count = _differing(g, link, i, j)
    if link.function:
        for k in range(len(link.totals)):
            link.trial[k] = link.totals[k]
        call(link.function, (link, t, -sign))
    for row in range(1, count + 1):
        _count_toggle(link, row, link.trial if link.function else t.out, 1.0 if link.function else sign)
        if row < count:
            _toggle(g, link, row)
    for row in range(1, count):
        _toggle(g, link, row)
    if link.function:
        call(link.function, (link, t, sign))


@inline
def find_changes(c: Changes, g: Graph, i: int, j: int, present: int) -> None:
    slots = c.scales.shape[1]
    if slots:
        c.values[0] = 0.0  # apart from the loop, which is a call to memset
        for k in range(1, slots):
            c.values[k] = 0.0
    for k in range(len(c.functions)):
        call(c.functions[k], (g, c.workspaces[k], i, j, present))
    if len(c.scales):
        for k in range(slots):
            c.values[k] *= c.scales[c.groups[i], k]
    for k in range(len(c.values) - slots):
        place, value = entry(c.products, k, i, j)
        c.places[slots + k] = place
        c.values[slots + k] = value * has(g, j, i) if c.products.products[k, 3] else value


def visit(graph: Graph, tables: Tables, pairs: Pairs, out: NDArray[np.float64], *, insert: bool) -> None:
    """Add each pair's changes to its row of ``out``, or all to its only row; an ``out`` without rows skips them.

    With ``insert``, each pair then becomes a tie.
    """
    made = vars(_THREAD).setdefault("changes", WeakKeyDictionary())
    if tables not in made:  # making them costs more than visiting a small graph
        made[tables] = new_changes(tables)
    changes, pairs = made[tables], np.array(pairs, np.int32, order="C")
    for start in range(0, len(pairs), _SLICE):
        progress.check()
        _visit(changes, graph, pairs[start : start + _SLICE], out if insert else out[start:], insert)


@kernel
def _visit(c: Changes, g: Graph, pairs: Pairs, out: NDArray[np.float64], insert: bool) -> None:
    for row in range(len(pairs)):
        later = min(row + _AHEAD, len(pairs) - 1)
        prefetch(c.products.tails, pairs[later, 0])
        prefetch(c.products.heads, pairs[later, 1])
        if insert or len(c.functions):
            prefetch(g.rows, pairs[later, 0])
            prefetch(g.rows, pairs[later, 1] + g.back)
        i, j = np.int64(pairs[row, 0]), np.int64(pairs[row, 1])
        if len(out):
            find_changes(c, g, i, j, 0 if insert or len(c.functions) == 0 else has(g, i, j))
            for k in range(len(c.values)):
                out[0 if insert else row, c.places[k]] += c.values[k]
        if insert:
            add(g, i, j)
