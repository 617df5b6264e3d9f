"""A restore against a checkpoint from before it, over real ledgers."""

import io
import json
import sqlite3
from contextlib import closing
from datetime import datetime
from itertools import count

import pytest
from prometheus_client import REGISTRY

from bundwall.backup.notice import Restored
from bundwall.keys import fingerprint
from bundwall.proof.checkpoint import open_checkpoint
from bundwall.proof.damage import Damage
from bundwall.proof.export import check_export
from bundwall.records import timestamp
from bundwall.runtime.calls import current_call
from bundwall.runtime.store import Store
from bundwall.v1.backups_pb2 import FinishBackupRequest
from bundwall_services.ledger.backups import Backups
from bundwall_services.ledger.log import Log
from bundwall_services.ledger.rows import MIGRATIONS
from tests.ledger.test_log import KEY, event

NUMBERS = count()


class Ledger:
    def __init__(self, path):
        self.path, self.store = path, Store(path, MIGRATIONS)
        self.log = Log(self.store, KEY)
        self.backups = Backups(self.store, self.log)

    def work(self, entries):
        self.log.append("workflow", [event(next(NUMBERS)) for _ in range(entries)])
        return self

    def copy(self):
        path = self.path.with_name(f"{next(NUMBERS)}.sqlite")
        with closing(sqlite3.connect(self.path)) as db, closing(sqlite3.connect(path)) as copy:
            db.backup(copy)
        return Ledger(path)

    def back_up(self):
        return self.backups.BeginBackup(None, None).id, self.copy()

    def checkpoint(self):
        return self.log.checkpoint(self.backups.landmarks())

    def losses(self, checkpoint):
        return [(each.entry, each.lost) for each in self.backups.verdict(checkpoint).restores]

    def damage(self, checkpoint):
        with pytest.raises(Damage) as caught:
            self.backups.verdict(checkpoint)
        return caught.value.reason


def restored(backup, ledger):
    copy, notice = ledger.copy(), Restored(str(next(NUMBERS)), backup, timestamp(), timestamp(), "root")
    copy.backups.enter_restore(notice)
    copy.backups.enter_restore(notice)  # As after a crash during its first start.
    return copy


@pytest.fixture
def ledger(tmp_path):
    return Ledger(tmp_path / "ledger.sqlite").work(5)


def test_whichever_backup_is_restored_the_loss_is_counted(ledger):
    before = ledger.checkpoint()
    backups = [ledger.work(2).back_up() for _ in range(3)]
    later = ledger.work(4).checkpoint()
    for backup, size in zip(backups, (8, 11, 14), strict=True):
        again = restored(*backup)
        assert again.losses(later) == [(size, 18 - size)]
        assert again.work(20).losses(later) == [(size, 18 - size)]
        assert again.losses(before) == again.losses(again.checkpoint()) == again.losses(b"") == [(size, 0)]


def test_each_of_two_restores_answers_for_its_own_loss(ledger):
    backup = ledger.back_up()
    first = ledger.work(3).checkpoint()
    middle = restored(*backup)
    backup = middle.back_up()
    second = middle.work(4).checkpoint()
    last = restored(*backup)
    assert (last.losses(first), last.losses(second)) == ([(6, 3), (8, 0)], [(6, 0), (8, 4)])


def test_a_rotation_that_the_restore_lost_is_no_damage(ledger):
    backup = ledger.back_up()
    ledger.log.rotate(fingerprint(ledger.log.keys().current), current_call())
    later = ledger.work(1).checkpoint()
    assert restored(*backup).losses(later) == [(6, 2)]


def test_a_copy_put_back_with_no_restore_is_truncation(ledger):
    _, copy = ledger.back_up()
    later = ledger.work(3).checkpoint()
    assert copy.damage(later) == "TRUNCATED"
    assert copy.work(9).damage(later) == "REWRITTEN"


def test_a_restore_does_not_excuse_a_later_truncation(ledger):
    again = restored(*ledger.back_up())
    copy = again.work(2).copy()
    assert copy.damage(again.work(2).checkpoint()) == "TRUNCATED"


def test_a_restore_staged_after_a_truncation_is_not_believed(ledger):
    backup, copy = ledger.back_up()
    cut = ledger.work(2).copy()
    later = ledger.work(3).checkpoint()
    assert restored("made-up", cut).damage(later) == "TRUNCATED"
    assert restored(*cut.back_up()).damage(later) == "TRUNCATED"
    # Passed off as the real backup, its forged entries are shown as not confirmed.
    (told,) = restored(backup, copy.work(2)).backups.verdict(later).restores
    assert (told.confirmed, told.entry, told.lost) == (6, 8, 3)


def test_a_checkpoint_that_knows_of_no_backup_confirms_no_restore(ledger):
    cut = ledger.copy()
    later = ledger.work(5).checkpoint()
    assert restored(*cut.back_up()).damage(later) == "UNCONFIRMED"


def test_an_appliance_that_carried_on_beside_its_restored_copy_is_a_fork(ledger):
    again = restored(*ledger.back_up())
    assert again.damage(ledger.work(3).checkpoint()) == "FORKED"


def test_only_a_finished_backup_counts_in_the_metrics(ledger):
    def metrics():
        names = ("bundwall_last_backup_timestamp_seconds", "bundwall_backup_age_seconds")
        return list(map(REGISTRY.get_sample_value, names))

    begun = ledger.backups.BeginBackup(None, None)
    assert metrics()[0] == 0 < metrics()[1]
    done = ledger.backups.FinishBackup(FinishBackupRequest(id=begun.id, bytes=9, sha256="a" * 64), None)
    assert metrics()[0] == datetime.fromisoformat(done.finished).timestamp()


def test_an_export_names_its_restore_but_is_not_passed(ledger):
    backup = ledger.back_up()
    later = open_checkpoint(ledger.log.keys(), ledger.work(3).checkpoint())
    lines = [row[0] for row in restored(*backup).store.rows("SELECT body FROM entries ORDER BY position")]
    assert json.loads(lines[-1])["facts"]["by"] == "root"
    with pytest.raises(Damage) as caught:
        check_export(io.BytesIO("\n".join(lines).encode()), [later])
    assert "Entry 6 says that it was restored" in caught.value.message
