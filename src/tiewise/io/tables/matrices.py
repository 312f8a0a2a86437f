"""Adjacency and two-mode matrices, as listings."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tiewise.errors import InputError, counted
from tiewise.io.options import ReadOptions
from tiewise.io.tables import layout
from tiewise.io.tables.grid import TOTALS, Grid
from tiewise.network.listing import Listing, from_matrix


def matrix(grid: Grid, options: ReadOptions) -> Listing:
    """List a matrix, with or without labels in its first row and column."""
    if grid.width > 2 and grid.row(0)[-1].casefold() in TOTALS and grid.row(-1)[0].casefold() not in TOTALS:
        turned = replace(grid, codes=grid.codes.T[1:], rows=grid.columns[1:], columns=grid.rows)
        if turned.without_totals().height < turned.height:
            grid = grid[:, :-1].noting("Skipped the column of totals.")
    header, side = layout.matrix_margins(grid)
    header = header if options.header is None else options.header
    cells = grid[int(header) :, int(side) :]
    if not cells.codes.size:
        raise InputError("The matrix has labels but no cells. Export the data again.")
    if cells.height == cells.width:
        crossed = np.flatnonzero(np.isin(cells.words[cells.codes.diagonal()], ["-", "--", "–", "x", "X"]))
        cells = replace(cells, codes=cells.codes.copy())
        cells.codes[crossed, crossed] = 0
    values = cells.numbers()
    notes = (*grid.notes, *_fill_empty(cells, values, options))
    rows = grid[int(header) :, :].label_column(0) if side else None
    top = grid[:1, int(side) :]
    codes, names = top.labels(slice(None)) if header else (None, None)
    columns = None if codes is None or names is None else names[codes.ravel()]
    listing = from_matrix(values, rows, columns, options.modes_by_axis).noting(*notes)
    in_file = np.argwhere(values != 0)
    return replace(listing, place=lambda k: cells.place(*in_file[k]))


def _fill_empty(cells: Grid, values: NDArray[np.float64], options: ReadOptions) -> list[str]:
    """Decide whether empty cells, which are NaN in ``values``, are missing or no tie, and return a note on it."""
    empty, zero = cells.codes == 0, values == 0
    if not empty.any():
        return []
    _check_lengths(cells)
    square = cells.height == cells.width
    gaps, zeros = (int(found.sum() - found.diagonal().sum() * square) for found in (empty, zero))
    if not gaps or cells.frame is not None or np.isnan(options.codes("missing")).any():
        return []
    if not zeros:
        values[empty] = 0
        return ["Empty cells were read as no tie, since no pair holds 0."]
    if gaps > zeros and not (
        square and options.directed is False and not (empty & empty.T)[np.triu_indices(len(empty), 1)].any()
    ):
        raise InputError(
            f"The matrix has {counted(gaps, 'empty cell')} but also {counted(zeros, 'zero')}. Say missing='NA' "
            "(--missing NA) if they were not observed, directed=False (--undirected) if one half of an undirected "
            "matrix was left out, or else write 0 in them."
        )
    return ["Empty cells were read as missing, since other pairs hold 0."]


def _check_lengths(cells: Grid) -> None:
    """Refuse a matrix whose empty cells come from rows that stop short."""
    if cells.lengths is not None and (short := cells.lengths()[cells.rows] <= cells.columns[-1]).any():
        row = int(short.argmax())
        raise InputError(
            f"The matrix has {counted(int(cells.lengths()[cells.rows[row]]), 'field')} in {cells.place(row)}, where "
            f"the longest row has {cells.columns[-1] + 1}. Give every row a cell for each column."
        )
