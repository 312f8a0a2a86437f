"""Distributions: the observed ones, and their bands under a model."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.transforms import Affine2D

from tiewise.display.cells import p_text
from tiewise.display.columns import short_label
from tiewise.display.plots.charts import ALERT, BAND, BLUE, GREY, INK, Chart, literal, plots, short, whole_ticks
from tiewise.errors import InputError, as_list
from tiewise.inference.envelope import LEVEL, Family, GoodnessOfFit
from tiewise.inference.gof import gof
from tiewise.measures.summaries import Description, describe, triad_census
from tiewise.models.base import Model
from tiewise.network import Network

_MOST_POINTS, _MOST_LABELS, _LONGEST_NAME = 45, 24, 20
_FARTHEST = 8
"""In standard deviations. A point beyond is drawn there as an arrowhead, so that it leaves the bands their width."""
_TRIADS = {
    **{"003": "", "012": "01", "102": "02 20", "021D": "10 12", "021U": "01 21", "021C": "01 12"},
    **{"111D": "02 20 12", "111U": "02 20 21", "030T": "01 21 02", "030C": "01 12 20", "201": "01 10 02 20"},
    **{"120D": "02 20 10 12", "120U": "02 20 01 21", "120C": "02 20 01 12", "210": "02 20 12 21 01"},
    **{"300": "01 10 12 21 02 20", "0": "", "1": "02", "2": "01 12", "3": "01 12 02"},
}
"""The ties of each type of triad, among the corners 0, 1 and 2."""
_DOT = np.column_stack([np.cos(_TURN := np.linspace(0, 2 * np.pi, 9)), np.sin(_TURN)])


@plots("bands", Family)
def family_bands(family: Family) -> list[Chart]:
    """The observed values against the median and the 95% band of a model's draws."""
    p = family.p_value if family.varies else np.nan
    if family.ordered:
        return [Chart(family.title, partial(_draw_bands, frame=_binned(family), p_value=p), margins=(0.62, 0.3))]
    frame = family.to_frame().assign(sd=family.draws.std(axis=0)).iloc[:_MOST_LABELS]
    if triads := family.title.startswith("Triad") and set(map(str, frame.index)) <= set(_TRIADS):
        frame = frame.rename(lambda label: f"{label} tie{'s' * (str(label) != '1')}" if len(frame) == 4 else label)
    names = [literal(short_label(str(label)), _LONGEST_NAME) for label in frame.index]
    draw = partial(_draw_rows, frame=frame, names=names, p_value=p, triads=triads)
    title = family.title + f" (the first {_MOST_LABELS})" * (len(family.observed) > _MOST_LABELS)
    left = 0.15 + 0.068 * max(map(len, names), default=0) + 0.28 * triads
    return [Chart(title, draw, (3.55, max(2.5, 0.95 + 0.2 * len(frame))), margins=(left, 0.45, 0.55))]


@plots("bands", GoodnessOfFit)
def bands(gof: GoodnessOfFit, families: str | list[str] | None = None) -> list[Chart]:
    """A chart for each family of measures, or for those named."""
    names = gof.families if families is None else as_list(families)
    return [chart for name in names for chart in family_bands(gof[name])]


def _against(
    ending: str, model: Model, net: Network | None = None, draws: int | None = None, seed: int | None = None
) -> list[Chart]:
    checked = gof(model, net, draws=draws, seed=seed)
    if not (names := [name for name in checked.families if name.endswith(ending)]):
        raise InputError(f"This model's networks have no {ending} to plot. Its goodness of fit has other measures.")
    return bands(checked, names)


for _kind, _ending in {"degrees": "degree", "triads": "triads", "gof": ""}.items():
    plots(_kind, Model)(partial(_against, _ending))


