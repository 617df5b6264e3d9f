"""Starting inspections, following them, and finding tasks, tags and documents."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from bundwall.v1.documents_pb2 import ListDocumentsRequest
from bundwall.v1.documents_pb2_grpc import DocumentsStub
from bundwall.v1.drawings_pb2 import ListDrawingsRequest
from bundwall.v1.drawings_pb2_grpc import DrawingsStub
from bundwall.v1.equipment_pb2 import ListEquipmentRequest
from bundwall.v1.equipment_pb2_grpc import EquipmentStub
from bundwall.v1.tasks_pb2 import ListTasksRequest, StartInspectionRequest
from bundwall.v1.tasks_pb2_grpc import InspectionsStub, TasksStub
from bundwall_services.gateway.console.uploads import receive_file
from bundwall_services.gateway.console.visit import LONG_SECONDS, PAGE_SIZE, Visitor, done

router = APIRouter()
_FEW = 5


@router.get("/")
def workspace(visit: Visitor, find: str = "", state: str = "", after: str = "") -> Response:
    find = find.strip()
    request = ListTasksRequest(page_size=PAGE_SIZE, page_token=after, state=state, containing=find)
    tasks = visit.api(TasksStub).ListTasks(request)
    found: dict[str, object] = {
        "tasks": tasks,
        "new_site": not (find or state or tasks.tasks or visit.rulebook()),
        "due": None,
        "documents": None,
        "drawings": None,
    }
    if find and not after:
        found["due"] = visit.api(EquipmentStub).ListEquipment(
            ListEquipmentRequest(page_size=_FEW, containing=find)
        )
        found["documents"] = visit.api(DocumentsStub).ListDocuments(
            ListDocumentsRequest(page_size=PAGE_SIZE, containing=find)
        )
        found["drawings"] = visit.api(DrawingsStub).ListDrawings(
            ListDrawingsRequest(page_size=_FEW, containing=find)
        )
    return visit.page("workspace.html", find=find, state=state, limits=visit.site.settings, **found)


@router.post("/tasks")
async def start(visit: Visitor, name: str, collection: str = "", summary: bool = False) -> Response:
    requests = (
        StartInspectionRequest(report=chunk, collection=collection.strip(), skip_summary=not summary)
        for chunk in await receive_file(visit, name, "task.start")
    )
    task = await run_in_threadpool(visit.api(InspectionsStub).StartInspection, requests, timeout=LONG_SECONDS)
    return done("Started.", go=f"/tasks/{task.id}")
