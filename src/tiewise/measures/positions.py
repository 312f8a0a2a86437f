"""Each node's position in one graph: every centrality, defined once for tables and for centralisation."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.arrays import Vector
from tiewise.engine.compile import kernel
from tiewise.engine.work import Runner
from tiewise.measures import spectral
from tiewise.measures.geodesics import Geodesics, geodesics
from tiewise.measures.graph import EdgeList, neighbours, rows_by
from tiewise.measures.triads import closure, skeleton
from tiewise.network.pairs import find, orient


@dataclass(frozen=True)
class Positions:
    """A graph, how to read its ties, and the costly results that several centralities share."""

    graph: EdgeList
    values: Vector | None = None
    meaning: str | None = None
    """Whether the values weigh as ``"strength"`` or ``"length"``, or not at all."""
    direction: str | None = None
    exponent: float | None = None
    runner: Runner = field(default_factory=lambda: Runner(1))

    def by_group(self) -> Iterator[tuple[Any, "Positions"]]:
        """Yield the nodes of each separate network, and that network."""
        graph = self.graph
        if graph.groups is None:
            yield slice(None), self
            return
        groups, place = graph.groups, np.empty(graph.n, np.int32)
        codes = groups, groups[graph.ties[:, 0]], groups[graph.unknown[:, 0]]
        for nodes, ties, unknown in zip(*(rows_by(each, groups.max() + 1) for each in codes), strict=True):
            place[nodes] = np.arange(len(nodes))
            first_mode, gaps = int((nodes < graph.first_mode).sum()), place[graph.unknown[unknown]]
            silent = None if graph.silent is None else graph.silent[nodes]
            part = EdgeList(len(nodes), place[graph.ties[ties]], graph.directed, first_mode, None, gaps, silent)
            yield nodes, replace(self, graph=part, values=None if self.values is None else self.values[ties])

    def _matrix(self, values: Vector | None) -> Any:
        from scipy.sparse import csr_array

        ties, n = self.graph.ties, self.graph.n
        if values is None:
            starts, ends = neighbours(self.graph)
            return csr_array((np.ones(len(ends)), ends, starts.astype(np.int32)), shape=(n, n))
        matrix = csr_array((values, tuple(ties.T)), shape=(n, n))
        return matrix if self.graph.directed else matrix + matrix.T

    def _facing(self, matrix: Any, usual: str) -> Any:
        return matrix.T.tocsr() if self.graph.directed and (self.direction or usual) == "in" else matrix

    @cached_property
    def strengths(self) -> Any:
        return self._matrix(self.values if self.meaning == "strength" else None)

    @cached_property
    def paths(self) -> Geodesics:
        if self.values is None or self.meaning is None:
            return geodesics(self._facing(self.strengths, "out"), False, self.runner)
        lengths = self._matrix(1 / self.values if self.meaning == "strength" else self.values)
        return geodesics(self._facing(lengths, "out"), True, self.runner)

    def sums(self, ends: tuple[int, ...], values: Vector | None = None) -> Any:
        """Count each node's ties, or add their values, where it is the sender (0) or the receiver (1)."""
        return sum(np.bincount(self.graph.ties[:, end], values, self.graph.n) for end in ends)

    def betweenness(self) -> Vector:
        return self.paths.through / (1 if self.graph.directed else 2)

    def closeness(self) -> Vector:
        return _ratio(self.paths.reached, self.paths.distance)

    def harmonic(self) -> Vector:
        return _ratio(self.paths.nearness, self.graph.n - 1)

    def eigenvector(self) -> Vector:
        matrix = self._facing(self.strengths, "in")
        return spectral.eigenvector(matrix, spectral.leading(matrix, self.graph.directed))

    def bonacich(self) -> Vector:
        matrix = self._facing(self.strengths, "out")
        return spectral.bonacich(matrix, spectral.leading(matrix, self.graph.directed), self.exponent)

    def coreness(self) -> NDArray[np.int64]:
        graph, direction = self.graph, self.graph.directed and self.direction
        ties = graph.ties[:, ::-1] if direction == "out" else graph.ties
        starts, ends = neighbours(EdgeList(graph.n, ties, bool(direction)))
        degree = np.bincount(ties[:, 1], minlength=graph.n) if direction else np.diff(starts)
        order = np.argsort(degree.astype(np.min_scalar_type(degree.max())), kind="stable").astype(np.int32)
        counts = np.bincount(degree)
        _peel(starts, ends, degree, order, np.empty_like(order), np.cumsum(counts) - counts)
        return degree

    def clustering(self) -> Vector:
        """Return the density among each node's neighbours, or with strengths that of Barrat and others (2004)."""
        simple = skeleton(self.graph)
        found = closure(simple)
        if self.values is None or self.meaning != "strength":
            return found.local_clustering()
        partners = found.partners[find(simple.ties, orient(self.graph.ties, False))]
        others = np.bincount(simple.ties.ravel(), minlength=simple.n) - 1
        return _ratio(self.sums((0, 1), self.values * partners), self.sums((0, 1), self.values) * others)

    def constraint(self) -> Vector:
        matrix = self.strengths + self.strengths.T if self.graph.directed else self.strengths
        total, scores = matrix.sum(axis=1), np.zeros(self.graph.n)
        shares = matrix.data / np.repeat(total, np.diff(matrix.indptr))
        _constrain(matrix.indptr.astype(np.uint64), matrix.indices.astype(np.uint32), shares, 0 * scores, scores)
        return np.where(total > 0, scores, np.nan)


