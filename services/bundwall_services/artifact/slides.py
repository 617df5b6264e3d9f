"""Renders a SlidesSpec as PPTX, in a template's own layouts."""

import io
import math
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from pptx.enum.text import MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Emu, Pt

from bundwall.errors import InvalidInput
from bundwall.signature_block import pack, printable, unpack
from bundwall.v1.rendering_pb2 import CategoryChart
from bundwall.v1.rendering_pb2 import SlidesSpec as Spec
from bundwall_services.artifact.native_chart import ChartData, dress
from bundwall_services.artifact.properties import set_properties
from bundwall_services.artifact.slide_layouts import body_of, open_presentation

Item = TypeVar("Item")
# In points. Nothing here can measure text, so its size is estimated on the generous side.
_TITLE, _BULLET, _SMALL, _CELL, _SOURCES = 26, 18, 13, 12, 10
_LEADING, _LETTER_WIDTH = 1.25, 0.56
_INDENT, _CELL_MARGINS, _ROW_MARGINS, _SOURCES_HEIGHT = 44, 15, 8, 32


def render_slides(spec: Spec, template: bytes | None = None) -> bytes:
    deck = _Deck(template)
    deck.cover(spec.title, spec.subtitle)
    for slide in spec.slides:
        deck.add(slide)
    set_properties(deck.presentation.core_properties, spec)
    saved = io.BytesIO()
    deck.presentation.save(saved)
    return pack(unpack(saved.getvalue()))


class _Deck:
    def __init__(self, template: bytes | None) -> None:
        self.presentation, self._cover, self._layout = open_presentation(template)
        body = body_of(self._layout)
        self._left, self._top, self._width = body.left, body.top, body.width
        self._height = Emu(body.height - Pt(_SOURCES_HEIGHT))

    def cover(self, title: str, subtitle: str) -> None:
        slide = self._slide(self._cover, title, largest=36)
        for number, shape in enumerate([each for each in slide.placeholders if each != slide.shapes.title]):
            if number == 0 and shape.has_text_frame:
                _write(shape.text_frame.paragraphs[0], subtitle, _BULLET)
            else:
                _remove(shape)

    def add(self, slide: Spec.Slide) -> None:
        match slide.WhichOneof("content"):
            case "table":
                self._table(slide)
            case "chart":
                self._chart(self._page(slide, 0), slide.chart)
            case _:
                self._bullets(slide)

    def _slide(self, layout: Any, title: str, largest: int = _TITLE) -> Any:
        slide = self.presentation.slides.add_slide(layout)
        box = slide.shapes.title
        fitting = (
            size
            for size in range(largest, _SOURCES, -1)
            if _height(title, size, Emu(box.width).pt - _CELL_MARGINS) <= Emu(box.height).pt
        )
        _write(box.text_frame.paragraphs[0], title, next(fitting, _SOURCES))
        return slide

    def _page(self, spec: Spec.Slide, number: int, *, keep_body: bool = False) -> Any:
        slide = self._slide(self._layout, spec.title + " (continued)" * bool(number))
        kept = [slide.shapes.title, body_of(slide)] if keep_body else [slide.shapes.title]
        for shape in [each for each in slide.placeholders if each not in kept]:
            _remove(shape)
        if spec.sources:
            place = (self._left, self._top + self._height, self._width, Pt(_SOURCES_HEIGHT))
            frame = slide.shapes.add_textbox(*place).text_frame
            frame.word_wrap = True
            _write(frame.paragraphs[0], spec.sources, _SOURCES)
        return slide

    def _bullets(self, slide: Spec.Slide) -> None:
        size, width = _SMALL if slide.bullets.small else _BULLET, Emu(self._width).pt - _INDENT
        lines = max(1, int(self._height.pt / (size * _LEADING)) - 2)
        bullets = [
            Spec.Bullet(label="" if number else bullet.label, text=text)
            for bullet in slide.bullets.bullets
            for number, text in enumerate(_pieces(bullet.text, lines, width / size))
        ]
        heights = [_height(f"{each.label} {each.text}", size, width) + size / 2 for each in bullets]
        for number, page in enumerate(_pages(bullets, heights, self._height.pt)):
            frame = body_of(self._page(slide, number, keep_body=True)).text_frame
            frame.auto_size = MSO_AUTO_SIZE.NONE
            for index, bullet in enumerate(page):
                paragraph = frame.add_paragraph() if index else frame.paragraphs[0]
                paragraph.space_before = Pt(size / 2)
                if bullet.label:
                    _write(paragraph, f"{bullet.label} ", size, bold=True)
                _write(paragraph, bullet.text, size)

    def _table(self, slide: Spec.Slide) -> None:
        columns, rows = slide.table.columns, slide.table.rows
        shares = [column.width for column in columns]
        if min(shares, default=0) <= 0 or any(len(row.cells) != len(columns) for row in rows):
            raise InvalidInput("BAD_SPEC", "A table needs a width for each column, and a cell in each row.")
        widths = [Emu(int(self._width * share / sum(shares))) for share in shares]

        def height(row: Spec.Row) -> float:
            cells = zip(row.cells, widths, strict=True)
            return max(_height(text, _CELL, width.pt - _CELL_MARGINS) for text, width in cells) + _ROW_MARGINS

        headings = Spec.Row(cells=[column.heading for column in columns], bold=True)
        for number, page in enumerate(_pages(rows, map(height, rows), self._height.pt - height(headings))):
            place = (self._left, self._top, self._width, self._height)
            table = self._page(slide, number).shapes.add_table(1 + len(page), len(columns), *place).table
            for column, width in zip(table.columns, widths, strict=True):
                column.width = width
            for drawn, row in zip(table.rows, [headings, *page], strict=True):
                drawn.height = Pt(height(row))
                for cell, text, column in zip(drawn.cells, row.cells, columns, strict=True):
                    paragraph = cell.text_frame.paragraphs[0]
                    paragraph.alignment = PP_ALIGN.RIGHT if column.align_right else PP_ALIGN.LEFT
                    _write(paragraph, text or " ", _CELL, bold=row.bold)

    def _chart(self, slide: Any, chart: CategoryChart) -> None:
        data = ChartData(chart)
        frame = slide.shapes.add_chart(data.type, self._left, self._top, self._width, self._height, data)
        dress(frame.chart, chart, _CELL)


