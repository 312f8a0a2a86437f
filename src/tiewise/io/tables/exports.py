"""What survey platforms put around their answers: further header rows, columns of their own, and tick boxes."""

import re
from dataclasses import replace

import numpy as np

from tiewise.io.tables.grid import Grid
from tiewise.io.tables.words import MISSING, is_cell, is_numeric, is_time, plain_name

_HEAD = 200
_TIME_NAME = re.compile(
    r"t|(?:date)?time(?:stamp)?|.*[\W_]timestamp|(?:start|end|recorded|completion)[\W_]?(?:date|time)|onset|terminus"
)
_PLATFORM_NAME = re.compile(
    r"status|ipaddress|progress|durationinseconds|finished|responseid|respondentid|collectorid|locationl\w+itude"
    r"|distributionchannel|userlanguage|recordid|redcap\w+|submissionid"
)
_TICK_BOX = re.compile(r"(.+?)(?:___(\w+)|\s*\[(.+)\]|\s*\(choice=(.+)\))")
_TICKED = frozenset({"1", "checked", "yes", "y", "true", "x"})
_UNTICKED = frozenset({"0", "unchecked", "no", "n", "false", *(word.casefold() for word in MISSING)})


def time_columns(grid: Grid, names: list[str]) -> list[int]:
    """Return the columns that hold dates or times, by their names or their cells."""
    head = grid[1:20, :_HEAD]
    return [
        k
        for k, name in enumerate(names[:_HEAD])
        if _TIME_NAME.fullmatch(name.casefold())
        or (any(cells := head.column(k)) and all(map(is_time, filter(None, cells))))
    ]


def platform_columns(names: list[str]) -> list[int]:
    """Return the columns that a platform fills in. Microsoft Forms calls its row numbers ``ID``."""
    plain = list(map(plain_name, names))
    return [
        k for k, name in enumerate(plain) if _PLATFORM_NAME.fullmatch(name) or plain[k : k + 2] == ["id", "starttime"]
    ]


def with_one_header(grid: Grid) -> Grid:
    """Drop the rows of question texts and import ids that Qualtrics and SurveyMonkey write under the header."""
    if grid.height < 3 or grid.width < 2:
        return grid
    extra = next((k for k in (2, 1) if any(word.startswith('{"ImportId"') for word in grid.row(k))), 0)
    if not (extra := extra or int(_repeats_questions(grid))):
        return grid
    names, question, start = grid.row(0), "", 0
    # SurveyMonkey names only the first column of a question.
    for k, name in enumerate(top := list(names)):
        question, start = (name, k) if name else (question, start)
        if question and not all(top[k : k + 2]) and (not name or grid.codes[1, k + 1]):
            names[k] = f"{question} {k - start + 1}"
    kept = replace(grid[np.r_[0, extra + 1 : grid.height], :], frame=None, lengths=None)
    return kept.with_words((0, slice(None)), np.arange(grid.width), names).noting("Skipped the further header rows.")


def _repeats_questions(grid: Grid) -> bool:
    top, second, below = grid.row(0), grid.row(1), grid[2:_HEAD, :_HEAD]
    if not top[0] or not top[1] or any(map(is_cell, filter(None, second))) or any(map(is_time, second)):
        return False
    columns = [[word for word in below.column(k) if word] for k in range(below.width)]
    times = [k for k, cells in enumerate(columns) if cells and all(map(is_time, cells))]
    if times and platform_columns(top):
        return True
    if not all(second) or set(second) & {word for cells in columns for word in cells}:
        return False
    numbers = sum(bool(cells) and all(map(is_numeric, cells)) for cells in columns)
    longest = max((len(word.split()) for cells in columns for word in cells), default=0)
    sentences = all(len(word.split()) > max(longest, 2) for word in second[1:])
    return not any(map(is_cell, top)) and (
        bool(times) or numbers > 1 or sentences or any("?" in word for word in second)
    )


def with_ticks_as_names(grid: Grid) -> Grid:
    """Turn tick boxes such as ``friends___12`` and ``Friends [Ann]`` into numbered columns that hold the nominee."""
    names, boxes = grid.row(0), dict[str, dict[int, str]]()
    for k, name in enumerate(names):
        if len(name) < 300 and (match := _TICK_BOX.fullmatch(name)):
            boxes.setdefault(match[1], {})[k] = match[2] or match[3] or match[4]
    others = sorted(set(range(grid.width)).difference(*boxes.values()))
    people = set(grid[1:, :].distinct(others)[1]) if boxes and others else set()
    for question, nominees in boxes.items():
        cells, words = grid[1:, :].distinct(list(nominees))
        answers = [word.casefold() for word in words]
        roster = len(nominees) > 2 and 2 * len(people.intersection(nominees.values())) > len(nominees)
        if roster and set(answers) <= _TICKED | _UNTICKED and len(nominees) >= min(grid.height - 1, 20) / 2:
            ticked = np.isin(answers, list(_TICKED))[cells] * np.arange(1, len(nominees) + 1)
            grid = grid.with_words((slice(1, None), list(nominees)), ticked, ["", *nominees.values()])
            numbered = [f"{question} {k + 1}" for k in range(len(nominees))]
            grid = grid.with_words((0, list(nominees)), np.arange(len(nominees)), numbered)
    return grid
