"""The one change that approval makes to a Word document: the signature block takes the place of DRAFT.

The verifier repeats the change and compares, so the markup written here is part of the packet format.
It needs only the standard library.
"""

import io
import re
import zipfile
import zlib
from collections.abc import Mapping
from xml.sax.saxutils import escape

from bundwall.errors import InvalidInput

# Word styles. The first two mark what signing replaces. Text cannot imitate them, since its "<" is escaped.
STATUS_MARK = "StatusMark"
SIGNATURE_BLOCK = "SignatureBlock"
SIGNED_MARK = "SignedMark"
SIGNED_BLOCK = "SignedBlock"

_BODY = "word/document.xml"
_HEADER = re.compile(r"word/header\d*\.xml")
_MARK = re.compile(f'<w:r><w:rPr><w:rStyle w:val="{STATUS_MARK}"/>.*?</w:r>'.encode(), re.DOTALL)
_BLOCK = re.compile(f'<w:p><w:pPr><w:pStyle w:val="{SIGNATURE_BLOCK}"/>.*?</w:p>'.encode(), re.DOTALL)
# What XML forbids, and the controls that would make the figures beside a text read backwards.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LARGEST_UNPACKED = 500_000_000
_HASH_LABELS = {"note": "unsigned note"}


def sign_note(draft: bytes, *, approver: str, post: str, time: str, hashes: Mapping[str, str]) -> bytes:
    """The same arguments always give the same document."""
    parts = unpack(draft)
    bound = [f"{_HASH_LABELS.get(name, name):<13} {digest}" for name, digest in sorted(hashes.items())]
    small = '<w:sz w:val="15"/>'
    approved = "Note approved" if "note" in hashes else "Approved"
    who = f"{approved} by {approver}, {post}" if post else f"Confirmed by {approver}, who requested it"
    runs = [
        run_xml(f"{who}\n", "<w:b/>"),
        run_xml(f"Signed at {time}, over these SHA-256 hashes. To check them: bundwall verify\n", small),
        run_xml("\n".join(bound), f'<w:rFonts w:ascii="Courier New" w:hAnsi="Courier New"/>{small}'),
    ]
    block = f'<w:p><w:pPr><w:pStyle w:val="{SIGNED_BLOCK}"/></w:pPr>{"".join(runs)}</w:p>'
    mark = run_xml(" SIGNED ", f'<w:rStyle w:val="{SIGNED_MARK}"/>')
    # A site's template may have a header for the first page, and one for even pages.
    headers = [name for name in parts if _HEADER.fullmatch(name)] or ["no header"]
    for name, marker, replacement in [(_BODY, _BLOCK, block), *((name, _MARK, mark) for name in headers)]:
        around = marker.split(parts.get(name, b""))
        if len(around) != 2:
            raise InvalidInput("NOT_A_DRAFT", "The note is not a draft with one place for a signature.")
        parts[name] = replacement.encode().join(around)
    return pack(parts)


def same_document(a: bytes, b: bytes) -> bool:
    """Compares the parts, because another zlib may compress the same content to other bytes."""
    try:
        return unpack(a) == unpack(b)
    except InvalidInput:
        return False


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text.replace("\r\n", "\n").replace("\t", " "))


def run_xml(text: str, properties: str) -> str:
    """A Word run that shows `text` as it is."""
    lines = escape(printable(text)).split("\n")
    content = "<w:br/>".join(f'<w:t xml:space="preserve">{line}</w:t>' for line in lines)
    return f"<w:r><w:rPr>{properties}</w:rPr>{content}</w:r>"


def unpack(document: bytes) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(document)) as archive:
            members = archive.infolist()
            # Of two parts with one name, a reader might show the one that was not compared.
            distinct = len({member.filename for member in members}) == len(members)
            if distinct and sum(member.file_size for member in members) <= _LARGEST_UNPACKED:
                return {member.filename: archive.read(member) for member in members}
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
        pass
    raise InvalidInput("NOT_A_DOCUMENT", "The note is not a readable Word document.")


def pack(parts: Mapping[str, bytes]) -> bytes:
    """A zip file that carries no clock time."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()
