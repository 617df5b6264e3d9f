"""The monitor of a real appliance, against real changes to its namespace."""

import io
import json
import os
import signal
import sqlite3
import time
import zipfile
from contextlib import closing, contextmanager

import httpx
import pytest

from bundwall.client import Client
from bundwall.errors import InvalidInput, NotReady, Stale
from bundwall.installer.record import Installation
from bundwall.launcher.layout import watch_folder
from bundwall.launcher.locks import supervisor_pid
from bundwall.launcher.wall import DEAD_END, RULESETS
from bundwall.launcher.watch_plan import WatchPlan
from bundwall.receipts import receipt_lines
from bundwall.records import canonical_json, salted, sha256, timestamp
from bundwall.runtime.channel import open_channel
from bundwall.runtime.store import Store
from bundwall.sample import FOLDER
from bundwall.topology import socket_path
from bundwall.v1.runtime_pb2 import GetMetricsRequest
from bundwall.v1.runtime_pb2_grpc import RuntimeStub
from bundwall.v1.sovereignty_pb2 import AttestRequest, CheckWallRequest, GetWallRequest
from bundwall.v1.sovereignty_pb2_grpc import SovereigntyStub, WallStub
from bundwall.v1.tasks_pb2 import StartInspectionRequest
from bundwall.v1.tasks_pb2_grpc import InspectionsStub
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.sovereignty.monitor import Monitor
from bundwall_services.sovereignty.schema import MIGRATIONS
from tests.driver import eventually, running
from tests.launcher.namespaces import alive, as_service, attempt, pid_of, tamper

RELOAD = f'flush ruleset; include "{RULESETS / "inner.nft"}"'


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with running(tmp_path_factory.mktemp("wall")) as appliance:
        yield appliance


@pytest.fixture
def box(shared):
    """Each test finds the wall sound, and leaves it so."""
    assert wall(shared).state == "AIR_GAPPED"
    yield shared
    if wall(shared).incidents:
        shared.run("sovereignty", "acknowledge", "--why", "a test")


def call(box, caller):
    return open_channel(socket_path(box.home.sockets, caller, "sovereignty"), "sovereignty", patient=True)


def wall(box):
    return SovereigntyStub(call(box, "gateway")).GetWall(GetWallRequest())


def doubt(box):
    return WallStub(call(box, "policy")).Check(CheckWallRequest()).doubt


def attest(box, since, task="t1"):
    return WallStub(call(box, "workflow")).Attest(AttestRequest(task=task, since=since, salt="salt")).record


def receipt(box, since):
    return json.loads(attest(box, since, task=timestamp()))  # A task gets only one.


def ledger(box):
    """Straight from its file, so that looking does not prompt the monitor."""
    with closing(sqlite3.connect(box.home.service_state("ledger") / "ledger.sqlite")) as db:
        db.text_factory = bytes
        tables = db.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        return repr([db.execute(f"SELECT * FROM {name.decode()}").fetchall() for (name,) in tables])


@contextmanager
def monitor_killed(box):
    supervisor, monitor = supervisor_pid(box.home), pid_of(box, "sovereignty")
    os.kill(supervisor, signal.SIGSTOP)  # Holds back the restart.
    try:
        os.kill(monitor, signal.SIGKILL)
        eventually(lambda: not alive([monitor]))
        yield
    finally:
        os.kill(supervisor, signal.SIGCONT)


def test_a_quiet_receipt_is_canonical_and_already_in_the_ledger(box):
    since = timestamp()
    record = attest(box, since, "quiet")
    assert salted("salt", sha256(record)) in ledger(box)
    found = json.loads(record)
    assert canonical_json(found) == record
    assert (found["task"], found["from"], found["state"]) == ("quiet", since, "AIR_GAPPED")
    assert (found["blocked_packets"], found["incidents"], found["unconfined"]) == (0, [], False)
    assert [ruleset["name"] for ruleset in found["rulesets"]] == ["inner"]
    assert receipt_lines(found)[-1] == "Not watched: the gateway; the rest of the host."


