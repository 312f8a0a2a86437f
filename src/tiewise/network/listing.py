"""What a source of data says, before the user's options settle what it means."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError, some, suggest
from tiewise.limits import MAX_MATRIX_CELLS
from tiewise.network.frames import as_pandas
from tiewise.network.labels import as_labels, distinct, locate, numbered, qualified

VALUE = "weight"
"""The name given to tie values that come without one."""


@dataclass(frozen=True, eq=False)
class Listing:
    """Nodes, and rows of ties that may hold loops, repeats, zeros and codes. Every reader makes one."""

    nodes: pd.DataFrame
    """Attributes, indexed by label."""
    ends: NDArray[np.integer]
    """Positions in ``nodes``, two to a row."""
    ties: pd.DataFrame | None = None
    """Attributes of the rows."""
    directed: bool | None = None
    """What the source declares."""
    matrix: bool = False
    """The rows are the cells of a matrix that are not 0, so symmetry tells the direction."""
    first_mode: int = 0
    labelled: bool = True
    inferred: bool = False
    """The source names only the nodes that have ties."""
    respondents: pd.Index | None = None
    """In a survey, the labels of those who answered."""
    nominated: bool = False
    """The rows are a survey's nominations, which have a direction unless the user says otherwise."""
    by_group: bool = False
    """The labels are ``group:label``."""
    extras: Mapping[str, Any] = field(default_factory=dict)
    """Masks, groups and covariates by label, where the source holds them apart from its ties."""
    notes: tuple[str, ...] = ()
    place: Callable[[int], str] | None = None
    """Says where a row stands in the source, such as "line 7"."""
    at: "Callable[[float], Listing] | None" = None
    """In a source whose ties come and go, lists the network at one time."""

    def where(self, row: int) -> str:
        """Point at one row, for a message."""
        sender, receiver = self.nodes.index[self.ends[row]]
        pair = f"from {str(sender)!r} to {str(receiver)!r}"
        return f"{self.place(row)}, {pair}" if self.place else f"the pair {pair}"

    def noting(self, *notes: str) -> "Listing":
        return replace(self, notes=(*self.notes, *notes))

    def rows(self, kept: NDArray[Any]) -> "Listing":
        """Keep the rows with the given numbers."""
        place, ties = self.place, None if self.ties is None else self.ties.iloc[kept].reset_index(drop=True)
        return replace(
            self, ends=self.ends.take(kept, axis=0), ties=ties, place=place and (lambda row: place(kept[row]))
        )

    def with_reverses(self, rows: NDArray[np.intp]) -> "Listing":
        """List some rows once more, the other way round."""
        doubled = self.rows(np.concatenate([np.arange(len(self.ends)), rows]))
        doubled.ends[len(self.ends) :] = self.ends[rows, ::-1]
        return doubled

    def directed_except(self, undirected: NDArray[np.bool_]) -> "Listing":
        """Declare the direction of each row. Among directed ties, an undirected one counts as two."""
        if undirected.all() or not undirected.any():
            return replace(self, directed=not undirected.any())
        mixed = self.with_reverses(np.flatnonzero(undirected & (self.ends[:, 0] != self.ends[:, 1])))
        note = f"Some ties have a direction, so each of the {undirected.sum():,} without one was read as two."
        return replace(mixed, directed=True).noting(note)

    def in_modes(self, second: NDArray[np.bool_]) -> "Listing":
        """Make two modes, the first of which moves to the front."""
        if second.all() or not second.any():
            raise InputError("A two-mode network needs nodes of both modes, but all of these are of one.")
        order = np.argsort(second, kind="stable")
        moved = np.argsort(order)[self.ends]
        return replace(self, nodes=self.nodes.iloc[order], ends=moved, first_mode=int((~second).sum()))


