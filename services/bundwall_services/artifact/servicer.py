"""The Files and Renderer RPCs."""

from bundwall.v1 import artifact_pb2, artifact_pb2_grpc
from bundwall_services.artifact.files import FileStore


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
