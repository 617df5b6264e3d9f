"""What the gateway adds to a call: the same request sent straight to its service, and through the gateway."""

import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bundwall.assertions import sign_assertion
from bundwall.client import Client
from bundwall.keys import load_private_key
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.channel import open_channel
from bundwall.sample import FOLDER
from bundwall.topology import socket_path
from bundwall.v1.tasks_pb2 import GetTaskRequest
from bundwall.v1.users_pb2 import GetUserRequest
from tests.driver import Appliance

ROUNDS, WARM_UP = 1000, 100
ACCOUNT = "engineer"


def milliseconds(ways: dict[str, Client], call: Callable[[Client], object]) -> dict[str, list[float]]:
    """The ways take turns, so that other load on the machine falls on all alike."""
    times: dict[str, list[float]] = {name: [] for name in ways}
    for _ in range(WARM_UP + ROUNDS):
        for name, client in ways.items():
            started = time.perf_counter()
            call(client)
            times[name].append((time.perf_counter() - started) * 1000)
    return {name: each[WARM_UP:] for name, each in times.items()}


def report(title: str, times: dict[str, list[float]]) -> None:
    direct = times.pop("direct")
    print(f"{title}: {statistics.median(direct):.2f} ms straight to its service")
    for name, each in times.items():
        added = [through - straight for through, straight in zip(each, direct, strict=True)]
        median, p95 = statistics.median(added), statistics.quantiles(added, n=20)[-1]
        print(f"  {name} adds (target 2 ms): median {median:.2f} ms, 95th percentile {p95:.2f} ms")


def measure(appliance: Appliance, folder: Path) -> None:
    home = appliance.home
    appliance.run("clients", "issue", "bench", "--account", ACCOUNT, "--out", folder)
    local = Client.local(ACCOUNT, home)
    task = local.follow(local.start_inspection(FOLDER / "reports" / "r07.csv", skip_summary=True).id)
    calls: dict[str, tuple[str, Callable[[Client], object]]] = {
        "GetUser": ("policy", lambda client: client.users.GetUser(GetUserRequest())),
        "GetTask": ("workflow", lambda client: client.tasks.GetTask(GetTaskRequest(task=task.id))),
    }
    through = {"the local socket": local, "mutual TLS": Client.remote(folder)}
    key = load_private_key((home.keys / "gateway.key").read_bytes())
    with serving(Call(assertion=sign_assertion(key, {"user": ACCOUNT}))):  # As the gateway would vouch.
        for title, (service, call) in calls.items():
            direct = open_channel(socket_path(home.sockets, "gateway", service), service, patient=False)
            report(title, milliseconds({"direct": Client(direct), **through}, call))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        appliance = Appliance(scratch)
        appliance.home.settings.write_text('plant_address = "127.0.0.1"\ncalls_per_minute = 1_000_000\n')
        try:
            appliance.run("up", "--sample")
            measure(appliance, Path(scratch, "client"))
        finally:
            appliance.run("down")


if __name__ == "__main__":
    main()
