"""Renders a DocumentSpec as DOCX.

python-docx keeps the package and the pictures. The body is written as markup and put into the saved file:
building a table through python-docx, or moving it into the tree with lxml, takes quadratic time.
"""

import io
from collections.abc import Iterable, Sequence
from xml.sax.saxutils import quoteattr

import docx
from docx.document import Document
from docx.image.exceptions import InvalidImageStreamError, UnexpectedEndOfFileError, UnrecognizedImageError
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part, XmlPart
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, nsmap, qn
from docx.oxml.shape import CT_Inline
from docx.shared import Pt
from lxml import etree

from bundwall.errors import InvalidInput
from bundwall.signature_block import SIGNATURE_BLOCK, STATUS_MARK, pack, printable, run_xml, unpack
from bundwall.v1.rendering_pb2 import CategoryChart
from bundwall.v1.rendering_pb2 import DocumentSpec as Spec
from bundwall_services.artifact import page_styles as look
from bundwall_services.artifact.chart import draw_chart
from bundwall_services.artifact.document_template import Blank, add_to_margins, from_template, paragraphs_of
from bundwall_services.artifact.page_styles import borders, shading, twips
from bundwall_services.artifact.properties import set_properties

_STYLES = {
    Spec.Paragraph.BODY: "Normal",
    Spec.Paragraph.SMALL: "Small",
    Spec.Paragraph.LARGE: "Large",
    Spec.Paragraph.TITLE: "Title",
    Spec.Paragraph.HEADING: "Heading1",
}
_FRAMES = {
    Spec.Callout.SOLID: (borders(look.SIDES, "single", 1, look.INK), shading(look.TINT)),
    Spec.Callout.HEAVY: (borders(look.SIDES, "single", 2.5, look.ALARM), shading(look.ALARM_TINT)),
    Spec.Callout.DASHED: (borders(look.SIDES, "dashed", 1, look.MUTED), ""),
}
_UNUSED_TEMPLATE_PARTS = ("thumbnail", "stylesWithEffects", "customXml", "numbering", "webSettings")
# A row with a cell this long may outgrow a page, and Word would clip it if kept whole.
_SPLIT_CELL_MARKUP = 2000
_RIGHT = '<w:jc w:val="right"/>'
_CHART_HEIGHT, _CHART_TYPE = 220, 8  # In points.
_TAB = "<w:r><w:tab/></w:r>"
_GAP = '<w:p><w:pPr><w:pStyle w:val="Gap"/></w:pPr></w:p>'  # Word joins tables that touch.


def render_document(spec: Spec, template: bytes | None = None) -> bytes:
    blank = from_template(template) if template else Blank(_blank_document())
    document = blank.document
    set_properties(document.core_properties, spec)
    if template:
        status = _styled("Small", _status(spec), '<w:spacing w:line="240" w:lineRule="auto"/>' + _RIGHT)
        add_to_margins(document, status, _styled("Small", _page_number(), _RIGHT))
    else:
        section = document.sections[0]
        section.header.part.element[:] = paragraphs_of(_header(spec))
        section.footer.part.element[:] = paragraphs_of(_footer(spec))
    text = "".join(map(_Body(document, blank.width).block, spec.blocks))
    for ours, theirs in blank.style_ids.items():
        text = text.replace(f'<w:pStyle w:val="{ours}"/>', f"<w:pStyle w:val={quoteattr(theirs)}/>")
    saved = io.BytesIO()
    document.save(saved)
    parts, name = unpack(saved.getvalue()), document.part.partname.membername
    parts[name] = parts[name].replace(b"<w:body>", f"<w:body>{text}".encode())
    return pack(parts)


def _blank_document() -> Document:
    document = docx.Document()
    for relationships in (document.part.rels, document.part.package.rels):
        for key, relationship in list(relationships.items()):
            if relationship.reltype.endswith(_UNUSED_TEMPLATE_PARTS):
                del relationships[key]
    look.recolour_theme(document.part)
    document.styles.element[:] = list(parse_xml(look.STYLES))
    for setting in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        setting.set(qn("w:val"), "15")
    section = document.sections[0]
    section.page_width, section.page_height = Pt(look.PAGE_WIDTH), Pt(look.PAGE_HEIGHT)
    section.left_margin = section.right_margin = Pt((look.PAGE_WIDTH - look.TEXT_WIDTH) / 2)
    section.top_margin = Pt(look.TOP_MARGIN)
    section.bottom_margin = Pt(look.PAGE_HEIGHT - look.TEXT_HEIGHT - look.TOP_MARGIN)
    section.header_distance = section.footer_distance = Pt(look.EDGE_TO_HEADER)
    return document


