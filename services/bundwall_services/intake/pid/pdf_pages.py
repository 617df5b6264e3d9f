"""The pages of a PDF: drawn, and with the lettering and the lines that the file itself holds."""

from collections.abc import Iterator
from contextlib import closing

import numpy as np
import pypdfium2 as pdfium

from bundwall_services.intake.formats.pdf import open_page, open_pdf
from bundwall_services.intake.formats.pdf_content import Content, read_content, upright_matrix
from bundwall_services.intake.formats.pdf_text import TextLayer
from bundwall_services.intake.pid.lettering.text import Text, Word
from bundwall_services.intake.pid.marks import Box
from bundwall_services.intake.pid.page import MAX_WORKING_PIXELS, Page
from bundwall_services.intake.pid.pdf_strokes import strokes_of
from bundwall_services.intake.scan.pixels import Pixels
from bundwall_services.intake.source import Source

DPI, LEAST_SIDE = 150, 3600
# A page that one picture covers this far is a scan.
SCAN = 0.3
# As shares of the height of a font's box: what is not capital above and below, and the widest space.
ABOVE, BELOW, WIDEST_SPACE = 0.17, 0.2, 0.7


def pdf_pages(source: Source) -> Iterator[Page]:
    with open_pdf(source) as pdf:
        for index in range(len(pdf)):
            with closing(open_page(pdf, index)) as page:
                read = _page(source, page)
            yield read


def _page(source: Source, page: pdfium.PdfPage) -> Page:
    layer = TextLayer(page)
    turn = page.get_rotation()
    matrix, width, height = upright_matrix(page, turn)
    content = read_content(page, matrix)
    for _, *pixels in content.pictures:
        source.check_pixels(*pixels)
    scans = [
        max(pixels) / max(area.width, area.height)
        for area, *pixels in content.pictures
        if area.width * area.height > SCAN * width * height and max(pixels) > 600
    ]
    wanted = max(scans) if scans else max(DPI / 72, LEAST_SIDE / max(width, height))
    scale = min(wanted, (MAX_WORKING_PIXELS / width / height) ** 0.5)
    if scans:
        return Page(_drawn(page, scale, turn))
    texts = {way: _texts(page, layer, (turn + way) % 360) for way in (0, 90, 180, 270)}
    amounts = {way: sum(len(word.text) for line in texts[way] for word in line) for way in texts}
    upright = max(amounts, key=lambda way: amounts[way] + 0.7 * amounts[(way + 90) % 360])
    turn = (turn + upright) % 360
    matrix, width, height = upright_matrix(page, turn)
    image = _drawn(page, scale, turn)
    placed = [
        Text(tuple(Word(w.text, _placed(w.box, way, width, height, scale)) for w in line), way % 180 == 90)
        for way in (0, 90, 180, 270)
        for line in texts[(upright + way) % 360]
    ]
    return Page(image, True, placed, strokes_of(page, matrix.scale(scale, scale), image))


def _drawn(page: pdfium.PdfPage, scale: float, turn: int) -> Pixels:
    # The nudge keeps a scan's own size from being rounded up, which would blur every pixel.
    rotation = (turn - page.get_rotation()) % 360
    with closing(page.render(scale=scale * (1 - 1e-5), rotation=rotation, rev_byteorder=True)) as bitmap:
        return np.array(bitmap.to_numpy()[..., :3])


def _texts(page: pdfium.PdfPage, layer: TextLayer, turn: int) -> list[list[Word]]:
    """The lines that read left to right once the page is so turned. The unreadable is left to OCR."""
    lines: list[list[Word]] = []
    for word in layer.words(upright_matrix(page, turn)[0], turn, Content())[0]:
        if word.unmapped or word.faint:
            continue
        box = word.x0, word.y0 + ABOVE * word.height, word.x1, word.y1 - BELOW * word.height
        last = lines[-1][-1].box if lines else box
        follows = (
            abs(last[3] - box[3]) < 0.2 * word.height
            and -0.1 < (box[0] - last[2]) / word.height < WIDEST_SPACE
        )
        if not (lines and follows):
            lines.append([])
        lines[-1].append(Word(word.text, box))
    return lines


def _placed(box: Box, way: int, width: float, height: float, scale: float) -> Box:
    """From the page turned clockwise by `way`, in points, to the upright picture."""
    x0, y0, x1, y1 = box
    x0, y0, x1, y1 = {
        0: box,
        90: (y0, height - x1, y1, height - x0),
        180: (width - x1, height - y1, width - x0, height - y0),
        270: (width - y1, x0, width - y0, x1),
    }[way]
    return x0 * scale, y0 * scale, x1 * scale, y1 * scale
