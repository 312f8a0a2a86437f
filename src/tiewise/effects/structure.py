"""Effects of reciprocity, and of ego's position among others."""

from tiewise.effects.algebra import EGO, ONE, DataKey, Expr, alter, ego, positive, zero
from tiewise.effects.definition import ANY, DIRECTED, ONE_MODE, TieEffect, effect
from tiewise.effects.variables import (
    IN,
    INDEGREE,
    OTHER_TIES,
    OUT,
    OUTDEGREE,
    OWN,
    RETURNED,
    SHARED_IN,
    SHARED_OUT,
    TIE,
    TWO_PATHS,
    NetworkFacts,
    Ties,
    naming,
)

_STRANGER = 1 - TIE - EGO
_MISSING = Ties(OWN, "missing")
"""Effects that count the absence of ties leave these pairs out of their statistics."""


@effect("density", "network", ANY, "tendency to have ties", "ego")
def density(net: NetworkFacts) -> TieEffect:
    """The number of ego's ties, which plays the part of an intercept."""
    return TieEffect(ONE, ONE * _once(net))


@effect("recip", "network", DIRECTED, "reciprocity", "dyadic")
def reciprocity() -> Expr:
    """The number of ego's ties that are returned."""
    return RETURNED


@effect("between", "network", ONE_MODE, "brokerage")
def betweenness() -> TieEffect:
    """The number of two-paths through ego between actors who have no direct tie."""
    paths = INDEGREE - RETURNED - SHARED_IN
    return TieEffect(paths, paths - _MISSING.named_by(RETURNED))


@effect("balance", "network", ONE_MODE, "balance")
def balance(net: NetworkFacts) -> TieEffect:
    """Ego's friends name the same others as ego does. Agreement is centred on its mean."""
    agreement = (net.n_actors - 2) * net.mean_disagreement - (OTHER_TIES + alter(OUT) - RETURNED - 2 * SHARED_OUT)
    gaps = _MISSING.degree("outdegree")
    unknown = ego(gaps) - _MISSING.tie + alter(gaps) - _MISSING.returned - _MISSING.naming(_MISSING.tie)
    half_known = _MISSING.naming(TIE) + naming(_MISSING.tie)
    target = agreement - unknown * net.mean_disagreement + half_known
    return TieEffect(agreement + 2 * TWO_PATHS - OTHER_TIES, target)


@effect("Jout", "network", ONE_MODE, "naming the same others (Jaccard)", "dyadic")
def jaccard_out() -> Expr:
    """Of those whom ego or the alter names, the share whom both name."""
    return SHARED_OUT / (OUTDEGREE + alter(OUT) - SHARED_OUT)


@effect("Jin", "network", DIRECTED, "named by the same others (Jaccard)", "dyadic")
def jaccard_in() -> Expr:
    """Of those who name ego or the alter, the share who name both."""
    return SHARED_IN / (INDEGREE + alter(IN) - SHARED_IN)


@effect("nbrDist2", "network", ONE_MODE, "actors at distance two")
def distance_two(net: NetworkFacts) -> TieEffect:
    """The number of actors whom ego does not name and ego's friends do. It is negative where ties close."""
    return _reached(net, 1, alter(OUT) - naming(TIE + EGO + TWO_PATHS))


@effect("nbrDist2twice", "network", ONE_MODE, "actors twice at distance two")
def distance_two_twice(net: NetworkFacts) -> TieEffect:
    """The number of actors whom ego does not name and at least two of ego's friends do."""
    return _reached(net, 2, naming(_STRANGER * zero(TWO_PATHS - 1)))


def _reached(net: NetworkFacts, times: int, newly_reached: Expr) -> TieEffect:
    reached, only_just = positive(TWO_PATHS - (times - 1)), naming(_STRANGER * zero(TWO_PATHS - times))
    target = _STRANGER * reached * _observed(net) * _once(net)
    return TieEffect((1 - TIE) * newly_reached + TIE * only_just - reached, target, every_pair=True)


def _observed(net: NetworkFacts) -> Expr:
    """Return ``1 - _MISSING.tie``, for which the pairs of non-respondents need not be listed."""
    observed = 1 - Ties(OWN, "listed_missing").tie
    for wave in ("before", "after"):
        silent, present = DataKey("silent", OWN, wave), DataKey("present", OWN, wave)
        observed *= 1 - ego(silent) * alter(present)
        observed *= ONE if net.kind == "directed" else 1 - alter(silent) * ego(present)
    return observed


def _once(net: NetworkFacts) -> float:
    """Count a pair of an undirected network once."""
    return 0.5 if net.kind == "undirected" else 1.0
