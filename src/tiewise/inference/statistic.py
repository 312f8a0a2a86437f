"""Turn what a user asks to measure into one function of a draw's ties."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd

from tiewise.engine.arrays import Vector
from tiewise.errors import InputError, suggest
from tiewise.measures.catalogue import MEASURES, Gauge
from tiewise.measures.paths import EVERY_DRAW
from tiewise.measures.triads import triad_labels
from tiewise.network import Network
from tiewise.network.masks import missing_as_in
from tiewise.network.pairs import Pairs
from tiewise.network.unseen import Unseen

if TYPE_CHECKING:
    from tiewise.terms.design import Design

_CENSUS = "triad_census"
_SPELLINGS = {name.replace("isation", "ization"): name for name in MEASURES} | {name: name for name in MEASURES}


@dataclass(frozen=True)
class BuiltIn:
    """Built-in measures, each with the values of its attribute if it takes one."""

    gauge: Gauge
    wanted: dict[str, tuple[str, tuple[Any, ...]]]
    words: dict[str, str]

    def __call__(self, ties: Pairs) -> list[float]:
        reading = self.gauge.read(ties)
        values: list[Any] = []
        for name, arguments in self.wanted.values():
            values += (
                reading.closure().triad_census() if name == _CENSUS else [MEASURES[name].find(reading, *arguments)]
            )
        return values


@dataclass(frozen=True)
class Terms:
    """The statistics of ERGM terms."""

    design: "Design"

    @property
    def words(self) -> dict[str, str]:
        return dict(zip(self.design.names, self.design.words, strict=True))

    def __call__(self, ties: Pairs) -> Vector:
        return self.design.statistics(ties)


@dataclass(frozen=True)
class Custom:
    """A user's function of a Network, which returns a number or several."""

    function: Callable[[Network], Any]
    net: Network
    words: dict[str, str]

    @classmethod
    def of(cls, function: Callable[[Network], Any], net: Network) -> "Custom":
        found, name = function(net), getattr(function, "__name__", "statistic").replace("<lambda>", "statistic")
        labelled = isinstance(found, Mapping | pd.Series)
        size = len(_numbers(found))
        names = (
            [*map(str, found.keys())] if labelled else [name] if size == 1 else [f"{name} {k + 1}" for k in range(size)]
        )
        return cls(function, net, {name: name for name in names})

    def network(self, ties: Any) -> Network:
        return self.net.with_pairs(ties)

    def __call__(self, ties: Pairs) -> Vector:
        found = self.function(missing_as_in(self.net, self.network(ties)))
        labelled = isinstance(found, Mapping | pd.Series)
        if len(values := _numbers(found)) != len(self.words) or (
            labelled and [*map(str, found.keys())] != [*self.words]
        ):
            raise InputError("The statistic's function must return the same numbers, in one order, for every network.")
        return values


@dataclass(frozen=True)
class Statistic:
    """Several statistics of a draw, measured on the pairs that were observed."""

    parts: list[BuiltIn | Terms | Custom]
    missing: Unseen
    custom: ClassVar[type[Custom]] = Custom

    @staticmethod
    def from_text(net: Network, texts: Sequence[Any]) -> list[Any]:
        from tiewise.formula.calls import parse

        calls = [call for text in texts for call in parse(text)]
        measures = [call for call in calls if call.name in _SPELLINGS or call.name == _CENSUS]
        terms = tuple(call for call in calls if call not in measures)
        return [part(net, wanted) for part, wanted in [(_built_in, measures), (_terms, terms)] if wanted]

    @classmethod
    def of(cls, net: Network, asked: Any) -> "Statistic":
        """Read a formula of built-in measures and terms, a function, or a list of those."""
        items = list(asked) if isinstance(asked, list | tuple) and asked else [asked]
        parts: list[Any] = [cls.custom.of(item, net) for item in items if callable(item)]
        if len(parts) < len(items):
            parts = cls.from_text(net, [item for item in items if not callable(item)]) + parts
        found = cls(parts, net.unseen)
        if len(found.words) < sum(len(part.words) for part in parts):
            raise InputError("Two of the statistics have the same name. Remove or rename one.")
        return found

    @property
    def words(self) -> dict[str, str]:
        """Each statistic's meaning, by its name."""
        return {name: words for part in self.parts for name, words in part.words.items()}

    def __call__(self, ties: Pairs) -> list[float]:
        ties = self.missing.removed_from(ties)
        return [value for part in self.parts for value in part(ties)]


def _numbers(found: Any) -> Vector:
    try:
        values = np.asarray(list(found.values()) if isinstance(found, Mapping) else found, float).ravel()
    except (TypeError, ValueError):
        values = np.empty(0)
    if not len(values):
        raise InputError(f"The statistic's function must return a number or several, not a {type(found).__name__}.")
    return values


def _built_in(net: Network, calls: Any) -> BuiltIn:
    gauge, wanted = Gauge.of(net, EVERY_DRAW), {}
    words: dict[str, str] = {}
    for call in calls:
        name = _SPELLINGS.get(call.name, _CENSUS)
        measure = MEASURES["triangles" if name == _CENSUS else name]
        if net.kind not in measure.graphs:
            others = ", ".join(key for key, other in MEASURES.items() if net.kind in other.graphs)
            raise call.error(f"{name} is for {' or '.join(measure.graphs)} networks. This {net.kind} one has {others}.")
        if call.kwargs or [type(argument) for argument in call.args] != [str] * bool(measure.takes):
            usage = f"{name}('attribute')" if measure.takes else name
            raise call.error(f"Write {usage}, with no other arguments.")
        label = ".".join([call.name, *call.args])
        wanted[label] = name, (measure.takes(net, *call.args),) if measure.takes else ()
        if name == _CENSUS:
            words |= {f"triads.{kind}": f"triads of type {kind}" for kind in triad_labels(net.directed)}
        else:
            sampled = measure.searches and len(gauge.sources) < net.n_nodes
            words[label] = measure.meaning.format(*call.args) + f", from {len(gauge.sources):,} sampled nodes" * sampled
    return BuiltIn(gauge, wanted, words)


def _terms(net: Network, calls: Any) -> Terms:
    from tiewise.terms.definition import OPERATORS, TERMS
    from tiewise.terms.design import build

    for call in calls:
        if call.name not in (*TERMS, *OPERATORS, ":", "N"):
            raise call.error(
                f"There is no measure or term {call.name!r}. {suggest(call.name, [*MEASURES, _CENSUS, *TERMS])}"
            )
    design = build(net, calls)
    design.require_fixed_decays("a test")
    return Terms(design)
