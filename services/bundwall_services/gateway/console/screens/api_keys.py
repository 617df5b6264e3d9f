"""Keys for the OpenAI-compatible API."""

from fastapi import APIRouter, Response

from bundwall.v1 import api_keys_pb2 as pb
from bundwall.v1.api_keys_pb2_grpc import ApiKeysStub
from bundwall_services.gateway.console.visit import PAGE_SIZE, Days, Field, Visitor, done

router = APIRouter(prefix="/api-keys")


@router.get("")
def api_keys(visit: Visitor, after: str = "") -> Response:
    listed = visit.api(ApiKeysStub).ListApiKeys(pb.ListApiKeysRequest(page_size=PAGE_SIZE, page_token=after))
    return visit.page("api_keys.html", listed=listed)


@router.post("")
def issue(visit: Visitor, name: Field, account: Field = "", days: Days = 0) -> Response:
    request = pb.IssueApiKeyRequest(name=name, account=account.strip(), days=days)
    issued = visit.api(ApiKeysStub).IssueApiKey(request)
    caption = f"It is shown only this once, and works until {issued.key.expires[:10]}."
    return visit.part("parts/issued.html", caption=caption, text=issued.secret)


@router.post("/revoke")
def revoke(visit: Visitor, key: Field) -> Response:
    return done(f"Revoked {visit.api(ApiKeysStub).RevokeApiKey(pb.RevokeApiKeyRequest(id=key)).name}.")
