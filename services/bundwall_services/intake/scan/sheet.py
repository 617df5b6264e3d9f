"""A scanned page made ready to read: upright, white, and rid of stamps and ruling lines."""

from dataclasses import dataclass

import cv2
import numpy as np

from bundwall_services.intake.layout.shapes import Rules
from bundwall_services.intake.scan.models import Models
from bundwall_services.intake.scan.paper import dark_areas, paper_shade, turn_bands_over, whiten
from bundwall_services.intake.scan.pixels import (
    MAX_WORKING_PIXELS,
    Pixels,
    blobs,
    levels,
    opened,
    to_grey,
    turned,
)
from bundwall_services.intake.scan.posture import find_posture
from bundwall_services.intake.scan.ruling import find_rules
from bundwall_services.intake.scan.stamps import Stamp, lift_stamps

# The height of a digit, in pixels, to which smaller print is enlarged, and for a quick reading larger shrunk.
LEAST_SIZE = 17


@dataclass
class Sheet:
    models: Models
    degrees: float
    # The height of a digit in the usual font, in pixels.
    size: float
    grey: Pixels
    # The same, with stamps removed in another way.
    second_grey: Pixels
    # A mask of the print, without specks.
    ink: Pixels
    coloured: Pixels
    # Masks of areas of solid ink, such as blots, and of the stamps that were removed.
    solid: Pixels
    lifted: Pixels
    rules: Rules
    stamps: list[Stamp]


def prepare(models: Models, image: Pixels) -> Sheet | None:
    """Takes a grey or RGB image. Gives None for a page without print."""
    if image.ndim == 3 and np.ptp(image[::5, ::5], axis=2).max() < 20:
        image = to_grey(image)
    if (posture := find_posture(models, to_grey(image))) is None:
        return None
    scale = min(LEAST_SIZE / posture.size, (MAX_WORKING_PIXELS / image.shape[0] / image.shape[1]) ** 0.5)
    size = posture.size
    if scale > 1.1:
        image, size = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC), size * scale
    elif models.quick and scale < 0.9:
        image, size = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA), size * scale
    image = turned(image, posture.degrees, paper_shade(to_grey(image))).copy()
    dark = dark_areas(to_grey(image), size)
    solid = opened(dark, 0.65 * size, 0.65 * size)
    bands = turn_bands_over(image, dark, size)
    for band in bands:
        if band.width > 12 * size or any(
            other is not band and abs(other.y0 - band.y0) < size for other in bands
        ):
            band.grown(2, 2).of(solid)[:] = 0
    del dark
    image = whiten(image, size)
    inks = lift_stamps(models, image, size)
    del image
    rules, ruling = find_rules(inks.clipped, size, bands)
    views = [np.where(ruling, 255, view).astype(np.uint8) for view in (inks.clipped, inks.unmixed)]
    smooth = cv2.GaussianBlur(views[0], (0, 0), 0.04 * size)
    threshold = min(cv2.threshold(smooth, 0, 255, cv2.THRESH_OTSU)[0], 205)
    labels, parts = blobs(smooth <= threshold)
    ink = np.array([False] + [part.area >= (0.1 * size) ** 2 for part in parts])[labels]
    black = float(np.percentile(views[0][ink], 5)) if ink.any() else 0
    grey, second_grey = (levels(view, 0.8 * black, 245) for view in views)
    return Sheet(
        models,
        posture.degrees,
        size,
        grey,
        second_grey,
        ink,
        inks.coloured,
        solid,
        inks.lifted,
        rules,
        inks.stamps,
    )
