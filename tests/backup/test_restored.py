"""One state's life, in order: a release wrote it; it is worked on, backed up and lost; it is restored
elsewhere; and then parts of it are erased."""

import fcntl
import json
import os
import re
import shutil
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from bundwall.backup.moment import STORED_FILES, no_erasing, this_moment
from bundwall.client import Client, Upload
from bundwall.formats import STORES, format_of, store_path
from bundwall.runtime.sweeping import locked
from bundwall.v1 import guides_pb2, tasks_pb2
from bundwall.v1.data_pb2 import DataQuestion
from bundwall.v1.documents_pb2 import DocumentRequest
from tests.backup.agreement import check_agreement, working
from tests.backup.released_state import STATES, TOTALS, observe
from tests.console.web import signed_in
from tests.driver import COMMAND, Appliance, eventually, running
from tests.soak.crash_work import REPORT, SIGNER, approve, document, start

PASSPHRASE = Path(__file__).with_name("passphrase")
SECRET = ("--passphrase-file", PASSPHRASE)
LONG_AGO = "2001-01-01T00:00:00.000000Z"


def check_shows(appliance, earlier):
    now = observe(appliance)
    assert {part: [each for each in seen if each in now[part]] for part, seen in earlier.items()} == earlier


def edit(appliance, service, script):
    """Makes records old, since the clock cannot be set."""
    with closing(sqlite3.connect(store_path(appliance.home.services, service), timeout=30)) as db:
        db.executescript(script)


def age(appliance, *tasks):
    change = f"header = json_set(header, '$.updated', '{LONG_AGO}')"
    edit(appliance, "workflow", "".join(f"UPDATE tasks SET {change} WHERE id = '{task}';" for task in tasks))


def holding(appliance, text):
    """Of the stores, logs, indexes and files. The vector index has sparse files, and no text."""
    command = ["grep", "-rlaiF", "--devices=skip", "--exclude-dir=vectors", text, appliance.home.root]
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def stored_files(appliance):
    return {path.name for path in (appliance.home.services / STORED_FILES).iterdir()}


def task_ids(appliance):
    listed = Client(appliance.channel("engineer")).tasks.ListTasks(tasks_pb2.ListTasksRequest(page_size=100))
    return {task.id for task in listed.tasks}


def drafted(appliance, *changes):
    text, client = REPORT, Client(appliance.channel("engineer"))
    for old, new in changes:
        text = text.replace(old, new)
    return client.follow(client.start_inspection(Upload("r.csv", text.encode()), skip_summary=True).id)


def signed(appliance, task):
    client = Client(appliance.channel(SIGNER))
    return client.follow(approve(client, task).id)


@pytest.fixture(scope="module", params=sorted(STATES.glob("*.txz")), ids=lambda path: path.stem)
def released(request):
    return request.param


@pytest.fixture(scope="module")
def first(released, tmp_path_factory):
    state = tmp_path_factory.mktemp("first")
    shutil.unpack_archive(released, state)
    with running(state) as appliance:
        if incidents := appliance.json("sovereignty")["incidents"]:
            assert all("the clock jumped back" in each["cause"] for each in incidents)
            appliance.run("sovereignty", "acknowledge", "--why", "It was written under a later clock.")
        yield appliance


@pytest.fixture(scope="module")
def loss(first, tmp_path_factory):
    folder = tmp_path_factory.mktemp("off-site")
    backup, checkpoint = folder / "night.age", folder / "checkpoint.json"
    engineer = Client(first.channel("engineer"))
    waiting, seen = drafted(first, ("7702", "8001")), observe(first)
    forgotten = engineer.tasks.CancelTask(tasks_pb2.CancelTaskRequest(task=start(engineer, 8002).id))
    first.run("retention", "set", "tasks", "30")
    with working(first, [1]):
        taken = first.json("backup", "--out", backup, *SECRET)
    engineer.add_document(document("belated"))
    first.run("audit", "checkpoint", "--out", checkpoint)
    first.run("down")
    return SimpleNamespace(
        backup=backup, checkpoint=checkpoint, taken=taken, seen=seen, waiting=waiting, forgotten=forgotten
    )


