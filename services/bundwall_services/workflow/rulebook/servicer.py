"""The Rules RPCs."""

from bundwall.runtime.node import Node
from bundwall.v1 import rules_pb2, rules_pb2_grpc
from bundwall_services.workflow.rulebook.rulebooks import Rulebooks


def offer(node: Node, rulebooks: Rulebooks) -> None:
    node.offer(rules_pb2_grpc.add_RulesServicer_to_server, RulesServicer(rulebooks), to=["gateway"])


class RulesServicer(rules_pb2_grpc.RulesServicer):
    def __init__(self, rulebooks: Rulebooks) -> None:
        self._rulebooks = rulebooks

    def DraftRules(self, request: rules_pb2.DraftRulesRequest, context: object) -> rules_pb2.RulebookView:
        return self._rulebooks.draft()

    def ConfirmRules(self, request: rules_pb2.ConfirmRulesRequest, context: object) -> rules_pb2.RulebookView:
        return self._rulebooks.confirm(request.toml if request.HasField("toml") else None)

    def GetRules(self, request: rules_pb2.GetRulesRequest, context: object) -> rules_pb2.RulebookView:
        return self._rulebooks.show()
