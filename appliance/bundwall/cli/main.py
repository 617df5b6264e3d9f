"""The entry point. A command's module is imported only when it runs, which keeps every command quick."""

import gc
import importlib
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from bundwall.errors import BundwallError, InvalidInput
from bundwall.home import REMOTE_VARIABLE, refuse_remote, remote_folder

# Heading: {command: ("module:function or Typer group", what it does)}
COMMANDS = {
    "Appliance": {
        "setup": ("models:setup", "Fetch and pin the default models."),
        "demo": ("demo:demo", "Take a sample scan to a verified packet."),
        "up": ("appliance:up", "Start the appliance."),
        "down": ("appliance:down", "Stop the appliance."),
        "status": ("appliance:status", "Show each service's health."),
        "console": ("console:console", "Print a one-time link that signs you in to the console."),
        "users": ("users:app", "Keep accounts, passwords, groups and collection grants."),
        "policy": ("policy:app", "List, try, add or switch off the Cedar policies."),
        "clients": ("clients:app", "Issue, list or revoke plant systems' certificates."),
        "api-keys": ("api_keys:app", "Issue, list or revoke keys for the OpenAI-compatible API."),
        "mcp": ("mcp:mcp", "Serve the reading and task-starting calls as MCP tools."),
        "models": ("models:app", "List, add or choose models."),
        "doctor": ("doctor:doctor", "Check this machine, and say how to mend each fault."),
        "backup": ("backup:backup", "Write all state to one encrypted file, while work goes on."),
        "restore": ("backup:restore", "Fill an empty state folder from a backup."),
        "retention": ("retention:app", "Say how long things are kept, or erase one."),
        "bundle": ("bundle:bundle", "Write one signed file for an offline installation."),
        "install": ("install:install", "Install a bundle on this server, with its firewall."),
        "configure": ("install:configure", "Change an installation's subnets and named peers."),
        "upgrade": ("install:upgrade", "Move an installation to a newer bundle."),
        "rollback": ("install:rollback", "Go back to the release before the last upgrade."),
    },
    "Inspections": {
        "inspect": ("inspection:inspect", "Turn a thickness report into a draft note and workbook."),
        "review": ("review:review", "Settle a task's review items, or correct a value."),
        "approve": ("approval:approve", "Sign a note or other draft."),
        "reject": ("approval:reject", "Refuse to sign a draft."),
        "tasks": ("tasks:app", "List, show, watch, cancel or erase tasks."),
        "due": ("due:due", "List equipment by when its next survey is due."),
        "rules": ("rules:app", "Draft, confirm or show the plant's rulebook."),
    },
    "Requests": {
        "run": ("run:run", "Plan and carry out a request in your own words."),
        "clarify": ("run:clarify", "Answer what a request's task has asked back."),
        "claims": ("run:claims", "Accept or reject a result's claims, one by one."),
    },
    "Operations": {
        "guide": ("guide:app", "Be walked through the site's procedure, and hand it over."),
    },
    "Documents": {
        "docs": ("documents:app", "Add, list, show or remove procedures and other documents."),
        "templates": ("templates:app", "Set, list or remove the site's Office templates."),
        "search": ("search:search", "Find passages by words, meaning or tag."),
        "ask": ("ask:ask", "Answer a question from the documents, with proof."),
        "conversations": ("ask:conversations", "List, show or erase your earlier questions."),
        "glossary": ("glossary:app", "Teach search the site's own words."),
        "quarantine": ("search:quarantine", "List or release the passages that searches withhold."),
        "read": ("reading:read", "Show what the parser sees in a file."),
        "transcribe": ("media:transcribe", "Write down what is said in a recording."),
        "describe": ("media:describe", "Describe a picture, or answer a question about it."),
    },
    "Plant data": {
        "data": ("data:app", "Add tables, ask them questions, and write reports of the answers."),
    },
    "Drawings": {
        "pid": ("pid:app", "Read P&IDs; trace, isolate, compare and correct."),
    },
    "Code": {
        "code": ("code:code", "Have a change to a repository written and tested."),
        "apply": ("code:apply", "Write an approved change into its folder."),
        "exec": ("sandbox:execute", "Run a Python file in the sandbox."),
    },
    "Proof": {
        "export": ("approval:export", "Save an approved task's packet."),
        "key": ("key:app", "Print the appliance's public key, or rotate it."),
        "verify": ("verify:verify", "Check a packet, with no appliance running."),
        "audit": ("audit:app", "List, verify or export the ledger."),
        "sovereignty": ("sovereignty:app", "Show what the firewall has seen."),
    },
}
# Commands that open the state folder refuse --remote by themselves. These never open it.
_LOCAL_ONLY = {"setup", "demo", "doctor", "bundle", "install", "configure", "upgrade", "rollback"}


class _Headed(TyperGroup):
    """Lists the commands under their headings without Rich, which would double the time that help takes."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        widest = max(map(len, self.commands))
        for heading, commands in COMMANDS.items():
            with formatter.section(typer.style(heading, bold=True)):
                formatter.write_dl([(name.ljust(widest), summary) for name, (_, summary) in commands.items()])


app = typer.Typer(
    cls=_Headed,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _options(
    context: typer.Context,
    account: Annotated[
        str, typer.Option("--as", help="Use this account's saved credential, not admin's.")
    ] = "",
    remote: Annotated[
        str,
        typer.Option(
            metavar="FOLDER",
            envvar=REMOTE_VARIABLE,
            help="Reach the appliance that `clients issue` wrote it for.",
        ),
    ] = "",
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Inspection reports in; signed, verifiable approval notes out. Nothing leaves the box."""
    os.environ[REMOTE_VARIABLE] = remote
    if account and remote_folder():
        raise InvalidInput(
            "CERTIFICATE_DECIDES",
            "On a remote appliance, the certificate decides the account.",
            "Leave out --as, or name another folder with --remote.",
        )
    if context.invoked_subcommand in _LOCAL_ONLY:
        refuse_remote()
    context.obj = (account, ["--json"] if as_json else [])


def _register(name: str, target: str) -> None:
    def run(context: typer.Context) -> None:
        from bundwall.cli import terminal

        terminal.account, extra = context.obj
        module, _, attribute = target.partition(":")
        command = getattr(importlib.import_module(f"bundwall.cli.{module}"), attribute)
        if not isinstance(command, typer.Typer):
            function, command = command, terminal.group()
            command.command()(function)
        command([*context.args, *extra], prog_name=f"bundwall {name}")

    settings = {"allow_extra_args": True, "ignore_unknown_options": True}
    app.command(name, add_help_option=False, context_settings=settings)(run)


for _commands in COMMANDS.values():
    for _name, (_target, _) in _commands.items():
        _register(_name, _target)


def main() -> None:
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    gc.set_threshold(50_000)  # Imports make much that lasts, and collections would only walk it.
    try:
        app(prog_name="bundwall")
    except BundwallError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.strerror}: {error.filename}" if error.filename else f"Error: {error}")
    except UnicodeEncodeError as error:
        sys.exit(f"Error: {error.object[:80]!a} is not text in {error.encoding}. Set the terminal to UTF-8.")
    finally:
        gc.freeze()  # Spares the exit its collections.
