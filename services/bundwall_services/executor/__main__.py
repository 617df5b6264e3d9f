import os
import shutil
from pathlib import Path

from bundwall.runtime.node import Node, run_service
from bundwall.v1.artifact_pb2 import GetFileRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.executor_pb2 import SandboxInput
from bundwall.v1.executor_pb2_grpc import add_ExecutorServicer_to_server
from bundwall.v1.tool_grants_pb2_grpc import ToolGrantsStub
from bundwall_services.executor.back_end import BackEnd
from bundwall_services.executor.bubblewrap import Bubblewrap
from bundwall_services.executor.docker import Docker
from bundwall_services.executor.inputs import Inputs
from bundwall_services.executor.limits import limits_for
from bundwall_services.executor.sandboxes import Sandboxes
from bundwall_services.executor.servicer import ExecutorServicer

MIGRATIONS = [""]  # The store holds only the outbox.


def choose_back_end(node: Node, scratch: Path) -> BackEnd:
    image = Path(os.environ["BUNDWALL_SANDBOX_IMAGE"])
    if node.settings.sandbox == "docker":
        on_host = Path(os.environ.get("BUNDWALL_STATE_ON_HOST", node.state), scratch.name)
        return Docker(image, scratch, on_host, node.settings.docker_socket)
    return Bubblewrap(image, scratch, limits_for("run_code", node.settings).disk_bytes)


def assemble(node: Node) -> None:
    store = node.open_store(MIGRATIONS)
    scratch = node.state / "cache"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir()
    files = FilesStub(node.channel("artifact"))

    def fetch(file: SandboxInput) -> bytes:
        request = GetFileRequest(holder=file.holder, sha256=file.sha256)
        return bytes(files.Get(request, timeout=node.settings.task_seconds).content)

    back_end, inputs = choose_back_end(node, scratch), Inputs(scratch, fetch)
    sandboxes = Sandboxes(back_end, inputs, node.settings)
    servicer = ExecutorServicer(ToolGrantsStub(node.channel("policy")), sandboxes, store)
    node.offer(add_ExecutorServicer_to_server, servicer, to=["workflow"])
    node.when_ready(back_end.prepare)
    node.when_ready(inputs.erase_idle_for_ever)


if __name__ == "__main__":
    run_service("executor", assemble)
