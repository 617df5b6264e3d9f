"""The site's templates, and their RPCs."""

from collections.abc import Iterator

from prometheus_client import Gauge

from bundwall.errors import NotFound
from bundwall.records import sha256, timestamp
from bundwall.runtime import outbox
from bundwall.runtime.access import Access
from bundwall.runtime.calls import current_call
from bundwall.runtime.paging import page_position, page_size, page_token
from bundwall.runtime.store import Store
from bundwall.runtime.transfer import join
from bundwall.settings import Settings
from bundwall.v1 import templates_pb2 as pb
from bundwall.v1 import templates_pb2_grpc
from bundwall.v1.transfer_pb2 import Chunk

TABLES = """
CREATE TABLE templates (
    format TEXT PRIMARY KEY, name TEXT NOT NULL, sha256 TEXT NOT NULL, set_by TEXT NOT NULL,
    time TEXT NOT NULL, content BLOB NOT NULL
)
"""
IN_USE = Gauge("bundwall_site_templates", "Formats for which the site has its own template.")
_DESCRIBED = "SELECT format, name, sha256, set_by, time FROM templates"


class Templates(templates_pb2_grpc.TemplatesServicer):
    def __init__(self, store: Store, access: Access, limits: Settings) -> None:
        self._store = store
        self._access = access
        self._limits = limits
        IN_USE.set_function(lambda: store.value("SELECT count(*) FROM templates"))

    def content(self, file_format: str) -> bytes | None:
        content: bytes | None = self._store.value(
            "SELECT content FROM templates WHERE format = ?", file_format
        )
        return content

    def SetTemplate(self, request_iterator: Iterator[Chunk], context: object) -> pb.SiteTemplate:
        from bundwall_services.artifact.template_check import checked_template

        self._access.require("template.manage")
        name, content = join(request_iterator, self._limits)
        found, usable = checked_template(name, content)
        described = (found, name, sha256(content), current_call().user, timestamp())
        with self._store.transaction() as db:
            db.execute("REPLACE INTO templates VALUES (?, ?, ?, ?, ?, ?)", (*described, usable))
            outbox.record(db, "template.set", format=found)
            return self._describe(found)

    def ListTemplates(self, request: pb.ListTemplatesRequest, context: object) -> pb.ListTemplatesResponse:
        start, rows = page_position(request.page_token), self._store.rows(f"{_DESCRIBED} ORDER BY format")
        end = start + page_size(request.page_size)
        return pb.ListTemplatesResponse(
            templates=[pb.SiteTemplate(**row) for row in rows[start:end]],
            next_page_token=page_token(end) if end < len(rows) else "",
        )

    def RemoveTemplate(self, request: pb.RemoveTemplateRequest, context: object) -> pb.SiteTemplate:
        self._access.require("template.manage")
        with self._store.transaction() as db:
            template = self._describe(request.format.lower().removeprefix("."))
            db.execute("DELETE FROM templates WHERE format = ?", [template.format])
            outbox.record(db, "template.removed", format=template.format)
        self._store.erase_deleted()
        return template

    def _describe(self, file_format: str) -> pb.SiteTemplate:
        if row := self._store.row(f"{_DESCRIBED} WHERE format = ?", file_format):
            return pb.SiteTemplate(**row)
        raise NotFound(
            "NO_SUCH_TEMPLATE",
            f"No template has the format {file_format!r}.",
            "See `bundwall templates list`.",
        )
