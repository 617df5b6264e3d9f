"""Protobuf messages as plain JSON data."""

from typing import Any


def plain(message: Any) -> dict[str, Any]:
    """Keeps the proto's field names and numbers' types. What is unknown is null; bytes are left out."""
    data: dict[str, Any] = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.has_presence and not message.HasField(field.name):
            data[field.name] = None
        elif field.message_type and field.message_type.GetOptions().map_entry:
            values = field.message_type.fields_by_name["value"]
            data[field.name] = {key: _plain_value(values, value[key]) for key in sorted(value)}
        elif field.is_repeated:
            data[field.name] = [_plain_value(field, item) for item in value]
        elif field.type != field.TYPE_BYTES:
            data[field.name] = _plain_value(field, value)
    return data


def _plain_value(field: Any, value: Any) -> Any:
    if field.enum_type:
        return field.enum_type.values_by_number[value].name
    return plain(value) if field.message_type else value
