"""CPU time at a usual size and at ten times that. A ratio near 10 is linear; near 100, square."""

import gc
import io
import random
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import openpyxl
from reportlab.pdfgen.canvas import Canvas

from bench._data_work import Bench
from bundwall.errors import BundwallError
from bundwall.proof import verify_packet
from bundwall.sample import FOLDER
from bundwall.v1.documents_pb2 import DocumentText, StoredDocument
from bundwall.v1.evidence_pb2 import Evidence
from bundwall_services.artifact.document import render_document
from bundwall_services.artifact.workbook import render_workbook
from bundwall_services.intake.reading import read_document
from bundwall_services.retrieval.clauses import split_clauses
from bundwall_services.retrieval.search.passages import cut_passages
from bundwall_services.retrieval.title_block import read_title_block
from bundwall_services.workflow.guide.reading import read_routines
from bundwall_services.workflow.inspection.deliverables import check_deliverables, note_spec, workbook_spec
from bundwall_services.workflow.inspection.understanding import understand
from bundwall_services.workflow.rulebook.drafting import propose
from tests.deliverables.cases import case_of
from tests.proof.workshop import KEY_PEM, TASK, make_packet, new_log
from tests.rulebook.procedures import as_docx
from tests.search.rig import Rig, procedure

# A trial takes a size and a scratch folder, and yields each stage's name as it ends. "" is not timed.
Stages = Iterator[str]
Trial = Callable[[int, Path], Stages]
FIELDS = [["Piping thickness report"], ["Line", "6-P-2210-A1A"], ["Class", "2"], ["Installed", "3 Apr 2008"]]
FIELDS += [["Inspection date", "8 Sep 2025"], ["Previous inspection", "5 Jun 2020"], []]
RULES = (FOLDER / "procedures" / "TBR-MNT-201_rev1_repairs_and_approvals.md").read_text(encoding="utf-8")
LONG_LINES = [
    "a",
    "1",
    "Ab ",
    "1.",
    "1 ",
    "-",
    "(a ",
    "P-101 ",
    "12/03/2020 ",
    "less than 3, ",
    "if so, ",
    "5 mm; ",
]


def readings(count: int, remark: str = "Good") -> list[list[str]]:
    chance = random.Random(count)
    rows = [["CML", "Component", "Nominal", "Previous", "Current", "T-min", "Remarks"]]
    for number in range(count):
        previous = chance.uniform(6, 7)
        figures = (f"{figure:.2f}" for figure in (7.11, previous, previous - chance.random() / 2, 2.8))
        rows.append([f"K{number + 1}", "Elbow", *figures, remark])
    return rows


def as_csv(rows: list[list[str]]) -> bytes:
    return "\n".join(";".join(f'"{cell}"' for cell in row) for row in rows).encode()


def as_xlsx(rows: list[list[str]]) -> bytes:
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    sheet = book.create_sheet()
    for row in rows:
        sheet.append(row)
    book.save(file)
    return file.getvalue()


def as_markdown(rows: list[list[str]]) -> bytes:
    lines = [f"|{'|'.join(row)}|" for row in rows]
    return "\n".join([lines[0], "|---" * len(rows[0]) + "|", *lines[1:]]).encode()


def as_html(rows: list[list[str]]) -> bytes:
    """With a class for each row, as converters write it."""
    styles = "".join(f".r{number} {{color: black}}" for number in range(len(rows)))
    body = "".join(f"<tr class=r{number}><td>{'<td>'.join(row)}" for number, row in enumerate(rows))
    return f"<html><style>{styles}</style><table>{body}</table>".encode()


def as_pdf(rows: list[list[str]]) -> bytes:
    canvas = Canvas(file := io.BytesIO())
    for start in range(1, len(rows), 40):
        for line, row in enumerate([rows[0], *rows[start : start + 40]]):
            for column, cell in enumerate(row):
                canvas.drawString(40 + 75 * column, 790 - 18 * line, cell)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def table_as(save: Callable[[list[list[str]]], bytes]) -> Trial:
    def trial(size: int, _: Path) -> Stages:
        content = save(readings(size))
        yield ""
        read_document("table", content)
        yield "read"

    return trial


def report(rows: list[list[str]], rendered: bool = False) -> Stages:
    document = read_document("report.csv", as_csv([*FIELDS, *rows]))
    yield "read"
    understood = understand(document)
    yield "understand"
    case = case_of(understood)
    yield "calculate"
    if rendered:
        note = render_document(note_spec(case))
        yield "note"
        workbook = render_workbook(workbook_spec(case))
        yield "workbook"
        check_deliverables(case, note, workbook)
        yield "check"


def with_remarks(size: int, _: Path) -> Stages:
    notes = [
        [f"K{n + 1} was replaced on 4 May 2022. Pitting was seen at K{n + 2}."] for n in range(0, size, 4)
    ]
    return report([*readings(size, "Light scale"), [], *notes])


