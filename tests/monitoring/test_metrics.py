import os
import re
import signal
import socket
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from urllib.parse import urlsplit

import pytest

from bundwall.client import Client
from bundwall.topology import SERVICES
from tests.console.web import link_for
from tests.driver import Appliance, eventually
from tests.launcher.namespaces import pid_of
from tests.monitoring.watchers import fetch, samples, value

LABELS = {
    *("service", "method", "status", "le", "queue", "kind", "step", "state", "outcome", "field"),
    *("action", "allowed", "model", "direction", "ruleset", "origin", "peer", "reason", "way", "result"),
    *("tool", "ranking", "capability", "signer"),
}


@contextmanager
def hung(appliance, service):
    pid = pid_of(appliance, service)
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def by_label(url, name, label):
    return {each.labels[label]: each.value for each in samples(url) if each.name == name}


def test_every_service_is_there_in_a_form_that_promtool_accepts(url):
    assert by_label(url, "bundwall_service_up", "service") == dict.fromkeys(SERVICES, 1)
    assert by_label(url, "bundwall_internal_errors_total", "service") == dict.fromkeys(SERVICES, 0)
    assert by_label(url, "bundwall_queue_waiting", "queue").keys() >= {"tasks", "intake", "inference"}
    lint = subprocess.run(["promtool", "check", "metrics"], input=fetch(url), capture_output=True, text=True)
    assert lint.returncode == 0, lint.stderr


def test_they_are_served_on_one_loopback_address(url):
    assert urlsplit(url).hostname == "127.0.0.1"
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.2", urlsplit(url).port))


@pytest.mark.soak
def test_a_hung_service_costs_only_its_own_figures_and_work_queues_behind_it(watched, url, report):
    with hung(watched, "intake"):
        tasks = [
            Client(watched.channel()).start_inspection(report(line), skip_summary=True).id
            for line in (4101, 4102)
        ]
        assert by_label(url, "bundwall_service_up", "service") == dict.fromkeys(SERVICES, 1) | {"intake": 0}
        assert value(url, "bundwall_queue_waiting", queue="tasks") == 1
    watched.run("tasks", "watch", tasks[1])
    assert value(url, "bundwall_queue_waiting", queue="tasks") == 0


def test_no_label_or_span_holds_what_a_user_wrote(watched, url, collector, report, tmp_path):
    watched.run("users", "add", "zebra", "--role", "engineer", "--post", "Zebra Keeper")
    doubtful = report(4201, "zebra.csv", point=("P01", "ZEBRA1"), doubt=("8,10;3,60", "81,0;3,60"))
    options = ("--no-summary", "--collection", "zebra", "--out", tmp_path)
    assert watched.json("inspect", doubtful, *options, account="zebra")["review"]
    watched.refusal("tasks", "show", "zebra", account="zebra")
    assert not re.search("zebra|4201-A1A", fetch(url), re.IGNORECASE)
    ours = [each for each in samples(url) if each.name.startswith("bundwall_")]
    assert {name for each in ours for name in each.labels} <= LABELS, (
        "is the new label's set of values small?"
    )
    eventually(lambda: "NO_SUCH_TASK" in str(collector.received))
    assert "zebra" not in str(collector.received).lower()


def test_a_damaged_ledger_is_unhealthy_but_left_running(watched, url):
    def ledger():
        return next(each for each in watched.json("status")["services"] if each["name"] == "ledger")

    def set_first_entry(body):
        with closing(sqlite3.connect(watched.home.service_state("ledger") / "ledger.sqlite")) as db, db:
            (before,) = db.execute("SELECT body FROM entries WHERE position = 0").fetchone()
            db.execute("UPDATE entries SET body = ? WHERE position = 0", [body])
        return before

    sound = ledger()
    original = set_first_entry("edited")
    try:
        eventually(lambda: value(url, "bundwall_ledger_damaged"))
        assert ledger() == sound | {"healthy": False}
        assert "The ledger service runs, but reports a fault" in watched.run("status").stdout
        assert "could not be recorded" in watched.refusal("users", "add", "latecomer")
        link_for(watched, "admin")  # An administrator can still get in, and that entry waits.
        assert value(url, "bundwall_outbox_oldest_seconds", service="gateway") > 0
    finally:
        set_first_entry(original)
    eventually(lambda: ledger() == sound)
    eventually(lambda: value(url, "bundwall_outbox_oldest_seconds", service="gateway") == 0)


def test_a_port_that_the_site_chose_is_never_swapped_for_another(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        (tmp_path / "settings.toml").write_text(f"metrics_port = {taken.getsockname()[1]}")
        assert "change metrics_port" in Appliance(tmp_path).refusal("up")
