"""Impute by chained equations: draw each attribute in turn, given the others and the neighbours' values.

In an ERGM, the log-odds of a node's value given everything else are linear in the number of its neighbours with
each value, and in its degrees. A law without those terms would make tied nodes less alike than they are.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from tiewise.engine.random import generator
from tiewise.errors import InputError
from tiewise.limits import MAX_IMPUTED_CATEGORIES, MAX_MASKED_PAIRS
from tiewise.models.discrete import Mask, Vector
from tiewise.models.imputation.choice import Options
from tiewise.network import Network

Nodes = NDArray[np.int64]

_FEW_LEVELS, _RANGES = 12, 25
_ROUNDS, _SWEEPS = 5, 3
_FITTED_ROWS = 200_000


@dataclass(frozen=True, eq=False)
class Variable:
    """An attribute as codes. A number with many values is coded by range."""

    name: str
    codes: Nodes
    """Each node's code, or -1."""
    gaps: Mask
    """The nodes to impute. In a two-mode network, a mode without any known value has none."""
    scale: Vector | None
    """For a number, each code's standardised value."""

    @classmethod
    def of(cls, net: Network, name: str) -> "Variable":
        values, first = net.node_table[name], np.arange(net.n_nodes) < net.first_mode
        known = values.notna().to_numpy()
        gaps = ~known & np.where(first, known[first].any(), known[~first].any())
        codes = net.categories(name, known)[0].astype(np.int64)
        if values.dtype.kind not in "iuf" or not known.any():
            return cls(name, codes, gaps, None)
        x = net.numbers(name, known)[known]
        if codes.max() >= MAX_IMPUTED_CATEGORIES:
            cuts = np.quantile(x, np.arange(1, _RANGES) / _RANGES)
            codes[known] = np.unique(np.searchsorted(cuts, x) + np.searchsorted(cuts, x, "right"), return_inverse=True)[
                1
            ]
        means = np.bincount(codes[known], x - x.mean()) / np.bincount(codes[known])
        return cls(name, codes, gaps, means / (x.std() or 1))

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def basis(self) -> Vector:
        """For each code, the columns by which the attribute predicts others and is predicted by them."""
        if self.scale is not None and self.count > _FEW_LEVELS:
            return self.scale[:, None]
        return np.eye(self.count)

    @property
    def likeness(self) -> list[Vector]:
        """Ways in which two codes can be alike."""
        if self.scale is None or self.count < 3:
            return [np.eye(self.count)]
        distance = np.abs(self.scale[:, None] - self.scale)
        return [np.eye(self.count), distance, distance**2 / 2]


