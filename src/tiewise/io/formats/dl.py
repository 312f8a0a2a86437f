"""UCINET's DL language."""

import re
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from tiewise.errors import InputError, suggest
from tiewise.io.formats import common
from tiewise.io.formats.common import tokens, whole
from tiewise.limits import MAX_NODES
from tiewise.network.labels import distinct, from_text, numbered
from tiewise.network.listing import VALUE, Listing, blocks, check_cells, from_matrix

_MAX_MATRICES = 100_000
_FORMATS = {
    "fullmatrix": ("fm", "full"),
    "upperhalf": ("uh", "upper"),
    "lowerhalf": ("lh", "lower"),
    "edgelist1": ("el1", "edgelist"),
    "edgelist2": ("el2",),
    "nodelist1": ("nl1", "nodelist"),
    "nodelist1b": ("nl1b",),
    "nodelist2": ("nl2",),
}
_WORD = re.compile(r""""([^"]*)"|'([^']*)'(?![^\s,=])|([^\s,="][^\s,=]*)|(")""")
_PHRASE = re.compile(
    r"""[\s,]*+(?:
        (?P<size>n|nr|nc|nm)(?:\s*+=\s*+|\s+)(?P<count>[^\s,]+)
      | format\s*+=?\s*+(?P<format>\w+)
      | diag(?:onal)?\s*+=?\s*+(?P<diagonal>present|absent|yes|no)
      | (?P<axis>row|col|column|matrix|level)?\s*+labels?\s*+(?:(?P<embedded>=?\s*+embedded\s*+:?)|:)
      | (?P<bare>embedded\s*+:?)
      | (?P<data>data\s*+:)
    )""",
    re.IGNORECASE | re.VERBOSE,
)
_AFTER_LABELS = re.compile(
    r"""(?<![^\s,])(?:(?:(?:row|col|column|matrix|level)\s{0,9})?labels?\s{0,9}(?::|=?\s{0,9}embedded)|data\s{0,9}:
        |(?:format|diagonal|nm|nr|nc|n)\s{0,9}=|diagonal\s{1,9}(?:absent|present))""",
    re.IGNORECASE | re.VERBOSE,
)

Lines = list[tuple[int, list[str]]]


@dataclass
class _Header:
    sizes: dict[str, int] = field(default_factory=dict)
    format: str = "fullmatrix"
    diagonal: bool = True
    labels: dict[str, list[str]] = field(default_factory=dict)
    embedded: set[str] = field(default_factory=set)

    def size(self, axis: str) -> int:
        count = self.sizes.get("nr" if axis == "row" else "nc", self.sizes.get("n"))
        if count is None:
            raise InputError("The header does not give the number of nodes. Add N=, or NR= and NC=, after DL.")
        return count


def is_dl(text: str) -> bool:
    return re.match(r"\s*dl[\s,]+(?:n|nr|nc|nm|format|labels)\b", text[:10_000], re.IGNORECASE) is not None


def read(text: str, two_mode: bool | None) -> dict[str, Any]:
    """Return each matrix by name."""
    header, start = _header(text)
    numbers = enumerate(text[start:].split("\n"), text.count("\n", 0, start) + 1)
    lines = [(at, words) for at, line in numbers if (words := _words(line, at))]
    count = header.sizes.get("nm", 1)
    if (header.labels or header.embedded) and max(header.size("row"), header.size("column")) > len(text) + 100_000:
        raise InputError("The header declares far more nodes than the file can name. Correct N, NR or NC.")
    if header.format.endswith(("matrix", "half")):
        parts = _matrices(header, lines, count, two_mode)
    else:
        parts = _lists(header, lines, count)
    names = header.labels.get("matrix") or ([""] if count == 1 else [str(k + 1) for k in range(count)])
    if len(names) != count or len(set(names)) < count:
        raise InputError(
            f"NM={count} needs as many different matrix labels, not {len(set(names))}. Correct the header."
        )
    return dict(zip(names, parts, strict=True))


def _words(line: str, at: int) -> list[str]:
    plain = not any(mark in line for mark in "\"',=")
    return line.split() if plain else tokens(line, at, _WORD)


