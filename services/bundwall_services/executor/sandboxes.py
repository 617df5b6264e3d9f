"""Runs an execution in a fresh sandbox, or says why not. There is no way here to run it anywhere else."""

import mmap
import threading

from bundwall.errors import NotReady, OverLimit
from bundwall.runtime.metrics import QUEUE
from bundwall.settings import Settings
from bundwall.v1.executor_pb2 import Execution, RunOutcome
from bundwall_services.executor.back_end import BackEnd
from bundwall_services.executor.conversation import Transcript, converse
from bundwall_services.executor.inputs import Inputs
from bundwall_services.executor.limits import limits_for
from bundwall_services.executor.verdict import outcome_of


class Sandboxes:
    def __init__(self, back_end: BackEnd, inputs: Inputs, settings: Settings) -> None:
        self._back_end = back_end
        self._inputs = inputs
        self._settings = settings
        self._slots = threading.Semaphore(settings.concurrent_sandboxes)
        self._queued = QUEUE.labels("sandboxes")

    def run(self, execution: Execution, cancelled: threading.Event) -> RunOutcome:
        limits = limits_for(execution.tool, self._settings, execution.seconds)
        if sum(len(content) + mmap.PAGESIZE for content in execution.files.values()) > limits.disk_bytes:
            raise OverLimit(
                "WORKSPACE_TOO_LARGE",
                f"The files do not fit the sandbox's workspace of {self._settings.sandbox_disk_mb} MB.",
                "Leave some out, or raise sandbox_disk_mb in settings.toml.",
            )
        with self._queued.track_inprogress():
            self._slots.acquire()
        try:
            told = Transcript(stopped_by="CANCELLED")
            if not cancelled.is_set():
                with self._back_end.open(limits) as box:
                    self._inputs.provide(execution.inputs, box.inputs)
                    told = converse(box, execution, limits, cancelled)
            outcome = outcome_of(told, execution, limits)
        except NotReady as fault:
            outcome = RunOutcome(status="not_run", exit_code=-1, reason=fault.reason, explanation=str(fault))
        finally:
            self._slots.release()
        outcome.back_end = self._back_end.name
        return outcome
