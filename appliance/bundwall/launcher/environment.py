"""The whole of a service's environment. Nothing of the caller's is passed on."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from bundwall.home import models_folder
from bundwall.launcher.requirements import SYSTEM_PATH

STATELESS = ("intake",)
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "OPENVINO_TELEMETRY_OPTOUT": "1",
    "ORT_DISABLE_TELEMETRY": "1",
    "VLLM_HOST_IP": "127.0.0.1",
    "VLLM_NO_USAGE_STATS": "1",
}
OPENVINO_CONSENT = "intel/openvino_telemetry"  # Under HOME. Before 2026.5, only a 0 there turns it off.


@dataclass(frozen=True)
class Places:
    """Where a service finds its things, as it sees them."""

    home: Path
    state: Path
    credentials: Path
    sockets: Path
    settings: Path
    models: Path
    watch: Path


@dataclass(frozen=True)
class Launch:
    command: list[str | Path]
    environment: dict[str, str]
    descriptors: Sequence[int] = ()


def python_command(module: str) -> list[str | Path]:
    return [sys.executable, "-P", "-m", module]


def supervisor_environment() -> dict[str, str]:
    """The caller's, with paths made absolute. Services see each folder on the supervisor's sys.path, so
    PYTHONPATH keeps only those with an install in them, and not, say, the folder that `up` was run from."""
    folders = [
        Path(entry).absolute() for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry
    ]
    signs = ("bundwall*/__init__.py", "*.dist-info")
    installs = [str(folder) for folder in folders if any(any(folder.glob(sign)) for sign in signs)]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(installs), "BUNDWALL_MODELS": str(models_folder())}


def service_environment(service: str, places: Places) -> dict[str, str]:
    values: dict[str, str | Path] = {
        "PATH": SYSTEM_PATH,
        "LANG": "C.UTF-8",
        "HOME": places.home,
        "USER": service,
        "PYTHONPATH": os.pathsep.join(sys.path),  # Also finds an install under the real HOME.
        "PYTHONFAULTHANDLER": "1",
        "GRPC_VERBOSITY": "ERROR",
        # Each would otherwise take memory for every core, and Python uses one at a time.
        "MALLOC_ARENA_MAX": "2",
        "OPENBLAS_NUM_THREADS": "1",
        "CREDENTIALS_DIRECTORY": places.credentials,
        "BUNDWALL_SOCKETS": places.sockets,
        "BUNDWALL_SETTINGS": places.settings,
        **NO_TELEMETRY,
    }
    if service not in STATELESS:
        values |= {"STATE_DIRECTORY": places.state, "XDG_CACHE_HOME": places.state / "cache"}
        values["SQLITE_TMPDIR"] = places.state  # A store is rewritten through there, and /tmp is in memory.
    if service == "inference":
        values["BUNDWALL_MODELS"] = places.models
    if service == "executor":
        from bundwall.sandbox_image import image_folder  # Slow to import, and most commands need none of it.

        values["BUNDWALL_SANDBOX_IMAGE"] = image_folder(places.models)
    if service == "sovereignty":
        values["BUNDWALL_WATCH"] = places.watch / "plan.json"
    return {name: str(value) for name, value in values.items()}
