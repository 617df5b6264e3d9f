"""bundwall key"""

import typer

from bundwall.cli import terminal
from bundwall.cli.saving import Out, write_out
from bundwall.cli.terminal import Json
from bundwall.v1 import ledger_pb2 as pb

app = terminal.group()

_ROTATION_SECONDS = 3600


@app.callback(invoke_without_command=True)
def key(context: typer.Context, out: Out = None, as_json: Json = False) -> None:
    """Print the appliance's public key, which `bundwall verify` needs."""
    if context.invoked_subcommand:
        return
    found = terminal.client().audit.GetKey(pb.GetKeyRequest())
    if out or not as_json:
        write_out([found.pem.encode()], out)
    if as_json:
        terminal.print_json(found)
    elif out:
        terminal.say(f"Fingerprint: {found.fingerprint}")


@app.command()
def rotate(as_json: Json = False) -> None:
    """Hand over to a new signing key, and destroy the old one. What it signed still verifies."""
    old = terminal.client().audit.GetKey(pb.GetKeyRequest()).fingerprint
    new = terminal.client().audit.RotateKey(pb.RotateKeyRequest(fingerprint=old), timeout=_ROTATION_SECONDS)
    if as_json:
        terminal.print_json(new)
    else:
        terminal.say(f"Retired {old}\nIn use: {new.fingerprint}")
        terminal.say("Next: make a backup, and give your auditors the file of `bundwall key --out key.pem`.")
