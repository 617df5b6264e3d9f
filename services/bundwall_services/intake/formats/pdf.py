"""PDF: each page from its text layer, from its pixels, or from both."""

from contextlib import closing
from typing import TYPE_CHECKING

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bundwall.errors import InvalidInput
from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.blocks import NO_TEXT
from bundwall_services.intake.formats.pdf_content import read_content, upright_matrix
from bundwall_services.intake.formats.pdf_page import TypedPage
from bundwall_services.intake.formats.pdf_text import TextLayer
from bundwall_services.intake.layout.margins import mark_margins
from bundwall_services.intake.layout.page import Paginator
from bundwall_services.intake.layout.type_sizes import mark_headings
from bundwall_services.intake.scan.pages import read_in_order
from bundwall_services.intake.source import Source

if TYPE_CHECKING:
    from bundwall_services.intake.scan.pixels import Pixels


def open_pdf(source: Source) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(source.content, source.password or None)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        if locked and source.password:
            raise InvalidInput(
                "WRONG_PASSWORD", f"That password does not open {source.name}.", "Check it."
            ) from error
        raise (source.encrypted(takes_password=source.quick) if locked else source.damaged()) from error
    # PDFium would rebuild a cut file from what is left, and say nothing of the pages that are gone.
    if b"%%EOF" not in source.content.rstrip(b"\0")[-2048:]:
        raise source.damaged()
    source.check_pages(len(pdf))
    pdf.init_forms()
    return pdf


def open_page(pdf: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """Filled-in form fields and annotations become part of the page, as they are when it is printed."""
    page = pdf[index]
    if _is_annotated(page) and raw.FPDFPage_Flatten(page.raw, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS:
        page.close()
        page = pdf[index]
    return page


def _is_annotated(page: pdfium.PdfPage) -> bool:
    kinds = set()
    for index in range(raw.FPDFPage_GetAnnotCount(page.raw)):
        annotation = raw.FPDFPage_GetAnnot(page.raw, index)
        kinds.add(raw.FPDFAnnot_GetSubtype(annotation))
        raw.FPDFPage_CloseAnnot(annotation)
    return bool(kinds - {raw.FPDF_ANNOT_LINK})


def read(source: Source, document: Document) -> None:
    paginator = Paginator()
    with open_pdf(source) as pdf:
        document.locked = bool(source.password) and _is_locked(source.content)
        for typed, scan in read_in_order(source, (_begin(source, pdf, index) for index in range(len(pdf)))):
            page = document.pages.add(rotation=typed.rotation, warnings=typed.warnings)
            if scan and scan.words:
                from bundwall_services.intake.formats.pdf_pixels import write_scanned

                write_scanned(typed, scan, document, paginator)
                continue
            if typed.rendered and (typed.garbled or not typed.words):
                page.warnings.append(NO_TEXT)
            paginator.write(typed.layout(), typed.width, typed.height, page)
    mark_margins(document)
    mark_headings(document)


def _is_locked(content: bytes) -> bool:
    try:
        pdfium.PdfDocument(content).close()
    except pdfium.PdfiumError:
        return True
    return False


def _begin(source: Source, pdf: pdfium.PdfDocument, index: int) -> tuple[TypedPage, "Pixels | None"]:
    """The page's text layer, and an image of whatever else must be read."""
    with closing(open_page(pdf, index)) as page:
        layer = TextLayer(page)
        turn = layer.turn()
        turn = page.get_rotation() if turn is None else turn
        matrix, width, height = upright_matrix(page, turn)
        content = read_content(page, matrix)
        for _, *pixels in content.pictures:
            source.check_pixels(*pixels)
        # The rotation is counted from the page as a viewer shows it.
        rotation = (page.get_rotation() - turn + 180) % 360 - 180
        typed = TypedPage(page, turn, rotation, width, height, content, *layer.words(matrix, turn, content))
        if not (typed.needs_pixels() or any(word.faint for word in typed.words)):
            return typed, None
        # NumPy and OpenCV take longer to load than most typed files take to read.
        from bundwall_services.intake.formats import pdf_figures, pdf_pixels

        pdf_pixels.settle_faint_words(typed)
        if not typed.needs_pixels() or (source.quick and pdf_figures.pass_over_figures(typed)):
            return typed, None
        source.require_ocr()
        return typed, pdf_pixels.render_unread(typed)
