"""`bundwall setup` and `bundwall models`."""

from typing import Annotated

import typer

from bundwall.cli import terminal
from bundwall.home import models_folder
from bundwall.models import ensure_default_models
from bundwall.settings import MEGABYTE

app = terminal.group(no_args_is_help=True)


def setup(
    small: Annotated[bool, typer.Option("--small", help="Leave out the largest language model.")] = False,
    as_json: terminal.Json = False,
) -> None:
    """Fetch and pin the default models. Run again, it checks them and replaces a damaged one."""
    manifests = ensure_default_models(lambda step: terminal.say(step, stderr=True), small=small)
    if as_json:
        models = [manifest.model_dump() for manifest in manifests]
        terminal.print_json({"folder": str(models_folder()), "models": models})
        return
    for manifest in manifests:
        terminal.say(f"{manifest.name} ({manifest.licence}) is installed in {models_folder()}.")
    terminal.say("Next: bundwall up --sample")


@app.callback()
def _models() -> None:
    """Show the models."""


@app.command("list")
def list_models(as_json: terminal.Json = False) -> None:
    """Show each model and whether it can be used."""
    from bundwall.v1.models_pb2 import ListModelsRequest
    from bundwall.v1.models_pb2_grpc import ModelsStub

    stub = ModelsStub(terminal.connection())
    models = list(terminal.all_pages(stub.ListModels, ListModelsRequest(), "models"))
    if as_json:
        terminal.print_json({"models": [terminal.plain(model) for model in models]})
        return
    terminal.table(
        ["Model", "State", "Revision", "Licence", "Size"],
        (
            [
                model.name,
                "loaded" if model.loaded else "ready" if model.healthy else "unusable",
                model.revision[:12],
                model.licence,
                f"{model.size_bytes // MEGABYTE} MB" if model.size_bytes else None,
            ]
            for model in models
        ),
    )
    for model in models:
        if model.problem:
            terminal.say(model.problem, "yellow")
