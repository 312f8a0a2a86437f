"""Small networks, and every graph that they could have been."""

from dataclasses import replace
from itertools import combinations, permutations, product

import numpy as np
import pandas as pd

import tiewise as tw
from tiewise.network.pairs import canonical


def make(n, ties=(), directed=False, first_mode=0, group=None, attributes=None, **masks):
    """Return a network given by positions."""
    table = pd.DataFrame({**(attributes or {}), **({"class": group} if group else {})}, pd.RangeIndex(1, n + 1))
    net = tw.Network(table, canonical([*ties, *masks.get("forced", [])], directed), directed, first_mode=first_mode)
    masks = {name: canonical(pairs, directed) for name, pairs in masks.items()}
    return replace(net, group="class" if group else None, **masks)


def listed(pairs):
    return frozenset(map(tuple, pairs.tolist()))


def free_pairs(net, missing_too=False):
    closed = listed(net.impossible) | listed(net.forced) | (set() if missing_too else listed(net.missing))
    return [
        (i, j)
        for i, j in (permutations if net.directed else combinations)(range(net.n_nodes), 2)
        if (i, j) not in closed
        and net.group_codes[i] == net.group_codes[j]
        and (not net.two_mode or i < net.first_mode <= j)
    ]


def all_graphs(net, missing_too=False):
    free = free_pairs(net, missing_too)
    for tied in product([False, True], repeat=len(free)):
        yield listed(net.forced) | {pair for pair, on in zip(free, tied, strict=True) if on}


def matrix(net):
    table = np.zeros((net.n_nodes, net.n_nodes))
    table[tuple(net.pairs.T)] = 1
    return table if net.directed else table + table.T
