"""Reads the files of a folder that git would keep, without following any link."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pathspec import GitIgnoreSpec

from bundwall.errors import InvalidInput
from bundwall.repository.rules import (
    LARGEST_FILE,
    NOT_SOURCE,
    TOO_LARGE,
    check_folder,
    checked_files,
    why_left_out,
)

_Ignores = list[tuple[Path, GitIgnoreSpec]]  # Each with the folder that it speaks of, outermost first.


class Snapshot(NamedTuple):
    files: dict[str, bytes]
    left_out: dict[str, str]  # Why, by path. Not what is ignored on purpose.


def take_snapshot(folder: Path) -> Snapshot:
    check_folder(folder)
    folder, left_out = folder.resolve(), dict[str, str]()
    return Snapshot(checked_files(_walk(folder, folder, _inherited(folder), left_out)), left_out)


def _walk(
    root: Path, folder: Path, ignores: _Ignores, left_out: dict[str, str]
) -> Iterator[tuple[str, bytes]]:
    ignores = ignores + _read_ignores(folder, folder / ".gitignore")
    for entry in sorted(folder.iterdir()):
        path, found = entry.relative_to(root).as_posix(), entry.lstat()
        is_folder, reason = stat.S_ISDIR(found.st_mode), why_left_out(path)
        if reason == NOT_SOURCE or _is_ignored(entry, is_folder, ignores):
            continue
        if reason := reason or _why_unread(entry, found):
            left_out[path.encode(errors="replace").decode()] = reason
        elif not is_folder:
            yield path, entry.read_bytes()
        elif not (entry / "pyvenv.cfg").exists():
            yield from _walk(root, entry, ignores, left_out)


def _why_unread(entry: Path, found: os.stat_result) -> str:
    if not (stat.S_ISDIR(found.st_mode) or stat.S_ISREG(found.st_mode)):
        return "it is a link" if stat.S_ISLNK(found.st_mode) else "it is not an ordinary file"
    if found.st_size > LARGEST_FILE:
        return TOO_LARGE
    return "" if os.access(entry, os.R_OK) else "you may not read it"


def _inherited(folder: Path) -> _Ignores:
    """A folder inside a repository is also subject to the rules above it."""
    chain = [folder, *folder.parents]
    top = next((place for place, each in enumerate(chain) if (each / ".git").exists()), 0)
    ignores = _read_ignores(chain[top], chain[top] / ".git/info/exclude")
    for parent in reversed(chain[1 : top + 1]):
        ignores += _read_ignores(parent, parent / ".gitignore")
    return [] if _is_ignored(folder, True, ignores) else ignores  # The user has asked for it all the same.


def _read_ignores(folder: Path, file: Path) -> _Ignores:
    if not file.is_file() or file.is_symlink():
        return []
    try:
        return [(folder, GitIgnoreSpec.from_lines(file.read_text("utf-8-sig", "replace").splitlines()))]
    except ValueError as error:
        raise InvalidInput("BAD_GITIGNORE", f"{file} cannot be read: {error}", "Mend that line.") from None


def _is_ignored(entry: Path, is_folder: bool, ignores: _Ignores) -> bool:
    """The innermost file that says anything of it decides."""
    for folder, spec in reversed(ignores):
        verdict = spec.check_file(entry.relative_to(folder).as_posix() + "/" * is_folder).include
        if verdict is not None:
            return verdict
    return False
