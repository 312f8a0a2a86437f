"""Pose a valued ERGM: fit its independent part exactly, and find which coefficients have an estimate."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from tiewise.engine.arrays import Mask, Vector
from tiewise.engine.blas import serial_blas
from tiewise.errors import DegenerateModelError, EstimationError, InputError
from tiewise.estimation.counts import NoClearMaximum, level_start, maximise_counts
from tiewise.estimation.exact import VANISHED, Solution
from tiewise.estimation.problem import Problem
from tiewise.models.ergm.posing import EXACT_STRATA
from tiewise.models.ergm.valued.design import build_valued
from tiewise.models.ergm.valued.divergence import divergence
from tiewise.models.ergm.valued.margins import Margins
from tiewise.models.ergm.valued.reference import Reference
from tiewise.models.ergm.valued.sampler import ValuedSampler
from tiewise.models.ergm.valued.terms import SUM
from tiewise.models.rows import read_offsets
from tiewise.network import Network
from tiewise.sampling.constraints import read_constraints
from tiewise.sampling.space import SAMPLER_STRATA, Space


def margins_of(net: Network, formula: str, reference: Reference, constraints: str | None, largest: float) -> Margins:
    """Bind a model to a network, for values up to about the ``largest``."""
    design, allowed = build_valued(net, formula, reference.levels(largest)), read_constraints(net, constraints)
    if len(allowed.caps) or (allowed.pooled and net.group):
        raise InputError(
            "A valued ERGM takes the constraints edges, degrees and their kin, and blocks. Remove the other."
        )
    exact = design.independent.all() and not allowed.fixed
    return Margins(design, reference, Space.of(design.dyadic, allowed, EXACT_STRATA if exact else SAMPLER_STRATA))


@serial_blas()
def pose_values(
    net: Network, formula: str, reference: Reference, constraints: str | None, offset_coef: ArrayLike | None
) -> Problem[ValuedSampler]:
    reference.check(net)
    margins = margins_of(net, formula, reference, constraints, net.tie_values.max(initial=0))
    design, space = margins.design, margins.space
    if space.n_pairs == space.n_missing:
        raise InputError("No pair of this network is both observed and free to vary, so there is nothing to fit.")
    start, free = read_offsets(design.whole, design.whole.with_own_offsets(offset_coef)), ~design.offsets
    if np.isinf(start).any():
        raise InputError("A valued ERGM takes finite offsets only. Mark pairs as impossible, or use blocks(...).")
    none, sampler = np.zeros(len(free)), ValuedSampler(margins, space, np.zeros(len(free)))
    if sampler.size_is_fixed:
        return _checked(Problem(sampler, None, start, none, free, none), np.zeros(len(free), bool))
    solved, exact = margins.exact, _independent_fit(sampler, start * margins.exact, free & margins.exact)
    free = free & ~(exact.infinite != 0) | exact.free
    start, sampler = np.where(solved & free | ~design.offsets, exact.theta, start), replace(sampler, guide=exact.theta)
    problem = Problem(sampler, exact, start, none, free, exact.infinite, _decided(margins, exact))
    return problem if problem.exact else _checked(problem, solved)


def _independent_fit(sampler: ValuedSampler, offsets: Vector, free: Mask) -> Solution:
    """Fit the independent terms. If they diverge by themselves, those that bend the tail wait for the other terms."""
    margins, counts = sampler.margins, sampler.margins.observed[1]
    straight = np.array([role.growth in (0, 1) for role in sampler.design.roles])
    for used in (free, free & straight):
        start = level_start(counts, _plain_slopes(margins), offsets, used)
        try:
            found = maximise_counts(counts, sampler.names, start, used)
        except NoClearMaximum as stuck:
            error: EstimationError | None = divergence(sampler, stuck.theta) or stuck
        else:
            if (error := divergence(sampler, found.theta)) is None and not margins.overflows(found.theta):
                return found
        if not sampler.simulated.any():
            break
    raise error or DegenerateModelError(
        "The model's sum over all networks all but diverges: it gives weight to values many times the largest observed "
        "one. Use the reference Poisson with sum(pow=0.5), or a reference with a largest value."
    )


def _plain_slopes(margins: Margins) -> Vector:
    """Return the forms' coefficients at which the reference has about the observed mean."""
    forms, counts = margins.design.forms, margins.observed[1]
    slopes = np.zeros(len(counts.designs))
    if margins.reference.high is None and SUM in forms:
        mean = (counts.totals[:, forms.index(SUM)].sum() + 0.5) / counts.weights.sum()
        slopes[forms.index(SUM)] = np.log(mean if margins.reference.name == "Poisson" else mean / (1 + mean))
    return slopes


def _decided(margins: Margins, exact: Solution) -> int:
    """Count the observed pairs to which infinite coefficients leave just one value."""
    if not exact.infinite.any():
        return 0
    counts = margins.observed[1]
    left = counts.moments(counts.slopes(exact.theta), VANISHED / counts.weights).covariances
    return round(counts.weights[~left.any(axis=(1, 2))].sum())


def _checked(problem: Problem[ValuedSampler], solved: Mask) -> Problem[ValuedSampler]:
    """Refuse collinear terms, and give the coefficient -inf to each count that is observed at 0."""
    sampler, whole = problem.sampler, problem.sampler.design.whole
    counts = np.array([t.statistics.counts and (t.scale is None or t.scale.min() >= 0) for t in whole.owners])
    rising = counts & (whole.trends == 1) & ~sampler.design.independent & (sampler.design.zero == 0)
    problem = problem.ruling_out(problem.zero_counts(rising & problem.free))
    if sampler.size_is_fixed:
        limits = problem.at_limit(problem.free & sampler.design.independent)
        problem = problem.ruling_out(limits < 0).ruling_out(limits > 0, np.inf)
    problem.refuse_collinear(~solved)
    _require_asymmetry(sampler, problem.free)
    return problem


def _require_asymmetry(sampler: ValuedSampler, free: Mask) -> None:
    net = sampler.space.net
    if net.directed and any(term.call.name == "mutual" and free[term.start] for term in sampler.design.whole.terms):
        there, back = (ties[np.lexsort(ties.T)] for ties in (sampler.ties, sampler.ties[:, [1, 0, 2]]))
        if np.array_equal(there, back):
            raise EstimationError(
                "Every tie is returned with the same value, so reciprocity has no finite estimate. If the network is "
                "in effect undirected, symmetrise it; otherwise remove the reciprocity term."
            )
