"""The conditional law of one node's value: a multinomial logit with a normal prior, fitted to the known values."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.linalg import cho_solve, solve_triangular
from scipy.special import log_softmax

from tiewise.engine import progress
from tiewise.models.discrete import Vector

_OVERLAP = 2.0
"""A tie stands in the conditional laws of both its ends, so their product counts its evidence up to twice."""


@dataclass(frozen=True, eq=False)
class Options:
    """The features of each value that each of some nodes could take: a row for each node and value."""

    features: sparse.csr_array
    count: int
    """The number of values."""

    def log_chances(self, coef: Vector) -> Vector:
        return log_softmax((self.features @ coef).reshape(-1, self.count), axis=1)

    def draw(self, coef: Vector, rng: np.random.Generator) -> NDArray[np.int64]:
        """Draw each node's value."""
        scores = self.log_chances(coef)
        return np.argmax(scores + rng.gumbel(size=scores.shape), axis=1)

    def draw_coefficients(self, taken: NDArray[np.int64], precision: Vector, rng: np.random.Generator) -> Vector:
        """Draw from the normal approximation to the posterior, given the value that each node has taken."""
        nodes, coef = np.arange(len(taken)), np.zeros(len(precision))
        observed = self.features[nodes * self.count + taken].sum(axis=0)
        by_node = sparse.kron(sparse.eye_array(len(taken)), np.ones((1, self.count)), format="csr")

        def height(coef: Vector) -> float:
            return self.log_chances(coef)[nodes, taken].sum() - precision @ coef**2 / 2

        for _ in range(100):
            progress.check()
            weighted = sparse.diags_array(np.exp(self.log_chances(coef)).ravel()) @ self.features
            means = (by_node @ weighted).toarray()
            root = np.linalg.cholesky((self.features.T @ weighted).toarray() - means.T @ means + np.diag(precision))
            slope = observed - means.sum(axis=0) - precision * coef
            step, here = cho_solve((root, True), slope), height(coef)
            if step @ slope < 0.01:
                break
            while height(coef + step) < here:
                step /= 2
            coef = coef + step
        return coef + step + _OVERLAP**0.5 * solve_triangular(root.T, rng.standard_normal(len(coef)))
