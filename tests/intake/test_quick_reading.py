"""The knowledge base's reading: columns, pictures by region, and scans."""

from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader

from bundwall.settings import Settings
from bundwall.v1.intake_pb2 import Cell
from bundwall_services.intake.reading import read_document, read_source
from bundwall_services.intake.source import Source
from tests.intake.forms import ROWS, SIZE, doubts, line_texts, lines, pdf, saved, tables, texts


def test_columns_are_read_down_each_in_turn():
    columns = [[f"the {side} column runs on in line {n}" for n in range(6)] for side in ("left", "east")]

    def draw(canvas):
        for x, drop, column in zip((30, 220), (0, 5), columns, strict=True):
            for row, text in enumerate(column):
                canvas.drawString(x, 190 - 12 * row - drop, text)
        canvas.setFontSize(16)
        canvas.drawString(120, 225, "A title over both columns")

    document = read_document("file", pdf(draw), quick=True)
    assert line_texts(document) == ["A title over both columns", *columns[0], *columns[1]]
    assert [bool(line.heading) for line in lines(document)] == [True] + [False] * 12


def typed_page_with(picture):
    def draw(canvas):
        canvas.drawString(40, 240, "A typed line above the picture")
        canvas.drawImage(ImageReader(picture), 50, 20, 315, 195)

    return draw


def test_a_chart_is_reported_and_needs_no_ocr():
    chart = Image.new("L", (600, 400), 255)
    for x in range(60, 560, 100):
        ImageDraw.Draw(chart).rectangle((x, x // 2, x + 60, 360), 90)
        ImageDraw.Draw(chart).text((x, 365), "2026", 0, font_size=20)
    content = pdf(typed_page_with(chart), lambda canvas: None)
    charted, blank = read_source(Source("file", content, Settings(), with_ocr=False, quick=True)).pages
    assert "charts" in charted.warnings[0] and "No text" in blank.warnings[0]


def test_scans_keep_their_order_their_figures_and_their_doubts(printed):
    blotted = printed.copy()
    ImageDraw.Draw(blotted).rectangle((705, 240, 765, 268), (20, 20, 20))

    def scanned(picture):
        return lambda canvas: canvas.drawImage(ImageReader(picture), 0, 0, *SIZE)

    content = pdf(scanned(printed.rotate(180)), typed_page_with(printed), scanned(blotted))
    upside_down, pasted, spoilt = tables(read_document("file", content, quick=True))
    assert texts(upside_down) == texts(pasted) == ROWS
    assert Cell.UNREAD in doubts(spoilt).values()


def test_a_scan_turned_any_way_is_read(printed):
    turns = [printed.rotate(degrees, expand=True) for degrees in (90, 270)]
    fax = saved(turns[0], "TIFF", save_all=True, append_images=turns[1:])
    assert list(map(texts, tables(read_document("file", fax, quick=True)))) == [ROWS] * 2
