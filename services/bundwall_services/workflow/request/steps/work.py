"""What a step works with: the task's files, the gate, and the other services."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from bundwall.v1.intake_pb2 import Document
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall.v1.outlines_pb2 import Outline
from bundwall.v1.outlines_pb2_grpc import OutlinesStub
from bundwall_services.workflow.answers import Answerer
from bundwall_services.workflow.deliverables import Claim, Publisher
from bundwall_services.workflow.drawings import Library
from bundwall_services.workflow.guide import Guides
from bundwall_services.workflow.request.planning.planner import Planner
from bundwall_services.workflow.request.state import CAVEATS, Finding, PlanStep, RequestTask
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tools.gate import ToolGate
from bundwall_services.workflow.tools.reading import Reading

T = TypeVar("T")
PARSED, OUTLINE, OUTPUT = "parsed/", "outline/", "output/"


@dataclass(frozen=True)
class Services:
    desk: Desk
    gate: ToolGate
    intake: IntakeStub
    outlines: OutlinesStub
    answerer: Answerer
    planner: Planner
    publisher: Publisher
    guides: Guides
    drawings: Library


@dataclass(frozen=True)
class Work:
    """One step of one task."""

    services: Services
    task: RequestTask
    place: int

    @property
    def step(self) -> PlanStep:
        return self.task.data.plan[self.place]

    def call(self, tool: str, run: Callable[[], T], arguments: Mapping[str, object]) -> T:
        return self.services.gate.call(tool, arguments, lambda **_: run(), self.task.header.id)

    def content(self, name: str) -> bytes:
        header = self.task.header
        return self.services.desk.files.get(header, header.files.get(name) or header.working_files[name])

    def give(self, name: str, content: bytes) -> str:
        """A file for the task's readers. Returns its hash."""
        self.task.header.files[name] = digest = self.services.desk.files.put(self.task.header, content)
        return digest

    def keep_pages(self, document: Document) -> None:
        """So that a quote from it can be shown on its page."""
        self.keep(PARSED + document.sha256, document.SerializeToString())

    def keep(self, name: str, content: bytes) -> None:
        self.task.header.working_files[name] = self.services.desk.files.put(self.task.header, content)

    def readings(self) -> list[Reading]:
        """What the steps that it needs have read."""
        plan = self.task.data.plan
        return [
            Reading(Outline.FromString(self.content(f"{OUTLINE}{need}")), plan[need].by_model)
            for need in self.step.needs
        ]

    def find(self, section: str, claim: Claim) -> Finding:
        self.step.findings.append(finding := Finding(section=section, claim=claim))
        return finding

    def warn(self, text: str) -> None:
        self.find(CAVEATS, Claim(text=text, kind="missing"))
