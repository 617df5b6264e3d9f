"""The models, and whether each can be used."""

from fastapi import APIRouter, Response

from bundwall.runtime.paging import LARGEST_PAGE
from bundwall.v1.models_pb2 import ListModelsRequest
from bundwall.v1.models_pb2_grpc import ModelsStub
from bundwall_services.gateway.console.visit import LONG_SECONDS, Visitor

router = APIRouter()


@router.get("/models")
def models(visit: Visitor) -> Response:
    return visit.page("models.html")


@router.get("/models/checked")
def checked(visit: Visitor) -> Response:
    """Apart from its page, since the appliance hashes every model's files afresh."""
    listed = visit.api(ModelsStub).ListModels(ListModelsRequest(page_size=LARGEST_PAGE), timeout=LONG_SECONDS)
    return visit.part("parts/models.html", models=listed.models)
