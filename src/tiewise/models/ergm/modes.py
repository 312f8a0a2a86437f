"""Look for a far denser or emptier mode that holds more probability than the one around the data.

Chains started at the data can stay there for longer than any run, though the model all but rules it out.
"""

from dataclasses import replace

import numpy as np
from scipy.special import logsumexp

from tiewise.engine.random import generator
from tiewise.errors import EstimationError
from tiewise.models.discrete import HUGE, Vector
from tiewise.models.ergm.constraints import row_degrees
from tiewise.models.ergm.ensemble import Draws, Ensemble, RanAway, runaway_bounds, walk
from tiewise.models.ergm.law import Law
from tiewise.models.ergm.loglik import log_likelihood
from tiewise.models.ergm.problem import Problem
from tiewise.network import pairs as sets
from tiewise.network.pairs import Pairs, no_pairs

_FINEST = 1.0
"""The smallest error to which a mode is weighed, in log-odds."""


def check_modes(problem: Problem, law: Law, draws: Draws, chains: Ensemble, reach: float) -> None:
    """Raise RanAway if a chain from a distant start stays in a likelier mode, past ``reach`` standard deviations.

    The law's ``centre`` must be the data's statistics.
    """
    space, fixed = law.space, len(law.space.fixed_ties)
    if space.constraints.fixed:
        return
    middle, spread = draws.ties.mean() - fixed, draws.ties.std()
    low, high = int(middle - reach * spread), int(middle + reach * spread) + 1
    dense = _planted(law)
    ceiling = max(2 * len(dense), runaway_bounds(space)[1])
    starts = [(no_pairs(), (0, low))] * (low > 0) + [(dense, (high, ceiling))] * (len(dense) > high)
    steps = int(max(4 * chains.memory, 20 * space.sweep))
    units = [(law, ties, (*chains.path, 0, k), 2, steps, bounds) for k, (ties, bounds) in enumerate(starts)]
    for series, ties in chains.runner.map(walk, units, small=space.sweep < 500):
        if low <= len(ties) <= high:
            continue
        log_odds = 0.0 if len(ties) > ceiling else _log_odds(problem, law, ties, draws, chains)
        if log_odds >= 0:
            raise RanAway(law.theta, series[-1, :-1], fixed + len(ties), log_odds)


def _log_odds(problem: Problem, law: Law, far: Pairs, draws: Draws, chains: Ensemble) -> float:
    """Weigh the mode of a far graph against the data's. Return log-odds that it has at least, or a negative number.

    A mode's log-mass is its graphs' log-weight plus their entropy. The pseudo-likelihood understates that entropy, and
    the data's log-likelihood tells by how much. The dyadic model's bounds it, so it is sampled only where that matters.
    A simpler far mode has fewer ties and weaker dependence among them, so its shortfall falls as the square.
    """
    (far_weight, far_entropy), (weight, entropy) = _mode(law, far), _mode(law, chains.latest_ties())
    likeliest = far_weight + far_entropy - weight - entropy
    if problem.reference is None:
        return min(likeliest, 0.0)
    whole = law.space.n_pairs / problem.n_observed

    def given(loglik: float) -> float:
        understated = float(_finite(law.theta) @ law.centre) - whole * loglik - weight - entropy
        return likeliest - understated * max(1 - (far_entropy / entropy) ** 2, 0)

    if (least := given(problem.reference.loglik)) >= 0 or likeliest < 0:
        return least
    error = max((likeliest - least) / 1000, _FINEST)
    try:
        loglik = _local_loglik(problem, law, draws, chains, error)
        while error > _FINEST and abs(given(loglik)) < 3 * error:
            error = max(error / 3, _FINEST)
            loglik = _local_loglik(problem, law, draws, chains, error)
    except EstimationError:  # chains run away on the path too
        return 0.0
    return given(loglik) if given(loglik) < 0 else max(given(loglik - 2 * error), 0)


def _local_loglik(problem: Problem, law: Law, draws: Draws, chains: Ensemble, error: float) -> float:
    """Return the log-likelihood as if the data's mode were the only one. A taper keeps the path's chains in it."""
    trace = draws.series.reshape(-1, len(law.theta)) - law.centre
    spread = (trace**2).mean(axis=0) * problem.free
    added = np.divide(0.25, spread, out=np.zeros(len(spread)), where=spread > 0)
    held = replace(law, taper=added + law.taper if len(law.taper) else added)
    loglik = log_likelihood(problem, held, trace, chains.memory, chains.path[0], chains.runner, error)[0]
    return loglik + float(logsumexp(-(trace**2) @ added, b=1 / len(trace)))


def _finite(theta: Vector) -> Vector:
    return np.where(np.abs(theta) < HUGE / 1e3, theta, 0)


def _mode(law: Law, free_ties: Pairs) -> tuple[float, float]:
    """Return a graph's log-weight, and its negative log pseudo-likelihood."""
    space, rng = law.space, generator(0)
    ties = np.concatenate([space.fixed_ties, free_ties])
    rate = min(20, 2e6 / space.kinds.sizes.sum() / (10 + len(law.theta)))
    others = sets.orient(space.kinds.darts(rng.poisson(rate * space.kinds.sizes), rng), space.net.directed)
    others = sets.without(others[space.is_free(others)], sets.canonical(ties, directed=True))
    statistics = space.design.statistics(ties)
    weight, slope = _finite(law.theta) @ statistics, law.theta
    if len(law.taper):
        gap = statistics - law.centre
        weight, slope = weight - law.taper @ gap**2, slope - 2 * law.taper * gap
    tied, untied = (space.design.rows(pairs, ties) @ slope for pairs in (free_ties, others))
    return float(weight), np.logaddexp(0, -tied).sum() + np.logaddexp(0, untied).sum() / rate + 1e-9


def _planted(law: Law) -> Pairs:
    """Return the observed ties with a clique among the best-tied nodes of one group, as far as the space allows."""
    space, net = law.space, law.space.net
    degrees = np.bincount(net.pairs.ravel(), minlength=net.n_nodes)
    group = np.flatnonzero(net.group_codes == np.bincount(net.group_codes).argmax())
    size = int(min(max(60, (2 * space.sweep) ** 0.5), 200))
    nodes = group[np.argsort(-degrees[group], kind="stable")]
    if net.two_mode:
        nodes = np.concatenate([nodes[nodes < net.first_mode][: size // 2], nodes[nodes >= net.first_mode]])
    tails, heads = np.meshgrid(nodes[:size], nodes[:size])
    clique = sets.canonical(np.column_stack([tails[tails != heads], heads[tails != heads]]), net.directed)
    clique = space.listed if space.only else clique[space.is_free(clique)]
    ties = sets.union(
        space.free_ties, clique[space.kinds.log_odds(law.theta, False)[space.kinds.of(clique)] > -HUGE / 1e3]
    )
    caps = space.constraints.caps
    over = len(caps) and (row_degrees(net, np.concatenate([ties, space.fixed_ties])) > caps).any()
    return space.free_ties if over else ties
