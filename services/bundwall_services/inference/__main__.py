from bundwall.home import models_folder
from bundwall.runtime.node import Node, run_service
from bundwall.v1.inference_pb2_grpc import add_InferenceServicer_to_server
from bundwall.v1.models_pb2_grpc import add_ModelsServicer_to_server
from bundwall_services.inference.registry import Registry
from bundwall_services.inference.servicer import InferenceServicer, ModelsServicer

MIGRATIONS = [""]  # The store holds only the runtime's outbox.


def assemble(node: Node) -> None:
    store = node.open_store(MIGRATIONS)
    registry = Registry(models_folder())
    inference = InferenceServicer(registry, node.access, store)
    node.offer(add_InferenceServicer_to_server, inference, to=["workflow", "gateway"])
    node.offer(add_ModelsServicer_to_server, ModelsServicer(registry, node.access), to=["gateway"])
    node.when_ready(registry.unload_idle_forever)


if __name__ == "__main__":
    run_service("inference", assemble)
