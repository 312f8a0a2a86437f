"""Terms that count ties in the cells of a mixing table."""

from typing import Any

import numpy as np

from tiewise.errors import InputError
from tiewise.formula import arguments as check
from tiewise.formula.calls import plain
from tiewise.formula.evaluation import Environment
from tiewise.formula.levels import select_cells, shown
from tiewise.formula.syntax import Expression, as_expression, call_of
from tiewise.formula.values import TEXT
from tiewise.limits import MAX_COEFFICIENTS, MAX_MIXING_CELLS
from tiewise.network import Network
from tiewise.terms.definition import ANY, Generation, Statistics, define
from tiewise.terms.products import Product, by_class, column

FIRST = Generation.BERNOULLI


class _CrossTable:
    """A table with the ties' tails in its rows, and their heads in its columns. An attribute of None has one level."""

    def __init__(self, net: Network, attrs: tuple[Any, Any], levels: tuple[Any, Any]) -> None:
        modes = (check.mode_mask(net, mode) if net.two_mode else None for mode in (1, 2))
        self.names, self.ends, self.levels = zip(
            *(
                (".", np.zeros(net.n_nodes, np.int64), [""]) if attr is None else check.chosen(net, attr, wanted, mode)
                for attr, wanted, mode in zip(attrs, levels, modes, strict=True)
            ),
            strict=True,
        )
        self.shape = len(self.levels[0]), len(self.levels[1])
        if self.shape[0] * self.shape[1] > MAX_MIXING_CELLS:
            raise InputError(f"{self.names[0]!r} has too many values for a mixing table. Choose some with levels=.")
        self.either_way = not (net.directed or net.two_mode)
        self.symmetric = self.either_way and attrs[0] == attrs[1]
        if self.symmetric and self.levels[0] != self.levels[1]:
            raise InputError("Without direction, an attribute has the same levels at both ends. Choose them once.")

    def cells(self, wanted: Any) -> list[tuple[int, int]]:
        """Return the chosen cells, which are counted down the columns."""
        every = [(a, b) for b in range(self.shape[1]) for a in range(b + 1 if self.symmetric else self.shape[0])]
        chosen = select_cells(self.levels[0], self.levels[1], every, wanted, self.symmetric)
        check.width(len(chosen))
        return [every[k] for k in chosen]

    def values(self, cell: tuple[int, int]) -> tuple[str, str]:
        return shown(self.levels[0][cell[0]]), shown(self.levels[1][cell[1]])

    def products(self, places: dict[tuple[int, int], int]) -> list[Product]:
        """Count each cell in a statistic. A tie without direction counts from both ends, unless they give one cell."""
        table = np.full(np.add(self.shape, 1), -1)
        table[tuple(np.transpose(list(places)))] = list(places.values())
        tails, heads = (codes % size for codes, size in zip(self.ends, table.shape, strict=True))
        if self.symmetric:
            return [Product((column(tails, heads, np.maximum(table, table.T)),))]
        ways = [column(tails, heads, table), column(heads, tails, table.T)]
        return [Product((way,)) for way in ways[: 1 + self.either_way]]


def mixing_cells(net: Network, attr: Any, levels: Any, levels2: Any, b1levels: Any, b2levels: Any) -> Statistics:
    """Return a statistic for each chosen cell of an attribute's mixing table."""
    by_mode = b1levels is not None or b2levels is not None
    if by_mode and (not net.two_mode or levels is not None):
        raise InputError("b1levels and b2levels take the place of levels in a two-mode network. Use levels alone.")
    table = _CrossTable(net, (attr, attr), (b1levels, b2levels) if by_mode else (levels, levels))
    pools, cells = _pooled(table, levels2)
    places = {cell: k for k, pool in enumerate([*pools.values(), *([cell] for cell in cells)]) for cell in pool}
    name, pairs = table.names[0], [table.values(cell) for cell in cells]
    return Statistics(
        [f"mix.{name}.{label}" for label in (*pools, *map(".".join, pairs))],
        [f"{name} {x}" for x in (*pools, *map((" to " if net.directed else " with ").join, pairs))],
        table.products(places),
    )


