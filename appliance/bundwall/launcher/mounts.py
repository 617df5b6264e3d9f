"""The part of the host's files that a service sees: the system and the code, read-only."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_SYSTEM = (
    *("/usr", "/bin", "/sbin", "/lib", "/lib64"),
    *("/etc/alternatives", "/etc/fonts", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types"),
    *("/etc/iproute2", "/etc/os-release", "/etc/protocols", "/etc/services"),
    *("/sys/devices/system/cpu", "/sys/devices/system/node", "/sys/fs/cgroup"),  # Sizes thread pools.
)


def system_and_code() -> list[Path]:
    """Only parts of each Python prefix, since a prefix may be a project's folder or somebody's home."""
    prefixes = [
        Path(prefix, part)
        for prefix in (sys.prefix, sys.base_prefix)
        for part in ("bin", "lib", "lib64", "pyvenv.cfg")
    ]
    return [*map(Path, (*_SYSTEM, sys.executable, *sys.path)), *prefixes]


def read_only(wanted: Iterable[Path], hidden: Iterable[Path]) -> list[str | Path]:
    """Options for bubblewrap that show each wanted path at its own place, but nothing of the hidden."""
    present = [path for path in wanted if path.exists()]
    shown = dict.fromkeys((path.resolve() for path in present), True)
    shown |= dict.fromkeys((path.resolve() for path in hidden), False)

    def inherited(path: Path) -> bool:
        return next((shown[parent] for parent in path.parents if parent in shown), False)

    options: list[str | Path] = []
    for path in sorted(shown):  # Outer folders first.
        if shown[path] != inherited(path):
            options += ["--ro-bind", path, path] if shown[path] else ["--tmpfs", path]
    for link in sorted({link for path in present for link in _links_on_the_way(path)}):
        if not inherited(link):
            options += ["--symlink", link.readlink(), link]
    return options


def _links_on_the_way(path: Path) -> Iterator[Path]:
    for step in (path, *path.parents):
        if step.is_symlink():
            link = step.parent.resolve() / step.name
            yield link
            yield from _links_on_the_way(link.parent / link.readlink())
