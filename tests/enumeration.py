"""Every graph on a few nodes, for checking samplers and likelihoods against exact sums."""

from itertools import product

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.network.masks import exists
from tiewise.terms.design import build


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
    design = build(net, formula)
    return np.array([design.statistics(ties) for ties in graphs])


def agrees(net, graphs):
    """Say which graphs agree with the observed pairs."""
    return np.array([key(ties) - key(net.missing) == key(net.pairs) for ties in graphs])
