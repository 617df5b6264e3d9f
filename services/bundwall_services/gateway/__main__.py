from bundwall.runtime.node import Node, run_service
from bundwall.v1.users_pb2_grpc import UsersStub
from bundwall_services.gateway.api_keys import TABLES as KEY_TABLES
from bundwall_services.gateway.api_keys import ApiKeys
from bundwall_services.gateway.audit_view import AuditView
from bundwall_services.gateway.clients import TABLES as CLIENT_TABLES
from bundwall_services.gateway.clients import Clients
from bundwall_services.gateway.console.listener import serve_console
from bundwall_services.gateway.front import Answer, Front
from bundwall_services.gateway.health import appliance_status
from bundwall_services.gateway.keyring import TABLES as KEYRING_TABLES
from bundwall_services.gateway.keyring import Keyring
from bundwall_services.gateway.metrics import serve_metrics
from bundwall_services.gateway.openai_api.door import Door
from bundwall_services.gateway.plant import PlantListener
from bundwall_services.gateway.reflection import reflection_handlers
from bundwall_services.gateway.tls import TABLES as TLS_TABLES
from bundwall_services.gateway.tls import Tls


def assemble(node: Node) -> None:
    store = node.open_store([";".join([KEYRING_TABLES, TLS_TABLES, CLIENT_TABLES, KEY_TABLES])])
    keyring, audit = Keyring(node, store), AuditView(node)
    users = UsersStub(node.channel("policy"))
    tls = Tls(store, node.state, node.settings.server_names())
    clients = Clients(store, tls, users)
    plant = PlantListener(node, tls, clients)
    metrics_url = serve_metrics(node)
    api_keys = ApiKeys(store, keyring.credentials, node.access, users)
    console_url = serve_console(node, tls.https_context, Door(node, store, api_keys))
    if node.settings.otlp_endpoint:
        from bundwall_services.gateway.traces import export_forever

        node.when_ready(lambda: export_forever(node))

    own: dict[str, Answer] = {
        "Appliance/GetStatus": lambda request: appliance_status(
            node, metrics_url=metrics_url, grpc_address=plant.address, console_url=console_url
        ),
        "Audit/ListEntries": audit.list_entries,
        "Audit/ExportEntries": audit.export_entries,
        **keyring.answers(),
        **plant.answers(),
        **api_keys.answers(),
    }
    front = Front(node, keyring.credentials, own)
    node.offer(
        lambda handlers, server: server.add_generic_rpc_handlers(handlers), [front, *reflection_handlers()]
    )
    plant.open(front)


if __name__ == "__main__":
    run_service("gateway", assemble)
