"""Divides a document into sections, and those into the sentences and tables that can be quoted."""

import re
from dataclasses import dataclass, field
from itertools import groupby

from bundwall.v1.documents_pb2 import Clause
from bundwall_services.workflow.answers.statements import Statement
from bundwall_services.workflow.deliverables import Claim
from bundwall_services.workflow.tools.reading import Reading, sentences

_CELLS = " | "
_BRINGS_IN = re.compile(r"(?:\b(?:following|follows|below|shown|table)\b.*|:)$", re.I)
_SHORT_TABLE = 7  # Rows, the headings among them.


@dataclass(frozen=True)
class Passage:
    clause: Clause
    statement: Statement
    opens_clause: bool
    rows: list[list[str]] = field(default_factory=list)  # If it is a table.
    lead: str = ""  # The sentence that brings the table in.

    def claim(self, reading: Reading, heading: str) -> Claim:
        """With its clause's heading, unless that is `heading`, under which it stands already."""
        claim, own = reading.claim(self.clause, self.statement), self.clause.heading
        if own and not heading.endswith(own) and own.lower() not in claim.text.lower()[: len(own) + 4]:
            claim.text = f"{own}: {claim.text}"
        return claim


@dataclass
class Part:
    heading: str
    passages: list[Passage]


def sections(reading: Reading) -> list[Part]:
    parts: list[Part] = []
    last = None
    for clause in reading.outline.clauses:
        top = re.split(r"[.-]", clause.number)[0]
        if not top or top != last:
            heading = f"{top} {clause.heading}".strip() if clause.heading else f"Section {top}" * bool(top)
            parts.append(Part(heading or "Opening", []))
        parts[-1].passages += _passages(clause)
        last = top
    parts = [part for part in parts if part.passages]
    if len(parts) == 1 and parts[0].heading == "Opening":
        parts[0].heading = reading.name
    return parts


def _passages(clause: Clause) -> list[Passage]:
    """A table takes the sentence that brings it in, which says nothing without it."""
    found: list[Passage] = []
    blocks = (groupby(block.splitlines(), lambda line: _CELLS in line) for block in clause.text.split("\n\n"))
    for is_table, group in (group for block in blocks for group in block):
        lines = list(group)
        if not is_table or len(lines) < 2:
            for statement in sentences(Clause(text="\n".join(lines))):
                found.append(Passage(clause, statement, not found))
            continue
        table, lead = _table(lines), ""
        if found and not found[-1].rows and _BRINGS_IN.search(found[-1].statement.text):
            lead = found.pop().statement.text
            table = Statement(f"{lead} {table.text}", f"{lead}\n{table.quote}", is_row=True)
        found.append(Passage(clause, table, not found, [line.split(_CELLS) for line in lines], lead))
    return found


def _table(lines: list[str]) -> Statement:
    """All of a short table, and only the headings of a long one: a few of its rows would mislead."""
    rows = [[cell for cell in map(str.strip, line.split("|")) if cell] for line in lines]
    if len(rows) > _SHORT_TABLE:
        text = f"A table of {len(rows):,} rows, which begins: {', '.join(rows[0])[:400]}."
        return Statement(text, lines[0], is_row=True)
    said = ((": " if len(row) == 2 else ", ").join(cell.rstrip(":") for cell in row) for row in rows)
    return Statement("; ".join(said).removesuffix(".") + ".", "\n".join(lines), is_row=True)
