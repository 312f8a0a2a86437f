"""A large network in compiled code: its ties are lists, and a program visits only ego's neighbourhood."""

from typing import Any

import numpy as np

from tiewise.effects.algebra import Op
from tiewise.engine.compile import inline, kernel
from tiewise.engine.dispatch import call
from tiewise.engine.graph import Graph, add, crowded, degree, has, member, remove
from tiewise.engine.lanes import WIDTH, load, store
from tiewise.engine.record import IntTable
from tiewise.models.saom.simulation.options import list_nonzero
from tiewise.models.saom.simulation.state import (
    ASKED_BY_LISTS,
    CLASSES,
    CLEAR,
    CROWDED,
    FIRST_NEAR,
    N_FOUND,
    PICKED,
    SIZE,
    WAS_TIED,
    Process,
    TurnOptions,
)
from tiewise.models.saom.simulation.turns import add_degrees


def follow(o: TurnOptions, k: int, ego: int, alter: int) -> None:
    """Run an instruction that finds or reads options. A program's first leaves the option of ``alter`` as picked."""
    c, frame, size, own = o.code[np.uint64(k)], o.frame, o.answers[SIZE], o.lists
    if c.op == CLEAR:
        _forget(o)
        o.answers[PICKED] = place_for(o, alter)
        for actor in range(c.source):
            place_for(o, actor)
    elif c.op == Op.SELF:
        frame[np.uint64(c.result + place_for(o, ego))] = 1.0
    elif c.op == Op.ALTER:
        place = 0
        while place < size:
            frame[np.uint64(c.result + place)] = frame[np.uint64(c.source + own.actor_at[np.uint64(place)])]
            place += 1
        store(frame, c.result + size, 0.0)
    elif c.op == Op.COUNT:
        _count_alters(o, c.result, size)
    elif c.span == ASKED_BY_LISTS and alter != ego:
        frame[np.uint64(c.result + o.answers[PICKED])] = _gather(o, c.op, c.x, c.source, alter)
    else:
        _follow_ties(o, c.op, c.result, c.x, c.source, c.layer)


@inline
def _forget(o: TurnOptions) -> None:
    """Clear what was counted around the last ego."""
    own, size, classes, place = o.lists, o.answers[SIZE], o.answers[CLASSES], o.answers[FIRST_NEAR]
    while place < max(size, classes):
        if place < size:
            own.place_of[np.uint64(own.actor_at[np.uint64(place)])] = -1
        own.actor_at[np.uint64(place)] = own.first_stand_in + place
        place += 1
    for row in range(len(own.typical), len(own.typical) + own.n_counted):
        at = 0
        while at < size:
            store(o.frame, row * o.width + at, 0.0)
            at += WIDTH
    o.answers[FIRST_NEAR] = o.answers[SIZE] = classes


@inline
def _count_alters(o: TurnOptions, result: int, size: int) -> None:
    """An actor near ego stands for one alter, and a class for those of its members who are not near."""
    own, classes, at = o.lists, o.answers[CLASSES], 0
    while at < classes:
        store(o.frame, result + at, load(own.class_sizes, at))
        at += WIDTH
    for place in range(np.uint64(classes), np.uint64(size)):
        o.frame[np.uint64(result) + place] = 1.0
        o.frame[np.uint64(result + own.class_of[np.uint64(own.actor_at[place])])] -= 1.0
    store(o.frame, result + size, 0.0)


