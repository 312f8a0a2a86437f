"""The effects as RSiena's manual defines them, in matrix algebra that shares nothing with the package.

A network ``x`` is a square matrix of all nodes, the actors first. The arguments follow it, as in a formula.
"""

from typing import NamedTuple

import numpy as np


class Trait(NamedTuple):
    v: np.ndarray
    """Centred."""
    sim: np.ndarray
    same: np.ndarray
    pace: np.ndarray


class Pairs(NamedTuple):
    """A dyadic covariate or another network, with its matrices in all waves."""

    w: np.ndarray
    centred: np.ndarray
    waves: list
    n_senders: int
    n_receivers: int


def out(x):
    return x.sum(axis=1)


def into(x):
    return x.sum(axis=0)


def apart(x):
    return x * (1 - np.eye(len(x)))


def ratio(top, bottom):
    return top / np.where(bottom == 0, np.inf, bottom)


def root(x, p):
    return np.sqrt(x) if p == 2 else x


def by_ego(values):
    return np.outer(values, np.ones(len(values)))


def by_alter(values):
    return by_ego(values).T


def weighted(paths, decay):
    return np.exp(decay) * (1 - (1 - np.exp(-decay)) ** paths)


def similarity(v, waves):
    """Centred on the mean over all pairs in the waves that start a period."""
    span, n = np.ptp(waves), waves.shape[1]
    starts = waves[:-1] if len(waves) > 1 else waves
    mean = np.mean([(1 - np.abs(w[:, None] - w) / span)[~np.eye(n, dtype=bool)] for w in starts])
    return 1 - np.abs(v[:, None] - v) / span - mean


def disagreement(x):
    """For each pair, the number of third actors whom just one of them names."""
    return (np.abs(x[:, None] - x[None]) * apart(x * 0 + 1)[:, None] * apart(x * 0 + 1)[None]).sum(axis=2)


def balance(x, first):
    n = len(x)
    return out(x * (apart(disagreement(first)).sum() / n / (n - 1) - disagreement(x)))


def dense_triads(x, least):
    both, others = x + x.T, apart(x * 0 + 1)
    return out(x * ((both[:, :, None] + both[:, None] + both[None] >= least) * others[:, None] * others).sum(axis=2))


def four_cycles(x, p, same=1):
    shared = apart(x @ x.T)
    return root(out(same * shared * (shared - 1) / 2), p)


def centred_degree(degree, w, n, p):
    mean = np.mean([x.sum() for x in w.waves]) / n
    return root(degree, p) - root(mean, p) if p else np.log(np.maximum(degree, 1) / mean)


def shared_to(x, w, p):
    """RSiena takes the mean number of shared choices per pair of alters."""
    mean = np.mean([apart(y @ y.T).sum() for y in w.waves]) / w.n_receivers / (w.n_receivers - 1)
    return apart(root(w.w @ w.w.T, 2 - p % 2) - (p > 2) * root(mean, 2 - p % 2)) @ x