def document(text: str) -> Stages:
    read = read_document("procedure.md", text.encode(), quick=True)
    yield "read"
    clauses = split_clauses(read)
    title = read_title_block(read, clauses[0]).title
    yield "clauses"
    cut_passages(read, clauses, title)
    yield "passages"
    propose([DocumentText(document=StoredDocument(number="P-1", revision="1", title=title), clauses=clauses)])
    yield "rulebook"
    read_routines(read.pages, Evidence())
    yield "guide"


def steps(size: int, _: Path) -> Stages:
    lines = (f"{n}. Close valve V-{n}. If it leaks, go to step {n + 2}." for n in range(1, size))
    return document("# Shutdown\n\n## Procedure\n\n" + "\n".join(lines))


def sections(size: int, _: Path) -> Stages:
    text = "## {0} Pump {0}\n\n{0}.1 The piping interval shall not exceed {0} years.\n\n"
    text += "1. Stop it.\n2. Drain it.\n\n"
    return document(RULES + "".join(map(text.format, range(10, 10 + size))))


def library(size: int, folder: Path) -> Stages:
    rig = Rig(folder)
    yield ""
    for number in range(size):
        rig.add(f"{number}.md", procedure(1, number, number=f"ACM-OPS-{number}"))
    yield "add"


def query(size: int, folder: Path) -> Stages:
    rig = Rig(folder)
    rig.add("rules.md", RULES)
    yield ""
    for start in range(20):
        rig.search(" ".join(RULES.split()[start:])[:size])
    yield "search"


def plant_data(size: int, folder: Path) -> Stages:
    content = as_csv(readings(size))
    yield ""
    Bench(folder).load("table.csv", content)
    yield "load"


def packet(size: int, folder: Path) -> Stages:
    log = new_log(folder)
    event = {"kind": "step", "task": TASK, "time": "2026-03-01T09:10:00.000000Z", "facts": {}}
    log.append("workflow", [{**event, "id": str(number)} for number in range(size)])
    yield "append"
    content = make_packet(folder, log=log)
    yield "seal"
    verify_packet(content, KEY_PEM)
    yield "verify"


def long_cells(line: str) -> Stages:
    rows = readings(6)
    rows[0][6], rows[1][1], rows[2][4], rows[3][6], rows[4][0] = [line] * 5
    return report([["Service", line], [line, "3"], [], *rows])


def long_headings(line: str) -> Stages:
    table = f"| Class | {line} |\n|---|---|\n| {line} | 5 years |\n| 2 | {line} |"
    return document(f"# {line}\n\nRevision: {line}\n\n## 1 {line}\n\nPiping interval:\n\n{table}")


def long_line(unit: str, within: Callable[[str], Stages]) -> Trial:
    return lambda size, _: within(unit * (size // len(unit)))


TRIALS: dict[str, tuple[int, Trial]] = {
    "report rows": (50, lambda size, _: report(readings(size), rendered=True)),
    "report remarks": (100, with_remarks),
    "CSV rows": (1000, table_as(as_csv)),
    "XLSX rows": (300, table_as(as_xlsx)),
    "DOCX rows": (30, table_as(lambda rows: as_docx(as_markdown(rows).decode()))),
    "PDF rows": (120, table_as(as_pdf)),
    "HTML rows": (200, table_as(as_html)),
    "Markdown rows": (200, table_as(as_markdown)),
    "procedure steps": (100, steps),
    "procedure sections": (50, sections),
    "documents": (10, library),
    "query characters": (200, query),
    "plant data rows": (3000, plant_data),
    "packet entries": (200, packet),
}
for _unit in LONG_LINES:
    TRIALS[f"report cells of {_unit!r}"] = (1000, long_line(_unit, long_cells))
    TRIALS[f"document headings of {_unit!r}"] = (1000, long_line(_unit, long_headings))
    TRIALS[f"report line of {_unit!r}"] = (
        3000,
        long_line(_unit, lambda line: report([*readings(6), [], [line]])),
    )
    TRIALS[f"document line of {_unit!r}"] = (
        3000,
        long_line(
            _unit, lambda line: document(f"# Piping\n\n## 1 Steps\n\n1. Close {line}\n2. Drain it.\n\n{line}")
        ),
    )


def seconds(trial: Trial, size: int) -> dict[str, float]:
    taken = {}
    gc.collect()
    gc.freeze()  # Or a collection that walks all the imports falls on whichever stage is running.
    with tempfile.TemporaryDirectory() as scratch, suppress(BundwallError):  # Refusing is an answer too.
        started = time.process_time()
        for stage in trial(size, Path(scratch)):
            taken[stage], started = time.process_time() - started, time.process_time()
    taken.pop("", None)
    return taken


def main() -> None:
    for name, (size, trial) in TRIALS.items():
        if sys.argv[1:] and not name.startswith(tuple(sys.argv[1:])):
            continue
        seconds(trial, max(size // 10, 2))  # Imports and compiles.
        usual, tenfold = seconds(trial, size), seconds(trial, 10 * size)
        stages = (
            f"{stage} {took:.2f} s (x{took / max(usual[stage], 0.004):.0f})"
            for stage, took in tenfold.items()
        )
        print(f"{name}, {10 * size:,}: {', '.join(stages)}", flush=True)


if __name__ == "__main__":
    main()
