"""A model is anything that can draw graphs."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Any, ClassVar, TypeVar

from tiewise.engine import progress
from tiewise.engine.work import Runner, fix_seed, split, whole
from tiewise.measures.graph import ValuedTies
from tiewise.network import Network
from tiewise.network.pairs import Pairs
from tiewise.results import Result

T = TypeVar("T")
_UNIT, _OVERHEAD = 20_000, 50
"""In nodes plus ties: the least that is worth a unit of work, and what any draw costs beside its own."""


class Model(Result):
    """A distribution over graphs on fixed nodes."""

    predicts_missing: ClassVar[bool] = True
    """Whether draws give missing pairs a state."""

    @property
    def description(self) -> str:
        """The model in words, as a test states its null."""
        return "Networks are drawn from the given model."

    @property
    @abstractmethod
    def template(self) -> Network:
        """The nodes, direction and masks of every draw."""

    @abstractmethod
    def draws(self, count: int, seed: int, unit: int) -> Iterator[Pairs]:
        """Yield the ties of ``count`` practically independent graphs, from the streams under ``(seed, unit)``.

        Ties come in any order, undirected ones with the smaller end first, and forced ones included. An array may
        be overwritten by the next draw.
        """

    def units(self, count: int) -> list[int]:
        """Split the draws into units of work. A model with a costly start-up asks for fewer."""
        return split(count, least_each=1 + _UNIT // (self.template.n_nodes + self.template.n_ties + _OVERHEAD))

    def measure(self, measure: Callable[[Pairs], T], count: int, seed: int, runner: Runner) -> list[T]:
        """Return a picklable ``measure`` of each of ``count`` draws, without building a Network for any."""
        return self._measure_all(self.draws, measure, count, seed, runner)

    def _measure_all(self, draws: Any, measure: Callable[[Any], T], count: int, seed: int, runner: Runner) -> list[T]:
        units = [(draws, measure, size, seed, unit) for unit, size in enumerate(self.units(count))]
        with progress.task("Drawing networks"):
            return [value for values in runner.map(_measure, units) for value in values]

    def sample(
        self, count: int = 1, *, seed: int | None = None, threads: int | None = None, executor: Executor | None = None
    ) -> list[Network]:
        """Return ``count`` networks from the model. One ``seed`` gives the same on any ``threads`` or ``executor``."""
        runner = Runner(threads, executor)
        return self.measure(self.template.as_data, whole(count, "count"), fix_seed(seed), runner)


class ValuedModel(Model):
    """A distribution over graphs whose ties have values. As a Model, it draws the pairs whose value is not 0."""

    @property
    def signed(self) -> bool:
        """Whether a value can be negative."""
        return bool((self.template.tie_values < 0).any())

    @abstractmethod
    def valued_draws(self, count: int, seed: int, unit: int) -> Iterator[ValuedTies]:
        """Like ``draws``, with the values."""

    def draws(self, count: int, seed: int, unit: int) -> Iterator[Pairs]:
        return (ties.pairs for ties in self.valued_draws(count, seed, unit))

    def measure_values(self, measure: Callable[[ValuedTies], T], count: int, seed: int, runner: Runner) -> list[T]:
        """Like ``measure``, for a function of each draw's ties with their values."""
        return self._measure_all(self.valued_draws, measure, count, seed, runner)

    def sample(
        self, count: int = 1, *, seed: int | None = None, threads: int | None = None, executor: Executor | None = None
    ) -> list[Network]:
        """Return ``count`` valued networks. One ``seed`` gives the same on any ``threads`` or ``executor``."""
        runner = Runner(threads, executor)
        return self.measure_values(partial(_with_values, self.template), whole(count, "count"), fix_seed(seed), runner)


def _with_values(template: Network, ties: ValuedTies) -> Network:
    return template.with_values(*ties)


def _measure(draws: Any, measure: Callable[[Any], T], count: int, seed: int, unit: int) -> list[T]:
    values = []
    for ties in draws(count, seed, unit):
        progress.check()
        values.append(measure(ties))
        progress.report(f"{len(values)} of {count} in batch {unit + 1}")
    return values
