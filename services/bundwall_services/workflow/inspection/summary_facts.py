"""All that the model is told about an inspection. Code words it; no sentence of the report gets in."""

import re
from dataclasses import dataclass
from typing import Literal

from bundwall_services.workflow.inspection.assessment import Assessment, Disposition, Flag
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.report import Report

Quantity = Literal["measured thickness", "required thickness", "remaining life", "next survey"]
NOT_LIMITED = "not limited by corrosion"

_DECISIONS: dict[Disposition, str] = {
    "continue": "may continue in service",
    "monitor": "must be monitored",
    "repair": "must be repaired",
    "remove_from_service": "must be removed from service",
    "insufficient_data": "cannot be assessed",
}
# What a reader of the summary alone would be misled without.
_CAUTIONS: dict[Flag, str] = {
    "summary_contradicts_data": "the report's own conclusion contradicts its readings",
    "missing_required_thickness": "a required thickness is missing",
    "missing_reading": "not every location was measured",
    "thickness_growth": "a reading is thicker than before",
}
# A tag or a location is the report's own text, so only one in the form of a code is passed on.
_CODE = re.compile(r'(?=.*\d)(?!.*[A-Za-z]{5})(?:[A-Z]{1,4} )?[A-Za-z0-9][A-Za-z0-9"/.#-]{0,39}(?<![.-])')


@dataclass(frozen=True)
class Facts:
    subject: str  # "Line 8-P-1104-B1A".
    disposition: Disposition
    location: str  # The governing one, or empty.
    figures: dict[Quantity, str]  # As they are to be printed, with their units.
    cautions: list[str]

    @property
    def decision(self) -> str:
        return _DECISIONS[self.disposition]

    def as_notes(self) -> str:
        lines = {"Equipment": self.subject, "Decision": self.decision, "Governing location": self.location}
        lines |= {quantity.capitalize(): figure for quantity, figure in self.figures.items()}
        lines["Caution"] = " and ".join(self.cautions)
        return "\n".join(f"{label}: {value}" for label, value in lines.items() if value)


def gather_facts(report: Report, assessment: Assessment, disposition: Disposition) -> Facts:
    kind = "vessel" if report.equipment_type == "vessel" else "line"
    tag = _code(report.equipment_tag.value if report.equipment_tag else None)
    removed = disposition == "remove_from_service"
    figures = _thicknesses(report, assessment) if removed else _life_and_due_date(assessment)
    return Facts(
        subject=f"{kind.capitalize()} {tag}" if tag else f"The {kind}",
        disposition=disposition,
        location=_code(assessment.governing_point) if figures else "",
        figures=figures,
        cautions=_cautions(assessment),
    )


def _code(printed: str | None) -> str:
    return printed if printed and _CODE.fullmatch(printed) else ""


def _thicknesses(report: Report, assessment: Assessment) -> dict[Quantity, str]:
    for point in report.points:
        if point.id == assessment.governing_point and point.current_mm and point.required_mm:
            return {
                "measured thickness": f"{wording.thickness(point.current_mm.value)} mm",
                "required thickness": f"{wording.thickness(point.required_mm.value)} mm",
            }
    return {}


def _life_and_due_date(assessment: Assessment) -> dict[Quantity, str]:
    figures: dict[Quantity, str] = {}
    if assessment.not_limited:
        figures["remaining life"] = NOT_LIMITED
    elif (life := assessment.remaining_life_y) is not None:
        figures["remaining life"] = f"{wording.years(life)} years"
    if due := assessment.next_inspection_date:
        figures["next survey"] = wording.day(due)
    return figures


def _cautions(assessment: Assessment) -> list[str]:
    cautions = []
    if sum("below_minimum" in point.flags for point in assessment.points) > 1:
        cautions.append("more than one location is too thin")
    if any(point.governing_rate_mm_y is None for point in assessment.measured):
        cautions.append("a corrosion rate cannot be calculated")
    flags = {finding.flag for finding in assessment.findings}
    return cautions + [caution for flag, caution in _CAUTIONS.items() if flag in flags]
