"""The look of a site's Excel template.

A workbook is written afresh, since a library that edits one cannot store its formulas' results.
"""

import io
from dataclasses import dataclass, field
from typing import Any

from xlsxwriter.color import Color

_THEME_COLOURS = 10
_LOGO_PIXELS = 60


@dataclass
class WorkbookLook:
    font: dict[str, Any] = field(default_factory=dict)
    heading: dict[str, Any] = field(default_factory=dict)
    theme: str = ""
    header: str = ""  # Printed, in Excel's notation.
    footer: str = ""
    logo: bytes = b""
    logo_scale: float = 1


def look_of(template: bytes) -> WorkbookLook:
    """From the first sheet: the first filled cell stands for headings, and the first picture is the logo."""
    import openpyxl

    book = openpyxl.load_workbook(io.BytesIO(template))
    sheet, theme = book.worksheets[0], book.loaded_theme or b""
    look = WorkbookLook(
        font={"font_name": book._fonts[0].name or "Arial"},
        theme=theme.decode() if b"<a:blipFill" not in theme else "",  # XlsxWriter refuses picture fills.
        header=_printed(sheet.oddHeader),
        footer=_printed(sheet.oddFooter),
    )
    cells = (cell for row in sheet.iter_rows(max_row=30, max_col=30) for cell in row)
    if heading := next((cell for cell in cells if cell.fill.fill_type == "solid"), None):
        fill, ink = _colour(heading.fill.fgColor), _colour(heading.font.color) or "#000000"
        look.heading = {"bg_color": fill, "font_color": ink} if fill else {}
    if sheet._images:
        picture = sheet._images[0]
        look.logo, look.logo_scale = picture._data(), min(1, _LOGO_PIXELS / picture.height)
    return look


def _printed(margin: Any) -> str:
    return str(margin).replace("&G", "") if margin else ""


def _colour(colour: Any) -> Any:
    if colour is not None and colour.type == "rgb":
        return f"#{colour.rgb[-6:]}"
    if colour is not None and colour.type == "theme" and colour.theme < _THEME_COLOURS:
        return Color((colour.theme, 1 if colour.tint > 0.3 else 0))  # XlsxWriter's shade 1 is the palest.
    return None