def _header(spec: Spec) -> str:
    return _styled("Header", _runs(spec.header.runs) + _TAB + _status(spec))


def _status(spec: Spec) -> str:
    notice = run_xml(f"{spec.notice}   ", '<w:b/><w:color w:val="000000"/><w:sz w:val="18"/>')
    mark = run_xml(f" {spec.status_mark} ", f'<w:rStyle w:val="{STATUS_MARK}"/>') if spec.status_mark else ""
    return notice + mark


def _footer(spec: Spec) -> str:
    return _styled("Footer", _runs(spec.footer.runs) + _TAB + _page_number())


def _page_number() -> str:
    page, pages = (
        f'<w:fldSimple w:instr="{field}">{run_xml("1", "")}</w:fldSimple>' for field in ("PAGE", "NUMPAGES")
    )
    return run_xml("Page ", "") + page + run_xml(" of ", "") + pages


def _styled(style: str, content: str, layout: str = "") -> str:
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/>{layout}</w:pPr>{content}</w:p>'


def _runs(runs: Iterable[Spec.Run], *, bold: bool = False) -> str:
    return "".join(
        run_xml(
            run.text,
            '<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>' * run.monospace
            + "<w:b/>" * (run.bold or bold)
            + "<w:i/>" * run.italic
            + f'<w:color w:val="{look.MUTED}"/>' * run.muted
            + '<w:u w:val="single"/>' * run.underline,
        )
        for run in runs
    )


def _paragraph(paragraph: Spec.Paragraph, *, bold: bool = False, keep: bool = False) -> str:
    layout = (
        "<w:keepNext/>" * (paragraph.keep_with_next or keep)
        + "<w:pageBreakBefore/>" * paragraph.new_page
        + _RIGHT * paragraph.align_right
    )
    return _styled(_STYLES[paragraph.style], _runs(paragraph.runs, bold=bold), layout)


def _table(title: str, widths: Sequence[float], frame: str, rows: str) -> str:
    grid = "".join(f'<w:gridCol w:w="{twips(width)}"/>' for width in widths)
    return (
        f'<w:tbl><w:tblPr><w:tblStyle w:val="Ruled"/><w:tblW w:w="{twips(sum(widths))}" w:type="dxa"/>'
        f'<w:jc w:val="center"/>{frame}<w:tblLayout w:type="fixed"/>'
        f"<w:tblCaption w:val={quoteattr(printable(title))}/></w:tblPr>"
        f"<w:tblGrid>{grid}</w:tblGrid>{rows}</w:tbl>{_GAP}"
    )


def _callout(callout: Spec.Callout, width: float) -> str:
    frame, fill = _FRAMES[callout.frame]
    content = _GAP + "".join(map(_paragraph, callout.paragraphs)) + _GAP
    row = f"<w:tr><w:tc><w:tcPr>{fill}</w:tcPr>{content}</w:tc></w:tr>"
    return _table("Callout", [width], f"<w:tblBorders>{frame}</w:tblBorders>", row)


