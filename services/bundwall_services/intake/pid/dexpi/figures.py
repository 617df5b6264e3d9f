"""A Proteus file's graphics as lines and lettering, in the drawing's units with y upwards."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distribution

import numpy as np
from lxml.etree import _Element as Element
from PIL import ImageFont

from bundwall_services.intake.pid.dexpi.model import text_of
from bundwall_services.intake.scan.pixels import Pixels

Colour = tuple[int, int, int]
CURVES = ("PolyLine", "Line", "CenterLine", "Shape", "Circle", "Ellipse", "TrimmedCurve")
SOLID = ("0", "solid")
# The one typeface that is at hand is wider than those that drawings use.
TYPE_SIZE, NARROWED = 48, 0.82
MOST_LETTERS = 300


@dataclass(frozen=True)
class Curve:
    points: Pixels
    colour: Colour = (0, 0, 0)
    weight: float = 0
    filled: bool = False
    dashed: bool = False


@dataclass(frozen=True)
class Caption:
    text: str
    # The corners of its box: bottom left, bottom right, top right, top left, as it reads.
    points: Pixels
    colour: Colour = (0, 0, 0)


Figure = Curve | Caption


@cache
def typeface() -> ImageFont.FreeTypeFont:
    file = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(file), TYPE_SIZE)


def number(element: Element | None, name: str, default: float = 0) -> float:
    # Some exporters write numbers in their own locale.
    value = float(element.get(name, "").replace(",", ".") or default) if element is not None else default
    if not math.isfinite(value):
        raise ValueError("not a coordinate")
    return value


def point(element: Element | None) -> tuple[float, float]:
    return number(element, "X"), number(element, "Y")


def coordinates(curve: Element) -> Pixels:
    return np.array([point(corner) for corner in curve.findall("Coordinate")]).reshape(-1, 2)


def extent(element: Element) -> Pixels:
    """The two corners that it declares, or none."""
    corners = np.array([point(corner) for corner in element.findall("Extent/*")]).reshape(-1, 2)
    return corners if len(corners) == 2 and np.ptp(corners, axis=0).all() else corners[:0]


def own_figures(element: Element, catalogue: dict[str, Element]) -> list[Figure]:
    """Its catalogue shape put in place, and what it draws itself. Labels and parts draw their own."""
    figures = list(_primitives(element, np.eye(3)))
    shape = catalogue.get(element.get("ComponentName", ""))
    if shape is not None and element.find("Position") is not None:
        size = element.find("Scale")
        scale = np.diag([number(size, "X", 1), number(size, "Y", 1), 1])
        figures[:0] = _primitives(shape, _placing(element) @ scale)
    return figures


def caption(text: str, matrix: Pixels, size: float, justification: str, colour: Colour) -> Caption:
    width = NARROWED * size * typeface().getlength(text[:MOST_LETTERS]) / TYPE_SIZE
    left = (
        0 if justification.startswith("Left") else -width if justification.startswith("Right") else -width / 2
    )
    bottom = -size * (
        0.2 if justification.endswith("Bottom") else 1 if justification.endswith("Top") else 0.5
    )
    corners = np.array([(0, 0), (width, 0), (width, size), (0, size)]) + np.array([left, bottom])
    return Caption(text, _moved(corners, matrix), colour)


def _placing(element: Element) -> Pixels:
    x, y = point(element.find("Position/Location"))
    along, up = point(element.find("Position/Reference"))
    angle = math.atan2(up, along)
    mirror = -1 if number(element.find("Position/Axis"), "Z", 1) < 0 else 1
    cosine, sine = math.cos(angle), math.sin(angle)
    return np.array([[cosine * mirror, -sine, x], [sine * mirror, cosine, y], [0, 0, 1]])


def _moved(points: Pixels, matrix: Pixels) -> Pixels:
    return np.asarray(points @ matrix[:2, :2].T + matrix[:2, 2])


def _primitives(holder: Element, matrix: Pixels) -> Iterator[Figure]:
    for element in holder:
        if element.tag == "Text":
            yield from _captions(element, matrix)
        elif element.tag in CURVES and len(points := _points(element)) > 1:
            look = element.find(".//Presentation")
            dashed = look is not None and look.get("LineType", "0").lower() not in SOLID
            filled = element.get("Filled") == "Solid"
            yield Curve(_moved(points, matrix), _colour(look), _weight(look), filled, dashed)


def _points(curve: Element) -> Pixels:
    conic = next(curve.iter("Circle", "Ellipse"), None)
    if conic is None:
        return coordinates(curve)
    start = number(curve, "StartAngle")
    angles = np.radians(start + np.linspace(0, (number(curve, "EndAngle") - start) % 360 or 360, 49))
    radius = number(conic, "Radius")
    across, up = number(conic, "PrimaryAxis", radius), number(conic, "SecondaryAxis", radius)
    return _moved(np.column_stack([across * np.cos(angles), up * np.sin(angles)]), _placing(conic))


def _captions(text: Element, outer: Pixels) -> Iterator[Caption]:
    if text.find("Position") is None:
        return
    placing, size = outer @ _placing(text), number(text, "Height")
    # Lettering is never mirrored, whatever its symbol is.
    angle = math.radians(number(text, "TextAngle")) or math.atan2(-placing[0, 1], placing[1, 1])
    placing[:2, :2] = [[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]]
    for line in text_of(text).splitlines():
        if line.strip() and size > 0:
            justification = text.get("Justification", "LeftBottom")
            yield caption(line.strip(), placing, size, justification, _colour(text.find("Presentation")))
        placing[:2, 2] -= 1.2 * size * placing[:2, 1]


def _colour(look: Element | None) -> Colour:
    channels = [number(look, name) for name in "RGB"]
    red, green, blue = (round(value if max(channels) > 1 else 255 * value) for value in channels)
    return red, green, blue


def _weight(look: Element | None) -> float:
    """The schema allows any text here, such as the name of a pen."""
    try:
        return number(look, "LineWeight")
    except ValueError:
        return 0
