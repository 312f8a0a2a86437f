"""The effects of an ALAAM, as terms of an ERGM.

In the outcome graph each actor forms a group with a twin node, and is tied to it if the outcome is 1. An effect of
the actor's own position is then a covariate of that tie, and contagion reads the neighbours' degrees.
"""

from collections.abc import Callable
from dataclasses import replace
from inspect import getdoc
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from tiewise.engine.graph import Graph, degree
from tiewise.errors import InputError, suggest
from tiewise.network import Network
from tiewise.network.pairs import as_matrix
from tiewise.terms import arguments as check
from tiewise.terms.attributes import by_end
from tiewise.terms.definition import DIRECTED, ONE_MODE, Definition, Generation, Part, Statistics, Workspace
from tiewise.terms.design import Design, Term, assemble, bind
from tiewise.terms.formula import parse
from tiewise.terms.products import Product, gap

EFFECTS: dict[str, Definition] = {}


def outcome_graph(outcome: NDArray[np.float64]) -> Network:
    """Return the outcome graph of values that are 1, 0 or NaN."""
    actors = np.arange(len(outcome), dtype=np.int32)
    twins, table = np.column_stack([actors, actors + len(actors)]), pd.DataFrame({"actor": np.tile(actors, 2)})
    return Network(table, twins[outcome == 1], False, twins[np.isnan(outcome)], first_mode=len(actors), group="actor")


def build_effects(net: Network, graph: Network, formula: str) -> Design:
    """Bind a formula of effects in a network to an outcome graph."""
    terms = []
    for call in parse(formula):
        if call.name not in EFFECTS:
            raise call.error(f"An ALAAM has no effect {call.name!r}. {suggest(call.name, EFFECTS)}")
        if net.kind not in EFFECTS[call.name].graphs:
            raise call.error(f"{call.name} is for directed networks. Use activity or contagion.")
        statistics = bind(EFFECTS[call.name], net, call)
        terms.append(Term(call, statistics, Generation.MARKOV if statistics.parts else Generation.BERNOULLI))
    return assemble(graph, terms)


def adjacency(net: Network) -> sparse.csr_array:
    """Return the matrix of ties, which is symmetric if they have no direction."""
    once = as_matrix(net.pairs, net.n_nodes)
    return once if net.directed else once + once.T


def _effect(names: str, graphs: tuple[str, ...] = ONE_MODE) -> Callable[[Callable[..., Statistics]], None]:
    def register(build: Callable[..., Statistics]) -> None:
        for name in names.split():
            EFFECTS[name] = Definition(name, build, getdoc(build) or "", graphs, Generation.MARKOV)

    return register


def _own(label: str, word: str, values: Any) -> Statistics:
    """Sum a number over the actors whose outcome is 1."""
    return Statistics([label], [word], [Product((gap(np.tile(values, 2), 0),))], counts=False)


def _neighbours_change(g: Graph, t: Workspace, i: int, j: int, present: int) -> None:
    """The options are a CSR matrix: where each actor's neighbours start among them, then the neighbours."""
    count = 0
    for place in range(t.options[i], t.options[i + 1]):
        count += degree(g, t.options[place])
    t.out[0] = count


def _joint(label: str, word: str, links: Any) -> Statistics:
    """Count the links, given as a symmetric matrix of whole numbers, between actors whose outcomes are both 1."""
    links = sparse.csr_array(links).astype(np.int64)
    if not links.count_nonzero():
        raise InputError("The network has no tie that this effect would count. Remove the effect.")
    starts = np.append(0, np.cumsum(links.data))[links.indptr] + len(links.indptr)
    options: Any = np.concatenate([starts, links.indices.repeat(links.data)])
    return Statistics([label], [word], parts=[Part(_neighbours_change, options)])


@_effect("density")
def _density(net: Network) -> Statistics:
    """Actors with the outcome. Its coefficient is the baseline log-odds."""
    return Statistics(["density"], ["baseline"], [Product()])


@_effect("activity sender")
def _activity(net: Network) -> Statistics:
    """The ties of actors with the outcome: in a directed network, those that they send."""
    return _own("activity", "ties sent" if net.directed else "own ties", adjacency(net).sum(axis=1))


@_effect("popularity receiver", (DIRECTED,))
def _popularity(net: Network) -> Statistics:
    """The ties that actors with the outcome receive."""
    return _own("popularity", "ties received", adjacency(net).sum(axis=0))


@_effect("reciprocity", (DIRECTED,))
def _reciprocity(net: Network) -> Statistics:
    """The mutual ties of actors with the outcome."""
    ties = adjacency(net)
    return _own("reciprocity", "own mutual ties", (ties * ties.T).sum(axis=1))


@_effect("twostar")
def _twostar(net: Network) -> Statistics:
    """The pairs among the ties that `activity` counts: with it, a quadratic effect of degree."""
    degrees = adjacency(net).sum(axis=1)
    return _own("twostar", "pairs of own ties", degrees * (degrees - 1) / 2)


@_effect("contagion")
def _contagion(net: Network, same: Any = None) -> Statistics:
    """Ties between actors who both have the outcome; with `same`, only those who also share that attribute."""
    label, word = "contagion", "each tie to or from an actor with the outcome"
    if same is not None:
        name, codes, _ = check.categories(net, same)
        net = replace(net, pairs=net.pairs[codes[net.pairs[:, 0]] == codes[net.pairs[:, 1]]])
        label, word = f"contagion.{name}", f"{word} and the same {name}"
    ties = adjacency(net)
    return _joint(label, word if net.directed else word.replace(" or from", ""), ties + ties.T * net.directed)


@_effect("mutual_contagion", (DIRECTED,))
def _mutual_contagion(net: Network) -> Statistics:
    """Mutual pairs of actors who both have the outcome."""
    ties = adjacency(net)
    return _joint("mutual_contagion", "each mutual tie with an actor with the outcome", ties * ties.T)


@_effect("nodecov")
def _nodecov(net: Network, attr: Any) -> Statistics:
    """The sum of a number over actors with the outcome."""
    return _own(f"nodecov.{attr}", f"own {attr}", net.numbers(check.text(attr, "The attribute")))


@_effect("nodefactor")
def _nodefactor(net: Network, attr: Any, *, levels: Any = -1) -> Statistics:
    """Actors with the outcome, by their value. The first value is the baseline."""
    name, columns, values = check.by_level(net, attr, levels)
    names, words = [f"nodefactor.{name}.{x}" for x in values], [f"own {name} {x}" for x in values]
    return Statistics(names, words, [Product((by_end(np.tile(columns, 2), tail=True),))])


@_effect("partnercov")
def _partnercov(net: Network, attr: Any) -> Statistics:
    """The sum of a number over those whom actors with the outcome are tied to."""
    totals = adjacency(net) @ net.numbers(check.text(attr, "The attribute"))
    return _own(f"partnercov.{attr}", f"partners' total {attr}", totals)
