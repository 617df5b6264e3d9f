import sqlite3
import time

import pytest

from bundwall.errors import NotReady, Unavailable
from bundwall.runtime import outbox
from bundwall.runtime.store import Store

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
