"""Kills an appliance's own processes while its clients work."""

import os
import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress

from bundwall import launcher
from bundwall.launcher.locks import supervisor_pid
from bundwall.launcher.probe import serving_pid
from bundwall.topology import SERVICES
from bundwall.v1.sovereignty_pb2 import AcknowledgeIncidentsRequest
from tests.driver import eventually
from tests.launcher.namespaces import alive, family

ALL, SUPERVISOR = "all services", "supervisor"
# By how often each is chosen. Those that write the most have the most to lose.
WRITERS = {"workflow": 20, "policy": 18, "ledger": 18, "artifact": 11, "retrieval": 11}
ANYTHING = WRITERS | {"gateway": 5, "sovereignty": 6, "intake": 2, "inference": 2, "executor": 2}
ANYTHING |= {ALL: 3, SUPERVISOR: 2}
SECONDS = 300


class Killer:
    """A moment is a number of writes to the stores, so it falls among commits however slow the machine."""

    def __init__(self, appliance, work, seed, weights):
        self.victims, self.during = Counter(), Counter()
        self._home, self._work, self._weights = appliance.home, work, weights
        self._random = random.Random(seed)
        self._logs = [self._home.service_state(name) / f"{name}.sqlite-wal" for name in WRITERS]

    def run(self, kills):
        with ThreadPoolExecutor(8) as clients:
            while self.victims.total() < kills:
                steps = {clients.submit(*step): name for name, *step in self._work.next_steps()}
                # A further kill falls in the recovery from the one before.
                while self.victims.total() < kills and self._await_moment(steps):
                    (victim,) = self._random.choices(list(self._weights), list(self._weights.values()))
                    if not self._kill(victim, steps) or self._random.random() > 0.35:
                        break
                for step in steps:
                    step.result()
                self._await_services()

    def _await_moment(self, steps):
        writes, seen = self._random.randint(1, self._random.choice([6, 14, 24])), self._written()
        while writes and wait(steps, timeout=0.002).not_done:
            seen, before = self._written(), seen
            writes -= seen != before
        time.sleep(self._random.choice([0, 0, 0.002, 0.01, 0.05]))
        return not writes

    def _written(self):
        with suppress(FileNotFoundError):
            return [log.stat().st_mtime_ns for log in self._logs]

    def _kill(self, victim, steps):
        """False if no work was in flight any more, or the victim is not back from an earlier kill."""
        supervisor = supervisor_pid(self._home)
        names = {ALL: SERVICES, SUPERVISOR: ()}.get(victim, [victim])
        pids = [serving_pid(self._home, name) for name in names] or [supervisor]
        everything = family(supervisor) if victim == SUPERVISOR else []
        in_flight = [name for step, name in steps.items() if not step.done()]
        if not (in_flight and all(pids)):
            return False
        for pid in pids:
            os.kill(pid, signal.SIGKILL)
        self.victims[victim] += 1
        self.during.update(in_flight)
        print(f"{time.strftime('%X')} kill {self.victims.total()}: {victim}, during {in_flight}", flush=True)
        eventually(lambda: not alive([*pids, *everything]), SECONDS)
        if victim == SUPERVISOR:
            launcher.start(self._home)
            why = AcknowledgeIncidentsRequest(why="The trial killed the supervisor.")
            self._work.call("admin", lambda client: client.sovereignty.AcknowledgeIncidents(why))
        return True

    def _await_services(self):
        eventually(lambda: all(serving_pid(self._home, name) for name in SERVICES), SECONDS)
