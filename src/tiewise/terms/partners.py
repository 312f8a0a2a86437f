"""Terms that weigh pairs by their number of shared partners.

In a directed graph, node k is a partner of the pair (a, b) by one of five types: OTP a→k→b, ITP b→k→a, OSP a→k←b,
ISP a←k→b, and RTP a↔k↔b. The first four are what a row of a and a row of b have in common.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tiewise.engine.compile import inline, inner
from tiewise.engine.graph import Graph, common, count_common, degree, has, member
from tiewise.errors import InputError
from tiewise.formula import arguments as check
from tiewise.network import Network
from tiewise.terms.attributes import by_end
from tiewise.terms.definition import ANY, DIRECTED, ONE_MODE, TWO_MODE, Generation, Part, Statistics, Workspace, define
from tiewise.terms.products import equal
from tiewise.terms.subgraphs import on_filtered, on_symmetrized
from tiewise.terms.weights import Weights, add_step, add_weight, exactly, geometric, ranges

CIRCUIT = Generation.CIRCUIT
ROWS = {"OTP": (0, 1), "ITP": (1, 0), "OSP": (0, 0), "ISP": (1, 1), "RTP": (0, 0)}
"""Whether the partners are among the senders to a, and to b, rather than among their receivers."""
ROUTES = {
    "OTP": "",
    "ITP": ", on paths back",
    "OSP": ", whom both name",
    "ISP": ", who name both",
    "RTP": ", mutual with both",
}


def _undirected_edgewise(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    count = common(g, i, j)
    add_weight(t, count)
    for place in range(count):
        k = np.int64(g.found[place])
        add_step(t, count_common(g, i, k) - present)
        add_step(t, count_common(g, j, k) - present)


def _directed_edgewise(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    first, second = t.options[0] * g.back, t.options[1] * g.back
    add_weight(t, count_common(g, i + first, j + second))
    a, partner = (j, i) if first else (i, j)
    for place in range(common(g, a, partner + g.back - second)):
        add_step(t, count_common(g, a + first, g.found[place] + second) - present)
    b, partner = (j, i) if second else (i, j)
    for place in range(common(g, b + g.back, partner + g.back - first)):
        add_step(t, count_common(g, b + second, g.found[place] + first) - present)


@inline
def _gain_partner(g: Graph, t: Workspace, node: int, own: int, partner: int, other: int, present: int) -> None:
    """Step up every pair of the node that the partner now serves. ``own`` and ``other`` offset the pair's rows."""
    row = partner + g.back - other
    for place in range(degree(g, row)):
        far = member(g, row, place)
        if far != node:
            add_step(t, count_common(g, node + own, far + other) - present)


