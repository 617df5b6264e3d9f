"""The handover job: a guide as it stands, written up, confirmed by its author and sealed."""

from pathlib import PurePath

from pydantic import BaseModel

from bundwall.messages import plain
from bundwall.records import canonical_json
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.runtime.node import Node
from bundwall.v1.artifact_pb2 import GetFileRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.guides_pb2 import Guide
from bundwall_services.workflow.deliverables import Publisher
from bundwall_services.workflow.guide.handover_document import handover_document, headline
from bundwall_services.workflow.guide.records import holder
from bundwall_services.workflow.tasks.desk import INPUT, Desk
from bundwall_services.workflow.tasks.files import TaskFiles
from bundwall_services.workflow.tasks.job import Job, Step, Task
from bundwall_services.workflow.tasks.sign_off import SignOff, Terms
from bundwall_services.workflow.tools.requests import title_of

DOCUMENT, RECORD = "handover.docx", "sources/guide.json"


class Handover(BaseModel):
    salt: str  # The guide's, with which a reader can find each entry in the ledger.
    quotes: str  # The hash of its procedure, by which `docs rm` finds it.


class HandoverJob(Job[Handover]):
    name = "handover"
    data = Handover

    def __init__(self, node: Node, files: TaskFiles, sign_off: SignOff) -> None:
        self._files = files
        self._artifact = FilesStub(node.channel("artifact"))
        self._publisher = Publisher(node.channel("artifact"), files)
        self.steps = [Step("write", self._write), *sign_off.steps(_terms)]

    def _write(self, task: Task[Handover]) -> None:
        header = task.header
        guide = Guide.FromString(self._files.get(header, header.files[INPUT]))
        header.files[RECORD] = self._files.put(
            header, canonical_json(plain(guide) | {"salt": task.data.salt})
        )
        for number, entry in enumerate(guide.entries, 1):
            if entry.kind == "photograph":
                kept = self._artifact.Get(GetFileRequest(holder=holder(guide).name, sha256=entry.sha256))
                name = f"photographs/entry-{number}{PurePath(entry.text).suffix}"
                header.files[name] = self._files.put(header, kept.content)
        header.headline = headline(guide)
        self._publisher.render(task, handover_document(guide), "docx", DOCUMENT)


def open_handover(desk: Desk, guide: Guide, salt: str, request_id: str, action: str) -> str:
    """Signers and auditors read a task that is in no collection, so one that quotes a closed procedure goes
    into that procedure's."""
    closed = guide.procedure.collection not in ("", SHARED_COLLECTION)
    collection = guide.procedure.collection if closed else guide.collection
    title = title_of(f"Handover: {guide.procedure.title or guide.situation}")
    del guide.choices[:]
    content = guide.SerializeToString()
    handover = Handover(salt=salt, quotes=guide.procedure.citation.sha256)
    return desk.open(HandoverJob.name, handover, title, content, collection, request_id, action)


def _terms(task: Task[Handover]) -> Terms:
    members = {name: digest for name, digest in task.header.files.items() if name != INPUT}
    return Terms("handover", members, signer="requester")
