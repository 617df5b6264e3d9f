"""Free requests: starting one, its plan and claims, answering it, and judging its claims."""

from itertools import accumulate, pairwise
from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.concurrency import run_in_threadpool

from bundwall.client import Client, Upload
from bundwall.errors import InvalidInput, NotFound
from bundwall.runtime.transfer import join
from bundwall.v1.requests_pb2 import Clarification, ReviewClaimsRequest
from bundwall.v1.tasks_pb2 import GetTaskRequest, Task
from bundwall_services.gateway.console.uploads import receive_file
from bundwall_services.gateway.console.visit import Field, Ordinal, Visit, Visitor, done

router = APIRouter(prefix="/requests")
Names = Annotated[list[str], Query(default_factory=list)]
Sizes = Annotated[list[int], Query(default_factory=list)]


def request_page(visit: Visit, task: Task) -> Response:
    obstacle = visit.api(Client).tasks.GetSigning(GetTaskRequest(task=task.id)).obstacle
    return visit.page("request.html", task=task, obstacle=obstacle, stages=_stages(task))


def _stages(task: Task) -> list[list[int]]:
    """The steps' places, in columns: each stands after those that it needs."""
    depths: list[int] = []
    for step in task.request.plan:
        depths.append(max((depths[need - 1] + 1 for need in step.needs), default=0))
    return [[place for place, at in enumerate(depths) if at == depth] for depth in sorted(set(depths))]


@router.post("")
async def start(visit: Visitor, name: Names, size: Sizes, collection: str = "") -> Response:
    """The body is the files, of these sizes, and then the words, which so stay out of the address."""
    _, body = join(await receive_file(visit, "What is attached", "task.start"))
    if len(name) != len(size) or min(size, default=0) < 0 or sum(size) > len(body):
        raise InvalidInput("UPLOAD_BROKEN", "The files did not arrive whole.", "Try again.")
    bounds = pairwise(accumulate(size, initial=0))
    files = [
        Upload(each or "unnamed", body[start:end]) for each, (start, end) in zip(name, bounds, strict=True)
    ]
    text = body[sum(size) :].decode(errors="replace")
    task = await run_in_threadpool(
        visit.api(Client).start_request, text, files, collection=collection.strip()
    )
    return done(go=f"/tasks/{task.id}")


@router.post("/{task_id}/clarify")
def clarify(visit: Visitor, task_id: str, answer: Field) -> Response:
    visit.api(Client).requests.ClarifyRequest(Clarification(task=task_id, answer=answer))
    return done()


@router.post("/{task_id}/accept")
def accept(visit: Visitor, task_id: str, claim: Ordinal) -> Response:
    return _review(visit, ReviewClaimsRequest(task=task_id, accept=[claim]), f"Claim {claim} is accepted.")


@router.post("/{task_id}/reject")
def reject(visit: Visitor, task_id: str, claim: Ordinal) -> Response:
    return _review(visit, ReviewClaimsRequest(task=task_id, reject=[claim]), f"Claim {claim} is left out.")


def _review(visit: Visit, request: ReviewClaimsRequest, notice: str) -> Response:
    client = visit.api(Client)
    client.follow(request.task, after=client.requests.ReviewClaims(request).last_event)
    return done(f"{notice} The files have been written again.")


@router.get("/{task_id}/picture")
def picture(visit: Visitor, task_id: str, name: str) -> Response:
    content = visit.api(Client).download(task_id, name)
    if not content.startswith(b"\x89PNG"):
        raise NotFound("NO_SUCH_FILE", f"{name} is not a picture.")
    return Response(content, media_type="image/png")
