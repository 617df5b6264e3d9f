"""Downloads a model's files. This is the only code in the product that uses the network."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from bundwall.errors import Corrupt, NotFound, Unavailable
from bundwall.models.model import Model
from bundwall.records import file_sha256


def fetch(model: Model, name: str, folder: Path) -> None:
    """A file that an interrupted run already fetched is kept."""
    path = folder / name
    if path.exists() and file_sha256(path) == model.source_hashes[name]:
        return
    path.unlink(missing_ok=True)
    download(model.repository, model.revision, name, folder)
    if file_sha256(path) != model.source_hashes[name]:
        path.unlink()
        raise Corrupt(
            "DOWNLOAD_CORRUPT",
            f"{name} of {model.repository} does not have its pinned SHA-256, and was discarded.",
            "Try again. If it recurs, something between here and the hub is changing the file.",
        )


def download(repository: str, revision: str, name: str, folder: Path) -> None:
    with _hub(f"{name} of {repository}") as hub:
        # Without a network this fails at once, where the download would retry for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(repository, name, revision=revision), token=False)
        hub.hf_hub_download(repository, name, revision=revision, local_dir=folder, token=False)


def list_repository(repository: str) -> tuple[str, list[str]]:
    """Its newest revision, and the files in that."""
    with _hub(repository) as hub:
        found = hub.model_info(repository, token=False, timeout=30)
    return found.sha, [file.rfilename for file in found.siblings]


@contextmanager
def _hub(wanted: str) -> Iterator[ModuleType]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import huggingface_hub

    try:
        yield huggingface_hub
    except Exception as error:
        if getattr(getattr(error, "response", None), "status_code", None) in (401, 403, 404):
            raise NotFound(
                "NOT_ON_THE_HUB",
                f"The model hub has no {wanted}, or does not give it without an account.",
                "Check the name, or download the model yourself and run `bundwall models add FOLDER`.",
            ) from error
        raise Unavailable(
            "DOWNLOAD_FAILED",
            f"{wanted} could not be fetched from the model hub ({type(error).__name__}).",
            "Check the network and try again, or install it on a connected machine, copy its folder here "
            "and run `bundwall models add FOLDER`.",
        ) from error
