"""The fixed plans: one for each kind of request, and recipes for the common free ones."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from bundwall.errors import Denied, InvalidInput
from bundwall.v1.documents_pb2 import StoredDocument
from bundwall_services.workflow.request.planning.conversions import wanted_unit
from bundwall_services.workflow.request.planning.naming import Catalogue, age, not_among
from bundwall_services.workflow.request.planning.sums import known_sum
from bundwall_services.workflow.request.planning.wishes import topic, wanted_formats
from bundwall_services.workflow.request.state import Attachment, PlanStep, Request, Unclear
from bundwall_services.workflow.tools.units import amounts, fits

_PHOTOGRAPH = r"\b(?:describe|what (?:is|do you see|can you see) in|what.s in|looks? like|shown? in)\b"
_PLOT = r"\b(?:plot|chart|graph|visuali[sz]e|trend)"
_SEARCH = r"\b(?:clauses?|passages?|documents?|procedures?|search)\b"
_TABLES = r"\b(?:tables?|spreadsheet|excel|xlsx|workbook)\b"
_TEXT = r"\b(?:say(?:s|ing)?|said|read|ocr|text|transcri\w+|written|dictation|convert|type|write down)\b"


@dataclass(frozen=True)
class Asked:
    """All that a plan is made from."""

    request: Request
    catalogue: Catalogue
    collections: set[str]

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.request.words, re.I))

    @cached_property
    def named(self) -> list[StoredDocument]:
        """The last answer alone comes first, since it may put right what went before."""
        latest = self.catalogue.named(self.request.additions[-1]) if self.request.additions else []
        words = self.request.words
        for attachment in self.request.attachments:
            words = words.replace(attachment.name, "")
        try:
            found = self.catalogue.named(words) or latest
        except Unclear:
            if not (found := latest):
                raise
        if any(document.collection not in self.collections for document in found):
            raise Denied(
                "CLOSED_DOCUMENT",
                "The request names a document that not all of this task's readers may see.",
                "Ask again with --collection and that document's collection.",
            )
        return found

    def documents(self) -> list[StoredDocument]:
        """Also by title, if nothing is attached."""
        latest = [self.request.text, *self.request.additions][-1]
        if not self.request.attachments and (lacking := not_among(self.named, latest)):
            raise Unclear(f"No document {lacking} is stored. Which one is meant?")
        if self.named or self.request.attachments:
            return self.named
        return self.catalogue.titled(self.request.words, self.collections)

    def reads(self, documents: list[StoredDocument]) -> list[PlanStep]:
        stored = [
            PlanStep(tool="read", input=f"documents/{each.id}", label=_name(each)) for each in documents
        ]
        return stored + [self._read(attachment) for attachment in self.request.attachments]

    def writes(self, *otherwise: str) -> list[PlanStep]:
        return [PlanStep(tool=f"write_{name}") for name in wanted_formats(self.request.words) or otherwise]

    def _read(self, attachment: Attachment) -> PlanStep:
        tool = "read" if attachment.medium != "picture" else "describe" if self.says(_PHOTOGRAPH) else "ocr"
        return PlanStep(tool=tool, input=attachment.path, label=attachment.name)


def _inspection(asked: Asked) -> list[PlanStep]:
    if not asked.request.attachments:
        raise _no_file("An inspection needs its thickness report.")
    return [PlanStep(tool="inspect", input=each.path, label=each.name) for each in asked.request.attachments]


def _code(asked: Asked) -> list[PlanStep]:
    if not asked.request.attachments:
        remedy = "Run `bundwall code DIR REQUEST` on its folder, or attach the files and their tests."
        raise InvalidInput("NO_ATTACHMENT", "A change needs the code.", remedy)
    return [PlanStep(tool="change_code")]


def _question(asked: Asked) -> list[PlanStep]:
    """Stored documents are searched, and attached ones are read."""
    among = " ".join(document.id for document in asked.named)
    reads = asked.reads(asked.named) if asked.request.attachments else []
    return [*reads, PlanStep(tool="answer", input=among), *asked.writes()]


def _summary(asked: Asked) -> list[PlanStep]:
    documents = asked.documents()
    if len(documents) > 1 and not asked.named:
        raise Unclear(
            f"Which document: {', '.join(map(_name, documents[:8]))}? Give its number or file name."
        )
    if reads := asked.reads(documents):
        return [*reads, PlanStep(tool="summarise"), *asked.writes("docx")]
    subject = topic(asked.request.words)
    if subject and not asked.request.additions and not re.search(r"\d\d|\bth(?:is|ese)\b", subject):
        return [PlanStep(tool="search", input=subject), *asked.writes("docx")]
    raise Unclear(
        "Which document? Give the number or file name of a stored one, or ask again with it attached."
    )


def _comparison(asked: Asked) -> list[PlanStep]:
    documents = asked.documents()
    if len(documents) == 1 and not asked.request.attachments:
        other = asked.catalogue.counterpart(documents[0])
        documents = [each for each in other if each.collection in asked.collections] + documents
    if len({each.number for each in documents}) == 1:
        documents = sorted(documents, key=age)
    if len(asked.request.attachments) > 2:
        raise InvalidInput("TOO_MANY_FILES", "A comparison takes two documents.", "Attach two.")
    reads = asked.reads(documents if len(asked.request.attachments) < 2 else [])
    if len(reads) != 2:
        raise Unclear("Which two documents? Give numbers and revisions, or file names, of stored ones.")
    return [*reads, PlanStep(tool="compare"), *asked.writes("docx")]


def _data(asked: Asked) -> list[PlanStep]:
    if asked.request.attachments:
        raise InvalidInput(
            "TABLE_NOT_ADDED", "Only stored tables are queried.", "Add the file with `bundwall data add`."
        )
    return [PlanStep(tool="query_data", input=" ".join(wanted_formats(asked.request.words)))]


def _drawing(asked: Asked) -> list[PlanStep]:
    ways = [way for way, cue in _WAYS.items() if asked.says(cue)]
    tool = next(
        (tool for tool, cue in _ON_A_DRAWING.items() if asked.says(cue)), "trace" if ways else "list_symbols"
    )
    if not asked.says(r"\d") and (tool in ("trace", "isolate") or not asked.request.attachments):
        raise Unclear("Which tag, line or drawing? Give it as it is printed, such as P-101A.")
    return [PlanStep(tool=tool, input=" and ".join(ways or _WAYS) * (tool == "trace")), *asked.writes()]


def _other(asked: Asked) -> list[PlanStep]:
    """Empty if no recipe fits, so that the model plans it. It also writes a step marked `by_model`."""
    programs = [each for each in asked.request.attachments if each.name.endswith(".py")]
    if programs and asked.says(r"\b(?:pytest|tests)\b"):
        return [PlanStep(tool="run_tests"), *asked.writes()]
    if len(programs) == 1 and asked.says(r"\b(?:runs?|execute|output|print)\b"):
        return [PlanStep(tool="run_code", input=programs[0].name), *asked.writes()]
    if asked.says(r"\b(?:script|python|program)\b"):
        return [PlanStep(tool="run_code", by_model=True), *asked.writes()]
    reads = asked.reads(asked.named)
    if not reads and (step := _sum(asked.request)):
        return [step, *asked.writes()]
    if not reads and any(amount.unit for amount in amounts(asked.request.words)) and not asked.says(_SEARCH):
        return [PlanStep(tool="calculate", by_model=True), *asked.writes()]
    tool = next((tool for tool, cue in _ON_A_FILE.items() if asked.says(cue)), "")
    if tool and reads:
        return [*reads, PlanStep(tool=tool), *(asked.writes("xlsx") if tool == "tables" else asked.writes())]
    if tool and asked.says(r"\b(?:this|these|attached)\b"):
        raise _no_file("The request speaks of a file, but none came with it.")
    return []


def _sum(request: Request) -> PlanStep | None:
    """An answer may give a missing figure, all of them again, or the whole sum."""
    answer = request.additions[-1] if request.additions else ""
    if (amounts(answer)[1:] or wanted_unit(answer)) and (step := known_sum(answer)):
        return step
    asked, given = amounts(request.text), amounts(answer)
    units = [each.unit for each in (*asked, *given) if each.unit]
    if len(asked) == len(given) == 1 and len(units) == 2 and fits(*units) and wanted_unit(request.text):
        return known_sum(request.text.replace(asked[0].text, answer))
    try:
        return known_sum(request.words)
    except Unclear:
        if not request.additions:
            raise
        return known_sum(re.sub(r"\d", "", request.text) + "; " + request.additions[-1])


_WAYS = {
    "upstream": r"up-?stream|what (?:feeds|supplies)|comes? from",
    "downstream": r"down-?stream|does .* (?:feed|go|lead)",
}
_ON_A_DRAWING = {
    "isolate": r"isolat|\b(?:close[ds]?|shut|block(?:ed)? in|lock(?:ed)? ?out|out of service)\b",
    "compare_drawings": r"compar|differ|change[ds]",
    "trace": r"\b(?:trace|path|between|connect|bypass)",
}
_ON_A_FILE = {"plot": _PLOT, "tables": _TABLES, "quote": f"{_TEXT}|{_PHOTOGRAPH}"}
PLANS: dict[str, Callable[[Asked], list[PlanStep]]] = {
    "inspection": _inspection,
    "question": _question,
    "summary": _summary,
    "comparison": _comparison,
    "guide": lambda asked: [PlanStep(tool="guide")],
    "code": _code,
    "data": _data,
    "drawing": _drawing,
    "other": _other,
}


def fixed_plan(asked: Asked) -> list[PlanStep]:
    return PLANS[asked.request.kind](asked)


def _name(document: StoredDocument) -> str:
    return f"{document.number} Rev {document.revision}" if document.revision else document.name


def _no_file(message: str) -> InvalidInput:
    return InvalidInput("NO_ATTACHMENT", message, "Ask again with the file attached (--attach FILE).")
