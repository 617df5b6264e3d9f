"""Has a deliverable rendered in the site's template, checks the file, and gives it to the task."""

from datetime import date
from typing import Any

import grpc
from prometheus_client import Counter

from bundwall.errors import InvalidInput
from bundwall.records import salted
from bundwall.v1.rendering_pb2 import RenderDocumentRequest, RenderSlidesRequest, RenderWorkbookRequest
from bundwall.v1.rendering_pb2_grpc import RendererStub
from bundwall_services.workflow.deliverables.briefing import briefing_spec
from bundwall_services.workflow.deliverables.model import Deliverable, Format, Imprint
from bundwall_services.workflow.deliverables.reopening import check_rendered
from bundwall_services.workflow.deliverables.report import report_spec
from bundwall_services.workflow.deliverables.workbook import workbook_spec
from bundwall_services.workflow.tasks.files import TaskFiles
from bundwall_services.workflow.tasks.job import Task

RENDERED = Counter("bundwall_deliverables", "Deliverables rendered and checked.", ["kind"])
NAMES: dict[Format, str] = {"docx": "report.docx", "xlsx": "workbook.xlsx", "pptx": "briefing.pptx"}
_RENDER_SECONDS = 300


class Publisher:
    def __init__(self, artifact: grpc.Channel, files: TaskFiles) -> None:
        renderer = RendererStub(artifact)
        self._files = files
        self._ways: dict[Format, tuple[Any, Any, Any]] = {
            "docx": (report_spec, RenderDocumentRequest, renderer.RenderDocument),
            "xlsx": (workbook_spec, RenderWorkbookRequest, renderer.RenderWorkbook),
            "pptx": (briefing_spec, RenderSlidesRequest, renderer.RenderSlides),
        }

    def render(self, task: Task[Any], deliverable: Deliverable, file_format: Format, name: str = "") -> str:
        """The name under which it now stands in the task's files."""
        if file_format not in NAMES:
            raise InvalidInput(
                "BAD_FORMAT", f"There is no format {file_format!r}.", "Use docx, xlsx or pptx."
            )
        header, name = task.header, name or NAMES[file_format]
        describe, request, rpc = self._ways[file_format]
        imprint = Imprint(task=header.id, author=", ".join(header.preparers), day=date.today())
        asked = request(holder=header.resource, spec=describe(deliverable, imprint), site_template=True)
        digest = rpc(asked, timeout=_RENDER_SECONDS).sha256
        check_rendered(deliverable, file_format, self._files.get(header, digest))
        header.files[name] = digest
        task.record("draft.rendered", **{file_format: salted(header.salt, digest)})
        task.tell("draft", name)
        RENDERED.labels(file_format).inc()
        return name
