"""A task's live steps, as server-sent events."""

import json
from collections.abc import AsyncIterator, Callable
from typing import Annotated

import anyio
from fastapi import APIRouter, Header
from fastapi.responses import StreamingResponse

from bundwall.errors import BundwallError
from bundwall.runtime.calls import Call, serving
from bundwall.v1.tasks_pb2 import GetTaskRequest, WatchTaskRequest
from bundwall.v1.tasks_pb2_grpc import TasksStub
from bundwall_services.gateway.console.templating import step_words
from bundwall_services.gateway.console.visit import Visitor

router = APIRouter()
_watchers = anyio.CapacityLimiter(48)  # Threads of their own, so that waiting never holds up a page.


@router.get("/tasks/{task}/events")
def events(
    visit: Visitor, task: str, last_event_id: Annotated[int, Header(ge=0, lt=2**31)] = 0
) -> StreamingResponse:
    """Ends with a `settled` event. After a break, the browser comes back for what it has missed."""
    tasks = visit.api(TasksStub)
    tasks.GetTask(GetTaskRequest(task=task))  # A refusal must come as a status, before the stream begins.

    async def stream() -> AsyncIterator[str]:
        endings: list[Callable[[], object]] = []
        with serving(Call(on_end=endings.append)):
            watch = tasks.WatchTask(WatchTaskRequest(task=task, after=last_event_id))
        try:
            while event := await anyio.to_thread.run_sync(
                next, watch, None, abandon_on_cancel=True, limiter=_watchers
            ):
                text = step_words(event.text) if event.kind == "step" else event.text
                yield f"id: {event.number}\ndata: {json.dumps({'kind': event.kind, 'text': text})}\n\n"
            yield "event: settled\ndata: {}\n\n"
        except BundwallError:
            yield "retry: 2000\n\n"
        finally:
            for end in endings:
                end()

    return StreamingResponse(stream(), media_type="text/event-stream")