class _Body:
    """The blocks that may hold pictures, which must be added to the document's package."""

    def __init__(self, document: Document, width: float) -> None:
        self._part = document.part
        self._width = width
        self._pictures = 0

    def block(self, block: Spec.Block) -> str:
        match block.WhichOneof("kind"):
            case "table":
                return self._table(block.table)
            case "callout":
                return _callout(block.callout, self._width)
            case "image":
                return self._picture(block.image, self._width)
            case "chart":
                chart = block.chart
                png = draw_chart(chart, self._width)
                image = Spec.Image(png=png, description=chart.description, max_height=chart.height)
                return self._picture(image, self._width)
            case "category_chart":
                return self._category_chart(block.category_chart)
            case "signature_block":
                return _styled(SIGNATURE_BLOCK, _runs(block.signature_block.runs))
            case _:
                return _paragraph(block.paragraph)

    def _table(self, table: Spec.Table) -> str:
        if min(table.widths, default=0) <= 0 or not (table.headings or table.rows):
            raise InvalidInput("BAD_SPEC", "A table needs rows, and a width for each column.")
        widths = [width * self._width / sum(table.widths) for width in table.widths]
        rows = [self._row(row, widths, heading=True) for row in table.headings]
        rows += [self._row(row, widths, heading=False) for row in table.rows]
        return _table(table.title, widths, "", "".join(rows))

    def _row(self, row: Spec.Row, widths: Sequence[float], *, heading: bool) -> str:
        fill = shading(look.TINT) if heading or row.shaded else ""
        keep = heading or row.keep_with_next
        cells, column = [], 0
        for cell in row.cells:
            span = 1 + max(cell.extra_columns, 0)
            width = sum(widths[column : column + span])
            column += span
            content = "".join(_paragraph(each, bold=heading, keep=keep) for each in cell.paragraphs)
            if cell.HasField("image"):
                content += self._picture(cell.image, width - 2 * look.CELL_PADDING)
            merged = f'<w:gridSpan w:val="{span}"/>' if span > 1 else ""
            cells.append(
                f'<w:tc><w:tcPr><w:tcW w:w="{twips(width)}" w:type="dxa"/>{merged}{fill}</w:tcPr>'
                f"{content or _GAP}</w:tc>"
            )
        if column != len(widths):
            raise InvalidInput("BAD_SPEC", f"A row covers {column} of its table's {len(widths)} columns.")
        whole = all(len(text) < _SPLIT_CELL_MARKUP for text in cells)
        return (
            f"<w:tr><w:trPr>{'<w:cantSplit/>' * whole}{'<w:tblHeader/>' * heading}</w:trPr>"
            f"{''.join(cells)}</w:tr>"
        )

    def _category_chart(self, chart: CategoryChart) -> str:
        from bundwall_services.artifact.native_chart import free_standing  # Notes need no python-pptx.

        space, workbook = free_standing(chart, _CHART_TYPE)
        self._pictures += 1
        package, number = self._part.package, self._pictures
        part = XmlPart(PackURI(f"/word/charts/chart{number}.xml"), CONTENT_TYPE.DML_CHART, space, package)
        data = Part(PackURI(f"/word/embeddings/data{number}.xlsx"), CONTENT_TYPE.SML_SHEET, workbook, package)
        space.get_or_add_externalData().rId = part.relate_to(data, RELATIONSHIP_TYPE.PACKAGE)
        inline = (
            f'<wp:inline {nsdecls("wp", "a", "c", "r")} distT="0" distB="0" distL="0" distR="0">'
            f'<wp:extent cx="{Pt(self._width)}" cy="{Pt(_CHART_HEIGHT)}"/>'
            f'<wp:docPr id="{number}" name="Chart {number}" descr={quoteattr(printable(chart.title))}/>'
            f'<a:graphic><a:graphicData uri="{nsmap["c"]}">'
            f'<c:chart r:id="{self._part.relate_to(part, RELATIONSHIP_TYPE.CHART)}"/>'
            "</a:graphicData></a:graphic></wp:inline>"
        )
        return _styled("Picture", f"<w:r><w:drawing>{inline}</w:drawing></w:r>")

    def _picture(self, image: Spec.Image, max_width: float) -> str:
        try:
            relationship, found = self._part.get_or_add_image(io.BytesIO(image.png))
        except (InvalidImageStreamError, UnexpectedEndOfFileError, UnrecognizedImageError) as error:
            raise InvalidInput("BAD_SPEC", "An image is not a readable PNG file.") from error
        scale = min(max_width / found.px_width, (image.max_height or look.TEXT_HEIGHT) / found.px_height)
        self._pictures += 1
        inline = CT_Inline.new_pic_inline(
            self._pictures, relationship, "image.png", Pt(found.px_width * scale), Pt(found.px_height * scale)
        )
        inline.docPr.set("descr", printable(image.description))
        for side in "TBLR":
            inline.set(f"dist{side}", "0")
        return _styled("Picture", f"<w:r><w:drawing>{etree.tostring(inline, encoding=str)}</w:drawing></w:r>")
