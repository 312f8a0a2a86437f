"""Which pairs and values a chain proposes. These are guesses: they decide how fast it mixes, and nothing else."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.arrays import Vector
from tiewise.models.ergm.valued.changes import at_every_step, differences, load
from tiewise.models.ergm.valued.graph import Ties
from tiewise.models.ergm.valued.margins import Margins
from tiewise.models.ergm.valued.moves import POOL, Toggles
from tiewise.sampling.proposals.candidates import candidate_pairs
from tiewise.sampling.space import Space

Runs = NDArray[np.int64]
"""A row for each run of steps: its first and its last."""
_WIDE = POOL // 16
"""So many runs of the usual pool span all values, and a few beyond."""
_GRID, _EXAMPLES = 48, 16
"""The values at which a tie with its legs is weighed, and the pairs on which."""
_BLOCKS = [[0, 1], [1, 0]], [[0, 1], [1, 2], [0, 2]]
"""A tie with one leg, and with two."""
_BIRTHS, _PAIRED, _SHIFTING = 0.4, 0.25, 0.5
"""The shares of moves that mixed fastest on real networks and on large sparse ones. Others near them do as well."""
_STRUCTURE = 0.1, 0.8, 0.3
"""The shares of closed ties, of returned ties and of closed dyads for which candidates are laid out."""
_RUNAWAY = 0.9
"""The share of the levels past which values without end have run away."""


@dataclass(frozen=True, eq=False)
class Pools:
    """Proposes values like those of some ``typical`` ties, and pairs by their stratum's chance of being ``tied``."""

    margins: Margins
    space: Space
    typical: Ties
    tied: Vector
    returns: bool
    closes: bool

    def toggles(self, theta: Vector) -> Toggles:
        space, top = self.space, len(self.margins.log_weights)
        chances = (self.tied + 0.1 * np.average(self.tied, weights=space.strata.sizes)).clip(1e-12, 1 - 1e-3)
        lone = np.log(chances / (1 - chances))
        closed, returned, dyads = np.multiply(_STRUCTURE, [self.closes, self.returns, self.closes]) * space.whole.any()
        singles = candidate_pairs(space, lone, theta, (closed, returned))
        pools = np.stack([self._usual, *(self._strong(theta, legs) for legs in (1, 2))])
        return Toggles(
            candidates=singles,
            dyads=candidate_pairs(space, lone, theta, (dyads, 0)) if self.returns else singles,
            births=_BIRTHS,
            paired=_PAIRED * self.returns,
            shifting=_SHIFTING * (self.returns or self.closes),
            runs=np.column_stack([pools[..., 0].ravel(), np.diff(pools).ravel() + 1]),
            shares=[self._shares(runs) for runs in pools],
            last=_RUNAWAY * top if self.margins.reference.high is None else top,
        )

    @cached_property
    def _span(self) -> Runs:
        return np.flatnonzero(np.isfinite(self.margins.log_weights))[[0, -1]] - self.margins.design.zero

    @cached_property
    def _usual(self) -> Runs:
        """Runs around the quantiles of the typical steps, so that large values which were not seen are proposed too."""
        (low, high), seen = self._span, np.sort(self.typical[:, 2]) if len(self.typical) else np.ones(1, np.int64)
        middles = seen[(_quantiles(POOL - _WIDE) * len(seen)).astype(int)]
        wide = [1 if low == 0 else low, high if self.margins.reference.high is not None else seen[-1] * 5 // 4 + 2]
        return np.vstack([middles[:, None] + np.abs(middles[:, None]) // 5 * [-1, 1], [wide] * _WIDE]).clip(low, high)

    def _strong(self, theta: Vector, legs: int) -> Runs:
        """Runs for a tie that stands apart with its legs, by their weight at equal values; and some usual ones."""
        if legs not in self._blocks:
            return self._usual
        grid, (steps, statistics) = self._grid, self._blocks[legs]
        scores = statistics @ theta + (1 + legs) * self.margins.log_weights[steps + self.margins.design.zero]
        weights = np.exp(scores - scores.max(axis=1, keepdims=True)) * (np.diff(grid).T + 1)
        totals = np.cumsum((weights / weights.sum(axis=1, keepdims=True)).mean(axis=0))
        return np.vstack([grid[np.searchsorted(totals, _quantiles(POOL * 3 // 4))], self._usual[3::4]])

    @cached_property
    def _grid(self) -> Runs:
        edges = np.unique(np.geomspace(1, max(self._span[1], 1) + 1, _GRID).round().astype(np.int64))
        return np.column_stack([edges[:-1], edges[1:] - 1]).clip(*self._span)

    @cached_property
    def _blocks(self) -> dict[int, tuple[Runs, Vector]]:
        """By the number of legs: steps, and by example and step the statistics of such ties alone in the network."""
        design, groups = self.margins.design, self.space.net.group_codes
        nodes, steps = np.flatnonzero(groups == np.bincount(groups).argmax()), self._grid.sum(axis=1) // 2
        examples, found = self.typical[:: 1 + len(self.typical) // _EXAMPLES, :2], {}
        for legs, (used, block) in enumerate(zip((self.returns, self.closes), _BLOCKS, strict=True), 1):
            if used and len(nodes) > legs and len(examples):
                changes, width = design.holding(examples[:0, [0, 1, 1]])[0], len(design.names)
                own = differences(changes, at_every_step(examples, steps), width).reshape(len(examples), -1, width)
                joint = np.cumsum([load(changes, at_every_step(nodes[block], [x]), width) for x in steps], axis=0)
                found[legs] = steps, np.where(design.independent, (1 + legs) * own, joint)
        return found

    def _shares(self, runs: Runs) -> Vector:
        shares, zero = np.zeros(len(self.margins.log_weights)), self.margins.design.zero
        for (first, last), count in Counter(map(tuple, runs.tolist())).items():
            shares[zero + first : zero + last + 1] += count / (last - first + 1) / POOL
        return shares


def _quantiles(count: int) -> Vector:
    return (np.arange(count) + 0.5) / count
