"""A document's own number, revision and effective date, from its title block or running header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime

from dateutil import parser as dates

from bundwall.revisions import number_key, revision_key
from bundwall.v1.documents_pb2 import Clause
from bundwall.v1.intake_pb2 import Document
from bundwall_services.retrieval.clauses import VERBATIM, visible_text

_GAP = r"[\s.:#=–—-]*"
_CODE = (
    r"(?-i:(?!(?:API|ASME|ISO|REV|ISSUE|PAGE)\b)(?=[A-Z/._ -]{0,24}\d)"
    r"(?:[A-Z0-9]{1,10}(?:[-/._–][A-Z0-9]{1,10}){1,8}"
    r"|[A-Z]{1,6}(?: [A-Z]{1,6})? ?\d{2,6}(?:[-/.]\d+)*))(?!\w)"
)
_KIND = r"doc(?:ument)?|procedure|standard|specification|spec|sop|instruction|practice|manual|control"
_ID = r"no|nr|num(?:ber)?|id|identifier|ref(?:erence)?|code"
_NUMBER = re.compile(
    rf"(?:\b(?:{_KIND})\b\.? ?(?:(?:{_ID})\b|[:#])|^(?:{_KIND}|{_ID})\b){_GAP}({_CODE}|\d{{3,10}}\b)", re.I
)
_BARE_NUMBER = re.compile(rf"(?<![\w/.-])(?=[\d/._-]*[A-Z])({_CODE})")
_REVISION = re.compile(
    rf"(?:\b(?:rev(?:ision)?|issue|version|ver|edition|amendment)(?![a-z])"
    rf"(?:{_GAP}(?:no|nr|number|level|status|letter|index|code)\b)?{_GAP}(?:v(?=\d))?|\b(?:v|r(?=\d\d?\b)))"
    r"(?-i:(\d{1,3}(?:\.\d{1,2})?[A-Za-z]?|(?<![vVrR])[A-Z]\d{0,2}))(?!\w|[./-]\d)"
    r"|\b(\d{1,2})(?:st|nd|rd|th) (?:edition|issue|revision)",
    re.I,
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?"
    rf"|\d\d?(?:st|nd|rd|th)?(?: of)?[ -]?{_MONTH},?[ -]?\d\d(?:\d\d)?"
    rf"|{_MONTH}(?: \d\d?(?:st|nd|rd|th)?,?)? \d{{4}}"
)
_DATE_LABELS = (  # Best first.
    r"effective|in(?:to)? (?:force|effect)|takes? effect|w\.?e\.?f|(?:valid|applies|applicable) from"
    r"|implement\w+",
    r"issued?|revised|revision|released?|published|approved|dated|^date",
)
_DATES = [
    re.compile(rf"(?:{label})(?: ?(?:date|from|on|as of|since))*{_GAP}({_DATE})(?!\d)", re.I)
    for label in _DATE_LABELS
]
_PHRASE_END = r"(?=[;()]|$|(?-i:\. [A-Z][a-z]|(?<=[\dA-Z]) [A-Z]\w+(?: \w+)?\.?:))"
_REPLACES = re.compile(
    rf"\b(?:supersedes|replaces|cancels|superseding|replacing)\b([^;()]*?){_PHRASE_END}", re.I
)
_ABOUT_OTHERS = re.compile(
    r"\b(?:superseded(?: by| rev| doc| iss| ver)|replaced by|previous|prior|former|last|next|review"
    r"|related|see|formerly|(?:draft )?was issued as"
    r"|references|referenced|refer|parent|template|form|based on|in accordance|per"
    rf"|expir\w+)\b.*?{_PHRASE_END}",
    re.I,
)
_LABEL = re.compile(
    r"(?:(?:doc(?:ument)?|procedure|standard|current|date of|next|last|previous)\.? )?"
    rf"(?:{_KIND}|{_ID}|rev(?:ision)?|issued?|version|edition|effective|valid|in force|date|status|title"
    r"|owner"
    r"|supersedes|replaces|review|page|sheet|custodian|description|prepared|approved"
    r"|author\w*)\b[a-z .:]{0,20}",
    re.I,
)
_REPORT = re.compile(r"\breport (?:no|number|ref|id)\b", re.I)
_SUBJECT = re.compile(
    r"inspect|assess|manage|integrity|thickness|repair|program|manual|examin|authority", re.I
)
_COMPANY = re.compile(
    r"\b(?:company|ltd|limited|inc|plc|gmbh|refinery|terminal|works|chemicals|department)\b", re.I
)
_FRONT_LINES = 80
_MAIL = ("eml", "msg")


@dataclass
class TitleBlock:
    title: str = ""
    number: str = ""
    revision: str = ""
    effective: date | None = None
    replaces: list[str] = field(default_factory=list)  # Other documents' numbers.
    draft: bool = False
    marked_obsolete: bool = False
    cautions: list[str] = field(default_factory=list)


def read_title_block(document: Document, front: Clause) -> TitleBlock:
    """`front` is what stands before the first clause. It outranks the running header."""
    if document.format in (*VERBATIM, *_MAIL):
        # They may name a procedure and its revision, but are never that procedure.
        return TitleBlock(title=front.text.partition("\n")[0][:300] if document.format in _MAIL else "")
    cover, history = _statements(front.text)
    header, _ = _statements(_running_text(document))
    everything = [*cover, *header]
    own = [_ABOUT_OTHERS.sub("", _REPLACES.sub("", statement)) for statement in everything]
    block = TitleBlock(title=_title(cover))
    revisions = [m[1] or m[2] for statement in [*own, *history] if (m := _REVISION.search(statement))]
    block.number = _number(own, bool(revisions))
    if not block.number or any(map(_REPORT.search, everything)):
        return TitleBlock(title=block.title)  # A report only quotes the procedure that it followed.

    block.revision = revisions[0] if revisions else ""
    if not revisions:
        block.cautions.append("It states no revision.")
    elif len({revision_key(revision) for revision in revisions}) > 1:
        block.cautions.append(f"It names revisions {', '.join(dict.fromkeys(revisions))}; the first is used.")
    _read_date([*own, *history], block)
    if front.doubtful:
        block.cautions.append("Its title block was read from a doubtful scan. Compare it with the paper.")
    named = (n for s in everything for m in _REPLACES.finditer(s) for n in _BARE_NUMBER.findall(m[1]))
    block.replaces = [number for number in named if number_key(number) != number_key(block.number)]
    text = "\n".join(everything)
    block.draft = bool(re.search(r"^(?:(?:document )?status\W+draft\b|draft(?: [-–—]|$))", text, re.I | re.M))
    block.marked_obsolete = bool(
        re.search(
            r"(?i:status\W+(?:superseded|obsolete|withdrawn))|\b(?:SUPERSEDED|OBSOLETE|WITHDRAWN)\b", text
        )
    )
    return block


def _running_text(document: Document) -> str:
    lines = (block.line for page in document.pages[:2] for block in page.blocks if block.line.margin)
    return "\n".join(" ".join(map(visible_text, line.cells)) for line in lines)


def _statements(text: str) -> tuple[list[str], list[str]]:
    """Lines, and table cells joined to their labels; and apart, the newest row of a revision history."""
    statements: list[str] = []
    history: list[str] = []
    for part in text.split("\n\n"):
        rows = [
            [cell.strip()[:300] for cell in line.removeprefix("- ").split(" | ")]
            for line in part.split("\n")[:_FRONT_LINES]
        ]
        headed = len(rows) > 1 and len(rows[0]) > 1 and sum(map(_is_label, rows[0])) > len(rows[0]) / 2
        if not headed:
            statements += (statement for row in rows for statement in _along(row))
            continue
        under = [[f"{label}: {cell}" for label, cell in zip(rows[0], row, strict=False)] for row in rows[1:]]
        dated = [
            (revision_key(m[1]), row) for row in under for s in row[:2] if (m := _REVISION.match(s)) and m[1]
        ]
        if dated and not any(map(_NUMBER.search, under[0])):
            history += max(dated)[1]
        else:
            statements += under[0] + [statement for row in rows[2:] for statement in _along(row)]
    return statements, history


def _is_label(cell: str) -> bool:
    return bool(_LABEL.fullmatch(cell)) and not _REVISION.search(cell) and ": " not in cell


def _along(row: list[str]) -> Iterator[str]:
    cells = [cell for cell in row if cell]
    while cells:
        cell = cells.pop(0)
        is_label = _is_label(cell) or (len(row) == 2 and not re.search(r"\d", cell)) or cell.endswith(":")
        yield f"{cell.rstrip(':')}: {cells.pop(0)}" if is_label and cells else cell


def _number(statements: list[str], has_revision: bool) -> str:
    labelled = (m[1] for statement in statements if (m := _NUMBER.search(statement)))
    # With no label, a code is the document's own only in a document that has a revision.
    terse = (statement for statement in statements if len(re.findall(r"\b[a-z]{2,}", statement)) < 7)
    beside_revision_first = sorted(terse, key=lambda statement: not _REVISION.search(statement))
    without_dates = (re.sub(_DATE, "", statement, flags=re.I) for statement in beside_revision_first)
    bare = (m[1] for statement in without_dates if has_revision and (m := _BARE_NUMBER.search(statement)))
    return next(labelled, None) or next(bare, "")


def _read_date(statements: list[str], block: TitleBlock) -> None:
    printed = next((m[1] for label in _DATES for s in statements if (m := label.search(s))), "")
    if not printed:
        block.cautions.append("No effective date was found, so it counts as in force already.")
        return
    try:
        day_first, month_first = (
            dates.parse(
                printed, dayfirst=first and not printed[:4].isdigit(), default=datetime(2000, 1, 1)
            ).date()
            for first in (True, False)
        )
    except ValueError:
        block.cautions.append(f"Its effective date, {printed}, is not a date. It counts as in force already.")
        return
    block.effective = day_first
    if day_first != month_first and max(day_first, month_first) > date.today():
        block.cautions.append(f"Its effective date, {printed}, was read day first, as {day_first:%d %B %Y}.")


def _title(cover: list[str]) -> str:
    labelled = (
        m[1]
        for line in cover
        if (
            m := re.match(
                r"(?:document )?(?:title|subject|(?:\w+ )?(?:standard|procedure)(?=: \D+$)): (.+)", line, re.I
            )
        )
    )
    plain = [
        line
        for line in cover[:8]
        if not re.match(r"(?:\S+ ){0,2}\S+: ", line) and 1 < len(line.split()) <= 16
    ]
    plain = [line for line in plain if not _REVISION.search(line)] or plain
    # "Company: Subject", which looks like a label and its value.
    plain = plain or [line for line in cover[:1] if re.fullmatch(r"\D+: (?:[^\d\s]+ ){3,12}[^\d\s]+", line)]
    # A company's name often stands above the title.
    return next(labelled, None) or min(
        plain, key=lambda line: (not _SUBJECT.search(line), bool(_COMPANY.search(line))), default=""
    )
