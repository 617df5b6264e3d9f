"""Changed files, corrections, comparisons and locked files, on the shared appliance."""

import pytest

from bundwall.client import Client, Upload
from bundwall.errors import BundwallError, InvalidInput
from bundwall.v1 import documents_pb2 as pb
from bundwall.v1.pages_pb2 import PageRequest
from bundwall.v1.search_pb2 import SearchRequest
from tests.intake.forms import pdf
from tests.retrieval.test_documents import on_disk


@pytest.fixture
def engineer(appliance):
    client = Client(appliance.channel("engineer"))
    yield client
    for document in client.documents.ListDocuments(pb.ListDocumentsRequest(collection="control")).documents:
        client.documents.RemoveDocument(pb.DocumentRequest(name=document.id))


def test_only_changed_files_go_in_again_and_replace_only_themselves(appliance, engineer, tmp_path):
    for unit, word in (("crude", "Marrowvane"), ("coker", "Tindlewick")):
        (tmp_path / unit).mkdir()
        (tmp_path / unit / "notes.txt").write_text(f"The drum is called {word}.\n")
    add = ("docs", "add", tmp_path, "--collection", "control")
    assert appliance.json(*add, account="engineer")["added"] == 2
    (tmp_path / "crude" / "notes.txt").write_text("The drum has no name.\n")
    again = appliance.json(*add, account="engineer")
    assert (again["added"], again["unchanged"], len(again["replaced"])) == (1, 1, 1)
    assert on_disk(appliance, b"Tindlewick")
    assert not on_disk(appliance, b"arrowvan")


def test_a_correction_decides_what_is_in_force_and_is_audited(appliance, engineer):
    def add(name, revision, years):
        text = f"Document No: CTL-77\n\nRevision: {revision}\n\n1 Scope\n\nAll drums.\n\n2 Interval\n\n"
        return engineer.add_document(Upload(name, f"{text}Every {years} years.".encode()), "control").document

    def correct(document, client=engineer, **fields):
        return client.documents.CorrectDocument(pb.CorrectDocumentRequest(name=document.id, **fields))

    misread, newer = add("old.txt", 8, 5), add("new.txt", 4, 3)
    assert newer.status == "superseded"
    corrected = correct(misread, revision="Rev. 3", effective="2020-02-01")
    assert (corrected.revision, corrected.status, corrected.corrected_by) == ("3", "superseded", "engineer")
    assert not corrected.cautions
    compared = engineer.documents.CompareDocuments(pb.CompareDocumentsRequest(newer="CTL-77"))
    assert (compared.older.id, compared.newer.id, compared.newer.status) == (misread.id, newer.id, "in_force")
    assert compared.changes[-1].newer.heading == "Interval"
    assert correct(newer, effective="2999-01-01").status == "not_yet_in_force"
    correct(newer, number="CTL-78", effective="")
    tagged = engineer.search.SearchPassages(SearchRequest(query="interval", tag="CTL-78")).hits
    assert "Every 3 years" in tagged[0].evidence.quote
    assert correct(newer, number="").status == "uncontrolled"
    for bad in ({}, {"effective": "01/02/2026"}, {"revision": "?"}, {"number": "--"}):
        with pytest.raises(InvalidInput):
            correct(misread, **bad)
    with pytest.raises(BundwallError, match="permission"):
        correct(misread, Client(appliance.channel("viewer")), revision="9")
    assert on_disk(appliance, b"document.corrected")


def test_a_locked_pdf_shows_as_text_and_its_password_is_not_kept(appliance, engineer):
    locked = Upload(
        "locked.pdf", pdf(lambda canvas: canvas.drawString(40, 99, "Set at 12 bar"), encrypt="Zq7sesame")
    )
    with pytest.raises(InvalidInput, match="--password-file"):
        engineer.add_document(locked, "control")
    how = pb.AddDocumentRequest(collection="control", password="Zq7sesame")
    added = engineer.upload(engineer.documents.AddDocument, how, locked).document
    view = engineer.document_pages.GetDocumentPage(PageRequest(name=added.id))
    assert view.page.blocks[0].line.cells[0].text == "Set at 12 bar"
    assert not view.has_picture and "password" in view.page.warnings[0]
    assert not on_disk(appliance, b"Zq7sesame")
