"""GET /v1/models: those that can answer through this API now."""

from collections.abc import Mapping

from bundwall.errors import NotFound
from bundwall.runtime.paging import all_pages
from bundwall.v1.models_pb2 import ListModelsRequest
from bundwall_services.gateway.openai_api.door import Door, Usage
from bundwall_services.gateway.openai_api.exchange import Exchange
from bundwall_services.gateway.openai_api.fields import AUTO

_OFFERED = {"chat", "code", "vision", "embedding"}


def list_models(door: Door, exchange: Exchange, usage: Usage) -> Mapping[str, object]:
    return {"object": "list", "data": list(map(_describe, _names(door)))}


def show_model(door: Door, exchange: Exchange, usage: Usage) -> Mapping[str, object]:
    if (name := exchange.path.removeprefix("/v1/models/").rstrip("/")) not in _names(door):
        raise NotFound("NO_SUCH_MODEL", "No model of that name is ready.", "/v1/models lists those that are.")
    return _describe(name)


def _names(door: Door) -> list[str]:
    models = all_pages(door.models.ListModels, ListModelsRequest(), "models")
    return [AUTO, *(model.name for model in models if model.healthy and _OFFERED & {*model.capabilities})]


def _describe(name: str) -> dict[str, object]:
    return {"id": name, "object": "model", "created": 0, "owned_by": "bundwall"}
