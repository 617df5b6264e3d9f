"""The thickness trend at one location: its history, the required thickness, the projection, the due date."""

from datetime import date

from bundwall.v1.rendering_pb2 import DocumentSpec as Spec
from bundwall_services.workflow.inspection.calculation.rates import date_after
from bundwall_services.workflow.inspection.deliverables import wording
from bundwall_services.workflow.inspection.deliverables.blocks import Block, caption, heading, strong
from bundwall_services.workflow.inspection.deliverables.case import Case
from bundwall_services.workflow.inspection.report import Point, Value
from bundwall_services.workflow.rulebook.quantities import DAYS_PER_YEAR

_FARTHEST_YEARS = 25  # A longer projection would squeeze the readings into a corner.
_MOST_LABELS = 8


def trend(case: Case, height: float, *, under_the_sum: bool = False) -> list[Block]:
    """Empty where no dated reading exists."""
    location = case.featured()
    if location is None:
        return []
    point, result = location
    measured, current = case.measured_on(point), point.current_mm
    if measured is None or current is None:
        return []
    history = _history(point, measured.value, current)
    labelled = history if len(history) <= _MOST_LABELS else [history[0], history[-1]]
    readings = [
        _at(
            on,
            value.value,
            wording.thickness(value.value) + "†" * value.entered if (on, value) in labelled else "",
        )
        for on, value in history
    ]
    readings[-1].label_below = "below_minimum" in result.flags  # Above it runs the required line.
    series = [Spec.Series(name="Readings", stroke=Spec.Series.MARKED, points=readings)]

    end, due = measured.value, case.assessment.next_inspection_date
    life, rate = case.assessment.remaining_life_y, result.governing_rate_mm_y
    if life and rate:
        end = date_after(end, min(life, _FARTHEST_YEARS))
        left = current.value - rate * (end - measured.value).days / DAYS_PER_YEAR
        line = [_at(measured.value, current.value), _at(end, left)]
        series.append(
            Spec.Series(name="Projection at the governing rate", stroke=Spec.Series.DASHED, points=line)
        )
    if point.required_mm:
        least = point.required_mm.value
        end = max(end, due or end, date_after(measured.value, 1))
        name = f"Required, {wording.thickness(least)} mm"
        line = [_at(history[0][0], least), _at(end, least)]
        series.append(Spec.Series(name=name, stroke=Spec.Series.HEAVY, points=line))

    title = f"Thickness trend at {wording.clipped(point.id, 40)}"
    events = [_at(due, 0, f"Next survey, {wording.day(due)}")] if due else []
    chart = Spec.LineChart(description=title, y_label="mm", height=height, series=series, events=events)
    return [caption(strong(title)) if under_the_sum else heading(title), Block(chart=chart)]


def _history(point: Point, measured: date, current: Value[float]) -> list[tuple[date, Value[float]]]:
    earlier = [(survey.on, survey.thickness_mm) for survey in point.earlier_surveys]
    if point.previous_date and point.previous_mm:
        earlier.append((point.previous_date.value, point.previous_mm))
    if point.replaced:  # The old part's readings are no part of this wall's history.
        earlier = [
            (on, value) for on, value in earlier if point.initial_date and on > point.initial_date.value
        ]
    if point.initial_date and point.initial_mm:
        earlier.append((point.initial_date.value, point.initial_mm))
    return sorted([*earlier, (measured, current)], key=lambda reading: reading[0])


def _at(on: date, mm: float, label: str = "") -> Spec.Point:
    return Spec.Point(date=on.isoformat(), y=mm, label=label)