def test_a_violation_stops_new_work_and_approvals_by_every_route(box):
    box.run("up", "--sample")
    report, signer = FOLDER / "reports/r07.csv", "senior-inspection-engineer"
    task = box.json("inspect", report, "--no-summary")["task"]
    key = box.json("api-keys", "issue", "tool")
    box.run("guide", "start", "we have lost instrument air")

    def upload_that_outlasts_the_wall():
        yield StartInspectionRequest(report=Chunk(name="late.csv"))
        time.sleep(1)  # For the gateway to let it in.
        tamper(box, "nft", RELOAD)
        yield StartInspectionRequest(report=Chunk(content=report.read_bytes()))

    with pytest.raises(NotReady, match="stopped"):
        InspectionsStub(box.channel()).StartInspection(upload_that_outlasts_the_wall())
    correction = ("--set", "piping_class=2", "--why", "x")
    for command in [
        ("inspect", report),
        ("review", task, *correction),
        ("docs", "add", report),
        ("rules", "draft"),
        ("guide", "start", "flame out on H-4501"),
    ]:
        done = box.run(*command, check=False)
        assert done.returncode and "approvals are stopped" in done.stdout + done.stderr
    assert box.json("guide", "next")["current"] == 2  # An open guide goes on.
    assert "approvals are stopped" in box.refusal("approve", task, account=signer)
    bearer = {"authorization": f"Bearer {key['secret']}"}
    chat = httpx.post(f"{key['base_url']}/chat/completions", headers=bearer, trust_env=False, timeout=60)
    assert (chat.status_code, chat.json()["error"]["code"]) == (503, "wall_in_doubt")
    box.run("sovereignty", "acknowledge", "--why", "a test")
    box.run("approve", task, account=signer)
    with zipfile.ZipFile(io.BytesIO(Client(box.channel()).download(task, "packet.zip"))) as packet:
        assert json.loads(packet.read("receipt.json"))["state"] == "VIOLATED"


def test_history_lost_to_a_rollback_is_one_gap(tmp_path):
    store = Store(tmp_path / "store", MIGRATIONS)
    plan = WatchPlan(not_watched=[])
    rolled_back = Installation("r", "1", False, restored="policy sovereignty", restored_at="20270101T000000Z")
    monitor = Monitor(store, plan, [], rolled_back)
    assert [incident["state"] for incident in monitor.open_incidents()] == ["UNVERIFIED"]
    with pytest.raises(Stale, match="further incident"):
        monitor.acknowledge("seen", ["an earlier incident"])
    monitor.acknowledge("seen")
    assert Monitor(store, plan, [], rolled_back).open_incidents() == []


def test_since_may_have_any_offset_but_needs_one(box):
    assert receipt(box, "2020-01-01T05:30:00+05:30")["from"] == "2020-01-01T00:00:00.000000Z"
    for unclear in ("", "2020-01-01T00:00:00"):
        with pytest.raises(InvalidInput):
            attest(box, unclear)


def test_drills_and_attempts_are_told_apart_and_neither_stops_work(box):
    before, since = wall(box).blocked_packets, timestamp()
    assert box.json("sovereignty", "drill")["blocked_packets"] == before + 1
    attempt(box, "intake", DEAD_END, 9)
    found = receipt(box, since)
    assert (found["state"], found["blocked_packets"], found["drill_packets"]) == ("AIR_GAPPED", 2, 1)
    assert [(each["destination"], each["packets"]) for each in found["attempts"]] == [(DEAD_END, 1)]
    assert f"to {DEAD_END}, tcp port 9; packets: 1" in "\n".join(receipt_lines(found))
    assert doubt(box) == ""
    assert receipt(box, timestamp())["blocked_packets"] == 0
    metrics = RuntimeStub(call(box, "gateway")).GetMetrics(GetMetricsRequest()).text
    assert 'bundwall_blocked_packets_total{kind="attempt"} 1.0' in metrics
    assert 'bundwall_wall_state{state="AIR_GAPPED"} 1.0' in metrics


def test_a_flush_is_noticed_unasked_and_holds_until_mended_and_acknowledged(box):
    since = timestamp()
    tamper(box, "nft", "flush ruleset")
    eventually(lambda: "changed or flushed" in ledger(box))
    assert "VIOLATED" in doubt(box)
    assert "did not catch the drill" in box.refusal("sovereignty", "drill")
    assert "not been put right" in box.refusal("sovereignty", "acknowledge", "--why", "hoping")
    tamper(box, "nft", RELOAD)
    assert "VIOLATED" in doubt(box)
    assert "needs a reason" in box.refusal("sovereignty", "acknowledge", "--why", " ")
    assert box.json("sovereignty", "acknowledge", "--why", "flushed in error")["state"] == "AIR_GAPPED"
    assert doubt(box) == ""
    spanning = receipt(box, since)
    assert spanning["state"] == "VIOLATED"
    assert "Acknowledged by admin: flushed in error" in receipt_lines(spanning)[1]
    assert receipt(box, timestamp())["state"] == "AIR_GAPPED"
    assert "flushed in error" not in ledger(box)


