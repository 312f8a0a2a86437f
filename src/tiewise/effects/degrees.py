"""Effects of the degrees of ego and of the alter."""

from collections.abc import Callable

from tiewise.effects.algebra import DataKey, Expr, alter, ego, positive, sqrt, total, zero
from tiewise.effects.definition import ANY, DIRECTED, ONE_MODE, UNDIRECTED, TieEffect, effect
from tiewise.effects.parameters import Limit, Power, Timing, rooted
from tiewise.effects.variables import (
    IN,
    INDEGREE,
    MUTUAL,
    OTHER_TIES,
    OUT,
    OUTDEGREE,
    POPULARITY,
    RECIPROCAL,
    RETURNED,
    TIE,
)

_FIRST_OUTDEGREE, _FIRST_INDEGREE = ego(OUT._replace(when="start")), ego(IN._replace(when="start"))


@effect("inPop", "network", ANY, "choosing the popular", "dyadic")
def indegree_popularity() -> TieEffect:
    """The sum of the in-degrees of ego's friends."""
    return TieEffect(POPULARITY, alter(IN))


@effect("inPopSqrt", "network", ANY, "choosing the popular (root)")
def indegree_popularity_root() -> TieEffect:
    """The sum of the square roots of the in-degrees of ego's friends."""
    return TieEffect(sqrt(POPULARITY), sqrt(alter(IN)))


@effect("outPop", "network", DIRECTED, "choosing the active", "dyadic")
def outdegree_popularity(parameter: Timing = 1) -> TieEffect:
    """The sum of the out-degrees of ego's friends. The parameter only chooses the statistic that estimates it, as in
    RSiena: 1 takes the degrees at the end of a period, 0 those at its start, and -1 their sum."""
    return TieEffect(alter(OUT), _timed(alter, OUT, parameter))


@effect("outPopSqrt", "network", DIRECTED, "choosing the active (root; parameter {})", "dyadic")
def outdegree_popularity_root(parameter: Timing = 1) -> TieEffect:
    """The sum of the square roots of the out-degrees of ego's friends. The parameter is as for outPop, and as in
    RSiena the statistic takes roots only when it is 1. That is its manual's formula; RSiena 1.6.5 defaults to 0."""
    degree = _timed(alter, OUT, parameter)
    return TieEffect(sqrt(alter(OUT)), sqrt(degree) if parameter > 0 else degree)


@effect("reciPop", "network", DIRECTED, "choosing those with mutual ties", "dyadic")
def mutual_popularity() -> TieEffect:
    """The sum of the numbers of mutual ties of ego's friends."""
    return TieEffect(alter(RECIPROCAL) + RETURNED - MUTUAL, alter(RECIPROCAL))


@effect("outAct", "network", ANY, "the active add ties")
def outdegree_activity() -> TieEffect:
    """The square of ego's out-degree."""
    return TieEffect(2 * OTHER_TIES + 1, OUTDEGREE, _FIRST_OUTDEGREE)


@effect("outActSqrt", "network", ANY, "the active add ties (root)")
def outdegree_activity_root() -> TieEffect:
    """Ego's out-degree to the power 1.5."""
    return TieEffect(_gain(lambda degree: degree * sqrt(degree)), sqrt(OUTDEGREE), sqrt(_FIRST_OUTDEGREE))


@effect("inAct", "network", DIRECTED, "the popular add ties", "ego")
def indegree_activity(parameter: Timing = 1) -> TieEffect:
    """Ego's out-degree times ego's in-degree. The parameter is as for outPop."""
    return TieEffect(INDEGREE, _timed(ego, IN, parameter), _FIRST_INDEGREE)


@effect("inActSqrt", "network", DIRECTED, "the popular add ties (root; parameter {})", "ego")
def indegree_activity_root(parameter: Timing = 1) -> TieEffect:
    """Ego's out-degree times the square root of ego's in-degree. The parameter is as for outPopSqrt."""
    return TieEffect(sqrt(INDEGREE), sqrt(_timed(ego, IN, parameter)), sqrt(_FIRST_INDEGREE))


@effect("reciAct", "network", DIRECTED, "those with mutual ties add ties")
def mutual_activity(parameter: Power = 1) -> TieEffect:
    """Ego's out-degree times ego's number of mutual ties. A parameter of 2 takes the root of the latter."""
    others = ego(RECIPROCAL) - MUTUAL
    gain = (OTHER_TIES + 1) * rooted(others + RETURNED, parameter) - OTHER_TIES * rooted(others, parameter)
    return TieEffect(gain, rooted(ego(RECIPROCAL), parameter))


@effect("degPlus", "network", UNDIRECTED, "degrees of both")
def both_degrees(parameter: Power = 1) -> TieEffect:
    """inPop and outAct with one coefficient. A parameter of 2 takes the roots of the degrees."""
    gain = rooted(POPULARITY, parameter) + _gain(lambda degree: degree * rooted(degree, parameter))
    return TieEffect(
        gain,
        rooted(alter(IN), parameter) + rooted(OUTDEGREE, parameter),
        rooted(_FIRST_OUTDEGREE, parameter) * (2 / parameter),
    )


