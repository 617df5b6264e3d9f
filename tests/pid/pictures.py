"""A small P&ID with its truth, the ways in which such a sheet arrives, and pictures that are no P&ID."""

import io

import numpy as np
import pypdfium2 as pdfium
from PIL import Image, ImageFilter
from reportlab.pdfgen.canvas import Canvas

WIDTH, HEIGHT = 700, 440
# Each tag's kind, and a point on its symbol, in points from the bottom left.
TAGGED = {
    "D-201": ("vessel", 250, 290),
    "P-201A": ("pump", 400, 160),
    "HV-2011": ("valve", 170, 320),
    "HV-2012": ("valve", 250, 195),
    "HV-2013": ("valve", 480, 172),
    "LT-2014": ("instrument", 340, 290),
    "PI-2015": ("instrument", 530, 220),
}
LINES = {'6"-P-2001-A1A', '4"-P-2002-A1A'}


def pdf_of(*pages):
    file = io.BytesIO()
    canvas = Canvas(file, (WIDTH, HEIGHT), invariant=True)
    for draw in pages:
        canvas.setLineWidth(0.7)
        canvas.setFont("Helvetica", 7)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def rendered(draw, scale=2):
    return pdfium.PdfDocument(pdf_of(draw))[0].render(scale).to_pil().convert("L")


