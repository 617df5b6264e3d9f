"""The cells of an answer from plant data, for programs and for people."""

from bundwall.v1.data_answer_pb2 import DataValue


def plain_value(value: DataValue) -> int | float | str | None:
    if value.HasField("number"):
        return int(value.number) if value.number.is_integer() else value.number
    return value.text if value.HasField("text") else None


def shown_value(value: DataValue) -> str:
    plain = plain_value(value)
    if isinstance(plain, float):
        return f"{plain:.2f}" if abs(plain) >= 10 else f"{plain:.4g}"
    return "-" if plain is None else str(plain)
