"""Puts a bundle's Debian packages, Python code and models on the server, beside what is running."""

import os
import shutil
import tempfile
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from bundwall.bundle import Bundle
from bundwall.bundle.archive import sha256
from bundwall.errors import NotReady
from bundwall.gpu.places import MODEL_LINK, VLLM
from bundwall.installer import places
from bundwall.installer.tools import run, systemctl

_PYTHON = "/usr/bin/python3"
_SITE_PACKAGES = "lib/python3.11/site-packages"
_SYSTEMD_BINDING = Path("/usr/lib/python3/dist-packages/systemd")
_PIP_INSTALL = ("install", "--quiet", "--no-index", "--no-cache-dir", "--no-compile")


def release_name(bundle: Bundle) -> str:
    return f"{bundle.version}-{bundle.digest[:12]}"


def install_packages(bundle: Bundle) -> None:
    """The server's own apt sources are neither read nor changed."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "lists/partial").mkdir(parents=True)
        Path(scratch, "sources.list").write_text(f"deb [trusted=yes] file:{bundle.debs} ./\n")
        settings = {
            "Dir::Etc::sourcelist": f"{scratch}/sources.list",
            "Dir::Etc::sourceparts": "/dev/null",
            "Dir::State::lists": f"{scratch}/lists",
            "Dir::Cache::pkgcache": "",
            "Dir::Cache::srcpkgcache": "",
            "APT::Sandbox::User": "root",
            "Dpkg::Options::": "--force-confold",
            "DPkg::Lock::Timeout": "120",
        }
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        run("read the bundle's packages", *apt, "update")
        # The package would start it on every address, before there is a firewall.
        systemctl("mask", "--runtime", "prometheus.service")
        try:
            options = ("--no-install-recommends", "--no-remove")
            run("install Debian's packages", *apt, "install", *options, *bundle.packages)
        finally:
            systemctl("unmask", "--runtime", "prometheus.service")


def install_code(bundle: Bundle) -> None:
    """Releases with the same libraries share one copy, which spares most upgrades a gigabyte."""
    (own,) = bundle.wheels.glob("bundwall-*.whl")
    libraries = _install_libraries(sorted(set(bundle.wheels.glob("*.whl")) - {own}))
    release = places.RELEASES / release_name(bundle)
    run("make the release's environment", _PYTHON, "-m", "venv", "--clear", "--without-pip", release)
    (release / "libraries").symlink_to(libraries)
    (release / _SITE_PACKAGES / "libraries.pth").write_text(f"{libraries / _SITE_PACKAGES}\n")
    # This one alone of Debian's Python packages, so that no other comes within the services' reach.
    (release / _SITE_PACKAGES / "systemd").symlink_to(_SYSTEMD_BINDING)
    run("install Bundwall", release / "bin/python", "-m", "pip", *_PIP_INSTALL, own)
    _compile(release)
    if bundle.gpu_model:  # In an environment of its own, since it pins other versions of many libraries.
        (release / VLLM).symlink_to(_install_libraries(sorted((bundle.root / VLLM).glob("*.whl"))))
        (release / MODEL_LINK).symlink_to(places.MODELS / bundle.gpu_model)


def _install_libraries(wheels: list[Path]) -> Path:
    folder = places.LIBRARIES / sha256("".join(map(sha256, wheels)).encode())[:16]
    if not (whole := folder / "complete").exists():
        run("make the libraries' environment", _PYTHON, "-m", "venv", "--clear", folder)
        run("install the libraries", folder / "bin/pip", *_PIP_INSTALL, "--no-deps", *wheels)
        with suppress(NotReady):  # PyTorch ships a file for a later Python, and bytecode is only a cache.
            _compile(folder)
        os.sync()
        whole.touch()
    return folder


def _compile(environment: Path) -> None:
    """Services see the code read-only, so they could never cache its bytecode."""
    options = ("-qq", "-j0", "-x", "/(tests|pip|setuptools)/")
    run("compile the code", _PYTHON, "-m", "compileall", *options, environment / _SITE_PACKAGES)


def install_models(bundle: Bundle) -> None:
    """A model's folder is named by its revision, so those of the previous release stay."""
    places.MODELS.mkdir(exist_ok=True)
    for model in bundle.models.iterdir():
        with tempfile.TemporaryDirectory(dir=places.CODE, prefix=".arriving-") as scratch:
            whole = Path(shutil.move(model, scratch))
            shutil.rmtree(places.MODELS / model.name, ignore_errors=True)
            whole.rename(places.MODELS / model.name)


def point_at(release: str) -> None:
    link = places.CURRENT.with_name(".current")
    link.unlink(missing_ok=True)
    link.symlink_to(places.RELEASES / release)
    link.replace(places.CURRENT)


def keep_only(releases: Collection[str]) -> None:
    for release in places.RELEASES.glob("*"):
        if release.name not in releases:
            shutil.rmtree(release)
    used = {link.resolve() for name in ("libraries", VLLM) for link in places.RELEASES.glob(f"*/{name}")}
    for libraries in places.LIBRARIES.glob("*"):
        if libraries.resolve() not in used:
            shutil.rmtree(libraries)
