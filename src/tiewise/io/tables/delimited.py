"""Delimited text, cut into cells."""

import csv
import io
import re
import secrets
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError
from tiewise.io.files import parsing
from tiewise.io.tables.grid import Grid, check_filled

SPACE = " "
_SAMPLE = 300_000
_COMMENTS = re.compile(r"(?:(?:[#%]+(?:[ \t].*)?|\"?sep=.\"?|[ \t]*)\n)*")
_WIDEST_BYTES = 64
_BYTES_BUDGET = 500_000_000


def from_text(text: str, spreadsheet: bool, decimal: str | None) -> Grid:
    """Return the cells of text that is separated by tabs, semicolons, commas, bars or spaces.

    A ``spreadsheet``'s export is taken to be separated by spaces only if every line has one.
    """
    preamble = _COMMENTS.match(text)[0]  # type: ignore[index]
    skipped = preamble.count("\n")
    data = text[len(preamble) :].encode(errors="replace")
    sample = data[: data.find(b"\n", _SAMPLE) + 1 or len(data)].decode()
    with parsing("a table"):
        delimiter = _delimiter(sample, spreadsheet)
        rows = list(_records(sample, delimiter))
    width, height = max(map(len, rows), default=0), data.count(b"\n") + 1
    if not width:
        raise InputError("The table is empty. Export the data again.")
    check_filled(height, width, len(data))
    longest = max(len(cell.encode()) for row in rows for cell in row)
    codes, words = _cells(data, delimiter, (height, width), longest, skipped)

    @cache
    def records() -> NDArray[np.intp]:
        """Each row's last line and number of fields. Only messages and matrices with gaps need them."""
        with parsing("a table"):
            reader = _records(data.decode(), delimiter)
            return np.array([(reader.line_num, len(row)) for row in reader])

    def line(row: int) -> str:
        return f"line {skipped + 1 + (records()[row - 1, 0] if row and _quoted(data) else row)}"

    usual = {";": ",", ",": "."}.get(delimiter)
    if delimiter == ";" and not re.search(r"\d,\d", sample):
        usual = "."
    grid = Grid.of(codes, words, line=line, lengths=lambda: records()[:, 1], usual_mark=usual, decimal=decimal)
    return grid.noting(f"Skipped the comments above line {skipped + 1}.") if preamble.strip() else grid


def _quoted(data: bytes) -> bool:
    return b'"' in data


def _records(text: str, delimiter: str) -> Any:
    lines = io.StringIO(text)
    if delimiter == SPACE:
        lines = io.StringIO("\n".join(line.replace("\t", SPACE).strip(SPACE) for line in text.split("\n")))
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True)


def _delimiter(sample: str, spreadsheet: bool) -> str:
    """Return the separator that splits the most lines."""
    head = "\n".join(sample.split("\n", 200)[:200])
    counts = {mark: [len(row) for row in _records(head, mark) if "".join(row).strip()] for mark in "\t;,| "}
    share = {mark: np.mean(np.array(found) > 1) if found else 0 for mark, found in counts.items()}
    best = max("\t;,|", key=share.__getitem__)
    spaces_agree = len(set(counts[SPACE])) == 1 and share[SPACE] == 1
    if best == "\t" and spaces_agree and re.fullmatch(r"[\d\s.NA-]*", head):
        return SPACE
    if share[best] >= 0.5 or (share[best] and spreadsheet and not spaces_agree):
        return best
    return SPACE if share[SPACE] == 1 or not spreadsheet else ","


def _cells(data: bytes, delimiter: str, shape: tuple[int, int], longest: int, skipped: int) -> tuple[Any, list[str]]:
    """Return a code for each cell, and the words.

    Cells are parsed into bytes of a fixed width where they fit, which makes no Python object for each and is several
    times faster.
    """
    size = longest // 8 * 8 + 8
    while size <= _WIDEST_BYTES and size * shape[0] * shape[1] <= _BYTES_BUDGET:
        cells = _parse(data, delimiter, shape[1], f"S{size}", skipped)
        if not cells.view(np.uint8)[:, size - 1 :: size].any():
            codes, first = _factorize_bytes(cells.ravel())
            return codes.reshape(cells.shape), [word.decode() for word in cells.ravel()[first].tolist()]
        size *= 2
    cells = _parse(data, delimiter, shape[1], object, skipped)
    codes, words = pd.factorize(cells.ravel())
    return codes.reshape(cells.shape), list(words)


def _parse(data: bytes, delimiter: str, width: int, dtype: Any, skipped: int) -> NDArray[Any]:
    # A full first row of our own fixes the width: pandas would otherwise take it from the file's first line.
    padded = io.BytesIO(delimiter.join("x" * width).encode() + b"\n" + data)
    try:
        frame = pd.read_csv(
            padded,
            sep=r"\s+" if delimiter == SPACE else delimiter,
            header=None,
            names=range(width),
            dtype=dtype,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if long := re.search(r"in line (\d+), saw (\d+)", str(error)):
            cause = f"Line {int(long[1]) - 1 + skipped} has {long[2]} fields, more than the {width} of those before it"
        elif quote := re.search(r"inside string starting at row (\d+)", str(error)):
            cause = f"A quotation mark in line {int(quote[1]) + skipped} is never closed"
        else:
            cause = f"The table cannot be parsed ({error})"
        raise InputError(f"{cause}. Correct the line, and put text that holds the separator in quotes.") from error
    cells = np.empty((len(frame) - 1, width), dtype)
    for k, (_, column) in enumerate(frame.items()):
        cells[:, k] = column.to_numpy()[1:]
    return cells


def _factorize_bytes(cells: NDArray[np.bytes_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return a code for each cell, and one cell with each code. Cells are hashed, and the result is checked."""
    parts = cells.view(np.uint64).reshape(len(cells), -1)
    multiplier = np.uint64(0x9E3779B97F4A7C15)
    while True:
        hashes = np.zeros(len(cells), np.uint64)
        for part in parts.T:
            hashes ^= part
            hashes *= multiplier
            hashes ^= hashes >> np.uint64(29)
        codes, distinct = pd.factorize(hashes)
        first = np.empty(len(distinct), np.intp)
        first[codes] = np.arange(len(cells))
        if all((part[first][codes] == part).all() for part in parts.T[1:]):
            return codes, first
        multiplier = np.uint64(secrets.randbits(64) | 1)
