import fcntl
import multiprocessing
import sqlite3
import subprocess
import time
from random import Random

import pytest

from bundwall.errors import NotReady, Unavailable
from bundwall.runtime import outbox
from bundwall.runtime.store import Store
from bundwall.runtime.sweeping import locked
from tests.driver import eventually

FIRST = "CREATE TABLE things (name TEXT)"


def test_migrations_keep_data_and_run_once(tmp_path):
    path = tmp_path / "s.sqlite"
    with Store(path, [FIRST]).transaction() as db:
        db.execute("INSERT INTO things VALUES ('kept')")
    both = [FIRST, "ALTER TABLE things ADD size INTEGER DEFAULT 3"]
    Store(path, both)
    assert tuple(Store(path, both).row("SELECT * FROM things")) == ("kept", 3)


def test_a_failed_migration_changes_nothing(tmp_path):
    path = tmp_path / "s.sqlite"
    Store(path, [FIRST])
    with pytest.raises(sqlite3.OperationalError):
        Store(path, [FIRST, "DROP TABLE things; NOT SQL"])
    assert Store(path, [FIRST]).value("SELECT count(*) FROM things") == 0


def test_a_newer_format_is_refused_untouched(tmp_path):
    path = tmp_path / "s.sqlite"
    newer = Store(path, [FIRST, "CREATE TABLE more (a)"])
    with pytest.raises(NotReady, match="has format 2"):
        Store(path, [FIRST])
    assert newer.value("PRAGMA user_version") == 2


def test_an_entry_is_dropped_with_its_failed_change(tmp_path):
    store = Store(tmp_path / "s.sqlite", [FIRST])
    with pytest.raises(ZeroDivisionError), store.transaction() as db:
        outbox.record(db, "thing.made")
        raise ZeroDivisionError
    assert store.value("SELECT count(*) FROM outbox") == 0


def test_an_entry_is_sent_again_under_the_same_id_until_acknowledged(tmp_path):
    class LosesItsFirstReply:
        ids = ()

        def Append(self, request):
            self.ids += tuple(event.id for event in request.events)
            if len(self.ids) == 1:
                raise Unavailable("SERVICE_UNAVAILABLE", "gone")

    store, ledger = Store(tmp_path / "s.sqlite", [FIRST]), LosesItsFirstReply()
    outbox.Courier(store, ledger)
    with store.transaction() as db:
        outbox.record(db, "thing.made")
    while store.value("SELECT count(*) FROM outbox"):
        time.sleep(0.05)
    assert len(ledger.ids) == 2
    assert len(set(ledger.ids)) == 1


def test_a_migration_that_is_killed_changes_nothing(tmp_path):
    path = tmp_path / "s.sqlite"
    with Store(path, [FIRST]).transaction() as db:
        db.execute("INSERT INTO things VALUES ('kept')")
    endless = """DROP TABLE things; CREATE TABLE big AS
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"""
    migrating = multiprocessing.get_context("forkserver").Process(target=Store, args=(path, [FIRST, endless]))
    migrating.start()
    try:
        log = path.with_suffix(".sqlite-wal")
        eventually(lambda: log.exists() and log.stat().st_size > 1_000_000)
    finally:
        migrating.kill()
        migrating.join()
    store = Store(path, [FIRST])
    assert (store.value("SELECT name FROM things"), store.value("PRAGMA user_version")) == ("kept", 1)
    assert Store(path, [FIRST, "ALTER TABLE things ADD size DEFAULT 3"]).value("SELECT size FROM things") == 3


def test_erased_rows_leave_no_copy_even_if_a_backup_delays_it(tmp_path):
    def is_on_disk():
        # Read by another process: closing the file in this one would drop SQLite's locks.
        return subprocess.run(["grep", "-rq", "secret", tmp_path]).returncode == 0

    store, chance = Store(tmp_path / "s.sqlite", [f"{FIRST}; CREATE INDEX named ON things (name)"]), Random(1)
    with store.transaction() as db:
        names = (f"{chance.random()} {chance.choice(['secret', 'public'])}" for _ in range(5000))
        db.executemany("INSERT INTO things VALUES (?)", zip(names))
    with locked(tmp_path, fcntl.LOCK_EX):
        with store.transaction() as db:
            db.execute("DELETE FROM things WHERE instr(name, 'secret')")
        store.erase_deleted()
        assert is_on_disk() and store.erasure_waits.is_set()
    store.finish_erasing()
    assert not is_on_disk()
