"""What a Word or PowerPoint file says about itself."""

from datetime import datetime
from typing import Any

from bundwall.signature_block import printable
from bundwall.v1.rendering_pb2 import DocumentSpec, SlidesSpec

_LONGEST = 255


def set_properties(properties: Any, spec: DocumentSpec | SlidesSpec) -> None:
    """In place of those of the template, and of whoever last saved it."""
    properties.title = printable(spec.title)[:_LONGEST]
    properties.author = properties.last_modified_by = printable(spec.author)[:_LONGEST]
    properties.comments = ""
    properties.created = properties.modified = datetime.fromisoformat(spec.date)
