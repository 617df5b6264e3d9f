"""PDF: each page from its text layer, from its pixels, or from both."""

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from bundwall.v1.intake_pb2 import Document, Page
from bundwall_services.intake.formats.pdf_content import read_content, upright_matrix
from bundwall_services.intake.formats.pdf_text import TextLayer
from bundwall_services.intake.layout.margins import mark_margins
from bundwall_services.intake.layout.page import find_layout, write_layout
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
    return pdf


def read(source: Source, document: Document) -> None:
    with open_pdf(source) as pdf:
        for index in range(len(pdf)):
            page = pdf[index]
            _read_page(page, document.pages.add())
            page.close()
    mark_margins(document)


def _read_page(page: pdfium.PdfPage, result: Page) -> None:
    layer = TextLayer(page)
    turn = layer.turn() or 0
    matrix, width, height = upright_matrix(page, turn)
    content = read_content(page, matrix)
    words, _ = layer.words(matrix, turn, content)
    write_layout(find_layout(list(words), content.rules), width, height, result)
