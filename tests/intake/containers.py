"""Builds the containers of formats that no library here writes."""

import gzip
import io
import struct
import zipfile
from pathlib import Path

FREE, END = 0xFFFFFFFF, 0xFFFFFFFE
SPACES = {"fo": "xsl-fo-compatible", "draw": "drawing"} | {
    name: name for name in ("office", "text", "table", "style", "presentation")
}


def saved_by_libreoffice(name):
    return gzip.decompress((Path(__file__).parent / "files" / f"{name}.gz").read_bytes())


def opendocument(kind, body, styles=""):
    spaces = " ".join(f'xmlns:{k}="urn:oasis:names:tc:opendocument:xmlns:{v}:1.0"' for k, v in SPACES.items())
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr("mimetype", f"application/vnd.oasis.opendocument.{kind}")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:automatic-styles>{styles}</office:automatic-styles>"
            f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>",
        )
    return output.getvalue()


def compound_file(streams):
    """Microsoft's container, with a few short streams at its top."""

    def entry(name, kind, right, child, start, size):
        name = f"{name}\0".encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", name, len(name), kind, 1, FREE, right, child, start, size)

    def table(*chains):
        links = []
        for length in chains:
            links += [*range(len(links) + 1, len(links) + length), END]
        return struct.pack("<128I", *links, *[FREE] * (128 - len(links)))

    data, entries = b"", b""
    for number, (name, content) in enumerate(streams.items(), 1):
        right = number + 1 if number < len(streams) else FREE
        entries += entry(name, 2, right, FREE, len(data) // 64, len(content))
        data += content + bytes(-len(content) % 64)
    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10I", 62, 3, 0xFFFE, 9, 6, 0, 1, 2, 0, 4096, 1, 1, END, 0, 0
    )
    directory = entry("Root Entry", 5, FREE, 1, 4, len(data)) + entries
    short = table(*(-(-len(content) // 64) for content in streams.values()))
    sectors = table(1, 1, 2, 4) + short + directory.ljust(1024, b"\0") + data.ljust(2048, b"\0")
    return header.ljust(512, b"\xff") + sectors
