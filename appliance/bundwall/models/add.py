"""`models add`: from a pinned model's name, a repository on the hub, or a folder."""

import re
import shutil
from pathlib import Path

from bundwall.errors import Corrupt, InvalidInput, NotFound
from bundwall.gpu.profiles import PROFILES
from bundwall.gpu.weights import ensure_gpu_model
from bundwall.models.catalogue import PINNED_MODELS
from bundwall.models.describe import CARD, describe, is_useful, read_config, source_hashes
from bundwall.models.fetch import download, list_repository
from bundwall.models.install import Progress, ensure_model
from bundwall.models.manifest import MANIFEST, Manifest, known_models, model_folder
from bundwall.models.model import Model

_NAME = re.compile(r"[A-Za-z0-9][\w.-]{0,95}", re.ASCII)
_REPOSITORY = re.compile(f"{_NAME.pattern}/{_NAME.pattern}", re.ASCII)


def add_model(models: Path, source: str, progress: Progress, name: str = "") -> Model:
    """`name` is for a model that is not pinned; by default, that of its repository or folder."""
    if (folder := Path(source).expanduser()).is_dir():
        folder = folder.resolve()
        if (folder / MANIFEST).exists():
            return _install(models, _converted_elsewhere(folder), progress, folder)
        return _add_published(models, folder, progress, name or re.sub(r"\s+", "-", folder.name))
    source = source.removeprefix("https://huggingface.co/").rstrip("/")
    for card, profile in PROFILES.items():
        if source.lower() in (card, profile.repository.lower()):
            return ensure_gpu_model(models, profile, progress)
    for model in PINNED_MODELS:
        if source.lower() in (model.name.lower(), model.repository.lower()):
            return _install(models, model, progress)
    if _REPOSITORY.fullmatch(source):
        return _add_from_hub(models, source, progress, name or source.partition("/")[2])
    raise NotFound(
        "NO_SUCH_MODEL",
        f"{source} is not a folder, or the name of a model.",
        f"Give a folder, PUBLISHER/MODEL on the hub, or one of: {', '.join(m.name for m in PINNED_MODELS)}.",
    )


def _add_from_hub(models: Path, repository: str, progress: Progress, name: str) -> Model:
    _check_name(name)
    revision, files = list_repository(repository)
    scratch = models / f".fetching-{name}-{revision}"  # Kept after a failure, for the next try.
    scratch.mkdir(parents=True, exist_ok=True)
    try:
        if "config.json" in files:
            download(repository, revision, "config.json", scratch)
        read_config(scratch)  # Before gigabytes are fetched.
        for file in files:
            if is_useful(file) or file == CARD:
                progress(f"Fetching {file} of {repository}")
                download(repository, revision, file, scratch)
        model = _add_published(models, scratch, progress, name, repository, revision)
    except InvalidInput:
        shutil.rmtree(scratch)
        raise
    shutil.rmtree(scratch)
    return model


def _add_published(
    models: Path, folder: Path, progress: Progress, name: str, repository: str = "", revision: str = ""
) -> Model:
    read_config(folder)
    progress("Hashing the publisher's files")
    hashes = source_hashes(folder)
    pinned = next((each for each in PINNED_MODELS if each.source_hashes.items() <= hashes.items()), None)
    return _install(models, pinned or describe(folder, hashes, name, repository, revision), progress, folder)


def _converted_elsewhere(folder: Path) -> Model:
    try:
        manifest = Manifest.model_validate_json((folder / MANIFEST).read_bytes())
    except ValueError:
        raise Corrupt(
            "MODEL_CORRUPT", f"{folder / MANIFEST} is not valid.", "Copy the folder again."
        ) from None
    pinned = (
        each for each in PINNED_MODELS if (each.name, each.revision) == (manifest.name, manifest.revision)
    )
    if model := manifest.added or next(pinned, None):
        return model
    raise InvalidInput(
        "MODEL_UNSUPPORTED",
        f"{folder} holds a revision of {manifest.name} that this release does not pin.",
        "Install it with the same release of Bundwall as this one, or give the publisher's own files.",
    )


def _install(models: Path, model: Model, progress: Progress, folder: Path | None = None) -> Model:
    if model.added:
        _check_name(model.name)
        if not re.fullmatch("[0-9a-f]{12,64}", model.revision):  # It is part of a path too.
            raise InvalidInput("MODEL_UNSUPPORTED", f"The revision of {model.name} is not a hash.")
    before = [each for each in known_models(models) if each.name.lower() == model.name.lower()]
    ensure_model(models, model, progress, folder)
    for replaced in {model_folder(models, each) for each in before} - {model_folder(models, model)}:
        shutil.rmtree(replaced)
    return model


def _check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        cause = f"{name!r} cannot be a model's name, which has only letters, digits, dots and dashes."
    elif name.lower() in (model.name.lower() for model in PINNED_MODELS):
        cause = f"{name} is the name of a pinned model, and these are not its pinned files."
    else:
        return
    raise InvalidInput("BAD_MODEL_NAME", cause, "Give it another with --name.")