@dataclass(frozen=True, eq=False)
class Imputer:
    """What every imputation of one network shares."""

    variables: list[Variable]
    """The incomplete attributes."""
    links: list[sparse.csr_array]
    """Symmetric counts of the ties between nodes, and in a two-mode network also of their shared partners."""
    fixed: Vector
    """Predictors that are known for every node."""
    groups: NDArray[np.int32] | None
    """Set where the groups are too many to be an ordinary predictor."""

    @classmethod
    def of(cls, net: Network, names: list[str], predictors: list[str]) -> "Imputer":
        ties = sparse.csr_array((np.ones(net.n_ties), tuple(net.pairs.T)), shape=(net.n_nodes,) * 2)
        links, sent, received = [ties + ties.T], ties.sum(axis=1), ties.sum(axis=0)
        degrees = np.column_stack([sent, received] if net.directed else [sent + received])
        if net.two_mode:
            if (degrees**2).sum() > MAX_MASKED_PAIRS:
                raise InputError(
                    f"Imputing here reads over {MAX_MASKED_PAIRS:,} pairs with a shared partner, which is past the "
                    "limit. Use net.handle_missing(...)."
                )
            links.append(links[0] @ links[0] - sparse.diags_array(degrees[:, 0]))
        # A missing pair counts as the mean tie, or non-respondents would look like nodes that name nobody.
        unseen = np.column_stack([np.bincount(ends, minlength=net.n_nodes) for ends in net.missing.T])
        unseen = unseen if net.directed else unseen.sum(axis=1, keepdims=True)
        degrees = degrees + unseen * net.n_ties / max(net.n_pairs, 1)
        own = np.column_stack([degrees, np.arange(net.n_nodes) < net.first_mode])
        own = own[:, np.ptp(own, axis=0) > 0]
        others = [Variable.of(net, name) for name in predictors if name not in names]
        usable = [
            x for x in others if not x.gaps.any() and x.count > 1 and (x.scale is not None or x.count <= _FEW_LEVELS)
        ]
        fixed = np.column_stack([(own - own.mean(axis=0)) / own.std(axis=0), *(_coded(x, x.codes) for x in usable)])
        groups = net.group_codes if net.group_codes.max() >= _FEW_LEVELS else None
        incomplete = [x for x in (_imputable(net, name) for name in names) if x.gaps.any()]
        return cls(incomplete, links, fixed, groups)

    def donors(self, seed: int, unit: int) -> list[Nodes]:
        """The unit of work: for each variable, return the node whose known value each of its gaps takes."""
        rng, states = generator(seed, unit), [variable.codes.copy() for variable in self.variables]
        for variable, state in zip(self.variables, states, strict=True):
            state[variable.gaps] = rng.choice(state[state >= 0], variable.gaps.sum())
        batches = [_unlinked(sum(self.links), np.flatnonzero(variable.gaps), rng) for variable in self.variables]
        for _ in range(_ROUNDS):
            for k, variable in enumerate(self.variables):
                others = [
                    _coded(x, state) for x, state in zip(self.variables, states, strict=True) if x is not variable
                ]
                self._update(variable, states[k], np.column_stack([self.fixed, *others]), batches[k], rng)
        return [_donors(x.codes, state[x.gaps], rng) for x, state in zip(self.variables, states, strict=True)]

    def _update(self, x: Variable, state: Nodes, own: Vector, batches: list[Nodes], rng: np.random.Generator) -> None:
        """Draw new coefficients for one attribute, and then its gaps a few times over."""
        known = rng.permutation(np.flatnonzero(x.codes >= 0))[: _FITTED_ROWS // x.count]
        options, precision = self._options(x, state, own, known)
        coef = options.draw_coefficients(state[known], precision, rng)
        for nodes in batches * _SWEEPS:
            state[nodes] = self._options(x, state, own, nodes)[0].draw(coef, rng)

    def _options(self, x: Variable, state: Nodes, own: Vector, nodes: Nodes) -> tuple[Options, Vector]:
        """Return the features of some nodes' values, and the prior precision of each feature's coefficient."""
        counts = [_tally(link[nodes], state, x.count) for link in self.links]
        shared = [around @ alike for around in counts for alike in x.likeness]
        if self.groups is not None:
            shared += _peers(x, self.groups, nodes)
        values = sparse.kron(np.ones((len(nodes), 1)), sparse.eye_array(x.count), format="csr")
        blocks = [
            (values, 3.0),
            (sparse.csr_array(np.column_stack([feature.ravel() for feature in shared])), 2.5),
            (sparse.diags_array(np.sum(counts, axis=0).ravel()) @ values, 0.2),
            (sparse.kron(own[nodes], sparse.csr_array(x.basis), format="csr"), 2 / max(own.shape[1], 4) ** 0.5),
        ]
        precision = np.concatenate([np.full(block.shape[1], spread**-2) for block, spread in blocks])
        return Options(sparse.hstack([block for block, _ in blocks], format="csr"), x.count), precision


def _imputable(net: Network, name: str) -> Variable:
    variable, values = Variable.of(net, name), net.node_table[name]
    if not variable.count:
        raise InputError(f"The attribute {name!r} is missing for every node, so it cannot be imputed. Leave it out.")
    exact = pd.factorize(values)[0]
    if variable.count > MAX_IMPUTED_CATEGORIES or _ranges_hide_matches(exact, variable.codes, net.pairs):
        raise InputError(
            f"The attribute {name!r} has {exact.max() + 1:,} categories, past the limit of {MAX_IMPUTED_CATEGORIES} "
            "for imputation. Merge some, leave it out of the attributes to impute, or use net.handle_missing(...)."
        )
    return variable


def _ranges_hide_matches(exact: Nodes, codes: Nodes, ties: NDArray[np.int32]) -> bool:
    """Say whether tied nodes agree exactly far more often than their ranges explain: the numbers are categories."""
    known = exact >= 0
    twins = np.bincount(codes[known], np.bincount(exact[known])[exact[known]] - 1.0)
    sizes, (a, b) = np.bincount(codes[known]), ties[known[ties].all(axis=1)].T
    expected = (twins / np.maximum(sizes * (sizes - 1), 1))[codes[a][codes[a] == codes[b]]].sum()
    return bool((exact[a] == exact[b]).sum() > 2 * expected + 10)


def _coded(x: Variable, state: Nodes) -> Vector:
    """Return an attribute's centred columns as a predictor. Nodes that it does not apply to get 0."""
    columns = x.basis[state]
    return (columns - columns[state >= 0].mean(axis=0)) * (state >= 0)[:, None]


def _tally(rows: sparse.csr_array, state: Nodes, count: int) -> Vector:
    """Count each row's neighbours by their code."""
    cells = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr)) * (count + 1) + state[rows.indices] + 1
    return np.bincount(cells, rows.data, rows.shape[0] * (count + 1)).reshape(-1, count + 1)[:, 1:].astype(float)


def _peers(x: Variable, groups: NDArray[np.int32], nodes: Nodes) -> list[Vector]:
    """Return how common each value is among the other known members of each node's group, and how near them it is."""
    known = x.codes >= 0
    cells = np.bincount(groups[known] * x.count + x.codes[known], minlength=(groups.max() + 1) * x.count)
    counts = cells.reshape(-1, x.count)[groups[nodes]] - (x.codes[nodes, None] == np.arange(x.count)) + 0.5
    shares = counts / counts.sum(axis=1, keepdims=True)
    return [np.log(shares), *(4 * shares @ alike for alike in x.likeness)]


def _unlinked(links: sparse.csr_array, nodes: Nodes, rng: np.random.Generator) -> list[Nodes]:
    """Split nodes into batches without a link inside. Drawing neighbours at once would lose their likeness."""
    nodes = rng.permutation(nodes)
    earlier, left, batches = sparse.tril(links[nodes][:, nodes], -1, format="csr"), np.ones(len(nodes), bool), []
    while left.any():
        ready = left & (earlier @ left == 0)
        batches.append(nodes[ready])
        left &= ~ready
    return batches


def _donors(codes: Nodes, drawn: Nodes, rng: np.random.Generator) -> Nodes:
    """Pick, for each drawn code, a node that is known to have it."""
    order = np.argsort(codes, kind="stable")
    return order[rng.integers(np.searchsorted(codes[order], drawn), np.searchsorted(codes[order], drawn, "right"))]
