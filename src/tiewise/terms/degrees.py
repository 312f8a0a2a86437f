"""Terms that weigh each node by its degree."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.graph import Graph, degree, has, member
from tiewise.engine.scientific import comb
from tiewise.errors import InputError
from tiewise.formula import arguments as check
from tiewise.limits import MAX_COEFFICIENTS
from tiewise.network import Network
from tiewise.terms.definition import (
    ANY,
    DIRECTED,
    SYMMETRIC,
    TWO_MODE,
    Generation,
    Part,
    Statistics,
    Workspace,
    define,
)
from tiewise.terms.weights import Weights, add_step, counts_up_to, exactly, geometric, ranges

MARKOV = Generation.MARKOV
_SIGN = (
    "A positive coefficient of a geometrically weighted degree term means that ties are spread evenly over nodes. "
    "A negative one means that they gather on a few."
)


def _degree_change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    if t.options[0]:
        add_step(t, degree(g, i) - present)
    if t.options[1]:
        add_step(t, degree(g, j + g.back) - present)


def _total_degree_change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    add_step(t, degree(g, i) + degree(g, i + g.back) - present)
    add_step(t, degree(g, j) + degree(g, j + g.back) - present)


def _change_by_level(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    """After the two ends, the options have each node's level or -1. Each level has statistics of its own."""
    width = t.table.shape[1]
    for side in range(2):
        node = j if side else i
        level, count = t.options[2 + node], degree(g, node + side * g.back) - present
        if t.options[side] and level >= 0 and count < len(t.table) - 1:
            for k in range(width):
                t.out[level * width + k] += t.table[count + 1, k] - t.table[count, k]


