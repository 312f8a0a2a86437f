"""Turn expressions into the instructions that :mod:`tiewise.models.saom.options` runs.

All values live in one table, the frame. Its first rows hold the variables, by actor. The next hold what is counted
around ego, and the rest hold intermediate results, by option.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, field

from tiewise.models.saom.expression import Expr, Node
from tiewise.models.saom.state import Op

Program = tuple[int, int]
"""The first instruction, and the one after the last."""


@dataclass
class Assembler:
    """Collects the programs of one period. Each computes a shared subexpression once."""

    rows: dict[Hashable, int]
    """The row of each variable. The row of ``"zero"`` stands in for an operand that is constant."""
    counted: int
    """The number of rows kept for counts around ego."""
    everyone: bool
    """Whether every actor is an option, in order, so that a variable's row serves as it is."""
    code: list[tuple[int, int, int, int, int]] = field(default_factory=list)
    """For each instruction: the operation, the rows of its result, x and y, and the row or layer that it reads."""
    weights: list[tuple[float, float, float, float]] = field(default_factory=list)
    """For each instruction: the factor and shift of x, and those of y."""
    layers: dict[Hashable, int] = field(default_factory=dict)
    height: int = 0
    _next: int = 0

    def add(self, outputs: Sequence[Expr]) -> tuple[Program, list[int]]:
        """Add a program, and return it with the rows in which it leaves the outputs."""
        first, counts = len(self.code), dict[Node, int]()
        self._next = len(self.rows) + self.counted
        # Counting adds options, so it comes first, and nothing worked out before a count is used after it.
        for node in counts_in(outputs):
            self._emit(node, len(self.rows) + len(counts), dict(counts))
            counts[node] = self.code[-1][1]
        places = [self._place(output.node(), counts) for output in outputs]
        self.height = max(self.height, self._next)
        return (first, len(self.code)), places

    def _place(self, node: Node, done: dict[Node, int]) -> int:
        if node.op == Op.OPTION or (node.op == Op.ALTER and self.everyone):
            return self.rows[node.key]
        if node.op == Op.COUNT and self.everyone:
            return self.rows["one"]
        if node not in done:
            done[node], self._next = self._next, self._next + 1
            self._emit(node, done[node], done)
        return done[node]

    def _emit(self, node: Node, row: int, done: dict[Node, int]) -> None:
        (x, x_factor), (y, y_factor) = (self._operand(operand, done) for operand in (node.x, node.y))
        is_layer = node.op == Op.LAYER
        source = self.layers.setdefault(node.key, len(self.layers)) if is_layer else self.rows[node.key or "zero"]
        self.code.append((node.op, row, x, y, source))
        self.weights.append((x_factor, node.x.shift, y_factor, node.y.shift))

    def _operand(self, operand: Expr, done: dict[Node, int]) -> tuple[int, float]:
        if not operand.terms:
            return self.rows["zero"], 0.0
        return self._place(operand.terms[0][0], done), operand.terms[0][1]


def counts_in(outputs: Iterable[Expr]) -> list[Node]:
    """Return the nodes that count around ego, each after those that it needs."""
    return list(dict.fromkeys(node for output in outputs for node in output.nodes() if node.op <= Op.BACKWARD))
