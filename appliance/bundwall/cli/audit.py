"""bundwall audit"""

import json
import zipfile
from dataclasses import asdict
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from bundwall.backup.wording import restore_in_words
from bundwall.cli import terminal
from bundwall.cli.saving import Out, write_out
from bundwall.cli.terminal import Json
from bundwall.cli.verify import read_file
from bundwall.errors import Corrupt, InvalidInput
from bundwall.proof.archive import LARGEST_PACKET
from bundwall.proof.checkpoint import LARGEST_CHECKPOINT, check_not_retired, open_checkpoint
from bundwall.proof.damage import Damage
from bundwall.proof.export import check_export
from bundwall.proof.key_line import LARGEST_KEY_FILE, KeyLine
from bundwall.proof.packet import checkpoint_of
from bundwall.runtime.paging import LARGEST_PAGE
from bundwall.v1 import ledger_pb2 as pb

app = terminal.group(no_args_is_help=True, help="List, verify or export the ledger.")

_LATEST = 1000
_AUDIT_SECONDS = 3600


@app.command("list")
def list_entries(
    task: Annotated[str, typer.Option(help="All of this task's entries, and no others.")] = "",
    as_json: Json = False,
) -> None:
    """Show the latest entries, oldest first."""
    request = pb.ListEntriesRequest(task=task, page_size=LARGEST_PAGE)
    newest = terminal.all_pages(terminal.client().audit.ListEntries, request, "entries")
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
    write_out(
        (chunk.content for chunk in terminal.client().audit.ExportEntries(pb.ExportEntriesRequest())), out
    )
    if out and as_json:
        terminal.print_json({"file": str(out)})


@app.command()
def checkpoint(out: Out = None, as_json: Json = False) -> None:
    """Give a signed checkpoint to keep off the box, for a later `audit verify --checkpoint`."""
    record = terminal.client().audit.GetCheckpoint(pb.GetCheckpointRequest(), timeout=_AUDIT_SECONDS).record
    write_out([record, b"\n"], out)
    if out and as_json:
        terminal.print_json(json.loads(record))


@app.command()
def verify(
    earlier: Annotated[
        list[Path] | None,
        typer.Option("--checkpoint", help="An earlier checkpoint, or a packet, that the ledger must extend."),
    ] = None,
    exported: Annotated[
        Path | None, typer.Option("--export", help="Check this export instead, with no appliance.")
    ] = None,
    key: Annotated[Path | None, typer.Option(help="With --export: what `bundwall key` printed.")] = None,
    as_json: Json = False,
) -> None:
    """Check every entry, and name the first that was altered, removed or reordered."""
    records = [_read_checkpoint(path) for path in earlier or []]
    with terminal.working("Checking the ledger"):
        if exported and key and records:
            verdict = _verify_export(exported, key, records)
        elif exported or key:
            raise InvalidInput("MISSING_OPTION", "To check an export, give --export, --key and --checkpoint.")
        else:
            verdict = _verify_running(records)
    damage = verdict["damage"]
    if as_json:
        terminal.print_json({"intact": not damage, **verdict})
    if damage:
        raise Corrupt(
            "LEDGER_DAMAGED",
            f"The {'exported ' if exported else ''}ledger is damaged. {damage['message']}",
            f"Keep the {'files' if exported else 'state folder'} as evidence, and tell the security officer.",
        )
    if not as_json:
        _show_intact(verdict, earlier or [])


def _show_intact(verdict: dict[str, Any], earlier: list[Path]) -> None:
    terminal.say(f"The ledger is intact: {verdict['entries']} entries, root {verdict['root']}.", "green")
    restores = verdict.get("restores", [])
    for restore in restores:
        terminal.say(restore_in_words(restore), "yellow")
    for path in [] if any(restore["lost"] for restore in restores) else earlier:
        terminal.say(f"It extends the checkpoint in {path}.")
    if not earlier:
        terminal.say("To rule out a rollback too, give --checkpoint one that was kept off this box.")
    if verdict.get("withheld"):
        terminal.say(
            f"Entries withheld from whoever exported it, and there as hashes: {verdict['withheld']}."
        )
    if verdict.get("unchecked"):
        terminal.say(f"Later lines, for which no checkpoint given vouches: {verdict['unchecked']}.", "yellow")


def _verify_running(records: list[bytes]) -> dict[str, Any]:
    losses: dict[int, pb.LedgerVerdict.Restore] = {}  # The greatest that any of the checkpoints shows.
    for record in records or [b""]:
        verdict = terminal.client().audit.VerifyLedger(
            pb.VerifyLedgerRequest(checkpoint=record), timeout=_AUDIT_SECONDS
        )
        if verdict.HasField("damage"):
            break
        for restore in verdict.restores:
            losses[restore.entry] = max(
                losses.get(restore.entry, restore), restore, key=lambda each: each.lost
            )
    return terminal.plain(verdict) | {"restores": list(map(terminal.plain, losses.values()))}


def _verify_export(path: Path, key: Path, records: list[bytes]) -> dict[str, Any]:
    line = KeyLine.from_pem(read_file(key, LARGEST_KEY_FILE, "key"))
    checkpoints = [open_checkpoint(line, record) for record in records]
    for each in checkpoints:
        check_not_retired(line, each)
    try:
        with path.open("rb") as file:
            return {**asdict(check_export(file, checkpoints)), "damage": None}
    except Damage as damage:
        entry = damage.sound if damage.located else None
        found = {"reason": damage.reason, "entry": entry, "message": damage.message}
        return {"entries": damage.sound, "root": "", "damage": found}


def _read_checkpoint(path: Path) -> bytes:
    if zipfile.is_zipfile(path):
        return checkpoint_of(read_file(path, LARGEST_PACKET, "packet"))
    if record := read_file(path, LARGEST_CHECKPOINT, "checkpoint"):  # An empty one would pass for none given.
        return record
    raise InvalidInput(
        "BAD_CHECKPOINT", f"{path} is not a checkpoint.", "`bundwall audit checkpoint` saves one."
    )
