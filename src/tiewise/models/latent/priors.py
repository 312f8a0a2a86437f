"""The compiled prior of a state, and Gibbs steps for what that prior depends on."""

from math import exp, log, sqrt
from typing import Any

from tiewise.engine.compile import inline, inner
from tiewise.engine.random import gamma, normal, uniform
from tiewise.engine.record import Floats, FloatTable, Longs, Record, Words
from tiewise.models.latent.density import LatentPairs

SENDER, RECEIVER, POSITION, NOISE = range(4)
_CORRELATION_STEPS = 4


class Hierarchy(Record):
    """Given these, a state is normal with mean 0, and its coefficients are standard normal."""

    p: int
    n: int
    d: int
    correlated: int
    mutual_noise: int
    scales: Floats
    dfs: Floats
    """The prior of each kind of variance: 0 degrees of freedom if the model lacks it."""
    centre_variance: float
    concentration: float
    effects: Floats
    """The variances of the sender and receiver effects, and their covariance."""
    spreads: Floats
    """Each cluster's variance. A model without clusters has one, whose centre stays at 0."""
    labels: Longs
    work: FloatTable
    """Two rows, with a place for each cluster."""
    state: Floats
    rng: Words
    """The chain's own."""


@inline
def precisions(h: Hierarchy) -> Any:
    """Return the inverse of ``effects``."""
    determinant = h.effects[0] * h.effects[1] - h.effects[2] ** 2
    return h.effects[1] / determinant, h.effects[0] / determinant, -h.effects[2] / determinant


@inner
def prior_gradient(h: Hierarchy, state: Any, out: Any) -> None:
    """Fill ``out``. It is linear in the state, so the log-density is half their inner product."""
    p, n, d = h.p, h.n, h.d
    centres, (sent, received, both) = p + n * (2 + d), precisions(h)
    for c in range(p):
        out[c] = -state[c]
    for i in range(p, p + n):
        out[i], out[i + n] = -sent * state[i] - both * state[i + n], -received * state[i + n] - both * state[i]
    for c in range(centres, len(state)):
        out[c] = -state[c] / h.centre_variance
    for i in range(n):
        precision = 1 / h.spreads[h.labels[i]]
        for a in range(d):
            place, centre = p + 2 * n + i * d + a, centres + h.labels[i] * d + a
            out[place] = (state[centre] - state[place]) * precision
            out[centre] -= out[place]


@inline
def _variance(h: Hierarchy, kind: int, squares: float, count: float, rng: Any) -> float:
    return (h.dfs[kind] * h.scales[kind] + squares) / (2 * gamma(rng, (h.dfs[kind] + count) / 2))


def draw_effect_variances(h: Hierarchy) -> None:
    """Correlated effects have the inverse Wishart prior whose two margins are those of independent ones."""
    state, rng, ss, rr, sr = h.state, h.rng, 0.0, 0.0, 0.0
    for i in range(h.p, h.p + h.n):
        ss, rr, sr = ss + state[i] ** 2, rr + state[i + h.n] ** 2, sr + state[i] * state[i + h.n]
    if h.dfs[SENDER]:
        h.effects[0] = _variance(h, SENDER, ss, h.n, rng)
    if h.correlated:
        ss += h.dfs[SENDER] * h.scales[SENDER]
        rest = _variance(h, RECEIVER, rr - sr * sr / ss, h.n + 1, rng)
        slope = sr / ss + normal(rng) * sqrt(rest / ss)
        h.effects[1], h.effects[2] = rest + slope * slope * h.effects[0], slope * h.effects[0]
    elif h.dfs[RECEIVER]:
        h.effects[1] = _variance(h, RECEIVER, rr, h.n, rng)


@inline
def _from_centre(h: Hierarchy, state: Any, i: int, cluster: int) -> float:
    total, z = 0.0, h.p + 2 * h.n
    for a in range(h.d):
        total += (state[z + i * h.d + a] - state[z + (h.n + cluster) * h.d + a]) ** 2
    return total


@inner
def _tally_clusters(h: Hierarchy, state: Any) -> None:
    """Put each cluster's size in ``work``, and its squared distances from its centre."""
    sizes, squares = h.work[0], h.work[1]
    for g in range(len(sizes)):
        sizes[g] = squares[g] = 0
    for i in range(h.n):
        sizes[h.labels[i]] += 1
        squares[h.labels[i]] += _from_centre(h, state, i, h.labels[i])


@inner
def integrate_spreads(h: Hierarchy, state: Any) -> float:
    """Set the clusters' variances to those at which the normal prior has the gradient of its integral over them.

    Return the log of that integral, less the normal prior's quadratic form, up to a constant.
    """
    _tally_clusters(h, state)
    known, rest = h.dfs[POSITION] * h.scales[POSITION], 0.0
    for g in range(len(h.spreads)):
        df = h.dfs[POSITION] + h.work[0, g] * h.d
        h.spreads[g] = (known + h.work[1, g]) / df
        rest -= (known / h.spreads[g] + df * log(h.spreads[g])) / 2
    return rest


@inner
def draw_spreads(h: Hierarchy, state: Any, rng: Any) -> None:
    _tally_clusters(h, state)
    for g in range(len(h.spreads)):
        h.spreads[g] = _variance(h, POSITION, h.work[1, g], h.work[0, g] * h.d, rng)


def draw_clusters(h: Hierarchy) -> None:
    """Draw each node's cluster, with the clusters' shares integrated out."""
    state, rng, sizes, values, count = h.state, h.rng, h.work[0], h.work[1], len(h.spreads)
    _tally_clusters(h, state)
    for i in range(h.n):
        sizes[h.labels[i]] -= 1
        total = 0.0
        for g in range(count):
            density = exp(-_from_centre(h, state, i, g) / (2 * h.spreads[g])) / sqrt(h.spreads[g]) ** h.d
            values[g] = total = total + (sizes[g] + h.concentration) * density
        target, chosen = uniform(rng) * total, 0
        while chosen < count - 1 and values[chosen] <= target:
            chosen += 1
        h.labels[i] = chosen if total else h.labels[i]
        sizes[h.labels[i]] += 1


def draw_noise(h: Hierarchy, m: LatentPairs) -> None:
    """Draw the correlation of normal ties' noise, whose prior is uniform, and its variance."""
    count, rng = len(m.first), h.rng
    squares = paired_squares = products = seen = pairs = 0.0
    for k in range(len(m.eta)):
        squares, seen = squares + m.weight[k] * (m.y[k] - m.eta[k]) ** 2, seen + m.weight[k]
    for k in range(count * h.mutual_noise):
        if m.weight[k] and m.weight[count + k]:
            a, b = m.y[k] - m.eta[k], m.y[count + k] - m.eta[count + k]
            paired_squares, products, pairs = paired_squares + a * a + b * b, products + a * b, pairs + 1
    rho, best, total = m.noise[1], 0.0, squares
    for step in range((1 + _CORRELATION_STEPS) * h.mutual_noise):
        trial = rho + (step > 0) * normal(rng) * 2.4 / sqrt(1 + pairs) * uniform(rng)
        if abs(trial) < 1:
            form = squares - paired_squares + (paired_squares - 2 * trial * products) / (1 - trial * trial)
            density = -(h.dfs[NOISE] + seen) / 2 * log(h.dfs[NOISE] * h.scales[NOISE] + form)
            density -= pairs / 2 * log(1 - trial * trial)
            if not step or log(1 - uniform(rng)) < density - best:
                rho, best, total = trial, density, form
    m.noise[0], m.noise[1] = _variance(h, NOISE, total, seen, rng), rho
