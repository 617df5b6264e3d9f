"""A packet's zip file, read strictly: every zip tool must see the same members that were checked."""

import io
import stat
import struct
import zipfile
import zlib
from collections.abc import Mapping
from typing import NamedTuple

from bundwall.errors import Corrupt, InvalidInput, OverLimit

LARGEST_PACKET = 2_000_000_000  # Under what needs Zip64.
_LARGEST_DIRECTORY = 1_000_000
_END = struct.Struct("<4s4H2LH")
_END_MARK = b"PK\x05\x06"
_LOCAL = struct.Struct("<4s2x2H4x3L2H")
_ENCRYPTED, _SIZES_FOLLOW = 0x41, 0x08
_SEE_ZIP64 = 0xFFFFFFFF
_OTHER_NAME = 0x7075  # An extra field that some tools unpack under, and others ignore.


class _Member(NamedTuple):
    info: zipfile.ZipInfo
    packed: memoryview


def pack(members: Mapping[str, bytes]) -> bytes:
    """Carries no clock time, so the same members give the same file."""
    check_size(sum(map(len, members.values())))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in sorted(members.items()):
            # Reports and Office files are compressed already.
            method = zipfile.ZIP_DEFLATED if name.endswith((".json", ".toml")) else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return packed.getvalue()


def check_size(size: int) -> None:
    if size > LARGEST_PACKET:
        raise OverLimit("PACKET_TOO_LARGE", f"A packet cannot be over {LARGEST_PACKET // 10**9} GB.")


def fault(reason: str, member: str, cause: str) -> Corrupt:
    """The name may be a forger's, so it is shortened and cannot steer a terminal."""
    shown = "".join(letter if letter.isprintable() else "?" for letter in member[:250])
    return Corrupt(reason, f"{shown} {cause}.", "Do not rely on this packet; export it again.")


class Archive:
    """Opening it accounts for every byte of the file, and unpacks nothing."""

    def __init__(self, content: bytes) -> None:
        directory_start, infos = _directory(content)
        self._members: dict[str, _Member] = {}
        position = 0
        for info in sorted(infos, key=lambda info: info.header_offset):
            name = info.orig_filename
            _check_plain_file(info)
            if name in self._members:
                raise fault("DUPLICATE_MEMBER", name, "is in the zip twice")
            if info.header_offset != position:
                raise fault("STRAY_BYTES", name, "has bytes before it that belong to no member")
            start, position = _locate(content, info)
            self._members[name] = _Member(info, memoryview(content)[start : start + info.compress_size])
        if position != directory_start:
            raise fault("STRAY_BYTES", "The zip", "has bytes after its last member")

    @property
    def names(self) -> set[str]:
        return set(self._members)

    def size(self, name: str) -> int:
        if name not in self._members:
            raise fault("MISSING_MEMBER", name, "is missing")
        return self._members[name].info.file_size

    def read(self, name: str, limit: int) -> bytes:
        """Never unpacks more than `limit`, whatever the zip claims."""
        if self.size(name) > limit:
            raise fault("MEMBER_TOO_LARGE", name, f"unpacks to more than its limit of {limit:,} bytes")
        info, packed = self._members[name]
        deflated = info.compress_type == zipfile.ZIP_DEFLATED
        content = _inflate(packed, info.file_size) if deflated else bytes(packed)
        if content is None or len(content) != info.file_size or zlib.crc32(content) != info.CRC:
            raise fault("CHANGED_MEMBER", name, "was changed or damaged inside the zip")
        return content


def _inflate(packed: memoryview, size: int) -> bytes | None:
    inflater = zlib.decompressobj(-zlib.MAX_WBITS)
    try:
        content = inflater.decompress(packed, size + 1)
    except zlib.error:
        return None
    return content if inflater.eof and not inflater.unused_data else None


