"""bundwall api-keys"""

from collections.abc import Sequence
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.v1 import api_keys_pb2 as pb
from bundwall.v1.appliance_pb2 import GetStatusRequest

app = terminal.group(help="Issue, list or revoke keys for the OpenAI-compatible API.", no_args_is_help=True)


@app.command()
def issue(
    name: Annotated[str, typer.Argument(help="What it is for, such as editor.")],
    account: Annotated[str, typer.Option(help="The account that it acts as, if not this one.")] = "",
    days: Annotated[
        int | None, typer.Option(min=1, max=365, help="How long it lasts: 90, or 30 for a directory account.")
    ] = None,
    as_json: terminal.Json = False,
) -> None:
    """Make a key, and show it this once. It opens the models, and nothing else."""
    client = terminal.client()
    base_url = f"{client.appliance.GetStatus(GetStatusRequest()).console_url}/v1"
    issued = client.api_keys.IssueApiKey(pb.IssueApiKeyRequest(name=name, account=account, days=days or 0))
    if as_json:
        terminal.print_json(terminal.plain(issued.key) | {"secret": issued.secret, "base_url": base_url})
        return
    _show([issued.key])
    terminal.say("Next: give these to the tool, and ask for the model `auto`. The key is not shown again.")
    terminal.say(f"OPENAI_BASE_URL={base_url}\nOPENAI_API_KEY={issued.secret}")


@app.command("list")
def list_keys(as_json: terminal.Json = False) -> None:
    """List this account's keys or, for an administrator, everyone's."""
    keys = list(terminal.all_pages(terminal.client().api_keys.ListApiKeys, pb.ListApiKeysRequest(), "keys"))
    if as_json:
        terminal.print_json({"keys": keys})
    elif keys:
        _show(keys)
    else:
        terminal.say("No keys. Make one with `bundwall api-keys issue NAME`.")


@app.command()
def revoke(
    key: Annotated[str, typer.Argument(metavar="ID", help="As `api-keys list` shows it.")],
    as_json: terminal.Json = False,
) -> None:
    """Refuse a key from now on. Its open streams end."""
    revoked = terminal.client().api_keys.RevokeApiKey(pb.RevokeApiKeyRequest(id=key))
    if as_json:
        terminal.print_json(revoked)
    else:
        _show([revoked])


def _show(keys: Sequence[pb.ApiKey]) -> None:
    terminal.table(
        ["Id", "For", "Account", "Status", "Expires", "Last used", "Issued by"],
        ((k.id, k.name, k.account, k.status, k.expires[:10], k.last_used or None, k.issued_by) for k in keys),
    )
