"""`bundwall key` and `bundwall audit`: the ledger's public key, its entries and its own check."""

import json
import shutil
import sys
import tempfile
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.cli.terminal import Json
from bundwall.errors import Corrupt, InvalidInput
from bundwall.runtime.paging import LARGEST_PAGE
from bundwall.v1 import ledger_pb2 as pb
from bundwall.v1.ledger_pb2_grpc import AuditStub

app = terminal.group(no_args_is_help=True, help="List, verify or export the ledger.")
Out = Annotated[Path | None, typer.Option("--out", help="Write to this file instead of standard output.")]
_LATEST = 1000
_AUDIT_SECONDS = 3600
_LARGEST_CHECKPOINT = 10_000


def _audit() -> AuditStub:
    return AuditStub(terminal.connection())


def _write(parts: Iterable[bytes], out: Path | None) -> None:
    if out is None:
        sys.stdout.buffer.writelines(parts)
        return
    # An earlier export or checkpoint is evidence: a refusal or a broken stream must not cost it.
    with tempfile.TemporaryFile() as whole:
        whole.writelines(parts)
        whole.seek(0)
        with out.open("wb") as file:
            shutil.copyfileobj(whole, file)
    terminal.say(f"Saved {out}.", stderr=True)


def key(out: Out = None, as_json: Json = False) -> None:
    """Print the appliance's public key, which `bundwall verify` needs."""
    found = _audit().GetKey(pb.GetKeyRequest())
    if out or not as_json:
        _write([found.pem.encode()], out)
    if as_json:
        terminal.print_json(terminal.plain(found))
    elif out:
        terminal.say(f"Fingerprint: {found.fingerprint}")


@app.command("list")
def list_entries(
    task: Annotated[str, typer.Option(help="All of this task's entries, and no others.")] = "",
    as_json: Json = False,
) -> None:
    """Show the latest entries, oldest first."""
    request = pb.ListEntriesRequest(task=task, page_size=LARGEST_PAGE)
    newest = terminal.all_pages(_audit().ListEntries, request, "entries")
    entries = list(newest if task else islice(newest, _LATEST))[::-1]
    if as_json:
        terminal.print_json({"entries": [_flat(entry) for entry in entries]})
    elif entries:
        headings = ["Entry", "Recorded (UTC)", "Source", "Kind", "Account", "Task", "Trace"]
        terminal.table(headings, map(_row, entries))
    else:
        terminal.say(f"The ledger has no entries for task {task}." if task else "The ledger is empty.")
    if not task and len(entries) == _LATEST:
        terminal.say(f"These are the latest {_LATEST}; `bundwall audit export` gives all.", stderr=True)


def _flat(entry: pb.LedgerEntry) -> dict[str, object]:
    fields = terminal.plain(entry)
    event = fields.pop("event")
    return {**fields, **event}


def _row(entry: pb.LedgerEntry) -> list[object]:
    event, recorded = entry.event, entry.recorded[:19].replace("T", " ")
    ids = [each or None for each in (event.actor, event.task, event.trace)]
    about = event.facts.get("account") or event.facts.get("group") or event.facts.get("policy")
    kind = f"{event.kind}: {about}" if about else event.kind
    if event.facts.get("posts"):
        kind += f" (signs as {event.facts['posts']})"
    return [entry.index, recorded, entry.source, kind, *ids]


@app.command()
def export(out: Out = None, as_json: Json = False) -> None:
    """Write every entry as JSON Lines, oldest first."""
    _write((chunk.content for chunk in _audit().ExportEntries(pb.ExportEntriesRequest())), out)
    if out and as_json:
        terminal.print_json({"file": str(out)})


@app.command()
def checkpoint(out: Out = None, as_json: Json = False) -> None:
    """Give a signed checkpoint to keep off the box, for a later `audit verify --checkpoint`."""
    record = _audit().GetCheckpoint(pb.GetCheckpointRequest(), timeout=_AUDIT_SECONDS).record
    _write([record, b"\n"], out)
    if out and as_json:
        terminal.print_json(json.loads(record))


@app.command()
def verify(
    earlier: Annotated[
        Path | None, typer.Option("--checkpoint", help="An earlier checkpoint that the ledger must extend.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check every entry, and name the first that was altered, removed or reordered."""
    request = pb.VerifyLedgerRequest(checkpoint=_read_checkpoint(earlier) if earlier else b"")
    with terminal.working("Checking the ledger"):
        verdict = _audit().VerifyLedger(request, timeout=_AUDIT_SECONDS)
    damaged = verdict.HasField("damage")
    if as_json:
        terminal.print_json({"intact": not damaged, **terminal.plain(verdict)})
    if damaged:
        raise Corrupt(
            "LEDGER_DAMAGED",
            f"The ledger is damaged. {verdict.damage.message}",
            "Keep the state folder as evidence, and tell the security officer.",
        )
    if not as_json:
        terminal.say(f"The ledger is intact: {verdict.entries} entries, root {verdict.root}.", "green")
        if earlier:
            terminal.say(f"It extends the checkpoint in {earlier}.")
        else:
            terminal.say("To rule out a rollback too, give --checkpoint one that was kept off this box.")


def _read_checkpoint(path: Path) -> bytes:
    with path.open("rb") as file:
        record = file.read(_LARGEST_CHECKPOINT + 1)
    if not 0 < len(record) <= _LARGEST_CHECKPOINT:  # An empty one would pass for none given.
        raise InvalidInput(
            "BAD_CHECKPOINT", f"{path} is not a checkpoint.", "`bundwall audit checkpoint` saves one."
        )
    return record
