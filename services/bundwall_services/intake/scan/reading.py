"""The steps of reading one scanned page."""

import re
from dataclasses import dataclass
from statistics import fmean

from bundwall.v1.intake_pb2 import Document, Page
from bundwall_services.intake.layout.lines import text_lines
from bundwall_services.intake.layout.page import Layout, find_layout
from bundwall_services.intake.layout.shapes import Word
from bundwall_services.intake.scan.figures import check_figures
from bundwall_services.intake.scan.marks import mark_layout
from bundwall_services.intake.scan.models import Models
from bundwall_services.intake.scan.pixels import Pixels
from bundwall_services.intake.scan.sheet import Sheet, prepare
from bundwall_services.intake.scan.strips import find_strips
from bundwall_services.intake.scan.typeface import Typeface
from bundwall_services.intake.scan.words import DIRT, ScannedWord, pad_if_typewritten, read_strips

CHINESE = re.compile("[\u4e00-\u9fff]")
NARROW_PUNCTUATION = str.maketrans("，。、；：（）《》", ",.,;:()<>")


@dataclass
class Scan:
    sheet: Sheet
    words: list[ScannedWord]
    # Ink that gave no believable text.
    stray: list[ScannedWord]
    typeface: Typeface

    @property
    def extent(self) -> tuple[int, int]:
        return self.sheet.grey.shape[1], self.sheet.grey.shape[0]

    def layout(self, typed: list[Word]) -> Layout:
        layout = find_layout([*self.words, *typed], self.sheet.rules)
        mark_layout(self.sheet, layout, self.stray, self.typeface)
        for stamp in self.sheet.stamps:
            layout.lines += text_lines([Word(*stamp.rect, stamp.text)])
        return layout

    def record(self, document: Document, page: Page, degrees: float) -> None:
        """Notes on the page, and on the document, that pixels were read and the page turned."""
        page.scanned, page.rotation = True, (page.rotation + degrees + 180) % 360 - 180
        document.models.update(self.sheet.models.hashes)


def read_pixels(models: Models, image: Pixels) -> Scan | None:
    """Gives None for a page without print."""
    if (sheet := prepare(models, image)) is None:
        return None
    read: list[ScannedWord] = []
    stray: list[ScannedWord] = []
    detected, missed = find_strips(sheet)
    for strips, least_certainty in ((detected, 0.5), (missed, 0.9)):
        for found in read_strips(sheet, strips):
            words = [word for word in found if not word.text or word.text.strip(DIRT)]
            certainties = [character.certainty for word in words for character in word.characters]
            believable = bool(certainties) and fmean(certainties) > least_certainty
            (read if believable else stray).extend(words)
    if sum(len(CHINESE.findall(word.text)) for word in read) < 0.2 * len(read):
        # On a page in Latin letters, a Chinese character is what the recogniser makes of a drawing's strokes.
        stray += [word for word in read if CHINESE.search(word.text)]
        read = [word for word in read if not CHINESE.search(word.text)]
        for word in read:
            word.text = word.text.translate(NARROW_PUNCTUATION)
    typeface = check_figures(sheet, read)
    pad_if_typewritten(read)
    return Scan(sheet, read, stray, typeface)
