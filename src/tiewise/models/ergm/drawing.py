"""Draw graphs from a law: directly where dyads are independent, and otherwise from a chain."""

from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp

from tiewise.engine.random import generator, stream
from tiewise.errors import DegenerateModelError, InputError
from tiewise.models.ergm.chain import Walker
from tiewise.models.ergm.law import Law
from tiewise.models.ergm.series import correlation_time
from tiewise.network import pairs as sets
from tiewise.network.pairs import Pairs

MAX_TIES = 30_000_000
_TOO_DENSE = f"At these coefficients networks have more than the limit of {MAX_TIES:,} ties. Lower the coefficients."


def is_direct(law: Law) -> bool:
    """Say whether the law's graphs can be drawn without a chain."""
    space = law.space
    masked = len(space.listed) or not space.kinds.open.all()
    linked = space.constraints.dependent or len(law.taper) or (masked and space.kinds.reciprocal.any())
    return not (space.simulated.any() or space.kinds.left_out or space.only or linked)


def direct_draws(law: Law, count: int, seed: int, unit: int) -> Iterator[Pairs]:
    """Throw a Poisson number of darts at each kind of dyad: those that are hit are an exact Bernoulli sample."""
    space, kinds, rng = law.space, law.space.kinds, generator(seed, unit)
    lone, both = kinds.log_odds(law.theta, False), bool(kinds.reciprocal.any())
    scores = lone[:, None]
    if both:
        back = lone[kinds.of(kinds.examples[:, ::-1])]
        scores = np.column_stack([lone, back, lone + back + kinds.log_odds(law.theta, True)])
    tied = logsumexp(scores, axis=1)
    shares = np.cumsum(np.exp(scores - tied[:, None]), axis=1)
    rates = np.logaddexp(0, np.minimum(tied, 40)) * kinds.sizes * kinds.open / (1 + both)
    if rates.sum() > 2 * MAX_TIES:
        raise InputError(_TOO_DENSE)
    for _ in range(count):
        ties = sets.canonical(kinds.darts(rng.poisson(rates), rng), space.net.directed and not both)
        if both:
            state = (rng.random(len(ties))[:, None] > shares[kinds.of(ties), :2]).sum(axis=1)
            ties = np.concatenate([ties[state != 1], ties[state != 0, ::-1]])
        yield np.concatenate([space.fixed_ties, sets.without(ties, space.listed)])


def chain_draws(law: Law, start: Pairs, memory: float, count: int, seed: int, unit: int) -> Iterator[Pairs]:
    """Yield graphs at least a correlation time apart, after three such gaps from the start."""
    walker = Walker(law, start, stream(seed, unit), (0, MAX_TIES))
    gap = int(max(memory, 8 * len(start) + 200))
    for draw in range(count):
        _run(walker, 1 if draw else 3, gap)
        yield walker.ties


def warm_up(law: Law) -> tuple[Pairs, float]:
    """Run a chain until its second half has no drift. Return its free ties, and its correlation time in steps."""
    walker = Walker(law, law.space.free_ties, stream(0), (0, MAX_TIES))
    interval, series = max(law.space.sweep, law.space.net.n_nodes) // 8 + 10, np.zeros((0, len(law.theta) + 1))
    while True:
        large = len(walker.ties) > 20_000
        most = 256 if large else 1024
        if len(series) >= most:
            series, interval = series[1::2], 2 * interval
        series = np.concatenate([series, _run(walker, most // 4, interval)])
        kept, sweep = series[None, len(series) // 2 :], 2 * len(walker.ties) + 20
        time = correlation_time(kept).max()
        settled = kept.shape[1] >= (10 if large else 40) * time and len(series) * interval >= 20 * sweep
        if settled:
            return walker.free_ties, float(time * interval)
        if len(series) * interval > max(4e8, 2000 * sweep):
            raise DegenerateModelError(
                "At these coefficients the chain does not settle, so the model is degenerate or close to it. "
                "Use geometrically weighted terms, or weaker dependence."
            )


def _run(walker: Walker, count: int, interval: int) -> np.ndarray:
    series = walker.run(count, interval)
    if walker.ran_away:
        raise DegenerateModelError(_TOO_DENSE)
    return series
