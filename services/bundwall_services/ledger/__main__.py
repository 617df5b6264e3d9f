from bundwall.keys import load_private_key
from bundwall.runtime.node import Node, run_service
from bundwall.v1 import ledger_pb2_grpc
from bundwall_services.ledger.log import Log
from bundwall_services.ledger.rows import MIGRATIONS
from bundwall_services.ledger.servicer import AuditServicer, LedgerServicer, ProofsServicer


def assemble(node: Node) -> None:
    log = Log(node.open_store(MIGRATIONS), load_private_key(node.credential("ledger.key")))
    node.offer(ledger_pb2_grpc.add_LedgerServicer_to_server, LedgerServicer(log))
    node.offer(ledger_pb2_grpc.add_ProofsServicer_to_server, ProofsServicer(log), to=["artifact"])
    node.offer(ledger_pb2_grpc.add_AuditServicer_to_server, AuditServicer(log), to=["gateway"])
    node.is_sound = log.is_sound
    node.when_ready(log.keep_watch)


if __name__ == "__main__":
    run_service("ledger", assemble)
