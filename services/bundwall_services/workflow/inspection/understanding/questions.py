"""Collects review items, leaving out those that a person has answered."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.inspection.report import Point, ReviewItem, Value

THICKNESS_FIELDS = ("initial_mm", "previous_mm", "current_mm", "required_mm")
DATE_FIELDS = ("initial_date", "previous_date", "current_date")
NONE = "none"


def spelled(value: Value[Any] | None) -> str:
    """The value as a person would type it."""
    if value is None:
        return NONE
    if isinstance(value.value, bool):
        return "yes" if value.value else "no"
    if isinstance(value.value, date):
        return value.value.isoformat()
    return f"{value.value:.10g}" if isinstance(value.value, float) else str(value.value)


class Questions:
    def __init__(self, answers: Mapping[str, str]) -> None:
        self.answers = answers
        self._items: dict[str, ReviewItem] = {}

    def ask(
        self,
        key: str,
        question: str,
        *,
        field: str = "",
        read: str = "",
        also: Sequence[str] = (),
        choices: Sequence[str] = (),
        source: Evidence | None = None,
        point: str = "",
    ) -> None:
        """A second doubt about the same key widens the first item."""
        if key in self.answers:
            return
        if known := self._items.get(key):
            known.also_affects = list(dict.fromkeys([*known.also_affects, *also]))
            return
        self._items[key] = ReviewItem(
            key=key,
            field=field or key,
            point=point,
            also_affects=list(also),
            question=question,
            read=read,
            choices=list(choices),
            source=source,
        )

    def about_value(
        self,
        field: str,
        value: Value[Any] | None,
        question: str,
        also: Sequence[str] = (),
        choices: Sequence[str] = (),
    ) -> None:
        source = value.source if value else None
        self.ask(
            field, question, read=spelled(value) if value else "", also=also, choices=choices, source=source
        )

    def about_point(
        self,
        point: Point,
        field: str,
        question: str,
        also: Sequence[str] = (),
        source: Evidence | None = None,
    ) -> None:
        value = getattr(point, field)
        if value is not None and value.entered:
            return
        self.ask(
            f"points[{point.id}].{field}",
            f"{point.id}: {question}",
            field="inspection_date" if field == "current_date" else field,
            read=spelled(value),
            also=also,
            source=source or (value.source if value else point.source),
            point=point.id,
        )

    def about_id(self, point: Point, question: str) -> None:
        key = f"points[{point.id}].id"
        self.ask(key, question, field="id", read=point.id, source=point.source, point=point.id)

    def about_points(
        self,
        doubted: Sequence[Point],
        among: Sequence[Point],
        field: str,
        question: str,
        also: Sequence[str] = (),
    ) -> None:
        """One question where a single answer settles every point, otherwise one for each."""
        values = [getattr(point, field) for point in doubted]
        if f"points[*].{field}" in self.answers and all(value is None for value in values):
            return
        if len(doubted) > 1 and len(doubted) == len(among) and len({spelled(value) for value in values}) == 1:
            source = values[0].source if values[0] else None
            self.ask(
                f"points[*].{field}", question, field=field, read=spelled(values[0]), also=also, source=source
            )
            return
        for point in doubted:
            self.about_point(point, field, question, also)

    def take(self, other: "Questions") -> None:
        self._items |= other._items

    def withdraw(self, key: str) -> None:
        self._items.pop(key, None)

    def items(self) -> list[ReviewItem]:
        return list(self._items.values())
