"""Requests as people make them, through the public API, the command and the console."""

import io
import re

import pytest
from openpyxl import load_workbook
from pptx import Presentation

from bundwall.client import Client, Upload
from bundwall.errors import Denied, InvalidInput, NotReady, Stale
from bundwall.proof import verify_packet
from bundwall.signature_block import pack, unpack
from bundwall.v1.pages_pb2 import PageRequest
from bundwall.v1.requests_pb2 import Clarification, FreeRequest, ReviewClaimsRequest
from bundwall.v1.tasks_pb2 import ApproveTaskRequest
from bundwall_services.workflow.request.steps.chart import chart_of
from bundwall_services.workflow.request.steps.tables import grid_table
from tests.console.web import REPORTS, csv_report, signed_in


@pytest.fixture
def run(client):
    return lambda text, *files, **options: client.follow(client.start_request(text, files, **options).id)


def answered(client, task, answer):
    return client.follow(client.requests.ClarifyRequest(Clarification(task=task.id, answer=answer)).id)


def test_the_command_asks_back_and_goes_on(appliance):
    task = appliance.json("run", "remaining life for 8.1 mm now, 6.4 required")
    assert task["state"] == "review" and "the corrosion rate" in task["question"]
    shown = appliance.run("clarify", task["task"], "0.2 mm/y").stdout
    assert "= 8.5 years" in shown and re.search(r"Calculate remaining life.* low +done", shown)


@pytest.mark.parametrize("answer", ["gauge", "10 barg", "10 bar g to psia"])
def test_a_pressure_of_unknown_datum_is_asked_about(client, run, answer):
    task = run("convert 10 bar to psia")
    assert task.request.question == "Is 10 bar gauge or absolute?"
    assert answered(client, task, answer).headline.endswith("= 159.734 psia")


def test_an_unclear_request_offers_kinds_and_then_asks_which_document(client, run):
    task = run("hello there")
    assert task.state == "review" and len(task.request.choices) == 3
    task = answered(client, task, "comparison")
    assert task.request.question.startswith("Which two documents?")
    task = answered(client, task, "TBR-INS-101")
    figures = [claim for claim in task.request.claims if claim.section == "Changed figures"]
    assert figures and all([at.revision for at in claim.evidence] == ["3", "4"] for claim in figures)
    with pytest.raises(NotReady, match="asked nothing"):
        answered(client, task, "again")


def test_a_summary_covers_each_section_and_a_rejected_claim_voids_what_was_read(appliance, client, run):
    task = run("Summarise TBR-MNT-201")
    claims = task.request.claims
    assert {claim.evidence[0].clause[:1] for claim in claims} >= set("12345") and task.state == "approval"
    for at in (claim.evidence[0] for claim in claims):
        assert client.document_pages.GetDocumentPage(PageRequest(name=at.sha256, at=at)).marked_cells

    def written():
        return unpack(client.download(task.id, "report.docx"))["word/document.xml"].decode()

    claim = next(claim for claim in claims if claim.evidence[0].clause.startswith("4"))
    assert claim.text in written()
    client.requests.ReviewClaims(ReviewClaimsRequest(task=task.id, accept=[1], reject=[claim.number]))
    after = client.follow(task.id)
    assert claim.text not in written() and "Rejected by engineer" in written()
    signer = Client(appliance.channel("head-of-inspection"))
    with pytest.raises(Stale):
        signer.tasks.ApproveTask(ApproveTaskRequest(task=task.id, hashes=task.hashes))
    signer.tasks.ApproveTask(ApproveTaskRequest(task=task.id, hashes=after.hashes))
    assert signer.follow(task.id).state == "complete"
    assert verify_packet(client.download(task.id, "packet.zip"), appliance.run("key").stdout.encode())
    with pytest.raises(NotReady, match="approved"):
        client.requests.ReviewClaims(ReviewClaimsRequest(task=task.id, accept=[claim.number]))


def test_a_comparison_is_approved_exported_and_verified_by_command(appliance, tmp_path):
    for name, unit in (("old.md", "mm"), ("new.md", "mils")):
        (tmp_path / name).write_text(f"# Limits\n\n| Item | Wall in {unit} |\n|---|---|\n| Shell | 8 |\n")
    attached = ["--attach", tmp_path / "old.md", "--attach", tmp_path / "new.md"]
    task = appliance.json("run", "Compare these two", *attached, account="engineer")
    assert task["state"] == "approval" and "Wall in mils" in str(task)
    appliance.refusal("approve", task["task"], account="engineer")
    appliance.run("approve", task["task"], account="head-of-inspection")
    appliance.run("export", task["task"], "--out", packet := tmp_path / "packet.zip")
    (key := tmp_path / "key.pem").write_text(appliance.run("key").stdout)
    appliance.run("verify", packet, "--key", key)
    members = unpack(packet.read_bytes())
    packet.write_bytes(pack(members | {"result.txt": members["result.txt"].replace(b"mils", b"mm")}))
    appliance.refusal("verify", packet, "--key", key)


