"""Cedar texts: the schema, the built-in policies, and the check that every policy must pass."""

import re
from importlib.resources import files

import cedarpy

from bundwall.v1.policies_pb2 import AccessPolicy

SCHEMA = (files(__package__) / "bundwall.cedarschema").read_text()
ACTIONS = tuple(re.findall(r'"(.+?)"', SCHEMA))
LONGEST = 10_000
_MOST_NESTING = 150


def built_in() -> list[AccessPolicy]:
    """One for each paragraph of bundwall.cedar."""
    paragraphs = (files(__package__) / "bundwall.cedar").read_text().strip().split("\n\n")
    return [
        AccessPolicy(
            name=re.findall(r'@id\("(.+?)"\)', text)[0],
            text=text,
            enabled=True,
            built_in=True,
            fixed="@fixed" in text,
        )
        for text in paragraphs
    ]


def fault(text: str) -> str:
    """Why this text cannot be a policy. Empty if it can."""
    if len(text) > LONGEST:
        return f"it is longer than {LONGEST} characters"
    # Cedar's parser recurses, and deep nesting would take the whole service down with it.
    if len(re.findall(r"[(\[{]|\bif\b", text)) > _MOST_NESTING:
        return f"it has more than {_MOST_NESTING} brackets; split it into several"
    try:
        parsed = cedarpy.PolicySet.from_str(text)
    except ValueError as error:
        return f"it is not Cedar: {error}"
    if parsed.templates():
        return "it is a template, which would decide nothing"
    if not len(parsed):
        return "it has no permit or forbid"
    validation = cedarpy.validate_policies(text, SCHEMA)
    return "" if validation.validation_passed else f"it does not fit the schema: {validation.errors[0].error}"
