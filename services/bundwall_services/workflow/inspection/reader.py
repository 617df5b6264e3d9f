"""A task's report: parsed once, understood again after each review, and cropped where it is in doubt."""

from collections.abc import Mapping

from bundwall.records import salted
from bundwall.runtime.node import Node
from bundwall.v1.intake_pb2 import CropRequest, Document, ReadRequest
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall_services.workflow.inspection.history import History
from bundwall_services.workflow.inspection.report import Report
from bundwall_services.workflow.inspection.rulings import about_the_report
from bundwall_services.workflow.inspection.state import InspectionTask
from bundwall_services.workflow.inspection.understanding import understand
from bundwall_services.workflow.tasks.desk import INPUT
from bundwall_services.workflow.tasks.files import TaskFiles

PARSED = "parsed"
_MOST_CROPS = 200  # At a time. Further items get theirs as earlier ones are settled.


class Reader:
    def __init__(self, node: Node, files: TaskFiles, history: History) -> None:
        self._intake = IntakeStub(node.channel("intake"))
        self._seconds = node.settings.task_seconds
        self._files = files
        self._history = history

    def read(self, task: InspectionTask) -> None:
        header = task.header
        request = ReadRequest(name=header.title, content=self._files.get(header, header.files[INPUT]))
        document = self._intake.Read(request, timeout=self._seconds)
        header.working_files[PARSED] = self._files.put(header, document.SerializeToString(deterministic=True))
        task.data.reading_models = dict(document.models)
        task.record(
            "report.read",
            pages=str(len(document.pages)),
            text=salted(header.salt, header.working_files[PARSED]),
        )

    def understand(self, task: InspectionTask, answers: Mapping[str, str]) -> Report:
        return understand(
            self._document(task), about_the_report(answers), self._history.memory_for(task.header)
        )

    def crop(self, task: InspectionTask) -> None:
        """Crops stay once their item is settled, so that the note can show what was corrected."""
        header, crops = task.header, task.data.crops
        places = [
            (item.key, item.source)
            for item in task.data.report.review
            if item.source and item.source.HasField("box") and item.key not in crops
        ][:_MOST_CROPS]
        if not places:
            return
        turned = {page.number: page.rotation for page in self._document(task).pages}
        regions = [CropRequest.Region(page=at.page, rotation=turned[at.page], box=at.box) for _, at in places]
        request = CropRequest(content=self._files.get(header, header.files[INPUT]), regions=regions)
        for (key, _), image in zip(
            places, self._intake.Crop(request, timeout=self._seconds).images, strict=True
        ):
            crops[key] = f"crop-{len(crops) + 1}.png"
            header.files[crops[key]] = self._files.put(header, image)

    def remember(self, task: InspectionTask) -> None:
        self._history.add(task.header, task.data.report)

    def _document(self, task: InspectionTask) -> Document:
        return Document.FromString(self._files.get(task.header, task.header.working_files[PARSED]))
