"""What guides read from the retrieval service, as the user of the current call."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import grpc

from bundwall.errors import TimedOut, Unavailable
from bundwall.instructions import is_instruction
from bundwall.pages import letters, page_cells
from bundwall.runtime.paging import all_pages
from bundwall.v1.documents_pb2 import ListDocumentsRequest, StoredDocument
from bundwall.v1.documents_pb2_grpc import DocumentsStub
from bundwall.v1.evidence_pb2 import Evidence
from bundwall.v1.guides_pb2 import Guide, GuideProcedure, GuideQuote, GuideStep
from bundwall.v1.intake_pb2 import Page
from bundwall.v1.pages_pb2 import PageRequest
from bundwall.v1.pages_pb2_grpc import DocumentPagesStub
from bundwall.v1.search_pb2 import Hit, ListQuarantineRequest, SearchRequest, SearchResponse
from bundwall.v1.search_pb2_grpc import QuarantineStub, SearchStub
from bundwall_services.workflow.guide.reading import Routine, read_routines
from bundwall_services.workflow.guide.reading.paragraphs import UNSEEN
from bundwall_services.workflow.guide.reading.wording import TELEPHONE

TAG = re.compile(r"\b(?:\d{1,3}-)?[A-Z]{1,4}-?\d{2,5}[A-Z]?\b")
QUARANTINED = "Its passage is in quarantine, as it may hold planted text. Check it with your supervisor."
NO_SEARCH = "Search does not answer, so there is no chat and no check for a newer revision. The steps work."
_USABLE = ("in_force", "uncontrolled", "conflict")
_STANDINGS = {
    "superseded": "This revision has been superseded since the guide began. A new guide uses the new one.",
    "conflict": "Another file claims to be the same revision. Ask which is right.",
    "not_yet_in_force": "This revision is not yet in force.",
    "uncontrolled": "This document has no number or revision, so it may not be the current one.",
    "removed": "This document has been removed since the guide began. These are its steps as they stood.",
}
_DOCUMENTS, _MOST_READ, _REMEMBERED, _HITS, _CONTACTS = 5, 10, 64, 60, 4
_REACH = 15  # Of a long manual, only the pages this near to the best passage are read.
_GLANCE_SECONDS, _REST_SECONDS = 2, 10


@dataclass
class Candidate:
    document: StoredDocument
    routine: Routine
    cautions: list[str]

    @property
    def document_title(self) -> str:
        return self.document.title or re.sub(r"[_-]+", " ", self.document.name.rpartition(".")[0])

    @property
    def procedure(self) -> GuideProcedure:
        return GuideProcedure(
            title=": ".join(dict.fromkeys(filter(None, [self.document_title, self.routine.part]))),
            citation=self.routine.steps[0].citation,
            document_id=self.document.id,
            collection=self.document.collection,
            severity=self.routine.severity,
        )


class Shelf:
    def __init__(self, retrieval: grpc.Channel) -> None:
        self._search = SearchStub(retrieval)
        self._documents = DocumentsStub(retrieval)
        self._pages = DocumentPagesStub(retrieval)
        self._quarantine = QuarantineStub(retrieval)
        self._silent_until = 0.0
        # Reached only once retrieval has listed the document for this user.
        self._read_once = lru_cache(_REMEMBERED)(self._read_pages)

    def search(self, text: str) -> SearchResponse:
        return self._search.SearchPassages(SearchRequest(query=text, top=_HITS))

    def candidates(self, found: SearchResponse) -> list[Candidate]:
        """The procedures of the first documents that have any."""
        best: dict[str, Hit] = {}
        for hit in sorted([*found.hits, *found.withheld], key=lambda hit: -hit.score):
            if hit.status in _USABLE:
                best.setdefault(hit.evidence.sha256, hit)
        candidates: list[Candidate] = []
        for hit in list(best.values())[:_MOST_READ]:
            candidates += self._read(hit)
            if len({each.document.id for each in candidates if not each.routine.only_duties}) == _DOCUMENTS:
                break
        return candidates

    def mark_quarantined(self, snapshot: Guide) -> None:
        listed = all_pages(self._quarantine.ListQuarantine, ListQuarantineRequest(), "passages")
        held = [
            letters(hit.evidence.quote)
            for hit in listed
            if hit.document_id == snapshot.procedure.document_id and hit.suspicion != "hidden_text"
        ]
        if held and sum(_quarantine(step, held) for step in snapshot.steps):
            snapshot.cautions.append("Words in it that give orders to software have been left out.")

    def standing(self, procedure: GuideProcedure) -> list[str]:
        """After one silence it does not ask for a while, so that no step waits for a service that is down."""
        if time.monotonic() < self._silent_until:
            return [NO_SEARCH]
        try:
            document = self._find(procedure.document_id, procedure.citation.document, _GLANCE_SECONDS)
        except (Unavailable, TimedOut):
            self._silent_until = time.monotonic() + _REST_SECONDS
            return [NO_SEARCH]
        status = document.status if document else "removed"
        return [_STANDINGS[status]] if status in _STANDINGS else []

    def contacts(self) -> list[GuideQuote]:
        """For a situation that no procedure fits. Emergency numbers come first."""
        found: dict[str, GuideQuote] = {}
        for hit in self.search("emergency contacts, whom to call, telephone extension").hits:
            for line in (each.lstrip("-•* ") for each in hit.evidence.quote.splitlines()):
                is_listed = TELEPHONE.search(line) or re.search(r"\|\s*\+?\d[\d -]{2,}$", line)
                if (
                    is_listed
                    and len(line) < 200
                    and re.search(r"(?i)emergency|control|shift|duty|medic", line)
                ):
                    quoted = found.setdefault(letters(line), GuideQuote(text=line, citation=hit.evidence))
                    quoted.citation.quote = line
        return sorted(found.values(), key=lambda each: "emergency" not in each.text.lower())[:_CONTACTS]

    def site_tags(self) -> list[str]:
        hits = self.search("emergency operating procedure: alarm, trip, pump, valve").hits
        return [tag for hit in hits for tag in TAG.findall(" ".join([*hit.headings, hit.evidence.quote]))]

    def _find(self, document_id: str, name: str, seconds: float | None = None) -> StoredDocument | None:
        request = ListDocumentsRequest(containing=name, page_size=1000)
        listed = all_pages(lambda page: self._documents.ListDocuments(page, seconds), request, "documents")
        return next((each for each in listed if each.id == document_id), None)

    def _read(self, hit: Hit) -> list[Candidate]:
        if not (document := self._find(hit.document_id, hit.evidence.document)):
            return []
        first = max(1, min(hit.evidence.page - _REACH, document.pages - 2 * _REACH))
        return self._read_once(document.SerializeToString(deterministic=True), first)

    def _read_pages(self, described: bytes, first: int) -> list[Candidate]:
        document = StoredDocument.FromString(described)
        numbers = range(first, min(first + 2 * _REACH, document.pages) + 1)
        pages = [
            self._pages.GetDocumentPage(PageRequest(name=document.id, at=Evidence(page=number))).page
            for number in numbers
        ]
        source = Evidence(
            document=document.name, sha256=document.sha256, number=document.number, revision=document.revision
        )
        return [
            Candidate(document, routine, _cautions(routine, pages, document.pages))
            for routine in read_routines(pages, source)
        ]


def _quarantine(step: GuideStep, held: Sequence[str]) -> bool:
    """Marks the step. True if a line that was not the step itself has been taken out."""

    def is_held(text: str) -> bool:
        return any(letters(text)[-60:] in passage for passage in held)

    first, *rest = step.text.split("\n")
    asides = [*step.warnings, *step.notes]
    if any(map(is_held, filter(letters, [first, *rest, *(each.text for each in asides)]))):
        step.marks.append(QUARANTINED)
    planted = [each for each in step.notes if is_held(each.text) and is_instruction(each.text)]
    for note in planted:
        step.notes.remove(note)
    kept = [line for line in rest if not (is_held(line) and is_instruction(line))]
    step.citation.quote = step.text = "\n".join([first, *kept])
    return bool(planted) or kept != rest


def _cautions(routine: Routine, pages: Sequence[Page], count: int) -> list[str]:
    first, last = routine.steps[0].citation.page, routine.steps[-1].citation.page
    near = [page for page in pages if first - 1 <= page.number <= last + 1]
    found = [f"Page {page.number}: {warning}" for page in near for warning in page.warnings]
    if any(cell.doubt in UNSEEN for page in near for cell in page_cells(page)):
        found.append("Text that is hidden or struck through in the document has been left out.")
    if 1 < pages[0].number >= first - 1 or count > pages[-1].number <= last + 1:
        found.append(f"Only pages {pages[0].number} to {pages[-1].number} were read. See if it goes further.")
    if routine.only_duties:
        found.append("These are the document's requirements, in its order. It does not word them as steps.")
    if others := routine.other_parts:
        found.append(
            f"Not in this guide, but in the document: {'; '.join(others[:6])}{' …' * (len(others) > 6)}"
        )
    return found
