"""The log over a real SQLite file, which the tests edit as an administrator could."""

import json
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from bundwall.errors import Corrupt, NotFound
from bundwall.proof.checkpoint import open_checkpoint
from bundwall.proof.damage import Damage
from bundwall.proof.merkle import Frontier
from bundwall.runtime.store import Store
from bundwall_services.ledger.log import Log
from bundwall_services.ledger.rows import MIGRATIONS

KEY = Ed25519PrivateKey.from_private_bytes(bytes(32))
SIZE = 21


def event(number, task=""):
    return {
        "id": str(number),
        "kind": "thing.done",
        "actor": "ann",
        "task": task,
        "facts": {"n": str(number)},
    }


def open_log(path, key=KEY):
    return Log(Store(path, MIGRATIONS), key)


def edit(path, script):
    with closing(sqlite3.connect(path)) as db:
        db.executescript(script)


def recompute_hashes(path):
    frontier = Frontier()
    with closing(sqlite3.connect(path)) as db, db:
        for position, body in db.execute("SELECT position, body FROM entries ORDER BY position").fetchall():
            hashes = b"".join(frontier.add(body.encode()))
            db.execute("UPDATE entries SET hashes = ? WHERE position = ?", (hashes, position))


def damage_of(log, *earlier):
    with pytest.raises(Damage) as caught:
        log.verify(*earlier)
    return caught.value.reason, caught.value.sound if caught.value.located else None


def head(log):
    return open_checkpoint(log.keys(), log.checkpoint())


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "ledger.sqlite"
    open_log(path).append("workflow", [event(number, f"t{number % 3}") for number in range(SIZE)])
    return path


def test_an_empty_ledger_is_intact(tmp_path):
    log = open_log(tmp_path / "ledger.sqlite")
    assert log.verify() == head(log)
    assert head(log).size == 0


def test_an_event_is_stored_once_for_each_source(path):
    log = open_log(path)
    log.append("workflow", [event(0), event("new"), event("new")])
    log.append("policy", [event(0)])
    latest = [json.loads(body) for _, body in log.rows.newest(limit=2)]
    assert [(entry["index"], entry["source"], entry["id"]) for entry in latest] == [
        (SIZE + 1, "policy", "0"),
        (SIZE, "workflow", "new"),
    ]
    assert log.verify().size == SIZE + 2


