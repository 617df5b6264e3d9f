"""The one way by which a job calls a tool. policy/tools.py says which job may call which, and with what."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from bundwall.executions import tool_use
from bundwall.records import canonical_json
from bundwall.runtime.node import Node
from bundwall.v1.executor_pb2 import ExecuteRequest, Execution, RunOutcome
from bundwall.v1.executor_pb2_grpc import ExecutorStub
from bundwall.v1.tool_grants_pb2 import RedeemGrantRequest, ToolUse
from bundwall.v1.tool_grants_pb2_grpc import ToolGrantsStub

T = TypeVar("T")


class ToolGate:
    """A refusal raises, and nothing runs: UNKNOWN_TOOL, TOOL_NOT_ALLOWED, BAD_TOOL_ARGUMENTS,
    PATH_OUTSIDE_WORKSPACE, NOT_PERMITTED, NO_SUCH_RESOURCE or WALL_IN_DOUBT."""

    def __init__(self, node: Node, job: str) -> None:
        self._job = job
        self._grants = ToolGrantsStub(node.channel("policy"))
        self._executor = ExecutorStub(node.channel("executor"))
        self._longest_wait = node.settings.task_seconds

    def call(self, tool: str, arguments: Mapping[str, object], run: Callable[..., T], task: str = "") -> T:
        """For a tool of this service: `run(**arguments)`, once policy has allowed exactly that."""
        use = ToolUse(job=self._job, tool=tool, arguments=canonical_json(dict(arguments)), task=task)
        self._grants.RedeemGrant(RedeemGrantRequest(grant=self._grants.GrantTool(use).grant, use=use))
        return run(**arguments)

    def execute(self, execution: Execution) -> RunOutcome:
        """For run_code, run_tests and run_sql. The executor redeems the grant itself."""
        grant = self._grants.GrantTool(tool_use(execution, self._job)).grant
        request = ExecuteRequest(execution=execution, grant=grant)
        outcome: RunOutcome = self._executor.Execute(request, timeout=self._longest_wait)
        return outcome