def _pooled(table: _CrossTable, wanted: Any) -> tuple[dict[str, Any], list[tuple[int, int]]]:
    """In a matrix of text, cells of one name share a statistic, those with '' have their own, and NA leaves one out."""
    if (
        not (isinstance(wanted, Expression) and wanted.calls("matrix", "rbind", "cbind"))
        or (names := Environment().value(wanted)).kind != TEXT
    ):
        return {}, table.cells(wanted)
    if names.data.shape != table.shape:
        raise InputError(f"As a matrix, levels2 must be {table.shape[0]} by {table.shape[1]}.")
    found = {x: [(a, b) for b, a in np.argwhere(x == names.data.T).tolist()] for x in names.sorted_unique().items}
    if table.symmetric:
        found = {x: list(dict.fromkeys((min(cell), max(cell)) for cell in cells)) for x, cells in found.items()}
    if sum(map(len, found.values())) > len({cell for cells in found.values() for cell in cells}):
        raise InputError("Without direction, a cell and its mirror image are one. Give them the same name.")
    alone = sorted(found.pop("", []), key=lambda cell: cell[::-1])
    return found, alone


@define("nodemix", ANY, FIRST)
def nodemix(
    net: Network,
    attr: Any,
    base: Any = None,
    b1levels: Any = None,
    b2levels: Any = None,
    levels: Any = None,
    levels2: Any = -1,
) -> Statistics:
    """Ties for each pair of values. The first cell of the mixing table is the baseline."""
    return mixing_cells(net, attr, levels, check.older(levels2, -1, base=base), b1levels, b2levels)


def _sides(given: Any) -> list[Any]:
    """Return what an argument says of the rows and of the columns, with None for a dot."""
    if not (isinstance(given, Expression) and given.calls("~") and len(given.args) == 2):
        return [None if given == "." else given] * 2
    sides = [side.value if side.kind == "value" else plain(call_of("~", [side])) for side in given.args]
    return [None if side == "." else side for side in sides]


@define("mm", ANY, FIRST)
def mm(net: Network, attrs: Any, levels: Any = None, levels2: Any = -1) -> Statistics:
    """Ties for each cell of a table of two attributes, as in `grade ~ sex`, or of one margin, as in `grade ~ .`."""
    (rows, columns), (row_levels, column_levels) = _sides(attrs), _sides(levels)
    if rows is None and columns is None:
        raise InputError("mm needs an attribute on at least one side, as in mm(grade ~ .).")
    table = _CrossTable(net, (rows, columns), (row_levels, column_levels))
    cells, named = table.cells(levels2), [attr is not None for attr in (rows, columns)]
    ends = [list(zip(table.names, table.values(cell), named, strict=True)) for cell in cells]
    joint = " to " if net.directed else " with "
    return Statistics(
        ["mm[{},{}]".format(*(f"{name}={x}" if given else "." for name, x, given in end)) for end in ends],
        [joint.join(f"{name} {x}" if given else "any node" for name, x, given in end) for end in ends],
        table.products({cell: k for k, cell in enumerate(cells)}),
    )


@define("attrcov", ANY, FIRST)
def attrcov(net: Network, attr: Any, mat: Any) -> Statistics:
    """The sum over ties of a number for each pair of values, from a matrix such as `matrix(c(0, 1, 1, 4), 2)`."""
    table, cells = (
        _CrossTable(net, (attr, attr), (None, None)),
        Environment(size=MAX_COEFFICIENTS).value(as_expression(mat)).numbers,
    )
    if cells.shape != table.shape or not np.isfinite(cells).all() or (table.symmetric and (cells != cells.T).any()):
        kind = "symmetric " * table.symmetric
        raise InputError(f"mat must be a {kind}matrix of {table.shape[0]} by {table.shape[1]} finite numbers.")
    factor, name = by_class(table.ends[0].clip(0), table.ends[1].clip(0), cells), table.names[0]
    return Statistics([f"attrcov.{name}"], [f"weight of the pair of {name}"], [Product((factor,))], counts=False)