def test_audits_beside_appends_raise_no_false_alarm(path):
    log = open_log(path)

    def work(number):
        log.append("policy", [event(number // 2, "busy")])
        return log.verify().size

    with ThreadPoolExecutor(8) as pool:
        assert max(pool.map(work, range(80))) == SIZE + 40
    assert [json.loads(body)["task_index"] for _, body in log.rows.newest("busy")] == list(range(40))[::-1]


def test_a_failed_append_leaves_nothing(path):
    log = open_log(path)
    with pytest.raises(TypeError):
        log.append("policy", [event("sound"), {**event("unwritable"), "facts": object()}])
    log.append("policy", [event("next")])
    assert log.verify().size == SIZE + 1


ALTER = "UPDATE entries SET body = replace(body, 'ann', 'bob') WHERE position IN ({0}, {0} + 2)"
REMOVE = "DELETE FROM entries WHERE position = {0}"
EDITS = [
    ("ALTERED", ALTER),
    ("ALTERED", "UPDATE entries SET body = json_set(body, '$.task', 'other') WHERE position = {0}"),
    ("ALTERED", "UPDATE entries SET body = '7', mac = 7 WHERE position = {0}"),
    ("REMOVED", REMOVE),
    ("REMOVED", REMOVE + "; UPDATE entries SET position = position - 1 WHERE position > {0}"),
    ("REORDERED", "UPDATE entries SET position = 99 WHERE position = {0}"),
    (
        "REORDERED",
        "UPDATE entries SET position = 99 WHERE position = {0};"
        "UPDATE entries SET position = {0} WHERE position = {0} + 1;"
        "UPDATE entries SET position = {0} + 1 WHERE position = 99",
    ),
]


@pytest.mark.parametrize("recomputed", [False, True])
@pytest.mark.parametrize("index", [0, 7, SIZE - 2])
@pytest.mark.parametrize(("reason", "script"), EDITS)
def test_the_first_damaged_entry_is_named(path, reason, script, index, recomputed):
    edit(path, script.format(index))
    if recomputed:
        recompute_hashes(path)
    assert damage_of(open_log(path)) == (reason, index)


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("DELETE FROM entries WHERE position >= 15", ("TRUNCATED", 15)),
        ("DELETE FROM entries", ("TRUNCATED", 0)),
        ("DELETE FROM entries WHERE position >= 15; DELETE FROM checkpoint", ("BAD_CHECKPOINT", None)),
        ("UPDATE checkpoint SET record = json_set(record, '$.size', 20)", ("BAD_CHECKPOINT", None)),
        ("UPDATE entries SET hashes = zeroblob(length(hashes)) WHERE position = 3", ("ALTERED", 3)),
        ("INSERT INTO entries SELECT 21, body, hashes, mac FROM entries LIMIT 1", ("ADDED", SIZE)),
        ("INSERT INTO entries VALUES (21, '{}', '', '')", ("ADDED", SIZE)),
        ("INSERT INTO entries VALUES (-5, '{}', '', '')", ("ADDED", 0)),
        ("UPDATE signing SET seed = randomblob(32)", ("BAD_CHECKPOINT", None)),
        ("DELETE FROM signing", ("BAD_CHECKPOINT", None)),
        ("DROP TABLE entries", ("UNREADABLE", None)),
    ],
)
def test_other_damage(path, script, expected):
    edit(path, script)
    assert damage_of(open_log(path)) == expected


def test_any_changed_byte_of_an_entry_is_found(path):
    log, chance = open_log(path), random.Random(6)
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("PRAGMA synchronous=OFF")
        for _ in range(60):
            index, column = chance.randrange(SIZE), chance.choice(["body", "hashes", "mac"])
            update = f"UPDATE entries SET {column} = ? WHERE position = {index}"
            [(original,)] = db.execute(
                f"SELECT CAST({column} AS BLOB) FROM entries WHERE position = ?", [index]
            )
            changed = bytearray(original)
            changed[chance.randrange(len(changed))] ^= 1 << chance.randrange(8)
            db.execute(update, [changed])
            assert damage_of(log) == ("ALTERED", index)
            db.execute(update, [original])
    assert log.verify().size == SIZE


def test_an_index_that_hides_entries_is_damage(path):
    redefine = (
        "PRAGMA writable_schema=ON; UPDATE sqlite_master SET sql = replace(sql, ' AND position != 4', '')"
    )
    edit(
        path,
        "DROP INDEX entries_by_task;"
        f"CREATE INDEX entries_by_task ON entries (task) WHERE task != '' AND position != 4; {redefine}",
    )
    assert damage_of(open_log(path)) == ("UNREADABLE", None)


def test_another_key_is_named_as_such(path):
    assert damage_of(open_log(path, Ed25519PrivateKey.generate())) == ("BAD_CHECKPOINT", None)


@pytest.mark.parametrize("restarted", [False, True])
@pytest.mark.parametrize("script", [ALTER.format(4), REMOVE.format(4), REMOVE.format(SIZE - 1)])
def test_nothing_is_signed_over_damage_until_it_is_mended(path, script, restarted):
    log = open_log(path)
    before = log.checkpoint()
    edit(path, f"CREATE TABLE sound AS SELECT position, body, hashes, mac FROM entries; {script}")
    if restarted:
        log = open_log(path)
    for sign in (log.checkpoint, lambda: log.append("policy", [event(0)]), lambda: log.prove("t0", {})):
        with pytest.raises(Corrupt, match=r"Entry (4|20) "):
            sign()
    assert not log.is_sound()
    edit(path, "REPLACE INTO entries SELECT * FROM sound")
    log.append("policy", [event(0)])
    assert log.is_sound()
    assert log.verify(before).size == SIZE + 1


def test_a_rollback_shows_against_an_earlier_checkpoint(path):
    log = open_log(path)
    edit(path, "CREATE TABLE old AS SELECT * FROM checkpoint")
    log.append("policy", [event(1), event(2)])
    carried_off = log.checkpoint()
    edit(path, f"DELETE FROM entries WHERE position >= {SIZE}; REPLACE INTO checkpoint SELECT * FROM old")
    assert damage_of(log) == ("TRUNCATED", SIZE)  # The running ledger remembers what it signed.

    restarted = open_log(path)
    assert restarted.verify().size == SIZE
    assert damage_of(restarted, carried_off) == ("TRUNCATED", SIZE)
    restarted.append("policy", [event(3), event(4), event(5)])
    assert damage_of(restarted, carried_off) == ("REWRITTEN", None)


def test_a_proof_ends_at_the_entry_asked_for_and_never_changes(path):
    log = open_log(path)
    proof = log.prove("t1", {"facts": {"n": "10"}})
    assert [item["entry"]["index"] for item in json.loads(proof)["entries"]] == [1, 4, 7, 10]
    log.append("policy", [event(10, "t1")])
    assert log.prove("t1", {"facts": {"n": "10"}}) == proof
    for task in ("t2", ""):
        with pytest.raises(NotFound):
            log.prove(task, {"facts": {"n": "10"}})
