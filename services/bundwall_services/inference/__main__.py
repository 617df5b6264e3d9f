from bundwall.home import models_folder
from bundwall.runtime.node import Node, run_service
from bundwall.v1.inference_pb2_grpc import add_InferenceServicer_to_server
from bundwall.v1.media_pb2_grpc import add_MediaServicer_to_server
from bundwall.v1.models_pb2_grpc import add_ModelsServicer_to_server
from bundwall_services.inference.admission import Admission, memory_for_models
from bundwall_services.inference.dispatch import Dispatch
from bundwall_services.inference.embedded_backend import EmbeddedBackend
from bundwall_services.inference.engine import Backend
from bundwall_services.inference.media_servicer import MediaServicer
from bundwall_services.inference.models_servicer import ModelsServicer
from bundwall_services.inference.registry import MIGRATIONS, Registry
from bundwall_services.inference.router import Router
from bundwall_services.inference.servicer import InferenceServicer
from bundwall_services.inference.vllm_backend import vllm_backend


def assemble(node: Node) -> None:
    store = node.open_store(MIGRATIONS)
    backends: dict[str, Backend] = {"embedded": EmbeddedBackend(models_folder()), "vllm": vllm_backend(node)}
    registry = Registry(backends, store)
    admission = Admission(registry.load, memory_for_models())
    router = Router(registry, admission)
    inference = InferenceServicer(Dispatch(registry, router, admission, node.access, store))
    models = ModelsServicer(registry, router, admission, node.access)
    node.offer(add_InferenceServicer_to_server, inference, to=["workflow", "gateway", "retrieval"])
    node.offer(add_MediaServicer_to_server, MediaServicer(inference, node.settings), to=["gateway"])
    node.offer(add_ModelsServicer_to_server, models, to=["gateway", "workflow"])
    node.when_ready(admission.unload_idle_forever)


if __name__ == "__main__":
    run_service("inference", assemble)
