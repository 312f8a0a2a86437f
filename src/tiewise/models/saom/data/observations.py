"""A wave as a period sees it: directed, and with the period's numbers for the nodes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.network import Network
from tiewise.network.pairs import Pairs, both_ways, canonical, contains, no_pairs, union
from tiewise.network.unseen import Unseen

Flags = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Observation:
    """An undirected tie is a tie each way, and a two-mode one goes from the actor."""

    wave: Network
    numbers: NDArray[np.intp]
    """The period's number for each of the wave's nodes."""
    n_nodes: int

    def renumbered(self, pairs: Pairs) -> Pairs:
        if self.wave.two_mode:
            return canonical(self.numbers[pairs], directed=True)
        return pairs if self.wave.directed else both_ways(pairs)

    def _flags(self, positions: NDArray[np.integer] | slice) -> Flags:
        flags = np.zeros(self.n_nodes, bool)
        flags[self.numbers[positions]] = True
        return flags

    @cached_property
    def pairs(self) -> Pairs:
        return self.renumbered(self.wave.pairs)

    @cached_property
    def impossible(self) -> Pairs:
        return self.renumbered(self.wave.impossible)

    @cached_property
    def forced(self) -> Pairs:
        return self.renumbered(self.wave.forced)

    @cached_property
    def listed_missing(self) -> Pairs:
        """The missing pairs other than those of non-respondents."""
        return self.renumbered(self.wave.listed_missing)

    @cached_property
    def present(self) -> Flags:
        return ~self._flags(self.wave.absent)

    @cached_property
    def silent(self) -> Flags:
        """The non-respondents. Unless the network is directed, the pairs that they receive are missing too."""
        return self._flags(self.wave.nonrespondents)

    @cached_property
    def receivers(self) -> Flags:
        """Which nodes an actor can name."""
        return self._flags(slice(self.wave.first_mode, None))

    def unanswered(self, pairs: Pairs) -> Flags:
        """Say which pairs are those of a non-respondent."""
        sent = Unseen(no_pairs(), self.silent, self.wave.directed).unanswered(pairs)
        return sent & self.present[pairs[:, 0]] & self.present[pairs[:, 1]]

    def misses(self, pairs: Pairs) -> Flags:
        """Say which pairs are missing."""
        return contains(self.listed_missing, pairs) | (self.unanswered(pairs) & ~contains(self.forced, pairs))

    def count_unanswered(self, silent: Flags, present: Flags) -> int:
        """Return the number of pairs among the nodes ``present``, that would be unanswered if these were ``silent``."""
        senders = self._flags(slice(self.wave.first_mode or None))

        def between(tails: Flags, heads: Flags) -> int:
            tails, heads = tails & senders, heads & self.receivers
            return int(tails.sum()) * int(heads.sum()) - int((tails & heads).sum())

        heard = present & ~silent
        return between(present, present) - between(heard, present if self.wave.directed else heard)


class Gaps(NamedTuple):
    """The pairs that are missing in either of two observations of the same pairs. Nothing here lists them all."""

    first: Observation
    second: Observation

    def holds(self, pairs: Pairs) -> Flags:
        return self.first.misses(pairs) | self.second.misses(pairs)

    def removed_from(self, pairs: Pairs) -> Pairs:
        return pairs[~self.holds(pairs)]

    @property
    def size(self) -> int:
        a, b = self
        count, both = a.count_unanswered, a.present & b.present
        twice = count(a.silent, both) + count(b.silent, both) - count(a.silent | b.silent, both)
        singles = union(a.listed_missing, b.listed_missing, a.forced, b.forced)
        corrections = self.holds(singles).sum() - (a.unanswered(singles) | b.unanswered(singles)).sum()
        return count(a.silent, a.present) + count(b.silent, b.present) - twice + int(corrections)
