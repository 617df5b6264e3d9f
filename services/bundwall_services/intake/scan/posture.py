"""How large a scan's print is, and how the page must turn to stand upright."""

from dataclasses import dataclass

import cv2
import numpy as np

from bundwall_services.intake.scan.models import Models
from bundwall_services.intake.scan.pixels import Pixels, blobs, closed, framed, turned

MAX_SKEW = 15.0
SAMPLES, QUICK_SAMPLES = 8, 5


@dataclass(frozen=True)
class Posture:
    # Counter-clockwise.
    degrees: float
    # The height of a digit or a capital, in pixels.
    size: float


def find_posture(models: Models, grey: Pixels) -> Posture | None:
    """Gives None for a page without print."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.9)
    flat = cv2.divide(smooth, closed(smooth, 21, 21), scale=255)
    threshold = min(cv2.threshold(flat, 0, 255, cv2.THRESH_OTSU)[0], 205)
    labels, parts = blobs(flat <= threshold)
    glyphs = [p for p in parts if 7 <= max(p.rect.width, p.rect.height) <= 150 and p.area >= 20]
    if not glyphs:
        return None
    wanted = np.zeros(len(parts) + 1, np.uint8)
    wanted[[part.label for part in glyphs]] = 1
    print_only = wanted[labels]
    wanted[[part.label for part in parts if part.area >= 20]] = 1
    # The edge of the scanner's bed is level whatever the page does.
    rim = min(grey.shape) // 50 + 1
    points = np.argwhere(wanted[labels][rim:-rim, rim:-rim])
    del labels
    skew = slant(points, MAX_SKEW, both_ways=True)
    size = float(np.median([max(part.rect.width, part.rect.height) for part in glyphs]))
    print_only, flat = turned(print_only, skew, 0), turned(flat, skew)
    quarter = _quarter_turn(models, flat, print_only, size)
    heights = [p.rect.height for p in blobs(turned(print_only, quarter))[1] if p.rect.height >= 0.6 * size]
    return Posture((skew + quarter + 180) % 360 - 180, float(np.percentile(heights or [round(size)], 70)))


def slant(points: Pixels, limit: float, both_ways: bool = False) -> float:
    """The counter-clockwise turn that gathers the points (y, x) into the sharpest rows, or columns too."""
    if len(points) < 50:
        return 0.0
    chance = np.random.default_rng(0)
    sample = points[chance.integers(len(points), size=min(len(points), 30_000))]
    # Without the jitter, the pixel grid itself would make no turn at all look sharpest.
    ys, xs = (sample + chance.random(sample.shape)).astype(np.float32).T

    def sharpness(degrees: float, bin_size: float) -> float:
        sine, cosine = np.sin(np.radians(degrees)), np.cos(np.radians(degrees))
        total = 0.0
        for places in [ys * cosine - xs * sine, xs * cosine + ys * sine][: 1 + both_ways]:
            counts = np.bincount(((places - places.min()) / bin_size).astype(np.int32))
            total += float(np.square(np.convolve(counts, [1, 2, 1, -1, -2, -1])).sum())
        return total

    best = max(np.arange(-limit, limit + 0.1, limit / 45), key=lambda degrees: sharpness(degrees, 2))
    best = max(best + np.linspace(-1, 1, 31) * limit / 45, key=lambda degrees: sharpness(degrees, 0.7))
    return round(float(best), 2) if abs(best) >= 0.05 else 0.0


def _quarter_turn(models: Models, flat: Pixels, print_only: Pixels, size: float) -> int:
    """Reads a few words each way up. Only letters count: digits read well upside down."""
    scores: dict[int, float] = {}
    samples = QUICK_SAMPLES if models.quick else SAMPLES
    for quarter in (0, 90):
        grey = np.rot90(flat, quarter // 90)
        words = [part.rect for part in blobs(closed(turned(print_only, quarter), 0.7 * size, 1))[1]]
        words = [rect for rect in words if rect.width > 2 * rect.height > 1.4 * size]
        crops = [
            framed(rect.grown(2, 2).of(grey)[:, : 7 * rect.height], 0.3 * size, 0.15 * size)
            for rect in sorted(words, key=lambda rect: -rect.width / rect.height)[:samples]
        ]
        for turn in (0, 180):
            lines = models.recognise([turned(crop, turn) for crop in crops])
            read = [character for line in lines for character in line if character.text.isalnum()]
            scores[quarter + turn] = sum(c.certainty**8 * (0.3 if c.text in "01689" else 1) for c in read)
        leader, second = sorted(scores.values(), reverse=True)[:2]
        if leader > 5 * samples and leader > 1.5 * second and len(words) > 3 * samples:
            break
    return max(scores, key=lambda turn: scores[turn] + (2 if turn == 0 else 0))
