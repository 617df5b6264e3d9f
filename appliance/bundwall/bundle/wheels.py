"""Bundwall's own wheel, and those that it depends on at their pinned versions."""

import email
import importlib.metadata
import re
import shutil
import sys
import zipfile
from email.message import Message
from pathlib import Path
from urllib.parse import quote

from packaging.utils import canonicalize_name

from bundwall.bundle.components import Component
from bundwall.bundle.tools import run_tool
from bundwall.records import sha256

CONSTRAINTS = Path(__file__).with_name("constraints.txt")
_CHECKOUT = Path(__file__).parents[3]
_INSTALLERS_OWN = ("INSTALLER", "REQUESTED", "RECORD", "direct_url.json")  # The last holds a machine's path.
_LICENCE_FILE = re.compile(
    r"(?i)\.dist-info/licenses/.|(licen[cs]e|copying|notice)[^/.]*(\.(txt|md|rst|bsd|apache))?$"
)
_EXTRAS = "qdrant"  # A site without a network cannot add one later.
_PYTHON = (sys.executable, "-P", "-m")


def own_wheel(folder: Path) -> Path:
    """Built from the checkout that this code runs from, or else packed again from its installation."""
    if (_CHECKOUT / "appliance/bundwall").is_dir() and (_CHECKOUT / "pyproject.toml").exists():
        build = ("hatchling", "build", "--target", "wheel", "--directory", folder)
        run_tool("build Bundwall's wheel", *_PYTHON, *build, cwd=_CHECKOUT)
        return next(folder.glob("*.whl"))
    return repack(importlib.metadata.distribution("bundwall"), folder)


def repack(installed: importlib.metadata.Distribution, folder: Path) -> Path:
    stem = f"{installed.name}-{installed.version}"
    path = folder / f"{stem}-py3-none-any.whl"
    record = [f"{stem}.dist-info/RECORD,,\n"]
    with zipfile.ZipFile(path, "w") as wheel:
        for file in sorted(installed.files or ()):
            added = file.parts[0].endswith(".dist-info") and file.name in _INSTALLERS_OWN
            if file.hash and file.parts[0] != ".." and not added:
                wheel.writestr(zipfile.ZipInfo(str(file)), file.read_binary(), zipfile.ZIP_DEFLATED)
                record.append(f'"{file}",{file.hash.mode}={file.hash.value},{file.size}\n')
        wheel.writestr(zipfile.ZipInfo(f"{stem}.dist-info/RECORD"), "".join(record))
    return path


def dependency_wheels(own: Path, cache: Path) -> list[Path]:
    """pip is asked only when the requirements or their pins have changed."""
    with zipfile.ZipFile(own) as wheel:
        needs = _metadata(wheel).get_all("Requires-Dist", [])
    key = repr((needs, _EXTRAS)).encode() + CONSTRAINTS.read_bytes()
    return _downloaded(cache, key, "--constraint", CONSTRAINTS, f"{own}[{_EXTRAS}]")


def listed_wheels(requirements: Path, cache: Path) -> list[Path]:
    """Exactly those of a file that pins every one."""
    return _downloaded(cache, requirements.read_bytes(), "--no-deps", "--requirement", requirements)


def _downloaded(cache: Path, key: bytes, *wanted: str | Path) -> list[Path]:
    folder = cache / sha256(key)[:16]
    if not folder.exists():
        partial = cache / "partial"
        shutil.rmtree(partial, ignore_errors=True)
        options = ("--only-binary", ":all:", "--dest", partial)
        earlier = [f"--find-links={old}" for old in cache.glob("*")]
        run_tool("fetch the wheels", *_PYTHON, "pip", "download", *options, *earlier, *wanted)
        for own in partial.glob("bundwall-*.whl"):
            own.unlink()
        partial.rename(folder)
        for old in set(cache.iterdir()) - {folder}:
            shutil.rmtree(old)
    return sorted(folder.iterdir())


def describe_wheel(path: Path, folder: str = "wheels") -> Component:
    with zipfile.ZipFile(path) as wheel:
        metadata = _metadata(wheel)
        texts = [
            f"--- {name}\n\n{wheel.read(name).decode(errors='replace')}"
            for name in wheel.namelist()
            if _LICENCE_FILE.search(name) and not name.endswith("/")
        ]
    name, version = canonicalize_name(metadata["Name"]), metadata["Version"]
    return Component(
        kind="library",
        name=name,
        version=version,
        purl=f"pkg:pypi/{name}@{quote(version)}",
        licences=_declared_licences(metadata),
        licence_text="\n\n".join(texts),
        files={f"{folder}/{path.name}": path},
    )


def _metadata(wheel: zipfile.ZipFile) -> Message:
    name = next(name for name in wheel.namelist() if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
    return email.message_from_string(wheel.read(name).decode())


def _declared_licences(metadata: Message) -> list[str]:
    classifiers = [line for line in metadata.get_all("Classifier", []) if line.startswith("License ::")]
    return (
        metadata.get_all("License-Expression")
        or [line.rpartition(":: ")[2] for line in classifiers]
        or metadata.get("License", "").strip().splitlines()[:1]
    )
