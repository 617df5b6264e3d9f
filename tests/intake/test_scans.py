import io
import json

import numpy as np
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from bundwall.settings import Settings
from bundwall.v1.intake_pb2 import Cell, CropRequest
from bundwall_services.intake.cropping import crop_regions
from bundwall_services.intake.source import Source
from tests.intake.forms import (
    ROWS,
    SAMPLE,
    SIZE,
    degrade,
    doubts,
    form,
    line_texts,
    pdf,
    read,
    rendered,
    saved,
    tables,
    texts,
)


def scanned(rows=ROWS, style="grid", commands=(), extra=lambda canvas: None):
    (table,) = tables(read(saved(degrade(rendered(form(rows, style, commands, extra))), "JPEG", quality=70)))
    return table


@pytest.mark.parametrize("name", ["r09.pdf", "r11.pdf", "r13.tif"])
def test_the_sample_scans_are_right_and_beyond_doubt(name):
    path = SAMPLE / "reports" / name
    truth, document = json.loads(path.with_suffix(".json").read_text()), read(path.read_bytes())
    header, readings = tables(document)[-2:]
    assert truth["equipment_tag"] in str(texts(header))
    assert not doubts(header) | doubts(readings)
    for row, point in zip(texts(readings)[1:], truth["points"], strict=True):
        assert row[0] == point["id"]
        figures = {float(text) for text in row[2:] if text.replace(".", "").isdigit()}
        assert {point["previous_mm"], point["current_mm"]} <= figures
    assert [len(digest) for digest in document.models.values()] == [64, 64]


def test_a_fax_with_a_page_each_way_up(printed):
    page = printed.convert("L").point(lambda shade: 255 * (shade > 140)).convert("1")
    first, *others = [page.rotate(turn, expand=True) for turn in (0, 90, 180, 270)]
    document = read(saved(first, "TIFF", save_all=True, append_images=others, compression="group4"))
    assert [texts(table) for table in tables(document)] == [ROWS] * 4
    assert [round(page.rotation + 1.3) % 360 for page in document.pages] == [0, 270, 180, 90]
    assert line_texts(document).count("Wall survey of line 8-P-1104-B1A") == 4


def test_a_photo_is_read_and_cropped_as_its_exif_turns_it(printed):
    exif = Image.Exif()
    exif[0x0112] = 6
    content = saved(printed.rotate(90, expand=True), "JPEG", exif=exif)
    document = read(content)
    assert texts(tables(document)[0]) == ROWS
    region = CropRequest.Region(
        page=1, rotation=document.pages[0].rotation, box=tables(document)[0].rows[3].cells[3].box
    )
    (png,) = crop_regions(Source("photo", content, Settings()), [region]).images
    crop = Image.open(io.BytesIO(png))
    ys, xs = np.nonzero((np.asarray(crop) == (255, 110, 0)).all(axis=2))
    outlined = crop.crop((xs.min() + 8, ys.min() + 8, xs.max() - 8, ys.max() - 8))
    assert line_texts(read(saved(outlined))) == ["10.96"]


@pytest.mark.parametrize("style", ["across", "zebra", "reversed"])
def test_tables_without_a_grid(style):
    assert texts(scanned(style=style)) == ROWS


@pytest.mark.parametrize("colour", ["#4a3fc0", "#c83030"])
def test_a_coloured_stamp_is_lifted_off_the_readings(colour):
    def stamp(canvas):
        canvas.setFillColor(colour, alpha=0.55)
        canvas.setStrokeColor(colour, alpha=0.55)
        canvas.translate(270, 160)
        canvas.rotate(12)
        canvas.setLineWidth(1.5)
        canvas.rect(-65, -20, 130, 40)
        canvas.setFont("Helvetica-Bold", 14)
        canvas.drawCentredString(0, -5, "RECEIVED")

    table = scanned(extra=stamp)
    assert (texts(table), doubts(table)) == (ROWS, {})


def test_a_figure_printed_in_red_is_kept():
    table = scanned(commands=[("TEXTCOLOR", (3, 4), (3, 4), "#d02020")])
    assert (texts(table), doubts(table)) == (ROWS, {})


