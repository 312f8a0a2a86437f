"""The statistics of a behaviour, taken with NumPy for many simulations at once.

They pair the behaviour at the end of a period with the network and everything else at its start, which is what
separates influence from selection. Actors whose value is missing at either end are left out.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from tiewise.models.saom.covariates import Values
from tiewise.models.saom.expression import Expr, Node, evaluate
from tiewise.models.saom.periods import degrees
from tiewise.models.saom.scope import Scope
from tiewise.models.saom.state import Op
from tiewise.models.saom.terms import Term
from tiewise.network.pairs import Pairs


@dataclass(frozen=True, eq=False)
class BehaviorStatistics:
    key: Hashable
    terms: dict[int, tuple[str, Expr]]
    """By position among the statistics: the term's use and its expression."""
    variables: dict[Hashable, Values]
    measured: Values
    ties: Pairs
    """Those to friends whose value counts."""
    senders: Any
    """A sparse matrix that adds up values on ties by their sender."""

    @classmethod
    def of(cls, scope: Scope, name: str, terms: Sequence[Term]) -> "BehaviorStatistics":
        expressions = {k: (t.use, scope.behavior_statistic(t)) for k, t in enumerate(terms) if t.behavior == name}
        n, known, measured = scope.period.n, scope.period.known_start, scope.measured(name)
        ties = known[measured[known[:, 1]]]
        counts = {"outdegree": degrees(known, n, 0), "indegree": degrees(known, n, 1)}
        variables = scope.variables | counts | {"measured friends": degrees(ties, n, 0)}
        senders = csr_array((np.ones(len(ties)), (ties[:, 0], np.arange(len(ties)))), (n, len(ties)))
        return cls(("now", name), expressions, variables, measured * 1.0, ties, senders)

    def take(self, ends: Values, statistics: Values) -> None:
        """Fill in the statistics of the final values ``ends``, with a row for each simulation in both."""
        last, first = np.ascontiguousarray(ends.T), self.variables[self.key][:, None]
        for k, (use, expr) in self.terms.items():
            share = self._at(expr, last)
            if use == "rate":
                share = share * np.abs(last - first)
            elif use == "endow":
                share = (share - self._at(expr, first)) * (last < first)
            elif use == "creation":
                # RSiena weighs a rise by the gain from rising as far again.
                share = (self._at(expr, 2 * last - first) - share) * (last > first)
            statistics[:, k] = np.einsum("i,ij->j", self.measured, share)

    def _at(self, expr: Expr, values: Values) -> Any:
        def read(node: Node, x: Any) -> Any:
            if node.op == Op.EGO:
                return values if node.key == self.key else self.variables[node.key][:, None]
            friends = values[self.ties[:, 1]]
            if node.op == Op.FRIENDS_DISTANCE:
                friends = np.abs(friends - x[self.ties[:, 0]])
            return self.senders @ friends

        return evaluate(expr, read)
