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
# A page with more segments than this holds a drawing. Only its plain paths over LONG points are traced.
MOST_SEGMENTS, LONG = 2000, 8.0
# The object, the map from the space that it stands in, and its place in the order of painting.
PlacedPath = tuple[Any, pdfium.PdfMatrix, int]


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
    content, paths = Content(), list[PlacedPath]()
    items = [raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page.raw))]
    _add_objects(content, items, matrix, paths, 0)
    segments = [raw.FPDFPath_CountSegments(item) for item, _, _ in paths]
    if sum(segments) > MOST_SEGMENTS:
        paths, specks = _sort_out(paths, segments)
        sample, step = Content(), len(specks) // 40 + 1
        for path in specks[::step]:
            _add_path(sample, *path)
        content.curves += sample.curves * step
    for path in paths:
        _add_path(content, *path)
    return content


def _add_objects(
    content: Content, items: list[Any], outer: pdfium.PdfMatrix, paths: list[PlacedPath], depth: int
) -> None:
    for item, kind in zip(items, map(raw.FPDFPageObj_GetType, items), strict=True):
        content.painted += 1
        if kind == raw.FPDF_PAGEOBJ_PATH:
            paths.append((item, outer, content.painted))
        elif kind == raw.FPDF_PAGEOBJ_TEXT:
            content.text_order[address(item)] = content.painted
        elif kind == raw.FPDF_PAGEOBJ_IMAGE:
            width, height = ctypes.c_uint(), ctypes.c_uint()
            raw.FPDFImageObj_GetImagePixelSize(item, width, height)
            content.pictures.append(
                (Area(*_matrix(item, outer).on_rect(0, 0, 1, 1)), width.value, height.value)
            )
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_DEPTH:
            inner = [raw.FPDFFormObj_GetObject(item, i) for i in range(raw.FPDFFormObj_CountObjects(item))]
            _add_objects(content, inner, _matrix(item, outer), paths, depth + 1)


def _sort_out(paths: list[PlacedPath], segments: list[int]) -> tuple[list[PlacedPath], list[PlacedPath]]:
    """Those that may be a rule or cover a word, and those that only draw."""
    long, rest = list[PlacedPath](), list[PlacedPath]()
    left, bottom, right, top = sides = [ctypes.c_float() for _ in range(4)]
    references = [ctypes.byref(side) for side in sides]
    for path, count in zip(paths, segments, strict=True):
        item, outer, _ = path
        raw.FPDFPageObj_GetBounds(item, *references)
        scale = abs(outer.a) + abs(outer.b)
        width, height = (right.value - left.value) * scale, (top.value - bottom.value) * scale
        is_long = width > LONG or height > LONG
        plain = is_long and (count in (4, 5) or (count == 2 and min(width, height) <= THICKEST_RULE))
        # One path may draw a whole grid.
        (long if plain or (count > 5 and width > 20 * LONG and height > 2 * LONG) else rest).append(path)
    return long, rest


def _matrix(item: Any, outer: pdfium.PdfMatrix) -> pdfium.PdfMatrix:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(item, own)
    return pdfium.PdfMatrix.from_raw(own).multiply(outer)


def _colour(getter: Any, item: Any) -> tuple[int, int]:
    """The darkest channel, and the opacity, from 0 to 255."""
    red, green, blue, alpha = (ctypes.c_uint(255) for _ in range(4))
    if not getter(item, red, green, blue, alpha):
        return 0, 0
    return min(red.value, green.value, blue.value), alpha.value


def _add_path(content: Content, item: Any, outer: pdfium.PdfMatrix, order: int) -> None:
    matrix = _matrix(item, outer)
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
                content.fills.append((order, area))


def _add_rule(rules: Rules, area: Area, thickest: float) -> None:
    if area.height <= thickest and area.width >= SHORTEST_RULE:
        rules.across.append(Rule(area.y, area.x0, area.x1))
    elif area.width <= thickest and area.height >= SHORTEST_RULE:
        rules.down.append(Rule(area.x, area.y0, area.y1))
