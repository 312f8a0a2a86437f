"""Why a model has no estimate, in words that name the term and the next step."""

import numpy as np

from tiewise.errors import DegenerateModelError, EstimationError, some
from tiewise.models.discrete import Mask, Vector, null_space
from tiewise.models.ergm.ensemble import RanAway
from tiewise.models.ergm.problem import Problem
from tiewise.models.ergm.reweight import Score


def degenerate(problem: Problem, found: RanAway, tapered: bool) -> EstimationError:
    """Blame the dependent term that gains the most probability where the chain went."""
    theta, statistics, ties = found.theta, found.statistics, found.ties
    gains = np.where(problem.space.simulated & problem.free, theta * (statistics - problem.observed), -np.inf)
    observed = problem.space.net.n_ties
    column = int(np.argmax(gains if ties >= observed else np.where(np.isfinite(gains), -gains, gains)))
    digits = int(found.log_odds / np.log(10))
    odds = f" Networks like that are some 10^{digits} times as likely as ones like the data, or more." * (digits > 1)
    return DegenerateModelError(
        f"The model is degenerate: at the coefficients that suit the data, its networks run away from the observed "
        f"one, {'past' if ties >= observed else 'down to'} {ties:,} ties where the data have {observed:,}.{odds} "
        f"The runaway term is {problem.design.names[column]!r}, at {statistics[column]:z,.0f} against "
        f"{problem.observed[column]:,.0f} observed. {_remedies(problem, column, tapered)}"
    )


def too_slow(problem: Problem, column: int, means: Vector | None, tapered: bool) -> EstimationError:
    """Blame the dependent term with the most to say, since the slowest statistic is often a bystander."""
    suspects = [k for k, term in enumerate(problem.design.owners) if term.statistics.parts and problem.free[k]]
    unstable = [k for k in suspects if problem.design.owners[k].stable_form]
    blamed = column if column in (unstable or suspects) or not suspects else (unstable or suspects)[-1]
    observed, seen = problem.observed[blamed], ""
    if means is not None and abs(means[blamed] - observed) > 0.1 * abs(observed):
        seen = f", last near {means[blamed]:,.0f} against {observed:,.0f} observed"
    return DegenerateModelError(
        "The model is degenerate, or close to it: its networks stay of one kind for too long to be averaged. The "
        f"likely runaway term is {problem.design.names[blamed]!r}{seen}. {_remedies(problem, blamed, tapered)}"
    )


def _remedies(problem: Problem, column: int, tapered: bool) -> str:
    term = problem.design.owners[column]
    if term.stable_form:
        first = f"Replace it with its geometrically weighted form, {term.stable_form}"
    else:
        first = "Try a geometrically weighted form with another decay, or add terms for the attributes that group ties"
    return (
        f"A taper does not cure this model. {first}."
        if tapered
        else f"{first}; or fit with taper=True (--taper), which holds the model near the data."
    )


def no_maximum(problem: Problem, score: Score, free: Mask) -> EstimationError:
    """Name the terms of the direction in which the coefficients keep moving."""
    spreads, null = np.sqrt(np.diag(score.model.cov)), null_space(score.model.cov)
    shares = np.abs(score.step) * spreads
    involved = null.any(axis=1) if null.size else shares >= 0.3 * shares.max()
    return EstimationError(
        f"The coefficients of {some(np.array(problem.design.names)[free][involved], 8)} have no finite estimate that "
        "could be found: the observed network is at or near the most extreme that these terms allow, so the likelihood "
        "keeps rising as they grow. Remove one of them."
    )


def too_much_missing(problem: Problem, score: Score) -> EstimationError:
    column = np.flatnonzero(problem.free)[np.argmax(np.diag(score.data.cov) / np.diag(score.model.cov))]
    return EstimationError(
        f"The observed pairs say next to nothing about {problem.design.names[column]!r}: it depends almost wholly on "
        "pairs that are missing. Remove the term, or the nodes that were not observed."
    )


def decay_at_limit(problem: Problem, column: int, high: bool) -> EstimationError:
    name = problem.design.owners[column].call.name
    return EstimationError(
        f"The decay of {name} has no estimate: the likelihood keeps rising as it "
        f"{'grows' if high else 'falls to 0'}. Fix it, as in {name}({2 if high else 0}, fixed=TRUE)."
    )
