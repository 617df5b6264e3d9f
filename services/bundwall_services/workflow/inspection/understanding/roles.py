"""Chooses which thickness is which: the reading of the table that best fits its words and figures."""

from dataclasses import dataclass
from datetime import date
from itertools import permutations

from .columns import WALL_ROLES
from .series import Series, share_thicker
from .timeline import EARLY_LIFE_DAYS, Timeline

# Points that a heading's meanings give to each role.
_SUPPORT: dict[str, dict[str, float]] = {
    "nominal": {"nominal": 5, "original": 4, "new": 3, "design": 2.5, "baseline": 2},
    "baseline": {"baseline": 5, "original": 4, "new": 2},
    "earlier": {"previous": 2.5, "last": 1.5},
    "previous": {"previous": 5, "last": 4},
    "current": {"current": 5, "new": 3, "measured": 2, "lowest": 2, "position": 2, "minimum": 1.5, "last": 1},
    "required": {"required": 5, "limit": 3, "minimum": 2.5, "design": 2, "lowest": 1, "trigger": 1},
    "ignore": {"derived": 7, "allowance": 7, "size": 7, "alert": 7, "quantity": 5, "trigger": 3},
}
# Points for figures that repeat down the column; figures that scatter score the opposite.
_FIXED_FIGURES = {
    "nominal": 2,
    "required": 1.5,
    "baseline": -1.5,
    "earlier": -2,
    "previous": -2,
    "current": -2,
}
_CLEAR_MARGIN = 1.5
_BEAM = 150
_AGE_RANK = {"nominal": 0, "baseline": 0, "earlier": 1, "previous": 2, "current": 3, "required": 4}
_USUAL_ALLOWANCES_MM = (1.0, 1.27, 1.5, 1.59, 1.6, 3.0, 3.18, 3.2, 6.0)
_PIPE_SIZES = {1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 18, 20, 24, 25, 30, 36, 40, 50, 80, 100, 150, 200, 250, 300}
FIELD_OF_ROLE = {
    "nominal": "initial_mm",
    "baseline": "initial_mm",
    "earlier": "previous_mm",
    "previous": "previous_mm",
    "current": "current_mm",
    "required": "required_mm",
}
Choice = tuple[str, ...]


@dataclass
class Context:
    """What the rest of the report says."""

    timeline: Timeline
    stated_roles: set[str]  # Thicknesses given once, outside the table.
    may_lack_readings: bool = False  # Another table, longer or on the same locations, is there to hold them.


def support(series: Series) -> dict[str, float]:
    means = set(series.means)
    if means & {"thickness", "required", "minimum"}:
        means.discard("quantity")
    if "thickness" in means and means & {"nominal", "required"}:
        means.discard("size")
    if "required" in means and means & {"thickness", "minimum"}:
        means.discard("allowance")
    if means & {"alert", "derived", "allowance", "size", "quantity"}:
        means &= {"alert", "derived", "allowance", "size", "quantity"}
    if means & {"previous", "baseline", "original", "nominal", "required"}:
        means -= {"measured", "position", "lowest", "new"}
    if means & {"previous", "last", "baseline", "measured", "current"} and "required" not in means:
        means -= {"design", "limit"}
    if "required" in means:
        means -= {"current", "original", "nominal", "previous", "last"}
    return {role: min(7, sum(points.get(m, 0) for m in means)) for role, points in _SUPPORT.items()}


def is_worded(series: Series) -> bool:
    return bool(series.heading_date) or max(support(series)[role] for role in WALL_ROLES) >= 2


def choose_roles(found: list[Series], context: Context) -> None:
    """Sets each role, and `rivals` where another reading is nearly as good and changes the result."""
    alone = [_alone(series, found, context) for series in found]
    for role in {series.columns[0].role for series in found if series.columns[0].settled} - {"earlier"}:
        alone = [{r: s for r, s in scores.items() if r != role or len(scores) == 1} for scores in alone]
    together = {
        (i, j): _together(one, other, context.timeline)
        for (i, one), (j, other) in permutations(enumerate(found), 2)
    }
    beam: list[tuple[float, Choice]] = [(0.0, ())]
    for i, scores in enumerate(alone):
        grown = [
            (
                total
                + score
                + sum(
                    together[j, i].get((r, role), 0) + together[i, j].get((role, r), 0)
                    for j, r in enumerate(choice)
                ),
                (*choice, role),
            )
            for total, choice in beam
            for role, score in scores.items()
            if role in ("ignore", "earlier") or role not in choice or len(scores) == 1
        ]
        beam = sorted(grown, key=lambda option: -option[0])[:_BEAM]
    ranked = sorted(
        ((total + _completeness(choice, context), choice) for total, choice in beam), reverse=True
    )
    top, best = ranked[0]
    close = [c for total, c in ranked[1:] if top - total < _CLEAR_MARGIN and _outcome(c) != _outcome(best)]
    for i, series in enumerate(found):
        series.role = best[i]
        series.rivals = list(dict.fromkeys(choice[i] for choice in close if choice[i] != best[i]))
        for column in series.columns:
            column.role = series.role


