"""The code behind each tool of a plan, and its time limit."""

import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import PurePosixPath

from bundwall.errors import TimedOut
from bundwall.runtime.calls import current_call, serving
from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.workflow.code.job import open_change
from bundwall_services.workflow.code.state import Change
from bundwall_services.workflow.data.job import DataJob, DataReport
from bundwall_services.workflow.deliverables import Claim
from bundwall_services.workflow.inspection.job import InspectionJob
from bundwall_services.workflow.inspection.state import Inspection
from bundwall_services.workflow.request.planning.plan import TOOLS
from bundwall_services.workflow.request.state import CAVEATS, WORDS
from bundwall_services.workflow.request.steps import (
    chart,
    comparison,
    drawings,
    programs,
    questions,
    read,
    summary,
    tables,
    writing,
)
from bundwall_services.workflow.request.steps.work import Work
from bundwall_services.workflow.tools.calculator import atmospheres_added, calculate
from bundwall_services.workflow.tools.reading import Reading, plain_document
from bundwall_services.workflow.tools.units import amounts, may_be_decimal, pressure_datum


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


def _calculate(work: Work) -> str:
    step, words = work.step, work.task.data.words
    arguments = {"expression": step.input, "unit": step.unit}
    result = work.call("calculate", lambda: calculate(step.input, step.unit), arguments)
    work.keep_pages(document := plain_document(PurePosixPath(WORDS).name, words))
    figures = "\n".join(amount.text for amount in amounts(words))
    place = Evidence(document=document.name, sha256=document.sha256, page=1, quote=figures)
    told = f"{step.input} = {result}"
    for figure in may_be_decimal(step.input):
        work.warn(f"{figure} was read as {figure.replace(',', '')}, and not as {figure.replace(',', '.')}.")
    if step.by_model:  # Its result is no surer than its formula.
        told = f"Unchecked, by a model's formula: {told}"
        work.find("Calculation", Claim(text=told, kind="model_written", evidence=[place]))
        if any(pressure_datum(amount.unit) == "g" for amount in amounts(step.input)):
            work.warn("Gauge pressures were put in as given. A gas law needs absolute ones.")
        return told
    named = step.label and not step.label.startswith(step.input)
    label = step.label[:1].upper() + step.label[1:]
    text = f"{label}: {told}" if named else told
    text += " (the atmosphere taken as 1.01325 bar)" * bool(atmospheres_added(step.input, step.unit))
    work.find("Calculation", Claim(text=text, kind="calculated", evidence=[place]))
    return f"{label.partition(', ')[0]}: {result}" if named else told


def _inspect(work: Work) -> str:
    header, path = work.task.header, work.step.input
    content = work.call("read", lambda: work.content(path), {"document": path})
    once = f"{header.id}/{work.place}"  # So that a step repeated after a crash finds the same task.
    started = work.services.desk.open(
        InspectionJob.name, Inspection(), work.step.label, content, header.collection, once
    )
    work.task.data.handed_over.append(started)
    return f"Handed to the inspection job, as task {', '.join(work.task.data.handed_over)}"


def _guide(work: Work) -> str:
    """It names no procedure, since the task may have readers that the guide has not."""
    header, request = work.task.header, work.task.data
    request.guide = work.services.guides.start(request.words, header.collection, header.id).guide.id
    return f"Handed to guide {request.guide}"


def _change_code(work: Work) -> str:
    header, request = work.task.header, work.task.data
    files = work.call("list_files", lambda: [(n.name, work.content(n.path)) for n in request.attachments], {})
    once = f"{header.id}/{work.place}"
    started = open_change(work.services.desk, Change(request=request.words), files, header.collection, once)
    request.handed_over.append(started)
    return f"Handed to the code job, as task {started}"


def _query_data(work: Work) -> str:
    header, request = work.task.header, work.task.data
    report = DataReport.model_validate({"question": request.words, "formats": work.step.input.split()})
    started = work.services.desk.open(
        DataJob.name, report, header.title, request.words.encode(), header.collection, header.id
    )
    request.handed_over.append(started)
    return f"Handed to the data job, as task {started}"


def _read_file(work: Work) -> str:
    path = work.step.input
    outline = work.call(
        "read_file", lambda: read.outline_of_file(work, programs.in_workspace(work, path)), {"path": path}
    )
    summary.set_out(work, Reading(outline))
    for gap in Reading(outline).gaps():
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
    "calculate": _calculate,
    "run_code": programs.run_code,
    "run_tests": programs.run_tests,
    "list_files": programs.list_files,
    "read_file": _read_file,
    "write_file": writing.write_file,
    "write_docx": writing.write_office,
    "write_xlsx": writing.write_office,
    "write_pptx": writing.write_office,
    "inspect": _inspect,
    "query_data": _query_data,
    "change_code": _change_code,
    "guide": _guide,
    "trace": drawings.trace_tags,
    "isolate": drawings.isolate_tags,
    "list_symbols": drawings.list_symbols,
    "compare_drawings": drawings.compare_drawings,
}
