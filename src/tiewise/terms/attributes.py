"""The first generation: ties that depend on their ends' attributes, and on no other tie."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.errors import InputError
from tiewise.formula import arguments as check
from tiewise.formula.arguments import shown
from tiewise.network import Network
from tiewise.terms.definition import ANY, DIRECTED, SYMMETRIC, TWO_MODE, Generation, Statistics, define
from tiewise.terms.products import Factor, Product, column, constant, equal, gap

FIRST = Generation.BERNOULLI
_ROUNDING = 1e-13
"""The share of a number by which a difference may be off, since 1.1 - 1 is a little above 0.1 in floats."""


@define("edges", ANY, FIRST)
def edges(net: Network) -> Statistics:
    """The number of ties. Its coefficient is the baseline log-odds of a tie."""
    return Statistics(["edges"], ["baseline"], [Product()])


@define("meandeg", ANY, FIRST)
def meandeg(net: Network) -> Statistics:
    """The mean degree, or in a directed network the mean out-degree."""
    return Statistics(["meandeg"], ["mean degree"], [Product(constant((2 - net.directed) / net.n_nodes))], counts=False)


@define("density", ANY, FIRST)
def density(net: Network) -> Statistics:
    """The share of pairs that are tied."""
    first, second = (np.bincount(net.group_codes, check.mode_mask(net, mode)) for mode in (1, 2))
    pairs = first @ second if net.two_mode else second @ (second - 1) / (2 - net.directed)
    return Statistics(["density"], ["density"], [Product(constant(1 / max(float(pairs), 1)))], counts=False)


def by_end(columns: NDArray[np.int64], tail: bool) -> Factor:
    """Choose the statistic that the node at one end of the tie names, or none where that is -1."""
    table = np.arange(-1, columns.max() + 1)
    return column(columns + 1, 0, table[:, None]) if tail else column(0, columns + 1, table[None, :])


def matching(like: check.Matches) -> tuple[Factor, ...]:
    """Return the factors that count pairs with equal values."""
    return (equal(like.codes), by_end(like.columns, tail=True)) if like.columns.any() else (equal(like.codes),)


@define("nodematch", ANY, FIRST)
def nodematch(net: Network, attr: Any, diff: Any = False, keep: Any = None, levels: Any = None) -> Statistics:
    """Ties between nodes with the same value; with `diff=TRUE`, for each value."""
    like = check.matches(net, attr, diff, check.older(levels, None, keep=keep))
    return Statistics([f"nodematch.{label}" for label in like.labels], like.words, [Product(matching(like))])


def _needed(net: Network, ends: tuple[bool, ...]) -> check.Mask:
    return check.mode_mask(net, 1 if ends[0] else 2) if net.two_mode and len(ends) == 1 else None


def _role(net: Network, ends: tuple[bool, ...]) -> str:
    if len(ends) == 1:
        return "activity" if ends[0] else "popularity"
    return "activity and popularity" if net.directed or net.two_mode else "activity"


def _factor(
    label: str, ends: tuple[bool, ...], net: Network, attr: Any, base: Any = None, levels: Any = -1
) -> Statistics:
    name, columns, values = check.by_level(net, attr, check.older(levels, -1, base=base), _needed(net, ends))
    return Statistics(
        [f"{label}.{name}.{value}" for value in values],
        [f"{_role(net, ends)} of {name} {value}" for value in values],
        [Product((by_end(columns, tail),)) for tail in ends],
    )


def _covariate(label: str, ends: tuple[bool, ...], net: Network, attr: Any) -> Statistics:
    columns = check.number_columns(net, attr, _needed(net, ends))
    sums = [gap(x if True in ends else 0, -x if False in ends else 0) for x in columns.values()]
    return Statistics(
        [f"{label}.{name}" for name in columns],
        [f"{_role(net, ends)} by {name}" for name in columns],
        [Product((both,), first=place) for place, both in enumerate(sums)],
        counts=False,
    )


def _each_node(label: str, ends: tuple[bool, ...], net: Network, base: Any = None, nodes: Any = -1) -> Statistics:
    needed, nodes = _needed(net, ends), check.older(nodes, -1, base=base)
    among = np.arange(net.n_nodes) if needed is None else np.flatnonzero(needed)
    chosen = among[check.select(list(net.labels[among]), nodes, "nodes")].tolist()
    columns = check.places(chosen, net.n_nodes)[:-1]
    return Statistics(
        [f"{label}{k + 1}" for k in chosen],
        [f"{_role(net, ends)} of {who}" for who in net.labels[chosen]],
        [Product((by_end(columns, tail),)) for tail in ends],
    )


def _each_in_mode(label: str, ends: tuple[bool, ...], net: Network, nodes: Any = -1, *, base: Any = None) -> Statistics:
    return _each_node(label, ends, net, base, nodes)


def _sociality(
    label: str,
    ends: tuple[bool, ...],
    net: Network,
    attr: Any = None,
    base: Any = None,
    levels: Any = None,
    nodes: Any = -1,
) -> Statistics:
    each = _each_node(label, ends, net, base, nodes)
    if attr is None:
        check.needs_attribute(levels=levels)
        return each
    name, codes = check.pooled(net, attr, levels)
    return Statistics(
        [f"{x}.{name}" for x in each.names],
        [f"{x}, within the same {name}" for x in each.words],
        [Product((*product.factors, equal(codes))) for product in each.products],
    )


_build: Any
for _prefix, _each, _ends, _graphs, _where in [
    ("node", "sociality", (True, False), ANY, "either end"),
    ("nodeo", "sender", (True,), (DIRECTED,), "the sender"),
    ("nodei", "receiver", (False,), (DIRECTED,), "the receiver"),
    ("b1", "b1sociality", (True,), (TWO_MODE,), "the first-mode end"),
    ("b2", "b2sociality", (False,), (TWO_MODE,), "the second-mode end"),
]:
    for _name, _build, _meaning in [
        (f"{_prefix}factor", _factor, f"Ties by the value at {_where}. The first value is the baseline."),
        (f"{_prefix}cov", _covariate, f"The sum over ties of the number at {_where}."),
        (
            _each,
            {"node": _sociality, "b1": _each_in_mode, "b2": _each_in_mode}.get(_prefix, _each_node),
            f"Ties by the node at {_where}. The first node is the baseline.",
        ),
    ]:
        _suits = SYMMETRIC if _name == "sociality" else _graphs
        define(_name + " nodemain" * (_name == "nodecov"), _suits, FIRST, _meaning)(partial(_build, _name, _ends))


def _raised(power: float) -> str:
    return "" if power == 1 else f", to the power {power:g}"


@define("absdiff", ANY, FIRST)
def absdiff(net: Network, attr: Any, pow: Any = 1) -> Statistics:
    """The sum over ties of the absolute difference between the ends. A negative coefficient means homophily."""
    (attr, x), power = check.numbers(net, attr), check.number(pow, "pow", 0.01, 10)
    label = f"absdiff{'' if power == 1 else shown(power)}.{attr}"
    return Statistics([label], [f"difference in {attr}{_raised(power)}"], [Product((gap(x, x, below=1, power=power),))])


@define("similarity", ANY, FIRST)
def similarity(net: Network, attr: Any) -> Statistics:
    """The sum over ties of 1 less the absolute difference over the attribute's range."""
    attr, x = check.numbers(net, attr)
    if not (spread := np.ptp(x)):
        raise InputError(f"Every node has the same {attr!r}, so similarity is not defined. Remove the term.")
    alike = gap(x, x, above=-1 / spread, below=-1 / spread, level=1)
    return Statistics([f"similarity.{attr}"], [f"similar {attr}"], [Product((alike,))])


