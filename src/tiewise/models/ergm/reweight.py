"""The maximum of the likelihood as draws approximate it (Geyer and Thompson), with its Monte Carlo error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.models.discrete import Mask, Vector, invert
from tiewise.models.ergm.ensemble import Draws
from tiewise.models.ergm.series import variance_of_mean

_LEAST_EFFICIENCY = 0.25
_MOST_LOST = 0.95


@dataclass(frozen=True, eq=False)
class Moments:
    """The mean and covariance of the free statistics at one theta, from draws at thetas nearby."""

    mean: Vector
    cov: Vector
    deviations: Sequence[Vector] = ()
    """For each batch of draws, a series whose mean is that batch's share of the error in ``mean``."""
    efficiency: float = 1.0
    """The share of the latest draws' information that reweighting leaves."""
    size: float = np.inf
    """The smallest effective sample size."""

    @classmethod
    def at(cls, theta: Vector, batches: Sequence[Draws], free: Mask) -> "Moments":
        series = [batch.series[:, :, free] for batch in batches]
        weights = []
        for batch, values in zip(batches, series, strict=True):
            logs = values @ (theta - batch.theta)[free]
            raw = np.exp(logs - logs.max())
            weights.append(raw / raw.mean())
        efficiencies = np.array([1 / np.mean(w**2) for w in weights])
        worth = np.array([batch.steps for batch in batches]) * efficiencies**2
        weights = [w * share for w, share in zip(weights, worth / worth.sum(), strict=True)]
        mean = sum(np.tensordot(w, x, 2) / w.size for w, x in zip(weights, series, strict=True))
        deviations = [w[:, :, None] * (x - mean) for w, x in zip(weights, series, strict=True)]
        cov = sum(
            np.tensordot(d, x - mean, ([0, 1], [0, 1])) / d[:, :, 0].size
            for d, x in zip(deviations, series, strict=True)
        )
        size = sum(batch.sizes * kept for batch, kept in zip(batches, efficiencies, strict=True))
        return cls(np.asarray(mean), np.asarray(cov), deviations, efficiencies[-1], float(np.min(size)))

    @classmethod
    def exactly(cls, values: Vector) -> "Moments":
        return cls(values, np.zeros((len(values),) * 2))

    def error_variance(self, transform: Vector) -> Vector:
        """Return the squared Monte Carlo error of ``mean @ transform``."""
        return sum((variance_of_mean(series @ transform) for series in self.deviations), np.zeros(transform.shape[1]))


@dataclass(frozen=True, eq=False)
class Evidence:
    """Draws from the model and, where pairs are missing, from the model given the observed pairs."""

    free: Mask
    observed: Vector
    model: Sequence[Draws]
    given: Sequence[Draws]
    bends: Vector | float = 0.0
    """The curvature in each free coefficient that estimated decays add."""

    @property
    def gap(self) -> Vector:
        """The data's statistics less the model's, free or not, in the longest run."""
        model, given = (max(side, key=lambda draws: draws.steps, default=None) for side in (self.model, self.given))
        assert model is not None
        return (self.observed if given is None else given.series.mean(axis=(0, 1))) - model.series.mean(axis=(0, 1))

    def at(self, theta: Vector) -> "Score":
        data = Moments.at(theta, self.given, self.free) if self.given else Moments.exactly(self.observed[self.free])
        model = Moments.at(theta, self.model, self.free)
        return Score(theta, model, data, data.mean - model.mean + self.bends * theta[self.free], self.bends)

    def plus(self, more: "Evidence") -> "Evidence":
        return replace(self, model=[*self.model, *more.model], given=[*self.given, *more.given])

    def maximum(self, theta: Vector) -> tuple["Score", bool]:
        """Climb from theta as far as the draws can be trusted. Also say whether that is the top."""
        score = self.at(theta)
        for _ in range(10):
            if score.distance < 1e-4:
                return score, True
            step = np.zeros(len(theta))
            step[self.free] = score.step / max(1, score.distance)
            for _ in range(4):
                trial = self.at(score.theta + step)
                if min(trial.model.efficiency, trial.data.efficiency) >= _LEAST_EFFICIENCY:
                    break
                step /= 2
            else:
                break
            score = trial
        return score, False


@dataclass(frozen=True, eq=False)
class Score:
    """How the model's statistics at one theta differ from the data's."""

    theta: Vector
    model: Moments
    data: Moments
    gap: Vector
    """The log-likelihood's gradient."""
    bends: Vector | float

    def _lost(self, less: Vector) -> float:
        """Return the largest share of the complete information, in any direction, that a matrix takes away."""
        return float(np.linalg.eigvals(invert(self.model.cov) @ less).real.max()) if less.any() else 0.0

    @property
    def missing_share(self) -> float:
        return self._lost(self.data.cov)

    @property
    def information(self) -> Vector:
        """Fisher's information in the observed pairs."""
        return self.model.cov - self.data.cov * _MOST_LOST / max(self.missing_share, _MOST_LOST)

    @cached_property
    def response(self) -> Vector:
        """How the maximum moves with the gap. Where next to no curvature is left, this assumes some."""
        less = self.data.cov + np.eye(len(self.gap)) * self.bends
        return invert(self.model.cov - less * _MOST_LOST / max(self._lost(less), _MOST_LOST))

    @property
    def step(self) -> Vector:
        return self.response @ self.gap

    @property
    def distance(self) -> float:
        """The length of Newton's step, in standard deviations of the model's statistics."""
        step = self.step
        return float(np.sqrt(np.abs(step @ self.model.cov @ step)))

    def error_variance(self, transform: Vector) -> Vector:
        """Return the squared Monte Carlo error of ``gap @ transform``."""
        return self.model.error_variance(transform) + self.data.error_variance(transform)
