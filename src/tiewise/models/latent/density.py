"""The compiled likelihood of a latent model, and its gradient.

A state is one vector: the coefficients, a sender effect and a receiver effect for each node, the nodes' positions, and
the clusters' centres. Arrays over pairs have *sides* laid end to end: the ties from the smaller end; if directed,
those back; and with terms of reciprocity, both at once.
"""

from math import exp, log, log1p, sqrt
from typing import Any

import numpy as np

from tiewise.engine.compile import inline, inner, vectorised
from tiewise.engine.record import Floats, FloatTable, Ints, Longs, Record

BINOMIAL, POISSON, GAUSSIAN = range(3)
DISTANCE, SQUARED_DISTANCE, PRODUCT = range(3)
CERTAIN = 40.0
"""The log-odds of a tie that could not be otherwise."""
_TOUCHING = 1e-12


class LatentPairs(Record):
    """Some pairs with their data, and room to work."""

    family: int
    geometry: int
    n: int
    d: int
    sides: int
    received: int
    """Where the receiver effects begin in a state. Sociality puts them at the sender effects. 0 without effects."""
    first: Ints
    second: Ints
    x: FloatTable
    """A row for each coefficient."""
    offset: Floats
    y: Floats
    weight: Floats
    """1 where ``y`` counts, and otherwise 0."""
    halves: Longs
    """With three sides, the missing ties whose return was observed."""
    noise: Floats
    """Of normal ties: the variance, and the correlation within a pair."""
    eta: Floats
    slope: Floats
    """The log-likelihood's derivative in ``eta``."""
    gap: Floats


@inline
def _exp(x: float) -> float:
    """An exponential to five digits that vectorises. It only steers proposals, which exact values then judge."""
    x = min(max(x, -2 * CERTAIN), 2 * CERTAIN) / 512
    x = 1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x / 120))))
    return _eighth_power(_eighth_power(_eighth_power(x)))


@inline
def _eighth_power(x: float) -> float:
    """Written out, since only the innermost loop is vectorised."""
    x *= x
    x *= x
    return x * x


@vectorised
def predict(m: LatentPairs, state: Any) -> None:
    """Fill ``eta`` with the linear predictors."""
    eta, gap, count, p, d = m.eta, m.gap, len(m.first), len(m.x), np.uint64(m.d)
    sent, received, z = state[p:], state[m.received :], state[p + 2 * m.n :]
    for k in range(len(eta)):
        eta[k] = m.offset[k]
    for c in range(p):
        beta, row = state[c], m.x[c]
        for k in range(len(eta)):
            eta[k] += beta * row[k]
    for k in range(count if d else 0):
        i, j, total = np.uint64(np.uint32(m.first[k])) * d, np.uint64(np.uint32(m.second[k])) * d, 0.0
        if d == 2:
            total = _meet(m, z[i], z[j]) + _meet(m, z[i + np.uint64(1)], z[j + np.uint64(1)])
        else:
            for a in range(d):
                total += _meet(m, z[i + np.uint64(a)], z[j + np.uint64(a)])
        gap[k] = total
    for k in range(count if d and m.geometry == DISTANCE else 0):
        gap[k] = sqrt(gap[k] + _TOUCHING)
    for side in range(min(m.sides, 2)):
        part, tails, heads = eta[side * count :], m.second if side else m.first, m.first if side else m.second
        for k in range(count if d else 0):
            part[k] -= gap[k]
        for k in range(count if m.received else 0):
            part[k] += sent[np.uint32(tails[k])] + received[np.uint32(heads[k])]


@inline
def _meet(m: LatentPairs, a: float, b: float) -> float:
    return -a * b if m.geometry == PRODUCT else (a - b) * (a - b)


@inner
def _slopes(m: LatentPairs) -> None:
    eta, y, weight, slope, count = m.eta, m.y, m.weight, m.slope, len(m.first)
    if m.sides == 3:
        _paired_slopes(m)
    elif m.family == BINOMIAL:
        for k in range(len(eta)):
            slope[k] = weight[k] * (y[k] - 1 / (1 + _exp(-eta[k])))
    elif m.family == POISSON:
        for k in range(len(eta)):
            slope[k] = weight[k] * (y[k] - _exp(eta[k]))
    else:
        precision, rho = 1 / m.noise[0], m.noise[1]
        for k in range(len(eta)):
            slope[k] = weight[k] * (y[k] - eta[k]) * precision
        back, other = slope[count:], weight[count:]
        for k in range(count if rho else 0):
            a, b, r = slope[k], back[k], rho * weight[k] * other[k]
            slope[k], back[k] = (a - r * b) / (1 - r * r), (b - r * a) / (1 - r * r)


