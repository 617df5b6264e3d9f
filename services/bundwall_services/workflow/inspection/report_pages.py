"""The ReportPages RPCs."""

import grpc

from bundwall.errors import NotReady
from bundwall.pages import draw_page, page_number, view_page
from bundwall.v1 import pages_pb2_grpc
from bundwall.v1.intake_pb2 import Document, Page
from bundwall.v1.intake_pb2_grpc import IntakeStub
from bundwall.v1.pages_pb2 import PagePicture, PageRequest, PageView
from bundwall_services.workflow.inspection.reader import PARSED
from bundwall_services.workflow.tasks.desk import INPUT, Desk
from bundwall_services.workflow.tasks.job import Header


class ReportPagesServicer(pages_pb2_grpc.ReportPagesServicer):
    def __init__(self, desk: Desk, intake: grpc.Channel) -> None:
        self._desk = desk
        self._intake = IntakeStub(intake)

    def GetReportPage(self, request: PageRequest, context: object) -> PageView:
        header, pages, page = self._find(request)
        return view_page(header.title, pages, page, request.at)

    def DrawReportPage(self, request: PageRequest, context: object) -> PagePicture:
        header, _, page = self._find(request)
        return draw_page(self._intake, self._desk.files.get(header, header.files[INPUT]), page)

    def _find(self, request: PageRequest) -> tuple[Header, int, Page]:
        header = self._desk.find(request.name)
        if PARSED not in header.working_files:
            raise NotReady("NOT_READ", f"{header.title} has not been read.")
        pages = Document.FromString(self._desk.files.get(header, header.working_files[PARSED])).pages
        return header, len(pages), pages[page_number(request.at, header.title, len(pages)) - 1]
