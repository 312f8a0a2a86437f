"""What every table for a paper shares: the user's choices, and its formats."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Any, Self

import pandas as pd

from tiewise.display.cells import number_text
from tiewise.display.files import Document
from tiewise.display.render import render
from tiewise.errors import InputError, as_list, choice, suggest

ERRORS = ("se", "ci", "p")
_MOST_DIGITS, _LARGEST_IN_FULL = 12, 1e7
_EXAMPLES = {"rename": {"mutual": "Reciprocity"}, "groups": {"Structure": ["edges"]}, "rows": {"Controls": ["no"]}}
Names = str | Sequence[str]


@dataclass(frozen=True, eq=False)
class TableStyle:
    """The options of ``tiewise.table``, checked and in one form."""

    rename: Mapping[str, str] = field(default_factory=dict)
    order: Sequence[str] = ()
    groups: Mapping[str, Sequence[str]] = field(default_factory=dict)
    omit: Sequence[str] = ()
    terms: bool = True
    digits: int | None = None
    odds_ratios: bool = False
    errors: Sequence[str] = ("se",)
    beside: bool = False
    level: float = 0.95
    stars: Mapping[str, float] = field(default_factory=lambda: {"*": 0.05, "**": 0.01, "***": 0.001})
    """Each mark with its level, the loosest first."""
    statistics: Sequence[str] | None = None
    rows: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    caption: str = ""
    notes: Sequence[str] = ()
    label: str = ""

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Check the options that were given, where None means that one was not."""
        for name in given.keys() - _CHECKS.keys():
            raise InputError(f"A table has no option {name!r}. {suggest(name, _CHECKS)}")
        options = {name: _CHECKS[name](value, name) for name, value in given.items() if value is not None}
        options.setdefault("terms", not options.get("rename"))
        options.setdefault("errors", ("ci",) if options.get("odds_ratios") else ("se",))
        return cls(**options)

    def number(self, value: float, *, fine: bool = True, origin: float = 0) -> str:
        """Write a number to ``digits`` decimals. A ``fine`` one gets more where it would look like ``origin``."""
        gap = abs(value - origin)
        if self.digits is None:
            return number_text(value, 3 if not (origin and fine and gap) else _decimals(gap, 3))
        tiny = fine and 0 < abs(value) < 1e-4 * 10**-self.digits
        if tiny or not abs(value) < _LARGEST_IN_FULL:
            return f"{value:.2e}"
        decimals = max(_decimals(abs(value) if origin else 0, self.digits), _decimals(gap * fine, self.digits))
        return f"{value:z,.{decimals}f}"


def _decimals(size: float, least: int) -> int:
    """Return the decimals at which a size first shows."""
    return least if not 0 < size < 0.5001 * 10**-least else -math.floor(math.log10(size))


def _names(value: Any, option: str) -> tuple[str, ...]:
    listed = [value] if isinstance(value, str) else value
    if isinstance(listed, Mapping) or not isinstance(listed, Iterable):
        raise InputError(f"{option} takes text or a list of texts, not {value!r:.60}.")
    return tuple(map(str, listed))


def _mapping(value: Any, option: str) -> dict[str, Any]:
    if not isinstance(value, Mapping | pd.Series):
        raise InputError(f"{option} takes a dict, such as {_EXAMPLES[option]}.")
    return {str(key): item for key, item in value.items()}


def _digits(value: Any, option: str) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or not 0 <= int(value) <= _MOST_DIGITS:
        raise InputError(f"{option} must be a whole number from 0 to {_MOST_DIGITS}, not {value!r}.")
    return int(value)


def _share(value: Any, option: str) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < 1:
        raise InputError(f"{option} takes numbers between 0 and 1, not {value!r}.")
    return float(value)


def _errors(value: Any, option: str) -> tuple[str, ...]:
    listed = () if value is False or value == "none" else tuple(dict.fromkeys(_names(value, option)))
    return tuple(choice(name, option, ERRORS) for name in listed)


def _stars(value: Any, option: str) -> Mapping[str, float]:
    if isinstance(value, bool):
        return TableStyle().stars if value else {}
    if not isinstance(value, Mapping):
        levels = sorted({_share(level, option) for level in as_list(value)}, reverse=True)
        return {"*" * count: level for count, level in enumerate(levels, 1)}
    return dict(sorted(((str(mark), _share(x, option)) for mark, x in value.items()), key=lambda item: -item[1]))


def _label(value: Any, option: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9:._-]*", str(value)):
        raise InputError(f"{option} may hold letters, digits and : . _ - as in 'tab:models', not {value!r}.")
    return str(value)


def _cells(values: Any) -> tuple[Any, ...]:
    return tuple(x if x is None or isinstance(x, Real) else str(x) for x in as_list(values))


_CHECKS: dict[str, Any] = {
    **dict.fromkeys(["order", "omit", "statistics", "notes"], _names),
    **dict.fromkeys(["terms", "odds_ratios", "beside"], lambda value, _: bool(value)),
    "rename": lambda value, option: {key: str(name) for key, name in _mapping(value, option).items()},
    "groups": lambda value, option: {key: _names(x, option) for key, x in _mapping(value, option).items()},
    "rows": lambda value, option: {key: _cells(x) for key, x in _mapping(value, option).items()},
    "caption": lambda value, _: str(value),
    **{"digits": _digits, "errors": _errors, "level": _share, "stars": _stars, "label": _label},
}


class TableFormats(Document):
    """The formats of a table."""

    summary: Any

    def to_text(self) -> str:
        """Return the table as it prints."""
        return render(self.summary(), "text")

    def to_markdown(self) -> str:
        """Return the table in GitHub's Markdown."""
        return render(self.summary(), "markdown")

    def to_html(self) -> str:
        """Return a fragment of a page."""
        return render(self.summary(), "html")

    def to_latex(self) -> str:
        """Return a tabular and its notes, for a document that loads booktabs. With a caption, it is a float."""
        return render(self.summary(), "latex")
