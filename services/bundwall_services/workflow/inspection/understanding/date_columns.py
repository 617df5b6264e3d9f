"""Ties each column of dates to the thickness that it dates."""

from datetime import date

from .columns import DATE_ROLES, Column, date_in_cell
from .date_labels import kind_of
from .series import Series
from .timeline import SAME_SURVEY_DAYS, Timeline

_ROLES_DATED = {
    "inspection": ("current",),
    "previous": ("previous",),
    "baseline": ("baseline", "nominal"),
    "in_service": ("nominal", "baseline"),
    "built": ("nominal", "baseline"),
    "initial_date": ("baseline", "nominal"),
    "previous_date": ("previous",),
    "current_date": ("current",),
}
_DATE_ROLE = {
    "current": "current_date",
    "previous": "previous_date",
    "baseline": "initial_date",
    "nominal": "initial_date",
}
_NEWEST_FIRST = ("current", "previous", "earlier", "baseline", "nominal")


def tie_dates(columns: list[Column], found: list[Series], timeline: Timeline) -> None:
    walls = sorted(
        (series for series in found if series.role in _NEWEST_FIRST),
        key=lambda series: (_NEWEST_FIRST.index(series.role), series.typical),
    )
    dated = [c for c in columns if c.role in DATE_ROLES or (c.kind == "dates" and not c.role)]
    dated.sort(
        key=lambda c: (not c.role, kind_of(c.heading.text) == "built", -_latest(c, timeline).toordinal())
    )
    loose = []
    for column in dated:
        kind = column.role or kind_of(column.heading.text)
        if kind in ("other", "paperwork"):
            continue
        free = [series for series in walls if not series.date_column]
        owners = [s for s in free if not column.role and _under_one_heading(column, s, walls)]
        owners = owners or [s for role in _ROLES_DATED.get(kind, ()) for s in free if s.role == role]
        if owners and not (kind == "inspection" and _is_older_survey(column, timeline)):
            owners[0].date_column = column
        elif kind in ("unknown", "inspection", "previous"):
            loose.append(column)
    for column in loose:
        free = [series for series in walls if not series.date_column and not series.heading_date]
        if _is_older_survey(column, timeline):
            free = [series for series in free if series.role != "current"]
        beside = [s for s in free if any(abs(c.number - column.number) == 1 for c in s.columns)]
        if free:
            (free if len(loose) > 1 or not beside else beside)[0].date_column = column
    for column in dated:
        owner = next((series for series in walls if series.date_column is column), None)
        column.role = _DATE_ROLE.get(owner.role, "ignore") if owner else "ignore"


def _latest(column: Column, timeline: Timeline) -> date:
    found = (date_in_cell(text) for text in column.texts)
    return max((printed.under(timeline.order) for printed in found if printed), default=date.min)


def _is_older_survey(column: Column, timeline: Timeline) -> bool:
    surveys = timeline.of("inspection")
    return bool(surveys) and (surveys[0].on - _latest(column, timeline)).days > 2 * SAME_SURVEY_DAYS


def _under_one_heading(column: Column, series: Series, walls: list[Series]) -> bool:
    sharing = [
        other
        for other in walls
        if column.heading.shared and other.columns[0].heading.shared == column.heading.shared
    ]
    return sharing == [series]
