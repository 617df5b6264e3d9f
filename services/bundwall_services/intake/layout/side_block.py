"""Finds a block of labels and values that stands beside an unruled table, so that each is read alone."""

from bundwall_services.intake.layout.lines import TextLine
from bundwall_services.intake.layout.shapes import Area, Phrase, Word, bounds

LEAST_FIGURES = 2


def side_block(lines: list[TextLine]) -> list[Word]:
    """Gives the block's words, or none."""
    rows = [line for line in lines if len(_readings(line)) >= LEAST_FIGURES]
    if len(rows) < 3:
        return []
    table = Area(*bounds([phrase for line in rows for phrase in _readings(line)]))
    level = [line for line in lines if table.y0 - 4 * line.height < line.y < table.y1 + line.height]
    for on_the_right in (True, False):
        pairs = [
            pair
            for line in level
            for pair in _labelled(line)
            if (
                pair[0].x0 > table.x1
                if on_the_right
                else pair[0] is line.phrases[0] and pair[-1].x1 < table.x0
            )
        ]
        if len(pairs) < 2 or sum(pair[0].y > table.y0 for pair in pairs) < 1:
            continue
        block = Area(*bounds([phrase for pair in pairs for phrase in pair]))
        inside = [phrase for line in level for phrase in line.phrases if block.holds(phrase)]
        labels = sum(pair[0] in inside for pair in pairs)
        # A column of remarks may hold a colon or two, but a block has a label on most of its lines.
        if labels >= 0.6 * len({round(phrase.y / phrase.height) for phrase in inside}) and all(
            len(pair) == 2 for pair in pairs
        ):
            return [word for phrase in inside for word in phrase.words]
    return []


def _readings(line: TextLine) -> list[Phrase]:
    """Figures that are not the value of a label."""
    values = {pair[-1] for pair in _labelled(line)}
    return [phrase for phrase in line.phrases[1:] if phrase.is_figure and phrase not in values]


def _labelled(line: TextLine) -> list[list[Phrase]]:
    return [
        line.phrases[i : i + 2]
        for i, phrase in enumerate(line.phrases)
        if phrase.words[-1].text.endswith(":")
    ]
