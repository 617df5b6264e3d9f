"""POST /v1/embeddings."""

import base64
from array import array
from collections.abc import Mapping
from typing import Annotated, Literal

from pydantic import Field, field_validator

from bundwall.v1.inference_pb2 import EmbedRequest, Routing
from bundwall_services.gateway.openai_api.door import Door, Usage
from bundwall_services.gateway.openai_api.exchange import Exchange
from bundwall_services.gateway.openai_api.fields import LONGEST_SECONDS, Fields, bad_field, routed

_FLOAT_BYTES = 4
_MOST_TEXTS = 2048
_BULK = 16  # More texts are a tool filling its index, which must not keep searches waiting.


class _Request(Fields):
    LABELS = ("user",)
    model: str = Field(min_length=1, max_length=200)
    input: list[Annotated[str, Field(min_length=1)]] = Field(min_length=1, max_length=_MOST_TEXTS)
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = None

    @field_validator("input", mode="before")
    @classmethod
    def _as_texts(cls, sent: object) -> object:
        if isinstance(sent, list) and any(isinstance(each, int | list) for each in sent):
            raise ValueError("send text and not token numbers, which are those of another model")
        return [sent] if isinstance(sent, str) else sent


def embed(door: Door, exchange: Exchange, usage: Usage) -> Mapping[str, object]:
    request = _Request.read(exchange.body())
    routing = Routing(model=routed(request.model), background=len(request.input) > _BULK)
    asked = EmbedRequest(texts=request.input, routing=routing, whole=True)
    found = door.inference.Embed(asked, timeout=LONGEST_SECONDS)
    usage.model, usage.prompt_tokens = found.model.name, found.tokens
    if request.dimensions not in (None, found.dimensions):
        message = f"{usage.model} gives {found.dimensions} dimensions, and no other number."
        raise bad_field("dimensions", "UNSUPPORTED_PARAMETER", message, "Leave it out.")
    vectors, size = found.vectors, found.dimensions * _FLOAT_BYTES
    rows = (vectors[start : start + size] for start in range(0, len(vectors), size))
    as_text = request.encoding_format == "base64"
    encoded = (base64.b64encode(row).decode() if as_text else array("f", row).tolist() for row in rows)
    return {
        "object": "list",
        "model": usage.model,
        "data": [{"object": "embedding", "index": at, "embedding": row} for at, row in enumerate(encoded)],
        "usage": {"prompt_tokens": found.tokens, "total_tokens": found.tokens},
    }
