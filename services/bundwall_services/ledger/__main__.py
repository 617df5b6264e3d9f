from contextlib import suppress

from bundwall.backup.notice import notice_in
from bundwall.errors import Corrupt
from bundwall.keys import load_private_key
from bundwall.runtime.node import Node, run_service
from bundwall.v1 import ledger_pb2_grpc
from bundwall.v1.backups_pb2_grpc import add_BackupsServicer_to_server
from bundwall_services.ledger.backups import Backups
from bundwall_services.ledger.log import Log
from bundwall_services.ledger.rows import MIGRATIONS
from bundwall_services.ledger.servicer import AuditServicer, LedgerServicer, ProofsServicer


def assemble(node: Node) -> None:
    store = node.open_store(MIGRATIONS)
    log = Log(store, load_private_key(node.credential("ledger.key")))
    backups = Backups(store, log)
    with suppress(Corrupt), notice_in(node.state) as restored:  # A damaged ledger starts, to say so.
        if restored:
            backups.enter_restore(restored)
    node.offer(add_BackupsServicer_to_server, backups, to=["gateway"])
    node.offer(ledger_pb2_grpc.add_LedgerServicer_to_server, LedgerServicer(log))
    node.offer(ledger_pb2_grpc.add_ProofsServicer_to_server, ProofsServicer(log), to=["artifact"])
    node.offer(ledger_pb2_grpc.add_AuditServicer_to_server, AuditServicer(log, backups), to=["gateway"])
    node.is_sound = log.is_sound
    node.when_ready(log.keep_watch)


if __name__ == "__main__":
    run_service("ledger", assemble)
