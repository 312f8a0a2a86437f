"""The compiled simulation of a period: actors take turns, and each turn changes at most one tie or one value.

Along the way it adds up the score, the derivative of the path's log-probability by each parameter (Schweinberger
and Snijders, 2007). The score's covariance with a statistic is the derivative of that statistic's mean.
"""

from math import exp, log
from typing import Any

import numpy as np

from tiewise.engine import lanes
from tiewise.engine.compile import inline, inner, kernel
from tiewise.engine.graph import Graph, add, crowded, degree, has, member, remove
from tiewise.engine.lanes import WIDTH, load, store, times_plus
from tiewise.engine.random import Stream, below, uniform
from tiewise.engine.record import Floats, FloatTable, IntTable
from tiewise.models.saom.options import alter_at, classify, run
from tiewise.models.saom.state import (
    END,
    END_OP,
    FIRST_EFFECT,
    FIRST_OP,
    FIRST_RATE,
    PERMITTED,
    SIGN,
    VALUES,
    Ending,
    Process,
)

DONE, CROWDED, RUNAWAY = range(3)
_HIGHEST_LOG_RATE = 20.0


@kernel
def simulate(
    p: Process, ending: Ending, theta: FloatTable, most_turns: int, rng: Stream, scores: Any, sums: Any, values: Any
) -> tuple[int, int]:
    """Simulate the period once for each row of ``theta``. Return how many are complete, and why it stopped.

    Each gets its ``scores``, the network's statistics in ``sums``, and the behaviours' final ``values``.
    """
    o = p.options
    for draw in range(len(theta)):
        saved = rng[0], rng[1], rng[2], rng[3]
        _restart(p)
        status = _take_turns(p, theta[draw], most_turns, rng, scores[draw])
        if status == DONE:
            status = _measure(p, ending, sums[draw])
        if status != DONE:
            rng[0], rng[1], rng[2], rng[3] = saved
            return draw, status
        for variable in range(1, len(p.variables)):
            for actor in range(o.n):
                values[draw, (variable - 1) * o.n + actor] = o.frame[p.variables[variable, VALUES] + actor]
    return len(theta), DONE


@inner
def _restart(p: Process) -> None:
    o, g, start = p.options, p.options.graph, p.start
    for row in range(len(g.rows)):
        for column in range(g.rows.shape[1]):
            g.rows[row, column] = start.rows[row, column]
        for column in range(g.bits.shape[1]):
            g.bits[row, column] = start.bits[row, column]
    g.spare[0] = start.spare[0]
    for place in range(start.spare[0]):
        g.pool[place] = start.pool[place]
    for row in range(len(p.start_values)):
        for actor in range(o.n):
            o.frame[row * o.width + actor] = p.start_values[row, actor]
    for actor in range(0 if o.everyone else o.n):
        classify(o, actor)


@inner
def _take_turns(p: Process, theta: Floats, most_turns: int, rng: Stream, score: Floats) -> int:
    o, n_variables = p.options, len(p.variables)
    for k in range(len(score)):
        score[k] = p.loads[k] = 0.0
    for variable in range(n_variables):
        p.totals[variable] = p.bounds[variable] = 0.0
    for actor in range(o.n):
        _count_rates(p, theta, actor, 1.0)
    left = 1.0
    for _ in range(most_turns):
        total = 0.0
        for variable in range(n_variables):
            total += p.totals[variable]
        wait = -log(1.0 - uniform(rng)) / total if total > 0 else left
        for variable in range(n_variables):
            for k in range(p.variables[variable, FIRST_RATE], p.variables[variable, FIRST_EFFECT]):
                score[k] -= p.loads[k] * min(wait, left)
        if wait >= left:
            return DONE
        left -= wait
        variable, mark = 0, uniform(rng) * total - p.totals[0]
        while mark >= 0 and variable + 1 < n_variables:
            variable += 1
            mark -= p.totals[variable]
        if p.totals[variable] > 0:
            _take_turn(p, theta, variable, _draw_actor(p, variable, rng), rng, score)
        if crowded(o.graph):
            return CROWDED
    return RUNAWAY


@inner
def _count_rates(p: Process, theta: Floats, actor: int, sign: float) -> None:
    """Add an actor's rates to the totals, or take them out."""
    frame = p.options.frame
    for variable in range(len(p.variables)):
        first, end, log_rate = p.variables[variable, FIRST_RATE], p.variables[variable, FIRST_EFFECT], 0.0
        for k in range(first, end):
            log_rate += theta[k] * (frame[p.columns[k] + actor] + p.shifts[k])
        rate = exp(min(log_rate, _HIGHEST_LOG_RATE)) * (1.0 if variable else frame[p.present + actor])
        p.rates[variable, actor], p.bounds[variable] = rate, max(p.bounds[variable], rate)
        p.totals[variable] += sign * rate
        for k in range(first, end):
            p.loads[k] += sign * rate * (frame[p.columns[k] + actor] + p.shifts[k])


@inline
def _draw_actor(p: Process, variable: int, rng: Stream) -> Any:
    """Draw an actor in proportion to the rates, by rejection. A bound that proves loose is tightened."""
    n, misses = p.options.n, 0
    while True:
        actor = below(rng, n)
        if p.rates[variable, actor] >= p.bounds[variable] * uniform(rng):
            return actor
        misses += 1
        if misses == n:
            p.bounds[variable] = 0.0
            for actor in range(n):
                p.bounds[variable] = max(p.bounds[variable], p.rates[variable, actor])


