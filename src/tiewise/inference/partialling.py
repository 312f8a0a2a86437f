"""The statistics of QAP regression: score tests of permuted residual predictors.

Each predictor is reduced to its residual on the others, and that is permuted (Dekker, Krackhardt and Snijders, 2007).
Its score statistic is pivotal, and in a linear model increases with the usual t. It needs only the fit without the
predictor, which no permutation changes, so there are no permuted fits to separate or to fail.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from tiewise.engine.random import stream
from tiewise.inference.shuffle import Orders
from tiewise.measures.graph import Counts, Graph
from tiewise.models.discrete import invert
from tiewise.models.logit.rows import Rows, Vector
from tiewise.models.random.space import Space
from tiewise.network.pairs import Pairs, orient
from tiewise.terms.design import Design


@dataclass(frozen=True)
class _Table:
    """The residual predictors of every pair, masked ones too: the pair (i, j) is at ``starts[i] + places[j]``."""

    values: Vector
    starts: Counts
    places: Counts

    @classmethod
    def of(cls, design: Design, residuals: Vector) -> "_Table":
        net, graph = design.net, Graph.of(design.net)
        cells, widths = graph.cells(), graph.possible_partners() + (not net.two_mode)
        order = np.argsort(cells, kind="stable")
        places = np.argsort(order) - np.searchsorted(cells[order], cells)
        starts, pairs = np.cumsum(widths) - widths, Space.of(net).scatter(1.0, stream(0))
        values, found = np.zeros((residuals.shape[1], widths.sum())), (design.rows(pairs) @ residuals).T
        for i, j in [pairs.T] if net.directed else [pairs.T, pairs.T[::-1]]:
            values[:, starts[i] + places[j]] = found
        return cls(values, starts, places)

    def at(self, orders: Orders, pairs: Pairs) -> Vector:
        cells = self.starts[orders].take(pairs[:, 0], axis=1) + self.places[orders].take(pairs[:, 1], axis=1)
        return self.values.take(cells, axis=1)


@dataclass(frozen=True)
class _Computed:
    """The same values, computed for each permutation, where there are too many pairs for a table."""

    design: Design
    residuals: Vector

    def at(self, orders: Orders, pairs: Pairs) -> Vector:
        values = self.design.rows(orient(orders[:, pairs], self.design.net.directed)) @ self.residuals
        return values.T.reshape(-1, len(orders), len(pairs))


@dataclass(frozen=True)
class _Null:
    """The fit without one predictor."""

    others: NDArray[np.bool_]
    curvatures: Vector
    residuals: Vector
    inverse: Vector


@dataclass(frozen=True)
class Scores:
    """Maps permutations to the score statistic of each tested predictor."""

    rows: Rows
    source: _Table | _Computed
    nulls: list[_Null]

    @classmethod
    def of(cls, design: Design, rows: Rows, values: Vector | None, tested: NDArray[np.bool_]) -> "Scores":
        """Fit the nulls: linear for the rows' ``values``, or logistic without them."""
        square, width = rows.x.T @ (rows.x * rows.weights[:, None]), len(tested)
        inverse = invert(square)
        residuals = (inverse / np.diag(inverse))[:, tested]
        source = _Computed(design, residuals) if rows.sampled else _Table.of(design, residuals)
        return cls(rows, source, [_null(design, rows, values, np.arange(width) != k) for k in np.flatnonzero(tested)])

    def __call__(self, orders: Orders) -> Vector:
        scores = np.zeros((len(orders), len(self.nulls)))
        for score, moved, null in zip(scores.T, self.source.at(orders, self.rows.pairs), self.nulls, strict=True):
            weighted = moved * null.curvatures
            total, shared = np.einsum("dr,dr->d", weighted, moved), (weighted @ self.rows.x)[:, null.others]
            variance = total - ((shared @ null.inverse) * shared).sum(axis=1)
            np.divide(moved @ null.residuals, np.sqrt(np.abs(variance)), out=score, where=variance > 1e-10 * total)
        return scores


def least_squares(x: Vector, values: Vector, weights: Vector) -> tuple[Vector, Vector, float]:
    """Return the coefficients, the residuals and their variance. Residuals within rounding error are 0."""
    weighted = x * weights[:, None]
    inverse = invert(weighted.T @ x)
    coef = inverse @ (values @ weighted)
    coef += inverse @ ((values - x @ coef) @ weighted)
    residuals, least = values - x @ coef, 1e-20 * (weights @ values**2)
    squares = weights @ residuals**2
    return coef, residuals * (squares > least), float(max(squares, least) / max(weights.sum() - len(coef), 1))


def _null(design: Design, rows: Rows, values: Vector | None, others: NDArray[np.bool_]) -> _Null:
    x = rows.x[:, others]
    if values is None:
        odds = rows.x @ rows.fit(design.names, free=others).theta
        residuals, variances = rows.tied - expit(odds), expit(odds) * expit(-odds)
    else:
        _, residuals, variance = least_squares(x, values, rows.weights)
        residuals, variances = residuals / variance, 1 / variance
    curvatures = rows.weights * variances
    return _Null(others, curvatures, rows.weights * residuals, invert(x.T @ (x * curvatures[:, None])))
