from functools import partial
from typing import Any

from prometheus_client import Gauge

from bundwall.runtime.node import Node, run_service
from bundwall.topology import CALLS
from bundwall.v1.equipment_pb2_grpc import add_EquipmentServicer_to_server
from bundwall.v1.executor_pb2_grpc import add_SandboxServicer_to_server
from bundwall.v1.pages_pb2_grpc import add_ReportPagesServicer_to_server
from bundwall.v1.tasks_pb2_grpc import add_InspectionsServicer_to_server, add_TasksServicer_to_server
from bundwall.v1.workings_pb2_grpc import add_WorkingsServicer_to_server
from bundwall_services.workflow import answers, code, drawings, guide, request, retention, rulebook
from bundwall_services.workflow.data import catalogue
from bundwall_services.workflow.data import servicer as data
from bundwall_services.workflow.inspection import equipment, history
from bundwall_services.workflow.inspection.job import InspectionJob
from bundwall_services.workflow.inspection.reader import Reader
from bundwall_services.workflow.inspection.report_pages import ReportPagesServicer
from bundwall_services.workflow.inspection.servicer import InspectionsServicer
from bundwall_services.workflow.inspection.workings import WorkingsServicer
from bundwall_services.workflow.tasks import records
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tasks.files import TaskFiles
from bundwall_services.workflow.tasks.job import Job
from bundwall_services.workflow.tasks.runner import Runner
from bundwall_services.workflow.tasks.servicer import STATES, TasksServicer
from bundwall_services.workflow.tasks.sign_off import SignOff
from bundwall_services.workflow.tools.sandbox import SandboxServicer

MIGRATIONS = [
    ";".join(
        [
            records.TABLES,
            rulebook.TABLES,
            history.TABLES,
            equipment.TABLES,
            answers.TABLES,
            catalogue.TABLES,
            guide.TABLES,
            retention.TABLES,
            drawings.TABLES,
        ]
    )
]
_RESTART_SECONDS = 10
TASKS = Gauge("bundwall_tasks", "Stored tasks.", ["state"])


def _has_outage(node: Node) -> bool:
    return not all(node.is_serving(service, _RESTART_SECONDS) for service in CALLS[node.name])


def assemble(node: Node) -> None:
    store = node.open_store(MIGRATIONS)
    jobs: dict[str, Job[Any]] = {}
    tasks = records.TaskRecords(store, jobs)
    files = TaskFiles(node.channel("artifact"), store)
    desk = Desk(tasks, Runner(tasks, node.settings, partial(_has_outage, node)), files, node.access)
    sign_off = SignOff(node, desk)
    node.offer(add_TasksServicer_to_server, TasksServicer(desk, sign_off))

    rulebooks = rulebook.Rulebooks(store, node.access, node.channel("retrieval"))
    rulebook.offer(node, rulebooks)
    reader = Reader(node, files, history.History(store))
    standings = equipment.Equipment(store, node.access)
    jobs[InspectionJob.name] = InspectionJob(node, files, sign_off, reader, rulebooks, standings)
    node.offer(add_EquipmentServicer_to_server, standings)
    node.offer(add_ReportPagesServicer_to_server, ReportPagesServicer(desk, node.channel("intake")))
    node.offer(add_WorkingsServicer_to_server, WorkingsServicer(desk, sign_off, node.access))
    node.offer(add_InspectionsServicer_to_server, InspectionsServicer(desk, reader, node.settings))
    node.offer(add_SandboxServicer_to_server, SandboxServicer(node))
    answers.offer(node, store)
    guides = guide.offer(node, store, desk)
    jobs[guide.HandoverJob.name] = guide.HandoverJob(node, files, sign_off)
    jobs[code.CodeJob.name] = code.offer(node, desk, sign_off)
    jobs["data"] = data.offer(node, store, desk, sign_off)
    library = drawings.offer(node, store, files.holders, standings.inspections_of)
    jobs[request.RequestJob.name] = request.offer(node, desk, sign_off, guides, library)
    retention.offer(node, store, desk)

    for state in STATES:
        TASKS.labels(state).set_function(partial(tasks.count, state))
    desk.runner.resume_interrupted()


if __name__ == "__main__":
    run_service("workflow", assemble)