@inner
def _paired_slopes(m: LatentPairs) -> None:
    """A missing tie takes its expected value given its return, which gives the slope of the marginal likelihood."""
    count, eta, y, slope = len(m.first), m.eta, m.y, m.slope
    for place in m.halves:
        k, other = place % count, (place + count) % (2 * count)
        y[place] = 1 / (1 + exp(-eta[place] - y[other] * eta[2 * count + k]))
        y[2 * count + k] = y[place] * y[other]
    back_slope, both_slope = slope[count:], slope[2 * count :]
    for k in range(len(eta)):
        slope[k] = _exp(eta[k])
    for k in range(count):
        a, b = slope[k], back_slope[k]
        c = a * b * both_slope[k]
        share = 1 / (1 + a + b + c)
        slope[k], back_slope[k], both_slope[k] = (a + c) * share, (b + c) * share, c * share
    for k in range(len(eta)):
        slope[k] = m.weight[k] * (y[k] - slope[k])


@inner
def add_gradient(m: LatentPairs, state: Any, out: Any) -> None:
    """Add the log-likelihood's gradient to ``out``, and leave ``eta`` filled."""
    predict(m, state)
    _slopes(m)
    slope, gap, count, p, d = m.slope, m.gap, len(m.first), len(m.x), np.uint64(m.d)
    for c in range(p):
        out[c] += dot(m.x[c], slope)
    back, directed = slope[count:], m.sides > 1
    if m.received:
        sent, received = out[p:], out[m.received :]
        for k in range(count):
            tail, head = np.uint32(m.first[k]), np.uint32(m.second[k])
            sent[tail] += slope[k]
            received[head] += slope[k]
            if directed:
                sent[head] += back[k]
                received[tail] += back[k]
    if not d:
        return
    for k in range(count if directed else 0):
        slope[k] += back[k]
    if m.geometry == DISTANCE:
        for k in range(count):
            slope[k] /= gap[k]
    z, pull, twice = state[p + 2 * m.n :], out[p + 2 * m.n :], 1.0 + (m.geometry == SQUARED_DISTANCE)
    own, one = twice * (m.geometry != PRODUCT), np.uint64(1)
    for k in range(count):
        i, j, s = np.uint64(np.uint32(m.first[k])) * d, np.uint64(np.uint32(m.second[k])) * d, slope[k]
        if d == 2:
            _pull(z, pull, i, j, s * twice, s * own)
            _pull(z, pull, i + one, j + one, s * twice, s * own)
        else:
            for a in range(d):
                _pull(z, pull, i + np.uint64(a), j + np.uint64(a), s * twice, s * own)


@inline
def _pull(z: Any, pull: Any, i: Any, j: Any, towards: float, own: float) -> None:
    a, b = z[i], z[j]
    pull[i] += towards * b - own * a
    pull[j] += towards * a - own * b


@inner
def dot(a: Any, b: Any) -> float:
    """Four running sums, since the compiler may not reorder one."""
    s0 = s1 = s2 = s3 = 0.0
    for quad in range(len(a) // 4):
        k = np.uint64(4 * quad)
        s0 += a[k] * b[k]
        s1 += a[k + np.uint64(1)] * b[k + np.uint64(1)]
        s2 += a[k + np.uint64(2)] * b[k + np.uint64(2)]
        s3 += a[k + np.uint64(3)] * b[k + np.uint64(3)]
    for rest in range(len(a) - len(a) % 4, len(a)):
        s0 += a[rest] * b[rest]
    return s0 + s1 + s2 + s3


@inline
def _softplus(x: float) -> float:
    return max(x, 0.0) + log1p(exp(-abs(x)))


@vectorised
def log_likelihood(m: LatentPairs, each: Any) -> float:
    """Return the log-likelihood at ``eta``, less the factorials of counts, and put each pair's part in ``each``."""
    eta, y, weight, count, total = m.eta, m.y, m.weight, len(m.first), 0.0
    constant, rho = log(2 * np.pi * m.noise[0]), m.noise[1]
    paired = log(1 - rho * rho)
    for k in range(count):
        part = 0.0
        if m.sides == 3:
            a, b = eta[k], eta[count + k]
            c = a + b + eta[2 * count + k]
            top = max(max(a, b), max(c, 0.0))
            part = y[k] * a + y[count + k] * b + y[2 * count + k] * eta[2 * count + k] - top
            part = weight[k] * (part - log(exp(-top) + exp(a - top) + exp(b - top) + exp(c - top)))
        elif m.family == GAUSSIAN:
            a, b, seen, r = weight[k] * (y[k] - eta[k]), 0.0, weight[k], 0.0
            if m.sides == 2:
                other = weight[count + k]
                b, seen, r = other * (y[count + k] - eta[count + k]), seen + other, rho * seen * other
            part = (
                -((a * a + b * b - 2 * r * a * b) / (m.noise[0] * (1 - r * r)) + seen * constant + paired * (r != 0))
                / 2
            )
        else:
            for place in range(k, len(eta), count):
                if weight[place]:
                    part += y[place] * eta[place] - (exp(eta[place]) if m.family == POISSON else _softplus(eta[place]))
        each[k] = part
        total += part
    for place in m.halves:
        k = place % count
        known = y[(place + count) % (2 * count)]
        stand_in = y[place] * eta[place] + y[2 * count + k] * eta[2 * count + k]
        part = _softplus(eta[place] + known * eta[2 * count + k]) - stand_in
        each[k] += part
        total += part
    return total
