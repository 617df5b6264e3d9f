"""What a date is of, judging by its label alone."""

import re

from .dates import without_dates
from .vocabulary import Meanings, meanings

# The first of these that a label means decides what its date is.
_KINDS = (
    ("other", {"calibration", "instrument", "replaced"}),
    ("paperwork", {"paperwork"}),
    ("previous", {"previous", "last"}),
    ("baseline", {"baseline"}),
    ("in_service", {"in_service"}),
    ("original", {"original", "nominal", "new"}),
    ("built", {"built"}),
    ("inspection", {"survey", "current", "measured"}),
    ("paperwork", {"document"}),
    ("in_service", {"service"}),
)


def kind_of(label: str) -> str:
    """One of the kinds above but "original", or "unknown"."""
    text = without_dates(label)
    means = _meant(text.lower(), meanings(text))
    kind = next((kind for kind, words in _KINDS if means & words), "unknown")
    if kind == "original":
        return "baseline" if means & {"survey", "thickness"} else "built"
    of_the_paper = re.search(
        r"(?:report|certificate) date|date of (?:\w+ )?report|\bby\b(?!.*\bon\b)", text.lower()
    )
    if kind == "inspection" and re.match(r"(?:report|certificate) (?:completed|done|finali)", text.lower()):
        return "paperwork"
    return "unknown" if kind == "inspection" and of_the_paper else kind


def _meant(text: str, means: Meanings) -> Meanings:
    """Drops the meanings that the label's other words rule out."""
    is_history = means & {"previous", "last", "in_service", "baseline"}
    if is_history and not re.search(r"next|due|\brev|print|paint|updat|saved|modif", text):
        means -= {"paperwork"}  # "Accepted into service".
    if re.fullmatch(r"ref\w*\.? date\W*", text):
        return frozenset()  # Of whichever survey the author compares with.
    if "survey" not in means:
        return frozenset({"in_service"}) if "first" in text and means & {"in_service", "service"} else means
    if re.search(r"\b(?:start|began|begun|commenced|first day)(?!.?up)", text):
        means -= {"original", "baseline"}  # "Survey start".
    if means & {"in_service", "built"} and not re.search(r"since|from|into|put ", text):
        # An "on-stream inspection" is this survey; a "commissioning survey" is the first one.
        means = means - {"in_service", "built"} | ({"baseline"} if "commission" in text else set())
    return means - {"instrument"} if len(text.split()) > 5 else means
