"""The result of a study."""

from dataclasses import dataclass
from os import PathLike
from typing import Any

import pandas as pd

import tiewise
from tiewise.measures.summaries import Description
from tiewise.measures.waves import PanelDescription
from tiewise.network import Network, Panel
from tiewise.results import Result, Summary
from tiewise.workflow import document
from tiewise.workflow.chance import Chance
from tiewise.workflow.dynamics import Dynamics
from tiewise.workflow.ladder import Ladder
from tiewise.workflow.question import Question
from tiewise.workflow.verdicts import Verdict


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study(Result):
    """Verdicts, and everything that they rest on. A part that did not finish is None, and is named in ``problems``."""

    data: Network | Panel
    network: Network
    """What the tests against chance and the ladder looked at."""
    question: Question
    verdicts: dict[str, Verdict]
    """By hypothesis, such as ``"reciprocity"`` or ``"homophily: gender"``."""
    description: Description | None
    waves: PanelDescription | None
    chance: Chance
    ladder: Ladder
    dynamics: Dynamics | None
    problems: dict[str, str]
    seed: int
    steps: tuple[str, ...]
    versions: dict[str, str]
    source: tuple[str, ...] = ("# data is what was given to tw.study; several networks are first joined with stack.",)
    """The lines of Python that make ``data``."""

    @property
    def script(self) -> str:
        """The Python that reproduces every number."""
        return "\n".join(["import tiewise as tw", "", *self.source, *self.steps])

    def to_frame(self) -> pd.DataFrame:
        columns = ["outcome", "borderline", "odds_ratio", "low", "high", "p_value", "model"]
        rows = [[getattr(verdict, name) for name in columns] for verdict in self.verdicts.values()]
        return pd.DataFrame(rows, pd.Index(self.verdicts, name="hypothesis"), columns)

    def to_dict(self) -> dict[str, Any]:
        names = ["verdicts", "data", "question", "description", "waves", "chance", "ladder", "dynamics", "problems"]
        return {name: getattr(self, name) for name in [*names, "seed", "versions", "script"]}

    def summary(self) -> Summary:
        return document.brief(self)

    def document(self) -> Summary:
        """Return the whole report, with its figures, methods and script."""
        return document.full(self)

    def write(self, path: str | PathLike[str]) -> None:
        """Write the report as one self-contained .html page, or without figures as .md, .txt, .tex, .xlsx or .json."""
        tiewise.render_to(self, path)

    def plot(self, kind: str | None = None, **options: Any) -> Any:
        """Draw the coefficients across the ladder, or with ``kind`` any plot of the network."""
        coefficients = kind in (None, "coefficients")
        return tiewise.plot(self.ladder.table if coefficients else self.network, kind, **options)