OBJECTIVES = {
    "density": out,
    "recip": lambda x: out(x * x.T),
    "between": lambda x: out(x * (x.T @ apart(1 - x))),
    "balance": balance,
    "transTrip": lambda x: out(x * (x @ x)),
    "transMedTrip": lambda x: out(x * (x.T @ x)),
    "transRecTrip": lambda x: out(x * x.T * (x @ x)),
    "cycle3": lambda x: np.diag(x @ x @ x),
    "transTies": lambda x: out(x * (x @ x > 0)),
    "denseTriads": dense_triads,
    "nbrDist2": lambda x: out(apart(1 - x) * (x @ x > 0)),
    "nbrDist2twice": lambda x: out(apart(1 - x) * (x @ x > 1)),
    "gwdspFF": lambda x, decay: out(apart(weighted(x @ x, decay))),
    "gwdspFB": lambda x, decay: out(apart(weighted(x @ x.T, decay))),
    "cycle4": four_cycles,
    "sharedPop": four_cycles,
    "inPop": lambda x: x @ into(x),
    "inPopSqrt": lambda x: x @ np.sqrt(into(x)),
    "outPop": lambda x, _: x @ out(x),
    "outPopSqrt": lambda x, _: x @ np.sqrt(out(x)),
    "reciPop": lambda x: x @ out(x * x.T),
    "outAct": lambda x: out(x) ** 2,
    "outActSqrt": lambda x: out(x) ** 1.5,
    "inAct": lambda x, _: out(x) * into(x),
    "inActSqrt": lambda x, _: out(x) * np.sqrt(into(x)),
    "reciAct": lambda x, p: out(x) * root(out(x * x.T), p),
    "degPlus": lambda x, p: x @ root(into(x), p) + out(x) * root(out(x), p),
    "outTrunc": lambda x, c: np.minimum(out(x), c),
    "outMore": lambda x, c: np.maximum(out(x) - c, 0),
    "outInv": lambda x, c: 1 / (out(x) + c),
    "outIso": lambda x: 1 * (out(x) == 0),
    "isolateNet": lambda x: 1 * (out(x) + into(x) == 0),
    "antiInIso": lambda x: np.full(len(x), (into(x) > 0).sum()),
    "antiIso": lambda x: (1 - np.eye(len(x))) @ ((into(x) > 0) & (out(x) == 0)),
    "outOutAss": lambda x, p: root(out(x), p) * (x @ root(out(x), p)),
    "outInAss": lambda x, p: root(out(x), p) * (x @ root(into(x), p)),
    "inOutAss": lambda x, p: root(into(x), p) * (x @ root(out(x), p)),
    "inInAss": lambda x, p: root(into(x), p) * (x @ root(into(x), p)),
    "transTripX": lambda x, a: out(x * (x * a.v @ x)),
    "sameXTransTrip": lambda x, a: out(x * a.same * (x @ x)),
    "homXTransTrip": lambda x, a: out(x * a.same * (x * a.same @ x)),
    "jumpXTransTrip": lambda x, a: out(x * (1 - a.same) * (x * a.same @ x)),
    "sameXInPop": lambda x, a, p: out(x * root(a.same @ x, p)),
    "diffXInPop": lambda x, a, p: out(x * root((1 - a.same) @ x, p)),
    "sameXCycle4": lambda x, a, p: four_cycles(x, p, a.same),
    "XWX": lambda x, w: out(x * (x @ w.w)),
    "cl.XWX": lambda x, w: out(x * (x @ w.w)),
    "sharedTo": lambda x, w, p: out(x * shared_to(x, w, p)),
}
"""Each actor's objective. The mean on which balance is centred comes from the ``first`` wave."""

