"""A PDF page as its own description gives it, and whether that is the whole of it."""

from dataclasses import dataclass, field

import pypdfium2 as pdfium

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.formats.pdf_content import Content
from bundwall_services.intake.formats.pdf_text import TypedWord
from bundwall_services.intake.layout.lines import TextLine
from bundwall_services.intake.layout.page import Layout, find_layout
from bundwall_services.intake.layout.shapes import Word, bounds, phrase_of

# Pictures that cover less of the page than this are logos and signatures.
LEAST_PICTURED = 0.025
# About ten letters drawn as outlines.
LEAST_CURVES = 300


@dataclass
class TypedPage:
    page: pdfium.PdfPage
    # Clockwise from the page's own space.
    turn: int
    # As Page.rotation.
    rotation: int
    width: float
    height: float
    content: Content
    words: list[TypedWord]
    slanted: list[list[Word]]
    warnings: list[str] = field(default_factory=list)
    # Set once it has been drawn for OCR: the image's width and height, and whether words were given up to it.
    rendered: tuple[int, int] | None = None
    garbled: bool = False

    def pictured(self) -> float:
        """The share of the page that pictures cover."""
        return (
            sum(area.width * area.height for area, _, _ in self.content.pictures) / self.width / self.height
        )

    def is_outlined(self) -> bool:
        return self.content.curves > max(LEAST_CURVES, 30 * len(self.words))

    def unmapped(self) -> list[TypedWord]:
        return [word for word in self.words if word.unmapped and len(word.text) > 1]

    def needs_pixels(self) -> bool:
        return self.pictured() > LEAST_PICTURED or self.is_outlined() or bool(self.unmapped())

    def layout(self) -> Layout:
        for word in self.words:
            if not (0 <= word.x0 + word.x1 <= 2 * self.width and 0 <= word.y0 + word.y1 <= 2 * self.height):
                word.doubt = Cell.HIDDEN
        layout = find_layout(list(self.words), self.content.rules)
        layout.lines += [TextLine(*bounds(words), [phrase_of(words)]) for words in self.slanted]
        return layout
