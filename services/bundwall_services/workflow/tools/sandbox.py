"""The Sandbox RPC: the exec job, which is one tool call and so needs no task."""

from bundwall.runtime.node import Node
from bundwall.v1 import executor_pb2, executor_pb2_grpc
from bundwall_services.workflow.tools.gate import ToolGate


class SandboxServicer(executor_pb2_grpc.SandboxServicer):
    def __init__(self, node: Node) -> None:
        self._gate = ToolGate(node, "exec")

    def RunPython(self, request: executor_pb2.RunPythonRequest, context: object) -> executor_pb2.RunOutcome:
        entry = request.name or "main.py"
        files = {**request.files, entry: request.source}
        return self._gate.execute(executor_pb2.Execution(tool="run_code", entry=entry, files=files))