@pytest.mark.parametrize(("colour", "rise"), [("black", 0), ("black", 5), ("#1b2a8a", 3)])
def test_a_stroke_through_a_figure_is_doubted(colour, rise):
    def stroke(canvas):
        canvas.setStrokeColor(colour)
        canvas.line(283, 192.5 - rise / 2, 314, 192.5 + rise / 2)

    assert set(doubts(scanned(extra=stroke))) == {(1, 3)}


def test_a_blot_is_ink_that_gave_no_value():
    assert set(doubts(scanned(extra=lambda canvas: canvas.ellipse(284, 187, 314, 198, fill=1)))) == {(1, 3)}


def test_a_lost_point_is_doubted():
    table = scanned([*ROWS[:3], ["C03", "Reducer", "11.47", "1096"], *ROWS[4:]])
    assert doubts(table) == {(3, 3): Cell.DISAGREEMENT}
    assert table.rows[3].cells[3].other_readings == ["10.96"]


def test_typed_scanned_and_mixed_pages_of_one_pdf(printed):
    def scan(canvas):
        canvas.drawImage(ImageReader(printed), 0, 0, *SIZE)

    def under_a_typed_line(canvas):
        scan(canvas)
        canvas.drawString(40, 50, "Typed on top")

    def under_a_copiers_text(canvas):
        scan(canvas)
        canvas.drawString(286, 189, "99.99", mode=3)

    document = read(
        pdf(lambda canvas: canvas.drawString(40, 99, "Only typed"), under_a_typed_line, under_a_copiers_text)
    )
    assert [page.scanned for page in document.pages] == [False, True, True]
    assert [texts(table) for table in tables(document)] == [ROWS, ROWS]
    assert {"Only typed", "Typed on top"} <= set(line_texts(document))
    assert "99.99" not in str(document)


def test_a_font_that_does_not_name_its_letters_is_read_from_pixels():
    # The glyphs stay as they are, but the map now sends each to a private code.
    cmap = b"begincmap 1 begincodespacerange <00> <ff> endcodespacerange "
    cmap += b"1 beginbfrange <21> <7e> <e021> endbfrange endcmap"
    content = form(ROWS, "grid").replace(b"/BaseFont /Helvetica", b"/ToUnicode 99 0 R /BaseFont /Helvetica")
    content = content.replace(
        b"\nxref", b"\n99 0 obj <</Length %d>> stream\n%s\nendstream endobj\nxref" % (len(cmap), cmap)
    )
    document = read(content)
    assert document.pages[0].scanned
    assert texts(tables(document)[0]) == ROWS


def test_a_picture_on_a_typed_page_is_read_and_leaves_its_table_exact():
    label = rendered(pdf(lambda canvas: canvas.drawString(20, 20, "Crack at weld W3"), size=(130, 50)))
    picture = ImageReader(degrade(label, skew=4))
    document = read(form(ROWS, "grid", extra=lambda canvas: canvas.drawImage(picture, 40, 30, 130, 50)))
    assert "Crack at weld W3" in line_texts(document)
    assert tables(document) == tables(read(form(ROWS, "grid")))


def test_specks_beside_figures_are_not_read():
    def dirt(canvas):
        for x, y in [(280, 193), (309, 171), (202, 157), (230, 141)]:
            canvas.circle(x, y, 0.55, stroke=0, fill=1)

    table = scanned(extra=dirt)
    assert (texts(table), doubts(table)) == (ROWS, {})


def test_a_typewritten_sentence_stays_whole():
    sentence = "Minimum wall: 3.40 mm for 8 in pipe, 2.00 mm for 2 in pipe."

    def draw(canvas):
        canvas.setFont("Courier", 9.5)
        canvas.drawString(30, 200, "Every point along this line was cleaned before gauging began")
        canvas.drawString(30, 180, sentence)

    page = read(saved(degrade(rendered(pdf(draw), dpi=200)))).pages[0]
    assert [cell.text for cell in page.blocks[-1].line.cells] == [sentence]
