"""bundwall bundle."""

from pathlib import Path
from typing import Annotated

import typer

from bundwall.bundle.build import build_bundle
from bundwall.bundle.signing_key import public_key_path, signing_key
from bundwall.cli import terminal
from bundwall.cli.terminal import Json
from bundwall.errors import InvalidInput
from bundwall.gpu.profiles import find_profile
from bundwall.home import models_folder
from bundwall.keys import fingerprint
from bundwall.models.selection import models_to_carry
from bundwall.settings import MEGABYTE


def bundle(
    out: Annotated[Path, typer.Option(dir_okay=False, help="The file to write.")],
    key: Annotated[Path, typer.Option(dir_okay=False, help="The private signing key; made if it is new.")],
    gpu: Annotated[
        str, typer.Option(metavar="PROFILE", help="Add vLLM and the model for a 24gb or 80gb card.")
    ] = "",
    models: Annotated[
        list[str] | None,
        typer.Option("--model", help="Carry the small models and this, not the defaults. May be repeated."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Write one signed file with everything that a disconnected Debian 12 server needs."""
    profile = find_profile(gpu) if gpu else None
    carried = models_to_carry(models_folder(), models or [])
    public = public_key_path(key)
    if out.resolve() in (key.resolve(), public.resolve()):
        raise InvalidInput("BAD_OUT", f"{out} is where the key is kept.", "Give --out another name.")
    is_new = not key.exists()
    signer = signing_key(key)
    if is_new:
        terminal.say(f"Made the signing key {key}. Keep it safe, and off the server.", stderr=True)
    out.parent.mkdir(parents=True, exist_ok=True)
    with terminal.working("Making the bundle") as progress:
        built = build_bundle(out, signer, progress, gpu=profile, carried=carried)
    size, mark = out.stat().st_size, fingerprint(signer.public_key())
    if as_json:
        places = {"bundle": str(out), "public_key": str(public)}
        terminal.print_json({**places, "fingerprint": mark, "size_bytes": size, **vars(built)})
        return
    terminal.say(
        f"Wrote {out}: Bundwall {built.version}, {built.components} components, {size // MEGABYTE} MB."
    )
    terminal.table(
        ("", ""), [("Public key", public), ("Its fingerprint", mark), ("Bundle digest", built.digest)]
    )
    terminal.say("Next: carry the bundle to the server, and send the public key by another way.")
