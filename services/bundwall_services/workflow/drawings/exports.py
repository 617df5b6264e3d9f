"""The files that are made from a drawing."""

import io
import json
import re
import threading
from contextlib import suppress

import grpc

from bundwall.drawing_graph import ORIGINAL, OVERLAY, PICTURE, WHOLE_FILES, graph_json
from bundwall.errors import InvalidInput, NotFound
from bundwall.messages import plain
from bundwall.v1.artifact_pb2 import GetFileRequest, ReleaseFilesRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall.v1.drawings_pb2 import DrawingContent
from bundwall.v1.rendering_pb2 import RenderWorkbookRequest
from bundwall.v1.rendering_pb2_grpc import RendererStub
from bundwall_services.workflow.drawings.kept import Kept
from bundwall_services.workflow.drawings.lists import lists_spec

_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_RENDER_SECONDS = 300


class Exports:
    def __init__(self, artifact: grpc.Channel) -> None:
        self._files, self._renderer = FilesStub(artifact), RendererStub(artifact)
        self.rendering = threading.Lock()

    def file(self, drawing: Kept, content: DrawingContent, name: str, page: int = 0) -> bytes:
        if name in (OVERLAY, PICTURE):
            return self._picture(drawing, page, marked=name == OVERLAY)
        if name == ORIGINAL:
            return self._stored(drawing, drawing.about.sha256)
        if name == "graph.json":
            return json.dumps(graph_json(content), indent=1).encode()
        if name == "graph.graphml":
            return graphml(content)
        if name == "narrative.txt":
            return "".join(f"{sentence}\n" for sentence in content.narrative).encode()
        if name == "lists.xlsx":
            return self._lists(drawing)
        known = ", ".join([*WHOLE_FILES, OVERLAY, PICTURE, ORIGINAL])
        raise InvalidInput("NO_SUCH_EXPORT", f"A drawing has no file {name[:80]!r}.", f"Ask for {known}.")

    def _picture(self, drawing: Kept, page: int, *, marked: bool) -> bytes:
        for sheet, digest in zip(drawing.sheets, drawing.pictures, strict=True):
            if page in (0, sheet.page):
                from bundwall_services.workflow.drawings.overlay import overlay  # Pillow is slow to load.

                picture = self._stored(drawing, digest)
                return overlay(sheet.sheet, picture) if marked else picture
        raise NotFound("NO_SUCH_PAGE", f"{drawing.about.name} has no sheet on page {page}.")

    def _lists(self, drawing: Kept) -> bytes:
        request = RenderWorkbookRequest(holder=drawing.resource, spec=lists_spec(drawing), site_template=True)
        with self.rendering:
            content = self._stored(
                drawing, self._renderer.RenderWorkbook(request, timeout=_RENDER_SECONDS).sha256
            )
            keep = [drawing.about.sha256, *drawing.pictures]
            with suppress(NotFound):  # A reader may not erase. The next engineer's export does it.
                self._files.Release(ReleaseFilesRequest(holder=drawing.resource.name, keep=keep))
        return content

    def _stored(self, drawing: Kept, digest: str) -> bytes:
        return bytes(self._files.Get(GetFileRequest(holder=drawing.resource.name, sha256=digest)).content)


def graphml(content: DrawingContent) -> bytes:
    """An edge's order means something only where its `directed` is true."""
    import networkx as nx  # Slow to load.

    graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
    for sheet in content.sheets:
        for node in sheet.nodes:
            box = dict(zip(("x0", "y0", "x1", "y1"), node.box, strict=False))
            graph.add_node(node.id, page=sheet.page, **box, **_attributes(node, "id", "box"))
        for edge in sheet.edges:
            attributes = _attributes(edge, "id", "source", "target", "path")
            graph.add_edge(edge.source, edge.target, edge.id, page=sheet.page, **attributes)
    nx.write_graphml(graph, file := io.BytesIO(), named_key_ids=True)
    return file.getvalue()


def _attributes(message: object, *left_out: str) -> dict[str, object]:
    return {
        name: _NOT_IN_XML.sub("\ufffd", value) if isinstance(value, str) else value
        for name, value in plain(message).items()
        if name not in left_out
    }
