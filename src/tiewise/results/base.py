"""The base class of everything that can be printed, plotted and saved."""

from abc import ABC, abstractmethod
from os import PathLike
from typing import TYPE_CHECKING, Any, ClassVar

import pandas as pd

from tiewise.results import upward
from tiewise.results.bibliography import cited_in
from tiewise.results.recipe import Recipe
from tiewise.results.summary import Summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(ABC):
    """A result says what it holds; the layers above draw and store it.

    Subclasses are ``@dataclass(frozen=True, eq=False, repr=False)``, and are declared in ``io/saved/schema.toml``.
    Their fields hold only None, numbers, text, arrays, pandas objects, lists, tuples, dicts and other declared records.
    Printing, ``to_dict`` and saving read those fields, and never simulate.
    """

    is_data: ClassVar[bool] = False
    """Whether it is a network or a panel, and so not of our making."""
    recipe: Recipe | None = None
    """The call that made it, if that was recorded."""

    @property
    def methods(self) -> str:
        """How the result was found, in sentences for a paper. They cite the keys of ``bibliography.toml``."""
        return ""

    @property
    def flags(self) -> tuple[str, ...]:
        """Cautions that must follow the result into any table, such as "tapered"."""
        return ()

    @property
    def references(self) -> list[str]:
        """The papers behind the method, in full."""
        return sorted(cited_in(self.methods).values())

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

    def plot(self, kind: str | None = None, **options: Any) -> "Figure":
        """Draw the result, as ``tiewise.plot`` does with this ``kind`` and these ``options``, and return the figure."""
        return upward.plot(self, kind, **options)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the result to a file that ``tiewise.load`` reads."""
        upward.save(self, path)

    def __repr__(self) -> str:
        return upward.render(self, "text")

    def _repr_html_(self) -> str:
        return upward.render(self, "html")
