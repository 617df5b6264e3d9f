"""Runs tasks step by step, storing each finished step, within limits of time, repairs and concurrency."""

import logging
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from weakref import WeakValueDictionary

from prometheus_client import Counter, Histogram

from bundwall.errors import BundwallError, NotReady, TimedOut, Unavailable
from bundwall.runtime.calls import Call, current_call, serving
from bundwall.runtime.interceptor import explain
from bundwall.runtime.metrics import BUCKETS, QUEUE
from bundwall.runtime.tracing import span
from bundwall.settings import Settings
from bundwall_services.workflow.tasks.job import WAITING, Failure, Step, Task
from bundwall_services.workflow.tasks.records import NEWEST, TaskRecords
from bundwall_services.workflow.tasks.repeats import Change, claim

log = logging.getLogger(__name__)
STEP_SECONDS = Histogram("bundwall_step_seconds", "Time to finish a step.", ["kind", "step"], buckets=BUCKETS)
REPAIRS = Counter("bundwall_step_repairs", "Steps run again after a service failed.", ["kind", "step"])
QUEUED = QUEUE.labels("tasks")
MOST_REPAIRS = 3
_PATIENCE_SECONDS = 25
_OUTAGE_PAUSE_SECONDS = 5
_FOR_AN_ADMINISTRATOR = ("DISK_FULL", "LEDGER_DAMAGED", "STORE_DAMAGED")  # No repeat mends these.


