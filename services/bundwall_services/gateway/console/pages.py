"""The pane that shows a page of a report or a procedure, with a cited place lit."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import count, product
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from fastapi.responses import HTMLResponse

from bundwall.v1.evidence_pb2 import Box, Evidence
from bundwall.v1.intake_pb2 import Cell, Page
from bundwall.v1.pages_pb2 import PageRequest, PageView
from bundwall.v1.pages_pb2_grpc import DocumentPagesStub, ReportPagesStub
from bundwall.v1.requests_pb2_grpc import RequestsStub
from bundwall_services.gateway.console.visit import Visit, Visitor

router = APIRouter()
_MOST_ROWS = 400  # Of one sheet at a time, around what is lit.


@dataclass(frozen=True)
class Row:
    """A line of text, or a table's row less the cells that a merged one covers. True marks a lit cell."""

    block: int
    in_table: bool
    cells: list[tuple[Cell, bool]]


def rows_of(page: Page, marked: Collection[int] = ()) -> Iterator[Row]:
    numbers = count()
    for position, block in enumerate(page.blocks):
        covered: set[tuple[int, int]] = set()
        for down, row in enumerate([row.cells for row in block.table.rows] or [block.line.cells]):
            cells = []
            for across, cell in enumerate(row):
                lit = next(numbers) in marked
                if (down, across) in covered:
                    continue
                cells.append((cell, lit))
                if cell.row_span > 1 or cell.column_span > 1:
                    rows, columns = max(cell.row_span, 1), max(cell.column_span, 1)
                    covered.update(product(range(down, down + rows), range(across, across + columns)))
            yield Row(position, block.HasField("table"), cells)


def _wanted(
    name: str,
    page: Annotated[int, Query(ge=0, le=1_000_000)] = 1,
    box: Annotated[tuple[float, float, float, float] | None, Query()] = None,
    cell: str = "",
    quote: str = "",
) -> PageRequest:
    place = Box(x0=box[0], y0=box[1], x1=box[2], y1=box[3]) if box else None
    return PageRequest(name=name, at=Evidence(page=page, box=place, cell=cell, quote=quote))


Wanted = Annotated[PageRequest, Depends(_wanted)]
FirstRow = Annotated[int | None, Query(ge=0)]


@router.get("/tasks/{name}/page")
def report_page(visit: Visitor, wanted: Wanted, row: FirstRow = None) -> HTMLResponse:
    return _pane(visit, visit.api(ReportPagesStub).GetReportPage(wanted), wanted, row)


@router.get("/documents/{name}/page")
def document_page(visit: Visitor, wanted: Wanted, row: FirstRow = None) -> HTMLResponse:
    return _pane(visit, visit.api(DocumentPagesStub).GetDocumentPage(wanted), wanted, row)


@router.get("/requests/{name:path}/page")
def attachment_page(visit: Visitor, wanted: Wanted, row: FirstRow = None) -> HTMLResponse:
    return _pane(visit, visit.api(RequestsStub).GetAttachmentPage(wanted), wanted, row)


@router.get("/requests/{name:path}/page.jpg")
def attachment_picture(visit: Visitor, wanted: Wanted) -> Response:
    return Response(visit.api(RequestsStub).DrawAttachmentPage(wanted).jpeg, media_type="image/jpeg")


@router.get("/tasks/{name}/page.jpg")
def report_picture(visit: Visitor, wanted: Wanted) -> Response:
    return Response(visit.api(ReportPagesStub).DrawReportPage(wanted).jpeg, media_type="image/jpeg")


@router.get("/documents/{name}/page.jpg")
def document_picture(visit: Visitor, wanted: Wanted) -> Response:
    return Response(visit.api(DocumentPagesStub).DrawDocumentPage(wanted).jpeg, media_type="image/jpeg")


def _pane(visit: Visit, view: PageView, wanted: PageRequest, first: int | None) -> HTMLResponse:
    rows = [] if view.has_picture else list(rows_of(view.page, set(view.marked_cells)))
    if first is None:
        lit = next((index for index, row in enumerate(rows) if any(lit for _, lit in row.cells)), 0)
        first = lit - lit % _MOST_ROWS
    return visit.part(
        "parts/page.html",
        view=view,
        rows=rows[first : first + _MOST_ROWS],
        earlier=max(first - _MOST_ROWS, 0) if first else None,
        later=first + _MOST_ROWS if first + _MOST_ROWS < len(rows) else None,
        not_found=bool(wanted.at.quote) and not (view.marked_cells or view.marked_boxes),
    )
