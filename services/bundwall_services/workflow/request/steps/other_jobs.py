"""Handing a request to the job that does its kind of work."""

from bundwall_services.workflow.code.job import open_change
from bundwall_services.workflow.code.state import Change
from bundwall_services.workflow.data.job import DataJob, DataReport
from bundwall_services.workflow.inspection.job import InspectionJob
from bundwall_services.workflow.inspection.state import Inspection
from bundwall_services.workflow.request.steps.work import Work


def inspect(work: Work) -> str:
    header, path = work.task.header, work.step.input
    content = work.call("read", lambda: work.content(path), {"document": path})
    once = f"{header.id}/{work.place}"  # So that a step repeated after a crash finds the same task.
    started = work.services.desk.open(
        InspectionJob.name, Inspection(), work.step.label, content, header.collection, once
    )
    work.task.data.handed_over.append(started)
    return f"Handed to the inspection job, as task {', '.join(work.task.data.handed_over)}"


def guide(work: Work) -> str:
    """It names no procedure, since the task may have readers that the guide has not."""
    header, request = work.task.header, work.task.data
    request.guide = work.services.guides.start(request.words, header.collection, header.id).guide.id
    return f"Handed to guide {request.guide}"


def change_code(work: Work) -> str:
    header, request = work.task.header, work.task.data
    files = work.call("list_files", lambda: [(n.name, work.content(n.path)) for n in request.attachments], {})
    once = f"{header.id}/{work.place}"
    started = open_change(work.services.desk, Change(request=request.words), files, header.collection, once)
    request.handed_over.append(started)
    return f"Handed to the code job, as task {started}"


def query_data(work: Work) -> str:
    header, request = work.task.header, work.task.data
    report = DataReport.model_validate({"question": request.words, "formats": work.step.input.split()})
    started = work.services.desk.open(
        DataJob.name, report, header.title, request.words.encode(), header.collection, header.id
    )
    request.handed_over.append(started)
    return f"Handed to the data job, as task {started}"
