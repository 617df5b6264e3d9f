"""Gives every thickness its date."""

from collections.abc import Mapping

from bundwall_services.workflow.inspection.report import Report
from bundwall_services.workflow.inspection.understanding.answers import one_of
from bundwall_services.workflow.inspection.understanding.dates import Order, orders_shown
from bundwall_services.workflow.inspection.understanding.locations import Location
from bundwall_services.workflow.inspection.understanding.questions import Questions
from bundwall_services.workflow.inspection.understanding.text import Strip
from bundwall_services.workflow.inspection.understanding.timeline import Timeline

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
