"""The Inspections RPCs."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain

from bundwall.errors import InvalidInput, OverLimit, Stale
from bundwall.records import canonical_json, salted, sha256, timestamp
from bundwall.runtime.calls import current_call
from bundwall.runtime.transfer import join
from bundwall.settings import Settings
from bundwall.v1 import tasks_pb2, tasks_pb2_grpc
from bundwall_services.workflow.inspection.job import InspectionJob
from bundwall_services.workflow.inspection.reader import Reader
from bundwall_services.workflow.inspection.report import Correction
from bundwall_services.workflow.inspection.rulings import is_ruling, rate_choices, ruled_disposition
from bundwall_services.workflow.inspection.state import Inspection, InspectionTask
from bundwall_services.workflow.inspection.understanding import current_value
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tasks.repeats import AlreadyDone

_LONGEST_ANSWER = 4000


class InspectionsServicer(tasks_pb2_grpc.InspectionsServicer):
    def __init__(self, desk: Desk, reader: Reader, settings: Settings) -> None:
        self._desk = desk
        self._reader = reader
        self._settings = settings

    def StartInspection(
        self, requests: Iterator[tasks_pb2.StartInspectionRequest], context: object
    ) -> tasks_pb2.Task:
        first = next(requests, tasks_pb2.StartInspectionRequest())
        name, content = join((request.report for request in chain([first], requests)), self._settings)
        data = Inspection(wants_summary=not first.skip_summary)
        task_id = self._desk.open(InspectionJob.name, data, name, content, first.collection, first.request_id)
        return self._desk.describe(task_id)

    def ReviewInspection(self, request: tasks_pb2.ReviewInspectionRequest, context: object) -> tasks_pb2.Task:
        task_id = self._desk.find(request.task, "change", InspectionJob.name).id
        with suppress(AlreadyDone), self._desk.runner.changing(task_id, request) as task:
            if request.last_event not in (0, task.header.last_event):
                raise Stale(
                    "TASK_CHANGED", "The task has changed since you looked at it.", "Look at it again."
                )
            if request.answers:
                self._correct(task, dict(sorted(request.answers.items())), request.why.strip())
            task.act_as_caller()
            task.go_to("understand")
        return self._desk.describe(request.task)

    def _correct(self, task: InspectionTask, answers: Mapping[str, str], why: str) -> None:
        if not why:
            raise InvalidInput("NO_REASON", "An answer is kept with its reason.", "Give one with --why.")
        if max(map(len, [why, *answers, *answers.values()])) > _LONGEST_ANSWER:
            raise OverLimit(
                "ANSWER_TOO_LONG", f"An answer or a reason is at most {_LONGEST_ANSWER} characters."
            )
        header, data, user = task.header, task.data, current_call().user
        made = [
            Correction(key=key, old=_old_value(data, key), new=new, by=user, why=why, at=timestamp())
            for key, new in answers.items()
        ]
        data.corrections += made
        # A bad key or value raises here, and nothing is stored.
        report = self._reader.understand(task, data.answers)
        ruled_disposition(answers)
        if unknown := set(rate_choices(answers)) - {point.id for point in report.points}:
            raise InvalidInput("BAD_ANSWER", f"The report has no location {min(unknown)}.")
        header.preparers = sorted({*header.preparers, user})
        digest = sha256(canonical_json([each.model_dump() for each in made]))
        task.record("review.answered", answers=str(len(made)), corrections=salted(header.salt, digest))


def _old_value(data: Inspection, key: str) -> str:
    return data.answers.get(key, "by the rulebook") if is_ruling(key) else current_value(data.report, key)
