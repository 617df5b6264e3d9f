"""Reading a request's JSON. A field that cannot be honoured is refused, and never ignored."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from bundwall.errors import InvalidInput

AUTO = "auto"  # In place of a model's name: the router picks.
LONGEST_SECONDS = 1800
Idle = Mapping[str, tuple[object, ...]]


class BadField(InvalidInput):
    field: str | None = None


def bad_field(field: str, reason: str, message: str, remedy: str = "") -> BadField:
    error = BadField(reason, message, remedy)
    error.field = field or None
    return error


def routed(model: str) -> str:
    return "" if model == AUTO else model


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    # Fields that are not supported, with the values of each that ask for nothing. Many tools send those.
    IDLE: ClassVar[Idle] = {}
    LABELS: ClassVar[tuple[str, ...]] = ()  # They never bear on the answer.

    @model_validator(mode="before")
    @classmethod
    def _without_idle_fields(cls, sent: Any) -> Any:
        if not isinstance(sent, dict):
            return sent
        return {
            name: value
            for name, value in sent.items()
            if value is not None and name not in cls.LABELS and value not in cls.IDLE.get(name, ())
        }

    @classmethod
    def read(cls, body: bytes) -> Self:
        try:
            return cls.model_validate_json(body)
        except ValidationError as error:
            faults = error.errors(include_input=False, include_url=False)
        fault = next((each for each in faults if each["type"] == "extra_forbidden"), faults[0])
        field = ".".join(map(str, fault["loc"]))[:100]
        if fault["type"] == "extra_forbidden":
            idle = cls.IDLE.get(field)
            raise bad_field(
                field,
                "UNSUPPORTED_PARAMETER",
                f"The appliance does not support {'this value of ' * bool(idle)}{field}.",
                "Leave it out.",
            )
        cause = fault["msg"].removeprefix("Value error, ")[:300]
        raise bad_field(field, "INVALID_VALUE", f"{field or 'The request'} is refused: {cause}.")
