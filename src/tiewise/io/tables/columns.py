"""The columns of a table of ties, and what is known of their roles."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from tiewise.errors import InputError, some, suggest
from tiewise.io.options import ReadOptions
from tiewise.io.tables.grid import Grid
from tiewise.io.tables.layout import find
from tiewise.network.labels import qualified
from tiewise.network.listing import named_columns


def position(names: Sequence[str], name: str | int) -> int:
    """Return the position of a column that is given by its name, or by its number from 1."""
    if (found := find(names, str(name))) is not None:
        return found
    if str(name).isdecimal() and 1 <= int(name) <= len(names):
        return int(name) - 1
    raise InputError(f"There is no column {name!r}. {suggest(name, names)}")


@dataclass(frozen=True)
class TieColumns:
    """The names of a table's columns, and what is known of their roles."""

    names: list[str]
    wave: int | None
    group: int | None
    options: ReadOptions
    by_group: bool
    listed: Callable[[], frozenset[str]]
    """Returns the labels in the node table, if there is one. A plain edge list never asks."""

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