@effect("outTrunc", "network", ANY, "ties up to an out-degree of {}")
def truncated_outdegree(limit: Limit = 1) -> TieEffect:
    """Ego's out-degree, counted up to a limit. With a limit of 1 it is the tendency not to be an isolate."""
    return TieEffect(positive(limit - OTHER_TIES), 1 - _beyond(limit) / OUTDEGREE)


@effect("outMore", "network", ANY, "ties beyond an out-degree of {}")
def excess_outdegree(limit: Limit = 1) -> TieEffect:
    """The number of ego's ties beyond a limit."""
    return TieEffect(positive(OTHER_TIES + 1 - limit), _beyond(limit) / OUTDEGREE)


@effect("outInv", "network", ANY, "inverse of the out-degree plus {}")
def inverse_outdegree(offset: Limit = 1) -> TieEffect:
    """One over the sum of ego's out-degree and an offset."""
    gain = _gain(lambda degree: 1 / (degree + offset))
    return TieEffect(gain, 1 / (OUTDEGREE + offset), gain, every_pair=True)


@effect("outIso", "network", ANY, "naming nobody")
def out_isolate() -> TieEffect:
    """Ego names nobody. It is outTrunc with the other sign."""
    return TieEffect(-zero(OTHER_TIES), zero(OUTDEGREE), -1 / OUTDEGREE, every_pair=True)


@effect("isolateNet", "network", ONE_MODE, "being an isolate", "ego")
def isolate() -> TieEffect:
    """Ego neither names anyone nor is named."""
    return TieEffect(-zero(OTHER_TIES + INDEGREE), zero(OUTDEGREE + INDEGREE), every_pair=True)


@effect("antiInIso", "network", ANY, "choosing the unchosen", "ego")
def anti_in_isolates() -> TieEffect:
    """The number of nodes whom anyone names."""
    return TieEffect(zero(POPULARITY - 1), 1 / alter(IN))


@effect("antiIso", "network", DIRECTED, "choosing isolates", "ego")
def anti_isolates() -> TieEffect:
    """The number of actors who name nobody and whom somebody names. In a choice, ego counts only the others."""
    return TieEffect(zero(POPULARITY - 1 + alter(OUT)), zero(alter(OUT)) / alter(IN))


@effect("outOutAss", "network", DIRECTED, "the active choose the active")
def out_out_assortativity(parameter: Power = 2) -> TieEffect:
    """Ego's out-degree times those of ego's friends, or with a parameter of 2 their roots."""
    return _assortativity(rooted(alter(OUT), parameter), rooted(alter(OUT), parameter), parameter)


@effect("outInAss", "network", ANY, "the active choose the popular")
def out_in_assortativity(parameter: Power = 2) -> TieEffect:
    """Ego's out-degree times the in-degrees of ego's friends, or with a parameter of 2 their roots."""
    return _assortativity(rooted(alter(IN), parameter), rooted(POPULARITY, parameter), parameter)


@effect("inOutAss", "network", DIRECTED, "the popular choose the active", "dyadic")
def in_out_assortativity(parameter: Power = 2) -> Expr:
    """Ego's in-degree times the out-degrees of ego's friends, or with a parameter of 2 their roots."""
    return rooted(INDEGREE, parameter) * rooted(alter(OUT), parameter)


@effect("inInAss", "network", DIRECTED, "the popular choose the popular")
def in_in_assortativity(parameter: Power = 2) -> TieEffect:
    """Ego's in-degree times those of ego's friends, or with a parameter of 2 their roots."""
    own = rooted(INDEGREE, parameter)
    return TieEffect(own * rooted(POPULARITY, parameter), own * rooted(alter(IN), parameter))


def _assortativity(as_it_is: Expr, with_tie: Expr, parameter: int) -> TieEffect:
    other_friends = total(TIE, as_it_is) - TIE * as_it_is
    gain = (
        rooted(OTHER_TIES + 1, parameter) * (other_friends + with_tie) - rooted(OTHER_TIES, parameter) * other_friends
    )
    return TieEffect(gain, rooted(OUTDEGREE, parameter) * as_it_is)


def _gain(objective: Callable[[Expr], Expr]) -> Expr:
    """Return what the tie adds to a function of ego's out-degree."""
    return objective(OTHER_TIES + 1) - objective(OTHER_TIES)


def _beyond(limit: int) -> Expr:
    return (OUTDEGREE - limit) * positive(OUTDEGREE - limit)


def _timed(whose: Callable[[DataKey], Expr], degree: DataKey, parameter: int) -> Expr:
    return whose(degree) * float(parameter != 0) + whose(degree._replace(when="start")) * float(parameter <= 0)
