import os

from bundwall.runtime.node import Node, run_service
from bundwall.runtime.sweeping import sweep_forever
from bundwall.v1.artifact_pb2_grpc import add_FilesServicer_to_server
from bundwall.v1.packets_pb2_grpc import add_PacketsServicer_to_server
from bundwall.v1.rendering_pb2_grpc import add_RendererServicer_to_server
from bundwall.v1.templates_pb2_grpc import add_TemplatesServicer_to_server
from bundwall_services.artifact import templates
from bundwall_services.artifact.files import TABLES, FileStore
from bundwall_services.artifact.packets import PacketsServicer
from bundwall_services.artifact.servicer import FilesServicer, RendererServicer
from bundwall_services.artifact.warm_up import warm_up

MIGRATIONS = [";".join([TABLES, templates.TABLES])]


def assemble(node: Node) -> None:
    os.environ["MPLCONFIGDIR"] = str(node.state / "fonts")  # Where matplotlib may keep its font list.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Charts need no pool of threads, nor its memory.
    store = node.open_store(MIGRATIONS)
    site_templates = templates.Templates(store, node.access, node.settings)
    files = FileStore(store, node.state / "files", node.access.allows)
    node.offer(add_FilesServicer_to_server, FilesServicer(files), to=["workflow", "retrieval", "executor"])
    node.offer(add_RendererServicer_to_server, RendererServicer(files, site_templates), to=["workflow"])
    node.offer(add_PacketsServicer_to_server, PacketsServicer(node, files), to=["workflow"])
    node.offer(add_TemplatesServicer_to_server, site_templates, to=["gateway"])
    node.when_ready(lambda: sweep_forever(files.sweep, files.sweep_is_due))
    node.when_ready(warm_up)


if __name__ == "__main__":
    run_service("artifact", assemble)
