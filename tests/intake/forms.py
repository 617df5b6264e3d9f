"""Draws small forms, and passes them through a simulated scanner."""

import io
from pathlib import Path

import numpy as np
import pypdfium2
from PIL import Image, ImageFilter
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import Table

import bundwall
from bundwall_services.intake.reading import read_document

SAMPLE = Path(bundwall.__file__).parent / "sample"
SIZE = (420, 260)
ROWS = [
    ["Point", "Fitting", "Previous", "Current"],
    ["C01", "Elbow", "14.30", "13.85"],
    ["C02", "Straight run", "9.16", "8.72"],
    ["C03", "Reducer", "11.47", "10.96"],
    ["C04", "Drain branch", "5.28", "4.93"],
    ["C05", "Low point", "7.61", "7.05"],
]
EVERYWHERE = (0, 0), (-1, -1)
STYLES = {
    "grid": [("GRID", *EVERYWHERE, 0.6, "black")],
    "across": [("LINEBELOW", *EVERYWHERE, 0.5, "black")],
    "down": [("BOX", *EVERYWHERE, 0.6, "black"), ("LINEAFTER", *EVERYWHERE, 0.6, "black")],
    "zebra": [("ROWBACKGROUNDS", *EVERYWHERE, ["#ffffff", "#e2e2e2"])],
    "reversed": [("BACKGROUND", (0, 0), (-1, 0), "#1f3864"), ("TEXTCOLOR", (0, 0), (-1, 0), "white")],
    "none": [],
}


def pdf(*pages, size=SIZE, **options):
    """Each page is a function that draws on a canvas."""
    output = io.BytesIO()
    canvas = Canvas(output, pagesize=size, invariant=True, **options)
    for draw in pages:
        canvas.setFont("Helvetica", 10)
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def draw_table(canvas, rows, commands=(), top=220, width=80):
    """With the defaults, row r and column c have their text at x = 46 + 80 c, y = 207 - 18 r."""
    table = Table(rows, width, style=list(commands))
    table.drawOn(canvas, 40, top - table.wrapOn(canvas, *SIZE)[1])


def form(rows, style, commands=(), extra=lambda canvas: None, size=SIZE):
    def draw(canvas):
        canvas.drawString(40, 235, "Wall survey of line 8-P-1104-B1A")
        draw_table(canvas, rows, [*STYLES[style], *commands])
        extra(canvas)

    return pdf(draw, size=size)


def rendered(content, dpi=180):
    return pypdfium2.PdfDocument(content)[0].render(scale=dpi / 72).to_pil().convert("RGB")


def degrade(image, skew=1.3):
    image = image.rotate(skew, Image.Resampling.BICUBIC, fillcolor="white").filter(
        ImageFilter.GaussianBlur(0.6)
    )
    shaded = np.asarray(image) * np.linspace(0.78, 0.95, image.width)[None, :, None]
    noise = np.random.default_rng(1).normal(0, 5, (image.height, image.width, 1))
    return Image.fromarray((shaded + noise).clip(0, 255).astype(np.uint8))


def saved(image, kind="PNG", **options):
    output = io.BytesIO()
    image.save(output, kind, **options)
    return output.getvalue()


def read(content):
    return read_document("file.bin", content)


def tables(document):
    return [block.table for page in document.pages for block in page.blocks if block.HasField("table")]


def texts(table):
    return [[cell.text for cell in row.cells] for row in table.rows]


def lines(document):
    return [block.line for page in document.pages for block in page.blocks if block.HasField("line")]


def line_texts(document):
    return [" ".join(cell.text for cell in line.cells) for line in lines(document)]


def doubts(table):
    return {
        (r, c): cell.doubt
        for r, row in enumerate(table.rows)
        for c, cell in enumerate(row.cells)
        if cell.doubt
    }
