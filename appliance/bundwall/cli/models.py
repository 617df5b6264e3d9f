"""`bundwall setup` and `bundwall models`."""

import os
from collections.abc import Iterable
from dataclasses import asdict
from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.errors import Denied
from bundwall.home import models_folder, refuse_remote
from bundwall.models.add import add_model
from bundwall.models.catalogue import DEFAULT_MODELS
from bundwall.models.install import ensure_default_models
from bundwall.models.model import CAPABILITIES
from bundwall.runtime.paging import LARGEST_PAGE
from bundwall.sandbox_image import ensure_image
from bundwall.settings import MEGABYTE
from bundwall.v1.models_pb2 import ListModelsRequest, ModelRoute, UseModelRequest

_HASHING_SECONDS = 600

app = terminal.group(no_args_is_help=True)


def setup(
    small: Annotated[bool, typer.Option("--small", help="Leave out the largest language model.")] = False,
    as_json: terminal.Json = False,
) -> None:
    """Fetch and pin the default models. Run again, it checks them and replaces a damaged one."""
    manifests = ensure_default_models(terminal.tell, small=small)
    ensure_image(models_folder(), terminal.tell)
    if as_json:
        models = [manifest.model_dump() for manifest in manifests]
        terminal.print_json({"folder": str(models_folder()), "models": models})
        return
    for manifest in manifests:
        terminal.say(f"{manifest.name} ({manifest.licence}) is installed in {models_folder()}.")
    terminal.say("Next: bundwall up --sample")


@app.callback()
def _models() -> None:
    """Show, add or choose models."""


@app.command("list")
def list_models(as_json: terminal.Json = False) -> None:
    """Show each model, whether it can be used, and which one answers each kind of call."""
    request = ListModelsRequest(page_size=LARGEST_PAGE)
    listed = terminal.client().models.ListModels(request, timeout=_HASHING_SECONDS)
    if as_json:
        terminal.print_json(listed)
        return
    terminal.table(
        ["Model", "For", "State", "Engine", "Revision", "Licence", "Size"],
        (
            [
                model.name,
                ", ".join(model.capabilities),
                "unusable" if not model.healthy else "loaded" if model.loaded else "ready",
                model.engine,
                model.revision[:12],
                model.licence,
                f"{model.size_bytes // MEGABYTE} MB" if model.size_bytes else None,
            ]
            for model in listed.models
        ),
    )
    for model in listed.models:
        if model.problem:
            terminal.say(model.problem, "yellow")
    terminal.say()
    _show_routes(listed.routes)
    if listed.available:
        terminal.say()
    for offer in listed.available:
        terminal.say(f"Optional, for {' and '.join(offer.capabilities)}: {offer.command}", "dim")


@app.command()
def add(
    source: Annotated[str, typer.Argument(help="An optional model's name, a name on the hub, or a folder.")],
    name: Annotated[str, typer.Option(help="What to call it, if not after its repository or folder.")] = "",
    as_json: terminal.Json = False,
) -> None:
    """Install a model. A folder needs no network. A running appliance finds it at once."""
    refuse_remote()
    folder = models_folder()
    if folder.exists() and not os.access(folder, os.W_OK):
        raise Denied("NOT_PERMITTED", f"This user cannot write to {folder}.", "Run the command with sudo.")
    model = add_model(folder, source, terminal.tell, name)
    if as_json:
        terminal.print_json(asdict(model))
        return
    terminal.say(f"{model.name} ({model.licence}) is installed, for {' and '.join(model.capabilities)}.")
    if model.engine == "vllm":
        terminal.say(f"It is pinned at {model.revision}. Next: `bundwall bundle --gpu`, which carries it.")
    elif model not in DEFAULT_MODELS:
        terminal.say(f"If another model already does that, switch with: bundwall models use {model.name}")


@app.command()
def use(
    model: Annotated[str, typer.Argument(help="A model's name, or `auto` to let the router pick again.")],
    capabilities: Annotated[
        list[str] | None,
        typer.Option("--for", help=f"Only for this, of {', '.join(CAPABILITIES)}. May be repeated."),
    ] = None,
    as_json: terminal.Json = False,
) -> None:
    """Choose a model. While the choice stands, no other takes its place."""
    request = UseModelRequest(model="" if model == "auto" else model, capabilities=capabilities)
    used = terminal.client().models.UseModel(request, timeout=_HASHING_SECONDS)
    if as_json:
        terminal.print_json(used)
    else:
        _show_routes(used.routes)


def _show_routes(routes: Iterable[ModelRoute]) -> None:
    rows = (
        [each.capability, each.model or None, each.reason] for each in routes if each.model or each.chosen
    )
    terminal.table(["For", "Answered by", "Why"], rows)
