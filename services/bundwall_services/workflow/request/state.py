"""What a request's task remembers between steps."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import Literal

from pydantic import BaseModel

from bundwall.runtime.access import SHARED_COLLECTION
from bundwall_services.workflow.deliverables import Chart, Claim, Table
from bundwall_services.workflow.tasks.job import Task

# Each kind, as it is offered to a person.
KINDS = {
    "inspection": "Assess a thickness report, and draft its approval note",
    "question": "Answer a question from the documents",
    "summary": "Summarise a document, or make a briefing",
    "comparison": "Compare two documents or revisions",
    "code": "Change a program's source code",
    "data": "Answer from tables of plant data",
    "drawing": "Read or trace a P&ID",
    "guide": "Be guided through a procedure",
    "other": "Calculate, plot, read out, convert or run something",
}
WORDS = "sources/request.txt"
CAVEATS = "Not read, or left out"

Medium = Literal["document", "table", "picture", "sound", "program"]
_SUFFIXES: dict[Medium, str] = {
    "table": "csv tsv xlsx xlsm xlsb xls ods parquet",
    "picture": "png jpg jpeg tif tiff webp bmp gif",
    "sound": "wav flac ogg opus mp3 m4a webm",
    "program": "py js ts c h cpp cs java go rs sh sql",
}


class Attachment(BaseModel):
    name: str

    @property
    def path(self) -> str:
        """Among the task's files."""
        return f"sources/{self.name}"

    @property
    def medium(self) -> Medium:
        suffix = PurePath(self.name).suffix.lower().removeprefix(".")
        return next((medium for medium, known in _SUFFIXES.items() if suffix in known.split()), "document")


class Finding(BaseModel):
    """A claim, with what stands or falls with it."""

    section: str
    claim: Claim
    table: Table | None = None
    chart: Chart | None = None
    file: str = ""
    verdict: Literal["", "accepted", "rejected"] = ""
    reviewed_by: str = ""
    why: str = ""


class PlanStep(BaseModel):
    tool: str
    input: str = ""  # A query, a sum, a document or a path, as the tool takes.
    label: str = ""  # For people, if the input will not do.
    unit: str = ""  # Of a sum's result.
    program: str = ""
    by_model: bool = False  # A model wrote its sum or its program.
    needs: list[int] = []  # Places in the plan.
    done: bool = False
    repairs: int = 0
    outcome: str = ""
    findings: list[Finding] = []


class Request(BaseModel):
    text: str
    attachments: list[Attachment] = []
    additions: list[str] = []  # Words given in answer to questions.
    kind: str = ""
    question: str = ""
    choices: list[str] = []
    plan: list[PlanStep] = []
    planned_by: str = ""
    handed_over: list[str] = []
    guide: str = ""

    @property
    def words(self) -> str:
        return "; ".join([self.text, *self.additions])

    @property
    def findings(self) -> list[Finding]:
        """The caveats last."""
        found = [finding for step in self.plan for finding in step.findings]
        return sorted(found, key=lambda finding: finding.section == CAVEATS)


RequestTask = Task[Request]


class Unclear(Exception):
    """The task waits for the person's answer."""

    def __init__(self, question: str, choices: Sequence[str] = ()) -> None:
        super().__init__(question)
        self.question = question
        self.choices = list(choices)


def open_collections(task: RequestTask) -> set[str]:
    """Signers and auditors may read a task, so it draws only on what all of its readers may read."""
    return {SHARED_COLLECTION, task.header.collection or SHARED_COLLECTION}
