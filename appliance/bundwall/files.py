"""Writing files so that a crash leaves either the old content or the new, and one writer at a time."""

import fcntl
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path


def write_private(path: Path, content: bytes) -> None:
    """On return the file is on disk, and only its owner can read it."""
    make_folder(path.parent)
    descriptor, scratch = tempfile.mkstemp(dir=path.parent, prefix=".writing-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        Path(scratch).replace(path)
    finally:
        Path(scratch).unlink(missing_ok=True)
    sync(path.parent)


def make_folder(folder: Path) -> None:
    """Private, and on disk with any parents that it lacked."""
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
        sync(folder.parent)


def publish_folder(ready: Path, target: Path) -> None:
    """Renames it only once all of it is on disk, so that a power cut leaves it whole or absent."""
    for path in (*ready.rglob("*"), ready):
        if not path.is_symlink():
            sync(path)
    ready.rename(target)
    sync(target.parent)


@contextmanager
def sole_writer(folder: Path, on_wait: Callable[[], object] = lambda: None) -> Iterator[int]:
    """Makes the folder and waits for its lock. A child that is given the descriptor holds the lock too."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            on_wait()
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield lock.fileno()


def sync(path: Path) -> None:
    """A file's content, or a folder's list of names."""
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
