"""Turns ink into strokes: takes out the lettering, thins what is left, and follows its middle."""

from collections.abc import Iterator
from itertools import pairwise

import cv2
import numpy as np

from bundwall_services.intake.pid.lines.drawing import Drawing
from bundwall_services.intake.pid.lines.strokes import Stroke, corners, heading
from bundwall_services.intake.scan.pixels import Pixels, kernel, opened

AROUND = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))  # Clockwise from the top.


def trace(drawing: Drawing) -> list[Stroke]:
    """Strokes that meet share the very same point."""
    ink = _without_lettering(drawing)
    ink[[0, -1]] = ink[:, [0, -1]] = 0
    patch = kernel(0.3 * drawing.unit, 0.3 * drawing.unit).shape
    cover = cv2.blur(drawing.darkness * ink, patch).ravel()
    width = ink.shape[1]
    strokes = []
    for arc in _arcs(_thin(ink), width):
        points = [(float(pixel % width), float(pixel // width)) for pixel in arc]
        weight = sorted(cover[arc].tolist())[len(arc) // 3] * patch[0] / 255
        for start, end in pairwise(corners(points, max(1.2, 0.03 * drawing.unit))):
            strokes.append(Stroke(start, end, weight * max(map(abs, heading(start, end)))))
    return strokes


def _without_lettering(drawing: Drawing) -> Pixels:
    """Long straight ink is spared first, so that a letter which touches a line comes away from it."""
    ink, unit = drawing.ink, drawing.unit
    ruled = opened(ink, 0.7 * unit, 1) | opened(ink, 1, 0.7 * unit)
    loose = ink - ruled
    count, labels = cv2.connectedComponents(loose)
    pixels = np.flatnonzero(loose.view(bool))
    blob = labels.ravel()[pixels]
    area = np.bincount(blob, minlength=count)
    lettered = np.bincount(blob, drawing.lettering.ravel()[pixels], count)
    embodied = np.bincount(blob, drawing.bodies.ravel()[pixels] > 0, count)
    is_letter = (lettered > 0.85 * area) & ((embodied == 0) | (embodied == area))
    kept = ink.copy()
    kept.ravel()[pixels[is_letter[blob]]] = 0
    return kept


def _removable(first_pass: bool) -> Pixels:
    """Guo and Hall's test of whether a pixel may go, for each pattern of its eight neighbours."""
    n, ne, e, se, s, sw, w, nw = (np.arange(256) >> bit & 1 for bit in range(8))
    pieces = (1 - n & (ne | e)) + (1 - e & (se | s)) + (1 - s & (sw | w)) + (1 - w & (nw | n))
    fewest = np.minimum((nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw))
    spared = (s | sw | 1 - nw) & w if first_pass else (n | ne | 1 - se) & e
    return np.asarray((pieces == 1) & (fewest >= 2) & (fewest <= 3) & (spared == 0))


def _thin(ink: Pixels) -> Pixels:
    """Thins in place, and gives the image flat. Only pixels beside a change are looked at again."""
    flat = ink.ravel()
    steps = np.array([dx + dy * ink.shape[1] for dx, dy in AROUND])
    tests = _removable(True), _removable(False)
    pixels = np.flatnonzero(flat.view(bool))
    while pixels.size:
        gone = []
        for removable in tests:
            pattern = sum(flat[pixels + step] << bit for bit, step in enumerate(steps))
            gone.append(pixels[removable[pattern]])
            flat[gone[-1]] = 0
            pixels = pixels[flat[pixels] > 0]
            beside = (gone[-1][:, None] + steps).ravel()
            gone[-1] = beside[flat[beside] > 0]
            if removable is tests[0]:
                pixels = _distinct(np.concatenate([pixels, gone[-1]]))
        pixels = _distinct(np.concatenate(gone))
        pixels = pixels[flat[pixels] > 0]
    return flat


def _distinct(pixels: Pixels) -> Pixels:
    """Several times faster here than np.unique."""
    pixels.sort()
    return np.asarray(pixels[np.diff(pixels, prepend=-1) > 0])


def _arcs(flat: Pixels, width: int) -> Iterator[list[int]]:
    """The pixels from each end or fork to the next. A bare ring has neither, and joins nothing."""
    pixels = np.flatnonzero(flat.view(bool))
    steps = [dx + dy * width for dx, dy in AROUND]
    near = [flat[pixels + step] > 0 for step in steps]
    for corner in (1, 3, 5, 7):  # A step across a corner would only repeat the two steps round it.
        near[corner] &= ~(near[corner - 1] | near[(corner + 1) % 8])
    patterns = np.packbits(near, axis=0, bitorder="little")[0]
    choices = [[step for bit, step in enumerate(steps) if pattern >> bit & 1] for pattern in range(256)]
    ways = dict(zip(pixels.tolist(), (choices[pattern] for pattern in patterns.tolist()), strict=True))
    walked = set()
    for start in pixels[np.sum(near, axis=0) != 2].tolist():
        for step in ways[start]:
            if (start, step) in walked:
                continue
            arc = [start, start + step]
            while len(way := ways[arc[-1]]) == 2:
                step = way[way[0] == -step]
                arc.append(arc[-1] + step)
            walked.add((arc[-1], -step))
            yield arc
