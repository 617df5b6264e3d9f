"""A sandboxed `print` through gRPC, with its grant and ledger entries, beside the Docker SDK."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bundwall.client import Client
from bundwall.settings import Settings
from bundwall.v1.executor_pb2 import RunPythonRequest
from bundwall_services.executor.docker import REPOSITORY, Docker
from bundwall_services.executor.limits import limits_for
from tests.driver import Appliance
from tests.executor import dockerd
from tests.executor.contract import image

SOURCE = "print(6 * 7)"
WARM_UP = 3


def median_ms(title: str, run: Callable[[], str], rounds: int, pause: float = 0) -> float:
    times = []
    for _ in range(WARM_UP + rounds):
        time.sleep(pause)
        started = time.perf_counter()
        assert run() == "42\n"
        times.append((time.perf_counter() - started) * 1000)
    median, p95 = statistics.median(times[WARM_UP:]), statistics.quantiles(times[WARM_UP:], n=20)[-1]
    print(f"{title}: median {median:.1f} ms, 95th percentile {p95:.1f} ms, of {rounds}")
    return median


def through_bundwall(state: Path) -> float:
    appliance, request = Appliance(state), RunPythonRequest(source=SOURCE.encode())
    try:
        appliance.run("up")
        time.sleep(5)  # The services warm up.
        with Client.local(home=appliance.home) as client:

            def run() -> str:
                return client.sandbox.RunPython(request).stdout

            median_ms("Bundwall, 0.1 s apart (target 50 ms)", run, 50, pause=0.1)
            return median_ms("Bundwall, back to back (target 50 ms)", run, 100)
    finally:
        appliance.run("down")


def through_docker(folder: Path) -> float:
    import docker

    with dockerd.dockerd(folder) as socket:
        with Docker(image(), folder, folder, socket).open(limits_for("run_code", Settings())):
            pass  # Which imports the image.
        containers = docker.DockerClient(f"unix://{socket}").containers
        name, command = f"{REPOSITORY}:{image().name}", ["/usr/local/bin/python3", "-c", SOURCE]
        return median_ms(
            "Docker SDK, containers.run",
            lambda: containers.run(name, command, network_mode="none", remove=True).decode(),
            20,
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        ours = through_bundwall(Path(scratch, "state"))
        if dockerd.available():
            print(f"Back to back, {through_docker(Path(scratch)) / ours:.1f}x as fast (target 5x)")
        else:
            print("Docker is skipped: it needs root, and `make .venv/docker`.")


if __name__ == "__main__":
    main()
