"""Look for a far denser or emptier mode that holds more probability than the one around the data.

Chains started at the data can stay there for longer than any run, though the model all but rules it out.
"""

import numpy as np
from scipy.special import entr

from tiewise.models.discrete import HUGE
from tiewise.models.ergm.chain import Law
from tiewise.models.ergm.constraints import row_degrees
from tiewise.models.ergm.ensemble import Draws, Ensemble, RanAway, runaway_bounds, walk
from tiewise.models.ergm.problem import Problem
from tiewise.models.ergm.space import Space
from tiewise.network import pairs as sets
from tiewise.network.pairs import Pairs, no_pairs


def check_modes(problem: Problem, law: Law, draws: Draws, chains: Ensemble) -> None:
    """Raise RanAway if the draws avoid the observed number of ties, or if a distant start finds a likelier mode."""
    space, fixed = law.space, len(law.space.fixed_ties)
    if space.constraints.fixed:
        return
    middle, spread = draws.ties.mean() - fixed, draws.ties.std()
    low, high = int(middle - 3 * spread), int(middle + 3 * spread) + 1
    dense = _planted(law)
    ceiling = max(2 * len(dense), runaway_bounds(space)[1])
    starts = [(no_pairs(), (0, low))] * (low > 0) + [(dense, (high, ceiling))] * (len(dense) > high)
    steps = int(max(4 * chains.memory, 20 * space.sweep))
    units = [(law, ties, (*chains.path, 0, k), 2, steps, bounds) for k, (ties, bounds) in enumerate(starts)]
    for series, ties in chains.runner.map(walk, units, small=space.sweep < 500):
        if not low <= len(ties) <= high:
            gain = np.where(np.abs(law.theta) < HUGE / 1e3, law.theta, 0) @ (
                series[-1, :-1] - draws.series.mean((0, 1))
            )
            if len(ties) > ceiling or gain + _entropy(space, len(ties)) > _entropy(space, middle):
                raise RanAway(law.theta, series[-1, :-1], fixed + len(ties))


def _entropy(space: Space, ties: float) -> float:
    """Return about the log of the number of graphs with this many free ties."""
    density = ties / space.n_pairs
    return float(space.n_pairs * (entr(density) + entr(1 - density)))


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
