"""Certificates for plant systems."""

from fastapi import APIRouter, Response

from bundwall.v1 import clients_pb2 as pb
from bundwall.v1.clients_pb2_grpc import ClientsStub
from bundwall_services.gateway.console.visit import PAGE_SIZE, Days, Field, Visitor, attachment, done

router = APIRouter(prefix="/admin/clients")


@router.get("")
def clients(visit: Visitor, after: str = "") -> Response:
    stub = visit.api(ClientsStub)
    listed = stub.ListClients(pb.ListClientsRequest(page_size=PAGE_SIZE, page_token=after))
    return visit.page("clients.html", clients=listed, listener=stub.GetListener(pb.GetListenerRequest()))


@router.post("/issue")
def issue(visit: Visitor, name: Field, account: Field, pem: Field, days: Days = 0) -> Response:
    request = pb.IssueClientRequest(name=name, account=account.strip(), signing_request=pem, days=days)
    issued = visit.api(ClientsStub).IssueClient(request)
    return done(f"Issued {issued.id}. Its certificate is in the list, under {issued.name}.")


@router.post("/enrol")
def enrol(visit: Visitor, name: Field, account: Field, pem: Field) -> Response:
    request = pb.EnrolClientRequest(name=name, account=account.strip(), certificate=pem)
    return done(f"Enrolled {visit.api(ClientsStub).EnrolClient(request).id}.")


@router.post("/revoke")
def revoke(visit: Visitor, client: Field) -> Response:
    return done(f"Revoked {visit.api(ClientsStub).RevokeClient(pb.RevokeClientRequest(client=client)).name}.")


@router.get("/authority")
def authority(visit: Visitor) -> Response:
    listener = visit.api(ClientsStub).GetListener(pb.GetListenerRequest())
    return attachment("authority.pem", listener.authority.encode())