def from_tie_frame(ties: pd.DataFrame) -> Listing:
    """List a frame whose first two columns hold labels."""
    if ties.shape[1] < 2:
        raise InputError(f"A tie list needs two columns of labels, and this has {ties.shape[1]}.")
    columns = [ties.iloc[:, k] for k in range(2)]
    if (empty := (columns[0].isna() | columns[1].isna()).to_numpy()).any():
        raise InputError(f"Row {empty.argmax() + 1} of the tie list lacks an end. Fill it in, or drop the row.")
    ends = np.column_stack([as_labels(column).to_numpy() for column in columns])
    codes, found = pd.factorize(ends.ravel())
    same, labels = pd.factorize(as_labels(found))
    extra = named_columns(ties.iloc[:, 2:], "The tie list").reset_index(drop=True)
    return from_ends(pd.DataFrame(index=labels), same[codes].reshape(-1, 2), extra, lambda row: f"row {row + 1}")


def from_ends(
    nodes: pd.DataFrame, ends: NDArray[Any], ties: pd.DataFrame | None, place: Callable[[int], str]
) -> Listing:
    """List ties among nodes that are known only from them. Numbered nodes are put in order."""
    if nodes.index.dtype == np.int64:
        order = nodes.index.argsort()
        nodes, ends = nodes.iloc[order], np.argsort(order).astype(np.int32)[ends]
    return Listing(nodes, ends, ties if ties is not None and ties.shape[1] else None, inferred=True, place=place)


def check_cells(rows: int, columns: int) -> None:
    """Refuse a dense matrix or table past the limit."""
    if rows * columns > MAX_MATRIX_CELLS:
        raise InputError(
            f"{rows:,} rows by {columns:,} columns is past the limit of {MAX_MATRIX_CELLS:,} cells. "
            "Give a large network as an edge list."
        )


def cells_of(matrix: Any) -> tuple[NDArray[np.integer], NDArray[np.float64], tuple[int, int]]:
    """Return the positions and values of the cells that are not 0, and the shape, of a dense or sparse matrix."""
    try:
        if hasattr(matrix, "tocoo"):
            sparse = matrix.tocoo(copy=True)
            sparse.sum_duplicates()
            sparse.eliminate_zeros()
            rows, columns = sparse.shape
            return np.column_stack([sparse.row, sparse.col]), sparse.data.astype(float, casting="safe"), (rows, columns)
        dense = matrix.to_numpy(float, na_value=np.nan) if isinstance(matrix, pd.DataFrame) else np.asanyarray(matrix)
        dense = dense if dense.dtype.kind in "biuf" else dense.astype(float, casting="same_kind")
        dense = np.ma.filled(dense.astype(float), np.nan) if np.ma.isMaskedArray(dense) else np.asarray(dense)
        rows, columns = dense.shape
    except (TypeError, ValueError) as error:
        raise InputError(f"A matrix needs rows and columns of real numbers ({error}).") from error
    ends = np.argwhere(dense != 0)
    return ends, dense[ends[:, 0], ends[:, 1]].astype(float), (rows, columns)


def from_matrix(
    matrix: Any, rows: pd.Index | None = None, columns: pd.Index | None = None, two_mode: bool | None = None
) -> Listing:
    """List a matrix, with the labels of its rows and columns where it has them. NaN is a missing pair."""
    if isinstance(matrix := as_pandas(matrix), pd.DataFrame):
        rows, columns = (None if _default(axis) else as_labels(axis) for axis in matrix.axes)
    ends, values, (height, width) = cells_of(matrix)
    for labels, what in ((rows, "The matrix's first column"), (columns, "The matrix's header")):
        if labels is not None:
            distinct(labels, what)
    if rows is not None and columns is not None and height == width and not two_mode and _renamed_by_r(rows, columns):
        columns = rows
    if rows is not None and columns is not None and not two_mode:
        columns = _in_the_case_of(rows, columns)
    labelled, ties = rows is not None or columns is not None, pd.DataFrame({VALUE: values})
    if two_mode or (two_mode is None and _has_two_modes(rows, columns, ends)):
        return replace(blocks(ends, ties, (height, width), rows, columns), matrix=True)
    if rows is not None and columns is not None:
        order = locate(rows, columns)
        if two_mode is None and (height != width or (order < 0).any()):
            unmatched = [*columns[order < 0], *rows[locate(columns, rows) < 0]]
            raise InputError(
                f"The matrix's rows and columns have different labels: {some(unmatched)}. Make them agree; or say "
                "two_mode=True (--two-mode) if they are different kinds of node, or two_mode=False (--one-mode) if "
                "they are the same nodes in the same order."
            )
        if (order >= 0).all():
            ends[:, 1] = order[ends[:, 1]]
    if height != width:
        raise InputError(
            f"The matrix is not square: it has {height:,} rows and {width:,} columns. Check that it is complete; "
            "if rows and columns are different kinds of node, say two_mode=True (--two-mode)."
        )
    labels = rows if rows is not None else columns if columns is not None else numbered(height)
    return Listing(pd.DataFrame(index=labels), ends, ties, matrix=True, labelled=labelled)