@inline
def _follow_ties(o: TurnOptions, op: int, result: int, x: int, first_row: int, layer: int) -> None:
    """Carry x, or 1 wherever it is not 0, along the ties of a network or a layer."""
    frame, own, g = o.frame, o.lists, o.lists.graph
    first_node = first_row if first_row < g.n else first_row - g.n
    for m in range(np.uint64(list_nonzero(frame, x, o.answers[SIZE], o.members))):
        node = np.int64(own.actor_at[np.uint64(o.members[m])])
        weight = frame[np.uint64(x + o.members[m])] if op >= Op.FROM else 1.0
        if layer >= 0:
            for k in range(np.uint64(own.layer_starts[layer, node]), np.uint64(own.layer_starts[layer, node + 1])):
                frame[np.uint64(result + place_for(o, np.int64(own.layer_alters[k])))] += weight * own.layer_values[k]
            continue
        for j in range(degree(g, first_row + node)):
            other = member(g, first_row + node, j)
            if op != Op.MUTUAL or has(g, other, first_row + node):
                frame[np.uint64(result + place_for(o, other - first_node))] += weight


@inline
def _gather(o: TurnOptions, op: int, x: int, first_row: int, alter: int) -> Any:
    """Return what following a network's ties would carry to one alter, from that alter's own ties."""
    own, g, total = o.lists, o.lists.graph, 0.0
    first_node = first_row if first_row < g.n else first_row - g.n
    row = alter + (first_node + g.n if first_row < g.n else first_node)
    for j in range(degree(g, row)):
        other = member(g, row, j)
        place: Any = np.int64(own.place_of[np.uint64(other - first_node)])
        weight = o.frame[np.uint64(x + max(place, 0))] * (place >= 0)
        if op != Op.MUTUAL or has(g, first_node + alter, other):
            total += weight if op >= Op.FROM else 1.0 * (weight != 0)
    return total


@inline
def place_for(o: TurnOptions, actor: int) -> Any:
    """Return an actor's position among the options, adding one if need be. It has no branch to mispredict."""
    own = o.lists
    known, size = np.int64(own.place_of[np.uint64(actor)]), o.answers[SIZE]
    new = np.int64(known < 0)
    place = known + new * (size + 1)
    own.place_of[np.uint64(actor)], own.actor_at[np.uint64(place)], o.answers[SIZE] = place, actor, size + new
    return place


def change(p: Process, network: int, i: int, j: int, how: int) -> None:
    """Make, drop, flip or keep a tie, and say whether it was there. A crowded graph takes no more."""
    o, g, v = p.options, p.options.lists.graph, p.variables[np.uint64(network)]
    o.answers[WAS_TIED] = was = has(g, v.sent + i, v.sent + j)
    if how >> was & 1 == was:
        return
    if was:
        remove(g, v.sent + i, v.sent + j)
    elif crowded(g):
        o.answers[CROWDED] = 1
        return
    else:
        add(g, v.sent + i, v.sent + j)
    add_degrees(o, v.values, i, j, 1 - 2 * was, 1.0 * has(g, v.sent + j, v.sent + i))
    call(p.reclassify, (o, i))
    call(p.reclassify, (o, j))


def neighbours(p: Process, row: int, node: int) -> None:
    g = p.options.lists.graph
    p.options.answers[N_FOUND] = degree(g, row + node)
    for k in range(degree(g, row + node)):
        p.found[k] = member(g, row + node, k) - row % g.n


def restart(p: Process) -> None:
    g, start = p.options.lists.graph, p.options.lists.start
    for row in range(len(g.rows)):
        for column in range(g.rows.shape[1]):
            g.rows[row, column] = start.rows[row, column]
        for column in range(g.bits.shape[1]):
            g.bits[row, column] = start.bits[row, column]
    g.spare[0] = start.spare[0]
    for place in range(start.spare[0]):
        g.pool[place] = start.pool[place]
    for node in range(p.options.n):
        call(p.reclassify, (p.options, node))


@kernel
def add_ties(g: Graph, ties: IntTable) -> None:
    for k in range(len(ties)):
        add(g, np.int64(ties[k, 0]), np.int64(ties[k, 1]))


@kernel
def list_ties(g: Graph, ties: IntTable) -> None:
    count = 0
    for i in range(g.n):
        for place in range(degree(g, i)):
            ties[count, 0], ties[count, 1] = i, member(g, i, place)
            count += 1
