"""Newton's steps on tapered models, shortened where the draws cannot be trusted that far."""

import numpy as np

from tiewise.models.discrete import Mask, Vector, invert
from tiewise.models.ergm.reweight import Score
from tiewise.models.ergm.taper import Scales

_RADIUS = 3.0


class Stride:
    """The latest step, and what the steps so far say about the next.

    A swing is a step that went past the data. Repeated ones mean that chains lag behind theta, so steps get shorter
    and chains get more time.
    """

    def __init__(self, scales: Scales) -> None:
        self.scales, self.step = scales, np.zeros(len(scales.total))
        self.radius, self.swings, self.arrived = _RADIUS, 0, False

    @property
    def patience(self) -> int:
        return max(self.swings - 1, 1)

    def wait(self, sweep: int) -> float:
        """Return the least steps of the next run. On a large network, where sweeps are dear, they are fewer sweeps."""
        return 30 * (self.patience**3 - 1) * min(sweep, max(sweep / 8, 50_000))

    @property
    def longest(self) -> int:
        """The coefficient that moved most."""
        return int(np.abs(self.step * self.scales.total**0.5).argmax())

    def forward(self, score: Score, free: Mask) -> Vector:
        """Return the change of theta. It has ``arrived`` if the draws matched the data as well as they can tell."""
        distance, patience = score.gap @ invert(score.model.cov) @ score.gap, self.patience
        swung = bool(distance > 9 and self.step[free] @ score.gap < 0)
        self.step[free], damped = self._trusted(score, free)
        widest = _RADIUS * max(8 / 2**self.swings, 1)
        self.radius = min(2 * self.radius, widest) if damped and not swung else _RADIUS
        self.arrived = not damped and distance < 1 + 3 * free.sum() / score.model.size
        self.swings += swung
        if self.arrived and self.swings <= 2:
            self.swings = 0
        return self.step / patience

    def back(self) -> Vector:
        """Return the change of theta that takes back half of the latest step, after which a chain ran away."""
        patience = self.patience
        self.step, self.radius, self.swings = self.step / 2, _RADIUS, self.swings + 1
        return -self.step / patience

    def _trusted(self, score: Score, free: Mask) -> tuple[Vector, bool]:
        """Return Newton's step, damped until it moves no observed tie's log-odds past the radius, and whether it was.

        Missing pairs count as known, as in the EM algorithm, since the tapered covariance says nothing of their share.
        """
        rows = np.vstack([self.scales.rows[:, free], np.diag(np.sqrt(self.scales.typical[free]) / 2)])
        ridge = rows.T @ rows * self.scales.total[free].max() / (rows**2).sum(axis=0).max()
        for damping in [1e-9, *(1e-3 * 2.0 ** np.arange(60))]:
            step = invert(score.model.cov + damping * ridge) @ score.gap
            if np.abs(rows @ step).max() <= self.radius:
                break
        return step, damping > 1e-9
