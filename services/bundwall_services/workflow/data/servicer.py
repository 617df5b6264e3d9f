"""The PlantData RPCs."""

from collections.abc import Iterator
from typing import cast, get_args

from prometheus_client import Counter

from bundwall.errors import InvalidInput
from bundwall.runtime.calls import current_call
from bundwall.runtime.node import Node
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.runtime.store import Store
from bundwall.table_loading.columns import Column, Role
from bundwall.v1 import data_pb2 as pb
from bundwall.v1 import data_pb2_grpc
from bundwall.v1.data_answer_pb2 import DataAnswer
from bundwall.v1.search_pb2 import SearchRequest, SearchResponse
from bundwall.v1.search_pb2_grpc import SearchStub
from bundwall.v1.tasks_pb2 import Task
from bundwall_services.workflow.data.adding import Adder, check_answers
from bundwall_services.workflow.data.analyst import Analyst
from bundwall_services.workflow.data.approved import Approved
from bundwall_services.workflow.data.catalogue import Catalogue, named
from bundwall_services.workflow.data.job import DataJob, DataReport, as_stored, closed_collections
from bundwall_services.workflow.data.roles import TYPES_OF_ROLE
from bundwall_services.workflow.data.running import QueryRunner
from bundwall_services.workflow.data.schema import Table
from bundwall_services.workflow.deliverables import Format, Publisher
from bundwall_services.workflow.tasks.desk import Desk
from bundwall_services.workflow.tasks.sign_off import SignOff
from bundwall_services.workflow.tools.gate import ToolGate
from bundwall_services.workflow.tools.requests import title_of

ROWS = Counter("bundwall_data_rows", "Rows sent to tables of plant data.", ["outcome"])


def offer(node: Node, store: Store, desk: Desk, sign_off: SignOff) -> DataJob:
    """Serves the RPCs, and gives the job."""
    catalogue, approved = Catalogue(store, node.access), Approved(store, node.access)
    gate, documents = ToolGate(node, DataJob.name), SearchStub(node.channel("retrieval"))

    def search(request: SearchRequest) -> SearchResponse:
        return gate.call("search", {"query": request.query}, lambda query: documents.SearchPassages(request))

    run = QueryRunner(gate, node.settings.sql_memory_mb)
    analyst = Analyst(store, node.access, lambda: catalogue.readable() + approved.entries(), run, search)
    servicer = PlantDataServicer(catalogue, Adder(node, catalogue, desk.files.holders), analyst, desk)
    node.offer(data_pb2_grpc.add_PlantDataServicer_to_server, servicer, to=["gateway"])
    return DataJob(analyst, Publisher(node.channel("artifact"), desk.files), desk.files, sign_off)


