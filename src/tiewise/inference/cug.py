"""Conditional uniform graph tests (Anderson, Butts and Carley, 1999): is a measure unusual among random graphs?"""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any

import numpy as np

from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import InputError, choice, some
from tiewise.formula.arguments import categories
from tiewise.inference import parametric
from tiewise.inference.chance import ALTERNATIVES, ChanceTest, ChanceTests, Parametric
from tiewise.inference.statistic import Custom, Statistic, Terms
from tiewise.inference.valued_nulls import VALUED_NULLS
from tiewise.inference.valued_statistic import ValuedStatistic
from tiewise.measures.blocks import within_pairs
from tiewise.measures.graph import ValuedTies
from tiewise.measures.similarity import within_counts
from tiewise.models.base import Model, ValuedModel
from tiewise.models.observed import observed_network, require_same_missing
from tiewise.models.random.bernoulli import Bernoulli
from tiewise.models.random.configuration import Configuration
from tiewise.models.random.fixed import FixedDyads, FixedTies
from tiewise.network import Network, analysable
from tiewise.results import Result

NULLS: dict[str, tuple[str, Callable[[Network], Model]]] = {
    "size": ("U", Bernoulli.uniform),
    "density": ("U|E(L)", Bernoulli.fit),
    "ties": ("U|L", FixedTies.fit),
    "dyads": ("U|MAN", FixedDyads.fit),
    "degrees": ("U|d", Configuration.fit),
}
"""What a null can hold fixed, with its name in the literature and how to make its model."""
_NAMES = {"edges": "ties", "dyad.census": "dyads"} | {name: key for key in NULLS for name in (NULLS[key][0], key)}


def cug_test(
    net: Network,
    statistic: str | Callable[[Network], Any] | Sequence[Any],
    given: str | Model = "ties",
    *,
    alternative: str = "two-sided",
    draws: int = 1000,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> ChanceTest | ChanceTests:
    """Compare a statistic with its values in random graphs.

    Args:
        net: The network.
        statistic: A built-in measure such as ``"transitivity"`` or ``"morans_i('age')"``, ERGM terms, several of those
            joined by ``+``, or a function of a Network. With values: valued terms, or ``"weighted_clustering"``
            and its kin.
        given: What the graphs share with the network: ``"size"`` (U), ``"density"`` (U|E(L)), ``"ties"`` (U|L),
            ``"dyads"`` (U|MAN) or ``"degrees"`` (U|d). Or any model. Values are dealt at random to the ties of the last
            three, or of the observed ``"skeleton"``; counts can also keep each node's ``"strengths"``.
        alternative: ``"two-sided"``, ``"greater"`` or ``"less"``.
        draws: The number of random graphs.
        seed: The same seed gives the same result, on any number of threads.
        threads, executor: Where the work runs: by default on every core; or on a process pool or a Dask cluster.

    Returns:
        The observed value, the draws and ``p_value``: a ChanceTest, or ChanceTests for several statistics.

    Example:
        >>> import tiewise as tw
        >>> net = tw.datasets.load("florentine")
        >>> tw.cug_test(net, "transitivity", given="ties", seed=1).p_value < 0.1
        True

    References:
        Anderson, Butts and Carley (1999), The interaction of size and density with graph-level indices, Social Networks
        21.
    """
    net = analysable(net, valued=isinstance(given, str | ValuedModel))
    seed, runner = fix_seed(seed), Runner(threads, executor)
    alternative, draws = choice(alternative, "alternative", ALTERNATIVES), whole(draws, "draws")
    model, title = _null(net, given)
    valued = bool(net.valued) and isinstance(model, ValuedModel)
    measure: Any = (ValuedStatistic if valued else Statistic).of(net, statistic)
    observed = dict(zip(measure.words, map(float, measure(ValuedTies.of(net) if valued else net.pairs)), strict=True))
    if undefined := [name for name, value in observed.items() if not np.isfinite(value)]:
        raise InputError(f"This network has no value for {some(undefined)}: it lacks what they count. Test another.")
    each_draw = model.measure_values if valued and isinstance(model, ValuedModel) else model.measure
    drawn = np.array(each_draw(measure, draws, seed, runner), float)
    null = model.description + " Missing pairs are left out of the data and of every draw." * bool(net.n_missing)
    known = _parametric(net, model, measure, observed, alternative)
    shared: dict[str, Any] = {"title": title, "null": null, "alternative": alternative, "seed": seed}
    shared["methods"] = f"The network was compared with {draws:,} random graphs (Anderson et al., 1999)."
    tests = {
        name: ChanceTest.of(observed[name], values, statistic=words, parametric=known.get(name), **shared)
        for (name, words), values in zip(measure.words.items(), drawn.T, strict=True)
    }
    return ChanceTests(tests) if len(tests) > 1 else next(iter(tests.values()))


def _null(net: Network, given: str | Model) -> tuple[Model, str]:
    if isinstance(given, Model):
        observed_network(given, net)
        if not given.predicts_missing:
            require_same_missing(given, net)
        return given, "Test against a model's networks"
    if isinstance(given, Result):
        raise InputError("That result draws no binary networks, so it cannot be a null. Check it with tiewise.gof.")
    if net.valued:
        key = choice(_NAMES.get(given, given), "With values, given", VALUED_NULLS)
        return VALUED_NULLS[key](net), f"Test of values against chance, given the {key}"
    key = _NAMES[choice(given, "given", _NAMES)]
    name, build = NULLS[key]
    return build(net), f"Conditional uniform graph test, given the {key} ({name})"


def _parametric(
    net: Network, model: Model, measure: Statistic, observed: dict[str, float], alternative: str
) -> dict[str, Parametric | None]:
    """Return the tests that G(n, p) offers without simulation, by the statistic's name."""
    if not isinstance(model, Bernoulli) or model.groups is not None:
        return {}
    p = model.p
    found: dict[str, Parametric | None] = {}
    counts = {"ties": (len(net.forced), net.n_pairs), "edges": (len(net.forced), net.n_pairs)}
    for part in measure.parts:
        counts |= _matching_pairs(net, part) if isinstance(part, Terms) else {}
        for name in () if isinstance(part, Custom) else part.words:
            if name in counts:
                found[name] = parametric.binomial_test(observed[name], *counts[name], p, alternative)
            elif name in _KNOWN:
                found[name] = _KNOWN[name](net, observed[name], p, alternative)
    return found


_KNOWN: dict[str, Any] = {"mutual": parametric.mutual_test} | dict.fromkeys(
    ["triangle", "triangles"], parametric.triangle_test
)


def _matching_pairs(net: Network, terms: Terms) -> dict[str, tuple[int, int]]:
    """Return the forced and the free pairs that each statistic of ``nodematch`` counts."""
    design = terms.design
    counts: dict[str, Any] = {}
    for term in design.terms:
        if term.call.name != "nodematch" or term.scale is not None:
            continue
        attribute = (
            term.call.args[0]
            if term.call.args
            else next(x for key, x in term.call.kwargs.items() if "attr".startswith(key))
        )
        _, found, levels = categories(net, attribute)
        codes = found.astype(np.int32)
        order = np.argsort(codes, kind="stable").astype(np.int32)
        members = order[np.searchsorted(codes[order], np.arange(len(levels)))]
        counted = replace(design, terms=(replace(term, start=0, lanes=1),)).rows(np.column_stack([members, members]))
        pairs = np.array([within_counts(net.forced, codes, len(levels)), within_pairs(net, codes, len(levels))])
        counts |= {design.names[k]: tuple(total) for k, total in zip(term.columns, (pairs @ counted).T, strict=True)}
    return counts
