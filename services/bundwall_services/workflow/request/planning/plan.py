"""The steps that a plan may hold, and the check that every plan passes before its first step."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from bundwall.errors import InvalidInput
from bundwall_services.workflow.request.state import PlanStep

MOST_STEPS = 16
Product = Literal["document", "claims", "file", "task"]


class Tool(NamedTuple):
    what: str  # For people. {} is the step's label or input.
    risk: Literal["low", "medium", "high"]
    gives: Product
    takes: Product | None = None
    inputs: range = range(1, MOST_STEPS)  # Of the steps that it takes from.
    seconds: int = 120


_ANY_NUMBER = range(MOST_STEPS)
_PARSING = 1200
TOOLS = {
    "search": Tool("Search the documents for “{}”", "low", "claims"),
    "read": Tool("Read {}", "low", "document", seconds=_PARSING),
    "ocr": Tool("Read the lettering of {}", "low", "document", seconds=_PARSING),
    "describe": Tool("Have a model describe {}", "low", "document", seconds=300),
    "answer": Tool("Find and check an answer", "low", "claims", "document", _ANY_NUMBER, 300),
    "quote": Tool("Set out the text", "low", "claims", "document"),
    "summarise": Tool("Pick the main sentences of each section", "low", "claims", "document"),
    "compare": Tool("Pair the clauses, and find what differs", "low", "claims", "document", range(2, 3)),
    "tables": Tool("Take out the tables", "low", "claims", "document"),
    "calculate": Tool("Calculate {}", "low", "claims"),
    "trace": Tool("Follow the lines of the P&IDs {}", "low", "claims", seconds=_PARSING),
    "isolate": Tool("Draft an isolation from the P&IDs", "low", "claims", seconds=_PARSING),
    "list_symbols": Tool("List what the P&ID shows", "low", "claims", seconds=_PARSING),
    "compare_drawings": Tool("Compare two revisions of a P&ID", "low", "claims", seconds=_PARSING),
    "list_files": Tool("List the workspace's files", "low", "claims"),
    "read_file": Tool("Read {} in the workspace", "low", "claims"),
    "write_file": Tool("Write {}", "medium", "file", "claims"),
    "write_docx": Tool("Write and check a Word report", "medium", "file", "claims", seconds=300),
    "write_xlsx": Tool("Write and check a workbook", "medium", "file", "claims", seconds=300),
    "write_pptx": Tool("Write and check slides", "medium", "file", "claims", seconds=300),
    "inspect": Tool("Start an inspection of {}", "medium", "task"),
    "guide": Tool("Start a guide through the site's procedure", "low", "task"),
    "change_code": Tool("Start a change to the attached code", "medium", "task"),
    "query_data": Tool("Start a query of the plant's tables", "medium", "task"),
    "plot": Tool("Draw a chart in the sandbox", "high", "claims", "document", seconds=300),
    "run_code": Tool("Run {} in the sandbox", "high", "claims", seconds=900),
    "run_tests": Tool("Run the attached tests in the sandbox", "high", "claims", seconds=300),
}


def described(step: PlanStep) -> str:
    return TOOLS[step.tool].what.format(step.label or step.input)


def wired(steps: Sequence[PlanStep]) -> list[PlanStep]:
    """Each step needs all the earlier ones that give what it takes."""
    for place, step in enumerate(steps):
        takes = _tool(step).takes
        step.needs = [earlier for earlier in range(place) if _tool(steps[earlier]).gives == takes]
    return list(steps)


def check_plan(steps: Sequence[PlanStep]) -> None:
    if not 0 < len(steps) <= MOST_STEPS:
        raise bad_plan(f"it has {len(steps)} steps, and must have 1 to {MOST_STEPS}")
    for place, step in enumerate(steps):
        tool = _tool(step)
        if not all(0 <= need < place for need in step.needs):  # So there is no cycle.
            raise bad_plan(f"{step.tool} needs a step that does not come before it")
        if any(TOOLS[steps[need].tool].gives != tool.takes for need in step.needs):
            raise bad_plan(f"{step.tool} cannot take what an earlier step gives")
        if tool.takes and len(step.needs) not in tool.inputs:
            raise bad_plan(f"{step.tool} cannot work on {len(step.needs)} earlier results")
        if "{}" in tool.what and not (step.input or step.by_model):
            raise bad_plan(f"{step.tool} has no input")
        if tool.gives == "document" and not any(place in later.needs for later in steps):
            raise bad_plan(f"nothing uses what {step.tool} gives")
    if len({(step.tool, step.input) for step in steps}) < len(steps):
        raise bad_plan("it takes one step twice")


def bad_plan(why: str) -> InvalidInput:
    return InvalidInput("BAD_PLAN", f"No sound plan was found: {why}.", "Ask for one thing, in other words.")


def _tool(step: PlanStep) -> Tool:
    if step.tool not in TOOLS:
        raise InvalidInput("UNKNOWN_TOOL", f"The plan names a tool that does not exist: {step.tool[:40]!r}.")
    return TOOLS[step.tool]
