"""`bundwall key` and `bundwall audit` against a real appliance."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from bundwall.cli.terminal import all_pages
from bundwall.keys import fingerprint, load_public_key
from bundwall.proof.checkpoint import open_checkpoint
from bundwall.proof.key_line import KeyLine
from bundwall.v1.ledger_pb2 import ListEntriesRequest
from bundwall.v1.ledger_pb2_grpc import AuditStub
from tests.driver import eventually
from tests.ledger.exports import root_of_export


def test_anyone_may_have_the_key_but_only_auditors_the_entries(appliance, tmp_path):
    pem = appliance.run("key", account="viewer").stdout
    saved = appliance.json("key", "--out", tmp_path / "key.pem", account="viewer")
    assert saved == {"pem": pem, "fingerprint": fingerprint(load_public_key(pem.encode())), "retired": []}
    assert "key.rotate" in appliance.refusal("key", "rotate", account="auditor")
    assert (tmp_path / "key.pem").read_text() == pem
    for command in ("list", "verify", "checkpoint"):
        assert "audit.read" in appliance.refusal("audit", command, account="viewer")
    assert "audit.read" in appliance.refusal(
        "audit", "export", "--out", tmp_path / "key.pem", account="viewer"
    )
    assert (tmp_path / "key.pem").read_text() == pem


def test_an_export_can_be_checked_elsewhere_against_a_checkpoint(appliance):
    key = KeyLine.from_pem(appliance.run("key").stdout.encode())
    checkpoint = open_checkpoint(key, appliance.run("audit", "checkpoint", account="auditor").stdout.encode())
    lines = appliance.run("audit", "export", account="auditor").stdout.encode().splitlines()
    assert root_of_export(lines[: checkpoint.size]) == checkpoint.root
    sources = {(entry.get("kind"), entry.get("source")) for entry in map(json.loads, lines)}
    assert ("credential.issued", "gateway") in sources


def test_pages_give_every_entry_once(appliance):
    audit = AuditStub(appliance.channel("auditor"))
    indexes = [
        entry.index for entry in all_pages(audit.ListEntries, ListEntriesRequest(page_size=4), "entries")
    ]
    assert len(indexes) > 4
    exported = map(json.loads, appliance.run("audit", "export", account="auditor").stdout.splitlines())
    shown = [entry["index"] for entry in exported if "withheld" not in entry]
    assert indexes == [index for index in reversed(shown) if index <= indexes[0]]


def test_what_is_not_a_checkpoint_is_refused(appliance, tmp_path):
    forged = json.dumps({**appliance.json("audit", "checkpoint"), "size": 1})
    for content, cause in (("", "not a checkpoint"), ("[1]", "not in the form"), (forged, "signature")):
        (tmp_path / "checkpoint").write_text(content)
        assert cause in appliance.refusal("audit", "verify", "--checkpoint", tmp_path / "checkpoint")


@pytest.mark.soak
def test_an_edit_and_a_rollback_are_found_after_a_restart(fresh_appliance, tmp_path):
    appliance, carried = fresh_appliance, tmp_path / "checkpoint.json"
    folder = appliance.home.service_state("ledger")

    def size():
        return appliance.json("audit", "verify")["entries"]

    earlier = eventually(size)
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as db:
        db.execute("VACUUM INTO ?", [str(tmp_path / "earlier.sqlite")])
    for name in ("ann", "bob", "cy", "di"):
        appliance.run("users", "add", name)
    eventually(lambda: size() >= earlier + 8)
    appliance.run("audit", "checkpoint", "--out", carried)
    assert "intact" in appliance.run("audit", "verify", "--checkpoint", carried).stdout

    appliance.run("down")
    with closing(sqlite3.connect(folder / "ledger.sqlite")) as db, db:
        db.execute("UPDATE entries SET body = 'gone' WHERE position IN (2, 4)")
    appliance.run("up")
    done = appliance.run("audit", "verify", "--json", check=False)
    assert done.returncode == 1
    assert "Entry 2 was altered" in done.stderr
    assert json.loads(done.stdout)["damage"]["entry"] == 2
    assert appliance.json("audit", "list")["entries"][2]["kind"] == "(unreadable)"
    assert "signs nothing" in appliance.refusal("audit", "checkpoint")

    appliance.run("down")
    for file in folder.glob("ledger.sqlite*"):
        file.unlink()
    shutil.copy(tmp_path / "earlier.sqlite", folder / "ledger.sqlite")
    appliance.run("up")
    assert "The ledger is damaged" in appliance.refusal("audit", "verify", "--checkpoint", carried)


@pytest.mark.soak
def test_what_an_auditor_took_away_outlives_a_rotation(fresh_appliance, tmp_path):
    appliance = fresh_appliance
    for age in ("old", "new"):
        if age == "new":
            rotated = appliance.json("key", "rotate")
            appliance.run("down")
            appliance.run("up")
        appliance.run("key", "--out", tmp_path / f"{age}.pem")
        appliance.run("audit", "checkpoint", "--out", tmp_path / f"{age}.json")
    both = ["--checkpoint", tmp_path / "old.json", "--checkpoint", tmp_path / "new.json"]
    assert appliance.json("audit", "verify", *both)["intact"]
    [entry] = [each for each in appliance.json("audit", "list")["entries"] if each["kind"] == "key.rotated"]
    assert (entry["actor"], entry["facts"]["new"]) == ("admin", rotated["fingerprint"])
    appliance.run("audit", "export", "--out", tmp_path / "ledger.jsonl")
    appliance.run("down")
    for key in ("old.pem", "new.pem"):
        options = ["--export", tmp_path / "ledger.jsonl", "--key", tmp_path / key]
        assert appliance.json("audit", "verify", *options, *both)["entries"] > entry["index"]
