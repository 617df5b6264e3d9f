"""What the procedures require next, of whom and by when."""

import re
from datetime import date

from bundwall_services.workflow.inspection.assessment import Action, Assessment
from bundwall_services.workflow.inspection.calculation.rates import date_after
from bundwall_services.workflow.inspection.report import Report
from bundwall_services.workflow.rulebook.model import Duty, Rules
from bundwall_services.workflow.rulebook.quantities import quantities

_FOLLOW_UP_READINGS = ("thickness_growth", "missing_reading")


def actions_for(report: Report, result: Assessment, rules: Rules) -> list[Action]:
    occasions: dict[str, list[str]] = {result.disposition.value: []} if result.disposition else {}
    occasions |= {finding.flag: finding.points for finding in result.findings}
    if report.said("damage"):
        occasions["damage"] = []

    unnamed = f"{rules.procedure_owner.value} (procedure owner)" if rules.procedure_owner else ""
    actions = [
        Action(
            text=f"{', '.join(points) or occasion.replace('_', ' ').capitalize()}: {duty.quote}",
            owner=duty.owner or unnamed,
            deadline=duty.deadline,
            due=_due(duty, report, result.remaining_life_y),
            rule=duty.source,
        )
        for occasion, points in occasions.items()
        for duty in rules.action
        # A deadline counted in remaining life would be far too late for damage that is not wall loss.
        if duty.when == occasion and not (result.by_thickness and _counts_life(duty))
    ]
    visual = result.limits.external_visual_y
    if visual and result.next_inspection_years is not None:
        # No date: it runs from the last visual inspection, which a thickness report does not give.
        every = f"every {visual.value:g} years" if visual.value != 1 else "every year"
        actions.append(
            Action(text="External visual inspection.", owner=unnamed, deadline=every, rule=visual.source)
        )
    return actions


def _counts_life(duty: Duty) -> bool:
    return "life" in duty.deadline.lower()


def _due(duty: Duty, report: Report, life: float | None) -> date | None:
    """Only a deadline that runs from the inspection gets a date. The others run from the decision."""
    stated = quantities(duty.deadline)
    if report.inspection_date is None or len(stated) != 1:
        return None
    inspected, (period,) = report.inspection_date.value, stated
    if period.kind == "fraction" and life is not None and _counts_life(duty):
        return date_after(inspected, period.value * life)
    by_the_calendar = period.kind == "years" and not re.search("working|business", duty.deadline, re.I)
    return (
        date_after(inspected, period.value) if by_the_calendar and duty.when in _FOLLOW_UP_READINGS else None
    )
