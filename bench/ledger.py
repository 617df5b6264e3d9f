"""How long the commands take over a ledger of a million entries."""

import os
import random
import tempfile
import time
from pathlib import Path

from bench._processes import cpu_ms, service_pids
from bundwall.home import Home
from bundwall.keys import ensure_keys, load_private_key
from bundwall.proof.checkpoint import Checkpoint
from bundwall.proof.merkle import Frontier
from bundwall.records import timestamp
from bundwall.runtime.store import Store
from bundwall_services.ledger.rows import MIGRATIONS, Rows
from bundwall_services.ledger.signer import Signer
from tests.driver import Appliance, running

ENTRIES, PER_TASK = 1_000_000, 20
LEAF = (
    b'{"actor":"engineer","facts":{"report":"%064x"},"id":"%032x","index":%d,"kind":"task.step",'
    b'"recorded":"%s","source":"workflow","task":"%012x","task_index":%d,"time":"%s","trace":"%032x"}'
)


def build(home: Home) -> None:
    """In one transaction, since a million synced appends would take far longer than the checks."""
    ensure_keys(home.keys)
    home.service_state("ledger").mkdir(parents=True)
    store = Store(home.service_state("ledger") / "ledger.sqlite", MIGRATIONS)
    secret = load_private_key((home.keys / "ledger.key").read_bytes()).private_bytes_raw()
    rows, frontier, now, bits = (
        Rows(store, secret),
        Frontier(),
        timestamp().encode(),
        random.Random(1).getrandbits,
    )
    store.value("PRAGMA cache_size=-200000")
    with store.transaction() as db:
        for first in range(0, ENTRIES, PER_TASK):
            task = bits(48)
            for step in range(PER_TASK):
                leaf = LEAF % (bits(256), bits(128), first + step, now, task, step, now, bits(128))
                rows.insert(db, first + step, leaf, frontier.add(leaf))
        head = Checkpoint(frontier.size, frontier.root().hex(), now.decode())
        rows.save_checkpoint(db, Signer.first(secret, rows.head().seed or b"").sign(head))
    store.erase_deleted()


def timed(title: str, appliance: Appliance, *arguments: str | Path) -> None:
    def spent() -> float:
        return cpu_ms([os.getpid(), *service_pids(appliance)]) / 1000

    started, before = time.perf_counter(), spent()
    appliance.run(*arguments)  # It fails on damage.
    print(f"{title}: {time.perf_counter() - started:.1f} s, and {spent() - before:.1f} s of CPU", flush=True)


def measure(folder: Path) -> None:
    key, checkpoint, export = (folder / name for name in ("key.pem", "checkpoint.json", "ledger.jsonl"))
    verify = ("audit", "verify", "--checkpoint", checkpoint)
    print(f"{ENTRIES:,} entries")
    with running(folder / "state") as appliance:
        timed("From `up` to the first signature", appliance, "audit", "checkpoint", "--out", checkpoint)
        timed("audit verify (target 30 s)", appliance, *verify)
        timed("audit export", appliance, "audit", "export", "--out", export)
        appliance.run("key", "--out", key)
    timed("audit verify --export, with no appliance", appliance, *verify, "--export", export, "--key", key)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        build(Home(Path(scratch, "state")))
        measure(Path(scratch))


if __name__ == "__main__":
    main()
