from typing import Any

from bundwall.runtime.node import Node, run_service
from bundwall.v1 import permissions_pb2_grpc, policies_pb2_grpc, policy_pb2_grpc, users_pb2_grpc
from bundwall.v1.sovereignty_pb2_grpc import WallStub
from bundwall.v1.tool_grants_pb2_grpc import add_ToolGrantsServicer_to_server
from bundwall.v1.users_pb2 import User
from bundwall_services.policy import accounts, approvals, collections, groups, policies
from bundwall_services.policy.gate import Gate
from bundwall_services.policy.permissions import PermissionsServicer
from bundwall_services.policy.policies_servicer import PoliciesServicer
from bundwall_services.policy.servicer import ApprovalsServicer, PolicyServicer
from bundwall_services.policy.tool_grants import ToolGrantsServicer
from bundwall_services.policy.users_servicer import GroupsServicer, IdentitiesServicer, UsersServicer

MIGRATIONS = ["".join(part.TABLES for part in (accounts, groups, collections, policies, approvals))]


def assemble(node: Node) -> None:
    store = node.open_store(MIGRATIONS)
    gateway_key = node.credential("gateway.pub")
    shelves = collections.Collections(store)
    teams = groups.Groups(store, shelves)
    people = accounts.Accounts(store, shelves, teams)
    rules = policies.Policies(store, lambda name: accounts.as_principal(people.find(name) or User(name=name)))
    gate = Gate(people, rules.decider, WallStub(node.channel("sovereignty")), gateway_key)
    signatures = approvals.Approvals(store, rules.decider, shelves, gateway_key)
    signing = ApprovalsServicer(gate, signatures, node.flush_outbox)

    node.offer(policy_pb2_grpc.add_PolicyServicer_to_server, PolicyServicer(gate, people, shelves))
    node.offer(policy_pb2_grpc.add_ApprovalsServicer_to_server, signing, to=["workflow"])
    tool_grants = ToolGrantsServicer(gate, shelves, store)
    node.offer(add_ToolGrantsServicer_to_server, tool_grants, to=["workflow", "executor"])
    for_gateway: dict[Any, object] = {
        policy_pb2_grpc.add_IdentitiesServicer_to_server: IdentitiesServicer(people),
        users_pb2_grpc.add_UsersServicer_to_server: UsersServicer(gate, people, shelves),
        users_pb2_grpc.add_GroupsServicer_to_server: GroupsServicer(teams),
        policies_pb2_grpc.add_PoliciesServicer_to_server: PoliciesServicer(rules, people, shelves),
        permissions_pb2_grpc.add_PermissionsServicer_to_server: PermissionsServicer(gate, rules.decider),
    }
    for add, servicer in for_gateway.items():
        node.offer(add, servicer, to=["gateway"])


if __name__ == "__main__":
    run_service("policy", assemble)
