"""Tells a file's format from its content, never from its name."""

import io
import zipfile
import zlib

from bundwall_services.intake.source import Source

IMAGE_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
OFFICE_TYPES = {b"wordprocessingml.document.main": "docx", b"spreadsheetml.sheet.main": "xlsx"}
OFFICE_TYPES[b"ms-excel.sheet.macroEnabled.main"] = "xlsx"


def sniff(source: Source) -> str:
    content = source.content
    if not content or content.isspace():
        raise source.empty()
    if content.startswith(IMAGE_SIGNATURES):
        return "image"
    if content.startswith(b"PK\x03\x04"):
        return _office_format(source)
    if content.startswith(COMPOUND_FILE):
        # Office wraps a password-protected DOCX or XLSX in its old container.
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise source.encrypted()
        raise source.unsupported("in an old Office format, such as DOC or XLS")
    if any(line.lstrip(b"\xef\xbb\xbf \0").startswith(b"%PDF-") for line in content[:1024].splitlines()):
        return "pdf"
    return "text"


def _office_format(source: Source) -> str:
    try:
        with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
            members = archive.infolist()
            if any(member.flag_bits & 1 for member in members):
                raise source.encrypted()
            # zipfile stops at each member's declared size, so a lie here unpacks nothing more.
            source.check_unpacked(sum(member.file_size for member in members))
            types = archive.read("[Content_Types].xml")
    except KeyError:
        types = b""
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, NotImplementedError) as error:
        raise source.damaged() from error
    for content_type, name in OFFICE_TYPES.items():
        if content_type in types:
            return name
    raise source.unsupported("an archive that is neither a Word document nor an Excel workbook")
