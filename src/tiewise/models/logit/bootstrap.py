"""Bootstraps of a pseudo-likelihood fit: from its ERGM (Schmid and Desmarais, 2017), and over waves."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from tiewise.engine import progress
from tiewise.engine.arrays import Vector
from tiewise.engine.random import generator
from tiewise.engine.scientific import Sparse, sparse
from tiewise.engine.work import Runner, split
from tiewise.errors import EstimationError, InputError
from tiewise.estimation.exact import Choices, Solution, maximise
from tiewise.models.random.ergm import ERGM
from tiewise.models.rows import Rows, known_rows
from tiewise.network import Network
from tiewise.network.pairs import Pairs, canonical
from tiewise.network.transitions import STEP
from tiewise.terms.design import Design

DRAWS, RESAMPLES = 200, 500
"""By default: networks from the ERGM, and resamples of the waves, which cost less."""
_LEAST_USABLE = 0.9
"""The share of refits that must succeed. Without more of them, the spread of the rest would be too small."""
ENOUGH_WAVES = 8
"""With fewer modelled waves, the spread of their refits is too uncertain to give useful intervals."""
_RESAMPLING = 1 << 21  # the path of the streams that choose waves


def covariance(
    design: Design, formula: str, solution: Solution, draws: int, seed: int, runner: Runner
) -> tuple[Vector, str]:
    """Return the covariance of refits to networks from the matching ERGM, and its name."""
    model = ERGM(design.net, formula, solution.theta)
    refits = np.array(model.measure(partial(_refit, design, solution, seed), draws, seed, runner))
    usable = refits[np.isfinite(refits).all(axis=1)]
    if len(usable) < _LEAST_USABLE * draws:
        raise EstimationError(
            f"Only {len(usable)} of {draws} networks from the matching ERGM could be refitted, so that model is nearly "
            "degenerate and the bootstrap fails. Use the default se='robust'."
        )
    kind = f"parametric bootstrap, from {len(usable)} of {draws} networks of the matching ERGM"
    return np.atleast_2d(np.cov(usable, rowvar=False)), kind


def _refit(design: Design, fit: Solution, seed: int, ties: Pairs) -> Vector:
    net = design.net
    design = replace(design, net=replace(net, pairs=net.unseen.removed_from(canonical(ties, net.directed))))
    try:
        return known_rows(design, seed).fit(design.names, fit.theta, fit.free).coef[fit.free]
    except (EstimationError, InputError):
        return np.full(fit.free.sum(), np.nan)


def n_waves(net: Network) -> int:
    """Return the number of modelled waves, or 0 if the network is not of waves."""
    return net.node_table[STEP].nunique() if STEP in net.node_table else 0


def over_waves(
    design: Design, rows: Rows, fit: Solution, draws: int, seed: int, runner: Runner
) -> tuple[Vector, Vector, str]:
    """Refit to waves drawn with replacement (Leifeld et al., 2018). Return the refits, a covariance and its name."""
    pooled, kind = rows.pooled()
    waves, wave = np.unique(design.net.numbers(STEP)[rows.pairs[:, 0]], return_inverse=True)
    if len(waves) < 2:
        raise InputError("A bootstrap over waves needs several modelled waves. Use the default se='robust'.")
    by_wave = sparse.csr_array((rows.weights, (kind, wave)))
    times = generator(seed, _RESAMPLING).multinomial(len(waves), np.full(len(waves), 1 / len(waves)), draws)
    batches = np.array_split(times, len(split(draws)))
    refits = np.concatenate(runner.map(_refits, [(pooled, by_wave, each, design.names, fit) for each in batches]))
    usable = refits[np.isfinite(refits).all(axis=1)]
    if len(usable) < _LEAST_USABLE * draws:
        raise EstimationError(
            f"Only {len(usable)} of {draws} resampled series could be refitted, so some term rests on very few waves "
            "and the bootstrap fails. Use tiewise.logit(panel, formula), or maximum likelihood."
        )
    cov = np.atleast_2d(np.cov(usable, rowvar=False)) * len(waves) / (len(waves) - 1)
    return usable, cov, f"bootstrap over {len(waves)} waves, from {len(usable)} of {draws} refits"


def _refits(pooled: Rows, by_wave: Sparse, times: Vector, names: list[str], fit: Solution) -> Vector:
    """The unit of work. A row of ``times`` says how often each wave was drawn."""
    found = np.full((len(times), fit.free.sum()), np.nan)
    for row, drawn in zip(found, times, strict=True):
        progress.check()
        used = np.flatnonzero(weights := by_wave @ drawn)
        with suppress(EstimationError):
            choices = Choices.binary(pooled.x[used], pooled.tied[used], weights[used])
            row[:] = maximise(choices, names, fit.theta, fit.free).coef[fit.free]
    return found
