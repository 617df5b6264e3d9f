"""One service's place in the appliance: its settings, state, credentials, peers and sockets."""

import gc
import logging
import os
import signal
import sqlite3
import sys
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import grpc
import prometheus_client
from grpc_health.v1 import health, health_pb2, health_pb2_grpc

from bundwall.errors import BundwallError, Corrupt
from bundwall.files import write_private
from bundwall.memory import trim_forever
from bundwall.runtime.access import Access
from bundwall.runtime.channel import open_channel, socket_address
from bundwall.runtime.interceptor import CallInterceptor, explain
from bundwall.runtime.logs import configure_logging
from bundwall.runtime.outbox import Courier
from bundwall.runtime.storage_faults import DAMAGED, MEND_STORE, STORAGE
from bundwall.runtime.store import Store, is_lost, made_mark
from bundwall.runtime.sweeping import sweep_forever
from bundwall.runtime.tracing import keep_spans, take_spans
from bundwall.runtime.transfer import CHUNK_BYTES
from bundwall.runtime.watchdog import report_ready
from bundwall.settings import load_settings
from bundwall.topology import CALLS, LOCAL, callers_of, socket_path
from bundwall.v1 import runtime_pb2, runtime_pb2_grpc
from bundwall.v1.ledger_pb2_grpc import LedgerStub

log = logging.getLogger(__name__)
T = TypeVar("T")
_THREADS = 128
_GRACE_SECONDS = 1
_SWITCH_SECONDS = 0.001  # Beside long work, a short call waits this long for the GIL after each row it reads.
LARGEST_PUBLIC_MESSAGE = 8 * CHUNK_BYTES


def run_service(name: str, assemble: Callable[["Node"], object]) -> None:
    """The whole of a service's `main`: `assemble` opens its store and offers its servicers."""
    configure_logging(name)
    sys.setswitchinterval(_SWITCH_SECONDS)
    try:
        node = Node(name)
        assemble(node)
        gc.freeze()  # A collection stops every call, so it skips what is there for good.
        node.when_ready(trim_forever)
        node.serve()
    except Exception as error:
        sys.exit(f"{name} cannot start: {explain(error)}")
    os._exit(0)  # Threads may be deep in long work, and all that was acknowledged is already on disk.


