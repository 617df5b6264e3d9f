"""Estimates, on the high side, how much of a page some blocks take. rendering.proto gives the measures."""

import math
from collections.abc import Iterable

from bundwall_services.workflow.inspection.deliverables.blocks import Block, Paragraph, Row

PAGE_HEIGHT = 722  # The text area, less a margin for error.
_TEXT_WIDTH = 510
_TYPE = {  # Size, line height, and space around the paragraph.
    Paragraph.BODY: (9, 11, 0),
    Paragraph.SMALL: (7.5, 9.5, 0),
    Paragraph.LARGE: (12, 15, 0),
    Paragraph.TITLE: (15, 19, 3),
    Paragraph.HEADING: (10, 12, 11),
}
_SIGNATURE, _ROW, _CELL_SIDES, _GAP, _FRAME = 72, 3.5, 8, 4, 16
# Arial's widths in ems, rounded up by class. Any other character counts as a full em.
_EMS = {
    character: width
    for characters, width in {
        " .,:;/!'[]ijlftI": 0.28,
        '()-r“”"': 0.34,
        "cksvxyzJ": 0.5,
        "abdeghnopqu0123456789L§–†?_": 0.56,
        "FTZ=+−×÷<>": 0.62,
        "ABCDEHKNPRSUVXYw": 0.73,
        "GMOQm": 0.84,
    }.items()
    for character in characters
}
_BOLD = 1.12


def height(blocks: Iterable[Block]) -> float:
    return sum(map(_block_height, blocks))


def _block_height(block: Block) -> float:
    match block.WhichOneof("kind"):
        case "table":
            table = block.table
            widths = [width * _TEXT_WIDTH / sum(table.widths) for width in table.widths]
            return _GAP + sum(_row_height(row, widths) for row in (*table.headings, *table.rows))
        case "callout":
            return _GAP + _FRAME + _text_height(block.callout.paragraphs, _TEXT_WIDTH - _CELL_SIDES)
        case "chart":
            return block.chart.height + _GAP
        case "signature_block":
            return _SIGNATURE
        case _:
            return _text_height([block.paragraph], _TEXT_WIDTH)


def _row_height(row: Row, widths: list[float]) -> float:
    tallest, column = 0.0, 0
    for cell in row.cells:
        following = column + 1 + cell.extra_columns
        tallest = max(tallest, _text_height(cell.paragraphs, sum(widths[column:following]) - _CELL_SIDES))
        column = following
    return tallest + _ROW


def _text_height(paragraphs: Iterable[Paragraph], width: float) -> float:
    total = 0.0
    for paragraph in paragraphs:
        size, line, around = _TYPE[paragraph.style]
        total += around + line * _lines(paragraph, width / size)
    return total


def _lines(paragraph: Paragraph, ems: float) -> int:
    words = [0.0]
    for run in paragraph.runs:
        scale = _BOLD if run.bold or paragraph.style in (Paragraph.TITLE, Paragraph.HEADING) else 1
        for character in run.text:
            words[-1] += _EMS.get(character, 1.05) * scale
            if character == " ":
                words.append(0)
    lines, used = 1, 0.0
    for word in words:
        if used and used + word > ems:
            lines, used = lines + 1, 0
        broken = max(math.ceil(word / ems) - 1, 0)  # A word that is wider than the line.
        lines, used = lines + broken, used + word - broken * ems
    return lines
