"""Turns a file's bytes into the sheets of a P&ID and their pictures."""

import cv2

from bundwall.errors import InvalidInput
from bundwall.v1.intake_pb2 import ReadSheetsResponse
from bundwall_services.intake.pid.dexpi.model import is_proteus
from bundwall_services.intake.pid.dexpi.sheet import import_sheet
from bundwall_services.intake.source import Source


def read_sheets(source: Source) -> ReadSheetsResponse:
    with source.parsing():
        imported = import_sheet(source) if is_proteus(source.content) else None
    if imported is None:
        raise InvalidInput("NOT_A_DRAWING", f"{source.name} holds no P&ID.", "Give a P&ID as DEXPI XML.")
    sheet, picture = imported
    png = cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()
    return ReadSheetsResponse(sheets=[sheet], pictures=[png])
