"""A certificate from the appliance's own authority, from issue to revocation."""

import json
import os
import queue
import signal
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import rsa
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub

from bundwall.certificates import key_pem, new_key, pem, signing_request, subject
from bundwall.client import Client, all_pages
from bundwall.errors import Denied, InvalidInput, NotFound, OverLimit, Unauthenticated, Unavailable
from bundwall.runtime.channel import open_tls_channel
from bundwall.sample import FOLDER
from bundwall.v1 import clients_pb2 as pb
from bundwall.v1.ledger_pb2 import ListEntriesRequest
from bundwall.v1.tasks_pb2 import CancelTaskRequest, StartInspectionRequest, WatchTaskRequest
from bundwall.v1.transfer_pb2 import Chunk
from bundwall.v1.users_pb2 import GetUserRequest, ListUsersRequest
from bundwall_services.gateway.authority import is_authority
from bundwall_services.gateway.clients import MOST_OPEN_CALLS
from tests.driver import eventually

REPORT = FOLDER / "reports" / "r07.csv"


def who(client):
    return client.users.GetUser(GetUserRequest()).name


def request_for(**changes):
    fields = {"name": "lims", "account": "viewer", "signing_request": signing_request(new_key(), "lims")}
    return pb.IssueClientRequest(**fields | changes)


def test_a_certificate_has_its_accounts_permissions_and_no_more(plant, issue):
    folder = issue("viewer")
    assert {path.name for path in folder.iterdir()} == {"address", "ca.pem", "client.pem", "client.key"}
    assert (folder / "client.key").stat().st_mode & 0o077 == 0
    client = Client.remote(folder)
    assert who(client) == "viewer"
    with pytest.raises(Denied):
        client.start_inspection(REPORT)
    with pytest.raises(Denied):
        client.clients.IssueClient(request_for(account="admin"))


def test_a_token_adds_nothing_to_a_certificate(plant, issue):
    client = Client.remote(issue("viewer"))
    client.channel._headers = [("authorization", f"Bearer {plant.home.credential('admin').read_text()}")]
    with pytest.raises(Denied):
        client.users.ListUsers(ListUsersRequest())


def test_disabling_the_account_stops_its_certificate(plant, issue):
    plant.run("users", "add", "old-historian")
    client = Client.remote(issue("old-historian"))
    assert who(client) == "old-historian"
    plant.run("users", "set", "old-historian", "--disable")
    with pytest.raises((Denied, Unauthenticated), match="disabled"):
        who(client)


def test_tls_lets_nobody_in_without_a_certificate(issue):
    folder = issue()
    credentials = grpc.ssl_channel_credentials((folder / "ca.pem").read_bytes())
    with pytest.raises(Unavailable, match="No connection"):
        who(Client(open_tls_channel((folder / "address").read_text().strip(), credentials)))


def test_revocation_ends_open_streams_and_refuses_the_next_call(plant, issue):
    folder, bystander = issue(), Client.remote(issue())
    client, pieces = Client.remote(folder), queue.SimpleQueue()
    intake = plant.pid("intake")
    os.kill(intake, signal.SIGSTOP)  # Keeps the task running, and its stream open.
    try:
        task = client.start_inspection(REPORT, skip_summary=True)
        events = client.tasks.WatchTask(WatchTaskRequest(task=task.id))
        health = HealthStub(client.channel).Watch(HealthCheckRequest(service="bundwall.v1.Tasks"))
        assert next(events).number == 1
        assert any(answer.status == HealthCheckResponse.SERVING for answer in health)
        with ThreadPoolExecutor() as pool:
            pieces.put(StartInspectionRequest(report=Chunk(name="cut.csv", content=REPORT.read_bytes())))
            upload = pool.submit(client.inspections.StartInspection, iter(pieces.get, None), timeout=600)
            eventually(pieces.empty)
            assert plant.json("clients", "revoke", folder.name)["status"] == "revoked"
            try:
                for call in (lambda: list(events), lambda: list(health), upload.result, lambda: who(client)):
                    with pytest.raises(Unauthenticated) as refused:
                        call()
                    assert refused.value.reason == "CERTIFICATE_REVOKED"
            finally:
                pieces.put(None)
        bystander.tasks.CancelTask(CancelTaskRequest(task=task.id))
    finally:
        os.kill(intake, signal.SIGCONT)
    assert who(bystander) == "engineer"
    assert "has been revoked" in plant.refusal("--remote", folder, "tasks", "list", account="")
    assert "cut.csv" not in json.dumps(plant.json("tasks", "list"))


