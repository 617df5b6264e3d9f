"""What only a rendering of a PDF page can tell: what its pictures say, and which text shows."""

import math
from typing import TypeVar

import cv2
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bundwall.v1.intake_pb2 import Cell, Document
from bundwall_services.intake.formats.pdf_content import address
from bundwall_services.intake.formats.pdf_page import LEAST_PICTURED, TypedPage
from bundwall_services.intake.layout.page import Layout, Paginator
from bundwall_services.intake.layout.shapes import Area
from bundwall_services.intake.scan.pixels import Pixels, Rect, reading_scale, to_grey, turning
from bundwall_services.intake.scan.reading import Scan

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
    image = to_grey(render(typed.page, 72, typed.turn))
    for word in faint:
        behind = in_pixels(word, image.shape[1] / typed.width).of(image)
        shows = behind.size > 0 and int(np.ptp(behind)) > 30
        if (word.unpainted or word.doubt) and shows and any(area.holds(word) for area in pictures):
            word.text = ""
        elif word.unpainted or not shows:
            word.doubt = Cell.HIDDEN
    typed.words = [word for word in typed.words if word.text]


def render_unread(typed: TypedPage) -> Pixels:
    """Draws what the text layer leaves out. `typed` keeps only the words that are left undrawn."""
    unreadable = {address(word.item) for word in typed.unmapped()}
    typed.words, typed.garbled = (
        [w for w in typed.words if address(w.item) not in unreadable],
        bool(unreadable),
    )
    image = render_without_words(typed, _dpi(typed))
    typed.rendered = image.shape[1], image.shape[0]
    return _pictures_only(image, typed) if _is_illustrated(typed) else image


def render_without_words(typed: TypedPage, dpi: float) -> Pixels:
    for item in {address(word.item): word.item for word in typed.words}.values():
        raw.FPDFPageObj_SetIsActive(item, False)
    return render(typed.page, dpi, typed.turn)


def _is_illustrated(typed: TypedPage) -> bool:
    """On a typed page only the pictures are read, and its own tables stay as exact as they are."""
    return bool(typed.words) and not typed.garbled and LEAST_PICTURED < typed.pictured() < SCAN


def write_scanned(typed: TypedPage, scan: Scan, document: Document, paginator: Paginator) -> None:
    """Writes the document's last page from both its typed words and its pixels."""
    assert typed.rendered
    page, exact, illustrated = document.pages[-1], typed.words, _is_illustrated(typed)
    onto_sheet = _onto_sheet(typed, scan, *typed.rendered)
    if not illustrated and abs(scan.sheet.degrees) < 0.3:
        layout = scan.layout([_move(word, onto_sheet) for word in exact])
    else:
        # Type laid over a crooked scan is straight on its own, so the two are laid out apart.
        layout, upright = scan.layout([]), typed.layout()
        if illustrated and not layout.grids:
            _add_moved(upright, layout, cv2.invertAffineTransform(onto_sheet))
            scan.record(document, page, degrees=0)
            paginator.write(upright, typed.width, typed.height, page)
            return
        _add_moved(layout, upright, onto_sheet)
    scan.record(document, page, scan.sheet.degrees)
    paginator.write(layout, *scan.extent, page)


def _pictures_only(image: Pixels, typed: TypedPage) -> Pixels:
    kept = np.full_like(image, 255)
    for area, _, _ in typed.content.pictures:
        rect = in_pixels(area, image.shape[1] / typed.width)
        rect.of(kept)[:] = rect.of(image)
    return kept


def in_pixels(area: Area, scale: float) -> Rect:
    return Rect(*(max(round(edge * scale), 0) for edge in (area.x0, area.y0, area.x1, area.y1)))


def _dpi(typed: TypedPage) -> float:
    """A scan's own resolution, so that it is not resampled."""
    if typed.pictured() < SCAN:
        return DPI
    area, *pixels = max(typed.content.pictures, key=lambda picture: picture[1] * picture[2])
    native = 72 * max(pixels) / max(area.width, area.height, 1)
    return native if max(pixels) > 1000 else max(native, DPI)


def _onto_sheet(typed: TypedPage, scan: Scan, width: int, height: int) -> Pixels:
    """The affine map from the typed page, in points, to the upright sheet that was made of its rendering."""
    matrix, turned_width, _ = turning(width, height, scan.sheet.degrees)
    matrix[:, :2] *= width / typed.width
    return matrix * (scan.extent[0] / turned_width)


def _move(area: AreaT, matrix: Pixels) -> AreaT:
    """In place. It keeps its shape, but for a quarter turn."""
    x, y = (matrix @ (area.x, area.y, 1)).tolist()
    along, aside = np.abs(matrix[0, :2]).tolist()
    across, down = (side * math.hypot(along, aside) / 2 for side in (area.width, area.height))
    if aside > along:
        across, down = down, across
    area.x0, area.y0, area.x1, area.y1 = x - across, y - down, x + across, y + down
    return area


def _add_moved(layout: Layout, other: Layout, matrix: Pixels) -> None:
    for line in other.lines:
        for area in (line, *line.phrases):
            _move(area, matrix)
    for grid in other.grids:
        frame = _move(Area(grid.xs[0], grid.ys[0], grid.xs[-1], grid.ys[-1]), matrix)
        grid.xs = np.interp(grid.xs, (grid.xs[0], grid.xs[-1]), (frame.x0, frame.x1)).tolist()
        grid.ys = np.interp(grid.ys, (grid.ys[0], grid.ys[-1]), (frame.y0, frame.y1)).tolist()
    layout.columns += [_move(column, matrix) for column in other.columns]
    layout.lines += other.lines
    layout.grids += other.grids
