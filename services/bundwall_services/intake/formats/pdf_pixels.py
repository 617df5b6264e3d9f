"""What only a rendering of a PDF page can tell: what its pictures say, and which text shows."""

from typing import TypeVar

import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.intake.formats.pdf_content import address
from bundwall_services.intake.formats.pdf_page import TypedPage
from bundwall_services.intake.layout.page import Paginator
from bundwall_services.intake.layout.shapes import Area
from bundwall_services.intake.scan.pixels import Pixels, Rect, reading_scale, turning
from bundwall_services.intake.scan.reading import Scan, read_pixels

AreaT = TypeVar("AreaT", bound=Area)
DPI = 200
# A page that pictures cover this far is a scan, whatever is typed on it.
SCAN = 0.6


def render(page: pdfium.PdfPage, dpi: float, turn: int | None = None) -> Pixels:
    """Draws the page as a viewer shows it, or turned clockwise by `turn` from its own space."""
    width, height = page.get_size()
    scale = dpi / 72 * reading_scale(width * dpi / 72, height * dpi / 72, dpi)
    rotation = 0 if turn is None else (turn - page.get_rotation()) % 360
    # The nudge keeps a scan's own size from being rounded up, which would blur every pixel.
    bitmap = page.render(scale=scale * (1 - 1e-5), rotation=rotation, rev_byteorder=True)
    pixels = np.array(bitmap.to_numpy()[..., :3])
    bitmap.close()
    return pixels


def settle_faint_words(typed: TypedPage) -> None:
    """Drops the unpainted text that a copier lays over its scan, and marks other unseen text as hidden."""
    pictures = [area for area, _, _ in typed.content.pictures]
    faint = [word for word in typed.words if word.faint or word.doubt == Cell.HIDDEN]
    if not faint:
        return
    image = render(typed.page, 100, typed.turn).min(axis=2)
    scale = image.shape[1] / typed.width
    for word in faint:
        behind = Rect(*(max(round(edge * scale), 0) for edge in (word.x0, word.y0, word.x1, word.y1))).of(
            image
        )
        shows = behind.size > 0 and int(np.ptp(behind)) > 40
        if (word.unpainted or word.doubt) and shows and any(area.holds(word) for area in pictures):
            word.text = ""
        elif word.unpainted or not shows:
            word.doubt = Cell.HIDDEN
    typed.words = [word for word in typed.words if word.text]


def read_scanned(typed: TypedPage, document: Document, paginator: Paginator) -> bool:
    """Reads what the text layer leaves out, and writes the page with both. Gives False if that is nothing."""
    unreadable = {address(word.item) for word in typed.words if word.unmapped and len(word.text) > 1}
    exact = [word for word in typed.words if address(word.item) not in unreadable]
    for word in exact:
        raw.FPDFPageObj_SetIsActive(word.item, False)
    image = render(typed.page, _dpi(typed), typed.turn)
    shape = image.shape[1], image.shape[0]
    scan = read_pixels(image)
    del image
    page = document.pages[-1]
    if scan is None or not scan.words:
        if unreadable or not exact:
            page.warnings.append("No text could be read on this page.")
        typed.words = exact
        return False
    scan.record(document)
    typed.words = exact
    if abs(scan.sheet.degrees) < 0.3:
        layout = scan.layout([_moved(word, scan, shape, typed) for word in exact])
    else:
        # Type laid over a crooked scan is straight on its own, so its lines are found before the turn.
        layout, upright = scan.layout([]), typed.layout()
        for line in upright.lines:
            for area in (line, *line.phrases):
                _moved(area, scan, shape, typed)
        for grid in upright.grids:
            frame = _moved(Area(grid.xs[0], grid.ys[0], grid.xs[-1], grid.ys[-1]), scan, shape, typed)
            grid.xs = np.interp(grid.xs, (grid.xs[0], grid.xs[-1]), (frame.x0, frame.x1)).tolist()
            grid.ys = np.interp(grid.ys, (grid.ys[0], grid.ys[-1]), (frame.y0, frame.y1)).tolist()
        layout.lines += upright.lines
        layout.grids += upright.grids
    paginator.write(layout, *scan.extent, page)
    return True


def _dpi(typed: TypedPage) -> float:
    """A scan's own resolution, so that it is not resampled."""
    if typed.pictured() < SCAN:
        return DPI
    area, *pixels = max(typed.content.pictures, key=lambda picture: picture[1] * picture[2])
    native = 72 * max(pixels) / max(area.width, area.height, 1)
    return native if max(pixels) > 1000 else max(native, DPI)


def _moved(area: AreaT, scan: Scan, shape: tuple[int, int], typed: TypedPage) -> AreaT:
    """Moves an area, in place, from the typed page to the upright sheet."""
    matrix, width, _ = turning(*shape, scan.sheet.degrees)
    to_pixels, to_sheet = shape[0] / typed.width, scan.extent[0] / width
    x, y = (matrix @ (area.x * to_pixels, area.y * to_pixels, 1) * to_sheet).tolist()
    across, down = (side * to_pixels * to_sheet / 2 for side in (area.width, area.height))
    if round(scan.sheet.degrees / 90) % 2:
        across, down = down, across
    area.x0, area.y0, area.x1, area.y1 = x - across, y - down, x + across, y + down
    return area
