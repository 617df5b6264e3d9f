"""The trade's words for dispositions, rate methods and service classes."""

import re

from bundwall_services.workflow.inspection.assessment import Disposition, RateMethod


def pattern(*alternatives: str) -> re.Pattern[str]:
    """Any of them, from the start of a word, in either case."""
    return re.compile(rf"(?<!\w)(?:{'|'.join(alternatives)})", re.I)


_DISPOSITIONS: dict[Disposition, re.Pattern[str]] = {
    "remove_from_service": pattern(
        r"(?:remov|withdraw)\w*(?: \w+){0,2} from (?:service|operation|use|duty)",
        r"out of (?:service|operation|use)|off[ -]?line|shut[ -]?down(?<!next shutdown)(?<!next shut-down)",
        r"shut in|retired?\b|retirement(?! (?:thick|limit|wall|date|value))|condemn|withdraw|removal"
        r"|remove\b",
        r"(?:shall|must|may) not (?:be operated|operate|run)|unfit|not fit\b|stop\b|stopped|cease|isolat"
        r"|depressur|unserviceable|decommission|reject",
    ),
    "insufficient_data": pattern(
        r"insufficient|inconclusive|incomplete|indeterminate|not determin|undetermined|inadequate|not enough",
        r"(?:cannot|can not|unable to|not) (?:be )?assess|unassess|data (?:gap|deficien)"
        r"|no (?:verdict|decision)",
    ),
    "repair": pattern(
        r"repair|replace(?:ment)?\b|replaced\b(?! (?:comp|part))|renew(?!al (?:thick|limit|wall))|remedia"
        r"|rectif|refurbish|mend|fix\b"
    ),
    "monitor": pattern(
        r"monitor(?!ing (?:location|point))|watch|surveillance|observation|close follow-up",
        r"(?:enhanced|increased|closer|close) (?:inspection|attention|scrutiny)",
    ),
    "continue": pattern(
        r"continu(?:e|ation)|accept(?:able|ed)?\b|(?<!not )fit for|satisfactory|no (?:further )?action"
        r"|run on",
        r"(?:remains?|stays?|kept|keep|left) in (?:service|operation)|normal (?:service|operation)"
        r"|serviceable|cleared|carr(?:y|ies) on",
    ),
}
_DENIED = re.compile(r"\b(?:no|not|without|never|nor)(?: be| need| require\w*)? $", re.I)

_RATES = r"(?:long|short)[ -]term|LT|ST|LTCR|STCR|two|both|rate (?:and|or) the [\w-]+ rate"
_BOTH_RATES: dict[RateMethod, re.Pattern[str]] = {
    "higher": pattern(
        r"(?:higher|highest|greater|greatest|larger|largest|faster|worse|worst|max(?:imum)?)\b",
        r"m(?:ore|ost) (?:conservative|severe|onerous|pessimistic)|shorter (?:remaining )?life",
    ),
    "mean": pattern(r"mean\b|average"),
}
_NEGATED = re.compile(r"\b(?:not|never|rather than|instead of|no longer)\b[^,;.]*|\baveraging\b[^,;.]*", re.I)
_ONE_RATE = re.compile(
    r"(long|short)[ -]term(?: corrosion)? rate(?: \(\w+\))?(?: alone| only| always)? "
    r"(?:govern|(?:shall|must|is to) (?:always )?(?:govern|be used)|is (?:always )?(?:used|the govern)"
    r"|applies)"
    r"|(?:rate (?:is|shall be)|rate:|use|using|based on|calculated (?:from|with)) (?:always "
    r"|only )?(?:the )?(long|short)[ -]term",
    re.I,
)

_CLASS_WORD = r"(?i:class(?:es)?|categor(?:y|ies)|cat\.|groups?|tiers?|criticality)"
_LABEL = r"(?:[1-9]|I{1,3}|IV|V|[A-F])(?![\w.]\w|\w)(?! (?:years?|months?))"
CLASSES = re.compile(
    rf"{_CLASS_WORD}[ :-]+{_LABEL}(?:(?:, and |, | and | or | ?[/&] ?)(?:{_CLASS_WORD} )?{_LABEL})*"
)
CLASS_HEADING = re.compile(rf"\b{_CLASS_WORD}(?!\w)")
CLASS_CELL = re.compile(_LABEL)


def dispositions_in(text: str) -> list[Disposition]:
    """Gravest first. "Stays in service under monitoring" names monitoring alone."""
    named = [
        disposition
        for disposition, words in _DISPOSITIONS.items()
        if any(not _DENIED.search(text[max(m.start() - 20, 0) : m.start()]) for m in words.finditer(text))
    ]
    if re.search(r"(?:service|operation|continue|accept\w*),? (?:under|with|subject to|but)\b", text, re.I):
        return [disposition for disposition in named if disposition != "continue"] or named
    return named


def rate_method(text: str) -> RateMethod | None:
    """The one method that the words lay down."""
    affirmed = _NEGATED.sub("", text)
    if re.search(rf"\b(?:{_RATES}|rates)\b", affirmed, re.I):
        methods = [method for method, words in _BOTH_RATES.items() if words.search(affirmed)]
        if methods:
            return methods[0] if len(methods) == 1 else None
    terms = {(match[1] or match[2]).lower() for match in _ONE_RATE.finditer(affirmed)}
    return None if len(terms) != 1 else "long_term" if "long" in terms else "short_term"


def classes_in(text: str) -> list[str]:
    """Their labels as printed: "Class I and II" gives I and II."""
    lists = (CLASS_HEADING.sub("", match[0]) for match in CLASSES.finditer(text))
    return [label for listed in lists for label in re.findall(rf"\b{_LABEL}", listed)]
