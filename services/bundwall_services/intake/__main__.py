from bundwall.runtime.node import Node, run_service
from bundwall.v1 import intake_pb2_grpc
from bundwall_services.intake.parsers import Parsers
from bundwall_services.intake.servicer import IntakeServicer


def assemble(node: Node) -> None:
    parsers = Parsers(node.settings)
    node.offer(
        intake_pb2_grpc.add_IntakeServicer_to_server, IntakeServicer(parsers, node.settings.task_seconds)
    )
    node.when_ready(parsers.warm_up)
    node.when_stopping(parsers.close)


if __name__ == "__main__":
    run_service("intake", assemble)
