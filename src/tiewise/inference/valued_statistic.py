"""Turn what a user asks to measure of ties with values into one function of a draw."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tiewise.formula.calls import parse
from tiewise.inference.statistic import Custom, Statistic
from tiewise.measures.catalogue import MEASURES
from tiewise.measures.graph import EdgeList, ValuedTies
from tiewise.measures.values import VALUED_MEASURES
from tiewise.models.ergm.valued.design import ValuedDesign, build_valued
from tiewise.models.ergm.valued.trial import statistics_of
from tiewise.network import Network


@dataclass(frozen=True)
class _Measures:
    graph: EdgeList
    words: dict[str, str]

    def __call__(self, ties: ValuedTies) -> list[float]:
        return [VALUED_MEASURES[name].find(self.graph, ties) for name in self.words]


@dataclass(frozen=True)
class _ValuedTerms:
    design: ValuedDesign

    @property
    def words(self) -> dict[str, str]:
        return dict(zip(self.design.names, self.design.words, strict=True))

    def __call__(self, ties: ValuedTies) -> Any:
        design = self.design
        if not np.isin(ties.values, design.levels).all():
            design = replace(design, levels=np.union1d(design.levels, ties.values))
        return statistics_of(design, ties)


@dataclass(frozen=True)
class _OfValues(Custom):
    def network(self, ties: Any) -> Network:
        return self.net.with_values(*ties)


class ValuedStatistic(Statistic):
    """Several statistics of a draw with values."""

    custom = _OfValues

    @staticmethod
    def from_text(net: Network, texts: Any) -> list[Any]:
        calls = [call for text in texts for call in parse(text)]
        suited = [name for name, each in VALUED_MEASURES.items() if net.kind in each.graphs]
        suited = [name for name in suited if VALUED_MEASURES[name].signed or net.tie_values.min(initial=0) >= 0]
        for call in calls:
            if call.name in MEASURES | VALUED_MEASURES and (call.name not in suited or call.args or call.kwargs):
                raise call.error(
                    f"The measures of these ties' values are {', '.join(suited)}, without arguments. For a binary "
                    "measure, choose the least value that counts as a tie, as in net.threshold(1) (--threshold 1)."
                )
        words = {call.name: VALUED_MEASURES[call.name].meaning for call in calls if call.name in suited}
        parts: list[Any] = [_Measures(EdgeList.of(net), words)] * bool(words)
        if terms := tuple(call for call in calls if call.name not in suited):
            values = net.tie_values
            small = not (values % 1).any() and 0 <= values.min(initial=0) <= values.max(initial=0) < 100
            levels = np.arange(values.max(initial=0) + 1) if small else np.union1d(values, 0)
            parts.append(_ValuedTerms(build_valued(net, terms, levels)))
        return parts

    def __call__(self, ties: Any) -> list[float]:
        ties = ties.without(self.missing)
        return [value for part in self.parts for value in part(ties)]
