"""Opens a Proteus file, and looks things up in it whichever way its exporter spells them."""

import re
from collections.abc import Iterator

from lxml import etree
from lxml.etree import _Element as Element

from bundwall.errors import InvalidInput, OverLimit
from bundwall_services.intake.source import Source

ROOT = re.compile(rb"<(?:[\w.-]+:)?PlantModel[\s>/]")
OPENING_BYTES = 65_536
# A full sheet has about 20,000.
MAX_ELEMENTS = 1_000_000


def is_proteus(content: bytes) -> bool:
    opening = _opening(content)
    return opening.startswith(b"<") and ROOT.search(opening) is not None


def _opening(content: bytes) -> bytes:
    # Without its zeros, the markup of a UTF-16 file reads as ASCII.
    return content[:OPENING_BYTES].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")


def open_model(source: Source) -> Element:
    """The PlantModel, with namespaces taken off its elements."""
    if source.content.count(b"<") > MAX_ELEMENTS:
        raise OverLimit(
            "TOO_MANY_ELEMENTS",
            f"{source.name} has more than the limit of {MAX_ELEMENTS:,} XML tags.",
            "Export one drawing to each file.",
        )
    if b"<!DOCTYPE" in _opening(source.content):
        raise InvalidInput(
            "UNSUPPORTED_FILE",
            f"{source.name} has a DOCTYPE, which DEXPI does not use and which could pull in other files.",
            "Remove the DOCTYPE, or export the drawing again.",
        )
    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(source.content.lstrip(b" \t\r\n"), parser)
    except etree.XMLSyntaxError as error:
        raise InvalidInput(
            "DAMAGED_FILE",
            f"{source.name} is not well-formed XML at line {error.lineno}.",
            "Export it again from its source.",
        ) from error
    for element in root.iter():
        element.tag = etree.QName(element).localname
    return next(root.iter("PlantModel"))


def placed(root: Element) -> Iterator[Element]:
    """Every element but the catalogue's shapes, which stand nowhere."""
    for part in root:
        if part.tag != "ShapeCatalogue":
            yield from part.iter()


def attributes(element: Element) -> dict[str, str]:
    """Its XML attributes and its generic ones, under their plain names; English where there is a choice."""
    found: dict[str, str] = {}
    generic = element.findall("GenericAttributes/GenericAttribute")
    for attribute in sorted(generic, key=lambda attribute: attribute.get("Language", "en") != "en"):
        name = re.sub("AssignmentClass$|Specialization$", "", attribute.get("Name", ""))
        if value := attribute.get("Value", "").strip():
            found.setdefault(name, value)
    return {str(name): str(value).strip() for name, value in element.items() if value.strip()} | found


def first_of(values: dict[str, str], *names: str) -> str:
    return next((values[name] for name in names if name in values), "")


def printed(element: Element) -> list[str]:
    """The lettering of its own labels, but for tables of design data."""
    labels = [label for label in element.findall("Label") if "Bar" not in label.get("ComponentClass", "")]
    texts = (text_of(text) for holder in (*labels, element) for text in holder.findall("Text"))
    return [" ".join(text.split()) for text in texts if text.strip()]


def text_of(text: Element) -> str:
    return text.get("String") or "\n".join(
        line.get("Value") or line.text or "" for line in text.iter("String")
    )


def associated(element: Element, relation: str) -> list[str]:
    return [link.get("ItemID", "") for link in element.findall("Association") if link.get("Type") == relation]
