"""Tells a file's format from its content, never from its name."""

import io
import re
import zipfile

from bundwall_services.intake.source import Source

IMAGE = re.compile(rb"\x89PNG|\xff\xd8\xff|II[*+]\0|MM\0[*+]|GIF8[79]a|RIFF....WEBP|BM....\0\0\0\0", re.S)
COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
# By a stream that only this kind of compound file has at its top.
STREAMS = {"WordDocument": "doc", "Workbook": "xls", "Book": "xls", "PowerPoint Document": "ppt"}
STREAMS["__properties_version1.0"] = "msg"
# By what an archive's list of types, or OpenDocument's one type, says.
ARCHIVES = {
    "docx": rb"(wordprocessingml\.(document|template)|ms-word\.\w+\.macroEnabled\w*)\.main",
    "xlsb": rb"ms-excel\.sheet\.binary\.macroEnabled\.main",
    "xlsx": rb"(spreadsheetml\.(sheet|template)|ms-excel\.\w+\.macroEnabled)\.main",
    "pptx": rb"(presentationml\.\w+|ms-powerpoint\.\w+\.macroEnabled)\.main",
    "odt": rb"^application/vnd\.oasis\.opendocument\.text",
    "ods": rb"^application/vnd\.oasis\.opendocument\.spreadsheet",
    "odp": rb"^application/vnd\.oasis\.opendocument\.(presentation|graphics)",
}
HTML = re.compile(
    rb"(?:<\?xml[^>]*>|<!--.*?-->|\s)*+<(?:!doctype\s+html|html|head|body|meta|title|style|div|table|p|h[1-6])[\s>]",
    re.I | re.S,
)
MAIL_HEADERS = re.compile(rb"(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t]+\S.*\n)*)+")
MAIL_SIGN = re.compile(rb"^(?:mime-version:|received:|message-id:|from:.*@)", re.I | re.M)
OPENING_BYTES = 65_536


def sniff(source: Source) -> str:
    content = source.content
    if not content or content.isspace():
        raise source.empty()
    if IMAGE.match(content):
        return "image"
    if content.startswith(b"PK\x03\x04"):
        with source.parsing():
            return _archive_format(source)
    if content.startswith(COMPOUND_FILE):
        return _compound_format(source)
    opening = content[:OPENING_BYTES].lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    headers = MAIL_HEADERS.match(re.sub(rb"\r\n?", b"\n", opening))
    if headers and headers[0].count(b"\n") > 1 and MAIL_SIGN.search(headers[0]):
        return "eml"
    if any(line.lstrip(b"\xef\xbb\xbf \0").startswith(b"%PDF-") for line in content[:1024].splitlines()):
        return "pdf"
    if opening.startswith(b"{\\rtf"):
        return "rtf"
    # Without its zeros, the markup of a UTF-16 file reads as ASCII.
    is_markup = HTML.match(opening.replace(b"\0", b"")) and not re.search(rb"\n\r?\n#{1,6} \w", opening)
    return "html" if is_markup else "text"


def _compound_format(source: Source) -> str:
    import olefile

    with source.parsing(), olefile.OleFileIO(io.BytesIO(source.content)) as container:
        # Office wraps a password-protected DOCX or XLSX in its old container.
        if container.exists("EncryptedPackage") or container.exists("EncryptedSummary"):
            raise source.encrypted()
        for stream, name in STREAMS.items():
            if container.exists(stream):
                if container.openstream(stream).size < container.get_size(stream):
                    raise source.damaged()
                return name
    raise source.unsupported("an old Microsoft file that is not from Word, Excel, PowerPoint or Outlook")


def _archive_format(source: Source) -> str:
    with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
        members, names = archive.infolist(), archive.namelist()
        if any(member.flag_bits & 1 for member in members):
            raise source.encrypted()
        # zipfile stops at each member's declared size, so a lie here unpacks nothing more.
        source.check_unpacked(sum(member.file_size for member in members))
        types, manifest = (
            b"".join(archive.read(name) for name in wanted if name in names)
            for wanted in (("mimetype", "[Content_Types].xml"), ("META-INF/manifest.xml",))
        )
    if b"encryption-data" in manifest:
        raise source.encrypted()
    for name, content_type in ARCHIVES.items():
        if re.search(content_type, types):
            return name
    raise source.unsupported("an archive that is neither an Office nor an OpenDocument file")
