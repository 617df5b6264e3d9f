"""Review items that only the arithmetic or the rules can raise."""

from collections.abc import Iterator

from bundwall_services.workflow.inspection.assessment import STAYS_IN_SERVICE, Assessment, Disposition
from bundwall_services.workflow.inspection.calculation.limits import is_injection_point
from bundwall_services.workflow.inspection.report import Report, ReviewItem
from bundwall_services.workflow.rulebook.model import Rules, class_number

_AMEND = "Add the rule to the rulebook and run `bundwall rules confirm FILE`."


def questions_for(
    report: Report, result: Assessment, rules: Rules | None, outcome: Disposition | None
) -> list[ReviewItem]:
    """Leaves out what the report's own review already asks."""
    items = [*_about_dates(result), *(_about_rules(report, result, rules, outcome) if rules else ())]
    asked = {item.key for item in report.review}
    return [item for item in items if asked.isdisjoint({item.key, item.field})]


def _about_dates(result: Assessment) -> Iterator[ReviewItem]:
    for point in result.points:
        # A baseline taken at this very inspection is normal. It only gives no rate yet.
        misplaced = {
            "initial_date": point.long_term_years is not None and point.long_term_years < 0,
            "previous_date": point.short_term_years is not None and point.short_term_years <= 0,
        }
        for field in filter(misplaced.get, misplaced):
            yield ReviewItem(
                key=f"points[{point.id}].{field}",
                field=field,
                point=point.id,
                question=f"The {field.replace('_', ' ')} of {point.id} is not before its current reading, "
                "so it gives no rate. What is the right date?",
            )


def _about_rules(
    report: Report, result: Assessment, rules: Rules, outcome: Disposition | None
) -> Iterator[ReviewItem]:
    if outcome and not result.approver:
        question = f"The readings lead to {outcome.replace('_', ' ')}, for which the rulebook has no rule. "
        yield ReviewItem(
            key="rules.disposition",
            field="rules",
            also_affects=["disposition"],
            question=f"{question}Supply the values that are missing, if any. {_AMEND}",
        )
    if outcome not in STAYS_IN_SERVICE:
        return
    if result.limits.interval_cap_y is None:
        given = report.piping_class
        cause = f"The rulebook sets no interval for class {given.value}." if given else "No class is given."
        yield ReviewItem(
            key="piping_class",
            field="piping_class",
            also_affects=["next_inspection_years"],
            question=f"{cause} What is the service class?",
            choices=[str(class_number(label)) for label in rules.cap_y],
            source=given.source if given else None,
        )
    if is_injection_point(report) and rules.injection_cap_y is None and report.equipment_type == "piping":
        yield ReviewItem(
            key="rules.injection_cap_y",
            field="rules",
            also_affects=["next_inspection_years"],
            question=f"This is an injection point, and the rulebook has no interval for those. {_AMEND}",
        )
