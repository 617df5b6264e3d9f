"""How procedures word their orders, warnings and headings."""

import re
from importlib.resources import files
from typing import Literal

Role = Literal["steps", "about", "warnings", "rule_out", "contacts", "other"]
VERBS = frozenset((files(__package__) / "verbs.txt").read_text(encoding="utf-8").split())
WARNING = re.compile(
    r"\W{0,4}(?:(?:WARNING|CAUTION|DANGER|IMPORTANT)S?\b"
    r"|(?i:warning|caution|danger|important)(?:\s*[:!\]–—]|\s+-|\.\s|$)|(?i:hazard|attention)\s*[:!])|⚠"
)
NOTE = re.compile(r"\W{0,4}(?:NOTE\b(?! (?:THE|the)\b)|(?i:note|notice)(?: \d)?(?:\s*[:–—]|\s+-|$))")
TELEPHONE = re.compile(
    r"\b(?:ext(?:ension|n)?|tel(?:ephone)?|phone|dial|channel|call|ring|emergency number)\b"
    r"[^\d\n]{0,12}(?<![\w-])\+?\d",
    re.I,
)
_BEFORE_THE_VERB = re.compile(
    r"(?:(?:if|when|once|after|before|while|with|on|at|from|in|using|for|as)\b[^,]{1,160},\s*"
    r"|[\w ]{2,25}:\s+)?"
    r"(?:(?:then|now|next|first|always|only|\w+ly),? )*",
    re.I,
)
_FIRST_WORD = re.compile(r"[A-Za-z'’-]+(?= |$|[.:,])(?! (?:of|is|are|was|has|shall|should|must|may)\b)")
_ROLES: dict[Role, str] = {
    "rule_out": r"(?:\w+ ){0,2}rule out|(?:possible|probable|likely|common) causes?|causes|look-?alikes",
    "contacts": r"(?:\w+ )?contacts?(?: \w+)?|whom? to (?:call|contact|tell)|(?:\w+ ){1,2}numbers|escalation",
    "about": r"purpose|scope|objectives?|applica(?:tion|bility)|introduction|overview|summary|description"
    r"|when (?:to use|this applies)(?: \w+){0,2}|use when|symptoms?|signs|indications?|triggers?|recognition"
    r"|(?:entry|initiating) conditions?|background",
    "warnings": r"(?:\w+ )?(?:precautions?|hazards?|warnings?|cautions?)|(?:health and )?safety(?: \w+)?"
    r"|pre-?requisites?|limitations|ppe|(?:personal )?protective equipment|initial conditions",
    "other": r"references?|related \w+|definitions?|abbreviations|responsibilit(?:y|ies)|roles|records?"
    r"|(?:revision|change|document) (?:history|log|record|control)|(?:table of )?contents|approvals?"
    r"|distribution|training|(?:tools|equipment|materials)(?: required| needed)?|bibliography",
    "steps": r"(?:(?:immediate|initial|first|subsequent|further|follow-?up|operator|emergency|required|final"
    r"|operating|detailed|work|response) ){0,2}(?:actions?|steps|procedures?|instructions?|response|checks)"
    r"|method|sequence|checklist|what to do(?: \w+)?|treatment|preparations?|before you (?:start|begin)"
    r"|follow[- ]?up|recovery|restoration|completion|close[- ]?out|after(?:wards|care| the \w+)"
    r"|return to (?:normal|service)|notifications?|reporting|(?:phase|stage) \w+\b.*|if .*",
}


def is_order(text: str) -> bool:
    lead = _BEFORE_THE_VERB.match(text)
    words = (_FIRST_WORD.match(text, start) for start in (0, lead.end() if lead else 0))
    return any(word and word[0].lower().replace("’", "'") in VERBS for word in words)


def role_of(heading: str) -> Role | None:
    """None for a heading that names a subject of its own, such as "Burns"."""
    whole = re.sub(r"\([^()]*\)", "", heading).strip(" :.").lower()
    first = re.split(r" (?:and|&|or) |/|, ", whole)[0].strip()
    return next(
        (role for text in (whole, first) for role, words in _ROLES.items() if re.fullmatch(words, text)), None
    )
