"""One network from one wave to the next, with RSiena's treatment of missing and structural pairs.

A missing pair starts from its last known state, or from no tie, changes freely, and is left out of the statistics.
An impossible or forced pair cannot change in the period that it starts, and counts as observed in the period that
it ends. The pairs of an absent actor are impossible, unless the times of joining and leaving are known: then a
leaver's ties count as they last were, and a joiner starts without any (Huisman and Snijders, 2003).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tiewise.models.saom.data.observations import Flags, Gaps, Observation
from tiewise.network import Network
from tiewise.network.pairs import Pairs, contains, union, without

DEGREES = "outdegree", "indegree", "mutual"


@dataclass(frozen=True, eq=False)
class Transition:
    positions: NDArray[np.intp]
    """For each of the period's nodes, its position in the whole panel."""
    before: Observation
    after: Observation
    start: Pairs
    end: Pairs
    """Like ``start``, the observed ties with missing pairs filled in and leavers' ties carried on."""
    left_out: Flags
    """The nodes whose pairs count as no tie."""
    resting: Flags
    """The nodes whose pairs count as they started."""

    @property
    def wave(self) -> Network:
        """The group's first wave of the period, as the user gave it."""
        return self.before.wave

    @property
    def receivers(self) -> Flags:
        return self.before.receivers

    @cached_property
    def span(self) -> tuple[int, int]:
        """A range of nodes that holds all receivers."""
        receivers = np.flatnonzero(self.receivers)
        return int(receivers[0]), int(receivers[-1]) + 1

    @property
    def n_pairs(self) -> int:
        first, n = self.wave.first_mode, self.wave.n_nodes
        return first * (n - first) if first else n * (n - 1)

    @property
    def gaps(self) -> Gaps:
        return Gaps(self.before, self.after)

    @cached_property
    def listed_missing(self) -> Pairs:
        return union(self.before.listed_missing, self.after.listed_missing)

    @cached_property
    def missing(self) -> Pairs:
        """With the pairs of non-respondents, for the few effects that follow missing pairs like ties."""
        return union(*(each.renumbered(each.wave.missing) for each in self.gaps))

    @cached_property
    def blocked(self) -> Pairs:
        """The pairs that cannot change."""
        return union(self.before.impossible, self.before.forced)

    @cached_property
    def gone(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.left_out | self.resting)

    @cached_property
    def structural(self) -> Pairs:
        """The pairs whose end is not the simulation's to decide."""
        return union(self.blocked, self.after.impossible, self.after.forced, self.forced)

    @cached_property
    def forced(self) -> Pairs:
        """The structural pairs that count as ties."""
        counted = among(self.known_start, ~self.left_out)
        late = without(among(self.after.forced, ~self.left_out), self.blocked)
        return union(self.before.forced, late, counted[self.resting[counted].any(axis=1)])

    @cached_property
    def known_start(self) -> Pairs:
        """The ties through which the network enters the statistics of other variables."""
        return self.gaps.removed_from(self.start)

    @cached_property
    def observed_start(self) -> Pairs:
        return self.start[~self.before.misses(self.start)]

    @cached_property
    def comparable_start(self) -> Pairs:
        return self.comparable(self.start)

    @cached_property
    def comparable_end(self) -> Pairs:
        return self.comparable(self.end)

    def comparable(self, ties: Pairs) -> Pairs:
        """Return ties as the statistics see them."""
        free = without(self.gaps.removed_from(among(ties, ~(self.left_out | self.resting))), self.structural)
        return union(free, self.forced)

    @cached_property
    def turnover(self) -> tuple[int, int, int]:
        """The numbers of ties that were made, lost and kept."""
        first, last = self.comparable_start, self.comparable_end
        kept = int(contains(first, last).sum())
        return len(last) - kept, len(first) - kept, kept

    def in_panel(self, ties: Pairs) -> Pairs:
        """Return ties by position in the whole panel, each undirected one once."""
        return self.positions[ties[ties[:, 0] < ties[:, 1]] if self.wave.kind == "undirected" else ties].astype(
            np.int32
        )


def among(pairs: Pairs, nodes: Flags) -> Pairs:
    """Return the pairs with both ends among the nodes."""
    return pairs if nodes.all() else pairs[nodes[pairs].all(axis=1)]


def conforming(ties: Pairs, wave: Network | Observation) -> Pairs:
    """Return the ties that a wave allows, with those that it forces."""
    return union(without(among(ties, wave.present), wave.impossible), wave.forced)


def degrees(ties: Pairs, n: int, kind: str) -> NDArray[np.float64]:
    """Return each node's degree of one of the kinds in ``DEGREES``."""
    ends = ties[contains(ties, ties[:, ::-1]), 0] if kind == "mutual" else ties[:, DEGREES.index(kind)]
    return np.bincount(ends, minlength=n).astype(float)