def saved(image, kind="PNG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def scanned(image, degrees):
    """Askew, soft and grainy, on grey paper that darkens to one side."""
    soft = image.rotate(degrees, Image.Resampling.BICUBIC, fillcolor=255).filter(
        ImageFilter.GaussianBlur(0.6)
    )
    paper = np.linspace(215, 180, image.width)
    grain = np.random.default_rng(0).normal(0, 5, image.size[::-1])
    return Image.fromarray((40 + np.asarray(soft) / 255 * (paper - 40) + grain).clip(0, 255).astype(np.uint8))


def _path(canvas, *xy):
    canvas.lines([xy[at : at + 4] for at in range(0, len(xy) - 2, 2)])


def _upright_text(canvas, x, y, text):
    canvas.saveState()
    canvas.rotate(90)
    canvas.drawCentredString(y, -x, text)
    canvas.restoreState()


def _valve(canvas, x, y, upright=False):
    corners = [(-8, -5), (8, 5), (8, -5), (-8, 5), (-8, -5)]
    _path(canvas, *(v for a, b in corners for v in ((x + b, y + a) if upright else (x + a, y + b))))


def _bubble(canvas, x, y, tag):
    canvas.circle(x, y, 13)
    for row, text in zip((y + 2, y - 7), tag.split("-"), strict=True):
        canvas.drawCentredString(x, row, text)


def _connector(canvas, x, y, *rows):
    _path(canvas, x, y - 11, x + 68, y - 11, x + 78, y, x + 68, y + 11, x, y + 11, x, y - 11)
    for row, text in zip((y + 2, y - 7), rows, strict=True):
        canvas.drawCentredString(x + 35, row, text)


def tank_and_valves(canvas):
    """About the least that is a P&ID."""
    canvas.roundRect(220, 240, 60, 110, 22)
    _path(canvas, 108, 320, 162, 320)
    _valve(canvas, 170, 320)
    canvas.drawCentredString(170, 305, "HV-2011")
    _path(canvas, 178, 320, 220, 320)
    _path(canvas, 250, 240, 250, 203)
    _valve(canvas, 250, 195, upright=True)
    _upright_text(canvas, 241, 195, "HV-2012")
    _path(canvas, 250, 187, 250, 160, 386, 160)
    canvas.setFont("Helvetica", 10)
    canvas.drawCentredString(250, 290, "D-201")
    canvas.setFont("Helvetica", 7)


def pump_station(canvas):
    tank_and_valves(canvas)
    _connector(canvas, 30, 320, "CRUDE FEED", "DWG 20-PD-001")
    _path(canvas, 280, 290, 327, 290)
    _bubble(canvas, 340, 290, "LT-2014")
    canvas.drawCentredString(320, 164, '6"-P-2001-A1A')
    canvas.circle(400, 160, 14)
    _path(canvas, 391, 149, 386, 141, 414, 141, 409, 149)
    _path(canvas, 400, 174, 420, 174, 420, 168, 411, 168)
    _path(canvas, 420, 172, 472, 172)
    _valve(canvas, 480, 172)
    canvas.drawCentredString(480, 157, "HV-2013")
    _path(canvas, 488, 172, 570, 172, 570, 320, 595, 320)
    _upright_text(canvas, 566, 270, '4"-P-2002-A1A')
    _path(canvas, 530, 172, 530, 207)
    _bubble(canvas, 530, 220, "PI-2015")
    _connector(canvas, 595, 320, "TO DESALTER", "DWG 20-PD-003")
    canvas.rect(12, 12, WIDTH - 24, HEIGHT - 24)
    cells = [
        (488, 42, 200, "TITLE", "CRUDE CHARGE PUMP"),
        (488, 12, 110, "DRAWING NO.", "20-PD-002"),
        (598, 12, 50, "SHEET", "1 OF 2"),
        (648, 12, 40, "REV", "C"),
    ]
    for x, y, width, label, value in cells:
        canvas.rect(x, y, width, 30)
        canvas.drawString(x + 4, y + 21, label)
        canvas.drawCentredString(x + width / 2, y + 7, value)
    canvas.setFont("Helvetica", 10)
    canvas.drawCentredString(400, 126, "P-201A")


def text_page(canvas):
    for row in range(20):
        text = f"{row + 1}. Close valve HV-20{row:02} and check that PI-2015 on pump P-201A reads zero."
        canvas.drawString(60, 400 - 16 * row, text)


def valve_list(canvas):
    canvas.grid([60, 160, 260, 400, 500], [400 - 22 * row for row in range(9)])
    for row in range(8):
        for x, text in zip(
            (66, 166, 266, 406), (f"HV-20{row}1", f"PI-20{row}5", f'6"-P-200{row}-A1A', "OPEN"), strict=True
        ):
            canvas.drawString(x, 386 - 22 * row, text)


def chart(canvas):
    canvas.grid([80 + 90 * n for n in range(7)], [60 + 80 * n for n in range(5)])
    for seed, name in enumerate(("PT-101", "PT-102")):
        points = [(80 + 45 * n, y) for n, y in enumerate(np.random.default_rng(seed).uniform(80, 360, 13))]
        _path(canvas, *np.ravel(points))
        for x, y in points:
            canvas.circle(x, y, 5)
        canvas.drawString(630, points[-1][1], name)
    for n in range(7):
        canvas.drawCentredString(80 + 90 * n, 48, str(2018 + n))


def flowchart(canvas):
    for step, text in enumerate(("Isolate P-201A", "Drain D-201", "Gas test", "Issue permit")):
        x = 90 + 150 * step
        canvas.roundRect(x - 40, 300, 80, 40, 6 * step)
        canvas.drawCentredString(x, 318, text)
        _path(canvas, x + 40, 320, x + 110, 320, x + 103, 323, x + 103, 317, x + 110, 320)
        _path(canvas, x, 300, x, 240, x + 35, 215, x, 190, x - 35, 215, x, 240)
        canvas.drawCentredString(x, 213, "Safe?")
        _path(canvas, x, 190, x, 133)
        _bubble(canvas, x, 120, f"STEP-{step + 1}")


def floor_plan(canvas):
    for room in range(8):
        x, y = 70 + 140 * (room % 4), 60 + 190 * (room // 4)
        for inset in (0, 3):
            canvas.rect(x + inset, y + inset, 140 - 2 * inset, 140 - 2 * inset)
        canvas.wedge(x - 4, y - 21, x + 44, y + 27, 0, 90)
        canvas.rect(x + 70, y + 90, 45, 25)
        canvas.circle(x + 92, y + 78, 7)
        _bubble(canvas, x + 45, y + 80, f"RM-10{room}")
        canvas.drawString(x + 70, y + 30, f"OFFICE A-10{room}")
