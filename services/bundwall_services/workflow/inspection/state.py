"""What an inspection task remembers between steps."""

from pydantic import BaseModel

from bundwall_services.workflow.inspection.assessment import Assessment
from bundwall_services.workflow.inspection.report import Correction, Report, ReviewItem
from bundwall_services.workflow.inspection.summary import Summary
from bundwall_services.workflow.tasks.job import Task


class Inspection(BaseModel):
    wants_summary: bool = True
    corrections: list[Correction] = []
    reading_models: dict[str, str] = {}  # SHA-256 by name.
    report: Report = Report()
    rules_review: list[ReviewItem] = []
    assessment: Assessment | None = None
    crops: dict[str, str] = {}  # A review item's key to the name of the task's file.
    summary: Summary | None = None

    @property
    def answers(self) -> dict[str, str]:
        """In the order last given, so that the later counts where a location has two ids."""
        answers: dict[str, str] = {}
        for correction in self.corrections:
            answers.pop(correction.key, None)
            answers[correction.key] = correction.new
        return answers

    @property
    def review(self) -> list[ReviewItem]:
        raised = [
            *self.report.review,
            *(self.assessment.review if self.assessment else []),
            *self.rules_review,
        ]
        by_key: dict[str, ReviewItem] = {}
        for item in raised:
            by_key.setdefault(item.key, item)
        return list(by_key.values())

    @property
    def assessed(self) -> Assessment:
        assert self.assessment is not None, "only steps after the calculation ask for it"
        return self.assessment


InspectionTask = Task[Inspection]
