"""Makes the paper white and the print dark, through shadows, shaded rows and reversed headings."""

import cv2
import numpy as np

from bundwall_services.intake.scan.pixels import Pixels, Rect, blobs, closed, levels, opened, to_grey


def paper_shade(grey: Pixels) -> float:
    return float(np.percentile(grey[::8, ::8], 60))


def dark_areas(grey: Pixels, size: float) -> Pixels:
    small = cv2.resize(grey, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    paper = closed(small, 3 * size, 3 * size)
    return np.asarray(cv2.blur(grey, (3, 3)) < cv2.resize((paper * 0.7).astype(np.uint8), grey.shape[::-1]))


def turn_bands_over(image: Pixels, dark: Pixels, size: float) -> list[Rect]:
    """Repaints light text on a dark band as dark on light, in place, and gives the bands."""
    grey = to_grey(image)
    bands = []
    for _, rect, area in blobs(opened(dark, 0.8 * size, 0.22 * size))[1]:
        if rect.height < 1.3 * size or rect.width < 2.5 * size or area < 0.5 * rect.width * rect.height:
            continue
        inside = rect.grown(-3, -3).of(grey)
        darkest, fill, lightest = np.percentile(inside, (0.5, 45, 99.5))
        if lightest - fill < fill - darkest - 15:
            continue
        white = float(np.median(rect.grown(size, size).of(grey).max(axis=0)))
        repainted = 255 - levels(inside, fill, max(lightest, fill + 90))
        rect.grown(2, 2).of(image)[:] = white
        rect.grown(-3, -3).of(image).T[:] = (repainted * (white / 255)).astype(np.uint8).T
        bands.append(rect)
    return bands


def whiten(image: Pixels, size: float) -> Pixels:
    """Divides each colour by its local background."""
    background = closed(cv2.blur(image, (5, 5)), 1.3 * size, 1.3 * size)
    # The floor keeps the grain of a black area from passing for print.
    return cv2.divide(image, np.maximum(background, 40, out=background), dst=background, scale=255)