def _dyadwise(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    for side in range(t.options[2], t.options[3]):
        own, other = t.options[side] * g.back, t.options[1 - side] * g.back
        node, partner = (j, i) if t.options[side] else (i, j)
        _gain_partner(g, t, node, own, partner, other, present)


@inner
def _mutual_partners(g: Graph, a: int, b: int) -> Any:
    count = 0
    for place in range(degree(g, a)):
        k = member(g, a, place)
        count += has(g, k, a) & has(g, b, k) & has(g, k, b)
    return count


def _reciprocated(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    edgewise = t.options[0]
    if edgewise:
        add_weight(t, _mutual_partners(g, i, j))
    for side in range(2 * has(g, j, i)):
        node, partner = (j, i) if side else (i, j)
        for place in range(degree(g, partner)):
            far = member(g, partner, place)
            if far != node and has(g, far, partner):
                for _ in range(has(g, node, far) + has(g, far, node) if edgewise else 2):
                    add_step(t, _mutual_partners(g, node, far) - present)


def _edgewise(net: Network, kind: str, weights: Weights) -> Statistics:
    change = _reciprocated if kind == "RTP" else _directed_edgewise if net.directed else _undirected_edgewise
    part = Part(change, (1,) if kind == "RTP" else ROWS[kind], weights.table, by_count=True)
    return Statistics(weights.names, weights.words, parts=[part], trend=weights.trend.clip(0), **weights.more)


def _all_pairs(net: Network, kind: str, weights: Weights, mode: int = 0) -> Statistics:
    sides = (mode - 1, mode) if mode else (0, 2)
    part = Part(_reciprocated if kind == "RTP" else _dyadwise, (*ROWS[kind], *sides), weights.table, by_count=True)
    among = check.mode_mask(net, mode)
    owners = among * (np.bincount(net.group_codes, among)[net.group_codes] - 1) / (1 if net.directed else 2)
    more = {"capped": weights.capped, "trend": weights.trend, **weights.more}
    return Statistics(weights.names, weights.words, (), [part], weights.table[0], owners, **more)


def _non_ties(net: Network, kind: str, weights: Weights) -> Statistics:
    pairs, ties = _all_pairs(net, kind, weights), _edgewise(net, kind, replace(weights, table=-weights.table))
    return replace(pairs, parts=[*pairs.parts, *ties.parts], capped=False, trend=0)


def _typed(net: Network, label: str, kind: Any) -> tuple[str, str]:
    checked = check.choice(kind.upper() if isinstance(kind, str) else kind, "type", list(ROWS))
    if not net.directed and checked != "OTP":
        raise InputError("Shared partners have types only in a directed network. Remove type=.")
    return f"{label}.{checked}" if net.directed else label, checked


Family = Callable[[Network, str, Weights], Statistics]


def _counted(label: str, family: Family, word: str, net: Network, d: Any, type: Any = "OTP") -> Statistics:
    label, kind = _typed(net, label, type)
    return family(net, kind, exactly(net, d, label, f"{word} with {{}} shared partners{ROUTES[kind]}"))


def _weighted(
    label: str,
    family: Family,
    word: str,
    net: Network,
    decay: Any = None,
    fixed: Any = False,
    cutoff: Any = None,
    type: Any = "OTP",
) -> Statistics:
    label, kind = _typed(net, label, type)
    return family(net, kind, geometric(net, decay, fixed, cutoff, (label, label), word + ROUTES[kind]))


FAMILIES: dict[str, tuple[Family, tuple[str, ...], str, str]] = {
    "esp": (_edgewise, ONE_MODE, "ties", "closure through shared partners"),
    "dsp": (_all_pairs, ANY, "pairs", "pairs with shared partners"),
    "nsp": (_non_ties, ONE_MODE, "untied pairs", "untied pairs with shared partners"),
    "b1dsp": (partial(_all_pairs, mode=1), (TWO_MODE,), "first-mode pairs", "first-mode pairs with shared partners"),
    "b2dsp": (partial(_all_pairs, mode=2), (TWO_MODE,), "second-mode pairs", "second-mode pairs with shared partners"),
}
for _name, (_family, _graphs, _units, _word) in FAMILIES.items():
    _alias = _graphs != (TWO_MODE,)
    define(
        _name + f" d{_name}" * _alias,
        _graphs,
        CIRCUIT,
        f"{_units.capitalize()} with exactly d shared partners.",
        stable_form=f"gw{_name}(0.5, fixed=TRUE)",
    )(partial(_counted, _name, _family, _units))
    define(
        f"gw{_name}" + f" dgw{_name}" * _alias,
        _graphs,
        CIRCUIT,
        f"{_units.capitalize()} weighted geometrically by their shared partners: each further one counts for less.",
    )(partial(_weighted, f"gw{_name}", _family, _word))


def _closed_ties(
    label: str, kind: str, word: str, net: Network, attr: Any = None, diff: Any = False, levels: Any = None
) -> Statistics:
    if diff is not False:
        raise InputError(f"{label} has one statistic for all values. Remove diff=, or write S(~{label}, ...) for each.")
    if attr is None:
        check.needs_attribute(levels=levels)
        return _edgewise(net, kind, Weights([label], [word], ranges(net, [1], [np.inf])))
    name, codes = check.pooled(net, attr, levels)
    return on_filtered(net, equal(codes), _closed_ties(f"{label}.{name}", kind, f"{word}, same {name}", net))


for _name, _kind, _word, _meaning in [
    ("transitiveties", "OTP", "transitive ties", "Ties from a to b that some path a→k→b runs beside."),
    ("cyclicalties", "ITP", "ties in three-cycles", "Ties from a to b that some path b→k→a turns into a cycle."),
]:
    define(_name, ONE_MODE, CIRCUIT, f"{_meaning} With an attribute, only among nodes with the same value.")(
        partial(_closed_ties, _name, _kind, _word)
    )


@define("simmelianties", (DIRECTED,), CIRCUIT)
def simmelianties(net: Network) -> Statistics:
    """Ties in at least one triad with all six ties."""
    part = Part(_undirected_edgewise, table=2 * ranges(net, [1], [np.inf]))
    return on_symmetrized(
        net, "strong", Statistics(["simmelianties"], ["ties in complete triads"], (), [part], trend=1)
    )


@inline
def _power_step(count: int, power: float) -> float:
    return (count + 1.0) ** power - (count**power if count else 0.0)


def _matched_paths(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    """The table has each node's value and statistic, and in its last row alpha and beta."""
    node, centre = (i, j) if t.options[0] == 1 else (j, i)
    column, alpha, beta = np.int64(t.table[node, 1]), t.table[g.n, 0], t.table[g.n, 1]
    if column < 0:
        return
    like = 0.0
    for place in range(degree(g, centre)):
        other = member(g, centre, place)
        if other != node and t.table[other, 0] == t.table[node, 0]:
            like += 1.0 if alpha == 1 else _power_step(count_common(g, node, other) - present, alpha)
    if beta != 1 and like:
        like = (like * _power_step(np.int64(like) - 1, beta) + like**beta) / 2
    t.out[column] = like


def _mode_match(
    mode: int,
    net: Network,
    attr: Any,
    diff: Any = False,
    keep: Any = None,
    beta: Any = 1,
    alpha: Any = 1,
    byb2attr: Any = None,
    levels: Any = None,
) -> Statistics:
    like = check.matches(net, attr, diff, check.older(levels, None, keep=keep), check.mode_mask(net, mode))
    powers = check.number(alpha, "alpha", 0, 1), check.number(beta, "beta", 0, 1)
    if max(powers) < 1:
        raise InputError("alpha and beta are two ways to discount the same paths. Give one of them.")
    discount = "".join(f" ({name} {x:g})" for name, x in zip(("alpha", "beta"), powers, strict=True) if x < 1)
    found = Statistics(
        [f"b{mode}nodematch.{label}" for label in like.labels],
        [f"shared partners of {('first', 'second')[mode - 1]}-mode nodes, {word}{discount}" for word in like.words],
        parts=[Part(_matched_paths, (mode,), np.vstack([like.table, powers]))],
    )
    if byb2attr is None:
        return found
    name, codes, values = check.by_level(net, byb2attr, None, check.mode_mask(net, 3 - mode))
    width = check.width(len(values) * len(found.names))
    apart = [on_filtered(net, by_end(1 * (codes == k) - 1, tail=mode == 2), found) for k in range(len(values))]
    return Statistics(
        [f"{label}.{value}" for label in found.names for value in values],
        [f"{word}, through {name} {value}" for word in found.words for value in values],
        parts=[replace(each.parts[0], columns=range(k, width, len(values))) for k, each in enumerate(apart)],
    )


def _second_mode_match(
    net: Network,
    attr: Any,
    diff: Any = False,
    keep: Any = None,
    beta: Any = 1,
    alpha: Any = 1,
    byb1attr: Any = None,
    levels: Any = None,
) -> Statistics:
    return _mode_match(2, net, attr, diff, keep, beta, alpha, byb1attr, levels)


for _mode, _ordinal in [(1, "first"), (2, "second")]:
    _meaning = (
        f"Two-step paths between {_ordinal}-mode nodes with the same value. `alpha` is a power of each pair's number "
        "of paths, and `beta` of each tie's."
    )
    _stable = f"b{_mode}nodematch(..., beta=0.5)"
    _match: Any = partial(_mode_match, 1) if _mode == 1 else _second_mode_match
    define(f"b{_mode}nodematch", (TWO_MODE,), CIRCUIT, _meaning, stable_form=_stable)(_match)
