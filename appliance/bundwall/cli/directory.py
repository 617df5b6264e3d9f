"""bundwall users directory"""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.cli.terminal import Json
from bundwall.cli.typed_input import read_secret, read_text
from bundwall.v1.sessions_pb2 import DirectorySettings, GetDirectoryRequest

app = terminal.group(help="Let people sign in through the plant's LDAP directory.", no_args_is_help=True)


@app.command("set")
def set_directory(
    url: Annotated[str, typer.Argument(help="ldaps://HOST[:PORT], or ldap://HOST[:PORT] for StartTLS.")],
    base: Annotated[str, typer.Option(help="The DN under which people and groups are found.")],
    ca: Annotated[
        Path | None, typer.Option(help="The authority that signed the server's certificate.")
    ] = None,
    address: Annotated[str, typer.Option(help="The server's IP address, if HOST is a name.")] = "",
    bind_dn: Annotated[str, typer.Option(help="The account that the appliance searches with.")] = "",
    bind_password_file: Annotated[Path | None, typer.Option(help="Its secret. Otherwise asked for.")] = None,
    name_attribute: Annotated[str, typer.Option(help="sAMAccountName for Active Directory.")] = "uid",
    as_json: Json = False,
) -> None:
    """Try a directory and, if it answers, use it."""
    secret = (bind_dn or bind_password_file) and read_secret(
        bind_password_file, "--bind-password-file", f"Secret of {bind_dn}"
    )
    settings = DirectorySettings(
        url=url,
        address=address,
        ca_pem=read_text(ca) if ca else "",
        base_dn=base,
        bind_dn=bind_dn,
        bind_password=secret or "",
        name_attribute=name_attribute,
    )
    _show(terminal.client().directory.SetDirectory(settings), as_json)
    if not as_json:
        terminal.say(
            "Next: `bundwall users group add NAME --role ROLE --directory-group DN` lets its members in."
        )


@app.command()
def show(as_json: Json = False) -> None:
    """Show the directory in use."""
    _show(terminal.client().directory.GetDirectory(GetDirectoryRequest()), as_json)


@app.command()
def off(as_json: Json = False) -> None:
    """Stop using the directory, and forget its secret. Its people's sessions end."""
    _show(terminal.client().directory.SetDirectory(DirectorySettings()), as_json)


def _show(settings: DirectorySettings, as_json: bool) -> None:
    if as_json:
        terminal.print_json(
            {key: value for key, value in terminal.plain(settings).items() if key != "bind_password"}
        )
    elif settings.url:
        rows = {
            "Directory": f"{settings.url}, at {settings.address}",
            "Connection": "TLS, checked against the site's authority"
            if settings.ca_pem
            else "plain, on loopback",
            "Base": settings.base_dn,
            "Searches as": settings.bind_dn or "anonymous",
            "Name attribute": settings.name_attribute,
        }
        terminal.table(["", ""], rows.items())
    else:
        terminal.say("No directory is in use: only local accounts sign in.")
