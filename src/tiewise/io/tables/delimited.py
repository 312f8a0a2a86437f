"""Delimited text, cut into cells."""

import csv
import io
import re
import secrets
from functools import cache
from itertools import chain, repeat
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError
from tiewise.io.files import parsing
from tiewise.io.tables.grid import Grid, check_filled

SPACE = " "
_HEAD = 200
"""The lines from which the separator is told."""
_SAMPLE = 100_000
"""The characters within which a line may have more fields than those before it."""
_COMMENTS = re.compile(r"(?:(?:[#%]+(?:[ \t].*)?|\"?sep=.\"?|[ \t]*)\n)*+")
_WIDEST_BYTES = 64
_BYTES_BUDGET = 700_000_000
_BLOCK = 1 << 16
"""Cells are worked on in blocks that stay in the processor's cache."""
_CHUNKS_ARE_SAFE = tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1)
"""Before 3.1, pandas silently cuts off the extra fields of a row that starts a chunk."""


def from_text(text: str, spreadsheet: bool, decimal: str | None) -> Grid:
    """Return the cells of text that is separated by tabs, semicolons, commas, bars or spaces.

    A ``spreadsheet``'s export is taken to be separated by spaces only if every line has one.
    """
    preamble = _COMMENTS.match(text)[0]  # type: ignore[index]
    skipped, text = preamble.count("\n"), text[len(preamble) :]
    sample = text[: text.find("\n", _SAMPLE) + 1 or len(text)]
    head = "\n".join(sample.split("\n", _HEAD)[:_HEAD])
    delimiter = _delimiter(head, spreadsheet)
    try:
        codes, words = _cells(text, head, delimiter, skipped)
    except InputError:  # The head may have only short rows.
        codes, words = _cells(text, sample, delimiter, skipped)

    @cache
    def records() -> NDArray[np.intp]:
        """Each row's last line and number of fields. Only messages and tables with gaps need them."""
        with parsing("a table"):
            reader = _records(text, delimiter)
            found = np.fromiter(((reader.line_num, len(row)) for row in reader), np.dtype((np.intp, 2)))
        return np.pad(found, ((0, max(len(codes) - len(found), 0)), (0, 0)), "edge")

    def line(row: int) -> str:
        quoted = '"' in text
        return f"line {skipped + 1 + (records()[row - 1, 0] if row and quoted else row)}"

    usual = "," if delimiter == ";" and re.search(r"\d,\d", sample) else "." if delimiter in ";," else None
    grid = Grid.of(codes, words, line=line, lengths=lambda: records()[:, 1], usual_mark=usual, decimal=decimal)
    return grid.noting(f"Skipped the comments above line {skipped + 1}.") if preamble.strip() else grid


def _records(text: str, delimiter: str) -> Any:
    lines = map(itemgetter(0), re.finditer(r".*\n|.+", text.replace("\t", SPACE) if delimiter == SPACE else text))
    lines = map(str.strip, lines, repeat(" \n")) if delimiter == SPACE else lines
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _delimiter(head: str, spreadsheet: bool) -> str:
    """Return the separator that splits the most lines."""
    counts = {mark: _field_counts(head, mark) if mark in head + SPACE else [] for mark in "\t;,| "}
    share = {mark: np.mean(np.array(found) > 1) if found else 0 for mark, found in counts.items()}
    best = max("\t;,|", key=share.__getitem__)
    spaces_agree = len(set(counts[SPACE])) == 1 and share[SPACE] == 1
    if best == "\t" and spaces_agree and re.fullmatch(r"[\d\s.NA-]*", head):
        return SPACE
    if share[best] >= 0.5 or (share[best] and spreadsheet and not spaces_agree):
        return best
    return SPACE if share[SPACE] == 1 or not spreadsheet else ","


def _field_counts(head: str, delimiter: str) -> list[int]:
    try:
        return [len(row) for row in _records(head, delimiter) if "".join(row).strip()]
    except csv.Error:  # With the wrong separator, a long line is one field past the module's limit.
        return []


