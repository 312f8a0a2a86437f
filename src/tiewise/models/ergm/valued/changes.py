"""Find, in compiled code, how a valued model's statistics change with one pair's value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.compile import inline, inner, kernel
from tiewise.engine.dispatch import address, call
from tiewise.engine.graph import Graph, add, crowded, remove
from tiewise.engine.record import Bytes, Floats, FloatTable, Ints, Longs, LongTable, Record
from tiewise.models.ergm.valued.dependence import Joining, closure_change, covariance_change
from tiewise.models.ergm.valued.graph import Ties, ValuedGraph, empty_valued_graph, is_full, put, step
from tiewise.models.ergm.valued.terms import Dependence
from tiewise.network import Network
from tiewise.terms.changes import Changes, Tables, find_changes, new_changes, new_graph
from tiewise.terms.products import Products, entry

MOST_CHANGED = 8
"""The pairs that one move may change."""
_SLICE = 100_000
_WEIGH, _SET = 1, 2


@dataclass(frozen=True, eq=False)
class ValuedTables:
    """The data of a ValuedChanges record, free of addresses."""

    net: Network
    levels: Vector
    roots: Vector
    forms: Vector
    """By level and form."""
    products: dict[str, Any]
    product_forms: list[int]
    joined: list[tuple[Dependence, int]]
    """Each with its column."""
    scales: Vector
    """By group, the multiplier of each of those."""
    layers: list[tuple[NDArray[np.bool_], Tables]]
    """Binary terms, each with the levels that count as a tie for them."""


class Ledger(Record):
    """The statistic ``places[k]`` gains ``amounts[k]``, for k below ``count[0]``. One may stand several times."""

    places: Ints
    amounts: Floats
    count: Longs
    crowded: Longs
    """One number: whether a layer's graph has run out of room."""


class _Layer(Record):
    graph: Graph
    changes: Changes


class ValuedChanges(Record):
    graph: ValuedGraph
    ledger: Ledger
    forms: FloatTable
    products: Products
    product_forms: Ints
    joined: LongTable
    """For each: the addresses of its function and its record, and its column."""
    results: Floats
    scales: FloatTable
    layer_function: int
    layers: Longs
    tied: Bytes
    """By level and then by layer."""


def new_valued_changes(tables: ValuedTables, expected: Ties, linked: bool = False) -> ValuedChanges:
    """Return the record for a graph without ties, with room for the ``expected`` ones."""
    results, joined, kept = np.zeros(len(tables.joined)), [], []
    for k, (each, column) in enumerate(tables.joined):
        kept.append(space := Joining(out=results[k : k + 1], options=each.options, table=each.table))
        joined.append((address(each.change, ValuedGraph, Joining, int, int, int, int), space.address, column))
    rows = expected[:, 2] + np.searchsorted(tables.levels, 0)
    layers = [_Layer(graph=new_graph(x, expected[on[rows], :2]), changes=new_changes(x)) for on, x in tables.layers]
    room = MOST_CHANGED * (len(tables.product_forms) + len(joined) + sum(len(x.places) for _, x in tables.layers))
    used = [each.change for each, _ in tables.joined]
    linked, summed = linked or closure_change in used, covariance_change in used
    changes = ValuedChanges(
        graph=empty_valued_graph(tables.net, expected, tables.levels, tables.roots, linked, summed),
        ledger=Ledger(places=np.zeros(room, np.int32), amounts=np.zeros(room), count=[0], crowded=[0]),
        forms=tables.forms,
        products=Products(**tables.products),
        product_forms=tables.product_forms,
        joined=np.reshape(joined, (-1, 3)),
        results=results,
        scales=tables.scales,
        layer_function=address(_toggle_layer, _Layer, Ledger, int, int, int, int) if layers else 0,
        layers=[layer.address for layer in layers],
        tied=np.transpose([on for on, _ in tables.layers]).ravel(),
    )
    changes.keep([*kept, *layers])
    return changes


@inline
def _note(ledger: Ledger, place: int, amount: float) -> None:
    count = np.uint64(ledger.count[0])
    ledger.places[count], ledger.amounts[count] = place, amount
    ledger.count[0] += 1


