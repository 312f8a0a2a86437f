"""Summaries as a Word document, whose tables are ruled as in a journal. Text only ever goes into runs."""

import io
import math
from itertools import accumulate
from typing import Any

import docx
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from tiewise.display.blocks import Aside, Card, Code, Figure
from tiewise.display.cells import Cell, CellGrid, grid_of
from tiewise.display.text import plain, plain_lines
from tiewise.errors import TiewiseError
from tiewise.results import Summary, Table

_ROWS_OF_A_PAGE, _MOST_ROWS, _MOST_COLUMNS = 40, 500, 63
"""The last is Word's own limit."""
_PAGE, _MARGIN = (210, 297), 22
"""In millimetres."""
_POINTS, _LEAST_POINTS, _PADDING, _LONGEST_LINE = 10, 7, 11, 32
_DIGIT = 0.5
"""The width of a character, as a share of the type's size."""


def word_file(summary: Summary) -> bytes:
    """Return a .docx file."""
    writer = _WordWriter()
    writer.add(summary, 0)
    writer.document.core_properties.title = plain(summary.title)[:255]
    writer.document.save(buffer := io.BytesIO())
    return buffer.getvalue()


class _WordWriter:
    def __init__(self) -> None:
        self.document: Any = docx.Document()
        self.figures, self.room = 0, Mm(_PAGE[0] - 2 * _MARGIN).pt
        properties, page, styles = self.document.core_properties, self.document.sections[0], self.document.styles
        properties.author = properties.comments = ""
        page.page_width, page.page_height = map(Mm, _PAGE)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(_MARGIN)
        styles["Normal"].font.name = "Times New Roman"
        for name in ("Caption", *(f"Heading {level}" for level in range(1, 5))):
            styles[name].font.color.rgb = RGBColor(0, 0, 0)
            styles[name].element.rPr._remove_rFonts()
        styles["Caption"].font.size = Pt(_POINTS)
        for name, points, gap in [("Table Text", _POINTS, 1), ("Note", _POINTS - 1, 3), ("Code", _POINTS - 1, 3)]:
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.base_style, style.font.size, spacing = styles["Normal"], Pt(points), style.paragraph_format
            spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(gap), Pt(gap), 1
        styles["Code"].font.name = "Courier New"

    def add(self, block: str | Table | Summary, depth: int) -> None:
        if isinstance(block, Figure):
            self._figure(block)
        elif isinstance(block, Summary):
            if block.title:
                badge = f": {block.badge}" if isinstance(block, Card) else ""
                self.document.add_heading(plain(block.title + badge), min(depth + 1, 4))
            for inner in block.blocks:
                self.add(inner, depth + bool(block.title))
        elif isinstance(block, Table):
            self._table(grid_of(block, _MOST_ROWS))
        elif isinstance(block, Code):
            self.document.add_paragraph(plain_lines(block), "Code")
        elif block:
            self.document.add_paragraph(plain(block), "Note" if isinstance(block, Aside) else None)

    def _figure(self, figure: Figure) -> None:
        from tiewise.display.plots.embedded import pictures_of

        try:
            pictures = pictures_of(figure, "png")
        except TiewiseError as error:
            self.add(f"A figure could not be drawn. {error}", 0)
            return
        if pictures:
            self.figures += 1
            paragraph = self.document.add_paragraph()
            paragraph.paragraph_format.keep_with_next = True
            for chart, content in pictures:
                width = min(chart.size[0] * 58, self.room)  # two usual charts fill a line
                paragraph.add_run().add_picture(io.BytesIO(content), Pt(width))
            self.add(Aside(f"Figure {self.figures}. {figure.caption}"), 0)

    def _table(self, grid: CellGrid) -> None:
        if grid.title:
            self.document.add_paragraph(grid.title, "Caption").paragraph_format.keep_with_next = True
        for k, part in enumerate(self._parts(grid)):
            if k:
                self.document.add_paragraph(style="Note")
            self._rows(part)
        for note in grid.notes:
            self.document.add_paragraph(note, "Note")
        self.document.add_paragraph(style="Table Text")

    def _parts(self, grid: CellGrid) -> list[CellGrid]:
        """Split a table that is too wide even in small type, to be shown one part under another."""
        if (len(grid.columns) <= _MOST_COLUMNS and self._size(grid) >= _LEAST_POINTS) or not (halves := grid.halves()):
            return [grid]
        return [part for half in halves for part in self._parts(half)]

    def _size(self, grid: CellGrid) -> float:
        """Return the size of type, in points, at which a table fits the page."""
        room = self.room - _PADDING * len(grid.columns)
        return min(_POINTS, math.floor(2 * room / (_DIGIT * grid.characters(_LONGEST_LINE))) / 2)

    def _style(self, points: float) -> str:
        """Return the identifier of the style of a table's text in this size."""
        styles, name = self.document.styles, "Table Text" + f" {points:g}" * (points != _POINTS)
        if name not in styles:
            style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
            style.base_style, style.font.size = styles["Table Text"], Pt(points)
        return str(styles[name].style_id)

    def _rows(self, grid: CellGrid) -> None:
        points = max(self._size(grid), _LEAST_POINTS)
        widths = [_PADDING + _DIGIT * points * column.characters(_LONGEST_LINE) for column in grid.columns]
        widths = [width * min(1, self.room / sum(widths)) for width in widths]
        heads = [[Cell(column.under) for column in grid.columns]]
        heads = [[Cell("")] * len(widths)] * bool(grid.spanners) + heads
        table, rows = self.document.add_table(0, len(widths)), [*heads, *grid.rows]
        table.autofit = False
        for column, width in zip(table.columns, widths, strict=True):
            column.width = Pt(width)
        roles = dict(enumerate(grid.roles, len(heads)))
        ruled = {len(heads) - 1, len(heads) + len(grid.roles) - 1, len(rows) - 1}
        style, tails = self._style(points), [column.tail for column in grid.columns]
        numeric = [column.numeric for column in grid.columns]
        for number, cells in enumerate(rows):
            row, role = table.add_row(), roles.get(number)
            for flag in ["w:cantSplit", *["w:tblHeader"] * (number < len(heads))]:
                row._tr.get_or_add_trPr().append(OxmlElement(flag))
            for k, (place, cell) in enumerate(zip(row.cells, cells, strict=True)):
                _rule(place, ["top"] * (number == 0) + ["bottom"] * (number in ruled))
                paragraph = place.paragraphs[0]
                paragraph._p.style, layout = style, paragraph.paragraph_format
                leading = role == "heading" or roles.get(number + 1) == "minor" or number < len(heads)
                layout.keep_with_next = leading or len(rows) <= _ROWS_OF_A_PAGE
                if cell.value is not None and math.isfinite(cell.value):
                    lead = max(len(x.halves[0]) for x in grid.columns[k].cells if x.value is not None)
                    middle = (widths[k] - _PADDING + (lead - tails[k]) * _DIGIT * points) / 2
                    layout.tab_stops.add_tab_stop(Pt(middle), WD_TAB_ALIGNMENT.DECIMAL)
                elif numeric[k]:
                    layout.alignment = WD_ALIGN_PARAGRAPH.CENTER
                elif not k and role in ("", "minor") and "heading" in grid.roles[: number - len(heads)]:
                    layout.left_indent = Pt(points / 2)
                _write(paragraph, cell, italic=role == "heading")
        ends = accumulate((count for _, count in grid.spanners), initial=grid.stub)
        for (header, count), start in zip(grid.spanners, ends, strict=False):
            merged = table.cell(0, start).merge(table.cell(0, start + count - 1))
            merged.paragraphs[0].alignment = WD_ALIGN_PARAGRAPH.CENTER
            _write(merged.paragraphs[0], Cell(header), italic=False)


def _write(paragraph: Any, cell: Cell, italic: bool) -> None:
    for text, raised in [(cell.before + cell.digits + cell.after, False), (cell.mark, True)]:
        if text:
            font = paragraph.add_run(text).font
            font.superscript, font.italic = raised or None, italic or None


def _rule(cell: Any, sides: list[str]) -> None:
    if sides:
        cell._tc.get_or_add_tcPr().append(borders := OxmlElement("w:tcBorders"))
        for side in sides:
            borders.append(OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"}))
