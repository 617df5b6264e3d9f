"""Reads an instrument's bubble: letters over a number, which often runs into the outline or beyond it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from bundwall_services.intake.pid.lettering.strips import Strip, read_strips, strip_of
from bundwall_services.intake.pid.lettering.text import Text, Word, around
from bundwall_services.intake.pid.marks import Box
from bundwall_services.intake.scan.models import Models
from bundwall_services.intake.scan.pixels import Pixels, Rect, blobs, closed, grow, runs

# Every bubble is enlarged to this height, so that its outline can be lifted off finely.
HEIGHT = 144
# In bubble heights: how far a number may stick out, and the white above and below.
BESIDE, ABOVE = 0.35, 0.12
INK = 175
LEAST_OUTLINE = 0.85
# In characters. A lost one shifts the rest by a half.
OFF_CENTRE = 0.33
ROW = re.compile(r"[A-Z]+|[\d.-]+[A-Z]?")
# A strip, and the weight of its reading.
View = tuple[Strip, float]
TURNS = np.linspace(0, 2 * np.pi, 96, endpoint=False) + np.pi / 96
MOVES = np.array(list(product((0, -1, 1), repeat=4)))


@dataclass(frozen=True)
class Ring:
    """A circle, or two half circles with straight sides between them."""

    x: float
    y: float
    radius: float
    reach: float

    def offsets(self, shape: tuple[int, ...]) -> Pixels:
        """How far outside it each pixel lies."""
        ys, xs = np.ogrid[: shape[0], : shape[1]]
        return np.asarray(
            np.hypot(np.maximum(np.abs(xs - self.x) - self.reach, 0), ys - self.y) - self.radius
        )


def read_bubbles(
    models: Models, grey: Pixels, boxes: Sequence[Box], neighbours: Sequence[Box]
) -> list[list[Text]]:
    """The rows of each. A row is read in several ways, and is sure if they agree."""
    rows = [(index, *row) for index, box in enumerate(boxes) for row in _rows(grey, box, neighbours)]
    readings = iter(read_strips(models, [strip for *_, views in rows for strip, _ in views]))
    found: list[list[Text]] = [[] for _ in boxes]
    for index, box, axis, views in rows:
        own = [
            (text, weight, _is_centred(text, strip, axis))
            for strip, weight in views
            if (text := next(readings))
        ]
        if word := _agreed(own, box):
            found[index].append(Text((word,)))
    return found


def _is_centred(reading: Text, strip: Strip, axis: float) -> bool:
    """A row is set in the middle of its bubble. One that seems not to be has lost an end to the outline."""
    text = reading.text.replace(" ", "")
    if not (kept := re.search(r"(?a)\w.+\w", text)):
        return True
    shares = np.linspace(reading.words[0].seen[0], reading.words[-1].seen[1], len(text))
    places = strip.rect.x0 + strip.rect.width * shares[slice(*kept.span())]
    return bool(abs(places.mean() - axis) < OFF_CENTRE * (places[1] - places[0]))


def _agreed(readings: list[tuple[Text, float, bool]], box: Box) -> Word | None:
    votes: Counter[str] = Counter()
    certainties: dict[str, float] = {}
    for reading, weight, centred in readings:
        if text := re.sub(r"^[\W_]+|[\W_]+$|\s", "", reading.text.encode("ascii", "ignore").decode()):
            certainty = reading.certainty * (1 if centred or len(readings) <= 2 else 0.6)
            votes[text] += round(100 * weight * certainty * (1 if ROW.fullmatch(text) else 0.2)) + 1
            certainties[text] = max(certainties.get(text, 0), certainty)
    if not votes:
        return None
    best, support = votes.most_common(1)[0]
    return Word(best, box, certainties[best] * (support / votes.total()) ** 0.75)


def outline_near(grey: Pixels, box: Box) -> Box | None:
    """The box of a bubble's outline, if one is drawn about there."""
    pixels, origin, scale, ring = _enlarged(grey, box)
    inked = cv2.erode(pixels, np.ones((5, 5), np.uint8))[np.abs(ring.offsets(pixels.shape)) < 1] < INK
    sides = (
        np.array([ring.x, ring.y] * 2) + np.outer((-1, 1), (ring.radius + ring.reach, ring.radius)).ravel()
    )
    x0, y0, x1, y1 = (sides / scale + origin).tolist()
    return (x0, y0, x1, y1) if inked.size and inked.mean() > LEAST_OUTLINE else None


