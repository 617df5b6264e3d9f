"""Compares a report with the last approved one on the same equipment."""

from datetime import date

from bundwall_services.workflow.inspection.report import Point, Report, Value

from .questions import Questions, spelled
from .timeline import SAME_SURVEY_DAYS

_SAME_FIGURE_MM = 0.051


def check_history(report: Report, approved: Report, questions: Questions) -> None:
    """`approved` is the last approved report on the same equipment before this one."""
    when = spelled(approved.inspection_date)
    if (
        approved.piping_class
        and report.piping_class
        and approved.piping_class.value != report.piping_class.value
    ):
        question = f"The approved report of {when} has Class {approved.piping_class.value}. Which is right?"
        questions.about_value("piping_class", report.piping_class, question, choices=["1", "2", "3"])
    if approved.injection_point and approved.injection_point.value and report.injection_point is None:
        question = f"The approved report of {when} has this circuit as an injection point. Is it still one?"
        questions.ask(
            "injection_point", question, read="no", also=["next_inspection_years"], choices=["yes", "no"]
        )
    before = {point.id: point for point in approved.points}
    for point in report.points:
        if old := before.pop(point.id, None):
            _compare(point, old, approved.inspection_date, questions)
    if before:
        question = (
            f"The approved report of {when} also has {', '.join(list(before)[:10])}. Add any that was left "
            f"out, then give the count."
        )
        questions.ask("point_count", question, field="points", read=str(len(report.points)))


def _compare(point: Point, old: Point, approved_on: Value[date] | None, questions: Questions) -> None:
    measured_on = old.current_date or approved_on
    pairs = [("required_mm", old.required_mm)]
    if not point.replaced and old.current_mm and measured_on and point.previous_date:
        gap = (measured_on.value - point.previous_date.value).days
        if gap > SAME_SURVEY_DAYS:
            question = (
                f"a later survey, of {spelled(measured_on)} ({spelled(old.current_mm)} mm), was approved."
            )
            questions.about_point(point, "previous_date", question, ["previous_mm"])
        elif gap >= -SAME_SURVEY_DAYS:
            pairs.append(("previous_mm", old.current_mm))
    for name, was in pairs:
        now = getattr(point, name)
        if was and now and abs(was.value - now.value) > _SAME_FIGURE_MM:
            question = (
                f"the approved report of {spelled(approved_on)} has {spelled(was)} mm, and this one "
                f"{spelled(now)} mm."
            )
            questions.about_point(point, name, question)