@define("diff", (DIRECTED, TWO_MODE), FIRST)
def diff(net: Network, attr: Any, pow: Any = 1, dir: Any = "t-h", sign_action: Any = "identity") -> Statistics:
    """The sum over ties of the sender's number less the receiver's, or with `dir="h-t"` the reverse."""
    (attr, x), power = check.numbers(net, attr), check.number(pow, "pow", 0, 10)
    forward = check.choice(dir, "dir", ["t-h", "tail-head", "b1-b2", "h-t", "head-tail", "b2-b1"]).startswith(
        ("t", "b1")
    )
    action = check.abbreviated(sign_action, "sign.action", ["identity", "abs", "posonly", "negonly"])
    if not power.is_integer() and action in ("identity", "negonly"):
        raise InputError("A negative difference has no fractional power. Use sign.action='abs' or 'posonly'.")
    negative = 1 if action == "abs" else 0 if action == "posonly" else 1 if power and power % 2 == 0 else -1
    x = x if forward else -x
    part = {"identity": "", "abs": ", without sign", "posonly": ", if positive", "negonly": ", if negative"}[action]
    parts = ["diff" + ("" if power == 1 else shown(power)), action * (action != "identity"), dir * (action != "abs")]
    return Statistics(
        [".".join(filter(None, [*parts, attr]))],
        [f"{attr} of {'sender less receiver' if forward else 'receiver less sender'}{part}{_raised(power)}"],
        [Product((gap(x, x, above=action != "negonly", below=negative, power=power),))],
        counts=False,
    )


@define("absdiffcat", ANY, FIRST)
def absdiffcat(net: Network, attr: Any, base: Any = None, levels: Any = None) -> Statistics:
    """Ties for each absolute difference between the ends, other than 0."""
    attr, x = check.numbers(net, attr)
    values, codes = np.unique(x, return_inverse=True)
    check.width(len(values))
    gaps = np.abs(values[:, None] - values)
    unit = 10.0 ** np.floor(np.log10(gaps.max() or 1))
    sizes, cells = np.unique(np.round(gaps / unit, 10) * unit, return_inverse=True)
    chosen = check.select(sizes[1:].tolist(), check.older(levels, None, base=base))
    table = check.places(chosen, len(sizes) - 1)[cells - 1]
    kept = [shown(float(sizes[k + 1])) for k in chosen]
    return Statistics(
        [f"absdiff.{attr}.{size}" for size in kept],
        [f"{attr} differs by {size}" for size in kept],
        [Product((column(codes, codes, table),))],
    )


@define("smalldiff", ANY, FIRST)
def smalldiff(net: Network, attr: Any, cutoff: Any) -> Statistics:
    """Ties whose ends differ by at most `cutoff`."""
    (name, x), most = check.numbers(net, attr), check.number(cutoff, "cutoff", 0, np.inf)
    reach = most + _ROUNDING * np.abs(x).max()
    near = (
        gap(x, x + reach, above=-1, below=0, level=1, power=0),
        gap(x + reach, x, above=0, below=-1, level=1, power=0),
    )
    return Statistics([f"smalldiff.{name}{shown(most)}"], [f"{name} differs by at most {most:g}"], [Product(near)])
