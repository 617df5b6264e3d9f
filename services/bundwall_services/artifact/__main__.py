from bundwall.runtime.node import Node, run_service
from bundwall.v1.artifact_pb2_grpc import add_FilesServicer_to_server
from bundwall_services.artifact.files import MIGRATIONS, FileStore
from bundwall_services.artifact.servicer import FilesServicer


def assemble(node: Node) -> None:
    files = FileStore(node.open_store(MIGRATIONS), node.state / "files", node.access.allows)
    node.offer(add_FilesServicer_to_server, FilesServicer(files), to=["workflow", "retrieval"])
    node.when_ready(files.sweep)


if __name__ == "__main__":
    run_service("artifact", assemble)
