"""A tool's arguments: the fields of its RPC's request, with a path in place of an upload."""

from collections.abc import Mapping
from typing import Any

from google.protobuf.descriptor import Descriptor, FieldDescriptor, MethodDescriptor
from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message_factory import GetMessageClass

from bundwall.errors import InvalidInput
from bundwall.v1.transfer_pb2 import Chunk

PATH = "path"
_JSON_TYPES = {
    FieldDescriptor.CPPTYPE_STRING: "string",
    FieldDescriptor.CPPTYPE_ENUM: "string",
    FieldDescriptor.CPPTYPE_BOOL: "boolean",
    FieldDescriptor.CPPTYPE_DOUBLE: "number",
    FieldDescriptor.CPPTYPE_FLOAT: "number",
}


def input_schema(method: MethodDescriptor) -> dict[str, Any]:
    schema = _message_schema(method.input_type)
    if method.client_streaming:
        schema["properties"][PATH] = {"type": "string", "description": "A file in one of the open folders."}
        schema["required"] = [PATH]
    return schema


def to_request(method: MethodDescriptor, arguments: Mapping[str, Any]) -> Any:
    known = input_schema(method)["properties"]
    if unknown := sorted(set(arguments) - set(known)):
        raise InvalidInput(
            "BAD_ARGUMENTS", f"There is no argument {unknown[0]!r}.", f"Known: {', '.join(known) or 'none'}."
        )
    if method.client_streaming and not isinstance(arguments.get(PATH), str):
        raise InvalidInput("BAD_ARGUMENTS", f"Name the file in {PATH!r}.")
    fields = {name: value for name, value in arguments.items() if name != PATH}
    try:
        return ParseDict(fields, GetMessageClass(method.input_type)())
    except ParseError as error:
        raise InvalidInput("BAD_ARGUMENTS", str(error)) from None


def _message_schema(message: Descriptor) -> dict[str, Any]:
    fields = () if message is Chunk.DESCRIPTOR else message.fields
    properties = {
        field.name: _field_schema(field)
        for field in fields
        if field.message_type is not Chunk.DESCRIPTOR and field.type != field.TYPE_BYTES
    }
    return {"type": "object", "properties": properties, "additionalProperties": False}


def _field_schema(field: FieldDescriptor) -> dict[str, Any]:
    inner = field.message_type
    if inner and inner.GetOptions().map_entry:
        return {"type": "object", "additionalProperties": _field_schema(inner.fields_by_name["value"])}
    one = _message_schema(inner) if inner else {"type": _JSON_TYPES.get(field.cpp_type, "integer")}
    return {"type": "array", "items": one} if field.is_repeated else one
