"""The lines that a vector page draws, where they account for the lines that it shows."""

import ctypes
import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bundwall_services.intake.pid.lines.strokes import Point, Stroke
from bundwall_services.intake.scan.pixels import Pixels, opened, runs

# Past this many objects, tracing the pixels is quicker.
MOST_OBJECTS = 60_000
MAX_DEPTH = 12
LEAST_COVERED = 0.9
# In pixels.
LONG, THICKEST, INK = 60, 12, 225
BEZIER = np.array(
    [[(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3] for t in np.linspace(0, 1, 7)[1:]]
)


def strokes_of(page: pdfium.PdfPage, matrix: pdfium.PdfMatrix, image: Pixels) -> list[Stroke] | None:
    """Gives None where pipes are drawn in some other way, such as filled triangles or a picture."""
    items = [raw.FPDFPage_GetObject(page.raw, index) for index in range(raw.FPDFPage_CountObjects(page.raw))]
    paths = list(_paths(items, matrix, 0))
    if not 0 < len(paths) <= MOST_OBJECTS:
        return None
    ink = (cv2.min(cv2.min(image[..., 0], image[..., 1]), image[..., 2]) < INK).view(np.uint8)
    strokes = _shown([stroke for path in paths for stroke in _strokes(*path)], ink)
    unexplained = cv2.max(opened(ink, LONG, 1), opened(ink, 1, LONG))
    lines = np.count_nonzero(unexplained)
    for stroke in strokes:
        start, end = ((round(x), round(y)) for x, y in (stroke.start, stroke.end))
        cv2.line(unexplained, start, end, (0,), min(round(stroke.width) + 4, 100))
    return strokes if np.count_nonzero(unexplained) < (1 - LEAST_COVERED) * lines else None


def _paths(items: list[Any], outer: pdfium.PdfMatrix, depth: int) -> Iterator[tuple[Any, pdfium.PdfMatrix]]:
    for item in items:
        kind, own = raw.FPDFPageObj_GetType(item), raw.FS_MATRIX()
        raw.FPDFPageObj_GetMatrix(item, own)
        matrix = pdfium.PdfMatrix.from_raw(own).multiply(outer)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            yield item, matrix
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < MAX_DEPTH:
            inner = [raw.FPDFFormObj_GetObject(item, i) for i in range(raw.FPDFFormObj_CountObjects(item))]
            yield from _paths(inner, matrix, depth + 1)


def _strokes(item: Any, matrix: pdfium.PdfMatrix) -> Iterator[Stroke]:
    filled, stroked, pen = ctypes.c_int(), ctypes.c_int(), ctypes.c_float()
    raw.FPDFPath_GetDrawMode(item, filled, stroked)
    raw.FPDFPageObj_GetStrokeWidth(item, pen)
    width = max(pen.value * math.sqrt(abs(matrix.a * matrix.d - matrix.b * matrix.c)), 1)
    dashed = raw.FPDFPageObj_GetDashCount(item) > 0
    if not stroked.value and raw.FPDFPath_CountSegments(item) not in (4, 5):
        return
    for points in _outlines(item, matrix):
        if stroked.value:
            yield from (Stroke(start, end, width, dashed) for start, end in pairwise(points) if start != end)
            continue
        # Some printers draw a line as a thin filled rectangle.
        (x0, y0), (x1, y1) = np.min(points, axis=0).tolist(), np.max(points, axis=0).tolist()
        if y1 - y0 < min(THICKEST, (x1 - x0) / 4):
            yield Stroke((x0, (y0 + y1) / 2), (x1, (y0 + y1) / 2), max(y1 - y0, 1))
        elif x1 - x0 < min(THICKEST, (y1 - y0) / 4):
            yield Stroke(((x0 + x1) / 2, y0), ((x0 + x1) / 2, y1), max(x1 - x0, 1))


def _outlines(item: Any, matrix: pdfium.PdfMatrix) -> list[list[Point]]:
    outlines: list[list[Point]] = []
    controls: list[Point] = []
    x, y = ctypes.c_float(), ctypes.c_float()
    for index in range(raw.FPDFPath_CountSegments(item)):
        segment = raw.FPDFPath_GetPathSegment(item, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        kind, point = raw.FPDFPathSegment_GetType(segment), matrix.on_point(x.value, y.value)
        if kind == raw.FPDF_SEGMENT_MOVETO or not outlines:
            outlines.append([point])
        elif kind == raw.FPDF_SEGMENT_LINETO:
            outlines[-1].append(point)
        elif len(controls := [*controls, point]) == 3:
            outlines[-1] += [(a, b) for a, b in (BEZIER @ [outlines[-1][-1], *controls]).tolist()]
            controls = []
        if raw.FPDFPathSegment_GetClose(segment):
            outlines[-1].append(outlines[-1][0])
    return outlines


def _shown(strokes: list[Stroke], ink: Pixels) -> list[Stroke]:
    """Leaves out what is white, clipped or off the page, and cuts a line where a mask hides it."""
    near = cv2.copyMakeBorder(cv2.dilate(ink, np.ones((3, 3), np.uint8)), 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    limits, shown = np.array(near.shape[::-1]) - 1, []
    for stroke in strokes:
        count = min(round(math.dist(stroke.start, stroke.end) / 2), sum(near.shape)) + 2
        points = np.linspace(stroke.start, stroke.end, count)
        xs, ys = (points + 1).clip(0, limits).astype(int).T
        seen = near[ys, xs]
        if seen.all() or (stroke.dashed and seen.any()):
            shown.append(stroke)
        else:
            pieces = (points[[start, end - 1]].tolist() for start, end in runs(seen) if end - start > 3)
            shown += [Stroke((x0, y0), (x1, y1), stroke.width) for (x0, y0), (x1, y1) in pieces]
    return shown
