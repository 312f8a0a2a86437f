"""The statistics of QAP regression: studentised score tests of permuted residual predictors.

Each predictor is reduced to its residual on the others, and that is permuted (Dekker, Krackhardt and Snijders, 2007).
Its score needs only the fit without it, which no permutation changes, so there are no permuted fits to separate or to
fail. The score is divided by its dyadic-robust standard error: with the classical one, tests of predictors that are
correlated with a true one reject too often where nodes differ in activity. In a linear model this is the robust t.
"""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tiewise.engine.arrays import Vector
from tiewise.engine.compile import kernel
from tiewise.engine.random import stream
from tiewise.engine.record import Floats, IntTable, Record
from tiewise.estimation.conditioning import Basis
from tiewise.estimation.counts import poisson_regression
from tiewise.estimation.exact import Solution
from tiewise.estimation.linalg import invert, units_of
from tiewise.inference.shuffle import Orders
from tiewise.measures.graph import Counts, frozen
from tiewise.models.random.space import PairBlocks
from tiewise.models.rows import Rows
from tiewise.network.pairs import Pairs, keys, orient
from tiewise.terms.design import Design


@dataclass(frozen=True)
class _Table:
    """The residual predictors of every pair, masked ones too: the pair (i, j) is at ``starts[i] + places[j]``."""

    values: Vector
    starts: Counts
    places: Counts

    @classmethod
    def of(cls, design: Design, residuals: Vector) -> "_Table":
        net = design.net
        cells, widths = net.cells, net.partner_counts + (not net.two_mode)
        order = np.argsort(cells, kind="stable")
        places = np.argsort(order) - np.searchsorted(cells[order], cells)
        starts, pairs = np.cumsum(widths) - widths, PairBlocks.of(net).scatter(1.0, stream(0))
        values, found = np.zeros((widths.sum(), residuals.shape[1])), design.rows(pairs) @ residuals
        for i, j in [pairs.T] if net.directed else [pairs.T, pairs.T[::-1]]:
            values[starts[i] + places[j]] = found
        return cls(values, starts, places)

    def at(self, orders: Orders, pairs: Pairs) -> Vector:
        moved = np.empty((self.values.shape[1], len(orders), len(pairs)))
        _look_up(self.values, self.starts.take(orders), self.places.take(orders), frozen(pairs), moved)
        return moved


@dataclass(frozen=True)
class _Computed:
    """The same values, computed for each permutation, where there are too many pairs for a table."""

    design: Design
    residuals: Vector

    def at(self, orders: Orders, pairs: Pairs) -> Vector:
        moved = orient(orders.take(pairs, axis=1), self.design.net.directed)
        rows = self.design.rows(moved, moved[:0] if self.design.independent.all() else None)
        return (self.residuals.T @ rows.T).reshape(-1, len(orders), len(pairs))


@dataclass(frozen=True)
class _Null:
    """The fit without one predictor."""

    curvatures: Vector
    residuals: Vector
    inverse: Vector
    """The inverse information of the conditioned coefficients, which that predictor's 0 leaves singular."""


class _Sums(Record):
    pairs: IntTable
    curvatures: Floats
    residuals: Floats
    by_node: Floats


@dataclass(frozen=True)
class Scores:
    """Maps permutations to the statistic of each tested predictor."""

    pairs: Pairs
    """The rows' pairs, with the two of a dyad side by side."""
    columns: Vector
    source: _Table | _Computed
    nulls: list[_Null]

    @classmethod
    def of(
        cls, design: Design, rows: Rows, values: Vector | None, tested: NDArray[np.bool_], counts: bool = False
    ) -> "Scores":
        """Fit the nulls: linear for the rows' ``values``, Poisson if they are ``counts``, or logistic without them."""
        order = np.argsort(keys(orient(rows.pairs, directed=False)), kind="stable")
        rows, values = rows.take(order), None if values is None else values[order]
        basis = Basis.of_rows(rows.x, weights=rows.weights)
        x = basis.statistics(rows.x)
        square = x.T @ (x * rows.weights[:, None])
        inverse = basis.covariance(invert(square))
        residuals = (inverse / np.diag(inverse))[:, tested]
        source = _Computed(design, residuals) if rows.sampled else _Table.of(design, residuals)
        nulls = [
            _null(design, rows, x, values, k, _without(basis.matrix[:, k], square), counts)
            for k in np.flatnonzero(tested)
        ]
        return cls(rows.pairs, np.ascontiguousarray(x.T), source, nulls)

    def __call__(self, orders: Orders) -> Vector:
        """Products go through einsum, since BLAS would start threads of its own inside ours."""
        scores, by_node = np.zeros((len(self.nulls), len(orders))), np.zeros(orders.shape[1])
        scratch = np.empty((len(orders), len(self.pairs)))
        for score, moved, null in zip(scores, self.source.at(orders, self.pairs), self.nulls, strict=True):
            weighted = np.multiply(moved, null.curvatures, out=scratch)
            total, shared = np.einsum("dr,dr->d", weighted, moved), np.einsum("dr,kr->dk", weighted, self.columns)
            slopes, pulls = shared @ null.inverse, np.einsum("dr,r->d", moved, null.residuals)
            left = total - (slopes * shared).sum(axis=1)
            steps = np.divide(pulls, left, out=np.zeros(len(orders)), where=left > 1e-10 * total)
            sums = _Sums(pairs=self.pairs, curvatures=null.curvatures, residuals=null.residuals, by_node=by_node)
            _studentise(sums, moved, np.einsum("dk,kr->dr", slopes, self.columns, out=scratch), steps, left, score)
        return scores.T


