"""The compiled simulation of a period: actors take turns, and each turn changes at most one tie or one value.

Along the way it adds up the score, the derivative of the path's log-probability by each parameter (Schweinberger
and Snijders, 2007). The score's covariance with a statistic is the derivative of that statistic's mean.
"""

from math import log
from typing import Any

import numpy as np

from tiewise.engine import lanes
from tiewise.engine.compile import inline, inner, kernel
from tiewise.engine.dispatch import call
from tiewise.engine.lanes import WIDTH, load, store, times_plus
from tiewise.engine.random import uniform
from tiewise.engine.record import Floats, FloatTable, IntTable
from tiewise.models.saom.objective.dependent import FORCE
from tiewise.models.saom.simulation.clocks import draw_actor, intensity, set_clocks, wait
from tiewise.models.saom.simulation.options import row_of
from tiewise.models.saom.simulation.state import CROWDED, DROP, KEEP, MAKE, N_FOUND, SIZE, WAS_TIED, Process
from tiewise.models.saom.simulation.turns import UNCHANGED, take_turn


@kernel
def simulate(p: Process, theta: FloatTable, most_turns: int, scores: Any, sums: FloatTable, values: Any) -> int:
    """Simulate the period once for each row of ``theta``. Return how many ended before room or turns ran out.

    Each gets its ``scores`` by part of the period, its statistics in ``sums``, and the behaviours' final ``values``.
    """
    o = p.options
    for draw in range(len(theta)):
        saved = p.rng[0], p.rng[1], p.rng[2], p.rng[3]
        for k in range(len(p.theta)):
            p.theta[k] = theta[draw, k]
        _restart(p)
        ended = _take_turns(p, most_turns, scores[draw])
        if ended:
            _measure(p, sums[draw])
        if not ended or o.answers[CROWDED]:
            p.rng[0], p.rng[1], p.rng[2], p.rng[3] = saved
            return draw
        for variable in range(p.n_networks, len(p.variables)):
            for actor in range(p.n_actors):
                values[draw, variable - p.n_networks, actor] = o.frame[p.variables[variable].values + actor]
    return len(theta)


@inner
def _restart(p: Process) -> None:
    o = p.options
    for row in range(len(p.start)):
        at = 0
        while at < o.n:
            store(o.frame, row * o.width + at, load(p.start[row], at))
            at += WIDTH
    if not o.everyone:
        call(p.restart_lists, (p,))


@inner
def _take_turns(p: Process, turns: int, scores: FloatTable) -> Any:
    n_variables, stale = len(p.variables), True
    for index in range(len(p.stretches)):
        if stale:
            set_clocks(p)
        stretch = p.stretches[index]
        left = unscored = stretch.length
        while True:
            total, variable = 0.0, n_variables
            while variable:
                variable -= 1
                total += intensity(p, variable)
            left = left + log(1.0 - uniform(p.rng)) / total if total > 0 else 0.0
            if left <= 0:
                break
            turns -= 1
            if turns < 0 or p.options.answers[CROWDED]:
                return False
            mark = uniform(p.rng) * total - intensity(p, 0) if n_variables > 1 else -1.0
            while mark >= 0 and variable + 1 < n_variables:
                variable += 1
                mark -= intensity(p, variable)
            if p.totals[np.uint64(variable)] > 0:
                ego = draw_actor(p, variable)
                alter, reach = take_turn(p, variable, ego), p.variables[np.uint64(variable)].reach
                if reach and alter != UNCHANGED:
                    wait(p, unscored - left)
                    unscored = left
                    call(p.adjust_clocks, (p, ego, reach))
                    if alter != ego:
                        call(p.adjust_clocks, (p, alter, reach))
        wait(p, unscored)
        for k in range(len(p.score)):
            scores[stretch.part, k] += p.score[k] + _tallied(p, k)
            p.score[k] = 0.0
        stale = stretch.end_event > stretch.first_event
        if stale:
            call(p.join_and_leave, (p, stretch.first_event, stretch.end_event))
    return True


@inline
def _tallied(p: Process, k: int) -> Any:
    """Return the sum of a tally, and clear it."""
    total = lanes.lane_sum(load(p.tallies, k * WIDTH))
    store(p.tallies, k * WIDTH, 0.0)
    return total