def _toggle_layer(layer: _Layer, ledger: Ledger, i: int, j: int, present: int, task: int) -> None:
    if task & _WEIGH:
        find_changes(layer.changes, layer.graph, i, j, present)
        for k in range(len(layer.changes.values)):
            _note(ledger, layer.changes.places[k], layer.changes.values[k] * (1 - 2 * present))
    if task & _SET and present:
        remove(layer.graph, i, j)
    elif task & _SET:
        add(layer.graph, i, j)
        ledger.crowded[0] |= crowded(layer.graph)


@inline
def _layers(c: ValuedChanges, i: int, j: int, old: int, new: int, task: int) -> None:
    count = len(c.layers)
    for k in range(count):
        present = np.int64(c.tied[(old + c.graph.zero) * count + k])
        if present != c.tied[(new + c.graph.zero) * count + k]:
            call(c.layer_function, (c.layers[k], c.ledger, i, j, present, task))


@inner
def weigh(c: ValuedChanges, i: int, j: int, old: int, new: int) -> None:
    """Add to the ledger what the statistics would gain if a pair went from its present step to another."""
    v = c.graph
    for k in range(len(c.product_forms)):
        form = c.product_forms[k]
        gain = c.forms[np.uint64(new + v.zero), form] - c.forms[np.uint64(old + v.zero), form]
        if gain != 0:
            place, value = entry(c.products, k, i, j)
            _note(c.ledger, place, gain * value)
    for k in range(len(c.joined)):
        call(c.joined[k, 0], (v, c.joined[k, 1], i, j, old, new))
        _note(c.ledger, c.joined[k, 2], c.results[k] * c.scales[v.groups[i], k])
    _layers(c, i, j, old, new, _WEIGH)


@inner
def set_value(c: ValuedChanges, i: int, j: int, old: int, new: int) -> None:
    put(c.graph, i, j, old, new)
    _layers(c, i, j, old, new, _SET)


@inline
def needs_room(c: ValuedChanges) -> Any:
    return is_full(c.graph) or c.ledger.crowded[0] != 0


def at_every_step(pairs: NDArray[np.integer], steps: Any) -> Ties:
    return np.column_stack([np.repeat(pairs, len(steps), axis=0), np.tile(steps, len(pairs))])


def load(c: ValuedChanges, ties: Ties, width: int) -> Vector:
    """Put ties into an empty graph, and return what they add to the statistics."""
    total = np.zeros((1, width))
    _in_slices(c, ties, total, np.arange(width), np.ones(width), insert=True)
    return total[0]


def differences(c: ValuedChanges, changed: Ties, width: int, theta: Vector | None = None) -> Vector:
    """Return a row for each change by itself: what the statistics would gain, or their sum weighted by ``theta``."""
    out = np.zeros((len(changed), width if theta is None else 1))
    into, weights = (np.arange(width), np.ones(width)) if theta is None else (np.zeros(width, np.int64), theta)
    _in_slices(c, changed, out, into, np.array(weights, float), insert=False)
    return out


def _in_slices(c: ValuedChanges, ties: Ties, out: Vector, into: Any, weights: Vector, insert: bool) -> None:
    ties = np.array(ties, np.int32, order="C")
    for start in range(0, len(ties), _SLICE):
        progress.check()
        _visit(c, ties[start : start + _SLICE], out if insert else out[start:], into, weights, insert)


@kernel
def _visit(c: ValuedChanges, ties: Ties, out: Vector, into: Any, weights: Vector, insert: bool) -> None:
    for row in range(len(ties)):
        i, j, new = np.int64(ties[row, 0]), np.int64(ties[row, 1]), np.int64(ties[row, 2])
        old, c.ledger.count[0] = step(c.graph, i, j), 0
        weigh(c, i, j, old, new)
        for k in range(c.ledger.count[0]):
            place = c.ledger.places[k]
            out[0 if insert else row, into[place]] += weights[place] * c.ledger.amounts[k]
        if insert:
            set_value(c, i, j, old, new)
