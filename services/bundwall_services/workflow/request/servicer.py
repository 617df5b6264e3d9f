"""The Requests RPCs."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain

from prometheus_client import Counter

from bundwall.errors import InvalidInput, NotFound, NotReady, OverLimit
from bundwall.pages import draw_page, page_number, view_page
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.calls import current_call
from bundwall.runtime.transfer import join
from bundwall.settings import Settings
from bundwall.signature_block import pack
from bundwall.v1 import requests_pb2 as pb
from bundwall.v1 import requests_pb2_grpc, tasks_pb2
from bundwall.v1.intake_pb2 import Document, Page
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall.v1.pages_pb2 import PagePicture, PageRequest, PageView
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.workflow.request.job import RequestJob
from bundwall_services.workflow.request.planning.naming import Catalogue
from bundwall_services.workflow.request.planning.plan import TOOLS
from bundwall_services.workflow.request.state import KINDS, WORDS, Attachment, Request, RequestTask, Unclear
from bundwall_services.workflow.request.steps.work import PARSED
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tasks.job import Header
from bundwall_services.workflow.tasks.repeats import AlreadyDone, Change, claim
from bundwall_services.workflow.tools.requests import LONGEST_REQUEST, checked_request, title_of

VERDICTS = Counter("bundwall_claims_reviewed", "Claims that a person accepted or rejected.", ["result"])
_MOST_FILES = 10


class RequestsServicer(requests_pb2_grpc.RequestsServicer):
    def __init__(self, desk: Desk, catalogue: Catalogue, intake: IntakeStub, settings: Settings) -> None:
        self._desk = desk
        self._catalogue = catalogue
        self._intake = intake
        self._settings = settings
        self._reviewing = threading.Lock()

    def StartRequest(self, request: pb.FreeRequest, context: object) -> tasks_pb2.Task:
        return self._start(request, ())

    def StartRequestOnFiles(
        self, requests: Iterator[pb.FreeRequestOnFiles], context: object
    ) -> tasks_pb2.Task:
        first = next(requests, pb.FreeRequestOnFiles())
        return self._start(
            first, (each.attachment for each in chain([first], requests) if each.HasField("attachment"))
        )

    def ClarifyRequest(self, request: pb.Clarification, context: object) -> tasks_pb2.Task:
        task_id, answer = self._find(request.task, "change").id, checked_request(request.answer, "The answer")
        with suppress(AlreadyDone), self._desk.runner.changing(task_id, request) as task:
            asked: Request = task.data
            if not asked.question:
                raise NotReady("NOTHING_ASKED", f"Task {task_id} has asked nothing.")
            if answer.lower() in KINDS:
                asked.kind = answer.lower()
            else:
                asked.additions.append(answer)
                checked_request(asked.words, "The request")
            asked.question, asked.choices, task.header.headline = "", [], ""
            task.record("request.clarified")
            _take_over(task)
            task.go_to("receive")
        return self._desk.describe(task_id)

    def ReviewClaims(self, request: pb.ReviewClaimsRequest, context: object) -> tasks_pb2.Task:
        task_id = self._find(request.task, "change").id
        with self._reviewing, suppress(AlreadyDone), self._reopened(task_id, request) as task:
            _judge(task, request)
            for step in task.data.plan:
                step.done &= TOOLS[step.tool].gives != "file"
            task.header.hashes = {}
            _take_over(task)
        return self._desk.describe(task_id)

    def GetAttachmentPage(self, request: PageRequest, context: object) -> PageView:
        _, document, page = self._page(request)
        return view_page(document.name, len(document.pages), page, request.at)

    def DrawAttachmentPage(self, request: PageRequest, context: object) -> PagePicture:
        header, document, page = self._page(request)
        return draw_page(self._intake, self._desk.files.get(header, document.sha256), page)

    def _start(
        self, request: pb.FreeRequest | pb.FreeRequestOnFiles, chunks: Iterable[Chunk]
    ) -> tasks_pb2.Task:
        text = checked_request(request.text, "The request")
        if request.kind not in ("", *KINDS):
            raise InvalidInput(
                "BAD_KIND", f"There is no kind {request.kind[:40]!r}.", f"Kinds: {', '.join(KINDS)}."
            )
        attachments, sent = [], {WORDS: text.encode()}
        for name, content in self._files(chunks):
            attachments.append(attachment := Attachment(name=name))
            while attachment.path in sent:  # Two revisions often have one name.
                attachment.name = f"{len(attachments)}-{attachment.name}"
            sent[attachment.path] = content
        data = Request(text=text, kind=request.kind, attachments=attachments)
        title = title_of(text)
        collection = request.collection or self._closed_collection(text)
        return self._desk.describe(
            self._desk.open(RequestJob.name, data, title, pack(sent), collection, request.request_id)
        )

    def _files(self, chunks: Iterable[Chunk]) -> list[tuple[str, bytes]]:
        files: list[list[Chunk]] = []
        size = 0
        for chunk in chunks:
            if chunk.name or not files:
                files.append([])
            files[-1].append(chunk)
            self._settings.check_size("What is attached", size := size + len(chunk.content))
            if len(files) > _MOST_FILES:
                raise OverLimit("TOO_MANY_FILES", f"A request takes at most {_MOST_FILES} files.")
        return [join(file) for file in files]

    def _closed_collection(self, text: str) -> str:
        """A task on a closed document is kept among that collection's members."""
        with suppress(Unclear):
            closed = {each.collection for each in self._catalogue.named(text)} - {SHARED_COLLECTION}
            return closed.pop() if len(closed) == 1 else ""
        return ""

    @contextmanager
    def _reopened(self, task_id: str, request: Change) -> Iterator[RequestTask]:
        """A task that waits for approval, or that ended with no need of one. It then starts over."""
        task = self._desk.records.load(task_id)
        if task.header.state == "complete" and not task.header.decided_by:
            claim(task.header, request)
            yield task
            self._desk.runner.start(task, None)
        else:
            with self._desk.runner.changing(task_id, request) as task:
                yield task
                task.go_to("work")

    def _find(self, task_id: str, action: str = "read") -> Header:
        return self._desk.find(task_id, action, RequestJob.name)

    def _page(self, request: PageRequest) -> tuple[Header, Document, Page]:
        task_id, _, digest = request.name.partition("/")
        header = self._find(task_id)
        if PARSED + digest not in header.working_files:
            raise NotFound("NO_SUCH_FILE", f"Task {header.id} has read no such file.")
        document = Document.FromString(self._desk.files.get(header, header.working_files[PARSED + digest]))
        return (
            header,
            document,
            document.pages[page_number(request.at, document.name, len(document.pages)) - 1],
        )


