from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from bundwall.runtime.calls import call_ended
from bundwall.v1 import intake_pb2_grpc
from bundwall.v1.intake_pb2 import CropRequest, CropResponse, Document, ReadRequest, ReadSheetsResponse
from bundwall.v1.transfer_pb2 import Chunk
from bundwall_services.intake.parsers import Parsers


class IntakeServicer(intake_pb2_grpc.IntakeServicer):
    def __init__(self, parsers: Parsers, load_seconds: int) -> None:
        self._parsers, self._load_seconds = parsers, load_seconds

    def Read(self, request: ReadRequest, context: object) -> Document:
        return self._parsers.read(request, call_ended())

    def Crop(self, request: CropRequest, context: object) -> CropResponse:
        return self._parsers.crop(request.content, request.regions, call_ended())

    def ReadSheets(self, request: ReadRequest, context: object) -> ReadSheetsResponse:
        return self._parsers.read_sheets(request, call_ended())

    def LoadTable(self, chunks: Iterator[Chunk], context: object) -> Iterator[Chunk]:
        from bundwall.table_loading import child  # Late, since an idle service needs no pydantic.

        with TemporaryDirectory() as folder:
            child.receive_files(chunks, Path(folder), child.GIVEN)
            child.run_loader(Path(folder), self._load_seconds)
            yield from child.send_files(Path(folder), child.MADE)