class Centrality(NamedTuple):
    find: Callable[[Positions], Any]
    rests_on: str = "degree"
    """The kind of degree that a node must have, by some observed pair, to have this measure."""
    most: Callable[[EdgeList], Any] | None = None
    """What a normalised score is divided by."""


def _sums(prefix: str, ends: tuple[int, ...]) -> dict[str, Centrality]:
    def most(graph: EdgeList) -> Any:
        if graph.first_mode:
            return np.where(np.arange(graph.n) < graph.first_mode, graph.n - graph.first_mode, graph.first_mode)
        return (graph.n - 1) * (len(ends) if graph.directed else 1)

    return {
        f"{prefix}degree": Centrality(lambda p: p.sums(ends), f"{prefix}degree", most),
        f"{prefix}strength": Centrality(lambda p: p.sums(ends, p.values), f"{prefix}degree"),
    }


def _other_pairs(graph: EdgeList) -> float:
    return (graph.n - 1) * (graph.n - 2) / (1 if graph.directed else 2)


CENTRALITIES = {
    **_sums("", (0, 1)),
    **_sums("in", (1,)),
    **_sums("out", (0,)),
    "betweenness": Centrality(Positions.betweenness, "outdegree", _other_pairs),
    "closeness": Centrality(Positions.closeness, "outdegree"),
    "harmonic": Centrality(Positions.harmonic, "outdegree"),
    "eigenvector": Centrality(Positions.eigenvector, "indegree"),
    "pagerank": Centrality(lambda p: spectral.pagerank(p.strengths, p.graph.directed)),
    "bonacich": Centrality(Positions.bonacich, "outdegree"),
    "coreness": Centrality(Positions.coreness),
    "clustering": Centrality(Positions.clustering),
    "constraint": Centrality(Positions.constraint),
}

GREATEST_SPREAD: dict[str, Callable[[EdgeList], float]] = {
    "betweenness": lambda g: (g.n - 1) * _other_pairs(g),
    "closeness": lambda g: (g.n - 1) ** 2 / g.n if g.directed else (g.n - 1) * (g.n - 2) / (2 * g.n - 3),
    "harmonic": lambda g: g.n - 1 if g.directed else (g.n - 2) / 2,
    "eigenvector": lambda g: g.n - 1 if g.directed else g.n - 2,
}
"""Freeman's divisors: the summed shortfall from the top score in the most centralised graph of the same size."""


def score(positions: Positions, name: str, normalised: bool) -> Any:
    """Return one centrality of a graph without groups."""
    measure = CENTRALITIES[name]
    found = measure.find(positions)
    return _ratio(found, measure.most(positions.graph)) if normalised and measure.most else found


def spread(parts: list[Positions], name: str) -> float:
    """Return Freeman's centralisation, as a mean over the separate networks that have one."""
    found = [(score(part, name, False), GREATEST_SPREAD[name](part.graph)) for part in parts if part.graph.n > 2]
    known = [(scores.max() - scores).sum() / most for scores, most in found if not np.isnan(scores).any()]
    return float(np.mean(known)) if known else np.nan


def _ratio(part: Any, whole: Any) -> Vector:
    return np.divide(part, whole, out=np.full(len(part), np.nan), where=np.greater(whole, 0))


@kernel
def _peel(starts: Any, ends: Any, degree: Any, order: Any, place: Any, first: Any) -> None:
    """Turn degrees into core numbers, by removing a node of least degree at a time (Batagelj and Zaversnik, 2003).

    ``order`` stays sorted by degree, and ``first[d]`` is where those of degree d begin in it.
    """
    for k in range(len(order)):
        place[order[k]] = k
    for k in range(len(order)):
        node = order[k]
        for tie in range(starts[node], starts[node + 1]):
            other = np.uint32(ends[tie])
            if degree[other] > degree[node]:
                front = first[degree[other]]
                swapped = order[front]
                order[place[other]], place[swapped] = swapped, place[other]
                order[front], place[other] = other, front
                first[degree[other]] += 1
                degree[other] -= 1


@kernel
def _constrain(starts: Any, ends: Any, shares: Any, invested: Any, scores: Any) -> None:
    """Add the squares of each node's direct and indirect investments in its neighbours."""
    one = np.uint32(1)
    for node in range(len(scores)):
        for tie in range(starts[node], starts[node + 1]):
            invested[ends[tie]] = shares[tie]
        for tie in range(starts[node], starts[node + 1]):
            share = shares[tie]
            for onward in range(starts[ends[tie]], starts[ends[tie] + one]):
                invested[ends[onward]] += share * shares[onward]
        for tie in range(starts[node], starts[node + 1]):
            scores[node] += invested[ends[tie]] ** 2