def _cells(text: str, sample: str, delimiter: str, skipped: int) -> tuple[Any, list[str]]:
    """Return a code for each cell, and the words, of a table that is as wide as its ``sample``.

    Cells are parsed into bytes of a fixed width where they fit, which makes no Python object for each and is several
    times faster.
    """
    with parsing("a table"):
        rows = list(_records(sample, delimiter))
    if not any(rows):
        raise InputError("The table is empty. Export the data again.")
    shape = text.count("\n") + 1, max(map(len, rows))
    check_filled(*shape, len(text))
    size = max(map(len, map(str.encode, chain.from_iterable(rows)))) // 8 * 8 + 8
    while size <= _WIDEST_BYTES and size * shape[0] * shape[1] <= _BYTES_BUDGET:
        cells = _parse(text, delimiter, np.empty(shape, f"S{size}"), skipped)
        if not cells.view(np.uint8)[:, size - 1 :: size].any():
            codes, first = _factorize_bytes(cells.ravel())
            return codes.reshape(cells.shape), _decoded(cells.ravel()[first])
        size = size * 2 if size < 32 else size + 16
        del cells
    cells = _parse(text, delimiter, np.empty(shape, object), skipped)
    codes, words = pd.factorize(cells.ravel())
    return codes.reshape(cells.shape), list(words)


def _decoded(cells: NDArray[np.bytes_]) -> list[str]:
    """Decode at once cells that each end in padding."""
    kept = (octets := cells.view(np.uint8)) != 0
    kept[cells.itemsize - 1 :: cells.itemsize] = True
    return octets[kept].tobytes().decode().split("\0")[:-1]


class _TextStream(io.TextIOBase):
    """Reads one line and then the text, without the copy that StringIO makes."""

    def __init__(self, first_line: str, text: str) -> None:
        self._first, self._text, self._at = first_line, text, 0

    def read(self, size: int | None = -1, /) -> str:
        first, start, self._first = self._first, self._at, ""
        self._at = len(self._text) if size is None or size < 0 else start + size
        return first + self._text[start : self._at]


def _parse(text: str, delimiter: str, cells: NDArray[Any], skipped: int) -> NDArray[Any]:
    """Fill ``cells``, which has a row for each line, and return the rows that were needed."""
    width, filled = cells.shape[1], 0
    try:
        # A header of our own fixes the width, and a full first row keeps pandas from finding an index in a longer one.
        chunks = pd.read_csv(
            _TextStream(f"{delimiter.join(map(str, range(width)))}\n" * 2, text),
            sep=r"\s+" if delimiter == SPACE else delimiter,
            dtype=cells.dtype,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            low_memory=False,
            chunksize=max(4_000, 4 * _BLOCK // width) if _CHUNKS_ARE_SAFE else len(cells) + 2,
        )
        for number, chunk in enumerate(chunks):
            ours = int(number == 0)
            for k, (_, column) in enumerate(chunk.items()):
                cells[filled : filled + len(chunk) - ours, k] = column.to_numpy()[ours:]
            filled += len(chunk) - ours
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            cause = f"Line {int(long[1]) - 2 + skipped} has {long[2]} fields, more than the {width} of those before it"
        elif quote := re.search(r"inside string starting at row (\d+)", str(error)):
            cause = f"A quotation mark in line {int(quote[1]) - 1 + skipped} is never closed"
        else:
            cause = f"The table cannot be parsed ({error})"
        raise InputError(f"{cause}. Correct the line, and put text that holds the separator in quotes.") from error
    return cells[:filled]


def _factorize_bytes(cells: NDArray[np.bytes_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return a code for each cell, and one cell with each code. Cells are hashed, and the result is checked."""
    parts = cells.view(np.uint64).reshape(len(cells), cells.itemsize // 8)
    blocks = [slice(start, start + _BLOCK) for start in range(0, len(cells), _BLOCK)]
    while True:
        hashes, multiplier = np.zeros(len(cells), np.uint64), np.uint64(secrets.randbits(64) | 1)
        for block in blocks:
            mixed = hashes[block]
            for part in parts[block].T:
                mixed ^= part
                mixed *= multiplier
                mixed ^= mixed >> np.uint64(29)
        codes, distinct = pd.factorize(hashes, size_hint=min(_BLOCK, len(cells) // 4 + 1))
        first = np.empty(len(distinct), np.intp)
        for block in blocks:
            first[codes[block]] = np.arange(*block.indices(len(cells)))
        words, exact = parts[first], parts.shape[1] == 1  # each step of the hash can be undone
        if exact or all(np.array_equal(words.take(codes[block], axis=0), parts[block]) for block in blocks):
            return codes, first
