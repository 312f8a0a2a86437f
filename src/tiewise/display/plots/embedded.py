"""The figures of a page or a Word file: each chart as a picture of its own."""

import io
import warnings
from dataclasses import replace
from itertools import zip_longest

from matplotlib import rc_context
from matplotlib.figure import Figure as Canvas

from tiewise.display.blocks import Figure
from tiewise.display.plots.charts import KEY_WIDTH, STYLE, Chart, charts_of


def pictures_of(figure: Figure, kind: str) -> list[tuple[Chart, bytes]]:
    """Return each chart of a figure, with its picture as "png" or "svg"."""
    return [(chart, _picture(chart, kind)) for chart in _charts_in(figure)]


def _charts_in(figure: Figure) -> list[Chart]:
    """Return the charts of all a figure's plots. Of a run with one legend, the last shows it."""
    charts = [
        replace(chart, title=plot.title or chart.title)
        for plot in figure.plots
        for chart in charts_of(plot.result, plot.kind, **plot.options)
    ]
    for k, (chart, after) in enumerate(zip_longest(charts, charts[1:])):
        repeated = after is not None and after.key_labels == chart.key_labels
        wider = chart.size[0] + KEY_WIDTH * bool(chart.key), chart.size[1]
        charts[k] = replace(chart, key=()) if repeated else replace(chart, size=wider)
    return charts


def _picture(chart: Chart, kind: str) -> bytes:
    """A browser sets the text of an SVG, so a script that our font lacks is no loss."""
    with rc_context(STYLE | {"svg.fonttype": "none", "svg.hashsalt": "tiewise"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        canvas = Canvas(chart.size, layout=None if chart.margins else "constrained")
        chart.draw_on(canvas.add_subplot())
        if chart.margins:
            left, bottom = (margin / side for margin, side in zip(chart.margins, chart.size, strict=False))
            canvas.subplots_adjust(left, bottom, 1 - [*chart.margins, 0.1][2] / chart.size[0], 1 - 0.3 / chart.size[1])
        canvas.savefig(buffer := io.BytesIO(), format=kind, dpi=170, metadata={"Date": None})
    return buffer.getvalue()