def _directory(content: bytes) -> tuple[int, list[zipfile.ZipInfo]]:
    """Where the central directory starts, and what it lists."""
    check_size(len(content))
    not_a_zip = InvalidInput(
        "NOT_A_ZIP", "The file is not a zip, or is cut short or damaged.", "`bundwall export` saves a packet."
    )
    end = content.rfind(_END_MARK, 0, max(len(content) - _END.size + len(_END_MARK), 0))
    if end < 0:
        raise not_a_zip
    _, disk, first_disk, count_here, count, size, start, comment = _END.unpack_from(content, end)
    if comment:
        raise fault("STRAY_BYTES", "The zip", "has a comment, which the seal does not cover")
    if end + _END.size != len(content):
        raise fault("STRAY_BYTES", "The zip", "has bytes after its end")
    if start + size < end:
        raise fault("STRAY_BYTES", "The zip", "has bytes before its start or among its records")
    if size > _LARGEST_DIRECTORY:
        raise fault("TOO_MANY_MEMBERS", "The zip", "lists more members than a packet can have")
    try:
        with zipfile.ZipFile(io.BytesIO(content), metadata_encoding="utf-8") as archive:
            infos, found_start = archive.infolist(), archive.start_dir
    except (zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError, struct.error) as error:
        raise not_a_zip from error
    if disk or first_disk or found_start != start or not count == count_here == len(infos):
        raise not_a_zip
    return start, infos


def _check_plain_file(info: zipfile.ZipInfo) -> None:
    name = info.orig_filename
    if name.endswith("/") or info.external_attr & stat.FILE_ATTRIBUTE_DIRECTORY:
        raise fault(
            "ADDED_MEMBER", name, "is a folder entry, which a packet does not have (`zip -D` adds none)"
        )
    if stat.S_IFMT(info.external_attr >> 16) not in (0, stat.S_IFREG):
        raise fault("CHANGED_MEMBER", name, "is not a plain file")
    if info.flag_bits & _ENCRYPTED or info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise fault("CHANGED_MEMBER", name, "is encrypted, or is neither stored nor deflated")
    if info.comment:
        raise fault("STRAY_BYTES", name, "has a comment, which the seal does not cover")
    _check_one_name(name, info.extra)


def _check_one_name(name: str, extra: bytes) -> None:
    position = 0
    while position + 4 <= len(extra):
        tag, size = struct.unpack_from("<2H", extra, position)
        if tag == _OTHER_NAME and extra[position + 9 : position + 4 + size] != name.encode():
            raise fault("RENAMED_MEMBER", name, "carries a second name")
        position += 4 + size


def _locate(content: bytes, info: zipfile.ZipInfo) -> tuple[int, int]:
    """Where the member's data starts and where its record ends. Tools that stream believe these headers."""
    name = info.orig_filename
    disagrees = fault("CHANGED_MEMBER", name, "has a header that disagrees with the zip's directory")
    name_start = info.header_offset + _LOCAL.size
    if name_start > len(content):
        raise disagrees
    mark, flags, method, *figures, name_size, extra_size = _LOCAL.unpack_from(content, info.header_offset)
    extra_start = name_start + name_size
    start = extra_start + extra_size
    found = (mark, flags, method, content[name_start:extra_start])
    if found != (b"PK\x03\x04", info.flag_bits, info.compress_type, name.encode()):
        raise disagrees
    _check_one_name(name, content[extra_start:start])
    listed = (info.CRC, info.compress_size, info.file_size)
    unset = (_SEE_ZIP64, 0) if flags & _SIZES_FOLLOW else (_SEE_ZIP64,)
    if any(figure not in (wanted, *unset) for figure, wanted in zip(figures, listed, strict=True)):
        raise disagrees
    end = start + info.compress_size
    if not flags & _SIZES_FOLLOW:
        return start, end
    if max(listed) <= _SEE_ZIP64:
        for layout in ("<L2Q", "<3L"):
            if content.startswith(descriptor := b"PK\x07\x08" + struct.pack(layout, *listed), end):
                return start, end + len(descriptor)
    raise disagrees
