"""What is known about a table: its columns, and the batches that its rows came in."""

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


class Batch(BaseModel):
    file: str
    sha256: str
    rows: int
    malformed: int = 0
    parts: list[str] = []  # The hashes of its Parquet files.
    merged: int = 0  # If set, `parts` hold this many rows: its own, and those of batches that have no parts.
    first: str = ""  # The range of its time column.
    last: str = ""
    summary: str = ""  # Of a large batch: its sums by day and category.
    summary_columns: list[str] = []


class Table(BaseModel):
    id: str = ""
    name: str
    collection: str = ""
    salt: str = ""
    columns: list[Column] = []
    batches: list[Batch] = []
    answers: dict[str, str] = {}  # What people settled about its files.
    confirmed_by: str = ""
    # Only of the tables that approved.py makes.
    inline: bytes = b""  # The rows, as JSON.
    drawn_from: list[str] = []  # Collections.
    looks_ahead: bool = False  # "June" is the coming one.

    @property
    def time_zone(self) -> str:
        return self.answers.get("time_zone", "")

    @property
    def rows(self) -> int:
        return sum(batch.rows for batch in self.batches)

    @property
    def families(self) -> list[Column]:
        """Flags that are one category between them: kinds of defect, or those that share a prefix."""
        found: dict[str, dict[str, str]] = {}
        for flag in (column for column in self.columns if column.type == "flag"):
            prefix, _, label = flag.name.rpartition("_")
            if flag.role == "defect":
                found.setdefault("defect", {})[flag.name] = flag.name
            elif len(prefix) > 3 and not flag.role:
                found.setdefault(prefix, {})[flag.name] = label
        taken = {column.name.lower() for column in self.columns}
        return [
            Column(
                name=name, type="text", role="defect" if name == "defect" else "", members=flags, values=[]
            )
            for name, flags in found.items()
            if len(flags) > 1 and name.lower() not in taken
        ]

    def column(self, name: str) -> Column | None:
        named = (each for each in self.columns if each.name.lower() == name.lower())
        return next(named, None) or next((each for each in self.families if each.name == name), None)

    def is_key(self, column: Column) -> bool:
        """Whether each of its values names one row."""
        return len(column.values or []) == self.rows > 12

    def playing(self, role: Role) -> Column | None:
        return next((column for column in [*self.families, *self.columns] if column.role == role), None)


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: str | float) -> str:
    return "'" + value.replace("'", "''") + "'" if isinstance(value, str) else f"{value:.15g}"
