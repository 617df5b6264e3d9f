"""The governing location's arithmetic, written out so that a reader can redo it on a calculator."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import NamedTuple

from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.inspection.assessment import Assessment, PointResult
from bundwall_services.workflow.inspection.calculation.rates import date_after, falls_short
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.deliverables.blocks import (
    Block,
    Cell,
    Row,
    body,
    calculated,
    cell,
    heading,
    muted,
    read,
    row,
    small,
    strong,
    table,
)
from bundwall_services.workflow.inspection.deliverables.case import Case, is_lowest_reading
from bundwall_services.workflow.inspection.deliverables.wording import clipped, thickness
from bundwall_services.workflow.inspection.report import Point, Value
from bundwall_services.workflow.rulebook.quantities import DAYS_PER_YEAR


class SumStep(NamedTuple):
    name: str
    working: str
    answer: str
    rules: Sequence[Evidence] = ()
    bold: bool = False


def worked_sum(case: Case) -> list[Block]:
    location = case.featured()
    if location is None:
        return []
    point, result = location
    governs = point.id == case.assessment.governing_point
    name = clipped(point.id, 30) + f" ({clipped(point.description, 40)})" * bool(point.description)
    featured = "The highest rate is at" if result.governing_rate_mm_y else "As an example:"
    title = f"The sum at {name}" if governs else f"No location governs. {featured} {name}"
    old_part = bool(point.replaced and point.previous_mm and result.short_term_years is None)
    inputs = row(
        _input("Initial", point.initial_mm, point.initial_date),
        _input("Previous" + " (old part, not used)" * old_part, point.previous_mm, point.previous_date),
        _input(
            "Current" + f", lowest of {len(point.readings)}" * is_lowest_reading(point),
            point.current_mm,
            case.measured_on(point),
        ),
        _input("Required", point.required_mm, None),
    )
    *steps, life = location_steps(case, point, result)
    if governs or case.assessment.not_limited:
        steps += [life, *interval_steps(case)]
    return [
        heading(title),
        table("Inputs to the sum", [1] * 4, [inputs]),
        table(wording.SUM, [74, 240, 76, 120], map(_row, steps)),
    ]


def location_steps(case: Case, point: Point, result: PointResult) -> list[SumStep]:
    """The long-term, short-term and governing rate, and the life."""
    places = _rate_places(point, result)
    return [*_rate_steps(case, point, result, places), _life_step(point, result, places)]


def _input(name: str, value: Value[float] | None, on: Value[date] | None) -> Cell:
    label = muted(name)
    if value is None:
        return cell(small(label), body("none"))
    figure = [read(value, f"{thickness(value.value)} mm", bold=True)]
    dated = [muted(" on "), read(on, wording.day(on.value))] if on else []
    printed = f"{clipped(wording.as_printed(value), 20)}; " * (value.unit not in ("", "mm"))
    return cell(
        small(label), body(*figure, *dated), small(muted(printed + clipped(wording.origin(value), 60)))
    )


def _row(step: SumStep) -> Row:
    name, working, answer, rules, bold = step
    cited = small(muted(clipped(wording.clauses(rules), 70)))
    return row(
        body(strong(name) if bold else name), body(working), body(calculated(answer, bold=bold)), cited
    )


def _enough_places(figure: float, reproduces: Callable[[float], bool]) -> int:
    """Four decimals, or more where four would lead a reader to another last digit in the next step."""
    return next((places for places in range(4, 10) if reproduces(round(figure, places))), 10)


def _rate_places(point: Point, result: PointResult) -> int:
    rate, life = result.governing_rate_mm_y, result.remaining_life_y
    if not (rate and life and point.current_mm and point.required_mm):
        return 4
    margin = point.current_mm.value - point.required_mm.value
    return _enough_places(
        rate, lambda shown: shown > 0 and wording.years(margin / shown) == wording.years(life)
    )


def _rate_steps(case: Case, point: Point, result: PointResult, places: int) -> list[SumStep]:
    def shown(rate: float | None) -> str:
        return wording.NONE if rate is None else f"{rate:.{places}f} mm/y"

    def working(earlier: Value[float] | None, years: float | None, rate: float | None, absent: str) -> str:
        if earlier is None or point.current_mm is None or years is None or rate is None:
            return absent
        loss = f"({thickness(earlier.value)} − {thickness(point.current_mm.value)}) mm"
        span = f"({round(years * DAYS_PER_YEAR)} days ÷ {DAYS_PER_YEAR})"
        return f"{loss} ÷ {span}" + ", taken as zero" * (earlier.value < point.current_mm.value)

    long_term, short_term = result.long_term_rate_mm_y, result.short_term_rate_mm_y
    undated = "The dates are missing or out of order"
    no_long_term = undated if point.initial_mm else "No initial thickness"
    no_short_term = undated if point.previous_mm else "No previous reading"
    if point.replaced and result.short_term_years is None:
        no_short_term = "No previous reading of the new part"
    if "thickness_growth" in result.flags:
        no_short_term = "Discarded: the wall reads thicker than before"
    rule = case.assessment.limits.governing_rate
    method = result.chosen_rate or case.assessment.limits.rate_method
    choice = f"The {wording.METHODS[method]} " + ("of the two" if method in ("higher", "mean") else "rate")
    if long_term is None or short_term is None:
        choice = "No rate can be calculated" if long_term is short_term else "The only rate there is"
    elif result.chosen_rate:
        choice += ", as an engineer ruled in review"
    return [
        SumStep(
            "Long-term rate",
            working(point.initial_mm, result.long_term_years, long_term, no_long_term),
            shown(long_term),
        ),
        SumStep(
            "Short-term rate",
            working(point.previous_mm, result.short_term_years, short_term, no_short_term),
            shown(short_term),
        ),
        SumStep("Governing rate", choice, shown(result.governing_rate_mm_y), [rule.source] if rule else []),
    ]


def _life_step(point: Point, result: PointResult, places: int) -> SumStep:
    life, current, required = result.remaining_life_y, point.current_mm, point.required_mm
    if life is None or current is None or required is None:
        return SumStep("Life", "No measured location is losing thickness", "not limited", bold=True)
    now, least = thickness(current.value), thickness(required.value)
    if life == 0:
        working = f"{now} mm is at or below the required {least} mm"
    else:
        working = f"({now} − {least}) mm ÷ {result.governing_rate_mm_y:.{places}f} mm/y"
    return SumStep("Life", working, f"{wording.years(life)} years", bold=True)


def interval_steps(case: Case) -> list[SumStep]:
    assessment, inspected = case.assessment, case.report.inspection_date
    interval, due = assessment.next_inspection_years, assessment.next_inspection_date
    if interval is None:
        return []
    working, rules = _interval_working(assessment)
    steps = [SumStep(wording.INTERVAL, working, f"{wording.years(interval)} years", rules)]
    if inspected and due:
        start = inspected.value
        places = _enough_places(interval, lambda shown: date_after(start, shown) == due)
        span = f"{interval:.{places}f}".rstrip("0").rstrip(".")
        working = f"{wording.day(start)} + {(due - start).days} whole days ({span} × {DAYS_PER_YEAR})"
        steps.append(SumStep("Due date", working, wording.day(due), bold=True))
    return steps


def _interval_working(assessment: Assessment) -> tuple[str, list[Evidence]]:
    limits, life = assessment.limits, assessment.remaining_life_y
    cap, fraction = limits.interval_cap_y, limits.life_fraction
    assert cap and fraction, "no interval is set without these rules"
    if life is None:
        return f"The cap of {counted(cap.value, 'year')}", [cap.source]
    short, short_cap = limits.short_life_below_y, limits.short_life_cap_y
    if short and short_cap and falls_short(life, short):
        cap = min(short_cap, cap, key=lambda rule: rule.value)
        working = f"Short life: the lesser of {wording.years(life)} and {counted(cap.value, 'year')}"
        return working, [short.source, cap.source]
    share = f"{fraction.value:.6g} × {wording.years(life)}"
    return f"The lesser of {share} and the cap of {counted(cap.value, 'year')}", [fraction.source, cap.source]