class Node:
    """Found from STATE_DIRECTORY and CREDENTIALS_DIRECTORY, as systemd sets them, and from
    BUNDWALL_SOCKETS and BUNDWALL_SETTINGS."""

    def __init__(self, name: str) -> None:
        self.name = STORAGE.service = name
        self.settings = load_settings(Path(os.environ["BUNDWALL_SETTINGS"]))
        self.store: Store | None = None
        # A service with a fault that a restart cannot mend stays up, and says so in its health check.
        self.is_sound: Callable[[], bool] = lambda: True
        if self.settings.otlp_endpoint:
            keep_spans()
        self.sockets = Path(os.environ["BUNDWALL_SOCKETS"])
        self._courier: Courier | None = None
        self._channels: dict[str, grpc.Channel] = {}
        self._when_ready: list[Callable[[], object]] = []
        self._when_stopping: list[Callable[[], object]] = []
        pool = ThreadPoolExecutor(_THREADS)
        self._servers = {caller: _new_server(pool, caller) for caller in callers_of(name)}

    @property
    def state(self) -> Path:
        return Path(os.environ["STATE_DIRECTORY"])

    def credential(self, name: str) -> bytes:
        return Path(os.environ["CREDENTIALS_DIRECTORY"], name).read_bytes()

    def channel(self, callee: str) -> grpc.Channel:
        if callee not in self._channels:
            socket = socket_path(self.sockets, self.name, callee)
            self._channels[callee] = open_channel(socket, callee, patient=True)
        return self._channels[callee]

    def is_serving(self, callee: str, seconds: float) -> bool:
        """Whether it answers in that time, and reports no fault."""
        check = health_pb2_grpc.HealthStub(self.channel(callee)).Check
        try:
            answer = check(health_pb2.HealthCheckRequest(), timeout=seconds)
        except BundwallError:
            return False
        return bool(answer.status == answer.SERVING)

    @cached_property
    def access(self) -> Access:
        return Access(self.channel("policy"))

    def open_store(self, migrations: Sequence[str]) -> Store:
        path = self.state / f"{self.name}.sqlite"
        if is_lost(path):
            raise Corrupt("STORE_DAMAGED", f"{path.name} has been emptied or removed.", MEND_STORE)
        self.store = Store(path, migrations)
        if not made_mark(path).exists():
            write_private(made_mark(path), b"")
        self.when_ready(partial(sweep_forever, self.store.finish_erasing, self.store.erasure_waits))
        if "ledger" in CALLS[self.name]:
            self._courier = Courier(self.store, LedgerStub(self.channel("ledger")))
        return self.store

    def flush_outbox(self) -> None:
        """Returns once all that this service has recorded is in the ledger."""
        if self._courier:
            self._courier.flush()

    def offer(
        self, add: Callable[[T, grpc.Server], object], servicer: T, *, to: Collection[str] | None = None
    ) -> None:
        """Serves it on the sockets of the callers in `to`, or of all callers."""
        for caller in self._servers if to is None else to:
            add(servicer, self._servers[caller])

    def when_ready(self, work: Callable[[], object]) -> None:
        """Runs `work` in a thread once the sockets are open: for warming up, and for loops."""
        self._when_ready.append(work)

    def when_stopping(self, work: Callable[[], object]) -> None:
        self._when_stopping.append(work)

    def serve(self) -> None:
        """Until SIGTERM."""
        stop = threading.Event()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: stop.set())
        self.offer(health_pb2_grpc.add_HealthServicer_to_server, _Health(self))
        if "gateway" in self._servers:
            self.offer(runtime_pb2_grpc.add_RuntimeServicer_to_server, RuntimeServicer(self), to=["gateway"])
        for caller, server in self._servers.items():
            server.add_insecure_port(socket_address(socket_path(self.sockets, caller, self.name)))
            server.start()
        log.info("serving")
        report_ready(self.name, [socket_path(self.sockets, caller, self.name) for caller in self._servers])
        for work in self._when_ready:
            threading.Thread(target=_or_exit, args=(work,), daemon=True).start()
        stop.wait()
        for work in self._when_stopping:
            work()
        for stopped in [server.stop(_GRACE_SECONDS) for server in self._servers.values()]:
            stopped.wait(_GRACE_SECONDS)


def _or_exit(work: Callable[[], object]) -> None:
    """A service whose background work has died must not go on looking healthy."""
    try:
        work()
    except Exception as error:
        reason = explain(error).reason
        log.error("background work failed: %s", reason)
        if reason != "STORE_DAMAGED" or not STORAGE.store_is_damaged:
            os._exit(1)
        STORAGE.halted = True  # A restart would not mend it, so the service stays up to say so.


def _new_server(pool: ThreadPoolExecutor, caller: str) -> grpc.Server:
    largest = LARGEST_PUBLIC_MESSAGE if caller == LOCAL else -1
    options: list[tuple[str, Any]] = [("grpc.max_receive_message_length", largest)]
    return grpc.server(pool, interceptors=[CallInterceptor(caller)], options=options)


class _Health(health.HealthServicer):  # type: ignore[misc]
    def __init__(self, node: Node) -> None:
        super().__init__()
        self._node = node

    def Check(self, request: object, context: object) -> object:
        answer = health_pb2.HealthCheckResponse
        sound = self._node.is_sound() and not STORAGE.store_is_damaged
        self.set("", answer.SERVING if sound else answer.NOT_SERVING)
        return super().Check(request, context)


class RuntimeServicer(runtime_pb2_grpc.RuntimeServicer):
    def __init__(self, node: Node) -> None:
        self._node = node

    def GetMetrics(self, request: runtime_pb2.GetMetricsRequest, context: object) -> runtime_pb2.Metrics:
        try:
            text = prometheus_client.generate_latest()
        except sqlite3.DatabaseError as error:  # Many figures come from the store.
            explain(error)
            text = prometheus_client.generate_latest(DAMAGED)
        return runtime_pb2.Metrics(text=text.decode())

    def TakeSpans(self, request: runtime_pb2.TakeSpansRequest, context: object) -> runtime_pb2.Spans:
        return runtime_pb2.Spans(spans=take_spans())
