"""Node tables, and the attribute files of Siena and PNet."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from tiewise.errors import InputError
from tiewise.io.tables import layout
from tiewise.io.tables.grid import Grid, cell_text
from tiewise.io.tables.words import is_cell, whole_if_possible
from tiewise.network.join import LABEL_COLUMNS
from tiewise.network.listing import column, named_columns


def bare(table: pd.DataFrame) -> pd.DataFrame:
    """Mark a table as having no labels, so that it is joined by position."""
    table.attrs["bare"] = True
    return table


def node_table(grid: Grid, stem: str, strata: set[str]) -> pd.DataFrame:
    """Return the table with typed columns. Without a header, they are called ``stem``, or ``stem1``, ``stem2``...

    ``strata`` name the columns of waves and groups, in lower case.
    """
    grid = layout.below_title(grid).without_totals()
    if all(map(is_cell, grid.row(0))):
        if grid.lengths is not None and len(set(grid.lengths()[grid.rows])) > 1:
            raise InputError("The rows have different numbers of values. Write NA for each missing one.")
        names = [stem] if grid.width == 1 else [f"{stem}{k + 1}" for k in range(grid.width)]
        return bare(pd.DataFrame({name: grid.attribute(k) for k, name in enumerate(names)}))
    layout.refuse_long_rows(grid)
    names, body = grid.row(0), grid[1:, :]
    repeats = any(name.casefold() in strata for name in names)
    first = next((k for k, name in enumerate(names) if name.casefold() not in strata), 0)

    _refuse_footnote(body)

    def typed(k: int) -> Any:
        called = names[k].casefold() in LABEL_COLUMNS | strata and bool(names[k] or not k)
        if not (called or k == first) or not (body.codes[:, k].all() or (called and k == first)):
            return body.attribute(k)
        labels = body.label_column(k)
        if called or ((labels.is_unique or repeats) and (labels.dtype == "int64" or body.attribute(k).dtype != float)):
            return labels
        return body.attribute(k)

    table = pd.DataFrame({k: typed(k) for k in range(grid.width)})
    names = [name or (f"column{k + 1}" if k else "") for k, name in enumerate(names)]
    table = named_columns(table.set_axis(names, axis=1), "The node table")
    row_numbers = (
        not names[0] and table.iloc[:, 0].dtype == "int64" and any(n.casefold() in LABEL_COLUMNS for n in names[1:])
    )
    table = table.iloc[:, 1:] if row_numbers else table
    table.attrs["notes"] = tuple(f"Node table: {note}" for note in grid.notes)
    return table


def _refuse_footnote(body: Grid) -> None:
    """A line of text under the table would become a node without ties."""
    if body.height < 3 or body.width < 2 or body.codes[-1, 1:].any():
        return
    last, others = body.row(-1)[0], body[:-1, :].column(0)
    alone = body.lengths is not None and body.lengths()[body.rows[-1]] == 1
    if alone or (not is_cell(last) and all(map(is_cell, others))) or len(last) > 10 + 2 * max(map(len, others)):
        raise InputError(
            f"{last!r:.60} in {body.place(-1)} looks like a footnote. Delete it; or if it is a node, write NA for its "
            "attributes."
        )


def without_codes(table: pd.DataFrame, na_values: Any, varying: Mapping[str, Any]) -> pd.DataFrame:
    """Mark as missing the codes given for all attributes, or by attribute."""
    if na_values is None:
        return table
    table = table.copy(deep=False)
    wanted = na_values if isinstance(na_values, Mapping) else dict.fromkeys(table.columns, na_values)
    for given, codes in wanted.items():
        texts = set(map(cell_text, codes if isinstance(codes, list | tuple | set) else [codes]))
        for name in filter(None, varying.get(given, [given])):
            values = table[name := column(table, name)]
            coded = values.isin([value for value in values.dropna().unique() if cell_text(value) in texts])
            if coded.any():
                kept = values.mask(coded)
                numbers = pd.to_numeric(kept, errors="coerce")
                table[name] = whole_if_possible(numbers) if numbers.count() == kept.count() else kept
    return table
