"""Cuts procedures into statements (sentences, list items, table cells) that can each be read alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from bundwall.v1.documents_pb2 import Clause, DocumentText
from bundwall_services.workflow.inspection.report import EquipmentType
from bundwall_services.workflow.rulebook.checks import clause_name
from bundwall_services.workflow.rulebook.drafting.posts import posts_in
from bundwall_services.workflow.rulebook.quantities import quantities
from bundwall_services.workflow.rulebook.tables import SEPARATOR, spelled_out
from bundwall_services.workflow.rulebook.wording import pattern

Scope = frozenset[EquipmentType]
BOTH: Scope = frozenset({"piping", "vessel"})
_EQUIPMENT: dict[EquipmentType, re.Pattern[str]] = {
    "piping": pattern(
        r"piping|pipework|injection point|pipes?\b|circuits?\b|(?<!on-)(?<!off-)lines?\b(?! manager)"
    ),
    "vessel": pattern(r"vessels?\b|drums?\b|reactors?\b|exchangers?\b"),
}
_OTHER_EQUIPMENT = pattern(
    r"tanks?\b(?! farm)|relief (?:valve|device)|safety valve|heaters?\b|boilers?\b|pipelines?\b|hoses?\b",
    r"cranes?\b|lifting|pumps?\b|compressors?\b|scaffold|electrical",
)
_HISTORY = pattern(
    r"(?:revision|change|amendment|document|issue) (?:history|record|log)"
    r"|(?:record|summary) of (?:change|revision|amend)",
    r"changes (?:in|from|since)|what (?:has )?changed|examples?\b",
)
_PAST = pattern(r"(?:previously|formerly|used to|under (?:rev|issue)|for example|e\.g\.)")
_SENTENCE_END = re.compile(r"(?<!\bNo)(?<!\bRev)(?<!\be\.g)(?<!\bi\.e)(?<!\bCat)\.\s+(?=[A-Z(])|;\s+")
_ITEM = re.compile(r"[-•●▪–*·]\s+|\(?(?:[a-z]|[ivx]{1,4}|\d{1,2})[.)]\s+")
# Openings that make sense only after the sentence before.
_LEANS_BACK = pattern(
    r"the (?:larger|higher|greater|worse|faster|more \w+)(?: value| one| figure| of (?:the two|these|them))?"
    r" (?:govern|is|shall|must|appl)",
    r"whichever|if not\b|(?:this also|the same) applies"
    r"|for [\w ]{3,30},? (?:it|this|the (?:figure|limit|maximum|cap|period)) is",
)
_LONGEST = 1200  # Characters. Anything longer is no sentence.


@dataclass(frozen=True, eq=False)
class Statement:
    document: str
    revision: str
    clause: str
    quote: str = ""
    text: str = ""  # For a table's cell: the row's labels, the column's heading, then the cell.
    lead: str = ""  # What introduces the list, table or half-sentence that it belongs to.
    headings: tuple[str, ...] = ()  # Its clause's first, then outwards.
    scope: Scope = BOTH
    outer_scope: Scope = BOTH  # Its clause's.
    clause_text: str = field(default="", repr=False)
    column: str = ""
    cell: str = ""
    labels: tuple[str, ...] = ()  # The cells of its row that hold no figure or post.
    doubtful: bool = False

    @property
    def context(self) -> str:
        """With all that frames it but the outer headings."""
        return f"{self.headings[0]}. {self.lead} {self.text}"

    @property
    def citation(self) -> dict[str, str]:
        return {
            "document": self.document,
            "revision": self.revision,
            "clause": self.clause,
            "quote": self.quote,
        }


def equipment_in(text: str) -> Scope:
    return frozenset(equipment for equipment, words in _EQUIPMENT.items() if words.search(text))


def statements_of(procedure: DocumentText) -> Iterator[Statement]:
    """Only those that can bear on piping or vessels."""
    document = procedure.document
    body = " ".join(clause.text for clause in procedure.clauses)
    outermost = _narrow(BOTH, document.title)
    if outermost == BOTH and not equipment_in(document.title):
        outermost = equipment_in(body) or _narrow(BOTH, body)
    by_number = {clause.number.removesuffix(".0"): clause.heading for clause in procedure.clauses}
    for clause in procedure.clauses:
        parents = [
            clause.number[: dot.start()] for dot in re.finditer(r"[.-]|(?<=[A-Z])(?=\d)", clause.number)
        ]
        headings = (clause.heading, *(by_number.get(parent, "") for parent in reversed(parents)))
        if not clause_name(clause) or any(map(_HISTORY.search, headings)):
            continue
        scope = outermost
        for heading in reversed(headings):
            scope = _narrow(scope, heading)
        frame = Statement(
            document.number,
            document.revision,
            clause_name(clause),
            headings=headings,
            clause_text=clause.text[:_LONGEST],
            doubtful=clause.doubtful,
        )
        for statement in _cut(clause, frame):
            own = _narrow(
                scope if equipment_in(statement.text) else _narrow(scope, statement.lead), statement.text
            )
            if own and len(statement.text) <= _LONGEST and not _PAST.match(statement.text):
                yield replace(statement, scope=own, outer_scope=scope)


def _narrow(scope: Scope, text: str) -> Scope:
    named = equipment_in(text)
    return scope & named if named or _OTHER_EQUIPMENT.search(text) else scope


def _cut(clause: Clause, frame: Statement) -> Iterator[Statement]:
    lead = ""
    for part in (clause.text or clause.heading).split("\n\n"):
        lines = part.splitlines()
        if len(lines) > 1 and all(SEPARATOR in line for line in lines):
            yield from _cells(lines, replace(frame, lead=lead))
            continue
        opening = ""
        for line in lines:
            item = _ITEM.match(line)
            for statement in _sentences(line[item.end() :] if item else line, replace(frame, lead=opening)):
                lead = statement.text
                yield statement
            if line.endswith(":") or not (item or opening):
                opening = lead if line.endswith(":") or _ITEM.match(lines[-1]) else ""


def _sentences(line: str, frame: Statement) -> Iterator[Statement]:
    start, earlier, opening = 0, 0, ""
    for end in [*_SENTENCE_END.finditer(line), None]:
        text = line[start : end.start() + end[0].startswith(".") if end else None].strip()
        if _LEANS_BACK.match(text) and start:
            before = line[earlier:start]
            yield replace(frame, quote=before + text, text=text, lead=f"{frame.lead} {before}".strip())
        elif text:
            yield replace(frame, quote=text, text=text, lead=frame.lead or opening)
        # What stands before a colon introduces every part of a list divided by semicolons.
        opening = (opening or text.rpartition(":")[0] or text) if end and end[0].startswith(";") else ""
        earlier, start = start, end.end() if end else start


def _cells(lines: list[str], frame: Statement) -> Iterator[Statement]:
    """A statement for each cell with a figure or a post; for a row with neither, one for the row."""
    heading = lines[0]
    headed = not (quantities(heading) or posts_in(heading))
    for line in lines[headed:]:
        row = spelled_out(heading if headed else "", line)
        valued = [(column, cell) for column, cell in row if quantities(cell) or posts_in(cell)]
        labels = tuple(cell for column, cell in row if cell and (column, cell) not in valued)
        quote = f"{heading}\n{line}" if headed else line
        for column, cell in valued or [("", "")]:
            text = f"{', '.join(labels)}, {column}: {cell}" if cell else ", ".join(labels)
            yield replace(frame, quote=quote, text=text, column=column, cell=cell, labels=labels)
