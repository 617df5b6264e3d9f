"""The look of every rendered document: the page, its type styles and its table style."""

from typing import Any

from bundwall.signature_block import SIGNATURE_BLOCK, SIGNED_BLOCK, SIGNED_MARK, STATUS_MARK

# In points.
PAGE_WIDTH, PAGE_HEIGHT = 595.3, 841.9
TEXT_WIDTH, TEXT_HEIGHT = 510, 730
TOP_MARGIN = 58
EDGE_TO_HEADER = 30
CELL_PADDING = 4

INK, MUTED, ALARM, RULE, TINT, ALARM_TINT = "1F3347", "555555", "A01818", "B4BAC0", "EDF0F3", "FBEEEE"
ACCENTS = ("2F5D8A", "B5541C", "5B8C5A")  # Of charts.
_LIBRARY_ACCENTS = ("4F81BD", "C0504D", "9BBB59")
NAMESPACE = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
SIDES = ("top", "left", "bottom", "right")


def recolour_theme(owner: Any) -> None:
    """Gives the theme of a python-pptx or python-docx default file the built-in colours and type."""
    (theme,) = [each.target_part for each in owner.rels.values() if each.reltype.endswith("/theme")]
    for old, new in (
        *zip(_LIBRARY_ACCENTS, ACCENTS, strict=True),
        ("Calibri", "Arial"),
        ("Cambria", "Arial"),
    ):
        theme._blob = theme.blob.replace(old.encode(), new.encode())


def twips(points: float) -> int:
    return round(points * 20)


def borders(sides: tuple[str, ...], kind: str, points: float, colour: str, space: int = 0) -> str:
    return "".join(
        f'<w:{side} w:val="{kind}" w:sz="{round(points * 8)}" w:space="{space}" w:color="{colour}"/>'
        for side in sides
    )


def shading(colour: str) -> str:
    return f'<w:shd w:val="clear" w:color="auto" w:fill="{colour}"/>'


def _spacing(line: float, before: float = 0, after: float = 0) -> str:
    """Exact, so that a page holds the same lines in Word as in LibreOffice, whatever fonts they find."""
    return (
        f'<w:spacing w:before="{twips(before)}" w:after="{twips(after)}" '
        f'w:line="{twips(line)}" w:lineRule="exact"/>'
    )


def _type(size: float, colour: str = "000000", *, bold: bool = False) -> str:
    return f'{"<w:b/>" * bold}<w:color w:val="{colour}"/><w:sz w:val="{round(size * 2)}"/>'


def _paragraph_style(name: str, layout: str, text: str = "") -> str:
    identifier = name.title().replace(" ", "") if name.islower() else name
    return (
        f'<w:style w:type="paragraph" w:styleId="{identifier}"><w:name w:val="{name}"/>'
        f'<w:basedOn w:val="Normal"/><w:qFormat/><w:pPr>{layout}</w:pPr><w:rPr>{text}</w:rPr></w:style>'
    )


def _mark_style(name: str, colour: str) -> str:
    return (
        f'<w:style w:type="character" w:styleId="{name}"><w:name w:val="{name}"/>'
        f"<w:rPr>{_type(11, colour, bold=True)}{borders(('bdr',), 'single', 1, colour)}</w:rPr></w:style>"
    )


def _box_style(name: str, kind: str, colour: str) -> str:
    frame = f"<w:keepLines/><w:pBdr>{borders(SIDES, kind, 1, colour, 3)}</w:pBdr>"
    return _paragraph_style(name, f'{frame}{_spacing(10, 2)}<w:ind w:left="80" w:right="80"/>')


def _margin_style(name: str, side: str, line: float) -> str:
    rule = f"<w:pBdr>{borders((side,), 'single', 0.5, RULE, 3)}</w:pBdr>"
    tab = f'<w:tabs><w:tab w:val="right" w:pos="{twips(TEXT_WIDTH)}"/></w:tabs>'
    return _paragraph_style(name, rule + tab + _spacing(line), _type(7.5, MUTED))


_PADDING = "".join(
    f'<w:{side} w:w="{twips(points)}" w:type="dxa"/>'
    for side, points in zip(SIDES, (1.5, CELL_PADDING, 1.5, CELL_PADDING), strict=True)
)
STYLES = "".join(
    [
        f"<w:styles {NAMESPACE}><w:docDefaults><w:rPrDefault><w:rPr>",
        '<w:rFonts w:ascii="Arial" w:hAnsi="Arial" w:cs="Arial"/><w:sz w:val="18"/><w:lang w:val="en-GB"/>',
        "</w:rPr></w:rPrDefault></w:docDefaults>",
        '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/>',
        f"<w:pPr>{_spacing(11)}</w:pPr></w:style>",
        _paragraph_style("Small", _spacing(9.5), _type(7.5)),
        _paragraph_style("Large", _spacing(15), _type(12)),
        _paragraph_style("Title", _spacing(19, after=3), _type(15, INK, bold=True)),
        _paragraph_style(
            "heading 1",
            f'<w:keepNext/>{_spacing(12, 8, 3)}<w:outlineLvl w:val="0"/>',
            _type(10, INK, bold=True),
        ),
        _paragraph_style("Gap", _spacing(4), _type(2)),
        _paragraph_style("Picture", '<w:spacing w:line="240" w:lineRule="auto"/>', _type(2)),
        _margin_style("header", "bottom", 16),
        _margin_style("footer", "top", 9.5),
        _box_style(SIGNATURE_BLOCK, "single", ALARM),
        _box_style(SIGNED_BLOCK, "single", INK),
        _mark_style(STATUS_MARK, ALARM),
        _mark_style(SIGNED_MARK, INK),
        '<w:style w:type="table" w:styleId="Ruled"><w:name w:val="Ruled"/><w:tblPr>',
        f"<w:tblBorders>{borders(('top', 'bottom', 'insideH'), 'single', 0.5, RULE)}</w:tblBorders>",
        f"<w:tblCellMar>{_PADDING}</w:tblCellMar></w:tblPr></w:style></w:styles>",
    ]
)
