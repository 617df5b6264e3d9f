"""The site's own Word, Excel and PowerPoint templates."""

from fastapi import APIRouter, Response
from fastapi.concurrency import run_in_threadpool

from bundwall.v1.templates_pb2 import ListTemplatesRequest, RemoveTemplateRequest
from bundwall.v1.templates_pb2_grpc import TemplatesStub
from bundwall_services.gateway.console.uploads import receive_file
from bundwall_services.gateway.console.visit import LONG_SECONDS, Field, Visitor, done

router = APIRouter(prefix="/admin/templates")


@router.get("")
def templates(visit: Visitor) -> Response:
    visit.require("template.manage")
    listed = visit.api(TemplatesStub).ListTemplates(ListTemplatesRequest())
    return visit.page("site_templates.html", templates=listed.templates, limits=visit.site.settings)


@router.post("")
async def set_template(visit: Visitor, name: str) -> Response:
    chunks = await receive_file(visit, name, "template.manage")
    template = await run_in_threadpool(visit.api(TemplatesStub).SetTemplate, chunks, timeout=LONG_SECONDS)
    return done(f"It is now the {template.format.upper()} template.")


@router.post("/remove")
def remove(visit: Visitor, suffix: Field) -> Response:
    return done(
        f"Removed {visit.api(TemplatesStub).RemoveTemplate(RemoveTemplateRequest(format=suffix)).name}."
    )
