"""A turn in compiled code: an actor weighs the options at one dependent variable, and takes one."""

from math import exp
from typing import Any

import numpy as np

from tiewise.engine import lanes
from tiewise.engine.bits import count_ones
from tiewise.engine.compile import inline
from tiewise.engine.dispatch import call
from tiewise.engine.lanes import WIDTH, load, store, times_plus
from tiewise.engine.random import uniform
from tiewise.models.saom.objective.dependent import CONFIRM, FORCE, MEET_FORCE, STEP_TURN
from tiewise.models.saom.simulation.clocks import score_rates
from tiewise.models.saom.simulation.options import list_nonzero, row_of
from tiewise.models.saom.simulation.state import FLIP, KEEP, N_FOUND, PICKED, SIZE, WAS_TIED, WORD, Process, TurnOptions

UNCHANGED = -1
_MOST_GAIN = 500.0


@inline
def take_turn(p: Process, variable: int, ego: int) -> Any:
    """Return the alter whose tie changed, ego if its behaviour did, or else ``UNCHANGED``."""
    o, v = p.options, p.variables[np.uint64(variable)]
    if v.turn < MEET_FORCE:
        score_rates(p, variable, ego, 1.0)
        call(p.run, (o, v.first_op, v.end_op, ego, v.lowest, v.beyond))
        if v.turn == STEP_TURN:
            call(p.choose_step, (p, variable, ego))
            if not o.everyone:
                call(p.reclassify, (o, ego))
            return o.answers[PICKED]
        call(p.choose if o.everyone else p.choose_by_class, (p, variable, ego))
    if v.turn >= CONFIRM:
        call(p.negotiate, (p, variable, ego))
    picked = o.answers[PICKED]
    how = KEEP if picked == ego else FLIP
    call(p.change, (p, variable, ego, picked, how))
    if v.turn >= FORCE:
        call(p.change, (p, variable, picked, ego, how))
    return UNCHANGED if picked == ego else picked


def choose(p: Process, variable: int, ego: int) -> None:
    """Pick an option by the multinomial logit, and add the choice's score.

    Where the range of options leaves out ego's own, which changes nothing, that one has a weight of 1.
    """
    o, v = p.options, p.variables[np.uint64(variable)]
    frame, low, high, first, end = o.frame, v.lowest & -WIDTH, min(v.beyond, o.answers[SIZE]), v.first_effect, v.end
    signs, permitted = row_of(p, v.sign, ego), row_of(p, v.permitted, ego)
    running, signed, sums, at = p.scratch, p.scratch + o.width, lanes.copies(0.0), low
    while at < high:
        gain, k = lanes.copies(0.0), first
        while k < end:
            gain, k = times_plus(load(frame, row_of(p, k, ego) + at), p.theta[np.uint64(k)], gain), k + 1
        sign = load(frame, signs + at)
        weight = lanes.times(lanes.rough_exponential(lanes.times(gain, sign)), load(frame, permitted + at))
        sums = lanes.plus(sums, weight)
        store(frame, running + at, sums)
        store(frame, signed + at, lanes.times(weight, sign))
        at += WIDTH
    # A lane is drawn by its total weight, and then a block by that lane's running sums.
    total, last = lanes.lane_sum(sums) + (ego < low), at - WIDTH
    lane = WIDTH - count_ones(lanes.positive_bits(lanes.plus(lanes.running_sums(sums), -uniform(p.rng) * total)))
    block, at = low, low
    mark = uniform(p.rng) * frame[np.uint64(running + last + lane)] if last > low else 0.0
    while at < last:
        block, at = block + WIDTH * (frame[np.uint64(running + at + lane)] <= mark), at + WIDTH
    o.answers[PICKED], share, at = block + lane if lane < WIDTH else ego, -1 / total, low
    while at < high:
        chosen = lanes.where_bits((block == at) << lane, load(frame, signs + at))
        surprise, k = times_plus(load(frame, signed + at), share, chosen), first
        while k <= end:
            column = scored(p, variable, k)
            tally = times_plus(load(frame, row_of(p, column, ego) + at), surprise, load(p.tallies, column * WIDTH))
            store(p.tallies, column * WIDTH, tally)
            k += 1
        at += WIDTH


def choose_step(p: Process, variable: int, ego: int) -> None:
    """Take a step in a behaviour by the multinomial logit, and add the choice's score. Pick ego if that changes it."""
    o, v = p.options, p.variables[np.uint64(variable)]
    frame, down, up, k = o.frame, 0.0, 0.0, v.first_effect
    while k < v.end:
        falling, rising = _beyond_staying(p, k)
        down, up, k = down + p.theta[np.uint64(k)] * falling, up + p.theta[np.uint64(k)] * rising, k + 1
    permitted = np.uint64(row_of(p, v.permitted, 0))
    down, up = frame[permitted] * exp(min(down, _MOST_GAIN)), frame[permitted + np.uint64(2)] * exp(min(up, _MOST_GAIN))
    down, up, mark, k = down / (1 + down + up), up / (1 + down + up), uniform(p.rng), v.first_effect
    falls, rises = 1.0 * (mark < down), 1.0 * (down <= mark) * (mark < down + up)
    while k <= v.end:
        falling, rising = _beyond_staying(p, scored(p, variable, k))
        p.score[np.uint64(scored(p, variable, k))] += (falls - down) * falling + (rises - up) * rising
        k += 1
    frame[np.uint64(v.values + ego)] += rises - falls
    o.answers[PICKED] = ego if rises + falls else UNCHANGED


@inline
def _beyond_staying(p: Process, column: int) -> Any:
    frame, row = p.options.frame, row_of(p, column, 0)
    return frame[np.uint64(row)] - frame[np.uint64(row + 1)], frame[np.uint64(row + 2)] - frame[np.uint64(row + 1)]


@inline
def scored(p: Process, variable: int, k: int) -> Any:
    """Return the column of one of a variable's effects, or after the last that of its distance from the start."""
    return k if k < p.variables[np.uint64(variable)].end else len(p.theta) + variable


def change(p: Process, network: int, i: int, j: int, how: int) -> None:
    """Make, drop, flip or keep a tie in the frame's matrices, and say whether it was there."""
    o, v = p.options, p.variables[np.uint64(network)]
    o.answers[WAS_TIED] = was = np.int64(o.frame[np.uint64(v.sent + i * o.width + j)])
    now = how >> was & 1
    o.frame[np.uint64(v.sent + i * o.width + j)] = o.frame[np.uint64(v.received + j * o.width + i)] = now
    o.bits[np.uint64(v.sent + (o.n + i // WORD) * o.width + j)] ^= (now ^ was) << (i & WORD - 1)
    o.bits[np.uint64(v.received + (o.n + j // WORD) * o.width + i)] ^= (now ^ was) << (j & WORD - 1)
    add_degrees(o, v.values, i, j, now - was, o.frame[np.uint64(v.received + i * o.width + j)])


@inline
def add_degrees(o: TurnOptions, degrees: int, i: int, j: int, step: int, returned: float) -> None:
    o.frame[np.uint64(degrees + i)] += step
    o.frame[np.uint64(degrees + o.width + j)] += step
    o.frame[np.uint64(degrees + 2 * o.width + i)] += step * returned
    o.frame[np.uint64(degrees + 2 * o.width + j)] += step * returned


def neighbours(p: Process, row: int, node: int) -> None:
    """List those whom a node names, or who name it, given a network's ``sent`` or ``received``."""
    o = p.options
    o.answers[N_FOUND] = list_nonzero(o.frame, row + node * o.width, o.n, p.found)
