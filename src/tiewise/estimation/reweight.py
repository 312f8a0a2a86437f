"""The maximum of the likelihood as draws approximate it (Geyer and Thompson), with its Monte Carlo error."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tiewise.engine.arrays import Mask, Vector
from tiewise.estimation.ensemble import Batch
from tiewise.estimation.linalg import invert
from tiewise.sampling.series import ROUNDING, variance_of_mean

MOST_MISSING = 0.95
"""If missing units take a larger share of the information, what is left is within the noise of the draws."""
_LEAST_EFFICIENCY = 0.25
"""Draws are trusted as far as reweighting leaves this share of their information: 1.2 standard deviations."""
_MOST_STEPS, _MOST_HALVINGS, _ARRIVED = 10, 4, 1e-4
"""Newton's method on fixed draws converges in a few steps, down to so many standard deviations."""


@dataclass(frozen=True, eq=False)
class WeightedMoments:
    """The mean and covariance of the free statistics at one theta, from draws at thetas nearby."""

    mean: Vector
    cov: Vector
    deviations: Sequence[Vector] = ()
    """For each batch of draws, a series whose sum is that batch's share of the error in ``mean``."""
    efficiency: float = 1.0
    """The share of the latest draws' information that reweighting leaves."""
    size: float = np.inf
    """The smallest effective sample size."""

    @classmethod
    def at(cls, theta: Vector, batches: Sequence[Batch], free: Mask) -> "WeightedMoments":
        columns = [batch.series.reshape(-1, len(free)).T[free] for batch in batches]
        weights = []
        for batch, values in zip(batches, columns, strict=True):
            logs = (theta - batch.theta)[free] @ values
            raw = np.exp(logs - logs.max())
            weights.append(raw / raw.sum())
        efficiencies = np.array([1 / (w @ w * len(w)) for w in weights])
        worth = np.array([batch.steps for batch in batches]) * efficiencies**2
        weights = [w * share for w, share in zip(weights, worth / worth.sum(), strict=True)]
        mean = np.sum([x @ w for w, x in zip(weights, columns, strict=True)], axis=0)
        cov, deviations = np.zeros((len(mean),) * 2), []
        for batch, w, x in zip(batches, weights, columns, strict=True):
            x -= mean[:, None]
            weighted = x * w
            cov += weighted @ x.T
            deviations.append(weighted.T.reshape(*batch.sizes.shape, -1))
        varies = np.diag(cov) > (ROUNDING * mean) ** 2
        size = sum(batch.effective_sizes * kept for batch, kept in zip(batches, efficiencies, strict=True))
        return cls(mean, cov * np.outer(varies, varies), deviations, efficiencies[-1], float(np.min(size)))

    @classmethod
    def exactly(cls, values: Vector) -> "WeightedMoments":
        return cls(values, np.zeros((len(values),) * 2))

    def error_variance(self, transform: Vector) -> Vector:
        """Return the squared Monte Carlo error of ``mean @ transform``."""
        each = (variance_of_mean(x @ transform) * x[:, :, 0].size ** 2 for x in self.deviations)
        return sum(each, np.zeros(transform.shape[1]))


@dataclass(frozen=True, eq=False)
class ImportanceSample:
    """Draws from the model and, where units are missing, from the model given the observed units."""

    free: Mask
    observed: Vector
    model: Sequence[Batch]
    given: Sequence[Batch]
    curvature: Vector | float = 0.0
    """The curvature in each free coefficient that estimated decays add."""

    @property
    def steps(self) -> int:
        return sum(batch.steps for batch in self.model)

    @property
    def gap(self) -> Vector:
        """The data's statistics less the model's, free or not, in the longest run."""
        model, given = (max(side, key=lambda draws: draws.steps, default=None) for side in (self.model, self.given))
        assert model is not None
        return (self.observed if given is None else given.series.mean(axis=(0, 1))) - model.series.mean(axis=(0, 1))

    def at(self, theta: Vector) -> "Score":
        data = (
            WeightedMoments.at(theta, self.given, self.free)
            if self.given
            else WeightedMoments.exactly(self.observed[self.free])
        )
        model = WeightedMoments.at(theta, self.model, self.free)
        return Score(theta, model, data, data.mean - model.mean + self.curvature * theta[self.free], self.curvature)

    def plus(self, more: "ImportanceSample") -> "ImportanceSample":
        return replace(self, model=[*self.model, *more.model], given=[*self.given, *more.given])

    def maximum(self, theta: Vector) -> tuple["Score", bool]:
        """Climb from theta as far as the draws can be trusted. Also say whether that is the top."""
        score = self.at(theta)
        for _ in range(_MOST_STEPS):
            if score.distance < _ARRIVED:
                return score, True
            step = np.zeros(len(theta))
            step[self.free] = score.step / max(1, score.distance)
            for _ in range(_MOST_HALVINGS):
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
    model: WeightedMoments
    data: WeightedMoments
    gap: Vector
    """The log-likelihood's gradient."""
    curvature: Vector | float

    def _lost(self, less: Vector) -> float:
        """Return the largest share of the complete information, in any direction, that a matrix takes away."""
        return float(np.linalg.eigvals(invert(self.model.cov) @ less).real.max()) if less.any() else 0.0

    @property
    def missing_share(self) -> float:
        return self._lost(self.data.cov)

    @property
    def information(self) -> Vector:
        """Fisher's information in the observed units."""
        return self.model.cov - self.data.cov * MOST_MISSING / max(self.missing_share, MOST_MISSING)

    @cached_property
    def response(self) -> Vector:
        """How the maximum moves with the gap. Where next to no curvature is left, this assumes some."""
        less = self.data.cov + np.eye(len(self.gap)) * self.curvature
        return invert(self.model.cov - less * MOST_MISSING / max(self._lost(less), MOST_MISSING))

    @property
    def step(self) -> Vector:
        return self.response @ self.gap

    @cached_property
    def distance(self) -> float:
        """The length of Newton's step, in standard deviations of the model's statistics."""
        step = self.step
        return float(np.sqrt(np.abs(step @ self.model.cov @ step)))

    def error_variance(self, transform: Vector) -> Vector:
        """Return the squared Monte Carlo error of ``gap @ transform``."""
        return self.model.error_variance(transform) + self.data.error_variance(transform)
