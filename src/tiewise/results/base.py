"""The base class of everything that can be printed, plotted and saved."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import Any

import pandas as pd

import tiewise
from tiewise.results.summary import Summary


class Result(ABC):
    """A result says what it holds; the layers above draw and store it.

    Subclasses are ``@dataclass(frozen=True, eq=False, repr=False)``. Their fields hold only None, numbers, text,
    arrays, pandas objects, lists, tuples, dicts, networks and other such dataclasses, so that one routine can save
    them all. The conveniences below go through the public functions of the same name.
    """

    @abstractmethod
    def summary(self) -> Summary:
        """Return what is printed: tables and sentences."""

    @abstractmethod
    def to_frame(self) -> pd.DataFrame:
        """Return the main table."""

    def to_dict(self) -> dict[str, Any]:
        """Return the headline numbers by name, as the command line's ``--json`` gives them.

        Values may be NumPy or pandas objects, or other results.
        """
        return {"table": self.to_frame()}

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """Draw the result and return the Matplotlib figure."""
        return tiewise.plot(self, kind, **options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the result to a file that ``tiewise.load`` reads."""
        tiewise.save(self, path)

    def __repr__(self) -> str:
        return tiewise.render(self, "text")

    def _repr_html_(self) -> str:
        return tiewise.render(self, "html")
