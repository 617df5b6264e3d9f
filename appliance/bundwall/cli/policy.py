"""bundwall policy"""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.cli.terminal import Json
from bundwall.cli.typed_input import read_text
from bundwall.errors import InvalidInput, NotFound
from bundwall.v1 import policies_pb2 as pb

app = terminal.group(help="List, try, add or switch off the Cedar policies.", no_args_is_help=True)


@app.command("list")
def list_policies(as_json: Json = False) -> None:
    """List the built-in policies and the site's."""
    policies = _all()
    if as_json:
        terminal.print_json({"policies": policies})
    else:
        _print_table(policies)


@app.command()
def show(name: str, as_json: Json = False) -> None:
    """Print a policy's text."""
    if (policy := next((each for each in _all() if each.name == name), None)) is None:
        raise NotFound("NO_SUCH_POLICY", f"There is no policy {name}.", "See `bundwall policy list`.")
    if as_json:
        terminal.print_json(policy)
    else:
        terminal.say(policy.text.replace("\r\n", "\n").rstrip())


@app.command()
def schema(as_json: Json = False) -> None:
    """Print the schema that a policy must fit."""
    text = terminal.client().policies.ListPolicies(pb.ListPoliciesRequest(page_size=1)).schema
    if as_json:
        terminal.print_json({"schema": text})
    else:
        terminal.say(text.rstrip())


@app.command()
def add(
    file: Path,
    name: Annotated[str, typer.Option(help="Otherwise it is named after the file.")] = "",
    as_json: Json = False,
) -> None:
    """Check a policy and put it in force."""
    name = name or "-".join(file.stem.lower().split())
    _show(terminal.client().policies.AddPolicy(pb.AddPolicyRequest(name=name, text=read_text(file))), as_json)


@app.command("try")
def try_policy(
    file: Annotated[Path | None, typer.Argument(help="A policy to try beside those in force.")] = None,
    user: Annotated[str, typer.Option(help="Otherwise every account.")] = "",
    action: Annotated[str, typer.Option(help="Otherwise every action.")] = "",
    kind: Annotated[str, typer.Option(help="tasks, documents, drawings, tables or guides.")] = "tasks",
    owner: Annotated[str, typer.Option(help="The account that made it.")] = "",
    collection: Annotated[str, typer.Option(help="Where it lies. Otherwise it is not shared.")] = "",
    post: Annotated[str, typer.Option(help="The post that must sign it.")] = "",
    preparers: Annotated[list[str] | None, typer.Option("--preparer", help="Who prepared it.")] = None,
    as_json: Json = False,
) -> None:
    """Show what would be decided, and why. With only a file, show what it would change. Changes nothing."""
    text = read_text(file) if file else ""
    if file and not text:  # It would pass for no file at all.
        raise InvalidInput("BAD_POLICY", f"{file} is empty.")
    about = {"kind": kind, "owner": owner, "collection": collection, "post": post}
    tried = terminal.client().policies.TryPolicy(
        pb.TryPolicyRequest(text=text, user=user, action=action, preparers=preparers, **about)
    )
    if as_json:
        terminal.print_json(tried)
    elif tried.trials:
        terminal.table(["Account", "Action", "Decision", "Because of"], map(_trial_row, tried.trials))
    else:
        place = f"in {collection}" if collection else "that are not shared"
        terminal.say(f"The policy is valid. It changes no permission, and nothing about {kind} {place}.")
        terminal.say("Try others with --kind, --collection and --owner.")


@app.command()
def off(name: str, as_json: Json = False) -> None:
    """Switch a policy off."""
    _show(terminal.client().policies.SwitchPolicy(pb.SwitchPolicyRequest(name=name, enabled=False)), as_json)


@app.command()
def on(name: str, as_json: Json = False) -> None:
    """Switch a policy on again."""
    _show(terminal.client().policies.SwitchPolicy(pb.SwitchPolicyRequest(name=name, enabled=True)), as_json)


@app.command()
def rm(name: str, as_json: Json = False) -> None:
    """Remove one of the site's policies."""
    terminal.client().policies.RemovePolicy(pb.RemovePolicyRequest(name=name))
    if as_json:
        terminal.print_json({"removed": name})
    else:
        terminal.say(f"Removed the policy {name}.")


def _all() -> list[pb.AccessPolicy]:
    rpc = terminal.client().policies.ListPolicies
    return list(terminal.all_pages(rpc, pb.ListPoliciesRequest(), "policies"))


def _show(policy: pb.AccessPolicy, as_json: bool) -> None:
    if as_json:
        terminal.print_json(policy)
    else:
        _print_table([policy])


def _print_table(policies: Iterable[pb.AccessPolicy]) -> None:
    rows = ([each.name, "built in" if each.built_in else "site", _state(each)] for each in policies)
    terminal.table(["Policy", "From", "State"], rows)


def _state(policy: pb.AccessPolicy) -> str:
    if policy.fault:
        return f"{'DENIES EVERYTHING until switched off' if policy.enabled else 'off'}: {policy.fault}"
    return "always on" if policy.fixed else "on" if policy.enabled else "off"


def _trial_row(trial: pb.PolicyTrial) -> list[str]:
    words = {True: "allowed", False: "denied"}
    change = f" (now {words[trial.allowed_now]})" if trial.allowed != trial.allowed_now else ""
    return [
        trial.user,
        trial.action,
        words[trial.allowed] + change,
        ", ".join(trial.because) or "nothing permits it",
    ]
