"""The Files and Renderer RPCs."""

import gc

from bundwall.errors import Denied
from bundwall.runtime.calls import current_call
from bundwall.v1 import artifact_pb2, artifact_pb2_grpc, rendering_pb2, rendering_pb2_grpc
from bundwall_services.artifact.files import FileStore
from bundwall_services.artifact.templates import Templates


class FilesServicer(artifact_pb2_grpc.FilesServicer):
    def __init__(self, files: FileStore) -> None:
        self._files = files

    def Put(self, request: artifact_pb2.PutFileRequest, context: object) -> artifact_pb2.StoredFile:
        return self._files.put(request.holder, request.content)

    def Get(self, request: artifact_pb2.GetFileRequest, context: object) -> artifact_pb2.FileContent:
        return artifact_pb2.FileContent(content=self._files.get(request.holder, request.sha256))

    def Release(
        self, request: artifact_pb2.ReleaseFilesRequest, context: object
    ) -> artifact_pb2.ReleaseFilesResponse:
        self._files.release(request.holder, request.keep)
        return artifact_pb2.ReleaseFilesResponse()

    def Forget(
        self, request: artifact_pb2.ForgetHolderRequest, context: object
    ) -> artifact_pb2.ReleaseFilesResponse:
        if current_call().caller != ("retrieval" if request.holder.startswith("documents/") else "workflow"):
            raise Denied("NOT_PERMITTED", "Only the service that keeps a holder's record may forget it.")
        self._files.forget(request.holder)
        return artifact_pb2.ReleaseFilesResponse()


class RendererServicer(rendering_pb2_grpc.RendererServicer):
    """Imports the renderers on first use: their libraries take longer to load than the service to start."""

    def __init__(self, files: FileStore, templates: Templates) -> None:
        self._files = files
        self._templates = templates

    def RenderDocument(
        self, request: rendering_pb2.RenderDocumentRequest, context: object
    ) -> artifact_pb2.StoredFile:
        from bundwall_services.artifact.document import render_document

        content = render_document(request.spec, self._template("docx", request.site_template))
        gc.collect()  # A chart leaves megabytes in reference cycles.
        return self._files.put(request.holder, content)

    def RenderWorkbook(
        self, request: rendering_pb2.RenderWorkbookRequest, context: object
    ) -> artifact_pb2.StoredFile:
        from bundwall_services.artifact.workbook import render_workbook

        content = render_workbook(request.spec, self._template("xlsx", request.site_template))
        return self._files.put(request.holder, content)

    def RenderSlides(
        self, request: rendering_pb2.RenderSlidesRequest, context: object
    ) -> artifact_pb2.StoredFile:
        from bundwall_services.artifact.slides import render_slides

        content = render_slides(request.spec, self._template("pptx", request.site_template))
        return self._files.put(request.holder, content)

    def _template(self, file_format: str, wanted: bool) -> bytes | None:
        return self._templates.content(file_format) if wanted else None
