"""Evidence in a task's state. The message itself is stored, so that an address is never retyped."""

import re
from collections.abc import Iterable
from typing import Annotated, Any

from google.protobuf import json_format
from pydantic import PlainSerializer, PlainValidator

from bundwall.v1.evidence_pb2 import Evidence


def _load(stored: Any) -> Evidence:
    return stored if isinstance(stored, Evidence) else Evidence(**stored)


def _dump(evidence: Evidence) -> dict[str, Any]:
    return json_format.MessageToDict(evidence, preserving_proto_field_name=True)


Source = Annotated[Evidence, PlainValidator(_load), PlainSerializer(_dump)]


def in_clause_order(sources: Iterable[Evidence]) -> list[Evidence]:
    """Each quote once, by document and clause, with 7.9 before 7.10."""

    def place(source: Evidence) -> tuple[str, str]:
        return source.number, re.sub(r"\d+", lambda digits: digits[0].zfill(6), source.clause)

    return sorted({(s.number, s.clause, s.quote): s for s in sources}.values(), key=place)
