"""`bundwall rules`."""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.cli.typed_input import read_text
from bundwall.v1 import rules_pb2 as pb

app = terminal.group(no_args_is_help=True)
Out = Annotated[Path | None, typer.Option(help="Also save the rulebook as a TOML file, to edit.")]
_DRAFTING_SECONDS = 600


@app.command()
def draft(out: Out = None, as_json: terminal.Json = False) -> None:
    """Propose a rulebook from the procedures in force. It decides nothing until it is confirmed."""
    with terminal.working("Reading the procedures"):
        view = terminal.client().rules.DraftRules(pb.DraftRulesRequest(), timeout=_DRAFTING_SECONDS)
    _present(view, out, as_json)
    if as_json:
        return
    if view.changes:
        terminal.say("\nChanged from the confirmed rulebook", "bold")
        terminal.table(
            ["Rule", "Confirmed", "Draft"], ((c.name, c.old or None, c.new or None) for c in view.changes)
        )
    if view.missing:
        file = out or "rules.toml"
        saving = "" if out else f"`bundwall rules draft --out {file}`, "
        terminal.say(
            f"\nNext: {saving}fill in the forms at the top of {file} (`bundwall docs show NUMBER` prints the "
            f"clauses to quote), then `bundwall rules confirm {file}`."
        )
    else:
        command = f"bundwall rules confirm {out}" if out else "bundwall rules confirm"
        terminal.say(f"\nNext: check each value against its quote, then `{command}`.")


@app.command()
def confirm(
    file: Annotated[Path | None, typer.Argument(help="Left out, your last draft.")] = None,
    as_json: terminal.Json = False,
) -> None:
    """Check a rulebook against the procedures, and put it in force."""
    request = pb.ConfirmRulesRequest(toml=read_text(file).encode() if file else None)
    view = terminal.client().rules.ConfirmRules(request)
    if as_json:
        terminal.print_json(view)
        return
    terminal.say(f"{len(view.rules)} rules are in force. {_confirmation(view)}")
    _list("Check", list(view.cautions), "yellow")


@app.command()
def show(out: Out = None, as_json: terminal.Json = False) -> None:
    """Show the confirmed rulebook, and whether its procedures are still in force."""
    view = terminal.client().rules.GetRules(pb.GetRulesRequest())
    _present(view, out, as_json)
    if not as_json:
        terminal.say(f"\n{_confirmation(view)}")
        if view.stale:
            terminal.say("Next: `bundwall rules draft` proposes a replacement.")


def _confirmation(view: pb.RulebookView) -> str:
    sample = " This is the SAMPLE rulebook, not for a real plant." if view.sample else ""
    return f"Confirmed by {view.confirmed_by} on {view.confirmed_at[:16].replace('T', ' at ')} UTC.{sample}"


def _present(view: pb.RulebookView, out: Path | None, as_json: bool) -> None:
    if out:
        out.write_text(view.toml, encoding="utf-8")
    if as_json:
        terminal.print_json(view)
        return
    applied = [rule for rule in view.rules if not rule.name.endswith(".not_applied")]
    terminal.table(
        ["Rule", "Value", "Clause", "Quote"],
        ((r.name, "STALE" if r.stale else r.value, _place(r), r.source.quote) for r in applied),
    )
    unapplied = {f"{_place(r)}: {r.source.quote}": None for r in view.rules if r not in applied}
    _list("Not applied by the calculation; each note lists them for the signer", list(unapplied))
    _list("Not in the rulebook, so", list(view.absent))
    _list("Check", list(view.cautions), "yellow")
    _list("Not found, and needed before it can be confirmed", list(view.missing), "red")
    _list("Stale", list(view.stale), "red")


def _place(rule: pb.RuleView) -> str:
    return f"{rule.source.number} Rev {rule.source.revision} {rule.source.clause}".strip()


def _list(heading: str, lines: list[str], style: str = "") -> None:
    if lines:
        terminal.say(f"\n{heading}:", "bold")
    for line in lines:
        terminal.say(f"  {line}", style)
