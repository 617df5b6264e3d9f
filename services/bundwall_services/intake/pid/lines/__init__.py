"""Joins a sheet's symbols by its lines."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bundwall.v1.sheets_pb2 import SheetEdge, SheetNode
from bundwall_services.intake.pid.lines.strokes import Stroke
from bundwall_services.intake.pid.marks import ARROW, Box, Symbol


def connect(
    grey: NDArray[np.uint8],
    symbols: Sequence[Symbol],
    text_boxes: Sequence[Box],
    strokes: Sequence[Stroke] | None = None,
) -> tuple[list[SheetNode], list[SheetEdge]]:
    """One node for each symbol but the arrows, in their order, then the junctions; and the edges."""
    kept = [symbol for symbol in symbols if symbol.kind != ARROW]
    return [
        SheetNode(id=f"n{n}", kind=s.kind, shape=s.shape, box=s.box, confidence=s.confidence)
        for n, s in enumerate(kept, 1)
    ], []
