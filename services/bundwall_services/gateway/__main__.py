from bundwall.runtime.node import Node, run_service
from bundwall.v1.users_pb2 import Credential, GetUserRequest, IssueCredentialRequest
from bundwall.v1.users_pb2_grpc import UsersStub
from bundwall_services.gateway.credentials import MIGRATIONS, Credentials
from bundwall_services.gateway.front import Answer, Front
from bundwall_services.gateway.health import appliance_status
from bundwall_services.gateway.metrics import serve_metrics


def assemble(node: Node) -> None:
    credentials = Credentials(node.open_store(MIGRATIONS), node.credential("admin.token").decode())
    users = UsersStub(node.channel("policy"))
    metrics_url = serve_metrics(node)

    def issue_credential(request: IssueCredentialRequest) -> Credential:
        return Credential(token=credentials.issue(users.GetUser(GetUserRequest(name=request.user)).name))

    own: dict[str, Answer] = {
        "Appliance/GetStatus": lambda request: appliance_status(node, metrics_url),
        "Credentials/IssueCredential": issue_credential,
    }
    node.offer(lambda front, server: server.add_generic_rpc_handlers([front]), Front(node, credentials, own))


if __name__ == "__main__":
    run_service("gateway", assemble)
