"""Cut a network into its separate groups, and search each for blocks."""

from typing import Any

import numpy as np

from tiewise.engine.arrays import Vector
from tiewise.engine.random import generator
from tiewise.errors import InputError, counted
from tiewise.measures.blocks import free_ties, listed_fixed
from tiewise.measures.graph import rows_by
from tiewise.models.blockmodel.partition import PRIOR_CONTACTS
from tiewise.models.blockmodel.search import POSTERIOR_DRAWS, Found, search
from tiewise.network import Network
from tiewise.network.pairs import Pairs, canonical
from tiewise.network.unseen import Unseen


def by_group(net: Network, wanted: int | None, seed: int) -> tuple[list[Any], list[tuple[Any, ...]]]:
    """Return each group's nodes, and the arguments of its search, in which they are numbered from 0."""
    groups, sizes = net.group_codes, np.bincount(net.group_codes)
    members, local = rows_by(groups, len(sizes)), np.empty(net.n_nodes, np.int32)
    local[np.concatenate(members)] = np.arange(net.n_nodes) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    both = free_ties(net), canonical(listed_fixed(net), True)
    ties, closed = ([local[x[rows]] for rows in rows_by(groups[x[:, 0]], len(sizes))] for x in both)
    shut = [Unseen(closed[k], net.unseen.silent[nodes], net.directed) for k, nodes in enumerate(members)]
    alone = _without_ties(net)
    return members, [
        (ties[k], shut[k], alone[:, nodes], int((nodes < net.first_mode).sum()), wanted, (seed, k))
        for k, nodes in enumerate(members)
    ]


def search_group(
    ties: Pairs, closed: Unseen, alone: Vector, first_mode: int, wanted: int | None, path: tuple[int, int]
) -> Found:
    """Search among the nodes with ties. The others' blocks are known only from the blocks' sizes."""
    n = len(closed.silent)
    tied = np.bincount(ties.ravel(), minlength=n) > 0
    if wanted and wanted > max(tied.sum(), 1):
        raise InputError(
            f"blocks={wanted} is more than the {counted(int(tied.sum()), 'node')} with ties, in the network or in one "
            "of its groups. Ask for fewer, or leave it out."
        )
    blocks, partitions, propensity = np.zeros(n, np.int32), np.zeros((POSTERIOR_DRAWS, n), np.int16), alone.copy()
    if not len(ties):
        return Found(blocks, partitions, propensity, np.zeros((1, 1)), {1: 0.0})
    place = np.cumsum(tied, dtype=np.int32) - np.int32(1)
    among = Unseen(place[closed.listed[tied[closed.listed].all(axis=1)]], closed.silent[tied], closed.directed)
    found = search(place[ties], among, int(tied[:first_mode].sum()), wanted, path)
    order = np.argsort(-np.bincount(found.blocks), kind="stable")
    rank = np.argsort(order).astype(np.int16)
    blocks[tied], partitions[:, tied], propensity[:, tied] = (
        rank[found.blocks],
        rank[found.partitions],
        found.propensity,
    )
    rates, rng = found.rates[np.ix_(order, order)], generator(*path, 2)
    for mode in (np.arange(n) < first_mode, np.arange(n) >= first_mode):
        if len(untied := np.flatnonzero(mode & ~tied)):
            blocks[untied] = np.bincount(blocks[mode & tied]).argmax()
            partitions[:, untied] = rng.choice(blocks[mode & tied], (POSTERIOR_DRAWS, len(untied)))
    return Found(blocks, partitions, propensity, rates, found.lengths)


def _without_ties(net: Network) -> Vector:
    """Return each node's propensity if it has no tie: 1 if none of its pairs was observed, and less if many were."""
    barred, groups = np.concatenate([net.impossible, net.forced]), net.group_codes
    shut = np.array([np.bincount(ends, minlength=net.n_nodes) for ends in barred.T])
    seen = net.partner_counts - net.missing_degrees - (shut if net.directed else shut.sum(axis=0))
    ends = np.bincount(groups[free_ties(net)].ravel(), minlength=groups.max() + 1)
    density = ends / np.bincount(groups, seen.sum(axis=0)).clip(1)
    return np.tile(PRIOR_CONTACTS / (PRIOR_CONTACTS + seen * density[groups]), (1 + net.two_mode, 1))
