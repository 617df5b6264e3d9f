"""The governing point, the disposition, the interval and who signs."""

from collections.abc import Iterator, Mapping

from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.inspection.assessment import (
    GRAVITY,
    STAYS_IN_SERVICE,
    Assessment,
    Disposition,
    Limits,
    RateMethod,
    Rule,
)
from bundwall_services.workflow.inspection.calculation.actions import actions_for
from bundwall_services.workflow.inspection.calculation.findings import findings_for
from bundwall_services.workflow.inspection.calculation.limits import limits_for
from bundwall_services.workflow.inspection.calculation.questions import questions_for
from bundwall_services.workflow.inspection.calculation.rates import (
    assess_point,
    date_after,
    exceeds,
    falls_short,
    settled,
)
from bundwall_services.workflow.inspection.report import Report
from bundwall_services.workflow.rulebook.model import Rulebook, Rules
from bundwall_services.workflow.sources import in_clause_order


def assess(
    report: Report,
    rulebook: Rulebook | None,
    rate_choices: Mapping[str, RateMethod] | None = None,
    at_least: Disposition | None = None,
) -> Assessment:
    """An engineer's rulings: by point id, the rate that governs there; and the mildest disposition."""
    rules = rulebook.sections().get(report.equipment_type) if rulebook and report.equipment_type else None
    limits = limits_for(report, rules) if rules else Limits()
    choices = rate_choices or {}
    points = [assess_point(p, report.inspection_date, limits, choices.get(p.id)) for p in report.points]
    result = Assessment(points=points, limits=limits)

    outcome = _outcome(result)
    if outcome != "insufficient_data":
        _find_governing_point(result)
        outcome = outcome or _outcome_by_life(result)
    elif report.inspection_date is None:
        outcome = None  # The data are not to blame while the date is still being asked.

    if outcome and at_least and GRAVITY.index(at_least) > GRAVITY.index(outcome):
        result.by_thickness, outcome = outcome, at_least

    if rulebook and rules:
        result.sample_rules = rulebook.sample
        result.formulas = {name: rule.source for name, rule in rules.calculation.items()}
        result.not_applied = [rule.source for rule in rules.not_applied]
        if outcome:
            _decide(result, outcome, rules)
    if result.disposition and outcome in STAYS_IN_SERVICE:
        result.next_inspection_years = _interval(result.remaining_life_y, limits)
    if report.inspection_date and result.next_inspection_years is not None:
        result.next_inspection_date = date_after(report.inspection_date.value, result.next_inspection_years)

    result.findings = findings_for(report, result, rules or Rules())
    result.review = questions_for(report, result, rules, outcome)
    if rules:
        result.actions = actions_for(report, result, rules)
        result.citations = in_clause_order(_relied_on(result, rules))
    return result


def _outcome(result: Assessment) -> Disposition | None:
    """The outcomes that no remaining life can change."""
    if any("below_minimum" in point.flags for point in result.points):
        return "remove_from_service"
    measured = result.measured
    if (
        not measured
        or any(point.remaining_life_y is None and not point.not_limited for point in measured)
        or exceeds(1 - len(measured) / len(result.points), result.limits.unmeasured_fraction)
    ):
        return "insufficient_data"
    return None


def _find_governing_point(result: Assessment) -> None:
    """Of equal lives, the first in the report governs."""
    lives = [(p.remaining_life_y, p.id) for p in result.points if p.remaining_life_y is not None]
    if lives:
        result.remaining_life_y, result.governing_point = min(lives, key=lambda life: settled(life[0]))
    else:
        result.not_limited = True


def _outcome_by_life(result: Assessment) -> Disposition:
    life, limits = result.remaining_life_y, result.limits
    if falls_short(life, limits.repair_below_y):
        return "repair"
    flagged = any(flag in limits.monitor_on for point in result.points for flag in point.flags)
    return "monitor" if flagged or falls_short(life, limits.monitor_below_y) else "continue"


def _decide(result: Assessment, outcome: Disposition, rules: Rules) -> None:
    if outcome == "repair":
        clause = rules.repair_below_y and rules.repair_below_y.source
    elif outcome == "monitor":
        raised = {flag for point in result.points for flag in point.flags}
        by_flag = [rule for flag, rule in rules.monitor_on.items() if flag in raised]
        by_life = falls_short(result.remaining_life_y, result.limits.monitor_below_y)
        basis = rules.monitor_below_y if by_life or not by_flag else by_flag[0]
        clause = basis.source if basis else None
    else:
        # With no clause of its own, continuing rests on the threshold that the life has cleared.
        cleared = (rules.monitor_below_y or rules.repair_below_y) if outcome == "continue" else None
        rule = rules.disposition.get(outcome, cleared)
        clause = rule.source if rule else None
    if clause:
        result.disposition = Rule[Disposition](value=outcome, source=clause)
        if post := rules.approver.get(outcome):
            result.approver = Rule[str](value=post.value, source=post.source)


def _interval(life: float | None, limits: Limits) -> float | None:
    """`life` is None where corrosion does not limit it."""
    if limits.interval_cap_y is None or limits.life_fraction is None:
        return None
    cap = limits.interval_cap_y.value
    if life is None:
        return cap
    if limits.short_life_cap_y and falls_short(life, limits.short_life_below_y):
        return min(life, limits.short_life_cap_y.value, cap)
    return min(life * limits.life_fraction.value, cap)


def _relied_on(result: Assessment, rules: Rules) -> Iterator[Evidence]:
    limits = result.limits
    used: list[Rule[float] | Rule[RateMethod] | Rule[Disposition] | Rule[str] | None]
    used = [limits.governing_rate, result.disposition, result.approver]
    if result.next_inspection_years is not None:
        used += [limits.life_fraction, limits.interval_cap_y]
        if falls_short(result.remaining_life_y, limits.short_life_below_y):
            used += [limits.short_life_below_y, limits.short_life_cap_y]
    yield from (rule.source for rule in used if rule)
    yield from (rule.source for rule in rules.calculation.values())
    yield from (finding.rule for finding in result.findings if finding.rule)
    yield from (action.rule for action in result.actions)
