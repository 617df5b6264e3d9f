"""bundwall mcp"""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.errors import InvalidInput
from bundwall.home import remote_folder, state_folder
from bundwall.mcp.folders import Folders
from bundwall.mcp.server import ToolServer


def mcp(
    folders: Annotated[
        list[Path] | None,
        typer.Option("--folder", help="Let tools read the files under it. May be given more than once."),
    ] = None,
) -> None:
    """Serve the reading and task-starting calls as MCP tools on standard input and output, with the
    permissions of --as or --remote. No tool approves, reviews, confirms rules or administers."""
    if not (terminal.account or remote_folder()):
        raise InvalidInput(
            "NO_ACCOUNT",
            "An assistant gets no account by default, since admin reads the ledger and everyone's tasks.",
            "Make one with `bundwall users add assistant`, then run `bundwall --as assistant mcp`.",
        )
    secret = [folder for folder in (state_folder(), remote_folder()) if folder]
    ToolServer(terminal.new_client, Folders(folders or [], secret)).serve()
