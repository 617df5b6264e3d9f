"""Has the note and the workbook rendered, and checks the files that come back."""

from datetime import date

import grpc

from bundwall.records import salted
from bundwall.v1.rendering_pb2 import RenderDocumentRequest, RenderWorkbookRequest
from bundwall.v1.rendering_pb2_grpc import RendererStub
from bundwall_services.workflow.inspection.deliverables import (
    Case,
    check_deliverables,
    note_spec,
    workbook_spec,
)
from bundwall_services.workflow.inspection.state import InspectionTask
from bundwall_services.workflow.tasks.desk import INPUT
from bundwall_services.workflow.tasks.files import NOTE, TaskFiles

WORKBOOK = "calculation.xlsx"
_RENDER_SECONDS = 300


class Drafts:
    def __init__(self, artifact: grpc.Channel, files: TaskFiles) -> None:
        self._renderer = RendererStub(artifact)
        self._files = files

    def render(self, task: InspectionTask) -> None:
        header, case = task.header, case_of(task)
        case.crops = {
            key: self._files.get(header, header.files[name]) for key, name in task.data.crops.items()
        }
        note = self._renderer.RenderDocument(
            RenderDocumentRequest(holder=header.resource, spec=note_spec(case)), timeout=_RENDER_SECONDS
        ).sha256
        workbook = self._renderer.RenderWorkbook(
            RenderWorkbookRequest(holder=header.resource, spec=workbook_spec(case)), timeout=_RENDER_SECONDS
        ).sha256
        check_deliverables(case, self._files.get(header, note), self._files.get(header, workbook))
        header.files |= {NOTE: note, WORKBOOK: workbook}
        task.record("draft.rendered", note=salted(header.salt, note), workbook=salted(header.salt, workbook))
        task.tell("draft", "with its summary" if case.summary else header.headline)


def case_of(task: InspectionTask) -> Case:
    """Without the crops."""
    header, data = task.header, task.data
    return Case(
        task=header.id,
        report_name=header.title,
        report_sha256=header.files[INPUT],
        preparer=", ".join(header.preparers),
        prepared=date.today(),
        report=data.report,
        assessment=data.assessed,
        review=data.review,
        corrections=data.corrections,
        summary=(data.summary and data.summary.text) or "",
        summary_model=data.summary.model if data.summary else "",
    )
