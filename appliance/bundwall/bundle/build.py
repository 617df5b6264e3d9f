"""Gathers a bundle's parts and signs them."""

import json
import os
import platform
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from bundwall.bundle import debs, wheels
from bundwall.bundle.archive import RELEASE, Content, write_bundle
from bundwall.bundle.components import Component, component_list, licence_texts, merged
from bundwall.bundle.tools import run_tool
from bundwall.errors import NotReady
from bundwall.files import sole_writer
from bundwall.gpu.places import VLLM
from bundwall.gpu.profiles import DEBIAN_PACKAGES, REQUIREMENTS, Profile
from bundwall.gpu.weights import ensure_gpu_model
from bundwall.home import models_folder
from bundwall.models.catalogue import SMALL_MODELS
from bundwall.models.install import Progress
from bundwall.models.manifest import check_installed, model_folder
from bundwall.models.model import Model

BOOTSTRAP = Path(__file__).with_name("bootstrap.sh")
_COMMON_LICENCES = Path("/usr/share/common-licenses")


@dataclass(frozen=True)
class Built:
    version: str
    digest: str
    components: int


def build_bundle(
    out: Path,
    key: Ed25519PrivateKey,
    progress: Progress = lambda step: None,
    wheel: Path | None = None,
    gpu: Profile | None = None,
    carried: Sequence[Model] = SMALL_MODELS,
) -> Built:
    """`wheel` is the release of Bundwall to carry; by default, the one that is running."""
    _check_machine()
    progress("Checking the models")
    models = [_describe_model(model) for model in carried]
    gpu_model = gpu and ensure_gpu_model(models_folder(), gpu, progress)
    wanted = (*debs.PACKAGES, *(DEBIAN_PACKAGES if gpu else ()))
    cache = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "bundwall/downloads").expanduser().resolve()
    with sole_writer(cache), tempfile.TemporaryDirectory() as scratch:
        progress("Gathering the wheels")
        wheel = wheel or wheels.own_wheel(Path(scratch))
        product = wheels.describe_wheel(wheel)
        libraries = [wheels.describe_wheel(path) for path in wheels.dependency_wheels(wheel, cache / "pip")]
        if gpu_model:
            progress("Gathering vLLM's wheels")
            models.append(_describe_model(gpu_model))
            libraries += [
                wheels.describe_wheel(path, VLLM) for path in wheels.listed_wheels(REQUIREMENTS, cache / VLLM)
            ]
        progress("Gathering the Debian packages")
        packages, index = debs.repository(debs.fetch_debs(cache / "apt", wanted), cache / "apt")
        progress("Signing and writing")
        parts = merged([*libraries, *packages, *models])
        release = {
            "version": product.version,
            "architecture": run_tool("ask dpkg", "dpkg", "--print-architecture").strip(),
            "packages": wanted,
            "gpu_model": model_folder(models_folder(), gpu_model).name if gpu_model else "",
        }
        members: dict[str, Content] = {
            BOOTSTRAP.name: BOOTSTRAP,
            RELEASE: json.dumps(release, indent=1).encode(),
            "components.cdx.json": component_list(product, parts),
            "LICENCES.txt": licence_texts([product, *parts]),
            "debs/Packages": index,
            **{name: path for part in (product, *parts) for name, path in part.files.items()},
        }
        return Built(product.version, write_bundle(out, members, key), len(parts))


def _check_machine() -> None:
    """pip and apt choose for the system that they run on."""
    system = platform.freedesktop_os_release()
    if system.get("VERSION_CODENAME") != "bookworm" or sys.version_info[:2] != (3, 11):
        raise NotReady(
            "WRONG_BUILD_MACHINE",
            f"A bundle is made on what the server runs, Debian 12 with Python 3.11, and this is"
            f" {system['PRETTY_NAME']} with Python {platform.python_version()}.",
            "Make it in a Debian 12 container or virtual machine.",
        )


def _describe_model(model: Model) -> Component:
    check_installed(models_folder(), model)
    folder = model_folder(models_folder(), model)
    licence = _COMMON_LICENCES / model.licence
    return Component(
        kind="machine-learning-model",
        name=model.name,
        version=model.revision,
        purl=f"pkg:huggingface/{model.repository}@{model.revision}",
        licences=[model.licence],
        licence_text=licence.read_text(encoding="utf-8") if licence.exists() else "",
        files={f"models/{folder.name}/{file.name}": file for file in sorted(folder.iterdir())},
    )
