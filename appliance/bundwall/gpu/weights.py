"""Fetches a profile's model as its publisher has it, and pins that revision and every file's hash."""

import fcntl
import os
import shutil
from contextlib import suppress
from pathlib import Path

from bundwall.errors import Corrupt, NotReady, Unavailable
from bundwall.gpu.profiles import Profile
from bundwall.models.install import Progress
from bundwall.models.manifest import (
    MANIFEST,
    Manifest,
    check_installed,
    file_sha256,
    known_models,
    model_folder,
    write_manifest,
)
from bundwall.models.model import Model

_WANTED = ["*.safetensors", "*.json", "*.jinja", "*.txt", "LICENSE", "README.md"]  # No code, and no pickles.
_SPDX = {"apache-2.0": "Apache-2.0", "mit": "MIT"}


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
    models.mkdir(parents=True, exist_ok=True)
    with (models / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        known = (each for each in known_models(models) if each.engine == "vllm")
        pinned = next((each for each in known if each.repository == profile.repository), None)
        if pinned:
            with suppress(NotReady, Corrupt):
                check_installed(models, pinned)
                return _describe(profile, model_folder(models, pinned), pinned.revision, pinned.source_hashes)
        return _install(models, profile, pinned, progress)


def _install(models: Path, profile: Profile, pinned: Model | None, progress: Progress) -> Model:
    scratch = models / f".installing-{profile.repository.replace('/', '--')}"
    progress(f"Fetching {profile.repository}")
    revision, promised = _download(profile.repository, pinned.revision if pinned else "main", scratch)
    shutil.rmtree(scratch / ".cache", ignore_errors=True)
    progress("Recording the hashes")
    hashes = {file.name: file_sha256(file) for file in sorted(scratch.iterdir())}
    for name, digest in (pinned.source_hashes if pinned else promised).items():
        if hashes.get(name) != digest:
            (scratch / name).unlink(missing_ok=True)
            raise Corrupt(
                "DOWNLOAD_CORRUPT",
                f"{name} of {profile.repository} does not have its SHA-256, and was discarded.",
                "Try again. If it recurs, something between here and the hub is changing the file.",
            )
    model = _describe(profile, scratch, revision, hashes)
    os.sync()
    shutil.rmtree(model_folder(models, model), ignore_errors=True)
    scratch.rename(model_folder(models, model))
    return model


def _download(repository: str, wanted: str, folder: Path) -> tuple[str, dict[str, str]]:
    """The commit, and the hub's SHA-256 of each file of weights."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download

    def ask(name: str, revision: str) -> tuple[str, str]:
        facts = get_hf_file_metadata(hf_hub_url(repository, name, revision=revision), token=False)
        return str(facts.commit_hash), str(facts.etag)

    try:
        commit, _ = ask("config.json", wanted)
        snapshot_download(
            repository,
            revision=commit,
            local_dir=folder,
            allow_patterns=_WANTED,
            ignore_patterns=["*/*", MANIFEST],
            token=False,
        )
        return commit, {file.name: ask(file.name, commit)[1] for file in folder.glob("*.safetensors")}
    except Exception as error:
        raise Unavailable(
            "DOWNLOAD_FAILED",
            f"{repository} could not be fetched from the model hub ({type(error).__name__}).",
            "Check the network and the free disk, and try again; what was fetched is kept.",
        ) from error


def _describe(profile: Profile, folder: Path, revision: str, hashes: dict[str, str]) -> Model:
    """Also in the folder's manifest, which so follows a profile that a later release has changed."""
    from huggingface_hub import metadata_load

    card = metadata_load(folder / "README.md") if "README.md" in hashes else None
    licence = str((card or {}).get("license", "NOASSERTION"))
    model = Model(
        name=profile.repository.partition("/")[2],
        revision=revision,
        licence=_SPDX.get(licence, licence),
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
