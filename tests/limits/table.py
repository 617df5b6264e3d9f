"""docs/limits.md as data, so that the trials go past the limits that a reader is told."""

import re
from pathlib import Path

PAGE = Path(__file__).parents[2] / "docs/limits.md"
_UNITS = {"MB": 10**6, "MiB": 2**20, "kB": 1000, "megapixels": 10**6}


def _figures(value):
    found = re.findall(r"(\d[\d,]*\d|\d) ?(\w*)", value)
    return [int(figure.replace(",", "")) * _UNITS.get(unit, 1) for figure, unit in found]


_ROWS = [
    [cell.strip() for cell in re.sub(r"\[(.*?)\]\(.*?\)", r"\1", line).split("|")[1:-1]]
    for line in PAGE.read_text().partition("\n## ")[0].splitlines()
    if re.match(r"\| [^*|]+\|[^|]*\d", line)
]
# Sizes are in bytes.
LIMITS = {name: _figures(value) for name, value, _ in _ROWS}
REASONS = {name: re.findall(r"`(\w+)`", past) for name, _, past in _ROWS}


def row(opening):
    """The one row that is named so, or whose name starts so."""
    (name,) = [opening] if opening in LIMITS else [name for name in LIMITS if name.startswith(opening)]
    return name
