import os
from dataclasses import replace
from pathlib import Path

from prometheus_client import REGISTRY

from bundwall.backup.notice import notice_in
from bundwall.installer.record import Installation
from bundwall.launcher.watch_plan import WatchPlan
from bundwall.runtime.node import Node, run_service
from bundwall.runtime.systemd import under_systemd
from bundwall.v1.sovereignty_pb2_grpc import add_SovereigntyServicer_to_server, add_WallServicer_to_server
from bundwall_services.sovereignty.metrics import WallMetrics
from bundwall_services.sovereignty.monitor import Monitor
from bundwall_services.sovereignty.privileges import keep_only_net_admin
from bundwall_services.sovereignty.readings import Gauge
from bundwall_services.sovereignty.restores import resume_after
from bundwall_services.sovereignty.schema import MIGRATIONS
from bundwall_services.sovereignty.servicer import SovereigntyServicer, WallServicer


def assemble(node: Node, plan: WatchPlan, gauges: list[Gauge]) -> None:
    store = node.open_store(MIGRATIONS)
    with notice_in(node.state) as restored:
        if restored:
            resume_after(restored, store)
    if node.settings.sandbox == "docker":
        docker = "Docker, which runs the sandboxes, and whose socket makes the executor as good as root"
        plan = replace(plan, not_watched=[*plan.not_watched, docker])
    monitor = Monitor(store, plan, gauges, Installation.load() if under_systemd() else None)
    REGISTRY.register(WallMetrics(store, monitor))
    node.offer(add_SovereigntyServicer_to_server, SovereigntyServicer(monitor), to=["gateway"])
    node.offer(
        add_WallServicer_to_server, WallServicer(monitor, node.flush_outbox), to=["policy", "workflow"]
    )
    node.when_ready(monitor.watch)
    node.when_stopping(monitor.close)


def main() -> None:
    # Before gRPC starts any thread, since each thread has capabilities of its own.
    plan = WatchPlan.load(Path(os.environ["BUNDWALL_WATCH"]))
    gauges = [Gauge(ruleset, plan) for ruleset in plan.rulesets]
    keep_only_net_admin()
    run_service("sovereignty", lambda node: assemble(node, plan, gauges))


if __name__ == "__main__":
    main()