def _outcome(choice: Choice) -> tuple[int, ...]:
    initial = "baseline" if "baseline" in choice else "nominal"
    return tuple(choice.index(r) if r in choice else -1 for r in (initial, "previous", "current", "required"))


def _completeness(choice: Choice, context: Context) -> float:
    if "current" not in choice:
        return -2.0 if context.may_lack_readings else -10.0
    if "previous" not in choice:
        return -(3.5 if context.timeline.of("previous") else 1.6) - 6 * ("earlier" in choice)
    # The oldest survey is the baseline when nothing else gives an initial wall.
    return -12.0 if "earlier" in choice and not {"nominal", "baseline"} & set(choice) else 0.0


def _alone(series: Series, found: list[Series], context: Context) -> dict[str, float]:
    if series.columns[0].settled:
        return {series.columns[0].role: 0.0}
    words = support(series)
    strongest = max(words.values())
    scores = {role: points - 0.6 * (strongest - points) for role, points in words.items()}
    fixed = series.fixedness
    for role, weight in _FIXED_FIGURES.items():
        scores[role] += weight * fixed
    scores["earlier"] -= 2.6 if not series.heading_date and not words["earlier"] else 0.5
    scores["ignore"] += 12 if series.derived else 0 if words["ignore"] else -2
    if strongest < 2:
        _weigh_unworded(series, found, scores, context)
    if series.heading_date and not words["required"]:
        _weigh_date(
            series, context.timeline.read(*series.heading_date).value, found, scores, context.timeline
        )
    elif context.timeline.of("baseline"):
        scores["baseline"] += 1
    if not 0.5 <= series.typical <= 300:
        scores["ignore"] += 6
    return scores


def _weigh_unworded(series: Series, found: list[Series], scores: dict[str, float], context: Context) -> None:
    figures = series.columns[0].figures
    if len(set(series.walls) - {None}) == 1 and round(series.typical, 2) in _USUAL_ALLOWANCES_MM:
        scores["required"] -= 3
    if "required" in context.stated_roles:
        scores["required"] -= 6
    others_have_decimals = any(
        f.decimals for other in found if other is not series for f in other.columns[0].figures
    )
    if others_have_decimals and all(not f.decimals and f.number in _PIPE_SIZES for f in figures):
        scores["ignore"] += 4


def _weigh_date(
    series: Series, when: date, found: list[Series], scores: dict[str, float], timeline: Timeline
) -> None:
    scores["required"] -= 4
    scores["ignore"] -= 3
    thickest = max(other.typical for other in found if other.heading_date)
    has_nominal = any(
        other.typical >= 0.9 * thickest and (other.fixedness > 0 or support(other)["nominal"] >= 2)
        for other in found
        if not other.heading_date and not support(other)["required"]
    )
    if timeline.is_inspection(when):
        scores["current"] += 4
    elif timeline.is_start(when):
        scores["baseline"] += 5
        scores["nominal"] += 5 if series.fixedness > 0 else 1
    elif (
        has_nominal
        and not timeline.is_start(when, EARLY_LIFE_DAYS)
        and (timeline.in_service or timeline.of("unknown"))
    ):
        scores["baseline"] -= 3
    else:
        scores["earlier"] -= 2.5


def _together(one: Series, other: Series, timeline: Timeline) -> dict[tuple[str, str], float]:
    """The cost of each pair of roles in which `one` should be the older, thicker wall."""
    ratio = one.typical / other.typical if other.typical else 1.0
    later = False
    if one.heading_date and other.heading_date:
        later = timeline.read(*one.heading_date).value > timeline.read(*other.heading_date).value
    grew, far_over = share_thicker(other, one), share_thicker(other, one, by=1.13)
    costs = {}
    for older, newer in permutations(WALL_ROLES, 2):
        if _AGE_RANK[older] >= _AGE_RANK[newer] and (older, newer) != ("nominal", "baseline"):
            continue
        if newer == "required":
            cost = 10 * max(0, grew - (0.4 if older == "current" else 0.15)) + 3 * (ratio > 14)
        elif newer == "baseline":
            cost = 6 * (not 0.8 < ratio < 1.2)
        else:
            cost = (
                12 * max(0, (far_over if older == "nominal" else grew) - 0.3) + 6 * (ratio > 3.5) + 20 * later
            )
            cost += 1.6 * (older == "nominal" and grew > 0.6)
        costs[older, newer] = -cost
    return costs
