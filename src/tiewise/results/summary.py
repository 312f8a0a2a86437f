"""The content of a printed result, free of any output format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd


@dataclass(frozen=True, eq=False)
class Table:
    """A table of numbers and text. The frame's index is shown as the first column.

    ``formats`` maps a column to a format specification such as ``".3f"``, or to ``"p"`` for p-values. Other
    columns get a sensible precision. NaN and None are shown as empty cells.
    """

    frame: pd.DataFrame
    title: str = ""
    formats: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Summary:
    """A title over paragraphs, tables and nested summaries. All text is plain, never markup."""

    title: str
    blocks: Sequence["str | Table | Summary"] = ()
