"""Makes a vector file's strokes like traced ones: without the lettering, and cut wherever they meet."""

import math
from collections.abc import Sequence
from itertools import pairwise

import shapely

from bundwall_services.intake.pid.lines.drawing import Drawing
from bundwall_services.intake.pid.lines.strokes import Point, Stroke


def adopt(strokes: Sequence[Stroke], drawing: Drawing) -> list[Stroke]:
    def placed(point: Point) -> Point:
        return float(round(point[0] * drawing.scale)), float(round(point[1] * drawing.scale))

    def is_letter(stroke: Stroke) -> bool:
        ends = stroke.start, stroke.end
        return math.dist(*ends) < 0.7 * drawing.unit and drawing.lettered(ends) == 1

    scaled = {Stroke(placed(s.start), placed(s.end), s.width * drawing.scale, s.dashed): 0 for s in strokes}
    kept = [stroke for stroke in scaled if stroke.start != stroke.end and not is_letter(stroke)]
    solid = [stroke for stroke in kept if not stroke.dashed]
    dashed = [stroke for stroke in kept if stroke.dashed]
    if not solid:
        return dashed
    whole = shapely.linestrings([(stroke.start, stroke.end) for stroke in solid])
    parts = shapely.get_parts(shapely.union_all(whole, grid_size=1))
    origins = shapely.STRtree(whole).nearest(shapely.centroid(parts))
    return dashed + [
        Stroke(start, end, solid[origin].width)
        for part, origin in zip(parts, origins, strict=True)
        for start, end in pairwise(part.coords)
    ]