def wave_axis(cells: NDArray[Any]) -> int:
    """Return the axis along which an array stacks its matrices: the last as in RSiena, or the first as in sna."""
    first, middle, last = cells.shape
    if first == middle == last:
        return 2 if np.nansum(np.abs(cells.diagonal(0, 0, 1))) < np.nansum(np.abs(cells.diagonal(0, 1, 2))) else 0
    return 2 if first == middle or (middle != last and last < first) else 0


def blocks(
    ends: NDArray[Any],
    ties: pd.DataFrame | None,
    shape: tuple[int, int],
    rows: pd.Index | None,
    columns: pd.Index | None,
) -> Listing:
    """List ties from the rows of a table to its columns as two modes. Labels that clash get a prefix."""
    (height, width), labelled = shape, rows is not None or columns is not None
    labels = numbered(height + width)
    if labelled:
        rows, columns = labels[:height] if rows is None else rows, labels[height:] if columns is None else columns
        if (locate(rows, columns) >= 0).any():
            rows, columns = qualified("row", rows), qualified("column", columns)
        labels = as_labels(rows.append(columns))
    if not height or not width:
        raise InputError("A two-mode network needs nodes of both modes, but one mode is empty.")
    return Listing(pd.DataFrame(index=labels), ends + np.array([0, height]), ties, first_mode=height, labelled=labelled)


def _default(axis: pd.Index) -> bool:
    return isinstance(axis, pd.RangeIndex) and axis.start == 0 and axis.step == 1 and axis.name is None


def _renamed_by_r(rows: pd.Index, columns: pd.Index) -> bool:
    """R writes the columns of nodes ``1`` and ``Ann Lee`` as ``X1`` or ``V1`` and ``Ann.Lee``."""
    names = rows.astype(str).str.replace(r"[^\w.]", ".", regex=True)
    names, header = names.str.casefold(), columns.astype(str).str.casefold()
    return bool(((header == names) | (header == "x" + names) | (header == "v" + names)).all())


def _in_the_case_of(rows: pd.Index, columns: pd.Index) -> pd.Index:
    """Spell a header as the rows do, if it differs only in letter case."""
    folded, header = rows.astype(str).str.casefold(), columns.astype(str).str.casefold()
    if not (folded.is_unique and header.is_unique and len(rows) == len(columns)):
        return columns
    order = folded.get_indexer(header)
    return rows[order] if (order >= 0).all() else columns


def _has_two_modes(rows: pd.Index | None, columns: pd.Index | None, ends: NDArray[np.integer]) -> bool:
    """No label is shared, and the shape or the diagonal rules out the same nodes under other names."""
    if rows is None or columns is None or (locate(rows, columns) >= 0).any():
        return False
    return len(rows) != len(columns) or bool((ends[:, 0] == ends[:, 1]).any())


def named_columns(frame: pd.DataFrame, what: str) -> pd.DataFrame:
    """Return the frame with text for column names, none of which may stand twice."""
    names = pd.Index([str(name) for name in frame.columns], dtype=str)
    if not names.is_unique:
        raise InputError(f"{what} has several columns called {some(names[names.duplicated()])}. Rename them.")
    return frame.set_axis(names, axis=1)


def find_column(frame: pd.DataFrame, name: str) -> str | None:
    """Return the column of that name, or else the only one that differs from it in letter case alone."""
    alike = [column for column in frame.columns if str(column).casefold() == str(name).casefold()]
    return name if name in alike else alike[0] if len(alike) == 1 else None


def column(frame: pd.DataFrame, name: str, what: str = "node attribute") -> str:
    """Like :func:`find_column`, for a column that must exist."""
    if (found := find_column(frame, name)) is None:
        raise InputError(f"There is no {what} {name!r}. {suggest(name, frame.columns)}")
    return found
