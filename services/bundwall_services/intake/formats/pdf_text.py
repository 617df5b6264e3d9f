"""The words of a PDF page's text layer."""

import ctypes
import math
import re
import struct
import unicodedata
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.blocks import raised
from bundwall_services.intake.formats.pdf_content import Content, address
from bundwall_services.intake.layout.shapes import Area, Word, bounds

# PDFium writes U+FFFE or U+0002 for a hyphen at the end of a line, and no space after it.
TOKEN = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?|[\x02\ufffe]")
PLAIN = str.maketrans({"\x02": "-", "\ufffe": "-", "\xad": "-", "\u2010": "-", "\u2011": "-"})
PLAIN |= {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
GARBLED = re.compile(r"[\x00-\x1f\ue000-\uf8ff\ufffd]")
SMALLEST_POINTS = 2.5
PALE = 225
RECT = struct.Struct("4f")


@dataclass(slots=True, eq=False)
class TypedWord(Word):
    # Pale or unpainted text is hidden unless the rendered page shows something in its place.
    faint: bool = False
    unpainted: bool = False
    # Its font does not say which letters its glyphs are.
    unmapped: bool = False
    # The text object that draws it.
    item: Any = None


class TextLayer:
    def __init__(self, page: pdfium.PdfPage) -> None:
        self._page = page.get_textpage()
        self._raw = self._page.raw
        count = self._page.count_chars()
        self._text = self._page.get_text_range() if count else ""
        if len(self._text) != count:
            self._text = "".join(_character(raw.FPDFText_GetUnicode(self._raw, i)) for i in range(count))
        self._tokens = [token.span() for token in TOKEN.finditer(self._text)]
        self._rect = raw.FS_RECTF()
        self._rect_reference = ctypes.byref(self._rect)
        self._channels = [ctypes.c_uint() for _ in range(4)]

    def turn(self) -> int | None:
        """The clockwise quarter turn, in degrees, that stands most of the text upright."""
        turns: Counter[int] = Counter()
        for start, end in self._tokens[:: len(self._tokens) // 40 + 1]:
            angle = math.degrees(raw.FPDFText_GetCharAngle(self._raw, start))
            turns[-round(angle / 90) * 90 % 360] += end - start
        return turns.most_common(1)[0][0] if turns else None

    def words(
        self, matrix: pdfium.PdfMatrix, turn: int, content: Content
    ) -> tuple[list[TypedWord], list[list[Word]]]:
        """The upright words, and each run of words set at an angle, such as a watermark's."""
        upright: list[TypedWord] = []
        slanted: dict[int, list[Word]] = {}
        looks: dict[int, tuple[float, bool, bool, list[Area]]] = {}
        self._map = matrix.get()
        for start, end in self._tokens:
            item = raw.FPDFText_GetTextObject(self._raw, start)
            if (key := address(item)) not in looks:
                angle = (math.degrees(raw.FPDFText_GetCharAngle(self._raw, start)) + turn + 180) % 360 - 180
                unpainted = raw.FPDFTextObj_GetTextRenderMode(item) == raw.FPDF_TEXTRENDERMODE_INVISIBLE
                order = content.text_order.get(key, content.painted)
                later = content.fills[bisect(content.fills, order, key=itemgetter(0)) :]
                covers = [fill for _, fill in later]
                looks[key] = self._slant(start, angle, turn), self._is_pale(start), unpainted, covers
            slant, pale, unpainted, covers = looks[key]
            if slant > 5:
                box = Area(*bounds([Area(*self._box(start)), Area(*self._box(end - 1))]))
                slanted.setdefault(key, []).append(
                    Word(box.x0, box.y0, box.x1, box.y1, self._text[start:end].translate(PLAIN))
                )
                continue
            unmapped = raw.FPDFText_HasUnicodeMapError(self._raw, start) == 1
            for word in self._pieces(start, end):
                word.item, word.faint, word.unpainted = item, pale or unpainted, unpainted
                word.unmapped = unmapped or GARBLED.search(word.text) is not None
                if word.y1 - word.y0 < SMALLEST_POINTS or (covers and _is_covered(word, covers)):
                    word.doubt = Cell.HIDDEN
                upright.append(word)
        return upright, list(slanted.values())

    def _slant(self, index: int, angle: float, turn: int) -> float:
        """Degrees off the horizontal. PDFium's own angle also counts the shear of a made-up italic."""
        if abs(angle) < 5:
            return 0
        matrix = raw.FS_MATRIX()
        raw.FPDFText_GetMatrix(self._raw, index, matrix)
        return abs((math.degrees(math.atan2(matrix.b, matrix.a)) - turn + 180) % 360 - 180)

    def _is_pale(self, index: int) -> bool:
        known = raw.FPDFText_GetFillColor(self._raw, index, *self._channels)
        red, green, blue, opacity = self._channels
        return bool(known) and (min(red.value, green.value, blue.value) > PALE or opacity.value < 255 - PALE)

    def _box(self, index: int) -> tuple[float, float, float, float]:
        """It runs twice for each word of a file, so it is spelt out."""
        raw.FPDFText_GetLooseCharBox(self._raw, index, self._rect_reference)
        left, top, right, bottom = RECT.unpack(self._rect)
        a, b, c, d, e, f = self._map
        x0, y0, x1, y1 = (
            a * left + c * top + e,
            b * left + d * top + f,
            a * right + c * bottom + e,
            b * right + d * bottom + f,
        )
        return (
            (x0, y0, x1, y1)
            if x0 <= x1 and y0 <= y1
            else (min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1))
        )

    def _pieces(self, start: int, end: int) -> Iterator[TypedWord]:
        """Looks only at a word's two ends, unless they show that it is not one plain word."""
        x0, y0, x1, y1 = self._box(start)
        _, top, right, bottom = self._box(end - 1)
        size, text = y1 - y0, self._text[start:end]
        level = abs(y1 - bottom) < 0.15 * size and abs(y0 - top) < 0.15 * size
        if level and 0.15 * size * (end - start) < right - x0 < 0.62 * size * (end - start + 0.5):
            yield TypedWord(
                x0, y0, right, y1, text if text.isalnum() and text.isascii() else text.translate(PLAIN)
            )
            return
        word = TypedWord(x0, y0, x1, y1, text[0].translate(PLAIN))
        for index in range(start + 1, end):
            box, character = Area(*self._box(index)), self._text[index].translate(PLAIN)
            if (
                -0.7 * word.height < box.x0 - word.x1 < 0.3 * word.height
                and abs(box.y - word.y) < 0.7 * word.height
            ):
                lifted = box.y1 < word.y1 - 0.25 * word.height and box.height < 0.9 * word.height
                word.text += raised(character) if lifted else character
                word.x1 = max(word.x1, box.x1)
            else:
                yield word
                word = TypedWord(box.x0, box.y0, box.x1, box.y1, character)
        yield word


def _is_covered(word: Word, fills: list[Area]) -> bool:
    x, y = word.x, word.y
    return any(fill.y0 <= y <= fill.y1 and fill.x0 <= x <= fill.x1 for fill in fills)


def _character(code: int) -> str:
    return chr(code) if 0 < code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF else "\ufffd"
