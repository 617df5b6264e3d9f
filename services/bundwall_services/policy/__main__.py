from bundwall.runtime.node import Node, run_service
from bundwall.v1.permissions_pb2_grpc import add_PermissionsServicer_to_server
from bundwall.v1.policy_pb2_grpc import add_ApprovalsServicer_to_server, add_PolicyServicer_to_server
from bundwall.v1.sovereignty_pb2_grpc import WallStub
from bundwall.v1.users_pb2_grpc import add_UsersServicer_to_server
from bundwall_services.policy import accounts, approvals
from bundwall_services.policy.decisions import Decider
from bundwall_services.policy.gate import Gate
from bundwall_services.policy.permissions import PermissionsServicer
from bundwall_services.policy.servicer import ApprovalsServicer, PolicyServicer, UsersServicer

MIGRATIONS = [accounts.TABLES + approvals.TABLES]


def assemble(node: Node) -> None:
    store = node.open_store(MIGRATIONS)
    gateway_key = node.credential("gateway.pub")
    people, decider = accounts.Accounts(store), Decider()
    gate = Gate(people, decider, WallStub(node.channel("sovereignty")), gateway_key)
    signing = ApprovalsServicer(gate, approvals.Approvals(store, decider, gateway_key), node.flush_outbox)
    node.offer(add_PolicyServicer_to_server, PolicyServicer(gate, people))
    node.offer(add_ApprovalsServicer_to_server, signing, to=["workflow"])
    node.offer(add_PermissionsServicer_to_server, PermissionsServicer(gate, decider), to=["gateway"])
    node.offer(add_UsersServicer_to_server, UsersServicer(gate, people), to=["gateway"])


if __name__ == "__main__":
    run_service("policy", assemble)
