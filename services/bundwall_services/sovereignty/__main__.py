import os
from pathlib import Path

from prometheus_client import REGISTRY

from bundwall.launcher.watch_plan import WatchPlan
from bundwall.runtime.node import Node, run_service
from bundwall.v1.sovereignty_pb2_grpc import add_SovereigntyServicer_to_server, add_WallServicer_to_server
from bundwall_services.sovereignty.metrics import WallMetrics
from bundwall_services.sovereignty.monitor import Monitor
from bundwall_services.sovereignty.schema import MIGRATIONS
from bundwall_services.sovereignty.servicer import SovereigntyServicer, WallServicer


def assemble(node: Node) -> None:
    store = node.open_store(MIGRATIONS)
    monitor = Monitor(store, WatchPlan.load(Path(os.environ["BUNDWALL_WATCH"])))
    REGISTRY.register(WallMetrics(store, monitor))
    node.offer(add_SovereigntyServicer_to_server, SovereigntyServicer(monitor), to=["gateway"])
    node.offer(
        add_WallServicer_to_server, WallServicer(monitor, node.flush_outbox), to=["policy", "workflow"]
    )
    node.when_ready(monitor.watch)
    node.when_stopping(monitor.close)


if __name__ == "__main__":
    run_service("sovereignty", assemble)
