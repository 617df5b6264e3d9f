"""The sample sheets through the command, the API, the request box and a browser."""

import io

import networkx as nx
import pytest
from openpyxl import load_workbook
from PIL import Image
from playwright.sync_api import expect

from bundwall.client import Client, Upload
from bundwall.errors import Denied, NotFound, Stale
from bundwall.runtime.transfer import join
from bundwall.sample.drawings import sheets
from bundwall.v1 import drawings_pb2 as pb
from bundwall.v1.search_pb2 import SearchRequest
from tests.console.conftest import browser, open_console  # noqa: F401
from tests.driver import eventually

DRUM, _, PUMPS, HEATER = sheets()


@pytest.fixture(scope="module")
def client(appliance):
    added = appliance.json("pid", "sample", account="engineer")["drawings"]
    client = Client(appliance.channel("engineer"))
    yield client
    for each in added:
        client.drawings.RemoveDrawing(pb.DrawingRequest(name=each["id"]))


def found_in(client, tag):
    return {hit.evidence.document for hit in client.search.SearchPassages(SearchRequest(tag=tag)).hits}


def file_of(client, drawing, file):
    return io.BytesIO(
        join(client.drawings.DownloadDrawing(pb.DownloadDrawingRequest(name=drawing, file=file)))[1]
    )


def test_questions_cross_sheets_and_use_the_newest_revision(appliance, client):
    found = appliance.json("pid", "trace", "p4410a", account="viewer")
    assert "D-4108" in [each["tag"] for each in found["upstream"]]
    assert {"GV-4419", "H-4501"} <= {each["tag"] for each in found["downstream"]}
    drum = appliance.run("pid", "isolate", "D-4108").stdout
    assert "NOT COMPLETE" in drum and "a relief valve does not isolate" in drum and "TO FLARE" in drum
    assert "XV-4512" in appliance.run("pid", "isolate", "H-4501").stdout  # Its fuel.
    changes = client.drawings.CompareDrawings(pb.CompareDrawingsRequest(newer="TBR-PID-4400")).changes
    assert [each.at[0].tag for each in changes] == ["GV-4419", "GV-4416B", ""]
    assert found_in(client, "GV-4411A") == {f"{PUMPS} (drawing tags)"}
    file = client.drawings.GetEquipmentFile(pb.EquipmentFileRequest(tag="p 4410 a"))
    assert [each.sheet for each in file.drawn] == ["TBR-PID-4400 Rev 2"]
    assert {hit.evidence.number for hit in file.passages} == {"TBR-OPS-310"}


def test_a_correction_is_kept_audited_exported_as_text_and_survives_reading_again(
    appliance, client, tmp_path
):
    tag = "=SUM(A1)<b>"
    correction = pb.SheetCorrection(action="set", node="GV-4511", tag=tag, why="Walked down")
    request = pb.CorrectDrawingRequest(name=HEATER, correction=correction, version=1)
    with pytest.raises(Denied):
        Client(appliance.channel("viewer")).drawings.CorrectDrawing(request)
    name = client.drawings.CorrectDrawing(request).drawing.id
    with pytest.raises(Stale):
        client.drawings.CorrectDrawing(request)
    (tmp_path / "again.xml").write_bytes(sheets()[HEATER])
    read = appliance.json("pid", "read", tmp_path / "again.xml")
    nodes = {node["id"]: node for node in read["nodes"]}
    assert nodes["GV-4511"]["tag"] == tag and read["corrections"][0]["corrected_by"] == "engineer"
    assert all({edge["source"], edge["target"]} <= nodes.keys() for edge in read["edges"])
    book = load_workbook(file_of(client, name, "lists.xlsx"))
    assert book.sheetnames == ["Equipment", "Valves", "Instruments", "Lines"]
    assert [cell.data_type for cell in book["Valves"]["A"] if cell.value == tag] == ["s"]
    graph = nx.read_graphml(file_of(client, name, "graph.graphml"))
    assert set(graph) == nodes.keys() and graph.number_of_edges() == len(read["edges"])
    assert Image.open(file_of(client, name, "overlay.png")).width == read["sheets"][0]["width"]
    assert eventually(lambda: "drawing.corrected" in appliance.run("audit", "list", account="auditor").stdout)


def test_a_closed_drawing_stays_closed_and_goes_without_a_trace(appliance, client):
    content = sheets()[DRUM].replace(b"41", b"77")
    request = pb.AddDrawingRequest(collection="closed-sheets")
    name = client.upload(client.drawings.AddDrawing, request, Upload("drum.pdf", content)).drawing.id
    viewer, question = Client(appliance.channel("viewer")), pb.TagQuestion(tag="D-7708")
    assert client.drawings.GetIsolation(question).valves
    assert found_in(client, "D-7708") == {"drum.pdf (drawing tags)"}
    for refused in (lambda: viewer.drawings.GetTrace(question), lambda: file_of(viewer, name, "original")):
        with pytest.raises(NotFound):
            refused()
    assert not found_in(viewer, "D-7708")
    assert not viewer.drawings.GetEquipmentFile(pb.EquipmentFileRequest(tag="D-7708")).drawn
    # Others may read an unshared task.
    assert (
        client.follow(client.start_request("Which valves isolate D-7708?").id).error.reason == "NO_SUCH_TAG"
    )
    client.drawings.RemoveDrawing(pb.DrawingRequest(name=name))
    assert not found_in(client, "D-7708")
    stored = (path for path in appliance.home.root.rglob("*") if path.is_file())
    assert not [path for path in stored if b"GV-7704" in path.read_bytes()]


def test_the_request_box_traces_and_isolates(client):
    def run(text, *files):
        return client.follow(client.start_request(text, files).id)

    assert "D-4108" in run("What is upstream of P-4410A?").request.claims[0].text
    attached = run("Which valves isolate D-8808?", Upload("drum.xml", sheets()[DRUM].replace(b"41", b"88")))
    assert "5 block valves to close. NOT COMPLETE" in attached.headline
    assert not client.drawings.ListDrawings(pb.ListDrawingsRequest(containing="D-8808")).drawings


def test_in_a_browser(appliance, client, open_console, tmp_path):  # noqa: F811
    page = open_console(appliance, "engineer", width=1200)
    assert page.locator(".bar").bounding_box()["height"] < 50
    page.get_by_role("link", name="Drawings").click()
    (tmp_path / PUMPS).write_bytes(sheets()[PUMPS])
    page.locator("[type=file]").set_input_files(tmp_path / PUMPS)
    page.get_by_label("Tag or line").fill("p4410b")
    page.get_by_role("button", name="Isolate").click()
    expect(page.locator("#sheet .closed")).to_have_count(4)
    valve = page.locator("[data-node='GV-4413B']")
    before = valve.bounding_box()
    valve.hover()
    page.mouse.wheel(0, -100)
    page.mouse.down()
    page.mouse.move(before["x"] - 150, before["y"] - 50, steps=2)
    page.mouse.up()
    after = valve.bounding_box()
    assert after["width"] > before["width"] and after["x"] < before["x"] - 100
    valve.click()
    page.locator("#chosen").get_by_label("Type").fill("check")
    page.get_by_role("button", name="Correct", exact=True).click()
    expect(page.locator("#notice")).to_have_text("GV-4413B: shape “block” is now “check”.")
    expect(page.locator("[data-node='GV-4419'].closed")).to_be_visible()
    page.get_by_role("link", name="Its drawings, inspections and procedures").click()
    expect(page.get_by_role("heading", name="GV-4413B")).to_be_visible()
