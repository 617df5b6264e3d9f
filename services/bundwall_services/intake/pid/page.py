"""One page of a file, ready to be recognised, and the limits on it."""

from dataclasses import dataclass, field

from bundwall.errors import OverLimit
from bundwall_services.intake.pid.lettering.text import Text
from bundwall_services.intake.pid.lines.strokes import Stroke
from bundwall_services.intake.scan.pixels import Pixels
from bundwall_services.intake.source import Source

# An A0 sheet at 300 dpi has 140 million.
MAX_PIXELS = 150_000_000
# A larger picture is shrunk to be read.
MAX_WORKING_PIXELS = 38_000_000
MAX_SHEETS = 50


@dataclass(frozen=True)
class Page:
    # RGB or grey. It is the sheet's picture, and all positions are in its pixels.
    image: Pixels
    vector: bool = False
    # What a vector file itself holds.
    texts: list[Text] = field(default_factory=list)
    strokes: list[Stroke] | None = None


class DrawingSource(Source):
    """A drawing is larger than a report's page, and takes longer to read."""

    def check_pixels(self, width: int, height: int) -> None:
        if width * height > MAX_PIXELS:
            raise OverLimit(
                "TOO_MANY_PIXELS",
                f"{self.name} holds an image of {width:,} by {height:,} pixels, "
                f"over the limit of {MAX_PIXELS // 1_000_000} million for a drawing.",
                "Scan it again at 200 to 300 dpi.",
            )

    def check_pages(self, count: int) -> None:
        if count > MAX_SHEETS:
            raise OverLimit(
                "TOO_MANY_PAGES",
                f"{self.name} has more than the limit of {MAX_SHEETS} sheets of drawings.",
                "Split the file.",
            )
