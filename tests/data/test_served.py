"""Through a real appliance, in a collection of these tests' own."""

import io
from types import SimpleNamespace

import openpyxl
import pytest

from bundwall.client import Client, Upload
from bundwall.data_values import plain_value
from bundwall.errors import Unavailable
from bundwall.posts import post_key
from bundwall.proof import verify_packet
from bundwall.runtime.store import Store
from bundwall.sample import optical_line
from bundwall.v1 import data_pb2 as pb
from bundwall.v1.search_pb2 import Hit, SearchResponse
from bundwall.v1.tasks_pb2 import ApproveTaskRequest
from bundwall_services.workflow.data.analyst import Analyst
from bundwall_services.workflow.data.catalogue import TABLES, Entry
from tests.accounts.people import People, refused, unique
from tests.console.web import csv_report, inspected, signed_in
from tests.data.conftest import NOW

WHY = "Why did yield drop on line 2, and what does the manual say?"


@pytest.fixture(scope="module")
def site(appliance):
    people, collection = People(appliance), unique("optics")
    name = people.add("engineer", collections=[collection])
    client = people.saved(name)
    for file in optical_line.tables(NOW.date()).items():
        client.upload(client.plant_data.AddData, pb.AddDataRequest(collection=collection), Upload(*file))
    for manual in optical_line.MANUALS.iterdir():
        client.add_document(manual, collection)
    return SimpleNamespace(people=people, collection=collection, client=client, data=client.plant_data)


def ask(client, question, table=""):
    return client.plant_data.GetDataAnswer(pb.DataQuestion(question=question, table=table))


def rows(answer):
    assert not answer.asks, answer.asks
    return [[plain_value(value) for value in row.values] for row in answer.rows]


def test_figures_and_manuals_stay_apart_up_to_a_verified_packet(appliance, site):
    answer = ask(site.client, WHY)
    assert "Low contrast" in answer.calculated[1]
    assert answer.searched == "Low contrast; yield"
    assert (answer.retrieved[0].number, answer.retrieved[0].clause) == ("TBR-AOI-302", "1")
    assert "does not show a cause" in answer.interpreted[0]
    assert site.data.GetDataSnapshot(pb.DataSnapshotRequest(answer=answer.id)) == answer

    task = site.client.follow(site.data.StartDataReport(pb.DataReportRequest(answer=answer.id)).id)
    assert (task.state, task.collection, task.data) == ("approval", site.collection, answer)
    signer = site.people.saved(
        site.people.add("engineer", posts=["Head of Inspection"], collections=[site.collection])
    )
    signer.tasks.ApproveTask(ApproveTaskRequest(task=task.id, hashes=task.hashes))
    assert {"report.docx", "workbook.xlsx", "briefing.pptx"} <= set(signer.follow(task.id).files)
    verify_packet(signer.download(task.id, "packet.zip"), appliance.run("key").stdout.encode())


def test_a_free_request_gets_a_workbook_with_live_yields(site):
    request = site.client.start_request(
        "Production summary by line in Excel", kind="data", collection=site.collection
    )
    task = site.client.follow(site.client.follow(request.id).request.handed_over[0])
    book = openpyxl.load_workbook(io.BytesIO(site.client.download(task.id, "workbook.xlsx")))
    cells = [str(cell) for sheet in book for row in sheet.values for cell in row]
    assert sum(cell.startswith("=") and "100*" in cell for cell in cells) == 3


def test_a_closed_table_is_not_there_for_others_nor_its_snapshot_for_one_who_has_left(site):
    name = site.people.add("engineer", collections=[site.collection])
    client = site.people.saved(name)
    answer = client.plant_data.GetDataFigures(pb.DataToolRequest(tool="pareto", where={"line": "2"}))
    assert rows(answer)[0][0] == "Low contrast"
    with refused("NO_SUCH_ANSWER"):
        site.data.GetDataSnapshot(pb.DataSnapshotRequest(answer=answer.id))
    site.people.change(name, collections=[])
    assert "production" not in ask(client, "yield by line").asks
    with refused("NO_SUCH_TABLE"):
        ask(client, "yield", f"{site.collection}/production")
    with refused("NO_SUCH_ANSWER"):
        client.plant_data.GetDataSnapshot(pb.DataSnapshotRequest(answer=answer.id))


def test_a_viewer_may_ask_but_not_add_or_report(site):
    viewer = site.people.saved(site.people.add("viewer", collections=[site.collection]))
    answer = ask(viewer, "What is the most common defect on line 2, and what does the manual say?")
    assert (rows(answer)[0][0], bool(answer.retrieved)) == ("Low contrast", True)
    with refused("NOT_PERMITTED"):
        viewer.plant_data.StartDataReport(pb.DataReportRequest(answer=answer.id))
    with refused("NOT_PERMITTED"):
        viewer.upload(viewer.plant_data.AddData, pb.AddDataRequest(), Upload("t.csv", b"a,b\nx,1\n"))


