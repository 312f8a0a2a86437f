"""The effects as RSiena's manual defines them, in matrix algebra that shares nothing with the package."""

from functools import partial

import numpy as np


def weighted(paths, decay):
    return np.exp(decay) * (1 - (1 - np.exp(-decay)) ** paths)


def per_friend(values, x):
    return values / np.maximum(x.sum(axis=1), 1)


def similarity(v, waves):
    """Centred on the mean over all pairs in the waves that start a period."""
    span, n = np.ptp(waves), len(v)
    starts = waves[:-1] if len(waves) > 1 else waves
    mean = np.mean([(1 - np.abs(w[:, None] - w) / span)[~np.eye(n, dtype=bool)] for w in starts])
    return 1 - np.abs(v[:, None] - v) / span - mean


STRUCTURE = {
    "density": lambda x: x.sum(axis=1),
    "recip": lambda x: (x * x.T).sum(axis=1),
    "transTrip": lambda x: (x * (x @ x)).sum(axis=1),
    "transRecTrip": lambda x: (x * x.T * (x @ x)).sum(axis=1),
    "cycle3": lambda x: np.diag(x @ x @ x),
    "transTies": lambda x: (x * (x @ x > 0)).sum(axis=1),
    "nbrDist2": lambda x: ((1 - x - np.eye(len(x))) * (x @ x > 0)).sum(axis=1),
    "gwespBB": lambda x: (x * weighted((x @ x).T, 0.69)).sum(axis=1),
    "inPop": lambda x: x @ x.sum(axis=0),
    "inPopSqrt": lambda x: x @ np.sqrt(x.sum(axis=0)),
    "outPop": lambda x: x @ x.sum(axis=1),
    "outPopSqrt": lambda x: x @ np.sqrt(x.sum(axis=1)),
    "outAct": lambda x: x.sum(axis=1) ** 2,
    "outActSqrt": lambda x: x.sum(axis=1) ** 1.5,
    "inAct": lambda x: x.sum(axis=1) * x.sum(axis=0),
    "inActSqrt": lambda x: x.sum(axis=1) * np.sqrt(x.sum(axis=0)),
    "outTrunc": lambda x: np.minimum(x.sum(axis=1), 1),
    "outTrunc(3)": lambda x: np.minimum(x.sum(axis=1), 3),
}
"""Each actor's objective."""

PAIRS = {
    "egoX": lambda v, waves: np.outer(v, np.ones(len(v))),
    "altX": lambda v, waves: np.outer(np.ones(len(v)), v),
    "egoSqX": lambda v, waves: np.outer(v**2, np.ones(len(v))),
    "altSqX": lambda v, waves: np.outer(np.ones(len(v)), v**2),
    "simX": similarity,
    "sameX": lambda v, waves: 1.0 * (v[:, None] == v),
    "egoXaltX": lambda v, waves: np.outer(v, v),
    "diffSqX": lambda v, waves: (v[:, None] - v) ** 2,
}
"""What each tie adds, given the centred values."""

BEHAVIOR = {
    "linear": lambda z, x, waves: z,
    "quad": lambda z, x, waves: z**2,
    "avSim": lambda z, x, waves: per_friend((x * similarity(z, waves)).sum(axis=1), x),
    "totSim": lambda z, x, waves: (x * similarity(z, waves)).sum(axis=1),
    "avAlt": lambda z, x, waves: z * per_friend(x @ z, x),
    "totAlt": lambda z, x, waves: z * (x @ z),
    "indeg": lambda z, x, waves: z * x.sum(axis=0),
    "outdeg": lambda z, x, waves: z * x.sum(axis=1),
}


def tie_gains(objective, x):
    """Return each actor's objective with each tie, less that without it."""
    gains = np.zeros(x.shape)
    for i, j in zip(*np.nonzero(1 - np.eye(len(x))), strict=True):
        with_tie, without = x.copy(), x.copy()
        with_tie[i, j], without[i, j] = 1, 0
        gains[i, j] = objective(with_tie)[i] - objective(without)[i]
    return gains


def step_gains(name, z, x, waves):
    """Return each actor's gain from a step down, none and a step up."""
    objective = partial(BEHAVIOR[name], x=x, waves=waves)
    moved = [[objective(z + step * own)[i] for step in (-1, 0, 1)] for i, own in enumerate(np.eye(len(z)))]
    return moved - objective(z)[:, None]


def matrix(net):
    x = np.zeros((net.n_nodes, net.n_nodes))
    x[tuple(net.pairs.T)] = 1
    return x
