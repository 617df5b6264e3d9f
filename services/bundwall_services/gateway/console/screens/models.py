"""The models, whether each can be used, and which one answers each kind of call."""

from fastapi import APIRouter, Response

from bundwall.runtime.paging import LARGEST_PAGE
from bundwall.v1.models_pb2 import ListModelsRequest, UseModelRequest
from bundwall.v1.models_pb2_grpc import ModelsStub
from bundwall_services.gateway.console.visit import LONG_SECONDS, Field, Visitor, done

router = APIRouter(prefix="/models")


@router.get("")
def models(visit: Visitor) -> Response:
    return visit.page("models.html")


@router.get("/checked")
def checked(visit: Visitor) -> Response:
    """Apart from its page, since the appliance may first have to hash the models' files."""
    listed = visit.api(ModelsStub).ListModels(ListModelsRequest(page_size=LARGEST_PAGE), timeout=LONG_SECONDS)
    return visit.part("parts/models.html", listed=listed, me=visit.me)


@router.post("/use")
def use(visit: Visitor, capability: Field, model: Field = "") -> Response:
    request = UseModelRequest(model=model, capabilities=[capability])
    visit.api(ModelsStub).UseModel(request, timeout=LONG_SECONDS)
    return done(f"The choice for {capability} is recorded.")
