"""Sends each file to a worker process. OCR has its own, so typed files never queue behind a scan."""

import os
from collections.abc import Sequence
from threading import Event

from bundwall.settings import MEGABYTE, Settings
from bundwall.v1.intake_pb2 import CropRequest, CropResponse, Document, ReadRequest, ReadSheetsResponse
from bundwall_services.intake.pool import Pool
from bundwall_services.intake.source import NeedsOcr

WORKER = "bundwall_services.intake.worker"
PATIENCE_SECONDS = 10


class Parsers:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._typed = Pool([WORKER, "typed"], settings, max(3, len(os.sched_getaffinity(0))), 160 * MEGABYTE)
        # The OCR models are most of the service's memory, so a second copy is loaded only beside a long job.
        self._ocr = Pool([WORKER, "ocr"], settings, 2, 340 * MEGABYTE, PATIENCE_SECONDS)
        # An inspection does not wait while a shelf of old manuals is read.
        self._quick_ocr = Pool([WORKER, "quick_ocr"], settings, 2, 700 * MEGABYTE, PATIENCE_SECONDS)
        # One drawing fills the processor, and a large one much of the memory.
        self._drawings = Pool([WORKER, "drawing"], settings, 1, 900 * MEGABYTE)

    def read(self, request: ReadRequest, ended: Event) -> Document:
        name, content = request.name, request.content
        self._settings.check_size(name, len(content))
        how = ReadRequest(password=request.password, quick=request.quick).SerializeToString()
        if not request.quick:  # Where reports are inspected, some are scans. Elsewhere its memory is saved.
            self._ocr.keep_warm()
        try:
            return Document.FromString(self._typed.run("read", name, content, how, ended))
        except NeedsOcr:
            pool = self._quick_ocr if request.quick else self._ocr
            return Document.FromString(pool.run("read", name, content, how, ended))

    def crop(self, content: bytes, regions: Sequence[CropRequest.Region], ended: Event) -> CropResponse:
        self._settings.check_size("The file", len(content))
        wanted = CropRequest(regions=regions).SerializeToString()
        return CropResponse.FromString(self._typed.run("crop", "The file", content, wanted, ended))

    def read_sheets(self, request: ReadRequest, ended: Event) -> ReadSheetsResponse:
        name, content = request.name, request.content
        self._settings.check_size(name, len(content))
        how = ReadRequest(password=request.password).SerializeToString()
        return ReadSheetsResponse.FromString(self._drawings.run("read_sheets", name, content, how, ended))

    def warm_up(self) -> None:
        self._typed.keep_warm()

    def close(self) -> None:
        for pool in (self._typed, self._ocr, self._quick_ocr, self._drawings):
            pool.close()
