"""Finding where a table starts, and whether it is an edge list, a matrix or a table of nominations."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from tiewise.errors import InputError
from tiewise.io.tables.grid import Grid
from tiewise.io.tables.words import MISSING, as_number, is_cell, is_numeric, plain_name
from tiewise.network.join import LABEL_COLUMNS
from tiewise.network.meaning import USUAL_CODES

SENDERS = frozenset("from source src send sender ego tail nominator respondent origin fromnode".split())  # noqa: SIM905
RECEIVERS = frozenset("to target dst receive receiver alter head nominee recipient destination dest tonode".split())  # noqa: SIM905
_NODE_WORDS = frozenset(
    """actor agent author child employee family firm i id j member name node organisation organization participant
    partner person pupil student u user v vertex who whom x y""".split()  # noqa: SIM905
)
_CHOICE_WORDS = re.compile(r"friend|nom|alter|choice|advi[cs]|contact|peer|buddy|colleague")
_ROLE_WORDS = _NODE_WORDS | SENDERS | RECEIVERS | {"event", "group", "club", "paper", "item", "follower", "neighbor"}
_NUMBERED = re.compile(r"(.*?\w)[\s_.#?:)\[-]*(?<!\d)(\d{1,4})(?:\]|_TEXT)?")
_HEAD = 200


def role(name: str) -> str:
    """Reduce ``Source ID``, ``.tail`` or ``from_name`` to the word that tells its role."""
    return re.sub(r"(?<=.)(id|name|label|node|col)$", "", plain_name(name))


def find(names: Sequence[str], *wanted: str | None) -> int | None:
    """Return the position of the first wanted column that is there, in any letter case."""
    folded = [name.casefold() for name in names]
    for name in filter(None, wanted):
        if name.casefold() in folded:
            return names.index(name) if name in names else folded.index(name.casefold())
    return None


def names_choice(name: str) -> str:
    """Return the word in a column's name that suggests a nominee, as in "best friend", if there is one."""
    found = _CHOICE_WORDS.search(name.casefold())
    return found[0] if found else ""


def numbered_columns(names: Sequence[str]) -> dict[str, list[int]]:
    """Return the runs of columns such as ``friend1, friend2``, by their stem."""
    runs: dict[str, list[int]] = {}
    for k, name in enumerate(names):
        if len(name) < 300 and (match := _NUMBERED.fullmatch(name)):
            runs.setdefault(match[1].casefold(), []).append(k)
    return {stem: run for stem, run in runs.items() if len(run) > 1}


def named_ends(names: Sequence[str]) -> list[int] | None:
    """Return the sender's and the receiver's column, if the header names them as ``from, to`` or ``actor1, actor2``."""
    keys = [role(name) for name in names]
    ends = [[k for k, key in enumerate(keys) if key in role] for role in (SENDERS, RECEIVERS)]
    if all(ends):
        return [found[0] for found in ends]
    runs = [run for stem, run in numbered_columns(names).items() if len(run) == 2 and stem in _NODE_WORDS]
    return sorted(runs[0], key=lambda k: names[k].casefold()) if len(runs) == 1 else None