def test_issue_and_revocation_are_in_the_ledger_once(admin):
    issued = admin.clients.IssueClient(request_for(name="once"))
    for _ in range(2):
        assert admin.clients.RevokeClient(pb.RevokeClientRequest(client=issued.id)).status == "revoked"

    def entries():
        events = (entry.event for entry in admin.audit.ListEntries(ListEntriesRequest()).entries)
        ours = (event for event in events if event.facts.get("certificate", "").startswith(issued.id))
        return [(event.kind, event.actor, event.facts["account"]) for event in ours]

    eventually(lambda: len(entries()) >= 2)
    assert entries() == [("client.revoked", "admin", "viewer"), ("client.issued", "admin", "viewer")]


def test_a_repeated_request_issues_one_certificate(admin):
    request = request_for(request_id="7")
    assert admin.clients.IssueClient(request) == admin.clients.IssueClient(request)
    with pytest.raises(InvalidInput, match="first sent with another"):
        admin.clients.IssueClient(request_for(request_id="7"))


def test_a_name_with_two_valid_certificates_is_revoked_by_id(admin):
    ids = [admin.clients.IssueClient(request_for(name="<script>=1+1")).id for _ in range(2)]
    by_name = pb.RevokeClientRequest(client="<script>=1+1")
    with pytest.raises(InvalidInput, match=", ".join(ids)):
        admin.clients.RevokeClient(by_name)
    admin.clients.RevokeClient(pb.RevokeClientRequest(client=ids[1].upper()))
    assert admin.clients.RevokeClient(by_name).id == ids[0]
    listed = [
        each.id
        for each in all_pages(admin.clients.ListClients, pb.ListClientsRequest(page_size=1), "clients")
    ]
    assert listed[-2:] == ids and len(set(listed)) == len(listed)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"account": ""}, "NO_ACCOUNT"),
        ({"account": "nobody"}, "NO_SUCH_ACCOUNT"),
        ({"name": " "}, "BAD_CLIENT_NAME"),
        ({"name": "two\nlines"}, "BAD_CLIENT_NAME"),
        ({"days": 5000}, "BAD_DAYS"),
        ({"days": -1}, "BAD_DAYS"),
        ({"signing_request": "hello"}, "BAD_SIGNING_REQUEST"),
        ({"signing_request": signing_request(rsa.generate_private_key(65537, 1024), "x")}, "UNSUITABLE_KEY"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_request_for_a_certificate_names_its_fault(admin, changes, reason):
    with pytest.raises((InvalidInput, NotFound)) as refused:
        admin.clients.IssueClient(request_for(**changes))
    assert refused.value.reason == reason


def test_a_clients_own_signing_request_gives_only_its_key(plant, issue, tmp_path):
    key = rsa.generate_private_key(65537, 2048)
    asking = x509.CertificateSigningRequestBuilder().subject_name(subject("admin"))
    asking = asking.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
    (csr := tmp_path / "csr").write_text(pem(asking.sign(key, hashes.SHA256())), newline="\r\n")
    folder = issue("viewer", "--csr", csr)
    assert not is_authority(x509.load_pem_x509_certificate((folder / "client.pem").read_bytes()))
    with pytest.raises(InvalidInput, match=r"no client\.key"):
        Client.remote(folder)
    (folder / "client.key").write_text(key_pem(new_key()))
    with pytest.raises(InvalidInput, match="is not the key of"):
        Client.remote(folder)
    (folder / "client.key").write_text(key_pem(key))
    assert who(Client.remote(folder)) == "viewer"
    assert "already holds" in plant.refusal("clients", "issue", "x", "--account", "viewer", "--out", folder)


def test_one_client_cannot_hold_every_thread(issue):
    greedy, other = Client.remote(issue()), Client.remote(issue())
    with greedy:
        streams = [HealthStub(greedy.channel).Watch(HealthCheckRequest()) for _ in range(MOST_OPEN_CALLS)]
        assert all(next(stream) for stream in streams)
        with pytest.raises(OverLimit, match="open at once"):
            who(greedy)
        assert who(other) == "engineer"
