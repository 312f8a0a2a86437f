"""Compiled code that runs programs on an actor's options, a block of them at a time."""

from math import log
from typing import Any

import numpy as np

from tiewise.effects.algebra import Op
from tiewise.engine import lanes
from tiewise.engine.bits import lowest_one
from tiewise.engine.compile import inline
from tiewise.engine.dispatch import call
from tiewise.engine.lanes import WIDTH, load, store, times_plus
from tiewise.engine.record import Floats, Longs
from tiewise.models.saom.simulation.state import ASKED, BY_LISTS, SIZE, WORD, Process, TurnOptions


def run(o: TurnOptions, first: int, end: int, ego: int, lowest: int, beyond: int) -> None:
    """Run a program for ego, for at least the alters from ``lowest`` to ``beyond``."""
    frame = o.frame
    for k in range(np.uint64(first), np.uint64(end)):
        c = o.code[k]
        if c.span >= BY_LISTS:
            call(o.follow, (o, k, ego, lowest if beyond == lowest + 1 else ego))
            continue
        at, high = c.low, min(c.high, o.answers[SIZE])
        if c.span == ASKED:
            at, high = max(at, lowest & -WIDTH), min(high, beyond)
        op, result, x, y = c.op, c.result, c.x + ego * c.x_by_ego, c.y + ego * c.y_by_ego
        if op >= Op.PRODUCT:
            while at < high:
                a = times_plus(load(frame, x + at * c.x_step), c.x_factor, c.x_shift)
                b = times_plus(load(frame, y + at * c.y_step), c.y_factor, c.y_shift)
                store(frame, result + at, times_plus(_arithmetic(op, a, b), c.factor, c.shift))
                at += WIDTH
        elif op == Op.EGO:
            store(frame, result, frame[np.uint64(c.source + ego)])
        elif op == Op.TOTAL:
            sums = lanes.copies(0.0)
            while at < o.answers[SIZE]:
                a = times_plus(load(frame, x + at * c.x_step), c.x_factor, c.x_shift)
                sums = times_plus(a, times_plus(load(frame, y + at * c.y_step), c.y_factor, c.y_shift), sums)
                at += WIDTH
            store(frame, result, lanes.lane_sum(sums))
        elif op == Op.LOG:
            store(frame, result, log(frame[x]) if frame[x] > 0 else 0.0)
        elif op <= Op.NAMING and c.layer >= 0:
            _count_by_bits(o, c, x, at, high)
        else:
            _over_members(o, c, x, y, at, high)


@inline
def _arithmetic(op: int, a: Any, b: Any) -> Any:
    if op == Op.PRODUCT:
        return lanes.times(a, b)
    if op == Op.QUOTIENT:
        return lanes.quotient(a, b)
    value = lanes.plus(a, b)
    if op <= Op.EACH:
        return value
    if op == Op.ABS:
        return lanes.magnitude(value)
    if op == Op.POSITIVE:
        return lanes.is_positive(value)
    return lanes.root(value) if op == Op.SQRT else lanes.exponential(value)


@inline
def _count_by_bits(o: TurnOptions, c: Any, x: int, at: int, high: int) -> None:
    while at < high:
        counts, row, first = lanes.copies(0.0), c.layer + at, 0
        while first < o.n:
            members = _nonzero(o.frame, x + first) | _nonzero(o.frame, x + first + WIDTH) << WIDTH
            counts = lanes.plus(counts, lanes.shared_bits(load(o.frame, row), members))
            row, first = row + o.width, first + WORD
        store(o.frame, c.result + at, counts)
        at += WIDTH


@inline
def _nonzero(frame: Floats, at: int) -> Any:
    return lanes.positive_bits(lanes.magnitude(load(frame, at)))


@inline
def _over_members(o: TurnOptions, c: Any, x: int, y: int, at: int, high: int) -> None:
    """Sum over the options at which x is not 0: their distances from y, or their rows of a matrix."""
    frame, count = o.frame, list_nonzero(o.frame, x, o.answers[SIZE], o.members)
    while at < high:
        sums, m = lanes.copies(0.0), 0
        while m < count:
            node = o.members[np.uint64(m)]
            if c.op == Op.DISTANCE:
                term = lanes.magnitude(lanes.plus(load(frame, y), -frame[np.uint64(c.source + node)]))
            else:
                term = load(frame, c.source + node * o.width + at)
                if c.op == Op.MUTUAL:
                    term = lanes.times(term, load(frame, c.layer + node * o.width + at))
            sums, m = times_plus(term, frame[np.uint64(x + node)] if c.op >= Op.FROM else 1.0, sums), m + 1
        store(frame, c.result + at, sums)
        at += WIDTH


@inline
def list_nonzero(frame: Floats, row: int, size: int, found: Longs) -> Any:
    """List the options at which a row is not 0, and return their number."""
    count = at = 0
    while at < size:
        word = np.uint64(_nonzero(frame, row + at))
        while word:
            found[np.uint64(count)], count, word = at + lowest_one(word), count + 1, word & (word - np.uint64(1))
        at += WIDTH
    return count


@inline
def row_of(p: Process, column: int, ego: int) -> Any:
    """Return where the latest program has left one of its outputs."""
    place = p.columns[np.uint64(column)]
    return place.row + ego * place.by_ego
