"""The models, and whether each can be used."""

from fastapi import APIRouter, Response

from bundwall.v1.inference_pb2 import ListModelsRequest
from bundwall.v1.inference_pb2_grpc import ModelsStub
from bundwall_services.gateway.console.visit import Visitor

router = APIRouter()


@router.get("/models")
def models(visit: Visitor, after: str = "") -> Response:
    return visit.page(
        "models.html", models=visit.api(ModelsStub).ListModels(ListModelsRequest(page_token=after))
    )
