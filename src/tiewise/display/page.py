"""A summary as one self-contained web page, with its figures."""

from base64 import b64encode
from collections.abc import Iterator
from dataclasses import replace
from html import escape
from typing import TYPE_CHECKING

from jinja2 import Environment, PackageLoader

from tiewise.display.blocks import Aside, Card, Figure
from tiewise.display.cells import CellGrid
from tiewise.display.markup import TABLE_STYLE, HtmlWriter
from tiewise.display.text import plain
from tiewise.errors import TiewiseError
from tiewise.results import Summary, Table

if TYPE_CHECKING:
    from tiewise.display.plots.charts import Chart

_PIXELS_PER_INCH = 92
_WIDEST, _PROSE, _GAP = 112, 24, 2
"""In characters: a printed line of a table, a column whose text wraps, and the room between two columns."""


def page(summary: Summary) -> str:
    """Return a page that loads nothing and runs no script. Its nested summaries become sections."""
    writer = _PageWriter()
    sections = [block for block in summary.blocks if isinstance(block, Summary) and block.title]
    opening = Summary("", [block for block in summary.blocks if not any(block is section for section in sections)])
    template = Environment(loader=PackageLoader("tiewise.display", "."), autoescape=True).get_template("page.html")
    return template.render(
        title=plain(summary.title or "Result"),
        table_style=TABLE_STYLE,
        opening=writer.write(opening, 1),
        sections=[(plain(section.title), writer.write(section, 1)) for section in sections],
    )


class _PageWriter(HtmlWriter):
    most_rows = None

    def __init__(self) -> None:
        self.figures = 0

    def parts(self, block: str | Table | Summary, depth: int) -> Iterator[str]:
        if isinstance(block, Figure):
            yield from self._figure(block)
        elif isinstance(block, Card):
            badge = f'<span class="badge">{escape(block.badge)}</span>'
            yield f'<article class="card {escape(block.tone)}">{badge}'
            yield from super().parts(Summary(block.title, block.blocks), depth)
            yield "</article>"
        elif isinstance(block, Aside) and block:
            yield f'<p class="aside">{escape(plain(block))}</p>'
        else:
            yield from super().parts(block, depth)

    def table(self, grid: CellGrid) -> str:
        """A paper's table that is too wide to print is split, and its parts set one under another."""
        if grid.label is None or grid.characters(_PROSE, _GAP) <= _WIDEST or not (halves := grid.halves()):
            return super().table(grid)
        return self.table(replace(halves[0], notes=())) + self.table(replace(halves[1], title=""))

    def _figure(self, figure: Figure) -> Iterator[str]:
        from tiewise.display.plots.embedded import pictures_of

        try:
            images = [_image(*each) for each in pictures_of(figure, "svg")]
        except TiewiseError as error:
            yield self.paragraph(plain(f"A figure could not be drawn. {error}"))
            return
        if images:
            self.figures += 1
            caption = f"<figcaption><b>Figure {self.figures}.</b> {escape(plain(figure.caption))}</figcaption>"
            yield f'<figure><div class="charts">{"".join(images)}</div>{caption}</figure>'


def _image(chart: "Chart", svg: bytes) -> str:
    width, height = (round(side * _PIXELS_PER_INCH) for side in chart.size)
    source = f"data:image/svg+xml;base64,{b64encode(svg).decode()}"
    return f'<img alt="{escape(plain(chart.title))}" width="{width}" height="{height}" src="{source}">'
