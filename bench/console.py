"""How long a console page takes with 10,000 tasks stored, for accounts that may see most and few of them."""

import json
import random
import sqlite3
import statistics
import tempfile
import time
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

from bench._processes import cpu_ms, service_pids
from tests.console.web import REPORTS, inspected, signed_in
from tests.driver import Appliance

TASKS, OWNERS, TAGS = 10_000, 40, 4000
COLLECTIONS = ("", "", "", "unit-1", "unit-2")  # Closed to every account that is measured.
ROUNDS, TARGET_MS = 20, 100
SIGNER = "senior-inspection-engineer"


def multiply(store: Path, approved: str) -> None:
    """Copies one real approved task. The real ones stay the oldest, which is the worst place for them."""
    chance = random.Random(0)
    with closing(sqlite3.connect(store)) as db, db:
        db.row_factory = sqlite3.Row
        task = dict(db.execute("SELECT * FROM tasks WHERE id = ?", [approved]).fetchone())
        standing = dict(db.execute("SELECT * FROM standings WHERE task = ?", [approved]).fetchone())
        data = db.execute("SELECT data FROM task_data WHERE task = ?", [approved]).fetchone()[0]
        for number in range(TASKS - db.execute("SELECT count(*) FROM tasks").fetchone()[0]):
            copy, tag = f"{number:012x}", f"10-D-{chance.randrange(TAGS)}"
            scope = {"owner": f"person-{chance.randrange(OWNERS)}", "collection": chance.choice(COLLECTIONS)}
            own = scope | {"id": copy, "state": "approval" if number % 20 == 0 else "complete"}
            header = json.dumps(json.loads(task["header"]) | own | {"headline": f"{tag}: continue"})
            _insert(db, "tasks", task | own | {"header": header, "words": f"{copy}\n{tag.lower()}: continue"})
            _insert(db, "task_data", {"task": copy, "data": data})
            day = date(2015, 1, 1) + timedelta(chance.randrange(4000))
            dates = {"inspected": str(day), "due": str(day + timedelta(chance.randrange(365, 3650)))}
            _insert(db, "standings", standing | scope | dates | {"task": copy, "tag": tag})


def _insert(db: sqlite3.Connection, table: str, row: dict[str, object]) -> None:
    names = [name for name in row if name not in ("position", "request")]
    db.execute(f"INSERT INTO {table} ({', '.join(names)}) VALUES (:{', :'.join(names)})", row)


def measure(appliance: Appliance, account: str, paths: list[str]) -> None:
    visitor = signed_in(appliance, account)
    pids = service_pids(appliance)
    for path in paths:
        visitor.get(path)  # The first visit compiles its template.
        times, spent = [], cpu_ms(pids)
        for _ in range(ROUNDS):
            started = time.perf_counter()
            visitor.get(path).raise_for_status()
            times.append((time.perf_counter() - started) * 1000)
        median, p95 = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        cpu = (cpu_ms(pids) - spent) / ROUNDS
        verdict = "" if median < TARGET_MS else "  MISSED"
        print(f"{account:27} {path:52} {median:6.1f} {p95:6.1f} {cpu:6.1f}{verdict}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        appliance = Appliance(scratch)
        try:
            appliance.run("up", "--sample")
            approved = inspected(appliance, REPORTS / "r01.pdf").id
            appliance.run("approve", approved, account=SIGNER)
            longest = inspected(appliance, REPORTS / "r15.pdf").id
            appliance.run("down")
            multiply(appliance.home.service_state("workflow") / "workflow.sqlite", approved)
            appliance.run("up")
            print(f"{TASKS:,} tasks of {OWNERS} people; target {TARGET_MS} ms. Median, 95th percentile, CPU:")
            lists = ["/", "/?state=review", "/?find=10-D-39", "/?find=absent", "/due", "/due?days=90"]
            measure(appliance, "admin", [*lists, "/audit", "/admin/accounts", "/sovereignty"])
            measure(appliance, SIGNER, ["/approvals", f"/approvals/{longest}"])
            reviews = [f"/tasks/{approved}", f"/tasks/{longest}", f"/tasks/{longest}/figures/at-9-3?seen=1"]
            measure(appliance, "engineer", [*lists, *reviews, f"/tasks/{longest}/page"])  # Sees 2 tasks.
            others = ["/rulebook", "/documents", "/models", "/models/checked"]
            measure(appliance, "viewer", ["/", "/due", *others])  # Sees none.
        finally:
            appliance.run("down")


if __name__ == "__main__":
    main()
