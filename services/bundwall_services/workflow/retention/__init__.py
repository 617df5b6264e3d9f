"""Erasing on request (eraser.py) and by age (rules.py). kinds.py knows where each kind of record lies."""

from bundwall.runtime.node import Node
from bundwall.runtime.store import Store
from bundwall.runtime.sweeping import sweep_forever
from bundwall.v1 import retention_pb2 as pb
from bundwall.v1 import retention_pb2_grpc
from bundwall_services.workflow.retention.eraser import Eraser
from bundwall_services.workflow.retention.rules import TABLES, Rules
from bundwall_services.workflow.tasks.desk import Desk

__all__ = ["TABLES", "offer"]


class RetentionServicer(retention_pb2_grpc.RetentionServicer):
    def __init__(self, rules: Rules, eraser: Eraser) -> None:
        self._rules = rules
        self._eraser = eraser

    def GetRetention(self, request: pb.GetRetentionRequest, context: object) -> pb.RetentionRules:
        return pb.RetentionRules(rules=self._rules.all())

    def SetRetention(self, request: pb.SetRetentionRequest, context: object) -> pb.RetentionRule:
        return self._rules.set(request.kind, request.days, request.confirmed)

    def EraseRecord(self, request: pb.EraseRecordRequest, context: object) -> pb.KeptRecord:
        self._eraser.on_request(request.kind, request.id, request.with_history)
        return pb.KeptRecord(kind=request.kind, id=request.id)

    def GetQuotations(self, request: pb.GetQuotationsRequest, context: object) -> pb.Quotations:
        return pb.Quotations(records=self._eraser.quoting(request.sha256))


def offer(node: Node, store: Store, desk: Desk) -> None:
    eraser = Eraser(store, node.access, desk.files.holders)
    rules = Rules(store, node.access, eraser, node.channel("retrieval"))
    node.offer(retention_pb2_grpc.add_RetentionServicer_to_server, RetentionServicer(rules, eraser))
    node.when_ready(lambda: sweep_forever(rules.apply))
