"""Sheets made by hand or by chance, with no appliance."""

import hashlib
import itertools

from bundwall.v1.drawings_pb2 import DrawingContent, StoredDrawing
from bundwall.v1.sheets_pb2 import Sheet, TitleBlock
from bundwall_services.workflow.drawings.isolation import isolate
from bundwall_services.workflow.drawings.kept import Kept
from bundwall_services.workflow.drawings.plant import Plant
from bundwall_services.workflow.drawings.shelf import Shelf
from bundwall_services.workflow.drawings.tracing import trace

# By the letters that a name starts with. One in lower case has no tag.
KINDS = {
    "GV": ("valve", "block"),
    "NRV": ("valve", "check"),
    "FCV": ("valve", "control"),
    "PSV": ("valve", "relief"),
    "P": ("pump", ""),
    "V": ("vessel", ""),
    "E": ("vessel", "heat exchanger"),
    "PI": ("instrument", ""),
    "TEE": ("junction", "branch"),
    "END": ("junction", "open_end"),
    "BLIND": ("other", "blind flange"),
    "TO": ("off_page", ""),
}


def add_node(drawn, name):
    kind, shape = KINDS[name.partition("-")[0].upper()]
    y, x = (100 * each for each in divmod(len(drawn.nodes), 20))
    box = [x, y, x + 9, y + 9]
    node = drawn.nodes.add(id=name, kind=kind, shape=shape, tag=name * name.isupper(), box=box)
    node.leads_to = f"PID-{name.split('-')[1]}" if kind == "off_page" else ""
    return node


def sheet(*runs, number="PID-1", revision="1", source="dexpi"):
    """A run is names in the order of flow. "~" before it takes away its arrows, and "L1:" numbers it."""
    drawn = Sheet(page=1, width=2000, height=1000, source=source)
    drawn.title_block.CopyFrom(TitleBlock(number=number, revision=revision))
    for run in runs:
        line, _, names = run.lstrip("~").rpartition(":")
        for name in names.split():
            if all(node.id != name for node in drawn.nodes):
                add_node(drawn, name)
        for start, end in itertools.pairwise(names.split()):
            edge = drawn.edges.add(id=f"e{len(drawn.edges)}", source=start, target=end, kind="process")
            edge.directed, edge.line_number = not run.startswith("~"), line
    return drawn


def kept(drawn):
    digest = hashlib.sha256(drawn.SerializeToString()).hexdigest()
    about = StoredDrawing(id=digest[:12], name=f"{digest[:6]}.xml", sha256=digest, collection="plant")
    return Kept(DrawingContent(drawing=about, sheets=[drawn]))


def isolated(tag, *sheets):
    plant = Plant(Shelf([kept(each) for each in sheets]))
    return isolate(plant, plant.subject(tag))


def traced(tag, *sheets):
    plant = Plant(Shelf([kept(each) for each in sheets]))
    return trace(plant, plant.subject(tag))


def ids(items):
    return {each.node for each in items}
