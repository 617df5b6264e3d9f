"""A measuring location while it is being read, and the table that it is read from."""

import re
from dataclasses import dataclass, field

from bundwall_services.workflow.inspection.report import Point, Unit, Value

from .columns import Column
from .figures import Figure
from .series import Series
from .tables import Table
from .text import Text
from .timeline import DateValue

Thickness = Value[float]


@dataclass(eq=False)
class Sheet:
    """A table with the roles of its columns settled."""

    table: Table
    columns: list[Column]
    series: list[Series]
    unit: Unit


@dataclass
class Observation:
    role: str
    values: list[Thickness]
    on: DateValue | None
    unreadable: Text | None = None
    unreadable_date: Text | None = None
    printed_lowest: Thickness | None = None


@dataclass(eq=False)
class Location:
    """A point, with what its rows held that the Report has no place for."""

    point: Point
    id_cell: Text
    section: str = ""
    size: float | None = None
    remarks: list[Text] = field(default_factory=list)
    words: list[Text] = field(default_factory=list)  # Remarks, and any other words in its rows.
    markers: set[str] = field(default_factory=set)
    observations: list[Observation] = field(default_factory=list)
    initial_role: str = "nominal"
    rows_seen: set[tuple[int, str]] = field(default_factory=set)


def thickness(figure: Figure, unit: Unit, origin: Text) -> Thickness:
    return Thickness(
        value=figure.mm(unit), printed=figure.printed, unit=figure.unit or unit, source=origin.source()
    )


def start_afresh(point: Point) -> None:
    """Drops the old part's readings. One taken since the replacement is the new part's, and stays."""
    installed = point.initial_date.value if point.initial_date else None
    point.earlier_surveys = [
        survey for survey in point.earlier_surveys if installed and survey.on > installed
    ]
    if not (installed and point.previous_date and point.previous_date.value > installed):
        point.previous_mm = point.previous_date = None


def marker_name(marker: str) -> str:
    return re.sub(r"see|note|[\s()\[\]]", "", marker.lower())
