"""What autocorrelated draws from several chains can tell. Series have the axes chain, draw and statistic."""

from itertools import pairwise

import numpy as np

from tiewise.engine.arrays import Vector
from tiewise.engine.compile import inner, kernel
from tiewise.engine.lanes import WIDTH, copies, lane_sum, load, plus, store, times_plus

ROUNDING = 1e-10
"""A series that varies by less than this share of its mean is constant."""
_FOLDS = 5
"""The stretches of a series, each of which is corrected by controls whose weights the others give."""
_RIDGE = 0.3
"""In draws: how much the weights of controls, which are nearly collinear, are shrunk."""

MAX_R_HAT = 1.1
"""Chains whose split R-hat is past this have not mixed (Gelman and others, Bayesian Data Analysis)."""


def correlation_time(series: Vector) -> Vector:
    """Return how many draws are worth one independent draw, by Geyer's initial monotone sequence.

    Deviations are from the mean of all chains, so chains that disagree count as correlated.
    """
    return _variance_and_time(series)[1]


def _variance_and_time(series: Vector) -> Vector:
    chains, length, width = series.shape
    out, padded = np.zeros((2, width)), np.zeros((width, chains, length + WIDTH))
    padded[:, :, :length] = series.transpose(2, 0, 1)
    _geyer(padded, np.zeros(WIDTH), out)
    return out


@kernel
def _geyer(series: Vector, products: Vector, out: Vector) -> None:
    """Sum pairs of each statistic's autocovariances while those are positive. Zeros follow each chain's draws."""
    length = series.shape[2] - WIDTH
    for k in range(len(series)):
        x = series[k]
        mean = _centre(x, length)
        _lagged_products(x, length, np.int64(0), products)
        square, count = products[0], len(x) * length
        total, least, lag = 0.0, 2 * square, 0
        varies = square > count * (ROUNDING * mean) * (ROUNDING * mean)
        while varies and least > 0 and lag + 1 < length:
            if lag and lag % WIDTH == 0:
                _lagged_products(x, length, lag, products)
            least = max(min(least, products[lag % WIDTH] + products[lag % WIDTH + 1]), 0.0)
            total, lag = total + least, lag + 2
        out[0, k], out[1, k] = square / count, max(2 * total / square - 1, 1.0) if varies else 1.0


@inner
def _centre(x: Vector, length: int) -> float:
    """Take their mean from the draws of all chains, and return it."""
    sums = copies(0.0)
    for chain in range(len(x)):
        for draw in range(0, length, WIDTH):
            sums = plus(sums, load(x[chain], draw))
    mean = lane_sum(sums) / (len(x) * length)
    for chain in range(len(x)):
        for draw in range(length):
            x[chain, draw] -= mean
    return mean


@inner
def _lagged_products(x: Vector, length: int, first: int, products: Vector) -> None:
    """Sum the products of draws that lie a lag apart, for a block of lags from the ``first``."""
    sums = copies(0.0)
    for chain in range(len(x)):
        draws = x[chain]
        for draw in range(length - first):
            sums = times_plus(load(draws, draw + first), draws[draw], sums)
    store(products, 0, sums)


def variance_of_mean(series: Vector) -> Vector:
    """Return the squared Monte Carlo error of each statistic's mean."""
    draws, (variance, time) = series.shape[0] * series.shape[1], _variance_and_time(series)
    # Centring on the draws' own mean hides a share of the variance that grows with the correlation time.
    return variance * time / np.maximum(draws - 3 * time, draws / 4)


def r_hat(series: Vector) -> Vector:
    """Return the split potential scale reduction of Gelman and Rubin: 1 when the half-chains agree."""
    half = series.shape[1] // 2
    halves = np.concatenate([series[:, :half], series[:, -half:]])
    within, between = halves.var(axis=1, ddof=1).mean(axis=0), halves.mean(axis=1).var(axis=0, ddof=1)
    return np.sqrt((half - 1) / half + between / np.where(within > 0, within, np.inf)).clip(1)


def without_controls(values: Vector, controls: Vector) -> Vector:
    """Take from a series what its controls explain over one and a half correlation times.

    Each stretch uses weights fitted on the others, so the mean stays unbiased and the variance honest.
    """
    window = min(round(1.5 * correlation_time(values[None, :, None])[0]), len(values) // 20 + 1)
    both = np.column_stack([controls, values])
    centred = both - both.mean(axis=0)
    spreads = np.sqrt((centred**2).mean(axis=0))
    spreads[spreads <= ROUNDING * np.abs(both[0])] = np.inf
    totals = np.cumsum(centred / spreads, axis=0)
    moving, ends = totals[window:] - totals[:-window], np.arange(_FOLDS + 1) * len(values) // _FOLDS
    own = [moving[max(start - window, 0) : stop - 1] for start, stop in pairwise(ends)]
    others = moving.T @ moving - np.array([rows.T @ rows for rows in own])
    ridge = _RIDGE * window * np.eye(controls.shape[1])
    weights = np.linalg.solve(others[:, :-1, :-1] + ridge, others[:, :-1, -1:])[:, :, 0] * values.std() / spreads[:-1]
    return values - (controls * np.repeat(weights, np.diff(ends), axis=0)).sum(axis=1)
