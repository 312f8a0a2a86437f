"""Look for a far denser or emptier mode that holds more probability than the one around the data.

Chains started at the data can stay there for longer than any run, though the model all but rules it out.
"""

import numpy as np

from tiewise.engine.random import generator
from tiewise.models.discrete import HUGE
from tiewise.models.ergm.constraints import row_degrees
from tiewise.models.ergm.ensemble import Draws, Ensemble, RanAway, runaway_bounds, walk
from tiewise.models.ergm.law import Law
from tiewise.network import pairs as sets
from tiewise.network.pairs import Pairs, no_pairs


def check_modes(law: Law, draws: Draws, chains: Ensemble, reach: float) -> None:
    """Raise RanAway if a chain from a distant start stays in a likelier mode, past ``reach`` standard deviations."""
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
        typical = walk(law, space.free_ties, (*chains.path, 0, 2), 1, steps, (0, ceiling))[1]
        log_odds = 0.0 if len(ties) > ceiling else _log_mass(law, ties) - _log_mass(law, typical)
        if log_odds >= 0:
            raise RanAway(law.theta, series[-1, :-1], fixed + len(ties), log_odds)


def _log_mass(law: Law, free_ties: Pairs) -> float:
    """Return about the log of the total weight of a graph's mode: its own weight over its pseudo-likelihood."""
    space, rng = law.space, generator(0)
    ties, theta = np.concatenate([space.fixed_ties, free_ties]), np.where(np.abs(law.theta) < HUGE / 1e3, law.theta, 0)
    rate = min(20, 2e6 / space.kinds.sizes.sum() / (10 + len(theta)))
    others = sets.orient(space.kinds.darts(rng.poisson(rate * space.kinds.sizes), rng), space.net.directed)
    others = sets.without(others[space.is_free(others)], sets.canonical(ties, directed=True))
    statistics = space.design.statistics(ties)
    weight, slope = theta @ statistics, law.theta
    if len(law.taper):
        gap = statistics - law.centre
        weight, slope = weight - law.taper @ gap**2, slope - 2 * law.taper * gap
    tied, untied = (space.design.rows(pairs, ties) @ slope for pairs in (free_ties, others))
    return float(weight + np.logaddexp(0, -tied).sum() + np.logaddexp(0, untied).sum() / rate)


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
