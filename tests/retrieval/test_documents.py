"""`docs` and `read` on a real appliance."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from bundwall.client import Client
from bundwall.v1.documents_pb2 import ListDocumentsRequest
from bundwall.v1.documents_pb2_grpc import DocumentsStub
from tests.rulebook.procedures import REPAIRS, REV3, REV4


def statuses(appliance, account="admin"):
    return {d["name"]: d["status"] for d in appliance.json("docs", "list", account=account)["documents"]}


def on_disk(appliance, marker):
    def holds(path):
        with suppress(FileNotFoundError):  # An index drops files as it merges them.
            return marker in path.read_bytes()

    return [path for path in appliance.home.root.rglob("*") if path.is_file() and holds(path)]


def test_adding_listing_and_erasing(fresh_appliance, tmp_path):
    appliance, folder = fresh_appliance, tmp_path / "folder"
    folder.mkdir()
    (folder / "empty.pdf").touch()
    (folder / "cut.pdf").write_bytes(REV4.read_bytes()[:300])
    (folder / "~$lock.docx").touch()
    (folder / "note.md").write_text("The flare drum is called Quillfeather.\n")
    done = appliance.run("docs", "add", REV4, folder, tmp_path / "absent.pdf", REV3, "--json", check=False)
    failed = [failure["file"].rpartition("/")[2] for failure in json.loads(done.stdout)["failed"]]
    assert done.returncode == 1 and failed == ["cut.pdf", "empty.pdf", "absent.pdf"]
    assert all(name in done.stderr for name in failed)
    assert statuses(appliance) == {REV4.name: "in_force", REV3.name: "superseded", "note.md": "uncontrolled"}

    channel = appliance.channel()
    with ThreadPoolExecutor() as pool:
        assert sum(response.added for response in pool.map(Client(channel).add_document, [REPAIRS] * 4)) == 1
    first = DocumentsStub(channel).ListDocuments(ListDocumentsRequest(page_size=3))
    rest = DocumentsStub(channel).ListDocuments(ListDocumentsRequest(page_token=first.next_page_token))
    assert (len(first.documents), len(rest.documents), rest.next_page_token) == (3, 1, "")

    shown = appliance.json("docs", "show", "tbr-ins-101")
    assert shown["revision"] == "4" and any(c["number"] == "7.2" and c["page"] == 3 for c in shown["clauses"])
    assert "several documents" in appliance.refusal("docs", "rm", "TBR-INS-101")
    assert "Remove it first" in appliance.refusal("docs", "reinstate", REV3.name)

    assert on_disk(appliance, b"Quillfeather")
    appliance.run("docs", "rm", "note.md")
    assert not on_disk(appliance, b"uillfeath")  # Nor as an index spells it.
    appliance.run("docs", "rm", REV4.name)
    assert statuses(appliance)[REV3.name] == "superseded"
    appliance.run("docs", "add", REV4)
    assert statuses(appliance)[REV4.name] == "in_force"


def test_a_new_collection_is_closed_to_others(appliance, tmp_path):
    (note := tmp_path / "private-note.md").write_text("Only for its authors.\n")
    (added,) = appliance.json("docs", "add", note, "--collection", "authors", account="engineer")["documents"]
    assert note.name not in statuses(appliance, "viewer")
    for command, name in (("show", note.name), ("show", added["id"]), ("rm", note.name)):
        assert "There is no document" in appliance.refusal("docs", command, name, account="viewer")
    assert "not open" in appliance.refusal("docs", "add", note, "--collection", "authors")
    assert "permission" in appliance.refusal("docs", "add", note, account="viewer")
    assert "permission" in appliance.refusal("docs", "rm", REV4.name, account="viewer")
    appliance.run("docs", "rm", note.name, account="engineer")


def test_read_shows_text_and_tables_and_stores_nothing(appliance, tmp_path):
    (table := tmp_path / "stock.csv").write_text("Item,Stock,Approved\nWobblegasket,0,FALSE\n")
    (page,) = appliance.json("read", table, account="viewer")["pages"]
    assert page["number"] == 1 and "Wobblegasket" in page["text"]
    assert page["tables"] == [[["Item", "Stock", "Approved"], ["Wobblegasket", "0", "FALSE"]]]
    assert "Class 1" in appliance.run("read", REV4).stdout
    assert not on_disk(appliance, b"Wobblegasket")
