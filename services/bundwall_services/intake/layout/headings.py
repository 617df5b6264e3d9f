"""The headings of an unruled table: one stack of lines over each column, and merged headings over those."""

from collections.abc import Sequence
from dataclasses import dataclass

from bundwall_services.intake.layout.columns import Columns
from bundwall_services.intake.layout.lines import TextLine
from bundwall_services.intake.layout.shapes import Area, Phrase, Rule, Slot, bounds, phrase_of


@dataclass(eq=False)
class _Heading:
    """`text` covers all its lines."""

    text: Phrase
    size: float
    first: int = 0
    last: int = 0
    # 0 stands over a column, 1 over such headings, and so on.
    level: int = 0

    def take(self, phrase: Phrase) -> None:
        self.text = phrase_of(phrase.words + self.text.words)


def heading_slots(
    lines: list[TextLine], columns: Columns, across: Sequence[Rule]
) -> tuple[list[Slot], list[float]]:
    """Gives the slots, and the top edge of each of their rows. It may widen `columns`, or add empty ones."""
    leaves, merged = _stack(lines, columns, across)
    columns.add_headings([leaf.text for leaf in leaves])
    placed: list[_Heading] = []
    for phrase, first, last in columns.assign(
        sorted((leaf.text for leaf in leaves), key=lambda text: text.x)
    ):
        placed.append(_Heading(phrase, lines[0].height, first, last))
    for heading in sorted(merged, key=lambda heading: -heading.text.y1):
        heading.first, heading.last = _span(heading, placed, merged, columns, across)
        under = [other for other in placed if other.first <= heading.last and heading.first <= other.last]
        highest = max(under, key=lambda other: other.level, default=None)
        if highest and heading.first >= highest.first and heading.last <= highest.last:
            highest.take(heading.text)
        else:
            heading.level = highest.level + 1 if highest else 0
            placed.append(heading)
    depth = max((heading.level for heading in placed), default=-1) + 1
    slots, tops = [], [lines[-1].y1] * depth if lines else []
    for heading in placed:
        over = [
            o.level
            for o in placed
            if o.level > heading.level and o.first <= heading.last and heading.first <= o.last
        ]
        row = depth - min(over, default=depth)
        slots.append(
            Slot(
                row,
                heading.first,
                heading.text.words,
                depth - heading.level - row,
                heading.last - heading.first + 1,
            )
        )
        tops[row] = min(tops[row], heading.text.y0)
    return slots, tops


def _stack(
    lines: list[TextLine], columns: Columns, across: Sequence[Rule]
) -> tuple[list[_Heading], list[_Heading]]:
    leaves: list[_Heading] = []
    merged: list[_Heading] = []
    for line in reversed(lines):
        for phrase in columns.split(line) if len(line.phrases) > len(columns) / 2 else line.phrases:
            lower = [h for h in leaves + merged if h.text.y0 > phrase.y]
            under = [h for h in lower if h.text.x0 < phrase.x1 and phrase.x0 < h.text.x1]
            close = [h for h in under if h.text.y0 - phrase.y1 < 0.36 * phrase.height]
            alone = len(under) == 1 or (len(close) == 1 and close[0] in merged)
            if close and alone and not _underline(phrase, close[0].text, across):
                close[0].take(phrase)
            elif under or _bridges(phrase, leaves, columns):
                merged.append(_Heading(phrase, phrase.height))
            else:
                leaves.append(_Heading(phrase, phrase.height))
    return leaves, merged


def _underline(phrase: Area, below: Area, across: Sequence[Rule]) -> Rule | None:
    top, bottom = phrase.y1 - 0.2 * phrase.height, below.y0 + 0.2 * min(below.height, phrase.height)
    wider = (rule for rule in across if rule.end - rule.start > phrase.width + phrase.height)
    return next((rule for rule in wider if top < rule.at < bottom and rule.start < phrase.x < rule.end), None)


def _bridges(phrase: Phrase, leaves: list[_Heading], columns: Columns) -> bool:
    """Whether text in a gutter stands over the headings on both sides of it."""
    left = max((h.text for h in leaves if h.text.x < phrase.x), key=lambda text: text.x, default=None)
    right = min((h.text for h in leaves if h.text.x > phrase.x), key=lambda text: text.x, default=None)
    if left is None or right is None or min(left.y0, right.y0) < phrase.y1 - 0.2 * phrase.height:
        return False
    return set(columns.reach(phrase)) <= {*columns.reach(left), *columns.reach(right)}


def _span(
    heading: _Heading,
    placed: list[_Heading],
    merged: list[_Heading],
    columns: Columns,
    across: Sequence[Rule],
) -> tuple[int, int]:
    """The columns that a merged heading is underlined for, or else starts over, or is centred on."""
    text, size = heading.text, heading.size
    reach = columns.reach(text) or columns.neighbours(text)
    beside = [h for h in merged if h is not heading and h.text.y0 < text.y1 and text.y0 < h.text.y1]
    lower = [h for h in placed if h.text.y0 > text.y1 - 0.3 * size]
    free = {column for h in lower for column in range(h.first, h.last + 1)}
    free -= {column for h in placed if h not in lower for column in range(h.first, h.last + 1)}
    for other in beside:
        taken = range(other.first, other.last + 1) if other in placed else columns.reach(other.text)
        free -= set(taken or columns.neighbours(other.text))
    spans = [
        (first, last)
        for first in range(min(reach) + 1)
        for last in range(max(reach), len(columns))
        if free.issuperset(range(first, last + 1))
    ]
    if not spans:
        return min(reach), max(reach)
    below = Area(*bounds([h.text for h in lower if h.first <= max(reach) and min(reach) <= h.last]))
    if (rule := _underline(text, below, across)) and (
        ruled := columns.reach(Area(rule.start, 0, rule.end, 0))
    ):
        alone = not any(rule.start < other.text.x < rule.end for other in beside)
        if alone and (ruled[0], ruled[-1]) in spans and len(ruled) < len(columns):
            return ruled[0], ruled[-1]

    def miss(span: tuple[int, int]) -> float:
        return abs((columns.spans[span[0]][0] + columns.spans[span[1]][1]) / 2 - text.x)

    flush = abs(columns.spans[min(reach)][0] - text.x0) < 0.15 * size
    if (
        flush
        and miss((min(reach), max(reach))) > 0.3 * size
        and any(other.text.x > text.x for other in beside)
    ):
        return max((span for span in spans if span[0] == min(reach)), default=spans[0])
    # Of those that it is centred on, the widest that keeps to the columns of figures.
    centred = [s for s in spans if miss(s) < 1.6 * size and columns.are_figures(*s)]
    return min(centred, key=lambda span: (span[0] - span[1], miss(span))) if centred else min(spans, key=miss)
