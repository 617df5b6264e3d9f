import json
import os
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.driver import Appliance


def examined(appliance, account="admin"):
    done = appliance.run("doctor", "--json", account=account, check=False)
    report = json.loads(done.stdout)
    checks = {check["name"]: check for check in report["checks"]}
    faults = {name for name, check in checks.items() if check["status"] == "fault"}
    assert bool(done.returncode) == bool(faults) == (not report["healthy"])
    assert not any("itself failed" in check["message"] for check in checks.values()), checks
    return checks, faults - {"disk_space"}  # That one is the machine's own affair.


def test_before_the_first_start_nothing_is_wrong_and_nothing_is_made(tmp_path):
    checks, faults = examined(Appliance(tmp_path / "state"))
    assert not faults
    assert checks["firewall"]["status"] == checks["namespaces"]["status"] == "ok"
    assert "bundwall up" in checks["services"]["remedy"]
    assert list(tmp_path.iterdir()) == []


def test_a_sound_appliance_has_no_fault(appliance):
    checks, faults = examined(appliance)
    assert not faults
    assert {checks[name]["status"] for name in ("services", "ledger", "keys", "models")} == {"ok"}
    assert "Faults: " in appliance.run("doctor", check=False).stdout


def test_what_an_account_may_not_see_is_no_fault(appliance):
    checks, faults = examined(appliance, "viewer")
    assert not faults
    assert checks["ledger"]["status"] == "not_checked"


@pytest.mark.soak
def test_a_hung_service_and_a_damaged_ledger_are_named(fresh_appliance):
    store = fresh_appliance.home.service_state("ledger") / "ledger.sqlite"
    with closing(sqlite3.connect(store)) as db, db:
        db.execute("DELETE FROM entries WHERE rowid = (SELECT min(rowid) FROM entries)")
    os.kill(intake := fresh_appliance.pid("intake"), signal.SIGSTOP)
    try:
        checks, faults = examined(fresh_appliance)
    finally:
        os.kill(intake, signal.SIGCONT)
    assert faults == {"services", "ledger"}
    assert "intake.log" in checks["services"]["remedy"]

    fresh_appliance.run("down")
    files = set(store.parent.iterdir())
    assert examined(fresh_appliance)[0]["ledger"]["status"] == "not_checked"
    assert set(store.parent.iterdir()) == files
    for file in files:
        file.unlink()
    store.write_bytes(b"Not a database. " * 1000)
    assert examined(fresh_appliance)[1] == {"ledger"}