def least_squares(x: Vector, values: Vector, weights: Vector) -> tuple[Vector, Vector, float]:
    """Return the coefficients, the residuals and their variance. Residuals within rounding error are 0."""
    weighted = x * weights[:, None]
    inverse = invert(weighted.T @ x)
    coef = inverse @ (values @ weighted)
    coef += inverse @ ((values - x @ coef) @ weighted)
    residuals, least = values - x @ coef, 1e-20 * (weights @ values**2)
    squares = weights @ residuals**2
    return coef, residuals * (squares > least), float(max(squares, least) / max(weights.sum() - len(coef), 1))


def quasi_poisson(
    design: Design, rows: Rows, values: Vector, free: NDArray[np.bool_]
) -> tuple[Solution, Vector, Vector]:
    """Return a Poisson fit, and its residuals and variances over their dispersion, which frees them of units."""
    solution = poisson_regression(rows.x, values, rows.weights, design.names, free)
    means = np.exp(rows.x @ solution.theta)
    dispersion = max(rows.weights @ (values - means) ** 2, 1e-12 * rows.weights @ values**2) / (rows.weights @ means)
    return solution, (values - means) / dispersion, means / dispersion


def _without(weights: Vector, square: Vector) -> Vector:
    """Return columns that span the conditioned coefficients in which a raw one, the sum with these weights, is 0."""
    pivot, span = np.argmax(np.abs(weights) / units_of(square)), np.eye(len(weights))
    span[pivot] -= weights / weights[pivot]
    return span


def _null(
    design: Design, rows: Rows, conditioned: Vector, values: Vector | None, dropped: Any, span: Vector, counts: bool
) -> _Null:
    x = conditioned @ span
    if values is None:
        odds = rows.x @ rows.fit(design.names, free=np.arange(len(span)) != dropped).theta
        residuals, variances = rows.tied - expit(odds), expit(odds) * expit(-odds)
    elif counts:
        _, residuals, variances = quasi_poisson(design, rows, values, np.arange(len(span)) != dropped)
    else:
        _, residuals, variance = least_squares(x, values, rows.weights)
        residuals, variances = residuals / variance, 1 / variance
    curvatures = rows.weights * variances
    return _Null(curvatures, rows.weights * residuals, span @ invert(x.T @ (x * curvatures[:, None])) @ span.T)


@kernel
def _look_up(values: Any, starts: Any, places: Any, pairs: Any, moved: Any) -> None:
    for draw in range(len(starts)):
        for row in range(len(pairs)):
            cell = np.uint64(starts[draw, np.uint32(pairs[row, 0])] + places[draw, np.uint32(pairs[row, 1])])
            for k in range(len(moved)):
                moved[k, draw, row] = values[cell, k]


@kernel
def _studentise(s: _Sums, moved: Any, explained: Any, steps: Any, information: Any, scores: Any) -> None:
    """Divide each score by its sandwich error, from the residuals after one Newton step.

    In small networks that variance is noisy, and can be negative; so it is at least half of the dyads' own.
    """
    for draw in range(len(moved)):
        nodes = dyads = last = 0.0
        last_i = last_j = np.uint32(0)
        for row in range(len(s.pairs)):
            i, j = np.uint32(s.pairs[row, 0]), np.uint32(s.pairs[row, 1])
            x = moved[draw, row] - explained[draw, row]
            pull = x * (s.residuals[row] - steps[draw] * s.curvatures[row] * x)
            s.by_node[i] += pull
            s.by_node[j] += pull
            dyads += pull * (pull + 2 * last * ((i == last_j) & (j == last_i)))
            last, last_i, last_j = pull, i, j
        for node in range(len(s.by_node)):
            nodes += s.by_node[node] ** 2
            s.by_node[node] = 0.0
        variance = max(nodes - dyads, dyads / 2, information[draw] * 1e-6)
        scores[draw] = steps[draw] * information[draw] / sqrt(variance) if steps[draw] else 0.0
