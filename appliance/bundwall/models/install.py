"""Installs a model: fetch, check, convert, record. It appears whole or not at all."""

import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from bundwall.errors import BundwallError, Corrupt, InvalidInput, NotReady, OverLimit
from bundwall.files import publish_folder, sole_writer
from bundwall.home import models_folder
from bundwall.models.catalogue import DEFAULT_MODELS, SMALL_MODELS
from bundwall.models.convert import REFUSED
from bundwall.models.fetch import fetch
from bundwall.models.manifest import MANIFEST, Manifest, check_installed, model_folder, write_manifest
from bundwall.models.model import Model

Progress = Callable[[str], object]


def ensure_default_models(progress: Progress = lambda step: None, *, small: bool) -> list[Manifest]:
    """Installs those that are missing or damaged. Otherwise it only reads, and needs no network."""
    wanted = SMALL_MODELS if small else DEFAULT_MODELS
    return [ensure_model(models_folder(), model, progress) for model in wanted]


def ensure_model(models: Path, model: Model, progress: Progress, folder: Path | None = None) -> Manifest:
    """From the hub, or from a folder: of the publisher's files, or of the model as installed elsewhere."""
    if manifest := _installed(models, model):
        return manifest
    with sole_writer(models, lambda: progress("Waiting for another setup to finish")) as lock:
        return _installed(models, model) or _install(models, model, progress, lock, folder)


def _installed(models: Path, model: Model) -> Manifest | None:
    try:
        return check_installed(models, model)
    except (NotReady, Corrupt):
        return None


def _install(models: Path, model: Model, progress: Progress, lock: int, folder: Path | None) -> Manifest:
    scratch = models / f".installing-{model.name}"
    converted = model_folder(scratch, model)
    shutil.rmtree(converted, ignore_errors=True)
    converted.mkdir(parents=True)
    try:
        _check_space(scratch, model)
        if folder and (folder / MANIFEST).exists():
            progress(f"Copying {model.name}")
            manifest = _copy(model, folder, converted)
        else:
            source = folder or _fetch_all(model, scratch / "source", progress)
            progress(f"Converting {model.name} to 8-bit weights")
            _convert(model, source, converted, lock)
            progress("Recording the hashes")
            manifest = write_manifest(converted, model)
        _publish(converted, model_folder(models, model))
    finally:
        shutil.rmtree(scratch if folder else converted, ignore_errors=True)  # Downloads stay for another try.
    shutil.rmtree(scratch, ignore_errors=True)
    return manifest


def _fetch_all(model: Model, source: Path, progress: Progress) -> Path:
    for name in model.source_hashes:
        progress(f"Fetching {name} of {model.repository}")
        fetch(model, name, source)
    return source


def _copy(model: Model, folder: Path, converted: Path) -> Manifest:
    """Only what its manifest names: a memory stick gathers other files."""
    names = {MANIFEST, *Manifest.model_validate_json((folder / MANIFEST).read_bytes()).hashes}
    for path in folder.iterdir():
        if path.name in names:
            shutil.copyfile(path, converted / path.name)
    try:
        return check_installed(converted.parent, model)
    except Corrupt as error:
        raise Corrupt(error.reason, error.message, f"Copy it to {folder} again.") from None


def _publish(converted: Path, target: Path) -> None:
    converted.chmod(0o755)  # Whatever the umask, since an installed service runs as another user.
    for path in converted.iterdir():
        path.chmod(0o644)
    shutil.rmtree(target, ignore_errors=True)
    publish_folder(converted, target)


def _check_space(scratch: Path, model: Model) -> None:
    held = sum(path.stat().st_size for path in scratch.rglob("*"))
    if shutil.disk_usage(scratch).free + held < model.install_bytes:
        raise OverLimit(
            "DISK_FULL",
            f"Installing {model.name} needs {model.install_bytes / 1e9:.1f} GB free in {scratch.parent}.",
            "Free some space, or name another folder in BUNDWALL_MODELS.",
        )


def _convert(model: Model, source: Path, converted: Path, lock: int) -> None:
    # The converter holds the lock too, so that one left behind by a killed setup is waited for.
    done = subprocess.run(
        [sys.executable, "-P", "-m", "bundwall.models.convert", source, converted],
        capture_output=True,
        text=True,
        pass_fds=[lock],
    )
    cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
    if done.returncode == REFUSED:
        raise InvalidInput("MODEL_UNSUPPORTED", cause)
    if done.returncode:
        raise BundwallError(
            "CONVERSION_FAILED",
            f"{model.name} could not be converted: {cause}.",
            "Check the free memory and disk, and that no file of the model is missing; then try again.",
        )
