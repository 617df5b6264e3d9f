"""Reads what must be done after a disposition or a finding, by whom and by when."""

import re
from collections.abc import Iterator, Mapping

from bundwall_services.workflow.rulebook.drafting.candidates import REQUIRED
from bundwall_services.workflow.rulebook.drafting.posts import posts_in
from bundwall_services.workflow.rulebook.drafting.statements import Statement
from bundwall_services.workflow.rulebook.model import Duty, Occasion
from bundwall_services.workflow.rulebook.quantities import quantities
from bundwall_services.workflow.rulebook.wording import dispositions_in, pattern

_LEADS_PERIOD = re.compile(r"\b(?:within|inside|(?:no|not) later than|every|before) $", re.I)
_IS_A_LIFE = re.compile(rf"\breach\w* (?:its |their |the )?{REQUIRED}\w* $", re.I)  # So no deadline.
_OF_LIFE = re.compile(r"(?: of)?(?: \w+){1,3}? life(?: has \w+| is \w+)?")
_OTHER_DEADLINE = pattern(
    r"immediately|at once|without delay|forthwith|the same (?:shift|day)",
    r"(?:at|by|before) the (?:next|end of the) (?:planned )?(?:turnaround|shutdown|outage|shift)",
)
_DEMAND = pattern(
    r"(?:reported|referred|added|escalated) (?:to|for)|(?:be|is) (?:told|informed|notified|asked)"
    r"|notif(?:y|ies)",
    r"(?:shall|must|may) not be (?:restarted|returned|approved)|(?:stays|remains?) isolated|work list"
    r"|watch list",
)
_AFTER = re.compile(
    r"^(?:after|following|on|upon|once|where|when|for)\b[^,]{0,80}(?:disposition|decision|outcome"
    r"|verdict)[^,]{0,40},",
    re.I,
)
_WITHDRAWN = pattern(
    r"(?:equipment|items?|plant|lines?|vessels?) (?:that has been |that was )?(?:removed|withdrawn"
    r"|taken out|retired|shut down)"
)
_DAMAGE = pattern(r"(?:crack|pit|leak|blister).*(?:referred|fitness-for-service|fitness for service|FFS)")
_DEPARTMENT = re.compile(
    r"\b(?:Maintenance|Operations|Inspection|Engineering|Production"
    r"|Integrity)(?= (?:shall|must|will) (?!be\b))"
)
_ACTS = re.compile(r" (?:(?:shall|must|will|is to) (?!be\b)|has |is asked|\w+s\b(?<! is))")


def read_duties(statements: list[Statement], defines: Mapping[Statement, Occasion]) -> Iterator[Duty]:
    """A sentence follows from the disposition or finding that its clause last defined."""
    occasion: Occasion | None = None
    place, quoted = ("", ""), set()
    for statement in statements:
        if place != (statement.document, statement.clause) or "\n" in statement.quote:
            place, occasion = (statement.document, statement.clause), None
        occasion = defines.get(statement) or _stated_occasion(statement.text) or occasion
        deadline = _deadline(statement.quote)
        if occasion and (deadline or _DEMAND.search(statement.text)) and statement.quote not in quoted:
            quoted.add(statement.quote)
            yield Duty(**statement.citation, when=occasion, owner=_owner(statement.quote), deadline=deadline)


def _stated_occasion(text: str) -> Occasion | None:
    if (opening := _AFTER.match(text)) and len(named := dispositions_in(opening[0])) == 1:
        return named[0]
    if _WITHDRAWN.match(text):
        return "remove_from_service"
    return "damage" if _DAMAGE.search(text) else None


def _deadline(text: str) -> str:
    for quantity in quantities(text):
        lead = _LEADS_PERIOD.search(text[: quantity.start])
        if lead and not _IS_A_LIFE.search(text[: lead.start()]):
            of_life = _OF_LIFE.match(text, quantity.end)
            if quantity.kind == "years" or of_life:
                end = of_life.end() if of_life and quantity.kind != "years" else quantity.end
                return text[lead.start() : end]
    other = _OTHER_DEADLINE.search(text)
    return other[0] if other else ""


def _owner(text: str) -> str:
    """Whoever acts. Someone who is only to be told owns nothing."""
    for post in posts_in(text):
        if _ACTS.match(text, post.end) or text[: post.start].endswith(("by the ", "by ")):
            return post.name
    department = _DEPARTMENT.search(text)
    return department[0] if department else ""
