"""How much work each part of a study gets. It is counted in steps and their cost, and never by the clock.

A unit of work is about a nanosecond of one core of a recent machine.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tiewise.measures.graph import EdgeList
from tiewise.measures.triads import closure
from tiewise.network import Network, analysable

SEARCH_WORK = 50e9
"""For all the models of the search: about half a minute on two cores."""
_FIT_WORK, _LADDER_WORK, _CHECK_WORK = 20e9, 2e9, 2e9
"""For one model of the search, for a rung of the ladder, and for the goodness of fit of either."""
_FULL_STEPS, _FULL_SWEEPS = 1.5e8, 2000
"""About what a fit with an effort of 1 and a rough tolerance may take. A small one has less, but more attempts."""
_MOST_EFFORT = 4
"""A small network's model that fails with this much seldom succeeds with more."""
_HUGE_DRAWS, _LEAST_DRAWS, _MOST_DRAWS = 39, 99, 199
_CHANCE_DRAWS, _CHANCE_TIES = 1000, 3e7
"""For a test against chance: so many draws, but no more than hold so many ties."""
_ROUGH, _ROUGHER, FINE = 0.1, 0.2, 0.05
"""Monte Carlo errors in standard errors: of the models tried, of those on large networks, and of the one chosen."""
_LARGE, _HUGE = 1000, 100_000
"""In ties. A huge network shows any misfit in few draws, and one of its models takes all the work of a search."""
_PLAIN_STEP = 40
"""The work of a step that meets no shared partner."""
_SPARSE_WORK = 8 * _PLAIN_STEP * _FULL_SWEEPS * 2
"""For each tie, on many nodes: an effort of 8. There a triangle can last 15 sweeps, and a fit takes thousands."""
_CACHED_NODES = 2000
"""With more nodes a step also waits for memory: up to 50 ns at 3,000 nodes, 150 at 20,000 and 300 at 100,000."""


@dataclass(frozen=True)
class Effort:
    """What a network's models cost."""

    ties: int
    step: float
    """The work of one step of a chain, in the processor's cache."""
    wait: float = 0.0
    """What memory adds to it. That shortens the search and the checks, but takes no steps from a model."""

    @classmethod
    def of(cls, net: Network, all_pairs: bool = False) -> "Effort":
        """A step intersects two rows for each shared partner, or with terms of ``all_pairs`` for each neighbour."""
        net = analysable(net, valued=True)
        degrees = np.bincount(net.pairs.ravel())
        neighbours = degrees @ degrees / degrees.sum()
        visits = neighbours if all_pairs or net.two_mode else closure(EdgeList.of(net)).partners.mean()
        intersection = 2 + min(np.bincount(net.group_codes).max() / 256, neighbours / 4)
        wait = net.n_nodes**0.5 * (net.n_nodes > _CACHED_NODES)
        return cls(net.n_ties, _PLAIN_STEP + 2 * float(visits * intersection), wait)

    @property
    def huge(self) -> bool:
        return self.ties > _HUGE

    @property
    def affords_one_model(self) -> bool:
        """Whether a model would leave the search too little work for another."""
        return self.huge or 2 * (self.step + self.wait) * _FULL_SWEEPS * 2 * self.ties > SEARCH_WORK

    @property
    def tolerance(self) -> float:
        return _ROUGH if self.ties < _LARGE else _ROUGHER

    def _options(self, work: float, needed: bool = True) -> dict[str, Any]:
        """On many nodes, a model that a verdict has ``needed`` gets work in proportion to the ties."""
        full = max(_FULL_STEPS, _FULL_SWEEPS * 2 * self.ties)
        least = _SPARSE_WORK * self.ties / self.step / full if needed and self.wait else 0
        effort = float(f"{max(min(work / self.step / full, _MOST_EFFORT), least, 0.001):.1g}")
        return {"tolerance": self.tolerance, "effort": effort}

    @property
    def for_search(self) -> dict[str, Any]:
        return self._options(_FIT_WORK)

    @property
    def for_ladder(self) -> dict[str, Any]:
        return self._options(_LADDER_WORK, needed=False)

    @property
    def for_popularity(self) -> dict[str, Any]:
        return self._options(_FIT_WORK / 4)

    def _gap(self, fit: Any) -> float:
        """Return the work between two draws."""
        return (self.step + self.wait) * max(fit.correlation_steps, 8 * self.ties)

    def draws(self, fit: Any) -> int:
        return _HUGE_DRAWS if self.huge else int(np.clip(_CHECK_WORK / self._gap(fit), _LEAST_DRAWS, _MOST_DRAWS))

    @property
    def chance_draws(self) -> int:
        return int(np.clip(_CHANCE_TIES / self.ties, _LEAST_DRAWS, _CHANCE_DRAWS))

    @property
    def for_null_models(self) -> dict[str, Any]:
        return {"draws": _HUGE_DRAWS} if self.huge else {}

    def is_cheap(self, fit: Any) -> bool:
        """Say whether a fit can afford the default precision, or its likelihood."""
        return self._gap(fit) / FINE**2 < _CHECK_WORK

    def spent(self, fit: Any) -> float:
        """Return what a fit and its check took. The partial fit of a failure gets no check."""
        if fit is None:
            return 0
        return (self.step + self.wait) * fit.steps + fit.converged * self._gap(fit) * self.draws(fit)
