"""The note's table of every location: what was read and where, and what was calculated from it."""

from datetime import date

from bundwall_services.workflow.count_words import counted
from bundwall_services.workflow.inspection.assessment import PointResult
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.deliverables.blocks import (
    Block,
    Cell,
    Paragraph,
    Row,
    calculated,
    caption,
    cell,
    entered,
    heading,
    muted,
    quoted,
    read,
    row,
    small,
    strong,
    table,
)
from bundwall_services.workflow.inspection.deliverables.case import Case, thicknesses
from bundwall_services.workflow.inspection.report import Point, Value

CURRENT_COLUMN, LIFE_COLUMN = 3, 7
_FIGURES = ("Initial", "Previous", "Current", "Required", "Long-term", "Short-term", "Life")
_UNITS = ("mm",) * 4 + ("mm/y", "mm/y", "years")


def readings(case: Case) -> list[Block]:
    values = (each for point in case.report.points for each in thicknesses(point).values() if each)
    places = max((wording.decimals(value.value, 2) for value in values), default=2)
    figures = (
        cell(small(name, right=True), small(muted(unit), right=True))
        for name, unit in zip(_FIGURES, _UNITS, strict=True)
    )
    return [
        heading(f"Readings and results at all {counted(len(case.report.points), 'location')}"),
        caption(
            muted(
                "The governing location is shaded, and each governing rate is bold. Lives are rounded down."
            )
        ),
        table(
            wording.LOCATIONS,
            [70, 52, 52, 52, 43, 47, 48, 38, 108],
            (_location(case, point, result, places) for point, result in case.locations),
            row("Location", *figures, "Source and remarks"),
        ),
    ]


def _location(case: Case, point: Point, result: PointResult, places: int) -> Row:
    rates = (
        small(
            calculated(wording.rate(rate), bold=rate is not None and rate == result.governing_rate_mm_y),
            right=True,
        )
        for rate in (result.long_term_rate_mm_y, result.short_term_rate_mm_y)
    )
    life = "not limited" if result.not_limited else wording.life(result.remaining_life_y, not_limited=False)
    cited = [*thicknesses(point).items(), *(("current", reading) for reading in point.readings)]
    governs = point.id == case.assessment.governing_point
    return row(
        cell(small(strong(point.id)), small(muted(point.description))),
        _thickness(point.initial_mm, point.initial_date, places),
        _thickness(point.previous_mm, point.previous_date, places),
        _thickness(point.current_mm, case.measured_on(point), places),
        _thickness(point.required_mm, None, places),
        *rates,
        small(calculated(life, bold=governs), right=True),
        cell(
            *_remarks(point, result),
            small(muted(wording.origins(cited) or wording.address(point.source))),
        ),
        shaded=governs,
    )


def _thickness(value: Value[float] | None, on: Value[date] | None, places: int) -> Cell:
    if value is None:
        return cell(small(wording.NONE, right=True))
    lines = [read(value, f"{value.value:.{places}f}")]
    if value.unit not in ("", "mm"):
        lines.append(muted(wording.as_printed(value)))
    if on:
        lines.append(entered(wording.day(on.value)) if on.entered else muted(wording.day(on.value)))
    return cell(*(small(line, right=True) for line in lines))


def _remarks(point: Point, result: PointResult) -> list[Paragraph]:
    remarks = [small(strong(", ".join(wording.FLAGS[flag] for flag in result.flags)))]
    if len(point.readings) > 1:
        remarks.append(small("Read: " + "; ".join(reading.printed for reading in point.readings)))
    rate = result.governing_rate_mm_y
    if result.chosen_rate:
        remarks.append(small(entered(f"The {wording.METHODS[result.chosen_rate]} rate governs")))
    if rate not in (result.long_term_rate_mm_y, result.short_term_rate_mm_y):
        remarks.append(small("Mean rate ", calculated(wording.rate(rate), bold=True)))
    if point.remark:
        remarks.append(small(quoted(point.remark)))
    if point.replaced and point.replaced.printed not in point.remark:
        remarks.append(small(read(point.replaced, quoted(point.replaced.printed))))
    return remarks
