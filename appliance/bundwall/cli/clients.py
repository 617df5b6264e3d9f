"""bundwall clients"""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from bundwall import certificates, remote
from bundwall.cli import terminal
from bundwall.errors import InvalidInput, NotReady
from bundwall.files import write_private
from bundwall.v1 import clients_pb2 as pb

app = terminal.group(help="Issue, list or revoke plant systems' certificates.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="What people call the system, such as historian.")]
Account = Annotated[str, typer.Option(help="The account that it acts as.")]
Out = Annotated[Path, typer.Option(help="A new folder, for the client to connect with.")]


@app.command()
def issue(
    name: Name,
    account: Account,
    out: Out,
    days: Annotated[int, typer.Option(min=1, help="How long the certificate lasts.")] = 365,
    csr: Annotated[
        Path | None,
        typer.Option(help="The client's own signing request. Without it, a key is made in --out."),
    ] = None,
    as_json: terminal.Json = False,
) -> None:
    """Make a certificate from the appliance's own authority. The private key never goes to the appliance."""
    listener = _listener()
    _prepare(out, remote.CERTIFICATE if csr else remote.KEY)
    key = certificates.new_key()
    signing_request = _signing_request(csr) if csr else certificates.signing_request(key, "client")
    issued = terminal.client().clients.IssueClient(
        pb.IssueClientRequest(name=name, account=account, days=days, signing_request=signing_request)
    )
    if not csr:
        write_private(out / remote.KEY, certificates.key_pem(key).encode())
    _hand_over(issued, listener, out, as_json)


@app.command()
def enrol(
    name: Name,
    account: Account,
    certificate: Annotated[Path, typer.Option(help="The client's, with any intermediate ones, as PEM.")],
    out: Out,
    as_json: terminal.Json = False,
) -> None:
    """Tie a certificate from the site's authority to an account. Until then it opens nothing."""
    listener = _listener()
    _prepare(out, remote.CERTIFICATE)
    request = pb.EnrolClientRequest(name=name, account=account, certificate=_certificates(certificate))
    _hand_over(terminal.client().clients.EnrolClient(request), listener, out, as_json)


@app.command("list")
def list_clients(as_json: terminal.Json = False) -> None:
    """List the certificates, and say where clients connect."""
    stub = terminal.client().clients
    clients = list(terminal.all_pages(stub.ListClients, pb.ListClientsRequest(), "clients"))
    listener = stub.GetListener(pb.GetListenerRequest())
    if as_json:
        terminal.print_json({"address": listener.address, "clients": clients})
        return
    if clients:
        _show(clients)
    else:
        terminal.say(
            "No clients. Make one with `bundwall clients issue NAME --account ACCOUNT --out FOLDER`."
        )
    terminal.say(_describe(listener))


@app.command()
def revoke(
    client: Annotated[str, typer.Argument(help="Its name, or its id if the name has several.")],
    as_json: terminal.Json = False,
) -> None:
    """Refuse a certificate from now on. Its open streams end."""
    revoked = terminal.client().clients.RevokeClient(pb.RevokeClientRequest(client=client))
    if as_json:
        terminal.print_json(revoked)
    else:
        _show([revoked])


@app.command()
def authority(as_json: terminal.Json = False) -> None:
    """Print the authority that clients and browsers must trust."""
    _print_pem("authority", _listener().authority, as_json)


@app.command()
def request(as_json: terminal.Json = False) -> None:
    """Print a signing request for the server's certificate, to take to the site's authority."""
    _print_pem("signing_request", _listener().signing_request, as_json)


@app.command()
def trust(
    authority: Annotated[Path, typer.Option(help="The site's root certificate, as PEM.")],
    certificate: Annotated[Path, typer.Option(help="The server's, with any intermediate ones, as PEM.")],
    key: Annotated[Path | None, typer.Option(help="Its key, unless it answers `clients request`.")] = None,
    as_json: terminal.Json = False,
) -> None:
    """Serve a certificate from the site's authority, and let that authority's clients be enrolled."""
    site = pb.SiteTrust(authority=_certificates(authority), certificate=_certificates(certificate))
    if key:
        site.private_key = certificates.key_pem(certificates.read_key(_text(key)))
    _set_trust(site, as_json)


@app.command()
def untrust(as_json: terminal.Json = False) -> None:
    """Go back to the appliance's own authority. Every enrolled certificate is revoked."""
    _set_trust(pb.SiteTrust(), as_json)


def _set_trust(site: pb.SiteTrust, as_json: bool) -> None:
    before = _listener()
    listener = terminal.client().clients.SetSiteTrust(site)
    if as_json:
        terminal.print_json(listener)
        return
    terminal.say(_describe(listener))
    if listener.authority != before.authority:
        terminal.say(
            f"Next: put what `bundwall clients authority` prints in each client's {remote.AUTHORITY}."
        )


def _listener() -> pb.Listener:
    listener = terminal.client().clients.GetListener(pb.GetListenerRequest())
    if not listener.address:
        raise NotReady("NOT_LISTENING", _describe(listener))
    return listener


def _describe(listener: pb.Listener) -> str:
    if not listener.address:
        return "Nothing faces the plant. Set plant_address in settings.toml, and start the appliance again."
    renewal = "renews itself" if listener.issuer == "appliance" else "is renewed with `clients trust`"
    return (
        f"Clients connect to {listener.address}. The server's certificate is from the {listener.issuer}'s"
        f" authority, lasts until {listener.expires[:10]} and {renewal}."
    )


def _prepare(out: Path, must_lack: str) -> None:
    """Before the certificate exists, so that a bad folder leaves none that nobody holds."""
    if present := next((name for name in (must_lack, remote.CERTIFICATE) if (out / name).exists()), None):
        raise InvalidInput("FOLDER_IN_USE", f"{out} already holds a {present}.", "Name a new folder.")
    out.mkdir(mode=0o700, parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=out).close()


def _hand_over(client: pb.ClientCertificate, listener: pb.Listener, out: Path, as_json: bool) -> None:
    files = {
        remote.ADDRESS: f"{listener.address}\n",
        remote.AUTHORITY: listener.authority,
        remote.CERTIFICATE: client.certificate,
    }
    for name, text in files.items():
        write_private(out / name, text.encode())
    if as_json:
        terminal.print_json(terminal.plain(client) | {"folder": str(out), "address": listener.address})
        return
    _show([client])
    key = "" if (out / remote.KEY).exists() else f" put its key there as {remote.KEY},"
    terminal.say(f"Next: move {out} to the client,{key} and try `bundwall --remote FOLDER status`.")


def _text(path: Path) -> str:
    return terminal.client().load(path).content.decode(errors="replace")


def _certificates(path: Path) -> str:
    """Only those: a file may hold its private key too."""
    return certificates.pem(*certificates.read_certificates(_text(path), str(path)))


def _signing_request(path: Path) -> str:
    return certificates.pem(certificates.read_signing_request(_text(path), str(path)))


def _print_pem(field: str, text: str, as_json: bool) -> None:
    if as_json:
        terminal.print_json({field: text})
    else:
        print(text, end="")


def _show(clients: Sequence[pb.ClientCertificate]) -> None:
    terminal.table(
        ["Id", "Client", "Account", "Status", "Expires", "Authority", "Added by"],
        ((c.id, c.name, c.account, c.status, c.expires[:10], c.issuer, c.added_by) for c in clients),
    )
