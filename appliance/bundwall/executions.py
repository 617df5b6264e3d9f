"""What a grant for the sandbox is bound to. The workflow asks with it, and the executor checks with it."""

from bundwall.records import canonical_json, sha256
from bundwall.v1.executor_pb2 import Execution
from bundwall.v1.tool_grants_pb2 import ToolUse


def tool_use(execution: Execution, job: str = "") -> ToolUse:
    arguments = {
        "entry": execution.entry,
        "files": {path: sha256(content) for path, content in execution.files.items()},
        "inputs": {
            name: {"holder": file.holder, "sha256": file.sha256} for name, file in execution.inputs.items()
        },
        "seconds": execution.seconds,
    }
    return ToolUse(job=job, tool=execution.tool, arguments=canonical_json(arguments), task=execution.task)
