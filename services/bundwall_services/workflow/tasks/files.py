"""A task's files, which the artifact service keeps."""

from contextlib import suppress

import grpc

from bundwall.errors import NotFound
from bundwall.runtime.holders import Holders
from bundwall.runtime.store import Store
from bundwall.v1.artifact_pb2 import GetFileRequest, PutFileRequest, ReleaseFilesRequest
from bundwall.v1.artifact_pb2_grpc import FilesStub
from bundwall_services.workflow.tasks.job import Header

NOTE = "note.docx"
PACKET = "packet.zip"


class TaskFiles:
    def __init__(self, artifact: grpc.Channel, store: Store) -> None:
        self._files = FilesStub(artifact)
        self.holders = Holders(store, artifact)

    def put(self, header: Header, content: bytes) -> str:
        return self._files.Put(PutFileRequest(holder=header.resource, content=content)).sha256

    def get(self, header: Header, sha256: str) -> bytes:
        return self._files.Get(GetFileRequest(holder=header.resource.name, sha256=sha256)).content

    def drop_superseded(self, header: Header) -> None:
        keep = [*header.files.values(), *header.working_files.values()]
        with suppress(NotFound):  # An approver may not erase. The next engineer's change does it.
            self._files.Release(ReleaseFilesRequest(holder=header.resource.name, keep=keep))
