"""One compiled chain: Hamiltonian moves of the whole state (Neal 2011), between Gibbs steps for its prior."""

from math import exp, log, sqrt
from typing import Any

from tiewise.engine.compile import inner, vectorised
from tiewise.engine.dispatch import call
from tiewise.engine.random import normal, uniform
from tiewise.engine.record import Floats, FloatTable, Record
from tiewise.models.latent.density import DISTANCE, LatentPairs, add_gradient, dot, log_likelihood, predict
from tiewise.models.latent.priors import (
    POSITION,
    Hierarchy,
    draw_spreads,
    integrate_spreads,
    precisions,
    prior_gradient,
)

_ACCEPTANCE = 0.8
_MOST_STEPS = 256
FIGURES = 7
"""What a draw records besides its coefficients: three of the effects, two of the noise, the spread and the loglik."""


class Walker(Record):
    state: Floats
    free: Floats
    """1 for the places of a state that the model has."""
    information: Floats
    """Roughly the log-likelihood's curvature in each place."""
    usual_spreads: Floats
    """The clusters' variances in the warm-up. A trajectory integrates them out, so its masses cannot follow them."""
    ridges: FloatTable
    """Directions in which the likelihood is flat, such as more of the intercept and less of every sender effect."""
    tuning: Floats
    """The step size, the mean duration of a trajectory, the state's log-likelihood, and the size of a stretch."""
    regression: FloatTable
    """Gives the coefficients that best stand in for the pairs' gaps in the latent space."""
    work: FloatTable
    each: Floats
    draw_effects: int
    draw_clusters: int
    draw_noise: int
    """The addresses of the Gibbs steps that only some models have, and compile; or 0."""


@vectorised
def advance(m: LatentPairs, h: Hierarchy, w: Walker, gain: float, figures: Any) -> None:
    """Take a turn of every move for each row of ``figures``, and record it there. ``gain`` tunes the step size."""
    p, state, rng = h.p, w.state, h.rng
    predict(m, state)
    w.tuning[2] = log_likelihood(m, w.each)
    for row in range(len(figures)):
        w.tuning[0] = min(w.tuning[0] * exp(gain * (_glide(m, h, w, rng) - _ACCEPTANCE)), 1.0)
        draw_spreads(h, state, rng)
        _slide(h, w, rng)
        if w.draw_effects:
            call(w.draw_effects, (h,))
        if h.d:
            _stretch(m, h, w, rng)
        if w.draw_clusters:
            call(w.draw_clusters, (h,))
        if w.draw_noise:
            predict(m, state)
            call(w.draw_noise, (h, m))
            w.tuning[2] = log_likelihood(m, w.each)
        out, spread = figures[row], 0.0
        for c in range(p):
            out[c] = state[c]
        for i in range(h.n):
            spread += h.spreads[h.labels[i]] / h.n
        out[p], out[p + 1], out[p + 2] = h.effects[0], h.effects[1], h.effects[2] / sqrt(h.effects[0] * h.effects[1])
        out[p + 3], out[p + 4], out[p + 5], out[p + 6] = m.noise[0], m.noise[1], spread, w.tuning[2]


@inner
def _weigh(h: Hierarchy, w: Walker, lightness: Any) -> None:
    """Find each place's inverse mass: its variance, given all others."""
    p, n, d, (sent, received, _) = h.p, h.n, h.d, precisions(h)
    for c in range(len(lightness)):
        lightness[c] = 1.0 if c < p else sent if c < p + n else received if c < p + 2 * n else 1 / h.centre_variance
    for i in range(n):
        for a in range(d):
            lightness[p + 2 * n + i * d + a] = 1 / w.usual_spreads[h.labels[i]]
            lightness[p + 2 * n + (n + h.labels[i]) * d + a] += 1 / w.usual_spreads[h.labels[i]]
    for c in range(len(lightness)):
        lightness[c] = w.free[c] / (lightness[c] + w.information[c])


@inner
def _glide(m: LatentPairs, h: Hierarchy, w: Walker, rng: Any) -> float:
    """Follow one leapfrog trajectory, keep its end or not, and return the chance of keeping it.

    The clusters' variances are integrated out, and must be drawn again afterwards.
    """
    trial, momentum, force, lightness = w.work[0], w.work[1], w.work[2], w.work[3]
    size = w.tuning[0] * (0.6 + 0.6 * uniform(rng))
    steps = min(1 + int(w.tuning[1] * (0.5 + uniform(rng)) / w.tuning[0]), _MOST_STEPS)
    _weigh(h, w, lightness)
    gain = -w.tuning[2]
    for c in range(len(trial)):
        shock = normal(rng) if lightness[c] else 0.0
        trial[c], momentum[c] = w.state[c], shock / sqrt(lightness[c]) if lightness[c] else 0.0
        gain += shock * shock / 2
    for step in range(steps + 1):
        rest = integrate_spreads(h, trial)
        prior_gradient(h, trial, force)
        end = step == 0 or step == steps
        if end:
            gain += (dot(trial, force) / 2 + rest) * (1 if step else -1)
        add_gradient(m, trial, force)
        kick, drift = size / (1 + end), size * (step < steps)
        for c in range(len(trial)):
            momentum[c] += kick * force[c]
            trial[c] += drift * lightness[c] * momentum[c]
    loglik = log_likelihood(m, w.each)
    for c in range(len(trial)):
        gain -= lightness[c] * momentum[c] ** 2 / 2
    gain += loglik
    if log(1 - uniform(rng)) < gain:
        w.tuning[2] = loglik
        for c in range(len(trial)):
            w.state[c] = trial[c]
    return 1.0 if gain > 0 else exp(gain) if gain <= 0 else 0.0


@inner
def _stretch(m: LatentPairs, h: Hierarchy, w: Walker, rng: Any) -> None:
    """Propose to enlarge the whole space with its variances, while the coefficients make up for the longer gaps.

    Positions and their variance hold each other back in the other moves, which leaves this the slowest direction.
    """
    state, trial, power = w.state, w.work[0], w.tuning[3] * normal(rng)
    factor, first = exp(power), h.p + 2 * h.n
    growth, gain = (factor if m.geometry == DISTANCE else factor * factor) - 1, -w.tuning[2]
    predict(m, state)
    for c in range(len(state)):
        trial[c] = state[c] * factor if c >= first else state[c]
        if c < h.p:
            trial[c] += growth * dot(w.regression[c], m.gap)
            gain += (state[c] ** 2 - trial[c] ** 2) / 2
        elif c >= first + h.n * h.d and w.free[c]:
            gain += power + (state[c] ** 2 - trial[c] ** 2) / (2 * h.centre_variance)
    for spread in h.spreads:
        gain += h.dfs[POSITION] * (h.scales[POSITION] / spread * (1 - factor**-2) / 2 - power)
    predict(m, trial)
    loglik = log_likelihood(m, w.each)
    if log(1 - uniform(rng)) < gain + loglik:
        w.tuning[2] = loglik
        for c in range(len(state)):
            state[c] = trial[c]
        for g in range(len(h.spreads)):
            h.spreads[g] *= factor * factor


@inner
def _slide(h: Hierarchy, w: Walker, rng: Any) -> None:
    """Along a ridge only the prior changes, and it is normal: so draw from it."""
    force = w.work[2]
    for k in range(len(w.ridges)):
        ridge = w.ridges[k]
        prior_gradient(h, ridge, force)
        precision = -dot(ridge, force)
        shift = dot(w.state, force) / precision + normal(rng) / sqrt(precision)
        for c in range(len(ridge)):
            w.state[c] += shift * ridge[c]
