"""The likelihood cannot tell rotations of the positions apart, nor renamings of the clusters. This undoes both."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tiewise.engine.arrays import Vector
from tiewise.engine.deferred import Deferred

_ROUNDS = 4
linear_sum_assignment = Deferred("scipy.optimize", "linear_sum_assignment")
"""It is slow to import, and only clusters need it."""


def members_of(groups: NDArray[np.int32]) -> list[NDArray[np.intp]]:
    return np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])


def aligned(draws: Vector, groups: NDArray[np.int32], centred: bool) -> Vector:
    """Turn each group of each draw onto the draws' mean (generalised Procrustes), and that onto its principal axes."""
    draws = draws.copy()
    for nodes in members_of(groups):
        part = draws[:, nodes]
        part -= centred * part.mean(axis=1, keepdims=True)
        mean = part[-1]
        for _ in range(_ROUNDS):
            left, _, right = np.linalg.svd(part.transpose(0, 2, 1) @ mean)
            mean = (part := part @ (left @ right)).mean(axis=0)
        axes = np.linalg.eigh(mean.T @ mean)[1][:, ::-1]
        draws[:, nodes] = part @ (axes * np.where(((mean @ axes) ** 3).sum(axis=0) < 0, -1, 1))
    return draws


def cluster_shares(labels: Any, clusters: int) -> Vector:
    """Return each node's share of the draws in each cluster, with each draw renamed to agree most (Stephens 2000)."""
    names = np.eye(clusters)
    shares = names[labels[-1]]
    for _ in range(_ROUNDS):
        total = np.zeros_like(shares)
        for row in labels:
            total += names[linear_sum_assignment(names[row].T @ shares, maximize=True)[1][row]]
        shares = total / len(labels)
    return shares[:, np.argsort(-shares.sum(axis=0), kind="stable")]
