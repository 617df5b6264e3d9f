"""Parts a column whose cells hold two different things, such as "Nominal / minimum" or "168.3 x 7.11"."""

import re

from .headings import Heading
from .text import Text
from .vocabulary import WALL_WORDS, meanings

_PAIR = re.compile(r"""((?:\d*[.,])?\d+"?) ?([/x×]) ?(\d*[.,]\d+.*)""")


def parted(heading: Heading, cells: list[Text]) -> list[tuple[Heading, list[Text]]]:
    """Gives the column as it is, or as two."""
    pairs = [_PAIR.fullmatch(cell.text) for cell in cells]
    marks = [pair[2] for pair in pairs if pair]
    names = _names(heading, marks[0]) if len(marks) * 2 > len(cells) and heading.own else None
    if not names:
        return [(heading, cells)]
    return [
        (
            Heading([heading.own[0].saying(name)], heading.shared),
            [_half(cell, pair, group) for cell, pair in zip(cells, pairs, strict=True)],
        )
        for name, group in zip(names, (1, 3), strict=True)
    ]


def _names(heading: Heading, mark: str) -> list[str] | None:
    if mark != "/":
        return ["Outside diameter", "Nominal wall"] if heading.meanings & {"size", "nominal"} else None
    names = heading.own_text.split("/")
    walls = [meanings(name) & WALL_WORDS - {"thickness"} for name in names]
    return names if len(names) == 2 and all(walls) and walls[0] != walls[1] else None


def _half(cell: Text, pair: re.Match[str] | None, group: int) -> Text:
    """A cell that is no pair, such as "6.42 / N/A", is parted at its first stroke."""
    if pair:
        return cell.saying(pair[group])
    left, stroke, right = cell.text.partition(" / ")
    return cell.saying((left if group == 1 else right) if stroke else cell.text)
