"""When the choice of a column's role is put to a person."""

import re

from bundwall_services.workflow.inspection.report import Point

from .columns import WALL_ROLES, Column
from .questions import Questions
from .roles import FIELD_OF_ROLE, is_worded, support
from .series import Series, pairs, share_thicker

_STRONG = 4


def ask_about_roles(found: list[Series], points: list[Point], questions: Questions) -> None:
    missing_fields = [
        f for f in ("required_mm", "initial_mm", "previous_mm") if not any(getattr(p, f) for p in points)
    ]
    chosen = {series.role: series for series in found}
    for series in found:
        column = series.columns[0]
        doubt = "" if column.settled else _doubt(series, chosen, missing_fields)
        if not doubt:
            continue
        roles = [series.role, *series.rivals]
        fields = [FIELD_OF_ROLE[role] for role in roles if role != "ignore"]
        fields = list(dict.fromkeys(fields + (missing_fields if "ignore" in roles else [])))
        dates = [field.replace("_mm", "_date") for field in fields if field in ("initial_mm", "previous_mm")]
        questions.ask(
            column.key,
            f"{doubt} What does {column.name} hold?",
            field=fields[0],
            also=fields[1:] + dates,
            read=series.role,
            choices=[*WALL_ROLES, "ignore"],
            source=[*column.heading.own, *column.heading.shared, *column.cells][0].source(),
        )


def ask_about_unread(columns: list[Column], points: list[Point], questions: Questions) -> None:
    """A column that is headed as a thickness which the report lacks, in a notation that was not read."""
    for column in columns:
        decimals = sum(bool(re.search(r"\d[.,]\d", text)) for text in column.texts)
        if column.kind != "words" or column.settled or decimals * 2 <= len(column.texts):
            continue
        for role, meanings in (("previous", {"previous", "last"}), ("required", {"required"})):
            if column.means & meanings and not any(getattr(point, FIELD_OF_ROLE[role]) for point in points):
                questions.ask(
                    column.key,
                    f"The cells of {column.name} are not plain figures, and were not used. "
                    "Correct the file, or enter the values and have the column ignored.",
                    field=FIELD_OF_ROLE[role],
                    read="ignore",
                    choices=["ignore"],
                    source=column.cells[0].source(),
                )


def _doubt(series: Series, chosen: dict[str, Series], missing_fields: list[str]) -> str:
    words = support(series)
    if (
        series.role == "current"
        and not is_worded(series)
        and sum(map(bool, series.walls)) * 2 < len(series.walls)
    ):
        series.rivals = ["previous", "nominal", "required"]
        return "This column is mostly empty and has no clear heading, so the table may have been cut wrongly."
    if series.rivals:
        return f"This column could be taken as {' or '.join([series.role, *series.rivals])}."
    if series.role == "ignore":
        if series.derived or (words["ignore"] >= _STRONG and not _may_fill(series, chosen, missing_fields)):
            return ""
        series.rivals = [
            role for role in WALL_ROLES if words[role] >= _STRONG and _outranked(series, role, chosen)
        ]
        if series.rivals:
            return f"Its heading suggests the {series.rivals[0]} thickness, but it was not used as that."
        return (
            "This column of figures was not used, and the report lacks a thickness." if missing_fields else ""
        )
    if series.role == "required" and not words["required"]:
        series.rivals = ["ignore"]
        return "These could be required thicknesses, or alert levels: the heading does not say."
    if _may_be_previous(series, chosen):
        series.rivals = ["previous"]
        return "These could be initial thicknesses, or the previous survey's."
    suggested = max(words, key=lambda role: words[role])
    alike = {series.role, suggested} <= {"nominal", "baseline"} or series.role == "earlier"
    if words[suggested] >= _STRONG and not words[series.role] and not alike and not series.heading_date:
        series.rivals = [suggested]
        return f"Its heading suggests {suggested}, but its figures suggest {series.role}."
    previous = chosen.get("previous")
    if (
        series.role == "current"
        and previous
        and len(pairs(series, previous)) >= 3
        and share_thicker(series, previous, by=1.02) > 0.6
    ):
        series.rivals = ["previous"]
        return "Most walls are thicker in this column than in the previous survey."
    return ""


def _may_be_previous(series: Series, chosen: dict[str, Series]) -> bool:
    """Figures that scatter as readings do, where there is another initial wall and no previous one."""
    if "previous" in chosen or not {"nominal", "baseline"} <= chosen.keys() or series.fixedness >= 0:
        return False
    return series.role == "nominal" or (series.role == "baseline" and not is_worded(series))


def _may_fill(series: Series, chosen: dict[str, Series], missing_fields: list[str]) -> bool:
    """Whether a column that its heading rules out could, all the same, be a thickness that is lacking."""
    current = chosen.get("current")
    if (
        not current
        or series.means & {"size", "allowance"}
        or not 0.1 < series.typical / (current.typical or 1) < 2
    ):
        return False
    if "required_mm" in missing_fields and series.fixedness >= 0 and series.typical < current.typical:
        if "derived" in series.means and series.fixedness > 0:
            return True  # A loss or a rate would scatter.
        return "required" in series.means or ("limit" in series.means and "alert" not in series.means)
    is_thicker = share_thicker(series, current) > 0.8 and share_thicker(series, current, by=2) < 0.2
    return (
        is_thicker
        and bool(series.means & {"thickness", "nominal", "previous"})
        and "alert" not in series.means
    )


def _outranked(series: Series, role: str, chosen: dict[str, Series]) -> bool:
    """Whether leaving the series out might change the result."""
    rival = chosen.get(role)
    if rival is None:
        return role != "earlier"
    if role == "nominal":
        return False
    return share_thicker(series, rival) > 0 if role == "required" else role != "earlier"
