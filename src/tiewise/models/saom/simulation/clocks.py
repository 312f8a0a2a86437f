"""Whose turn it is: each actor has a rate at each dependent variable, which compiled code keeps up to date."""

from math import exp
from typing import Any

import numpy as np

from tiewise.engine.compile import inline
from tiewise.engine.dispatch import call
from tiewise.engine.random import below, uniform
from tiewise.models.saom.objective.dependent import MEET_FORCE
from tiewise.models.saom.simulation.options import row_of
from tiewise.models.saom.simulation.state import N_FOUND, NEIGHBOURS, Process

_HIGHEST_LOG_RATE = 20.0


@inline
def set_clocks(p: Process) -> None:
    for k in range(len(p.loads)):
        p.loads[k] = 0.0
    for variable in range(len(p.variables)):
        p.totals[variable] = p.bounds[variable] = 0.0
        for actor in range(p.n_actors):
            p.rates[variable, actor] = 0.0
            call(p.set_rate, (p, variable, actor))


def adjust_clocks(p: Process, node: int, reach: int) -> None:
    """Follow a change at a node: in its own rates, and if need be in those of all who name it."""
    for variable in range(len(p.variables)):
        if p.variables[variable].first_effect == p.variables[variable].first_rate + 1:
            continue
        if node < p.n_actors:
            call(p.set_rate, (p, variable, node))
        for network in range(p.n_networks if reach == NEIGHBOURS else 0):
            call(p.neighbours, (p, p.variables[network].received, node))
            for k in range(p.options.answers[N_FOUND]):
                call(p.set_rate, (p, variable, p.found[k]))


def set_rate(p: Process, variable: int, actor: int) -> None:
    frame, v, log_rate = p.options.frame, p.variables[variable], 0.0
    if v.first_effect > v.first_rate + 1:
        call(p.run, (p.options, v.first_pace, v.first_op, actor, 0, p.options.n))
    k = v.first_rate
    while k < v.first_effect:
        log_rate, k = log_rate + p.theta[k] * frame[row_of(p, k, actor)], k + 1
    rate = exp(min(log_rate, _HIGHEST_LOG_RATE)) * frame[v.active + actor] * frame[row_of(p, v.movable, actor)]
    while k > v.first_rate:
        k -= 1
        pace = frame[row_of(p, k, actor)]
        p.loads[k] += rate * pace - p.rates[variable, actor] * p.paces[k, actor]
        p.paces[k, actor] = pace
    p.totals[variable] += rate - p.rates[variable, actor]
    p.rates[variable, actor], p.bounds[variable] = rate, max(p.bounds[variable], rate)


@inline
def intensity(p: Process, variable: int) -> Any:
    """Return the rate of a variable's turns. Two actors meet at the product of their rates.

    Meetings of an actor with itself count too, and change nothing.
    """
    total = p.totals[np.uint64(variable)]
    return p.spare_meetings * total * total if p.variables[np.uint64(variable)].turn >= MEET_FORCE else total


@inline
def wait(p: Process, time: float) -> None:
    """Add the score of a time in which no rate has changed."""
    for variable in range(len(p.variables)):
        v = p.variables[variable]
        exposure, k = time * (2 * p.totals[variable] * counted(p) if v.turn >= MEET_FORCE else 1.0), v.first_rate
        while k < v.first_effect:
            p.score[k] -= p.loads[k] * exposure
            k += 1


@inline
def counted(p: Process) -> Any:
    """Say whether rates are scored by the number of meetings, against the time that has passed.

    In a large and sparse network nearly all meetings change nothing, and their number is noise. There the rates are
    scored as factors of a meeting's chance of a change, which they are just as well.
    """
    return p.spare_meetings == 1


@inline
def score_rates(p: Process, variable: int, actor: int, surprise: float) -> None:
    k = p.variables[np.uint64(variable)].first_rate
    while k < p.variables[np.uint64(variable)].first_effect:
        p.score[np.uint64(k)] += surprise * p.paces[np.uint64(k), np.uint64(actor)]
        k += 1


@inline
def draw_actor(p: Process, variable: int) -> Any:
    """Draw an actor in proportion to the rates, by rejection. A loose bound is tightened."""
    misses, own = 0, np.uint64(variable)
    while True:
        actor = below(p.rng, p.n_actors)
        rate = p.rates[own, np.uint64(actor)]
        if rate >= p.bounds[own] or rate > p.bounds[own] * uniform(p.rng):
            return actor
        misses += 1
        if misses == p.n_actors:
            p.bounds[own] = 0.0
            for actor in range(p.n_actors):
                p.bounds[own] = max(p.bounds[own], p.rates[own, actor])
