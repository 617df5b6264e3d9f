"""The house style of one printed form."""

from dataclasses import dataclass
from functools import cache
from random import Random
from xml.sax.saxutils import escape

from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Paragraph

BUILT_IN = [("Helvetica", "Helvetica-Bold"), ("Times-Roman", "Times-Bold"), ("Courier", "Courier-Bold")]
DEBIAN = [
    ("LiberationSans-Regular", "LiberationSans-Bold"),
    ("LiberationSerif-Regular", "LiberationSerif-Bold"),
    ("DejaVuSans", "DejaVuSans-Bold"),
    ("DejaVuSerif", "DejaVuSerif-Bold"),
]


@cache
def _load(name: str) -> str:
    folder = "dejavu" if name.startswith("DejaVu") else "liberation"
    registerFont(TTFont(name, f"/usr/share/fonts/truetype/{folder}/{name}.ttf"))
    return name


@dataclass
class Style:
    font: str
    bold: str
    size: float
    colour: str
    rules: str
    align: str
    padding: float
    heading_width: int  # characters before a heading wraps
    upper_headings: bool
    repeat_headings: bool

    def text(self, text: str, bold: bool = False, scale: float = 1, **options: object) -> Paragraph:
        size = self.size * scale
        font = self.bold if bold else self.font
        return Paragraph(
            escape(text), ParagraphStyle("", fontName=font, fontSize=size, leading=size * 1.35, **options)
        )


def draw_style(rng: Random) -> Style:
    fonts = rng.choice([BUILT_IN[0], *BUILT_IN, *DEBIAN])
    font, bold = map(_load, fonts) if fonts in DEBIAN else fonts
    return Style(
        font=font,
        bold=bold,
        size=rng.choice([8.5, 9, 9.5]) + ("Times" in font or "LiberationSerif" in font),
        colour=rng.choice(["#1f3a5f", "#25523b", "#6b1d1d", "#333333"]),
        rules=rng.choice(["grid", "grid", "grid", "horizontal", "zebra", "none"]),
        align=rng.choice(["CENTER", "CENTER", "RIGHT", "LEFT"]),
        padding=rng.uniform(2.2, 4.2),
        heading_width=rng.choice([11, 14, 18, 26]),
        upper_headings=rng.random() < 0.15,
        repeat_headings=rng.random() < 0.55,
    )