def below_title(grid: Grid) -> Grid:
    """Skip the lines of text above the table, and align a header that R left one field short."""
    head = [grid.row(k) for k in range(min(grid.height, 20))]
    used = int(grid.codes[-_HEAD:].any(axis=0).sum())

    def is_title(row: list[str]) -> bool:
        filled = [word for word in row if word]
        if used == 2 and not row[0]:
            return False
        return used > 1 and len(filled) <= max(1, (used - 1) / 2, used // 2 * (used > 3)) and not is_cell(filled[0])

    def is_header(row: list[str]) -> bool:
        keys = set(map(role, row))
        return bool(keys & SENDERS and keys & RECEIVERS) or (row[0].casefold() in ("id", "name") and all(row[:used]))

    def heads_numbers(k: int) -> bool:
        """A full row of text, between an empty row and a column of numbers."""
        after_gap = k > 0 and grid.rows[k] > grid.rows[k - 1] + 1 and not any(map(is_cell, head[k][:used]))
        return after_gap and any(_all(is_numeric, grid[k + 1 :, c : c + 1]) for c in range(min(used, _HEAD)))

    start = next((k for k, row in enumerate(head) if not is_title(row)), 0)
    later = next((k for k, row in enumerate(head[:6]) if is_header(row) or heads_numbers(k)), start)
    if later < start or (later > start and not any(sum(map(bool, row)) >= max(used, 3) for row in head[start:later])):
        start = later
    if start and grid.frame is None:
        grid = grid[start:, :].trimmed().noting(f"Skipped the title above {grid.place(start)}.")
    return _aligned(grid)


def _aligned(grid: Grid) -> Grid:
    first = grid.codes[0]
    if grid.lengths is None or grid.height < 2 or grid.width < 2 or first[-1] or not first[0]:
        return grid
    lengths = grid.lengths()[grid.rows]
    if not (lengths[1:] == lengths[0] + 1).all() or len(np.unique(grid.codes[1:, 0])) < grid.height - 1:
        return grid
    codes = grid.codes.copy()
    codes[0] = np.roll(first, 1)
    return replace(grid, codes=codes)


def refuse_long_rows(grid: Grid) -> None:
    """Refuse rows with more fields than the header, as a separator inside a label gives."""
    if grid.codes[0, -1] or grid.lengths is None or grid.lengths()[grid.rows[0]] > grid.columns[-1]:
        return
    if grid.codes[0, 0]:
        row = int(grid.codes[:, -1].astype(bool).argmax())
        raise InputError(
            f"There are more fields in {grid.place(row)} than in the header. Name every column, and put text that "
            "holds the separator in quotes."
        )


def _all(test: Callable[[str], bool], grid: Grid, share: float = 1.0) -> bool:
    codes, words = grid[:_HEAD, :_HEAD].distinct(slice(None))
    if share == 1:
        return codes.size > 0 and all(map(test, words))
    return codes.size > 0 and np.array(list(map(test, words)), bool)[codes].mean() >= share


def _any(test: Callable[[str], bool], grid: Grid) -> bool:
    return any(map(test, grid[:_HEAD, :_HEAD].distinct(slice(None))[1]))


def _is_flag(word: str) -> bool:
    return word in MISSING or word.lower() in ("true", "false") or as_number(word.replace(",", ".")) in (0, 1)


def is_zero(word: str) -> bool:
    return word in MISSING or as_number(word.replace(",", ".")) == 0


def _like_cells(grid: Grid) -> bool:
    """Say whether these are the values of a matrix: mostly 0 and 1, or numbers with a good share of zeros."""
    coded = _all(lambda word: _is_flag(word) or as_number(word) in USUAL_CODES, grid) and _all(_is_flag, grid, 0.5)
    return coded or (_all(is_cell, grid, 0.9) and _all(is_zero, grid[:, :2], 0.2) and _all(is_zero, grid, 0.2))


def all_differ(words: Sequence[str]) -> bool:
    return len(set(words)) == len(words)


def matrix_margins(grid: Grid) -> tuple[bool, bool]:
    """Say whether a matrix has labels in its first row, and in its first column."""
    top, side = grid.row(0), grid.column(0)

    def text(words: Sequence[str]) -> bool:
        return 2 * sum(map(is_cell, words)) < len(words)

    def numbering(words: Sequence[str]) -> bool:
        return len(words) > 1 and all(words) and all_differ(words) and not all(map(_is_flag, words[:3]))

    if grid.height > 1 and grid.width > 1:
        both = numbering(top[1:]) and numbering(side[1:])
        if both and (not is_numeric(top[0]) or (len(top) > 3 and set(top[1:]) == set(side[1:]) and _like_cells(grid))):
            return True, not (
                grid.height == grid.width + 1 and text(top) and not text(side[1:]) and _like_cells(grid[1:, :1])
            )
        if not top[0] and all(top[1:]) and all(side[1:]) and all_differ(top) and all_differ(side):
            return True, True
    header = text(top[1:] or top) or (grid.height == grid.width + 1 and grid.width > 2 and numbering(top))
    rest = side[header:]
    return header, text(rest) or (grid.width == len(rest) + 1 and len(rest) > 2 and numbering(rest))


def layout_of(grid: Grid, two_mode: bool, strata: Collection[int], is_survey: Callable[[], bool]) -> str:
    """Return "edges", "matrix" or "nominations". ``strata`` are the columns of waves and groups."""
    top = grid.row(0)
    if grid.width < 2:
        raise InputError(
            "There is only one column, but ties need two. Separate the fields by commas, semicolons, tabs or spaces."
        )
    body = grid[1:, 1:]
    margins = grid[1 : 2 * grid.width, [0, -1] if not top[-1] else [0]].distinct(slice(None))[1]
    shared = len({word.casefold() for word in top if word} & {word.casefold() for word in margins})
    labelled_alike = not strata and abs(grid.height - grid.width) <= grid.width / 2 and 2 * shared >= grid.width
    labelled_alike = labelled_alike and (all_differ(top[1:]) or not all(map(is_numeric, top)))
    if labelled_alike and _all(is_cell, body, 0.5) and (_like_cells(body) or grid.width > 3 or not top[0]):
        return "matrix"
    if named_ends(top) and not (grid.width > 3 and _like_cells(body)):
        return "edges"
    if is_survey():
        return "nominations"
    if strata or (body.height and not _any(is_cell, body)):
        return "edges"
    grid = grid[: 2 * grid.width + 10 * _HEAD, :]
    header, side = matrix_margins(grid)
    cells = grid[int(header) :, int(side) :]
    if not _all(is_cell, cells, 0.8):
        return "edges"
    square = cells.height == cells.width
    if side and not all_differ(grid.column(0)[header:]) and not (square and cells.width > 3):
        return "edges"
    if square and all(is_zero(word) for word in cells.words[cells.codes.diagonal()]):
        return "matrix"
    if not (square or header or side or cells.width > 4 or _any(is_zero, cells)):
        return "edges"
    if (cells.width > 2 or square or (_all(_is_flag, cells) and (side or cells.height > 2))) and _like_cells(cells):
        return "matrix" if cells.width > 1 else "edges"
    if cells.width > 3 and (
        square or (header and not top[0]) or (two_mode and side) or (not header and cells.width > 4)
    ):
        return "matrix"
    if square and cells.width == 3 and not header and any(map(is_zero, cells.words[cells.codes[:, :2].ravel()])):
        raise InputError(
            "These three rows could be an edge list or a matrix. Say format='edges' or 'matrix' (--format)."
        )
    return "edges"


def names_node(name: str) -> bool:
    """Say whether a column's name suggests the node that a row is about, as ``id``, ``ego`` and "Your name" do."""
    words = re.findall(r"[a-z]+", name.casefold())
    own = bool(words) and words[-1] in ("name", "id", "number", "code") and "your" in words
    return bool(name) and (name.casefold() in LABEL_COLUMNS or role(name) in _ROLE_WORDS - {"group"} or own)


def has_header(grid: Grid, listed: Callable[[], frozenset[str]]) -> bool:
    """Say whether an edge list's first row names its columns. ``listed`` gives any node table's labels."""
    top, keys = grid.row(0), set(map(role, grid.row(0)))
    if keys & SENDERS and keys & RECEIVERS:
        return True
    if not top[0] and grid.width > 2:
        return True
    below = grid[1:_HEAD, :]
    if (
        any(not is_cell(word) and _all(is_numeric, below[:, k : k + 1]) for k, word in enumerate(top))
        and grid.height > 1
    ):
        return not any(map(is_numeric, top[:2]))
    if any(map(is_numeric, top)) or np.isin(grid.codes[1:, :2], grid.codes[0, :2]).any():
        return False
    if listed():
        return listed().isdisjoint(top[:2])
    stems = [
        {re.sub(r"\d+", "#", word) for word in words} for words in (top[:2], below[:, :2].distinct(slice(None))[1])
    ]
    if stems[0] <= stems[1]:
        return False
    words = {
        word for name in top[:2] for word in re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    }
    if all(len(word) == 1 for word in stems[0] | stems[1]):
        return False
    if (
        named_ends(top)
        or words & (_ROLE_WORDS - set("ijuvxy"))
        or set(top[:2]) <= set("ijuvxy")
        or bool(names_choice(top[1]))
    ):
        return True
    raise InputError(
        f"{top[0]!r:.40}, {top[1]!r:.40} in {grid.place(0)} could be a header or a tie. Say header=True "
        "(--header) or header=False (--no-header)."
    )
