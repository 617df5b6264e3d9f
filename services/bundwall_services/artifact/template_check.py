"""Refuses a template that could run code, reach outside itself, or not be rendered into."""

import io
import re
import zipfile
from collections.abc import Mapping
from typing import Any

from lxml import etree

from bundwall.errors import BundwallError, InvalidInput, OverLimit
from bundwall.signature_block import pack, sign_note, unpack
from bundwall.v1.rendering_pb2 import DocumentSpec, SlidesSpec, WorkbookSpec
from bundwall_services.artifact.document import render_document
from bundwall_services.artifact.slides import render_slides
from bundwall_services.artifact.workbook import render_workbook

_LARGEST_UNPACKED, _LARGEST_MARKUP, _MOST_PARTS = 50_000_000, 10_000_000, 2000
_TYPES = "[Content_Types].xml"
# By format: the content type of a template's main part, and of a document's.
_MAIN = {
    "docx": (b"wordprocessingml.template.main", b"wordprocessingml.document.main"),
    "xlsx": (b"spreadsheetml.template.main", b"spreadsheetml.sheet.main"),
    "pptx": (b"presentationml.template.main", b"presentationml.presentation.main"),
}
_MACROS = re.compile("macro|vba|activex", re.IGNORECASE)
_EMBEDDED = ("/oleobject", "/package", "/afchunk", "/control")
_LINKED = ("/externallink", "/connections", "/querytable", "/webextension", "/webextensiontaskpanes")
_LINKING_FIELD = re.compile(
    r"\b(INCLUDE(TEXT|PICTURE)?|IMPORT|LINK|DDE(AUTO)?|DATABASE|HYPERLINK|MACROBUTTON|RD)\b", re.IGNORECASE
)
_FIELD_TAGS = ("{*}instrText", "{*}fldSimple", "{*}fldChar")
_DAY = "2000-01-01"
_SAVE_AFRESH = "Open it in Office, and save it afresh."
_DROP_MACROS = "Save it as DOCX, XLSX or PPTX, which drops them."


def checked_template(name: str, content: bytes) -> tuple[str, bytes]:
    """Its format, found from its content, and the file as an ordinary document of that format."""
    parts = _parts(name, content)
    roots = {part: _parse(name, part, data) for part, data in parts.items() if _is_markup(part, data)}
    if _TYPES not in roots:
        raise _not_office(name)
    if any(_MACROS.search(each.get("ContentType", "")) for each in roots[_TYPES]):
        raise _refusal(name, "has macros", _DROP_MACROS)
    for part, root in roots.items():
        _check_part(name, part, root)
    found = next((each for each, types in _MAIN.items() if any(t in parts[_TYPES] for t in types)), None)
    if found is None:
        raise _not_office(name)
    ordinary = pack({**parts, _TYPES: parts[_TYPES].replace(*_MAIN[found])})
    try:
        _try_out(found, ordinary)
    except Exception as error:  # Three libraries, each with its own ways to fail on a damaged file.
        if isinstance(error, BundwallError) and error.reason == "BAD_TEMPLATE":
            raise
        raise _refusal(name, "cannot be written into", _SAVE_AFRESH) from error
    return found, ordinary


def _parts(name: str, content: bytes) -> Mapping[str, bytes]:
    try:
        members = zipfile.ZipFile(io.BytesIO(content)).infolist()
        markup = sum(each.file_size for each in members if each.filename.endswith(".xml"))
        size = sum(each.file_size for each in members)
        if len(members) > _MOST_PARTS or markup > _LARGEST_MARKUP or size > _LARGEST_UNPACKED:
            raise OverLimit(
                "TEMPLATE_TOO_LARGE",
                f"{name} unpacks to over 50 MB, 10 MB of markup or {_MOST_PARTS} parts.",
                "Remove its content, and shrink its pictures.",
            )
        return unpack(content)
    except (zipfile.BadZipFile, NotImplementedError, ValueError, InvalidInput):
        raise _not_office(name) from None


def _is_markup(part: str, data: bytes) -> bool:
    return part.lower().endswith((".xml", ".rels")) or data.startswith(b"<?xml")


def _parse(name: str, part: str, data: bytes) -> Any:
    try:
        root = etree.fromstring(data, etree.XMLParser(resolve_entities=False, remove_comments=True))
    except etree.XMLSyntaxError:
        raise _refusal(name, f"is damaged in {part}", _SAVE_AFRESH) from None
    if root.getroottree().docinfo.doctype and not part.endswith(".svg"):
        raise _refusal(name, f"declares a document type in {part}", _SAVE_AFRESH)
    return root


def _check_part(name: str, part: str, root: Any) -> None:
    for relationship in root.iter("{*}Relationship"):
        kind = relationship.get("Type", "").lower()
        if _MACROS.search(kind):
            raise _refusal(name, "has macros", _DROP_MACROS)
        if relationship.get("TargetMode", "Internal") != "Internal" or kind.endswith(_LINKED):
            what = kind.rpartition("/")[2]
            raise _refusal(name, f"has an external link ({what}, in {part})", "Remove or break the link.")
        if kind.endswith(_EMBEDDED):
            raise _refusal(name, f"has another file embedded (in {part})", "Remove that object or chart.")
    if field := _LINKING_FIELD.search("".join(map(_field_code, root.iter(*_FIELD_TAGS)))):
        raise _refusal(name, f"has an external link (a {field[0]} field, in {part})", "Remove the field.")


def _field_code(element: Any) -> str:
    """Word may split a code over several runs."""
    if element.tag.endswith("instrText"):
        return element.text or ""
    return f" {' '.join(element.attrib.values())} "


def _try_out(found: str, template: bytes) -> None:
    if found == "docx":
        blocks = [DocumentSpec.Block(signature_block=DocumentSpec.Paragraph())]
        draft = render_document(DocumentSpec(date=_DAY, status_mark="DRAFT", blocks=blocks), template)
        sign_note(draft, approver="", post="", time="", hashes={})
    elif found == "xlsx":
        render_workbook(WorkbookSpec(date=_DAY, sheets=[WorkbookSpec.Sheet(name="Trial")]), template)
    else:
        render_slides(SlidesSpec(date=_DAY, slides=[SlidesSpec.Slide(sources="Trial")]), template)


def _not_office(name: str) -> InvalidInput:
    remedy = "Save it as DOCX, DOTX, XLSX, XLTX, PPTX or POTX, without a password."
    return _refusal(name, "is not a Word, Excel or PowerPoint file of today's kind", remedy)


def _refusal(name: str, cause: str, remedy: str) -> InvalidInput:
    return InvalidInput("BAD_TEMPLATE", f"{name} {cause}.", remedy)