def _change_among_like(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    """After the two ends, the options have each node's value. Only ties between equal values count."""
    value = t.options[2 + i]
    for side in range(2):
        if t.options[side] and t.options[2 + j] == value:
            row, count = j + g.back if side else i, -present
            for place in range(degree(g, row)):
                count += t.options[2 + member(g, row, place)] == value
            add_step(t, count)


def _twopath_change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    t.out[0] = degree(g, j) + degree(g, i + g.back) - 2 * has(g, j, i)


@dataclass(frozen=True)
class _Side:
    """Which degrees a term looks at."""

    prefix: str
    graphs: tuple[str, ...]
    ends: tuple[int, int]
    word: str

    def nodes(self, net: Network) -> NDArray[np.bool_]:
        return check.mode_mask(net, {"b1": 1, "b2": 2}.get(self.prefix, 0))

    def statistics(self, net: Network, weights: Weights) -> Statistics:
        change = _total_degree_change if net.directed and all(self.ends) else _degree_change
        part = Part(change, self.ends, weights.table)
        return Statistics(
            weights.names,
            weights.words,
            (),
            [part],
            weights.table[0],
            self.nodes(net),
            capped=weights.capped,
            trend=weights.trend,
            **weights.more,
        )

    def among_like(self, net: Network, weights: Weights, attr: Any, levels: Any, joint: str) -> Statistics:
        """Count only the ties between nodes with the same value."""
        name, codes = check.pooled(net, attr, levels)
        return replace(
            self.statistics(net, weights),
            names=[f"{label}{joint}{name}" for label in weights.names],
            words=[f"{word}, within the same {name}" for word in weights.words],
            parts=[Part(_change_among_like, (*self.ends, *codes.tolist()), weights.table)],
        )

    def split(
        self, net: Network, weights: Weights, by: Any, levels: Any, homophily: Any = False, joint: str = ""
    ) -> Statistics:
        """Give each level of the attribute ``by``, if there is one, its own statistics."""
        if by is None:
            check.needs_attribute(homophily=homophily, levels=levels)
            return self.statistics(net, weights)
        if check.flag(homophily, "homophily"):
            return self.among_like(net, weights, by, levels, ".homophily.")
        name, places, values = check.by_level(net, by, levels, self.nodes(net))
        if len(values) * len(weights.names) > MAX_COEFFICIENTS:
            raise InputError(f"This term is past the limit of {MAX_COEFFICIENTS:,} coefficients. Use fewer levels.")
        level = np.arange(len(values)).repeat(len(weights.names))
        empty, capped = np.tile(weights.table[0], len(values)), weights.capped and bool(weights.trend.any())
        return Statistics(
            [f"{label}.{name}{joint}{value}" for value in values for label in weights.names],
            [f"{word}, {name} {value}" for value in values for word in weights.words],
            parts=[Part(_change_by_level, (*self.ends, *places.tolist()), weights.table)],
            empty=empty,
            capped=capped,
            trend=np.tile(weights.trend, len(values)),
            owners=places == level[:, None] if capped or empty.any() else 0.0,
            **weights.more,
        )


def _stars(side: _Side, net: Network, k: Any, attr: Any = None, levels: Any = None) -> Statistics:
    sizes = check.counts(k, "The star sizes", least=1)
    if max(sizes) > 30:
        raise InputError("Stars of more than 30 ties are too many to count. Use a geometrically weighted degree term.")
    kind = side.word.removesuffix("degree")
    names, words = [f"{side.prefix or 'k'}star{k}" for k in sizes], [f"{kind}stars of {k} ties" for k in sizes]
    weights = Weights(names, words, comb(counts_up_to(net), sizes))
    return side.split(net, weights, None, levels) if attr is None else side.among_like(net, weights, attr, levels, ".")


def _degree(
    side: _Side, net: Network, d: Any, by: Any = None, homophily: Any = False, levels: Any = None
) -> Statistics:
    weights = exactly(net, d, f"{side.prefix}{'degree' if by is None else 'deg'}", f"nodes of {side.word} {{}}")
    return side.split(net, weights, by, levels, homophily, ".")


def _degree_range(
    side: _Side, net: Network, from_: Any, to: Any = np.inf, by: Any = None, homophily: Any = False, levels: Any = None
) -> Statistics:
    lows, highs = check.counts(from_, "from"), to if isinstance(to, tuple) else (to,)
    check.counts(tuple(1 if high == np.inf else high for high in highs), "to", least=1)
    size = max(len(lows), len(highs))
    lows, highs = (x * size if len(x) == 1 else x for x in (lows, highs))
    if len(lows) != len(highs) or any(low >= high for low, high in zip(lows, highs, strict=True)):
        raise InputError("Give one to for each from, and make it the larger: the range stops just below it.")
    bounds = list(zip(lows, highs, strict=True))
    names = [f"{side.prefix}deg{low}{'+' if high == np.inf else f'to{high}'}" for low, high in bounds]
    words = [f"nodes of {side.word} {low} {'or more' if high == np.inf else f'to {high - 1}'}" for low, high in bounds]
    return side.split(net, Weights(names, words, ranges(net, lows, highs)), by, levels, homophily)


def _weighted(
    side: _Side,
    net: Network,
    decay: Any = None,
    fixed: Any = False,
    attr: Any = None,
    cutoff: Any = None,
    levels: Any = None,
) -> Statistics:
    labels = f"gw{side.prefix}deg", f"gw{side.prefix}degree"
    weights = geometric(net, decay, fixed, cutoff, labels, f"even spread of {side.word}s", _SIGN)
    if attr is not None:
        if not fixed:
            raise InputError("With attr=, the decay cannot be estimated. Add fixed=TRUE.")
        weights = replace(weights, names=[weights.names[0].replace(".fixed.", "")])
    return side.split(net, weights, attr, levels, joint=".")


def _concurrent(side: _Side, net: Network, by: Any = None, levels: Any = None) -> Statistics:
    words = [f"nodes of {side.word} 2 or more"]
    return side.split(net, Weights([f"{side.prefix}concurrent"], words, ranges(net, [2], [np.inf])), by, levels)


def _least_degree(side: _Side, net: Network, d: Any) -> Statistics:
    return replace(_degree_range(side, net, d), names=[f"{side.prefix}mindeg{k}" for k in check.counts(d, "d")])


def _degree_power(side: _Side, net: Network) -> Statistics:
    words = [f"ties gather on a few nodes ({side.word} to the power 1.5)"]
    return side.statistics(net, Weights([f"{side.prefix}degree1.5"], words, counts_up_to(net) ** 1.5))


_BOTH = _Side("", SYMMETRIC, (1, 1), "degree")
for _side in [
    _BOTH,
    _Side("o", (DIRECTED,), (1, 0), "out-degree"),
    _Side("i", (DIRECTED,), (0, 1), "in-degree"),
    _Side("b1", (TWO_MODE,), (1, 0), "first-mode degree"),
    _Side("b2", (TWO_MODE,), (0, 1), "second-mode degree"),
]:
    _p, _word = _side.prefix, _side.word
    _stable = f"gw{_p}degree(0.5, fixed=TRUE)"
    for _name, _build, _meaning in [
        (f"{_p or 'k'}star", _stars, f"Sets of k ties at one node: the sum of {_word} choose k."),
        (f"{_p}degree", _degree, f"Nodes whose {_word} is exactly d."),
        (f"{_p}degrange", _degree_range, f"Nodes whose {_word} is at least `from` and below `to`."),
        (f"gw{_p}degree", _weighted, f"Geometrically weighted {_word}s: each further tie of a node counts for less."),
        *[(f"{_p}concurrent", _concurrent, f"Nodes whose {_word} is 2 or more.")] * (DIRECTED not in _side.graphs),
        (f"{_p}mindegree", _least_degree, f"Nodes whose {_word} is d or more.")
        if _side.graphs == (TWO_MODE,)
        else (f"{_p}degree1.5", _degree_power, f"The sum of each {_word} to the power 1.5."),
    ]:
        _form = _stable * (_build is not _weighted)
        define(_name, _side.graphs, MARKOV, _meaning, stable_form=_form)(partial(_build, _side))


@define("isolates", ANY, MARKOV)
def isolates(net: Network) -> Statistics:
    """Nodes without any tie."""
    return _BOTH.statistics(net, Weights(["isolates"], ["nodes without ties"], ranges(net, [0], [1])))


@define("concurrentties", SYMMETRIC, MARKOV, stable_form="gwdegree(0.5, fixed=TRUE)")
def concurrentties(net: Network, by: Any = None, levels: Any = None) -> Statistics:
    """Each node's ties beyond its first."""
    weights = Weights(["concurrentties"], ["ties beyond a node's first"], (counts_up_to(net) - 1).clip(0))
    return _BOTH.split(net, weights, by, levels)


def degree_powers(net: Network, count: int) -> Statistics:
    """Return the sums of the degrees' first few powers."""
    names = [f"degree^{power}" for power in range(1, count + 1)]
    return _BOTH.statistics(net, Weights(names, names, counts_up_to(net) ** np.arange(1, count + 1)))


@define("altkstar", SYMMETRIC, MARKOV)
def altkstar(net: Network, lambda_: Any, fixed: Any = False) -> Statistics:
    """Alternating k-stars. With `edges`, this is the model of `gwdegree(log(lambda))` with the opposite sign."""
    weight = check.number(lambda_, "lambda", 0.5, 1e6)
    if not check.flag(fixed, "fixed"):
        raise InputError("altkstar needs fixed=TRUE. To estimate the weight, use gwdegree, which is the same model.")
    k = counts_up_to(net)
    table = np.vstack([[0], np.cumsum(weight * (1 - (1 - 1 / weight) ** k), axis=0)])
    words = [f"ties gather on a few nodes (lambda fixed at {weight:.3g})"]
    return _BOTH.statistics(net, Weights([f"altkstar.{check.shown(weight)}"], words, table))


@define("twopath", ANY, MARKOV, stable_form="gwdsp(0.5, fixed=TRUE)")
def twopath(net: Network) -> Statistics:
    """Paths of two ties between different nodes."""
    parts = [Part(_twopath_change)] if net.directed else _stars(_BOTH, net, 2).parts
    return Statistics(["twopath"], ["two-step paths"], parts=parts, trend=1)


@define("m2star", ANY, MARKOV, stable_form="gwdsp(0.5, fixed=TRUE)")
def m2star(net: Network) -> Statistics:
    """Mixed two-stars, which are the paths that `twopath` counts."""
    return replace(twopath(net), names=["m2star"])
