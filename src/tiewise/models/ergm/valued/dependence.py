"""How the terms that join several pairs' values change when one value does."""

from math import sqrt
from typing import Any

import numpy as np

from tiewise.engine.compile import inline, inner
from tiewise.engine.graph import common, degree, has, member
from tiewise.engine.record import Floats, FloatTable, Longs, Record
from tiewise.models.ergm.valued.graph import PLAIN, ROOT, ValuedGraph, amount, step

MUTUAL_FORMS = ("min", "nabsdiff", "threshold", "product", "geometric")
_MIN, _GAP, _THRESHOLD, _PRODUCT, _GEOMETRIC = range(5)


class Joining(Record):
    """What a change function ``change(v, t, i, j, old, new)`` reads and writes. ``old`` is the pair's present step."""

    out: Floats
    """One number: the statistic at the new step less that at the old."""
    options: Longs
    table: FloatTable


@inline
def _returned(v: ValuedGraph, t: Joining, one: int, other: int) -> float:
    form, a, b = t.options[0], amount(v, one, PLAIN), amount(v, other, PLAIN)
    if form == _MIN:
        return min(a, b)
    if form == _GAP:
        return -abs(a - b)
    if form == _THRESHOLD:
        return 1.0 * (min(a, b) >= t.table[0, 0])
    return a * b if form == _PRODUCT else amount(v, one, ROOT) * amount(v, other, ROOT)


def mutual_change(v: ValuedGraph, t: Joining, i: int, j: int, old: int, new: int) -> None:
    back = step(v, j, i)
    t.out[0] = _returned(v, t, new, back) - _returned(v, t, old, back)


def covariance_change(v: ValuedGraph, t: Joining, i: int, j: int, old: int, new: int) -> None:
    """The table has, for each group, the weights of the tail's and the head's other values, and of the centring."""
    transform, group = t.options[0], v.groups[i]
    before = amount(v, old, transform)
    gain = amount(v, new, transform) - before
    others = t.table[group, 0] * (v.strengths[i, transform] - before)
    others += t.table[group, 1] * (v.strengths[j + v.back, transform] - before)
    t.out[0] = gain * (others - t.table[group, 2] * (2 * v.totals[group, transform] + gain))


def closure_change(v: ValuedGraph, t: Joining, i: int, j: int, old: int, new: int) -> None:
    """The options say whether paths, their combination and its effect are the smooth ones, and if the tie is cyclical.

    The pair counts itself, against its own two-paths. It is also the first or the second leg of other ties' two-paths.
    """
    cyclical, back, before, after = t.options[3], v.back, amount(v, old, PLAIN), amount(v, new, PLAIN)
    enough = np.inf if t.options[2] else max(before, after)
    paths = _paths(v, t, j if cyclical else i, (i if cyclical else j) + back, np.int64(-1), enough)
    total = _smaller_or_mean(t.options[2], paths, after) - _smaller_or_mean(t.options[2], paths, before)
    for second in range(2):
        legs = i + back if second else j
        closing = j + back * (1 - cyclical) if second else i + back * cyclical
        row, other = (legs, closing) if degree(v.support, legs) < degree(v.support, closing) else (closing, legs)
        for place in range(degree(v.support, row) if back or paths else 0):
            k = member(v.support, row, place)
            if has(v.support, other, k):
                leg, tie = step(v, legs, k), step(v, closing, k)
                start, end, via = (k, j, i) if second else (i, k, j)
                leg_value = amount(v, leg, PLAIN)
                was, now = (
                    _smaller_or_mean(t.options[0], before, leg_value),
                    _smaller_or_mean(t.options[0], after, leg_value),
                )
                total += _support_change(v, t, start, end + back, via, amount(v, tie, PLAIN), was, now)
    t.out[0] = total


@inline
def _smaller_or_mean(geometric: int, a: float, b: float) -> float:
    return sqrt(a * b) if geometric else min(a, b)


@inline
def _support_change(
    v: ValuedGraph, t: Joining, start: int, end: int, via: int, tie: float, was: float, now: float
) -> Any:
    """Return the change in a tie's count when its two-path through one node changes strength."""
    summed, geometric = t.options[1], t.options[2]
    if not geometric:
        was, now = min(was, tie), min(now, tie)
    if was == now:
        return 0.0
    enough = (np.inf if geometric else tie) if summed else max(was, now)
    others = _paths(v, t, start, end, via, enough)
    was, now = (others + was, others + now) if summed else (max(others, was), max(others, now))
    return _smaller_or_mean(geometric, now, tie) - _smaller_or_mean(geometric, was, tie)


@inner
def _paths(v: ValuedGraph, t: Joining, start: int, end: int, skipped: int, enough: float) -> float:
    """Combine the two-paths between two rows, but for one node's, and stop once they are strong ``enough``."""
    total = 0.0
    for place in range(common(v.support, start, end)):
        k = np.int64(v.support.found[place])
        if k != skipped:
            near, far = step(v, start, k), step(v, end, k)
            path = _smaller_or_mean(t.options[0], amount(v, near, PLAIN), amount(v, far, PLAIN))
            total = total + path if t.options[1] else max(total, path)
            if total >= enough:
                break
    return total