@pytest.fixture(scope="module")
def second(loss, tmp_path_factory):
    appliance = Appliance(tmp_path_factory.mktemp("second") / "another place")
    appliance.run("restore", loss.backup, *SECRET)
    services = appliance.home.services
    with ExitStack() as kept:
        stores = {
            name: kept.enter_context(closing(sqlite3.connect(store_path(services, name)))) for name in STORES
        }
        check_agreement(stores, services / STORED_FILES)
    age(appliance, loss.forgotten.id)
    for scratch in ("workflow/loading/tmp1/part", "executor/cache/tmp1/input", f"{STORED_FILES}/.writing-1"):
        (services / scratch).parent.mkdir(parents=True, exist_ok=True)
        (services / scratch).write_text("left by a crash")
    with running(appliance.home.root):
        yield appliance


def test_a_released_state_opens_whole(first, released):
    """If a store's tables have changed and this version is not released yet, run `make released-state`."""
    check_shows(first, json.loads(released.with_suffix(".json").read_text()))
    assert {name: format_of(store_path(first.home.services, name)) for name in STORES} == STORES
    assert first.json("audit", "verify")["intact"]
    assert not any(rule["days"] for rule in first.json("retention", "show")["rules"])


def test_a_backup_that_cannot_be_made_says_why_and_spares_the_last(first, tmp_path):
    def refusal(out, account="admin"):
        return first.refusal("backup", "--out", out, *SECRET, account=account)

    (tmp_path / "notes.txt").write_text("Mine")
    assert "not a backup" in refusal(tmp_path / "notes.txt")
    assert "no folder" in refusal(tmp_path / "unmounted/b.age")
    assert "in the state folder" in refusal(first.home.root / "b.age")
    assert "backup.make" in refusal(tmp_path / "b.age", "engineer")
    with locked(first.home.services, fcntl.LOCK_EX):
        assert "Another backup" in refusal(tmp_path / "b.age")
    assert "appliance is running" in first.refusal("restore", tmp_path / "notes.txt", *SECRET, "--set-aside")
    assert [path.name for path in tmp_path.iterdir()] == ["notes.txt"]

    script = """mount -t tmpfs -o size=100k none "$1"; cd "$1"; echo age-encryption.org/v1 last > b.age
    "$0" backup --out b.age --passphrase-file "$2"; ls -A; cat b.age"""
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, COMMAND, tmp_path, PASSPHRASE]
    environment = {**os.environ, "BUNDWALL_STATE": str(first.home.root)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert "not enough room" in done.stderr
    assert done.stdout == "b.age\nage-encryption.org/v1 last\n"


def test_what_is_erased_during_a_backup_leaves_the_disk_after_it(first):
    client = Client(first.channel("engineer"))
    added = client.add_document(document("quagga")).document
    with no_erasing(first.home.services), this_moment(first.home.services) as moment:
        client.documents.RemoveDocument(DocumentRequest(name=added.id))
        check_agreement(moment.stores, first.home.services / STORED_FILES)
        assert added.sha256 in moment.stored_files
    eventually(lambda: not holding(first, "quagga"))


def test_a_restore_elsewhere_shows_the_same_and_nothing_later(loss, second):
    check_shows(second, loss.seen)
    assert not holding(second, "belated")
    assert all(path.stat().st_mode & 0o77 == 0 for path in (second.home.root, *second.home.keys.iterdir()))


def test_the_ledger_tells_the_restore_and_what_it_lost(loss, second):
    verdict = second.json("audit", "verify", "--checkpoint", loss.checkpoint)
    told = verdict["restores"][-1]
    assert verdict["intact"] and told["backup"] == loss.taken["id"]
    assert told["entry"] + told["lost"] == json.loads(loss.checkpoint.read_text())["size"] > told["entry"]
    words = " ".join(second.run("audit", "verify", "--checkpoint", loss.checkpoint).stdout.split())
    assert "are LOST" in words and "extends" not in words


def test_only_a_task_that_was_open_has_the_gap_in_its_receipt(loss, second, tmp_path):
    def receipt(task):
        second.run("export", signed(second, task).id, "--out", tmp_path / f"{task.id}.zip", account=SIGNER)
        return second.json("verify", tmp_path / f"{task.id}.zip", "--key", tmp_path / "key.pem")["receipt"]

    second.run("key", "--out", tmp_path / "key.pem")
    assert second.json("sovereignty")["state"] == "AIR_GAPPED"
    spanning = receipt(loss.waiting)
    assert spanning["state"] == "UNVERIFIED" and "restored" in spanning["incidents"][-1]["cause"]
    assert receipt(drafted(second, ("7702", "8003")))["state"] == "AIR_GAPPED"


def test_a_start_sweeps_scratch_and_what_is_past_its_time(loss, second):
    eventually(lambda: not holding(second, "left by a crash"))
    eventually(lambda: loss.forgotten.id not in task_ids(second))
    eventually(lambda: not holding(second, "10-D-8002"))


def test_an_erased_task_leaves_no_text_or_file_and_its_packet_still_verifies(second, tmp_path):
    task = drafted(second, ("7702", "8004"), ("Diesel", "Okapi"))
    assert "has not ended" in second.refusal("tasks", "rm", task.id, account="engineer")
    task = signed(second, task)
    second.run("export", task.id, "--out", tmp_path / "packet.zip", account=SIGNER)
    assert "no task" in second.refusal("tasks", "rm", task.id, account="viewer")
    assert "retention.manage" in second.refusal("tasks", "rm", task.id, account="engineer")
    assert "--with-history" in second.refusal("tasks", "rm", task.id)
    assert holding(second, "okapi")
    second.run("tasks", "rm", task.id, "--with-history")
    assert not holding(second, "okapi") + holding(second, "10-D-8004")
    assert not stored_files(second) & set(task.files.values())
    second.run("key", "--out", tmp_path / "key.pem")
    assert second.json("verify", tmp_path / "packet.zip", "--key", tmp_path / "key.pem")["verified"]


def test_a_removed_document_can_take_its_quotations_along(second):
    engineer = Client(second.channel("engineer"))
    steps = "# Tapir spill\n\nEmergency procedure.\n\n1. Close the wildebeest valve.\n2. Call the panel.\n"
    engineer.add_document(Upload("spill.md", steps.encode()))
    guide = engineer.guides.StartGuide(guides_pb2.StartGuideRequest(situation="tapir spill"))
    assert "wildebeest" in str(guide)
    assert second.json("docs", "rm", "spill.md", "--quotations", account="engineer")["quoted_by"] == []
    assert not holding(second, "wildebeest")


def test_a_rule_asks_first_and_spares_the_latest_inspection(second):
    latest, older = (
        signed(second, drafted(second, ("7702", "8005"), ("16.06.2026", day))).id
        for day in ("16.06.2026", "16.06.2025")
    )
    age(second, older, latest)
    assert "retention.manage" in second.refusal("retention", "set", "signed-tasks", "9", account="engineer")
    assert "erase 1 now" in second.refusal("retention", "set", "signed-tasks", "3650")
    assert {older, latest} <= task_ids(second)
    assert second.json("retention", "set", "signed-tasks", "3650", "--yes")["erased"] == 1
    assert {older, latest} & task_ids(second) == {latest}


def test_rules_erase_old_conversations_and_superseded_revisions(second):
    edit(second, "workflow", f"UPDATE turns SET asked_at = '{LONG_AGO}'")
    edit(second, "retrieval", f"UPDATE documents SET added_at = '{LONG_AGO}'")
    before = {each["name"] for each in second.json("docs", "list")["documents"]}
    for kind in ("conversations", "superseded-documents"):
        assert second.json("retention", "set", kind, "1", "--yes")["erased"] == 1
    assert not holding(second, "temporary repair stay on")
    after = {each["name"] for each in second.json("docs", "list")["documents"]}
    assert before - after == {"TBR-INS-101_rev3_piping_inspection.pdf"}


def backdate(appliance, table, column, record):
    """Times are spelt at one length, so they can be changed within a stored message."""
    with closing(sqlite3.connect(store_path(appliance.home.services, "workflow"), timeout=30)) as db, db:
        (stored,) = db.execute(f"SELECT {column} FROM {table} WHERE id = ?", [record]).fetchone()
        aged = re.sub(rb"\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}Z", LONG_AGO.encode(), stored)
        db.execute(f"UPDATE {table} SET {column} = ? WHERE id = ?", [aged, record])


def test_rules_erase_old_guides_and_data_answers_and_spare_the_rest(second):
    engineer = Client(second.channel("engineer"))
    _, guide = (
        engineer.guides.StartGuide(guides_pb2.StartGuideRequest(situation=f"severe bleeding {word}")).id
        for word in ("gazelle", "pangolin")
    )
    photograph = Upload("wound.jpg", b"\xff\xd8\xff\xe0 pangolin")
    engineer.upload(engineer.guides.AttachToGuide, guides_pb2.GuideFile(guide=guide), photograph)
    # The old one comes last, as after a clock that was wrong for a while.
    _, answer = (
        engineer.plant_data.GetDataAnswer(DataQuestion(question=f"{word} starts by pump")).id
        for word in ("highest", "lowest")
    )
    backdate(second, "guides", "guide", guide)
    backdate(second, "data_answers", "answer", answer)
    for kind, old, recent in (
        ("guides", "pangolin", "gazelle"),
        ("data-answers", "lowest starts", "highest starts"),
    ):
        assert holding(second, old)
        assert second.json("retention", "set", kind, "7300", "--yes")["erased"] == 1
        assert holding(second, recent) and not holding(second, old)


def test_plant_data_stops_answering_from_an_erased_inspection(second):
    def tags(question):
        return str(second.json("data", "ask", question, account="engineer")["rows"])

    questions = ("lowest thickness by tag", "which equipment is due before 2099")
    task = signed(second, drafted(second, ("7702", "8006")))
    assert all("10-D-8006" in tags(each) for each in questions)
    second.run("tasks", "rm", task.id, "--with-history")
    assert all("10-D-7702" in found and "10-D-8006" not in found for found in map(tags, questions))


def test_the_console_lists_backups_sets_rules_and_erases(second):
    admin, engineer = signed_in(second, "admin"), signed_in(second, "engineer")
    admin.post("/admin/storage", data={"kind": "guides", "days": "36500"}).raise_for_status()
    page = admin.get("/admin/storage").text
    assert all(each in page for each in ('value="36500"', "Restored from", "Not finished"))
    assert engineer.get("/admin/storage").status_code == 403
    answer = second.json("data", "ask", f"{TOTALS}?", account="engineer")["id"]
    engineer.post("/erase", data={"kind": "data-answer", "record": answer}).raise_for_status()
    assert not holding(second, f"{TOTALS}?")
    assert second.json("audit", "verify")["intact"]


@pytest.mark.soak
def test_the_stores_agree_at_every_moment_of_heavy_work(tmp_path):
    with running(tmp_path / "state", "--sample") as appliance, working(appliance, range(3)) as acknowledged:
        services, moments = appliance.home.services, 0
        while min(len(each.approved) for each in acknowledged) < 8:
            with no_erasing(services), this_moment(services) as moment:
                check_agreement(moment.stores, services / STORED_FILES)
            moments += 1
            assert moments < 20_000
            time.sleep(0.1)
    print(
        moments,
        "moments;",
        {name: sum(len(vars(each)[name]) for each in acknowledged) for name in vars(acknowledged[0])},
    )
