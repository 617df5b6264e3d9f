"""Picks models out of those that are known."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from bundwall.errors import NotFound
from bundwall.models.catalogue import DEFAULT_MODELS, SMALL_MODELS
from bundwall.models.manifest import known_models, model_folder
from bundwall.models.model import Model


def named(name: str, among: Iterable[Model]) -> Model:
    """By its name or its repository's, in any case."""
    for model in among:
        if name and name.lower() in (model.name.lower(), model.repository.lower()):
            return model
    raise NotFound(
        "NO_SUCH_MODEL", f"No model is called {name[:100]!r}.", "`bundwall models list` names them."
    )


def expected_models(models: Path) -> list[Model]:
    """Those that are installed, and those that should be."""
    return [
        each for each in known_models(models) if each in SMALL_MODELS or model_folder(models, each).exists()
    ]


def models_to_carry(models: Path, names: Sequence[str]) -> list[Model]:
    """For a bundle: the small set, with the named models or else with the installed defaults."""
    if not names:
        return [each for each in expected_models(models) if each in DEFAULT_MODELS]
    wanted = (*SMALL_MODELS, *(named(name, known_models(models)) for name in names))
    return list({each.name: each for each in wanted}.values())
