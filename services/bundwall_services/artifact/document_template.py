"""Readies a site's Word template: its page, headers, footers and styles stay, and its body goes."""

import io
from dataclasses import dataclass, field
from typing import Any

import docx
from docx.document import Document
from docx.oxml import parse_xml
from docx.oxml.ns import qn

from bundwall.signature_block import SIGNED_MARK, STATUS_MARK
from bundwall_services.artifact import page_styles as look

_SITES_OWN = ("normal", "title", "heading 1", "header", "footer")
_OF_THE_BODY = ("/chart", "/comments", "/image")
_EARLIER_MARK = f"w:p[w:r/w:rPr/w:rStyle[@w:val='{STATUS_MARK}' or @w:val='{SIGNED_MARK}']]"


@dataclass
class Blank:
    document: Document
    width: float = look.TEXT_WIDTH
    style_ids: dict[str, str] = field(default_factory=dict)  # Word in another language has its own.


def from_template(template: bytes) -> Blank:
    document = docx.Document(io.BytesIO(template))
    section = document.sections[0]
    page = section._sectPr
    page.getparent().remove(page)
    document.element.body[:] = [page]
    used = set(page.xpath(".//@r:id"))
    for key, relationship in list(document.part.rels.items()):
        if key not in used and relationship.reltype.endswith(("/header", "/footer", *_OF_THE_BODY)):
            del document.part.rels[key]
    page_width, left, right = section.page_width, section.left_margin, section.right_margin
    width = page_width.pt - left.pt - right.pt if page_width and left and right else look.TEXT_WIDTH
    return Blank(document, width, _merge_styles(document.styles.element))


def add_to_margins(document: Document, header: str, footer: str) -> None:
    """Below the site's own, on every kind of page, so that no page lacks the status mark."""
    section = document.sections[0]
    headers = [
        (section.header, True),
        (section.first_page_header, section.different_first_page_header_footer),
        (section.even_page_header, document.settings.odd_and_even_pages_header_footer),
    ]
    for margin, shown in headers:
        if shown or not margin.is_linked_to_previous:
            root = margin.part.element
            for earlier in root.xpath(_EARLIER_MARK):
                root.remove(earlier)
            root.extend(paragraphs_of(header))
    if section.footer.is_linked_to_previous:
        section.footer.part.element[:] = paragraphs_of(footer)


def paragraphs_of(markup: str) -> list[Any]:
    return list(parse_xml(f"<w:body {look.NAMESPACE}>{markup}</w:body>"))


def _merge_styles(styles: Any) -> dict[str, str]:
    identifier, ids = qn("w:styleId"), {}
    theirs = {str(style.name_val).lower(): style for style in styles.style_lst}
    for ours in parse_xml(look.STYLES).findall(qn("w:style")):
        name = ours.name_val.lower()
        if name in theirs and name in _SITES_OWN:
            ids[ours.get(identifier)] = theirs[name].get(identifier)
            continue
        for clash in [each for each in styles.style_lst if each.get(identifier) == ours.get(identifier)]:
            styles.remove(clash)
        if ours.basedOn_val:
            ours.basedOn_val = ids.get("Normal", "Normal")
        styles.append(ours)
    return ids