def test_rows_are_never_added_twice_and_a_meaning_teaches_a_word(site):
    def add(text, **answers):
        first = pb.AddDataRequest(collection=site.collection, answers=answers)
        return site.client.upload(site.data.AddData, first, Upload("pumps.csv", text.encode()))

    first = "day,pump,x1\n2026-03-01,P-1,3\n2026-03-02,P-2,5\n"
    assert (add(first).added, add(first).repeated, add(first.replace(",", ";")).repeated) == (2, 2, 2)
    longer = first + "2026-03-03,P-1,4\n"
    assert add(longer).questions[0].key == "repeats"
    assert add(longer, repeats="skip").added == 1
    with refused("OTHER_COLUMNS"):
        add("day,valve\n2026-03-04,V-1\n")
    assert "seal" in ask(site.client, "total seal leaks by pump").asks
    column = pb.DataColumn(name="x1", meaning="seal leaks")
    site.data.ConfirmDataTable(pb.ConfirmDataTableRequest(table="pumps", columns=[column]))
    answer = ask(site.client, "total seal leaks by pump")
    assert rows(answer) == [["P-1", 7], ["P-2", 5]]
    site.data.RemoveDataTable(pb.DataTableRequest(table="pumps"))
    with refused("NO_SUCH_ANSWER"):
        site.data.GetDataSnapshot(pb.DataSnapshotRequest(answer=answer.id))


def test_approved_readings_can_be_asked_about(appliance, tmp_path):
    tag = "10-D-8108-A1A"
    task = inspected(appliance, tmp_path / "report.csv", csv_report(tag))
    engineer, signer = (
        Client(appliance.channel(name)) for name in ("engineer", post_key(task.approver_post))
    )
    assert ask(engineer, f"thickness history of {tag}").asks
    signer.tasks.ApproveTask(ApproveTaskRequest(task=task.id, hashes=task.hashes))
    signer.follow(task.id)
    points, due = task.inspection.points, task.inspection.next_inspection_date
    history = rows(ask(engineer, f"thickness history of {tag}"))
    assert {(point.id, point.current_mm) for point in points} <= {(row[1], row[3]) for row in history}
    assert [tag, due] in [
        row[:2] for row in rows(ask(engineer, f"What is due before June {int(due[:4]) + 1}?"))
    ]
    assert tag not in [row[0] for row in rows(ask(engineer, f"{due} 之前到期的設備有哪些？"))]


def test_the_command_and_the_console_show_the_same_figures(appliance, tmp_path):
    table = unique("t").replace("-", "_")
    (tmp_path / f"{table}.csv").write_text("kiln,burn\n<b>K1,2\nK2,4\nK2,x,y\nK2,6\n")
    assert "line 4" in appliance.refusal("data", "add", tmp_path / f"{table}.csv")
    answer = appliance.json("data", "ask", "average burn by kiln")
    assert (answer["columns"], answer["rows"]) == (["kiln", "mean burn"], [["<b>K1", 2], ["K2", 5]])
    assert "1 malformed" in answer["missing"][0]
    assert appliance.json("data", "ask", "average soot by kiln")["rows"] is None
    browser = signed_in(appliance, "engineer")
    page = browser.post("/data/ask", data={"question": "average burn by kiln"}).text
    assert ("<td>&lt;b&gt;K1</td><td>2</td>" in page, page.count("<rect")) == (True, 2)
    assert table in browser.get("/data").text
    assert "kiln" in browser.get("/data/table", params={"table": table}).text
    appliance.run("data", "rm", table)


def test_either_half_is_shown_if_the_other_fails(bench, line, tmp_path):
    def down(*arguments):
        raise Unavailable("DOWN", "It is down.")

    def search(request):
        return SearchResponse(hits=[Hit(evidence={"quote": "If yield falls, hold the lots."})])

    store, entries = Store(tmp_path / "store", [TABLES]), [Entry(each.table) for each in line]
    figures = Analyst(store, None, lambda: entries, bench.run, down).ask(WHY)
    assert (bool(figures.rows), "could not be searched" in figures.missing[-1]) == (True, True)
    passages = Analyst(store, None, lambda: entries, down, search).ask(WHY)
    assert (len(passages.retrieved), "could not be had" in passages.missing[0]) == (1, True)
    unclear = Analyst(store, None, lambda: entries, down, search).ask(
        "Why is it that the lots are on hold, and what does the manual say?"
    )
    assert unclear.asks and len(unclear.retrieved) == 1
