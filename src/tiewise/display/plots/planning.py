"""Plots across groups and sizes: the forest plot of a meta-analysis, and power."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from tiewise.display.plots.charts import BLUE, GREY, INK, Chart, literal, look, plots, whole_ticks
from tiewise.display.plots.estimates import coefficients_of_one
from tiewise.errors import InputError, as_list
from tiewise.inference.power import ENOUGH, Power
from tiewise.models.meta import MetaAnalysis

_MOST_TERMS, _MOST_NAMED = 12, 40
"""With more groups, the rows have no names and are drawn closer."""
_TELLING = 0.02
"""A group with less than this share of the largest weight may run off the axis, lest it squeeze the rest."""


plots("coefficients", MetaAnalysis)(coefficients_of_one)  # it stays the default


@plots("forest", MetaAnalysis)
def forest(pooled: MetaAnalysis, terms: str | Sequence[str] | None = None) -> list[Chart]:
    """Each group's estimate with its 95% interval and a square as large as its weight, over a diamond for the mean."""
    terms = list(pooled.coef.index[pooled.p_values.notna()][:_MOST_TERMS]) if terms is None else terms
    tables = {term: pooled.by_group(term) for term in as_list(terms)}
    if not tables:
        raise InputError("There is no coefficient to draw. Name some with terms=.")
    count, pitch = len(pooled.fits), min(1.0, _MOST_NAMED / len(pooled.fits))
    last = count - 1 + 1.5 / pitch

    def draw(axes: Axes, term: str) -> None:
        groups, (low, high) = tables[term], pooled.conf_int().loc[term]
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.axvline(mean := pooled.coef[term], color=BLUE, linewidth=0.8, linestyle=":")
        axes.hlines(range(count), groups["low"], groups["high"], color=INK, linewidth=pitch)
        areas = 45 * pitch * groups["weight"] / groups["weight"].max()
        axes.scatter(groups["estimate"], range(count), s=areas, c=INK, marker="s")
        axes.fill([low, mean, high, mean], last + np.array([0, 0.4, 0, -0.4]) / pitch, color=BLUE)
        for row in np.flatnonzero(groups["estimate"].isna()) if pitch == 1 else ():
            axes.annotate("no estimate", (0.5, row), xycoords=("axes fraction", "data"), ha="center", va="center")
        named = list(pooled.fits) if pitch == 1 else []
        axes.set_yticks([*range(len(named)), last], [*(literal(name, 18) for name in named), "Mean"])
        between = pooled.heterogeneity.loc[term]
        axes.set(
            ylim=(last + 0.9 / pitch, -0.7), xlabel=f"estimate (τ = {between['tau']:.2g}, I² = {between['I2']:.0%})"
        )
        telling = groups[groups["weight"] >= _TELLING * groups["weight"].max()]
        left, right = min(telling["low"].min(), low, 0), max(telling["high"].max(), high, 0)
        axes.set_xlim(left - (right - left) / 20, right + (right - left) / 20)
        axes.tick_params("y", length=0)

    size = (3.55, 1.3 + 0.19 * min(count, _MOST_NAMED))
    return [Chart(term, partial(draw, term=term), size) for term in tables]


@plots("power", Power)
def power_by_size(result: Power) -> list[Chart]:
    """Each effect's power with its 95% interval, against the number of actors or groups."""
    effects = dict(list(result.table.groupby("effect", sort=False)))

    def draw(axes: Axes) -> None:
        axes.axhline(ENOUGH, color=GREY, linewidth=0.8, linestyle=":")
        for k, rows in enumerate(effects.values()):
            axes.vlines(rows[result.by], rows["low"], rows["high"], color=look(k)["color"], linewidth=1)
            axes.plot(rows[result.by], rows["power"], markersize=4, linewidth=1.2, **look(k))
        axes.set(ylim=(-0.02, 1.02), xlabel=f"number of {result.by}", ylabel="studies that find the effect")
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        whole_ticks(axes.xaxis)

    key = [("", [(name, look(k)) for k, name in enumerate(effects)])] * (len(effects) > 1)
    return [Chart("Power" if key else f"Power for {next(iter(effects))}", draw, (4.4, 3.0), key=key)]
