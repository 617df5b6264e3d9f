"""Running text that is set in columns, which must be read down each and not across the page."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from statistics import median

from bundwall_services.intake.layout.lines import TextLine, text_lines
from bundwall_services.intake.layout.shapes import Area, Phrase, Rules, bounds

LEAST_LINES = 4
# In font heights: the narrowest column, and the widest gap above or below that still belongs to it.
NARROWEST, FURTHEST = 8, 1.3


def split_columns(
    lines: list[TextLine], rules: Rules, size: float, columns: list[Area]
) -> Iterator[list[TextLine]]:
    """Gives the lines of each part of the page apart, and adds each column's place to `columns`."""
    prose = [phrase for line in lines for phrase in line.phrases if _is_prose(phrase, size)]
    for gutter in _gutters(prose, size):
        for crosses, run in groupby(lines, key=lambda line: any(p.x0 < gutter < p.x1 for p in line.phrases)):
            if crosses or not (band := _band(list(run), gutter, rules, size)):
                continue
            start, words = lines.index(band[0]), [word for line in band for word in line.words]
            x0, y0, x1, y1 = bounds(band)
            columns += [Area(x0, y0, gutter, y1), Area(gutter, y0, x1, y1)]
            left, right = ([word for word in words if (word.x0 < gutter) == side] for side in (True, False))
            parts = (
                lines[:start],
                text_lines(left, rules.down),
                text_lines(right, rules.down),
                lines[start + len(band) :],
            )
            for part in parts:
                yield from split_columns(part, rules, size, columns)
            return
    yield lines


def _is_prose(phrase: Phrase, size: float) -> bool:
    return phrase.width > NARROWEST * size and (len(phrase.words) > 2 or not phrase.words[0].text.isascii())


def _gutters(prose: list[Phrase], size: float) -> Iterator[float]:
    """Places just right of where many lines end, with many others starting further right."""
    starts = Counter(round(phrase.x0 / size) for phrase in prose)
    for start in sorted(starts):
        if starts[start] + starts[start + 1] < LEAST_LINES:
            continue
        edge = min(phrase.x0 for phrase in prose if round(phrase.x0 / size) == start)
        if len(ends := [phrase.x1 for phrase in prose if phrase.x1 < edge]) >= LEAST_LINES:
            yield min(max(ends) + size, (max(ends) + edge) / 2)


def _band(run: list[TextLine], gutter: float, rules: Rules, size: float) -> list[TextLine]:
    """The lines that stand in columns, less a header or footer that happens to leave the gutter clear."""
    left = {i: near[-1] for i, line in enumerate(run) if (near := [p for p in line.phrases if p.x0 < gutter])}
    right = {
        i: near[0] for i, line in enumerate(run) if (near := [p for p in line.phrases if p.x0 >= gutter])
    }
    sides = [{i: phrase for i, phrase in side.items() if _is_prose(phrase, size)} for side in (left, right)]
    if not all(_runs_on(list(side.values())) for side in sides):
        return []
    first, last = min(min(side) for side in sides), max(max(side) for side in sides)
    if max(min(side) for side in sides) > min(max(side) for side in sides):
        return []
    # In a table of sentences, lines are drawn across both columns.
    top, bottom = run[first].y1, run[last].y0
    if (
        sum(
            top < rule.at < bottom and rule.start < gutter - size and rule.end > gutter + 2 * size
            for rule in rules.across
        )
        > 1
    ):
        return []
    while first > 0 and run[first].y0 - run[first - 1].y1 < FURTHEST * size:
        first -= 1
    while last + 1 < len(run) and run[last + 1].y0 - run[last].y1 < FURTHEST * size:
        last += 1
    return run[first : last + 1]


def _runs_on(lines: list[Phrase]) -> bool:
    """Most lines of running text fill their column and start in mid-sentence. A table's cells do neither."""
    if len(lines) < LEAST_LINES:
        return False
    openings = [line.words[0].text[:1] for line in lines]
    continued = sum(letter.isalpha() and not letter.isupper() for letter in openings)
    return continued >= 0.4 * len(lines) and median(line.width for line in lines) > 0.7 * max(
        line.width for line in lines
    )
