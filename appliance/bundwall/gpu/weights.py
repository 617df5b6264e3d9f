"""Fetches a profile's model as its publisher has it, and pins that revision and every file's hash."""

import shutil
from contextlib import suppress
from pathlib import Path

from bundwall.errors import Corrupt, NotReady
from bundwall.files import publish_folder, sole_writer
from bundwall.gpu.profiles import Profile
from bundwall.models.describe import CARD, licence_in
from bundwall.models.fetch import download, fetch, list_repository
from bundwall.models.install import Progress
from bundwall.models.manifest import (
    MANIFEST,
    Manifest,
    check_installed,
    known_models,
    model_folder,
    write_manifest,
)
from bundwall.models.model import Model
from bundwall.records import file_sha256

_WANTED = ("*.safetensors", "*.json", "*.jinja", "*.txt", "LICENSE", CARD)  # No code, and no pickles.


def model_in(folder: Path) -> Model:
    with suppress(OSError, ValueError):
        if model := Manifest.model_validate_json((folder / MANIFEST).read_bytes()).added:
            return model
    raise Corrupt(
        "MODEL_CORRUPT",
        f"The GPU's model is damaged: {folder / MANIFEST} cannot be read.",
        f"Verify the bundle, and copy its models folder over {folder.parent}.",
    )


def ensure_gpu_model(models: Path, profile: Profile, progress: Progress) -> Model:
    """Once pinned, it keeps its revision, also when it has to be fetched again."""
    with sole_writer(models):
        known = (each for each in known_models(models) if each.engine == "vllm")
        pinned = next((each for each in known if each.repository == profile.repository), None)
        if pinned:
            with suppress(NotReady, Corrupt):
                check_installed(models, pinned)
                return _describe(profile, model_folder(models, pinned), pinned.revision, pinned.source_hashes)
        return _install(models, profile, pinned, progress)


def _install(models: Path, profile: Profile, pinned: Model | None, progress: Progress) -> Model:
    revision, names = (pinned.revision, [*pinned.source_hashes]) if pinned else _published(profile.repository)
    scratch = models / f".installing-{revision}"  # Kept after a failure, for the next try.
    for name in names:
        progress(f"Fetching {name} of {profile.repository}")
        if pinned:
            fetch(pinned, name, scratch)
        else:
            download(profile.repository, revision, name, scratch)
    shutil.rmtree(scratch / ".cache", ignore_errors=True)
    progress("Recording the hashes")
    model = _describe(profile, scratch, revision, {name: file_sha256(scratch / name) for name in names})
    shutil.rmtree(model_folder(models, model), ignore_errors=True)
    publish_folder(scratch, model_folder(models, model))
    return model


def _published(repository: str) -> tuple[str, list[str]]:
    revision, files = list_repository(repository)
    plain = (Path(file) for file in files if "/" not in file and file != MANIFEST)
    return revision, sorted(file.name for file in plain if any(map(file.match, _WANTED)))


def _describe(profile: Profile, folder: Path, revision: str, hashes: dict[str, str]) -> Model:
    """Also in the folder's manifest, which so follows a profile that a later release has changed."""
    model = Model(
        name=profile.repository.partition("/")[2],
        revision=revision,
        licence=licence_in(folder / CARD),
        source_hashes=hashes,
        install_bytes=sum((folder / name).stat().st_size for name in hashes),
        engine="vllm",
        added=True,
        **vars(profile),
    )
    with suppress(Corrupt):
        if model_in(folder) == model:
            return model
    (folder / MANIFEST).unlink(missing_ok=True)
    write_manifest(folder, model)
    return model
