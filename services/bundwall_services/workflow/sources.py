"""Lets stored task state hold the Evidence message itself, so that an address is never retyped."""

from typing import Annotated, Any

from google.protobuf import json_format
from pydantic import PlainSerializer, PlainValidator

from bundwall.v1.evidence_pb2 import Evidence


def _load(stored: Any) -> Evidence:
    return stored if isinstance(stored, Evidence) else Evidence(**stored)


def _dump(evidence: Evidence) -> dict[str, Any]:
    return json_format.MessageToDict(evidence, preserving_proto_field_name=True)


Source = Annotated[Evidence, PlainValidator(_load), PlainSerializer(_dump)]
