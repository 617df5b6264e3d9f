"""Each fault gives a clear error and an alert in a real Prometheus, and ends once it is mended."""

import io
import json
import os
import shutil
import signal
import sqlite3
import time
import zipfile
from contextlib import ExitStack, closing, contextmanager, suppress

import pytest

from bundwall.client import Upload
from bundwall.errors import BundwallError
from bundwall.launcher.locks import supervisor_pid
from bundwall.proof import verify_packet
from bundwall.proof.kinds import RECEIPT
from bundwall.topology import SERVICES
from bundwall.v1.documents_pb2 import DocumentRequest, ListDocumentsRequest
from bundwall.v1.ledger_pb2 import GetKeyRequest
from bundwall.v1.search_pb2 import SearchRequest
from bundwall.v1.tasks_pb2 import GetTaskRequest
from tests.driver import eventually
from tests.launcher.namespaces import alive, family, stopped
from tests.soak.crash_work import SIGNER, approve, document, start
from tests.soak.frail import frail

pytestmark = pytest.mark.soak


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with frail(tmp_path_factory.mktemp("frail")) as appliance:
        yield appliance


@pytest.fixture
def plant(running):
    yield running
    eventually(lambda: all(each["healthy"] for each in running.json("status")["services"]))


def refusal(call, *arguments):
    with pytest.raises(BundwallError) as raised:
        call(*arguments)
    assert raised.value.remedy
    return raised.value


def draft(plant, line):
    task = plant.client().follow(start(plant.client(), line).id)
    assert task.state == "approval"
    return task


def sign(plant, task):
    """Returns its verified packet."""
    signer = plant.client(SIGNER)
    approve(signer, task)
    assert signer.follow(task.id).state == "complete"
    packet = signer.download(task.id, "packet.zip")
    verify_packet(packet, signer.audit.GetKey(GetKeyRequest()).pem.encode())
    return packet


def search(plant, word):
    return plant.client().search.SearchPassages(SearchRequest(query=word))


def is_found(plant, word):
    with suppress(BundwallError):
        found = search(plant, word)
        return not found.cautions and word in found.hits[0].evidence.quote


def doctor(plant, check):
    checks = json.loads(plant.run("doctor", "--json", check=False).stdout)["checks"]
    return next(each for each in checks if each["name"] == check)


def overwrite(path, offset, content):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(content)


@contextmanager
def spoilt(path):
    """Mends it afterwards."""
    sound, middle = path.read_bytes(), path.stat().st_size // 2
    overwrite(path, middle, bytes([sound[middle] ^ 0xFF]))
    try:
        yield
    finally:
        path.write_bytes(sound)


def test_a_full_disk_refuses_new_work_and_holds_a_running_task(plant):
    client, waiting = plant.client(), draft(plant, 1001)
    client.add_document(document("zirconium"))
    with stopped(intake := plant.pid("intake")):
        running = start(client, 1002)
        with plant.full_disk():
            os.kill(intake, signal.SIGCONT)
            large = Upload("large.txt", b"The niobium pump leaks. " * 4000)
            assert refusal(client.add_document, large).reason == "DISK_FULL"
            assert refusal(start, client, 1003).reason == "DISK_FULL"
            assert refusal(approve, plant.client(SIGNER), waiting).reason in ("DISK_FULL", "APPROVAL_PENDING")
            plant.await_alert("DiskFull")
            assert is_found(plant, "zirconium")
            assert client.tasks.GetTask(GetTaskRequest(task=running.id)).state == "running"
    assert client.follow(running.id).state == "approval"
    assert client.add_document(large).added
    assert is_found(plant, "niobium")
    sign(plant, waiting)
    plant.await_alert("DiskFull", firing=False)
    assert "InternalErrors" not in plant.firing()


def test_services_that_die_on_a_full_disk_return_once_there_is_room(plant):
    with plant.full_disk():
        pids = [plant.pid(name) for name in ("retrieval", "workflow", "ledger", "sovereignty")]
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        plant.await_alert("DiskFull")
    eventually(lambda: all(each["healthy"] for each in plant.json("status")["services"]))
    plant.client().add_document(document("hafnium"))
    eventually(lambda: is_found(plant, "hafnium"))
    sign(plant, draft(plant, 1004))


