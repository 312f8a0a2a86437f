"""Permutations of the nodes, which never cross a group, a mode or a stratum."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import gammaln

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.compile import kernel
from tiewise.engine.random import below, stream
from tiewise.engine.work import Runner, split
from tiewise.errors import InputError
from tiewise.measures.graph import Counts
from tiewise.network import Network

Orders = NDArray[np.int32]
"""A row for each permutation, which says whose place each node takes."""
_BATCH, _UNIT = 100_000, 5_000_000
"""In steps: the permutations that are held at once, and the least that are worth a unit of work."""


@dataclass(frozen=True)
class Shuffler:
    """The nodes, stratum by stratum."""

    nodes: NDArray[np.int32]
    bounds: Counts
    within: str
    """What the permutations respect, as the end of a sentence."""

    @classmethod
    def of(cls, net: Network, strata: str | Sequence[str] | None = None) -> "Shuffler":
        names: list[Any] = [] if strata is None else list(strata) if isinstance(strata, list | tuple) else [strata]
        if not all(isinstance(name, str) for name in names):
            raise InputError("strata must name a node attribute, or several. Add one with net.with_attributes(...).")
        cells = net.cells
        for name in names:
            cells = pd.factorize(cells * net.n_nodes + net.categories(name)[0])[0]
        kept = [*dict.fromkeys([*["mode"] * net.two_mode, *[net.group] * bool(net.group), *names])]
        bounds = np.concatenate([[0], np.cumsum(np.bincount(cells))])
        within = f", among nodes of the same {' and '.join(map(str, kept))}" if kept else ""
        return cls(np.argsort(cells, kind="stable").astype(np.int32), bounds, within)

    @property
    def identity(self) -> Orders:
        return np.arange(len(self.nodes), dtype=np.int32)[None]

    def apply(self, statistic: Callable[[Orders], Vector], cost: int, draws: int, seed: int, runner: Runner) -> Vector:
        """Return a picklable ``statistic`` of random permutations, each of which takes about ``cost`` steps."""
        cost += len(self.nodes)
        sizes = split(draws, least_each=1 + _UNIT // cost)
        units = [(self, statistic, 1 + _BATCH // cost, size, seed, unit) for unit, size in enumerate(sizes)]
        with progress.task("Permuting nodes"):
            return np.concatenate(runner.map(_apply, units))

    def log_arrangements(self, values: Vector) -> float:
        """Return the log of the number of distinct ways to arrange the nodes' values."""
        sizes = np.diff(self.bounds)
        alike = pd.DataFrame({"stratum": np.repeat(np.arange(len(sizes)), sizes), "value": values[self.nodes]})
        return float(gammaln(sizes + 1).sum() - gammaln(alike.value_counts(sort=False).to_numpy() + 1).sum())

    def arrangements(self, values: Vector) -> Iterator[Vector]:
        """Yield, in batches of rows, every distinct arrangement of the nodes' values."""
        spans = list(pairwise(self.bounds.tolist()))
        line = [x for low, high in spans for x in sorted(values[self.nodes[low:high]].tolist())]
        lines, places = _odometer(line, spans), np.argsort(self.nodes)
        while batch := list(islice(lines, 1 + _BATCH // len(line))):
            progress.check()
            yield np.ascontiguousarray(np.array(batch)[:, places])


def _odometer(line: list[float], spans: list[tuple[int, int]]) -> Iterator[list[float]]:
    yield line.copy()
    while any(_advance(line, low, high) for low, high in spans):
        yield line.copy()


def _advance(line: list[float], low: int, high: int) -> bool:
    """Step a span to its next arrangement in dictionary order. From its last, return False and wrap to its first."""
    tail = high - 1
    while tail > low and line[tail - 1] >= line[tail]:
        tail -= 1
    if tail < low:
        return False
    line[tail:high] = line[tail:high][::-1]
    if tail > low:
        larger = next(place for place in range(tail, high) if line[place] > line[tail - 1])
        line[tail - 1], line[larger] = line[larger], line[tail - 1]
    return tail > low


def _apply(
    shuffler: Shuffler, statistic: Callable[[Orders], Vector], batch: int, count: int, seed: int, unit: int
) -> Vector:
    rng, values = stream(seed, unit), []
    for done in range(0, count, batch):
        progress.check()
        progress.report(f"{done:,} of {count:,} in batch {unit + 1}")
        orders = np.empty((min(batch, count - done), len(shuffler.nodes)), np.int32)
        _shuffle(shuffler.nodes, shuffler.bounds, rng, orders)
        values.append(statistic(orders))
    return np.concatenate(values)


@kernel
def _shuffle(nodes: Any, bounds: Any, rng: Any, orders: Any) -> None:
    for row in range(len(orders)):
        for stratum in range(len(bounds) - 1):
            low = bounds[stratum]
            for place in range(low, bounds[stratum + 1]):
                other = nodes[low + below(rng, place - low + 1)]
                orders[row, nodes[place]] = orders[row, other]
                orders[row, other] = nodes[place]