def _header(text: str) -> tuple[_Header, int]:
    opening = re.match(r"\s*dl\b", text, re.IGNORECASE)
    if not opening:
        raise InputError("A DL file starts with the word DL. Check the format.")
    header, at, line = _Header(), opening.end(), opening[0].count("\n") + 1
    while phrase := _PHRASE.match(text, at):
        line, at = line + phrase[0].count("\n"), phrase.end()
        axis = {"col": "column", "level": "matrix"}.get(name := (phrase["axis"] or "").lower(), name)
        axes = [axis] if axis else ["row", "column"]
        if phrase["data"]:
            return header, at
        if phrase["size"]:
            size = phrase["size"].lower()
            header.sizes[size] = whole(
                phrase["count"], line, size.upper(), 1, _MAX_MATRICES if size == "nm" else MAX_NODES
            )
        elif phrase["format"]:
            header.format = _format(phrase["format"].lower(), line)
        elif phrase["diagonal"]:
            header.diagonal = phrase["diagonal"].lower() in ("present", "yes")
        elif phrase["embedded"] or phrase["bare"]:
            header.embedded.update(axes)
        else:
            after = _AFTER_LABELS.search(text, at)
            listed = text[at : after.start() if after else len(text)]
            count = header.sizes.get({"row": "nr", "column": "nc"}.get(axes[0], "nm"), header.sizes.get("n"))
            header.labels |= dict.fromkeys(axes, _labels(listed, line, count))
            line, at = line + listed.count("\n"), at + len(listed)
    rest = text[at:].lstrip()
    line += text.count("\n", at, len(text) - len(rest))
    found = repr(rest[:30].partition("\n")[0]) if rest else "the end of the file"
    raise InputError(f"Line {line}: expected N=, FORMAT=, LABELS: or DATA:, but found {found}. Correct the header.")


def _labels(listed: str, line: int, count: int | None) -> list[str]:
    """Labels with spaces need quotes, but many files only give each its own line or end it with a comma."""
    words = tokens(listed, line, _WORD)
    spaced = [label.strip().strip('"') for label in re.split(r"[,\n]", listed) if label.strip()]
    return spaced if len(spaced) == count != len(words) else words


def _format(word: str, line: int) -> str:
    for name, short in _FORMATS.items():
        if word == name or word in short:
            return name
    raise InputError(f"Line {line}: tiewise does not read the DL format {word!r:.40}. {suggest(word, _FORMATS)}")


def _given(header: _Header, axis: str) -> pd.Index | None:
    """Return the labels that the header lists for the rows or the columns."""
    if not (words := header.labels.get(axis)):
        return None
    if len(words) != header.size(axis):
        raise InputError(
            f"There are {len(words):,} {axis} labels for {header.size(axis):,} {axis}s. Correct the list, and put "
            "labels with spaces in quotes."
        )
    return distinct(from_text(words), f"The list of {axis} labels")


