"""P&IDs: adding one, looking at it, questioning it and correcting it; and the page of one tag."""

from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from bundwall.drawing_graph import ORIGINAL, OVERLAY, PICTURE, WHOLE_FILES
from bundwall.errors import InvalidInput, NotFound
from bundwall.runtime.transfer import join, split
from bundwall.v1 import drawings_pb2 as pb
from bundwall.v1.drawings_pb2_grpc import DrawingsStub
from bundwall_services.gateway.console.drawing_view import SheetView, correction_from
from bundwall_services.gateway.console.uploads import receive_file
from bundwall_services.gateway.console.visit import LONG_SECONDS, PAGE_SIZE, Visitor, attachment, done

router = APIRouter()
Small = Annotated[int, Query(ge=0, le=1_000_000)]


@router.get("/drawings")
def drawings(visit: Visitor, find: str = "", after: str = "") -> Response:
    request = pb.ListDrawingsRequest(page_size=PAGE_SIZE, page_token=after, containing=find.strip())
    listed = visit.api(DrawingsStub).ListDrawings(request)
    return visit.page("drawings.html", drawings=listed, find=find, limits=visit.site.settings)


@router.post("/drawings")
async def add(visit: Visitor, name: str, collection: str = "") -> Response:
    chunks = await receive_file(visit, name, "document.add")
    requests = (pb.AddDrawingRequest(collection=collection.strip(), chunk=chunk) for chunk in chunks)
    content = await run_in_threadpool(visit.api(DrawingsStub).AddDrawing, requests, timeout=LONG_SECONDS)
    return done("Read." if content.added else "It was there already.", go=f"/drawings/{content.drawing.id}")


@router.post("/drawings/sample")
def add_sample(visit: Visitor) -> Response:
    from bundwall.sample.drawings import sheets

    for file in sheets().items():
        requests = (pb.AddDrawingRequest(chunk=chunk) for chunk in split(*file))
        visit.api(DrawingsStub).AddDrawing(requests, timeout=LONG_SECONDS)
    return done("Added the sample plant's sheets.")


def _view(visit: Visitor, name: str, page: Small = 0, node: str = "", link: str = "") -> SheetView:
    return SheetView(visit.api(DrawingsStub).GetDrawing(pb.DrawingRequest(name=name)), page, node, link)


View = Annotated[SheetView, Depends(_view)]


@router.get("/drawings/{name}")
def drawing(
    visit: Visitor,
    view: View,
    show: Literal["find", "trace", "isolate", "changes"] = "find",
    tag: str = "",
    start: str = "",
) -> Response:
    """`start` is the drawing where a question began, when its answer is followed to another."""
    stub, here = visit.api(DrawingsStub), view.about.id
    question = pb.TagQuestion(tag=tag.strip(), drawing=start or here * view.has(tag))
    answer: object = None
    refusal = None
    try:
        if show == "changes":
            answer = view.light_changes(stub.CompareDrawings(pb.CompareDrawingsRequest(newer=here)))
        elif question.tag and show == "trace":
            answer = view.light_trace(stub.GetTrace(question))
        elif question.tag and show == "isolate":
            answer = view.light_isolation(stub.GetIsolation(question))
        elif question.tag:
            view.light_tag(question.tag)
    except (InvalidInput, NotFound) as error:
        refusal = error
    return visit.page(
        "drawing.html",
        view=view,
        show=show,
        question=question,
        answer=answer,
        refusal=refusal,
        files=[*WHOLE_FILES, OVERLAY, ORIGINAL],
    )


@router.get("/drawings/{name}/chosen")
def chosen(visit: Visitor, view: View) -> Response:
    return visit.part("parts/drawn_item.html", view=view)


@router.get("/drawings/{name}/files/{file}")
def download(visit: Visitor, name: str, file: str, page: Small = 0) -> Response:
    request = pb.DownloadDrawingRequest(name=name, file=file, page=page)
    saved_as, content = join(visit.api(DrawingsStub).DownloadDrawing(request, timeout=LONG_SECONDS))
    return Response(content, media_type="image/png") if file == PICTURE else attachment(saved_as, content)


async def _fields(request: Request) -> dict[str, str]:
    """A field that was emptied must be told from one that was not sent."""
    return {name: str(value) for name, value in (await request.form()).items()}


@router.post("/drawings/{name}/correct")
def correct(
    visit: Visitor,
    view: View,
    action: str,
    version: Small,
    fields: Annotated[dict[str, str], Depends(_fields)],
) -> Response:
    correction = correction_from(view, action, fields)
    request = pb.CorrectDrawingRequest(name=view.about.id, correction=correction, version=version)
    content = visit.api(DrawingsStub).CorrectDrawing(request, timeout=LONG_SECONDS)
    return done(f"{content.corrections[-1].summary}.")


@router.post("/drawings/{name}/remove")
def remove(visit: Visitor, name: str) -> Response:
    removed = visit.api(DrawingsStub).RemoveDrawing(pb.DrawingRequest(name=name), timeout=LONG_SECONDS)
    return done(f"Removed {removed.name}.", go="/drawings")


@router.get("/equipment")
def equipment(visit: Visitor, tag: str) -> Response:
    file = visit.api(DrawingsStub).GetEquipmentFile(pb.EquipmentFileRequest(tag=tag))
    return visit.page("equipment.html", file=file)
