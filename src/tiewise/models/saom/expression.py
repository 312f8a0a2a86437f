"""The small algebra in which effects are written.

An expression has one value for each option that the acting actor, ego, has: an alter whose tie might change, or a
step in a behaviour. Expressions are plain data. The simulator runs them as a program, and :func:`evaluate` gives
their values with NumPy.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tiewise.models.saom.state import Op


class Node(NamedTuple):
    op: Op
    key: Hashable
    x: "Expr"
    y: "Expr"


@dataclass(frozen=True)
class Expr:
    """A weighted sum of at most two nodes, plus a constant. Keeping sums open lets one instruction do more."""

    terms: tuple[tuple[Node, float], ...] = ()
    shift: float = 0.0

    def __add__(self, other: "Expr | float") -> "Expr":
        other = _expr(other)
        weights = dict(self.terms)
        for node, weight in other.terms:
            weights[node] = weights.get(node, 0.0) + weight
        terms = tuple((node, weight) for node, weight in weights.items() if weight)
        return Expr(terms, self.shift + other.shift) if len(terms) <= 2 else self.single() + other.single()

    def __mul__(self, other: "Expr | float") -> "Expr":
        other = _expr(other)
        if self.terms and other.terms:
            return operation(Op.PRODUCT, None, self, other)
        scaled, factor = (self, other.shift) if self.terms else (other, self.shift)
        return Expr(tuple((node, weight * factor) for node, weight in scaled.terms if factor), scaled.shift * factor)

    def __truediv__(self, other: "Expr | float") -> "Expr":
        return operation(Op.QUOTIENT, None, self, other) if isinstance(other, Expr) else self * (1 / other)

    def __sub__(self, other: "Expr | float") -> "Expr":
        return self + other * -1.0

    def __rsub__(self, other: float) -> "Expr":
        return self * -1.0 + other

    def __abs__(self) -> "Expr":
        return self.apply(Op.ABS)

    __radd__ = __add__
    __rmul__ = __mul__

    def apply(self, op: Op) -> "Expr":
        """Return a function of this expression."""
        return operation(op, None, Expr(self.terms[:1], self.shift), Expr(self.terms[1:]))

    def single(self) -> "Expr":
        """Return the same value with at most one node."""
        return self if len(self.terms) < 2 else self.apply(Op.SUM)

    def node(self) -> Node:
        """Return a node with exactly this value."""
        bare = len(self.terms) == 1 and self.terms[0][1] == 1 and not self.shift
        return (self if bare else self.apply(Op.SUM)).terms[0][0]

    def renamed(self, keys: Mapping[Hashable, Hashable]) -> "Expr":
        """Return the same expression of other variables."""
        terms = tuple(
            (Node(node.op, keys.get(node.key, node.key), node.x.renamed(keys), node.y.renamed(keys)), weight)
            for node, weight in self.terms
        )
        return Expr(terms, self.shift)

    def nodes(self) -> Iterator[Node]:
        """Yield every node, each after its operands."""
        for node, _ in self.terms:
            yield from node.x.nodes()
            yield from node.y.nodes()
            yield node


ZERO, ONE = Expr(), Expr(shift=1.0)


def _expr(value: Expr | float) -> Expr:
    return value if isinstance(value, Expr) else Expr(shift=float(value))


def operation(op: Op, key: Hashable = None, x: Expr = ZERO, y: Expr = ZERO) -> Expr:
    return Expr(((Node(op, key, x.single(), y.single()), 1.0),))


def ego(variable: Hashable) -> Expr:
    return operation(Op.EGO, variable)


def alter(variable: Hashable) -> Expr:
    return operation(Op.ALTER, variable)


def option(constants: Hashable) -> Expr:
    return operation(Op.OPTION, constants)


def layer(matrix: Hashable) -> Expr:
    return operation(Op.LAYER, matrix)


def named_by(members: Expr) -> Expr:
    """Count the members who name the alter. ``members`` is positive for them, and 0 for anyone far from ego."""
    return operation(Op.FORWARD, None, Expr(((members.node(), 1.0),)))


def naming(members: Expr) -> Expr:
    """Count the members whom the alter names."""
    return operation(Op.BACKWARD, None, Expr(((members.node(), 1.0),)))


def sqrt(x: Expr) -> Expr:
    return x.apply(Op.SQRT)


def exp(x: Expr) -> Expr:
    return x.apply(Op.EXP)


def positive(x: Expr) -> Expr:
    """Return 1 where x is above 0, else 0."""
    return x.apply(Op.POSITIVE)


def zero(x: Expr) -> Expr:
    """Return 1 where x is 0, else 0."""
    return 1 - positive(abs(x))


EGO = operation(Op.SELF)
COUNT = operation(Op.COUNT)
TIE = named_by(EGO)
"""Ego names the alter."""
RETURNED = naming(EGO)
"""The alter names ego."""
TWO_PATHS = named_by(TIE)
"""The number of ego's friends who name the alter."""
OUTDEGREE, INDEGREE = ego("outdegree"), ego("indegree")
STEP = option("step")
"""The change in a behaviour: -1, 0 or 1."""

_ARITHMETIC: dict[Op, Callable[[Any, Any], Any]] = {
    Op.PRODUCT: np.multiply,
    Op.QUOTIENT: lambda x, y: x / np.where(y == 0, np.inf, y),
    Op.SUM: np.add,
    Op.ABS: lambda x, y: np.abs(x + y),
    Op.SQRT: lambda x, y: np.sqrt(np.maximum(x + y, 0)),
    Op.EXP: lambda x, y: np.exp(x + y),
    Op.POSITIVE: lambda x, y: (x + y > 0) * 1.0,
}


def evaluate(expr: Expr, read: Callable[[Node, Any], Any]) -> Any:
    """Return an expression's values as an array. ``read(node, x)`` gives those of a node that reads data."""
    total: Any = expr.shift
    for node, weight in expr.terms:
        x, y = evaluate(node.x, read), evaluate(node.y, read)
        total = total + weight * (_ARITHMETIC[node.op](x, y) if node.op in _ARITHMETIC else read(node, x))
    return total
