"""Finds a sheet's symbols, whatever its resolution."""

from dataclasses import replace
from itertools import permutations
from statistics import median

import cv2
import numpy as np

from bundwall_services.intake.pid.detector import detect
from bundwall_services.intake.pid.lettering.text import longer_side, shorter_side
from bundwall_services.intake.pid.marks import Box, Symbol
from bundwall_services.intake.pid.symbol_classes import LARGE
from bundwall_services.intake.scan.pixels import Pixels

# The first look is at most this wide, with letters at most this tall. It tells how large the symbols are.
FIRST_WIDTH, FIRST_LETTER = 3400, 11
MOST_PIXELS = 30e6
# The network learnt bubbles of 27 to 62 pixels; a block valve is a little over half as long.
BUBBLE, VALVE_SHARE, TOLERANCE = 48, 0.58, 1.15
# Equipment too large for the network's view is sought again from these distances.
DISTANCES = (2.6, 6.5)
SMALLEST_FROM_AFAR, LARGEST_IN_VIEW = 45, 280
# Letters and the ends of lines pass for flanges, so fittings need more.
LEAST_CONFIDENCE, LEAST_FOR_FITTINGS = 0.66, 0.78
INK = 50


def find_symbols(grey: Pixels, letter_height: float) -> list[Symbol]:
    """From the top of the sheet down, flow arrows included."""
    paper = float(np.median(grey[::8, ::8]))
    ink = np.asarray(cv2.LUT(grey, (255 - np.arange(256) * 255 / max(paper, 1)).clip(0).astype(np.uint8)))
    scale = min(FIRST_WIDTH / max(ink.shape), FIRST_LETTER / max(letter_height, FIRST_LETTER))
    found = detect(ink, scale)
    better = min(_fitting_scale(found) or scale, (MOST_PIXELS / ink.size) ** 0.5)
    if not 1 / TOLERANCE < better / scale < TOLERANCE:
        scale, found = better, detect(ink, better)
    found = [symbol for symbol in found if longer_side(symbol.box) * scale < LARGEST_IN_VIEW]
    for distance in DISTANCES:
        found += [
            symbol
            for symbol in detect(ink, scale / distance)
            if _is_large(symbol) and longer_side(symbol.box) * scale / distance > SMALLEST_FROM_AFAR
        ]
    sure = filter(_is_believed, found)
    fitted = [_fitted(symbol, ink, scale) if _is_large(symbol) else symbol for symbol in sure]
    whole = _sections_joined(_distinct([symbol for symbol in fitted if symbol]))
    return sorted(whole, key=lambda symbol: symbol.box[1::-1])


def _fitting_scale(found: list[Symbol]) -> float | None:
    sure = [symbol for symbol in found if symbol.confidence > 0.75]
    sizes = [shorter_side(symbol.box) for symbol in sure if symbol.kind == "instrument"]
    sizes += [longer_side(symbol.box) / VALVE_SHARE for symbol in sure if symbol.shape == "block"]
    return BUBBLE / median(sizes) if len(sizes) > 1 else None


def _is_believed(symbol: Symbol) -> bool:
    is_fitting = symbol.kind == "other" and not _is_large(symbol)
    return symbol.confidence > (LEAST_FOR_FITTINGS if is_fitting else LEAST_CONFIDENCE)


def _fitted(symbol: Symbol, ink: Pixels, scale: float) -> Symbol | None:
    """Moves the box to the outline of the paper that the symbol encloses. If it encloses none, it is none."""
    box, slack = np.array(symbol.box), np.array(_sides(symbol.box)) * 0.15 + 4 / scale
    x0, y0, x1, y1 = np.concatenate([box[:2] - slack, box[2:] + slack]).clip(0).astype(int)
    window = ink[y0:y1, x0:x1]
    if not window.size:
        return None
    mended = cv2.morphologyEx((window > INK).astype(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))
    parts = cv2.connectedComponentsWithStats(1 - mended, connectivity=4)[2][1:]
    starts, ends = parts[:, :2], parts[:, :2] + parts[:, 2:4]
    enclosed = (starts > 0).all(1) & (ends < window.shape[::-1]).all(1)
    middles = (starts + ends) / 2 + (x0, y0)
    area = np.prod(_sides(symbol.box))
    inner = enclosed & (middles > box[:2]).all(1) & (middles < box[2:]).all(1) & (parts[:, 4] > area / 100)
    if parts[inner, 4].sum() < area * 0.3:
        # A scan may have broken the outline.
        return replace(symbol, confidence=symbol.confidence * 0.7) if symbol.confidence > 0.85 else None
    outline = np.concatenate([starts[inner].min(0) - 2.5 / scale, ends[inner].max(0) + 2.5 / scale])
    left, top, right, bottom = (outline + np.tile((x0, y0), 2)).tolist()
    fitted = (left, top, right, bottom)
    return replace(symbol, box=fitted) if np.prod(_sides(fitted)) > area * 0.6 else symbol


def _distinct(symbols: list[Symbol]) -> list[Symbol]:
    """Of boxes that mostly cover each other, the surest. A small symbol may stand within a large one."""
    kept: list[Symbol] = []
    boxes, large = np.zeros((len(symbols), 4)), np.zeros(len(symbols), bool)
    for symbol in sorted(symbols, key=lambda symbol: -symbol.confidence):
        others, box, area = boxes[: len(kept)], np.array(symbol.box), np.prod(_sides(symbol.box))
        shared = (np.minimum(others[:, 2:], box[2:]) - np.maximum(others[:, :2], box[:2])).clip(0).prod(1)
        areas = (others[:, 2:] - others[:, :2]).prod(1)
        alike = large[: len(kept)] == _is_large(symbol)
        if not (shared > 0.55 * np.where(alike, np.minimum(areas, area), np.maximum(areas, area))).any():
            boxes[len(kept)], large[len(kept)] = box, _is_large(symbol)
            kept.append(symbol)
    return kept


def _sections_joined(symbols: list[Symbol]) -> list[Symbol]:
    """A column whose width changes is seen as two vessels, one standing on the other."""
    for upper, lower in permutations((symbol for symbol in symbols if symbol.kind == "vessel"), 2):
        (x0, top, x1, seam), (left, next_top, right, bottom) = upper.box, lower.box
        slack = 0.2 * min(shorter_side(upper.box), shorter_side(lower.box))
        if abs(x0 + x1 - left - right) < slack and abs(seam - next_top) < slack:
            column = replace(upper, box=(min(x0, left), top, max(x1, right), bottom))
            return _sections_joined([column, *(each for each in symbols if each not in (upper, lower))])
    return symbols


def _is_large(symbol: Symbol) -> bool:
    return f"{symbol.kind} {symbol.shape}".strip() in LARGE


def _sides(box: Box) -> tuple[float, float]:
    return box[2] - box[0], box[3] - box[1]
