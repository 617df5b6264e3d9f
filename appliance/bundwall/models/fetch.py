"""Downloads a model's pinned files. This is the only code in the product that uses the network."""

import os
from pathlib import Path

from bundwall.errors import Corrupt, Unavailable
from bundwall.models.manifest import file_sha256
from bundwall.models.model import Model


def fetch(model: Model, name: str, folder: Path) -> None:
    """A file that an interrupted run already fetched is kept."""
    path = folder / name
    if path.exists() and file_sha256(path) == model.source_hashes[name]:
        return
    path.unlink(missing_ok=True)
    _download(model, name, folder)
    if file_sha256(path) != model.source_hashes[name]:
        path.unlink()
        raise Corrupt(
            "DOWNLOAD_CORRUPT",
            f"{name} of {model.repository} does not have its pinned SHA-256, and was discarded.",
            "Try again. If it recurs, something between here and the hub is changing the file.",
        )


def _download(model: Model, name: str, folder: Path) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import get_hf_file_metadata, hf_hub_download, hf_hub_url

    try:
        # Without a network this fails at once, where the download would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(model.repository, name, revision=model.revision), token=False)
        hf_hub_download(model.repository, name, revision=model.revision, local_dir=folder, token=False)
    except Exception as error:
        raise Unavailable(
            "DOWNLOAD_FAILED",
            f"{name} of {model.repository} could not be fetched from the model hub ({type(error).__name__}).",
            "Check the network and try again, or run `bundwall setup` on a connected machine "
            "and copy its models folder here.",
        ) from error
