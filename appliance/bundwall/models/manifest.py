"""The record of an installed model, and the check of its files against that record."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from bundwall.errors import Corrupt, NotReady
from bundwall.models.catalogue import PINNED_MODELS, SMALL_MODELS
from bundwall.models.model import Model
from bundwall.records import file_sha256

MANIFEST = "manifest.json"
FORMAT = 1  # Raise it when the conversion changes, and `setup` converts anew.


class Manifest(BaseModel):
    name: str
    repository: str
    revision: str
    licence: str
    source_hashes: dict[str, str]  # Of the publisher's files.
    hashes: dict[str, str]  # Of the files converted from those.
    size_bytes: int
    added: Model | None = None  # All that is known of a model that the release does not pin.


def model_folder(models: Path, model: Model) -> Path:
    """Named by revision and format, so that two releases can share one models folder."""
    return models / f"{model.name}-{model.revision[:12]}-{FORMAT}"


def known_models(models: Path) -> list[Model]:
    """The pinned ones, installed or not, and those that were added."""
    known = {model.name: model for model in PINNED_MODELS}
    for path in sorted(models.glob(f"[!.]*/{MANIFEST}")):
        with suppress(OSError, ValueError):
            model = Manifest.model_validate_json(path.read_bytes()).added
            if model and model_folder(models, model) == path.parent:
                known.setdefault(model.name, model)
    return list(known.values())


def write_manifest(folder: Path, model: Model) -> Manifest:
    files = sorted(folder.iterdir())
    manifest = Manifest(
        name=model.name,
        repository=model.repository,
        revision=model.revision,
        licence=model.licence,
        source_hashes=model.source_hashes,
        hashes={file.name: file_sha256(file) for file in files},
        size_bytes=sum(file.stat().st_size for file in files),
        added=model if model.added else None,
    )
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=2), encoding="utf-8")
    return manifest


def read_manifest(models: Path, model: Model) -> Manifest:
    folder = model_folder(models, model)
    if not folder.is_dir():
        raise NotReady(
            "MODEL_NOT_INSTALLED",
            f"The model {model.name} is not installed.",
            f"Run `{install_command(model)}`.",
        )
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except OSError as error:
        raise _corrupt(model, f"its {MANIFEST} cannot be read ({error.strerror})") from error
    except ValueError as error:
        raise _corrupt(model, f"its {MANIFEST} is not valid") from error
    pinned = (model.name, model.revision, model.source_hashes)
    if (manifest.name, manifest.revision, manifest.source_hashes) != pinned:
        raise _corrupt(model, f"its {MANIFEST} does not describe the pinned revision")
    return manifest


def check_installed(models: Path, model: Model) -> Manifest:
    """Hashes every file. An added file is a fault too, since the engine would read a settings file."""
    manifest = read_manifest(models, model)
    try:
        files = model_folder(models, model).iterdir()
        hashes = {file.name: file_sha256(file) for file in files if file.name != MANIFEST}
    except OSError as error:
        raise _corrupt(model, f"its files cannot be read ({error.strerror})") from error
    for name in sorted(hashes.keys() | manifest.hashes.keys()):
        if hashes.get(name) != manifest.hashes.get(name):
            raise _corrupt(model, f"{name} was changed, added or removed")
    return manifest


def install_command(model: Model) -> str:
    if model in SMALL_MODELS:
        return "bundwall setup"
    return f"bundwall models add {model.repository or 'FOLDER' if model.added else model.name}"


def _corrupt(model: Model, cause: str) -> Corrupt:
    return Corrupt(
        "MODEL_CORRUPT",
        f"The model {model.name} is damaged: {cause}.",
        f"Run `{install_command(model)}`, which installs it again.",
    )
