"""bundwall data"""

import hashlib
import sys
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import data_view, task_view, terminal
from bundwall.client import Upload
from bundwall.errors import InvalidInput
from bundwall.runtime.transfer import CHUNK_BYTES
from bundwall.saved_text import sendable
from bundwall.v1 import data_pb2 as pb
from bundwall.v1.data_answer_pb2 import DataAnswer
from bundwall.v1.transfer_pb2 import Chunk

app = terminal.group(no_args_is_help=True, help="Tables of plant data, and exact answers from them.")
TableName = Annotated[str, typer.Argument(metavar="TABLE")]
Among = Annotated[str, typer.Option("--table", help="By default, the one table that fits.")]
Pairs = Annotated[list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Repeat it for more columns.")]
Day = Annotated[str, typer.Option(metavar="YYYY-MM-DD")]
_LONG_SECONDS = 3600
_ANSWERS = (
    "dates=day-first|month-first, decimal=point|comma, time_zone=NAME, sheet=NAME, repeats=skip|keep, "
    "or type:COLUMN=text|number|flag|date|time."
)


@app.command()
def add(
    file: Path,
    table: Annotated[str, typer.Option(help="By default, the file's name.")] = "",
    collection: Annotated[str, typer.Option(help="A new one is closed to others until granted.")] = "",
    answer: Annotated[list[str] | None, typer.Option(metavar="KEY=VALUE", help=_ANSWERS)] = None,
    as_json: terminal.Json = False,
) -> None:
    """Add a CSV, Excel or Parquet file's rows to a table. Malformed rows are named, and the rest go in."""
    first = pb.AddDataRequest(table=table, collection=collection, answers=_pairs(answer))
    while True:
        with file.open("rb") as source, terminal.working(f"Loading {file.name}"):
            first.chunk.name = sendable(file.name)
            reply = terminal.client().plant_data.AddData(_pieces(first, source.read), timeout=_LONG_SECONDS)
        if not reply.questions or as_json or not sys.stdin.isatty():
            break
        for question in reply.questions:
            terminal.say(f"{question.text} ({', '.join(question.choices)})")
            first.answers[question.key] = typer.prompt("Answer")
    if as_json:
        columns = [column.name for column in reply.table.columns]
        summary = {"columns": columns, "rows": None if reply.questions else reply.added}
        terminal.print_json(terminal.plain(reply) | summary)
    elif not reply.questions:
        terminal.say(
            f"Added {reply.added:,} rows." + f" {reply.repeated:,} were there already." * bool(reply.repeated)
        )
        if reply.added:
            _show_table(reply.table)
    if reply.questions:
        remedies = (f"--answer {each.key}={'|'.join(each.choices)}" for each in reply.questions)
        raise InvalidInput(
            "AMBIGUOUS_FILE",
            " ".join(each.text for each in reply.questions),
            f"Nothing was stored. Add it again with {' '.join(remedies)}",
        )
    for problem in reply.problems:
        terminal.say(f"{file.name}, line {problem.line}: {problem.why}", stderr=True)
    if reply.malformed:
        raise InvalidInput(
            "MALFORMED_ROWS",
            f"Rows left out as malformed: {reply.malformed:,}.",
            "Mend them, and add the file again with --answer repeats=skip.",
        )


def _pieces(first: pb.AddDataRequest, read: Callable[[int], bytes]) -> Iterator[pb.AddDataRequest]:
    """The file may be larger than memory, so its hash comes last."""
    digest = hashlib.sha256()
    yield first
    while content := read(CHUNK_BYTES):
        digest.update(content)
        yield pb.AddDataRequest(chunk=Chunk(content=content))
    yield pb.AddDataRequest(chunk=Chunk(sha256=digest.hexdigest()))


@app.command()
def sample(collection: str = "", as_json: terminal.Json = False) -> None:
    """Add the fictional optical-inspection lines: thirteen weeks up to yesterday, and two manuals."""
    from bundwall.sample import optical_line

    client, files = terminal.client(), optical_line.tables(date.today())
    present = {table.name for table in _tables() if table.collection.endswith(collection or "plant")}
    if taken := sorted(present & {Path(name).stem for name in files}):
        raise InvalidInput(
            "TABLE_EXISTS",
            f"There is a table {taken[0]} already.",
            "Name another --collection, or remove it.",
        )
    first = pb.AddDataRequest(collection=collection or "plant")
    tables = [client.upload(client.plant_data.AddData, first, Upload(*file)).table for file in files.items()]
    for manual in sorted(optical_line.MANUALS.iterdir()):
        client.add_document(manual, collection)
    _list(tables, as_json)
    if not as_json:
        terminal.say("Next: bundwall data ask 'Why did yield drop on line 2, and what does the manual say?'")


@app.command("list")
def list_tables(as_json: terminal.Json = False) -> None:
    """List the tables that you may read."""
    _list(_tables(), as_json)


@app.command()
def show(table: TableName, as_json: terminal.Json = False) -> None:
    """Show a table's columns, with their types, units, roles and meanings."""
    _show_table(terminal.client().plant_data.GetDataTable(pb.DataTableRequest(table=table)), as_json)


@app.command()
def confirm(
    table: TableName,
    unit: Pairs = None,
    meaning: Pairs = None,
    role: Pairs = None,
    time_zone: str = "",
    as_json: terminal.Json = False,
) -> None:
    """Confirm a table's columns, with any corrections. A meaning is a list of other names."""
    request = pb.ConfirmDataTableRequest(table=table, time_zone=time_zone)
    for field, given in (("unit", unit), ("meaning", meaning), ("role", role)):
        for name, value in _pairs(given).items():
            setattr(request.columns.add(name=name), field, value)
    _show_table(terminal.client().plant_data.ConfirmDataTable(request), as_json)


@app.command("rm")
def remove(table: TableName, as_json: terminal.Json = False) -> None:
    """Erase a table, and the snapshots of answers from it."""
    removed = terminal.client().plant_data.RemoveDataTable(pb.DataTableRequest(table=table))
    if as_json:
        terminal.print_json(removed)
    else:
        terminal.say(f"Erased {removed.name}, with its {removed.rows:,} rows.")


@app.command()
def ask(question: str, table: Among = "", as_json: terminal.Json = False) -> None:
    """Answer a question in English or Traditional Chinese, or ask back."""
    request = pb.DataQuestion(question=question, table=table)
    _show_answer(terminal.client().plant_data.GetDataAnswer(request, timeout=_LONG_SECONDS), as_json)


def _fixed_tool(tool: str, summary: str) -> None:
    def use(
        table: Among = "",
        by: Annotated[
            list[str] | None, typer.Option(help="A column, or hour, day, week, month, quarter, year.")
        ] = None,
        where: Pairs = None,
        since: Day = "",
        until: Day = "",
        measure: Annotated[
            str, typer.Option(help="A column, in place of the yield.", hidden=tool != "trend")
        ] = "",
        as_json: terminal.Json = False,
    ) -> None:
        request = pb.DataToolRequest(
            tool=tool, table=table, by=by, where=_pairs(where), since=since, until=until, measure=measure
        )
        _show_answer(terminal.client().plant_data.GetDataFigures(request, timeout=_LONG_SECONDS), as_json)

    app.command(tool, help=summary)(use)


_fixed_tool("summary", "Counts, yield and throughput.")
_fixed_tool("status", "Each machine's hours in each recorded state. A gap is unknown.")
_fixed_tool("pareto", "Defects from the commonest down, with their shares.")
_fixed_tool("trend", "A figure over time, with its control limits.")


@app.command()
def snapshot(answer: str, as_json: terminal.Json = False) -> None:
    """Show one of your earlier answers as it was."""
    _show_answer(terminal.client().plant_data.GetDataSnapshot(pb.DataSnapshotRequest(answer=answer)), as_json)


@app.command()
def report(
    answer: str,
    formats: Annotated[
        list[str] | None, typer.Option("--format", help="docx, xlsx or pptx. By default, all.")
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Where to write the drafts.")] = None,
    as_json: terminal.Json = False,
) -> None:
    """Turn an answer into a report, a workbook and a briefing, for approval."""
    task = terminal.client().plant_data.StartDataReport(pb.DataReportRequest(answer=answer, formats=formats))
    task_view.show(task_view.follow_with_progress(task.id), out, as_json)


def _show_answer(answer: DataAnswer, as_json: bool) -> None:
    if as_json:
        terminal.print_json(data_view.as_json(answer))
        return
    data_view.show_answer(answer)
    if answer.id:
        terminal.say(f"\nNext: bundwall data report {answer.id} --out DIR", "dim")


def _tables() -> list[pb.DataTable]:
    return list(
        terminal.all_pages(terminal.client().plant_data.ListDataTables, pb.ListDataTablesRequest(), "tables")
    )


def _list(tables: list[pb.DataTable], as_json: bool) -> None:
    if as_json:
        terminal.print_json({"tables": tables})
    elif tables:
        rows = [(each.name, each.collection, f"{each.rows:,}", each.confirmed_by or None) for each in tables]
        terminal.table(["Table", "Collection", "Rows", "Confirmed by"], rows)
    else:
        terminal.say("No tables. Add one with `bundwall data add FILE`, or try `bundwall data sample`.")


def _show_table(table: pb.DataTable, as_json: bool = False) -> None:
    if as_json:
        terminal.print_json(table)
        return
    terminal.say(
        f"{table.name}, in {table.collection}: {table.rows:,} rows. "
        f"Time zone: {table.time_zone or 'not stated'}.",
        "bold",
    )
    rows = [(c.name, c.type, c.unit, c.role, c.meaning, c.holds) for c in table.columns]
    terminal.table(["Column", "Type", "Unit", "Role", "Meaning", "Holds"], rows)
    if not table.confirmed_by:
        terminal.say(f"Next: check the units and roles, then `bundwall data confirm {table.name}`")


def _pairs(given: list[str] | None) -> dict[str, str]:
    pairs = [each.partition("=") for each in given or []]
    if any(not sign for _, sign, _ in pairs) or len({key for key, _, _ in pairs}) < len(pairs):
        raise InvalidInput("BAD_OPTION", "Each option takes NAME=VALUE, and each name once.")
    return {key.strip(): value.strip() for key, _, value in pairs}
