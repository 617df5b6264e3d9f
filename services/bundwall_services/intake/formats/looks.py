"""How text looks, as far as that decides what it means: unseen, struck out or raised."""

from typing import NamedTuple

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.blocks import raised
from bundwall_services.intake.formats.runs import Run

Colour = tuple[int, ...]
WHITE = (255, 255, 255)
SMALLEST_POINTS = 3
# The least difference in any channel, of 255, at which text stands out from what is behind it.
LEAST_CONTRAST = 24


class Look(NamedTuple):
    hidden: bool = False
    struck: bool = False
    raised: bool = False
    points: float = 12
    # None where it is automatic, or not known.
    colour: Colour | None = None
    background: Colour | None = WHITE

    def run(self, text: str) -> Run:
        text = raised(text) if self.raised else text
        if self.hidden or self.points < SMALLEST_POINTS or self.blends_in():
            return Run(text, Cell.HIDDEN)
        return Run(text, Cell.STRUCK_THROUGH if self.struck else Cell.DOUBT_UNSPECIFIED)

    def blends_in(self) -> bool:
        if not (self.colour and self.background):
            return False
        return all(abs(a - b) < LEAST_CONTRAST for a, b in zip(self.colour, self.background, strict=True))


def hex_colour(text: str) -> Colour:
    return tuple(bytes.fromhex(text.removeprefix("#")))
