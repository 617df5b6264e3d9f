"""Which stores a rollback must put back, and that nothing is lost when it does."""

import sqlite3
from contextlib import closing

import pytest

from bundwall.installer.snapshots import Snapshot
from bundwall.runtime.store import Store

STORES = ("workflow", "retrieval", "artifact", "policy", "ledger")


def execute(services, name, statement):
    with closing(sqlite3.connect(services / name / f"{name}.sqlite")) as db, db:
        db.execute(statement)


@pytest.fixture
def snapshot(tmp_path):
    services = tmp_path / "services"
    for name in STORES:
        (services / name).mkdir(parents=True)
        Store(
            services / name / f"{name}.sqlite",
            ["CREATE TABLE entries (position INTEGER PRIMARY KEY, source)"],
        )
    (services / "artifact/files").mkdir()
    (services / "artifact/files/early").write_text("before the upgrade")
    execute(services, "ledger", "INSERT INTO entries (source) VALUES ('workflow')")
    taken = Snapshot(services, tmp_path / "snapshots/one")
    taken.take()
    execute(
        services, "ledger", "INSERT INTO entries (source) VALUES ('workflow'), ('sovereignty'), ('artifact')"
    )
    return taken


@pytest.mark.parametrize(
    ("migrated", "going_back", "work"),
    [
        ([], set(), 0),
        (["policy"], {"policy"}, 0),
        (["retrieval"], {"workflow", "retrieval", "artifact"}, 2),
        (["ledger"], {"ledger"}, 3),
    ],
)
def test_only_what_the_earlier_release_cannot_read_goes_back(snapshot, migrated, going_back, work):
    for name in migrated:
        execute(snapshot.services, name, "PRAGMA user_version = 2")
    assert snapshot.unreadable() == going_back
    assert snapshot.work_since(going_back) == work


def test_work_that_the_ledger_has_yet_to_hear_of_counts_too(snapshot):
    execute(snapshot.services, "policy", "INSERT INTO outbox (event) VALUES ('')")
    assert snapshot.work_since(["policy"]) == 1


def test_restoring_brings_files_back_and_keeps_what_it_replaces(snapshot, tmp_path):
    files = snapshot.services / "artifact/files"
    (files / "early").rename(files / "late")
    snapshot.restore(["artifact"], tmp_path / "aside/one")
    assert [path.name for path in files.iterdir()] == ["early"]
    assert [path.name for path in (tmp_path / "aside/one/artifact/files").iterdir()] == ["late"]
    assert (snapshot.folder / "artifact/files/early").exists()