@plots("degrees", Network)
@plots("degrees", Description, default=True)
def degrees(data: Description | Network) -> list[Chart]:
    """The distribution of each kind of degree."""
    description: Any = data if isinstance(data, Description) else describe(data, [])
    net, table = description.network, description.degrees
    kinds = {"In-degrees": table.get("indegree"), "Out-degrees": table.get("outdegree")}
    if net.two_mode:
        modes = table["degree"].iloc[: net.first_mode], table["degree"].iloc[net.first_mode :]
        kinds = dict(zip(["Degrees in the first mode", "Degrees in the second mode"], modes, strict=True))
    kinds = kinds if net.directed or net.two_mode else {"Degrees": table["degree"]}

    def draw(axes: Axes, values: pd.Series) -> None:
        width = 1 + int(values.max() if len(values) else 0) // _MOST_POINTS
        counts = np.bincount(values.to_numpy(int) // width, minlength=1)
        axes.bar(np.arange(len(counts)) * width + (width - 1) / 2, counts, 0.9 * width, color=BLUE)
        axes.set(xlabel="degree", ylabel="nodes")
        whole_ticks(axes.xaxis)
        whole_ticks(axes.yaxis)

    return [Chart(title, partial(draw, values=values.dropna())) for title, values in kinds.items()]


@plots("triads", Description, Network)
def triads(data: Description | Network) -> list[Chart]:
    """The triad census."""
    census = triad_census(data.network if isinstance(data, Description) else data)

    def draw(axes: Axes) -> None:
        bars = axes.barh([literal(label) for label in census.index], census.to_numpy(float), color=BLUE)
        axes.bar_label(bars, [f"{count:,}" for count in census], padding=2, fontsize=8)
        axes.set_xscale("symlog")
        axes.set(xlabel="triads (log scale)", ylabel="type" if len(census) > 4 else "ties in the triad")
        axes.set_xlim(0, 10 + float(census.max()) ** 1.25)
        axes.invert_yaxis()

    return [Chart("Triad census", draw, (4.4, 1.3 + 0.17 * len(census)))]


def _binned(family: Family) -> pd.DataFrame:
    """Merge neighbouring values of a long distribution, in which single counts are noise, and cut its empty tail."""
    rows, labels = np.vstack([family.observed.to_numpy(float), family.draws]), family.observed.index
    if not isinstance(labels[-1], str):
        used = np.flatnonzero((rows[0] > 0) | ((rows[1:] > 0).mean(axis=0) > 0.02))
        labels = labels[: used.max(initial=0) + 1]
        starts = np.unique(labels // (1 + labels[-1] // _MOST_POINTS), return_index=True)[1]
        rows, labels = np.add.reduceat(rows[:, : len(labels)], starts, axis=1), labels[starts]
    return Family(family.title, True, pd.Series(rows[0], labels), rows[1:], family.p_value).to_frame()


def _draw_bands(axes: Axes, frame: pd.DataFrame, p_value: float) -> None:
    on_scale = np.array([not isinstance(name, str) for name in frame.index])
    places = np.arange(len(frame), dtype=float)
    places[on_scale] = frame.index[on_scale]
    places[~on_scale] = (last := places[on_scale].max(initial=0)) + max(2, last / 4)
    line, bars = frame[on_scale], frame[~on_scale]
    if len(line):
        axes.fill_between(places[on_scale], line["low"], line["high"], color=BAND, linewidth=0)
        axes.plot(places[on_scale], line["median"], color=BLUE, linewidth=1)
    if len(bars):
        axes.vlines(places[~on_scale], bars["low"], bars["high"], color=BAND, linewidth=8)
        axes.plot(places[~on_scale], bars["median"], "_", color=BLUE, markersize=8)
    for chosen, style in _by_fit(frame):
        axes.plot(places[chosen], frame["observed"].to_numpy()[chosen], **style)
    axes.set_ylabel("number")
    axes.margins(y=0.16)
    axes.locator_params("y", nbins=5, integer=True)
    axes.yaxis.set_major_formatter(short)
    _label_places(axes, frame.index, places, on_scale)
    _say_p(axes, p_value)


def _draw_rows(axes: Axes, frame: pd.DataFrame, names: list[str], p_value: float, triads: bool) -> None:
    """Give each count a row on its own scale: on a common one, the bands of counts of unlike size are slivers."""
    gaps = frame[["observed", "low", "median", "high"]].sub(frame["mean"], axis=0)
    gaps = gaps.where(gaps.abs().gt(1e-9 * frame["mean"].abs(), axis=0), 0)
    scores = gaps.div(frame["sd"].clip(lower=1e-300), axis=0).clip(-_FARTHEST, _FARTHEST)
    rows, observed = np.arange(len(frame)), scores["observed"].to_numpy()
    axes.axvline(0, color=GREY, linewidth=0.5)
    axes.hlines(rows, scores["low"], scores["high"], color=BAND, linewidth=8, zorder=1.5)
    axes.plot(scores["median"], rows, "|", color=BLUE, markersize=8)
    for chosen, style in _by_fit(frame):
        for side, marker in [(-1, "<"), (0, style["marker"]), (1, ">")]:
            where = chosen & (np.trunc(observed / _FARTHEST) == side)
            look: Any = style | {"marker": marker}
            axes.plot(observed[where], rows[where], **look)
    reach = max(3, 1.1 * np.abs(scores.to_numpy()).max())
    axes.set(xlim=(-reach, reach), ylim=(len(rows) - 0.4, -0.6 - max(0.1 * len(rows), 0.4)))
    axes.set_xlabel("standard deviations from the mean")
    axes.locator_params("x", nbins=5, integer=True)
    axes.set_yticks(rows, names, fontsize=8)
    axes.tick_params("y", length=0, pad=22 if triads else 3)
    beside: Any = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points", "va": "center", "fontsize": 8}
    for row, value in enumerate(frame["observed"]):
        text = f"{value:,.0f}" if value % 1 == 0 and abs(value) < 1e5 else short(float(f"{value:.3g}"))
        axes.annotate(text, (1, row), (30, 0), ha="right", **beside)
    axes.annotate("data", (1, 1), (30, 0), ha="right", **beside | {"xycoords": "axes fraction", "va": "top"})
    if triads:
        _draw_triads(axes, [name.split()[0] for name in names])
    _say_p(axes, p_value)


def _draw_triads(axes: Axes, types: list[str]) -> None:
    """Draw each type as a little picture, between its name and its row."""
    corners = np.array([(-17.5, -4.4), (-11, 5.2), (-4.5, -4.4)])
    lines, solids = [], []
    for row, name in enumerate(types):
        ties = [(int(tie[0]), int(tie[1])) for tie in _TRIADS[name].split()]
        solids += [(row, corner + 0.9 * _DOT) for corner in corners]
        for i, j in ties:
            lines.append((row, corners[[i, j]]))
            if len(name) > 1:
                back = (corners[i] - corners[j]) / np.hypot(*(corners[i] - corners[j]))
                wing = 1.2 * back[::-1] * [1, -1]
                solids.append((row, corners[j] + np.array([back, 3.8 * back + wing, 3.8 * back - wing])))
    for parts, width in [(lines, 0.4), (solids, 0)]:
        where: Any = {"offsets": [(0, row) for row, _ in parts], "offset_transform": axes.get_yaxis_transform()}
        drawn = PolyCollection([points for _, points in parts], color=INK, linewidths=width, clip_on=False, **where)
        drawn.set(transform=Affine2D().scale(1 / 72) + axes.figure.dpi_scale_trans, in_layout=False)
        axes.add_collection(drawn, autolim=False)


def _by_fit(frame: pd.DataFrame) -> list[tuple[np.ndarray, dict[str, Any]]]:
    """Return the rows inside their band and those outside it, each with its look."""
    slack = 1e-9 * frame["observed"].abs()
    outside = ((frame["observed"] + slack < frame["low"]) | (frame["observed"] - slack > frame["high"])).to_numpy()
    alert = {"marker": "D", "color": ALERT, "markersize": 4.2, "markeredgecolor": INK, "markeredgewidth": 0.5}
    looks: list[dict[str, Any]] = [{"marker": "o", "color": INK, "markersize": 3.2}, alert]
    return [(chosen, each | {"linestyle": ""}) for chosen, each in zip([~outside, outside], looks, strict=True)]


def _say_p(axes: Axes, p_value: float) -> None:
    verdict = "no variation" if np.isnan(p_value) else f"p {'= ' * (p_value >= 0.001)}{p_text(p_value)}"
    axes.text(1, 1, verdict, transform=axes.transAxes, ha="right", va="top", color=ALERT if p_value <= LEVEL else INK)


def _label_places(axes: Axes, labels: pd.Index, places: np.ndarray, on_scale: np.ndarray) -> None:
    if on_scale.all():
        whole_ticks(axes.xaxis)
        return
    shown = ~on_scale | (np.arange(len(labels)) % (1 + len(labels) // 8) == 0)
    texts = [literal(label, 14) for label in labels[shown]]
    axes.set_xticks(places[shown], texts)
    axes.set_xlim(places[0] - 0.7, places[-1] + 0.7)
