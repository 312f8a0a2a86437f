"""The terms of a study's random graph models: those that the question fixes, and those that the search may add."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from tiewise.engine.arrays import Vector
from tiewise.formula.calls import quoted
from tiewise.measures.graph import EdgeList
from tiewise.measures.triads import closure
from tiewise.network import Network, analysable
from tiewise.network.attributes import given_covariates
from tiewise.workflow.cross_section import asked_of, incomplete
from tiewise.workflow.question import (
    COMPLETE,
    DEFAULT_DECAY,
    LOG_DEGREE,
    RECEIVED,
    SENT,
    STRENGTH,
    TIES,
    Question,
    holders,
)

DECAYS = (0.0, 0.25, DEFAULT_DECAY, 1.5, 2.5, 3.5)
"""From "only the first shared partner counts" to "about the first thirty do". Each reaches 2 to 3 times as far."""
_DIGITS = 2
"""Of log degrees. Rounding keeps a number's units, and the order of sums, from changing a model."""
LONE_TIES = f"nodematch({quoted(TIES)}, levels='one')"
"""Ties that are the only one of both ends. A network that was cut down to its largest component has none."""
_SATURATION = f"absdiff({quoted(STRENGTH)}, pow=2)", f"nodeocov({quoted(SENT)}):nodeicov({quoted(RECEIVED)})"
"""The product of two actors' totals, without and with direction. Where zeros are in excess or values have a ceiling,
two busy actors have less together than their totals multiply to, which would pass for an effect of what they share."""
_NOISE = 0.5
"""The share of a total's distance from what the attributes predict that is put down to chance."""
_PAIRS_DECAY = 0.25
"""Of the shared partners of all pairs. A low decay counts the pairs within two steps, which sets the distances."""


def weighted(name: str, decay: float, kind: str = "") -> str:
    """Write a geometrically weighted term with its decay fixed."""
    return f"{name}({'log(2)' if decay == DEFAULT_DECAY else f'{decay:.12g}'}, fixed=TRUE{kind and f', type={kind!r}'})"


def is_scale(values: pd.Series) -> bool:
    """Say whether a control may be a quantity."""
    return pd.api.types.is_numeric_dtype(values) and values.nunique() > 2


def is_code(values: pd.Series) -> bool:
    """Say whether a control may name categories. Whole numbers that repeat can be both, and then enter as both."""
    known = values.dropna()
    return not is_scale(values) or bool((known % 1 == 0).all() and 2 * known.nunique() <= len(known))


def attribute_terms(net: Network, question: Question, name: str) -> list[str]:
    """Write the terms for homophily on an attribute: one, unless it is a control of whole numbers."""
    control, values = name in question.controls, net.node_table[name]
    matches = name in question.same or (control and is_code(values))
    if mode := holders(net, name):
        return [f"b{mode}nodematch({quoted(name)})"] * matches
    differs = name in question.numeric or (control and is_scale(values))
    known = f":nodematch({quoted(COMPLETE)})" * (differs and COMPLETE in net.node_table)
    return [f"nodematch({quoted(name)}){known}"] * matches + [f"absdiff({quoted(name)}){known}"] * differs


def dyadic_terms(net: Network, question: Question) -> list[str]:
    """Write the terms of the covariates, the controls and the hypotheses, in that order."""
    covariates = [f"edgecov({quoted(name)})" for name in given_covariates(net)]
    if STRENGTH in net.node_table and net.valued:
        covariates.insert(0, _SATURATION[net.directed])
    return [*covariates, *(term for name in question.named for term in attribute_terms(net, question, name))]


def by_kind(net: Network, question: Question) -> tuple[list[str], list[str]]:
    """Return the attributes that enter as categories alone, and those that enter as numbers."""
    scales = [name for name in question.controls if is_scale(net.node_table[name]) and not holders(net, name)]
    numbers = [*scales, *question.numeric]
    return [name for name in question.named if name not in numbers], numbers


def for_search(net: Network, categories: Sequence[str], numbers: Sequence[str]) -> Network:
    """Return the network with each node's log degree, and ready for terms of attributes that some actors lack.

    Such actors keep their ties, but none of their pairs counts for or against any attribute: they match nobody, and
    differences are multiplied by 0. Their fixed degrees take up what that leaves out.
    """
    net = analysable(net, valued=True)
    degrees = np.bincount(net.pairs.ravel(), np.repeat(net.tie_values, 2), net.n_nodes)
    derived = {TIES: np.where(degrees == 1, "one", "other")}
    derived[LOG_DEGREE] = _unexplained(np.log(degrees.clip(1)), net.node_table, categories, numbers)
    for name, ends in {SENT: [0], RECEIVED: [1], STRENGTH: [0, 1]}.items() if net.valued else ():
        logs = np.log1p(sum(np.bincount(net.pairs[:, end], net.tie_values, net.n_nodes) for end in ends))
        derived[name] = (logs - _NOISE * _unexplained(logs, net.node_table, categories, numbers)).round(_DIGITS)
    if (lacking := incomplete(net, [*categories, *numbers])).any():
        own = np.cumsum(lacking)
        derived[COMPLETE] = own * lacking
        for name in categories:
            codes, levels = net.categories(name, ~lacking & asked_of(net, name))
            codes = np.where(lacking & asked_of(net, name), len(levels) + own - 1, codes)
            labels = [*levels, *(f"unknown ({label})" for label in net.labels[lacking])]
            derived[name] = pd.Categorical.from_codes(codes, pd.Index(labels, dtype=object))
        for name in numbers:
            values = net.numbers(name, ~lacking)
            derived[name] = np.where(lacking, np.quantile(values[~lacking], 0.5, method="lower"), values)
    return net.with_attributes(**derived)


