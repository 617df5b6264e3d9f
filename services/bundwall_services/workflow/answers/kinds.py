"""The kinds of thing that a question asks for, and how to tell that a sentence holds one."""

import re
from typing import NamedTuple

from bundwall_services.workflow.answers.figures import LABELLED, LENGTH, NUMBER, PRESSURE, TEMPERATURE, TIME

_CROSS_REFERENCE = re.compile(r"(?i:clauses?|sections?|table|figure) [\d.]+(?: (?:or|to|and) [\d.]+)?")
_WHAT = r"(?:what|which)(?:['’]s| is| are| was)?(?: the)?(?: [\w-]+){0,2}?"
_POST = (
    r"\b(?:manager|engineer|officer|inspector|supervisor|superintendent|director|head|chief|lead(?:er)?|post"
    r"|technician|examiner|operator|operation|maintenance|contractor|employer|employee|owner|person(?:nel)?"
    r"|team|authority|holder|approver|welder|staff|licensee|manufacturer|department|committee)s?\b"
    r"|(?-i:(?<=[a-z,] )[A-Z][a-z]+|^[A-Z]\w+ [A-Z])|经理|工程师|主任|主管|负责人|部门|[员长]"
)
_PERIOD = (
    rf"{NUMBER}\)?(?:[ -]\w+){{0,2}}?[ -]{TIME}\b|\({TIME}\)|\b(?:every|each|per|once a) {TIME}\b"
    r"|\b(?:annual|year|month|week|dai|hour|quarter)ly|\b(?:half|third|full|for) (?:of )?(?:\w+ ){1,2}life"
    r"|[\d一二两三四五六七八九十半每] ?个?(?:工作日|小时|分钟|[年月周天日班])"
)


class Kind(NamedTuple):
    asked: re.Pattern[str]
    given: re.Pattern[str]


def _kind(asked: str, given: str) -> Kind:
    return Kind(re.compile(rf"(?<![a-z])(?:{asked})(?![a-z])", re.I), re.compile(given, re.I))


KINDS = {  # Of those that start at the same word of a question, the first applies.
    "person": _kind("who|whom|whose|谁", _POST),
    "frequency": _kind(
        r"how (?:often|frequently|regularly|far apart)", rf"{_PERIOD}|\b(?:whenever|periodic)"
    ),
    "period": _kind(
        rf"how (?:long|soon|quick(?:ly)?|promptly)|how (?:many|few) (?:\w+ )?{TIME}|(?:by|until) when"
        r"|how (?:much|little) (?:\w+ )?(?:time|life|longer)|when(?=.*\b(?:due|latest|by\?))"
        rf"|{_WHAT} (?:deadline|interval|period|longest|life|time limit)|多久|多长时间",
        rf"{_PERIOD}|\b(?:until|immediately|forthwith|without delay)\b",
    ),
    "temperature": _kind(rf"how (?:hot|warm|cold)|{_WHAT} (?:temperature|temp|hottest)", TEMPERATURE),
    "pressure": _kind(rf"{_WHAT} pressure(?! (?:vessel|test|rating))", rf"\d ?(?:{PRESSURE}|times|%|x)\b"),
    "length": _kind(
        r"how (?:thick|thin|deep|wide|tall|far (?:from|away|\w+stream))"
        rf"|{_WHAT} (?:thinnest|diameter|size|distance|spacing|depth)",
        rf"{NUMBER}[ -]?(?:{LENGTH})\b|\((?:{LENGTH})\)|\b(?:half|third|quarter)\b|%",
    ),
    "share": _kind(
        rf"{_WHAT} (?:share|percent(?:age)?|proportion|fraction)", r"%|\b(?:per ?cent|half|third|quarter|all)"
    ),
    "number": _kind(
        r"how (?:many|few|much|little|big|small|large|far|fast|slow(?:ly)?|low|old|short)|多少"
        rf"|{_WHAT} (?:limit|maximum|minimum|max|min|lowest|highest|fewest|cap|ceiling|threshold|setpoint)",
        rf"{NUMBER}|\bonce\b|[二两三四五六七八九十百]",
    ),
}


def gives(kind: str, text: str) -> bool:
    """The numbers of clauses, classes and tags are not amounts."""
    return bool(KINDS[kind].given.search(LABELLED.sub(" ", _CROSS_REFERENCE.sub(" ", text))))
