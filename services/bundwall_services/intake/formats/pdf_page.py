"""A PDF page as its own description gives it, and whether that is the whole of it."""

from dataclasses import dataclass

import pypdfium2 as pdfium

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.formats.pdf_content import Content
from bundwall_services.intake.formats.pdf_text import TypedWord
from bundwall_services.intake.layout.lines import TextLine
from bundwall_services.intake.layout.page import Layout, find_layout
from bundwall_services.intake.layout.shapes import Area, Word, bounds, phrase_of

# Pictures that cover less of the page than this are logos and signatures.
LEAST_PICTURED = 0.025
# About ten letters drawn as outlines.
LEAST_CURVES = 300


@dataclass
class TypedPage:
    page: pdfium.PdfPage
    # Clockwise from the page's own space.
    turn: int
    width: float
    height: float
    content: Content
    words: list[TypedWord]
    slanted: list[list[Word]]

    def pictured(self) -> float:
        """The share of the page that pictures cover."""
        return (
            sum(area.width * area.height for area, _, _ in self.content.pictures) / self.width / self.height
        )

    def needs_pixels(self) -> bool:
        outlined = self.content.curves > max(LEAST_CURVES, 30 * len(self.words))
        unmapped = any(word.unmapped and len(word.text) > 1 for word in self.words)
        return self.pictured() > LEAST_PICTURED or outlined or unmapped

    def layout(self) -> Layout:
        page = Area(0, 0, self.width, self.height)
        for word in self.words:
            if not page.holds(word):
                word.doubt = Cell.HIDDEN
        layout = find_layout(list(self.words), self.content.rules)
        layout.lines += [TextLine(*bounds(words), [phrase_of(words)]) for words in self.slanted]
        return layout
