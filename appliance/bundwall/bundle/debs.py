"""The Debian packages, with all that they depend on, as a flat apt repository."""

import email
import io
import re
import shutil
import subprocess
import tarfile
import time
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from bundwall.bundle.archive import sha256
from bundwall.bundle.components import Component
from bundwall.bundle.tools import run_tool
from bundwall.files import write_private

PACKAGES = (
    "bubblewrap",
    "iproute2",
    "libstdc++6",  # With the C library and zlib, all that the wheels' native code takes from the system.
    "nftables",
    "prometheus",
    "python3",
    "python3-nftables",
    "python3-systemd",
    "python3-venv",
)
_INDEX_SECONDS = 24 * 3600  # So that a bundle carries the day's security fixes.

# The machine's own mirrors and keys, but Debian 12 alone, and as if nothing were installed.
_APT_CONFIGURATION = """
Dir::State "{cache}"; Dir::State::lists "{cache}/lists"; Dir::State::status "/dev/null";
Dir::Cache "{cache}"; Dir::Cache::archives "{cache}/archives";
Dir::Cache::pkgcache "pkgcache.bin"; Dir::Cache::srcpkgcache "srcpkgcache.bin";
Dir::Etc::preferences "{cache}/preferences"; Dir::Etc::preferencesparts "/dev/null";
APT::Install-Recommends "false"; Acquire::Languages "none"; Debug::NoLocking "true";
#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
"""
_APT_PREFERENCES = """Package: *
Pin: release o=Debian,n=/^bookworm(-updates|-security)?$/
Pin-Priority: 500

Package: *
Pin: release o=*
Pin-Priority: -1
"""


def fetch_debs(cache: Path, packages: tuple[str, ...]) -> list[Path]:
    archives, closure = cache / "archives", cache / "closure"
    if closure.exists() and time.time() - closure.stat().st_mtime < _INDEX_SECONDS:
        asked, *names = closure.read_text().splitlines()
        if asked == repr(packages) and all((archives / name).exists() for name in names):
            return [archives / name for name in names]
    for folder in (archives, cache / "lists"):
        (folder / "partial").mkdir(parents=True, exist_ok=True)
    (cache / "apt.conf").write_text(_APT_CONFIGURATION.format(cache=cache))
    (cache / "preferences").write_text(_APT_PREFERENCES)
    apt = ("apt-get", "--config-file", cache / "apt.conf", "-qq")
    run_tool("read Debian's package index", *apt, "update")
    # Against an empty folder, apt names every file and not only those that it has yet to fetch.
    (cache / "empty/partial").mkdir(parents=True, exist_ok=True)
    plan = ("-o", f"Dir::Cache::archives={cache}/empty", "install", "--print-uris", *packages)
    names = sorted(line.split()[1] for line in run_tool("find Debian's packages", *apt, *plan).splitlines())
    run_tool("fetch Debian's packages", *apt, "install", "--download-only", *packages)
    for old in archives.glob("*.deb"):
        if old.name not in names:
            old.unlink()
    shutil.rmtree(cache / "facts", ignore_errors=True)
    write_private(closure, "\n".join([repr(packages), *names]).encode())
    return [archives / name for name in names]


def repository(debs: Sequence[Path], cache: Path) -> tuple[list[Component], bytes]:
    """The packages, and the text of the repository's `Packages` index."""
    components, index = [], []
    for deb in debs:
        control, _, licence = _facts(deb, cache).partition("\n\n")
        fields = email.message_from_string(control)
        name, version, architecture = fields["Package"], fields["Version"], fields["Architecture"]
        file = f"{name}_{version.rpartition(':')[2]}_{architecture}.deb"
        index.append(f"{control}\nFilename: ./{file}\nSize: {deb.stat().st_size}\nSHA256: {sha256(deb)}\n\n")
        components.append(
            Component(
                kind="library",
                name=name,
                version=version,
                purl=f"pkg:deb/debian/{name}@{quote(version, ':')}?arch={architecture}&distro=debian-12",
                licences=list(dict.fromkeys(re.findall(r"(?m)^License: *(\S.*?)\s*$", licence))),
                licence_text=licence,
                files={f"debs/{file}": deb},
            )
        )
    return components, "".join(index).encode()


def _facts(deb: Path, cache: Path) -> str:
    """The control paragraph, an empty line and the copyright file. Kept, since unpacking is slow."""
    kept = cache / "facts" / deb.stem
    if not kept.exists():
        control = run_tool(f"read {deb.name}", "dpkg-deb", "--field", deb).strip()
        write_private(kept, f"{control}\n\n{_copyright(deb)}".encode())
    return kept.read_text(encoding="utf-8")


def _copyright(deb: Path) -> str:
    documents = f"./usr/share/doc/{deb.name.partition('_')[0]}"
    content = io.BytesIO(subprocess.check_output(["dpkg-deb", "--fsys-tarfile", deb]))
    with tarfile.TarFile(fileobj=content) as tar:
        for entry in tar:
            if entry.name in (documents, f"{documents}/copyright") and entry.issym():
                return f"As for {entry.linkname}."
            if entry.name == f"{documents}/copyright" and (file := tar.extractfile(entry)):
                return file.read().decode(errors="replace")
    return ""
