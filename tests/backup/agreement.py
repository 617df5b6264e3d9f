"""Work that goes on during a backup, and what must hold across the stores at any one moment."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from bundwall.v1.ledger_pb2 import LedgerEvent
from tests.soak.crash_work import Work


@contextmanager
def working(appliance, seeds):
    """Ingestion, tasks, approvals and deletion until the block ends. Any error fails it."""
    stop, clients = threading.Event(), [Work(appliance, seed) for seed in seeds]

    def keep_on(work):
        while not stop.is_set():
            for _, step, *arguments in work.next_steps():
                step(*arguments)

    with ThreadPoolExecutor(len(clients)) as pool:
        running = [pool.submit(keep_on, work) for work in clients]
        try:
            yield [work.acknowledged for work in clients]
        finally:
            stop.set()
    for future, work in zip(running, clients, strict=True):
        future.result()
        assert not work.errors


def check_agreement(stores, files):
    """`stores` are connections by service, and `files` is the artifact service's folder."""

    def column(service, query):
        return {row[0] for row in stores[service].execute(query)}

    entries = list(map(json.loads, column("ledger", "SELECT body FROM entries")))
    for service in stores:
        for event in map(LedgerEvent.FromString, column(service, "SELECT event FROM outbox")):
            entries.append({"kind": event.kind, "task": event.task, "facts": dict(event.facts)})

    def recorded(kind, fact=""):
        return {each["facts"][fact] if fact else each["task"] for each in entries if each["kind"] == kind}

    documents = dict(stores["retrieval"].execute("SELECT 'documents/' || id, sha256 FROM documents"))
    assert documents.keys() == recorded("document.added", "document") - recorded(
        "document.removed", "document"
    )
    tasks = {each["id"]: each for each in map(json.loads, column("workflow", "SELECT header FROM tasks"))}
    assert tasks.keys() == recorded("task.started") - recorded("task.erased")
    approvals = column("policy", "SELECT task FROM approvals")
    assert approvals == recorded("approval.granted")
    signed = {task for task, each in tasks.items() if each["decided_by"] and each["state"] != "rejected"}
    assert signed <= approvals
    assert all(tasks[task]["signing"] for task in approvals & tasks.keys() - signed)
    needed = set(documents.items())
    for task, each in tasks.items():
        needed |= {
            (f"tasks/{task}", digest) for digest in [*each["files"].values(), *each["working_files"].values()]
        }
    assert needed <= set(stores["artifact"].execute("SELECT holder, sha256 FROM holdings"))
    assert column("artifact", "SELECT sha256 FROM holdings") <= {path.name for path in files.iterdir()}
