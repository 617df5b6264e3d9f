"""Who may use a model now, and which models are in memory.

People go before background work, and among them whoever has the fewest calls in the model.
"""

import itertools
import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from prometheus_client import Gauge

from bundwall.errors import OverLimit
from bundwall.models.model import Model
from bundwall.runtime.calls import cancellation
from bundwall.runtime.metrics import QUEUE
from bundwall_services.inference.engine import Engine

log = logging.getLogger(__name__)
LOADED = Gauge("bundwall_models_loaded", "Models in memory.")
LONGEST_QUEUE = 40  # For each model.
IDLE_SECONDS = 600
_SWEEP_SECONDS = 30
_POLL_SECONDS = 0.05
_SHARE_OF_MEMORY = 0.75  # The rest is for the other services.


def memory_for_models() -> int:
    """Of the machine's memory, or of this service's limit if that is lower."""
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * _SHARE_OF_MEMORY]
    with suppress(OSError):
        group = Path("/sys/fs/cgroup" + Path("/proc/self/cgroup").read_text().strip().rpartition(":")[2])
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):
                limits.append(int((folder / "memory.max").read_text()))
    return int(min(limits))


@dataclass(eq=False)
class _Resident:
    model: Model
    engine: Engine
    calls: list[str] = field(default_factory=list)  # Each one's user.
    last_used: float = field(default_factory=time.monotonic)


@dataclass(order=True)
class _Ticket:
    background: bool
    number: int
    model: Model = field(compare=False)
    user: str = field(compare=False)


class Admission:
    def __init__(self, load: Callable[[Model], Engine], memory_bytes: int) -> None:
        self._load = load
        self.memory_bytes = memory_bytes
        self._changed = threading.Condition()
        self._residents: list[_Resident] = []
        self._waiting: list[_Ticket] = []
        self._numbers = itertools.count()
        LOADED.set_function(lambda: len(self._residents))
        QUEUE.labels("inference").set_function(lambda: len(self._waiting))

    def require_fit(self, model: Model) -> None:
        if _memory(model) > self.memory_bytes:
            raise OverLimit(
                "MODEL_TOO_LARGE",
                f"{model.name} needs {model.memory_bytes / 1e9:.1f} GB of memory, "
                f"and this machine has {self.memory_bytes / 1e9:.1f} GB for models.",
                "Add memory, or use a smaller model.",
            )

    def is_loaded(self, model: Model) -> bool:
        return self._resident(model) is not None

    def has_room(self, model: Model) -> bool:
        """It is loaded, or could be without waiting for another model's calls to end."""
        busy = sum(_memory(each.model) for each in self._residents if each.calls)
        return self.is_loaded(model) or busy + _memory(model) <= self.memory_bytes

    @contextmanager
    def turn(
        self,
        model: Model,
        cancelled: threading.Event,
        *,
        background: bool = False,
        brief: bool = False,
        user: str = "",
    ) -> Iterator[Engine]:
        """A `brief` call is over in milliseconds, so it does not queue for a model that is loaded."""
        with self._changed:
            if not (brief and self.is_loaded(model)):
                self._wait(_Ticket(background, next(self._numbers), model, user), cancelled)
            resident = self._resident(model) or self._bring_in(model)
            resident.calls.append(user)
        try:
            yield resident.engine
        finally:
            with self._changed:
                resident.calls.remove(user)
                resident.last_used = time.monotonic()
                self._changed.notify_all()

    def unload_idle(self, seconds: float) -> None:
        with self._changed:
            for resident in self._idle():
                if time.monotonic() - resident.last_used >= seconds:
                    self._unload(resident)

    def unload_idle_forever(self) -> None:
        while True:
            time.sleep(_SWEEP_SECONDS)
            self.unload_idle(IDLE_SECONDS)

    def _wait(self, ticket: _Ticket, cancelled: threading.Event) -> None:
        self._waiting.append(ticket)
        try:
            while not cancelled.is_set():
                place = self._queue(ticket.model).index(ticket)
                if place >= LONGEST_QUEUE:  # Background work is pushed here by people who come later.
                    raise _queue_full(ticket.model)
                if place == 0 and self._may_start(ticket):
                    return
                self._changed.wait(_POLL_SECONDS)
            raise cancellation()
        finally:
            self._waiting.remove(ticket)
            self._changed.notify_all()

    def _queue(self, model: Model) -> list[_Ticket]:
        inside = resident.calls if (resident := self._resident(model)) else []
        tickets = (each for each in self._waiting if each.model == model)
        return sorted(tickets, key=lambda each: (each.background, inside.count(each.user), each.number))

    def _may_start(self, ticket: _Ticket) -> bool:
        # Else a model that is never idle would keep a larger one out for ever.
        if any(each < ticket and not self.is_loaded(each.model) for each in self._waiting):
            return False
        resident = self._resident(ticket.model)
        if resident is None:
            return self.has_room(ticket.model)
        kept_for_people = ticket.background and ticket.model.concurrency > 1
        return len(resident.calls) + kept_for_people < ticket.model.concurrency

    def _resident(self, model: Model) -> _Resident | None:
        return next((each for each in self._residents if each.model == model and each.engine.alive), None)

    def _idle(self) -> list[_Resident]:
        return sorted((each for each in self._residents if not each.calls), key=lambda each: each.last_used)

    def _bring_in(self, model: Model) -> _Resident:
        for resident in sorted(self._idle(), key=lambda each: each.engine.alive):
            held = sum(_memory(each.model) for each in self._residents)
            if not resident.engine.alive or held + _memory(model) > self.memory_bytes:
                self._unload(resident)
        log.info("loading %s", model.name)
        resident = _Resident(model, self._load(model))
        self._residents = [*self._residents, resident]
        return resident

    def _unload(self, resident: _Resident) -> None:
        resident.engine.close()
        self._residents = [each for each in self._residents if each is not resident]
        log.info("unloaded %s", resident.model.name)


def _memory(model: Model) -> int:
    return model.memory_bytes if model.engine == "embedded" else 0  # vLLM keeps its own.


def _queue_full(model: Model) -> OverLimit:
    error = OverLimit(
        "QUEUE_FULL", f"{LONGEST_QUEUE} calls are already waiting for {model.name}.", "Try again."
    )
    error.retry_seconds = 5
    return error
