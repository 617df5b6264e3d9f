"""What a thickness report says, once understood: each value with its address, and what is in doubt."""

from datetime import date
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from bundwall_services.workflow.sources import Source

T = TypeVar("T")
StatementKind = Literal["damage", "instruction", "satisfactory"]
EquipmentType = Literal["piping", "vessel"]
Unit = Literal["mm", "in", "mil"]
MM_PER_UNIT: dict[str, float] = {"mm": 1.0, "in": 25.4, "mil": 0.0254}


class Value(BaseModel, Generic[T]):
    """A value in standard form (lengths in mm), beside the way it was printed."""

    value: T
    printed: str
    unit: Literal["", Unit] = ""
    source: Source | None = None
    entered: bool = False  # A person gave it in review; `printed` is then what they typed.


class Survey(BaseModel):
    on: date
    thickness_mm: Value[float]


class Point(BaseModel):
    """One measuring location. None means that the report does not give the value."""

    id: str
    source: Source | None = None
    description: str = ""
    initial_mm: Value[float] | None = None
    initial_date: Value[date] | None = None
    previous_mm: Value[float] | None = None
    previous_date: Value[date] | None = None
    current_mm: Value[float] | None = None
    current_date: Value[date] | None = None  # Set only where the row has a date of its own.
    required_mm: Value[float] | None = None
    readings: list[Value[float]] = []  # Where several were taken; `current_mm` is the lowest.
    earlier_surveys: list[Survey] = []  # Between the initial and the previous reading.
    replaced: Value[str] | None = None  # The words that say so. Initial values are then the new part's.
    remark: str = ""


class Statement(BaseModel):
    """A sentence of the report that bears on the decision."""

    kind: StatementKind
    text: str
    source: Source


class ReviewItem(BaseModel):
    """Something that a person must settle before the note can be approved."""

    key: str  # What an answer is filed under: "piping_class", "points[CML-04].current_mm", "damage[1]".
    field: str  # The result's field that is in doubt, such as "current_mm".
    point: str = ""
    also_affects: list[str] = []
    question: str
    read: str = ""  # The value in use meanwhile, spelled as an answer that would confirm it.
    choices: list[str] = []
    source: Source | None = None


class Correction(BaseModel):
    """A person's answer to a review item, or their change to a value."""

    key: str
    old: str
    new: str
    by: str
    why: str
    at: str


class Layout(BaseModel):
    """What to remember of a form once its report is approved, so that it is not asked about twice."""

    fingerprint: str
    answers: dict[str, str] = {}  # What people settled about the form; empty if nothing had to be.
    in_use: dict[str, str] = {}  # The unit, the date order and each column's role, under their answer keys.


class Report(BaseModel):
    equipment_tag: Value[str] | None = None
    equipment_type: EquipmentType | None = None
    piping_class: Value[int] | None = None
    injection_point: Value[bool] | None = None
    inspection_date: Value[date] | None = None
    report_number: Value[str] | None = None
    service: Value[str] | None = None
    points: list[Point] = []
    statements: list[Statement] = []
    review: list[ReviewItem] = []
    layout: Layout | None = None

    def said(self, kind: StatementKind) -> list[Statement]:
        return [statement for statement in self.statements if statement.kind == kind]
