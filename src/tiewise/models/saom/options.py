"""Compiled code that lists an actor's options and runs programs on them, eight options at a time."""

from typing import Any

import numpy as np

from tiewise.engine import lanes
from tiewise.engine.compile import inline, inner
from tiewise.engine.graph import degree, member
from tiewise.engine.lanes import WIDTH, load, store, times_plus
from tiewise.engine.random import Stream, below
from tiewise.models.saom.state import CLASSES, FIRST_NEAR, OP, RESULT, SIZE, SOURCE, Op, Options, X, Y

_MIX = 0x1E3779B97F4A7C15


@inner
def run(o: Options, first: int, end: int, ego: int, size: int) -> Any:
    """Run a program for ego on ``size`` options, or on the alters if that is 0. Return the number of options."""
    frame = o.frame
    if size == 0:
        size = o.n if o.everyone else _forget(o)
    for k in range(first, end):
        op, result, x, y = o.code[k, OP], o.code[k, RESULT], o.code[k, X], o.code[k, Y]
        if op < Op.PRODUCT:
            size = _read(o, k, ego, size)
            continue
        p, r, q, s = o.weights[k, 0], o.weights[k, 1], o.weights[k, 2], o.weights[k, 3]
        at = 0
        while at < size:
            a, b = times_plus(load(frame, x + at), p, r), times_plus(load(frame, y + at), q, s)
            if op == Op.PRODUCT:
                value = lanes.times(a, b)
            elif op == Op.QUOTIENT:
                value = lanes.quotient(a, b)
            else:
                value = lanes.plus(a, b)
                if op == Op.ABS:
                    value = lanes.magnitude(value)
                elif op == Op.POSITIVE:
                    value = lanes.is_positive(value)
                elif op == Op.SQRT:
                    value = lanes.root(value)
                elif op == Op.EXP:
                    value = lanes.exponential(value)
            store(frame, result + at, value)
            at += WIDTH
    return size


@inline
def _read(o: Options, k: int, ego: int, size: int) -> Any:
    """Run an instruction that reads data."""
    frame, op, result, source = o.frame, o.code[k, OP], o.code[k, RESULT], o.code[k, SOURCE]
    if op == Op.EGO:
        _fill(o, result, size, frame[source + ego])
    elif op <= Op.LAYER:
        _fill(o, result, size, 0.0)
        if op == Op.SELF:
            frame[result + _place(o, ego)] = 1.0
        else:
            for entry in range(o.layer_starts[source, ego], o.layer_starts[source, ego + 1]):
                frame[result + _place(o, np.int64(o.layer_alters[entry]))] = o.layer_values[entry]
        size = o.extent[SIZE]
    elif op <= Op.BACKWARD:
        back = o.graph.back if op == Op.BACKWARD else 0
        if o.everyone:
            _count_by_bits(o, result, o.code[k, X], o.graph.back - back)
        else:
            size = _count_by_lists(o, result, o.code[k, X], back)
    elif op == Op.ALTER:
        for place in range((size + WIDTH - 1) & -WIDTH):
            frame[np.uint64(result + place)] = frame[np.uint64(source + o.actor_at[place])]
    elif op == Op.COUNT:
        _count_alters(o, result, size)
    else:
        own, total = times_plus(load(frame, o.code[k, X]), o.weights[k, 0], o.weights[k, 1]), lanes.copies(0.0)
        for place in range(degree(o.graph, ego)):
            value = frame[source + member(o.graph, ego, place)]
            term = lanes.copies(value) if op == Op.FRIENDS_TOTAL else lanes.magnitude(lanes.plus(own, -value))
            total = lanes.plus(total, term)
        store(frame, result, total)
    return size


@inline
def _fill(o: Options, row: int, size: int, value: float) -> None:
    at = 0
    while at < size:
        store(o.frame, row + at, value)
        at += WIDTH


