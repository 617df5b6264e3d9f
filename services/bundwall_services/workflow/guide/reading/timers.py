"""A step's waiting time, time limit or interval."""

import re

from bundwall.v1.guides_pb2 import GuideTimer
from bundwall_services.workflow.count_words import NUMBER_WORDS

_FIGURES: dict[str, float] = {word: number for word, number in NUMBER_WORDS.items() if number}
_FIGURES |= {"a": 1, "an": 1, "half an": 0.5, "twenty-five": 25, "forty-five": 45}
_SECONDS = {"s": 1, "m": 60, "h": 3600}
_PERIOD = re.compile(
    r"\b(?:(?P<within>within|(?:for )?(?:no|not) (?:more|longer) than|for (?:up to|at most))|(?P<every>every)"
    r"|wait(?: for)?|for|after|allow|hold)"
    r"(?: (?:at least|a (?:minimum of|full|further)|another|about|approx(?:imately|\.)?))? "
    rf"(?P<figure>\d{{1,4}}(?:[.,]\d{{1,2}})?|{'|'.join(_FIGURES)})(?: \(\d+\))?(?: ?(?:to|-|–) ?\d{{1,4}})?"
    r" ?(?P<unit>s|secs?|seconds?|mins?|minutes?|h|hrs?|hours?)\b"
    r"(?:(?: and)? (?P<more>\d{1,2}) ?(?P<lesser>secs?|seconds?|mins?|minutes?)\b)?",
    re.I,
)


def read_timer(text: str) -> GuideTimer | None:
    """Of a range, the shorter time. One that is only part of a condition is no timer."""
    for sentence in re.split(r"(?<=[.?!])(?<!approx\.)\s+|\n", text):
        order = re.sub(r"(?i)^(?:if|when)\b[^,]*,|\b(?:if|unless|(?:not|never) wait)\b.*", "", sentence)
        if found := _PERIOD.search(order):
            figure = _FIGURES.get(found["figure"].lower()) or float(found["figure"].replace(",", "."))
            kind = "within" if found["within"] else "every" if found["every"] else "wait"
            seconds = round(figure * _SECONDS[found["unit"][0].lower()])
            seconds += int(found["more"]) * _SECONDS[found["lesser"][0].lower()] if found["more"] else 0
            return GuideTimer(kind=kind, seconds=seconds, words=found[0]) if seconds else None
    return None
