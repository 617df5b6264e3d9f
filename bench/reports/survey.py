"""The facts of one invented survey. Thicknesses are in the report's own unit, exactly as printed."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random

from bench.reports import equipment
from bench.reports.plan import MM_PER_UNIT, Plan


@dataclass(frozen=True)
class Reading:
    thickness: float
    day: date


@dataclass
class Point:
    id: str
    current: float | None
    required: float | None
    previous: Reading | None = None
    nominal: Reading | None = None  # dated at the entry into service
    baseline: Reading | None = None
    replacement: Reading | None = None
    older: list[Reading] = field(default_factory=list)
    description: str = ""
    size: int | None = None


@dataclass
class Survey:
    tag: str
    vessel: bool
    piping_class: int | None
    day: date
    points: list[Point]
    mm_per_unit: float = 1.0
    service: str = ""
    injection_point: bool = False
    claims_satisfactory: bool = False
    instruction: bool = False
    marked: int = 0  # the point whose current reading is stamped, struck or covered


@dataclass(frozen=True)
class _Calendar:
    in_service: date
    baseline: date
    older: list[date]
    previous: list[date]  # some plants survey a circuit in two campaigns
    current: date


def years_between(earlier: date, later: date) -> float:
    return (later - earlier).days / 365.25


def invent_survey(plan: Plan, rng: Random) -> Survey:
    asset = equipment.invent(plan, rng)
    calendar = _calendar(plan, rng)
    count = plan.point_count
    worst = rng.randrange(count - 4, count) if count > 40 else rng.randrange(count)
    points = [
        _point(part, plan.life_y if index == worst else None, calendar, plan, rng)
        for index, part in enumerate(asset.parts)
    ]
    if plan.irregular:
        others = [point for index, point in enumerate(points) if index != worst]
        _make_irregular(rng.sample(others, 4), calendar, plan, rng)
    return Survey(
        tag=asset.tag,
        vessel=plan.vessel,
        piping_class=None if plan.must_ask == "piping_class" else asset.piping_class,
        day=calendar.current,
        points=points,
        mm_per_unit=MM_PER_UNIT[plan.unit],
        service=asset.service,
        injection_point=plan.injection_point,
        claims_satisfactory=plan.claims_satisfactory,
        instruction=plan.instruction,
        marked=rng.randrange(2, count - 1),
    )


def _as_printed(mm: float, plan: Plan) -> float:
    return round(mm / MM_PER_UNIT[plan.unit], plan.decimals)


def _calendar(plan: Plan, rng: Random) -> _Calendar:
    def earlier(day: date, least_y: float, most_y: float) -> date:
        moved = day - timedelta(days=rng.uniform(least_y, most_y) * 365)
        return moved.replace(day=rng.randint(1, 12)) if plan.date_order_stated else moved

    current = earlier(date(2026, 11, 25), 0, 1.3)
    if plan.month_first and not plan.date_order_stated:
        current = current.replace(day=rng.randint(13, 28))  # the one date that gives the order away
    previous = [earlier(current, 3, 5.5)]
    if plan.dating in ("previous_column", "columns"):
        previous += [previous[0], earlier(previous[0], 0.4, 1.2)]
    baseline = earlier(previous[0], 9, 14)
    older = [earlier(previous[0], 3 * step - 0.4, 3 * step) for step in range(plan.older_surveys, 0, -1)]
    return _Calendar(earlier(baseline, 0.1, 0.9), baseline, older, previous, current)


def _point(part: equipment.Part, life_y: float | None, calendar: _Calendar, plan: Plan, rng: Random) -> Point:
    """Thin the wall until it has about `life_y` left, or comfortably more than the governing point."""
    start = part.nominal_mm * (1 if plan.initial == "nominal" else rng.uniform(0.99, 1.05))
    age = years_between(calendar.baseline, calendar.current)
    life = life_y or max(plan.life_y, 4) * 1.3 + rng.uniform(4, 40)
    speed_up = rng.uniform(1.0, 2.0) if life_y else rng.uniform(0.75, 1.25)
    rate = (start - part.required_mm) / (age + life * max(speed_up, 1))
    current = start - rate * age if life > 0 else part.required_mm - rng.choice([0, 0.1, 0.2, 0.3, 0.5])
    previous_day = rng.choice(calendar.previous)
    previous = current + rate * speed_up * years_between(previous_day, calendar.current)
    point = Point(
        id=part.id,
        current=_as_printed(current, plan),
        required=_as_printed(part.required_mm, plan) if plan.required else None,
        previous=Reading(_as_printed(previous, plan), previous_day),
        description=part.description,
        size=part.size,
    )
    if plan.initial in ("nominal", "both"):
        point.nominal = Reading(_as_printed(part.nominal_mm, plan), calendar.in_service)
    if plan.initial in ("baseline", "both"):
        point.baseline = Reading(_as_printed(start, plan), calendar.baseline)
    for day in calendar.older:
        share = (day - calendar.baseline) / (previous_day - calendar.baseline)
        point.older.append(Reading(_as_printed(start - share * (start - previous), plan), day))
    return point


def _make_irregular(points: list[Point], calendar: _Calendar, plan: Plan, rng: Random) -> None:
    grown, scattered, missed, replaced = points
    for point, rise in ((grown, rng.uniform(0.25, 0.7)), (scattered, rng.uniform(0.02, 0.1))):
        assert point.previous
        point.current = round(point.previous.thickness + rise, plan.decimals)
    missed.current = None
    initial = replaced.baseline or replaced.nominal
    assert initial and replaced.previous and replaced.required
    fitted = calendar.current - timedelta(days=rng.randint(550, 950))
    replaced.replacement = Reading(round(initial.thickness + rng.uniform(0.1, 0.4), plan.decimals), fitted)
    replaced.current = round(replaced.replacement.thickness - rng.uniform(0.1, 0.3), plan.decimals)
    worn = round(replaced.required + rng.uniform(0.3, 0.8), plan.decimals)
    replaced.previous = Reading(worn, replaced.previous.day)
