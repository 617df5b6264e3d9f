"""bundwall retention, and the erasing that `tasks rm`, `guide rm` and `docs rm` do."""

from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.cli.terminal import Json
from bundwall.errors import Denied, InvalidInput, NotReady
from bundwall.v1 import retention_pb2 as pb

app = terminal.group(no_args_is_help=True, help="Say how long things are kept, or erase one.")
WithHistory = Annotated[
    bool, typer.Option("--with-history", help="Also take an approved inspection out of the history.")
]
_ERASING_SECONDS = 3600
_FOR_EVER = "forever"


@app.command()
def show(as_json: Json = False) -> None:
    """Show how long each kind of thing is kept."""
    found = terminal.client().retention.GetRetention(pb.GetRetentionRequest())
    if as_json:
        terminal.print_json(terminal.plain(found))
    else:
        rows = ((rule.kind, rule.days or _FOR_EVER, rule.covers) for rule in found.rules)
        terminal.table(("Kind", "Days", "Covers"), rows)


@app.command("set")
def set_rule(
    kind: Annotated[str, typer.Argument(help="As `bundwall retention show` names it.")],
    days: Annotated[str, typer.Argument(help=f"A number of days, or {_FOR_EVER}.")],
    yes: Annotated[bool, typer.Option("--yes", help="Erase what is already older.")] = False,
    as_json: Json = False,
) -> None:
    """Erase things of a kind once they are so many days old."""
    number = int(days) if days.isascii() and days.isdigit() and len(days) < 10 else 0
    if not number and days.lower() != _FOR_EVER:
        raise InvalidInput("BAD_PERIOD", f"Give a number of days from 1 up, or {_FOR_EVER}.")
    request = pb.SetRetentionRequest(kind=kind, days=number, confirmed=yes)
    with terminal.working("Applying the rule"):
        rule = terminal.client().retention.SetRetention(request, timeout=_ERASING_SECONDS)
    if as_json:
        terminal.print_json(terminal.plain(rule))
    else:
        terminal.say(
            f"{rule.covers}: {f'{rule.days} days. Erased now: {rule.erased}' if number else 'kept'}."
        )


@app.command()
def erase(
    kind: Annotated[str, typer.Argument(help="task, guide or data-answer.")],
    record: Annotated[str, typer.Argument(metavar="ID")],
    with_history: WithHistory = False,
    as_json: Json = False,
) -> None:
    """Erase one record, with its files. Its ledger entries stay, and so do exported packets."""
    erased = _erase(kind, record, with_history)
    if as_json:
        terminal.print_json({"erased": terminal.plain(erased)})
    else:
        terminal.say(f"Erased {kind} {record}.")


def still_quoting(sha256: str, erase_them: bool) -> list[pb.KeptRecord]:
    """The records that quote a removed document. An approved inspection is never erased in passing."""
    records = list(terminal.client().retention.GetQuotations(pb.GetQuotationsRequest(sha256=sha256)).records)
    for record in records[:] if erase_them else []:
        try:
            records.remove(_erase(record.kind, record.id))
        except (Denied, NotReady) as refusal:
            terminal.say(refusal.message, "yellow", stderr=True)
    return records


def _erase(kind: str, record: str, with_history: bool = False) -> pb.KeptRecord:
    request = pb.EraseRecordRequest(kind=kind, id=record, with_history=with_history)
    return terminal.client().retention.EraseRecord(request, timeout=_ERASING_SECONDS)
