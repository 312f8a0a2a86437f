"""The cells of a table, before anything is known of its layout."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError
from tiewise.io.tables import words as vocabulary
from tiewise.network.listing import check_cells

TOTALS = frozenset({"total", "totals", "sum", "grand total"})


@dataclass(frozen=True, eq=False)
class Grid:
    """Cells as codes into their distinct words, so that work on text is done once for each word.

    Word 0 is the empty cell.
    """

    codes: NDArray[np.int32]
    words: NDArray[np.object_]
    rows: NDArray[np.intp]
    """The row of the source that each row came from, counted from 0."""
    columns: NDArray[np.intp]
    line: Callable[[int], str] = lambda row: f"row {row + 1}"
    """Names a row of the source."""
    lengths: Callable[[], NDArray[np.intp]] | None = None
    """Returns the number of fields in each row of the source, where rows can be cut short."""
    usual_mark: str | None = "."
    decimal: str | None = None
    frame: pd.DataFrame | None = None
    """The data frame that the cells under the header came from, if any."""
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, codes: NDArray[np.integer], words: Sequence[str], tidy: bool = True, **fields: Any) -> "Grid":
        """Make a grid without empty rows and columns. The words need not be distinct."""
        listed = np.array(["", *(vocabulary.tidied(words) if tidy else words)], object)
        same, distinct = pd.factorize(listed)
        cells = same[1:].astype(np.int32).take(codes)
        grid = cls(cells, distinct, np.arange(codes.shape[0]), np.arange(codes.shape[1]), **fields).trimmed()
        if not grid.codes.size:
            raise InputError("The table is empty. Export the data again.")
        return grid

    @property
    def height(self) -> int:
        return self.codes.shape[0]

    @property
    def width(self) -> int:
        return self.codes.shape[1]

    def __getitem__(self, part: tuple[Any, Any]) -> "Grid":
        rows, columns = part
        return replace(self, codes=self.codes[rows][:, columns], rows=self.rows[rows], columns=self.columns[columns])

    def trimmed(self) -> "Grid":
        if self.codes.all():
            return self
        rows, columns = self.codes.any(axis=1), self.codes.any(axis=0)
        return self if rows.all() and columns.all() else self[rows, columns]

    def noting(self, *notes: str) -> "Grid":
        return replace(self, notes=(*self.notes, *notes))

    def with_words(self, part: tuple[Any, Any], codes: NDArray[np.integer], words: Sequence[str]) -> "Grid":
        """Replace some cells by codes into other words."""
        same, distinct = pd.factorize(np.concatenate([self.words, np.array(words, object)]))
        cells = self.codes.copy()
        cells[part] = same[len(self.words) :][codes]
        return replace(self, codes=cells, words=distinct)

    def row(self, number: int) -> list[str]:
        return self.words[self.codes[number]].tolist()

    def column(self, number: int) -> list[str]:
        return self.words[self.codes[:, number]].tolist()

    def place(self, row: int, column: int | None = None) -> str:
        """Point at a row or a cell, for a message."""
        return self.line(int(self.rows[row])) + ("" if column is None else f", column {self.columns[column] + 1}")

    def distinct(self, columns: Any) -> tuple[NDArray[Any], list[str]]:
        """Return the cells of some columns as codes into their own words."""
        cells = self.codes.take(np.arange(self.width)[columns], axis=1)
        if cells.size > max(1_000_000, len(self.words)):  # A table of all words is then quicker than hashing.
            seen = np.zeros(len(self.words), bool)
            seen[cells] = True
            return (np.cumsum(seen, dtype=np.int32) - 1).take(cells), self.words[seen].tolist()
        codes, used = pd.factorize(cells.ravel(), size_hint=min(cells.size, len(self.words)) + 1)
        return codes.reshape(cells.shape), self.words[used].tolist()

    def labels(self, columns: Any) -> tuple[NDArray[np.intp], pd.Index]:
        """Return the cells of some columns, none of which may be empty, as codes into their labels."""
        codes, words = self.distinct(columns)
        if not all(words):
            columns = np.atleast_1d(np.arange(self.width)[columns])
            row, at = np.argwhere(self.codes[:, columns] == 0)[0]
            raise InputError(
                f"There is no label in {self.place(row, columns[at])}. Fill it in, or delete the row; "
                "nodes without ties belong in a node table."
            )
        if "#" in "".join(words) and (failed := next(filter(vocabulary.ERRORS.__contains__, words), None)):
            row = np.argwhere(codes == words.index(failed))[0, 0]
            raise InputError(f"The label in {self.place(row)} is the spreadsheet error {failed}. Mend it.")
        labels = vocabulary.labels(words)
        if not words or not vocabulary.is_numeric(words[0]):
            return codes, labels
        same, distinct = pd.factorize(labels)
        return codes if len(distinct) == len(labels) else same[codes], distinct

    def label_column(self, column: int) -> pd.Index:
        codes, labels = self.labels(column)
        return labels[codes]

    def attribute(self, column: int) -> pd.Series:
        """Return a column as numbers, truth values or text."""
        if self.frame is not None:
            return self.frame.iloc[self.rows - 1, self.columns[column]].reset_index(drop=True)
        codes, words = self.distinct(column)
        try:
            return vocabulary.typed(words, self.decimal, self.usual_mark).take(codes).reset_index(drop=True)
        except InputError as error:
            raise InputError(f"Column {self.columns[column] + 1}: {error}") from error

    def numbers(self) -> NDArray[np.float64]:
        """Return every cell as a number, with NaN for a missing or empty one."""
        used = np.zeros(len(self.words), bool)
        used[self.codes] = True
        words = [
            str(int(vocabulary.TRUTH[w.lower()])) if w.lower() in vocabulary.TRUTH else w for w in self.words[used]
        ]
        values, bad = np.zeros(len(used)), np.zeros(len(used), bool)
        values[used] = vocabulary.numbers(words, self.decimal, self.usual_mark)
        bad[used] = ~np.isfinite(values[used]) & np.array([word not in vocabulary.MISSING for word in words], bool)
        if bad.any():
            row, column = np.argwhere(bad[self.codes])[0]
            raise InputError(
                f"{self.words[self.codes[row, column]]!r:.60} in {self.place(row, column)} is not a number. "
                "Correct it, or write NA for a pair that was not observed."
            )
        return values[self.codes]

    def without_totals(self) -> "Grid":
        """Drop a last row that is called "Total" and adds up a column."""
        if self.height < 3 or not TOTALS.intersection(word.casefold() for word in self.row(-1)):
            return self
        for column in range(self.width):
            values = np.array([vocabulary.as_number(word.replace(",", ".")) for word in self.column(column)])
            if values[-1] and np.isclose(np.nansum(values[:-1]), values[-1]):
                return self[:-1, :].noting(f"Skipped the totals in {self.place(-1)}.")
        return self


def check_filled(rows: int, columns: int, size: int) -> None:
    """Refuse a table past the limit, or a few stray cells that would span a vast empty one."""
    check_cells(rows, columns)
    if rows * columns > max(2_000_000, 4 * size):
        raise InputError(
            f"The cells span {rows:,} rows by {columns:,} columns, nearly all empty. Delete the stray cells far from "
            "the data."
        )


def from_frame(frame: pd.DataFrame) -> Grid:
    """Return the cells of a data frame under a row of its column names."""
    words = [str(name) for name in frame.columns]
    codes = np.empty((len(frame) + 1, frame.shape[1]), np.int32)
    codes[0] = np.arange(frame.shape[1])
    for k in range(frame.shape[1]):
        column = frame.iloc[:, k]
        found, values = pd.factorize(
            column.map(_as_one_cell) if pd.api.types.infer_dtype(column) == "mixed" else column
        )
        codes[1:, k] = len(words) + 1 + found
        words += ["", *map(cell_text, values)]
    return Grid.of(codes, words, tidy=False, frame=frame, decimal=".", line=lambda row: f"row {row}")


def _as_one_cell(value: Any) -> Any:
    return "\n".join(map(cell_text, value)) if isinstance(value, list | tuple | set | np.ndarray) else value


def cell_text(value: Any) -> str:
    """Return a value as a table shows it: ``3.0`` is ``3``."""
    whole = isinstance(value, float | np.floating) and float(value).is_integer() and abs(float(value)) < 1e18
    return str(int(value) if whole else value)
