"""bundwall sovereignty: what the firewall has seen."""

from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.cli.terminal import Json
from bundwall.errors import NotReady
from bundwall.receipts import AIR_GAPPED, finding_lines
from bundwall.v1 import sovereignty_pb2 as pb

app = terminal.group()


@app.callback(invoke_without_command=True)
def show(context: typer.Context, as_json: Json = False) -> None:
    """Show the state of the wall, and each attempt that it has blocked."""
    context.obj = as_json
    if context.invoked_subcommand is None:
        _print(terminal.client().sovereignty.GetWall(pb.GetWallRequest()), as_json)


@app.command()
def drill(context: typer.Context, as_json: Json = False) -> None:
    """Make one attempt at the appliance's own dead-end address, which must be caught."""
    done = terminal.client().sovereignty.RunDrill(pb.RunDrillRequest())
    _print(done.status, as_json or context.obj, "The drill was blocked and counted." if done.caught else "")
    if not done.caught:
        raise NotReady("DRILL_NOT_CAUGHT", "The wall did not catch the drill.", remedy(done.status))


@app.command()
def acknowledge(
    context: typer.Context,
    why: Annotated[str, typer.Option(help="What you found. It is printed on the receipts concerned.")],
    as_json: Json = False,
) -> None:
    """Let work go on after a violation, or a gap in watching, that has ended."""
    wall = terminal.client().sovereignty
    causes = [incident.cause for incident in wall.GetWall(pb.GetWallRequest()).incidents]
    status = wall.AcknowledgeIncidents(pb.AcknowledgeIncidentsRequest(why=why, causes=causes))
    _print(status, as_json or context.obj, f"Acknowledged: {'; '.join(causes)}.")


def _print(status: pb.WallStatus, as_json: bool, outcome: str = "") -> None:
    if as_json:
        terminal.print_json(status)
        return
    if outcome:
        terminal.say(outcome)
    terminal.say(status.state, "bold green" if status.state == AIR_GAPPED else "bold red")
    for line in finding_lines(terminal.plain(status)):
        terminal.say(line)
    if status.incidents:
        terminal.say(f"New work and approvals are refused. {remedy(status)}", "bold")


def remedy(status: pb.WallStatus) -> str:
    persists = any(not incident.HasField("ended") for incident in status.incidents)
    rebuild = " build the wall anew with `bundwall down` and `bundwall up`," if persists else ""
    return f"Find the cause,{rebuild} then run `bundwall sovereignty acknowledge --why TEXT`."
