"""The pairs that were not observed, of which all that a non-respondent sends are held as one entry."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.errors import InputError
from tiewise.limits import MAX_MASKED_PAIRS
from tiewise.network import pairs as sets
from tiewise.network.pairs import Pairs


class Unseen(NamedTuple):
    """The ``listed`` pairs, and all but the ``known`` that ``silent`` nodes send. Without direction, both ends send."""

    listed: Pairs
    silent: NDArray[np.bool_]
    directed: bool
    known: Pairs = sets.no_pairs()

    def unanswered(self, pairs: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Say which pairs a silent node sends."""
        sent = self.silent[pairs[:, 0]]
        return sent if self.directed else sent | self.silent[pairs[:, 1]]

    def holds(self, pairs: NDArray[np.integer]) -> NDArray[np.bool_]:
        """Say which of some pairs of the network are missing."""
        return sets.contains(self.listed, pairs) | (self.unanswered(pairs) & ~sets.contains(self.known, pairs))

    def removed_from(self, pairs: Pairs) -> Pairs:
        return pairs[~self.holds(pairs)] if len(self.listed) or self.silent.any() else pairs


def pairs_between(
    senders: NDArray[np.bool_], receivers: NDArray[np.bool_], cells: NDArray[np.int64], two_mode: bool, directed: bool
) -> Pairs:
    """List the pairs from some nodes to those of some others whom they face. ``cells`` are as in a network."""
    tails, places = np.flatnonzero(senders), (cells + 1) * receivers
    members, sizes = np.argsort(places, kind="stable"), np.bincount(places, minlength=cells.max() + 3)
    facing = (cells[tails] ^ two_mode) + 1
    counts = sizes[facing]
    if counts.sum() > MAX_MASKED_PAIRS:
        raise InputError(
            f"This lists each missing pair, and {len(tails):,} non-respondents make {counts.sum():,}, past the limit "
            f"of {MAX_MASKED_PAIRS:,}. Give the groups within which ties can form, or drop the non-respondents."
        )
    starts = (np.cumsum(sizes) - sizes)[facing] - (np.cumsum(counts) - counts)
    ends = np.column_stack([np.repeat(tails, counts), members[np.repeat(starts, counts) + np.arange(counts.sum())]])
    return sets.canonical(ends[ends[:, 0] != ends[:, 1]], directed)
