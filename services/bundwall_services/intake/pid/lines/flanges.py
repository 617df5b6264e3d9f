"""Finds the flanges of slanting nozzles, which the detector knows only level and upright."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from bundwall_services.intake.pid.lettering.text import around, gap
from bundwall_services.intake.pid.lines.bodies import paint_bodies
from bundwall_services.intake.pid.lines.drawing import FINE, Drawing, facing
from bundwall_services.intake.pid.lines.outlines import is_equipment
from bundwall_services.intake.pid.lines.strokes import Point, Stroke, ahead
from bundwall_services.intake.pid.marks import Box, Symbol
from bundwall_services.intake.scan.pixels import runs

SLANTS = [math.radians(quarter + slant) for quarter in (0, 90) for slant in range(25, 70, 5)]
# In units. A face's reach is from the middle of the pipe.
LEAST_REACH, MOST_REACH = 0.13, 0.4
WIDEST_GASKET = 0.2
LONGEST_NOZZLE = 0.8


def with_slanting_flanges(drawing: Drawing, strokes: Sequence[Stroke]) -> Drawing:
    """Looks wherever strokes fork close to equipment, as a pipe does at a flange's face."""
    unit = drawing.unit
    equipment = [symbol.box for symbol in drawing.symbols if is_equipment(symbol, unit)]
    taken = [symbol.box for symbol in drawing.symbols if symbol.box not in equipment]
    meeting = Counter(end for stroke in strokes for end in (stroke.start, stroke.end))
    found = []
    for fork in (point for point, ways in meeting.items() if ways > 2 and drawing.symbol_at(point) is None):
        beside = any(gap(fork * 2, box) < LONGEST_NOZZLE * unit for box in equipment)
        if beside and all(gap(fork * 2, box) > WIDEST_GASKET * unit for box in taken):
            boxes = (_flange(drawing, fork, (math.cos(slant), math.sin(slant))) for slant in SLANTS)
            if box := next(filter(None, boxes), None):
                taken.append(box)
                found.append(Symbol("other", "flange", box, 0.5))
    if not found:
        return drawing
    symbols = drawing.symbols + found
    return replace(drawing, symbols=symbols, bodies=paint_bodies(drawing.ink, symbols, unit))


def _flange(drawing: Drawing, fork: Point, way: Point) -> Box | None:
    """Two short faces across the way, with bare paper between them."""
    half, least, gasket = (round(n * drawing.unit * FINE) for n in (MOST_REACH, LEAST_REACH, WIDEST_GASKET))
    ink = facing(drawing.darkness, fork, way, half, half) > 80
    core = ink[half - least : half + least + 1]
    for (start, a), (b, end) in pairwise(runs(core.all(axis=0))):
        thin = max(a - start, b - a, end - b) < gasket and start - gasket / 2 < half < end + gasket / 2
        parted = not core[:, a:b].any(axis=0).all()
        across = next(span for span in runs(ink[:, start:end].any(axis=1)) if span[0] <= half < span[1])
        if thin and parted and across[0] > 0 and across[1] < len(ink):
            axis = [ahead(fork, way, (n - half) / FINE) for n in (start - FINE, end + FINE)]
            corners = (ahead(p, (-way[1], way[0]), (n - half) / FINE) for p in axis for n in across)
            return around(corner * 2 for corner in corners)
    return None
