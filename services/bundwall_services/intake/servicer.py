import threading

from bundwall.runtime.calls import current_call
from bundwall.v1 import intake_pb2_grpc
from bundwall.v1.intake_pb2 import CropRequest, CropResponse, Document, ReadRequest, ReadSheetsResponse
from bundwall_services.intake.parsers import Parsers


class IntakeServicer(intake_pb2_grpc.IntakeServicer):
    def __init__(self, parsers: Parsers) -> None:
        self._parsers = parsers

    def Read(self, request: ReadRequest, context: object) -> Document:
        return self._parsers.read(request, _call_ended())

    def Crop(self, request: CropRequest, context: object) -> CropResponse:
        return self._parsers.crop(request.content, request.regions, _call_ended())

    def ReadSheets(self, request: ReadRequest, context: object) -> ReadSheetsResponse:
        return self._parsers.read_sheets(request, _call_ended())


def _call_ended() -> threading.Event:
    ended = threading.Event()
    current_call().on_end(ended.set)
    return ended