WEIGHTS = {
    "Jout": lambda x: ratio(x @ x.T, by_ego(out(x)) + out(x) - x @ x.T),
    "Jin": lambda x: ratio(x.T @ x, by_ego(into(x)) + into(x) - x.T @ x),
    "transTrip1": lambda x: x @ x,
    "transTrip2": lambda x: x @ x.T,
    "transTriads": lambda x: x @ x,
    "gwesp": lambda x, decay: weighted(x @ x, decay),
    "gwespFF": lambda x, decay: weighted(x @ x, decay),
    "gwespBB": lambda x, decay: weighted(x.T @ x.T, decay),
    "gwespFB": lambda x, decay: weighted(x @ x.T, decay),
    "gwespBF": lambda x, decay: weighted(x.T @ x, decay),
    "gwespRR": lambda x, decay: weighted((x * x.T) @ (x * x.T), decay),
    "egoX": lambda x, a: by_ego(a.v),
    "altX": lambda x, a: by_alter(a.v),
    "egoSqX": lambda x, a: by_ego(a.v**2),
    "altSqX": lambda x, a: by_alter(a.v**2),
    "egoPlusAltX": lambda x, a: by_ego(a.v) + a.v,
    "simX": lambda x, a: a.sim,
    "sameX": lambda x, a: a.same,
    "unequalX": lambda x, a: 1 - a.same,
    "egoXaltX": lambda x, a: np.outer(a.v, a.v),
    "diffX": lambda x, a: a.v - by_ego(a.v),
    "absDiffX": lambda x, a: np.abs(a.v - by_ego(a.v)),
    "diffSqX": lambda x, a: (a.v - by_ego(a.v)) ** 2,
    "higher": lambda x, a: (by_ego(a.v) > a.v) + a.same / 2,
    "simRecipX": lambda x, a: a.sim * x.T,
    "sameXRecip": lambda x, a: a.same * x.T,
    "X": lambda x, w: w.centred,
    "XRecip": lambda x, w: w.centred * x.T,
    "WWX": lambda x, w: w.w @ w.w,
    "WXX": lambda x, w: w.w @ x,
    "crprod": lambda x, w: w.w,
    "crprodRecip": lambda x, w: w.w.T,
    "crprodMutual": lambda x, w: w.w * w.w.T,
    "inPopIntn": lambda x, w, p: by_alter(centred_degree(into(w.w), w, w.n_receivers, p)),
    "outPopIntn": lambda x, w, p: by_alter(centred_degree(out(w.w), w, w.n_senders, p)),
    "inActIntn": lambda x, w, p: by_ego(centred_degree(into(w.w), w, w.n_receivers, p)),
    "outActIntn": lambda x, w, p: by_ego(centred_degree(out(w.w), w, w.n_senders, p)),
    "from": lambda x, w, p: root(w.w @ w.w.T, p),
    "to": lambda x, w, p: 1 * (w.w @ x > 0) if p == 3 else root(w.w @ x, p),
    "closure": lambda x, w: w.w @ w.w,
    "cyClosure": lambda x, w: w.w.T @ w.w.T,
    "sharedIn": lambda x, w: w.w.T @ w.w,
}
"""What each tie adds by itself. For some, such as gwespFF, the manual leaves out what it adds to ego's other ties."""


def mean_of(x, values):
    return ratio(out(x * values), out(x))


def at_two(x, y, v):
    """The mean over ego's ties in x of the mean value among the others to whom the alter is tied in y."""
    return mean_of(x, ratio(y @ v - y.T * by_ego(v), out(y) - y.T))


def attraction(x, z, side):
    return mean_of(x, np.where(side * (z.v - by_ego(z.v)) > 0, z.sim + 1 - np.diag(z.sim)[0], 1))


BEHAVIOR = {
    "linear": lambda x, z: z.v,
    "quad": lambda x, z: z.v**2,
    "effFrom": lambda x, z, a: z.v * a.v,
    "indeg": lambda x, z: z.v * into(x),
    "outdeg": lambda x, z: z.v * out(x),
    "isolate": lambda x, z: z.v * (into(x) == 0),
    "outIsolate": lambda x, z: z.v * (out(x) == 0),
    "popAlt": lambda x, z: z.v * mean_of(x, into(x)),
    "avXAlt": lambda x, z, a: z.v * mean_of(x, a.v),
    "totXAlt": lambda x, z, a: z.v * (x @ a.v),
    "avXInAlt": lambda x, z, a: z.v * mean_of(x.T, a.v),
    "avXAltDist2": lambda x, z, a: z.v * at_two(x, x, a.v),
    "avXInAltDist2": lambda x, z, a: z.v * at_two(x, x.T, a.v),
    "avWAlt": lambda x, z, w: z.v * mean_of(x, w.centred),
    "avSim": lambda x, z: mean_of(x, z.sim),
    "totSim": lambda x, z: out(x * z.sim),
    "avSimRecip": lambda x, z: mean_of(x * x.T, z.sim),
    "totSimRecip": lambda x, z: out(x * x.T * z.sim),
    "avInSim": lambda x, z: mean_of(x.T, z.sim),
    "avSimPopAlt": lambda x, z: mean_of(x, z.sim * into(x)),
    "avSimW": lambda x, z, w, p: mean_of(x * w.centred, z.sim) if p == 2 else mean_of(x, w.centred * z.sim),
    "avAttHigher": lambda x, z: attraction(x, z, 1),
    "avAttLower": lambda x, z: attraction(x, z, -1),
    "avAlt": lambda x, z: z.v * mean_of(x, z.v),
    "totAlt": lambda x, z: z.v * (x @ z.v),
    "avRecAlt": lambda x, z: z.v * mean_of(x * x.T, z.v),
    "avInAlt": lambda x, z: z.v * mean_of(x.T, z.v),
    "totInAlt": lambda x, z: z.v * (x.T @ z.v),
    "avAltDist2": lambda x, z: z.v * at_two(x, x, z.v),
    "avInAltDist2": lambda x, z: z.v * at_two(x, x.T, z.v),
    "totInAltDist2": lambda x, z: z.v * (apart(x @ x.T) @ z.v),
}
"""Each actor's objective, given the behaviour z."""


