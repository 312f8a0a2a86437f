"""Terms that weigh each node by its degree."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import comb

from tiewise.engine.graph import Graph, degree, has
from tiewise.errors import InputError
from tiewise.network import Network
from tiewise.terms import arguments as check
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


def _twopath_change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    t.out[0] = degree(g, j) + degree(g, i + g.back) - 2 * has(g, j, i)


@dataclass(frozen=True)
class _Side:
    """Which degrees a term looks at."""

    prefix: str
    graphs: tuple[str, ...]
    ends: tuple[int, int]
    word: str

    def statistics(self, net: Network, weights: Weights) -> Statistics:
        owners = check.mode_mask(net, {"b1": 1, "b2": 2}.get(self.prefix, 0))
        change = _total_degree_change if net.directed and all(self.ends) else _degree_change
        part = Part(change, self.ends, weights.table)
        return Statistics(weights.names, weights.words, (), [part], weights.table[0], owners, **weights.more)


def _stars(side: _Side, net: Network, k: Any) -> Statistics:
    sizes = check.counts(k, "The star sizes", least=1)
    if max(sizes) > 30:
        raise InputError("Stars of more than 30 ties are too many to count. Use a geometrically weighted degree term.")
    kind = side.word.removesuffix("degree")
    names, words = [f"{side.prefix or 'k'}star{k}" for k in sizes], [f"{kind}stars of {k} ties" for k in sizes]
    return side.statistics(net, Weights(names, words, comb(counts_up_to(net), sizes).round()))


def _degree(side: _Side, net: Network, d: Any) -> Statistics:
    return side.statistics(net, exactly(net, d, f"{side.prefix}degree", f"nodes of {side.word} {{}}"))


def _degree_range(side: _Side, net: Network, from_: Any, to: Any = np.inf) -> Statistics:
    lows, highs = check.counts(from_, "from"), to if isinstance(to, tuple) else (to,)
    check.counts(tuple(1 if high == np.inf else high for high in highs), "to", least=1)
    size = max(len(lows), len(highs))
    lows, highs = (x * size if len(x) == 1 else x for x in (lows, highs))
    if len(lows) != len(highs) or any(low >= high for low, high in zip(lows, highs, strict=True)):
        raise InputError("Give one to for each from, and make it the larger: the range stops just below it.")
    bounds = list(zip(lows, highs, strict=True))
    names = [f"{side.prefix}deg{low}{'+' if high == np.inf else f'to{high}'}" for low, high in bounds]
    words = [f"nodes of {side.word} {low} {'or more' if high == np.inf else f'to {high - 1}'}" for low, high in bounds]
    return side.statistics(net, Weights(names, words, ranges(net, lows, highs)))


def _weighted(side: _Side, net: Network, decay: Any = None, fixed: Any = False) -> Statistics:
    labels = f"gw{side.prefix}deg", f"gw{side.prefix}degree"
    return side.statistics(net, geometric(net, decay, fixed, labels, f"even spread of {side.word}s", _SIGN))


def _concurrent(side: _Side, net: Network) -> Statistics:
    words = [f"nodes of {side.word} 2 or more"]
    return side.statistics(net, Weights([f"{side.prefix}concurrent"], words, ranges(net, [2], [np.inf])))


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
    ]:
        _form = _stable * (_build is not _weighted)
        define(_name, _side.graphs, MARKOV, _meaning, stable_form=_form)(partial(_build, _side))  # type: ignore[arg-type]


@define("isolates", ANY, MARKOV)
def isolates(net: Network) -> Statistics:
    """Nodes without any tie."""
    return _BOTH.statistics(net, Weights(["isolates"], ["nodes without ties"], ranges(net, [0], [1])))


@define("altkstar", SYMMETRIC, MARKOV)
def altkstar(net: Network, lambda_: Any, fixed: Any = False) -> Statistics:
    """Alternating k-stars. With `edges`, this is the model of `gwdegree(log(lambda))` with the opposite sign."""
    weight = check.number(lambda_, "lambda", 1, 1e6)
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
    return Statistics(["twopath"], ["two-step paths"], parts=parts)
