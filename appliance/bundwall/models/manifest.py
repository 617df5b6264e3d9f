"""The record of an installed model, and the checks of its files against that record."""

import hashlib
import json
from dataclasses import asdict, dataclass
from pathlib import Path

from bundwall.errors import Corrupt, NotReady
from bundwall.models.catalogue import Model

MANIFEST = "manifest.json"
FORMAT = 1  # Raise it when the conversion changes, and `setup` converts anew.
_REMEDY = "Run `bundwall setup --verify` on a machine with a network, which installs it again."


@dataclass(frozen=True)
class Manifest:
    format: int
    name: str
    repository: str
    revision: str
    licence: str
    source_hashes: dict[str, str]
    hashes: dict[str, str]
    sizes: dict[str, int]


def model_folder(models: Path, model: Model) -> Path:
    """Named by revision and format, so that two releases can share one models folder."""
    return models / f"{model.name}-{model.revision[:12]}-{FORMAT}"


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def write_manifest(folder: Path, model: Model) -> None:
    files = sorted(folder.iterdir())
    manifest = Manifest(
        format=FORMAT,
        name=model.name,
        repository=model.repository,
        revision=model.revision,
        licence=model.licence,
        source_hashes=model.source_hashes,
        hashes={file.name: file_sha256(file) for file in files},
        sizes={file.name: file.stat().st_size for file in files},
    )
    (folder / MANIFEST).write_text(json.dumps(asdict(manifest), indent=2), encoding="utf-8")


def check_sizes(models: Path, model: Model) -> Manifest:
    """Instant. Finds a file that is missing, added or cut short."""
    folder = model_folder(models, model)
    if not folder.is_dir():
        raise NotReady(
            "MODEL_NOT_INSTALLED", f"The model {model.name} is not installed.", "Run `bundwall setup`."
        )
    try:
        manifest = Manifest(**json.loads((folder / MANIFEST).read_bytes()))
        sizes = {file.name: file.stat().st_size for file in folder.iterdir() if file.name != MANIFEST}
        listed = manifest.hashes.keys() == manifest.sizes.keys()
    except (OSError, ValueError, TypeError, AttributeError) as error:
        raise _corrupt(model, f"its {MANIFEST} cannot be read") from error
    if not listed or (manifest.revision, manifest.source_hashes) != (model.revision, model.source_hashes):
        raise _corrupt(model, f"its {MANIFEST} does not describe the pinned revision")
    for name in sorted(sizes.keys() | manifest.sizes.keys()):
        if sizes.get(name) != manifest.sizes.get(name):
            raise _corrupt(model, f"{name} is missing, added or of another size")
    return manifest


def check_hashes(models: Path, model: Model) -> Manifest:
    """Reads every byte."""
    manifest = check_sizes(models, model)
    for name, digest in manifest.hashes.items():
        if file_sha256(model_folder(models, model) / name) != digest:
            raise _corrupt(model, f"{name} has changed since it was installed")
    return manifest


def _corrupt(model: Model, cause: str) -> Corrupt:
    return Corrupt("MODEL_CORRUPT", f"The model {model.name} is damaged: {cause}.", _REMEDY)
