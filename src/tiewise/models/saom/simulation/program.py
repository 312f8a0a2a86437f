"""Turn expressions into the instructions that :mod:`tiewise.models.saom.simulation.options` runs."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from tiewise.effects.algebra import EGO, ONE, ZERO, DataKey, Expr, Node, Op, evaluate, nodes
from tiewise.engine.arrays import Vector
from tiewise.engine.lanes import WIDTH, padded
from tiewise.models.saom.objective.scope import EVERYONE, ONES, ZEROS, Scope
from tiewise.models.saom.simulation.state import ASKED, ASKED_BY_LISTS, BY_LISTS, CLEAR, EVERY_OPTION, WORD

_EACH_ONE = ONE.apply(Op.EACH)
_MOST_TABULATED = 160
"""Up to so many nodes, what never changes is worked out beforehand for all pairs. Larger tables leave the cache."""
_MOST_BY_BITS = 256
"""Up to so many nodes, to count by bitsets is quicker than to add up the rows of ego's friends."""


class Place(NamedTuple):
    """Where an expression's values are, for ego ``i``: in the row that begins at ``row + i * by_ego``."""

    row: int
    by_ego: int = 0


class Program(NamedTuple):
    first: int
    after_counts: int
    end: int
    outputs: list[Place]


class Assembler:
    """Collects the programs of one period, and lays out their frame. Each computes a shared subexpression once."""

    def __init__(
        self, scope: Scope, keys: list[DataKey], changing: list[DataKey], networks: list[Any], counted: int | None
    ) -> None:
        """``counted`` is the number of rows for counts around ego, or None where every node is an option."""
        n, self.scope, self.changing, self.everyone = scope.period.n_nodes, scope, set(changing), counted is None
        self.width = padded(n) if self.everyone else 2 * padded(n) + 3 * WIDTH
        self.rows = {key: k * self.width for k, key in enumerate(keys)}
        height = n + -(-n // WORD)
        stride = height * self.width if self.everyone else n
        sides = [(DataKey("ties", name), backward) for backward in (False, True) for name in networks]
        self.matrices = {side: len(keys) * self.width * self.everyone + k * stride for k, side in enumerate(sides)}
        """Where each matrix begins, as it is or transposed: in the frame, or else in the graph."""
        self.height = len(keys) + (len(sides) * height if counted is None else counted)
        self.changing_height = self.height if self.everyone else len(changing)
        self.code: list[tuple[float, ...]] = []
        self.layers: dict[tuple[DataKey, bool], int] = {}
        self.tables: dict[int, Vector] = {}
        """What never changes, by the row at which it begins."""
        self._tabulated: dict[Node, Place] = {}
        self._still: dict[Node, bool] = {}

    def add(self, outputs: Sequence[Expr]) -> Program:
        first, counts = len(self.code), dict[Node, Place]()
        self._summed = set(nodes(x for node in nodes(outputs) if node.op <= Op.DISTANCE for x in node.operands))
        if not self.everyone:
            listed = self.scope.period.n_actors * any(node.key == EVERYONE for node in self._summed)
            self.code.append((CLEAR, BY_LISTS, *[0] * 7, listed, *[0] * 9))
            # Counting adds options, so it comes first, and nothing worked out before a count is used after it.
            for node in counts_in(outputs):
                counts[node] = self._emit(node, dict(counts), (len(self.rows) + len(counts)) * self.width)
        after_counts, places = len(self.code), [self._operand(output.bare(), counts) for output in outputs]
        return Program(first, after_counts, len(self.code), places)

    def _reserve(self, rows: int) -> int:
        self.height += rows
        return (self.height - rows) * self.width

    def _operand(self, operand: Expr, done: dict[Node, Place]) -> Place:
        if not operand.terms:
            return Place(self.rows[ZEROS])
        node = operand.terms[0][0]
        if node.op == Op.OPTION or (self.everyone and (node.op in (Op.ALTER, Op.COUNT) or operand == _EACH_ONE)):
            return Place(self.rows[node.key or ONES])
        if node not in done:
            done[node] = (self.everyone and self._looked_up(node)) or self._emit(node, done, self._reserve(1))
        return done[node]

    def _looked_up(self, node: Node) -> Place | None:
        """Return where a node's values stand in a matrix, so that it needs no instruction."""
        if _is_tie(node):
            return Place(self._matrix(node.key, node.op in (Op.NAMING, Op.TO)), self.width)
        small = self.scope.period.n_nodes <= _MOST_TABULATED
        if node not in self._tabulated and (node.op == Op.SELF or (small and node.by_alter and self._is_still(node))):
            self._tabulated[node] = self._table(evaluate(Expr(((node, 1.0),)), self._read))
        return self._tabulated.get(node)

    def _is_still(self, node: Node) -> bool:
        if node not in self._still:
            if node.op >= Op.PRODUCT:
                self._still[node] = all(self._is_still(each) for x in node.operands for each, _ in x.terms)
            elif node.op in (Op.EGO, Op.ALTER):
                self._still[node] = node.key not in self.changing
            else:
                self._still[node] = node.op in (Op.SELF, Op.COUNT) or (_is_tie(node) and node.key.when != "now")
        return self._still[node]

    def _read(self, node: Node, *_: Any) -> Any:
        if node.op in (Op.EGO, Op.ALTER):
            return self.scope.variable(node.key)[:, None] if node.op == Op.EGO else self.scope.variable(node.key)
        if node.op in (Op.SELF, Op.COUNT):
            return np.eye(self.scope.period.n_nodes) if node.op == Op.SELF else 1.0
        return self._cells(node.key, node.op in (Op.NAMING, Op.TO))

    def _cells(self, key: DataKey, backward: bool) -> Vector:
        layer, cells = self.scope.layer(key), np.zeros((self.scope.period.n_nodes,) * 2)
        cells[layer.pairs[:, 0], layer.pairs[:, 1]] = layer.values
        return cells.T if backward else cells

    def _table(self, values: Any) -> Place:
        """Keep values by ego and alter, in one row if they are the same for all egos."""
        rows = np.atleast_2d(values) + np.zeros(self.scope.period.n_nodes)
        self.tables[first := self._reserve(len(rows))] = rows
        return Place(first, self.width * (len(rows) > 1))

    def _matrix(self, key: DataKey, backward: bool) -> int:
        if (key, backward) not in self.matrices:
            self.matrices[key, backward] = self._table(self._cells(key, backward)).row
        return self.matrices[key, backward]

    def _reached(self, key: DataKey, backward: bool) -> tuple[int, int]:
        """Return a range that holds all nodes who can receive a matrix's ties, or else send them."""
        period = self.scope.period
        if key.of not in period.networks:
            return 0, period.n_nodes
        return (0, period.n_actors) if backward else period.networks[key.of].span

    def _emit(self, node: Node, done: dict[Node, Place], row: int) -> Place:
        span = ASKED if node.by_alter and self.everyone and node not in self._summed else EVERY_OPTION
        low, high, n = 0, self.width if node.by_alter else 1, self.scope.period.n_nodes
        # A sum that only scales and shifts a result is left to the instruction that makes it.
        scaled, after = node.operands[0] if node.op == Op.SUM and node.operands[1] == ZERO else ZERO, (1.0, 0.0)
        if scaled.terms and (inner := scaled.terms[0][0]).op >= Op.PRODUCT and inner not in done:
            node, after = inner, (_factor(scaled), scaled.shift)
        x, y, third = (*node.operands, ZERO, ZERO, ZERO)[:3]
        operands = *self._operand(x, done), x.by_alter, *self._operand(y, done), y.by_alter
        source, layer, backward = self._operand(third, done).row, -1, node.op in (Op.NAMING, Op.TO)
        if node.op in (Op.EGO, Op.ALTER):
            source = self.rows[node.key]
        elif node.key is not None and self.everyone:
            source, (low, high) = self._matrix(node.key, backward), self._reached(node.key, backward)
            if node.op == Op.MUTUAL:
                layer = self._matrix(node.key, True)
            elif node.key.when == "now" and n <= _MOST_BY_BITS:
                layer = source + n * self.width
        elif node.key is not None and node.key.when == "now":
            source = self.matrices[node.key, backward]
        elif node.key is not None:
            layer = self.layers.setdefault((node.key, backward), len(self.layers))
        if node.by_alter and node.op < Op.PRODUCT and not self.everyone:
            span = BY_LISTS if node in self._summed or layer >= 0 else ASKED_BY_LISTS
        weights = _factor(x), x.shift, _factor(y), y.shift, *after
        self.code.append((node.op, span, row, *operands, source, layer, low & -WIDTH, high, *weights))
        return Place(row)


def _is_tie(node: Node) -> bool:
    """Say whether a node is just ego's row of a matrix."""
    return node.op <= Op.TO and node.op != Op.MUTUAL and node.operands == (EGO,)


def _factor(operand: Expr) -> float:
    return operand.terms[0][1] if operand.terms else 0.0


def counts_in(outputs: Iterable[Expr]) -> list[Node]:
    """Return the nodes that count around ego, each after those that it needs."""
    return [node for node in nodes(outputs) if node.op <= Op.TO]
