"""Turns a file's bytes into the sheets of a P&ID and their pictures."""

import hashlib
from collections.abc import Iterator

import cv2

from bundwall.errors import InvalidInput
from bundwall.v1.intake_pb2 import ReadSheetsResponse
from bundwall_services.intake.pid.detector import MODEL_FILE
from bundwall_services.intake.pid.dexpi.model import is_proteus
from bundwall_services.intake.pid.dexpi.sheet import import_sheet
from bundwall_services.intake.pid.image_pages import image_pages
from bundwall_services.intake.pid.ink import ink_of
from bundwall_services.intake.pid.page import DrawingSource, Page
from bundwall_services.intake.pid.pdf_pages import pdf_pages
from bundwall_services.intake.pid.recognition import recognise
from bundwall_services.intake.scan.models import load_models
from bundwall_services.intake.scan.pixels import Pixels
from bundwall_services.intake.sniffing import sniff
from bundwall_services.intake.source import Source

PAGES = {"image": image_pages, "pdf": pdf_pages}
FORMATS = "Give a P&ID as an image, a PDF or DEXPI (Proteus) XML."
# A scan's grain is most of its size, so a picture of more bytes is kept as its ink alone.
LARGEST_PICTURE = 8_000_000


def read_sheets(file: Source) -> ReadSheetsResponse:
    source = DrawingSource(file.name, file.content, file.settings, password=file.password)
    return _imported(source) if is_proteus(source.content) else _recognised(source)


def _imported(source: Source) -> ReadSheetsResponse:
    with source.parsing():
        imported = import_sheet(source)
    if imported is None:
        cause = f"{source.name} is a DEXPI file without equipment, piping or instruments, so it is no P&ID."
        raise InvalidInput("NOT_A_DRAWING", cause, "Export the drawing again, with its plant items.")
    sheet, picture = imported
    return ReadSheetsResponse(sheets=[sheet], pictures=[_png(picture)])


def _pages(source: Source) -> Iterator[Page]:
    with source.parsing():
        if (pages := PAGES.get(sniff(source))) is None:
            raise InvalidInput("NOT_A_DRAWING", f"{source.name} is not a drawing of a P&ID.", FORMATS)
        yield from pages(source)


def _recognised(source: Source) -> ReadSheetsResponse:
    response, left_out = ReadSheetsResponse(), []
    for number, page in enumerate(_pages(source), 1):
        if (sheet := recognise(page)) is None:
            left_out.append(f"Page {number} is not a P&ID, and was left out.")
            continue
        sheet.page, picture = number, _png(page.image)
        if len(picture) > LARGEST_PICTURE:
            picture = _png(ink_of(page.image) | 15)
        source.check_unpacked(len(picture))
        response.sheets.append(sheet)
        response.pictures.append(picture)
    if not response.sheets:
        raise InvalidInput(
            "NOT_A_DRAWING",
            f"{source.name} is not a P&ID: it shows no valves or instruments joined by lines.",
            f"{FORMATS} Scan a paper sheet at 200 to 300 dpi.",
        )
    response.sheets[0].warnings.extend(left_out)
    response.models.update(load_models(True).hashes)
    response.models[MODEL_FILE.stem] = hashlib.sha256(MODEL_FILE.read_bytes()).hexdigest()
    return response


def _png(image: Pixels) -> bytes:
    pixels = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".png", pixels)[1].tobytes()