def exposure(x, z, p, weights=1):
    """Fewer adopters than the size of p count as none, and for a negative p, more count as that many."""
    return (x @ (z.pace > 0) >= abs(p)) * (-p if p < 0 else x @ (z.pace * weights))


PACES = {
    "RateX": lambda x, z, a: a.pace,
    "outRate": lambda x, z: out(x),
    "outRateLog": lambda x, z: np.log(out(x) + 1),
    "outRateInv": lambda x, z: 1 / (out(x) + 1),
    "inRate": lambda x, z: into(x),
    "inRateLog": lambda x, z: np.log(into(x) + 1),
    "recipRate": lambda x, z: out(x * x.T),
    "totExposure": exposure,
    "avExposure": lambda x, z, p: ratio(exposure(x, z, p), out(x)),
    "susceptAvIn": lambda x, z, p: into(x) * ratio(exposure(x, z, p), out(x)),
    "susceptAvCovar": lambda x, z, a, p: a.v * ratio(exposure(x, z, p), out(x)),
    "infectIn": lambda x, z, p: exposure(x, z, p, into(x)),
    "infectOut": lambda x, z, p: exposure(x, z, p, out(x)),
    "infectDeg": lambda x, z, p: exposure(x, z, p, out(x)),
    "infectCovar": lambda x, z, a, p: exposure(x, z, p, a.v),
}
"""What each actor adds to the log of the rate."""


def tie_gains(name, x, *arguments, pairs=None):
    """Return what each tie, or each of some ``pairs``, adds to its sender's objective."""
    if name in WEIGHTS:
        return WEIGHTS[name](x, *arguments)
    gains, arguments = np.zeros(x.shape), [x] if name == "balance" else arguments
    for i, j in np.argwhere(apart(x * 0 + 1) if pairs is None else pairs):
        with_tie, without = x.copy(), x.copy()
        with_tie[i, j], without[i, j] = 1, 0
        gains[i, j] = OBJECTIVES[name](with_tie, *arguments)[i] - OBJECTIVES[name](without, *arguments)[i]
    return gains


def step_gains(name, x, z, waves, *arguments):
    """Return each actor's gain from a step down, none and a step up in the centred values z."""
    span, centre = np.ptp(waves), similarity(z, waves)[0, 0]

    def objective(v):
        return BEHAVIOR[name](x, Trait(v, centre - np.abs(v[:, None] - v) / span, None, None), *arguments)

    moved = [[objective(z + step * own)[i] for step in (-1, 0, 1)] for i, own in enumerate(np.eye(len(z)))]
    return moved - objective(z)[:, None]


def matrix(net, n=None):
    x = np.zeros((n or net.n_nodes,) * 2)
    x[tuple(net.pairs.T)] = 1
    return np.maximum(x, x.T) if net.kind == "undirected" else x
