"""The questions that ``tiewise fit`` can put to a fitted model."""

from dataclasses import dataclass
from typing import Annotated, Any

import tiewise
from tiewise.cli.options import Count, Many, Text, given, panel, refuse

_after = panel("After the fit")


@dataclass(frozen=True)
class FollowUps:
    gof: Annotated[bool, _after("Check the goodness of fit.", "--gof")] = False

    def check(self, model: str, formulas: int, pooled: bool) -> None:
        pass

    def run(self, fits: dict[str, Any], workers: dict[str, Any], found: dict[str, Any]) -> None:
        for fit in fits.values():
            if self.gof:
                found["gof"] = tiewise.gof(fit, **workers)
