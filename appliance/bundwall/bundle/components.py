"""What a bundle says of its parts: the CycloneDX component list, and their licences."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from bundwall.bundle.archive import sha256


@dataclass(frozen=True)
class Component:
    kind: str  # A CycloneDX component type.
    name: str
    version: str
    purl: str
    licences: list[str]  # As the publisher names them.
    licence_text: str
    files: dict[str, Path]  # By name in the bundle.


def merged(parts: Sequence[Component]) -> list[Component]:
    """A library that both Bundwall and vLLM need is one component, in two places."""
    found: dict[str, Component] = {}
    for part in parts:
        found[part.purl] = replace(part, files=found.get(part.purl, part).files | part.files)
    return list(found.values())


def component_list(product: Component, parts: Sequence[Component]) -> bytes:
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {"component": _describe(product) | {"type": "application"}},
        "components": [_describe(part) for part in parts],
        "dependencies": [{"ref": product.purl, "dependsOn": [part.purl for part in parts]}],
    }
    return json.dumps(document, indent=1).encode()


def _describe(component: Component) -> dict[str, object]:
    return {
        "type": component.kind,
        "bom-ref": component.purl,
        "name": component.name,
        "version": component.version,
        "purl": component.purl,
        "licenses": [{"license": {"name": name}} for name in component.licences],
        "components": [
            {"type": "file", "name": name, "hashes": [{"alg": "SHA-256", "content": sha256(path)}]}
            for name, path in component.files.items()
        ],
    }


def licence_texts(components: Sequence[Component]) -> bytes:
    rule = "=" * 100
    return "".join(
        f"{rule}\n{part.name} {part.version}\n{part.purl}\n"
        f"Declared: {'; '.join(part.licences) or 'nothing in machine-readable form'}\n{rule}\n\n"
        f"{part.licence_text.strip() or 'Its publisher ships no licence text with it.'}\n\n"
        for part in components
    ).encode()
