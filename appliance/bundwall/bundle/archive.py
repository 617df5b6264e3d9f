"""The bundle as a file: a plain tar, since nearly all that it holds is compressed already."""

import io
import json
import os
import shutil
import tarfile
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

from bundwall import records
from bundwall.bundle import manifest
from bundwall.bundle.manifest import MANIFEST, MANIFEST_LIMIT, SIGNATURE, refusal
from bundwall.errors import InvalidInput
from bundwall.keys import load_public_key

RELEASE = "release.json"
_BLOCK = 1 << 20

Content = Path | bytes


@dataclass(frozen=True)
class Bundle:
    """A verified bundle, unpacked."""

    root: Path
    digest: str  # Of the manifest, so it stands for every byte.
    version: str
    architecture: str  # As dpkg names it.
    packages: list[str]  # The Debian packages to ask apt for; `debs` holds what they depend on as well.
    gpu_model: str = ""  # With a GPU profile, its folder among the models.

    @property
    def wheels(self) -> Path:
        """For `pip install --no-index --find-links FOLDER bundwall`."""
        return self.root / "wheels"

    @property
    def debs(self) -> Path:
        """A flat apt repository: `deb [trusted=yes] file:FOLDER ./`."""
        return self.root / "debs"

    @property
    def models(self) -> Path:
        """Laid out as BUNDWALL_MODELS is."""
        return self.root / "models"


def _open(content: Content) -> IO[bytes]:
    return content.open("rb") if isinstance(content, Path) else io.BytesIO(content)


def sha256(content: Content) -> str:
    return records.file_sha256(content) if isinstance(content, Path) else records.sha256(content)


def write_bundle(out: Path, members: Mapping[str, Content], key: Ed25519PrivateKey) -> str:
    """Returns the bundle's digest. The file appears whole or not at all, and carries no date or owner."""
    members = dict(sorted(members.items()))
    listed = manifest.write_manifest({name: sha256(content) for name, content in members.items()})
    with tempfile.TemporaryDirectory(dir=out.parent, prefix=".writing-") as scratch:
        partial = Path(scratch, out.name)
        with tarfile.TarFile(partial, "w", format=tarfile.GNU_FORMAT, copybufsize=_BLOCK) as tar:
            for name, content in {MANIFEST: listed, SIGNATURE: key.sign(listed), **members}.items():
                with _open(content) as file:
                    entry = tarfile.TarInfo(name)
                    entry.size = file.seek(0, os.SEEK_END)
                    file.seek(0)
                    tar.addfile(entry, file)
        partial.replace(out)
    return sha256(listed)


def open_bundle(path: Path, key_pem: bytes, into: Path) -> Bundle:
    """Unpacks into a new or empty folder, which gets nothing unless all of this holds:

    1. The manifest is signed by the key, and has a format that this release reads.
    2. The members are plain files, and exactly those of the manifest.
    3. The bytes written have the manifest's hashes. They are read once, so the medium cannot swap them.
    """
    key = load_public_key(key_pem)
    if into.exists() and any(into.iterdir()):
        raise InvalidInput("FOLDER_IN_USE", f"{into} is not empty.", "Unpack the bundle into a new folder.")
    into.parent.mkdir(parents=True, exist_ok=True)
    with path.open("rb") as file, tempfile.TemporaryDirectory(dir=into.parent, prefix=".opening-") as scratch:
        unpacked = Path(scratch, "bundle")
        try:
            _unpack(tarfile.TarFile(fileobj=file), key, unpacked)
        except (tarfile.TarError, ValueError) as error:
            raise refusal("NOT_A_BUNDLE", f"{path.name} is cut short, or is no bundle ({error})") from error
        release = json.loads((unpacked / RELEASE).read_bytes())
        shutil.rmtree(into, ignore_errors=True)
        unpacked.rename(into)
    return Bundle(
        into,
        sha256(into / MANIFEST),
        release["version"],
        release["architecture"],
        release["packages"],
        release.get("gpu_model", ""),
    )


def _unpack(tar: tarfile.TarFile, key: Ed25519PublicKey, folder: Path) -> None:
    entries = _plain_files(tar)
    listed, signature = (_read_small(tar, entries, name) for name in (MANIFEST, SIGNATURE))
    hashes = manifest.read_manifest(listed, signature, key)  # 1
    hashes |= {MANIFEST: sha256(listed), SIGNATURE: sha256(signature)}
    if added := sorted(entries.keys() - hashes.keys()):  # 2
        raise refusal("BUNDLE_MEMBER_ADDED", f"{added[0]} was added after signing")
    if missing := sorted({*hashes, RELEASE} - entries.keys()):
        raise refusal("BUNDLE_MEMBER_MISSING", f"{missing[0]} is missing")
    for name, entry in entries.items():
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        with _content(tar, entry) as source, target.open("xb") as copy:
            shutil.copyfileobj(source, copy, _BLOCK)
        if sha256(target) != hashes[name]:  # 3
            raise refusal("BUNDLE_MEMBER_CHANGED", f"{name} was changed after signing")


def _plain_files(tar: tarfile.TarFile) -> dict[str, tarfile.TarInfo]:
    entries = {}
    for entry in tar:
        if not manifest.is_member_name(entry.name):
            raise refusal("BUNDLE_PATH", f"the member {entry.name[:200]!r} has an unsafe path")
        if entry.type != tarfile.REGTYPE or entry.issparse():
            raise refusal("BUNDLE_PATH", f"{entry.name} is not a plain file")
        if entry.name in entries:
            raise refusal("BUNDLE_MEMBER_ADDED", f"a second {entry.name} was added after signing")
        entries[entry.name] = entry
    return entries


def _content(tar: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    file = tar.extractfile(entry)
    assert file, "only plain files get this far"
    return file


def _read_small(tar: tarfile.TarFile, entries: Mapping[str, tarfile.TarInfo], name: str) -> bytes:
    if name not in entries:
        raise refusal("BUNDLE_MEMBER_MISSING", f"{name} is missing")
    return _content(tar, entries[name]).read(MANIFEST_LIMIT)
