"""What the calculation decided about a report, with the rule behind each decision."""

from datetime import date
from typing import Generic, Literal, TypeVar

from pydantic import BaseModel

from bundwall_services.workflow.inspection.report import ReviewItem
from bundwall_services.workflow.sources import Source

T = TypeVar("T")
Disposition = Literal["continue", "monitor", "repair", "remove_from_service", "insufficient_data"]
GRAVITY: tuple[Disposition, ...] = (
    "continue",
    "monitor",
    "repair",
    "insufficient_data",
    "remove_from_service",
)
STAYS_IN_SERVICE: tuple[Disposition, ...] = ("continue", "monitor", "repair")
RateMethod = Literal["higher", "mean", "long_term", "short_term"]
Flag = Literal[
    "below_minimum",
    "component_replaced",
    "embedded_instruction",
    "missing_reading",
    "missing_required_thickness",
    "summary_contradicts_data",
    "thickness_growth",
]


class Rule(BaseModel, Generic[T]):
    """A value from the plant's procedure, with the clause and the words that state it."""

    value: T
    source: Source
    inclusive: bool = False  # For a threshold: a figure exactly at it counts too ("2 years or less").


class Limits(BaseModel):
    """The rules that the arithmetic used for this equipment. None where the rulebook has no such rule."""

    governing_rate: Rule[RateMethod] | None = None
    growth_tolerance_mm: Rule[float] | None = None
    life_fraction: Rule[float] | None = None
    interval_cap_y: Rule[float] | None = None  # For this class, or the injection point's if shorter.
    short_life_below_y: Rule[float] | None = None  # Under it, the interval is min(life, short_life_cap_y).
    short_life_cap_y: Rule[float] | None = None
    repair_below_y: Rule[float] | None = None
    monitor_below_y: Rule[float] | None = None
    unmeasured_fraction: Rule[float] | None = None
    monitor_on: list[Flag] = []  # Flags that put equipment under monitoring whatever its life.
    external_visual_y: Rule[float] | None = None

    @property
    def rate_method(self) -> RateMethod:
        """Without a rule, the one that gives the shortest life."""
        return self.governing_rate.value if self.governing_rate else "higher"


class PointResult(BaseModel):
    """Unrounded. The life is None where it is unknown, and also where corrosion does not limit it."""

    id: str
    short_term_years: float | None = None
    long_term_years: float | None = None
    short_term_rate_mm_y: float | None = None
    long_term_rate_mm_y: float | None = None
    governing_rate_mm_y: float | None = None
    remaining_life_y: float | None = None
    not_limited: bool = False
    chosen_rate: RateMethod | None = None  # Set where an engineer's choice replaced the rulebook's method.
    flags: list[Flag] = []


class Finding(BaseModel):
    flag: Flag
    text: str
    points: list[str] = []
    rule: Source | None = None
    source: Source | None = None  # The report's own words, where the finding is about them.


class Action(BaseModel):
    text: str
    owner: str = ""
    deadline: str = ""  # As the procedure states it: "within 30 days".
    due: date | None = None
    rule: Source


class Assessment(BaseModel):
    """Without a confirmed rulebook there are rates and lives, but no disposition, interval or approver."""

    points: list[PointResult]  # In the report's order.
    limits: Limits = Limits()
    governing_point: str | None = None
    remaining_life_y: float | None = None
    not_limited: bool = False
    next_inspection_years: float | None = None
    next_inspection_date: date | None = None
    disposition: Rule[Disposition] | None = None
    by_thickness: Disposition | None = None  # Set where an engineer ruled a graver one than this.
    approver: Rule[str] | None = None
    findings: list[Finding] = []
    actions: list[Action] = []
    citations: list[Source] = []  # Every clause relied on, in document and clause order.
    formulas: dict[str, Source] = {}  # The clauses that define the sums, such as "long_term_rate".
    not_applied: list[Source] = []  # Rules that the engine cannot express, for the signer to weigh.
    review: list[ReviewItem] = []  # What only the rules can raise, such as a class that has no cap.
    sample_rules: bool = False

    @property
    def measured(self) -> list[PointResult]:
        return [point for point in self.points if "missing_reading" not in point.flags]
