"""Picks from the rulebook the limits that apply to this equipment."""

from bundwall_services.workflow.inspection.assessment import Limits, RateMethod, Rule
from bundwall_services.workflow.inspection.report import Report
from bundwall_services.workflow.rulebook.model import Limit, Rules, for_class


def limits_for(report: Report, rules: Rules) -> Limits:
    number = report.piping_class.value if report.piping_class else None
    cap, injection = for_class(rules.cap_y, number), rules.injection_cap_y
    if cap and injection and is_injection_point(report) and injection.value <= cap.value:
        cap = injection
    method = rules.governing_rate
    return Limits(
        governing_rate=Rule[RateMethod](value=method.value, source=method.source) if method else None,
        growth_tolerance_mm=_rule(rules.growth_tolerance_mm),
        life_fraction=_rule(rules.life_fraction),
        interval_cap_y=_rule(cap),
        short_life_below_y=_rule(rules.short_life_below_y),
        short_life_cap_y=_rule(rules.short_life_cap_y),
        repair_below_y=_rule(rules.repair_below_y),
        monitor_below_y=_rule(rules.monitor_below_y),
        unmeasured_fraction=_rule(rules.unmeasured_fraction),
        monitor_on=list(rules.monitor_on),
        external_visual_y=_rule(for_class(rules.external_visual_y, number)),
    )


def is_injection_point(report: Report) -> bool:
    return bool(report.injection_point and report.injection_point.value)


def _rule(limit: Limit | None) -> Rule[float] | None:
    return Rule[float](value=limit.value, source=limit.source, inclusive=limit.inclusive) if limit else None
