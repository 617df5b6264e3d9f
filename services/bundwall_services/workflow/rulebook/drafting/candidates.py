"""What a reader of statements hands in, and the words that several readers look for."""

from dataclasses import dataclass

from bundwall_services.workflow.inspection.assessment import Disposition
from bundwall_services.workflow.rulebook.drafting.statements import Scope, Statement
from bundwall_services.workflow.rulebook.wording import dispositions_in, pattern

LIFE = pattern(
    r"(?<!design )(?<!service )li(?:fe|ves)\b|RL\b",
    r"(?:time to|will reach) (?:its |the )?(?:retirement|minimum|required|t-?min)",
)
INTERVAL = pattern(
    r"interval|frequency|periodicity|(?:period|time) between"
    r"|between (?:\w+ )?(?:surveys|inspections|examinations|measurements)|due\b"
    r"|re-?(?:inspect|examin|survey)",
    r"next (?:\w+[ -]){0,3}(?:inspection|survey|examination|measurement)",
    r"(?:inspected|surveyed|examined|measured|gauged|repeated)\b",
)
INSPECTION = pattern(r"inspect|survey|examin|thickness (?:measurement|reading|check)")
DECIDING = pattern(r"disposition|recommendation|verdict|outcome|result|decision")
GROWTH = pattern(
    r"growth|grown|go(?:ne|es) up|gain\b|thicker|thicken|negative (?:loss|corrosion)",
    r"(?:increase|rise)s?\b(?! in (?:the )?(?:rate|corrosion|temp))",
    r"(?:above|exceed(?:s|ing)?|(?:higher|greater|more) than) (?:the|its) (?:previous|last|prior|earlier"
    r"|preced"
    r"|predecessor)",
)
UNMEASURED = pattern(
    r"missing (?:\w+ )?(?:reading|measurement)"
    r"|(?:no|without an?|lacks? an?|lacking an?) (?:\w+ )?(?:reading|measurement)",
    r"un(?:measured|read|gauged)"
    r"|(?:not|cannot)(?: be| been)? (?:measured|read|gauged|reached|accessed|taken|obtained)",
    r"(?:readings?|measurements?|points?|locations?|[CT]MLs?) (?:is |are |was |were )?miss(?:ing|ed)"
    r"|inaccessible|missed|skipped|omitted|(?:not |un)available",
)
REQUIRED = (
    r"(?:(?:required|minimum|retirement|retiring|renewal|allowable|rejection"
    r"|limiting)(?: \w+)? (?:thickness|wall|limit)"
    r"|t[ _-]?(?:min|req)\b|MA[W]?T\b|(?:its|the)(?: structural)? minimum\b)"
)


@dataclass(frozen=True)
class Candidate:
    name: str  # Within a section: "cap_y.1".
    statement: Statement
    scope: Scope
    value: float | str | None = None  # None for a rule that only cites its clause.
    score: int = 0
    inclusive: bool = False


Chosen = dict[str, Candidate]  # By the rule's name.


def outcome_of(statement: Statement, own: str = "") -> Disposition | None:
    """The disposition that a statement leads to, by the nearest words that name one."""
    row = statement.quote.rpartition("\n")[2]
    for text in (*statement.labels, own, statement.text, row, statement.headings[0], statement.lead):
        if named := dispositions_in(text):
            by_heading = [d for d in dispositions_in(statement.headings[0]) if d in named]
            if len(by_heading) == 1:
                return by_heading[0]
            # "Repaired or retired" offers a choice, whose milder part is what a short life demands.
            is_choice = "repair" in named and " or " in text and LIFE.search(statement.text)
            return "repair" if is_choice else named[0]
    whole = [] if statement.labels or statement.lead else dispositions_in(statement.clause_text)
    return whole[0] if len(whole) == 1 else None
