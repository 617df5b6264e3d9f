"""What is drawn rather than typed: sketches, signatures, stamps and pen marks."""

import math
from itertools import pairwise
from random import Random
from typing import Any

from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.platypus import Flowable

from bench.reports.plan import Mark
from bench.reports.writers.pdf_style import Style

Stroke = list[tuple[float, float]]
PEN = "#1b2a8a"
# Pen strokes on a grid 6 wide and 9 high, as pairs of digits x, y.
PEN_STROKES = {
    "0": "39 07 01 30 62 67 29",
    "1": "16 49 49 30",
    "2": "07 29 68 55 00 00 31 60",
    "3": "08 49 67 25 25 64 61 20 01",
    "4": "39 03 03 63 63 44 47 47 40",
    "5": "69 19 19 05 05 46 63 40 00",
    "6": "59 16 01 30 62 45 03",
    "7": "09 69 69 34 20",
    "8": "58 29 07 63 50 10 03 58",
    "9": "68 29 06 34 68 68 53 30",
    ".": "10 21 20",
    ",": "22 21 00",
}


def _curve(canvas: Any, points: Stroke) -> None:
    for _ in range(3):  # Chaikin's corner cutting
        cut = [
            (x0 + (x1 - x0) * share, y0 + (y1 - y0) * share)
            for (x0, y0), (x1, y1) in pairwise(points)
            for share in (0.25, 0.75)
        ]
        points = [points[0], *cut, points[-1]]
    canvas.setLineCap(1)
    canvas.lines([(*start, *end) for start, end in pairwise(points)])


class Signature(Flowable):  # type: ignore[misc]
    def __init__(self, rng: Random) -> None:
        super().__init__()
        self.width, self.height = 90, 22
        self.points = [
            (step * 4 + rng.uniform(-7, 7), rng.uniform(0, 22 - step * 0.7)) for step in range(2, 20)
        ]

    def draw(self) -> None:
        self.canv.setStrokeColor(PEN)
        _curve(self.canv, self.points)


class Sketch(Flowable):  # type: ignore[misc]
    """A pipe run or a drum, with the measuring points named on it."""

    def __init__(self, labels: list[str], vessel: bool, width: float, style: Style, rng: Random) -> None:
        super().__init__()
        self.width, self.height = width, 95
        self.labels, self.vessel, self.font = labels, vessel, style.font
        step = (width - 120) / (len(labels) - 1)
        self.spots = [
            (60 + step * n, rng.choice([28, 58] if vessel else [22, 42, 62])) for n in range(len(labels))
        ]

    def draw(self) -> None:
        canvas = self.canv
        canvas.setFont(self.font, 7)
        if self.vessel:
            canvas.roundRect(30, 12, self.width - 60, 68, 30)
        else:
            canvas.lines([(*start, *end) for start, end in pairwise(self.spots)])
        for label, (x, y) in zip(self.labels, self.spots, strict=True):
            canvas.circle(x, y, 2)
            canvas.drawCentredString(x, y - 11 if y < 30 else y + 7, label)


class MarkedReading(Flowable):  # type: ignore[misc]
    """A table cell that was stamped, blotted, corrected or filled in by hand."""

    def __init__(self, text: str, mark: Mark, stamp: str, style: Style, rng: Random) -> None:
        super().__init__()
        self.text, self.mark, self.stamp, self.style, self.rng = text, mark, stamp, style, rng
        self.width, self.height = stringWidth(text, style.font, style.size), style.size * 1.2

    def draw(self) -> None:
        getattr(self, f"_{self.mark}")()

    def _type(self, text: str, x: float = 0) -> None:
        self.canv.setFont(self.style.font, self.style.size)
        self.canv.drawString(x, self.style.size * 0.2, text)

    def _pen(self, x: float, y: float) -> None:
        self.canv.setStrokeColor(PEN)
        self.canv.setLineWidth(0.85)
        for character in self.text:
            scale, jitter = self.rng.uniform(0.95, 1.2), self.rng.uniform
            grid = [(int(pair[0]), int(pair[1])) for pair in PEN_STROKES[character].split()]
            _curve(
                self.canv,
                [(x + (u * 0.8 + v * 0.2) * scale + jitter(-0.3, 0.3), y + v * scale) for u, v in grid],
            )
            x += 7 if character.isdigit() else 3.5

    def _handwritten(self) -> None:
        self._pen(-2, 0)

    def _struck(self) -> None:
        misprint = str((int(self.text[0]) + 1) % 10 or 8) + self.text[1:]
        self._type(misprint)
        self._pen(-7 * len(self.text) if self.style.align == "RIGHT" else self.width + 4, 1)
        self.canv.line(-2, self.height * 0.35, self.width + 2, self.height * 0.6)

    def _lost_decimal(self) -> None:
        self._type(self.text.replace(".", "").replace(",", ""))

    def _blot(self) -> None:
        self._type(self.text)
        for step in range(7):
            x = self.width * (0.4 + step * 0.09)
            self.canv.circle(x, self.height * self.rng.uniform(0.35, 0.6), self.rng.uniform(3.5, 5.5), 0, 1)

    def _black_stamp(self) -> None:
        self._type(self.text)
        self.canv.translate(self.width / 2, self.height * 0.45)
        self.canv.rotate(self.rng.uniform(-6, 6))
        self.canv.roundRect(-22, -6.5, 44, 13, 2, fill=1)
        self.canv.setFillColor("white")
        self.canv.setFont("Helvetica-Bold", 9)
        self.canv.drawCentredString(0, -3, "QA SEEN")

    def _stamp(self) -> None:
        self._type(self.text)
        canvas, rng = self.canv, self.rng
        colour = rng.choice(["#5a4fcf", "#2f55c8", "#c83c3c", "#7a3fb5"])
        canvas.setFillColor(colour, alpha=0.6)
        canvas.setStrokeColor(colour, alpha=0.6)
        canvas.translate(rng.uniform(-25, 10), rng.uniform(-4, 8))
        canvas.rotate(math.copysign(rng.uniform(6, 18), rng.uniform(-1, 1)))
        canvas.setLineWidth(1.5)
        canvas.roundRect(-62, -21, 124, 42, rng.choice([3, 18]))
        canvas.setFont("Helvetica-Bold", 11)
        for y, line in zip((3, -11), self.stamp.split(";"), strict=True):
            canvas.drawCentredString(0, y, line)
