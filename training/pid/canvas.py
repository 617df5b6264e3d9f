"""Ink on paper, drawn large and then reduced, with the box of each symbol."""

from functools import cache
from random import Random

import cv2
import numpy as np
from HersheyFonts import HersheyFonts
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath

from training.pid.figure import Figure, Points

FINE = 3  # Drawn pixels to one of the picture's.
SUBPIXEL_BITS = 3
# People draw a box a little outside the ink.
BOX_MARGIN = 1.7
PLOTTER = "futural"
FONTS = [PLOTTER] * 4 + ["Liberation Sans", "Liberation Serif", "DejaVu Sans"]
WORDS = "SIZE SPEC HC PID FROM TO DRAIN VENT NOTE SLOPE WATER STEAM NC LO FO DN50 barg Design mm XXX"


@cache
def _glyph(font: str, letter: str) -> tuple[list[Points], float]:
    """Outlines of a capital's height 1, centred on y = 0, and the advance."""
    if letter == " ":
        return [], 0.5
    if font == PLOTTER:
        plotter = HersheyFonts()
        plotter.load_default_font(font)
        parts = [np.array(stroke, float) / 21 for stroke in next(plotter.glyphs_for_text(letter)).strokes]
        parts = [np.add(part, (0, 0.07)) for part in parts]
    else:
        path = TextPath((0, 0), letter, size=28, prop=FontProperties(family=font))
        parts = [np.array(part) * (0.05, -0.05) + (0, 0.5) for part in path.to_polygons()]
    xs = np.concatenate(parts)[:, 0]
    return [part - (xs.min(), 0) for part in parts], float(np.ptp(xs))


def turn(degrees: float) -> Points:
    """Multiplies rows of points."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cos, sin], [-sin, cos]])


def bounds(points: Points, margin: float = 0) -> Points:
    return np.concatenate([points.min(0) - margin, points.max(0) + margin])


class Canvas:
    def __init__(self, chance: Random, size: int, unit: float) -> None:
        """`unit` is the diameter of an instrument's bubble, to which all else is drawn in proportion."""
        self.chance, self.size, self.unit = chance, size, unit
        self.ink = np.zeros((size * FINE, size * FINE), np.uint8)
        self.symbols: list[tuple[str, Points]] = []
        self.thin = unit * chance.triangular(0.014, 0.045, 0.028)
        self.letter = unit * chance.triangular(0.17, 0.36, 0.22)
        self._font, self._spacing = chance.choice(FONTS), chance.uniform(0.12, 0.33)
        self._narrow = chance.uniform(0.8, 1.05)
        self._coloured = chance.random() < 0.2

    def stroke(self, outlines: list[Points], width: float = 0) -> None:
        fine = (width or self.thin) * FINE
        # OpenCV draws only odd widths, so a lighter ink makes up the difference.
        drawn = 1 + 2 * max(0, int((fine - 0.6) / 2 + 0.5))
        shade = 255 * min(1, fine / drawn) * (self.chance.uniform(0.25, 1) if self._coloured else 1)
        cv2.polylines(self.ink, _fixed(outlines), False, shade, max(1, drawn - 1), shift=SUBPIXEL_BITS)

    def fill(self, outlines: list[Points]) -> None:
        cv2.fillPoly(self.ink, _fixed(outlines), 255, shift=SUBPIXEL_BITS)

    def is_blank(self, box: Points) -> bool:
        x0, y0, x1, y1 = np.maximum(box * FINE, 0).astype(int)
        return not self.ink[y0:y1, x0:x1].any() and not self.hits_symbol(box)

    def hits_symbol(self, box: Points) -> bool:
        x0, y0, x1, y1 = box.tolist()
        return any(x0 < b[2] and b[0] < x1 and y0 < b[3] and b[1] < y1 for _, b in self.symbols)

    def place(self, figure: Figure, at: Points, frame: Points, anywhere: bool = False) -> bool:
        """Draws the figure if there is room."""
        outlines = [outline @ frame + at for outline in figure.outlines]
        points = np.concatenate(outlines)
        if not (anywhere or self.is_blank(bounds(points))):
            return False
        self.stroke(outlines, self.thin * (1.8 if self.chance.random() < 0.12 else 1))
        self.stroke([support @ frame + at for support in figure.supports])
        for solid in figure.solids:
            self.fill([solid @ frame + at])
        scale = float(np.linalg.norm(frame[0]))
        for x, y, width in figure.captions:
            height = self.letter * (1.6 if width * scale > 2.5 * self.unit and y == 0 else 1)
            count = max(1, round(width * scale / height / 0.85))
            text = self.words(min(count, 22)) if width else self.chance.choice("MMMMSTH")
            self.write(text, np.array([x, y]) @ frame + at, height, anywhere=True)
        if figure.name:
            self.symbols.append((figure.name, bounds(points, BOX_MARGIN)))
        return True

    def words(self, length: int) -> str:
        pick, parts = self.chance.choices, []
        while sum(map(len, parts)) < length:
            count = self.chance.randint(1, 6)
            letters = self.chance.choice(["0011123456789", "ABCDEFGHIILMNOPRSTUVWXZ"])
            parts.append("".join(pick(letters, k=count)) if count > 1 else self.chance.choice(WORDS.split()))
        return self.chance.choice('--- /"').join(parts)[:length]

    def write(self, text: str, at: Points, height: float, angle: float = 0, anywhere: bool = False) -> None:
        outlines, x = [], 0.0
        for letter in text:
            parts, advance = _glyph(self._font, letter)
            outlines += [np.add(part, (x, 0)) for part in parts]
            x += advance + self._spacing
        frame = np.diag([height * self._narrow, height]) @ turn(angle)
        corners = np.array([[-x / 2, -0.5], [x / 2, 0.5]]) @ frame + at
        if not outlines or not (anywhere or self.is_blank(bounds(corners))):
            return
        start = at - frame[0] * x / 2
        outlines = [outline @ frame + start for outline in outlines]
        if self._font == PLOTTER:
            self.stroke(outlines)
        else:
            self.fill(outlines)
        if height > 1.4 * self.letter and self.chance.random() < 0.6:
            self.stroke([np.array([[0, 0.75], [x, 0.75]]) @ frame + start])


def _fixed(outlines: list[Points]) -> list[Points]:
    return [(outline * (FINE << SUBPIXEL_BITS)).astype(np.int32) for outline in outlines]
