"""What autocorrelated draws from several chains can tell. Series have the axes chain, draw and statistic."""

import numpy as np

from tiewise.models.discrete import Vector


def correlation_time(series: Vector) -> Vector:
    """Return how many draws are worth one independent draw, by Geyer's initial monotone sequence.

    Deviations are from the mean of all chains, so chains that disagree count as correlated.
    """
    length = series.shape[1]
    deviations = series - series.mean(axis=(0, 1))
    size = 1 << (2 * length - 1).bit_length()
    spectrum = np.fft.rfft(deviations.transpose(2, 0, 1), size)
    covariances = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).sum(axis=1), size)[:, : length - length % 2]
    pairs = np.minimum.accumulate(covariances[:, ::2] + covariances[:, 1::2], axis=1).clip(0)
    varies = np.ptp(series, axis=(0, 1)) > 1e-9 * np.abs(series[0, 0])  # by more than rounding
    return np.maximum(2 * pairs.sum(axis=1) / np.where(varies, covariances[:, 0], np.inf) - 1, 1)


def variance_of_mean(series: Vector) -> Vector:
    """Return the squared Monte Carlo error of each statistic's mean."""
    draws, time = series.shape[0] * series.shape[1], correlation_time(series)
    # Centring on the draws' own mean hides a share of the variance that grows with the correlation time.
    return series.var(axis=(0, 1)) * time / np.maximum(draws - 3 * time, draws / 4)


def r_hat(series: Vector) -> Vector:
    """Return the split potential scale reduction of Gelman and Rubin: 1 when the half-chains agree."""
    half = series.shape[1] // 2
    halves = np.concatenate([series[:, :half], series[:, -half:]])
    within, between = halves.var(axis=1, ddof=1).mean(axis=0), halves.mean(axis=1).var(axis=0, ddof=1)
    return np.sqrt((half - 1) / half + between / np.where(within > 0, within, np.inf)).clip(1)
