"""SIGKILLs in the midst of ingestion, tasks, approval, export and deletion.

BUNDWALL_KILLS and BUNDWALL_SEED set the long trial. With `pytest -s` it prints its counts.
"""

import os

import pytest

from bundwall.client import Client
from bundwall.v1.documents_pb2 import DocumentRequest, ListDocumentsRequest
from tests.driver import running
from tests.soak.crash_audit import Audit
from tests.soak.crash_kills import ANYTHING, WRITERS, Killer
from tests.soak.crash_work import Work

KILLS_BETWEEN_AUDITS = 50


def trial(appliance, kills, seed, victims):
    audit, work = Audit(appliance), Work(appliance, seed)
    killer = Killer(appliance, work, seed, victims)
    while killer.victims.total() < kills:
        killer.run(min(kills, killer.victims.total() + KILLS_BETWEEN_AUDITS))
        tasks = audit.check(work.acknowledged)
        print(f"Seed {seed}: audited after {killer.victims.total()} kills, of {dict(killer.victims)}")
        print(f"  In flight at a kill: {dict(killer.during)}")
        print(f"  Acknowledged: { ({name: len(each) for name, each in vars(work.acknowledged).items()}) }")
        print(f"  Errors that clients met: {dict(work.errors)}")
        print(f"  Tasks: {dict(tasks)}", flush=True)


def test_a_few_kills_lose_nothing_and_repeat_nothing(appliance):
    with Client.local("engineer", appliance.home) as client:
        try:
            trial(appliance, 5, 1, WRITERS)
        finally:
            for each in client.documents.ListDocuments(ListDocumentsRequest(collection="trial")).documents:
                client.documents.RemoveDocument(DocumentRequest(name=each.id))


@pytest.mark.soak
def test_many_kills_of_anything_lose_nothing_and_repeat_nothing(tmp_path):
    kills, seed = int(os.environ.get("BUNDWALL_KILLS", "500")), int(os.environ.get("BUNDWALL_SEED", "1"))
    with running(tmp_path / "state", "--sample") as appliance:
        trial(appliance, kills, seed, ANYTHING)
