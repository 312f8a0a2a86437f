"""What a term is, and the one registry of them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from inspect import getdoc
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.arrays import Vector
from tiewise.engine.record import Floats, FloatTable, Longs, Record
from tiewise.formula.calls import Call
from tiewise.network import Network
from tiewise.network.pairs import Pairs, no_pairs
from tiewise.terms.products import Product


class Generation(StrEnum):
    """Which other ties a tie may depend on."""

    BERNOULLI = "Bernoulli"
    DYADIC = "dyadic"
    MARKOV = "Markov"
    CIRCUIT = "social circuit"


DIRECTED, UNDIRECTED, TWO_MODE = "directed", "undirected", "two-mode"
ONE_MODE = (DIRECTED, UNDIRECTED)
SYMMETRIC = (UNDIRECTED, TWO_MODE)
ANY = (DIRECTED, UNDIRECTED, TWO_MODE)


class Workspace(Record):
    """What a change function reads and writes."""

    out: Floats
    """Starts at 0, with a place for each of the term's statistics."""
    options: Longs
    table: FloatTable


@dataclass(frozen=True, eq=False)
class Part:
    """A change function with its data.

    ``change(g, t, i, j, present)`` is a plain function that Numba can compile. It adds to ``t.out`` the statistics
    with the tie from i to j less those without it. ``present`` is 1 if the graph holds that tie now, else 0. In an
    undirected graph, i < j.
    """

    change: Callable[..., None]
    options: Sequence[int] = ()
    table: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 0)))
    by_count: bool = field(default=False, kw_only=True)
    """True if the table is one of Weights. Parts that differ in nothing else then share one pass over the graph."""
    columns: Sequence[int] | None = field(default=None, kw_only=True)
    """For each place of ``t.out``, the term's statistic that it adds to. By default they are all, in order."""
    weights: Any = field(default=None, kw_only=True)
    """A multiplier for each place of ``t.out``: one row, or a row for each group."""
    inner: "Inner | None" = field(default=None, kw_only=True)
    """Set where the part counts on a derived graph."""


@dataclass(frozen=True, eq=False)
class Derivation:
    """How another graph follows from a model's graph, so that any term can count on it.

    ``differ(g, link, i, j)`` is a plain function that Numba can compile. It calls ``mark(link, a, b)`` once for each
    derived pair that differs between ``g`` with the tie from i to j and ``g`` without it, whichever ``g`` is now. It
    finds the ``nodes``, ``options``, ``table`` and ``products`` in ``link``.
    """

    net: Network
    """The derived graph's nodes, attributes, groups and kind."""
    nodes: NDArray[np.integer]
    """For each node, the derived one that it stands for, or -1."""
    differ: Callable[..., None]
    options: Sequence[int] = ()
    table: NDArray[np.float64] = field(default_factory=lambda: np.zeros((0, 0)))
    start: Pairs = field(default_factory=no_pairs)
    """The derived ties of a graph without ties."""
    products: Sequence[Product] = ()
    lift: Callable[[Product], Sequence[Product] | None] | None = None
    """Returns products of the model's own pairs that count what a product of derived pairs does, if there are any."""
    copies: int = 1
    """A node may also stand for the derived ones that follow its own, for so many in all."""
    monotone: bool = False
    """Whether no new tie can remove a derived one."""
    function: Callable[..., None] | None = None
    """Where the statistics are a function of the inner ones,
    ``function(link, t, sign)`` adds its value at ``link.trial``, times the sign, to ``t.out``."""
    totals: Sequence[float] = ()
    """With a function, the inner statistics of a graph without ties."""


@dataclass(frozen=True, eq=False)
class Inner:
    """What a part counts on a derived graph. Parts with the same Derivation share that graph."""

    derivation: Derivation
    width: int
    parts: Sequence[tuple[Part, Sequence[int], Vector | None]]
    """Each with its columns, and any multiplier by the derived graph's groups."""
    products: Sequence[Product]