@inline
def _take_turn(p: Process, theta: Floats, variable: int, ego: int, rng: Stream, score: Floats) -> None:
    o = p.options
    for k in range(p.variables[variable, FIRST_RATE], p.variables[variable, FIRST_EFFECT]):
        score[k] += o.frame[p.columns[k] + ego] + p.shifts[k]
    size = run(o, p.variables[variable, FIRST_OP], p.variables[variable, END_OP], ego, 3 if variable else 0)
    choice = _choose(p, theta, variable, size, rng, score)
    if p.changing_rates:
        _count_rates(p, theta, ego, -1.0)
    alter = ego
    if variable:
        o.frame[p.variables[variable, VALUES] + ego] += choice - 1.0
    else:
        alter = alter_at(o, choice, rng)
        if alter != ego:
            _toggle(p, ego, alter)
    if p.changing_rates:
        _count_rates(p, theta, ego, 1.0)
    if not o.everyone:
        classify(o, ego)
        classify(o, alter)


@inline
def _choose(p: Process, theta: Floats, variable: int, size: int, rng: Stream, score: Floats) -> Any:
    """Draw an option by the multinomial logit, and add the choice's score."""
    frame, first, end = p.options.frame, p.variables[variable, FIRST_EFFECT], p.variables[variable, END]
    signs, permitted = p.variables[variable, SIGN], p.variables[variable, PERMITTED]
    running, signed = p.scratch, p.scratch + p.options.width
    sums, at = lanes.copies(0.0), 0
    while at < size:
        gain = lanes.copies(0.0)
        for k in range(first, end):
            gain = times_plus(load(frame, p.columns[np.uint64(k)] + at), theta[np.uint64(k)], gain)
        sign = load(frame, signs + at)
        weight = lanes.times(lanes.exponential(lanes.times(gain, sign)), load(frame, permitted + at))
        sums = lanes.plus(sums, weight)
        store(frame, running + at, sums)
        store(frame, signed + at, lanes.times(weight, sign))
        at += WIDTH
    choice, total = _draw_option(frame, running, at - WIDTH, rng)
    for k in range(first, end):
        column, sums, at = p.columns[np.uint64(k)], lanes.copies(0.0), 0
        while at < size:
            sums = times_plus(load(frame, column + at), load(frame, signed + at), sums)
            at += WIDTH
        chosen = frame[np.uint64(signs + choice)] * frame[np.uint64(column + choice)]
        score[np.uint64(k)] += chosen - lanes.lane_sum(sums) / total
    return choice


@inline
def _draw_option(frame: Floats, running: int, last: int, rng: Stream) -> Any:
    """Draw a lane by its total weight, then a block by the lane's running sums. Return the option and the total."""
    total = 0.0
    for lane in range(WIDTH):
        total += frame[np.uint64(running + last + lane)]
    mark, passed, choice = uniform(rng) * total, 0.0, 0
    for lane in range(WIDTH - 1):
        passed += frame[np.uint64(running + last + lane)]
        choice += passed <= mark
    start, at = running + choice, 0
    mark = uniform(rng) * frame[np.uint64(start + last)]
    while at < last:
        choice += WIDTH * (frame[np.uint64(start + at)] <= mark)
        at += WIDTH
    return choice, total


@inner
def _toggle(p: Process, i: int, j: int) -> None:
    o, change = p.options, 1.0
    if has(o.graph, i, j):
        remove(o.graph, i, j)
        change = -1.0
    else:
        add(o.graph, i, j)
    o.frame[p.outdegree + i] += change
    o.frame[p.indegree + j] += change


@inner
def _set_pairs(p: Process, pairs: IntTable) -> Any:
    for k in range(len(pairs)):
        i, j = np.int64(pairs[k, 0]), np.int64(pairs[k, 1])
        if has(p.options.graph, i, j) != pairs[k, 2]:
            _toggle(p, i, j)
            if crowded(p.options.graph):
                return False
    return True


@inner
def _measure(p: Process, ending: Ending, sums: Floats) -> int:
    """Mask the network as the observed one is masked, and add up its statistics."""
    o, g = p.options, p.options.graph
    for k in range(len(ending.gone)):
        actor = np.int64(ending.gone[k])
        while degree(g, actor):
            _toggle(p, actor, member(g, actor, 0))
        while degree(g, actor + g.back):
            _toggle(p, member(g, actor + g.back, 0), actor)
    if not _set_pairs(p, ending.structural):
        return CROWDED
    for tie in range(len(ending.at_risk)):
        if not has(g, np.int64(ending.at_risk[tie, 0]), np.int64(ending.at_risk[tie, 1])):
            for k in range(ending.losses.shape[1]):
                sums[k] -= ending.losses[tie, k]
    _set_pairs(p, ending.unobserved)
    for ego in range(o.n if len(ending.columns) else 0):
        size = run(o, ending.first_op, ending.end_op, ego, np.int64(0))
        for k in range(len(ending.columns)):
            total, at = lanes.copies(0.0), 0
            while at < size:
                total = times_plus(load(o.frame, ending.columns[k, 1] + at), load(o.frame, ending.count + at), total)
                at += WIDTH
            sums[ending.columns[k, 0]] += lanes.lane_sum(total)
    return DONE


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


@kernel
def survey(p: Process, first: int, end: int, ego: int, size: int, restart: bool) -> int:
    """Run a program for one ego, and leave its results in the frame."""
    if restart:
        _restart(p)
    return run(p.options, first, end, ego, size)