@inner
def _measure(p: Process, sums: Floats) -> None:
    """Mask the networks as the observed ones are masked, and add up the statistics."""
    o, ending = p.options, p.ending
    if p.mask:
        call(p.mask, (p,))
    for ego in range(p.n_actors if len(ending.summed) else 0):
        call(p.run, (o, ending.first_op, ending.end_op, ego, 0, o.n))
        for k in range(np.uint64(len(ending.summed))):
            row, weights = row_of(p, ending.summed[k, 1], ego), row_of(p, ending.summed[k, 2], ego)
            total, at = load(p.tallies, k * WIDTH), 0
            while at < (o.answers[SIZE] if ending.summed[k, 3] else 1):
                total, at = times_plus(load(o.frame, row + at), load(o.frame, weights + at), total), at + WIDTH
            store(p.tallies, k * WIDTH, total)
    for j in range(len(ending.sums)):
        sums[j], ending.sums[j] = ending.sums[j], 0.0
    for j in range(len(ending.summed)):
        sums[ending.summed[j, 0]] += _tallied(p, j)


def mask(p: Process) -> None:
    """Set the pairs that the statistics may not take from the simulation, and count the losses of ties on the way."""
    ending, at_risk = p.ending, p.ending.at_risk
    for k in range(len(ending.gone)):
        _cut_off(p, np.int64(ending.gone[k, 0]), np.int64(ending.gone[k, 1]))
    _set_pairs(p, ending.structural)
    for tie in range(len(at_risk)):
        call(p.change, (p, at_risk[tie, 0], at_risk[tie, 1], at_risk[tie, 2], KEEP))
        for k in range(0 if p.options.answers[WAS_TIED] else ending.losses.shape[1]):
            ending.sums[k] -= ending.losses[tie, k]
    _set_pairs(p, ending.unobserved)
    if len(ending.unanswered):
        _drop_unanswered(p, ending.unanswered)
        _set_pairs(p, ending.structural)


@inline
def _drop_unanswered(p: Process, silent: IntTable) -> None:
    for k in range(len(silent)):
        network, node, received = np.int64(silent[k, 0]), np.int64(silent[k, 1]), silent[k, 2]
        call(p.neighbours, (p, p.variables[network].received if received else p.variables[network].sent, node))
        for m in range(p.options.answers[N_FOUND]):
            other = p.found[m]
            if p.ending.present[silent[k, 3], other]:
                call(p.change, (p, network, other if received else node, node if received else other, DROP))


@inline
def _set_pairs(p: Process, pairs: IntTable) -> None:
    for k in range(len(pairs)):
        call(p.change, (p, pairs[k, 0], pairs[k, 1], pairs[k, 2], MAKE if pairs[k, 3] else DROP))


@inner
def _cut_off(p: Process, network: int, node: int) -> None:
    """Remove all of a node's ties."""
    call(p.neighbours, (p, p.variables[network].sent, node))
    for k in range(p.options.answers[N_FOUND]):
        call(p.change, (p, network, node, p.found[k], DROP))
    call(p.neighbours, (p, p.variables[network].received, node))
    for k in range(p.options.answers[N_FOUND]):
        call(p.change, (p, network, p.found[k], node, DROP))


def join_and_leave(p: Process, first: int, end: int) -> None:
    """Let one moment's events happen. A joiner gets back its first ties, with those who are there and have room."""
    o = p.options
    for event in range(first, end):
        network, i, j = p.events[event, 0], p.events[event, 1], p.events[event, 2]
        if network < 0:
            for variable in range(len(p.variables)):
                o.frame[p.variables[variable].active + i] = j
            for variable in range(p.n_networks):
                _cut_off(p, variable, i)
            if not o.everyone:
                call(p.reclassify, (o, i))
            continue
        v = p.variables[network]
        room = max(o.frame[v.values + i], o.frame[v.values + j] * (v.turn >= FORCE)) < v.cap
        if room and o.frame[v.active + i] and o.frame[v.active + j]:
            call(p.change, (p, network, i, j, MAKE))
            call(p.change, (p, network, j, i, MAKE if v.turn >= FORCE else KEEP))


@kernel
def survey(p: Process, first: int, end: int, ego: int, restart: bool) -> int:
    """Run a program for one ego, leave its results in the frame, and return the number of options."""
    if restart:
        _restart(p)
    call(p.run, (p.options, first, end, ego, 0, p.options.n))
    return p.options.answers[SIZE]
