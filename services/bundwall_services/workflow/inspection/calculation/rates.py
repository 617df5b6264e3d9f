"""Corrosion rates and remaining life at one measuring location."""

from datetime import date, timedelta
from math import floor
from statistics import fmean

from bundwall_services.workflow.inspection.assessment import Limits, PointResult, RateMethod, Rule
from bundwall_services.workflow.inspection.report import Point, Value
from bundwall_services.workflow.rulebook.quantities import DAYS_PER_YEAR


def settled(figure: float) -> float:
    """Without the noise of binary arithmetic, in which 6.73 - 6.63 is more than 0.10."""
    return round(figure, 9)


def exceeds(figure: float, limit: Rule[float] | None) -> bool:
    return limit is not None and _passes(figure - limit.value, limit)


def falls_short(figure: float | None, limit: Rule[float] | None) -> bool:
    return figure is not None and limit is not None and _passes(limit.value - figure, limit)


def _passes(excess: float, limit: Rule[float]) -> bool:
    return settled(excess) >= 0 if limit.inclusive else settled(excess) > 0


def date_after(start: date, years: float) -> date:
    """Rounded down to a whole day."""
    days = floor(round(years * DAYS_PER_YEAR, 6))
    return start + timedelta(days=min(days, (date.max - start).days))


def years_between(earlier: Value[date] | None, later: Value[date] | None) -> float | None:
    return (later.value - earlier.value).days / DAYS_PER_YEAR if earlier and later else None


def assess_point(
    point: Point, inspected: Value[date] | None, limits: Limits, choice: RateMethod | None
) -> PointResult:
    result = PointResult(id=point.id, flags=["component_replaced"] if point.replaced else [])
    if point.current_mm is None:
        result.flags.append("missing_reading")
        return result
    current, measured = point.current_mm.value, point.current_date or inspected

    if point.initial_mm:
        result.long_term_years = years_between(point.initial_date, measured)
        result.long_term_rate_mm_y = _rate(point.initial_mm.value - current, result.long_term_years)
    if point.previous_mm and not _previous_is_of_the_old_part(point):
        loss = point.previous_mm.value - current
        result.short_term_years = years_between(point.previous_date, measured)
        if _is_growth(-loss, limits.growth_tolerance_mm):
            result.flags.append("thickness_growth")
        else:
            result.short_term_rate_mm_y = _rate(loss, result.short_term_years)

    rate = result.governing_rate_mm_y = _governing_rate(result, choice or limits.rate_method)
    if result.long_term_rate_mm_y is not None and result.short_term_rate_mm_y is not None:
        result.chosen_rate = choice

    if point.required_mm is None:
        result.flags.append("missing_required_thickness")
    elif settled(current - point.required_mm.value) <= 0:
        result.flags.append("below_minimum")
        result.remaining_life_y = 0.0
    elif rate:
        result.remaining_life_y = (current - point.required_mm.value) / rate
    else:
        result.not_limited = rate == 0
    return result


def _previous_is_of_the_old_part(point: Point) -> bool:
    in_service = years_between(point.initial_date, point.previous_date)
    return point.replaced is not None and (in_service is None or in_service <= 0)


def _is_growth(rise: float, tolerance: Rule[float] | None) -> bool:
    """Only a rule can excuse a rise as scatter."""
    return exceeds(rise, tolerance) if tolerance else settled(rise) > 0


def _rate(loss: float, years: float | None) -> float | None:
    if years is None or years <= 0:
        return None
    return loss / years if settled(loss) > 0 else 0.0


def _governing_rate(result: PointResult, method: RateMethod) -> float | None:
    """If only one rate can be calculated, it governs under every method."""
    long_term, short_term = result.long_term_rate_mm_y, result.short_term_rate_mm_y
    if long_term is None or short_term is None:
        return short_term if long_term is None else long_term
    both = (long_term, short_term)
    rates = {"higher": max(both), "mean": fmean(both), "long_term": long_term, "short_term": short_term}
    return rates[method]
