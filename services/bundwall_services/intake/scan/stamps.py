"""Lifts coloured stamps off the print. Coloured ink that is not plainly a stamp stays: it may be a pen's."""

import re
from dataclasses import dataclass

import cv2
import numpy as np

from bundwall_services.intake.scan.models import Models, text_of
from bundwall_services.intake.scan.pixels import (
    Pixels,
    Rect,
    blobs,
    closed,
    framed,
    grow,
    opened,
    runs,
    to_grey,
    turned,
)
from bundwall_services.intake.scan.posture import slant

# The least difference between a pixel's colour channels that counts as colour.
COLOURED = 16


@dataclass(frozen=True)
class Stamp:
    rect: Rect
    text: str


@dataclass
class Inks:
    """The page without its stamps, made in two ways that err differently."""

    unmixed: Pixels
    clipped: Pixels
    # Coloured ink that stays.
    coloured: Pixels
    lifted: Pixels
    stamps: list[Stamp]


def lift_stamps(models: Models, image: Pixels, size: float) -> Inks:
    grey = to_grey(image)
    if image.ndim == 2:
        return Inks(grey, grey, np.zeros(grey.shape, bool), np.zeros(grey.shape, bool), [])
    coloured = _chroma(cv2.blur(image, (5, 5))) > COLOURED
    inks = Inks(grey, grey, coloured, np.zeros(grey.shape, bool), [])
    if not coloured.any():
        return inks
    inks.clipped = grey.copy()
    ruling = opened(coloured, 0.3 * grey.shape[1], 1) | opened(coloured, 1, 10 * size)
    loose = opened(coloured & (grow(ruling, 7, 7) == 0), 3, 3)
    labels, groups = blobs(grow(loose, 1.4 * size, 1.4 * size))
    for label, rect, _ in sorted(groups, key=lambda group: -group.rect.width * group.rect.height):
        own = (rect.of(labels) == label) & (rect.of(loose) > 0)
        if min(rect.width, rect.height) > 3 * size and max(rect.width, rect.height) > 7 * size and own.any():
            enclosed = cv2.fillConvexPoly(np.zeros(own.shape, np.uint8), _hull(own), (1,)) & rect.of(loose)
            mask = _of_main_hue(rect.of(image), enclosed > 0)
            if (text := _stamp_text(models, rect.of(image), mask, size)) is not None:
                _lift(inks, image, Stamp(rect, text), mask)
                rect.of(loose)[enclosed > 0] = 0
    return inks


def _hull(mask: Pixels) -> Pixels:
    return cv2.convexHull(cv2.findNonZero(mask.view(np.uint8)))


def _chroma(image: Pixels) -> Pixels:
    red, green, blue = cv2.split(image)
    return cv2.subtract(cv2.max(cv2.max(red, green), blue), cv2.min(cv2.min(red, green), blue))


def _of_main_hue(image: Pixels, mask: Pixels) -> Pixels:
    hue = cv2.cvtColor(cv2.blur(image, (5, 5)), cv2.COLOR_RGB2HSV_FULL)[..., 0]
    main = np.bincount(hue[mask] // 8, minlength=1).argmax() * 8 + 4
    return np.asarray(mask & (np.abs((hue.astype(np.int16) - main + 128) % 256 - 128) < 28))


def _stamp_text(models: Models, image: Pixels, mask: Pixels, size: float) -> str | None:
    """A stamp has a frame round some lettering, or a word in capitals set askew. Gives None otherwise."""
    points = np.argwhere(mask)
    if len(points) < 2 * size * size:
        return None
    outline = np.zeros(mask.shape, np.uint8)
    hull = _hull(mask)
    cv2.polylines(outline, [hull], True, (1,))
    rim = grow(outline, 0.9 * size, 0.9 * size) > 0
    has_frame = grow(mask, 0.4 * size, 0.4 * size)[outline > 0].mean() > 0.8
    has_frame = (
        has_frame and cv2.contourArea(hull) > 20 * size * size and (mask & ~rim).sum() > 0.2 * len(points)
    )
    lettering = mask & ~rim if has_frame else mask
    degrees = slant(np.argwhere(lettering), 45)
    if not has_frame and abs(degrees) < 3:
        return None
    ink = turned(np.where(grow(lettering, 3, 3), image.min(axis=2), 255).astype(np.uint8), degrees)
    rows = (ink < 200).sum(axis=1)
    images = [
        framed(ink[max(top - 2, 0) : bottom + 2], 0, 0.2 * (bottom - top))
        for top, bottom in runs(rows > 0.15 * rows.max())
        if bottom - top > 0.5 * size
    ]
    lines = models.recognise(images)
    text = " ".join(text_of(line) for line in lines if line and np.mean([c.certainty for c in line]) > 0.9)
    if has_frame:
        # A ring drawn round a correction is a frame too, but holds only a figure.
        return text if re.search("[A-Za-z]{3}", text) or cv2.contourArea(hull) > 45 * size * size else None
    return text if re.search("[A-Z]{4}", text) and not re.search(r"\d[.,]\d", text) else None


def _lift(inks: Inks, image: Pixels, stamp: Stamp, mask: Pixels) -> None:
    rect, colours = stamp.rect, stamp.rect.of(image)
    reach = grow(closed(mask, 5, 5), 7, 7) > 0
    tint = np.median(colours[mask], axis=0)
    # The stamp is palest in its own colour, where black print is as dark as ever.
    palest = colours[..., tint.argmax()].astype(np.float32)
    excess = np.maximum(palest - colours[..., tint.argmin()], 0)
    cover = np.minimum(cv2.GaussianBlur(excess, (0, 0), 0.8) / max(np.percentile(excess[mask], 75), 1), 1)
    unmixed = palest + excess * (255 - tint.max()) / max(np.ptp(tint), 1)
    for view, lifted, margin in ((inks.unmixed, unmixed, 0.9), (inks.clipped, palest, 0.6)):
        smooth = cv2.GaussianBlur(lifted, (0, 0), 0.6)
        # Most of a stamp lies on bare paper, so the spread of its pixels shows how much of it is left.
        middle, upper = np.percentile(smooth[mask], (45, 85))
        floor = 255 - (middle - margin * (upper - middle))
        darkness = 255 - smooth - floor * np.minimum(0.3 + 1.5 * cover, 1)
        # Stamp ink veils the print under it.
        rect.of(view)[reach] = np.clip(255 - darkness * (1.15 + 1.2 * cover), 0, 255)[reach]
    rect.of(inks.coloured)[reach] = False
    rect.of(inks.lifted)[mask] = True
    inks.stamps.append(stamp)
