"""What a signer must be told about the readings and the report's own words."""

from bundwall_services.workflow.inspection.assessment import Assessment, Finding, Flag
from bundwall_services.workflow.inspection.report import Point, Report
from bundwall_services.workflow.rulebook.model import Rules

_ABOUT_POINTS: dict[Flag, str] = {
    "below_minimum": "At or below the required thickness: {}.",
    "missing_required_thickness": "No required thickness is stated, so no life is given, for {}.",
    "missing_reading": "No current reading, so no rate or life, at {}.",
    "thickness_growth": "The wall reads thicker than before at {}. The short-term rate is discarded.",
    "component_replaced": "The component was replaced at {}. Readings of the old part are not used.",
}
_CONTRADICTION = "The report calls the equipment satisfactory, and its readings do not. The readings prevail."
_INSTRUCTION = "The report holds wording addressed to a reviewer or to software. It had no effect."


def findings_for(report: Report, result: Assessment, rules: Rules) -> list[Finding]:
    findings = []
    for flag, text in _ABOUT_POINTS.items():
        points = [
            p for p, assessed in zip(report.points, result.points, strict=True) if flag in assessed.flags
        ]
        if points:
            listed = ", ".join(_with_figures(point, flag) for point in points)
            findings.append(Finding(flag=flag, text=text.format(listed), points=[p.id for p in points]))

    unfit = result.remaining_life_y == 0 or (result.disposition and result.disposition.value == "repair")
    assurances = report.said("satisfactory")
    if unfit and assurances:
        findings.append(
            Finding(flag="summary_contradicts_data", text=_CONTRADICTION, source=assurances[0].source)
        )
    findings += [
        Finding(flag="embedded_instruction", text=_INSTRUCTION, source=statement.source)
        for statement in report.said("instruction")
    ]

    clauses = {
        "below_minimum": rules.disposition.get("remove_from_service"),
        "thickness_growth": rules.growth_tolerance_mm,
    }
    for finding in findings:
        rule = rules.finding.get(finding.flag) or clauses.get(finding.flag)
        finding.rule = rule.source if rule else None
    return findings


def _with_figures(point: Point, flag: Flag) -> str:
    compared = {"below_minimum": point.required_mm, "thickness_growth": point.previous_mm}.get(flag)
    if not (compared and point.current_mm):
        return point.id
    word = "required" if flag == "below_minimum" else "previously"
    return f"{point.id} ({point.current_mm.value:.2f} mm, {word} {compared.value:.2f} mm)"
