"""The means on which some effects of networks are centred. Each group has its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tiewise.models.saom.data.transitions import Transition, degrees
from tiewise.network.pairs import Pairs


@dataclass(frozen=True, eq=False)
class NetworkMeans:
    """Implements :class:`tiewise.effects.variables.NetworkFacts`."""

    periods: Sequence[Transition]
    n_actors: int

    @property
    def kind(self) -> str:
        return self.periods[0].wave.kind

    @property
    def _waves(self) -> list[Pairs]:
        """The ties of all waves, with their gaps filled."""
        return [self.periods[0].start, *(period.end for period in self.periods)]

    @cached_property
    def mean_outdegree(self) -> float:
        return float(np.mean([len(ties) for ties in self._waves])) / self.n_actors

    @property
    def mean_indegree(self) -> float:
        return self.mean_outdegree * self.n_actors / max(int(self.periods[0].receivers.sum()), 1)

    @cached_property
    def mean_shared(self) -> float:
        """The number of nodes that two actors both name, over all waves. As in RSiena, it is per pair of alters."""
        n_alters = int(self.periods[0].receivers.sum())
        named = [np.bincount(ties[:, 1]) for ties in self._waves]
        return float(np.mean([x @ (x - 1) for x in named])) / max(n_alters * (n_alters - 1), 1)

    @cached_property
    def mean_disagreement(self) -> float:
        """The share of third actors whom just one of two actors names, over the waves that start a period."""
        differ = compared = 0.0
        for seen in (period.before for period in self.periods):
            named = degrees(seen.pairs, self.n_actors, "indegree")
            known = self.n_actors - 1.0 - seen.wave.missing_degrees[-1]
            differ, compared = differ + float(2 * named @ (known - named)), compared + float(known @ (known - 1))
        return float(differ / max(compared, 1))
