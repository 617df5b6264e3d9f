"""A sheet's picture, faded, with what was read drawn on top."""

import io

from PIL import Image, ImageDraw, ImageFont

from bundwall.v1.sheets_pb2 import Sheet

COLOURS = {
    "valve": "#0b7a3b",
    "instrument": "#7a3fc4",
    "pump": "#b35900",
    "vessel": "#00798c",
    "off_page": "#b0307a",
    "other": "#6b6b1f",
    "process": "#1565d8",
    "signal": "#7a3fc4",
    "leader": "#8a8a8a",
    "doubt": "#e01919",
}
_LONGEST_SIDE = 5000


def overlay(sheet: Sheet, picture: bytes) -> bytes:
    drawn: Image.Image = Image.open(io.BytesIO(picture), formats=["PNG"]).convert("L")
    drawn.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    drawn = drawn.point(lambda grey: 110 + grey * 145 // 255).convert("RGB")
    pen, scale = ImageDraw.Draw(drawn), drawn.width / sheet.width
    stroke, font = max(2, drawn.width // 1000), ImageFont.load_default(max(11, drawn.width // 190))
    for edge in sheet.edges:
        colour = COLOURS["doubt" if edge.doubt else edge.kind]
        pen.line([each * scale for each in edge.path], colour, stroke, joint="curve")
    for node in sheet.nodes:
        if len(node.box) != 4:
            continue
        x0, y0, x1, y1 = (each * scale for each in node.box)
        if node.kind == "junction":
            colour = COLOURS["doubt" if node.doubt or node.shape == "open_end" else "process"]
            pen.circle(((x0 + x1) / 2, (y0 + y1) / 2), 2 * stroke, colour)
        else:
            colour = COLOURS["doubt" if node.doubt else node.kind]
            pen.rectangle((x0, y0, x1, y1), outline=colour, width=stroke)
            name = node.tag or node.id
            pen.text(
                (x0, y0 - stroke),
                " ".join(name.split()),
                colour,
                font,
                "ld",
                stroke_width=2,
                stroke_fill="white",
            )
    left, top = 4.0 * stroke, drawn.height - 2 * stroke
    for name, colour in COLOURS.items():
        pen.text((left, top), name, colour, font, "ld", stroke_width=3, stroke_fill="white")
        left += pen.textlength(f"{name}    ", font)
    drawn.save(file := io.BytesIO(), "PNG", compress_level=1)
    return file.getvalue()
