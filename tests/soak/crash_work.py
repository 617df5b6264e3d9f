"""The crash trial's clients. Each step ends once it is acknowledged or given up, and notes which."""

import random
import time
from collections import Counter
from dataclasses import dataclass, field

from bundwall.client import Client, Upload
from bundwall.doctor.stores import ask
from bundwall.errors import BundwallError, NotFound, Unavailable
from bundwall.sample import FOLDER
from bundwall.v1 import tasks_pb2
from bundwall.v1.data_pb2 import AddDataRequest, DataTableRequest
from bundwall.v1.documents_pb2 import DocumentRequest

REPORT = (FOLDER / "reports" / "r07.csv").read_text(encoding="utf-8-sig")
SIGNER = "senior-inspection-engineer"
ANSWER = {"points[P01].current_mm": "8.09"}
_PATIENCE_SECONDS = 600


def report(line):
    return Upload(f"trial-{line}.csv", REPORT.replace("7702", str(line)).encode())


def document(word):
    return Upload(f"{word}.txt", f"The {word} pump is overhauled every spring.".encode())


def start(client, line):
    return client.start_inspection(report(line), request_id=f"start {line}", skip_summary=True)


def review(client, task):
    request = tasks_pb2.ReviewInspectionRequest(task=task.id, answers=ANSWER, why="Reread", request_id="r")
    return client.inspections.ReviewInspection(request)


def approve(client, task):
    request = tasks_pb2.ApproveTaskRequest(task=task.id, hashes=task.hashes, request_id="a")
    return client.tasks.ApproveTask(request)


@dataclass
class Acknowledged:
    """What the appliance has promised. Whatever is being removed is in neither `kept` nor `removed`."""

    kept: dict[str, str] = field(default_factory=dict)  # Each document's word, by id.
    removed: dict[str, str] = field(default_factory=dict)
    tables: set[str] = field(default_factory=set)
    removed_tables: set[str] = field(default_factory=set)
    started: set[str] = field(default_factory=set)
    reviewed: set[str] = field(default_factory=set)
    approved: set[str] = field(default_factory=set)
    rejected: set[str] = field(default_factory=set)
    packets: dict[str, bytes] = field(default_factory=dict)


class Work:
    """A client that gets no answer either repeats its request or walks away, as the seed decides."""

    def __init__(self, appliance, seed):
        self.acknowledged = Acknowledged()
        self.errors = Counter()
        self._home = appliance.home
        self._random = random.Random(seed)
        self._waiting = []  # Tasks that wait for a person.

    def next_steps(self):
        """Some that can run at once, each as its name and function."""
        chance, steps = self._random.random, []
        word = "".join(self._random.choices("bcdfghjklmnpqrtvwxz", k=12))
        if chance() < 0.5:
            steps.append(("ingestion", self._add, word, chance() < 0.7))
        if self.acknowledged.kept and chance() < 0.3:
            stored = self._random.choice(list(self.acknowledged.kept))
            steps.append(("deletion", self._remove, stored, chance() < 0.7))
        if chance() < 0.03:
            steps.append(("table", self._add_or_remove_table, word, chance() < 0.7))
        if not self._waiting or chance() < 0.1:
            steps.append(("task", self._start, self._random.randrange(10**5, 10**6), True))
        if self._waiting:
            task = self._waiting.pop(0)
            correct = task.id not in self.acknowledged.reviewed and chance() < 0.2
            step = ("review", self._review) if correct else ("approval", self._approve)
            steps.append((*step, task, correct or chance() < 0.6))
        return steps

    def call(self, account, request, persist=True):
        """None if it was given up."""
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while True:
            try:
                with Client.local(account, self._home) as client:
                    return request(client)
            except FileNotFoundError:  # The sockets are being made anew.
                pass
            except BundwallError as error:
                if not isinstance(error, Unavailable) and error.reason not in ("TIMED_OUT", "WALL_IN_DOUBT"):
                    raise
                self.errors[error.reason] += 1
            if not persist:
                return None
            assert time.monotonic() < give_up, "the appliance never came back"
            time.sleep(0.3)

    def _add(self, word, persist):
        if added := self.call(
            "engineer", lambda client: client.add_document(document(word), "trial"), persist
        ):
            self.acknowledged.kept[added.document.id] = word

    def _remove(self, stored, persist):
        word, request = self.acknowledged.kept.pop(stored), DocumentRequest(name=stored)
        if self._removal(lambda client: client.documents.RemoveDocument(request), persist):
            self.acknowledged.removed[stored] = word

    def _add_or_remove_table(self, word, persist):
        if self.acknowledged.tables:
            request = DataTableRequest(table=self.acknowledged.tables.pop())
            if self._removal(lambda client: client.plant_data.RemoveDataTable(request), persist):
                self.acknowledged.removed_tables.add(request.table)
            return
        file = Upload(f"{word}.csv", f"Unit,Count\n{word},1\nother,2\n".encode())
        if self.call("engineer", lambda c: c.upload(c.plant_data.AddData, AddDataRequest(), file), persist):
            self.acknowledged.tables.add(word)

    def _removal(self, request, persist):
        attempts = []
        try:
            return self.call("engineer", lambda client: attempts.append(1) or request(client), persist)
        except NotFound:
            assert len(attempts) > 1, "it was acknowledged, and then lost"
            return True

    def _start(self, line, persist):
        task = self.call("engineer", lambda client: start(client, line), persist)
        self.acknowledged.started.add(task.id)
        self._follow(task.id)

    def _review(self, task, persist):
        self.call("engineer", lambda client: review(client, task), persist)
        self.acknowledged.reviewed.add(task.id)
        self._follow(task.id)

    def _approve(self, task, persist):
        if answer := self.call(SIGNER, lambda client: approve(client, task), persist):
            assert answer.decided_by == SIGNER
            assert self._is_in_ledger(task.id, "approval.granted"), "acknowledged before it was recorded"
            self.acknowledged.approved.add(task.id)
        elif self._settled(task.id).state == "approval":  # Shown as unsigned, so it must be unsigned.
            request = tasks_pb2.RejectTaskRequest(task=task.id, why="Second thoughts", request_id="n")
            self.call(SIGNER, lambda client: client.tasks.RejectTask(request))
            self.acknowledged.rejected.add(task.id)
        if self._settled(task.id).state == "complete":
            packet = self.call(SIGNER, lambda client: client.download(task.id, "packet.zip"))
            self.acknowledged.packets[task.id] = packet

    def _is_in_ledger(self, task_id, kind):
        entries = "SELECT CAST(body AS TEXT) AS entry FROM entries"
        query = f"{entries} WHERE (entry ->> 'task', entry ->> 'kind') = ('{task_id}', '{kind}')"
        return ask(self._home.service_state("ledger") / "ledger.sqlite", query)

    def _follow(self, task_id):
        if (task := self._settled(task_id)).state != "failed":
            assert task.state == "approval", task.inspection.review
            self._waiting.append(task)

    def _settled(self, task_id):
        def once(client):
            for _ in client.tasks.WatchTask(tasks_pb2.WatchTaskRequest(task=task_id)):
                pass
            return client.tasks.GetTask(tasks_pb2.GetTaskRequest(task=task_id))

        while (task := self.call("engineer", once)).state == "running":
            pass
        return task
