"""Writes an approved change into a folder: all of its files, or none."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from bundwall.errors import InvalidInput, Stale, TimedOut, Unavailable
from bundwall.files import sync
from bundwall.records import sha256
from bundwall.repository.package import unified_diff
from bundwall.repository.rules import check_folder, why_left_out


def unchanged_files(folder: Path, base: Mapping[str, str]) -> dict[str, bytes]:
    """The files that the change rests on. Raises if any is not as the task saw it."""
    check_folder(folder)
    found, changed = {}, []
    for path, digest in sorted(base.items()):
        file = _inside(folder, path)
        if file.is_file():
            found[path] = file.read_bytes()
        if (sha256(found[path]) if path in found else "?" * file.exists()) != digest:
            changed.append(path)
    if changed:
        raise Stale(
            "FILES_CHANGED",
            f"In {folder}, {', '.join(changed[:5])} changed after the task read it. Nothing was written.",
            "The change is void for these files. Ask again with `bundwall code`.",
        )
    return found


def apply_change(
    folder: Path, base: Mapping[str, str], new: Mapping[str, bytes], claim: Callable[[str], object]
) -> None:
    """`claim` gets the hash of the diff that is really about to be made, and raises to stop it.

    All that can fail for lack of room or rights comes before it, so that the approval is not wasted.
    What a crash cuts short after it, `finish_change` completes from the files that were staged.
    """
    base = dict.fromkeys(new, "") | dict(base)
    old = unchanged_files(folder, base)
    with ExitStack() as undo, ExitStack() as scratch:
        staged = {}
        for path, content in new.items():
            file = _inside(folder, path)
            _make_folders(file.parent, undo)
            spare = _stage(file, old[path], "old", scratch) if path in old else None
            staged[file] = _stage(file, content, "new", scratch), spare
        _sync_folders(folder, new)
        try:
            claim(sha256(unified_diff(old, new)))
        except (Unavailable, TimedOut):  # It may have been granted, so what is staged must stay.
            scratch.pop_all()
            undo.pop_all()
            raise
        unchanged_files(folder, base)
        with ExitStack() as restore:
            for file, (replacement, spare) in staged.items():
                replacement.replace(file)
                restore.callback(*((spare.replace, file) if spare else (file.unlink,)))
            restore.pop_all()
        undo.pop_all()
    _sync_folders(folder, new)


def finish_change(folder: Path, base: Mapping[str, str], new: Mapping[str, bytes]) -> bool:
    """For a change that has been claimed. False if no application of it was cut short in this folder."""
    files = {path: _inside(folder, path) for path in new}
    staged = {path: _staged_path(file, "new") for path, file in files.items()}
    left = {path for path in new if staged[path].is_file() and staged[path].read_bytes() == new[path]}
    if not left:
        return False
    written = {path: sha256(content) for path, content in new.items() if path not in left}
    unchanged_files(folder, dict.fromkeys(new, "") | dict(base) | written)
    for path, file in files.items():
        _staged_path(file, "old").unlink(missing_ok=True)
        if path in left:
            staged[path].replace(file)
    _sync_folders(folder, new)
    return True


def _sync_folders(folder: Path, paths: Iterable[str]) -> None:
    for each in {folder / parent for path in paths for parent in Path(path).parents}:
        sync(each)


def _staged_path(file: Path, version: str) -> Path:
    return file.with_name(f".bundwall-{version}-{sha256(os.fsencode(file.name))[:12]}")


def _inside(folder: Path, path: str) -> Path:
    file = folder.resolve() / path
    if reason := why_left_out(path) or "it now leads through a link" * (file.resolve() != file):
        raise InvalidInput("PATH_OUTSIDE_WORKSPACE", f"Nothing was written, because of {path}: {reason}.")
    return file


def _make_folders(folder: Path, undo: ExitStack) -> None:
    for missing in reversed([each for each in (folder, *folder.parents) if not each.exists()]):
        missing.mkdir()
        undo.callback(missing.rmdir)


def _stage(file: Path, content: bytes, version: str, scratch: ExitStack) -> Path:
    """Beside the file, with its mode and, where allowed, its owner."""
    staged = _staged_path(file, version)
    staged.unlink(missing_ok=True)  # A crash before the claim may have left it.
    with staged.open("xb") as opened:
        scratch.callback(staged.unlink, missing_ok=True)
        if file.exists():
            found = file.stat()
            with suppress(PermissionError):
                os.fchown(opened.fileno(), found.st_uid, found.st_gid)
            os.fchmod(opened.fileno(), stat.S_IMODE(found.st_mode))
        opened.write(content)
        opened.flush()
        os.fsync(opened.fileno())
    return staged
