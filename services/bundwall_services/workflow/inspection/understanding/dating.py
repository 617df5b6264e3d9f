"""Gives every thickness its date."""

from collections.abc import Mapping

from bundwall_services.workflow.inspection.report import Report

from .answers import one_of
from .dates import Order, orders_shown
from .locations import Location
from .questions import Questions
from .text import Strip
from .timeline import Timeline

_ORDERS: tuple[Order, ...] = ("day_first", "month_first")


def choose_order(strips: list[Strip], remembered: Mapping[str, str], questions: Questions) -> Order:
    """Day first, unless the report states another order or one of its dates forces it."""
    if "date_order" in questions.answers:
        return one_of("date_order", questions.answers["date_order"], _ORDERS)
    texts = {cell.text for strip in strips for cell in strip.filled}
    shown, matters = orders_shown(texts | {strip.text for strip in strips if len(strip.filled) <= 4})
    if len(shown) == 1:
        return shown.pop()
    order = one_of("date_order", remembered.get("date_order", "day_first"), _ORDERS)
    if shown and matters:
        questions.ask(
            "date_order",
            "Some of the report's dates put the day first and some the month. How should the others be read?",
            field="inspection_date",
            also=["previous_date", "initial_date"],
            read=order,
            choices=_ORDERS,
        )
    return order


def date_points(report: Report, locations: list[Location], timeline: Timeline, questions: Questions) -> None:
    points = [location.point for location in locations]
    in_table = [point.current_date for point in points if point.current_date]
    printed = timeline.inspection_date(in_table, questions)
    report.inspection_date = report.inspection_date or printed
    for point in points:
        if printed and point.current_date and point.current_date.value == printed.value:
            point.current_date = None
    undated = {
        "previous": [point for point in points if point.previous_mm and not point.previous_date],
        **{
            role: [
                p.point
                for p in locations
                if p.initial_role == role and p.point.initial_mm and not p.point.initial_date
            ]
            for role in ("baseline", "nominal")
        },
    }
    used = {value.value for point in points for value in (point.previous_date, point.initial_date) if value}
    used |= {survey.on for point in points for survey in point.earlier_surveys}
    wanted = [role for role, lacking in undated.items() if lacking]
    for role, candidates in timeline.history(wanted, used, printed.value if printed else None).items():
        name = "previous_date" if role == "previous" else "initial_date"
        for point in undated[role] if candidates else []:
            setattr(point, name, candidates[0])
        if len(candidates) > 1:
            days = ", ".join(value.printed for value in candidates)
            question = f"The {role} thickness could date from any of {days}. Which is it?"
            among = [point for point in points if getattr(point, name.replace("_date", "_mm"))]
            questions.about_points(undated[role], among, name, question)
    _ask_about_unused_dates(report, timeline, questions)


def _ask_about_unused_dates(report: Report, timeline: Timeline, questions: Questions) -> None:
    """A survey that the report dates, but that no thickness belongs to, shows that something was misread."""
    history = [value.value for p in report.points for value in (p.previous_date, p.initial_date) if value]
    if history and any(day > max(history) for day in timeline.other_surveys):
        question = "The report dates two recent surveys. On which day were these readings taken?"
        questions.about_value("inspection_date", report.inspection_date, question, ["previous_date"])
    for kind, name, other in (("previous", "previous", "initial"), ("baseline", "initial", "previous")):
        unused = [mention.value for mention in timeline.of(kind) if mention.on not in history]
        if unused and not any(getattr(point, f"{name}_mm") for point in report.points):
            questions.ask(
                f"points[*].{name}_mm",
                f"The report dates a {kind} survey ({unused[0].printed}), but no readings of it were found. "
                "If a column holds them, give that column's role; otherwise answer none.",
                field=f"{name}_mm",
                also=[f"{name}_date", f"{other}_mm", f"{other}_date", "current_mm"],
                read="none",
                source=unused[0].source,
            )