def _write(paragraph: Any, text: str, points: float, *, bold: bool = False) -> None:
    for number, line in enumerate(printable(text).split("\n")):
        if number:
            paragraph.add_line_break()
        run = paragraph.add_run()
        run.text, run.font.size, run.font.bold = line, Pt(points), bold or None


def _remove(shape: Any) -> None:
    shape.element.getparent().remove(shape.element)


def _ems(text: str) -> float:
    return sum(1 if unicodedata.east_asian_width(letter) in "WF" else _LETTER_WIDTH for letter in text)


def _height(text: str, points: float, width: float) -> float:
    lines = sum(max(1, math.ceil(_ems(line) * points / max(width, points))) for line in text.split("\n"))
    return lines * points * _LEADING


def _pieces(text: str, lines: int, line_ems: float) -> Iterator[str]:
    """Cuts a text that is longer than a slide, at a space where there is one near."""
    start, space, used = 0, 0, 0.0
    for index, letter in enumerate(text):
        used += line_ems if letter == "\n" else _ems(letter)
        space = index if letter.isspace() else space
        if used > lines * line_ems and index > start:
            end = space if space > max(start, index - 30) else index
            yield text[start:end]
            start, used = end, 0
    yield text[start:]


def _pages(items: Sequence[Item], heights: Iterable[float], room: float) -> list[list[Item]]:
    pages: list[list[Item]] = [[]]
    used = 0.0
    for item, height in zip(items, heights, strict=True):
        if pages[-1] and used + height > room:
            pages.append([])
            used = 0
        pages[-1].append(item)
        used += height
    return pages
