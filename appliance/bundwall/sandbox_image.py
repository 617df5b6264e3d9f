"""The sandbox's root folder, put together from this Python and its installed libraries.

So it needs neither root nor a network, and is as pinned as the product is. images/sandbox/ is its recipe.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterator
from functools import cache
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement

from bundwall.errors import NotReady
from bundwall.files import publish_folder, sole_writer
from bundwall.records import sha256

RECIPE = Path(__file__).with_name("sandbox")
_LIBRARY = Path(f"usr/local/lib/python{sys.version_info.major}.{sys.version_info.minor}")
_PACKAGES = _LIBRARY / "site-packages"
_KEPT_IMAGES = 3  # Several releases may share one folder of models.
_UNWANTED_IN_PYTHON = (
    *("__pycache__", "*-packages", "sitecustomize.py", "config-3*", "test", "_test*", "ensurepip", "idlelib"),
    *("lib2to3", "turtle*", "*tkinter*", "readline*", "_curses*", "nis.*", "_dbm*", "_gdbm*"),
)
_UNWANTED_IN_PACKAGES = {"..", "__pycache__", "tests", "direct_url.json", "RECORD"}
_LIST_FONTS = "import matplotlib.font_manager"


def images_folder(models: Path) -> Path:
    return models / "sandbox"


def image_folder(models: Path) -> Path:
    """Named by all that goes into it. It exists only once it is whole."""
    return images_folder(models) / _fingerprint()


def ensure_image(models: Path, progress: Callable[[str], None] = lambda step: None) -> Path:
    image = image_folder(models)
    if image.exists():
        return image
    with sole_writer(image.parent):
        if not image.exists():
            progress("Building the sandbox's image")
            partial = image.parent / ".partial"
            shutil.rmtree(partial, ignore_errors=True)
            _build(partial)
            publish_folder(partial, image)
            for old in sorted(image.parent.glob("[!.]*"), key=os.path.getmtime)[:-_KEPT_IMAGES]:
                shutil.rmtree(old)
    return image


@cache
def _fingerprint() -> str:
    versions = [f"{name} {each.version}" for name, each in sorted(_distributions().items())]
    recipe = [file.read_text(encoding="utf-8") for file in _recipe_files()]
    return sha256("\n".join([sys.version, *versions, *recipe]).encode())[:16]


def _recipe_files() -> list[Path]:
    return sorted(file for file in RECIPE.iterdir() if file.is_file())


def _distributions() -> dict[str, metadata.Distribution]:
    found: dict[str, metadata.Distribution] = {}
    wanted = (RECIPE / "packages").read_text(encoding="utf-8").split()
    while wanted:
        if (name := wanted.pop().lower()) not in found:
            found[name] = metadata.distribution(name)
            needs = [Requirement(line) for line in found[name].requires or () if "extra ==" not in line]
            wanted += [need.name for need in needs if not need.marker or need.marker.evaluate()]
    return found


def _build(root: Path) -> None:
    for folder in ("dev", "etc", "inputs", "sandbox/fonts", "tmp", "workspace"):
        (root / folder).mkdir(parents=True)
    (root / "dev/null").touch()
    (root / "dev/shm").symlink_to("../tmp")
    (root / "etc/passwd").write_text("nobody:x:65534:65534::/tmp:/none\n")
    for file in _recipe_files():
        _copy(file, root / "sandbox" / file.name)
    _copy_python(root)
    for source, target in _package_files():
        _copy(source, root / _PACKAGES / target)
    (root / _PACKAGES / "sandbox.pth").write_text("/sandbox\n")
    _copy_shared_libraries(root)
    _run(
        *(sys.executable, "-I", "-m", "compileall", "-qq", "-j0", "--invalidation-mode=unchecked-hash"),
        *("-s", root, "-p", "/", root / _LIBRARY, root / "sandbox"),
    )
    fonts = {"MPLCONFIGDIR": str(root / "sandbox/fonts"), "MPL_IGNORE_SYSTEM_FONTS": "1"}
    _run(sys.executable, "-P", "-c", _LIST_FONTS, environment={**os.environ, **fonts})
    _run("chmod", "-R", "a+rX,go-w", root)
    os.sync()


def _copy_python(root: Path) -> None:
    unwanted = shutil.ignore_patterns(*_UNWANTED_IN_PYTHON)
    shutil.copytree(sysconfig.get_path("stdlib"), root / _LIBRARY, ignore=unwanted)
    (root / _LIBRARY / "dist-packages").symlink_to(_PACKAGES.name)  # Where Debian's Python looks.
    _copy(Path(sys.executable), root / "usr/local/bin/python3")
    (root / "usr/local/bin/python").symlink_to("python3")


def _package_files() -> Iterator[tuple[Path, Path]]:
    for distribution in _distributions().values():
        for file in distribution.files or ():
            if _UNWANTED_IN_PACKAGES.isdisjoint(file.parts):
                yield Path(file.locate()), Path(file)


def _copy_shared_libraries(root: Path) -> None:
    """The loader keeps its path. The rest go where it looks by default."""
    programs = [Path(sys.executable), *root.rglob("*.so"), *root.rglob("*.so.*")]
    listing = subprocess.run(["ldd", *programs], capture_output=True, text=True).stdout
    for name, found in set(re.findall(r"(?m)^\t(?:(\S+) => )?(/.*) \(0x", listing)):
        if not Path(found).is_relative_to(root):
            _copy(Path(found), root / "usr/lib" / name if name else root / found.lstrip("/"))


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def _run(*command: str | Path, environment: dict[str, str] | None = None) -> None:
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        said = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise NotReady(
            "IMAGE_BUILD_FAILED",
            f"The sandbox's image could not be built: {said}.",
            "Check that the disk has 500 MB free, and try again.",
        )
