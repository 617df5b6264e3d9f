"""PDF: each page from its text layer, from its pixels, or from both."""

from contextlib import closing

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bundwall.v1.intake_pb2 import Document
from bundwall_services.intake.formats.pdf_content import read_content, upright_matrix
from bundwall_services.intake.formats.pdf_page import TypedPage
from bundwall_services.intake.formats.pdf_text import TextLayer
from bundwall_services.intake.layout.margins import mark_margins
from bundwall_services.intake.layout.page import Paginator
from bundwall_services.intake.source import Source


def open_pdf(source: Source) -> pdfium.PdfDocument:
    try:
        pdf = pdfium.PdfDocument(source.content)
    except pdfium.PdfiumError as error:
        locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
        raise (source.encrypted() if locked else source.damaged()) from error
    # PDFium would rebuild a cut file from what is left, and say nothing of the pages that are gone.
    if b"%%EOF" not in source.content.rstrip(b"\0")[-2048:]:
        raise source.damaged()
    source.check_pages(len(pdf))
    pdf.init_forms()
    return pdf


def open_page(pdf: pdfium.PdfDocument, index: int) -> pdfium.PdfPage:
    """Filled-in form fields and annotations become part of the page, as they are when it is printed."""
    page = pdf[index]
    if (
        raw.FPDFPage_GetAnnotCount(page.raw)
        and raw.FPDFPage_Flatten(page.raw, raw.FLAT_NORMALDISPLAY) == raw.FLATTEN_SUCCESS
    ):
        page.close()
        page = pdf[index]
    return page


def read(source: Source, document: Document) -> None:
    paginator = Paginator()
    with open_pdf(source) as pdf:
        for index in range(len(pdf)):
            with closing(open_page(pdf, index)) as page:
                _read_page(source, page, document, paginator)
    mark_margins(document)


def _read_page(source: Source, page: pdfium.PdfPage, document: Document, paginator: Paginator) -> None:
    layer = TextLayer(page)
    turn = layer.turn()
    turn = page.get_rotation() if turn is None else turn
    matrix, width, height = upright_matrix(page, turn)
    content = read_content(page, matrix)
    for _, *pixels in content.pictures:
        source.check_pixels(*pixels)
    words, slanted = layer.words(matrix, turn, content)
    # The rotation is counted from the page as a viewer shows it.
    result = document.pages.add(rotation=(page.get_rotation() - turn + 180) % 360 - 180)
    typed = TypedPage(page, turn, width, height, content, words, slanted)
    if typed.needs_pixels():
        source.require_ocr()
    if any(word.faint for word in words) or typed.needs_pixels():
        # NumPy and OpenCV take longer to load than most typed files take to read.
        from bundwall_services.intake.formats import pdf_pixels

        pdf_pixels.settle_faint_words(typed)
        if typed.needs_pixels() and pdf_pixels.read_scanned(typed, document, paginator):
            return
    paginator.write(typed.layout(), width, height, result)
