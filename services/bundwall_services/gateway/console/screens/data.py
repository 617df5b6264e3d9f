"""Plant data: its tables, questions about them, and reports of the answers."""

from typing import Annotated

from fastapi import APIRouter, Depends, Response
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import FormData

from bundwall.data_values import shown_value
from bundwall.errors import InvalidInput
from bundwall.v1 import data_pb2 as pb
from bundwall.v1.data_answer_pb2 import DataAnswer
from bundwall.v1.data_pb2_grpc import PlantDataStub
from bundwall_services.gateway.console.data_chart import laid_out
from bundwall_services.gateway.console.uploads import receive_file
from bundwall_services.gateway.console.visit import (
    LONG_SECONDS,
    PAGE_SIZE,
    Field,
    Fields,
    Visit,
    Visitor,
    done,
)

router = APIRouter(prefix="/data")


@router.get("")
def tables(visit: Visitor, after: str = "") -> Response:
    request = pb.ListDataTablesRequest(page_size=PAGE_SIZE, page_token=after)
    return visit.page(
        "data.html", listing=visit.api(PlantDataStub).ListDataTables(request), limits=visit.site.settings
    )


@router.post("")
async def add(visit: Visitor, name: str, collection: str = "", table: str = "") -> Response:
    chunks = await receive_file(visit, name, "document.add")
    given = {
        key: visit.request.query_params.get(key, "").strip()
        for key in ("dates", "decimal", "repeats", "sheet", "time_zone")
    }
    answers = {key: answer for key, answer in given.items() if answer}
    requests = (
        pb.AddDataRequest(chunk=chunk, table=table, collection=collection.strip(), answers=answers)
        for chunk in chunks
    )
    reply = await run_in_threadpool(visit.api(PlantDataStub).AddData, requests, timeout=LONG_SECONDS)
    if reply.questions:
        asked = " ".join(f"{each.text} ({', '.join(each.choices)})" for each in reply.questions)
        raise InvalidInput(
            "AMBIGUOUS_FILE", asked, "Nothing was stored. Answer above, and drop the file again."
        )
    notice = (
        f"Added {reply.added:,} rows to {reply.table.name}."
        + f" {reply.repeated:,} were there already." * bool(reply.repeated)
    )
    if reply.malformed:
        lines = " ".join(f"Line {each.line}: {each.why}." for each in reply.problems[:20])
        return done(f"{notice} Left out as malformed: {reply.malformed:,}. {lines}")
    return done(notice)


@router.get("/table")
def table_page(visit: Visitor, table: str) -> Response:
    return visit.page(
        "data_table.html", table=visit.api(PlantDataStub).GetDataTable(pb.DataTableRequest(table=table))
    )


async def _form(visit: Visitor) -> FormData:
    """Whole, since each column's fields may be blank and must keep their places."""
    return await visit.request.form()


@router.post("/confirm")
def confirm(visit: Visitor, form: Annotated[FormData, Depends(_form)]) -> Response:
    fields = [map(str, form.getlist(name)) for name in ("name", "unit", "meaning", "role")]
    columns = [pb.DataColumn(name=n, unit=u, meaning=m, role=r) for n, u, m, r in zip(*fields, strict=False)]
    request = pb.ConfirmDataTableRequest(
        table=str(form.get("table", "")), columns=columns, time_zone=str(form.get("time_zone", "")).strip()
    )
    visit.api(PlantDataStub).ConfirmDataTable(request)
    return done("The columns are confirmed.")


@router.post("/remove")
def remove(visit: Visitor, table: Field = "") -> Response:
    visit.api(PlantDataStub).RemoveDataTable(pb.DataTableRequest(table=table))
    return done("The table is erased.", "/data")


@router.post("/ask")
def ask(visit: Visitor, question: Field = "", table: Field = "") -> Response:
    request = pb.DataQuestion(question=question, table=table)
    return _answer(visit, visit.api(PlantDataStub).GetDataAnswer(request, timeout=LONG_SECONDS))


@router.post("/tools/{tool}")
def use_tool(
    visit: Visitor, tool: str, table: Field = "", by: Field = "", since: Field = "", until: Field = ""
) -> Response:
    request = pb.DataToolRequest(tool=tool, table=table, by=[by] * bool(by), since=since, until=until)
    return _answer(visit, visit.api(PlantDataStub).GetDataFigures(request, timeout=LONG_SECONDS))


@router.post("/report")
def report(visit: Visitor, formats: Fields, answer: Field = "") -> Response:
    task = visit.api(PlantDataStub).StartDataReport(pb.DataReportRequest(answer=answer, formats=formats))
    return done(go=f"/tasks/{task.id}")


def _answer(visit: Visit, answer: DataAnswer) -> Response:
    return visit.part(
        "parts/data_answer.html", me=visit.me, answer=answer, shown=shown_value, chart=laid_out(answer.chart)
    )
