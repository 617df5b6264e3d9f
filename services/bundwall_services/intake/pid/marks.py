"""What is found on a sheet before it is joined into a graph. Positions are in the sheet's pixels."""

from dataclasses import dataclass

Box = tuple[float, float, float, float]
ARROW = "arrow"  # The kind of a flow arrow's head, which gives a line its direction and is no node.


@dataclass(frozen=True)
class Symbol:
    kind: str
    shape: str
    box: Box
    confidence: float
