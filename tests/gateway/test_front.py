import grpc
import pytest

from bundwall.api import all_services
from bundwall.assertions import sign_assertion
from bundwall.errors import BundwallError, Denied, Unauthenticated
from bundwall.keys import load_private_key
from bundwall.runtime.calls import Call, serving
from bundwall.runtime.channel import open_channel
from bundwall.topology import LOCAL, socket_path
from bundwall.v1 import ledger_pb2, ledger_pb2_grpc, runtime_pb2, runtime_pb2_grpc, users_pb2, users_pb2_grpc
from bundwall_services.gateway.routes import ANYONE, ROUTES
from bundwall_services.policy.cedar import ACTIONS

INTERNAL = {
    "Approvals", "Excerpts", "Files", "Inference", "Intake", "Ledger", "Outlines", "Packets", "Policy",
    "Identities", "Procedures", "Proofs", "Renderer", "Runtime", "Wall", "Executor", "ToolGrants",
    "DocumentExpiry",
}  # fmt: skip


def _channel(appliance, caller, callee, **options):
    return open_channel(socket_path(appliance.home.sockets, caller, callee), callee, patient=False, **options)


def test_every_public_rpc_has_a_route_and_no_other_does():
    public = {
        f"{name}/{method.name}"
        for name, service in all_services().items()
        for method in service.methods
        if name not in INTERNAL
    }
    assert set(ROUTES) == public
    assert {route.action for route in ROUTES.values()} <= {*ACTIONS, ANYONE}
    assert {name for name, route in ROUTES.items() if route.action == ANYONE} == {
        "Sessions/SignIn",
        "Sessions/RedeemLink",
    }


@pytest.mark.parametrize(
    ("headers", "reason"), [([], "NO_CREDENTIAL"), ([("authorization", "Bearer guess")], "BAD_CREDENTIAL")]
)
def test_a_call_needs_a_credential(appliance, headers, reason):
    users = users_pb2_grpc.UsersStub(_channel(appliance, LOCAL, "gateway", headers=headers))
    with pytest.raises(Unauthenticated) as refused:
        users.GetUser(users_pb2.GetUserRequest())
    assert refused.value.reason == reason


def test_a_caller_cannot_bring_their_own_assertion(appliance):
    key = load_private_key((appliance.home.keys / "gateway.key").read_bytes())
    users = users_pb2_grpc.UsersStub(appliance.channel("viewer"))
    with serving(Call(assertion=sign_assertion(key, {"user": "admin"}))):
        assert users.GetUser(users_pb2.GetUserRequest()).name == "viewer"
        with pytest.raises(Denied):
            users.ListUsers(users_pb2.ListUsersRequest())


def test_policy_believes_only_the_gateways_key(appliance):
    other_key = load_private_key((appliance.home.keys / "ledger.key").read_bytes())
    users = users_pb2_grpc.UsersStub(_channel(appliance, "gateway", "policy"))
    with (
        serving(Call(assertion=sign_assertion(other_key, {"user": "admin"}))),
        pytest.raises(Unauthenticated),
    ):
        users.GetUser(users_pb2.GetUserRequest())


def test_an_internal_rpc_is_not_reachable(appliance):
    with pytest.raises(BundwallError) as refused:
        ledger_pb2_grpc.LedgerStub(appliance.channel()).Append(ledger_pb2.AppendRequest())
    assert refused.value.reason == grpc.StatusCode.UNIMPLEMENTED.name


def test_a_running_service_gives_its_metrics(appliance):
    runtime = runtime_pb2_grpc.RuntimeStub(_channel(appliance, "gateway", "policy"))
    assert (
        'bundwall_calls_total{method="Policy/Authorize"'
        in runtime.GetMetrics(runtime_pb2.GetMetricsRequest()).text
    )


def test_an_account_from_creation_to_disabling(appliance):
    appliance.run("users", "add", "night-shift", "--role", "engineer", "--post", "Shift Lead")
    assert appliance.json("tasks", "list", "--state", "rejected", account="night-shift")["tasks"] is not None
    assert "lacks the permission" in appliance.refusal("users", "list", account="night-shift")
    saved = appliance.home.credential("night-shift")
    assert saved.stat().st_mode & 0o077 == 0
    old = appliance.channel("night-shift")
    appliance.run("users", "credential", "night-shift")
    with pytest.raises(Unauthenticated):
        users_pb2_grpc.UsersStub(old).GetUser(users_pb2.GetUserRequest())
    appliance.run("users", "set", "night-shift", "--disable")
    assert "disabled" in appliance.refusal("tasks", "list", account="night-shift")
    assert "holds no post" in appliance.refusal("users", "set", "admin", "--post", "Head of Inspection")
    assert "not an account name" in appliance.refusal("tasks", "list", account="../keys/admin.token")
