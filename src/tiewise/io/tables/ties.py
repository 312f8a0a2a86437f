"""From a table to listings: its header, its layout and its waves."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import InputError
from tiewise.io.options import ReadOptions
from tiewise.io.tables import edges, exports, layout, nominations
from tiewise.io.tables.columns import TieColumns, position
from tiewise.io.tables.grid import Grid
from tiewise.io.tables.layout import find
from tiewise.io.tables.matrices import matrix
from tiewise.io.tables.words import is_numeric, is_time
from tiewise.network import pairs as sets
from tiewise.network.listing import VALUE, Listing


def wave_order(values: pd.Index) -> pd.Index:
    """Put waves in order of their numbers, dates or names with a number, and other names in order of first use."""
    if values.dtype == np.int64:
        return values.sort_values()
    numbers = values.str.findall(r"\d+")
    one_pattern = values.str.replace(r"\d+", "#", regex=True).nunique() == 1
    if one_pattern and (numbers.map(len).max() == 1 or values.str.match(r"\d{4}\D|\d+\.\d+$").all()):
        return values[sorted(range(len(values)), key=lambda k: list(map(int, numbers[k])))]
    return values


def listings(
    grid: Grid, options: ReadOptions, listed: Callable[[], frozenset[str]], by_group: bool
) -> dict[Any, Listing]:
    """Return a listing for each wave of the table, in order; without a wave column, one under the key None.

    ``listed`` gives the labels in the node table. With ``by_group``, a group column makes labels ``group:label``.
    """
    grid = exports.with_ticks_as_names(layout.below_title(exports.with_one_header(grid)).without_totals())
    grid = _without_empty_lead(grid, options)
    unnamed = ["from", "to", VALUE, *(f"column{k + 1}" for k in range(3, grid.width))][: grid.width]
    first = grid.row(0)
    numbers = all(map(is_numeric, first)) or (
        all(is_numeric(word) or is_time(word) for word in first[:3]) and grid.width < 7
    )
    headless = options.header is False or (options.header is None and (numbers or is_time(first[0])))
    top = unnamed if headless and grid.frame is None else first
    wave = find(top, "wave") if options.wave is None else position(top, options.wave)
    group = find(top, options.group)
    strata = [k for k in (wave, group) if k is not None]
    survey = cache(lambda: nominations.questionnaire(grid, strata))
    kind = options.format
    if kind is None and options.columns is not None:
        kind = "edges" if len(options.columns) == 2 else "nominations"
    if kind is None and top is unnamed and _is_contact_list(grid, options):
        kind = "edges"
    kind = kind or layout.layout_of(
        grid, bool(options.two_mode), strata, lambda: top is first and bool(survey().relations)
    )
    if kind == "matrix":
        options.refuse("a matrix", "columns", "wave", "relation")
        return {None: matrix(grid, options)}
    header = options.header if top is not unnamed else False
    if header is None:
        named = bool(
            strata or grid.frame is not None or any(find(top, str(name)) is not None for name in options.columns or ())
        )
        header = named or (layout.has_header(grid, listed) if kind == "edges" else nominations.has_header(grid))
    columns = TieColumns(top if header else unnamed, wave, group, options, by_group, listed)
    body = _below_header(grid) if header else grid
    if len(columns.free()) < 2:
        raise InputError("Ties need two columns of labels, and there is only one. Check the separator.")
    read, asked = None, False
    if kind == "edges":
        _refuse_ragged(grid, header)
        ends, named = edges.ends_of(body, columns, header)
        if not header:
            columns, named = _headless(grid, columns, ends), named or ends == [0, 1]
        body, asked = edges.one_tie_to_a_row(body, columns, ends), edges.asks_respondents(columns.names, ends)
        read = partial(edges.edges, ends, named)
    read = read or partial(nominations.nominations, *nominations.roles(grid, columns, survey() if header else None))

    def listing(part: Grid) -> Listing:
        found = read(part, columns)
        return replace(found, notes=(*body.notes, *found.notes), by_group=columns.by_group and group is not None)

    if columns.wave is None or not body.height:
        found: dict[Any, Listing] = {None: listing(body)}
    else:
        codes, waves = body.labels(columns.wave)
        rows = pd.Series(codes).groupby(codes).indices
        found = {name: listing(body[rows[waves.get_loc(name)], :]) for name in wave_order(waves)}
    if asked and options.directed is None and any(map(_partly_returned, found.values())):
        return {name: replace(own, nominated=True) for name, own in found.items()}
    return found


def _without_empty_lead(grid: Grid, options: ReadOptions) -> Grid:
    """Drop a first column that has only a name, unless it should hold nodes, waves or groups, or is a matrix's."""
    name = grid.row(0)[0]
    needed = layout.names_node(name) or find([name], options.wave or "wave", options.group) is not None
    empty = grid.width > 2 and grid.height not in (1, 2, grid.width + 1) and not grid.codes[1:, 0].any()
    return grid[:, 1:] if empty and not needed else grid


def _partly_returned(listing: Listing) -> bool:
    """An undirected list gives each tie from one side, or each from both."""
    pairs = sets.canonical(listing.ends[listing.ends[:, 0] != listing.ends[:, 1]], True)
    return 0 < sets.contains(pairs, pairs[:, ::-1]).sum() < len(pairs)


def _is_contact_list(grid: Grid, options: ReadOptions) -> bool:
    tall = 2 < grid.width < min(grid.height, 7) and not options.two_mode
    return is_time(grid.row(0)[0]) or (tall and edges.starts_with_times(grid[:5_000, :], [0, 1, 2]))


def _headless(grid: Grid, columns: TieColumns, ends: list[int]) -> TieColumns:
    """Name the columns of an edge list without a header. The third holds values only if the ends lead."""
    if ends[0] > 1 or ends[1] > 1:
        names = [dict(zip(ends, ("from", "to"), strict=True)).get(k, f"column{k + 1}") for k in range(grid.width)]
        return replace(columns, names=["time", *names[1:]] if ends == [1, 2] else names)
    if grid.width == 4 and columns.wave is None and columns.options.values is None:
        _refuse_pooled_waves(grid)
    return columns


def _refuse_pooled_waves(grid: Grid) -> None:
    """Siena's edge lists have no header, and the wave in their fourth column."""
    if 1 < len(found := set(grid.distinct(3)[1])) <= 20 and found == {str(k + 1) for k in range(len(found))}:
        raise InputError(
            "The fourth column seems to number waves. Say wave='column4' (--wave-column column4) to read a panel, or "
            "pool the rows with values='weight' (--values weight)."
        )


def _refuse_ragged(grid: Grid, header: bool) -> None:
    if header:
        layout.refuse_long_rows(grid)
    elif grid.width > 2 and grid.lengths is not None and not grid.codes[:, -1].all():
        lengths = grid.lengths()[grid.rows]
        if (lengths != lengths[0]).any():
            raise InputError(
                f"The number of fields changes in {grid.place(int((lengths != lengths[0]).argmax()))}. Correct it; or "
                "if each line is a node and all its neighbours, say format='nominations' (--format)."
            )


def _below_header(grid: Grid) -> Grid:
    body = grid[1:, :]
    again = body.codes[:, 0] == grid.codes[0, 0]
    again[again] = (body.codes[again] == grid.codes[0]).all(axis=1)
    return body[~again, :].noting("Skipped the repeats of the header.") if again.any() and grid.frame is None else body
