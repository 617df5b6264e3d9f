"""The parts of a sentence that must be exactly right: numbers, units, tags and classes."""

import re
from dataclasses import dataclass

from bundwall.stems import stem
from bundwall_services.workflow.count_words import NUMBER_WORDS

_COUNTS = "|".join([*NUMBER_WORDS, "hundred|thousand|million|half|third|quarter|twice|double"])
NUMBER = rf"(?:\d+(?:[.,/]\d+)*|\b(?:{_COUNTS})\b)"
TIME = r"(?:year|yr|month|week|day|hour|hr|minute|min|second|shift|centur(?:y|ie)|decade)s?"
LENGTH = r"mm|cm|m|km|ft|in\.|inch(?:es)?|f[eo]{2}t|miles?|mils?|(?:milli|centi|kilo)?met(?:re|er)s?|microns?"
PRESSURE = r"m?bar[ga]?|psi[ga]?|[km]?pa"
TEMPERATURE = r"[°º] ?[cf]|℃|degrees?|deg ?[cf]"
_UNIT = rf"(?:{TIME}|{LENGTH}|{PRESSURE}|{TEMPERATURE}|per ?cent|ppm|kg|lbs?|nm|rpm|k?hz|k[wv])\b|%"
_FIGURE = re.compile(
    rf"\b[A-Z]{{1,5}}(?:-[A-Z]+)*-?\d[\w-]*|(?i:{NUMBER}|(?:\b|(?<=\d)){_UNIT}|{TEMPERATURE})"
)
AMOUNT = re.compile(rf"{NUMBER}(?: ?(?:{_UNIT}))?", re.I)

_LABELS = "class|category|group|grade|zone|level|type|schedule|tier|priority|stage|phase|train|unit"
_VALUE = r"(?:\d{1,4}[A-Z]?|I{1,3}|IV|[A-H]|one|two|three|four)\b"
LABELLED = re.compile(
    rf"\b(?P<name>(?i:{_LABELS}))(?:e?s)?:? (?P<values>{_VALUE}(?:(?:, | and | or |/){_VALUE})*)(?![.,]\d)"
    r"|\b(?P<prefix>[A-Za-z]{1,4}(?=[-_]\d\d)|[A-Z]{1,4}(?= ?\d{3}))[-_ ]?(?P<number>\d{2,5}[A-Za-z]?)\b"
)
_SPELLED = dict(zip(["I", "II", "III", "IV", "one", "two", "three", "four"], "12341234", strict=True))


def figures(text: str) -> list[str]:
    """Numbers, units and tags, in order."""
    return [stem(found[0].replace(" ", "")) for found in _FIGURE.finditer(text)]


@dataclass(frozen=True)
class Label:
    """One of a series, such as Class 2 or PT-1087. Its neighbours in the series are no answer."""

    series: str
    value: str


def labels(text: str) -> dict[Label, tuple[int, int]]:
    """Each with where it stands."""
    found = {}
    for match in LABELLED.finditer(text):
        series = (match["name"] or match["prefix"]).lower()
        for value in re.findall(_VALUE, match["values"]) if match["name"] else [match["number"]]:
            found[Label(series, _SPELLED.get(value, value.upper()))] = match.span()
    return found
