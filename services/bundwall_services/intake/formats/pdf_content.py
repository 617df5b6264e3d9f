"""What a PDF page draws besides its text: ruling lines, filled areas and pictures."""

import ctypes
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bundwall_services.intake.layout.shapes import Area, Rule, Rules

# In points.
THICKEST_RULE = 3.0
SHORTEST_RULE = 4.0
# Of forms within forms.
MAX_DEPTH = 12


@dataclass
class Content:
    """Everything is placed on the upright page, in points."""

    rules: Rules = field(default_factory=Rules)
    # Opaque rectangles, each with its place in the order of painting.
    fills: list[tuple[int, Area]] = field(default_factory=list)
    # Each picture, with its width and height in pixels.
    pictures: list[tuple[Area, int, int]] = field(default_factory=list)
    # The place of each text object in the order of painting, by its address.
    text_order: dict[int, int] = field(default_factory=dict)
    curves: int = 0
    painted: int = 0


def upright_matrix(page: pdfium.PdfPage, turn: int) -> tuple[pdfium.PdfMatrix, float, float]:
    """The map from the page's own space to the page turned clockwise, y downwards; and its size then."""
    left, bottom, right, top = page.get_bbox()
    width, height = right - left, top - bottom
    matrix = {
        0: (1, 0, 0, -1, -left, top),
        90: (0, 1, 1, 0, -bottom, -left),
        180: (-1, 0, 0, 1, right, -bottom),
        270: (0, -1, -1, 0, top, right),
    }[turn]
    return pdfium.PdfMatrix(*matrix), *((height, width) if turn % 180 else (width, height))


def address(handle: Any) -> int:
    return ctypes.addressof(handle.contents) if handle else 0


def read_content(page: pdfium.PdfPage, matrix: pdfium.PdfMatrix) -> Content:
    content = Content()
    for index in range(raw.FPDFPage_CountObjects(page.raw)):
        _add_object(content, raw.FPDFPage_GetObject(page.raw, index), matrix, 0)
    return content


def _add_object(content: Content, item: Any, outer: pdfium.PdfMatrix, depth: int) -> None:
    content.painted += 1
    kind = raw.FPDFPageObj_GetType(item)
    if kind == raw.FPDF_PAGEOBJ_TEXT:
        content.text_order[address(item)] = content.painted
        return
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, own)
    matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
    if kind == raw.FPDF_PAGEOBJ_PATH:
        _add_path(content, item, matrix)
    elif kind == raw.FPDF_PAGEOBJ_IMAGE:
        width, height = ctypes.c_uint(), ctypes.c_uint()
        raw.FPDFImageObj_GetImagePixelSize(item, width, height)
        content.pictures.append((Area(*matrix.on_rect(0, 0, 1, 1)), width.value, height.value))
    elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_DEPTH:
        for index in range(raw.FPDFFormObj_CountObjects(item)):
            _add_object(content, raw.FPDFFormObj_GetObject(item, index), matrix, depth + 1)


def _colour(getter: Any, item: Any) -> tuple[int, int]:
    """The darkest channel, and the opacity, from 0 to 255."""
    red, green, blue, alpha = (ctypes.c_uint(255) for _ in range(4))
    if not getter(item, red, green, blue, alpha):
        return 0, 0
    return min(red.value, green.value, blue.value), alpha.value


def _add_path(content: Content, item: Any, matrix: pdfium.PdfMatrix) -> None:
    filled, stroked = ctypes.c_int(), ctypes.c_int()
    raw.FPDFPath_GetDrawMode(item, filled, stroked)
    x, y = ctypes.c_float(), ctypes.c_float()
    outlines: list[list[tuple[float, float]]] = [[]]
    for index in range(raw.FPDFPath_CountSegments(item)):
        segment = raw.FPDFPath_GetPathSegment(item, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind = raw.FPDFPathSegment_GetType(segment)
        if kind != raw.FPDF_SEGMENT_LINETO:
            outlines.append([])
            content.curves += kind == raw.FPDF_SEGMENT_BEZIERTO and bool(filled.value)
        outlines[-1].append(matrix.on_point(x.value, y.value))
    for points in (points for points in outlines if len(points) > 1):
        if stroked.value:
            for (xa, ya), (xb, yb) in pairwise(points):
                _add_rule(content.rules, Area(min(xa, xb), min(ya, yb), max(xa, xb), max(ya, yb)), 1.0)
        if filled.value and len(points) in (4, 5):
            xs, ys = zip(*points, strict=True)
            area = Area(min(xs), min(ys), max(xs), max(ys))
            shade, opacity = _colour(raw.FPDFPageObj_GetFillColor, item)
            if min(area.width, area.height) <= THICKEST_RULE:
                _add_rule(content.rules, area, THICKEST_RULE if shade < 250 else -1)
            elif opacity == 255 and not raw.FPDFPageObj_HasTransparency(item):
                content.fills.append((content.painted, area))


def _add_rule(rules: Rules, area: Area, thickest: float) -> None:
    if area.height <= thickest and area.width >= SHORTEST_RULE:
        rules.across.append(Rule(area.y, area.x0, area.x1))
    elif area.width <= thickest and area.height >= SHORTEST_RULE:
        rules.down.append(Rule(area.x, area.y0, area.y1))