class PlantDataServicer(data_pb2_grpc.PlantDataServicer):
    def __init__(self, catalogue: Catalogue, adder: Adder, analyst: Analyst, desk: Desk) -> None:
        self._catalogue, self._adder, self._analyst, self._desk = catalogue, adder, analyst, desk

    def AddData(self, requests: Iterator[pb.AddDataRequest], context: object) -> pb.AddDataResponse:
        table, outcome = self._adder.add(iter(requests))
        if outcome.questions:
            return pb.AddDataResponse(
                questions=[pb.LoadQuestion(**each.model_dump()) for each in outcome.questions]
            )
        counts = {"added": outcome.rows, "repeated": outcome.repeated, "malformed": outcome.malformed}
        for name, count in counts.items():
            ROWS.labels(name).inc(count)
        problems = [pb.MalformedRow(line=line, why=why) for line, why in outcome.problems]
        return pb.AddDataResponse(
            table=_described(table),
            problems=problems,
            added=outcome.rows,
            repeated=outcome.repeated,
            malformed=outcome.malformed,
        )

    def ListDataTables(self, request: pb.ListDataTablesRequest, context: object) -> pb.ListDataTablesResponse:
        start, size = page_position(request.page_token), page_size(request.page_size)
        tables = [entry.table for entry in self._analyst.entries() if entry.table.rows]
        more = page_token(start + size) if len(tables) > start + size else ""
        return pb.ListDataTablesResponse(
            tables=map(_described, tables[start : start + size]), next_page_token=more
        )

    def GetDataTable(self, request: pb.DataTableRequest, context: object) -> pb.DataTable:
        return _described(named(self._analyst.entries(), request.table).table)

    def ConfirmDataTable(self, request: pb.ConfirmDataTableRequest, context: object) -> pb.DataTable:
        with self._adder.changing:
            table = self._catalogue.to_change(request.table)
            for given in request.columns:
                _correct(table, given)
            if request.time_zone:
                check_answers({"time_zone": request.time_zone})
                if table.answers.setdefault("time_zone", request.time_zone) != request.time_zone:
                    remedy = "Add its files again under another name, with that zone."
                    raise InvalidInput(
                        "OTHER_TIME_ZONE", f"{table.name} is kept in {table.time_zone}.", remedy
                    )
            table.confirmed_by = current_call().user
            self._catalogue.save(table, "data.confirmed")
        return _described(table)

    def RemoveDataTable(self, request: pb.DataTableRequest, context: object) -> pb.DataTable:
        return _described(self._adder.remove(request.table))

    def GetDataAnswer(self, request: pb.DataQuestion, context: object) -> DataAnswer:
        return self._analyst.ask(request.question, request.table)

    def GetDataFigures(self, request: pb.DataToolRequest, context: object) -> DataAnswer:
        return self._analyst.use_tool(request)

    def GetDataSnapshot(self, request: pb.DataSnapshotRequest, context: object) -> DataAnswer:
        return self._analyst.snapshot(request.answer)

    def StartDataReport(self, request: pb.DataReportRequest, context: object) -> Task:
        formats = list(dict.fromkeys(request.formats)) or list(get_args(Format))
        if not set(formats) <= set(get_args(Format)):
            raise InvalidInput("BAD_FORMAT", "A report is written as docx, xlsx or pptx.")
        answer = self._analyst.snapshot(request.answer)
        if len(closed := closed_collections(answer)) > 1:
            message = (
                f"The answer rests on {' and '.join(sorted(closed))}, and a task belongs to one collection."
            )
            raise InvalidInput("SEVERAL_COLLECTIONS", message, "Ask about one of them.")
        report = DataReport(snapshot=as_stored(answer), formats=cast(list[Format], formats))
        title, content = title_of(answer.question), answer.question.encode()
        return self._desk.describe(
            self._desk.open(DataJob.name, report, title, content, "".join(closed), request.request_id)
        )


def _correct(table: Table, given: pb.DataColumn) -> None:
    column = next((each for each in table.columns if each.name.lower() == given.name.lower()), None)
    if column is None:
        raise InvalidInput(
            "NO_SUCH_COLUMN", f"{table.name} has no column {given.name[:80]}.", "See `bundwall data show`."
        )
    if given.role and column.type not in TYPES_OF_ROLE.get(given.role, ()):
        fitting = ", ".join(role for role, types in TYPES_OF_ROLE.items() if column.type in types)
        raise InvalidInput(
            "BAD_ROLE", f"{column.name} cannot have the role {given.role[:40]}.", f"It can have: {fitting}."
        )
    if given.HasField("role"):
        for other in table.columns:
            may_share = given.role == "defect" and other.type == column.type == "flag"
            if other.role == given.role and not may_share:
                other.role = ""
        column.role = cast(Role, given.role)
    column.unit = given.unit.strip()[:20] if given.HasField("unit") else column.unit
    column.meaning = given.meaning.strip()[:300] if given.HasField("meaning") else column.meaning


def _described(table: Table) -> pb.DataTable:
    columns = [
        pb.DataColumn(
            **each.model_dump(include={"name", "type", "unit", "meaning", "role"}), holds=_holds(each)
        )
        for each in table.columns
    ]
    return pb.DataTable(
        name=table.name,
        collection=table.collection,
        rows=table.rows,
        columns=columns,
        time_zone=table.time_zone,
        confirmed_by=table.confirmed_by,
        batches=len(table.batches),
    )


def _holds(column: Column) -> str:
    if column.values and len(column.values) <= 6:
        return ", ".join(column.values)[:200]
    ends = [
        end.removesuffix(" 00:00:00").removesuffix(".0" * column.is_numeric)
        for end in (column.low, column.high)
    ]
    return " to ".join(ends) if column.low else ""