def _unexplained(values: Vector, nodes: pd.DataFrame, categories: Sequence[str], numbers: Sequence[str]) -> Vector:
    """Take from values what the attributes predict, so that a term of them cannot soak up an attribute's effect."""
    left = pd.Series(values - values.mean(), nodes.index)
    for name in categories:
        left -= left.groupby(nodes[name], observed=True).transform("mean").fillna(0)
    for name in numbers:
        centred = (nodes[name] - nodes[name].mean()).astype(float).fillna(0)
        left -= centred * (centred @ left) / (centred @ centred)
    return left.to_numpy().round(_DIGITS)


def typical_partners(net: Network) -> int:
    """Return the median number of shared partners among the ties that have any, or else 1."""
    partners = np.zeros(0) if net.two_mode else closure(EdgeList.of(net)).partners
    return int(np.median(partners[partners > 0])) if partners.any() else 1


def closure_terms(net: Network, decays: Sequence[float] = DECAYS) -> dict[str, float]:
    """Return the terms that speak to closure, each with what the typical shared partners add to its statistic.

    With two modes and fixed degrees the two-paths are fixed, so closure shows as a second path between two nodes
    counting for more than the first, which a negative coefficient gives.
    """
    if net.two_mode:
        return {weighted(name, a): -math.exp(-a) for name in ("gwb1dsp", "gwb2dsp") for a in decays}
    partners = typical_partners(net)
    kinds = ("", "OSP", "ISP") if net.directed else ("",)  # the three roles of a tie in a transitive triple
    return {
        weighted("gwesp", a, kind): math.exp(a) * (1 - (-math.expm1(-a)) ** partners) for kind in kinds for a in decays
    }


def first_closure(net: Network, decay: float) -> str:
    """Write the term of closure that a search starts from."""
    return weighted("gwb1dsp" if net.two_mode else "gwesp", decay)


def supple_closure(net: Network, decay: float) -> list[str]:
    """Write the closure of a search that can afford one model: the first shared partner has a weight of its own.

    With one term, a large network's model has the wrong number of ties in several triangles. Such clumps mix slowly,
    and widen the degrees, which the model of popularity would then count against that hypothesis.
    """
    partners = np.zeros(0) if net.two_mode else closure(EdgeList.of(net)).partners
    told_apart = decay > 0 and (partners == 0).any() and (partners == 1).any() and (partners > 1).any()
    return [first_closure(net, 0)] * bool(told_apart) + [first_closure(net, decay)]


def spread_term(net: Network, decay: float | None = None) -> str:
    """Write the term for the spread of ties received. By default its weights fall off around the mean degree."""
    receivers = net.n_nodes - net.first_mode
    mean = net.n_ties / receivers * (2 if net.kind == "undirected" else 1)
    name = {"directed": "gwidegree", "two-mode": "gwb2degree"}.get(net.kind, "gwdegree")
    return weighted(name, round(math.log(max(mean, 2)), 1) if decay is None else decay)


def decays_for(net: Network) -> list[float]:
    """Return the decays that the network can tell apart: none reaches far past its typical shared partners."""
    return [a for a in DECAYS if a <= 1.5 or math.exp(a) <= 2 * typical_partners(net)]


def structural_terms(net: Network, all_pairs: bool) -> list[str]:
    """Return the terms that the search may add. Those of ``all_pairs``' shared partners are the dearest."""
    terms = [first_closure(net, a) for a in decays_for(net)] + [f"absdiff({quoted(LOG_DEGREE)}, pow=2)"]
    if net.two_mode:
        return [*terms, *(weighted("gwb2dsp", a) for a in DECAYS[1:4])]
    terms += [weighted("gwesp", a, kind) for kind in ("OSP", "ISP", "ITP") * net.directed for a in DECAYS[1:4:2]]
    return terms + [weighted("gwdsp", _PAIRS_DECAY)] * all_pairs


def lacks_lone_ties(net: Network) -> bool:
    """Say whether, without direction, several actors have one tie each, and no two of them have it with each other."""
    single = (net.node_table[TIES] == "one").to_numpy()
    return not net.directed and single.sum() > 1 and not single[net.pairs].all(axis=1).any()
