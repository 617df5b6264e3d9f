"""What is known about a table: its columns, and the batches that its rows came in."""

from pydantic import BaseModel

from bundwall.table_loading.columns import Column, Role

_COUNTING = ("inspected", "passed", "failed", "quantity", "result")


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

    @property
    def counting(self) -> list[Column]:
        """The columns that counts of units and yields come from."""
        return [each for each in self.columns if each.role in _COUNTING]

    @property
    def holds_intervals(self) -> bool:
        """Each row is a stretch of time in one state."""
        return bool(self.playing("end") and self.playing("state"))

    def column(self, name: str) -> Column | None:
        named = (each for each in self.columns if each.name.lower() == name.lower())
        return next(named, None) or next((each for each in self.families if each.name == name), None)

    def is_key(self, column: Column) -> bool:
        """Whether each of its values names one row."""
        return len(column.values or []) == self.rows > 12

    def playing(self, role: Role) -> Column | None:
        return next((column for column in [*self.families, *self.columns] if column.role == role), None)
