"""A backup's file: age around gzip around tar. The manifest is first, and then the state folder's files."""

import gzip
import io
import json
import shutil
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import IO, cast

from bundwall.backup.age_stream import CHUNK, Decrypting, Encrypting, damaged
from bundwall.errors import InvalidInput
from bundwall.formats import check_stores, refuse_newer

FORMAT = 1
MANIFEST = "backup.json"
FOLDERS = ("services", "keys", "credentials")
FILES = ("settings.toml", "peers.toml", "site.toml")
_LARGEST_MANIFEST = 100_000


@dataclass(frozen=True)
class Manifest:
    id: str
    taken: str
    release: str
    stores: dict[str, int]  # Each one's format.
    format: int = FORMAT


class Writer:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar

    def add(self, name: str, file: IO[bytes], owner: str = "") -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.uname = file.seek(0, io.SEEK_END), 0o600, owner
        file.seek(0)
        self._tar.addfile(member, file)
        self._tar.members.clear()  # type: ignore[attr-defined]  # Else memory grows with each file.


@contextmanager
def writing(file: IO[bytes], passphrase: bytes, manifest: Manifest) -> Iterator[Writer]:
    sealed = Encrypting(file, passphrase)
    with (
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=sealed, mtime=0) as packed,
        tarfile.TarFile(fileobj=packed, mode="w", copybufsize=16 * CHUNK) as tar,
    ):
        writer = Writer(tar)
        writer.add(MANIFEST, io.BytesIO(json.dumps(asdict(manifest), indent=1).encode()))
        yield writer
    sealed.finish()


def unpack(file: IO[bytes], passphrase: bytes, folder: Path) -> tuple[Manifest, dict[Path, str]]:
    """Also the names of the files' owners, where the backup gives them. If it raises, discard the folder."""
    owners = {}
    try:
        with gzip.GzipFile(fileobj=io.BufferedReader(Decrypting(file, passphrase), CHUNK)) as packed:
            members = _members(cast(IO[bytes], packed))
            first, content = next(members)
            if first.name != MANIFEST:
                raise _not_a_backup()
            manifest = _manifest(content.read(_LARGEST_MANIFEST))
            for member, content in members:
                path = _place(member.name, folder)
                with path.open("xb") as copy:
                    shutil.copyfileobj(content, copy, 16 * CHUNK)
                path.chmod(0o600)
                if member.uname:
                    owners[path] = member.uname
            while packed.read(CHUNK):  # Only its very end shows that the file is whole.
                pass
    except (gzip.BadGzipFile, tarfile.TarError, StopIteration) as error:
        raise _not_a_backup() from error
    except (EOFError, zlib.error) as error:
        raise damaged() from error
    return manifest, owners


def _members(packed: IO[bytes]) -> Iterator[tuple[tarfile.TarInfo, IO[bytes]]]:
    with tarfile.open(fileobj=packed, mode="r|", bufsize=CHUNK) as tar:
        while member := tar.next():
            if not member.isfile():
                raise _not_a_backup()
            yield member, cast(IO[bytes], tar.extractfile(member))
            tar.members.clear()  # type: ignore[attr-defined]


def _manifest(record: bytes) -> Manifest:
    try:
        stated = json.loads(record)
        refuse_newer("The backup", stated["format"], FORMAT)
        manifest = Manifest(**{field.name: stated[field.name] for field in fields(Manifest)})
        check_stores(manifest.stores)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise _not_a_backup() from error
    return manifest


def _place(name: str, folder: Path) -> Path:
    *parents, last = name.split("/")
    if {"", ".", ".."} & {*parents, last} or not (parents[0] in FOLDERS if parents else last in FILES):
        raise _not_a_backup()
    for part in parents:
        (folder := folder / part).mkdir(mode=0o700, exist_ok=True)
    return folder / last


def _not_a_backup() -> InvalidInput:
    return InvalidInput("NOT_A_BACKUP", "The passphrase opens the file, but it holds no backup of Bundwall.")
