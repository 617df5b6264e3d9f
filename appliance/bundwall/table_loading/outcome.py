"""What the loading process is told, and what it reports."""

from typing import Literal

from pydantic import BaseModel

from bundwall.table_loading.columns import Column

MAX_MEMORY = 3_000_000_000  # Of the process that loads a file.
MOST_PROBLEMS = 1000
PARQUET, WORKBOOKS = b"PAR1", (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # How such files begin.


class Order(BaseModel):
    name: str  # The file's own.
    work: Literal["load", "drop_repeats", "merge"] = "load"
    answers: dict[str, str] = {}
    columns: list[Column] = []  # The table's, if it exists.


class Question(BaseModel):
    key: str
    text: str
    choices: list[str]


class Ambiguous(Exception):
    def __init__(self, key: str, text: str, choices: list[str]) -> None:
        self.question = Question(key=key, text=text, choices=choices)


class Outcome(BaseModel):
    refusal: tuple[str, str, str] | None = None  # An InvalidInput's reason, message and remedy.
    questions: list[Question] = []
    columns: list[Column] = []
    time_zone: str = ""
    rows: int = 0
    repeated: int = 0
    malformed: int = 0
    problems: list[tuple[int, str]] = []
    summary_columns: list[str] = []

    def report(self, line: int, why: str) -> None:
        self.malformed += 1
        if len(self.problems) < MOST_PROBLEMS:
            self.problems.append((line, why))
