"""Where to draw the nodes of a network."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tiewise.network.pairs import Pairs

MOST_NODES = 2_000
_UNCROWDED = 150
Points = NDArray[np.float32]


def adjacency(n: int, ties: Pairs) -> sparse.csr_array:
    """Return which nodes are tied in either direction."""
    matrix = sparse.csr_array((np.ones(len(ties), np.float32), tuple(ties.T)), shape=(n, n))
    return (matrix + matrix.T).sign()


def drawable(n: int, ties: Pairs) -> NDArray[np.intp]:
    """Return the nodes to draw: all, or of a large network those nearest to its best-connected ones."""
    if n <= MOST_NODES:
        return np.arange(n)
    matrix, chosen = adjacency(n, ties), np.zeros(n, bool)
    fresh = np.empty(0, np.intp)
    starts = iter(np.argsort(-np.diff(matrix.indptr), kind="stable"))
    while (room := MOST_NODES - np.count_nonzero(chosen)) > 0:
        near = np.unique(matrix[fresh].indices)
        fresh = near[~chosen[near]][:room]
        fresh = fresh if len(fresh) else np.array([next(node for node in starts if not chosen[node])])
        chosen[fresh] = True
    return np.flatnonzero(chosen)


def layout(n: int, ties: Pairs) -> Points:
    """Return points in about the unit disc, with isolated nodes on a ring outside the rest."""
    matrix = adjacency(n, ties)
    tied = np.diff(matrix.indptr) > 0
    points = np.zeros((n, 2), np.float32)
    if tied.any():
        points[tied] = _spread(_settle(matrix[tied][:, tied])) * (1 if tied.all() else 0.85)
    angles = 2 * np.pi * (np.arange(np.count_nonzero(~tied)) + 0.3) / max(np.count_nonzero(~tied), 1)
    points[~tied] = np.column_stack([np.cos(angles), np.sin(angles)])
    return _apart(points) if n <= _UNCROWDED else points


def _apart(points: Points) -> Points:
    """Nudge nodes that would cover each other."""
    room = min(0.22, 1 / np.sqrt(len(points)))
    for _ in range(25):
        gaps = points[:, None] - points
        lengths = np.hypot(gaps[..., 0], gaps[..., 1]) + 1e-9
        points += (gaps * (np.maximum(room - lengths, 0) / lengths)[..., None]).sum(axis=1) / 3
    return points


def _settle(matrix: sparse.csr_array) -> Points:
    """Balance springs along ties against repulsion in proportion to degree (Jacomy and others, 2014)."""
    n = matrix.shape[0]
    mass = np.diff(matrix.indptr).astype(np.float32)[:, None] + 1
    points = np.random.default_rng(1).normal(size=(n, 2)).astype(np.float32)
    gravity, steps = 0.04 * mass, 300 if n < 200 else 80
    for step in range(steps):
        squares = (points**2).sum(axis=1, keepdims=True) + np.float32(0.5 / n)
        nearness = np.hstack([points, squares, np.ones_like(squares)])
        nearness = nearness @ np.hstack([-2 * points, np.ones_like(squares), squares]).T
        np.fill_diagonal(nearness, np.inf)
        sums = np.reciprocal(nearness, out=nearness) @ np.hstack([mass * points, mass])
        push = (points * sums[:, 2:] - sums[:, :2]) * mass / mass.sum()
        force = matrix @ points - (mass - 1 + gravity) * points + 0.25 * push
        move = force / (mass + gravity)
        reach = np.float32(0.6 * (1 - step / steps) + 0.01)
        points += move * (reach / np.maximum(np.hypot(*move.T), reach))[:, None]
    return points


def _spread(points: Points) -> Points:
    """Centre the points, and pull in the stragglers, which would otherwise leave no room for the core."""
    points = points - points.mean(axis=0)
    radii = np.hypot(*points.T) + 1e-9
    squeezed = np.tanh(radii / (2 * np.quantile(radii, 0.75)))
    return points * (squeezed / squeezed.max() / radii)[:, None]