@dataclass
class _Control:
    """Whoever holds the lock may change the task. A step's result is kept only if not `cancelled`."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    cancelled: bool = False
    calls: list[Callable[[], object]] = field(default_factory=list)

    def on_cancel(self, stop_call: Callable[[], object]) -> None:
        self.calls.append(stop_call)
        if self.cancelled:
            stop_call()


class Runner:
    """`has_outage` says whether some service is down for longer than a restart takes."""

    def __init__(
        self, records: TaskRecords, settings: Settings, has_outage: Callable[[], bool] = bool
    ) -> None:
        self._has_outage = has_outage
        self._records = records
        self._seconds = settings.task_seconds
        self._workers = ThreadPoolExecutor(settings.concurrent_tasks, "task")
        self._controls: WeakValueDictionary[str, _Control] = WeakValueDictionary()
        self._registry = threading.Lock()

    def start(self, task: Task[Any], request: str | None) -> None:
        task.go_to(self._records.jobs[task.header.job].steps[0].name)
        self._records.save(task, request)
        self._queue(task.header.id)

    def resume_interrupted(self) -> None:
        for header in self._records.running():
            self._queue(header.id, interrupted=True)

    @contextmanager
    def changing(self, task_id: str, request: Change) -> Iterator[Task[Any]]:
        """A task that waits for a person. Changes are stored, and run on, unless the block raises."""
        self._let_settle(task_id)
        control = self._control(task_id)
        with control.lock:
            task = self._records.load(task_id)
            claim(task.header, request)
            if task.header.state not in WAITING:
                raise _cannot_change(task)
            try:
                yield task
                self._records.save(task)
            finally:  # The block may have stored it as running before it raised.
                if (stored := self._records.header(task_id)) and stored.state == "running":
                    self._queue(task_id)

    def cancel(self, task_id: str, request: Change) -> None:
        control = self._control(task_id)
        with control.lock:
            task = self._records.load(task_id)
            claim(task.header, request)
            if task.header.state not in ("running", *WAITING) or task.header.is_decided:
                raise _cannot_change(task)
            task.enter("cancelled")
            self._records.save(task)
            control.cancelled = True
        for stop_call in control.calls:
            stop_call()

    def _let_settle(self, task_id: str) -> None:
        give_up = time.monotonic() + _PATIENCE_SECONDS
        while self._records.events(task_id, NEWEST, 1)[1] and time.monotonic() < give_up:
            pass

    def _control(self, task_id: str) -> _Control:
        with self._registry:
            return self._controls.setdefault(task_id, _Control())

    def _queue(self, task_id: str, interrupted: bool = False) -> None:
        QUEUED.inc()
        self._workers.submit(self._run, task_id, interrupted)

    def _run(self, task_id: str, interrupted: bool) -> None:
        QUEUED.dec()
        control, told = self._control(task_id), ""
        while True:
            try:
                if self._records.header(task_id):  # It may have been cancelled and erased while it queued.
                    self._run_steps(task_id, control, interrupted)
                return
            except Exception as cause:
                # An outage. The task is safe as it last stood, and its time starts anew.
                error = explain(cause)
                log.warning("task %s waits: %s", task_id, error.reason)
                if error.reason != told:
                    self._tell_of_outage(task_id, control, error)
                told, interrupted = error.reason, False
                time.sleep(_OUTAGE_PAUSE_SECONDS)

    def _tell_of_outage(self, task_id: str, control: _Control, error: BundwallError) -> None:
        with suppress(sqlite3.Error), control.lock:
            if not control.cancelled:
                task = self._records.load(task_id)
                task.tell("note", f"{error.message} The task waits, and goes on once that is mended.")
                self._records.save(task)

    def _run_steps(self, task_id: str, control: _Control, interrupted: bool) -> None:
        task = self._records.load(task_id)
        call = Call(
            assertion=task.header.assertion.encode(),
            trace=task.header.trace,
            span=task.header.span,
            deadline=None if task.header.is_decided else time.monotonic() + self._seconds,
            on_end=control.on_cancel,
        )
        with serving(call):
            while task.header.state == "running" and not control.cancelled:
                if interrupted:  # Counted before the step runs again, in case it is what kills the service.
                    task.header.interruptions += 1
                    interrupted = False
                else:
                    task = self._take_step(task, control)
                with control.lock:
                    if not control.cancelled:
                        self._records.save(task)

    def _take_step(self, task: Task[Any], control: _Control) -> Task[Any]:
        job = self._records.jobs[task.header.job]
        step = next(step for step in job.steps if step.name == task.header.step)
        repairs = 0
        while True:
            try:
                self._check_limits(task, step)
                log.info("task %s takes step %s", task.header.id, step.name)
                with (
                    span(f"{job.name}/{step.name}", **{"bundwall.task": task.header.id}),
                    STEP_SECONDS.labels(job.name, step.name).time(),
                ):
                    outcome = step.run(task)
            except Exception as cause:
                error = explain(cause)
                task = self._records.load(task.header.id)  # Drops what the step left half done.
                if not control.cancelled and self._must_wait(error, task, repairs):
                    raise error from None
                repairs += 1
                if control.cancelled or not _is_passing(error) or repairs > MOST_REPAIRS:
                    log.info("task %s failed: %s", task.header.id, error.reason)
                    task.header.failure = Failure.of(error)
                    task.enter("failed")
                    return task
                REPAIRS.labels(job.name, step.name).inc()
                time.sleep(repairs / 4)
            else:
                if outcome == "again":
                    task.header.interruptions = 0
                    task.enter("running")  # So that watchers look again.
                elif outcome is None and (following := job.step_after(step.name)):
                    task.go_to(following)
                else:
                    task.enter(outcome or "complete")
                return task

    def _must_wait(self, error: BundwallError, task: Task[Any], repairs: int) -> bool:
        """An outage fails no task. Nor does any fault that can be mended, once it would cost a signature."""
        if error.reason in _FOR_AN_ADMINISTRATOR:
            return True
        if task.header.is_decided:
            return error.reason == "FILE_CHANGED" or (_is_passing(error) and repairs == MOST_REPAIRS)
        if error.reason not in ("TIMED_OUT", "SERVICE_UNAVAILABLE"):
            return False
        with serving(replace(current_call(), deadline=None)):  # The task's own time may have run out.
            return self._has_outage()

    def _check_limits(self, task: Task[Any], step: Step[Any]) -> None:
        deadline = current_call().deadline
        if deadline is None:
            return
        if task.header.interruptions > MOST_REPAIRS:
            raise BundwallError(
                "INTERRUPTED",
                f"The appliance stopped again and again during the {step.name} step.",
                "Run `bundwall doctor`, check the free memory, and start the task again.",
            )
        if time.monotonic() > deadline:
            raise TimedOut(
                "TASK_TIMED_OUT",
                f"The task ran past its limit of {self._seconds} s.",
                "Raise task_seconds in settings.toml.",
            )


def _is_passing(error: BundwallError) -> bool:
    return isinstance(error, Unavailable) or error.reason == "TIMED_OUT"


def _cannot_change(task: Task[Any]) -> NotReady:
    header = task.header
    if header.state == "running" and not header.is_decided:
        return NotReady(
            "TASK_RUNNING", f"Task {header.id} is still running.", f"Try `bundwall tasks watch {header.id}`."
        )
    state = "approved" if header.state in ("running", "complete") and header.is_decided else header.state
    return NotReady(
        "TASK_ENDED", f"Task {header.id} is {state} and cannot change.", "Start a new task instead."
    )
