"""The Execute RPC: redeem the grant, run, record."""

from prometheus_client import Counter

from bundwall.executions import tool_use
from bundwall.runtime import outbox
from bundwall.runtime.calls import call_ended
from bundwall.runtime.store import Store
from bundwall.v1 import executor_pb2, executor_pb2_grpc
from bundwall.v1.tool_grants_pb2 import RedeemGrantRequest
from bundwall.v1.tool_grants_pb2_grpc import ToolGrantsStub
from bundwall_services.executor.sandboxes import Sandboxes

RUNS = Counter("bundwall_sandbox_runs", "Runs, by how they ended.", ["status", "reason"])
# Without labels, so that it exists at zero: Prometheus cannot see a series rise to its first value.
NOT_RUN = Counter("bundwall_sandbox_not_run", "Runs for which no sandbox could be made.")


class ExecutorServicer(executor_pb2_grpc.ExecutorServicer):
    def __init__(self, grants: ToolGrantsStub, sandboxes: Sandboxes, store: Store) -> None:
        self._grants = grants
        self._sandboxes = sandboxes
        self._store = store

    def Execute(self, request: executor_pb2.ExecuteRequest, context: object) -> executor_pb2.RunOutcome:
        execution = request.execution
        use = self._grants.RedeemGrant(
            RedeemGrantRequest(grant=request.grant, use=tool_use(execution))
        ).use_id
        outcome = self._sandboxes.run(execution, call_ended())
        RUNS.labels(outcome.status, outcome.reason).inc()
        NOT_RUN.inc(outcome.status == "not_run")
        facts = {"status": outcome.status, "reason": outcome.reason, "back_end": outcome.back_end}
        with self._store.transaction() as db:
            outbox.record(db, "sandbox.ran", execution.task, use=use, **facts)
        return outcome
