"""Finds the tags, line numbers and drawing numbers in a question that a person has put in their own words."""

import re

from bundwall.pages import letters
from bundwall_services.workflow.drawings.plant import Plant

_MOST_PARTS = 8  # Of one tag or line number.


def tags_named(plant: Plant, words: str, *, drawings: bool = False) -> list[str]:
    """Those that the plant's sheets have, however they are spaced. The longest spelling wins."""
    known = {key for sheet in plant.sheets for key in (*sheet.tags, *sheet.lines)}
    known |= {letters(sheet.block.number) for sheet in plant.sheets if drawings}
    parts, found, start = [each.strip("?!.,;:()'") for each in re.split(r"[\s,;]+", words)], {}, 0
    while start < len(parts):
        spans = (parts[start : start + length] for length in range(_MOST_PARTS, 0, -1))
        span = next((each for each in spans if letters(" ".join(each)) in known), [])
        text = " ".join(span).strip()
        if re.search(r"\d", text):
            found[letters(text)] = text
        start += len(span) or 1
    return list(found.values())
