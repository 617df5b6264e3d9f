"""The parts of a sentence that must be exactly right, and the kinds of thing that a question asks for."""

import re
from dataclasses import dataclass

from bundwall.stems import stem

_COUNTS = (
    "zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|"
    "seventeen|eighteen|nineteen|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|"
    "million|half|third|quarter|twice|double"
)
_NUMBER = rf"(?:\d+(?:[.,/]\d+)*|\b(?:{_COUNTS})\b)"
_TIME = r"(?:year|yr|month|week|day|hour|hr|minute|min|second|shift|centur(?:y|ie)|decade)s?"
_LENGTH = (
    r"mm|cm|m|km|ft|in\.|inch(?:es)?|f[eo]{2}t|miles?|mils?|(?:milli|centi|kilo)?met(?:re|er)s?|microns?"
)
_PRESSURE = r"m?bar[ga]?|psi[ga]?|[km]?pa"
_TEMPERATURE = r"[°º] ?[cf]|degrees?|deg ?[cf]"
_UNIT = rf"(?:{_TIME}|{_LENGTH}|{_PRESSURE}|{_TEMPERATURE}|per ?cent|ppm|kg|lbs?|nm|rpm|k?hz|k[wv])\b|%"
_POSTS = (
    "manager|engineer|officer|inspector|supervisor|superintendent|director|head|chief|lead(?:er)?|post|"
    "technician|examiner|operator|operation|maintenance|contractor|employer|employee|owner|person(?:nel)?|"
    "team|authority|holder|approver|welder|staff|licensee|manufacturer|department|committee"
)
_FIGURE = re.compile(
    rf"\b[A-Z]{{1,5}}(?:-[A-Z]+)*-?\d[\w-]*|(?i:{_NUMBER}|(?:\b|(?<=\d)){_UNIT}|{_TEMPERATURE})"
)
_CROSS_REFERENCE = re.compile(r"(?i:clauses?|sections?|table|figure) [\d.]+(?: (?:or|to|and) [\d.]+)?")

_LABELS = "class|category|group|grade|zone|level|type|schedule|tier|priority|stage|phase|train|unit"
_VALUE = r"(?:\d{1,4}[A-Z]?|I{1,3}|IV|[A-H])\b"
_LABELLED = re.compile(
    rf"\b(?P<name>(?i:{_LABELS}))(?:e?s)?:? (?P<values>{_VALUE}(?:(?:, | and | or |/){_VALUE})*)(?![.,]\d)"
    r"|\b(?P<prefix>[A-Z]{1,4})[-_]?(?P<number>\d{3,5}[A-Z]?)\b"
)
_ROMAN = {"I": "1", "II": "2", "III": "3", "IV": "4"}


@dataclass(frozen=True)
class Kind:
    asked: re.Pattern[str]
    given: re.Pattern[str]


def _kind(asked: str, given: str) -> Kind:
    return Kind(re.compile(rf"\b(?:{asked})\b", re.I), re.compile(given, re.I))


_WHAT = r"(?:what|which)(?:['’]s| is| are)?(?: the)?(?: [\w-]+){0,2}?"
_PERIOD = rf"{_NUMBER}\)?(?:[ -]\w+){{0,2}}?[ -]{_TIME}\b|\({_TIME}\)|\b(?:every|each|per|once a) {_TIME}\b"
_PERIOD += (
    r"|\b(?:annual|year|month|week|dai|hour|quarter)ly|\b(?:half|third|full|for) (?:of )?(?:\w+ ){1,2}life"
)
KINDS = {  # The first that fits a question applies.
    "person": _kind("who|whom|whose", rf"\b(?:{_POSTS})s?\b|(?-i:(?<=[a-z,] )[A-Z][a-z]+|^[A-Z]\w+ [A-Z])"),
    "frequency": _kind(
        r"how (?:often|frequently|regularly|far apart)", rf"{_PERIOD}|\b(?:whenever|periodic)"
    ),
    "period": _kind(
        rf"how (?:long|soon|quickly|promptly)|how (?:many|few) (?:\w+ )?{_TIME}|how (?:much|little) (?:\w+ )?"
        rf"(?:time|life)|(?:by|until) when|{_WHAT} (?:deadline|interval|period|longest|life|time limit)",
        rf"{_PERIOD}|\b(?:until|immediately|forthwith|without delay)\b",
    ),
    "temperature": _kind(rf"how (?:hot|warm|cold)|{_WHAT} (?:temperature|temp|hottest)", _TEMPERATURE),
    "pressure": _kind(rf"{_WHAT} pressure(?! (?:vessel|test|rating))", rf"\d ?(?:{_PRESSURE}|times|%|x)\b"),
    "length": _kind(
        rf"how (?:thick|thin|deep|wide|high|tall)|{_WHAT} (?:thinnest|diameter|size|distance|spacing|depth)",
        rf"{_NUMBER}[ -]?(?:{_LENGTH})\b|\((?:{_LENGTH})\)|\b(?:half|third|quarter)\b|%",
    ),
    "share": _kind(
        rf"{_WHAT} (?:share|percent(?:age)?|proportion|fraction)", r"%|\b(?:per ?cent|half|third|quarter|all)"
    ),
    "number": _kind(
        r"how (?:many|few|much|little|big|small|large|far|fast|slow(?:ly)?|low|old|short)"
        rf"|{_WHAT} (?:limit|maximum|minimum|max|min|lowest|highest|fewest|cap|ceiling|threshold|setpoint)",
        _NUMBER,
    ),
}


def gives(kind: str, text: str) -> bool:
    """Whether the text holds such a thing. The numbers of clauses, classes and tags are not amounts."""
    return bool(KINDS[kind].given.search(_LABELLED.sub(" ", _CROSS_REFERENCE.sub(" ", text))))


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
    for match in _LABELLED.finditer(text):
        for value in re.findall(_VALUE, match["values"]) if match["name"] else [match["number"]]:
            found[Label((match["name"] or match["prefix"]).lower(), _ROMAN.get(value, value))] = match.span()
    return found