@contextmanager
def monitor_stalled(box):
    monitor = pid_of(box, "sovereignty")
    os.kill(monitor, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(monitor, signal.SIGCONT)


@pytest.mark.parametrize(
    ("change", "undo", "cause"),
    [
        ("nft add table ip extra", "nft delete table ip extra", "ruleset was changed"),
        ("ip route add 198.51.100.0/24 dev lo", "ip route del 198.51.100.0/24", "route or interface"),
        ("ip -6 rule add pref 7 table 7", "ip -6 rule del pref 7", "route or interface"),
        ("ip link add extra type veth", "ip link del extra", "route or interface"),
    ],
)
def test_a_change_is_a_violation_even_if_undone_between_looks(box, change, undo, cause):
    with monitor_stalled(box):
        tamper(box, *change.split())
        tamper(box, *undo.split())
    assert cause in doubt(box)
    tamper(box, *change.split())
    assert [incident.HasField("ended") for incident in wall(box).incidents] == [False]
    tamper(box, *undo.split())


def test_an_attempt_cannot_be_hidden_by_resetting_the_counter(box):
    tamper(box, "nft", RELOAD)
    box.run("sovereignty", "acknowledge", "--why", "counters to zero")
    since = timestamp()
    with monitor_stalled(box):
        attempt(box, "intake", "192.0.2.77", 80)
        tamper(box, "nft", "reset counters")
    assert "counter of the inner ruleset fell" in eventually(lambda: doubt(box))
    assert receipt(box, since)["blocked_packets"] == 1
    box.run("sovereignty", "acknowledge", "--why", "reset")
    attempt(box, "intake", "192.0.2.77", 80)
    assert [doubt(box) for _ in range(3)] == [""] * 3
    tamper(box, "nft", "reset counters")
    assert "fell" in doubt(box)


def test_a_service_outside_the_namespace_is_a_violation(box):
    pid_file = watch_folder(box.home) / "intake.pid"
    real = pid_file.read_text()
    pid_file.write_text(str(pid_of(box, "gateway")))
    try:
        assert "the intake service was outside the inner namespace" in doubt(box)
    finally:
        pid_file.write_text(real)


def test_a_stalled_or_killed_monitor_misses_nothing(box):
    since = timestamp()
    with monitor_stalled(box):
        time.sleep(2.5)
    with monitor_killed(box):
        attempt(box, "intake", "192.0.2.8", 22)
    found = receipt(box, since)
    assert (found["state"], found["blocked_packets"]) == ("AIR_GAPPED", 1)


def test_a_ruleset_touched_while_the_monitor_is_dead_is_a_gap(box):
    since = timestamp()
    with monitor_killed(box):
        tamper(box, "nft", RELOAD)
    assert "UNVERIFIED" in doubt(box)
    assert receipt(box, since)["state"] == "UNVERIFIED"
    assert "wall.unverified" in ledger(box)


def test_a_flood_is_counted_in_full_and_listed_in_part(box):
    since = timestamp()
    flood = """
import contextlib, socket
with socket.socket(type=socket.SOCK_DGRAM) as sender:
    for port in range(1000, 4000):
        with contextlib.suppress(PermissionError):
            sender.sendto(b"", ("192.0.2.50", port))
"""
    assert as_service(box, "intake", flood).returncode == 0
    found = receipt(box, since)
    assert (found["blocked_packets"], len(found["attempts"]), found["unlisted_packets"]) == (3000, 100, 2900)
    assert found["state"] == "AIR_GAPPED"


def test_only_an_administrator_may_drill_or_acknowledge(box):
    box.run("users", "add", "onlooker")
    assert box.json("sovereignty", account="onlooker")["state"] == "AIR_GAPPED"
    for arguments in (["drill"], ["acknowledge", "--why", "no right"]):
        assert "sovereignty.manage" in box.refusal("sovereignty", *arguments, account="onlooker")


@pytest.mark.soak
def test_orderly_restarts_keep_the_counts_and_an_unconfined_spell_stays_on_the_receipt(box):
    before, since = wall(box).blocked_packets, timestamp()
    attempt(box, "intake", "192.0.2.6", 25)
    box.run("down")
    box.run("up", "--unconfined")
    unconfined = box.json("sovereignty")
    assert (unconfined["state"], doubt(box)) == ("UNVERIFIED", "")
    assert "--unconfined" in unconfined["reason"]
    assert "no wall to drill" in box.refusal("sovereignty", "drill")
    assert receipt_lines(receipt(box, timestamp()))[1].startswith("UNCONFINED")
    box.run("down")
    box.run("up")
    assert (wall(box).state, wall(box).blocked_packets) == ("AIR_GAPPED", before + 1)
    spanning = receipt(box, since)
    assert (spanning["state"], spanning["unconfined"], spanning["incidents"]) == ("UNVERIFIED", True, [])
    assert receipt(box, timestamp())["state"] == "AIR_GAPPED"