@inline
def _count_by_bits(o: Options, result: int, members: int, first_row: int) -> None:
    word = at = 0
    while at < o.n:
        word |= lanes.positive_bits(load(o.frame, members + at)) << at
        at += WIDTH
    at = 0
    while at < o.n:
        store(o.frame, result + at, lanes.shared_bits(o.graph.bits, first_row + at, word))
        at += WIDTH


@inner
def _count_by_lists(o: Options, result: int, members: int, back: int) -> Any:
    for place in range(o.extent[FIRST_NEAR], o.extent[SIZE]):
        if o.frame[np.uint64(members + place)] > 0:
            row = o.actor_at[place] + back
            for k in range(degree(o.graph, row)):
                o.frame[np.uint64(result + _place(o, member(o.graph, row, k)))] += 1.0
    return o.extent[SIZE]


@inline
def _place(o: Options, actor: int) -> Any:
    """Return an actor's position among the options, adding one if need be. It has no branch to mispredict."""
    known, size = np.int64(o.place_of[np.uint64(actor)]), o.extent[SIZE]
    new = np.int64(known < 0)
    place = known + new * (size + 1)
    o.place_of[np.uint64(actor)], o.actor_at[np.uint64(place)], o.extent[SIZE] = place, actor, size + new
    return place


@inner
def _forget(o: Options) -> Any:
    """Clear what was counted around the last ego, and return the number of classes."""
    size, classes = o.extent[SIZE], o.extent[CLASSES]
    for place in range(o.extent[FIRST_NEAR], size):
        o.place_of[np.uint64(o.actor_at[place])] = -1
    for row in range(o.n_variables, o.n_variables + o.n_counted):
        _fill(o, row * o.width, size, 0.0)
    for place in range(o.extent[FIRST_NEAR], classes):
        o.actor_at[place] = o.graph.n + place
    o.extent[FIRST_NEAR] = o.extent[SIZE] = classes
    return classes


@inner
def _count_alters(o: Options, result: int, size: int) -> None:
    """An actor near ego stands for one alter, and a class for those of its members who are not near."""
    classes, at = o.extent[CLASSES], 0
    while at < classes:
        store(o.frame, result + at, load(o.class_sizes, at))
        at += WIDTH
    for place in range(classes, size):
        o.frame[np.uint64(result + place)] = 1.0
        o.frame[np.uint64(result + o.class_of[np.uint64(o.actor_at[place])])] -= 1.0
    store(o.frame, result + size, 0.0)


@inline
def alter_at(o: Options, place: int, rng: Stream) -> Any:
    """Return the alter of an option. For a class, draw one of its members who is not near ego."""
    if place >= o.extent[FIRST_NEAR]:
        return np.int64(o.actor_at[place])
    if o.class_sizes[place] == 1:
        return o.class_members[place]
    while True:
        actor = below(rng, o.n)
        if o.class_of[np.uint64(actor)] == place and o.place_of[np.uint64(actor)] < 0:
            return actor


@inner
def classify(o: Options, actor: int) -> None:
    """Move an actor whose variables may have changed to the right class, which may be a new one."""
    key = np.int64(0)
    for k in range(len(o.keyed)):
        key = key * _MIX + np.int64(o.frame[o.keyed[k] + actor])
    old, classes = o.class_of[actor], o.extent[CLASSES]
    if o.class_keys[old] == key:
        return
    o.class_sizes[old] -= 1.0
    o.class_members[old] ^= actor
    new = 0
    while new < classes and o.class_keys[np.uint64(new)] != key:
        new += 1
    if new == classes:
        new = 0
        while new < classes and o.class_sizes[np.uint64(new)] > 0:
            new += 1
        o.class_keys[new], o.extent[CLASSES] = key, max(classes, new + 1)
        for row in range(o.n_variables):
            o.frame[row * o.width + o.graph.n + new] = o.frame[row * o.width + actor]
    o.class_of[actor] = new
    o.class_sizes[new] += 1.0
    o.class_members[new] ^= actor