def _enlarged(grey: Pixels, box: Box) -> tuple[Pixels, Pixels, float, Ring]:
    height = box[3] - box[1]
    window, scale = Rect(*map(round, box)).grown(BESIDE * height, ABOVE * height), HEIGHT / height
    pixels = cv2.resize(window.of(grey), None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    origin = np.array(window[:2] * 2)
    return pixels, origin, scale, _fitted(pixels, (np.array(box) - origin) * scale)


def _rows(grey: Pixels, box: Box, neighbours: Sequence[Box]) -> list[tuple[Box, float, list[View]]]:
    """Each row's box, the middle of the enlarged bubble, and the ways in which to read the row."""
    height = box[3] - box[1]
    if height < 8 or not Rect(*map(round, box)).grown(0, 0).of(grey).size:
        return []
    pixels, origin, scale, ring = _enlarged(grey, box)
    offsets = ring.offsets(pixels.shape)
    bare = _without_outline(pixels, offsets, ring)
    for other in neighbours:
        if other is not box and abs(other[1] - box[1]) < height / 2 and abs(other[0] - box[0]) < 3 * height:
            # A number may reach half-way to the next bubble.
            between = round(((max(other[0], box[0]) + min(other[2], box[2])) / 2 - origin[0]) * scale)
            beyond = slice(max(between, 0), None) if other[0] > box[0] else slice(max(between, 0))
            bare[:, beyond] = pixels[:, beyond] = 255
    rows = []
    for top, bottom in _bands(bare, offsets):
        band = Rect(0, max(top - 2, 0), pixels.shape[1], bottom + 2)
        _restore_where_masked(bare, pixels, offsets, band, round(ring.x))
        both = (band.of(bare), band.of(pixels))
        lifted, whole = (strip_of(view, _row_ink(view, band.of(offsets)), band) for view in both)
        if lifted and whole:
            touches = (np.abs(lifted.rect.of(offsets)) < 0.035 * HEIGHT).any()
            x0, y0, x1, y1 = (np.array((whole if touches else lifted).rect) / scale + origin).tolist()
            # With the outline's ends in sight, the recogniser tells them from strokes.
            wider = whole.rect.grown(0.2 * band.height, 0.15 * band.height)
            several = [
                (whole, 1.0),
                (_spread(whole), 0.8),
                (Strip(wider.of(pixels), wider), 0.8),
                (lifted, 0.6),
            ]
            rows.append(
                ((x0, y0, x1, y1), ring.x, several if touches else [(lifted, 1.0), (_spread(lifted), 1.1)])
            )
    return rows


def _spread(strip: Strip) -> Strip:
    """Wider, so that a narrow I is not lost beside its neighbour."""
    return Strip(cv2.resize(strip.pixels, None, fx=1.3, fy=1), strip.rect)


def _restore_where_masked(bare: Pixels, pixels: Pixels, offsets: Pixels, band: Rect, middle: int) -> None:
    """CAD programs break the outline behind a long number. Below such a break, ink is the number's."""
    top = max(band.y0 - round(0.07 * HEIGHT), 0)
    for side in (slice(middle), slice(middle, None)):
        area = slice(top, band.y1), side
        on_ring = np.where(np.abs(offsets[area]) < 2.5, pixels[area], 255).min(axis=1, initial=255)
        breaks = np.flatnonzero(on_ring > (int(on_ring.min()) + 2 * 255) / 3)
        if len(breaks):
            bare[top + breaks[0] : band.y1, side] = pixels[top + breaks[0] : band.y1, side]


def _fitted(pixels: Pixels, box: Pixels) -> Ring:
    """Moves several rings about the box in ever smaller steps, and takes the one that covers most ink."""
    x0, y0, x1, y1 = box.tolist()
    x, y, half_width, half_height = (x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) / 2, (y1 - y0) / 2
    rings = np.array(
        [(x, y, radius, max(half_width - radius, 0)) for radius in (half_height, 0.8 * half_height)]
        + [(x, y, half_height, 0), (x, y, 0.85 * half_height, 0.6 * half_height)]
    )
    for step in (6, 4, 2, 1, 0.5):
        darkness = np.sqrt(255.0 - cv2.GaussianBlur(pixels, (0, 0), max(step, 1.5)))
        for _ in range(3):
            tries = rings[:, None] + step * MOVES
            tries[..., 2:] = np.maximum(tries[..., 2:], (0.3 * HEIGHT, 0))
            xs, ys, radii, reaches = np.moveaxis(tries, -1, 0)[..., None]
            xs = np.rint(xs + radii * np.cos(TURNS) + reaches * np.sign(np.cos(TURNS))).astype(int)
            ys = np.rint(ys + radii * np.sin(TURNS)).astype(int)
            cover = darkness[ys.clip(0, pixels.shape[0] - 1), xs.clip(0, pixels.shape[1] - 1)].sum(axis=-1)
            rings = tries[np.arange(len(rings)), cover.argmax(axis=1)]
    return Ring(*rings[cover.max(axis=1).argmax()].tolist())


def _without_outline(pixels: Pixels, offsets: Pixels, ring: Ring) -> Pixels:
    """Divides out the outline's usual shade at each distance, so that a stroke across it stays."""
    steps = np.rint(offsets).astype(int)
    near = np.abs(steps) <= 8
    shades = np.array([np.percentile(np.append(pixels[steps == step], 255), 35) for step in range(-8, 9)])
    outline = np.full(pixels.shape, 255, np.uint8)
    outline[near] = shades[steps[near] + 8]
    # The line across a panel instrument, and the square around a shared display.
    outline = np.minimum(outline, closed(pixels, 1.8 * ring.radius + 2 * ring.reach, 1))
    outline = np.minimum(outline, closed(pixels, 1, 1.5 * ring.radius))
    covered = grow(outline < 200, 3, 3)
    rest = (pixels < INK) & (covered == 0)
    crossing = closed(rest, 0.09 * HEIGHT, 1) | closed(rest, 1, 0.07 * HEIGHT)
    return np.where(covered > crossing, 255, pixels).astype(np.uint8)


def _bands(bare: Pixels, offsets: Pixels) -> list[tuple[int, int]]:
    labels, parts = blobs((bare < INK) & (offsets < -0.04 * HEIGHT))
    letters = [part.label for part in parts if 0.1 * HEIGHT < part.rect.height < 0.55 * HEIGHT]
    inked = np.isin(labels, letters).sum(axis=1)
    # The first parts rows that touch; the second keeps two thin letters over a long number.
    parted = (
        [(top, bottom) for top, bottom in runs(inked > least) if bottom - top > 0.1 * HEIGHT]
        for least in (0.1 * inked.max(), 0)
    )
    return max(parted, key=lambda bands: min(len(bands), 2))


def _row_ink(band: Pixels, offsets: Pixels) -> Pixels:
    """What lies inside the outline, and letters that carry the row on outside it."""
    labels, parts = blobs(band < INK)
    height = len(band)
    inside = [p for p in parts if p.rect.of(offsets)[p.rect.of(labels) == p.label].min() < -0.06 * HEIGHT]
    if not inside:
        return np.zeros(band.shape, bool)
    left, _, right, _ = around(part.rect for part in inside)
    own = {part.label for part in inside}
    for part in sorted(parts, key=lambda part: abs(part.rect.x0 + part.rect.x1 - left - right)):
        if max(part.rect.x0 - right, left - part.rect.x1) < 0.55 * height and part.rect.height > 0.6 * height:
            own.add(part.label)
            left, right = min(left, part.rect.x0), max(right, part.rect.x1)
    return np.isin(labels, list(own))
