"""Everything that the note and the workbook are made from."""

from datetime import date

from pydantic import BaseModel

from bundwall_services.workflow.inspection.assessment import Assessment, PointResult
from bundwall_services.workflow.inspection.report import (
    Correction,
    Point,
    Report,
    ReviewItem,
    Statement,
    Value,
)

Location = tuple[Point, PointResult]


def thicknesses(point: Point) -> dict[str, Value[float] | None]:
    return {
        "initial": point.initial_mm,
        "previous": point.previous_mm,
        "current": point.current_mm,
        "required": point.required_mm,
    }


def is_lowest_reading(point: Point) -> bool:
    """Whether the current thickness is the lowest of several, and not a value entered in their place."""
    current, readings = point.current_mm, [reading.value for reading in point.readings]
    return current is not None and len(readings) > 1 and current.value == min(readings)


def is_about_damage(key: str) -> bool:
    return key.startswith("damage")


class Case(BaseModel):
    task: str
    report_name: str
    report_sha256: str
    preparer: str
    prepared: date
    report: Report
    assessment: Assessment
    review: list[ReviewItem] = []  # Every item that is still open, whatever raised it.
    crops: dict[str, bytes] = {}  # PNG, by the key of a review item or a correction.
    corrections: list[Correction] = []
    summary: str = ""  # Written by `summary_model`, and already checked against the evidence.
    summary_model: str = ""

    @property
    def tag(self) -> str:
        return self.report.equipment_tag.value if self.report.equipment_tag else "Tag not given"

    @property
    def locations(self) -> list[Location]:
        return list(zip(self.report.points, self.assessment.points, strict=True))

    @property
    def damage(self) -> list[Statement]:
        return self.report.said("damage")

    @property
    def damage_assessments(self) -> list[Correction]:
        return [correction for correction in self.corrections if is_about_damage(correction.key)]

    def measured_on(self, point: Point) -> Value[date] | None:
        return point.current_date or self.report.inspection_date

    def featured(self) -> Location | None:
        """The location to work out and chart: the governing one, or else the one that corrodes fastest."""
        measured = [location for location in self.locations if location[0].current_mm]
        return max(
            measured,
            key=lambda pair: (
                pair[0].id == self.assessment.governing_point,
                pair[1].governing_rate_mm_y or 0,
            ),
            default=None,
        )
