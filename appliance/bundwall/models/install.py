"""Installs a model: fetch, check, convert, record. It appears whole or not at all."""

import fcntl
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from bundwall.errors import BundwallError, Corrupt, NotReady, OverLimit
from bundwall.home import models_folder
from bundwall.models.catalogue import DEFAULT_MODELS, SMALL_MODELS
from bundwall.models.fetch import fetch
from bundwall.models.manifest import Manifest, check_installed, model_folder, write_manifest
from bundwall.models.model import Model

Progress = Callable[[str], object]


def ensure_default_models(progress: Progress = lambda step: None, *, small: bool) -> list[Manifest]:
    """Installs those that are missing or damaged. Otherwise it only reads, and needs no network."""
    wanted = SMALL_MODELS if small else DEFAULT_MODELS
    return [ensure_model(models_folder(), model, progress) for model in wanted]


def ensure_model(models: Path, model: Model, progress: Progress) -> Manifest:
    if manifest := _installed(models, model):
        return manifest
    models.mkdir(parents=True, exist_ok=True)
    with (models / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            progress("Waiting for another setup to finish")
            fcntl.flock(lock, fcntl.LOCK_EX)
        return _installed(models, model) or _install(models, model, progress, lock.fileno())


def _installed(models: Path, model: Model) -> Manifest | None:
    try:
        return check_installed(models, model)
    except (NotReady, Corrupt):
        return None


def _install(models: Path, model: Model, progress: Progress, lock: int) -> Manifest:
    scratch = models / f".installing-{model.name}"
    source, converted = scratch / "source", scratch / "converted"
    shutil.rmtree(converted, ignore_errors=True)
    converted.mkdir(parents=True)
    _check_space(scratch, model)
    for name in model.source_hashes:
        progress(f"Fetching {name} of {model.repository}")
        fetch(model, name, source)
    progress(f"Converting {model.name} to 8-bit weights")
    _convert(model, source, converted, lock)
    progress("Recording the hashes")
    manifest = write_manifest(converted, model)
    for path in converted.iterdir():
        with path.open("rb") as file:
            os.fsync(file)
    target = model_folder(models, model)
    shutil.rmtree(target, ignore_errors=True)
    converted.rename(target)
    shutil.rmtree(scratch)
    return manifest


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
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise BundwallError(
            "CONVERSION_FAILED",
            f"{model.name} could not be converted: {cause}.",
            "Check the free memory and disk, and run `bundwall setup` again; the download is kept.",
        )
