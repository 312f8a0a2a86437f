"""Turns at an undirected network in which the alter has a say (Snijders and Pickup, 2017)."""

from math import exp
from typing import Any

import numpy as np

from tiewise.engine.compile import inline, inner
from tiewise.engine.dispatch import call
from tiewise.engine.random import uniform
from tiewise.models.saom.objective.dependent import CONFIRM, MEET_AGREE, MEET_FORCE
from tiewise.models.saom.simulation.clocks import counted, draw_actor, score_rates
from tiewise.models.saom.simulation.options import row_of
from tiewise.models.saom.simulation.state import KEEP, PICKED, WAS_TIED, Process
from tiewise.models.saom.simulation.turns import scored


def negotiate(p: Process, variable: int, ego: int) -> None:
    """Let the alter answer the tie that ego has picked, or let ego meet someone. If nothing changes, ego is picked."""
    answers, proposed = p.options.answers, p.variables[variable].turn == CONFIRM
    alter = answers[PICKED] if proposed else draw_actor(p, variable)
    if not proposed and counted(p):
        score_rates(p, variable, ego, 1.0)
        score_rates(p, variable, alter, 1.0)
    changes = alter != ego and (_confirms(p, variable, ego, alter) if proposed else _meet(p, variable, ego, alter))
    answers[PICKED] = alter if changes else ego


@inline
def _confirms(p: Process, variable: int, ego: int, alter: int) -> Any:
    """Say whether the alter accepts a new tie. Ego may end one alone."""
    call(p.change, (p, variable, ego, alter, KEEP))
    if p.options.answers[WAS_TIED]:
        return True
    wish = _logistic(_weigh(p, variable, alter, ego, 0)[0])
    accepted = uniform(p.rng) < wish
    _add_score(p, variable, accepted - wish, 0.0)
    return accepted


@inline
def _meet(p: Process, variable: int, ego: int, alter: int) -> Any:
    """Say whether two actors who meet change their tie."""
    turn = p.variables[variable].turn
    gain, sign, permitted = _weigh(p, variable, ego, alter, 0)
    if permitted <= 0:
        return False
    other = 0.0 if turn == MEET_FORCE else _weigh(p, variable, alter, ego, 1)[0]
    # The chance of a tie, and its derivatives by the two actors' gains.
    if turn == MEET_AGREE:
        own_wish, other_wish = _logistic(gain), _logistic(other)
        tied = own_wish * other_wish
        own_slope, other_slope = tied * (1 - own_wish), tied * (1 - other_wish)
    else:
        tied = _logistic(gain + other)
        own_slope, other_slope = tied * (1 - tied), tied * (1 - tied) * (turn != MEET_FORCE)
    chance = tied if sign > 0 else 1 - tied
    changes = p.spare_meetings * uniform(p.rng) < chance
    surprise = 1 / (chance if changes else chance - p.spare_meetings)
    _add_score(p, variable, surprise * sign * own_slope, surprise * sign * other_slope)
    if not counted(p):
        score_rates(p, variable, ego, surprise * chance)
        score_rates(p, variable, alter, surprise * chance)
    return changes


@inner
def _weigh(p: Process, variable: int, ego: int, alter: int, side: int) -> Any:
    """Keep the contributions of ego's tie to one alter. Return its worth, its sign, and whether it may change."""
    o, v, gain = p.options, p.variables[np.uint64(variable)], 0.0
    call(p.run, (o, v.first_op, v.end_op, ego, alter, alter + 1))
    place, k = alter if o.everyone else o.answers[PICKED], v.first_effect
    while k <= v.end:
        value = o.frame[np.uint64(row_of(p, scored(p, variable, k), ego) + place)]
        p.weighed[side, np.uint64(k)] = value
        gain, k = gain + (p.theta[np.uint64(k)] * value if k < v.end else 0.0), k + 1
    return gain, o.frame[row_of(p, v.sign, ego) + place], o.frame[row_of(p, v.permitted, ego) + place]


@inner
def _add_score(p: Process, variable: int, own: float, other: float) -> None:
    k = p.variables[np.uint64(variable)].first_effect
    while k <= p.variables[np.uint64(variable)].end:
        p.score[scored(p, variable, k)] += own * p.weighed[0, np.uint64(k)] + other * p.weighed[1, np.uint64(k)]
        k += 1


@inline
def _logistic(x: float) -> float:
    return 1 / (1 + exp(-x))
