"""A drawing as graph JSON, and the names of the files that are made from it."""

from typing import Any

from bundwall.messages import plain
from bundwall.v1.drawings_pb2 import DrawingContent

WHOLE_FILES = ("graph.json", "graph.graphml", "narrative.txt", "lists.xlsx")
OVERLAY = "overlay.png"
PICTURE = "sheet.png"
ORIGINAL = "original"


def graph_json(content: DrawingContent) -> dict[str, Any]:
    """The nodes and edges of all sheets stand at the top, each with its page."""
    data = plain(content)
    for part in ("nodes", "edges"):
        data[part] = [item | {"page": sheet["page"]} for sheet in data["sheets"] for item in sheet.pop(part)]
    return data
