"""A bare graph: what a measure needs of a network, cheap enough to make for every draw."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.compile import kernel
from tiewise.network import Network
from tiewise.network.pairs import Pairs, contains, no_pairs
from tiewise.network.unseen import Unseen

Counts = NDArray[np.int64]


class EdgeList(NamedTuple):
    """Ties by node position, in any order and without repeats. An undirected tie stands once."""

    n: int
    ties: Pairs
    directed: bool
    first_mode: int = 0
    groups: NDArray[np.int32] | None = None
    """Each node's group, where pairs across groups do not exist."""
    unknown: Pairs = no_pairs()
    """Missing and impossible pairs. Counts of dyads and triads leave out those that hold one."""
    silent: NDArray[np.bool_] | None = None
    """Non-respondents, all of whose dyads are unknown too."""

    @classmethod
    def of(cls, net: Network) -> "EdgeList":
        """Return the graph of a network that has no absent actors."""
        groups = None if net.group is None else net.group_codes
        silent = net.unseen.silent if len(net.nonrespondents) else None
        unknown = np.concatenate([net.listed_missing, net.impossible])
        return cls(net.n_nodes, net.pairs, net.directed, net.first_mode, groups, unknown, silent)

    @property
    def is_whole(self) -> bool:
        """Whether every dyad is known."""
        return not len(self.unknown) and self.silent is None

    def as_whole(self) -> "EdgeList":
        """Return the graph in which unknown pairs count as no ties."""
        return self._replace(unknown=no_pairs(), silent=None)

    def with_ties(self, ties: Pairs) -> "EdgeList":
        return EdgeList(self.n, ties, *self[2:])

    def group_sizes(self) -> Counts:
        return np.array([self.n]) if self.groups is None else np.bincount(self.groups)

    def peers(self, nodes: NDArray[np.int32]) -> int:
        """Count the pairs of one of ``nodes`` with another node of its group."""
        if self.groups is None:
            return len(nodes) * (self.n - 1)
        return int(self.group_sizes()[self.groups[nodes]].sum()) - len(nodes)


class ValuedTies(NamedTuple):
    """Ties in any order, undirected ones with the smaller end first, and their values."""

    pairs: Pairs
    values: NDArray[np.float64]

    @classmethod
    def of(cls, net: Network) -> "ValuedTies":
        return cls(net.pairs, net.tie_values)

    def without(self, removed: Pairs | Unseen) -> "ValuedTies":
        kept = ~(removed.holds(self.pairs) if isinstance(removed, Unseen) else contains(removed, self.pairs))
        return ValuedTies(self.pairs[kept], self.values[kept])


def rows_by(codes: NDArray[np.integer], count: int) -> list[NDArray[np.intp]]:
    """Return the positions that have each of ``count`` codes, such as the nodes or the ties of each group."""
    return np.split(np.argsort(codes, kind="stable"), np.cumsum(np.bincount(codes, minlength=count))[:-1])


def frozen(ties: NDArray[np.integer]) -> Pairs:
    """Return ties in the one array type that kernels take, so that each compiles once."""
    view = np.ascontiguousarray(ties, np.int32).view()
    view.flags.writeable = False
    return view


def out_degrees(graph: EdgeList) -> Counts:
    return np.bincount(graph.ties[:, 0], minlength=graph.n)


def in_degrees(graph: EdgeList) -> Counts:
    return np.bincount(graph.ties[:, 1], minlength=graph.n)


def degrees(graph: EdgeList) -> Counts:
    """Return each node's number of ties, in either direction."""
    return np.bincount(graph.ties.ravel(), minlength=graph.n)


def neighbours(graph: EdgeList) -> tuple[Counts, NDArray[np.int32]]:
    """Return ``starts`` and ``ends``: the ties from node ``i`` lead to ``ends[starts[i]:starts[i + 1]]``."""
    starts = np.zeros(graph.n + 2, np.int64)
    ends = np.empty(len(graph.ties) * (1 if graph.directed else 2), np.int32)
    _link(frozen(graph.ties), 1 if graph.directed else 2, starts, ends)
    return starts[:-1], ends


@kernel
def _link(ties: Any, sides: int, starts: Any, ends: Any) -> None:
    for tie in range(len(ties)):
        for side in range(sides):
            starts[ties[tie, side] + 2] += 1
    for node in range(2, len(starts)):
        starts[node] += starts[node - 1]
    for tie in range(len(ties)):
        for side in range(sides):
            cursor = ties[tie, side] + 1
            ends[starts[cursor]] = ties[tie, 1 - side]
            starts[cursor] += 1
