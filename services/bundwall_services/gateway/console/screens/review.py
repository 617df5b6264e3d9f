"""An inspection: the report beside its figures, the open questions, and corrections."""

from collections.abc import Iterator
from contextlib import suppress

from fastapi import APIRouter, Response

from bundwall.errors import InvalidInput, NotFound, NotReady, Stale
from bundwall.v1 import tasks_pb2 as pb
from bundwall.v1.tasks_pb2_grpc import InspectionsStub
from bundwall.v1.workings_pb2 import Figure, GetWorkingsRequest, InspectionWorkings
from bundwall.v1.workings_pb2_grpc import WorkingsStub
from bundwall_services.gateway.console.visit import Field, Fields, Ordinal, Visit, Visitor, done

router = APIRouter()


def inspection(visit: Visit, task: pb.Task) -> Response:
    workings = None
    if task.HasField("inspection"):
        with suppress(NotReady):  # It is being calculated again.
            workings = visit.api(WorkingsStub).GetWorkings(GetWorkingsRequest(task=task.id))
    return visit.page("review.html", task=task, workings=workings)


@router.get("/tasks/{task_id}/figures/{address}")
def figure(visit: Visitor, task_id: str, address: str, seen: int, editable: bool = False) -> Response:
    workings = visit.api(WorkingsStub).GetWorkings(GetWorkingsRequest(task=task_id))
    if editable and workings.last_event != seen:
        raise Stale("TASK_CHANGED", "The task has changed since this page was loaded.", "Reload it.")
    for each, location, found in _figures(workings):
        if each == address:
            values = {
                "task_id": task_id,
                "seen": seen,
                "editable": editable,
                "signer": not workings.may_not_sign,
            }
            return visit.part("parts/figure.html", figure=found, location=location, **values)
    raise NotFound("NO_SUCH_FIGURE", "The task has no such figure.", "Reload the page.")


@router.post("/tasks/{task_id}/review")
def answer(
    visit: Visitor, task_id: str, seen: Ordinal, key: Fields, value: Fields, why: Field = ""
) -> Response:
    """A question left blank stays open. With no questions at all, it only calculates again."""
    answers = {name: typed.strip() for name, typed in zip(key, value, strict=False) if typed.strip()}
    if key and not answers:
        raise InvalidInput("NO_ANSWER", "Nothing was answered.", "Type a value, or pick one that is offered.")
    request = pb.ReviewInspectionRequest(task=task_id, answers=answers, why=why, last_event=seen)
    visit.api(InspectionsStub).ReviewInspection(request)
    return done()


def _figures(workings: InspectionWorkings) -> Iterator[tuple[str, str, Figure]]:
    """Each with the address that the templates give it, and its location's id."""
    for group, figures in {"fact": workings.facts, "decision": workings.decision}.items():
        yield from ((f"{group}-{index}", "", each) for index, each in enumerate(figures))
    for row, location in enumerate(workings.locations):
        figures_here = (location.name, *location.thicknesses, *location.results, *location.dates)
        yield from (
            (f"at-{row}-{index}", location.name.shown, each) for index, each in enumerate(figures_here)
        )