def test_a_damaged_index_is_noticed_and_made_anew(plant):
    plant.client().add_document(document("tantalum"))
    for file in plant.outside.service_state("retrieval").glob("indexes/words/*/*.term"):
        overwrite(file, 0, b"\xff" * (file.stat().st_size // 2))
    try:
        search(plant, "tantalum")
    except BundwallError as error:
        assert error.reason in ("INDEX_DAMAGED", "SERVICE_UNAVAILABLE")  # The second, as it restarts.
    plant.await_alert("IndexRebuilt")
    eventually(lambda: is_found(plant, "tantalum"))


def test_a_damaged_file_is_named_and_neither_sent_nor_signed(plant):
    task = draft(plant, 1005)
    name, digest = next(each for each in task.files.items() if each[1] == task.hashes["workbook"])
    with spoilt(plant.outside.service_state("artifact") / "files" / digest):
        assert refusal(plant.client().download, task.id, name).reason == "FILE_CHANGED"
        assert refusal(approve, plant.client(SIGNER), task).reason == "FILE_CHANGED"
        assert f"{digest} of tasks/{task.id}" in doctor(plant, "stored_files")["message"]
        plant.await_alert("StoredFileCorrupt")
    sign(plant, task)


def test_a_damaged_model_is_not_used_and_search_says_so(plant):
    plant.client().add_document(document("vanadium"))
    (folder,) = plant.models.glob("all-MiniLM*")
    with spoilt(max(folder.iterdir(), key=lambda file: file.stat().st_size)):
        found = search(plant, "vanadium")
        assert "vanadium" in found.hits[0].evidence.quote
        assert "all-MiniLM-L6-v2 is damaged" in " ".join(found.cautions)
        plant.client().add_document(document("rhenium"))
        plant.await_alert("ModelDamaged")
    eventually(lambda: is_found(plant, "rhenium"))
    plant.await_alert("ModelDamaged", firing=False)


@pytest.mark.parametrize(
    ("service", "table", "command"), [("retrieval", "documents", "docs"), ("workflow", "tasks", "tasks")]
)
def test_a_damaged_store_is_named_until_a_sound_copy_is_back(plant, service, table, command, tmp_path):
    task = draft(plant, 1006)
    store = plant.outside.service_state(service) / f"{service}.sqlite"
    plant.run("down")
    copy, log = tmp_path / store.name, store.with_suffix(".sqlite-wal")
    for file in (store, log):
        shutil.copy(file, tmp_path)
    with closing(sqlite3.connect(copy)) as db:  # Closing it takes the log into the file.
        ((page,),) = db.execute("SELECT rootpage FROM sqlite_master WHERE name = ?", [table])
    log.unlink()
    store.write_bytes(copy.read_bytes())
    overwrite(store, (page - 1) * 4096, b"\xff" * 4096)
    try:
        plant.run("up")
        assert f"The {service} service's store is damaged" in plant.refusal(command, "list")
        plant.await_alert("StoreDamaged")
        assert f"{service}.sqlite is damaged" in doctor(plant, "stores")["message"]
    finally:
        plant.run("down")
        log.unlink(missing_ok=True)
        store.write_bytes(copy.read_bytes())
        plant.run("up")
    assert plant.client().follow(task.id).state == "approval"
    assert plant.client().documents.ListDocuments(ListDocumentsRequest()).documents
    plant.await_alert("StoreDamaged", firing=False)


def test_a_hung_service_is_named_and_replaced_and_its_task_goes_on(plant):
    client, stored = plant.client(), plant.client().add_document(document("cobalt")).document
    with stopped(retrieval := plant.pid("retrieval")):
        task = start(client, 1007)
        error = refusal(client.documents.GetDocument, DocumentRequest(name=stored.id))
        assert error.message == "The retrieval service did not answer in time."
        eventually(lambda: not alive([retrieval]), 120)
    assert client.follow(task.id).state == "approval"
    plant.await_alert("ServiceStalled")
    eventually(lambda: is_found(plant, "cobalt"))


def test_a_machine_that_was_paused_kills_nothing_and_raises_no_doubt(plant):
    supervisor, before = supervisor_pid(plant.outside), [plant.pid(name) for name in SERVICES]
    with ExitStack() as pause:
        for pid in reversed(family(supervisor)):  # The supervisor wakes first, to find them all silent.
            pause.enter_context(stopped(pid))
        time.sleep(75)
    assert receipt(sign(plant, draft(plant, 1009)))["state"] == "AIR_GAPPED"
    time.sleep(10)
    assert [plant.pid(name) for name in SERVICES] == before


def test_a_removed_store_does_not_pass_for_a_new_one(plant):
    plant.run("down")
    store = plant.outside.service_state("policy") / "policy.sqlite"
    aside = store.rename(store.with_name("aside"))
    try:
        assert "policy.sqlite has been emptied or removed" in plant.refusal("up")
        assert doctor(plant, "stores")["status"] == "fault"
    finally:
        aside.rename(store)
        plant.run("up")
    sign(plant, draft(plant, 1010))


@pytest.mark.parametrize("days", [400, -400])
def test_a_clock_that_jumps_stops_approvals_until_it_is_acknowledged(plant, days):
    task = draft(plant, 2000 + days)
    plant.set_clock(days)
    try:
        for error in (refusal(approve, plant.client(SIGNER), task), refusal(start, plant.client(), 1008)):
            assert f"the clock jumped {'forward' if days > 0 else 'back'} by " in error.message
        plant.await_alert("ClockJumped")
    finally:
        plant.set_clock(0)
        plant.run("sovereignty", "acknowledge", "--why", "A flat battery")
    plant.await_alert("ClockJumped", firing=False)
    assert receipt(sign(plant, task))["state"] == "UNVERIFIED"
    assert receipt(sign(plant, draft(plant, 3000 + days)))["state"] == "AIR_GAPPED"


def receipt(packet):
    with zipfile.ZipFile(io.BytesIO(packet)) as members:
        return json.loads(members.read(RECEIPT))