def _matrices(header: _Header, lines: Lines, count: int, two_mode: bool | None) -> list[Any]:
    height, width = header.size("row"), header.size("column")
    check_cells(height * count, width)
    half = header.format != "fullmatrix"
    if height != width and (half or not header.diagonal):
        raise InputError("A half matrix, or one without its diagonal, must be square. Correct the header.")
    cells = (height * (height + 1) // 2 if half else height * width) - height * (not header.diagonal)
    top, side = width * ("column" in header.embedded), "row" in header.embedded
    each = top + height * side + cells
    words = np.array([word for _, found in lines for word in found if word != "!"], object)
    at = np.repeat([at for at, _ in lines], [len(found) - found.count("!") for _, found in lines]).astype(int)
    if len(words) != each * count:
        raise InputError(
            f"The header calls for {each * count:,} entries after DATA:, but there are {len(words):,}"
            f"{f', the last in line {at[-1]}' if len(at) else ''}. Correct N, NM, FORMAT or the data."
        )
    two_mode = True if height != width else two_mode
    return [
        partial(_matrix, header, words[k * each : (k + 1) * each], at[k * each : (k + 1) * each], two_mode)
        for k in range(count)
    ]


def _matrix(header: _Header, words: np.ndarray, at: np.ndarray, two_mode: bool | None) -> Listing:
    shape = header.size("row"), header.size("column")
    given = np.ones(shape, bool)
    given = {"upperhalf": np.triu, "lowerhalf": np.tril}.get(header.format, np.asarray)(given)
    if not header.diagonal:
        np.fill_diagonal(given, False)
    rows, columns, is_cell = _given(header, "row"), _given(header, "column"), np.ones(len(words), bool)
    top = shape[1] * ("column" in header.embedded)
    if top:
        columns, is_cell[:top] = from_text(words[:top]), False
    if "row" in header.embedded:
        lengths = given.sum(axis=1) + 1
        starts = top + np.cumsum(lengths) - lengths
        rows, is_cell[starts] = from_text(words[starts]), False
    matrix, line = np.zeros(shape), np.zeros(shape, np.int32)
    matrix[given], line[given] = common.values(words[is_cell], at[is_cell]), at[is_cell]
    half = header.format != "fullmatrix"
    if half:
        matrix = np.where(given, matrix, matrix.T)
    listing, line = from_matrix(matrix, rows, columns, two_mode), np.maximum(line, line.T) if half else line
    in_file = line[matrix != 0]
    return replace(listing, directed=False if half else None, place=lambda k: f"line {in_file[k]}")


class _Axis:
    """Turns the words that stand for nodes into positions: numbers, or labels in any letter case."""

    def __init__(self, header: _Header, axis: str) -> None:
        self.size, self.embedded, self.given = header.size(axis), axis in header.embedded, _given(header, axis)
        self.names = [] if self.given is None else list(self.given.astype(str))
        self.known = {name.casefold(): k for k, name in enumerate(self.names)} | {
            n: k for k, n in enumerate(self.names)
        }

    def __call__(self, word: str, line: int) -> int:
        if not self.embedded:
            return whole(word, line, "a node (without LABELS EMBEDDED)", 1, self.size) - 1
        if (found := self.known.get(word, self.known.get(word.casefold()))) is None:
            if len(self.names) == self.size:
                raise InputError(f"Line {line}: {word!r:.40} is not among the {self.size:,} nodes. Correct it, or N.")
            found = self.known[word.casefold()] = len(self.names)
            self.names.append(word)
        return found

    def labels(self) -> pd.Index | None:
        """Nodes that are counted but never named get a name from their number."""
        if not self.names:
            return None
        if len(self.names) == self.size:
            return from_text(self.names)
        unnamed = "unnamed " + numbered(self.size)[len(self.names) :].astype(str)
        return distinct(from_text(self.names).astype(str).append(unnamed), "The list of nodes")


def _lists(header: _Header, lines: Lines, count: int) -> list[Any]:
    two_mode = header.format.endswith("2")
    if not two_mode and header.size("row") != header.size("column"):
        raise InputError(f"{header.format} is for one mode, but NR and NC differ. Use edgelist2 or nodelist2.")
    senders = _Axis(header, "row" if two_mode or "row" in header.labels or "column" not in header.labels else "column")
    receivers = _Axis(header, "column") if two_mode else senders
    parts: list[list[tuple[int, int, float, int]]] = [[]]
    row = 0
    for at, words in lines:
        if words == ["!"]:
            parts, row = [*parts, []] if len(parts) <= count else parts, 0
        elif header.format == "nodelist1b":
            row = whole(str(row + 1), at, "the number of rows", 1, senders.size)
            whole(words[0], at, "the count of ties", len(words) - 1, len(words) - 1)
            parts[-1] += [(row - 1, receivers(word, at), 1.0, at) for word in words[1:]]
        elif header.format.startswith("node"):
            sender = senders(words[0], at)
            parts[-1] += [(sender, receivers(word, at), 1.0, at) for word in words[1:]]
        elif len(words) == 1 and senders.embedded:
            senders(words[0], at)
        elif len(words) in (2, 3):
            value = common.value(words[2], at) if len(words) == 3 else 1.0
            parts[-1].append((senders(words[0], at), receivers(words[1], at), value, at))
        else:
            raise InputError(f"Line {at} has {len(words)} entries, where a tie has two nodes and perhaps a value.")
    parts = parts[:-1] if len(parts) > count and not parts[-1] else parts
    if len(parts) != count:
        raise InputError(f"NM={count}, but the data have {len(parts)} lists. End each with ! on a line of its own.")
    return [partial(_list, part, senders, receivers) for part in parts]


def _list(part: list[tuple[int, int, float, int]], senders: _Axis, receivers: _Axis) -> Listing:
    rows, labels = np.array(part, float).reshape(-1, 4), senders.labels()
    ends = rows[:, :2].astype(np.int32)
    ties = pd.DataFrame({VALUE: rows[:, 2]}) if (rows[:, 2] != 1).any() else None
    if senders is receivers:
        nodes = common.unlabelled(senders.size) if labels is None else pd.DataFrame(index=labels)
        listing = Listing(nodes, ends, ties, labelled=labels is not None)
    else:
        listing = blocks(ends, ties, (senders.size, receivers.size), labels, receivers.labels())
    return replace(listing, place=lambda k: f"line {int(rows[k, 3])}")
