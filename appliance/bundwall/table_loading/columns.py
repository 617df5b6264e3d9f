"""What is known about a column, and how names and values are written in SQL."""

from typing import Literal

from pydantic import BaseModel

ColumnType = Literal["text", "number", "flag", "date", "time"]
Role = Literal[
    "", "time", "end", "inspected", "passed", "failed", "result", "defect", "quantity", "equipment", "state"
]
MOST_VALUES = 2000
WEIGHT = "_rows"  # In a daily summary: how many rows each of its own stands for.


class Column(BaseModel):
    name: str
    type: ColumnType
    unit: str = ""
    meaning: str = ""
    role: Role = ""
    values: list[str] | None = None  # All of a text column's, unless there are too many.
    low: str = ""
    high: str = ""
    blanks: int = 0
    members: dict[str, str] = {}  # Of a column that stands for several flags: each one's label, by its name.

    @property
    def is_moment(self) -> bool:
        return self.type in ("date", "time")

    @property
    def is_numeric(self) -> bool:
        return self.type in ("number", "flag")

    def widen(self, other: "Column") -> None:
        """Takes in what a further batch holds."""
        order = float if self.is_numeric else str
        ends = [end for end in (self.low, self.high, other.low, other.high) if end]
        self.low, self.high = min(ends, key=order, default=""), max(ends, key=order, default="")
        self.blanks += other.blanks
        self.type = other.type if other.type in ("number", "time") else self.type
        if self.values is not None:
            both = sorted({*self.values, *(other.values or [])})
            self.values = both if other.values is not None and len(both) <= MOST_VALUES else None


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: str | float) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else f"{value:.15g}"