def _take_over(task: RequestTask) -> None:
    task.header.preparers = sorted({*task.header.preparers, current_call().user})
    task.act_as_caller()


def _judge(task: RequestTask, request: pb.ReviewClaimsRequest) -> None:
    findings, accept, reject = task.data.findings, set(request.accept), set(request.reject)
    if not findings:
        raise NotReady("NO_CLAIMS", f"Task {task.header.id} has no claims to review.")
    if not accept | reject or accept & reject or not all(1 <= n <= len(findings) for n in accept | reject):
        raise InvalidInput(
            "BAD_CLAIM", f"Accept or reject claims by their numbers, from 1 to {len(findings)}."
        )
    if len(request.why) > LONGEST_REQUEST:
        raise OverLimit("ANSWER_TOO_LONG", f"A reason is at most {LONGEST_REQUEST:,} characters.")
    for number in accept | reject:
        finding = findings[number - 1]
        if number in reject and finding.claim.kind == "missing":
            raise InvalidInput(
                "CAVEAT_STAYS", f"Claim {number} says what is missing, and cannot be left out."
            )
        finding.verdict = "accepted" if number in accept else "rejected"
        finding.reviewed_by, finding.why = current_call().user, request.why.strip()
    task.record("claims.reviewed", accepted=str(len(accept)), rejected=str(len(reject)))
    VERDICTS.labels("accepted").inc(len(accept))
    VERDICTS.labels("rejected").inc(len(reject))
