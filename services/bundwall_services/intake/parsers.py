"""Sends each file to a worker process. OCR has its own, so typed files never queue behind a scan."""

from collections.abc import Sequence
from threading import Event

from bundwall.settings import MEGABYTE, Settings
from bundwall.v1.intake_pb2 import CropRequest, CropResponse, Document
from bundwall_services.intake.pool import Pool
from bundwall_services.intake.source import NeedsOcr

WORKER = "bundwall_services.intake.worker"


class Parsers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._typed = Pool([WORKER, "typed"], settings, size=3, retire_over=110 * MEGABYTE)
        # The OCR models are most of the service's memory, so there is only one copy.
        self._ocr = Pool([WORKER, "ocr"], settings, size=1, retire_over=340 * MEGABYTE)

    def read(self, name: str, content: bytes, ended: Event) -> Document:
        self._settings.check_size(name, len(content))
        try:
            return Document.FromString(self._typed.run("read", name, content, b"", ended))
        except NeedsOcr:
            return Document.FromString(self._ocr.run("read", name, content, b"", ended))

    def crop(self, content: bytes, regions: Sequence[CropRequest.Region], ended: Event) -> CropResponse:
        self._settings.check_size("The file", len(content))
        wanted = CropRequest(regions=regions).SerializeToString()
        return CropResponse.FromString(self._typed.run("crop", "The file", content, wanted, ended))

    def warm_up(self) -> None:
        self._typed.warm_up()
        self._ocr.warm_up()

    def close(self) -> None:
        self._typed.close()
        self._ocr.close()
