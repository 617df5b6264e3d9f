"""Finds what a hand has added: strokes through print, handwriting, and ink that gave no value."""

from bundwall_services.intake.layout.page import Layout
from bundwall_services.intake.scan.sheet import Sheet
from bundwall_services.intake.scan.words import ScannedWord


def mark_cells(sheet: Sheet, layout: Layout, stray: list[ScannedWord]) -> None:
    pass