def test_a_summary_names_the_sections_that_found_no_room(run):
    text = "".join(f"# {n} Pump {n}\n\nPump {n} shall be greased every {n} days.\n\n" for n in range(1, 121))
    last = run("Summarise this", Upload("pumps.md", text.encode())).request.claims[-1]
    assert last.kind == "missing" and "found no room" in last.text


def test_a_document_that_is_not_stored_is_asked_for_and_not_replaced(run):
    assert "No document TBR-INS-999" in run("Compare TBR-INS-101 with TBR-INS-999").request.question


def test_a_briefing_has_as_many_slides_as_were_asked_for(client, run):
    task = run("make a five-slide briefing on TBR-INS-101")
    assert len(Presentation(io.BytesIO(client.download(task.id, "briefing.pptx"))).slides) == 5
    assert {claim.evidence[0].revision for claim in task.request.claims} == {"4"}


def test_a_table_over_two_pages_reaches_excel_as_numbers(client, run):
    task = run("put the table of this PDF in Excel", REPORTS / "r15.pdf")
    rows = list(load_workbook(io.BytesIO(client.download(task.id, "workbook.xlsx"))).worksheets[-1].values)[
        3:
    ]
    assert len(rows) == 48 and all(isinstance(row[6], int | float) for row in rows)


def test_a_title_above_the_headings_and_decimal_commas_change_nothing(run):
    saved = b"Tank levels;;\n\nTank;Level;Code\nA;2,5;007\nB;10,25;012\n"
    table, above = run("Save this as a workbook", Upload("a.csv", saved), kind="other").request.claims
    rows = [list(row.cells) for row in table.rows]
    assert rows == [["Tank", "Level", "Code"], ["A", "2.5", "007"], ["B", "10.25", "012"]]
    assert above.rows[1].cells == ["Tank levels"]


def test_a_long_series_is_thinned_and_keeps_its_spike():
    rows = [[str(at), str(99 if at == 4321 else at % 7), "1"] for at in range(9000)]
    chart, across, left_out = chart_of(
        grid_table("", [["t", "Flow (t/h)", "Level"], *rows], []), "plot the flow"
    )
    assert (across, left_out, chart.kind) == ("t", ["Level"], "line")
    assert chart.series["Flow (t/h)"][chart.categories.index("4321")] == 99


def test_an_empty_page_is_listed_and_that_cannot_be_rejected(client, run):
    from reportlab.pdfgen.canvas import Canvas

    pdf = Canvas(content := io.BytesIO())
    for text in ("The pump shall be greased monthly.", "", "The seal shall be flushed weekly."):
        pdf.drawString(50, 700, text)
        pdf.showPage()
    pdf.save()
    task = run("What does this say?", Upload("pump.pdf", content.getvalue()))
    *said, gap = task.request.claims
    assert [claim.evidence[0].page for claim in said] == [1, 3] and gap.text.startswith("pump.pdf, page 2")
    with pytest.raises(InvalidInput, match="cannot be left out"):
        client.requests.ReviewClaims(ReviewClaimsRequest(task=task.id, reject=[gap.number]))


def test_a_report_is_handed_to_the_inspection_job(client, run):
    task = run("Assess this thickness survey", Upload("survey.csv", csv_report("10-D-4471-A1A")))
    (other,) = task.request.handed_over
    assert client.follow(other).inspection.equipment_tag == "10-D-4471-A1A"


def test_refusals(appliance, client, run):
    assert run("What must be closed to isolate V-7 on the P&ID?").error.reason == "NO_SUCH_TAG"
    assert run("Assess it", kind="inspection").error.reason == "NO_ATTACHMENT"
    assert "No revision 9" in run("Summarise TBR-INS-101 rev 9").request.question
    for text, options in [(" ", {}), ("x", {"kind": "poem"}), ("Log in, the password is Tr0ub4dor99x", {})]:
        with pytest.raises(InvalidInput):
            run(text, **options)
    with pytest.raises(Denied):
        Client(appliance.channel("viewer")).start_request("1 + 1")
    once = FreeRequest(text="1 + 1", request_id="sum")
    assert client.requests.StartRequest(once).id == client.requests.StartRequest(once).id


def test_the_console_from_the_box_to_a_rejected_chart(appliance, client):
    browser, table = signed_in(appliance, "engineer"), b"Day;<b>Level</b>\n1;2,5\n2;2,75\n"
    assert 'id="request-box"' in browser.get("/").text
    sent = browser.post(
        "/requests", params={"name": "a.csv", "size": len(table)}, content=table + b"plot this CSV"
    )
    address = sent.json()["go"]
    task = client.follow(address.rpartition("/")[2])
    page = browser.get(address).text
    assert "High risk" in page and "&lt;b&gt;Level" in page and "<b>Level" not in page
    assert browser.get(re.search(r'<img src="(/requests[^"]+)"', page)[1]).content.startswith(b"\x89PNG")
    assert 'class="lit"' in browser.get(re.search(r'data-view="([^"]+)"', page)[1].replace("&amp;", "&")).text
    browser.post(f"/requests/{task.id}/reject", data={"claim": 1}).raise_for_status()
    assert (
        "Rejected by engineer" in browser.get(address).text
        and "chart.png" not in client.follow(task.id).files
    )
