"""Which elements of a Proteus file are nodes of the graph, and of what kind and name."""

import re

from lxml.etree import _Element as Element

from bundwall.v1.sheets_pb2 import SheetNode
from bundwall_services.intake.pid.dexpi.model import attributes, first_of, printed

INSTRUMENTS = ("ProcessInstrumentationFunction", "ProcessInstrument")
IN_LINE = ("PipingComponent", "InstrumentComponent", "PropertyBreak")
CONNECTORS = (
    "PipeOffPageConnector",
    "PipeConnectorSymbol",
    "SignalOffPageConnector",
    "SignalConnectorSymbol",
)
ITEMS = ("Equipment", "Nozzle", *INSTRUMENTS, *IN_LINE, *CONNECTORS)
# The first pattern that an item's class matches gives its kind and shape.
IN_LINE_KINDS = {
    r"Tee$|Cross$|Branch|Wye|olet$": ("junction", "branch"),
    r"Safety.*Valve|Relief|BreatherValve": ("valve", "relief"),
    r"CheckValve|NonReturn": ("valve", "check"),
    r"(Control|Regulating|Reducing)Valve": ("valve", "control"),
    r"Valve": ("valve", "block"),
    r"Flow(Measuring|Detector|Meter|meter)|InlinePrimaryElement": ("instrument", ""),
}
MACHINES = re.compile(r"Pump|Compressor|Blower|Fan$")


def is_item(element: Element) -> bool:
    """A chamber or an impeller is part of its equipment, unless it has a tag of its own."""
    if element.tag == "Equipment" and next(element.iterancestors("Equipment"), None) is not None:
        return "TagName" in attributes(element)
    return element.tag in ITEMS


def node_of(element: Element) -> SheetNode:
    values, lettering = attributes(element), printed(element)
    name = values.get("ComponentClass", str(element.tag)).replace(" ", "")
    node = SheetNode(kind="other", shape=_in_words(name), tag=values.get("TagName", ""), confidence=1)
    if element.tag == "Equipment":
        node.kind = "pump" if MACHINES.search(name) else "vessel"
        parts = (values.get(f"TagName{part}", "") for part in ("Prefix", "SequenceNumber", "Suffix"))
        node.tag = node.tag or "".join(parts) or "".join(lettering[:1])
        lettering.append(values.get("EquipmentDescription", ""))
    elif element.tag == "Nozzle":
        node.shape, node.tag = "nozzle", values.get("SubTagName") or node.tag or "".join(lettering[:1])
    elif element.tag in INSTRUMENTS:
        node.kind, node.shape = "instrument", ""
        node.tag = _loop_tag(values) or node.tag or "-".join(lettering[:2])
        lettering = [text for text in lettering if text not in node.tag]
    elif element.tag in CONNECTORS:
        node.kind, node.shape, node.leads_to = "off_page", "", _drawing_named(element)
        lettering.append(first_of(values, "PipeConnectorDescription", "SignalConnectorDescription"))
    else:
        matches = (kinds for pattern, kinds in IN_LINE_KINDS.items() if re.search(pattern, name))
        node.kind, node.shape = next(matches, (node.kind, node.shape))
        # A reducer's label is its sizes, which name nothing.
        shown = next((text for text in lettering[:1] if re.search(r"[^\W\d]", text)), "")
        node.tag = values.get("PositionNumber") or node.tag or shown or values.get("PipingComponentName", "")
    node.label = " ".join(dict.fromkeys(text for text in lettering if text and text != node.tag))
    return node


def _in_words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower().removeprefix("pipe ")


def _loop_tag(values: dict[str, str]) -> str:
    parts = ("Category", "Modifier", "s")
    letters = "".join(values.get(f"ProcessInstrumentationFunction{part}", "") for part in parts)
    loop = values.get("ProcessInstrumentationFunctionNumber", "")
    return f"{letters}-{loop}" if letters and loop else ""


def _drawing_named(connector: Element) -> str:
    named = (
        first_of(attributes(part), "ReferencedDrawingNumber", "DrawingName")
        for part in connector.iter()
        if part.tag != "GenericAttribute"
    )
    return next(filter(None, named), "")