@dataclass(frozen=True, eq=False)
class Statistics:
    """A term on one network. Its statistics are the sum of its products and parts."""

    names: Sequence[str]
    words: Sequence[str]
    products: Sequence[Product] = ()
    parts: Sequence[Part] = ()
    empty: Any = 0.0
    """Each statistic's value in a graph without ties, for every unit of ``owners``."""
    owners: Any = 0.0
    """How many such units, such as nodes or pairs, each node accounts for: one row, or a row for each statistic."""
    counts: bool = True
    """Whether the statistics are never negative, so that an observed 0 is the least possible."""
    unit: float = 1.0
    """What each thing that a count counts adds to it."""
    capped: bool = False
    """Whether each unit of ``owners`` counts 0 or 1, so that their number is the most possible."""
    trend: Any = 0
    """For each statistic, 1 if no new tie can lower it, -1 if none can raise it, and otherwise 0."""
    decay: float | None = None
    """Set where a decay is estimated. The second statistic is then the first one's derivative at this decay."""
    note: str = ""
    """A sentence for any table that shows the term."""


@dataclass(frozen=True, eq=False)
class Term:
    """One term of a formula, with its place among the model's statistics."""

    call: Call
    statistics: Statistics
    generation: Generation
    stable_form: str = ""
    triadic: bool = False
    label: str = "{}"
    wording: str = "{}"
    scale: Vector | None = None
    """A multiplier for each group."""
    offset: bool = False
    start: int = 0
    lane: int = 0
    lanes: int = 1
    """Inside ``N()``, the copies of a term for each group predictor take turns in the columns, as in statnet."""
    coef: float = np.nan
    """An offset's coefficient, where the formula gives it."""
    inside: Call | None = None
    """Where ``call`` is an operator's, that of the term within."""
    at_decay: Callable[[float], Statistics] | None = None
    """Builds the statistics anew at another value of an estimated decay. Like all here, it can be pickled."""

    @cached_property
    def names(self) -> list[str]:
        return [self.label.replace("{}", name, 1) for name in self.statistics.names]

    @cached_property
    def words(self) -> list[str]:
        return [self.wording.replace("{}", word, 1) for word in self.statistics.words]

    @property
    def columns(self) -> range:
        return range(self.start, self.start + len(self.statistics.names) * self.lanes, self.lanes)


@dataclass(frozen=True)
class Definition:
    """A term's entry in the registry. ``build(net, *arguments)`` returns its Statistics."""

    name: str
    build: Callable[..., Statistics]
    meaning: str
    graphs: tuple[str, ...]
    generation: Generation
    stable_form: str = ""
    """The geometrically weighted term to try when this one makes a model degenerate."""
    predictor: bool = False
    """True for a predictor of dyadic regression that is the change of no statistic."""
    triadic: bool = False
    """True for a Markov term that counts closed triads, so that chains should propose to close two-paths."""


TERMS: dict[str, Definition] = {}


def define(
    names: str, graphs: tuple[str, ...], generation: Generation, meaning: str = "", **more: Any
) -> Callable[[Callable[..., Statistics]], Callable[..., Statistics]]:
    """Register a term under one or more names, separated by spaces. Its meaning defaults to the docstring."""

    def register(build: Callable[..., Statistics]) -> Callable[..., Statistics]:
        for name in names.split():
            TERMS[name] = Definition(name, build, meaning or getdoc(build) or "", graphs, generation, **more)
        return build

    return register


Expand = Callable[[Network, Sequence[Call]], list[Term]]
"""Binds the terms inside an operator to a network."""
OPERATORS: dict[str, Callable[[Network, Expand, Call], Iterable[Term]]] = {}


def operator(names: str) -> Callable[[Any], Any]:
    """Register ``build(net, expand, call)``, which yields the Terms of an operator. Its docstring is its meaning."""

    def register(build: Any) -> Any:
        OPERATORS.update(dict.fromkeys(names.split(), build))
        return build

    return register
