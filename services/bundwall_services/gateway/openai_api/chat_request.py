"""A chat completion's request, and the same for the inference service."""

import base64
import json
import secrets
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BeforeValidator, Field, PlainValidator, field_validator

from bundwall.v1.inference_pb2 import ChatMessage, GenerateRequest, Routing
from bundwall_services.gateway.openai_api.fields import Fields, Idle, bad_field, routed

USUAL_MAX_TOKENS = 1024
_INT32 = 2**31
_IMAGE_HEADS = ("data:image/png;base64", "data:image/jpeg;base64", "data:image/jpg;base64")


def _image(url: object) -> bytes:
    head, _, encoded = str(url).partition(",")
    if head.lower() not in _IMAGE_HEADS:
        raise ValueError("send a PNG or JPEG as a base64 data: URL; the appliance fetches nothing")
    return base64.b64decode("".join(encoded.split()), validate=True)


class _Image(Fields):
    IDLE: ClassVar = {"detail": ("auto", "high")}
    url: Annotated[bytes, PlainValidator(_image)]


class _Part(Fields):
    type: Literal["text", "image_url"]
    text: str = ""
    image_url: _Image | None = None


class _Message(Fields):
    IDLE: ClassVar[Idle] = {"tool_calls": ([],), "annotations": ([],)}
    role: Literal["system", "developer", "user", "assistant"]
    content: list[_Part]

    @field_validator("content", mode="before")
    @classmethod
    def _as_parts(cls, content: object) -> object:
        return [{"type": "text", "text": content}] if isinstance(content, str) else content

    @field_validator("content")
    @classmethod
    def _as_typed(cls, parts: list[_Part]) -> list[_Part]:
        if any(part.type not in part.model_fields_set for part in parts):
            raise ValueError("a part lacks the field that its type names")
        return parts

    def for_inference(self) -> ChatMessage:
        return ChatMessage(
            role="system" if self.role == "developer" else self.role,
            content="\n".join(part.text for part in self.content if part.text),
            images=[part.image_url.url for part in self.content if part.image_url],
        )


class _Schema(Fields):
    LABELS = ("name", "description", "strict")  # A schema always binds strictly.
    shape: dict[str, Any] = Field(alias="schema")


class _Format(Fields):
    type: Literal["text", "json_object", "json_schema"] = "text"
    json_schema: _Schema | None = None

    def for_inference(self) -> str:
        if (self.type == "json_schema") != bool(self.json_schema):
            message = "A json_schema goes with the type json_schema, and each needs the other."
            raise bad_field("response_format", "INVALID_VALUE", message)
        if self.json_schema:
            return json.dumps(self.json_schema.shape)
        return '{"type": "object"}' if self.type == "json_object" else ""


class _StreamOptions(Fields):
    IDLE: ClassVar = {"include_obfuscation": (False,)}
    include_usage: bool = False


_Tokens = Annotated[int, Field(ge=1, lt=_INT32)]
_Stops = Annotated[list[str], BeforeValidator(lambda stop: [stop] if isinstance(stop, str) else stop)]


class ChatRequest(Fields):
    IDLE: ClassVar = {
        **dict.fromkeys(("n", "top_p"), (1,)),
        **dict.fromkeys(("frequency_penalty", "presence_penalty", "top_logprobs"), (0,)),
        **dict.fromkeys(("logprobs", "store"), (False,)),
        **dict.fromkeys(("tools", "functions"), ([],)),
        **dict.fromkeys(("tool_choice", "function_call"), ("none", "auto")),
        "parallel_tool_calls": (False, True),
        "logit_bias": ({},),
        "modalities": (["text"],),
        "reasoning_effort": ("none",),
        "service_tier": ("auto", "default"),
    }
    LABELS = ("user", "metadata", "safety_identifier", "prompt_cache_key")

    model: str = Field(min_length=1, max_length=200)
    messages: list[_Message] = Field(min_length=1, max_length=2000)
    max_tokens: _Tokens = USUAL_MAX_TOKENS
    max_completion_tokens: _Tokens | None = None
    temperature: float = Field(0, ge=0, le=2)
    seed: int = Field(default_factory=lambda: secrets.randbelow(_INT32))
    stop: _Stops = Field([], max_length=16)
    response_format: _Format = _Format()
    stream: bool = False
    stream_options: _StreamOptions = _StreamOptions()

    def for_inference(self) -> GenerateRequest:
        return GenerateRequest(
            messages=[message.for_inference() for message in self.messages],
            max_tokens=self.max_completion_tokens or self.max_tokens,
            fewer_will_do=not {"max_tokens", "max_completion_tokens"} & self.model_fields_set,
            json_schema=self.response_format.for_inference(),
            routing=Routing(model=routed(self.model)),
            temperature=self.temperature,
            seed=self.seed % _INT32,
            stop=filter(None, self.stop),
        )
