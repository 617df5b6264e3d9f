"""The data job: an answer's snapshot becomes Office files, which are approved and packed."""

import json
from typing import Any

from google.protobuf import json_format
from pydantic import BaseModel

from bundwall.errors import InvalidInput
from bundwall.runtime.access import SHARED_COLLECTION
from bundwall.v1 import tasks_pb2
from bundwall.v1.data_answer_pb2 import DataAnswer
from bundwall_services.workflow.data.analyst import Analyst
from bundwall_services.workflow.data.asking.question import without_files
from bundwall_services.workflow.data.report import deliverable
from bundwall_services.workflow.deliverables import (
    Format,
    Publisher,
)
from bundwall_services.workflow.tasks.files import TaskFiles
from bundwall_services.workflow.tasks.job import Job, Step, Task
from bundwall_services.workflow.tasks.sign_off import SignOff, Terms

SNAPSHOT = "sources/snapshot.json"


class DataReport(BaseModel):
    question: str = ""  # To be answered first, if there is no snapshot yet.
    snapshot: dict[str, Any] = {}
    formats: list[Format] = []

    @property
    def answer(self) -> DataAnswer:
        return json_format.ParseDict(self.snapshot, DataAnswer())


def as_stored(answer: DataAnswer) -> dict[str, Any]:
    return json_format.MessageToDict(answer, preserving_proto_field_name=True)


def closed_collections(answer: DataAnswer) -> set[str]:
    return set(answer.collections) - {SHARED_COLLECTION}


class DataJob(Job[DataReport]):
    name, data = "data", DataReport

    def __init__(self, analyst: Analyst, publisher: Publisher, files: TaskFiles, sign_off: SignOff) -> None:
        self._analyst, self._publisher, self._files = analyst, publisher, files
        self.steps = [
            Step("calculate", self._calculate),
            Step("publish", self._publish),
            *sign_off.steps(_terms),
        ]

    def add_details(self, task: Task[DataReport], message: tasks_pb2.Task) -> None:
        message.data.CopyFrom(task.data.answer)

    def _calculate(self, task: Task[DataReport]) -> None:
        answer = (
            task.data.answer if task.data.snapshot else self._analyst.ask(without_files(task.data.question))
        )
        if closed_collections(answer) - {task.header.collection}:
            message = "The answer rests on a collection that not all of this task's readers may see."
            raise InvalidInput(
                "CLOSED_SOURCE", message, "Use `bundwall data ask`, or name that --collection."
            )
        if answer.asks:
            remedy = "Ask again; for the documents, with --kind question."
            raise InvalidInput(
                "QUESTION_UNCLEAR",
                "No table that you may see answers this as it stands.",
                f"`bundwall data ask` says what is unclear. {remedy}",
            )
        task.data.snapshot = as_stored(answer)
        task.header.headline = " ".join([answer.understood, *answer.calculated[:1]])

    def _publish(self, task: Task[DataReport]) -> None:
        snapshot = json.dumps(task.data.snapshot, ensure_ascii=False, indent=1).encode()
        task.header.files[SNAPSHOT] = self._files.put(task.header, snapshot)
        for file_format in task.data.formats:
            self._publisher.render(task, deliverable(task.data.answer, file_format), file_format)


def _terms(task: Task[DataReport]) -> Terms:
    return Terms("data", {name: digest for name, digest in task.header.files.items() if "." in name})
