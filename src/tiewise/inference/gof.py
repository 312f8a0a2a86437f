"""Goodness of fit: draw from a model, measure, and compare with the observed network."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from tiewise.engine.work import Runner, fix_seed, whole
from tiewise.errors import InputError, as_list
from tiewise.inference.envelope import GoodnessOfFit
from tiewise.measures import blocks
from tiewise.measures.graph import EdgeList, ValuedTies
from tiewise.measures.paths import Nodes, choose_sources
from tiewise.measures.profile import Profile, Tally, profile
from tiewise.measures.similarity import within_counts
from tiewise.measures.values import value_profile
from tiewise.models.base import ValuedModel
from tiewise.models.imputation.pooling import PooledFit
from tiewise.models.observed import observed_network
from tiewise.network import Network
from tiewise.network.base import HeldRelation
from tiewise.network.pairs import Pairs, both_ways, canonical, contains
from tiewise.network.transitions import held_nodes
from tiewise.network.unseen import Unseen

LEAST_DRAWS = 19
"""With fewer, no p-value could reach 0.05."""
_DRAWS, _FEWER_DRAWS, _LARGE = 500, 100, 50_000
"""By default, and from so many nodes plus ties."""
_MOST_CATEGORIES = 40


def gof(
    model: Any,
    net: Network | None = None,
    *,
    groups: str | Sequence[str] | None = None,
    terms: str | Sequence[str] | None = None,
    draws: int | None = None,
    seed: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> GoodnessOfFit:
    """Check whether a model reproduces a network's degrees, shared partners, distances and triads.

    A :class:`Model` adds its own statistics by offering ``statistics_of(ties)``, which returns a Series, and
    gets advice by offering ``trial(terms)``. Any other fit takes part by offering ``profiles(draws, seed, runner)``,
    which returns the observed profile and the drawn ones, or ``trial_profiles(terms, draws, seed, runner)``, which
    also returns score tests.

    Args:
        model: A fit, or a random graph model.
        net: The network to compare with: by default, the one that the model was fitted to.
        groups: The attributes whose categories are checked for their density: by default, all with a few sizeable
            categories.
        terms: The terms to try out for ``advice``, each as it would stand in the formula: by default, the usual ones.
            One for a behaviour, or for one of several networks, follows its name, as in ``"alcohol: indeg"``.
        draws: The number of simulated networks: by default 500, and 100 on large networks.
        seed: The same seed gives the same result, on any number of threads.
        threads, executor: Where the work runs: by default on every core; or on a process pool or a Dask cluster.

    Returns:
        Each family of measures by name, their ``p_values``, the ``misfits``, and ``advice`` on terms to add.

    Example:
        >>> import tiewise as tw
        >>> monks = tw.datasets.load("sampson").wave(3)
        >>> "triads" in tw.gof(tw.Bernoulli.fit(monks), seed=1).misfits
        True

    References:
        Hunter, Goodreau and Handcock (2008), Goodness of fit of social network models, JASA 103. Lospinoso and Snijders
        (2019), Goodness of fit for stochastic actor-oriented models, Methodological Innovations 12.
    """
    seed, runner = fix_seed(seed), Runner(threads, executor)
    draws = None if draws is None else whole(draws, "draws", LEAST_DRAWS)
    if isinstance(model, PooledFit):
        options: dict[str, Any] = {"groups": groups, "terms": terms, "draws": draws, "seed": seed}
        first = gof(model.fits[0], net, **options, threads=threads, executor=executor)
        return replace(first, notes=(*first.notes, "This checks the fit to the first imputation."))
    terms = None if terms is None else as_list(terms)
    if terms and not (hasattr(model, "trial") or hasattr(model, "trial_profiles")):
        raise InputError("This kind of model has no terms to try out. Leave out terms.")
    if hasattr(model, "profiles") or hasattr(model, "trial_profiles"):
        if net is not None or groups is not None:
            raise InputError("This fit is checked against the data that it was fitted to. Leave out net and groups.")
        if hasattr(model, "trial_profiles"):
            observed, drawn, tests = model.trial_profiles(terms, draws or _DRAWS, seed, runner)
            return replace(GoodnessOfFit.from_profiles(observed, drawn, seed), score_tests=tests)
        observed, drawn = model.profiles(draws or _DRAWS, seed, runner)
        return GoodnessOfFit.from_profiles(observed, drawn, seed)
    net = observed_network(model, net)
    relations = {name: _Relation.of(held, groups) for name, held in net.relations_held().items()}
    trial = model.trial(terms) if hasattr(model, "trial") else None
    own = trial.statistics if trial else getattr(model, "statistics_of", None)
    measure = _Profiler(relations, net.unseen, own)
    count = draws or (_DRAWS if net.n_nodes + net.n_ties < _LARGE else _FEWER_DRAWS)
    if isinstance(model, ValuedModel):
        valued = partial(measure.with_values, signed=model.signed)
        measured = [valued(ValuedTies.of(net)), *model.measure_values(valued, count, seed, runner)]
    else:
        measured = [measure(net.pairs), *model.measure(measure, count, seed, runner)]
    profiles, values = zip(*measured, strict=True)
    statistics = np.array(values, float)
    if own is not None:
        labels = trial.own if trial else values[0].index
        for each, row in zip(profiles, statistics, strict=True):
            each["model"] = Tally(row[: len(labels)], "The model's own statistics", "statistics", labels)
    note = f"The {net.n_missing:,} missing pairs are left out of the observed network and of every draw alike."
    checked = GoodnessOfFit.from_profiles(profiles[0], profiles[1:], seed, [note] if net.n_missing else [])
    return replace(checked, score_tests=trial.test(statistics[0], statistics[1:])) if trial else checked


@dataclass(frozen=True)
class _Categories:
    """The largest categories of an attribute, with any others pooled."""

    codes: blocks.Codes
    pairs: np.ndarray
    forced: np.ndarray
    columns: np.ndarray
    labels: list[Any]

    @classmethod
    def of(cls, net: Network, name: str) -> "_Categories":
        codes, levels = blocks.known_categories(net, name)
        codes = np.where(held_nodes(net), -1, codes)
        pairs = blocks.within_pairs(net, codes, len(levels))
        shown = np.sort(np.argsort(-pairs, kind="stable")[: min(_MOST_CATEGORIES, np.count_nonzero(pairs))])
        columns = np.full(len(levels), len(shown))
        columns[shown] = np.arange(len(shown))
        labels = [levels[k] for k in shown] + ["all others"] * bool(np.count_nonzero(pairs) > len(shown))
        return cls(codes, pairs, within_counts(net.forced, codes, len(levels)), columns, labels)

    def tally(self, ties: Pairs, name: str) -> Tally:
        counts = within_counts(ties, self.codes, len(self.pairs)) - self.forced
        counts, pairs = (np.bincount(self.columns, each)[: len(self.labels)] for each in (counts, self.pairs))
        return Tally(counts, f"Density within {name}", "counts", self.labels, per=pairs)


@dataclass(frozen=True)
class _Relation:
    """How to profile the network, or one layer of it."""

    held: HeldRelation
    graph: EdgeList
    sources: Nodes
    categories: dict[str, _Categories]

    @classmethod
    def of(cls, held: HeldRelation, groups: str | Sequence[str] | None) -> "_Relation":
        net = held.net
        names = blocks.grouping_attributes(net) if groups is None else as_list(groups)
        graph = EdgeList.of(net).as_whole()
        return cls(held._replace(net=None), graph, choose_sources(graph), {x: _Categories.of(net, x) for x in names})

    def profile(self, ties: Pairs, layer: str) -> Profile:
        found = profile(self.graph.with_ties(ties), self.sources)
        found |= {f"within {name}": each.tally(ties, name) for name, each in self.categories.items() if each.labels}
        if not layer:
            return found
        return {f"{layer} {name}": tally._replace(title=f"{layer}: {tally.title}") for name, tally in found.items()}


@dataclass(frozen=True)
class _Profiler:
    relations: dict[str, _Relation]
    missing: Unseen
    own: Callable[[Any], Any] | None

    def __call__(self, ties: Pairs) -> tuple[Profile, Any]:
        ties = self.missing.removed_from(ties)
        layers = {name: each.held.own(ties) for name, each in self.relations.items()}
        found = {key: x for name, own in layers.items() for key, x in self.relations[name].profile(own, name).items()}
        found |= {"overlap": self._overlap(layers)} if len(layers) > 1 else {}
        return found, () if self.own is None else self.own(ties)

    def with_values(self, ties: ValuedTies, signed: bool) -> tuple[Profile, Any]:
        ties = ties.without(self.missing)
        found = value_profile(self.relations[""].graph, ties, signed) | replace(self, own=None)(ties.pairs)[0]
        return found, () if self.own is None else self.own(ties)

    def _overlap(self, layers: dict[str, Pairs]) -> Tally:
        """Count the ties that each two layers share and, if both are directed, that one returns to the other."""
        directed = {name: each.graph.directed for name, each in self.relations.items()}
        ways = {name: canonical(ties, True) if directed[name] else both_ways(ties) for name, ties in layers.items()}
        counts = {}
        for a, b in combinations(layers, 2):
            counts[f"{a} & {b}"] = contains(ways[b], ways[a] if directed[b] else layers[a]).sum()
            if directed[a] and directed[b]:
                counts[f"{a} & t({b})"] = contains(ways[b], layers[a][:, ::-1]).sum()
        return Tally(np.array(list(counts.values())), "Ties that two layers share", "counts", list(counts))
