"""Many people at work through the gateway, while documents are added as fast as `docs add` adds them.

`python -m bench.load [SECONDS [PEOPLE]]`. Each person pauses for 1 to 5 s between actions, whose shares
are in _load_people.py. tests/soak/test_load.py holds the same run to its limits.
"""

import statistics
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import partial
from random import Random

import httpx

from bench._load_people import SHARES, Person
from bench._made_up import manual
from bench._processes import cpu_ms, descriptors, megabytes, service_pids
from bundwall.cli.adding import AT_ONCE
from bundwall.client import Client, Upload
from bundwall.errors import OverLimit
from bundwall.sample import FOLDER, optical_line
from bundwall.v1.data_pb2 import AddDataRequest, DataTableRequest
from bundwall.v1.users_pb2 import User
from tests.driver import Appliance, running

PAUSE_SECONDS = (1.0, 5.0)
BULK = "add_document"
_SAMPLES = 40  # Of memory and descriptors, in a run of any length.


@dataclass
class Results:
    milliseconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))  # By action.
    held_back: list[str] = field(default_factory=list)  # Refused, and told when to try again.
    errors: list[str] = field(default_factory=list)
    megabytes: list[float] = field(default_factory=list)
    descriptors: list[int] = field(default_factory=list)
    cores: float = 0

    @property
    def calls(self) -> int:
        return sum(map(len, self.milliseconds.values())) + len(self.held_back) + len(self.errors)

    def attempt(self, name: str, action: Callable[[], object]) -> None:
        started = time.perf_counter()
        try:
            action()
        except Exception as error:
            (self.held_back if _is_back_pressure(error) else self.errors).append(f"{name}: {error!r}")
        else:
            self.milliseconds[name].append((time.perf_counter() - started) * 1000)

    def __str__(self) -> str:
        lines = [f"{'Action':16}{'Done':>7}{'Median ms':>11}{'p95 ms':>9}{'Slowest':>9}"]
        for name, times in sorted(self.milliseconds.items()):
            median, p95 = statistics.median(times), sorted(times)[int(0.95 * len(times))]
            target = "  (target: p95 under 250)" * (name == "search")
            lines.append(f"{name:16}{len(times):7}{median:11.0f}{p95:9.0f}{max(times):9.0f}{target}")
        lines.append(
            f"{self.calls} calls, {len(self.held_back)} held back (target 1 %), {len(self.errors)} errors; "
            f"the services kept {self.cores:.1f} cores busy"
        )
        lines += [
            f"  {count} x {what}" for what, count in Counter(self.held_back + self.errors).most_common(5)
        ]
        for title, series in ("MB", self.megabytes), ("Descriptors", self.descriptors):
            lines.append(f"{title}, by quarter of the run: {', '.join(f'{q:.0f}' for q in quarters(series))}")
        return "\n".join(lines)


def quarters(series: list[float] | list[int]) -> list[float]:
    """Medians, since workers and sandboxes come and go."""
    size = len(series) // 4
    return [statistics.median(series[at * size : (at + 1) * size]) for at in range(4)]


def _is_back_pressure(error: Exception) -> bool:
    if isinstance(error, httpx.HTTPStatusError):
        return error.response.status_code == httpx.codes.TOO_MANY_REQUESTS
    return isinstance(error, OverLimit) and error.retry_seconds is not None


def bulk_file(chance: Random) -> Upload:
    """Three in four are manuals of 3 to 30 kB; the rest are a PDF, made new by a comment at its end."""
    name = f"bulk-{chance.getrandbits(48):x}"
    if chance.random() < 0.75:
        return Upload(f"{name}.md", manual(chance, chance.randint(6, 60)))
    return Upload(f"{name}.pdf", (FOLDER / "reports/r15.pdf").read_bytes() + f"%{name}\n".encode())


@contextmanager
def _people(appliance: Appliance, admin: Client, collection: str, count: int) -> Iterator[list[Person]]:
    admin.add_document(bulk_file(Random(0)), collection)
    production = Upload("production.csv", optical_line.tables(date.today())["production.csv"])
    table = admin.upload(admin.plant_data.AddData, AddDataRequest(collection=collection), production).table
    people = []
    for number in range(count):
        user = User(name=f"{collection}-{number}", roles=["engineer"], collections=[collection])
        admin.users.CreateUser(user)
        admin.save_credential(user.name, appliance.home)
        people.append(Person(appliance, user.name, collection, table.name, number))
    try:
        yield people
    finally:
        admin.plant_data.RemoveDataTable(DataTableRequest(table=table.name))
        for person in people:
            person.leave()


def run(
    appliance: Appliance,
    collection: str,
    seconds: float,
    count: int,
    pause: tuple[float, float] = PAUSE_SECONDS,
) -> Results:
    """On an appliance with the sample plant. All that it adds goes into this new collection."""
    results, over, pids = Results(), threading.Event(), service_pids(appliance)

    def work(person: Person) -> None:
        while not over.wait(person.chance.uniform(*pause)):
            [action] = person.chance.choices(list(SHARES), list(SHARES.values()))
            results.attempt(action.__name__, partial(action, person))

    def ingest(chance: Random) -> None:
        while not over.is_set():
            results.attempt(BULK, partial(admin.add_document, bulk_file(chance), collection))

    with Client.local(home=appliance.home) as admin, _people(appliance, admin, collection, count) as people:
        for action in SHARES:  # Each once, so that the models are loaded.
            action(people[0])
        threads = [threading.Thread(target=work, args=[person]) for person in people]
        threads += [threading.Thread(target=ingest, args=[Random(1 + each)]) for each in range(AT_ONCE)]
        started, spent = time.monotonic(), cpu_ms(pids)
        for thread in threads:
            thread.start()
        try:
            for sample in range(1, _SAMPLES + 1):
                time.sleep(max(0, started + seconds * sample / _SAMPLES - time.monotonic()))
                results.megabytes.append(megabytes(pids))
                results.descriptors.append(descriptors(pids))
            results.cores = (cpu_ms(pids) - spent) / 1000 / (time.monotonic() - started)
        finally:
            over.set()
            for thread in threads:
                thread.join()
    return results


def main(seconds: int = 60, people: int = 50) -> None:
    with tempfile.TemporaryDirectory() as state, running(state, "--sample") as appliance:
        print(f"{people} people for {seconds} s, during a bulk ingest", flush=True)
        print(run(appliance, "load", seconds, people))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
