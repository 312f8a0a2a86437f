"""From a table to listings: its waves and groups, and the layouts with a row for each tie or respondent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError, some, suggest
from tiewise.io.options import Options, choose
from tiewise.io.tables import layout
from tiewise.io.tables.grid import Grid, cell_text
from tiewise.io.tables.matrices import matrix
from tiewise.io.tables.words import MISSING, as_number, is_cell, is_numeric
from tiewise.network.labels import distinct, qualified
from tiewise.network.listing import VALUE, Listing, from_ends, named_columns
from tiewise.network.settle import USUAL_CODES, counted

POOLED = "all"
RELATION_COLUMNS = ("relation", "layer", "type", "kind", "network")
DIRECTION_COLUMNS = ("type", "direction")


def find(names: Sequence[str], *wanted: str | None) -> int | None:
    """Return the position of the first wanted column that is there, in any letter case."""
    folded = [name.casefold() for name in names]
    for name in filter(None, wanted):
        if name.casefold() in folded:
            return names.index(name) if name in names else folded.index(name.casefold())
    return None


def _position(names: Sequence[str], name: str) -> int:
    if (found := find(names, str(name))) is None:
        raise InputError(f"There is no column {name!r}. {suggest(name, names)}")
    return found


def wave_order(values: pd.Index) -> pd.Index:
    """Put waves in order of their numbers, dates or names with a number, and other names in order of first use."""
    if values.dtype == np.int64:
        return values.sort_values()
    numbers = values.str.findall(r"\d+")
    one_pattern = values.str.replace(r"\d+", "#", regex=True).nunique() == 1
    if one_pattern and (numbers.map(len).max() == 1 or values.str.match(r"\d{4}\D|\d+\.\d+$").all()):
        return values[sorted(range(len(values)), key=lambda k: list(map(int, numbers[k])))]
    return values


@dataclass(frozen=True)
class _Columns:
    """The names of a table's columns, and what is known of their roles."""

    names: list[str]
    wave: int | None
    group: int | None
    options: Options
    by_group: bool

    def free(self, *taken: int | None) -> list[int]:
        """Return the columns without a role."""
        used = {self.wave, self.group, *taken}
        return [k for k in range(len(self.names)) if k not in used]

    def attributes(self, body: Grid, columns: Sequence[int]) -> pd.DataFrame:
        """Return the columns as attributes, but for the row numbers that R and pandas put first."""
        kept = [k for k in columns if self.names[k] or k]
        frame = pd.DataFrame({k: body.attribute(k) for k in kept}, index=pd.RangeIndex(body.height))
        return named_columns(frame.set_axis([self.names[k] or f"column{k + 1}" for k in kept], axis=1), "The table")

    def nodes(self, body: Grid, codes: NDArray[Any], labels: pd.Index, rows: Any) -> tuple[NDArray[Any], pd.DataFrame]:
        """Return the node that each cell means, and the nodes. A label means another node in another group."""
        if self.group is None:
            return codes, pd.DataFrame(index=labels)
        groups, names = body.labels(self.group)
        both, found = pd.factorize((groups[rows].astype(np.int64) * len(labels) + codes).ravel())
        own, labels = names[found // max(len(labels), 1)], labels[found % max(len(labels), 1)]
        if not self.by_group and not labels.is_unique:
            raise InputError(
                f"The labels {some(labels[labels.duplicated()].unique())} occur in several groups. Give the node table "
                f"a column {self.options.group!r} too."
            )
        index = qualified(own, labels) if self.by_group else labels
        return both.reshape(codes.shape), pd.DataFrame({self.options.group: own}, index)


def listings(grid: Grid, options: Options, is_node: Callable[[str], bool] | None, by_group: bool) -> dict[Any, Listing]:
    """Return a listing for each wave of the table, in order; without a wave column, one under the key None.

    ``is_node`` asks the node table. With ``by_group``, a group column makes labels ``group:label``.
    """
    grid = layout.below_title(grid).without_totals()
    unnamed = ["from", "to", VALUE, *(f"column{k + 1}" for k in range(3, grid.width))][: grid.width]
    headless = options.header is False or (options.header is None and all(map(is_numeric, grid.row(0))))
    top = unnamed if headless and grid.frame is None else grid.row(0)
    wave = find(top, "wave") if options.wave is None else _position(top, options.wave)
    group = find(top, options.group)
    strata = [k for k in (wave, group) if k is not None]
    kind = options.format
    if kind is None and options.columns is not None:
        kind = "edges" if len(options.columns) == 2 else "nominations"
    kind = kind or layout.layout_of(grid, bool(options.two_mode), strata)
    if kind == "matrix":
        options.refuse("a matrix", "columns", "wave", "relation")
        return {None: matrix(grid, options)}
    header = options.header if top is not unnamed else False
    if header is None:
        named = bool(strata or options.columns or grid.frame is not None)
        header = named or (layout.has_header(grid, is_node) if kind == "edges" else not all(map(is_cell, top)))
    columns = _Columns(top if header else unnamed, wave, group, options, by_group)
    body = _below_header(grid) if header else grid
    if not header and kind == "edges" and grid.width == 4 and wave is None and options.values is None:
        _refuse_pooled_waves(grid)
    if kind == "edges":
        _refuse_ragged(grid, header)
    if len(columns.free()) < 2:
        raise InputError("Ties need two columns of labels, and there is only one. Check the separator.")
    read = _edges if kind == "edges" else partial(_nominations, _nominating(grid, columns, header))

    def listing(part: Grid) -> Listing:
        found = read(part, columns)
        return replace(found, notes=(*body.notes, *found.notes), by_group=columns.by_group and group is not None)

    if columns.wave is None or not body.height:
        return {None: listing(body)}
    codes, waves = body.labels(columns.wave)
    rows = pd.Series(codes).groupby(codes).indices
    return {name: listing(body[rows[waves.get_loc(name)], :]) for name in wave_order(waves)}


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


def _edges(body: Grid, columns: _Columns) -> Listing:
    names, options = columns.names, columns.options
    free = columns.free()
    free = free[1:] if not names[free[0]] and len(free) > 2 else free
    if options.columns is not None and len(options.columns) != 2:
        raise InputError("An edge list has two columns of labels. Name the sender's and the receiver's.")
    known = [_position(names, name) for name in options.columns or ()] or layout.named_ends(names)
    ends = known or free[:2]
    codes, nodes = columns.nodes(body, *body.labels(ends), (slice(None), None))
    sends = np.zeros(len(nodes), bool)
    sends[codes[:, 0]] = True
    apart = options.two_mode is None and body.height >= 8 and not sends[codes[:, 1]].any()
    if not known and len(free) > 2:
        _check_first_two(body, names, free, apart)
    stated = next((k for k in free if names[k].casefold() in DIRECTION_COLUMNS and _states_direction(body, k)), None)
    ties = columns.attributes(body, columns.free(*ends, stated))
    listing = from_ends(nodes, codes, ties, body.place)
    if not known:
        listing = listing.noting(f"Read as an edge list, from column {names[ends[0]]!r} to column {names[ends[1]]!r}.")
    if apart:
        listing = listing.noting("No node is at both ends of ties. For two kinds of node, say two_mode=True.")
    listing, rows = _one_relation(listing, ties, options.relation)
    if stated is None:
        return listing
    kinds, words = body.distinct(stated)
    return listing.directed_except(np.array([word.casefold() == "undirected" for word in words])[kinds[rows]])


def _check_first_two(body: Grid, names: list[str], free: list[int], apart: bool) -> None:
    """Refuse to take the first two columns for the ends of ties where the data speak against it."""
    if apart:
        raise InputError(
            f"The first two columns, {some(names[k] for k in free[:2])}, share no label. Name the two ends of a tie "
            "with columns= (--columns), or say two_mode=True (--two-mode) if these are two kinds of node."
        )
    senders = np.zeros(len(body.words), bool)
    senders[body.codes[:, free[0]]] = True
    for k in free[2:]:
        cells = body.codes[:, k][body.codes[:, k] > 0]
        if (
            len(cells)
            and senders[cells].mean() > 0.5
            and (layout.names_choice(names[k]) or not is_cell(body.words[cells[0]]))
        ):
            raise InputError(
                f"The column {names[k]!r} seems to hold nodes too. With columns= (--columns), name the sender's column "
                "and then the receiver's, or each column of nominees."
            )


def _states_direction(body: Grid, column: int) -> bool:
    """Gephi's edge tables say "Directed" or "Undirected" in each row."""
    return body.height > 0 and {word.casefold() for word in body.distinct(column)[1]} <= {"directed", "undirected"}


def _one_relation(listing: Listing, ties: pd.DataFrame, relation: Any) -> tuple[Listing, Any]:
    """Keep the rows of one relation, and say which. Named relations are never pooled unasked; codes and types are."""
    column = find(list(ties.columns), *RELATION_COLUMNS)
    if column is None:
        if relation is not None:
            raise InputError(f"To pick a relation, an edge list needs a column called one of {some(RELATION_COLUMNS)}.")
        return listing, slice(None)
    name, (codes, kinds) = ties.columns[column], pd.factorize(ties.iloc[:, column])
    names = list(map(cell_text, kinds))
    if relation is not None and (relation != POOLED or POOLED in names):
        rows = np.flatnonzero(codes == names.index(choose(names, relation, "relation")))
        return listing.rows(rows), rows
    if len(names) < 2:
        return listing, slice(None)
    if relation is None and name.casefold() in ("relation", "layer") and isinstance(kinds[0], str):
        raise InputError(
            f"There are several relations: {some(names, 12)}. Pick one with relation= (--relation), or pool them with "
            f"relation={POOLED!r}."
        )
    return listing.noting(f"Ties of every {name} ({some(names)}) were pooled. relation= picks one."), slice(None)


def _nominating(grid: Grid, columns: _Columns, header: bool) -> tuple[int, list[int], list[int]]:
    """Return the columns of the respondent, of the nominees, and of the respondent's attributes."""
    names, options = columns.names, columns.options
    runs = layout.nomination_runs(grid) if header else {}
    if options.columns is not None:
        respondent, *chosen = (_position(names, name) for name in options.columns)
    else:
        runs = runs or (layout.numbered_columns(names) if header else {})
        others = columns.free(*(k for run in runs.values() for k in run))
        respondent = layout.respondent_column(names, others or columns.free())
        chosen = runs[choose(list(runs), options.relation, "relation")] if runs else columns.free(respondent)
    return respondent, chosen, columns.free(respondent, *chosen, *(k for run in runs.values() for k in run))


def _nominations(roles: tuple[int, list[int], list[int]], body: Grid, columns: _Columns) -> Listing:
    respondent, chosen, others = roles
    own = set(body.label_column(respondent).astype(str))
    cells, words = body.distinct(chosen)
    number = np.array([np.nan if word in own else as_number(word) for word in words])
    unanswered = np.isin(number, columns.options.codes("missing"))
    nobody = (number == 0) | np.array([word not in own and word in (*MISSING, "-") for word in words], bool)
    rows, slots = np.nonzero(~(nobody | unanswered)[cells])
    if (stray := np.isin(number, (-1, *USUAL_CODES[3:]))[cells[rows, slots]]).any():
        row, slot = rows[stray][0], slots[stray][0]
        raise InputError(
            f"{words[cells[row, slot]]} in {body.place(row, chosen[slot])} is no respondent. If it is a code for no "
            "answer, say so with missing= (--missing); otherwise give that node a row."
        )
    everyone = np.concatenate([np.arange(body.height), rows])
    listed = np.concatenate([body.codes[:, respondent], body.codes[:, chosen][rows, slots]])
    flat = replace(body, codes=listed[:, None], rows=body.rows[everyone])
    codes, nodes = columns.nodes(body, *flat.labels(0), everyone)
    senders = codes[: body.height]
    distinct(nodes.index[senders], "The column of respondents")
    nodes = nodes.join(columns.attributes(body, others).set_axis(nodes.index[senders]))
    named = np.bincount(rows, minlength=body.height) > 0
    answered = named | ~unanswered[cells].any(axis=1)
    ends = np.column_stack([senders[rows], codes[body.height :]])
    listing = from_ends(nodes, ends, pd.DataFrame(), lambda k: body.place(rows[k], chosen[slots[k]]))
    listing = replace(listing, directed=True, respondents=nodes.index[senders[answered]])
    if not (silent := answered & ~named).any():
        return listing
    return listing.noting(
        f"{counted(int(silent.sum()), 'respondent')} named nobody: {some(nodes.index[senders[silent]])}. If they did "
        "not answer, mark them as non-respondents."
    )
