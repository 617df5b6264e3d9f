"""What a code task remembers between steps."""

from typing import Literal

from pydantic import BaseModel

from bundwall_services.workflow.code.source import Files
from bundwall_services.workflow.code.trials import Trial


class Target(BaseModel):
    """One definition that may change. Nothing outside the targets' files ever does."""

    path: str
    name: str
    kind: Literal["function", "constant", "text"]
    action: Literal["change", "add", "delete", "suspect"]  # A suspect changes only if a repair needs it.
    why: str
    first: int = 0  # Its lines before the change. 0 if it is new.
    last: int = 0
    tests: list[str] = []  # The tests that reach it, without their parameters.
    about: list[tuple[str, str]] = []  # The path and name of other definitions that the request names.

    def concerns(self, test: str) -> bool:
        return test.partition("[")[0] in self.tests


class Attempt(BaseModel):
    changed: dict[str, str]  # The whole new text of each file.
    trial: Trial
    afresh: list[str] = []  # Functions that were written without sight of their old body.
    by_search: bool = False  # No model wrote it. See slips.py.

    def over(self, files: Files) -> dict[str, bytes]:
        return {**files, **{path: text.encode() for path, text in self.changed.items()}}


class Flag(BaseModel):
    reason: str
    text: str
    path: str = ""
    line: int = 0


class Change(BaseModel):
    request: str
    machine: str = ""
    folder: str = ""
    before: Trial | None = None
    unrunnable: dict[str, str] = {}  # Test files, and the library that the sandbox lacks for each.
    plan: list[Target] = []
    best: Attempt | None = None
    repairs: int = 0
    candidates: int = 0
    repeats: int = 0  # Candidates that had been seen before.
    seen: list[str] = []
    secrets: bool = False  # Whether a candidate was dropped for holding one.
    context_left_out: bool = False
    done: bool = False
    flags: list[Flag] = []
    diff: str = ""
    applied_by: str = ""
    applied: str = ""
