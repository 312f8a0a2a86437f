"""Every graph on a few nodes, for checking samplers and likelihoods against exact sums."""

from itertools import product

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.network.masks import exists


def tiny(n, ties, directed, **fields):
    nodes = pd.DataFrame(
        {"sex": list("abbaabab")[:n], "age": [1.0, 3, 2, 7, 4, 4, 6, 5][:n], "room": [0, 0, 1, 0, 1, 1, 0, 1][:n]}
    )
    masks = {k: np.array(sorted(v), np.int32) if isinstance(v, list) else v for k, v in fields.items()}
    return tw.Network(nodes, np.array(sorted(ties), np.int32).reshape(-1, 2), directed, **masks)


def all_graphs(net, keep=lambda ties: True):
    """Return the ties of every graph that honours the network's masks, and that ``keep`` accepts."""
    pairs = [(i, j) for i in range(net.n_nodes) for j in range(net.n_nodes) if i < j or (net.directed and i != j)]
    pairs = np.array(pairs, np.int32)
    masked = {tuple(pair) for pair in [*net.impossible, *net.forced]}
    free = np.array([pair for pair in pairs[exists(net, pairs)] if tuple(pair) not in masked])
    graphs = (np.concatenate([net.forced, free[list(bits)]]) for bits in product([False, True], repeat=len(free)))
    return [ties for ties in graphs if keep(ties)]


def key(ties):
    return frozenset(map(tuple, ties.tolist()))


def statistics(net, formula, graphs):
    """Return the statistics of many graphs from matrix formulas, which share nothing with the sampler."""
    y = np.zeros((len(graphs), net.n_nodes, net.n_nodes))
    y[np.repeat(np.arange(len(graphs)), list(map(len, graphs))), *np.concatenate(graphs).T] = 1
    back = y.transpose(0, 2, 1)
    full, age, sex = y if net.directed else y + back, net.numbers("age"), net.categories("sex")[0]
    paths = full @ full
    cells = {
        "edges": y,
        "nodematch('sex')": y * (sex[:, None] == sex),
        "nodeofactor('sex')": y * sex[:, None],
        "nodeicov('age')": y * age,
        "b2cov('age')": y * age,
        "b1cov('age')": y * age[:, None],
        "absdiff('age')": y * np.abs(age[:, None] - age),
        "mutual": y * back / 2,
        "mutual('age')": y * back / 2 * (age[:, None] == age),
        "asymmetric": y * (1 - back),
        "triangle": y * paths / 3,
        "ttriple": y * paths,
        "gwesp(0.5, fixed=TRUE)": y * np.exp(0.5) * (1 - (1 - np.exp(-0.5)) ** paths),
        "cycle(4)": np.triu(paths * (paths - 1), 1) / 4,
        "isolates": (full.sum(axis=1, keepdims=True) + full.sum(axis=2)[:, None] == 0) * 1.0,
    }
    return np.column_stack([cells[term].sum(axis=(1, 2)) for term in formula.split(" + ")])


def agrees(net, graphs):
    """Say which graphs agree with the observed pairs."""
    missing, observed = key(net.missing), key(net.pairs)
    return np.array([key(ties) - missing == observed for ties in graphs])
