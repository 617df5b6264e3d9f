"""Sandboxes made by a Docker daemon, from the same image and under the same seccomp profile."""

import socket
import struct
import tarfile
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from bundwall.errors import NotReady
from bundwall_services.executor.back_end import (
    NOBODY,
    RUNNER,
    WRITABLE,
    Box,
    image_environment,
    sandbox_failed,
)
from bundwall_services.executor.frames import Frames
from bundwall_services.executor.limits import Limits

REPOSITORY = "bundwall-sandbox"
_STREAM_HEADER = struct.Struct("!c3xI")
_ANSWER_SECONDS = 120


class Docker:
    name = "docker"

    def __init__(self, image: Path, scratch: Path, scratch_on_host: Path, daemon: str) -> None:
        self._image = image
        self._scratch = scratch
        self._scratch_on_host = scratch_on_host
        self._daemon = daemon
        self._importing = threading.Lock()

    def prepare(self) -> None:
        with suppress(NotReady), self._connected() as client:
            client.containers.prune({"label": REPOSITORY, "until": "1h"})  # Left by a crash.

    @contextmanager
    def open(self, limits: Limits) -> Iterator[Box]:
        with self._connected() as client, ExitStack() as removal:
            inputs = Path(removal.enter_context(tempfile.TemporaryDirectory(dir=self._scratch)))
            inputs.chmod(0o755)
            container = client.containers.create(**self._options(limits, inputs))
            removal.callback(container.remove, force=True)
            attached = container.attach_socket(params={"stdin": 1, "stdout": 1, "stream": 1})
            removal.callback(attached._response.close)
            line = removal.enter_context(socket.fromfd(attached.fileno(), socket.AF_UNIX, socket.SOCK_STREAM))
            container.start()

            def passed_limit(ended: bool) -> str:
                """The kernel enforces them. Afterwards, the daemon says whether it killed for memory."""
                if ended:
                    container.wait(timeout=_ANSWER_SECONDS)
                    container.reload()
                return "MEMORY_LIMIT" if container.attrs["State"]["OOMKilled"] else ""

            wrapped = Frames(_STREAM_HEADER)
            yield Box(
                line, inputs, passed_limit, lambda data: b"".join(part for _, part in wrapped.feed(data))
            )

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        image_environment(self._image)
        try:
            import docker
        except ImportError:
            raise NotReady(
                "NO_DOCKER", "The Docker SDK is not installed.", "Run `pip install 'bundwall[docker]'`."
            ) from None
        try:
            client = docker.DockerClient(f"unix://{self._daemon}", timeout=_ANSWER_SECONDS)
        except docker.errors.DockerException:
            raise NotReady(
                "NO_DOCKER",
                f"No Docker daemon answers the executor at {self._daemon}.",
                "Start it and then restart the appliance, or correct docker_socket in settings.toml.",
            ) from None
        try:
            self._import_image(client)
            yield client
        except (docker.errors.DockerException, OSError) as error:
            raise sandbox_failed(f"Docker says: {getattr(error, 'explanation', None) or error}") from None
        finally:
            client.close()

    def _import_image(self, client: Any) -> None:
        with self._importing:
            if client.api.images(f"{REPOSITORY}:{self._image.name}", quiet=True):
                return
            with tempfile.TemporaryFile(dir=self._scratch) as file:
                with tarfile.open(fileobj=file, mode="w", format=tarfile.GNU_FORMAT) as archive:
                    archive.add(self._image, ".")
                file.seek(0)
                client.api.import_image_from_data(file, REPOSITORY, self._image.name)

    def _options(self, limits: Limits, inputs: Path) -> dict[str, Any]:
        profile = (self._image / "sandbox/seccomp.json").read_text(encoding="utf-8")
        disk = f"size={limits.disk_bytes},mode=1777,uid={NOBODY},gid={NOBODY}"
        return {
            "image": f"{REPOSITORY}:{self._image.name}",
            "command": list(RUNNER),
            "environment": image_environment(self._image),
            "labels": [REPOSITORY],
            "user": f"{NOBODY}:{NOBODY}",
            "hostname": "sandbox",
            "stdin_open": True,
            "init": False,
            "network_mode": "none",
            "use_config_proxy": False,
            "read_only": True,
            "cap_drop": ["ALL"],
            "security_opt": ["no-new-privileges", f"seccomp={profile}"],
            "log_config": {"type": "none"},  # Or the daemon would keep the output on disk.
            "tmpfs": dict.fromkeys(WRITABLE, disk),
            "volumes": {str(self._scratch_on_host / inputs.name): {"bind": "/inputs", "mode": "ro"}},
            "shm_size": limits.disk_bytes,
            "mem_limit": limits.memory_bytes,
            "memswap_limit": limits.memory_bytes,
            "nano_cpus": limits.cpus * 10**9,
            "pids_limit": limits.processes,
        }
