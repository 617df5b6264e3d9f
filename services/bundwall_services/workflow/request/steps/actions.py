"""The code behind each tool of a plan, and its time limit."""

import time
from collections.abc import Callable
from dataclasses import replace

from bundwall.errors import TimedOut
from bundwall.runtime.calls import current_call, serving
from bundwall_services.workflow.request.planning.plan import TOOLS
from bundwall_services.workflow.request.state import CAVEATS
from bundwall_services.workflow.request.steps import (
    calculation,
    chart,
    comparison,
    drawings,
    other_jobs,
    programs,
    questions,
    read,
    summary,
    tables,
    writing,
)
from bundwall_services.workflow.request.steps.work import Work
from bundwall_services.workflow.tools.reading import Reading


def take_step(work: Work) -> None:
    step, call = work.step, current_call()
    seconds = TOOLS[step.tool].seconds
    deadline = min(time.monotonic() + seconds, call.deadline or float("inf"))
    try:
        with serving(replace(call, deadline=deadline)):
            step.outcome = _ACTIONS[step.tool](work)
    except TimedOut as error:
        if error.reason != "TIMED_OUT" or deadline == call.deadline:
            raise
        raise TimedOut(
            "TOOL_TIMED_OUT", f"The {step.tool} step ran out of time; it has {seconds} s."
        ) from None
    step.done = True


def _read_file(work: Work) -> str:
    path = work.step.input
    outline = work.call(
        "read_file", lambda: read.outline_of_file(work, programs.in_workspace(work, path)), {"path": path}
    )
    summary.set_out(work, reading := Reading(outline))
    for gap in reading.gaps():
        work.find(CAVEATS, gap)
    return f"The text of {path}"


_ACTIONS: dict[str, Callable[[Work], str]] = {
    "search": questions.search,
    "answer": questions.answer,
    "read": read.read,
    "ocr": read.read,
    "describe": read.read,
    "quote": summary.quote,
    "summarise": summary.summarise,
    "compare": comparison.compare,
    "tables": tables.take_tables,
    "plot": chart.plot,
    "calculate": calculation.work_out,
    "run_code": programs.run_code,
    "run_tests": programs.run_tests,
    "list_files": programs.list_files,
    "read_file": _read_file,
    "write_file": writing.write_file,
    "write_docx": writing.write_office,
    "write_xlsx": writing.write_office,
    "write_pptx": writing.write_office,
    "inspect": other_jobs.inspect,
    "query_data": other_jobs.query_data,
    "change_code": other_jobs.change_code,
    "guide": other_jobs.guide,
    "trace": drawings.trace_tags,
    "isolate": drawings.isolate_tags,
    "list_symbols": drawings.list_symbols,
    "compare_drawings": drawings.compare_drawings,
}
