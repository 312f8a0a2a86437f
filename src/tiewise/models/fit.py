"""What every estimator returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from tiewise.engine.scientific import t_quantile, t_tails
from tiewise.errors import InputError, some
from tiewise.models.scale import Scale
from tiewise.models.wald import LEVEL, CoefficientTest, Hypothesis, wald_test
from tiewise.results import Result, Table
from tiewise.results.recipe import Recipe


class TableLayout(NamedTuple):
    headings: Mapping[str, str] = {}
    """The heading under which each term stands."""
    folded: Sequence[str] = ()
    """Terms that are too many to show, and of which a note tells."""
    figures: Mapping[str, float] = {}
    """Rows for the foot."""
    notes: Sequence[str] = ()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(Result):
    """Plain data: coefficients as Series in the formula's order, their uncertainty, and how they were found.

    A coefficient without a finite estimate is ``inf`` or ``-inf``. It has no standard error, and nor has an offset.
    Any fit goes into ``tiewise.table``, ``tiewise.meta_analysis`` and a plot of coefficients.

    >>> import tiewise as tw
    >>> fit = tw.ergm(tw.datasets.load("florentine"), "edges")
    >>> fit.conf_int().round(2).loc["edges"].tolist()
    [-2.49, -1.4]
    """

    coef: pd.Series
    cov: pd.DataFrame
    mc_error: pd.Series
    """The Monte Carlo standard error of each coefficient: 0 where nothing was simulated."""
    words: pd.Series
    """Each coefficient's meaning in plain words, such as "same gender"."""
    se_kind: str
    """How the standard errors were found, as a table's footnote names it."""
    seed: int | None = None
    recipe: Recipe | None = None

    @property
    def se(self) -> pd.Series:
        return pd.Series(np.sqrt(np.diag(self.cov)), self.coef.index, name="se")

    @property
    def df(self) -> pd.Series:
        """The degrees of freedom of each coefficient's t statistic: infinite where it is normal."""
        return pd.Series(np.inf, self.coef.index)

    @property
    def p_values(self) -> pd.Series:
        """Two-sided Wald tests of a zero coefficient."""
        return wald_frame(self.coef, self.se, self.df)["p"]

    @property
    def decays(self) -> list[str]:
        """The labels of the coefficients that shape another's statistic, and so are no effects themselves."""
        return []

    @property
    def layout(self) -> TableLayout:
        """What a table of this fit needs beyond its coefficients."""
        return TableLayout()

    def scale_of(self, term: str) -> Scale | None:
        """Say what a coefficient is a change in, if it has so plain a reading. With odds ratios, it is a tie's odds."""
        plain = hasattr(self, "odds_ratios") and term not in self.decays
        return Scale.of_ties(getattr(self, "network", None)) if plain else None

    def discrepancies(self, levels: Iterable[float] = (LEVEL,), names: Mapping[str, str] | None = None) -> list[str]:
        """Point out each p-value that falls on the other side of a level than its estimate and error suggest.

        Only the terms in ``names`` are looked at, and called so. The notes of ``layout`` say why the two can differ.
        """
        given, plain = self.p_values, wald_frame(self.coef, self.se, self.df + np.inf)["p"]
        names, levels = dict(self.words.items()) if names is None else names, list(levels)
        return [
            f"For {names[term]}, p is {p:.3g}, where the estimate and its standard error alone would give {other:.3g}."
            for term, p, other in zip(given.index, given, plain, strict=True)
            if term in names and any(p < level <= other or other < level <= p for level in levels)
        ]

    def conf_int(self, level: float = 0.95) -> pd.DataFrame:
        """Return Wald intervals, in columns ``low`` and ``high``."""
        return wald_frame(self.coef, self.se, self.df, level)[["low", "high"]]

    def wald_test(self, *hypotheses: Hypothesis | Sequence[Hypothesis], value: Any = 0) -> CoefficientTest:
        """Test jointly that some coefficients are 0, or ``value``.

        A hypothesis is a label, or a dict of weights: ``{"a": 1, "b": -1}`` says that a equals b.
        """
        return wald_test(self, hypotheses, value)

    def to_frame(self) -> pd.DataFrame:
        columns = {"meaning": self.words, "estimate": self.coef, "se": self.se, "p": self.p_values}
        return pd.DataFrame({**columns, "mc_error": self.mc_error}).rename_axis("term")

    def coefficient_table(self) -> Table:
        """Return the table that a summary shows, with Monte Carlo errors where there are any."""
        frame = self.to_frame()
        frame = frame if (self.mc_error > 0).any() else frame.drop(columns="mc_error")
        return Table(frame.rename(columns={"mc_error": "MC error"}), formats={"p": "p"})

    def to_dict(self) -> dict[str, Any]:
        names = ["coef", "se", "p_values", "mc_error", "words", "se_kind", "flags", "seed", "references"]
        return {name: getattr(self, name) for name in names}


def require_same_statistics(stored: pd.Series, names: Sequence[str], values: Any = None) -> None:
    """Refuse to pair a fit's coefficients with statistics of other labels, or other observed values, than they had."""
    if list(stored.index) != list(names) or (values is not None and not np.allclose(values, stored)):
        raise InputError(
            f"The fit has coefficients for {some(stored.index)}, but its formula now gives other statistics. If it "
            "has terms of your own, define them as they were, and then load it again. Otherwise fit it again."
        )


def wald_frame(values: pd.Series, se: Any, df: pd.Series, level: float = 0.95) -> pd.DataFrame:
    """Return estimates with their standard errors, two-sided p-values and intervals."""
    if not isinstance(level, int | float) or not 0 < level < 1:
        raise InputError(f"level must lie between 0 and 1, such as 0.95, not {level!r}.")
    reach = t_quantile(df, (1 + level) / 2) * se
    return values.to_frame().assign(se=se, p=t_tails(df, values / se), low=values - reach, high=values + reach)
