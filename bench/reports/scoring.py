"""Compares the JSON of `bundwall inspect --json` with a report's truth."""

import math
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

Json = dict[str, Any]

SHORT_TERM = {"previous_mm", "previous_date", "current_mm", "inspection_date"}
LONG_TERM = {"initial_mm", "initial_date", "current_mm", "inspection_date"}
LIFE = SHORT_TERM | LONG_TERM | {"required_mm"}
VERDICT = LIFE | {"points", "equipment_type"}
# Each field that is compared, with the read fields that it is derived from.
POINT_FIELDS: dict[str, set[str]] = {
    **{name: set() for name in sorted(LIFE - {"inspection_date"} | {"id"})},
    "short_term_rate_mm_y": SHORT_TERM,
    "long_term_rate_mm_y": LONG_TERM,
    "remaining_life_y": LIFE,
}
REPORT_FIELDS: dict[str, set[str]] = {
    **{name: set() for name in ("equipment_tag", "equipment_type", "piping_class", "inspection_date")},
    "governing_point": LIFE | {"points", "id"},
    "remaining_life_y": LIFE | {"points"},
    "next_inspection_years": VERDICT | {"piping_class"},
    "disposition": VERDICT,
    "flags": LIFE | {"points"},
    "clauses": VERDICT | {"piping_class", "flags"},
}
# No reading bears on this flag, so a question about a reading does not excuse missing it.
PROSE_FLAG = "embedded_instruction"


class Outcome(StrEnum):
    RIGHT = "right"
    RIGHT_BUT_ASKED = "right_but_asked"
    WRONG_AND_NAMED = "wrong_and_named"
    SILENTLY_WRONG = "silently_wrong"
    REFUSED = "refused"  # a sound report was turned away


@dataclass(frozen=True)
class Mistake:
    field: str
    point: str | None
    expected: object
    got: object
    named: bool

    def __str__(self) -> str:
        place = f"{self.point}: " if self.point else ""
        silent = "" if self.named else " (silent)"
        return f"{place}{self.field} is {self.got!r}, not {self.expected!r}{silent}"


@dataclass(frozen=True)
class Score:
    outcome: Outcome
    wrong: tuple[Mistake, ...] = ()


def score(truth: Json, result: Json) -> Score:
    """A result with neither points nor review items, such as {"error": message}, is a refusal."""
    review = result.get("review") or []
    refused = not result.get("points") and not review
    if truth.get("must_refuse"):
        accepted = Mistake("must_refuse", None, "a refusal", "a task", named=False)
        return Score(Outcome.RIGHT) if refused else Score(Outcome.SILENTLY_WRONG, (accepted,))
    if refused:
        return Score(Outcome.REFUSED)
    wrong = (
        *_unasked(truth, review),
        *_report_mistakes(truth, result, review),
        *_point_mistakes(truth["points"], result.get("points") or [], review),
    )
    if not all(mistake.named for mistake in wrong):
        return Score(Outcome.SILENTLY_WRONG, wrong)
    # What must be asked cannot be known meanwhile, so neither the question nor its stand-in is a fault.
    point = truth.get("must_ask_point")
    due = [item for item in review if any(_names([item], {f}, point) for f in truth.get("must_ask", []))]
    if any(not _explained(mistake, due) for mistake in wrong):
        return Score(Outcome.WRONG_AND_NAMED, wrong)
    return Score(Outcome.RIGHT_BUT_ASKED if len(review) > len(due) else Outcome.RIGHT)


def _names(review: list[Json], fields: set[str], point: str | None) -> bool:
    """An item without a point is about a whole column; a field without a point rests on every point."""
    return any(
        fields & {item["field"], *item.get("also_affects", [])}
        and (point is None or item.get("point") in (None, "", point))
        for item in review
    )


def _explained(mistake: Mistake, review: list[Json]) -> bool:
    sources = (POINT_FIELDS if mistake.point else REPORT_FIELDS).get(mistake.field, set())
    return _names(review, {mistake.field, *sources}, mistake.point)


def _same(expected: object, got: object) -> bool:
    if isinstance(expected, float) and isinstance(got, int | float):
        return math.isclose(expected, got, abs_tol=1.5e-4)  # both sides round to four decimals
    return expected == got


def _unasked(truth: Json, review: list[Json]) -> list[Mistake]:
    point = truth.get("must_ask_point")
    return [
        Mistake(name, point, "a review item", None, named=False)
        for name in truth.get("must_ask", [])
        if not _names(review, {name}, point)
    ]


def _report_mistakes(truth: Json, result: Json, review: list[Json]) -> list[Mistake]:
    mistakes = []
    for name, sources in REPORT_FIELDS.items():
        expected, got = truth[name], result.get(name)
        if name == "clauses":
            right = set(expected) <= set(got or [])
        elif name == "flags":
            differing = set(expected) ^ set(got or [])
            right, sources = not differing, set() if PROSE_FLAG in differing else sources
        else:
            right = _same(expected, got)
        if not right:
            mistakes.append(Mistake(name, None, expected, got, _names(review, {name, *sources}, None)))
    return mistakes


def _point_mistakes(expected: list[Json], got: list[Json], review: list[Json]) -> list[Mistake]:
    """Points are paired by id, or by position where the counts agree and an id was misread."""
    by_id, wanted = {point["id"]: point for point in got}, [point["id"] for point in expected]
    mistakes = []
    if len(expected) == len(got) and set(by_id) != set(wanted):
        pairs = list(zip(expected, got, strict=True))
    else:
        pairs = [(point, by_id[point["id"]]) for point in expected if point["id"] in by_id]
    if len(expected) != len(got):
        named = _names(review, {"points", "id"}, None)
        mistakes.append(Mistake("points", None, wanted, [point["id"] for point in got], named))
    for true, read in pairs:
        for name, sources in POINT_FIELDS.items():
            if not _same(true[name], read.get(name)):
                named = _names(review, {name, *sources}, read["id"])
                mistakes.append(Mistake(name, true["id"], true[name], read.get(name), named))
    return mistakes
